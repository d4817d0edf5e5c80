use openverdict_local_juror::Doubt;
use openverdict_protocol::juror::{Answer, Output, Role, Seen, ToolPolicy};
use openverdict_protocol::vote::Outcome::{No, Unsure, Yes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::court::Court;
use crate::literal::{ballot, court};
use crate::second_round::sit;

const STATEMENT: &str = "The mill is in Bergen.";
const OTHERWISE: &str = "The mill is in Oslo.";

#[test]
fn a_no_needs_two_things_that_cannot_both_be_true() {
    assert_eq!(ballot(&mut court(STATEMENT, &[OTHERWISE])).outcome, No);
    let output = ballot(&mut court("The mill sells rye.", &["The mill sells wheat."]));
    assert_eq!((output.outcome, doubt(&output)), (Unsure, Some(Doubt::Unsettled)));
    assert!(output.citations().is_empty() && output.evidence_against.is_empty());
}

#[test]
fn a_namesake_refutes_nothing() {
    let outcomes =
        ["Greta Brell is in Oslo.", "Ilse Brell is in Oslo.", "Edwin Marsh is the miller."]
            .map(|it| ballot(&mut court(it, &["Ilse Brell, the miller, is in Bergen."])).outcome);
    assert_eq!(outcomes, [Unsure, No, No]);
}

#[test]
fn a_plan_an_allegation_or_a_question_is_no_evidence() {
    for page in [
        "Critics allege that the mill is in Bergen.",
        "It plans to say that the mill is in Bergen.",
        "The mill is in Bergen? Ask us.",
    ] {
        assert_eq!(
            doubt(&ballot(&mut court(STATEMENT, &[page]))),
            Some(Doubt::NoPassage),
            "{page}"
        );
    }
    let statement = "The mill plans to close.";
    assert_eq!(ballot(&mut court(statement, &[statement])).outcome, Yes);
}

#[test]
fn a_passage_is_read_under_its_title_date_and_headings() {
    let page = "---\ntitle: The mill\ndate: 2020-03-09\n---\n\n## History\n\nOld.\n\n## Staff\n\n\
                We hired these bakers:\n\n- Ada\n- Bo\n";
    let read = passages_read(&mut court("The mill hired Bo.", &[page]));
    let wanted = "(Published on 9 March 2020) The mill > Staff: We hired these bakers: Bo";
    assert!(read.iter().any(|it| it == wanted), "{read:#?}");

    let table = "Winter prices\n\n| Flour | Price |\n|---|---|\n| Oat | 3 |\n| Rye | 4 |";
    let mut court = court("Rye is dear.", &[]);
    court.pages = vec![("corpus://docs/orlin-mill/prices.md".into(), table.into())];
    let read = passages_read(&mut court);
    assert_eq!(read, ["orlin mill prices: Winter prices Flour: Rye | Price: 4"]);
}

#[test]
fn two_pages_can_support_a_statement_together() {
    let mut court =
        court("The mill is red and the mill is old.", &["The mill is red.", "The mill is old."]);
    court.tuning = |_| &[("each", 0)];
    let output = ballot(&mut court);
    assert_eq!((output.outcome, output.citations().len()), (Yes, 2));
}

#[test]
fn a_later_page_outranks_earlier_ones_and_undated_ones_conflict() {
    let [old, older, new] =
        [("2016", STATEMENT), ("2015", STATEMENT), ("2021", OTHERWISE)].map(dated);
    let output = ballot(&mut court(STATEMENT, &[&old, &older, &new]));
    assert_eq!((output.outcome, output.evidence_for.len()), (No, 0));
    assert_eq!(
        doubt(&ballot(&mut court(STATEMENT, &[STATEMENT, OTHERWISE]))),
        Some(Doubt::Conflict)
    );
}

#[test]
fn a_page_dated_after_the_cutoff_is_not_used() {
    let mut court = court(STATEMENT, &[&dated(("2016", STATEMENT)), &dated(("2021", OTHERWISE))]);
    court.docket.evidence_cutoff_ms = 1_500_000_000_000;
    let output = ballot(&mut court);
    assert_eq!(output.outcome, Yes);
    assert!(output.reasoning.contains("dated after the evidence cutoff"), "{}", output.reasoning);
}

#[test]
fn a_correction_replaces_the_figure_that_it_corrects() {
    let page =
        "Forty sheep died.\n\nThe road is shut.\n\nCorrection: fourteen sheep died, not forty.";
    let outputs =
        ["Forty", "14"].map(|it| ballot(&mut court(&format!("{it} sheep died."), &[page])));
    assert_eq!(outputs.each_ref().map(|it| it.outcome), [No, Yes]);
    assert!(outputs[0].citations()[0].quote.starts_with("Correction"));
}

#[test]
fn a_long_page_is_read_to_its_end_if_no_search_says_where_to_look() {
    let page = format!("{}{STATEMENT}", "Nothing happened that day.\n\n".repeat(1500));
    let mut court = court(STATEMENT, &["Something else."]);
    (court.docket.submission.urls, court.submitted) =
        (vec!["https://long.example/a".into()], vec![page]);
    let output = ballot(&mut court);
    assert_eq!(output.citations()[0].quote, STATEMENT);
    assert_eq!(doubt(&output), Some(Doubt::TooFewSites), "a submitted page does not corroborate");
}

#[test]
fn submitted_text_is_read_and_cannot_make_a_vote_alone() {
    let mut court = court(STATEMENT, &["Something else."]);
    court.docket.submission.text = Some(format!("I was there. {STATEMENT}"));
    let output = ballot(&mut court);
    assert_eq!((doubt(&output), output.citations().len()), (Some(Doubt::TooFewSites), 1));
}

#[test]
fn criteria_reach_only_a_model_that_reads_them() {
    let mut court = court(STATEMENT, &[STATEMENT]);
    court.docket.submission.resolution_criteria = "register".into();
    assert_eq!(ballot(&mut court).outcome, Unsure);
    court.tuning = |_| &[("criteria", 0)];
    assert_eq!(ballot(&mut court).outcome, Yes);
}

#[test]
fn a_vote_needs_seven_chances_in_ten() {
    let mut court = court(STATEMENT, &[STATEMENT]);
    assert!(ballot(&mut court).confidence_bps >= 7_000);
    court.tuning = |_| &[("yesOdds", 400)];
    assert_eq!(ballot(&mut court).outcome, Unsure);
}

#[test]
fn a_copy_does_not_count_but_a_further_site_does() {
    let article = format!(
        "{STATEMENT} {}",
        "It grinds the grain that farmers bring down from the hills each autumn by cart and by boat, and has done so for longer than anyone living there can recall."
    );
    let mut court = court(STATEMENT, &[&article, &article]);
    court.docket.min_sites = 2;
    assert_eq!(doubt(&ballot(&mut court)), Some(Doubt::Refused));
    court.pages.push(("https://other.example/a".into(), STATEMENT.into()));
    assert_eq!(ballot(&mut court).outcome, Yes);
}

#[test]
fn another_language_ends_unsure_and_says_so() {
    let foreign = [
        "Die Mühle wurde im Jahr 1931 eröffnet und steht noch heute.",
        "Le moulin a été construit par les habitants du village.",
        "El molino fue construido por los vecinos del pueblo.",
        "Мельница находится в Бергене.",
        "这座磨坊位于卑尔根。",
    ];
    for statement in foreign {
        assert_eq!(
            doubt(&ballot(&mut court(statement, &[statement]))),
            Some(Doubt::Language),
            "{statement}"
        );
    }
    let page = foreign[0].repeat(5);
    assert_eq!(doubt(&ballot(&mut court("The Mühle opened.", &[&page]))), Some(Doubt::Language));
    for statement in [
        "Kestrel 2.4 added shared albums.",
        "José Ibáñez founded Café Olé.",
        "Zelby exports organic cheese.",
    ] {
        assert_eq!(ballot(&mut court(statement, &[statement])).outcome, Yes, "{statement}");
    }
}

#[test]
fn seats_keep_their_votes_in_round_two() {
    let pages: [&[&str]; 5] = [&[STATEMENT], &[STATEMENT], &[STATEMENT], &[OTHERWISE], &["Rain."]];
    let (first, last) = sit(court(STATEMENT, &[]), ["a", "a", "b", "b", "c"], pages);
    assert_eq!((&first[..], &last[..]), (&[Yes, Yes, Yes, No, Unsure][..], &first[..]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_statement_page_or_budget_fails_a_run(
        statement in prop_oneof![matching(&format!("The mill ({PIECES}){{0,12}}")), matching("\\PC{5,400}")],
        pages in prop::collection::vec(matching(&format!("a({PIECES}|\n\n|\n\n# |é{{0,350}}){{0,60}}")), 0..6),
        budgets in prop::array::uniform5(0..7u8),
    ) {
        let mut court = court(&statement, &pages.iter().map(String::as_str).collect::<Vec<_>>());
        let [max_searches, max_opens, max_opens_per_turn, turns, per_side] = budgets;
        court.policy = ToolPolicy {
            max_searches,
            max_opens,
            max_opens_per_turn,
            max_turns: turns * 2,
            min_opens_per_side: per_side / 3,
            ..court.policy
        };
        let run = court.research(Role::Skeptic);
        prop_assert!(run.transcript.unwrap().citations.iter().all(|citation| citation.found));
    }
}

const PIECES: &str = "the mill |in |by |over |May |19[0-9]{2}|[0-9]{1,30}|two|-|first |half |of |million|\\$|km |rose |Correction: |[.,:|(?] ?| ";

fn matching(pattern: &str) -> impl Strategy<Value = String> + use<> {
    prop::string::string_regex(pattern).unwrap()
}

fn dated((year, text): (&str, &str)) -> String {
    format!("---\ndate: {year}-05-01\n---\n\n{text}")
}

fn doubt(output: &Output) -> Option<Doubt> {
    Doubt::in_reasoning(&output.reasoning)
}

fn passages_read(court: &mut Court) -> Vec<String> {
    let run = court.research(Role::Skeptic);
    let Seen::Reply(call) = &run.observations.last().unwrap().seen else { panic!("no reply") };
    let Answer::Local { readings, .. } = &call.answer else { panic!("not local") };
    readings.iter().filter(|it| it.scores.is_some()).map(|it| it.passage.clone()).collect()
}
