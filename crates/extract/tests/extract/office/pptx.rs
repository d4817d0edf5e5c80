use super::{Parts, package, read, texts};

fn shape(names: &str, frame: &str, text: &str) -> String {
    format!(
        "<sp><nvSpPr>{names}</nvSpPr><spPr>{frame}</spPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>"
    )
}

fn placeholder(kind: &str, text: &str) -> String {
    shape(&format!(r#"<nvPr><ph type="{kind}"/></nvPr>"#), "", text)
}

fn slide(attributes: &str, shapes: &[String]) -> String {
    format!("<sld {attributes}><cSld><spTree>{}</spTree></cSld></sld>", shapes.concat())
}

fn pptx(others: &[(&str, &str)]) -> Parts {
    let slides = others.iter().filter(|it| it.0.starts_with("slide"));
    let slides: String = slides.map(|it| format!(r#"<sldId id="1" r:id="{}"/>"#, it.0)).collect();
    let deck = format!(
        r#"<presentation><sldIdLst>{slides}</sldIdLst><sldSz cx="100" cy="100"/></presentation>"#
    );
    package("presentationml.presentation", deck, others)
}

#[test]
fn a_slide_gives_its_title_then_what_it_shows_then_its_notes() {
    let shapes = [
        placeholder("body", "Opened in 1902"),
        placeholder("title", "Locks"),
        placeholder("sldNum", "2"),
        shape(r#"<cNvPr hidden="1"/>"#, "", "Hidden"),
        shape("", r#"<xfrm><off x="200" y="0"/><ext cx="9" cy="9"/></xfrm>"#, "Parked"),
        r#"<sp><txBody><p><r><rPr strike="sngStrike"/><t>14</t></r><r><t>19</t></r></p></txBody></sp>"#.into(),
    ];
    let (skipped, notes) =
        (slide(r#"show="0""#, &shapes), slide("", &[placeholder("body", "Pause")]));
    let document = read(&pptx(&[
        ("slide2", &skipped),
        ("slide1", &slide("", &shapes)),
        ("notesSlide", &notes),
    ]));
    assert_eq!(texts(&document), ["Locks", "Opened in 1902", "19", "Pause"]);
    assert!(document.blocks.iter().all(|it| it.place.slide == Some(2)));
    assert_eq!(document.title.as_deref(), Some("Locks"));
}

pub(super) fn figures() -> Parts {
    let cell = |attributes, text| {
        format!("<tc {attributes}><txBody><p><r><t>{text}</t></r></p></txBody></tc>")
    };
    let table = format!(
        r#"<tbl><tblPr firstRow="1"/><tr>{}{}</tr><tr>{}{}</tr><tr>{}{}</tr></tbl>"#,
        cell("", "Canal"),
        cell("", "Lock"),
        cell(r#"rowSpan="2""#, "Ashby"),
        cell("", "Top"),
        cell(r#"vMerge="1""#, "Unseen"),
        cell("", "Bottom")
    );
    let chart = r#"<chartSpace><chart><plotArea><barChart><ser><tx><v>Share</v></tx>
        <cat><pt idx="0"><v>North</v></pt></cat>
        <val><numCache><formatCode>0%</formatCode><pt idx="0"><v>0.4</v></pt></numCache></val></ser></barChart></plotArea></chart></chartSpace>"#;
    let first = slide("", &[table, r#"<chart r:id="chart"/>"#.into()]);
    pptx(&[("slide1", &first), ("slide2", &slide("", &["<pic/>".into()])), ("chart", chart)])
}

#[test]
fn tables_and_charts_give_rows_and_a_picture_is_named() {
    let document = read(&figures());
    let rows = [
        "Canal | Lock",
        "Canal: Ashby | Lock: Top",
        "Canal: Ashby | Lock: Bottom",
        "Share",
        "North | Share: 40%",
    ];
    assert_eq!(texts(&document), rows);
    assert_eq!(document.unread, ["slide 2 has pictures and no text"]);
}
