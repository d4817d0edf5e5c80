use super::{Parts, package, read, texts};

pub(super) fn xlsx(sheet: &str, others: &[(&str, &str)]) -> Parts {
    let book = r#"<workbook><sheets><sheet name="Old" state="hidden" r:id="worksheet2"/>
        <sheet name="Locks" r:id="worksheet1"/></sheets></workbook>"#;
    let (sheet, hidden) = (format!("<worksheet>{sheet}</worksheet>"), row(1, &["Unseen"]));
    let sheets = [("worksheet1", sheet.as_str()), ("worksheet2", &hidden)];
    package("spreadsheetml.sheet", book.into(), &[&sheets, others].concat())
}

fn row(number: u32, cells: &[&str]) -> String {
    let cells = cells.iter().map(|it| format!(r#"<c t="inlineStr"><is><t>{it}</t></is></c>"#));
    format!(r#"<row r="{number}">{}</row>"#, cells.collect::<String>())
}

pub(super) fn number(code: &str, value: &str) -> Parts {
    let code = code.replace('"', "&quot;").replace('<', "&lt;");
    let styles = format!(
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>"#
    );
    xlsx(&format!("<row><c><v>{value}</v></c></row>"), &[("styles", &styles)])
}

#[test]
fn numbers_read_as_the_sheet_shows_them() {
    let cases = [
        ("General", "0.30000000000000004", "0.3"),
        ("0.0%", "0.125", "12.5%"),
        ("0.00", "1.005", "1.01"),
        ("d mmmm yyyy", "27211", "1 July 1974"),
        ("yyyy-mm-dd hh:mm", "45000.75", "2023-03-15 18:00"),
        ("[h]:mm", "1.5", "36:00"),
        ("#,##0;(#,##0)", "-1234.5", "(1,235)"),
        ("0;[Red]0", "-5", "-5"),
        ("[$€-407]#,##0.0,,\"m\"", "2560000", "€2.6m"),
        ("0.00E+00", "12345", "1.23E+04"),
        ("0.0E+00", "0.995", "1.0E+00"),
        ("0.0E+00", "125", "1.3E+02"),
        ("# ?/?", "1.5", "1 1/2"),
        ("d/m/yyyy", "-3", "-3"),
        ("00000", "501", "00501"),
    ];
    for (code, value, shown) in cases {
        assert_eq!(texts(&read(&number(code, value)))[1], shown, "{code}");
    }
}

pub(super) fn register() -> Parts {
    let sheet = [
        r#"<cols><col min="3" max="3" hidden="1"/></cols><sheetData>"#,
        &row(1, &["Register"]),
        &row(3, &["Lock", "Opened", "Unseen"]),
        r#"<row r="4"><c r="A4" t="s"><v>0</v></c><c r="B4"><v>1902</v></c><c r="C4"><v>7</v></c></row>
        <row r="5" hidden="1"><c><v>8</v></c></row><row r="6"><c r="B6"><f>B4+1</f><v>1903</v></c></row>
        <row r="7"><c s="1"><v>9</v></c><c><f>B6+1</f></c></row></sheetData><mergeCell ref="A4:A6"/>"#,
    ];
    let strings = "<sst><si><r><rPr><strike/></rPr><t>Old</t></r><r><t>Ashby_x000D_</t></r><rPh><t>x</t></rPh></si></sst>";
    let styles = r#"<styleSheet><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>"#;
    xlsx(&sheet.concat(), &[("sharedStrings", strings), ("styles", styles)])
}

#[test]
fn visible_rows_have_their_headers_sheet_and_number() {
    let document = read(&register());
    let rows = [
        "Locks",
        "Register",
        "Lock | Opened",
        "Lock: Ashby | Opened: 1902",
        "Lock: Ashby | Opened: 1903",
    ];
    assert_eq!(texts(&document), rows);
    let place = &document.blocks[4].place;
    assert_eq!((place.sheet.as_deref(), place.row), (Some("Locks"), Some(6)));
    assert!(document.unread[0].contains("no saved value"));
}

#[test]
fn a_floating_box_takes_the_label_beside_it() {
    let tick = |row, state| {
        format!(
            r#"<shape><ClientData ObjectType="Checkbox"><Anchor>0,0,{row},0,1,0,{row},9</Anchor><Checked>{state}</Checked></ClientData></shape>"#
        )
    };
    let boxes = format!("<xml>{}{}</xml>", tick(0, 0), tick(1, 1));
    let sheet =
        row(1, &["", "Granted"]) + r#"<row r="2"><c r="B2" t="str"><v>Refused</v></c></row>"#;
    assert_eq!(texts(&read(&xlsx(&sheet, &[("vmlDrawing", &boxes)]))), ["Locks", "[x] Refused"]);
}
