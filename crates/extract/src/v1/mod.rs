//! The first extractors, which give text without structure. Released cases replay them, so their
//! behaviour is frozen.

mod format;
pub(crate) mod html;
pub(crate) mod markdown;
pub(crate) mod pdf;

pub(crate) use format::Format;

use crate::canonical::Canonical;
use crate::media_type::{charset, decode};
use crate::{Document, Error};

pub(crate) fn read(format: Format, bytes: &[u8], media_type: &str) -> Result<Document, Error> {
    let charset = charset(media_type);
    let Content { title, text } = match format {
        Format::Html => html::read(&decode(bytes, charset.or_else(|| html::charset(bytes))))?,
        Format::Markdown => markdown::read(&decode(bytes, charset))?,
        Format::Pdf => pdf::read(bytes)?,
        Format::Text => {
            let mut text = Canonical::default();
            text.push_lines(&decode(bytes, charset));
            Content { title: None, text: text.finish() }
        }
    };
    if text.is_empty() {
        return Err(Error::NoText);
    }
    Ok(Document { title, ..Document::unstructured(text, format.id()) })
}

pub(crate) struct Content {
    pub(crate) title: Option<String>,
    pub(crate) text: String,
}
