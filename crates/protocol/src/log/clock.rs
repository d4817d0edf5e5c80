//! Steps of the embedded ledger's clock.
//!
//! A log whose last entry lies in the future carries on, after an entry that records the step back.
//! Nobody can tell which of the two times was right. So a claim that a step would hurry or strand
//! keeps its own time, and a window may then end late, but never early.

use serde::Serialize;

use super::{Entry, Inputs, ledger_id};
use crate::{
    Hash, PublicKey, SecretKey,
    canonical::Record as _,
    rules::{Command, Event, Signed},
};

/// Machines that share a log differ by less. Within it, the log's time only stands still.
const TOLERANCE_MS: u64 = 5_000;

/// The ledger's clock read `from_ms`, and then `to_ms`. A step forward is recorded only when it
/// brings the clock back to where a step back began, since that one may have been the mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClockStep {
    pub from_ms: u64,
    pub to_ms: u64,
}

/// How one claim's time stands to the ledger's.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClaimClock {
    offset_ms: i64,
    /// The offset that it had before the latest step, if that step changed it.
    earlier_offset_ms: Option<i64>,
    /// The claim's time at its latest entry.
    last_ms: u64,
    has_entry_since_step: bool,
}

impl ClockStep {
    /// The step that must be recorded before any entry at `now_ms`. The log's last entry is from
    /// `last_ms`, and the caller has watched the clock run evenly since `watched_since_ms`.
    pub fn due(
        previous: Option<Self>,
        last_ms: u64,
        now_ms: u64,
        watched_since_ms: u64,
    ) -> Option<Self> {
        if last_ms > now_ms.saturating_add(TOLERANCE_MS) {
            return Some(Self { from_ms: last_ms, to_ms: now_ms });
        }
        let left_at_ms = previous.filter(|step| step.is_back())?.from_ms;
        let to_ms = now_ms.max(last_ms);
        let from_ms = if watched_since_ms < left_at_ms { to_ms } else { last_ms };
        (to_ms >= left_at_ms).then_some(Self { from_ms, to_ms })
    }

    /// The step that `entry` records, if it is one that the ledger's `key` made.
    pub fn in_entry(entry: &Entry, key: PublicKey) -> Option<Self> {
        let step = Self::named_by(entry)?;
        let is_sound = entry.signed.signer == key
            && entry.signed.authenticate(ledger_id(key), entry.time_ms).is_ok()
            && *entry == step.entry_with(entry.signed.clone(), entry.index, entry.previous);
        is_sound.then_some(step)
    }

    /// The same, unchecked.
    pub fn named_by(entry: &Entry) -> Option<Self> {
        let Command::StepClock { from_ms } = entry.signed.message.command else { return None };
        Some(Self { from_ms, to_ms: entry.time_ms })
    }

    /// Steps form a chain of their own, whose head is `previous`.
    pub fn entry(self, key: &SecretKey, index: u64, previous: Hash) -> Entry {
        let command = Command::StepClock { from_ms: self.from_ms };
        let signed = Signed::new(key, ledger_id(key.public()), self.to_ms, command);
        self.entry_with(signed, index, previous)
    }

    pub fn is_back(self) -> bool {
        self.to_ms < self.from_ms
    }

    fn entry_with(self, signed: Signed, index: u64, previous: Hash) -> Entry {
        let Self { from_ms, to_ms } = self;
        Entry {
            version: Entry::VERSION,
            index,
            time_ms: to_ms,
            previous,
            signed,
            inputs: Inputs::default(),
            events: vec![Event::ClockStepped { from_ms, to_ms }],
        }
    }

    /// Whether it lands nearer to where `previous` began than to where that ended.
    fn undoes(self, previous: Self) -> bool {
        self.is_back() != previous.is_back()
            && self.to_ms.abs_diff(previous.from_ms) < self.to_ms.abs_diff(previous.to_ms)
    }
}

impl ClaimClock {
    /// What is added to the ledger's time to give the claim's.
    pub fn offset_ms(self) -> i64 {
        self.offset_ms
    }

    /// The claim got an entry when the ledger's clock read `ledger_ms`.
    pub fn note_entry(&mut self, ledger_ms: u64) {
        self.last_ms = ledger_ms.saturating_add_signed(self.offset_ms);
        self.has_entry_since_step = true;
    }

    pub fn note_step(&mut self, previous: Option<ClockStep>, step: ClockStep) {
        let size_ms = step.from_ms.checked_signed_diff(step.to_ms).unwrap_or(0);
        let unbroken_ms = self.offset_ms.saturating_add(size_ms);
        let has_entry = std::mem::take(&mut self.has_entry_since_step);
        let is_undone = previous.is_some_and(|previous| step.undoes(previous));
        let was_dated_by_old_time =
            if step.is_back() { self.last_ms > step.to_ms } else { has_entry };
        match self.earlier_offset_ms.take() {
            Some(earlier_ms) if is_undone => self.offset_ms = earlier_ms.max(unbroken_ms),
            _ if self.offset_ms != 0 || was_dated_by_old_time => {
                self.earlier_offset_ms = Some(self.offset_ms);
                self.offset_ms = unbroken_ms;
            }
            _ => {}
        }
    }
}
