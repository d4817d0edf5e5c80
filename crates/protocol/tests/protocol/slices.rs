use openverdict_protocol::{
    corpus::PassageTree,
    slice::{Location, Passage, Shown, Slice, Span},
    versions::QuoteFold,
};
use proptest::prelude::*;

use crate::seeded;

fn passage(text: &str, page: u32, continues: bool) -> Passage {
    let location = Location { page: Some(page), ..Location::default() };
    Passage { text: text.into(), location, continues }
}

fn cut(document: &[Passage], from: u32, limit: u32) -> Slice {
    let total = document.iter().map(|it| it.text.chars().count() as u32).sum();
    Slice::cut(document.iter().cloned(), total, Span { from, limit })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_slice_answers_its_span_and_is_proved_only_in_its_place(
        parts in prop::collection::vec((1..=300usize, prop::bool::weighted(0.8)), 1..70),
        from in 0..12_000u32,
        limit in prop::sample::select(vec![1, 500, 4_000]),
    ) {
        let document: Vec<_> = parts.iter().map(|&(chars, continues)| passage(&"é".repeat(chars), 1, continues)).collect();
        let slice = cut(&document, from, limit);
        prop_assert!(slice.answers(Span { from, limit }), "{slice:?}");
        let tree = PassageTree::new(b"file", document.into_iter(), slice.total_chars);
        let (commitment, proved) = (tree.commitment(), tree.prove(slice));
        prop_assert!(commitment.holds(&proved));
        let moved = [Slice { first: proved.first + 1, ..proved.clone() }, Slice { from: proved.from + 1, ..proved }];
        prop_assert!(moved.iter().all(|it| !commitment.holds(it) && !tree.has(it)));
    }
}

#[test]
fn a_slice_starts_with_its_sentence() {
    let document = [
        passage("It sat for a week. ", 1, false),
        passage("It found no evidence that ", 1, false),
        passage("the clerk lied.", 2, true),
    ];
    let span = Span { from: 50, limit: 4_000 };
    assert_eq!(
        cut(&document, span.from, span.limit).text(),
        "It found no evidence that the clerk lied."
    );
    let half =
        Slice { first: 2, from: 45, total_chars: 60, passages: document[2..].into(), proof: None };
    assert!(!half.answers(span));
}

#[test]
fn a_quote_is_located_where_it_starts_and_cannot_bridge_what_was_not_shown() {
    let document = [
        passage("The toll was ", 1, false),
        passage("never ", 2, false),
        passage("raised again.", 3, false),
    ];
    let [first, middle, last] = [0, 13, 19].map(|from| cut(&document, from, 1));
    let page = |shown: &Shown, quote| shown.locate(QuoteFold::V1, quote).and_then(|it| it.page);
    let mut shown = Shown::from_iter([&first, &last]);
    assert_eq!([page(&shown, "toll was raised"), page(&shown, "raised again")], [None, Some(3)]);
    shown.add(&middle);
    assert_eq!(page(&shown, "toll was never raised"), Some(1));
}
