//! `trace`.

use anyhow::Result;
use openverdict_protocol::juror::Ending;
use serde_json::{Value, json};

use crate::cli::{
    args::Runs,
    cases,
    context::Context,
    exit::Exit,
    show::run::{self, Run},
    terminal,
};

pub(super) async fn run(cx: &Context, choice: &Runs, only_debate: bool) -> Result<Exit> {
    let (case, status, exit) = cases::read(cx, &choice.name).await?;
    let (number, attempt, mut runs) = choice.pick(&case)?;
    runs.retain(|_| !only_debate);
    let is_whole = choice.juror.is_none() && choice.round.is_none();
    let debate = attempt.debate.as_ref().filter(|_| is_whole);
    if cx.json {
        terminal::json(&json!({
            "claimId": case.verification.id,
            "auditStatus": status,
            "attempt": number,
            "runs": runs.iter().map(to_json).collect::<Vec<_>>(),
            "debate": debate,
        }));
        return Ok(exit);
    }
    let statement = case.submission.as_ref().map_or("", |submission| &submission.statement);
    say!(Heading: "Attempt {number} of {}: {statement}", case.attempts.len());
    runs.iter().filter(|run| run.round == 1).for_each(Run::print);
    match debate {
        Some(debate) => run::debate(debate),
        None if only_debate => {
            say!("  This attempt had no debate: only a split first round has one.")
        }
        None => {}
    }
    runs.iter().filter(|run| run.round == 2).for_each(Run::print);
    Ok(exit)
}

fn to_json(run: &Run) -> Value {
    let (profile, bundle) = (&run.record.seat.agent.profile, run.record.bundle());
    let failure = match &run.record.ending {
        Some(Ending::Failed(record)) => Some(&record.failure),
        _ => None,
    };
    json!({
        "round": run.round,
        "seat": run.seat,
        "model": profile.model_id,
        "role": profile.role,
        "transcript": run.transcript(),
        "output": bundle.map(|bundle| &bundle.validated_output),
        "failure": failure,
    })
}
