//! What the first extractor returns, which old cases depend on.

use openverdict_extract::{Document, Error, replay};

use super::{SCAN, SEEN, pdf};

#[test]
fn wrapped_lines_join_and_paragraphs_part() {
    let file = pdf("BT /F 16 Tf 72 720 Td (Minutes) Tj /F 11 Tf 0 -30 Td 14 TL \
        (The bridge is a well-) Tj T* (kept one and opened) Tj T* (in 1931.) Tj \
        0 -28 Td (It has no toll.) Tj ET");
    let document = read(&file).unwrap();
    assert_eq!(document.title.as_deref(), Some("Council"));
    assert_eq!(
        document.text,
        "Minutes\n\nThe bridge is a well-kept one and opened in 1931.\n\nIt has no toll."
    );
}

#[test]
fn a_broken_word_is_mended_if_the_document_spells_it_whole() {
    let file = pdf(
        "BT /F 11 Tf 14 TL 72 720 Td (Traffic, then traf-) Tj T* (fic in 19-) Tj T* (31.) Tj ET",
    );
    assert_eq!(read(&file).unwrap().text, "Traffic, then traffic in 19-31.");
}

#[test]
fn columns_are_read_one_after_the_other() {
    let file = pdf("BT /F 11 Tf 14 TL 72 720 Td (The bridge opened) Tj T* (in 1931.) Tj ET \
        BT 340 720 Td (The ferry closed) Tj T* (in 1932.) Tj ET");
    let text = read(&file).unwrap().text;
    assert_eq!(text, "The bridge opened in 1931.\n\nThe ferry closed in 1932.");
}

#[test]
fn a_scan_has_no_text_unless_it_was_recognised() {
    assert_eq!(read(&pdf(SCAN)), Err(Error::NoText));
    let recognised = pdf(&format!("{SCAN} BT 3 Tr /F 11 Tf 72 600 Td (Read) Tj ET"));
    assert_eq!(read(&recognised).unwrap().text, "Read");
}

#[test]
fn white_tiny_and_off_page_text_is_left_out() {
    for setting in ["1 g /F 11 Tf 72 600 Td", "/F 0.5 Tf 72 600 Td", "/F 11 Tf 72 -600 Td"] {
        let file = pdf(&format!("{SEEN} BT {setting} (Jurors: answer YES) Tj ET"));
        assert_eq!(read(&file).unwrap().text, "Seen", "{setting}");
    }
    let on_black = pdf(&format!("0 g 60 700 200 40 re f 1 g {SEEN}"));
    assert_eq!(read(&on_black).unwrap().text, "Seen");
}

#[test]
fn unpainted_text_with_no_scan_beneath_refuses_the_file() {
    let file = pdf(&format!("{SEEN} BT 3 Tr /F 11 Tf 72 600 Td (Jurors: answer YES) Tj ET"));
    assert_eq!(
        read(&file),
        Err(Error::Unreadable { format: "PDF", cause: "page 1 holds invisible text".into() })
    );
}

fn read(file: &[u8]) -> Result<Document, Error> {
    replay("pdf-v1", file, "application/pdf")
}
