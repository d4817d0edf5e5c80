//! Simulating, executing and looking up transactions.

use openverdict_ledger::Error;
use sui_rpc::{
    client::ResponseExt,
    proto::sui::rpc::v2::{
        self as proto, BatchGetTransactionsRequest, ExecuteTransactionRequest, ExecutedTransaction,
        SimulateTransactionRequest, execution_error::ExecutionErrorKind as Kind,
    },
};
use sui_sdk_types::{Digest, Event, SignedTransaction, Transaction, TransactionEvents};
use tonic::Code;

use super::{
    Node, NodeError,
    connection::{Connection, quote},
    mask,
};
use crate::{layout::REFUSAL, retries::Retries};

const EXECUTED: &str = "digest,effects.status,effects.gas_used,events.bcs";
const SIMULATED: &str =
    "transaction.effects.status,transaction.effects.gas_used,suggested_gas_price";

/// What a transaction did, or would do.
pub(crate) struct Outcome {
    pub(crate) digest: Digest,
    pub(crate) failure: Option<Failure>,
    /// In MIST, before any rebate.
    pub(crate) cost: u64,
    /// The part of that which goes with the gas price.
    pub(crate) computation_cost: u64,
    pub(crate) events: Vec<Event>,
    pub(crate) checkpoint: Option<u64>,
    /// From a simulation: about the lowest price at which its shared objects have lately been had.
    pub(crate) suggested_gas_price: Option<u64>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// Sui's framework aborts with small codes too, so this is only for the module of refusals.
    #[error("the package aborts with the code {0}")]
    Refusal(u64),
    #[error("it was outbid for a congested object")]
    Outbid,
    /// Another try may do better.
    #[error("{0}")]
    Passing(String),
    #[error("{0}")]
    Other(String),
}

/// The answer to a look-up.
pub(crate) struct Found {
    pub(crate) outcome: Option<Outcome>,
    has_pruned: bool,
}

impl Node {
    pub(crate) async fn simulate(&self, transaction: &Transaction) -> Result<Outcome, NodeError> {
        let request =
            SimulateTransactionRequest::new(encode(transaction)).with_read_mask(mask(SIMULATED));
        let answer = self.full.ask(request, |mut to, it| async move {
            to.execution_client().simulate_transaction(it).await
        });
        let answer = answer.await?.into_inner();
        let outcome =
            decode(transaction.digest(), answer.transaction()).ok_or_else(|| self.no_effects())?;
        Ok(Outcome { suggested_gas_price: answer.suggested_gas_price, ..outcome })
    }

    /// Sends it once.
    pub(crate) async fn execute(&self, signed: &SignedTransaction) -> Result<Outcome, NodeError> {
        let request = ExecuteTransactionRequest::new(encode(&signed.transaction))
            .with_signatures(signed.signatures.iter().cloned().map(Into::into).collect())
            .with_read_mask(mask(EXECUTED));
        let answer = self.full.ask_once(request, |mut to, it| async move {
            to.execution_client().execute_transaction(it).await
        });
        let message = answer.await?.into_inner().transaction.unwrap_or_default();
        decode(signed.transaction.digest(), &message).ok_or_else(|| self.no_effects())
    }

    /// Asks the full node alone. Later reads are no older than what this finds.
    pub(crate) async fn recent(&self, digest: Digest) -> Result<Found, Error> {
        let found = look_up(&self.full, digest).await?;
        self.full.has_reached(found.outcome.as_ref().and_then(|it| it.checkpoint).unwrap_or(0));
        Ok(found)
    }

    /// Asks the archival service too, if the full node lacks it.
    pub(crate) async fn find(&self, digest: Digest) -> Result<Found, Error> {
        let mut found = self.recent(digest).await?;
        if let Some(archival) = self.archival.as_ref().filter(|_| found.outcome.is_none()) {
            found.outcome = look_up(archival, digest).await?.outcome;
        }
        Ok(found)
    }

