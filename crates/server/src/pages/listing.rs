//! Claims in a list, each with where it stands.

use maud::{Markup, html};
use openverdict_protocol::{
    claim::{ClaimState as State, Submission},
    rules::Stage,
    text::head,
};
use openverdict_service::{Page, Query, Row};

use super::{
    claim::words::out_of_100,
    parts::{Tone, badge, when},
};
use crate::{ApiError, App};

const SHOWN_CHARS: usize = 280;

/// The newest `most` that match in the queue, and then a page of those on the ledger.
pub(super) fn with_queued(app: &App, query: Query, most: u32) -> Result<Page, ApiError> {
    let in_queue = Query { state: Some(State::Queued), limit: most, ..query.clone() };
    // Read first, so that one which is launched meanwhile is not missed.
    let mut rows = app.service.claims(in_queue)?.rows;
    let mut page = app.service.claims(query)?;
    rows.retain(|queued| page.rows.iter().all(|it| it.verification_id != queued.verification_id));
    page.rows.splice(..0, rows);
    Ok(page)
}

pub(super) fn listing(rows: &[Row], now_ms: u64) -> Markup {
    html! { ul.ruled.claims { @for row in rows { (item(row, now_ms)) } } }
}

fn item(row: &Row, now_ms: u64) -> Markup {
    let start_ms = row.not_before_ms.filter(|ms| *ms > now_ms && !row.state.is_final());
    let (tone, state, detail) = state(row, start_ms.is_some());
    let shown = head(&row.statement, SHOWN_CHARS);
    // Criteria can turn a verdict, so a reader of the statement alone is told of them.
    let usual = Submission::new(&row.statement, None, None, &[]);
    let has_own_criteria = usual.is_ok_and(|usual| usual.content_hash() != row.content_hash);
    html! {
        li {
            div { (badge(tone, state)) }
            div {
                a.statement href={ "/claims/" (row.verification_id) } dir="auto" {
                    @if shown.is_empty() { em { "A claim whose words were not published" } }
                    (shown) @if shown.len() < row.statement.len() { "…" }
                }
                p.particulars {
                    @if let Some(bps) = row.truth_score_bps.filter(|_| !row.fails_audit) { span { "Truth Score " (out_of_100(bps)) " of 100" } " " }
                    @if let Some(detail) = detail { span { (detail) } " " }
                    @if has_own_criteria { span { "Under its own criteria" } " " }
                    @if row.attempt > 1 { span { "Attempt " (row.attempt) } " " }
                    span {
                        @match start_ms {
                            Some(start_ms) => { "Starts " (when(start_ms)) }
                            None if row.state.is_final() => (when(row.updated_at_ms)),
                            None if row.state == State::Queued => { "Asked " (when(row.opened_at_ms)) }
                            None => { "Opened " (when(row.opened_at_ms)) }
                        }
                    }
                }
            }
        }
    }
}

/// Only a jury's result has a colour, and whatever is still open is dashed.
fn state(row: &Row, starts_later: bool) -> (Tone, &'static str, Option<&'static str>) {
    let open = |detail| (Tone::Provisional, "Open", Some(detail));
    // A row of the first release says so only by its score.
    let unreviewed = (!row.is_reviewed && row.truth_score_bps.is_none())
        .then_some("Unchallenged: no jury looked at it");
    let result = |tone, word| (unreviewed.map_or(tone, |_| Tone::Plain), word, unreviewed);
    match (row.state, row.stage) {
        _ if row.fails_audit => {
            (Tone::Plain, "Failed audit", Some("Its record breaks the rules. Do not rely on it"))
        }
        (State::Queued, _) => (Tone::Provisional, "Queued", Some("Waiting for its turn")),
        (State::Yes, _) => result(Tone::Yes, "Yes"),
        (State::No, _) => result(Tone::No, "No"),
        (State::Answered, _) => result(Tone::Yes, "Answered"),
        (State::TooEarly, _) => {
            (Tone::Provisional, "Too early", Some("It is heard again at its deadline"))
        }
        (State::Provisional, _) => open("A jury has decided, and that can be appealed"),
        (State::Unresolved, _) => result(Tone::Unsure, "Unresolved"),
        (State::GaveUp, Stage::Created) => {
            (Tone::Plain, "No verdict", Some("Nobody proposed an answer"))
        }
        (State::GaveUp, _) => (Tone::Plain, "No verdict", Some("The court gave up")),
        (State::Cancelled, _) => (Tone::Plain, "Cancelled", Some("Closed before any jury sat")),
        (State::Proposed, _) => open("An answer is proposed, and can be challenged"),
        _ if starts_later => open("Scheduled"),
        (_, Stage::Created) => open("Waiting for someone to propose an answer"),
        (_, Stage::Commit1) => open("The jurors are researching"),
        (_, Stage::Reveal1 | Stage::Reveal2) => open("The votes are being opened"),
        (_, Stage::Discussion) => open("The jurors are debating"),
        (_, Stage::Commit2) => open("The jurors are voting again"),
        (_, Stage::Voided) => open("Waiting for a new jury"),
        _ => open("Waiting for a jury"),
    }
}
