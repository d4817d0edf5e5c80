//! Move objects before they have a version, and the framework's types.

use serde::Serialize;
use sui_sdk_types::{
    Address, Digest, Identifier, MoveStruct, Object, ObjectData, Owner, StructTag, TypeTag,
};

pub(crate) const CLOCK_ID: Address = Address::from_static("0x6");
pub(crate) const RANDOM_ID: Address = Address::from_static("0x8");

pub(crate) const CLOCK: (&str, &str) = ("clock", "Clock");
pub(crate) const RANDOM: (&str, &str) = ("random", "Random");
const FIELD: (&str, &str) = ("dynamic_field", "Field");

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Draft {
    pub(crate) type_: StructTag,
    pub(crate) owner: Owner,
    /// Whether its type has `store`.
    pub(crate) is_transferable: bool,
    pub(crate) contents: Vec<u8>,
}

impl Draft {
    /// `fields` starts with the object's id.
    pub(crate) fn new(type_: StructTag, owner: Owner, fields: &impl Serialize) -> Self {
        let is_transferable = matches!(owner, Owner::Address(_));
        Self { type_, owner, is_transferable, contents: encode(fields) }
    }

    pub(crate) fn coin(id: Address, owner: Address, mist: u64) -> Self {
        Self::new(StructTag::gas_coin(), Owner::Address(owner), &(id, mist))
    }

    /// The item of `table` under `key`, at the id that Sui derives for it.
    pub(crate) fn field(
        table: Address,
        (key_type, key): (TypeTag, impl Serialize),
        (value_type, value): (TypeTag, impl Serialize),
    ) -> Self {
        let id = table.derive_dynamic_child_id(&key_type, &encode(&key));
        let type_ = generic(Address::TWO, FIELD, vec![key_type, value_type]);
        Self::new(type_, Owner::Object(table), &(id, key, value))
    }

    /// A package has none.
    pub(crate) fn of(object: &Object) -> Option<Self> {
        object.as_struct().map(|it| Self {
            type_: it.object_type().clone(),
            owner: *object.owner(),
            is_transferable: it.has_public_transfer(),
            contents: it.contents().to_vec(),
        })
    }

    pub(crate) fn id(&self) -> Address {
        Address::from_bytes(&self.contents[..Address::LENGTH]).expect("it has an address's length")
    }

    /// Only for a coin.
    pub(crate) fn mist(&self) -> u64 {
        coin_value(&self.contents)
    }

    pub(crate) fn set_mist(&mut self, mist: u64) {
        self.contents = encode(&(self.id(), mist));
    }

    pub(crate) fn into_object(self, version: u64, writer: Digest, storage_rebate: u64) -> Object {
        let data = MoveStruct::new(self.type_, self.is_transferable, version, self.contents);
        let data = ObjectData::Struct(data.expect("its contents start with an id"));
        Object::new(data, self.owner, writer, storage_rebate)
    }
}

/// What `object` holds, if it is a coin.
pub(crate) fn mist_in(object: &Object) -> Option<u64> {
    let coin = object.as_struct().filter(|it| it.object_type().is_coin().is_some())?;
    Some(coin_value(coin.contents()))
}

pub(crate) fn plain(package: Address, name: (&str, &str)) -> StructTag {
    generic(package, name, Vec::new())
}

pub(crate) fn generic(package: Address, name: (&str, &str), of: Vec<TypeTag>) -> StructTag {
    StructTag::new(package, identifier(name.0), identifier(name.1), of)
}

pub(crate) fn identifier(name: &str) -> Identifier {
    Identifier::new(name).expect("the simulator's own names are identifiers")
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    bcs::to_bytes(value).expect("Move has only types that BCS has")
}

fn coin_value(contents: &[u8]) -> u64 {
    bcs::from_bytes(&contents[Address::LENGTH..]).expect("a coin is an id and a balance")
}
