//! Replays a whole embedded log, which shows what no single case file can: that nothing is left out.

use std::collections::BTreeMap;

use openverdict_protocol::{
    Hash, Id, PublicKey,
    canonical::{self, ReadError},
    claim::ClaimState,
    log::{Books, Chain, Checkpoint, ClaimClock, ClockStep, Entry, TreeHasher, VerifierKey},
    rules::{Bank, Command, Registry, Verification},
};
use serde::Serialize;

use crate::{Check, CheckId::*, Status, checks::Checks, replay::ledger};

/// Takes the entries one at a time, and keeps a few hundred bytes for each finished verification.
pub struct LogAudit {
    key: PublicKey,
    checks: Checks,
    checkpoint: Option<Checkpoint>,
    since: Option<Checkpoint>,
    tree: TreeHasher,
    /// By the ledger's clock.
    time_ms: u64,
    clock_steps: Vec<ClockStep>,
    clock_head: Hash,
    /// One bad entry leaves the later state unknown, so replay stops there. Hashing goes on.
    replaying: bool,
    registry: Chain<Registry>,
    books: Books,
    open: BTreeMap<Id, (Chain<Verification>, ClaimClock)>,
    askings: Vec<Asking>,
    positions: BTreeMap<Id, usize>,
    counts: BTreeMap<Hash, u32>,
}

/// One verification in the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Asking {
    pub claim_id: Id,
    pub content_hash: Hash,
    pub attempts: u8,
    /// `YES`, `NO`, `UNRESOLVED`, `GAVE_UP`, `CANCELLED`, `PROPOSED` or `OPEN`.
    pub state: ClaimState,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct LogReport {
    pub status: Status,
    pub checks: Vec<Check>,
    pub entries: u64,
    /// Oldest first.
    pub claims: Vec<Asking>,
    /// Each time that the ledger's clock was set back, or returned.
    pub clock_steps: Vec<ClockStep>,
}

impl LogAudit {
    /// `since` is an earlier signed checkpoint, which the log must extend.
    pub fn new(
        key: PublicKey,
        checkpoint: &str,
        trusted: &[PublicKey],
        since: Option<&str>,
    ) -> Self {
        let mut checks = Checks::default();
        checks.about("the log");
        let checkpoint = ledger::checkpoint(checkpoint, key, trusted, &mut checks);
        let since = since.and_then(|signed| {
            // It may come from a witness, with that witness's signature.
            VerifierKey::of_ledger(key)
                .open(signed)
                .map(|(checkpoint, _)| checkpoint)
                .map_err(|error| checks.fail(G3, format!("the earlier checkpoint: {error}")))
                .ok()
        });
        let mut audit = Self {
            key,
            checks,
            checkpoint,
            since,
            tree: TreeHasher::default(),
            time_ms: 0,
            clock_steps: Vec::new(),
            clock_head: Hash::ZERO,
            replaying: true,
            registry: Chain::default(),
            books: Books::default(),
            open: BTreeMap::new(),
            askings: Vec::new(),
            positions: BTreeMap::new(),
            counts: BTreeMap::new(),
        };
        audit.compare_with_earlier();
        audit
    }

    /// Takes the bytes of the next entry.
    pub fn feed(&mut self, bytes: &[u8]) {
        let index = self.tree.size();
        self.tree.push(bytes);
        self.compare_with_earlier();
        if !self.replaying {
            return;
        }
        let outcome = match canonical::read::<Entry>(bytes) {
            Ok(entry) => {
                self.replay(index, &entry).map_err(|problem| (G2, problem)).and_then(|()| {
                    self.books.take_in(self.key, &entry).map_err(|error| (G4, error.to_string()))
                })
            }
            Err(error @ ReadError::UnknownVersion(_)) => {
                self.replaying = false;
                return self.checks.unavailable(V1, format!("entry {index}: {error}"));
            }
            Err(error) => Err((G2, error.to_string())),
        };
        self.replaying = outcome.is_ok();
        match outcome {
            Ok(()) => self.checks.pass(G2),
            Err((id, problem)) => self.checks.fail(id, format!("entry {index}: {problem}")),
        }
    }

