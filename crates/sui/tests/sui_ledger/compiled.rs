//! The client's calls and layouts against the shipped Move packages.

use std::{collections::BTreeSet, sync::LazyLock};

use openverdict_needs::needs;
use openverdict_node_tools::Node;
use openverdict_protocol::{
    log::Record,
    rules::{Agent, Event, Rules},
};
use openverdict_sui::layout;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use sui_rpc::{
    Client,
    field::{FieldMask, FieldMaskUtil},
    proto::sui::rpc::v2::GetObjectRequest,
};
use sui_sdk_types::{
    Address, Argument, Command, Input, MoveCall, ProgrammableTransaction, TransactionKind, TypeTag,
};

use crate::world::World;

struct Package {
    /// What `signatures.mjs` prints.
    read: Value,
}

static PACKAGE: LazyLock<Option<Package>> = LazyLock::new(|| {
    let node = Node::find()?;
    let shipped: Vec<Value> =
        serde_json::from_str(include_str!("../../src/bytecode.json")).unwrap();
    let modules: Vec<_> = shipped.iter().flat_map(|it| it["modules"].as_array().unwrap()).collect();
    let sampled = json!({
        name(layout::COURT): 8,
        name(layout::CLAIM): 4,
        name(layout::TICKET): null,
        name(LOCATED): null,
        name(SEAT_BOOK): null,
        name(RECORD): null,
        name(layout::RECORDED): null,
        format!("0x0::{}", layout::EVENTS): null,
    });
    let read = node.run("signatures.mjs", &json!({ "modules": modules, "sampled": sampled }));
    Some(Package { read })
});

const LOCATED: (&str, &str) = ("court", "Located");
const SEAT_BOOK: (&str, &str) = ("bank", "SeatBook");
const RECORD: (&str, &str) = ("record", "Record");

#[needs(node)]
#[tokio::test(start_paused = true)]
async fn every_call_fits_its_functions_signature() {
    let package = PACKAGE.as_ref().unwrap();
    let world = World::new().await;
    world.do_everything().await;

    let mut client = Client::new(world.sui.url()).unwrap();
    // These are for wallets and contracts.
    let mut called = BTreeSet::from(
        ["ask", "open_request", "start_fact_check"].map(|it| name((layout::RELAY, it))),
    );
    for executed in world.sui.transactions() {
        let TransactionKind::ProgrammableTransaction(program) = &executed.transaction.kind else {
            panic!("the client builds no other kind");
        };
        for command in &program.commands {
            let Command::MoveCall(call) = command else { continue };
            if call.module != *layout::RELAY {
                continue;
            }
            let function = name((call.module.as_str(), call.function.as_str()));
            let signature = &package.read["functions"][&function];
            let mut passed = Vec::new();
            for argument in &call.arguments {
                passed.push(type_passed(&mut client, program, *argument).await);
            }
            assert_eq!(passed, parameters(signature, call), "{function}");
            let unconstrained = vec![0; call.type_arguments.len()];
            assert_eq!(signature["constraints"], json!(unconstrained), "{function}");
            assert_eq!(signature["returns"], json!([]), "{function}");
            // Were it public, a contract could look at the seed and abort.
            let (visibility, entry) =
                if call.function == *"roll" { ("Private", true) } else { ("Public", false) };
            assert_eq!(
                (&signature["visibility"], &signature["entry"]),
                (&json!(visibility), &json!(entry))
            );
            called.insert(function);
        }
    }
    let functions = package.read["functions"].as_object().unwrap().iter();
    let callable = functions.filter(|(function, it)| {
        function.starts_with(&name((layout::RELAY, "")))
            && (it["visibility"] == "Public" || it["entry"] == true)
    });
    assert_eq!(called, callable.map(|(function, _)| function.clone()).collect());
}

#[needs(node)]
#[test]
fn the_objects_have_the_layouts_that_the_client_reads() {
    let package = PACKAGE.as_ref().unwrap();
    package.check::<layout::Court>(layout::COURT, Some(layout::Court::BYTES));
    package.check::<layout::Claim>(layout::CLAIM, Some(layout::Claim::BYTES));
    package.check::<layout::Ticket>(layout::TICKET, None);
    package.check::<layout::Located>(LOCATED, None);
    package.check::<layout::PooledSeat>(SEAT_BOOK, None);
    package.check::<Record>(RECORD, None);
    package.check::<layout::Recorded>(layout::RECORDED, None);

    let table = |key, value: &str| json!(format!("0x2::table::Table<{key}, {value}>"));
    let types = &package.read["fieldTypes"];
    let (court, bank) = (&types[name(layout::COURT)], &types["0x0::bank::Bank"]);
    assert_eq!(court["registry_log"], table("u64", &name(RECORD)));
    assert_eq!(court["claims"], table("address", &name(LOCATED)));
    assert_eq!(court["openings"], table("u64", "address"));
    assert_eq!(bank["nonces"], table("address", "u64"));
    assert_eq!(bank["seats"], table("address", &name(SEAT_BOOK)));
}

