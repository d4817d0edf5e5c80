//! Decodes a file that may not say how it is encoded.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::{Error, media_type};

const SAMPLE_BYTES: usize = 4096;

/// As a browser reads a file: by its byte-order mark, else `declared`, else its bytes.
pub(crate) fn decode<'a>(
    bytes: &'a [u8],
    declared: Option<&'static Encoding>,
) -> Result<Cow<'a, str>, Error> {
    // The detector is slow, and would give UTF-8 for all that is valid UTF-8.
    let detected = || str::from_utf8(bytes).is_err().then(|| detect(bytes));
    let text = media_type::decode(bytes, declared.or_else(detected));
    let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|it| matches!(it, 0..=7 | 14..=26)).count();
    if controls > 32 && controls * 20 > sample.len() {
        return Err(Error::unreadable(
            "text",
            "it holds binary data; if it is text, save it as UTF-8",
        ));
    }
    Ok(text)
}

fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}
