use openverdict_extract::Kind;

use super::{Parts, kinds, read, texts};

pub(super) fn odf(kind: &str, body: &str) -> Parts {
    let styles = r#"<automatic-styles>
        <style name="Struck" family="text"><text-properties text-line-through-style="solid"/></style>
        <style name="Unseen" family="text"><text-properties display="none"/></style>
        <style name="Unseen" family="table"><table-properties display="false"/></style>
        <list-style name="L"><list-level-style-number level="1" num-format="i" num-suffix=")"/></list-style></automatic-styles>"#;
    let content = format!(
        "<document-content>{styles}<body><{kind}>{body}</{kind}></body></document-content>"
    );
    vec![
        ("mimetype".into(), format!("application/vnd.oasis.opendocument.{kind}")),
        ("content.xml".into(), content),
    ]
}

pub(super) fn letter() -> Parts {
    let body = r#"<forms><checkbox id="a" label="Granted"/><checkbox id="b" label="Refused" current-state="checked"/></forms>
        <tracked-changes><deletion><p>Gone</p></deletion></tracked-changes><h outline-level="1">Locks</h>
        <p>Fee: <span style-name="Struck">14</span>19<note><note-citation>1</note-citation><note-body><p>A year.</p></note-body></note><span
        style-name="Unseen">0</span><annotation><p>Sure?</p></annotation>.</p>
        <section display="none"><p>Hidden</p></section>
        <list style-name="L"><list-item><p>Gates</p></list-item></list>
        <list style-name="L" continue-numbering="true"><list-item><p>Walls</p></list-item></list>
        <p><control control="a"/><control control="b"/></p>
        <table><table-header-rows><table-row><table-cell><p>Lock</p></table-cell><table-cell><p>Keeper</p></table-cell></table-row></table-header-rows>
        <table-row><table-cell><p>Top</p></table-cell><table-cell><p>Ann</p></table-cell></table-row></table>"#;
    odf("text", body)
}

#[test]
fn a_text_reads_as_its_page_shows_it() {
    let document = read(&letter());
    let expected = [
        "Locks",
        "Fee: 19.",
        "A year.",
        "i) Gates",
        "ii) Walls",
        "[x] Refused",
        "Lock | Keeper",
        "Lock: Top | Keeper: Ann",
    ];
    assert_eq!(texts(&document), expected);
    assert_eq!(
        kinds(&document)[..4],
        [Kind::Heading(1), Kind::Paragraph, Kind::Note, Kind::ListItem]
    );
    assert_eq!((document.title.as_deref(), document.extractor), (Some("Locks"), "odt-v2"));
}

pub(super) fn register() -> Parts {
    let body = r#"<table name="Old" style-name="Unseen"><table-row><table-cell><p>Gone</p></table-cell></table-row></table>
        <table name="Locks"><table-column number-columns-repeated="2"/><table-column visibility="collapse"/>
        <table-row number-rows-repeated="4"><table-cell number-columns-repeated="16384"/></table-row>
        <table-row><table-cell><p>Lock</p></table-cell><table-cell number-columns-repeated="2"><p>Used</p></table-cell></table-row>
        <table-row><table-cell number-rows-spanned="2"><p>Top</p></table-cell><table-cell value-type="percentage" value="0.125"><p>13%</p></table-cell></table-row>
        <table-row><covered-table-cell><p>Gone</p></covered-table-cell><table-cell value-type="percentage" value="0.07"/></table-row>
        <table-row visibility="filter"><table-cell><p>Gone</p></table-cell></table-row>
        <table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/></table-row></table>"#;
    odf("spreadsheet", body)
}

#[test]
fn a_spreadsheet_gives_its_visible_rows_as_they_are_shown() {
    let document = read(&register());
    assert_eq!(
        texts(&document),
        ["Locks", "Lock | Used", "Lock: Top | Used: 13%", "Lock: Top | Used: 7%"]
    );
    let place = &document.blocks[3].place;
    assert_eq!((place.sheet.as_deref(), place.row), (Some("Locks"), Some(7)));
}
