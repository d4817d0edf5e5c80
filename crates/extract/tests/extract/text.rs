use std::path::Path;

use openverdict_extract::{Error, MAX_BYTES, extract, media_type_of};

use crate::html::{first_version, text_of};

#[test]
fn in_the_first_version_markdown_loses_its_markup_and_its_hard_wraps() {
    let source = "# The *bridge*\n\nIt opened\nin [1931](https://example.org).\n\n- one\n- `two`\n\n\
        | a | b |\n|---|---|\n| 2 | 1 |\n";
    let document = first_version(source, "text/markdown");
    assert_eq!(document.title.as_deref(), Some("The bridge"));
    assert_eq!(document.text, "The bridge\n\nIt opened in 1931.\n\none\n\ntwo\n\na | b\n\n2 | 1");
}

#[test]
fn the_first_version_keeps_front_matter() {
    assert_eq!(
        first_version("---\ndate: 1931\nby: us\n---\nText", "text/markdown").text,
        "date: 1931\nby: us\n\nText"
    );
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = "# Café\n\nOne\ntwo\n\n\n \nThree\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(text_of(clean, "text/plain"), "# Café\n\nOne\ntwo\n\nThree");
    for media_type in ["text/plain", "text/markdown", "text/html"] {
        assert_eq!(text_of(&windows, media_type), text_of(clean, media_type));
        assert_eq!(text_of(&wide, media_type), text_of(clean, media_type));
    }
}

#[test]
fn no_control_character_but_the_line_feed_survives() {
    let controls: String = ('\0'..='\u{a0}').filter(|it| it.is_control()).collect();
    for media_type in ["text/plain", "text/markdown", "text/html"] {
        let text = crate::text_of(format!("a{controls}&#27;b"), media_type);
        assert!(text.chars().all(|it| it == '\n' || !it.is_control()), "{text:?}");
    }
}

#[test]
fn empty_oversized_and_foreign_documents_are_errors() {
    for media_type in ["text/plain", "text/markdown", "text/html"] {
        assert_eq!(extract(b"", media_type), Err(Error::NoText));
        assert_eq!(extract("\u{feff} \r\n\u{a0}".as_bytes(), media_type), Err(Error::NoText));
    }
    assert_eq!(extract(&vec![b'a'; MAX_BYTES + 1], "text/plain"), Err(Error::TooLarge));
    assert_eq!(extract(b"x", "image/png"), Err(Error::UnsupportedType("image/png".into())));
}

#[test]
fn extensions_are_read_in_any_case() {
    assert_eq!(media_type_of(Path::new("a/REPORT.PDF")), Some("application/pdf"));
    assert_eq!(media_type_of(Path::new("page.Htm")), Some("text/html"));
    assert_eq!(media_type_of(Path::new("photo.png")), None);
    assert_eq!(media_type_of(Path::new("md")), None);
}
