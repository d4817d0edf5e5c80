//! A trace as a Move module, in the words of `harness.move`.
//!
//! One test plays the whole trace. Each refusal is a test that plays the trace so far and must then
//! abort, with its code and in the module `refusal`. Were it an earlier step that aborted, the
//! first test would fail, since it plays the same lines.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{Hash, Id};
use openverdict_sui::layout;
use openverdict_sui_simulator::package::{Function, Question};
use sui_sdk_types::{StructTag, TypeTag};

use crate::{
    coverage::code_name,
    ledger::LEDGER,
    relay::Relay,
    trace::{PACKAGES, Step, Trace},
};

/// Where slashed coins go.
const FURNACE: Id = Id([0; 32]);

pub(crate) fn module(trace: &Trace) -> String {
    let stops: BTreeSet<_> = trace.refused.iter().map(|refused| refused.after).collect();
    let mut lines = vec![
        format!("#[test_only]\nmodule openverdict::trace_{};", trace.name),
        "use openverdict::harness::{Self, Harness};".into(),
        "#[allow(unused_variable, unused_mut_parameter)]".into(),
        "fun play(h: &mut Harness, steps: u64) {".into(),
    ];
    let mut burned = 0;
    for (number, step) in trace.steps.iter().enumerate() {
        lines.extend(stops.contains(&number).then(|| format!("if (steps == {number}) return;")));
        let label = format!("// step {number}: {}", step.relay.kind());
        lines.extend(checked(step, burned).iter().map(|line| format!("{line}; {label}")));
        burned = step.burned;
    }
    lines.push("}".into());

    let test = |attribute: &str, name: &str, steps: usize, then: &[String]| {
        let start = format!("let mut h = harness::new(@{LEDGER});\nplay(&mut h, {steps});");
        let then: String = then.iter().map(|line| format!("{line};\n")).collect();
        format!("#[{attribute}]\nfun {name}() {{\n{start}\n{then}h.finish()\n}}")
    };
    // A step checks what it should write, and this that it wrote nothing else.
    let at_last = trace.steps.last().into_iter().flat_map(|last| {
        trace.stored.values().map(move |(type_, contents)| stored(last, type_, contents))
    });
    lines.push(test("test", "accepted", trace.steps.len(), &at_last.collect::<Vec<_>>()));
    for (number, refused) in trace.refused.iter().enumerate() {
        let (code, kind) = (refused.code, refused.relay.kind());
        let aborts = format!("abort_code = {code}, location = openverdict_registry::refusal");
        let name = format!("refused_{number}_{kind}_{}", code_name(code));
        let attribute = format!("test, expected_failure({aborts})");
        lines.push(test(&attribute, &name, refused.after, &sent(&refused.relay)));
    }
    lines.join("\n")
}

fn sent(relay: &Relay) -> [String; 2] {
    let command = bytes(&relay.command);
    let coins = format!("vector{:?}", relay.coins);
    let claim = || relay.claim.expect("some claim is open");
    let call = match (relay.function, relay.beacon_signed) {
        (Function::Found, _) => format!("found({command})"),
        (Function::Change, _) => format!("change({command})"),
        (Function::Stake, _) => format!("stake({coins}, {command})"),
        (Function::Collect, _) => {
            let coin = if relay.in_other_coin { "harness::OtherCoin" } else { "sui::sui::SUI" };
            format!("collect<{coin}>({command})")
        }
        (Function::JoinPool, _) => format!("join_pool({coins}, {command})"),
        (Function::Ask, _)
            if !relay.question.options.is_empty() || relay.question.source.is_some() =>
        {
            let Question { statement, options, source, deadline_ms, .. } = &relay.question;
            let options = Vec::from_iter(options.iter().map(|it| bytes(it.as_bytes()))).join(", ");
            let source = option(source.as_ref().map(|it| bytes(it.as_bytes())));
            let (statement, deadline) = (bytes(statement.as_bytes()), option(*deadline_ms));
            format!(
                "request({statement}, vector[{options}], {source}, {deadline}, {})",
                relay.coins[0]
            )
        }
        (Function::Ask, _) => {
            let Question { statement, criteria, not_before_ms, .. } = &relay.question;
            let criteria = option(criteria.as_ref().map(|it| bytes(it.as_bytes())));
            let (statement, start) = (bytes(statement.as_bytes()), option(*not_before_ms));
            format!("ask({statement}, {criteria}, {start}, {})", relay.coins[0])
        }
        (Function::Step, _) => format!("step(@{}, {command})", claim()),
        (Function::Open, _) => format!("open({coins}, {command})"),
        (Function::StartFactCheck, _) => format!("start_fact_check({coins}, {command})"),
        (Function::Bond, _) => format!("bond(@{}, {coins}, {command})", claim()),
        (Function::Act, None) => format!("act(@{}, {command})", claim()),
        (Function::Act, Some(signed)) => {
            format!("act_on_beacon(@{}, {command}, {signed})", claim())
        }
        (Function::Roll, _) => format!("roll(@{}, {command}, @{})", claim(), relay.seed.unwrap()),
    };
    [format!("h.begin(@{}, {})", relay.sender, relay.now_ms), format!("h.{call}")]
}

