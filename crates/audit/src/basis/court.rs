//! The parts that follow from how a court is set up, so that it can state them before any case.

use openverdict_protocol::{beacon::Beacon, log::Origin};

use super::{Basis, part};

#[doc(hidden)]
impl Basis {
    pub fn ledger(origin: Origin) -> Self {
        match origin {
            Origin::Sui { package, .. } => part(
                "ledger",
                format!("Sui, under the Move package {package}"),
                "That these entries are on the network you mean is the word of the node that you ask. The \
                 admin chooses who may hold a seat, and can upgrade the package.",
            ),
            _ => part(
                "ledger",
                "one operator's signed log, not a decentralised one",
                "The times, the roster being current, and no other claim or attempt being left out are the \
                 operator's word until the whole log is audited with `openverdict audit --ledger`.",
            ),
        }
    }

    pub fn blobs(origin: Origin) -> Self {
        if origin.capabilities().publishes_blobs {
            part(
                "blobs",
                "the case file and Walrus",
                "Walrus keeps them only while someone renews them.",
            )
        } else {
            let uses = "the case file and the operator's data folder";
            part("blobs", uses, "Nobody else has promised to keep them.")
        }
    }

    /// `beacon` is the one that seeds the draw, if any does.
    pub fn draw(origin: Origin, beacon: Option<Beacon>) -> Self {
        match beacon {
            None if origin.capabilities().has_randomness => part(
                "draw",
                "a seed from Sui's randomness",
                "Enough of Sui's validators together could have known it beforehand.",
            ),
            None => part(
                "draw",
                "a seed from the ledger's key",
                "The key's holder could have tried claims in private until it liked the jury.",
            ),
            Some(beacon) if beacon == Beacon::quicknet() => part(
                "draw",
                "a seed from a round of drand quicknet",
                "That the roster was fixed before that round was published rests on the ledger's clock.",
            ),
            Some(_) => part(
                "draw",
                "a seed from a beacon chain that this build does not know",
                "The holder of the chain's key could have known the seed beforehand.",
            ),
        }
    }

    pub fn local_jurors(names: &str) -> Self {
        part(
            "jurors",
            format!("small local models, a weak jury: {names}"),
            "Their scores are the operator's word until `openverdict reexecute` computes them again.",
        )
    }

    pub fn hosted_jurors(names: &str) -> Self {
        part(
            "jurors",
            format!("hosted models: {names}"),
            "That the models gave these replies, at the first asking, is the operator's word.",
        )
    }

    pub fn sources(search_provider: &str, min_sites: u8) -> Self {
        let provider = match search_provider {
            "corpus" => "documents that the operator chose".into(),
            name => format!("web search through {name}"),
        };
        let sites = match min_sites {
            1 => "ONE site".into(),
            count => format!("{count} sites"),
        };
        part(
            "sources",
            format!("{provider}; a YES or NO must quote {sites}"),
            "That the searches and pages are genuine is the operator's word, and a genuine page can be wrong.",
        )
    }

    pub fn attempts() -> Self {
        part(
            "attempts",
            "up to three at a claim",
            "The operator sees its own seats' votes early, and can void an attempt, though only in public.",
        )
    }

    pub fn coins(origin: Origin) -> Self {
        match origin {
            Origin::Sui { .. } => part(
                "coins",
                "coins on Sui",
                "Budgets and bonds are in the coin type of the claim's object, which this record does not name.",
            ),
            _ => part(
                "coins",
                "play money",
                "That each party had the coins that it put up is the operator's word until the whole log is audited.",
            ),
        }
    }
}
