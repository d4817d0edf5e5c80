//! Traces written by hand, for the limits and the rare turns that random commands miss.

mod appeals;
mod asking;
mod beacon;
mod bytes;
mod entries;
mod juries;
mod optimistic;
mod pools;
mod questions;
mod registry;
mod rosters;
mod senders;
mod stages;
mod succession;
mod terms;
mod voids;

use std::sync::LazyLock;

use crate::trace::Trace;

pub(crate) static SCRIPTED: LazyLock<Vec<Trace>> = LazyLock::new(all);

fn all() -> Vec<Trace> {
    let groups = [
        appeals::all,
        asking::all,
        beacon::all,
        entries::all,
        juries::all,
        optimistic::all,
        pools::all,
        questions::all,
        registry::all,
        rosters::all,
        senders::all,
        stages::all,
        succession::all,
        terms::all,
        voids::all,
    ];
    let mut traces: Vec<_> = groups.into_iter().flat_map(|group| group()).collect();
    traces.push(bytes::spoiled(&traces));
    traces
}
