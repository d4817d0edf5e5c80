use openverdict_protocol::vote::Outcome::{self, No, Unsure, Yes};

use crate::literal::{ballot, court};

/// Puts each source's figure and each claimed one into the gap of `sentence`.
fn assert_all(sentence: &str, cases: &[(&str, &str, Outcome)]) {
    let wrong = cases.iter().filter_map(|&(found, claimed, expected)| {
        let [page, statement] = [found, claimed].map(|figure| sentence.replace('_', figure));
        let outcome = ballot(&mut court(&statement, &[&page])).outcome;
        (outcome != expected).then(|| format!("{found} against {claimed}: {outcome}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn amounts_are_compared_across_scales_units_and_bounds() {
    assert_all(
        "The total came to _ overall.",
        &[
            ("$7,300,000", "$7.3 million", Yes),
            ("$7.3M", "7.3 million dollars", Yes),
            ("$7,312,450", "$7.3m", Yes),
            ("$7.3bn", "$7.3 million", No),
            ("€7.3 million", "$7.3 million", Unsure),
            ("$7.3 million", "more than $8 million", No),
            ("$7.3 million", "at least $7.3 million", Yes),
            ("more than 900", "over 800", Yes),
            ("more than 900", "950", Unsure),
            ("more than 900", "fewer than 500", No),
            ("more than 900", ">800", Yes),
            ("900", "> 950", No),
            ("900", ">= 900", Yes),
            ("900", "≤950", Yes),
            ("<900", "950", No),
            ("900", "800+", Yes),
            ("900", "800 or more", Yes),
            ("$7.3 million", "$7 million or less", No),
            ("900", "950 or fewer", Yes),
            ("104", "~100", Yes),
            ("nearly 900", "at least 900", Unsure),
            ("2,400 metres", "2.4 km", Yes),
            ("16.1 km", "10 miles", Yes),
            ("2,400 metres", "2.4 miles", No),
            ("seventy-two", "72", Yes),
            ("two million", "2,000,000", Yes),
            ("nine", "ninety", No),
            ("104", "about 100", Yes),
            ("7410", "7140", No),
            ("104", "100", Unsure),
            ("12 per cent", "12%", Yes),
            ("-5%", "5%", No),
            ("7,300", "7.3 million", Unsure),
        ],
    );
}

#[test]
fn dates_are_compared_as_periods() {
    assert_all(
        "The mill opened _ at dawn.",
        &[
            ("on 4 April 2019", "on April 4, 2019", Yes),
            ("on 2019-04-04", "in Q2 2019", Yes),
            ("on 4 April 2019", "in the first quarter of 2019", No),
            ("on 4 April", "in the first quarter", No),
            ("on 4 April", "in the second quarter of 2019", Unsure),
            ("on 30 June 2019", "in the first half of 2019", Yes),
            ("on 4 April 2019", "by 4 April 2019", Yes),
            ("on 4 April 2019", "before 4 April 2019", No),
            ("on 4 Sept. 2019", "after August 2019", Yes),
            ("in 2019", "on 4 April 2019", Unsure),
            ("in 1952", "in the 1950s", Yes),
            ("in 1952", "in the late 1950s", No),
            ("in 1852", "in the 19th century", Yes),
            ("in 44 BC", "in the first century BC", Yes),
            ("in 1952", "between 1950 and 1955", Yes),
            ("in 1952", "from 1950 to 1955", Unsure),
            ("in 1950–55", "in 1952", Unsure),
        ],
    );
}

#[test]
fn another_time_refutes_only_what_can_happen_once() {
    assert_all("Orlin won the cup _.", &[("in 2016", "in 2019", Unsure)]);
    assert_all(
        "The ferry carried _.",
        &[
            ("400 cars in 2016", "500 cars in 2019", Unsure),
            ("400 cars in 2016", "400 cars in 2019", Unsure),
            ("400 cars in 2016", "500 cars in 2016", No),
        ],
    );
}

#[test]
fn a_passage_on_another_version_is_not_read() {
    assert_all(
        "Kestrel _ added tabs.",
        &[("2.4", "2.5", Unsure), ("2.41", "2.4", Unsure), ("2.4", "2.4", Yes)],
    );
}

#[test]
fn each_entry_of_a_changelog_belongs_to_its_own_release() {
    let log = "# 1.2.1\n\nNothing new in this one.\n\n# 1.2.0\n\nKestrel added tabs.";
    let outcomes = ["1.2.1", "1.2.0", "1.3.0"].map(|version| {
        let output = ballot(&mut court(&format!("{version} and Kestrel added tabs."), &[log]));
        output.public_reasoning_trace.iter().any(|it| it.finding.contains("added tabs"))
    });
    assert_eq!(outcomes, [false, true, false]);
    assert_all("Kestrel _ added tabs.", &[("2.4.1", "2.4.0", Unsure)]);
}

#[test]
fn a_ballot_says_what_code_compared() {
    let output = ballot(&mut court("It cost over $9 million.", &["It cost $7.3M."]));
    let finding = &output.public_reasoning_trace[0].finding;
    assert!(finding.ends_with(r#"Its "$7.3M" does not fit "over $9 million"."#), "{finding}");
}

#[test]
fn a_figure_that_is_written_otherwise_does_not_hide_what_else_is_wrong() {
    let page = "The mill paid $7,300,000 to Arvo.";
    for (payee, expected) in [("Arvo", Yes), ("Tarn", No)] {
        let statement = format!("The mill paid $7.3 million to {payee}.");
        assert_eq!(ballot(&mut court(&statement, &[page])).outcome, expected);
    }
}
