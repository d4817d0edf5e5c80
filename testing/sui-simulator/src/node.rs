//! A transaction's way from a signature to finality, and what a reader may see of the result.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard},
};

use openverdict_protocol::{Hash, time::Clock};
use openverdict_sui::layout::RELAY;
use sui_sdk_types::{Address, Command, Digest, ExecutionStatus, SignedTransaction};
use tonic::Status;

use crate::{
    Executed, Fault,
    checks::{self, Locks, Rejection, Scrutiny},
    door::Door,
    execution::{self, Outcome},
    faults::Faults,
    world::World,
};

#[derive(Clone)]
pub(crate) struct SharedNode(Arc<Mutex<Node>>);

pub(crate) struct Node {
    clock: Arc<dyn Clock>,
    pub(crate) world: World,
    pub(crate) log: Vec<Arc<Finalized>>,
    pub(crate) locks: Locks,
    pub(crate) faults: Faults,
    pub(crate) pruned: Pruned,
    pub(crate) door: Door,
}

pub(crate) struct Finalized {
    pub(crate) signed: SignedTransaction,
    pub(crate) outcome: Outcome,
    pub(crate) checkpoint: u64,
    pub(crate) time_ms: u64,
}

/// What the full node has forgotten.
#[derive(Default)]
pub(crate) struct Pruned {
    pub(crate) below_checkpoint: u64,
    pub(crate) versions: BTreeSet<(Address, u64)>,
}

impl SharedNode {
    pub(crate) fn new(node: Node) -> Self {
        Self(Arc::new(Mutex::new(node)))
    }

    /// The node, brought up to the clock's time.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Node> {
        let mut node = self.0.lock().expect("the simulator has not panicked");
        let now_ms = node.clock.now_ms();
        node.world.advance_to(now_ms);
        node
    }
}

impl Node {
    pub(crate) fn new(clock: Arc<dyn Clock>) -> Self {
        let (log, locks, faults, pruned, door) = Default::default();
        Self { world: World::genesis(clock.now_ms()), clock, log, locks, faults, pruned, door }
    }

    /// Every request to the full node starts here.
    pub(crate) fn receive(&mut self) -> Result<(), Status> {
        let due = self.faults.release_due();
        self.land(due);
        if self.faults.drops_request() { Err(connection_lost()) } else { Ok(()) }
    }

    pub(crate) fn submit(&mut self, signed: SignedTransaction) -> Result<Arc<Finalized>, Status> {
        let fault = self.faults.on_execution.pop_front();
        if fault == Some(Fault::RequestLost) {
            return Err(connection_lost());
        }
        let answer = self.drive(signed, fault);
        if fault == Some(Fault::AnswerLost) { Err(connection_lost()) } else { answer }
    }

    pub(crate) fn find(&self, digest: Digest) -> Option<&Arc<Finalized>> {
        self.log.iter().find(|it| *it.outcome.effects.transaction_digest() == digest)
    }

    pub(crate) fn heal(&mut self) {
        let held = self.faults.heal();
        self.land(held);
    }

    pub(crate) fn prune(&mut self) {
        let World { live, versions, checkpoint, .. } = &self.world;
        let is_replaced = |(id, version): &(Address, u64)| {
            live.get(id).is_none_or(|object| object.version() != *version)
        };
        let versions = versions.keys().copied().filter(is_replaced).collect();
        self.pruned = Pruned { below_checkpoint: checkpoint + 1, versions };
        self.world.checkpoint += 1;
    }

    fn drive(
        &mut self,
        signed: SignedTransaction,
        fault: Option<Fault>,
    ) -> Result<Arc<Finalized>, Status> {
        checks::signatures(&self.world, &signed)?;
        let digest = signed.transaction.digest();
        if let Some(finalized) = self.find(digest) {
            return Ok(finalized.clone());
        } else if self.faults.holds(digest) {
            return Err(timed_out());
        }
        let Some(Fault::Held { requests }) = fault else {
            return self.finalize(signed, fault).map_err(Rejection::by_validators);
        };
        self.vote(&signed).map_err(Rejection::by_validators)?;
        self.faults.hold(signed, requests);
        Err(timed_out())
    }

    fn land(&mut self, held: Vec<SignedTransaction>) {
        for signed in held {
            // One that has expired meanwhile, or lost its objects with its epoch, is dropped.
            self.finalize(signed, None).ok();
        }
    }

    fn vote(&mut self, signed: &SignedTransaction) -> Result<checks::Inputs, Rejection> {
        let inputs = checks::transaction(&self.world, &signed.transaction, Scrutiny::Full)?;
        self.locks.acquire(&self.world, &inputs, signed.transaction.digest())?;
        Ok(inputs)
    }

    fn finalize(
        &mut self,
        signed: SignedTransaction,
        fault: Option<Fault>,
    ) -> Result<Arc<Finalized>, Rejection> {
        let inputs = self.vote(&signed)?;
        let is_outbid =
            self.faults.clearing_price(&inputs) >= Some(signed.transaction.gas_payment.price);
        let fault = fault.or(is_outbid.then_some(Fault::Congested));
        let seed = Hash::of(format!("random:{}", self.world.random_round));
        let mut outcome =
            execution::execute(&self.world, &signed.transaction, &inputs, seed, fault);
        self.world.commit(&mut outcome);
        let World { checkpoint, now_ms: time_ms, .. } = self.world;
        let finalized = Arc::new(Finalized { signed, outcome, checkpoint, time_ms });
        self.log.push(finalized.clone());
        Ok(finalized)
    }
}

impl Finalized {
    pub(crate) fn summary(&self) -> Executed {
        let SignedTransaction { transaction, signatures } = self.signed.clone();
        let commands = checks::program(&transaction).into_iter().flat_map(|it| &it.commands);
        let functions = commands.filter_map(|command| match command {
            Command::MoveCall(call) if call.module == *RELAY => Some(call.function.to_string()),
            _ => None,
        });
        let status = self.outcome.effects.status().clone();
        Executed {
            functions: functions.collect(),
            success: status == ExecutionStatus::Success,
            gas_mist: self.outcome.effects.gas_summary().net_gas_usage(),
            status,
            transaction,
            signatures,
        }
    }
}

fn connection_lost() -> Status {
    Status::unavailable("connection reset (a simulated fault)")
}

fn timed_out() -> Status {
    Status::unavailable("timed-out before finality could be reached")
}
