//! Seeded traces, from the generators of the economy's model.

#[path = "../../../../../crates/protocol/tests/economy/model/dice.rs"]
mod dice;
#[path = "../../../../../crates/protocol/tests/economy/model/hostile.rs"]
mod hostile;
#[path = "../../../../../crates/protocol/tests/economy/model/plausible.rs"]
mod plausible;

use std::collections::BTreeSet;

use openverdict_protocol::{Hash, rules::*};

use self::dice::Dice;
use crate::{
    cast::*,
    ledger::Ledger,
    relay::Relay,
    scripts::SCRIPTED,
    trace::{Refused, Trace},
};

const EPISODE_COMMANDS: u64 = 300;
/// A refusal replays its trace so far, which is most of the cost.
const REPLAYS_PER_EPISODE: u64 = 400;

/// Of their refusals it keeps the earliest of each sort that no script has.
pub(crate) fn traces(seed: u64, episodes: u64) -> Vec<Trace> {
    let (mut dice, mut start) = (Dice::new(seed), Trace::seated("random"));
    for n in ENROLLED..ENROLLED + 4 {
        let staker = PROPOSER + n % 4;
        let agent_profile_id =
            start.stake(profile(n, n != ENROLLED), staker, SUI / 10 + u64::from(n));
        start.does(staker, BankAction::SetPoolLimit { agent_profile_id, limit: 2 * SUI });
    }
    let named = |number| Trace { name: format!("random_{number}"), ..start.clone() };
    let mut traces: Vec<_> = (0..episodes).map(|it| episode(named(it), &mut dice)).collect();

    let mut refused = Vec::new();
    for (number, trace) in traces.iter_mut().enumerate() {
        refused.extend(trace.refused.drain(..).map(|it| (number, it)));
    }
    refused.sort_by_key(|(_, refused)| refused.after);
    let sort = |it: &Refused| (it.relay.kind(), it.code, it.stage);
    let mut seen: BTreeSet<_> = SCRIPTED.iter().flat_map(|it| &it.refused).map(sort).collect();
    let mut replays = 0;
    for (number, refused) in refused.into_iter().filter(|(_, it)| seen.insert(sort(it))) {
        replays += refused.after as u64;
        if replays <= episodes * REPLAYS_PER_EPISODE {
            traces[number].refused.push(refused);
        }
    }
    traces
}

fn episode(mut trace: Trace, dice: &mut Dice) -> Trace {
    let mut history = Vec::new();
    // Calm episodes reach second rounds, and restless ones miss their deadlines.
    let jump_odds = dice.pick([15, 60, 300]);
    for _ in 0..EPISODE_COMMANDS {
        let mut ledger = trace.ledger();
        ledger.now_ms += dice.below(200);
        if dice.one_in(jump_odds) {
            ledger.now_ms = hostile::jump(&ledger, dice);
        }
        trace.now_ms = ledger.now_ms;
        let signed = if dice.one_in(3) {
            hostile::command(&ledger, &history, dice)
        } else {
            let (signer, command) = plausible::step(&ledger, dice);
            ledger.sign(signer, for_sui(command, &ledger, dice))
        };
        if trace.send(Relay::of(&signed, &trace)).is_ok() {
            history.push(signed);
        }
    }
    trace
}

/// The generators know the embedded ledger's draw, and only one question.
fn for_sui(mut command: Command, ledger: &Ledger, dice: &mut Dice) -> Command {
    match &mut command {
        Command::Claim { verification_id, action: action @ ClaimAction::Draw, .. } => {
            let is_rolled = ledger.claims[verification_id].attempt().schedule.is_some();
            let draws = is_rolled != dice.one_in(10);
            *action = if draws { ClaimAction::DrawFromRoll } else { ClaimAction::Roll };
        }
        Command::Open { terms, .. } => terms.content_hash = Hash::of([dice.pick([0, 1])]),
        _ => {}
    }
    command
}