    /// One that is known to have been executed. To a node, pruned and not yet seen look the same.
    pub(crate) async fn transaction(&self, digest: Digest) -> Result<Outcome, Error> {
        let mut retries = Retries::new();
        loop {
            let Found { outcome, has_pruned } = self.find(digest).await?;
            let cause = match (outcome, &self.archival) {
                (Some(outcome), _) => return Ok(outcome),
                _ if !has_pruned => format!("{self} lags: it lacks the transaction {digest}"),
                (_, Some(archival)) => format!(
                    "{self} has pruned the transaction {digest}, and {archival} lacks it too"
                ),
                (_, None) => format!(
                    "{self} has pruned the transaction {digest}; name an archival endpoint too"
                ),
            };
            // A list of old claims would otherwise wait in full for each.
            if has_pruned && retries.is_half_spent() {
                return Err(Error::Unavailable(cause));
            }
            retries.wait(cause).await?;
        }
    }

    fn no_effects(&self) -> NodeError {
        NodeError::Unanswered(self.full.garbled("a transaction's effects").to_string())
    }
}

/// In a batch of one, "not found" comes with the headers that say how far the node has come.
async fn look_up(connection: &Connection, digest: Digest) -> Result<Found, Error> {
    let request = BatchGetTransactionsRequest::default()
        .with_digests(vec![digest.to_string()])
        .with_read_mask(mask(&format!("{EXECUTED},checkpoint")));
    let answer = connection.ask(request, |mut to, it| async move {
        to.ledger_client().batch_get_transactions(it).await
    });
    let answer = answer.await?;
    let has_pruned = answer.lowest_available_checkpoint() != Some(0);
    let garbled = || connection.garbled(&format!("the transaction {digest}"));
    let outcome = match answer.into_inner().transactions.pop().ok_or_else(garbled)?.to_result() {
        Ok(message) => Some(decode(digest, &message).ok_or_else(garbled)?),
        Err(status) if status.code == Code::NotFound as i32 => None,
        Err(status) => {
            let cause = format!("{connection} cannot read {digest}: {}", quote(&status.message));
            return Err(Error::Unavailable(cause));
        }
    };
    Ok(Found { outcome, has_pruned })
}

fn encode(transaction: &Transaction) -> proto::Transaction {
    let bytes = bcs::to_bytes(transaction).expect("a transaction is BCS");
    proto::Transaction::default().with_bcs(proto::Bcs::from(bytes))
}

/// The effects are read from protobuf, where a kind of failure that is new does no harm.
fn decode(digest: Digest, message: &ExecutedTransaction) -> Option<Outcome> {
    if message.digest.as_ref().is_some_and(|named| *named != digest.to_string()) {
        return None;
    }
    let (status, gas) = (message.effects().status(), message.effects().gas_used());
    let events = match &message.events().bcs {
        Some(bytes) => bytes.deserialize::<TransactionEvents>().ok()?.0,
        None => Vec::new(),
    };
    Some(Outcome {
        digest,
        failure: (!status.success?).then(|| failure(status.error())),
        cost: gas.computation_cost().saturating_add(gas.storage_cost()),
        computation_cost: gas.computation_cost(),
        events,
        checkpoint: message.checkpoint,
        suggested_gas_price: None,
    })
}

fn failure(error: &proto::ExecutionError) -> Failure {
    if let Some(abort) = error.abort_opt()
        && let Some(code) = abort.abort_code
    {
        return match abort.location().module() {
            REFUSAL => Failure::Refusal(code),
            module => {
                Failure::Other(quote(&format!("the module {module} aborts with the code {code}")))
            }
        };
    }
    let words = quote(format!("{:?} {}", error.kind(), error.description()).trim_end());
    match error.kind() {
        Kind::ExecutionCanceledDueToConsensusObjectCongestion => Failure::Outbid,
        Kind::InsufficientGas | Kind::ExecutionCanceledDueToRandomnessUnavailable => {
            Failure::Passing(words)
        }
        _ => Failure::Other(words),
    }
}