fn checked(step: &Step, burned_before: u64) -> Vec<String> {
    let mut lines = sent(&step.relay).to_vec();
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    for (type_, contents) in &step.receipt.events {
        let package = match *type_.address() {
            it if it == PACKAGES.registry => "openverdict_registry",
            it if it == PACKAGES.verification => "openverdict_verification",
            _ => "openverdict",
        };
        by_type
            .entry(format!("{package}::{}::{}", type_.module(), type_.name()))
            .or_default()
            .push(contents);
    }
    for (name, events) in by_type {
        let mut vector = bcs::to_bytes(&vec![(); events.len()]).unwrap();
        events.into_iter().for_each(|contents| vector.extend(contents));
        lines.push(format!("harness::emitted<{name}>(@{})", Hash::of(vector)));
    }

    let paid = step.receipt.payments.iter().map(|(owner, mist)| (Id(owner.into_inner()), *mist));
    let paid = paid.chain([(FURNACE, step.burned - burned_before)]).filter(|(_, mist)| *mist > 0);
    let (owners, amounts): (Vec<_>, Vec<_>) =
        paid.map(|(to, mist)| (format!("@{to}"), mist)).unzip();
    let (events, owners) = (step.receipt.events.len(), owners.join(", "));
    lines.push(format!("h.end({events}, vector[{owners}], vector{amounts:?})"));
    lines.extend(step.written.iter().map(|(type_, contents)| stored(step, type_, contents)));
    lines
}

/// The check of one object or table item as it is after `step`. Each begins with its id.
fn stored(step: &Step, type_: &StructTag, contents: &[u8]) -> String {
    let id_at = |at: usize| Id(*contents[at..].first_chunk().unwrap());
    let from = |at: usize| Hash::of(&contents[at..]);
    let position = || u64::from_le_bytes(*contents[32..].first_chunk().unwrap());
    let name = match type_.type_params() {
        [_key, TypeTag::Struct(value)] => value.name().as_str(),
        [_key, TypeTag::Address] => "address",
        [_key, _number] => "u64",
        _ => type_.name().as_str(),
    };
    match name {
        "Court" => {
            let it: layout::Court = bcs::from_bytes(&contents[..layout::Court::BYTES]).unwrap();
            let sizes = [it.registry_log, it.claims, it.nonces, it.tickets, it.seats, it.openings];
            let fields = (it.version, it.size, it.registry_head, sizes.map(|table| table.size));
            format!("h.court_is(@{}, {})", Hash::of(bcs::to_bytes(&fields).unwrap()), step.burned)
        }
        "Claim" => {
            let (id, digest) = (id_at(32), Hash::of(&contents[32..layout::Claim::BYTES]));
            format!("h.claim_is(@{id}, @{digest}, {})", step.vaults.get(&id).unwrap_or(&0))
        }
        "Record" => format!("h.record_is({}, @{})", position(), from(40)),
        "address" => format!("h.opening_is({}, @{})", position(), id_at(40)),
        "Located" => format!("h.location_is(@{}, @{}, @{})", id_at(32), id_at(96), from(96)),
        "u64" => format!("h.nonce_is(@{}, @{})", id_at(32), from(64)),
        "Ticket" => format!("h.ticket_is(@{}, @{})", id_at(32), from(64)),
        "SeatBook" => format!("h.seat_is(@{}, @{})", id_at(32), from(64)),
        _ => panic!("the harness cannot check a {type_}"),
    }
}

pub(crate) fn bytes(bytes: &[u8]) -> String {
    format!("x\"{}\"", hex::encode(bytes))
}

fn option(value: Option<impl ToString>) -> String {
    value.map_or("option::none()".into(), |it| format!("option::some({})", it.to_string()))
}
