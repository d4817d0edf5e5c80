//! What can be made to go wrong. Faults count requests, not time, so that a test repeats exactly.

use std::collections::VecDeque;

use openverdict_protocol::Id;
use sui_sdk_types::{
    Address, Digest, Event, ExecutionError, MoveLocation, Owner, SignedTransaction, StructTag,
};

use crate::{checks::Inputs, objects::identifier, world::World};

/// A number of requests that never runs out.
pub const UNTIL_HEALED: usize = usize::MAX;

/// All but [`Self::TamperedEvents`] spare the archival service. Those on "the next transaction"
/// queue up, one for each `ExecuteTransaction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The next requests are answered `UNAVAILABLE`, and do nothing.
    Unreachable { requests: usize },
    /// The next transaction never reaches a validator. The answer is `UNAVAILABLE`.
    RequestLost,
    /// The next transaction is executed, but the answer is `UNAVAILABLE`.
    AnswerLost,
    /// The next transaction locks its objects and times out. It lands once `requests` more have
    /// been answered; until then it is not found, and sending it again times out too.
    Held { requests: usize },
    /// Reads and simulations see the chain as it is now. Only those that are then behind count.
    Lagging { requests: usize },
    /// Reads go back to where the last [`Self::Lagging`] began, as behind a load balancer.
    LaggingAgain { requests: usize },
    /// Until healed, every `Recorded` event is served with its record's time a millisecond off.
    TamperedEvents,
    /// The next transaction is cancelled for congestion, and pays its gas.
    Congested,
    /// Until healed, someone fills every block for this shared object at `price`. A transaction that
    /// takes it and bids no more is cancelled, and a simulation suggests that price. With no object,
    /// it is so for every court and claim.
    Outbid { object: Option<Id>, price: u64 },
    /// The next transaction aborts in Sui's framework, with a code that a refusal has too.
    FrameworkAbort,
    /// The next transaction also emits each of its events under another package's address.
    LookalikeEvents,
    /// The next transaction also emits nearly all the bytes that Sui allows, from another package.
    FloodOfEvents,
}

impl Fault {
    /// Changes the events of a transaction that would succeed, or fails it.
    pub(crate) fn disturb(self, events: &mut Vec<Event>) -> Result<(), ExecutionError> {
        match self {
            Self::Congested => {
                Err(ExecutionError::ExecutionCanceledDueToConsensusObjectCongestion {
                    congested_objects: Vec::new(),
                })
            }
            Self::FrameworkAbort => {
                let (package, module) = (Address::TWO, identifier("dynamic_field"));
                let (function, instruction, function_name) = Default::default();
                let location =
                    MoveLocation { package, module, function, instruction, function_name };
                Err(ExecutionError::MoveAbort { location, code: 1 })
            }
            Self::LookalikeEvents => {
                let lookalike = |event: &Event| {
                    let (module, name) = (event.type_.module().clone(), event.type_.name().clone());
                    Event {
                        type_: StructTag::new(Address::THREE, module, name, Vec::new()),
                        ..event.clone()
                    }
                };
                events.extend(events.iter().map(lookalike).collect::<Vec<_>>());
                Ok(())
            }
            Self::FloodOfEvents => {
                let name = identifier("noise");
                let noise = events.first().map(|event| Event {
                    type_: StructTag::new(Address::THREE, name.clone(), name, Vec::new()),
                    contents: vec![0; 255_000],
                    ..event.clone()
                });
                events.extend(noise.into_iter().cycle().take(256));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Faults {
    unreachable_for: usize,
    lag: Option<(World, usize)>,
    pub(crate) on_execution: VecDeque<Fault>,
    pub(crate) tampers: bool,
    outbid: Vec<(Option<Id>, u64)>,
    held: Vec<(SignedTransaction, usize)>,
}

impl Faults {
    pub(crate) fn inject(&mut self, fault: Fault, world: &World) {
        match fault {
            Fault::Unreachable { requests } => self.unreachable_for = requests,
            Fault::Lagging { requests } => self.lag = Some((world.clone(), requests)),
            Fault::LaggingAgain { requests } => {
                self.lag.as_mut().expect("it has lagged since it was last healed").1 = requests;
            }
            Fault::TamperedEvents => self.tampers = true,
            Fault::Outbid { object, price } => self.outbid.push((object, price)),
            _ => self.on_execution.push_back(fault),
        }
    }

    /// Clears them all, and gives up the transactions that were held.
    pub(crate) fn heal(&mut self) -> Vec<SignedTransaction> {
        std::mem::take(self).held.into_iter().map(|(signed, _)| signed).collect()
    }

    /// The highest that any of its shared objects is being had at.
    pub(crate) fn clearing_price(&self, inputs: &Inputs) -> Option<u64> {
        let shared = || inputs.mutable.values().filter(|it| matches!(it.owner(), Owner::Shared(_)));
        let takes = |object: Option<Id>| {
            shared().any(|it| object.is_none_or(|id| id.0 == it.object_id().into_inner()))
        };
        self.outbid.iter().filter(|(object, _)| takes(*object)).map(|(_, price)| *price).max()
    }

    pub(crate) fn drops_request(&mut self) -> bool {
        spend(&mut self.unreachable_for)
    }

    /// Counts a read, and says whether it is to see [`Self::stale_world`].
    pub(crate) fn delays_read(&mut self, current: &World) -> bool {
        self.lag.as_mut().is_some_and(|(then, left)| then.commits < current.commits && spend(left))
    }

    pub(crate) fn stale_world(&self) -> Option<&World> {
        self.lag.as_ref().map(|(world, _)| world)
    }

    pub(crate) fn hold(&mut self, signed: SignedTransaction, requests: usize) {
        self.held.push((signed, requests));
    }

    pub(crate) fn holds(&self, digest: Digest) -> bool {
        self.held.iter().any(|(signed, _)| signed.transaction.digest() == digest)
    }

    /// Counts a request, and gives the held transactions that land before it.
    pub(crate) fn release_due(&mut self) -> Vec<SignedTransaction> {
        self.held.extract_if(.., |(_, left)| !spend(left)).map(|(signed, _)| signed).collect()
    }
}

/// Takes one from `left`, if it has one.
fn spend(left: &mut usize) -> bool {
    let had_one = *left > 0;
    *left = left.saturating_sub(1);
    had_one
}
