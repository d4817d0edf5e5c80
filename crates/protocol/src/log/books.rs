//! The bank as the whole log leaves it, and the chain of the bank's own entries.

use serde::{Deserialize, Serialize};

use super::{Entry, Inputs, Place, ReplayError, chain::place_of, ledger_id};
use crate::{
    Hash, PublicKey,
    canonical::Record as _,
    rules::{Bank, Command, Refusal, Signed},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Books {
    pub version: u32,
    pub bank: Bank,
    /// How many of the log's entries it has taken in.
    pub size: u64,
    head: Hash,
}

impl Default for Books {
    fn default() -> Self {
        Self { version: Self::VERSION, bank: Bank::default(), size: 0, head: Hash::ZERO }
    }
}

impl Books {
    /// The entry for a bank command. It counts once it is [taken in](Self::take_in).
    pub fn entry_for(
        &self,
        key: PublicKey,
        place: Place,
        signed: Signed,
    ) -> Result<Entry, Refusal> {
        Ok(Entry {
            version: Entry::VERSION,
            index: place.index,
            time_ms: place.time_ms,
            previous: self.head,
            events: self.bank.decide(&signed, ledger_id(key), place.time_ms)?,
            signed,
            inputs: Inputs::default(),
        })
    }

    /// Takes in the log's next entry. A bank entry is replayed here. Any other must be one that its
    /// own chain accepts, and its signer must have the coins that it spends.
    pub fn take_in(&mut self, key: PublicKey, entry: &Entry) -> Result<(), ReplayError> {
        if entry.index != self.size {
            return Err(ReplayError::OutOfOrder);
        }
        if matches!(entry.signed.message.command, Command::Bank { .. }) {
            let expected = self.entry_for(key, place_of(entry), entry.signed.clone())?;
            if entry.previous != self.head {
                return Err(ReplayError::BrokenChain {
                    expected: self.head,
                    found: entry.previous,
                });
            } else if expected != *entry {
                return Err(ReplayError::WrongEvents { expected: expected.events });
            }
            self.head = entry.hash();
        }
        self.bank.afford(entry.signed.signer, &entry.events)?;
        self.bank.record(&entry.signed, &entry.events);
        self.size += 1;
        Ok(())
    }
}
