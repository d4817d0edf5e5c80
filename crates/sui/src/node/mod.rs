//! What is asked of a full node and of an archival service. Nothing here knows the package.

mod connection;
mod pace;
mod transactions;

use std::{
    fmt::{self, Display},
    sync::{Mutex, PoisonError},
};

use openverdict_ledger::Error;
use sui_rpc::{
    field::{FieldMask, FieldMaskUtil},
    proto::sui::rpc::{
        v2 as proto,
        v2::{
            BatchGetObjectsRequest, GetBalanceRequest, GetEpochRequest, GetObjectRequest,
            GetServiceInfoRequest, ListDynamicFieldsRequest, ListOwnedObjectsRequest,
        },
    },
};
use sui_sdk_types::{ActiveJwk, Address, Digest, Object, Owner, StructTag, TypeTag};
use tokio::sync::OnceCell;
use tonic::Code;

use self::connection::{Connection, quote};

pub(crate) use connection::NodeError;
pub use pace::for_visitor;
pub(crate) use transactions::{Failure, Outcome};

/// URLs of Sui's gRPC API.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Endpoints {
    pub node: String,
    /// Asked for the transactions that the node has pruned.
    pub archival: Option<String>,
    /// Sent to the node alone.
    pub token: Option<Token>,
    /// How many requests the node takes in 30 s. With none, only a public one is paced.
    pub request_limit: Option<u32>,
}

/// What a paid node wants with each request. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Token {
    pub header: String,
    pub value: String,
}

/// Which of Sui's networks a node is on, by the name that wallets use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Network {
    Mainnet,
    Testnet,
    Devnet,
    Localnet,
}

impl Network {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mainnet => "mainnet",
            Self::Testnet => "testnet",
            Self::Devnet => "devnet",
            Self::Localnet => "localnet",
        }
    }
}

pub(crate) struct Node {
    full: Connection,
    archival: Option<Connection>,
    network: OnceCell<(Digest, Network)>,
    epoch: Mutex<Option<Epoch>>,
}

/// In MIST.
#[derive(Clone, Copy)]
pub(crate) struct Balance {
    pub(crate) total: u64,
    /// The part that is in no coin. Wallets send SUI there by default.
    pub(crate) in_address: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Epoch {
    pub(crate) number: u64,
    pub(crate) gas_price: u64,
}

impl Node {
    /// Sends nothing yet.
    pub(crate) fn new(
        Endpoints { node, archival, token, request_limit }: &Endpoints,
    ) -> Result<Self, Error> {
        let archival =
            archival.as_ref().map(|url| Connection::new("the archival endpoint", url, None, None));
        Ok(Self {
            full: Connection::new("the Sui node", node, token.as_ref(), *request_limit)?,
            archival: archival.transpose()?,
            network: OnceCell::new(),
            epoch: Mutex::default(),
        })
    }

    /// No later answer is from before this checkpoint.
    pub(crate) fn has_reached(&self, checkpoint: u64) {
        self.full.has_reached(checkpoint);
    }

    /// The digest of its genesis checkpoint.
    pub(crate) async fn network(&self) -> Result<Digest, Error> {
        Ok(self.identity().await?.0)
    }

    pub(crate) async fn chain(&self) -> Result<Network, Error> {
        Ok(self.identity().await?.1)
    }

    async fn identity(&self) -> Result<(Digest, Network), Error> {
        let ask = || async {
            let answer = self.full.ask(GetServiceInfoRequest::default(), |mut to, it| async move {
                to.ledger_client().get_service_info(it).await
            });
            let info = answer.await?.into_inner();
            let genesis = info.chain_id().parse().map_err(|_| self.full.garbled("a chain's id"))?;
            let chain = match info.chain() {
                "mainnet" => Network::Mainnet,
                "testnet" => Network::Testnet,
                // A node names no other, since their genesis changes.
                _ if self.full.host().contains("devnet") => Network::Devnet,
                _ => Network::Localnet,
            };
            Ok((genesis, chain))
        };
        self.network.get_or_try_init(ask).await.copied()
    }

    /// As of the last answer, each of which names its epoch.
    pub(crate) async fn known_epoch(&self) -> Result<Epoch, Error> {
        let kept = *self.epoch.lock().unwrap_or_else(PoisonError::into_inner);
        match kept.filter(|kept| kept.number == self.full.epoch()) {
            Some(epoch) => Ok(epoch),
            None => self.epoch().await,
        }
    }

    pub(crate) async fn epoch(&self) -> Result<Epoch, Error> {
        let request = GetEpochRequest::latest().with_read_mask(mask("epoch,reference_gas_price"));
        let answer = self
            .full
            .ask(request, |mut to, it| async move { to.ledger_client().get_epoch(it).await });
        let epoch = answer.await?.into_inner().epoch.unwrap_or_default();
        let both = epoch.epoch.zip(epoch.reference_gas_price);
        let (number, gas_price) = both.ok_or_else(|| self.full.garbled("an epoch"))?;
        Ok(*self
            .epoch
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(Epoch { number, gas_price }))
    }

