mod clutter;
mod forms;
mod fuzz;
mod marks;
mod prose;
mod tables;

use openverdict_extract::{Document, Error, Kind, extract, replay};

/// The text on which both versions agree.
pub(crate) fn text_of(source: impl AsRef<[u8]>, media_type: &str) -> String {
    let text = crate::text_of(&source, media_type);
    assert_eq!(first_version(source, media_type).text, text);
    text
}

pub(crate) fn page_text(source: impl AsRef<[u8]>) -> String {
    text_of(source, "text/html")
}

pub(crate) fn first_version(source: impl AsRef<[u8]>, media_type: &str) -> Document {
    let id = match media_type {
        "text/markdown" => "markdown-v1",
        "text/plain" => "text-v1",
        _ => "html-v1",
    };
    replay(id, source.as_ref(), media_type).unwrap()
}

fn blocks(source: &str, media_type: &str) -> Vec<(Kind, String)> {
    let document = extract(source.as_bytes(), media_type).unwrap();
    document.texts().map(|(block, text)| (block.kind, text.trim_end().into())).collect()
}

/// Each page reads as its text, in which `¶` parts the blocks.
#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    for (page, text) in cases {
        assert_eq!(crate::page_text(page).replace("\n\n", " ¶ "), *text, "{page}");
    }
}

#[test]
fn blocks_become_paragraphs_and_inline_markup_vanishes() {
    let page = "<title> The \n bridge </title><h1>Opened</h1><p>It is <b>ve</b>ry\r\n  long &amp; \
        caf&eacute;&nbsp;lined.<ul><li>one<li>two</ul><pre>a  b\nc</pre>";
    let document = extract(page.as_bytes(), "TEXT/HTML").unwrap();
    assert_eq!(document.title.as_deref(), Some("The bridge"));
    assert_eq!(document.text, "Opened\n\nIt is very long & café lined.\n\none\n\ntwo\n\na b\nc");
}

#[test]
fn a_meta_charset_decodes_the_page() {
    let declarations: [&[u8]; 2] = [
        b"<meta charset=\"shift_jis\">",
        b"<!-- <meta charset=koi8-r> --><meta http-equiv=Content-Type content='text/html; charset=sjis'>",
    ];
    for declaration in declarations {
        assert_eq!(page_text([declaration, b"\x93\xFA\x96\x7B"].concat()), "日本");
    }
}

#[test]
fn a_byte_order_mark_beats_the_header_which_beats_the_meta() {
    let latin = "text/html; Charset=\"ISO-8859-1\"";
    assert_eq!(text_of(b"<meta charset=utf-8>caf\xE9", latin), "café");
    assert_eq!(text_of("\u{feff}café", latin), "café");
    assert_eq!(page_text("<meta charset=utf-16>café"), "café");
}

#[test]
fn cells_and_lines_stay_apart_and_words_stay_whole() {
    let table = "<table><tr><td>2</td><td>1</td><tr><td><td>3</table>";
    assert_eq!(first_version(table, "text/html").text, "2 | 1\n\n| 3");
    assert_eq!(crate::page_text(table), "2 | 1\n\n3");
    assert_eq!(page_text("x<br>y"), "x\ny");
    assert_eq!(page_text("re<wbr>port re&shy;port"), "report report");
    assert_eq!(page_text("<span style='display:block'>2</span>1"), "2 1");
}

#[test]
fn cells_outside_a_table_stay_apart() {
    assert_eq!(page_text("<td>2</td><td>1</td>"), "2 1");
}

#[test]
fn raised_and_lowered_digits_make_no_new_number() {
    let page = "10<sup>2</sup> 10<sup>-3</sup>4 1<sup>st</sup> H<sub>2</sub>O 101<sub>2</sub>";
    assert_eq!(page_text(page), "10^2 10^-3 4 1st H2O 101_2");
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    assert_eq!(page_text("<div>".repeat(1000) + "deep"), "deep");
}

#[test]
fn pages_that_would_take_more_than_linear_work_are_refused() {
    let attributes = |count| (0..count).map(|n| format!(" a{n}")).collect::<String>();
    let formatting: String = (0..300).map(|n| format!("<b id={n}>")).collect();
    let bulky = format!("<b title={}>x</b>", "x".repeat(16_000));
    let pages = [
        "<div>".repeat(1_000_000),
        format!("<p{}>x", attributes(2000)),
        format!("<!--{}-->x", " x".repeat(200_000)),
        (0..2000).map(|n| format!("<body a{n}>x")).collect(),
        format!("<p>{formatting}{}", "<p>x".repeat(100_000)),
        format!("<style>{}</style>{}", "a b{top:0}".repeat(10_000), bulky.repeat(100)),
    ];
    for page in pages {
        for id in ["html-v1", "html-v2"] {
            let outcome = replay(id, page.as_bytes(), "text/html").map(drop);
            assert!(matches!(outcome, Err(Error::TooComplex(_))), "{}: {outcome:?}", &page[..20]);
        }
    }
}

#[test]
fn a_long_page_is_read_whole() {
    let text = page_text("<p class=x>日本 &lt;語&gt;</p>\r\n".repeat(20_000));
    assert_eq!(text, vec!["日本 <語>"; 20_000].join("\n\n"));
}

#[test]
fn misnested_markup_is_mended_as_in_a_browser() {
    let pages = [
        "<b>one<p>two</b>three</p>four",
        "<a href=x>one<div>two<a href=y>three</div>four",
        "<table>one<b>two</b><tr><td>three</td>four</table>",
        "one<!-- x -->two<template><p>no</template><body class=a><body id=b>three",
        "<p><i>one<p>two<svg><title>no</title><text>three</text></svg>",
    ];
    for page in pages {
        page_text(page);
    }
}

#[test]
fn a_broken_selector_hides_nothing() {
    let page = "<style>@charset 'x'; .menu&gt; a{display:none} i{display:none}</style>\
        <p>Seen in <a href=x>Orlando</a><i>no</i>";
    assert_eq!(crate::page_text(page), "Seen in Orlando");
    assert_eq!(first_version(page, "text/html").text, "Seen in");
}
