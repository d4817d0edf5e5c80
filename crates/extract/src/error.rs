use crate::MAX_BYTES;

/// Why a document has no canonical text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The document is empty, or holds only hidden text.
    #[error("no text")]
    NoText,
    /// Its pages are pictures.
    #[error("it is a scan with no text; run it through OCR first")]
    Scan,
    /// The document is longer than [`MAX_BYTES`].
    #[error("larger than {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// The document passes the named limit on its structure.
    #[error("too complex: {0}")]
    TooComplex(&'static str),
    /// No extractor reads this media type.
    #[error("the media type {0:?} is not one that can be read")]
    UnsupportedType(String),
    /// It cannot be opened without a password.
    #[error("it is encrypted; save a copy without a password")]
    Encrypted,
    /// The file is damaged or deceptive.
    #[error("unreadable {format}: {cause}")]
    Unreadable {
        /// As people call it, such as `PDF`.
        format: &'static str,
        /// On one line.
        cause: String,
    },
    /// [`VERBATIM`](crate::VERBATIM) was given bytes that are not UTF-8.
    #[error("not UTF-8")]
    NotUtf8,
    /// This build does not have the extractor, so it can neither confirm nor refute the text.
    #[error("this build has no extractor {0:?}")]
    UnknownExtractor(String),
    /// The recorded extractor is not the one that reads these bytes.
    #[error("these bytes are read by {expected}, not {recorded}")]
    WrongExtractor {
        /// The id given to [`replay`](crate::replay).
        recorded: &'static str,
        /// The one of the same version that reads them.
        expected: &'static str,
    },
}

impl Error {
    /// A parser's messages quote the file, so they are cleaned like any other text from it.
    pub(crate) fn unreadable(format: &'static str, cause: impl std::fmt::Display) -> Self {
        let cause = crate::canonical::title([cause.to_string().as_str()]).unwrap_or_default();
        Self::Unreadable { format, cause }
    }
}
