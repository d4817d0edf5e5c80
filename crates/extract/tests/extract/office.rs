//! Office files, built here from the least XML that shows each behaviour.

mod bad_input;
mod csv;
mod docx;
mod odf;
mod pptx;
mod xlsx;

use std::io::Write;

use flate2::write::DeflateEncoder;
use openverdict_extract::{Document, Error, Kind, extract};
use rawzip::{CompressionMethod, ZipArchiveWriter};

/// The name and the content of each part.
type Parts = Vec<(String, String)>;

fn zip(parts: &Parts) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, content) in parts {
        let file = archive.new_file(name.as_str()).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(content.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

/// An Office package. Every part links to each of `others` by its name, which without its digits
/// is also its kind.
fn package(kind: &str, main: String, others: &[(&str, &str)]) -> Parts {
    let link = |id: &str, kind: &str| {
        format!(r#"<Relationship Id="{id}" Type="x/{kind}" Target="{id}.xml"/>"#)
    };
    let links: String =
        others.iter().map(|it| link(it.0, it.0.trim_end_matches(char::is_numeric))).collect();
    let kind = format!("application/vnd.openxmlformats-officedocument.{kind}.main+xml");
    let mut parts = vec![
        (
            "[Content_Types].xml".into(),
            format!(r#"<Override PartName="/main.xml" ContentType="{kind}"/>"#),
        ),
        ("_rels/.rels".into(), link("main", "officeDocument") + &link("core", "core-properties")),
    ];
    for (name, content) in others.iter().copied().chain([("main", main.as_str())]) {
        parts.push((format!("{name}.xml"), content.into()));
        parts.push((format!("_rels/{name}.xml.rels"), links.clone()));
    }
    parts
}

/// The type is one that says nothing, as many servers send.
fn try_read(parts: &Parts) -> Result<Document, Error> {
    extract(&zip(parts), "application/octet-stream")
}

fn read(parts: &Parts) -> Document {
    try_read(parts).unwrap()
}

pub(crate) fn texts(document: &Document) -> Vec<&str> {
    document.texts().map(|(_, text)| text.trim_end()).collect()
}

fn kinds(document: &Document) -> Vec<Kind> {
    document.blocks.iter().map(|it| it.kind).collect()
}
