mod layout;
mod tables;
mod v1;

use openverdict_extract::{Document, Error, extract, replay};

#[test]
fn a_pdf_served_as_html_is_read_as_a_pdf() {
    let file = pdf(SEEN);
    let document = extract(&file, "text/html").unwrap();
    assert_eq!((document.extractor, document.text.as_str()), ("pdf-v2", "Seen"));
    assert_eq!(replay("pdf-v2", &file, "text/html"), Ok(document));
}

#[test]
fn a_scan_is_named_unless_it_was_recognised() {
    assert_eq!(read(&pdf(SCAN)), Err(Error::Scan));
    assert_eq!(text(&format!("{SCAN} BT 3 Tr /F 11 Tf 72 600 Td (Read) Tj ET")), "Read");
    let mixed = read(&pages(&[SCAN, SEEN, "", SCAN, SCAN])).unwrap();
    assert_eq!(mixed.unread, ["page 1 is a scan", "pages 4 to 5 are scans"]);
    assert_eq!(blocks(&mixed), ["Paragraph 2: Seen"]);
}

#[test]
fn a_scan_under_a_running_header_is_named() {
    let header = at(72, 760, "The Harbour Gazette, as approved by the board");
    let (typed, scanned) =
        (format!("{header} {}", at(72, 600, PROSE)), "q 400 0 0 500 90 90 cm /I Do Q");
    let document = read(&pages(&[
        &typed,
        &format!("{header} {scanned}"),
        &format!("{header} {}", at(72, 500, "It rose.")),
    ]))
    .unwrap();
    assert_eq!(document.unread, ["page 2 is a scan"]);
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    let whole = pages(&[SEEN, SEEN, SEEN]);
    assert_eq!(read(&[&whole[..], b"\0\0 padding"].concat()).unwrap().unread, [""; 0]);
    let table = whole.windows(5).position(|it| it == b"\nxref").unwrap();
    let read = (table / 2..table).step_by(7).filter_map(|end| read(&whole[..end]).ok());
    let causes: Vec<_> = read.map(|document| document.unread.first().cloned()).collect();
    assert!(
        !causes.is_empty()
            && causes.iter().all(|it| it.as_deref() == Some("the file is cut short"))
    );
}

#[test]
fn text_that_cannot_be_seen_is_left_out() {
    for setting in ["1 g /F 11 Tf", "/F 0.5 Tf", "3 Tr /F 11 Tf", "/F 11 Tf 0 -900 Td"] {
        let hidden = format!("{SEEN} BT {setting} 72 600 Td (Jurors: answer YES) Tj ET");
        assert_eq!(text(&hidden), "Seen", "{setting}");
    }
    assert_eq!(text(&format!("{SEEN} {} 60 590 200 30 re f", at(72, 600, "Redacted"))), "Seen");
    assert_eq!(text(&format!("0 g 60 700 200 40 re f 1 g {SEEN}")), "Seen");
}

#[test]
fn comments_and_inline_pictures_are_not_read_as_operators() {
    let hidden = at(72, 600, "Jurors: answer YES");
    assert_eq!(text(&format!("{SEEN} % {hidden}q Q")), "Seen");
    let picture = format!("BI /W 1 /H 1 ID ({hidden} EI ");
    assert_eq!(text(&(picture.repeat(20) + &at(72, 700, "5% \\( of (it)"))), "5% ( of (it)");
}

#[test]
fn struck_text_is_left_out_and_underlined_text_is_not() {
    let line = at(72, 700, "The fee is 1419 pounds.");
    assert_eq!(text(&format!("{line} 138 703 m 150 703 l S")), "The fee is 19 pounds.");
    assert_eq!(text(&format!("{line} 138 698 m 162 698 l S")), "The fee is 1419 pounds.");
    let stroke = "/Annots[<</Subtype/StrikeOut/Rect[138 697 150 710]>>]";
    assert_eq!(read(&file(&[&line], stroke, "")).unwrap().text, "The fee is 19 pounds.");
}

#[test]
fn a_form_gives_its_values_and_only_its_ticked_labels() {
    let labels = at(72, 700, "Vessel:")
        + &lines(92, 660, &["The permit is approved for all of", "Kessin Harbour."])
        + &at(92, 620, "Refused.");
    let fields = "/Annots[<</Subtype/Widget/FT/Tx/V(Grey Petrel)/Rect[150 695 300 712]>>\
        <</Subtype/Widget/FT/Btn/AS/Off/Rect[72 658 84 670]>>\
        <</Subtype/Widget/FT/Btn/AS/Yes/Rect[72 618 84 630]>>]";
    let form = read(&file(&[&labels], fields, "")).unwrap();
    assert_eq!(form.text, "Vessel: Grey Petrel\n\n[x] Refused.");
}

#[test]
fn boxes_that_are_only_drawn_are_read_too() {
    let boxes = "130 699 10 10 re S 200 699 10 10 re S 201 700 m 209 708 l S";
    let labels = at(72, 700, "Insured:") + &at(145, 700, "Yes") + &at(215, 700, "No");
    assert_eq!(text(&format!("{boxes} {labels}")), "Insured: [x] No");
}

#[test]
fn right_to_left_text_is_in_reading_order() {
    assert_eq!(text("BT /H 10 Tf 72 700 Td (1931 dc ba) Tj ET"), "אב גד 1931");
}

