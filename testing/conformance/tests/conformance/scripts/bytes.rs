//! Commands whose bytes are spoiled. What Move takes, every client must be able to read.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::rules::{RegistryChange, Signed};
use openverdict_sui::layout::E_MALFORMED;

use crate::{cast::ADMIN, relay::Relay, trace::Trace};

const LONGEST_SAMPLE: usize = 512;

/// Spoils one accepted command of each kind. A command that Move parsed would abort otherwise.
pub(super) fn spoiled(traces: &[Trace]) -> Trace {
    let mut steps: Vec<_> = traces.iter().flat_map(|trace| &trace.steps).collect();
    steps.retain(|step| (1..=LONGEST_SAMPLE).contains(&step.relay.command.len()));
    // The longest of a kind has the most options set.
    steps.sort_by_key(|step| step.relay.command.len());
    let samples: BTreeMap<_, _> =
        steps.iter().map(|it| (it.relay.kind(), &it.relay.command)).collect();

    let mut t = Trace::new("spoiled_bytes");
    let carrier = t.relay(ADMIN, RegistryChange::SetPaused { paused: true });
    let mut send = |command| t.aborts(E_MALFORMED, Relay { command, ..carrier.clone() });
    let mut seen = BTreeSet::new();
    for (kind, sample) in &samples {
        for (at, with) in (0..sample.len()).flat_map(|at| spoilers(sample, at)) {
            let command = [&sample[..at], &with, &sample[at + 1..]].concat();
            let Some(error) = error(&command) else { continue };
            // One of each error at each place, but a text's letters are all alike.
            let place = if error.contains("input") {
                with.len().to_string()
            } else if error.contains("utf") {
                kind.clone()
            } else {
                format!("{at} {}", with == [0])
            };
            if seen.insert((place, error.replace(char::is_numeric, ""))) {
                send(command);
            }
        }
    }
    let longest = &steps.last().unwrap().relay.command;
    (0..longest.len()).step_by(29).for_each(|length| send(longest[..length].to_vec()));
    send(longest[..longest.len() - 1].to_vec());
    send([longest, &[0][..]].concat());
    t
}

/// What to put in place of a tag, a code, a length or a letter. Any other byte may be anything.
fn spoilers(sample: &[u8], at: usize) -> Vec<(usize, Vec<u8>)> {
    if error(&[&sample[..at], &[0xff], &sample[at + 1..]].concat()).is_none() {
        return Vec::new();
    }
    let padded = vec![sample[at] | 0x80, 0];
    let huge = [vec![0xff, 0xff, 0xff, 0xff, 0x07], [vec![0xff; 10], vec![1]].concat()];
    let bytes = (0..16).chain([0xff]).map(|byte| vec![byte]);
    bytes.chain([padded]).chain(huge).map(|with| (at, with)).collect()
}

fn error(command: &[u8]) -> Option<String> {
    bcs::from_bytes::<Signed>(command).err().map(|error| error.to_string())
}
