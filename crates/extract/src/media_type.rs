//! The parts of a media type, and the decoding of text by one.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// The type without its parameters.
pub(crate) fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim_ascii()
}

pub(crate) fn charset(media_type: &str) -> Option<&'static Encoding> {
    let (_, label) = media_type
        .split(';')
        .filter_map(|parameter| parameter.split_once('='))
        .find(|(name, _)| name.trim_ascii().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label(label.trim_ascii().trim_matches('"').as_bytes())
}

/// A byte-order mark outranks `declared`, and UTF-8 is the default.
pub(crate) fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    declared.unwrap_or(encoding_rs::UTF_8).decode(bytes).0
}
