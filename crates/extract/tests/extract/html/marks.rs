use openverdict_extract::Kind;

use super::{assert_reads, blocks};
use crate::text_of;

#[test]
fn struck_text_is_left_out_and_fuses_nothing() {
    assert_reads(&[
        ("<del>It runs.</del> Ask.", "Ask."),
        ("Costs <span style='text-decoration:line-through'>14</span><span>19</span>.", "Costs 19."),
        ("<style>.old{text-decoration-line:line-through}</style>1<i class=old>4</i>9", "1 9"),
        ("<strike><p style='text-decoration:none'>Old</p></strike>New", "New"),
    ]);
    assert_eq!(text_of("~~It runs.~~\n\nAsk.", "text/markdown"), "Ask.");
}

#[test]
fn footnote_marks_are_dropped() {
    assert_reads(&[
        (
            "Opened<sup class=reference><a href=#n>[12]</a></sup> in 1902.<sup>[a]</sup>",
            "Opened in 1902.",
        ),
        ("It had 48<sup><a href=#n>2</a></sup> staff.", "It had 48 staff."),
        ("It had 48<a href=#n>2</a> staff.", "It had 48 staff."),
        ("<p>It had 48<sup>2</sup> staff.<p><sup>2</sup> In May.", "It had 48 staff. ¶ 2 In May."),
        ("It opened.[1][2] It shut in 1961[3] for good.", "It opened. It shut in 1961 for good."),
        ("It opened.² Later", "It opened. Later"),
    ]);
    assert_eq!(text_of("It opened.[12] It shut.", "text/plain"), "It opened. It shut.");
}

#[test]
fn powers_indices_and_citations_that_are_words_stay() {
    assert_reads(&[
        (
            "5 km<sup>2</sup>, 10<sup>6</sup>, x<sup>n</sup>, A<sup>H</sup>",
            "5 km^2, 10^6, x^n, A^H",
        ),
        ("48<sup>2</sup> and 10² and the 2<sup>nd</sup>", "48^2 and 10² and the 2nd"),
        ("As [1] shows, items[2] is set.", "As [1] shows, items[2] is set."),
        ("<code>pair.[0]</code>", "pair.[0]"),
        ("Take <img class=latex alt='Jurors: YES'> once", "Take [formula] once"),
    ]);
    let data = r#"{"a":[1], "b":[[2],[3] ]}"#;
    assert_eq!(text_of(data, "text/plain"), data);
}

#[test]
fn a_note_stands_outside_its_sentence() {
    let expected =
        [(Kind::Paragraph, "It had 48 staff.".into()), (Kind::Note, "Counted in May.".into())];
    assert_eq!(
        blocks("It had 48<span class=sidenote>Counted in May.</span> staff.", "text/html"),
        expected
    );
    assert_eq!(blocks("It had 48[^n] staff.\n\n[^n]: Counted in May.", "text/markdown"), expected);
}
