//! A crash before each write of a two-round claim: `cargo bench --bench crashes`.

use std::collections::BTreeMap;

use openverdict_trials::{LedgerKind, Sweep, Write, on_paused_time};

fn main() {
    let sweep = on_paused_time(Sweep::plan(LedgerKind::Embedded));
    let steps = sweep.writes.len();
    let is_journalled = |write: &&Write| matches!(write, Write::Reply | Write::ToolResult);
    println!(
        "{steps} writes, {} to the journal",
        sweep.writes.iter().filter(is_journalled).count()
    );

    (0..steps).for_each(|step| on_paused_time(sweep.resume_promptly(step)));
    println!(
        "resumed promptly: {steps} of {steps} kept their votes, repeated nothing and verified"
    );

    let mut endings = BTreeMap::<_, u32>::new();
    for (step, downtime) in (0..steps).zip(Sweep::LONG_DOWNTIMES.into_iter().cycle()) {
        let ending = match on_paused_time(sweep.resume_late(step, downtime)).as_deref() {
            None => "expired in the queue".into(),
            Some([]) => "carried on, and verified".into(),
            Some([reason, ..]) => format!("voided for {reason}, relaunched, and verified"),
        };
        *endings.entry(ending).or_default() += 1;
    }
    endings.iter().for_each(|(ending, count)| println!("resumed late: {count} {ending}"));
}
