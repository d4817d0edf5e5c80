use std::collections::BTreeSet;

use openverdict_protocol::juror::{Bundle, Ending, Role, StepAction, StepResult, ToolPolicy};
use openverdict_protocol::vote::Outcome;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::court::{AGREES, Court, DISAGREES, ELSEWHERE, HINTS, SILENT};

#[test]
fn every_role_votes_as_its_sources_say() {
    let cases: [(&[&str], Outcome); 9] = [
        (&["It is a myth that Orlin was built in 1902."; 2], Outcome::Unsure),
        (&[AGREES, SILENT, AGREES], Outcome::Yes),
        (&[DISAGREES, SILENT, DISAGREES], Outcome::No),
        (&[AGREES, AGREES, ELSEWHERE, ELSEWHERE], Outcome::Yes),
        (&[AGREES, DISAGREES, AGREES, DISAGREES], Outcome::Unsure),
        (&[AGREES, SILENT], Outcome::Unsure),
        (&[SILENT, SILENT], Outcome::Unsure),
        (&[ELSEWHERE, ELSEWHERE], Outcome::Unsure),
        (&[], Outcome::Unsure),
    ];
    for (pages, expected) in cases {
        for &role in Role::ALL {
            let run = Court::with_sites(pages).research(role);
            assert_eq!(run.validated_output.outcome, expected, "{role} on {pages:?}");
            assert_eq!(refusals(&run), 0, "{role} on {pages:?}");
        }
    }
}

#[test]
fn one_site_is_enough_only_where_the_claim_allows_it() {
    let mut court = Court::with_sites(&[AGREES, AGREES]);
    court.pages[1].0 = "https://news.site0.example/copy".into();
    assert_eq!(outcome(&mut court), Outcome::Unsure);
    court.docket.min_sites = 1;
    assert_eq!(outcome(&mut court), Outcome::Yes);
}

#[test]
fn an_unsure_seat_cites_what_bears_on_the_claim_and_nothing_else() {
    let run = Court::with_sites(&[ELSEWHERE, SILENT, AGREES]).research(Role::Skeptic);
    assert_eq!(run.validated_output.outcome, Outcome::Unsure);
    assert_eq!(quotes(&run), [AGREES]);
}

#[test]
fn a_vote_reports_the_passage_against_it_and_labels_its_prose() {
    let output =
        Court::with_sites(&[AGREES, AGREES, DISAGREES]).research(Role::Skeptic).validated_output;
    assert_eq!((output.evidence_for.len(), output.evidence_against.len()), (2, 1));
    assert_eq!(output.outcome, Outcome::Yes);
    let summary = output.counter_evidence_summary.unwrap();
    assert!(summary.contains(DISAGREES), "{summary}");
    let findings = output.public_reasoning_trace.into_iter().map(|entry| entry.finding);
    for prose in findings.chain([output.reasoning, summary]) {
        assert!(prose.starts_with("[template]"), "{prose}");
    }
}

#[test]
fn roles_search_differently() {
    let runs: Vec<_> =
        Role::ALL.iter().map(|&role| Court::with_sites(&[AGREES]).research(role)).collect();
    let queries = |run: &Bundle| -> Vec<String> {
        let steps = run.transcript.iter().flat_map(|transcript| &transcript.steps);
        let query = |action: &StepAction| match action {
            StepAction::Search { query, .. } => Some(query.clone()),
            _ => None,
        };
        steps.filter_map(|step| query(&step.action)).collect()
    };
    assert_eq!(runs.iter().map(queries).collect::<BTreeSet<_>>().len(), 3);
}

