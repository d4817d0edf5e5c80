//! `reexecute`.

use anyhow::{Result, anyhow, bail};
use openverdict_audit::AttemptRecord;
use openverdict_engine::{AskedAgain, ScoredAgain};
use openverdict_ledger::SystemClock;
use openverdict_protocol::{
    juror::{Bundle, ModelPin, Reading},
    time::Clock,
};
use serde::Serialize;
use serde_json::json;

use crate::{
    cli::{args::Runs, cases, context::Context, exit::Exit, show::run::Run, terminal},
    jury::{Jury, host_of},
    progress::Reporter,
    text,
};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Comparison {
    Hosted(AskedAgain),
    Local(ScoredAgain),
    Unavailable { reason: String },
}

pub(super) async fn run(cx: &Context, choice: &Runs) -> Result<Exit> {
    let (case, status, mut exit) = cases::read(cx, &choice.name).await?;
    let (number, attempt, runs) = choice.pick(&case)?;
    let statement = case.submission.as_ref().map_or("", |submission| &submission.statement);
    let (jury, mut rows) = (Jury::of(&cx.setup.config()?)?, Vec::new());
    for run in runs {
        let comparison = compare(run, attempt, statement, &jury, &cx.setup.reporter).await;
        let comparison = comparison
            .unwrap_or_else(|error| Comparison::Unavailable { reason: error.to_string() });
        exit = exit.max(match comparison {
            Comparison::Local(ScoredAgain { agrees: false, .. }) => Exit::Failed,
            Comparison::Unavailable { .. } => Exit::Unsettled,
            _ => Exit::Done,
        });
        if cx.json {
            let mut row = serde_json::to_value(&comparison)?;
            (row["round"], row["seat"]) = (run.round.into(), run.seat.into());
            row["model"] = json!(run.record.seat.agent.profile.model_id);
            rows.push(row);
        } else {
            run.heading();
            comparison.print();
        }
    }
    if cx.json {
        let id = case.verification.id;
        terminal::json(
            &json!({ "claimId": id, "auditStatus": status, "attempt": number, "runs": rows }),
        );
    }
    Ok(exit)
}

async fn compare(
    run: Run<'_>,
    attempt: &AttemptRecord,
    statement: &str,
    jury: &Jury,
    reporter: &Reporter,
) -> Result<Comparison> {
    let (Some(bundle), Some(manifest)) = (run.record.bundle(), &run.record.manifest) else {
        bail!("the case holds no revealed run for this seat");
    };
    if host_of(&manifest.model).is_some() {
        return ask_again(&manifest.model, bundle, jury).await;
    }
    let recorded = ScoredAgain::readings(attempt, run.round, run.seat, bundle);
    let progress = |file: &str, done, size| reporter.download(file, done, size);
    Ok(Comparison::Local(ScoredAgain::of(&manifest.model, statement, recorded, &progress).await?))
}

/// A stranger's case never chooses where a request, or an API key, is sent.
async fn ask_again(pin: &ModelPin, bundle: &Bundle, jury: &Jury) -> Result<Comparison> {
    let member = jury.member(pin).ok_or_else(|| {
        let host = host_of(pin).unwrap_or_default();
        anyhow!("your configuration has no [[model]] with id {:?} and base_url {host:?}", pin.id)
    })?;
    let now_ms = SystemClock::default().now_ms();
    let asked = AskedAgain::of(&jury.gateway(member)?, bundle, now_ms).await;
    asked.map(Comparison::Hosted).map_err(|failure| anyhow!(failure.message))
}

impl Comparison {
    fn print(&self) {
        match self {
            Self::Hosted(AskedAgain { agrees, recorded, fresh, fresh_reply, .. }) => {
                let vote =
                    fresh.as_ref().map_or("no ballot".into(), |fresh| text::vote(fresh.vote()));
                terminal::columns(
                    &format!("Recorded: {}", text::vote(recorded.vote())),
                    &format!("Now: {vote}"),
                );
                terminal::columns(
                    &recorded.reasoning,
                    fresh.as_ref().map_or(fresh_reply, |it| &it.reasoning),
                );
                match agrees {
                    true => {
                        say!(Good: "  The same outcome. That corroborates the record, and does not prove it.")
                    }
                    false => {
                        say!(Doubtful: "  Another outcome. Models vary, so that alone proves no lie.")
                    }
                }
            }
            Self::Local(ScoredAgain {
                agrees,
                largest_difference,
                tolerance,
                recorded,
                fresh,
                ..
            }) => {
                let judged = recorded.iter().zip(fresh);
                for pair in judged.filter(|&pair| {
                    pair.0.scores.is_some()
                        || pair.0.conflict.is_some()
                        || ScoredAgain::difference(pair) > *tolerance
                }) {
                    say!(Faint: "  \"{}\"", pair.0.passage);
                    pair.0.statement.iter().for_each(|it| say!(Faint: "  read against \"{it}\""));
                    terminal::columns(
                        &format!("Recorded: {}", scores(pair.0)),
                        &format!("Now: {}", scores(pair.1)),
                    );
                }
                let finding = format!(
                    "over {}, the largest difference is {largest_difference} thousandths of a logit, and {tolerance} are allowed",
                    text::count(recorded.len(), "reading")
                );
                match agrees {
                    true => say!(Good: "  MATCH: {finding}."),
                    false => say!(Bad: "  MISMATCH: {finding}."),
                }
            }
            Self::Unavailable { reason } => say!(Doubtful: "  Not asked again: {reason}"),
        }
    }
}

fn scores(reading: &Reading) -> String {
    let relevance = reading.relevance.map(|score| format!("relevance {score}"));
    let stance = reading
        .scores
        .map(|[yes, no, neither]| format!("for {yes}, against {no}, neither {neither}"));
    let conflict = reading.conflict.map(|score| format!("conflict {score}"));
    relevance.into_iter().chain(stance).chain(conflict).collect::<Vec<_>>().join("; ")
}
