//! npm's `@mysten/sui` reads every kind of transaction that the client builds.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use openverdict_database::Database;
use openverdict_ledger::Ledger;
use openverdict_needs::needs;
use openverdict_node_tools::Node;
use serde_json::{Value, json};
use sui_sdk_types::{
    Argument, Command, Input, ObjectReference, Transaction, TransactionExpiration, TransactionKind,
    UserSignature,
};

use crate::world::{SUI, World, address, open};

#[needs(node)]
#[tokio::test(start_paused = true)]
async fn mystens_sdk_reads_the_same_transactions_and_verifies_their_signatures() {
    let node = Node::find().unwrap();
    let world = World::new().await;
    world.do_everything().await;
    world.sui.fund_address_balance(address("saver"), SUI);
    let saver = open(world.endpoints(), world.deployment, "saver", Database::in_memory().unwrap());
    saver.submit_batch(world.opening("on gas from an address balance").0).await.unwrap();
    let executed = world.sui.transactions();
    let mut requests: Vec<_> =
        executed.iter().map(|it| request(&it.transaction, &it.signatures)).collect();
    requests.push(request(&executed[0].transaction, &executed[1].signatures));

    let answer = node.run("transactions.mjs", &json!(requests));
    let (mismatched, read) = answer.as_array().unwrap().split_last().unwrap();
    assert_eq!(read.len(), executed.len());
    for (read, executed) in read.iter().zip(&executed) {
        assert_eq!(*read, described(&executed.transaction));
    }
    assert_eq!(mismatched["signers"], json!([null, null]));
    let commands = read.iter().flat_map(|it| it["commands"].as_array().unwrap());
    let kinds: BTreeSet<_> = commands.map(|it| it[0].as_str().unwrap()).collect();
    assert_eq!(kinds.len(), 6, "{kinds:?}");
}

fn request(transaction: &Transaction, signatures: &[UserSignature]) -> Value {
    let signatures: Vec<_> = signatures.iter().map(UserSignature::to_base64).collect();
    json!({ "bytes": BASE64.encode(bcs::to_bytes(transaction).unwrap()), "signatures": signatures })
}

fn described(transaction: &Transaction) -> Value {
    let Transaction { kind, sender, gas_payment: gas, expiration } = transaction;
    let (
        TransactionKind::ProgrammableTransaction(program),
        TransactionExpiration::Epoch(last)
        | TransactionExpiration::ValidDuring { max_epoch: Some(last), .. },
    ) = (kind, expiration)
    else {
        panic!("the client builds no {transaction:?}");
    };
    let mut signers = vec![*sender, gas.owner];
    signers.dedup();
    let coins: Vec<_> = gas.objects.iter().map(reference).collect();
    json!({
        "bytes": request(transaction, &[])["bytes"],
        "digest": transaction.digest().to_string(),
        "signers": signers,
        "sender": sender,
        "gas": [gas.owner, gas.price.to_string(), gas.budget.to_string(), coins],
        "lastEpoch": last,
        "inputs": program.inputs.iter().map(input).collect::<Vec<_>>(),
        "commands": program.commands.iter().map(command).collect::<Vec<_>>(),
    })
}

fn reference(object: &ObjectReference) -> Value {
    json!([object.object_id(), object.version().to_string(), object.digest().to_string()])
}

fn input(input: &Input) -> Value {
    match input {
        Input::Pure(bytes) => json!({ "pure": BASE64.encode(bytes) }),
        Input::ImmutableOrOwned(object) => json!({ "owned": reference(object) }),
        Input::Shared(it) => {
            json!({ "shared": [it.object_id(), it.version().to_string(), it.mutability().is_mutable()] })
        }
        Input::FundsWithdrawal(it) => {
            json!({ "withdrawal": [it.amount().unwrap().to_string(), format!("{:?}", it.source())] })
        }
        other => panic!("the client builds no {other:?}"),
    }
}

fn command(command: &Command) -> Value {
    let (kind, names, arguments): (_, Vec<String>, _) = match command.clone() {
        Command::MoveCall(it) => {
            let function = [it.package.to_string(), it.module.to_string(), it.function.to_string()];
            let types = it.type_arguments.iter().map(ToString::to_string);
            ("MoveCall", function.into_iter().chain(types).collect(), it.arguments)
        }
        Command::SplitCoins(it) => ("SplitCoins", vec![], [vec![it.coin], it.amounts].concat()),
        Command::MergeCoins(it) => {
            ("MergeCoins", vec![], [vec![it.coin], it.coins_to_merge].concat())
        }
        Command::MakeMoveVector(it) => {
            ("MakeMoveVec", vec![it.type_.unwrap().to_string()], it.elements)
        }
        Command::TransferObjects(it) => {
            ("TransferObjects", vec![], [it.objects, vec![it.address]].concat())
        }
        Command::Publish(it) => {
            let modules = it.modules.iter().map(|module| BASE64.encode(module));
            (
                "Publish",
                modules.chain(it.dependencies.iter().map(ToString::to_string)).collect(),
                vec![],
            )
        }
        other => panic!("the client builds no {other:?}"),
    };
    json!([kind, names, arguments.into_iter().map(argument).collect::<Vec<_>>()])
}

fn argument(argument: Argument) -> Value {
    match argument {
        Argument::Gas => json!(["Gas"]),
        Argument::Input(index) => json!(["Input", index]),
        Argument::Result(index) => json!(["Result", index]),
        Argument::NestedResult(index, part) => json!(["NestedResult", index, part]),
    }
}
