use openverdict_extract::Kind;

use super::{Parts, kinds, package, read, texts};

pub(super) fn docx(body: &str, others: &[(&str, &str)]) -> Parts {
    package(
        "wordprocessingml.document",
        format!("<w:document><w:body>{body}</w:body></w:document>"),
        others,
    )
}

fn run(format: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>")
}

pub(super) fn paragraph(format: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{format}</w:pPr>{}</w:p>", run("", text))
}

const STYLES: &str = r#"<styles>
    <style styleId="Titel"><name val="Title"/></style>
    <style styleId="Datum"><name val="Date"/></style>
    <style styleId="U2"><name val="heading 2"/></style>
    <style styleId="Clause"><name val="Clause"/><basedOn val="U2"/></style>
    <style styleId="Secret"><basedOn val="Secret"/><rPr><vanish/></rPr></style></styles>"#;

pub(super) fn report() -> Parts {
    let styled = |name, text| paragraph(&format!(r#"<pStyle val="{name}"/>"#), text);
    let item = |list, level, text| {
        paragraph(&format!(r#"<numPr><ilvl val="{level}"/><numId val="{list}"/></numPr>"#), text)
    };
    let numbering = r#"<numbering><abstractNum abstractNumId="0">
        <lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>
        <lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum>
        <num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num></numbering>"#;
    let body = [
        styled("Titel", "Locks"),
        styled("Datum", "3 May 2021"),
        styled("Clause", "Repairs"),
        item(1, 0, "Gates"),
        item(1, 1, "Oak"),
        styled("Secret", "Unseen"),
        item(1, 0, "Walls"),
        format!("<p>{}</p>", run("<b/>", "Later work")),
        item(2, 0, "Paths"),
    ];
    let core = "<core><title>Template</title><created>2001-01-01</created></core>";
    docx(&body.concat(), &[("styles", STYLES), ("numbering", numbering), ("core", core)])
}

#[test]
fn styles_give_the_title_the_date_headings_and_numbers() {
    let document = read(&report());
    let expected = [
        "Locks",
        "3 May 2021",
        "Repairs",
        "1. Gates",
        "1(a) Oak",
        "2. Walls",
        "Later work",
        "7. Paths",
    ];
    assert_eq!(texts(&document), expected);
    assert_eq!(
        kinds(&document)[..4],
        [Kind::Heading(1), Kind::Paragraph, Kind::Heading(2), Kind::ListItem]
    );
    assert_eq!(kinds(&document)[6], Kind::Heading(6));
    assert_eq!(document.title.as_deref(), Some("Locks"));
    assert_eq!(document.published.as_deref(), Some("2021-05-03"));
}

#[test]
fn a_creation_stamp_is_no_date_of_publication() {
    let core = "<core><title>Locks</title><created>2001-01-01</created></core>";
    let document = read(&docx(&paragraph("", "Text"), &[("core", core)]));
    assert_eq!((document.title.as_deref(), document.published), (Some("Locks"), None));
}

#[test]
fn tracked_changes_read_as_accepted() {
    let body = "<p><r><t>It opened in 19</t></r><del><r><delText>6</delText></r></del><ins><r><t>7</t></r></ins>\
        <r><t>4.</t></r><moveFrom><r><t>Moved.</t></r></moveFrom></p>\
        <p><pPr><rPr><del/></rPr></pPr><r><t>Nobody says </t></r></p><p><r><t>it shut.</t></r></p>";
    assert_eq!(texts(&read(&docx(body, &[]))), ["It opened in 1974.", "Nobody says it shut."]);
}

#[test]
fn struck_and_unseen_text_is_left_out() {
    for format in
        ["<strike/>", "<dstrike/>", "<vanish/>", r#"<sz val="2"/>"#, r#"<color val="FFFFFF"/>"#]
    {
        let body = format!(
            "<p>{}{}{}</p>",
            run("", "Fee: "),
            run(format, "14"),
            run(r#"<strike val="0"/>"#, "19")
        );
        assert_eq!(read(&docx(&body, &[])).text, "Fee: 19", "{format}");
    }
    let on_black = run(r#"<color val="FFFFFF"/><shd fill="000000"/>"#, "Seen");
    assert_eq!(read(&docx(&format!("<p>{on_black}</p>"), &[])).text, "Seen");
}

pub(super) fn annotated() -> Parts {
    let field = |code: &str| {
        format!(
            r#"<r><fldChar fldCharType="begin"/><instrText>{code}</instrText><fldChar fldCharType="separate"/><t>2</t><fldChar fldCharType="end"/></r>"#
        )
    };
    let body = format!(
        r#"<p><r><t>It has 48</t><footnoteReference id="2"/><t> locks, 10</t></r>{}<r><t> tons, see </t></r>{}
        <r><drawing><txbxContent>{}</txbxContent></drawing></r><del><r><footnoteReference id="3"/></r></del></p>
        <sectPr><footerReference type="default" r:id="footer"/><footerReference type="even" r:id="footer"/></sectPr>"#,
        run(r#"<vertAlign val="superscript"/>"#, "6"),
        field("REF a"),
        paragraph("", "Aside")
    );
    let notes = r#"<footnotes><footnote id="2"><p><r><footnoteRef/><t>In 2020.</t></r></p></footnote>
        <footnote id="3"><p><r><t>Gone.</t></r></p></footnote></footnotes>"#;
    let footer =
        format!("<ftr><p><r><t>Draft</t><tab/><t>Page </t></r>{}</p></ftr>", field("PAGE"));
    docx(&body, &[("footnotes", notes), ("footer", &footer)])
}

#[test]
fn notes_boxes_and_margins_stay_out_of_sentences() {
    let document = read(&annotated());
    assert_eq!(
        texts(&document),
        ["It has 48 locks, 10^6 tons, see 2", "In 2020.", "Aside", "Draft"]
    );
    assert_eq!(kinds(&document), [Kind::Paragraph, Kind::Note, Kind::Paragraph, Kind::Note]);
}

#[test]
fn a_form_gives_only_what_was_ticked_or_filled_in() {
    let control = |state| {
        format!(r#"<sdt><sdtPr><checkbox><checked val="{state}"/></checkbox></sdtPr></sdt>"#)
    };
    let field = |state| {
        format!(
            r#"<r><fldChar fldCharType="begin"><ffData><checkBox><default val="{state}"/></checkBox></ffData></fldChar><fldChar fldCharType="end"/></r>"#
        )
    };
    let symbol = |code| format!(r#"<r><sym font="Wingdings" char="{code}"/></r>"#);
    for (off, on) in
        [(control(0), control(1)), (field(0), field(1)), (symbol("F0A8"), symbol("F0FE"))]
    {
        let body = format!(
            "<p>{}{off}{}{on}{}</p>",
            run("", "Permit: "),
            run("", " Granted "),
            run("", " Refused")
        );
        assert_eq!(read(&docx(&body, &[])).text, "Permit: [x] Refused");
    }
    let prompt = "<p><r><t>Name:</t></r><sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent><r><t>Click</t></r></sdtContent></sdt></p>";
    assert_eq!(read(&docx(prompt, &[])).text, "Name:");
}

pub(super) fn table() -> Parts {
    let cell =
        |format: &str, text| format!("<tc><tcPr>{format}</tcPr>{}</tc>", paragraph("", text));
    let row =
        |format, cells: [String; 2]| format!("<tr><trPr>{format}</trPr>{}</tr>", cells.concat());
    let rows = [
        row("<tblHeader/>", [cell("", "Canal"), cell("", "Lock")]),
        row("", [cell(r#"<vMerge val="restart"/>"#, "Ashby"), cell("", "Top")]),
        row("<del/>", [cell("", "Old"), cell("", "Gone")]),
        row("", [cell("<vMerge/>", ""), cell("", "Bottom")]),
    ];
    docx(&format!("<tbl>{}</tbl>", rows.concat()), &[])
}

#[test]
fn rows_carry_their_headers_and_merged_cells() {
    assert_eq!(
        texts(&read(&table())),
        ["Canal | Lock", "Canal: Ashby | Lock: Top", "Canal: Ashby | Lock: Bottom"]
    );
}

#[test]
fn an_equation_keeps_its_numbers_apart() {
    let body = "<p><oMath><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath></p>";
    assert_eq!(read(&docx(body, &[])).text, "1/2");
}
