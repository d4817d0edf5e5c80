//! Schemas that many routes share. Name one with `#[schema(value_type = Hex32)]`.

use openverdict_protocol::{
    juror::{Assessment, Role},
    rules::{Conduct, GiveUpReason, PayoutReason, VoidReason},
    time,
    vote::{Outcome, Verdict},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

/// An id, hash or key of 32 bytes, in hexadecimal. Answers always have the `0x`.
#[derive(ToSchema)]
#[schema(value_type = String, pattern = "^(0x)?[0-9a-fA-F]{64}$")]
pub struct Hex32(());

/// An http or https URL of at most 2,048 characters, with no user name.
#[derive(ToSchema)]
#[schema(value_type = String, format = "uri", pattern = "^https?://")]
pub struct WebAddress(());

/// An amount in MIST, as a decimal string. A SUI is 1000000000 MIST.
#[derive(Clone, Copy, Debug, Default, ToSchema)]
#[schema(value_type = String, pattern = "^[0-9]{1,19}$")]
pub struct Mist(pub u64);

impl Serialize for Mist {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Mist {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        let is_plain = text.len() < 20 && text.bytes().all(|byte| byte.is_ascii_digit());
        let amount = text.parse().ok().filter(|_| is_plain);
        amount.map(Self).ok_or_else(|| D::Error::custom("expected 1 to 19 decimal digits"))
    }
}

/// An RFC 3339 time with its zone, from 1970 on. Answers are in UTC.
#[derive(Clone, Copy, Debug, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Moment(pub u64);

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&time::iso(self.0))
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let instant = String::deserialize(from)?.parse::<jiff::Timestamp>().ok();
        let ms = instant.and_then(|instant| u64::try_from(instant.as_millisecond()).ok());
        let cure = "give a time since 1970 with its zone, such as 2027-04-01T00:00:00Z";
        ms.map(Self).ok_or_else(|| D::Error::custom(cure))
    }
}

/// A command to the ledger, with its signature.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it is the schema of Signed")]
pub struct SignedCommand {
    message: CommandMessage,
    signer: Hex32,
    /// Ed25519, over the BCS of the string `OPENVERDICT_COMMAND` and the message. For
    /// `/api/sponsor` it may be 64 bytes of `ff`, and `signer` then a wallet's Sui address.
    #[schema(pattern = "^(0x)?[0-9a-fA-F]{128}$")]
    signature: String,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
#[expect(dead_code, reason = "it is the schema of Message")]
pub struct CommandMessage {
    version: u8,
    ledger: Hex32,
    expires_at_ms: u64,
    /// As in a ledger entry.
    #[schema(value_type = Object)]
    command: (),
}

/// A switch in a query.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Flag {
    #[serde(rename = "1")]
    One,
    #[serde(rename = "0")]
    Zero,
    True,
    False,
}

impl Flag {
    pub fn is_on(flag: Option<Self>) -> bool {
        matches!(flag, Some(Self::One | Self::True))
    }
}

/// The schema of one of the protocol's enums, from its own list of words.
macro_rules! words {
    ($($schema:ident: $words:expr),+) => {$(
        pub enum $schema {}

        impl PartialSchema for $schema {
            fn schema() -> RefOr<Schema> {
                let words = $words.into_iter().map(|word| word.as_str());
                ObjectBuilder::new().schema_type(Type::String).enum_values(Some(words)).into()
            }
        }

        impl ToSchema for $schema {}
    )+};
}

words!(
    AssessmentWord: Assessment::ALL,
    ConductWord: Conduct::ALL,
    GiveUpWord: GiveUpReason::ALL,
    OutcomeWord: Outcome::every(),
    PayoutWord: PayoutReason::ALL,
    RoleWord: Role::ALL,
    VerdictWord: Verdict::ALL,
    VoidWord: VoidReason::ALL
);
