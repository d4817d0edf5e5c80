//! One hash chain and the state that its entries lead to. Writing an entry and replaying it are
//! the same function.

use serde::{Deserialize, Serialize};

use super::{Entry, Inputs, Origin, ledger_id};
use crate::{
    Hash, PublicKey,
    canonical::Record as _,
    rules::{Bank, Command, Context, Event, Refusal, Registry, Signed, Verification},
};

#[derive(Clone, Debug)]
pub struct Chain<T> {
    pub state: Option<T>,
    pub head: Hash,
    /// The index and time of the latest entry.
    pub last: Option<Place>,
}

/// Where and when an entry is in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub index: u64,
    pub time_ms: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    #[error("it follows the entry {found}, but the chain's head is {expected}")]
    BrokenChain { expected: Hash, found: Hash },
    #[error("its index or time is before those of the entry that it follows")]
    OutOfOrder,
    #[error("the seed's proof is not the ledger key's for this claim")]
    BadSeed,
    #[error("the rules refuse it: {0}")]
    Refused(#[from] Refusal),
    #[error("its events are not those that the rules give")]
    WrongEvents { expected: Vec<Event> },
}

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Self { state: None, head: Hash::ZERO, last: None }
    }
}

impl Chain<Registry> {
    /// The entry for `signed`, and the chain once that entry is in it.
    pub fn append(
        &self,
        origin: impl Into<Origin>,
        place: Place,
        signed: Signed,
    ) -> Result<(Self, Entry), ReplayError> {
        let origin = origin.into();
        let (state, events) = Registry::apply(self.state.as_ref(), &signed, origin, place.time_ms)?;
        self.link(origin, place, signed, Inputs::default(), state, events)
    }

    pub fn replay(&mut self, origin: impl Into<Origin>, entry: &Entry) -> Result<(), ReplayError> {
        self.follows(entry)?;
        self.adopt(self.append(origin, place_of(entry), entry.signed.clone())?, entry)
    }
}

impl Chain<Verification> {
    /// The entry for `signed`, and the chain once that entry is in it. `registry` is the state at
    /// `inputs.registry_head`.
    pub fn append(
        &self,
        origin: impl Into<Origin>,
        place: Place,
        signed: Signed,
        inputs: Inputs,
        registry: Option<&Registry>,
    ) -> Result<(Self, Entry), ReplayError> {
        let origin = origin.into();
        origin.check_inputs(&signed.message, &inputs)?;
        let seed = match &self.state {
            Some(verification) => origin.seed(verification.attempt().attempt_id, &inputs)?,
            None => None,
        };
        let context = Context {
            ledger: origin.into(),
            now_ms: place.time_ms,
            chain_head: self.head,
            registry: registry.zip(inputs.registry_head),
            seed,
            same_content_claims: inputs.same_content_claims,
        };
        let (state, events) = Verification::apply(self.state.as_ref(), &signed, &context)?;
        // The registry's time may go back, after a step of the clock. A claim's never does.
        if self.last.is_some_and(|last| place.time_ms < last.time_ms) {
            return Err(ReplayError::OutOfOrder);
        }
        self.link(origin, place, signed, inputs, state, events)
    }

    pub fn replay(
        &mut self,
        origin: impl Into<Origin>,
        entry: &Entry,
        registry: Option<&Registry>,
    ) -> Result<(), ReplayError> {
        self.follows(entry)?;
        self.adopt(
            self.append(origin, place_of(entry), entry.signed.clone(), entry.inputs, registry)?,
            entry,
        )
    }
}

impl<T> Chain<T> {
    fn link(
        &self,
        origin: Origin,
        place: Place,
        signed: Signed,
        inputs: Inputs,
        state: T,
        events: Vec<Event>,
    ) -> Result<(Self, Entry), ReplayError> {
        if self.last.is_some_and(|last| place.index <= last.index) {
            return Err(ReplayError::OutOfOrder);
        }
        let Place { index, time_ms } = place;
        let entry = Entry {
            version: Entry::VERSION,
            index,
            time_ms,
            previous: self.head,
            signed,
            inputs,
            events,
        };
        Ok((Self { state: Some(state), head: origin.head(&entry), last: Some(place) }, entry))
    }

    fn follows(&self, entry: &Entry) -> Result<(), ReplayError> {
        if entry.previous != self.head {
            return Err(ReplayError::BrokenChain { expected: self.head, found: entry.previous });
        }
        Ok(())
    }

    fn adopt(&mut self, (next, expected): (Self, Entry), entry: &Entry) -> Result<(), ReplayError> {
        if expected.inputs != entry.inputs {
            return Err(Refusal::MissingContext.into());
        } else if expected != *entry {
            return Err(ReplayError::WrongEvents { expected: expected.events });
        }
        *self = next;
        Ok(())
    }
}

fn place_of(entry: &Entry) -> Place {
    Place { index: entry.index, time_ms: entry.time_ms }
}

/// The bank as the whole log leaves it, and the chain of the bank's own entries.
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
        let events = self.bank.decide(&signed, ledger_id(key), place.time_ms)?;
        self.bank.afford(signed.signer, &events)?;
        Ok(Entry {
            version: Entry::VERSION,
            index: place.index,
            time_ms: place.time_ms,
            previous: self.head,
            events,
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
        self.size = self.size.strict_add(1);
        Ok(())
    }
}
