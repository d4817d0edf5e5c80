//! The files under `assets/`, which are built into the binary.

use std::{collections::HashMap, sync::LazyLock};

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use openverdict_protocol::Hash;

use super::PageError;
use crate::extract::Path;

macro_rules! embed {
    ($($name:literal,)*) => {
        &[$(($name, include_bytes!(concat!("../../assets/", $name)))),*]
    };
}

const FILES: &[(&str, &[u8])] = embed![
    "ask.js",
    "board.js",
    "claim.css",
    "court.css",
    "dom.js",
    "icon.svg",
    "live.js",
    "reference.css",
    "review-form.js",
    "review.css",
    "review.js",
    "site.css",
    "site.js",
    "swap.js",
    "money/account.js",
    "money/browser-key.js",
    "money/coins.js",
    "money/confirm.js",
    "money/google.js",
    "money/history.js",
    "money/keeping.js",
    "money/money.css",
    "money/page.js",
    "money/panel.js",
    "money/positions.js",
    "money/send-all.js",
    "money/signer.js",
    "money/sui.js",
    "money/terms.js",
    "money/transact.js",
    "money/wallet.js",
    "money/zklogin.js",
    "verifier/audit.wasm.gz",
    "verifier/auditor.js",
    "verifier/checks.js",
    "verifier/element.js",
    "verifier/reasons.js",
    "verifier/report.js",
    "verifier/runs.js",
    "verifier/verifier.css",
    "verifier/worker.js",
];

/// Each file's bytes and entity tag.
static TAGGED: LazyLock<HashMap<&str, (&[u8], String)>> = LazyLock::new(|| {
    FILES.iter().map(|&(name, bytes)| (name, (bytes, format!("\"{}\"", Hash::of(bytes))))).collect()
});

/// A worker runs under its script's policy, not its page's.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'";

pub(super) async fn serve(Path(name): Path<String>, headers: HeaderMap) -> Response {
    let Some((bytes, tag)) = TAGGED.get(name.as_str()) else {
        return PageError::not_found().into_response();
    };
    let described = [
        (header::CONTENT_TYPE, media_type(&name)),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        // Asked for again each time, so that an upgrade never leaves a page with old scripts.
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, tag.as_str()),
    ];
    let held = headers.get(header::IF_NONE_MATCH).and_then(|value| value.to_str().ok());
    if held.is_some_and(|held| held.contains(tag)) {
        (StatusCode::NOT_MODIFIED, described).into_response()
    } else {
        (described, *bytes).into_response()
    }
}

/// For a name in [`FILES`].
pub(super) fn bytes_of(name: &str) -> &'static [u8] {
    FILES.iter().find(|file| file.0 == name).expect("it is listed").1
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    }
}
