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

/// How one claim's time stands to the ledger's. Each step may leave it another way to tell the
/// time, and it goes by the earliest that is not before its last entry. The ledger's own time is
/// always among them, so a clock that is right again undoes whatever the wrong ones did.
#[derive(Clone, Debug, Default)]
pub struct ClaimClock {
    /// What the other ways add to the ledger's time.
    offsets_ms: Vec<i64>,
    /// The claim's time at its latest entry.
    last_ms: Option<u64>,
}

impl ClockStep {
    /// The step that must be recorded before any entry at `now_ms`. The log's last entry is from
    /// `last_ms`, and the caller has watched the clock run evenly since `watched_since_ms`.
    pub fn due(earlier: &[Self], last_ms: u64, now_ms: u64, watched_since_ms: u64) -> Option<Self> {
        if last_ms > now_ms.saturating_add(TOLERANCE_MS) {
            return Some(Self { from_ms: last_ms, to_ms: now_ms });
        }
        let is_open = |&(at, step): &(usize, &Self)| {
            step.is_back() && earlier[at..].iter().all(|it| it.is_back() || it.to_ms < step.from_ms)
        };
        let left_at_ms =
            earlier.iter().enumerate().filter(is_open).map(|(_, it)| it.from_ms).min()?;
        let to_ms = now_ms.max(last_ms);
        // Time that was watched has really passed.
        let from_ms = if watched_since_ms <= last_ms { to_ms } else { last_ms };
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
}

impl ClaimClock {
    /// What is added to the ledger's time to give the claim's, when the former is `ledger_ms`.
    pub fn offset_ms(&self, ledger_ms: u64) -> i64 {
        self.offsets().filter(|it| self.fits(ledger_ms, *it)).min().unwrap_or(0)
    }

    /// The earliest that the ledger's time can have been, from `since_ms` on, when the claim's was `own_ms`.
    pub fn ledger_ms(&self, own_ms: u64, since_ms: u64) -> Option<u64> {
        let reading = |offset_ms| {
            let ledger_ms = own_ms.checked_sub_signed(offset_ms)?;
            (ledger_ms >= since_ms && self.offset_ms(ledger_ms) == offset_ms).then_some(ledger_ms)
        };
        self.offsets().filter_map(reading).min()
    }

    /// The claim got an entry when the ledger's clock read `ledger_ms`.
    pub fn note_entry(&mut self, ledger_ms: u64) {
        self.last_ms = Some(ledger_ms.saturating_add_signed(self.offset_ms(ledger_ms)));
    }

    pub fn note_step(&mut self, step: ClockStep) {
        let (ClockStep { from_ms, to_ms }, Some(last_ms)) = (step, self.last_ms) else { return };
        let offset_ms = self.offset_ms(from_ms);
        let goes_on_from_ms = if step.is_back() {
            self.offsets().any(|it| !self.fits(to_ms, it)).then_some(last_ms)
        } else {
            // With no earlier time to return to, it would leap with the clock.
            (self.offset_ms(to_ms) == offset_ms).then(|| from_ms.saturating_add_signed(offset_ms))
        };
        self.offsets_ms.extend(goes_on_from_ms.and_then(|ms| ms.checked_signed_diff(to_ms)));
    }

    fn offsets(&self) -> impl Iterator<Item = i64> {
        self.offsets_ms.iter().copied().chain([0])
    }

    fn fits(&self, ledger_ms: u64, offset_ms: i64) -> bool {
        Some(ledger_ms.saturating_add_signed(offset_ms)) >= self.last_ms
    }
}
