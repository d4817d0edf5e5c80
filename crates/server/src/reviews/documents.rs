//! The files of one request, from JSON or from a form, under names that are safe to save.

use std::{collections::HashSet, path::Path};

use axum::{
    body::Body,
    extract::{DefaultBodyLimit, FromRequest, Multipart, Request},
    http::request::Parts,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use openverdict_api::{ReviewRequest, Upload};
use openverdict_extract::media_type_of;

use super::ReviewError::{self, Invalid};
use crate::ApiError;

/// Of a name before its ending. File systems take 255.
const MAX_STEM_BYTES: usize = 200;

/// A draft and its sources, within the limits.
pub struct Documents {
    pub draft: Document,
    /// Whether the draft has one claim on each line.
    pub is_list: bool,
    /// No two have one name.
    pub sources: Vec<Document>,
}

pub struct Document {
    /// It has no folder in it, and the ending of a format that is read.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Document {
    /// Text keeps the ending of its name only if that is of a format that is text.
    fn new(
        field: &'static str,
        name: &str,
        bytes: Vec<u8>,
        is_text: bool,
    ) -> Result<Self, ReviewError> {
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.replace(|it: char| it.is_control() || "<>:\"|?*".contains(it), "_");
        // A corpus passes over hidden files.
        let name = Some(name.trim_start_matches(['.', '~', '$', ' ']).trim_end())
            .filter(|it| !it.is_empty());
        let name = name.unwrap_or(if field == "draft" { "draft" } else { "source" });
        let is_fit =
            |kind: &str| !is_text || kind.starts_with("text/") || kind.starts_with("message/");
        let (stem, ending) = match media_type_of(Path::new(name))
            .filter(|it| is_fit(it))
            .and(name.rsplit_once('.'))
        {
            Some(parts) => parts,
            None if is_text => (name, "md"),
            None => {
                return Err(Invalid(
                    field,
                    format!(
                        "{name} is not named as a web page, a PDF, an office file, an email or text"
                    ),
                ));
            }
        };
        Ok(Self {
            name: format!("{}.{ending}", &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)]),
            bytes,
        })
    }

    fn of(field: &'static str, Upload { name, text, base64 }: Upload) -> Result<Self, ReviewError> {
        let name = name.unwrap_or_default();
        match (text, base64) {
            // The mark outranks any other encoding that the text declares.
            (Some(text), None) => Self::new(
                field,
                &name,
                format!("\u{feff}{}", text.trim_start_matches('\u{feff}')).into(),
                true,
            ),
            (None, Some(base64)) => {
                let bytes = BASE64_STANDARD.decode(base64.replace(['\r', '\n'], ""));
                Self::new(
                    field,
                    &name,
                    bytes.map_err(|cause| {
                        Invalid(field, format!("{name} is not Base64: {cause}"))
                    })?,
                    false,
                )
            }
            _ => Err(Invalid(field, "give each document either text or base64".into())),
        }
    }
}

impl Documents {
    fn new(draft: Document, is_list: bool, sources: Vec<Document>) -> Result<Self, ReviewError> {
        Ok(Self { sources: Self::limited(sources, draft.bytes.len())?, draft, is_list })
    }

    /// Sources that come with no draft.
    pub fn sources(uploads: Vec<Upload>) -> Result<Vec<Document>, ReviewError> {
        let sources = uploads.into_iter().map(|it| Document::of("sources", it));
        Self::limited(sources.collect::<Result<_, _>>()?, 0)
    }

    fn limited(
        mut sources: Vec<Document>,
        other_bytes: usize,
    ) -> Result<Vec<Document>, ReviewError> {
        if sources.len() > ReviewRequest::MAX_SOURCES {
            return Err(Invalid(
                "sources",
                format!("send at most {} files", ReviewRequest::MAX_SOURCES),
            ));
        } else if other_bytes + sources.iter().map(|it| it.bytes.len()).sum::<usize>()
            > ReviewRequest::MAX_BYTES
        {
            return Err(Invalid(
                "sources",
                format!("the files together may have {} MiB", ReviewRequest::MAX_BYTES >> 20),
            ));
        }
        // Some file systems ignore case.
        let mut taken = HashSet::new();
        for Document { name, .. } in &mut sources {
            let given = name.clone();
            let (stem, ending) = given.rsplit_once('.').unwrap_or_default();
            for number in 2.. {
                if taken.insert(name.to_lowercase()) {
                    break;
                }
                *name = format!("{stem} ({number}).{ending}");
            }
        }
        Ok(sources)
    }

    /// A form with the fields `draft`, `list` and `sources`. Each document is a file or a text.
    pub(crate) async fn of_form(parts: Parts, body: Vec<u8>) -> Result<Self, ApiError> {
        let mut request = Request::from_parts(parts, Body::from(body));
        DefaultBodyLimit::disable().apply(&mut request);
        let broken = |cause: String| ApiError::invalid("body", cause);
        let mut form =
            Multipart::from_request(request, &()).await.map_err(|it| broken(it.body_text()))?;
        let (mut drafts, mut sources, mut is_list) = (Vec::new(), Vec::new(), false);
        while let Some(field) = form.next_field().await.map_err(|it| broken(it.body_text()))? {
            let (key, file) =
                (field.name().unwrap_or_default().to_owned(), field.file_name().map(str::to_owned));
            let bytes = field.bytes().await.map_err(|it| broken(it.body_text()))?;
            let document = |field| {
                Document::new(
                    field,
                    file.as_deref().unwrap_or_default(),
                    bytes.to_vec(),
                    file.is_none(),
                )
            };
            match key.as_str() {
                // A browser sends its empty controls too.
                _ if bytes.trim_ascii().is_empty() && file.as_deref().is_none_or(str::is_empty) => {
                }
                "draft" if drafts.len() < 2 => drafts.push(document("draft")?),
                "sources" if sources.len() <= ReviewRequest::MAX_SOURCES => {
                    sources.push(document("sources")?)
                }
                "draft" | "sources" => {}
                "list" => is_list = &bytes[..] != b"false",
                other => {
                    return Err(ApiError::invalid(other, "the fields are draft, list and sources"));
                }
            }
        }
        let [draft] = drafts
            .try_into()
            .map_err(|_| ApiError::invalid("draft", "give one draft, as a file or as text"))?;
        Ok(Self::new(draft, is_list, sources)?)
    }
}

impl TryFrom<ReviewRequest> for Documents {
    type Error = ReviewError;

    fn try_from(
        ReviewRequest { draft, list, claims, sources }: ReviewRequest,
    ) -> Result<Self, ReviewError> {
        let (draft, is_list) = match (draft, claims.is_empty()) {
            (Some(draft), true) => (Document::of("draft", draft)?, list),
            (None, false) => {
                let lines: Vec<_> = claims.iter().map(|it| it.replace(['\r', '\n'], " ")).collect();
                (Document { name: "claims.txt".into(), bytes: lines.join("\n").into() }, true)
            }
            _ => return Err(Invalid("draft", "give either draft or claims".into())),
        };
        Self::new(draft, is_list, Self::sources(sources)?)
    }
}
