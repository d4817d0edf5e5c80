//! `evidence`.

use std::path::Path;

use anyhow::{Result, anyhow};
use openverdict_extract::{Kind, MAX_BYTES, media_type_of};
use openverdict_protocol::Hash;
use openverdict_sources::{Error, Page};
use serde_json::json;

use crate::{
    cli::{context::Context, exit::Exit, terminal},
    input, sources,
};

pub(super) async fn run(cx: &Context, source: &str) -> Result<Exit> {
    let page = if input::is_url(source) {
        sources::crawler(&cx.setup.config()?)?.fetch(source).await
    } else {
        let raw = input::bytes(source.as_ref(), MAX_BYTES as u64)?;
        let media_type = media_type_of(Path::new(source)).ok_or_else(|| {
            bad_input!("{source} is not named as a format that can be read: {}", input::FORMATS)
        })?;
        Page::extract(source.into(), raw, media_type.into())
    };
    let page = page.map_err(|error| match error {
        Error::Status(_) | Error::TimedOut(_) | Error::Unavailable(_) => {
            anyhow!("{source}: {error}")
        }
        _ => bad_input!("{source}: {error}"),
    })?;
    let document = &page.document;
    if cx.json {
        let blocks = document.texts().zip(document.located()).map(|((block, text), (_, location, _))| {
            json!({ "kind": kind(block.kind), "text": text.trim_ascii_end(), "location": location })
        });
        terminal::json(&json!({
            "url": page.final_url,
            "title": document.title,
            "publishedAt": document.published,
            "mediaType": page.media_type,
            "extractor": document.extractor,
            "contentHash": Hash::of(&page.raw),
            "canonicalHash": Hash::of(&document.text),
            "text": document.text,
            "blocks": Vec::from_iter(blocks),
            "unread": document.unread,
        }));
    } else {
        document.text.lines().for_each(terminal::raw);
        document.unread.iter().for_each(|part| note!("warning: {source}: {part}"));
    }
    Ok(Exit::Done)
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Heading(_) => "heading",
        Kind::Paragraph => "paragraph",
        Kind::ListItem => "item",
        Kind::Row => "row",
        Kind::Note => "note",
        Kind::Continuation => "continuation",
    }
}
