use openverdict_protocol::{canonical, claim::Submission, resolution::otherwise, vote::Outcome};

fn asked(statement: &str, criteria: Option<&str>, options: &[&str]) -> Result<Submission, String> {
    let options = Vec::from_iter(options.iter().map(|&it| it.to_owned()));
    let plain = Submission::new(statement, criteria, None, &[]).unwrap();
    plain.with_options(&options).map_err(|error| error.to_string())
}

#[test]
fn ranges_may_touch_and_may_not_overlap() {
    let apart: [&[&str]; 7] = [
        &["Under 40%", "40-50%", "50% to 60%", "Over 60%"],
        &["<$90k", "$90–100k", "$100,000 or more"],
        &["0", "1", "2+"],
        &["2-1", "0-1", "0-2"],
        &["Lakers", "76ers", "49ers", "50-50"],
        &["25 bps cut", "25 bps hike"],
        &["-5 to -1", "0 to 4"],
    ];
    for options in apart {
        asked("What was it?", None, options).unwrap();
    }
    let overlapping: [&[&str]; 6] = [
        &["0-10", "5-15"],
        &["at most 10", "at least 10"],
        &["over 1.5m", "between 1 million and 2 million"],
        &["7", "5 to 9 seats"],
        &["1000", "1,000"],
        &["under 5", "under 9"],
    ];
    for options in overlapping {
        assert!(
            asked("What was it?", None, options).unwrap_err().contains("overlap"),
            "{options:?}"
        );
    }
}

#[test]
fn only_an_open_question_needs_options() {
    let is_open = |statement| asked(statement, None, &[]).unwrap().check_answerable().is_err();
    for open in [
        "Who won?",
        "Who was elected: A, B or C?",
        "In which year did it open?",
        "A vs. B, who wins?",
        "How many came",
    ] {
        assert!(is_open(open), "{open}");
    }
    for closed in [
        "Did it open?",
        "When it opened, was it free?",
        "Who Framed Roger Rabbit came out in 1988.",
        "When it rains it floods",
        "WHO declared a pandemic in 2020",
        "WHO declares a pandemic?",
    ] {
        assert!(!is_open(closed), "{closed}");
    }
}

#[test]
fn otherwise_is_read_only_where_it_names_one_outcome() {
    let read =
        |criteria, options| otherwise(&asked("Will it open?", Some(criteria), options).unwrap());
    for criteria in [
        "YES if it opens; otherwise NO.",
        "Otherwise, this market will resolve to “No”. See the list.",
        "Yes if it opens, and no otherwise.",
        "If not, NO",
    ] {
        assert_eq!(read(criteria, &[]), Some(Outcome::No), "{criteria}");
    }
    assert_eq!(
        read("Otherwise it is \"Some other\".", &["Other", "Some other"]),
        Some(Outcome::Option(2))
    );
    for criteria in [
        "Otherwise no source counts.",
        "Official or otherwise, reports count.",
        "Otherwise NO. Otherwise YES.",
        "Otherwise, if it closes, NO.",
    ] {
        assert_eq!(read(criteria, &[]), None, "{criteria}");
    }
}

#[test]
fn a_plain_statement_keeps_its_record() {
    let plain = asked("It opened.", Some("As stated."), &[]).unwrap().with_source(None).unwrap();
    assert_eq!(
        canonical::to_string(&plain),
        r#"{"resolutionCriteria":"As stated.","statement":"It opened.","urls":[],"version":1}"#
    );
}
