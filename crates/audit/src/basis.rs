//! What a case rests on, and what that leaves to trust.

use std::collections::BTreeSet;

use openverdict_protocol::{
    Hash, Id,
    beacon::{Beacon, Escrow},
    canonical,
    juror::{Backend, Manifest},
    log::Origin,
};
use serde::{Deserialize, Serialize};

use crate::{Case, Standing};

/// One thing that a verdict rests on, in words for a reader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Basis {
    /// `ledger`, `review`, `draw`, `jurors`, `seats`, `prompts`, `sources`, `excerpts`, `blobs`,
    /// `time lock` or `coins`.
    pub part: &'static str,
    /// What this case used.
    pub uses: String,
    /// What no audit of this file can show.
    pub trusts: &'static str,
}

/// A jury whose accuracy the reader's build has measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[doc(hidden)]
pub struct MeasuredJury {
    /// The canonical hash of each model's pin.
    pub pins: Vec<Hash>,
    pub accuracy: String,
}

#[doc(hidden)]
impl MeasuredJury {
    /// [`Case::basis`], with the accuracy if every seat ran one of these models.
    pub fn basis_of(&self, case: &Case) -> Vec<Basis> {
        let is_measured =
            case.manifests().all(|it| self.pins.contains(&canonical::hash(&it.model)));
        let mut basis = case.basis();
        for jurors in basis.iter_mut().filter(|basis| is_measured && basis.part == "jurors") {
            jurors.uses = format!("{}; {}", jurors.uses, self.accuracy);
        }
        basis
    }
}

fn part(part: &'static str, uses: impl Into<String>, trusts: &'static str) -> Basis {
    Basis { part, uses: uses.into(), trusts }
}

#[doc(hidden)]
impl Case {
    /// A part that played no role in this case is left out.
    pub fn basis(&self) -> Vec<Basis> {
        let (origin, terms) = (self.origin, &self.verification.terms);
        let had_jury = self.verification.attempts.iter().any(|it| !it.rounds.is_empty());
        let are_pages_a_word = self.pages().is_none_or(Standing::is_a_word);
        let parts = [
            Some(self.ledger()),
            self.review(),
            had_jury.then(|| Basis::draw(origin, terms.beacon.filter(|_| terms.draws_from_beacon))),
            self.local_jurors(),
            self.hosted_jurors(),
            self.independent_seats(),
            self.prompts(),
            (had_jury && are_pages_a_word).then(|| self.searched()),
            self.excerpts().filter(|_| !self.has_snapshots_documents),
            Some(Basis::blobs(origin)),
            self.seal(),
            (had_jury && (terms.beacon.is_some() || self.seal().is_none()))
                .then(|| self.time_lock()),
            self.coins(),
        ];
        parts.into_iter().flatten().collect()
    }

    fn ledger(&self) -> Basis {
        match self.witnessed_within_ms {
            None => Basis::ledger(self.origin),
            Some(_) => part(
                "ledger",
                "one operator's signed log, cosigned by your quorum",
                "Witnesses do not read the log. The roster being current, and no other claim, attempt or challenge being left out, are the operator's word until the whole log is audited with `openverdict audit --ledger`.",
            ),
        }
    }

    fn searched(&self) -> Basis {
        let terms = &self.verification.terms;
        let usual = Basis::sources(&terms.search_provider, terms.min_sites);
        match self.submission.as_ref().and_then(|it| it.source.as_ref()) {
            Some(source) => Basis { uses: format!("only the binding source {source}"), ..usual },
            None => usual,
        }
    }

    fn review(&self) -> Option<Basis> {
        self.verification.certificate().filter(|certificate| !certificate.reviewed)?;
        let trusts = if self.origin.capabilities().is_permissionless {
            "The result is the proposer's word."
        } else {
            "The result is the proposer's word, and that no challenge was turned away is the operator's."
        };
        Some(part(
            "review",
            "none: the proposal went unchallenged, and no jury looked at it",
            trusts,
        ))
    }

    fn local_jurors(&self) -> Option<Basis> {
        let names = self.models(|seat| {
            matches!(seat.model.backend, Backend::Local(_)).then(|| seat.model.id.clone())
        })?;
        Some(Basis::local_jurors(&names))
    }

