//! Nothing that a server says or logs gives a vote away before its reveal.
//!
//! Each test halts a claim whose sealed votes are UNSURE and marked, and looks everywhere.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use openverdict_protocol::{
    Id,
    juror::{Role, run_id},
    rules::{ClaimAction, Command, Round, SeatAction, Signed},
    vote::{self, Outcome, Phase},
};
use openverdict_trials::{
    Court, Cue, Line, Relay, Scenario, ScriptedJury, Task, TestBeacon, while_serving,
};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    harness::{Server, Setup, courts},
    snoop::{self, Seen},
};

/// A vote of UNSURE, as a word, as a code and on a page.
const VOTES: [&str; 3] = ["outcome:unsure,", "outcome:3,", ">unsure</span>"];
/// A search's query, a page's address and its text.
const RESEARCH: [&str; 3] = ["doubts:", "harbour-news.example", "elevenpassengers"];

/// A ballot that can be told from any other by its reasoning and its confidence.
fn marked(cue: &Cue) -> Line {
    let (reasoning, confidence) = (format!("marked-{}", cue.seat), 4_440 + 100 * cue.seat);
    Line::edited(Outcome::Unsure, move |reply| {
        (reply.replace("told to vote", &reasoning))
            .replace("\"confidenceBps\":5000", &format!("\"confidenceBps\":{confidence}"))
    })
}

/// All that the marked ballots of `round` keep secret.
fn secrets(court: &Court, attempt_id: Id, round: &Round) -> BTreeSet<String> {
    let mut marks = BTreeSet::from(VOTES.map(String::from));
    for (at, seat) in round.seats.iter().enumerate() {
        marks.extend([format!("marked-{at}"), format!("confidencebps:{}", 4_440 + 100 * at)]);
        marks.insert(format!("{}%confident", 44 + at));
        if !seat.agent.profile.independent {
            let key = court.stores.keys.run(run_id(attempt_id, seat.id, round.phase));
            marks.extend([key.to_string(), vote::salt(&key).to_string()].map(|it| it[2..].into()));
        }
    }
    marks
}

fn seat_action(signed: &Signed) -> Option<(Phase, &SeatAction)> {
    match &signed.message.command {
        Command::Claim { action: ClaimAction::Seat { phase, action, .. }, .. } => {
            Some((*phase, action))
        }
        _ => None,
    }
}

/// Keeps the reveals of `phase` from the ledger until the token is cancelled.
fn hold_reveals(court: &mut Court, phase: Phase) -> CancellationToken {
    let release = CancellationToken::new();
    let released = release.clone();
    court.stores.ledger = Relay::to(court.stores.ledger.clone(), move |signed| {
        let released = released.clone();
        async move {
            if matches!(seat_action(&signed), Some((of, SeatAction::Reveal { .. })) if of == phase)
            {
                released.cancelled().await;
            }
            Some(signed)
        }
    });
    release
}

/// Finds none of the secrets while the reveals are held, and all but the salts once they are not.
async fn sealed_and_then_open(
    server: &Server,
    statement: &str,
    phase: Phase,
    release: CancellationToken,
) -> (Seen, Seen) {
    let id = server.submit(statement).await;
    let is_commit = |event: &&Value| event["kind"] == "vote_committed";
    let commits =
        |feed: &Value| feed["events"].as_array().unwrap().iter().filter(is_commit).count();
    let feed = format!("/api/claims/{id}/events?snapshot=1");
    server.until(&feed, |feed| commits(feed) == 5 * phase as usize).await;
    let before = snoop::everywhere(server, id).await;

    release.cancel();
    server.concluded(id).await;
    let after = snoop::everywhere(server, id).await;
    let verification = server.court.stores.ledger.verification(id).await.unwrap();
    let round = &verification.attempt().rounds[phase as usize - 1];
    let mut marks = secrets(&server.court, id, round);
    for key in round.seats.iter().map(|seat| seat.revealed.unwrap().run_key) {
        marks.insert(key.to_string()[2..].into());
        // Anyone can derive a salt from its key, so none is ever published.
        let salt = &vote::salt(&key).to_string()[2..];
        assert_eq!(before.places(salt), [""; 0]);
        marks.remove(salt);
    }
    for mark in &marks {
        assert_eq!(before.places(mark), [""; 0], "{mark} shows before the reveal");
        assert_ne!(after.places(mark), [""; 0], "the search cannot find {mark}");
    }
    (before, after)
}

