//! The ledger's part of a case: who signed it, and whether the rules give its events.
//!
//! The rosters that a verification cites. Only the latest change to each is in the case, so how the
//! rest came to be is for an audit of the whole log.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{
    Hash, PublicKey,
    claim::ClaimState,
    log::{Chain, Checkpoint, ClockStep, Cosignatures, Entry, Included, Origin, VerifierKey},
    rules::{Agent, ClaimAction, Event, MAX_FEE_BPS, MAX_ROSTER, Registry, Stake, Verification},
};

use super::{
    Auditor,
    blame::{blame, credit},
};
use crate::{
    CheckId::{L5, *},
    case_file::{self, Index, Unpacked},
    checks::Checks,
    confirmation::UNCONFIRMED,
};

/// Checks L1 and L2.
pub(crate) fn checkpoint(
    signed: &str,
    key: PublicKey,
    trusted: &[PublicKey],
    checks: &mut Checks,
) -> Option<Checkpoint> {
    if trusted.contains(&key) {
        checks.pass(L2);
    } else {
        checks.unavailable(L2, format!("it is signed by {key}, which is not a key that you trust"));
    }
    let checkpoint = Checkpoint::open(signed, key);
    match &checkpoint {
        Ok(_) => checks.pass(L1),
        Err(error) => checks.fail(L1, format!("the checkpoint: {error}")),
    }
    checkpoint.ok()
}

/// Nobody signs a case from Sui. It stands on its court, and on a node that has its entries.
fn court(origin: Origin, index: &Index, trusted: &[PublicKey], checks: &mut Checks) {
    if trusted.contains(&origin.key()) {
        checks.pass(L2);
    } else {
        checks.unavailable(
            L2,
            format!("it is from {}, which is not a court that you trust", origin.id()),
        );
    }
    let has_proofs = index.entries.iter().any(|listed| !listed.proof.is_empty());
    checks.require(F1, !has_proofs, "an entry from Sui has an inclusion proof");
    checks.skip(L1, "a case from Sui has no checkpoint");
    checks.unavailable(L8, UNCONFIRMED);
}