    fn hosted_jurors(&self) -> Option<Basis> {
        let names = self.models(|seat| match &seat.model.backend {
            Backend::Hosted(hosted) => Some(format!("{} at {}", seat.model.id, hosted.base_url)),
            Backend::Local(_) => None,
        })?;
        Some(Basis::hosted_jurors(&names))
    }

    fn independent_seats(&self) -> Option<Basis> {
        let seats = (1..).zip(self.attempts.last()?.rounds.first()?);
        let described = seats.filter_map(|(number, record)| {
            let manifest = record
                .manifest
                .as_ref()
                .filter(|_| record.replies.max(record.pages).is_a_word())?;
            let search = &manifest.independent.as_ref()?.search_provider;
            Some(format!("seat {number} ({}, searching {search})", manifest.model.id))
        });
        let described: Vec<String> = described.collect();
        (!described.is_empty()).then(|| part(
            "seats",
            format!("independent of the operator: {}", described.join(", ")),
            "Their replies, pages and times are their own word, and that others run them is the admin's.",
        ))
    }

    fn excerpts(&self) -> Option<Basis> {
        let uses = match self.excerpted().len() {
            0 => return None,
            1 => "only what jurors read of 1 document".into(),
            count => format!("only what jurors read of {count} documents"),
        };
        let trusts = "Each slice fits a commitment to its document. That the commitment fits the file \
                      is the operator's word, unless check E4 passed.";
        Some(part("excerpts", uses, trusts))
    }

    fn prompts(&self) -> Option<Basis> {
        (!self.manifests().all(Manifest::is_standard)).then(|| part(
            "prompts",
            "prompts or budgets that are not this release's",
            "They were pinned before the draw, but may be slanted: read them in the seats' manifests.",
        ))
    }

    fn seal(&self) -> Option<Basis> {
        let describe = |header: &openverdict_seal::Header| {
            let servers: Vec<_> = header.servers.iter().map(|id| Id(*id).to_string()).collect();
            format!("{} of the key servers {}", header.threshold, servers.join(", "))
        };
        let used: BTreeSet<_> =
            self.seats().filter_map(|it| it.seal.as_ref()).map(describe).collect();
        (!used.is_empty()).then(|| part(
            "time lock",
            format!("Seal, with {}", Vec::from_iter(used).join("; ")),
            "That many servers together could open a vote early, and the rest could keep it shut. The \
             operator saw its own seats' votes, and could void an attempt, in public, up to three times.",
        ))
    }

    fn time_lock(&self) -> Basis {
        let failed = self.seats().filter(|it| it.seat.escrow == Some(Escrow::Failed)).count();
        let but = if failed > 0 { format!("; failed escrows: {failed}") } else { String::new() };
        match self.verification.terms.beacon {
            None => part(
                "time lock",
                "none",
                "The operator saw its seats' votes, and could void an attempt, in public, up to three times.",
            ),
            Some(beacon) if beacon == Beacon::quicknet() => part(
                "time lock",
                format!("drand quicknet{but}"),
                "Only opening a lock shows that it holds its key. The operator saw its own seats' votes, \
                 and could void an attempt, in public, up to three times.",
            ),
            Some(_) => part(
                "time lock",
                format!("a beacon chain that this build does not know{but}"),
                "The holder of the chain's key could open every vote early, or keep the locks shut. The \
                 operator could void an attempt, in public, up to three times.",
            ),
        }
    }

    fn coins(&self) -> Option<Basis> {
        let verification = &self.verification;
        let has_coins = verification.terms.budget != Default::default()
            || verification.proposal.is_some()
            || self.seats().any(|record| record.seat.agent.stake.is_some());
        has_coins.then(|| Basis::coins(self.origin))
    }

    fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.seats().filter_map(|seat| seat.manifest.as_deref())
    }

    fn models(&self, describe: fn(&Manifest) -> Option<String>) -> Option<String> {
        let names: BTreeSet<String> = self
            .seats()
            .filter(|it| it.replies.is_a_word())
            .filter_map(|it| describe(it.manifest.as_ref()?))
            .collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
    }
}

/// The parts that follow from how a court is set up, so that it can state them before any case.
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
            "Their scores are the operator's word until `openverdict audit --recompute` computes them again.",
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
