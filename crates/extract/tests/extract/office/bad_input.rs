use std::path::Path;

use openverdict_extract::{Error, extract, media_type_of, replay};

use super::docx::{docx, paragraph};
use super::odf::odf;
use super::{Parts, docx, odf, pptx, read, try_read, xlsx, zip};

fn samples() -> Vec<Parts> {
    let number = xlsx::number("[<0]#,##0.0,;d/m/yy h:mm:ss.0;# ?/?", "45000.5");
    vec![
        docx::report(),
        docx::annotated(),
        docx::table(),
        xlsx::register(),
        number,
        pptx::figures(),
        odf::letter(),
        odf::register(),
    ]
}

fn cause(bytes: &[u8], name: &str) -> String {
    extract(bytes, media_type_of(Path::new(name)).unwrap()).unwrap_err().to_string()
}

#[test]
fn every_format_replays() {
    for parts in samples() {
        let document = read(&parts);
        assert_eq!(replay(document.extractor, &zip(&parts), "application/zip"), Ok(document));
    }
}

#[test]
fn a_damaged_file_is_named_with_its_cause() {
    let mut parts = docx(&paragraph("", "Text"), &[]);
    let whole = zip(&parts);
    assert_eq!(
        cause(&whole[..whole.len() / 2], "a.docx"),
        "unreadable DOCX: its zip archive is damaged or cut short"
    );
    assert!(cause(b"a,b", "a.xlsx").contains("not a zip archive"));
    assert!(cause(&zip(&vec![("a".into(), "b".into())]), "a.pptx").contains("holds no document"));
    parts.iter_mut().find(|it| it.0 == "main.xml").unwrap().1 = "<document><body><p>".into();
    assert!(cause(&zip(&parts), "a.docx").contains("cut short"));
}

#[test]
fn encrypted_old_and_scanned_files_are_named() {
    let mut compound = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1".to_vec();
    compound.resize(512, 0);
    assert!(cause(&compound, "a.doc").contains("save it as .docx"));
    compound.extend("EncryptedPackage".bytes().flat_map(|it| [it, 0]));
    assert_eq!(cause(&compound, "a.xlsx"), Error::Encrypted.to_string());
    let with = |mut parts: Parts, name: &str, content: &str| {
        parts.push((name.into(), content.into()));
        try_read(&parts)
    };
    assert_eq!(
        with(odf("text", ""), "META-INF/manifest.xml", "<encryption-data/>"),
        Err(Error::Encrypted)
    );
    assert_eq!(with(docx("<p/>", &[]), "word/media/image1.png", ""), Err(Error::Scan));
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    let cell = format!(
        r#"<table-cell number-columns-repeated="16000"><p>{}</p></table-cell>"#,
        "a".repeat(2000)
    );
    let repeated = format!(
        r#"<table><table-row number-rows-repeated="4000000000">{cell}</table-row></table>"#
    );
    let deep = "<sdt>".repeat(10_000) + &"</sdt>".repeat(10_000);
    for parts in [odf("spreadsheet", &repeated), docx(&deep, &[])] {
        assert!(matches!(try_read(&parts), Err(Error::TooComplex(_))));
    }
    // The last entry of the directory is the content's, and its size unpacked is at 24.
    let mut bytes = zip(&odf("text", "<p>Text</p>"));
    let size = bytes.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert_eq!(cause(&bytes, "a.odt"), "too complex: more than 256 MiB when unpacked");
    bytes[size..size + 4].copy_from_slice(&9u32.to_le_bytes());
    assert!(cause(&bytes, "a.odt").contains("damaged"));
}

#[test]
fn nesting_up_to_the_limit_fits_in_the_stack() {
    let nested = |open: &str, inside: &str, close: &str, times| {
        open.repeat(times) + inside + &close.repeat(times)
    };
    let word = nested("<tbl><tr><tc>", &paragraph("", "Text"), "</tc></tr></tbl>", 40);
    let open = nested("<p><frame>", "<p>Text</p>", "</frame></p>", 60);
    assert_eq!(read(&docx(&word, &[])).text, "Text");
    assert_eq!(read(&odf("text", &open)).text, "Text");
}

#[test]
fn mutated_files_never_panic() {
    let mut below = dice();
    let words = [
        "0",
        "-1",
        "255",
        "16384",
        "4294967295",
        "1e308",
        "NaN",
        "",
        "é☐",
        "☒",
        "\"",
        "\n",
        ";",
        ",",
        "%",
        "?/",
        "[h]",
        "--b",
    ];
    let samples = samples();
    for round in 0..rounds() {
        let mut parts = samples[round % samples.len()].clone();
        let mut texts =
            [crate::email::MIXED.to_owned(), "T\n\nZone,N,,S\n,a,b,c\n\"x\ny\",1,☐,3\n".into()];
        let content =
            parts.iter_mut().filter(|it| it.0.ends_with(".xml") && !it.0.starts_with('['));
        for text in content.map(|it| &mut it.1).chain(&mut texts) {
            for _ in 0..below(4) {
                // Changes at values and between elements keep most of the XML well-formed.
                let marks: Vec<_> =
                    text.match_indices(['"', '>', '\n', ',', ';']).map(|it| it.0 + 1).collect();
                let Some(&[start, end]) = marks.windows(2).nth(below(marks.len() + 1)) else {
                    continue;
                };
                match below(3) {
                    _ if text[start..end].contains(['<', '=']) => {
                        let tag = text[start..end].to_owned();
                        if tag.starts_with('<') && tag.ends_with("/>") {
                            text.insert_str(marks[below(marks.len())], &tag);
                        }
                    }
                    0 => text.insert_str(start, words[below(words.len())]),
                    _ => text.replace_range(start..end - 1, words[below(words.len())]),
                }
            }
        }
        let mut bytes = zip(&parts);
        if round % 7 == 0 {
            let at = below(bytes.len());
            bytes[at] = below(256) as u8;
        }
        let _ = extract(&bytes, "application/zip");
        let _ = extract(texts[0].as_bytes(), "message/rfc822");
        let _ = extract(texts[1].as_bytes(), "text/csv");
    }
}

#[test]
fn no_number_format_panics() {
    let pieces: Vec<_> = r#"0 00000000000 # ? ????? / /16 /0 . , % E+ e- ; @ \ " _ * [ ] [h] [ss] [<1] [$-F800] [$€] [Red] d mmm yyyy bb B2 e h:mm s .0000 AM/PM é General"#.split(' ').collect();
    let values =
        ["0", "-1", "0.999999999", "60", "-1e-300", "2958466", "4e9", "9e14", "1e308", "NaN"];
    let mut below = dice();
    for _ in 0..rounds() {
        let code: String = (0..=below(8)).map(|_| pieces[below(pieces.len())]).collect();
        let cells = values.join("</v></c><c><v>");
        let _ = try_read(&xlsx::number(&code, &cells));
    }
}

fn rounds() -> usize {
    std::env::var("FUZZ_ROUNDS").map_or(500, |it| it.parse().unwrap())
}

/// Gives seeded numbers below a limit.
fn dice() -> impl FnMut(usize) -> usize {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    move |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state % limit as u64) as usize
    }
}