    pub fn finish(mut self) -> LogReport {
        let size = self.tree.size();
        match self.checkpoint {
            Some(signed) if size < signed.size => {
                self.checks.unavailable(
                    G1,
                    format!("the log stops after {size} of {} entries", signed.size),
                );
            }
            Some(signed) => {
                self.checks.same(G1, "the number of entries", &signed.size, &size);
                self.checks.same(
                    G1,
                    "the tree's root",
                    &Hash(signed.root),
                    &Hash(self.tree.root()),
                );
            }
            None => {}
        }
        if let Some((earlier, latest)) =
            self.since.zip(self.checkpoint).filter(|(earlier, latest)| earlier.size > latest.size)
        {
            self.checks.fail(
                G3,
                format!("the log had {} entries, and this one has {}", earlier.size, latest.size),
            );
        }
        if self.replaying {
            let bank = &self.books.bank;
            self.checks.same(G4, "the sum of all coins", &bank.minted, &accounted_for(bank));
        }
        let checks = self.checks.finish([G1, G2, G3, G4].into_iter());
        let (claims, clock_steps) = (self.askings, self.clock_steps);
        LogReport { status: Status::of(&checks), checks, entries: size, claims, clock_steps }
    }

    fn compare_with_earlier(&mut self) {
        if let Some(earlier) = self.since.filter(|earlier| earlier.size == self.tree.size()) {
            let what = format!("the root of the first {} entries", earlier.size);
            self.checks.same(G3, &what, &Hash(earlier.root), &Hash(self.tree.root()));
        }
    }

    fn step_clock(&mut self, entry: &Entry) -> Result<(), String> {
        let step =
            ClockStep::in_entry(entry, self.key).filter(|_| entry.previous == self.clock_head);
        let step = step.ok_or("its step of the clock is not the ledger's own")?;
        self.open.values_mut().for_each(|(_, clock)| clock.note_step(step));
        self.clock_steps.push(step);
        (self.time_ms, self.clock_head) = (step.to_ms, entry.hash());
        Ok(())
    }

    fn replay(&mut self, index: u64, entry: &Entry) -> Result<(), String> {
        let (id, step) = (entry.signed.verification_id(), ClockStep::named_by(entry));
        let time_ms = match (step, id.and_then(|id| self.open.get(&id))) {
            (Some(step), _) => Some(step.from_ms),
            (_, Some((_, clock))) => clock.ledger_ms(entry.time_ms, self.time_ms),
            _ => Some(entry.time_ms),
        };
        let Some(time_ms) = time_ms.filter(|ms| entry.index == index && *ms >= self.time_ms) else {
            return Err("its index or its time is out of order".into());
        };
        self.time_ms = time_ms;
        if step.is_some() {
            return self.step_clock(entry);
        } else if matches!(entry.signed.message.command, Command::Bank { .. }) {
            // The books replay their own chain.
            return Ok(());
        }
        let Some(id) = id else {
            return self.registry.replay(self.key, entry).map_err(|error| error.to_string());
        };
        if entry.inputs.registry_head.is_some_and(|head| head != self.registry.head) {
            return Err("it cites a roster that was not the current one".into());
        }
        let (mut chain, mut clock) = match self.open.remove(&id) {
            Some(open) => open,
            None if self.positions.contains_key(&id) => {
                return Err("its verification had already ended".into());
            }
            None => Default::default(),
        };
        clock.note_entry(time_ms);
        chain
            .replay(self.key, entry, self.registry.state.as_ref())
            .map_err(|error| error.to_string())?;
        let verification = chain.state.as_ref().ok_or("it opens nothing")?;

        let content_hash = verification.terms.content_hash;
        let count = self.counts.entry(verification.terms.asking_hash()).or_default();
        *count += u32::from(matches!(entry.signed.message.command, Command::Open { .. }));
        if let Some(claimed) = entry.inputs.same_content_claims.filter(|claimed| claimed != count) {
            return Err(format!(
                "its certificate counts {claimed} claims with this statement, and the log has {count}"
            ));
        }
        let state = verification.state();
        let asking =
            Asking { claim_id: id, content_hash, attempts: verification.attempt().number, state };
        let position = *self.positions.entry(id).or_insert(self.askings.len());
        match self.askings.get_mut(position) {
            Some(known) => *known = asking,
            None => self.askings.push(asking),
        }
        if verification.conclusion.is_none() {
            self.open.insert(id, (chain, clock));
        }
        Ok(())
    }
}

/// The coins in accounts, vaults, tickets and stakes, and those that were burned.
fn accounted_for(bank: &Bank) -> u64 {
    let balances = bank.accounts.values().map(|account| account.balance);
    let tickets = bank.tickets.values().map(|ticket| ticket.amount);
    let stakes = bank
        .seats
        .values()
        .flat_map(|seat| seat.pool.backers.iter().map(|backer| backer.bond).chain([seat.bond]));
    let held = balances.chain(bank.vaults.values().copied()).chain(tickets).chain(stakes);
    held.fold(bank.burned, u64::saturating_add)
}