#[tokio::test(flavor = "multi_thread")]
async fn round_one_shows_no_vote_before_the_reveal() {
    snoop::keep_logs();
    for mut court in courts() {
        let release = hold_reveals(&mut court, Phase::One);
        let server = Server::start(court, &ScriptedJury::new(marked)).await;
        let (before, _) = sealed_and_then_open(&server, "Sealed once.", Phase::One, release).await;
        assert_ne!(before.places(RESEARCH[0]), [""; 0], "the operator's seats research in public");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn round_two_shows_no_vote_before_the_reveal() {
    snoop::keep_logs();
    let jury = ScriptedJury::new(|cue| match cue.task {
        Task::TableVote => marked(cue),
        _ => Scenario::SplitSettled.line(cue),
    });
    let mut court = Court::new();
    let release = hold_reveals(&mut court, Phase::Two);
    let server = Server::start(court, &jury).await;
    let (before, _) = sealed_and_then_open(&server, "Sealed twice.", Phase::Two, release).await;
    assert_ne!(before.places("toldtovote"), [""; 0], "round one is public");
}

#[tokio::test(flavor = "multi_thread")]
async fn with_an_independent_seat_no_research_shows_before_the_reveal() {
    snoop::keep_logs();
    let (mut court, jury) = (Court::new(), ScriptedJury::new(marked));
    let release = hold_reveals(&mut court, Phase::One);
    let outsider = court.outsider(&jury, 0, Role::Skeptic).await;
    let engine = court.engine_without(&jury, 1);
    let mut setup = Setup { engine, ..Setup::new(court, &jury) };
    setup.options.beacon = Some(TestBeacon::chain());
    let server = setup.start().await;
    let looking = Box::pin(sealed_and_then_open(&server, "Sealed apart.", Phase::One, release));
    let (before, after) = while_serving(&[outsider.seat(&jury)], looking).await;
    for mark in RESEARCH {
        assert_eq!(before.places(mark), [""; 0], "{mark} shows before the reveal");
        assert_ne!(after.places(mark), [""; 0], "the search cannot find {mark}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_votes_of_a_voided_attempt_never_show() {
    snoop::keep_logs();
    let (mut court, commits) = (Court::new(), Arc::new(AtomicUsize::new(0)));
    let counted = commits.clone();
    court.stores.ledger = Relay::to(court.stores.ledger.clone(), move |signed| {
        let is_commit = matches!(seat_action(&signed), Some((_, SeatAction::Commit { .. })));
        counted.fetch_add(is_commit.into(), Ordering::Relaxed);
        async { Some(signed) }
    });
    // The last seat is told to try again until the others have committed, and is then refused.
    let jury = ScriptedJury::new(move |cue| match (cue.task, cue.attempt, cue.seat) {
        (Task::Research, 1, 4) if commits.load(Ordering::Relaxed) < 4 => Line::http(503, "{}"),
        (Task::Research, 1, 4) => Line::http(400, "{}"),
        (Task::Research, 1, _) => marked(cue),
        _ => Line::Vote(Outcome::Yes),
    });
    let server = Server::start(court, &jury).await;
    let id = server.submit("Sealed for good.").await;
    assert_eq!(server.concluded(id).await["result"]["attempt"], 2);

    let verification = server.court.stores.ledger.verification(id).await.unwrap();
    let voided = &verification.attempts[0].rounds[0];
    assert_eq!(voided.seats.iter().filter(|seat| seat.commitment.is_some()).count(), 4);
    let seen = snoop::everywhere(&server, id).await;
    for mark in secrets(&server.court, id, voided) {
        assert_eq!(seen.places(&mark), [""; 0], "{mark} shows");
    }
    let key = verification.attempt().rounds[0].seats[0].revealed.unwrap().run_key.to_string();
    for mark in ["outcome:yes,", "toldtovote", &key[2..]] {
        assert_ne!(seen.places(mark), [""; 0], "the search cannot find {mark}");
    }
}
