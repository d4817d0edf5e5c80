use crate::{found, statements};

#[test]
fn words_that_can_mean_one_thing_are_replaced() {
    for (draft, last) in [
        ("The Tarn Mill opened in 1931. It has two wheels.", "The Tarn Mill has two wheels."),
        ("The Tarn Mill opened in 1931. Its wheel is oak.", "The Tarn Mill's wheel is oak."),
        ("Ada Voss was born in Cork. She died in 1934.", "Ada Voss died in 1934."),
        ("Two wheels were added in 1931. They were made of oak.", "Two wheels were made of oak."),
        (
            "The Tarn Mill opened in 1931. Floods came in 1940. The mill shut in 1960.",
            "The Tarn Mill shut in 1960.",
        ),
        ("Arvo Inc. sells paint. We employ 900 people.", "Arvo Inc. employs 900 people."),
        ("Arvo Paints opened in 1990. The company has 900 staff.", "Arvo Paints has 900 staff."),
        (
            "The mill opened in 1931. However, the school opened the following year.",
            "The school opened in 1932.",
        ),
        (
            "Arvo opened in 1990. Its report came late and named 4 banks.",
            "Arvo's report named 4 banks.",
        ),
        (
            "The mill opened in 1931. It is hard to reach the wheel.",
            "It is hard to reach the wheel.",
        ),
    ] {
        assert_eq!(statements(draft).last().unwrap(), last);
        assert_eq!(found(draft).open, [], "{draft}");
    }
}

#[test]
fn words_that_can_mean_two_things_are_left_for_a_model() {
    for (draft, answer, resolved) in [
        (
            "The council approved the bridge. It opened in 1931.",
            "the bridge",
            "The bridge opened in 1931.",
        ),
        (
            "Ada Voss hired Ilse Brell. Her salary was $900.",
            "\"Ilse Brell\".",
            "Ilse Brell's salary was $900.",
        ),
        (
            "Jon Aske's aunt ran a school. In 1931, she retired.",
            "Jon Aske's aunt",
            "In 1931, Jon Aske's aunt retired.",
        ),
    ] {
        let found = found(draft);
        let [open] = &found.open[..] else { panic!("{draft}: {found:?}") };
        assert!(draft.ends_with(&found.review.claims[open.claim].statement));
        assert_eq!(open.statement(answer).unwrap(), resolved);
    }
}

#[test]
fn an_answer_that_is_not_in_the_nearby_text_is_not_used() {
    let found =
        found("Arvo Paints paid $4 million. The council approved the bridge. It opened in 1931.");
    for answer in ["", "it", "the tunnel", "the bridge of 1932", "Arvo Paints", "{}"] {
        assert_eq!(found.open[0].statement(answer), None, "{answer}");
    }
}

#[test]
fn no_rule_guesses_where_a_second_thing_could_be_meant() {
    for (draft, last) in [
        ("Ada Voss was born in Cork.", "It is a city of 200,000."),
        ("The Tarn Tower is in Cork.", "It has a population of 200,000."),
        ("Ada Voss worked with Aske.", "He designed the mill in 1931."),
        ("Jon Aske married Ada in 1895.", "She won a prize in 1911."),
        ("Jon Aske died in 1966.", "Aske bought Arvo in 2006."),
        ("The war began in 1939, long after the truce of 1918.", "The following year, Tarn fell."),
        (
            "The mill opened in 1931. Ten years later it burned.",
            "That year the town built a school.",
        ),
        (
            "The Tarn Bridge opened in 1937. A new bridge was built in 2013.",
            "The bridge cost $6 million.",
        ),
    ] {
        assert_eq!(statements(&format!("{draft} {last}")).last().unwrap(), last);
    }
}

#[test]
fn a_noun_does_not_become_a_name_that_may_be_something_else() {
    for (draft, last) in [
        (
            "The Tarn Harbour Board is suing Arvo. The company lost $4 million.",
            "The company lost $4 million.",
        ),
        (
            "The Brake System uses oil. A fault stops the brake system. The system was built in 1990.",
            "The system was built in 1990.",
        ),
    ] {
        assert_eq!(statements(draft).last().unwrap(), last);
    }
}