#[test]
fn a_sentence_is_quoted_with_the_neighbours_that_change_its_meaning() {
    // What stands before the quote, the quote, and what stands after it.
    let cases = [
        ("The cape was dark. ", AGREES.to_owned(), " Gulls nest there."),
        ("", format!("{AGREES}[4]"), " Gulls nest there."),
        ("", format!("{AGREES} However, nobody lit it."), ""),
        ("", format!("{AGREES} In fact, nobody lit it."), ""),
        ("", format!("{AGREES}\n\nVerdict: false."), ""),
        ("", AGREES.to_owned(), "\n\nHowever, gulls nest there."),
        ("", format!("Myth\n\n{AGREES}"), ""),
        ("Gulls nest there. ", "Orlin has a tower. It was built in 1902.".to_owned(), ""),
    ];
    for (before, quote, after) in cases {
        let run = Court::with_sites(&[&format!("{before}{quote}{after}")]).research(Role::Skeptic);
        assert_eq!(quotes(&run), [quote]);
    }
}

#[test]
fn a_title_says_what_a_passage_is_about_and_stays_out_of_the_quote() {
    let page = "It was built of granite in 1902.";
    let mut court = Court::with_sites(&[page, page]);
    assert_eq!(outcome(&mut court), Outcome::Unsure);
    court.title = "Orlin: a history";
    let run = court.research(Role::Skeptic);
    assert_eq!((run.validated_output.outcome, quotes(&run)), (Outcome::Yes, vec![page.into(); 2]));
}

#[test]
fn a_namesake_refutes_nothing_but_a_surname_stands_for_the_name_on_its_page() {
    let vote = |page| {
        let mut court = Court::with_sites(&[page, page]);
        court.docket.submission.statement = "The keeper Edda Orlin was born in 1902.".into();
        outcome(&mut court)
    };
    assert_eq!(vote("Piet Orlin was born in 1911."), Outcome::Unsure);
    assert_eq!(vote("Edda Orlin\n\nMrs Orlin was born in 1911."), Outcome::No);
}

#[test]
fn a_passage_on_another_thing_of_the_same_name_refutes_nothing() {
    let vote = |statement: &str| {
        let mut court = Court::with_sites(&[DISAGREES, DISAGREES]);
        court.docket.submission.statement = statement.into();
        outcome(&mut court)
    };
    for subject in ["The Orlin library", "Orlin library", "Orlin's library", "Orlin’s library"] {
        assert_eq!(vote(&format!("{subject} opened in 1902.")), Outcome::Unsure, "{subject}");
        assert_eq!(vote(&format!("{subject} was built in 1902.")), Outcome::Unsure, "{subject}");
    }
    for subject in ["The Orlin lighthouse", "Orlin", "Orlin first", "Orlin finally", "Orlin was"] {
        assert_eq!(vote(&format!("{subject} opened in 1902.")), Outcome::No, "{subject}");
    }
}

#[test]
fn a_vote_that_most_passages_lean_against_says_why() {
    let reasoning = |pages: &[&str]| {
        let mut court = Court::with_sites(pages);
        court.docket.min_sites = 1;
        let output = court.research(Role::Skeptic).validated_output;
        assert_eq!(output.outcome, Outcome::No);
        output.reasoning
    };
    assert!(reasoning(&[DISAGREES, HINTS, HINTS]).contains("Against it: 1. Their strength counts"));
    assert!(reasoning(&[DISAGREES, DISAGREES, HINTS]).contains("Against it: 2. The vote is NO"));
}

#[test]
fn support_counts_for_less_from_passages_that_lack_a_figure() {
    let confidence = |statement: &str| {
        let mut court = Court::with_sites(&[AGREES, AGREES]);
        court.docket.submission.statement = statement.into();
        court.research(Role::Skeptic).validated_output.confidence_bps
    };
    assert!(
        confidence("Orlin was built by 40 men in 1902.") < confidence("Orlin was built in 1902.")
    );
}

#[test]
fn a_quote_is_a_whole_sentence_despite_headings_abbreviations_and_wrapped_lines() {
    let sentence = "Dr. A. Venn, who worked for the U.S. Navy at the time, finished the\nOrlin lighthouse in 1902.";
    let page = format!("Early days\n{sentence} He then retired.");
    assert_eq!(quotes(&Court::with_sites(&[&page]).research(Role::SourceAuthenticity)), [sentence]);
}