    /// The keys of the OpenID providers, as the validators have agreed on them.
    pub(crate) async fn provider_keys(&self) -> Result<Vec<ActiveJwk>, Error> {
        let name = STATE_VERSION.to_le_bytes();
        let field = AUTHENTICATOR_STATE.derive_dynamic_child_id(&TypeTag::U64, &name);
        let Some(object) = self.object(field).await? else { return Ok(Vec::new()) };
        let state = object.as_struct().and_then(|it| bcs::from_bytes(it.contents()).ok());
        let (.., keys): StateField = state.ok_or_else(|| self.full.garbled("zkLogin's keys"))?;
        Ok(keys)
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.full.fmt(f)
    }
}

fn mask(paths: &str) -> FieldMask {
    FieldMask::from_str(paths)
}

/// So many objects of Sui's largest size fit in one answer.
const OBJECTS_PER_REQUEST: usize = 50;
const PAGE_SIZE: u32 = 1_000;
const MAX_PAGES: usize = 2_000;
/// A node lists coins richest first, so dust that strangers send cannot hide the others.
const MAX_OWNED: usize = 1_000;

/// Live objects, which no node prunes.
impl Node {
    /// Each of `ids`, in order, if it exists.
    pub(crate) async fn objects(&self, ids: &[Address]) -> Result<Vec<Option<Object>>, Error> {
        let mut objects = Vec::new();
        for ids in ids.chunks(OBJECTS_PER_REQUEST) {
            let request = BatchGetObjectsRequest::default()
                .with_requests(ids.iter().map(GetObjectRequest::new).collect())
                .with_read_mask(mask("bcs"));
            let answer = self.full.ask(request, |mut to, it| async move {
                to.ledger_client().batch_get_objects(it).await
            });
            let results = answer.await?.into_inner().objects;
            if results.len() != ids.len() {
                return Err(self.full.garbled("the objects that were asked for"));
            }
            for (id, result) in ids.iter().zip(results) {
                objects.push(match result.to_result() {
                    Ok(message) => {
                        let object = decode(&message).filter(|it| it.object_id() == *id);
                        Some(object.ok_or_else(|| self.full.garbled(&format!("object {id}")))?)
                    }
                    Err(status) if status.code == Code::NotFound as i32 => None,
                    Err(status) => {
                        let cause = format!("{self} cannot read {id}: {}", quote(&status.message));
                        return Err(Error::Unavailable(cause));
                    }
                });
            }
        }
        Ok(objects)
    }

    pub(crate) async fn object(&self, id: Address) -> Result<Option<Object>, Error> {
        Ok(self.objects(&[id]).await?.pop().flatten())
    }

    /// Those of `owner`'s objects of one type that it can pass to a transaction by their version.
    pub(crate) async fn owned(&self, owner: Address, of: &StructTag) -> Result<Vec<Object>, Error> {
        let mut request = ListOwnedObjectsRequest::default()
            .with_owner(owner.to_string())
            .with_object_type(of.to_string())
            .with_page_size(PAGE_SIZE)
            .with_read_mask(mask("bcs"));
        let is_wanted = |object: &Object| {
            *object.owner() == Owner::Address(owner)
                && object.as_struct().is_some_and(|it| it.object_type() == of)
        };
        let mut owned = Vec::new();
        for _ in 0..MAX_PAGES {
            let answer = self.full.ask(request.clone(), |mut to, it| async move {
                to.state_client().list_owned_objects(it).await
            });
            let page = answer.await?.into_inner();
            for message in &page.objects {
                let object = decode(message).ok_or_else(|| self.full.garbled("an object"))?;
                owned.extend(is_wanted(&object).then_some(object));
            }
            request.page_token = page.next_page_token;
            if request.page_token.is_none() || owned.len() >= MAX_OWNED {
                return Ok(owned);
            }
        }
        Err(self.full.garbled("a list that ends"))
    }

    /// The ids of the dynamic fields of `parent`.
    pub(crate) async fn fields(&self, parent: Address) -> Result<Vec<Address>, Error> {
        let mut request = ListDynamicFieldsRequest::default()
            .with_parent(parent.to_string())
            .with_page_size(PAGE_SIZE)
            .with_read_mask(mask("field_id"));
        let mut ids = Vec::new();
        for _ in 0..MAX_PAGES {
            let answer = self.full.ask(request.clone(), |mut to, it| async move {
                to.state_client().list_dynamic_fields(it).await
            });
            let page = answer.await?.into_inner();
            for field in page.dynamic_fields.iter().take(PAGE_SIZE as usize) {
                ids.push(field.field_id().parse().map_err(|_| self.full.garbled("a field's id"))?);
            }
            request.page_token = page.next_page_token;
            if request.page_token.is_none() {
                return Ok(ids);
            }
        }
        Err(self.full.garbled("a list that ends"))
    }

    pub(crate) async fn balance(&self, owner: Address) -> Result<Balance, Error> {
        let request = GetBalanceRequest::default()
            .with_owner(owner.to_string())
            .with_coin_type(StructTag::sui().to_string());
        let answer = self
            .full
            .ask(request, |mut to, it| async move { to.state_client().get_balance(it).await });
        let balance = answer.await?.into_inner().balance.unwrap_or_default();
        Ok(Balance { total: balance.balance(), in_address: balance.address_balance() })
    }
}

fn decode(message: &proto::Object) -> Option<Object> {
    message.bcs.as_ref()?.deserialize().ok()
}

/// The system's shared `AuthenticatorState`.
const AUTHENTICATOR_STATE: Address = Address::from_static("0x7");
/// The name of its dynamic field that holds the keys.
const STATE_VERSION: u64 = 1;

/// A `Field<u64, AuthenticatorStateInner>`: its id and name, then the version and the keys.
type StateField = (Address, u64, u64, Vec<ActiveJwk>);
