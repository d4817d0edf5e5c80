//! Chooses the extractor for a document.

use crate::Error;
use crate::media_type::essence;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Markdown,
    Pdf,
    Text,
}

impl Format {
    pub(crate) fn of(bytes: &[u8], media_type: &str) -> Result<Self, Error> {
        if bytes.trim_ascii_start().starts_with(b"%PDF-") {
            return Ok(Self::Pdf);
        }
        let essence = essence(media_type);
        match essence.to_ascii_lowercase().as_str() {
            "text/html" | "application/xhtml+xml" => Ok(Self::Html),
            "application/pdf" => Ok(Self::Pdf),
            "text/markdown" | "text/x-markdown" => Ok(Self::Markdown),
            "text/plain" | "text/csv" | "application/json" => Ok(Self::Text),
            _ => Err(Error::UnsupportedType(essence.chars().take(100).collect())),
        }
    }

    pub(crate) fn with_id(id: &str) -> Option<Self> {
        [Self::Html, Self::Markdown, Self::Pdf, Self::Text].into_iter().find(|it| it.id() == id)
    }

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Html => "html-v1",
            Self::Markdown => "markdown-v1",
            Self::Pdf => "pdf-v1",
            Self::Text => "text-v1",
        }
    }
}