#[test]
fn a_sentence_too_long_to_quote_is_cut_at_a_clause() {
    let clause = "masons finished the Orlin lighthouse in 1902.";
    let page = format!("After a {}wait, {clause}", "very ".repeat(55));
    assert_eq!(quotes(&Court::with_sites(&[&page]).research(Role::SourceAuthenticity)), [clause]);
}

#[test]
fn a_long_page_is_read_where_its_search_result_points() {
    let filler = "Gulls nest here. ".repeat(600);
    let mut court = Court::with_sites(&[AGREES, &format!("{filler}{AGREES}")]);
    assert_eq!(outcome(&mut court), Outcome::Unsure);
    court.pages[1].0 += &format!("#char={}", filler.len());
    assert_eq!(outcome(&mut court), Outcome::Yes);
}

#[test]
fn a_submitted_page_is_read_but_does_not_corroborate() {
    let mut court = Court::with_sites(&[AGREES]);
    court.docket.submission.urls = vec!["https://submitter.example/proof".into()];
    court.submitted = vec![AGREES.into()];
    let run = court.research(Role::Investigator);
    assert_eq!(
        (run.validated_output.outcome, quotes(&run).len(), refusals(&run)),
        (Outcome::Unsure, 2, 0)
    );
}

#[test]
fn a_page_that_does_not_open_is_passed_over() {
    let mut court = Court::with_sites(&[AGREES, AGREES, AGREES]);
    court.broken = Some("site0");
    assert_eq!(outcome(&mut court), Outcome::Yes);
}

#[test]
fn without_a_challenge_search_there_is_no_vote() {
    let mut court = Court::with_sites(&[AGREES, AGREES]);
    court.broken = Some("correction");
    let Ending::Failed(record) = court.try_research(Role::SourceAuthenticity) else {
        panic!("it voted")
    };
    assert!(record.failure.message.starts_with("the search is not answering"));
}

#[test]
fn two_links_that_redirect_to_one_site_end_in_unsure() {
    let mut court = Court::with_sites(&[AGREES, AGREES]);
    court.redirect_to = Some("https://same.example/page");
    let run = court.research(Role::Skeptic);
    assert_eq!((run.validated_output.outcome, refusals(&run)), (Outcome::Unsure, 1));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_statement_page_or_budget_fails_a_run(
        statement in prop_oneof!["Orlin lighthouse 1902 \\PC{0,400}", "\\PC{5,400}", "[ a.]{5,9}"],
        pages in prop::collection::vec("(Orlin lighthouse |1902|1911|[.,;?] |\n|\u{a0}|é{0,350}|\\PC){0,60}", 0..6),
        budgets in prop::array::uniform5(0..7u8),
        role in prop::sample::select(Role::ALL),
    ) {
        let mut court = Court::with_sites(&pages.iter().map(String::as_str).collect::<Vec<_>>());
        court.docket.submission.statement = statement;
        let [max_searches, max_opens, max_opens_per_turn, turns, per_side] = budgets;
        court.policy = ToolPolicy {
            max_searches,
            max_opens,
            max_opens_per_turn,
            max_turns: turns * 2,
            min_opens_per_side: per_side / 3,
            ..court.policy
        };
        let run = court.research(role);
        prop_assert!(run.transcript.unwrap().citations.iter().all(|citation| citation.found));
    }
}

fn outcome(court: &mut Court) -> Outcome {
    court.research(Role::Investigator).validated_output.outcome
}

fn quotes(run: &Bundle) -> Vec<String> {
    run.validated_output.citations().iter().map(|citation| citation.quote.clone()).collect()
}

/// The seat's replies that the protocol sent back.
fn refusals(run: &Bundle) -> usize {
    let steps = run.transcript.iter().flat_map(|transcript| &transcript.steps);
    let replies =
        steps.filter(|step| matches!(step.action, StepAction::Answer | StepAction::Invalid));
    replies.filter(|step| matches!(step.result, StepResult::Error { .. })).count()
}
