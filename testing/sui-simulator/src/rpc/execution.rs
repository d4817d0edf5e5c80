//! The execution service. Transactions come as BCS: a node's resolving of partial ones is left out.

use openverdict_protocol::Hash;
use sui_rpc::{
    field::FieldMaskTree,
    proto::sui::rpc::v2::{
        self as proto, ExecuteTransactionRequest, ExecuteTransactionResponse, ExecutedTransaction,
        SimulateTransactionRequest, SimulateTransactionResponse,
        simulate_transaction_request::TransactionChecks,
        transaction_execution_service_server::TransactionExecutionService,
    },
};
use sui_sdk_types::{Input, ObjectReference, Owner, SignedTransaction, Transaction, UserSignature};
use tonic::{Request, Status};

use super::{Answer, Service, mask, render};
use crate::{
    checks::{self, MAX_GAS_COINS, Rejection, Scrutiny},
    execution::{self, REFERENCE_GAS_PRICE},
    objects::mist_in,
    world::World,
};

#[async_trait::async_trait]
impl TransactionExecutionService for Service {
    /// The answer comes before the checkpoint, so it names none.
    async fn execute_transaction(
        &self,
        request: Request<ExecuteTransactionRequest>,
    ) -> Answer<ExecuteTransactionResponse> {
        let request = request.into_inner();
        self.write(|node| {
            let transaction = decode(request.transaction.as_ref())?;
            let signatures = request.signatures.iter().map(UserSignature::try_from);
            let signatures = signatures
                .collect::<Result<_, _>>()
                .map_err(|error| Status::invalid_argument(format!("invalid signature: {error}")))?;
            let mask = mask::<ExecutedTransaction>(request.read_mask, "effects")?;
            let done = node.submit(SignedTransaction { transaction, signatures })?;
            let signed = (&done.signed.transaction, done.signed.signatures.as_slice());
            let mut message =
                render::transaction(signed, &done.outcome, node.faults.tampers, &mask);
            message.objects = render::object_set(&done.outcome, &mask);
            Ok(ExecuteTransactionResponse::new(message))
        })
    }

    /// A node does not validate this mask: a wrong path selects nothing.
    async fn simulate_transaction(
        &self,
        request: Request<SimulateTransactionRequest>,
    ) -> Answer<SimulateTransactionResponse> {
        let request = request.into_inner();
        self.read(|view| {
            let mut transaction = decode(request.transaction.as_ref())?;
            let is_checked = request.checks() == TransactionChecks::Enabled;
            if is_checked
                && request.do_gas_selection()
                && transaction.gas_payment.objects.is_empty()
            {
                transaction.gas_payment.objects = select_gas(view.world, &transaction)?;
            }
            let scrutiny = if is_checked { Scrutiny::Simulation } else { Scrutiny::Unchecked };
            let inputs = checks::transaction(view.world, &transaction, scrutiny)
                .map_err(Rejection::in_simulation)?;
            let decoy = Hash::of(format!("simulation:{}", view.world.random_round));
            let outcome = execution::execute(view.world, &transaction, &inputs, decoy, None);

            let mask = request.read_mask.map_or_else(FieldMaskTree::new_wildcard, Into::into);
            let mut response = SimulateTransactionResponse::default();
            let price = view.node.faults.clearing_price(&inputs).unwrap_or(REFERENCE_GAS_PRICE);
            response.suggested_gas_price = mask.contains("suggested_gas_price").then_some(price);
            response.transaction = mask.subtree("transaction").map(|mask| {
                let tampers = view.node.faults.tampers;
                let mut message =
                    render::transaction((&transaction, &[]), &outcome, tampers, &mask);
                (message.digest, message.objects) = (None, render::object_set(&outcome, &mask));
                message
            });
            Ok(response)
        })
    }
}

fn decode(transaction: Option<&proto::Transaction>) -> Result<Transaction, Status> {
    let bytes = transaction.and_then(|it| it.bcs.as_ref());
    let bytes = bytes.ok_or_else(|| Status::invalid_argument("missing transaction.bcs"))?;
    bytes
        .deserialize()
        .map_err(|error| Status::invalid_argument(format!("invalid transaction: {error}")))
}

/// As on a node, this takes all the gas owner's coins that are not inputs, whoever else uses them.
fn select_gas(world: &World, transaction: &Transaction) -> Result<Vec<ObjectReference>, Status> {
    let inputs = checks::program(transaction).map_or(&[][..], |program| &program.inputs);
    let is_input = |id| {
        inputs.iter().any(|it| matches!(it, Input::ImmutableOrOwned(it) if *it.object_id() == id))
    };
    let (owner, budget) = (transaction.gas_payment.owner, transaction.gas_payment.budget);
    let free = world.owned_by(Owner::Address(owner)).filter(|it| !is_input(it.object_id()));
    let coins: Vec<_> = free.filter(|it| mist_in(it).is_some()).take(MAX_GAS_COINS).collect();
    if coins.iter().filter_map(|coin| mist_in(coin)).fold(0, u64::saturating_add) < budget {
        let reason =
            format!("unable to select sufficient gas coins from {owner} for {budget} MIST");
        return Err(Status::invalid_argument(reason));
    }
    Ok(coins
        .iter()
        .map(|it| ObjectReference::new(it.object_id(), it.version(), it.digest()))
        .collect())
}
