use openverdict_protocol::debate::{Debate, FirstVote, SplitRound, Table};
use openverdict_protocol::juror::{LocalPin, Role, Run};
use openverdict_protocol::vote::Outcome::{self, No, Unsure, Yes};
use openverdict_protocol::vote::Phase;

use crate::court::{AGREES, Court, DISAGREES, HINTS, SILENT, answer, instantly};

#[test]
fn seats_that_found_too_little_are_persuaded_by_the_passages_of_others() {
    let (first, last) =
        two_rounds([&[AGREES, AGREES], &[AGREES], &[SILENT], &[AGREES, AGREES], &[]], 2);
    assert_eq!(first, [Yes, Unsure, Unsure, Yes, Unsure]);
    assert_eq!(last, [Yes; 5]);
}

#[test]
fn seats_give_up_their_votes_when_the_cited_passages_conflict() {
    let (agree, disagree): (&[&str], &[&str]) = (&[AGREES, AGREES], &[DISAGREES, DISAGREES]);
    let (first, last) = two_rounds([agree, &[], disagree, &[], &[]], 2);
    assert_eq!(first, [Yes, Unsure, No, Unsure, Unsure]);
    assert_eq!(last, [Unsure; 5]);
}

#[test]
fn one_site_settles_the_table_only_where_it_settled_a_first_vote() {
    let pages: [&[&str]; 5] = [&[DISAGREES], &[], &[], &[], &[]];
    assert_eq!(two_rounds(pages, 1).1, [No; 5]);
    assert_eq!(two_rounds(pages, 2).1, [Unsure; 5]);
}

#[test]
fn weak_passages_make_a_new_vote_only_with_another_model_behind_them() {
    // The passage alone gives half the log-odds that a new vote needs.
    let last = |models| {
        let mut court = Court::with_sites(&[]);
        court.docket.min_sites = 1;
        sit(court, models, [&[AGREES], &[], &[], &[], &[]]).1
    };
    assert_eq!(last(MODELS), [Yes; 5]);
    assert_eq!(last(["a", "a", "b", "b", "c"]), [Yes, Unsure, Unsure, Unsure, Unsure]);
}

#[test]
fn a_seat_that_finds_nothing_firm_joins_only_on_passages_that_do_more_than_name_the_subject() {
    let last = |passage: &str| {
        let mut court = Court::with_sites(&[]);
        court.docket.submission.statement = "Orlin was built by masons in 1902.".into();
        court.tuning = |model| if model == "a" { &[] } else { &[("firm", i32::MAX)] };
        sit(court, MODELS, [&[passage; 4], &[], &[], &[], &[]]).1
    };
    assert_eq!(last(DISAGREES), [No; 5]);
    assert_eq!(last("Storms struck Orlin in 1911."), [No, Unsure, Unsure, Unsure, Unsure]);
}

#[test]
fn no_seat_is_talked_into_a_vote_on_passages_that_its_own_model_finds_silent() {
    let last = |tuning| {
        let hints: &[&str] = &["The Orlin lighthouse was built in Edwardian times."; 4];
        sit(Court { tuning, ..Court::with_sites(&[]) }, MODELS, [hints, &[], &[], &[], &[]]).1
    };
    const CREDULOUS: &[(&str, i32)] = &[("firm", -1000), ("weight", 4000)];
    assert_eq!(last(|it| if it == "a" { CREDULOUS } else { &[("ground", -1000)] }), [Yes; 5]);
    let last = last(|it| if it == "a" { CREDULOUS } else { &[] });
    assert_eq!(last, [Yes, Unsure, Unsure, Unsure, Unsure]);
}

#[test]
fn no_seat_follows_a_vote_against_its_own_reading() {
    let agree: &[&str] = &[AGREES; 3];
    let against: &[&str] = &[DISAGREES; 4];
    let (first, last) = two_rounds([agree, agree, agree, against, &[HINTS]], 2);
    assert_eq!(first, [Yes, Yes, Yes, No, Unsure]);
    assert_eq!(last[3..], [Unsure, Yes]);
}

#[test]
fn a_quote_keeps_the_subject_that_its_title_gave_it() {
    let page = "It was built of granite in 1902.";
    let court = Court { title: "Orlin: a history", ..Court::with_sites(&[]) };
    assert_eq!(sit(court, MODELS, [&[page, page], &[], &[], &[], &[]]).1, [Yes; 5]);
}

fn two_rounds(pages: [&[&str]; 5], min_sites: u8) -> (Vec<Outcome>, Vec<Outcome>) {
    let mut court = Court::with_sites(&[]);
    court.docket.min_sites = min_sites;
    sit(court, MODELS, pages)
}

/// The first votes and the table votes of five seats that each find their own pages.
pub(crate) fn sit(
    mut court: Court,
    models: [&'static str; 5],
    pages: [&[&str]; 5],
) -> (Vec<Outcome>, Vec<Outcome>) {
    let (mut first, mut votes) = (Vec::new(), Vec::new());
    for (seat, texts) in pages.into_iter().enumerate() {
        let page = |(n, text): (usize, &&str)| {
            (format!("https://seat{seat}-{n}.example/page"), text.to_string())
        };
        court.pages = texts.iter().enumerate().map(page).collect();
        court.model = models[seat];
        let run = court.research(ROLE);
        first.push(run.validated_output.outcome);
        votes.push(FirstVote::new(court.seat(ROLE, Phase::One).manifest, &run));
    }

    let evidence = court.evidence();
    let (table, stances) = debate(
        SplitRound::new(&court.docket, &evidence, votes),
        models.map(|model| court.pin_of(model)),
    );
    for document in table.documents() {
        court.texts.insert(document.clone());
    }
    let vote = |seat: usize| {
        court.model = models[seat];
        let run =
            Run::table_vote(court.seat(ROLE, Phase::Two), &table, seat, &court.texts).unwrap();
        court.finish(run).validated_output.outcome
    };
    let last: Vec<_> = (0..5).map(vote).collect();
    assert_eq!(last, stances, "a seat votes as it last spoke");
    (first, last)
}

/// The table and each seat's last stance. Panics if a turn is skipped.
fn debate(round: SplitRound, pins: [LocalPin; 5]) -> (Table, [Outcome; 5]) {
    let mut debate = Debate::new(round, &openverdict_protocol::rules::Ladder::STANDARD);
    let mut stances = [Unsure; 5];
    while let Some(next) = debate.next_turn() {
        let seat = next.slot.seat;
        let reply = answer(&pins[seat], &next.request);
        let (turn, _) = debate.feed(next, instantly(reply)).unwrap();
        assert_eq!(turn.failure_status, None);
        stances[seat] = turn.speech.as_ref().unwrap().stance;
    }
    (debate.close(), stances)
}

const MODELS: [&str; 5] = ["a", "b", "c", "d", "e"];
const ROLE: Role = Role::Investigator;
