use openverdict_extract::{Error, VERBATIM, extract, replay};

#[test]
fn a_replay_gives_the_same_document() {
    let formats =
        [("text/html", "html-v2"), ("text/markdown", "markdown-v2"), ("text/plain", "text-v2")];
    for (media_type, id) in formats {
        let document = extract(b"<b>a</b> *b*", media_type).unwrap();
        assert_eq!(document.extractor, id);
        assert_eq!(replay(id, b"<b>a</b> *b*", media_type), Ok(document));
    }
}

#[test]
fn an_unknown_extractor_is_told_apart_from_a_wrong_one() {
    assert_eq!(
        replay("html-v9", b"a", "image/png"),
        Err(Error::UnknownExtractor("html-v9".into()))
    );
    assert_eq!(
        replay("text-v1", b"<p hidden>a", "text/html"),
        Err(Error::WrongExtractor { recorded: "text-v1", expected: "html-v1" })
    );
}

#[test]
fn verbatim_changes_nothing() {
    let text = "\u{feff}%PDF- a\r\n\tb ";
    assert_eq!(replay(VERBATIM, text.as_bytes(), "text/plain").unwrap().text, text);
    assert_eq!(replay(VERBATIM, b"\xFF", "text/plain"), Err(Error::NotUtf8));
}
