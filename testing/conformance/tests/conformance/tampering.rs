//! Each kind of expectation is changed in a copy of one trace, and that copy must fail.

use std::collections::BTreeSet;

use openverdict_needs::needs;
use openverdict_node_tools::Node;
use openverdict_protocol::rules::{ClaimAction::Cancel, Refusal};

use crate::{
    cast::*,
    modules,
    relay::{RELAYER, Relay},
    trace::{Step, Trace},
    vm::Run,
};

const OPENING: usize = 2;

type Tamper = fn(&mut Trace);

const TAMPERINGS: [(&str, Tamper); 15] = [
    ("event_bytes", |t| flip(&mut opening(t).receipt.events[0].1)),
    ("event_missing", |t| _ = opening(t).receipt.events.remove(0)),
    ("recorded", |t| flip(&mut opening(t).receipt.events.last_mut().unwrap().1)),
    ("change", |t| opening(t).receipt.payments[0].1 += 1),
    ("no_change", |t| opening(t).receipt.payments.clear()),
    ("vault", |t| opening(t).vaults.values_mut().for_each(|vault| *vault += 1)),
    ("burned", |t| t.steps.iter_mut().for_each(|step| step.burned = 1)),
    ("registry_head", |t| written(t, "::Court")[48] ^= 1),
    ("claim_head", |t| written(t, "::Claim<")[64] ^= 1),
    ("record", |t| flip(written(t, "::Record>"))),
    ("location", |t| flip(written(t, "::Located>"))),
    ("opening", |t| flip(written(t, "address>"))),
    ("nonce", |t| flip(written(t, "u64>"))),
    ("ticket", |t| flip(written(t, "::Ticket<"))),
    ("seat_book", |t| flip(written(t, "::SeatBook>"))),
];

#[needs(node)]
#[test]
fn a_changed_expectation_fails_on_the_move_vm() {
    let node = Node::find().unwrap();
    let mut honest = Trace::seated("honest");
    honest.accepts(Relay { coins: vec![2 * SUI], ..honest.relay(CREATOR, terms(SUI)) });
    honest.refuses(Refusal::WrongSigner, STRANGER, Cancel);
    honest.does(CREATOR, Cancel);
    honest.withdraw_all();

    let (mut traces, mut doomed) = (vec![honest.clone()], BTreeSet::new());
    let mut copy = |name: &str, tamper: Tamper, test: &str| {
        traces.push(Trace { name: name.into(), ..honest.clone() });
        tamper(traces.last_mut().unwrap());
        doomed.insert(format!("trace_{name}::{test}"));
    };
    for (name, tamper) in TAMPERINGS {
        copy(name, tamper, "accepted");
    }
    copy("code", |t| t.refused[0].code += 1, "refused_0_Cancel_TimeOutOfRange");
    let never_refused: Tamper = |t| t.refused[0].relay = t.steps[OPENING + 1].relay.clone();
    copy("not_refused", never_refused, "refused_0_Cancel_WrongSigner");
    // The refusal's own test is fooled by an earlier step that aborts with its code.
    let fooled: Tamper = |t| {
        t.refused[0].relay = t.steps[OPENING + 1].relay.clone();
        opening(t).relay.sender = RELAYER;
    };
    copy("early_abort", fooled, "accepted");

    let run = Run::of(&node, &modules(&traces));
    let failed = run.failed();
    let unnoticed: Vec<_> = doomed.iter().filter(|test| !failed.contains(&test.as_str())).collect();
    assert_eq!(unnoticed, Vec::<&String>::new());
    assert!(!failed.iter().any(|test| test.starts_with("trace_honest::")), "{failed:?}");
}

fn opening(trace: &mut Trace) -> &mut Step {
    &mut trace.steps[OPENING]
}

/// The first object that was written with `part` in its type.
fn written<'a>(trace: &'a mut Trace, part: &str) -> &'a mut Vec<u8> {
    let mut written = trace.steps.iter_mut().flat_map(|step| &mut step.written);
    &mut written.find(|(type_, _)| type_.to_string().contains(part)).unwrap().1
}

fn flip(bytes: &mut [u8]) {
    *bytes.last_mut().unwrap() ^= 1;
}
