//! The package's objects as a node has them, each checked for its type.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering},
};

use openverdict_ledger::Error;
use openverdict_protocol::{Id, log::Origin, rules::Refusal};
use serde::{Serialize, de::DeserializeOwned};
use sui_sdk_types::{Address, Event, Identifier, Object, Owner, StructTag, TypeTag};

use super::damaged;
use crate::{
    address, id_of,
    layout::{self, Located, Table},
    node::Node,
    retries::Retries,
};

pub(crate) struct Court {
    pub(crate) node: Arc<Node>,
    pub(crate) id: Address,
    /// As it was first published, which is the address in its types.
    pub(crate) package: Address,
    /// The most entries that it is known to have.
    size: AtomicU64,
    /// How a transaction names it, and its version when it was first read.
    fixed: OnceLock<(Shared, u64)>,
}

/// What a transaction needs to name a shared object.
#[derive(Clone, Copy)]
pub(crate) struct Shared {
    pub(crate) id: Address,
    pub(crate) since: u64,
}

#[derive(Clone)]
pub(crate) struct ClaimObject {
    pub(crate) shared: Shared,
    pub(crate) coin: TypeTag,
    pub(super) fields: layout::Claim,
    /// Its last 32 bytes, which are the id of its certificate if it has one.
    pub(super) tail: Id,
}

/// An item of one of the court's tables.
pub(super) struct Item<K, V> {
    pub(super) key: K,
    pub(super) value: V,
    /// The type parameter of its value, if that has one.
    pub(super) coin: Option<TypeTag>,
}

impl Shared {
    pub(crate) fn of(object: &Object) -> Option<Self> {
        let Owner::Shared(since) = *object.owner() else { return None };
        Some(Self { id: object.object_id(), since })
    }
}

impl Court {
    pub(crate) fn new(node: Arc<Node>, id: Address, package: Address) -> Self {
        Self { node, id, package, size: AtomicU64::new(0), fixed: OnceLock::new() }
    }

    /// Learns the package from the object's type.
    pub(crate) async fn discover(node: Arc<Node>, id: Address) -> Result<Self, Error> {
        let object = node.object(id).await?.ok_or_else(|| absent(&node, id))?;
        let package = package_of(&object).ok_or_else(|| {
            Error::Unavailable(format!("the object {id} is not an OpenVerdict court"))
        })?;
        Ok(Self::new(node, id, package))
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin::Sui { court: id_of(self.id), package: id_of(self.package) }
    }

    pub(crate) fn has_reached(&self, size: u64) {
        self.size.fetch_max(size, Ordering::Relaxed);
    }

    /// How a call names it. Refuses a court whose package lacks the functions that are called.
    pub(crate) async fn callable(&self) -> Result<Shared, Error> {
        let (shared, version) = match self.fixed.get() {
            Some(fixed) => *fixed,
            None => self
                .latest()
                .await
                .map(|(court, shared)| *self.fixed.get_or_init(|| (shared, court.version)))?,
        };
        (version >= layout::COURT_VERSION).then_some(shared).ok_or_else(|| Error::Unavailable(format!("the court {} was published by OpenVerdict 0.1.0, and this release only reads it; CHANGELOG.md says how to move on", self.id)))
    }

    /// It is no older than an earlier read or write.
    pub(crate) async fn latest(&self) -> Result<(layout::Court, Shared), Error> {
        let (mut retries, known) = (Retries::new(), self.size.load(Ordering::Relaxed));
        let Self { node, id, package, .. } = self;
        loop {
            let size = match node.object(*id).await? {
                Some(object) => {
                    let read = self.shared(&object, layout::COURT, layout::Court::BYTES);
                    let (court, shared): (layout::Court, _) = read.ok_or_else(|| {
                        damaged(format!("{id} is not a court of the package {package}"))
                    })?;
                    self.has_reached(court.size);
                    if court.size >= known {
                        return Ok((court, shared));
                    }
                    court.size
                }
                None if known == 0 => return Err(absent(node, *id)),
                None => 0,
            };
            retries
                .wait(format!("{node} lags: it has {size} of the court's {known} entries"))
                .await?;
        }
    }

    /// The object of the verification `id`.
    pub(super) async fn locate(&self, court: &layout::Court, id: Id) -> Result<Address, Error> {
        let item = self.item::<Located>(court.claims, id).await?;
        let located = item.map(|item| item.value).filter(|it| it.verification_id == id);
        Ok(address(located.ok_or(Refusal::UnknownClaim)?.object))
    }

