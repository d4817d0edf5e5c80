//! Chooses the extractor for a document.

use std::path::Path;

use super::office::{Package, compound_file_error};
use crate::Error;
use crate::media_type::essence;

const DOCX: &str = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const PPTX: &str = "application/vnd.openxmlformats-officedocument.presentationml.presentation";

/// The media type that a file's extension stands for, if it is one that can be extracted.
///
/// The formats of Office 97-2003 and Outlook have one too, so that their error says what to do.
pub fn media_type_of(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "html" | "htm" | "xhtml" => "text/html",
        "pdf" => "application/pdf",
        "md" | "markdown" => "text/markdown",
        "txt" | "text" => "text/plain",
        "csv" => "text/csv",
        "tsv" => "text/tab-separated-values",
        "eml" => "message/rfc822",
        "docx" | "docm" => DOCX,
        "xlsx" | "xlsm" => XLSX,
        "pptx" | "pptm" | "ppsx" => PPTX,
        "odt" => "application/vnd.oasis.opendocument.text",
        "ods" => "application/vnd.oasis.opendocument.spreadsheet",
        "doc" => "application/msword",
        "xls" => "application/vnd.ms-excel",
        "ppt" => "application/vnd.ms-powerpoint",
        "msg" => "application/vnd.ms-outlook",
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Csv,
    Docx,
    Email,
    Html,
    Markdown,
    Ods,
    Odt,
    Pdf,
    Pptx,
    Text,
    Tsv,
    Xlsx,
}

impl Format {
    /// Servers often mislabel PDFs and office files, so what those say of themselves comes first.
    pub(crate) fn of(bytes: &[u8], media_type: &str) -> Result<Self, Error> {
        if bytes.trim_ascii_start().starts_with(b"%PDF-") {
            return Ok(Self::Pdf);
        } else if let Some(error) = compound_file_error(bytes) {
            return Err(error);
        } else if bytes.starts_with(b"PK\x03\x04")
            && let Ok(stated) = Package::open(bytes, "").and_then(|it| it.media_type())
            && let Some(format) = Self::zipped(&stated.to_ascii_lowercase())
        {
            return Ok(format);
        }
        let essence = essence(media_type);
        match essence.to_ascii_lowercase().as_str() {
            "text/html" | "application/xhtml+xml" => Ok(Self::Html),
            "application/pdf" => Ok(Self::Pdf),
            "text/markdown" | "text/x-markdown" => Ok(Self::Markdown),
            "text/plain" | "application/json" => Ok(Self::Text),
            "text/csv" | "application/csv" => Ok(Self::Csv),
            "text/tab-separated-values" => Ok(Self::Tsv),
            "message/rfc822" => Ok(Self::Email),
            other => Self::zipped(other)
                .ok_or_else(|| Error::UnsupportedType(essence.chars().take(100).collect())),
        }
    }

    /// Templates and files with macros have types of their own, which start in the same way.
    fn zipped(media_type: &str) -> Option<Self> {
        let name = media_type.strip_prefix("application/vnd.")?;
        let name = name.strip_prefix("openxmlformats-officedocument.").unwrap_or(name);
        let starts = [
            ("wordprocessingml.", Self::Docx),
            ("ms-word.", Self::Docx),
            ("spreadsheetml.", Self::Xlsx),
            ("ms-excel.sheet.macro", Self::Xlsx),
            ("presentationml.", Self::Pptx),
            ("ms-powerpoint.", Self::Pptx),
            ("oasis.opendocument.text", Self::Odt),
            ("oasis.opendocument.spreadsheet", Self::Ods),
        ];
        starts.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, format)| format)
    }

    pub(crate) fn with_id(id: &str) -> Option<Self> {
        use Format::*;
        let all = [Csv, Docx, Email, Html, Markdown, Ods, Odt, Pdf, Pptx, Text, Tsv, Xlsx];
        all.into_iter().find(|it| it.id() == id)
    }

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Csv => "csv-v2",
            Self::Docx => "docx-v2",
            Self::Email => "email-v2",
            Self::Html => "html-v2",
            Self::Markdown => "markdown-v2",
            Self::Ods => "ods-v2",
            Self::Odt => "odt-v2",
            Self::Pdf => "pdf-v2",
            Self::Pptx => "pptx-v2",
            Self::Text => "text-v2",
            Self::Tsv => "tsv-v2",
            Self::Xlsx => "xlsx-v2",
        }
    }
}
