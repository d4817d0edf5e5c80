use openverdict_extract::{Error, Kind, extract};

use super::{assert_reads, blocks};
use crate::{page_text, text_of};

fn published(source: &str, media_type: &str) -> Option<String> {
    extract(source.as_bytes(), media_type).unwrap().published
}

#[test]
fn headings_and_items_are_blocks_of_their_kind() {
    let expected = [
        (Kind::Heading(1), "Locks".into()),
        (Kind::Heading(2), "Ashby".into()),
        (Kind::Paragraph, "It opened in 1902 and closed again in 1961.".into()),
        (Kind::ListItem, "3. Gates".into()),
    ];
    let sources = [
        (
            "text/html",
            "<h1>Locks</h1><h2>Ashby</h2>It opened in 1902 and closed\nagain in 1961.<ol start=3><li>Gates",
        ),
        (
            "text/markdown",
            "# Locks\n## Ashby\nIt opened in 1902 and closed\nagain in 1961.\n\n3. Gates",
        ),
        (
            "text/plain",
            "Locks\n=====\nAshby\n-----\nIt opened in 1902 and closed\nagain in 1961.\n\n3. Gates",
        ),
    ];
    for (media_type, source) in sources {
        assert_eq!(blocks(source, media_type), expected, "{media_type}");
        assert_eq!(extract(source.as_bytes(), media_type).unwrap().title.unwrap(), "Locks");
    }
    assert_reads(&[("<dl><dt>Opened<dd>1902</dl>", "Opened: 1902")]);
}

#[test]
fn the_stated_date_of_publication_is_found() {
    let pages = [
        "<meta property=article:published_time content=2020-03-21T23:00:00-05:00>",
        "<meta name=pubdate content=20200321>",
        "<meta name=date content='Sat Mar 21 09:00:00 EST 2020'>",
        r#"<script type=application/ld+json>{"@graph":[{"datePublished":"2020-03-21"}]}</script>"#,
        "<p>By Ada | <time datetime=2020-03-21>Saturday</time>",
        "<p>Posted by May Lind on March 21st, 2020",
    ];
    for page in pages {
        assert_eq!(
            published(&format!("{page}<p>Text"), "text/html").as_deref(),
            Some("2020-03-21"),
            "{page}"
        );
    }
    assert_eq!(published("Published: 21 March 2020\n\nText", "text/plain").unwrap(), "2020-03-21");
}

#[test]
fn other_dates_are_not_taken_for_it() {
    let pages = [
        "<meta property=article:modified_time content=2020-03-21>",
        "<meta name=date content=05/08/2014>",
        "<meta name=date content=2020-02-30>",
        "<p>The lock opened on <time datetime=1902-03-21>21 March</time> of that year.",
        "<p>Updated <time datetime=2020-03-21>today</time>",
        "<p>Published on 21 March 1902, the book sold well.",
        "<h1>Dam</h1><p>Lead.<div id=comments><time pubdate datetime=2020-03-21>Then</time></div>",
        "<meta name=date content=2001-10-29><body class=mediawiki>",
    ];
    for page in pages {
        assert_eq!(published(&format!("{page}<p>Text"), "text/html"), None, "{page}");
    }
}

#[test]
fn front_matter_gives_the_title_and_date() {
    let matters = [
        "---\ntitle: 'Out: 3.8'\ndate: 2025-05-06\n---",
        "+++\ntitle = \"Out: 3.8\"\ndate = 2025-05-06\n+++",
    ];
    for matter in matters {
        let document = extract(format!("{matter}\nText").as_bytes(), "text/markdown").unwrap();
        assert_eq!(document.title.unwrap(), "Out: 3.8");
        assert_eq!(document.published.unwrap(), "2025-05-06");
        assert_eq!(document.text, "Out: 3.8\n\nText");
    }
    assert_eq!(text_of("---\n\nOnly prose\n\n---\nText", "text/markdown"), "Only prose\n\nText");
}

#[test]
fn a_sentence_stays_whole_across_a_printed_page() {
    let start = "After a long inquiry into the accident, the board found no evidence that";
    let end = "Vasklin falsified the log.";
    let page = format!("<p>{start}<p>4<hr style=page-break-after:always><p>Report<p>{end}");
    let text = format!("{start} {end}\n\n4\n\nReport");
    assert_eq!(page_text(page), text);
    assert_eq!(text_of(format!("{start}\n\n4\n\u{c}Report\n\n{end}"), "text/plain"), text);
    assert_reads(&[(&format!("<p>{start}<p>4<p>{end}"), &format!("{start} ¶ 4 ¶ {end}"))]);
}

#[test]
fn lines_that_were_not_wrapped_stay_apart() {
    let text = "From: Ada Lind of the harbour office <ada@example.org>\nSubject: The ferry.";
    assert_eq!(text_of(text, "text/plain"), text);
}

#[test]
fn an_encoding_that_is_not_declared_is_recognised() {
    for (text, encoding) in [
        ("The café’s toll is £3.", encoding_rs::WINDOWS_1252),
        ("Мост открыли в 1931 году.", encoding_rs::WINDOWS_1251),
        ("橋は一九三一年に開通しました。", encoding_rs::SHIFT_JIS),
    ] {
        assert_eq!(text_of(encoding.encode(text).0, "text/plain"), text);
    }
    assert_eq!(page_text("<meta charset=gb2312>日本"), "日本");
    let binary: Vec<u8> = (0..=255).cycle().take(2000).collect();
    assert!(matches!(extract(&binary, "text/plain"), Err(Error::Unreadable { .. })));
}