    pub(super) async fn claim(&self, object: Address, id: Id) -> Result<ClaimObject, Error> {
        let lags = || Error::Unavailable(format!("{} lags: it lacks the claim {id}", self.node));
        let object = self.node.object(object).await?.ok_or_else(lags)?;
        let read = || {
            let (fields, shared): (layout::Claim, _) =
                self.shared(&object, layout::CLAIM, layout::Claim::BYTES)?;
            let coin = object.as_struct()?.object_type().type_params().first()?.clone();
            let tail = Id(*object.as_struct()?.contents().last_chunk()?);
            (fields.verification_id == id).then_some(ClaimObject { shared, coin, fields, tail })
        };
        read().ok_or_else(|| damaged(format!("{} is not the claim {id}", object.object_id())))
    }

    pub(super) async fn item<V: DeserializeOwned>(
        &self,
        table: Table,
        key: Id,
    ) -> Result<Option<Item<Id, V>>, Error> {
        Ok(self.items(table, &[field_id(table, &TypeTag::Address, key)]).await?.pop())
    }

    /// Those of `fields` that exist.
    pub(super) async fn items<K: DeserializeOwned, V: DeserializeOwned>(
        &self,
        table: Table,
        fields: &[Address],
    ) -> Result<Vec<Item<K, V>>, Error> {
        let objects = self.node.objects(fields).await?;
        let read = |object: &Object| {
            self.item_in(table, object).ok_or_else(|| {
                damaged(format!("{} is not an item of the table {}", object.object_id(), table.id))
            })
        };
        objects.iter().flatten().map(read).collect()
    }

    /// Any package can emit an event of the same name, so the address decides.
    pub(super) fn decode<T: DeserializeOwned>(
        &self,
        event: &Event,
        name: (&str, &str),
    ) -> Result<Option<T>, Error> {
        let own = is(&event.type_, self.package, name).then(|| bcs::from_bytes(&event.contents));
        own.transpose().map_err(|_| damaged(format!("an event {} cannot be read", name.1)))
    }

    fn shared<T: DeserializeOwned>(
        &self,
        object: &Object,
        name: (&str, &str),
        first_bytes: usize,
    ) -> Option<(T, Shared)> {
        let data = object.as_struct().filter(|it| is(it.object_type(), self.package, name))?;
        Some((bcs::from_bytes(data.contents().get(..first_bytes)?).ok()?, Shared::of(object)?))
    }

    fn item_in<K: DeserializeOwned, V: DeserializeOwned>(
        &self,
        table: Table,
        object: &Object,
    ) -> Option<Item<K, V>> {
        let data =
            object.as_struct().filter(|_| *object.owner() == Owner::Object(address(table.id)))?;
        let coin = match data.object_type().type_params() {
            _ if !is(data.object_type(), Address::TWO, ("dynamic_field", "Field")) => return None,
            [_, TypeTag::Struct(value)] => value.type_params().first().cloned(),
            [_, _] => None,
            _ => return None,
        };
        let (_, key, value): (Id, K, V) = bcs::from_bytes(data.contents()).ok()?;
        Some(Item { key, value, coin })
    }
}

/// The package of `object`, if it is a court.
pub(crate) fn package_of(object: &Object) -> Option<Address> {
    let type_ = object.as_struct()?.object_type();
    is(type_, *type_.address(), layout::COURT).then_some(*type_.address())
}

pub(crate) fn type_in(package: Address, (module, name): (&'static str, &'static str)) -> StructTag {
    let (module, name) = (Identifier::from_static(module), Identifier::from_static(name));
    StructTag::new(package, module, name, Vec::new())
}

pub(super) fn field_id(table: Table, key_type: &TypeTag, key: impl Serialize) -> Address {
    address(table.id).derive_dynamic_child_id(key_type, &bcs::to_bytes(&key).expect("it is BCS"))
}

fn is(type_: &StructTag, package: Address, name: (&str, &str)) -> bool {
    *type_.address() == package && (type_.module().as_str(), type_.name().as_str()) == name
}

fn absent(node: &Node, id: Address) -> Error {
    Error::Unavailable(format!("{node} has no court {id}: it serves another network, or lags"))
}
