use openverdict_api::NoClaim;
use openverdict_extract::extract;
use openverdict_review::{DraftError, MAX_CHARS, MAX_CLAIMS, find_claims, list_claims};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{found, statements};

#[test]
fn a_compound_sentence_is_split_and_each_part_keeps_what_it_shared() {
    for (sentence, parts) in [
        (
            "The mill opened in 1931 and has two wheels.",
            ["The mill opened in 1931.", "The mill has two wheels."],
        ),
        (
            "The mill was designed by Ada Voss and built by Arvo.",
            ["The mill was designed by Ada Voss.", "The mill was built by Arvo."],
        ),
        (
            "Arvo was founded in 1990 and acquired Tarn in 2000.",
            ["Arvo was founded in 1990.", "Arvo acquired Tarn in 2000."],
        ),
        (
            "In 2020, sales rose 5% and costs fell 2%.",
            ["In 2020, sales rose 5%.", "In 2020, costs fell 2%."],
        ),
        (
            "The mill, which opened in 1931, has two wheels.",
            ["The mill opened in 1931.", "The mill has two wheels."],
        ),
        (
            "In Tarn, prices fell to 4% and wages rose by 3%.",
            ["In Tarn, prices fell to 4%.", "In Tarn, wages rose by 3%."],
        ),
        (
            "The mill closed in 1960; the school opened in 1962.",
            ["The mill closed in 1960.", "The school opened in 1962."],
        ),
    ] {
        assert_eq!(statements(sentence), parts);
    }
}

#[test]
fn a_sentence_stays_whole_where_a_split_would_change_it() {
    for sentence in [
        "Ada Voss said that the mill opened in 1931 and closed in 1960.",
        "Ada Voss designed and built the mill in 1931.",
        "Arvo held $4 million in cash and restricted cash.",
        "The mill sells flour, oats, and bread made in Tarn.",
        "The mill closes if the river rises and the wheel stops.",
        "Arvo opened 47 shops and closed 12.",
        "The mill is on a hill and reached by a lane.",
        "Ada Voss sold her trademark of the name to Arvo.",
        "Arvo answered the court's request for further information.",
        "A mill's wheel may include oak paddles.",
        "Quarterly Sales Rose to $4.1 Million",
        "Many people believe the mill is haunted and the wheel was stolen.",
        "According to the suit, Arvo dumped waste and the mayor took a bribe.",
        "No pupil passed the exam and received a prize.",
        "Aske was accused of stealing $1m and lied to police.",
        "Copyright lasts 70 years after an author's death.",
        "Die Mühle wurde am 3. Mai 1931 eröffnet.",
        "Fleet sales -- cars sold to firms and towns -- began to rise.",
        "Tax cut sales by 2% and net profit by 3% based on last year.",
        "Dr. A. B. Voss of Arvo Inc. paid $3.5 million for No. 7 on Jan. 4.",
        "The report came from Robert P. Orlin in the U.S. Senate.",
        "Ada Voss (7 May 1867 - 4 July 1934) was a chemist.",
        "Die Mühle wurde im Jahr 1931 eröffnet.",
    ] {
        assert_eq!(statements(sentence), [sentence]);
    }
}

#[test]
fn what_is_no_claim_is_listed_with_its_reason() {
    use NoClaim::*;
    for (sentence, reason) in [
        ("I think the mill is lovely.", Opinion),
        ("It is the most beautiful mill in the land.", Opinion),
        ("Prices will rise by 2030.", Forecast),
        ("Despite the flood, we believe the mill is well placed to grow.", Opinion),
        ("The 2020 accounts can be found at www.example.org.", Boilerplate),
        ("Our unrivalled craft keeps us ahead of the field.", Opinion),
        ("Arvo and its units are hereinafter called the Group.", Boilerplate),
        ("Everyone should see it.", Advice),
        ("Visit on a dry day.", Advice),
        ("Did it open in 1931?", Question),
        ("© 2024 Tarn Gazette Ltd.", Boilerplate),
        ("Copyright 2024 Tarn Gazette.", Boilerplate),
        ("By Ada Voss", Boilerplate),
        ("mill check --wheels is 2", Fragment),
        ("The table below has sales for 2020.", Boilerplate),
        ("Page 1 of 15", Fragment),
        ("This means a lot.", Vague),
        ("“We are one of those.”", Quotation),
        ("“We need action now,” said Ada Voss.", Quotation),
        ("TARN, Calif.", Fragment),
    ] {
        let review = found(&format!("The Great Mill opened in May 1931.\n\n{sentence}")).review;
        let passed: Vec<_> =
            review.passed_over.iter().map(|it| (&*it.place.text, it.reason)).collect();
        assert_eq!((review.claims.len(), &passed[..]), (1, &[(sentence, reason)][..]));
    }
}

#[test]
fn headlines_items_and_rows_are_claims_under_what_opens_them() {
    let draft = "# Arvo cuts 400 jobs in Tarn\n\nArvo has plants in:\n\n- Cork\n\n## Staff\n\n| Year | Bakers |\n|---|---|\n| 2020 | 14 |";
    let found = statements(draft);
    assert_eq!(found[..2], ["Arvo cuts 400 jobs in Tarn", "Arvo has plants in: Cork"]);
    assert_eq!(found[2..], ["Staff: Year: 2020 | Bakers: 14"]);
    assert_eq!(
        statements(&draft.replace("## Staff", "## 900 staff"))[2],
        "Year: 2020 | Bakers: 14"
    );
}