impl Auditor<'_> {
    /// The verification after the last entry that replays.
    pub(super) fn ledger(
        &mut self,
        unpacked: &Unpacked,
        trusted: &[PublicKey],
    ) -> Option<Verification> {
        self.checks.about("the ledger");
        let (entries, whole) = self.entries(unpacked, trusted);
        let (steps, entries): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| ClockStep::named_by(entry).is_some());
        if steps.iter().any(|entry| ClockStep::in_entry(entry, self.origin.key()).is_none()) {
            self.checks.fail(L4, "a step of the clock is not the ledger's own");
        }
        // After a step, only the claim's own entries need be in order, which its chain sees to.
        // On Sui, a step that concerns only its claim has no place among the court's entries.
        let is_placed = |entry: &&Entry| {
            self.origin.capabilities().has_log
                || entry.signed.verification_id().is_none()
                || entry.inputs.registry_head.is_some()
        };
        if steps.is_empty()
            && !entries.iter().filter(is_placed).is_sorted_by_key(|entry| entry.time_ms)
        {
            self.checks.fail(L4, "an entry is dated before the one that it follows");
        }
        let mut rosters = Rosters::default();
        let mut chain = Chain::<Verification>::default();
        for entry in &entries {
            self.checks.about("the ledger");
            let Some(id) = entry.signed.verification_id() else {
                self.meet_roster(&mut rosters, entry);
                continue;
            };
            if !self.checks.same(
                L4,
                "an entry's verification",
                &unpacked.index.verification_id,
                &id,
            ) {
                return chain.state;
            }
            let cited = entry.inputs.registry_head;
            let registry = cited.and_then(|head| self.cited_roster(&mut rosters, head));
            if cited.is_some() && registry.is_none() {
                return chain.state;
            }
            let outcome = chain.replay(self.origin, entry, registry);
            if outcome.is_ok() {
                [L4, L6, A1].into_iter().for_each(|id| self.checks.pass(id));
            }
            self.checks.about(subject(entry, chain.state.as_ref()));
            match outcome {
                Ok(()) => chain.state.iter().for_each(|state| credit(entry, state, self.checks)),
                Err(error) => {
                    blame(entry, chain.state.as_ref(), &error, self.checks);
                    return chain.state;
                }
            }
        }
        self.checks.about("the ledger");
        if whole {
            self.no_stray_roster(&rosters);
        }
        match chain.state.as_ref().and_then(|verification| verification.conclusion.as_ref()) {
            Some(_) => self.checks.pass(L7),
            None if chain.state.as_ref().is_some_and(|it| it.state() == ClaimState::TooEarly) => {
                self.checks.pass(L7)
            }
            None => self.checks.unavailable(
                L7,
                "the record stops before a certificate, a giving up or a cancelling",
            ),
        }
        chain.state
    }

    /// The entries up to the first that is missing or unreadable, and whether that is all of them.
    fn entries(
        &mut self,
        Unpacked { origin, index, files }: &Unpacked,
        trusted: &[PublicKey],
    ) -> (Vec<Entry>, bool) {
        let checkpoint = match files.get(case_file::CHECKPOINT) {
            _ if !origin.capabilities().has_log => {
                court(*origin, index, trusted, self.checks);
                None
            }
            Some(signed) => {
                checkpoint(&String::from_utf8_lossy(signed), origin.key(), trusted, self.checks)
            }
            None => {
                self.checks.unavailable(L1, "the checkpoint is missing");
                None
            }
        };
        if let Some((latest, bytes)) = checkpoint.zip(files.get(case_file::COSIGNATURES))
            && let Some(all) = self.parse::<Cosignatures>(W1, "the cosignatures", bytes)
        {
            self.log.take(
                &VerifierKey::of_ledger(origin.key()),
                latest,
                all.checkpoints,
                self.checks,
            );
        }
        let mut entries = Vec::new();
        for listed in &index.entries {
            let what = format!("entry {}", listed.index);
            let Some(bytes) = files.get(&case_file::entry_name(listed.index)) else {
                self.checks.unavailable(L3, format!("{what} is missing"));
                return (entries, false);
            };
            if let Some(checkpoint) = checkpoint {
                let proof = listed.proof.iter().map(|hash| hash.0).collect();
                let covered = checkpoint.covers(&Included {
                    index: listed.index,
                    entry: bytes.clone(),
                    proof,
                });
                self.checks.require(L3, covered, &format!("the checkpoint does not cover {what}"));
            }
            let Some(entry) = self.parse::<Entry>(L6, &what, bytes) else {
                return (entries, false);
            };
            let id = if origin.capabilities().has_log { L3 } else { F1 };
            if !self.checks.same(id, &format!("the index of {what}"), &listed.index, &entry.index) {
                return (entries, false);
            }
            self.log
                .times
                .extend(entry.signed.verification_id().map(|_| (entry.index, entry.time_ms)));
            entries.push(entry);
        }
        (entries, true)
    }

    fn meet_roster<'e>(&mut self, rosters: &mut Rosters<'e>, entry: &'e Entry) {
        self.no_stray_roster(rosters);
        rosters.uncited = Some(entry);
    }

    fn no_stray_roster(&mut self, rosters: &Rosters) {
        if let Some(entry) = rosters.uncited {
            self.checks.fail(L5, format!("nothing cites the registry's entry {}", entry.index));
        }
    }

    /// The registry at `head`, which must be the latest that the case has shown.
    fn cited_roster<'r>(&mut self, rosters: &'r mut Rosters, head: Hash) -> Option<&'r Registry> {
        if let Some(entry) = rosters.uncited.take_if(|entry| self.origin.head(entry) == head) {
            let registry = self.registry(entry)?;
            if let Some((old_head, old)) = rosters.current.take() {
                let follows = registry.could_follow(&old);
                self.checks.require(L5, follows, "its two rosters are not from one registry");
                rosters.replaced.insert(old_head);
            }
            rosters.current = Some((head, registry));
        }
        let current = rosters.current.as_ref().filter(|(current, _)| *current == head);
        if rosters.replaced.contains(&head) || current.is_some() && rosters.uncited.is_some() {
            self.checks.fail(L5, "an entry cites a roster that had been replaced");
        } else if current.is_none() {
            self.checks.unavailable(L5, format!("the registry's entry {head} is missing"));
        }
        current.map(|(_, registry)| registry)
    }

    fn registry(&mut self, entry: &Entry) -> Option<Registry> {
        let Some(Event::RegistryChanged { previous_hash, state_hash }) = entry.events.last() else {
            self.checks.fail(L5, format!("entry {} does not commit to a registry", entry.index));
            return None;
        };
        let registry: Registry = self.record(L5, "the roster", *state_hash)?;
        let before: Option<Registry> = match previous_hash {
            Some(hash) => Some(self.record(L5, "the roster before its last change", *hash)?),
            None => None,
        };
        if !before.iter().chain([&registry]).all(is_lawful) {
            self.checks.fail(L5, "the rules could not have made this roster");
            return None;
        }
        let head = if before.is_some() { entry.previous } else { Hash::ZERO };
        let mut chain = Chain { state: before, head, last: None };
        match chain.replay(self.origin, entry) {
            Ok(()) => self.checks.pass(L5),
            Err(error) => self.checks.fail(L5, format!("entry {}: {error}", entry.index)),
        }
        Some(registry)
    }
}

fn subject(entry: &Entry, verification: Option<&Verification>) -> String {
    let (Some(attempt), Some(action)) =
        (verification.map(Verification::attempt), entry.signed.message.command.action())
    else {
        return "the ledger".into();
    };
    match action {
        ClaimAction::Finalize => "the certificate".into(),
        ClaimAction::Propose { .. } => "the proposal".into(),
        ClaimAction::Challenge { .. } => "the challenge".into(),
        ClaimAction::Appeal { .. } => "the appeals".into(),
        ClaimAction::Seat { jury_seat_id, phase, .. } => {
            let seat = attempt
                .rounds
                .iter()
                .find_map(|round| round.seats.iter().position(|seat| seat.id == *jury_seat_id));
            seat.map_or("the ledger".into(), |index| {
                super::attempt::seat_subject(attempt, *phase, index)
            })
        }
        _ => super::attempt::subject(attempt),
    }
}

/// The registry entries met so far.
#[derive(Default)]
struct Rosters<'e> {
    /// An entry that nothing has cited yet.
    uncited: Option<&'e Entry>,
    current: Option<(Hash, Registry)>,
    replaced: BTreeSet<Hash>,
}

/// What every change keeps true: the fee is within its cap, each seat has its own id, each model
/// one family, and each independent seat a stake.
fn is_lawful(Registry { roster, protocol_fee_bps, .. }: &Registry) -> bool {
    let (mut ids, mut families) = (BTreeSet::new(), BTreeMap::new());
    let is_bonded = |agent: &Agent| match agent.stake {
        Some(stake) => Stake::validate_amount(stake.amount).is_ok(),
        None => !agent.profile.independent,
    };
    *protocol_fee_bps <= MAX_FEE_BPS
        && roster.len() <= MAX_ROSTER
        && roster.iter().all(is_bonded)
        && roster.iter().all(|Agent { agent_profile_id, profile, .. }| {
            let family = families.entry(profile.model_id.to_ascii_lowercase());
            ids.insert(agent_profile_id) && **family.or_insert(&profile.family) == profile.family
        })
}
