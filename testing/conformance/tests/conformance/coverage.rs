//! What the traces reach, so that the test cannot pass by doing little.

use std::collections::BTreeSet;

use openverdict_protocol::{rules::*, vote::Verdict};
use openverdict_sui::layout::{E_MALFORMED, E_WRONG_COIN, E_WRONG_ENTRY};
use openverdict_sui_simulator::package::Function;
use serde::de::DeserializeOwned;

use crate::{relay::FUNCTIONS, trace::Trace};

/// What cannot happen on Sui, and the refusal that must be seen in its place.
const NOT_ON_SUI: [(&str, Option<&str>); 8] = [
    // A draw in one step could be starved of gas and tried again.
    ("accepted Draw", Some("refused Draw: MissingContext")),
    ("accepted Faucet", Some("refused Faucet: NoFaucet")),
    ("event CoinsMinted", Some("refused Faucet: NoFaucet")),
    // Only the faucet gives it.
    ("abort ZeroAmount", Some("an empty Faucet: NoFaucet")),
    // It hashes canonical JSON. The count of each step's events shows that Move has none.
    ("event RegistryChanged", None),
    // Sui has a clock of its own, and Move has no such command.
    ("accepted StepClock", None),
    ("refused StepClock", None),
    ("event ClockStepped", None),
];

/// What is wanted but not reached, and what is reached though it is listed as impossible.
pub(crate) fn gaps(traces: &[Trace]) -> Vec<String> {
    let (mut wanted, seen) = (wanted(), traces.iter().flat_map(reached).collect::<BTreeSet<_>>());
    let mut gaps = Vec::new();
    for (impossible, instead) in NOT_ON_SUI {
        if !wanted.remove(impossible) || seen.contains(impossible) {
            gaps.push(format!("wrongly listed: {impossible}"));
        }
        wanted.extend(instead.map(String::from));
    }
    gaps.extend(wanted.difference(&seen).cloned());
    gaps
}

pub(crate) fn code_name(code: u64) -> String {
    match Refusal::from_code(code) {
        Some(Refusal::NoJury(_)) => "NoJury".into(),
        Some(refusal) => format!("{refusal:?}"),
        None => code.to_string(),
    }
}

fn wanted() -> BTreeSet<String> {
    let mut commands = [
        variants::<Command>(),
        variants::<RegistryChange>(),
        variants::<BankAction>(),
        variants::<ClaimAction>(),
        variants::<SeatAction>(),
    ]
    .concat();
    commands.retain(|name| !["Registry", "Bank", "Claim", "Seat"].contains(&name.as_str()));
    let codes = Refusal::ALL.iter().map(Refusal::code);
    let codes = codes.chain([E_MALFORMED, E_WRONG_ENTRY, E_WRONG_COIN]);

    let mut wanted = BTreeSet::new();
    wanted.extend(commands.iter().map(|name| format!("accepted {name}")));
    wanted.extend(commands.iter().map(|name| format!("refused {name}")));
    wanted.extend(FUNCTIONS.iter().chain([&Function::Ask]).map(|it| format!("function {it:?}")));
    wanted.extend(variants::<Event>().iter().map(|name| format!("event {name}")));
    wanted.extend(codes.map(|code| format!("abort {}", code_name(code))));
    wanted.extend(PayoutReason::ALL.iter().map(|reason| format!("payout {reason}")));
    wanted.extend(Conduct::ALL.iter().map(|conduct| format!("conduct {conduct}")));
    wanted.extend(VoidReason::ALL.iter().map(|reason| format!("void {reason}")));
    wanted.extend(GiveUpReason::ALL.iter().map(|reason| format!("gave up {reason}")));
    for verdict in Verdict::ALL {
        wanted.extend((0..=2).map(|rounds| format!("{verdict} after {rounds} rounds")));
    }
    wanted.extend(["a burn", "a seat that sits out", "a draw from 256 seats"].map(String::from));
    wanted
}

fn reached(trace: &Trace) -> Vec<String> {
    let mut seen = Vec::new();
    for step in &trace.steps {
        seen.push(format!("accepted {}", step.relay.kind()));
        seen.push(format!("function {:?}", step.relay.function));
        seen.extend(step.receipt.events.iter().map(|(type_, _)| format!("event {}", type_.name())));
        seen.extend((step.burned > 0).then(|| "a burn".into()));
    }
    for refused in &trace.refused {
        let (kind, code) = (refused.relay.kind(), code_name(refused.code));
        let command = Signed::from_bcs(&refused.relay.command).map(|it| it.message.command);
        if let Some(Command::Bank { action: BankAction::Faucet { amount: 0 }, .. }) = command {
            seen.push(format!("an empty {kind}: {code}"));
        }
        seen.extend([format!("refused {kind}"), format!("refused {kind}: {code}")]);
        seen.push(format!("abort {code}"));
    }
    let is_large = trace.court.registry().is_some_and(|registry| registry.roster.len() >= 256);
    for claim in trace.court.verifications() {
        seen.extend(claim.payouts.iter().map(|payout| format!("payout {}", payout.reason)));
        for attempt in &claim.attempts {
            seen.extend(attempt.void.map(|void| format!("void {}", void.reason)));
            for served in &attempt.conduct {
                seen.push(format!("conduct {}", served.conduct));
                seen.extend(served.sits_out.then(|| "a seat that sits out".into()));
            }
            if is_large && attempt.committee.is_some() {
                seen.push("a draw from 256 seats".into());
            }
        }
        if let Some(Conclusion::GaveUp(reason)) = claim.conclusion {
            seen.push(format!("gave up {reason}"));
        }
        let rounds = claim.attempt().rounds.len();
        seen.extend(claim.certificate().map(|it| format!("{} after {rounds} rounds", it.result)));
    }
    seen
}

/// Serde lists them when it refuses another, so a new variant is wanted as soon as it exists.
fn variants<T: DeserializeOwned>() -> Vec<String> {
    let error = serde_json::from_str::<T>("\"?\"").err().unwrap().to_string();
    let names = error.split('`').skip(3).step_by(2);
    let names: Vec<_> = names.map(|name| name[..1].to_uppercase() + &name[1..]).collect();
    assert!(names.len() > 2, "{error}");
    names
}