#[test]
fn a_contracted_pronoun_is_replaced_too() {
    assert_eq!(
        statements("The mill opened in 1931. It's 40 metres tall.")[1],
        "The mill is 40 metres tall."
    );
}

#[test]
fn a_heading_with_its_years_is_a_claim() {
    assert_eq!(
        statements("## The Tarn War (1607-1612)\n\n## Later years"),
        ["The Tarn War (1607-1612)"]
    );
}

#[test]
fn an_item_that_is_only_alleged_or_supposed_keeps_the_line_that_says_so() {
    for lead in ["The suit alleges that", "If the bill passes", "These statements are false"] {
        let found = statements(&format!("{lead}:\n\n- The mayor took a bribe."));
        assert_eq!(found, [format!("{lead}: The mayor took a bribe.")]);
    }
    assert_eq!(
        statements("Key facts:\n\n- The mill opened in 1931."),
        ["The mill opened in 1931."]
    );
}

#[test]
fn a_wrapped_item_is_one_claim_and_a_dateline_is_no_part_of_one() {
    let text = "Tarn – The mill shut in 1960.\n\n• Sales of $4 million and Profit of\n  $2 million\n\nCork   753   24.5 %";
    let found =
        find_claims("", &extract(text.as_bytes(), "text/plain").unwrap()).unwrap().review.claims;
    assert_eq!(
        [&found[0].statement, &found[1].statement],
        ["The mill shut in 1960.", "Sales of $4 million and Profit of $2 million"]
    );
    assert_eq!(found[2].statement, "Cork 753 24.5 %");
}

#[test]
fn typed_bullets_in_capitals_are_claims_though_they_wrap() {
    let text = "Arvo Results\n▪ Yearly Sales of $4 Million, and Record\n  Profit of $2 Million\n▪ Costs in Tarn Fell 5%";
    let found = find_claims("", &extract(text.as_bytes(), "text/plain").unwrap()).unwrap().review;
    assert_eq!(
        Vec::from_iter(found.claims.iter().map(|it| &it.statement)),
        ["Yearly Sales of $4 Million, and Record Profit of $2 Million", "Costs in Tarn Fell 5%"]
    );
}

#[test]
fn a_list_is_taken_as_it_stands() {
    let review = list_claims("list", "1. It is lovely and it opened\r\n\r\n- the mill shut\n")
        .unwrap()
        .review;
    assert_eq!(
        Vec::from_iter(review.claims.iter().map(|it| &it.statement)),
        ["It is lovely and it opened", "the mill shut"]
    );
    assert!(matches!(list_claims("list", "The mill shut.\nNo"), Err(DraftError::Line(2, _))));
}

#[test]
fn a_draft_with_no_claim_or_too_many_is_refused() {
    let refusal =
        |text: &str| find_claims("", &extract(text.as_bytes(), "text/plain").unwrap()).unwrap_err();
    assert_eq!(
        refusal("Why not? I love it.").to_string(),
        "it has no checkable claim (passed over: opinion, question)"
    );
    assert_eq!(refusal(&"a ".repeat(MAX_CHARS)), DraftError::TooLong);
    assert_eq!(refusal(&"The mill opened. ".repeat(MAX_CLAIMS + 1)), DraftError::TooManyClaims);
}

const WORDS: [&str; 48] = [
    "The", "the", "It", "it", "She", "her", "They", "We", "our", "mill", "company", "Ada", "Voss",
    "Voss's", "Arvo", "Inc.", "Mr", "was", "has", "opened", "opened,", "built", "said", "and",
    "but", "which", "who", "In", "in", "1931", "1931,", "1931.", "5%", "that", "year", "year.",
    "-", "é;", "“so”", "(a", "b)", "mill,", "mill:", "\n", "\n\n", "\n- ", "桥。", ",",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_place_is_in_the_draft_and_no_two_overlap(words in prop::collection::vec(prop::sample::select(&WORDS[..]), 1..40)) {
        let Ok(document) = extract(words.join(" ").as_bytes(), "text/markdown") else { return Ok(()) };
        let Ok(found) = find_claims("", &document) else { return Ok(()) };
        let review = found.review;
        let mut places: Vec<_> = review.claims.iter().map(|it| &it.place).chain(review.passed_over.iter().map(|it| &it.place)).collect();
        places.sort_by_key(|it| (it.block, it.start));
        let mut end = (0, 0);
        for place in places {
            let length = place.text.chars().count();
            let there: String = review.blocks[place.block].text.chars().skip(place.start).take(length).collect();
            prop_assert_eq!(&there, &place.text);
            prop_assert!(end <= (place.block, place.start));
            end = (place.block, place.start + length);
        }
        for open in found.open {
            prop_assert!(open.question().contains("who or what"));
            prop_assert_eq!(open.statement("Greta Orlin"), None);
        }
    }
}
