//! Nothing gives a vote away before its reveal.

use std::time::Duration;

use openverdict_database::{Error, decompress, params};
use openverdict_engine::{Activity, Keys};
use openverdict_protocol::{
    Id,
    rules::{Event, SeatAction},
    vote,
};
use openverdict_trials::*;

use crate::{observed, seat_action};

/// Every vote's output and every raw reply that holds one has these words.
pub(crate) const BALLOT_MARKS: [&str; 3] =
    ["told to vote", "confidenceBps\":9000", "The script says"];

/// Every text and blob in every table, and what those that are compressed hold.
pub(crate) fn dump(court: &Court) -> Vec<u8> {
    let read = court.database.read(|tx| {
        let mut bytes = Vec::new();
        let columns = "SELECT tables.name, columns.name
            FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
            WHERE tables.type = 'table'";
        for (table, column) in tx.all::<(String, String)>(columns, params![])? {
            let query = format!("SELECT CAST({column} AS BLOB) FROM {table}");
            let values = tx.all::<(Option<Vec<u8>>,)>(&query, params![])?;
            for value in values.into_iter().filter_map(|(value,)| value) {
                bytes.extend(&value);
                bytes.extend(decompress(value, Some(1 << 20)).unwrap_or_default());
            }
        }
        Ok::<_, Error>(bytes)
    });
    read.unwrap()
}

/// Each of a run's secrets, as bytes and in hex.
pub(crate) fn secrets(keys: &Keys, run_id: Id) -> [Vec<u8>; 4] {
    let (key, salt) = (keys.run(run_id), vote::salt(&keys.run(run_id)));
    [key.0.into(), key.to_string()[2..].into(), salt.0.into(), salt.to_string()[2..].into()]
}

pub(crate) fn holds(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window[0] == needle[0] && window == needle)
}

#[tokio::test(start_paused = true)]
async fn neither_the_database_nor_a_case_file_shows_a_secret_before_the_reveal() {
    let jury = Scenario::Unanimous.jury();
    let is_reveal = |write: &Write| matches!(seat_action(write), Some(SeatAction::Reveal { .. }));
    let crash = Crash::when(&jury, move |_, next| is_reveal(next)).await;
    let sealed = crash.court.trial(crash.item.verification_id).await;
    assert!(sealed.verification.attempt().rounds[0].is_committed());
    let files = openverdict_audit::case_file::unzip(&sealed.case_file).unwrap();
    let before = [dump(&crash.court), files.into_values().flatten().collect()].concat();
    assert!(holds(&before, STATEMENT.as_bytes()));
    assert!(!BALLOT_MARKS.iter().any(|mark| holds(&before, mark.as_bytes())));

    let case = crash.resume(&jury, Duration::ZERO).await.unwrap().assert_verified();
    let after = dump(&crash.court);
    for run in case.seats().map(|seat| seat.bundle().unwrap()) {
        let plaintext = serde_json::to_string(run).unwrap();
        assert!(BALLOT_MARKS.iter().all(|mark| plaintext.contains(mark)));
        let secrets = secrets(&crash.court.stores.keys, run.audit.run_id);
        assert!(!secrets.iter().any(|secret| holds(&before, secret)));
        assert!(holds(&after, &secrets[1]), "the reveal publishes the run key");
    }
}

#[tokio::test(start_paused = true)]
async fn an_observer_hears_of_no_vote_until_all_five_have_committed() {
    let court = Court::new();
    let (engine, heard) = observed(court.engine(&Scenario::Unanimous.jury()));
    court.decide(&engine, &submission(STATEMENT)).await;
    let heard = heard.lock().unwrap();
    let is_reveal = |activity| matches!(activity, &Activity::Ledger(Event::VoteRevealed { .. }));
    let before = format!("{:?}", &heard[..heard.iter().position(is_reveal).unwrap()]);
    assert_eq!(before.matches("VoteCommitted").count(), 5);
    assert!(before.contains("Searching") && before.contains("Opening"));
    assert!(!["Yes", "YES", "RunKey", "run_key"].iter().any(|word| before.contains(word)));
}

#[tokio::test(start_paused = true)]
async fn the_votes_of_a_voided_attempt_stay_sealed_and_the_journal_is_dropped() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.attempt, cue.seat) {
        (Task::Research, 1, 0) => Line::Hang,
        _ => Scenario::Unanimous.line(cue),
    });
    let court = Court::new();
    let case = court.hear(&jury).await.assert_verified();
    let committed = &case.attempts[0].rounds[0][1..];
    assert!(committed.iter().all(|seat| seat.seat.commitment.is_some() && seat.ending.is_none()));
    let count = "SELECT count(*) FROM journal";
    assert_eq!(court.database.read(|tx| tx.one(count, params![])), Ok((0,)));
}