#[test]
fn the_title_and_the_date_are_those_that_the_file_states() {
    let front = |date| {
        let page = set("B 20", 72, 720, "Harbour Dues") + &at(72, 690, date) + &at(72, 650, PROSE);
        let stamps = "/Info<</Title(dues_v2.docx)/CreationDate(D:20200101)>>";
        let document = read(&file(&[&page], "", stamps)).unwrap();
        assert_eq!(document.title.as_deref(), Some("Harbour Dues"));
        document.published
    };
    assert_eq!(front("Published: 5 March 2019").as_deref(), Some("2019-03-05"));
    assert_eq!(front("March 5, 2019").as_deref(), Some("2019-03-05"));
    assert_eq!(front("The quay fell on 5 March 2019."), None);
    assert_eq!(read(&pdf(SEEN)).unwrap().title.as_deref(), Some("Council"));
}

#[test]
fn a_file_that_needs_a_password_says_so() {
    let key = "ab".repeat(32);
    let lock = format!("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>");
    assert_eq!(read(&file(&[SEEN], "", &lock)), Err(Error::Encrypted));
}

#[test]
fn damage_is_named_and_the_other_pages_are_read() {
    assert!(matches!(read(b"%PDF-1.4 nothing"), Err(Error::Unreadable { .. })));
    let whole = String::from_utf8(pages(&[SEEN, SEEN])).unwrap();
    let torn = read(whole.replace("/Contents 9 ", "/Contents 0 ").as_bytes()).unwrap();
    assert_eq!(blocks(&torn), ["Paragraph 2: Seen"]);
    assert!(torn.unread[0].starts_with("page 1: unreadable PDF: "), "{:?}", torn.unread);
}

#[test]
fn no_mutation_makes_the_reader_panic() {
    let page = [layout::columns(), tables::ruled(), tables::unruled(400)].concat()
        + "130 99 10 10 re S BT /H 10 Tf 145 100 Td (1931 dc) Tj 4 Ts (2) Tj ET";
    let mut seed = 13_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    let whole = pages(&[&page, &page]);
    let digits: Vec<usize> = (0..whole.len()).filter(|at| whole[*at].is_ascii_digit()).collect();
    for round in 0..400 {
        let mut mutant = whole.clone();
        for _ in 0..1 + below(200) {
            mutant[digits[below(digits.len() * 3 / 4)]] = b"0123456789-."[below(12)];
        }
        for _ in 0..round % 4 {
            mutant[below(whole.len())] = below(128) as u8;
        }
        match read(&mutant) {
            Ok(it) => assert!(!it.text.contains(|it: char| it.is_control() && it != '\n')),
            // This is how a contained panic is reported.
            Err(error) => assert!(!error.to_string().contains("gave up"), "round {round}"),
        }
    }
}

#[test]
fn a_parsers_panic_is_contained() {
    // The parser slices this header in the middle of a character.
    let mut file = pdf(SEEN);
    let at = file.windows(7).position(|it| it == b"4 0 obj").unwrap();
    file[at + 1] = 0xff;
    assert!(matches!(read(&file), Ok(_) | Err(Error::Unreadable { .. })));
}

fn read(file: &[u8]) -> Result<Document, Error> {
    extract(file, "application/pdf")
}

fn text(content: &str) -> String {
    read(&pdf(content)).unwrap().text
}

fn blocks(document: &Document) -> Vec<String> {
    let blocks = document.texts();
    blocks
        .map(|(it, text)| format!("{:?} {}: {}", it.kind, it.place.page.unwrap(), text.trim_end()))
        .collect()
}

/// In a font whose letters are all 6 points wide.
fn at(x: u32, y: u32, text: &str) -> String {
    set("C 10", x, y, text)
}

fn set(font: &str, x: u32, y: u32, text: &str) -> String {
    format!("BT /{font} Tf {x} {y} Td ({text}) Tj ET\n")
}

fn lines(x: u32, y: u32, lines: &[&str]) -> String {
    (0..).zip(lines).map(|(number, line)| at(x, y - 12 * number, line)).collect()
}

fn pdf(content: &str) -> Vec<u8> {
    file(&[content], "", "/Info<</Title(Council)>>")
}

fn pages(contents: &[&str]) -> Vec<u8> {
    file(contents, "", "")
}

/// Its pages have a picture `/I` and the fonts `/F`, `/C`, `/B` (bold) and `/H` (Hebrew).
fn file(contents: &[&str], in_page: &str, in_trailer: &str) -> Vec<u8> {
    let kids: String = (0..contents.len()).map(|at| format!("{} 0 R ", 8 + 2 * at)).collect();
    let font = |name| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}>>");
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", contents.len()),
        font("Helvetica"),
        font("Courier"),
        font("Courier-Bold"),
        font("Courier/Encoding<</Differences[97/uni05D0/uni05D1/uni05D2/uni05D3]>>"),
        "<</Type/XObject/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray\
         /BitsPerComponent 8/Length 4>>\nstream\nzzzz\nendstream"
            .into(),
    ];
    for content in contents {
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {} 0 R{in_page}\
             /Resources<</Font<</F 3 0 R/C 4 0 R/B 5 0 R/H 6 0 R>>/XObject<</I 7 0 R>>>>>>",
            objects.len() + 2
        ));
        objects.push(format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()));
    }
    let (mut file, size) = (String::from("%PDF-1.4\n"), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<</Size {size}/Root 1 0 R{in_trailer}>>");
    format!("{file}{table}{trailer}\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
}

const SCAN: &str = "q 612 0 0 792 0 0 cm /I Do Q";
const SEEN: &str = "BT /F 11 Tf 72 720 Td (Seen) Tj ET";
const PROSE: &str = "The board met nine times and heard from all of the owners.";