#[needs(node)]
#[test]
fn each_event_has_the_name_and_the_fields_of_its_variant() {
    let package = PACKAGE.as_ref().unwrap();
    let unknown = serde_json::from_str::<Event>(r#""""#).unwrap_err().to_string();
    let variants: Vec<_> = unknown.split('`').skip(3).step_by(2).collect();
    let mut absent = Vec::new();
    for (number, variant) in (0..).zip(variants) {
        let sample = &package.read["samples"][name((layout::EVENTS, variant))];
        if sample.is_null() {
            absent.push(variant);
            continue;
        }
        let numbered = [vec![number], bytes(sample)].concat();
        // A ruling ends in its later fields, and an empty list of them reads as no option.

        let event = match bcs::from_bytes(&numbered[1..]) {
            // BCS cannot read its flattened profile.
            Ok((agent_profile_id, profile, stake)) if variant == "AgentRegistered" => {
                Event::AgentRegistered(Agent { agent_profile_id, profile, stake })
            }
            _ => bcs::from_bytes(&numbered).unwrap_or_else(|error| panic!("{variant}: {error}")),
        };
        assert_eq!(leaves("", &json!(event)[variant]), leaves("", &sample["value"]), "{variant}");
        assert_eq!(event.to_bcs(Rules::V2), Some(numbered), "{variant}");
    }
    assert_eq!(absent, ["RegistryChanged", "CoinsMinted", "ClockStepped"]);
}

impl Package {
    /// Each value of a sample must arrive in the field of the same name.
    fn check<T: Serialize + DeserializeOwned>(
        &self,
        type_: (&str, &str),
        first_bytes: Option<usize>,
    ) {
        let sample = &self.read["samples"][name(type_)];
        let bytes = bytes(sample);
        let read = bcs::from_bytes::<T>(&bytes[..first_bytes.unwrap_or(bytes.len())]);
        let read = leaves("", &json!(read.unwrap_or_else(|error| panic!("{type_:?}: {error}"))));
        let written = leaves("", &sample["value"]);
        let misplaced: Vec<_> = read.difference(&written).collect();
        assert!(misplaced.is_empty(), "{type_:?}: {misplaced:?} are not in {written:?}");
    }
}

fn name((module, member): (&str, &str)) -> String {
    format!("0x0::{module}::{member}")
}

fn bytes(sample: &Value) -> Vec<u8> {
    serde_json::from_value(sample["bytes"].clone()).unwrap()
}

/// Each number, address and text with the name of its field, however the structs are nested.
fn leaves(field: &str, value: &Value) -> BTreeSet<String> {
    let leaf = |value: &Value| BTreeSet::from([format!("{field} = {value}")]);
    match value {
        Value::Array(items) => items.iter().flat_map(|item| leaves(field, item)).collect(),
        Value::Object(fields) => {
            // A table's own fields do not say which table it is.
            let is_table = fields.keys().all(|key| key == "id" || key == "size");
            let outer = if is_table { field } else { "" };
            // JSON calls an attempt's id `claimId`.
            let plain = |key: &str| {
                format!(
                    "{outer}{}",
                    key.replace('_', "").to_lowercase().replace("claimid", "attemptid")
                )
            };
            fields.iter().flat_map(|(key, value)| leaves(&plain(key), value)).collect()
        }
        // What is a `u8` in Move may be a word in JSON.
        Value::String(word) if !word.starts_with("0x") && !word.starts_with("text ") => {
            leaf(&json!(1))
        }
        // A sample leaves these empty. A record's quilt is where Move keeps its later fields.
        Value::Null if ["quilt", "beacon"].contains(&field) => BTreeSet::new(),
        other => leaf(other),
    }
}

/// How each is taken, and its type. No transaction passes the `TxContext`.
fn parameters(signature: &Value, call: &MoveCall) -> Vec<(&'static str, TypeTag)> {
    let declared = signature["parameters"].as_array().expect("the function exists");
    let declared = declared.iter().map(|it| it.as_str().unwrap());
    let parameter = |text: &str| {
        let mode = ["&mut ", "&", ""].into_iter().find(|mode| text.starts_with(mode)).unwrap();
        let coin = call.type_arguments.first().map(ToString::to_string).unwrap_or_default();
        let text = text[mode.len()..].replace("0x0::", &format!("{}::", call.package));
        (mode, text.replace("T0", &coin).parse().unwrap())
    };
    declared.filter(|it| !it.ends_with("0x2::tx_context::TxContext")).map(parameter).collect()
}

async fn type_passed(
    client: &mut Client,
    program: &ProgrammableTransaction,
    argument: Argument,
) -> (&'static str, TypeTag) {
    let vector = |of| ("", TypeTag::Vector(Box::new(of)));
    match argument {
        Argument::Result(index) => match &program.commands[usize::from(index)] {
            Command::MakeMoveVector(it) => vector(it.type_.clone().unwrap()),
            other => panic!("no call takes the result of {other:?}"),
        },
        Argument::Input(index) => match &program.inputs[usize::from(index)] {
            Input::Pure(bytes) if bcs::from_bytes::<Vec<u8>>(bytes).is_ok() => vector(TypeTag::U8),
            Input::ImmutableOrOwned(it) => ("&", type_of(client, *it.object_id()).await),
            Input::Shared(it) => {
                let mode = if it.mutability().is_mutable() { "&mut " } else { "&" };
                (mode, type_of(client, it.object_id()).await)
            }
            other => panic!("no call takes {other:?}"),
        },
        other => panic!("no call takes {other:?}"),
    }
}

async fn type_of(client: &mut Client, id: Address) -> TypeTag {
    let request = GetObjectRequest::new(&id).with_read_mask(FieldMask::from_str("object_type"));
    let answer = client.ledger_client().get_object(request).await.unwrap();
    answer.get_ref().object().object_type().parse().unwrap()
}
