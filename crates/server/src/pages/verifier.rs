//! The audit in the reader's own browser: a page, a panel on a verdict, and a file to keep.

use std::sync::LazyLock;

use axum::{
    Router,
    extract::State,
    http::header,
    response::{Html, IntoResponse},
    routing::get,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use openverdict_archive::time_lock::Drand;
use openverdict_audit::case_file::MAX_FILE_BYTES;
use openverdict_protocol::{Id, PublicKey};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    assets::bytes_of,
    layout::{Page, script, stylesheet},
};
use crate::App;

const DOWNLOAD: &str = "/verify/offline";
const PURPOSE: &str = "A case file holds a verdict’s whole record. This page replays it in your \
    own browser, and checks every step. The file is not uploaded.";

pub(super) fn routes() -> Router<App> {
    Router::new().route("/verify", get(show)).route(DOWNLOAD, get(download))
}

async fn show(State(app): State<App>) -> Page {
    let key = app.service.ledger().origin().key();
    let body = html! {
        (chooser(Some(key)))
        section.section {
            h2 { "If you do not trust this server" }
            p {
                "This page comes from the server whose verdicts it checks. The same verifier is also \
                 one file, which works with no network. Keep a copy, or better, make your own:"
            }
            pre.prose { code { "openverdict verifier --out verifier.html" } }
            p { a.button href=(DOWNLOAD) { "Download the verifier" } }
            p.small.muted {
                "That command prints the file’s SHA-256. For the same version of OpenVerdict, \
                 here " (env!("CARGO_PKG_VERSION")) ", a download must have the same one."
            }
        }
    };
    Page {
        title: "Verify a verdict".into(),
        description: PURPOSE.into(),
        section: "/verify",
        head: html! { (stylesheet("verifier/verifier.css")) (script("verifier/element.js")) },
        body,
        ..Page::default()
    }
}

async fn download() -> impl IntoResponse {
    let saved = [(header::CONTENT_DISPOSITION, "attachment; filename=\"verifier.html\"")];
    (saved, Html(OfflineVerifier::get().html.as_str()))
}

/// It compares the record with the page's `h1`, `#state .result` and `#state .score strong`.
pub(super) fn panel(claim_id: Id, ledger_key: PublicKey, noun: &str) -> Markup {
    let controls = html! {
        p { "Your browser can fetch this claim’s whole record, replay it, and compare its statement and result with this page’s." }
        button.primary { "Verify this " (noun) }
        details {
            summary { "Use a key from somewhere else" }
            (key_field(Some(ledger_key)))
        }
    };
    html! {
        (stylesheet("verifier/verifier.css"))
        (script("verifier/element.js"))
        (element(Some(claim_id), Some(ledger_key), controls))
    }
}

fn chooser(server_key: Option<PublicKey>) -> Markup {
    let controls = html! {
        .field {
            label for="case-file" { "Case file" }
            input #case-file.drop-zone type="file" name="file" aria-describedby="case-file-hint";
            p.hint #case-file-hint { "Choose it, or drop it here. Each verdict’s page offers one, ending in .ovcase." }
        }
        (key_field(server_key))
        button.primary { "Verify" }
    };
    html! {
        .verify-intro { h1 { "Verify a verdict" } p.lede { (PURPOSE) } }
        (element(None, server_key, controls))
    }
}

fn key_field(server_key: Option<PublicKey>) -> Markup {
    html! {
        .field {
            label for="trusted-key" { "Key to trust" }
            input #trusted-key.mono name="key" value=[server_key] placeholder="0x…" spellcheck="false"
                autocomplete="off" autocapitalize="off" aria-describedby="trusted-key-hint";
            p.hint #trusted-key-hint {
                "A case cannot vouch for itself, so it is checked against the key of its ledger, or \
                 on Sui its court’s id. "
                @if server_key.is_some() {
                    "The one filled in for you is what this server announces. You can paste another."
                } @else {
                    "Get it from the court’s operator, and never from the file." } } }
        .field {
            label for="policy-file" { "Policy, if you have one" }
            input #policy-file type="file" name="policy" aria-describedby="policy-file-hint";
            p.hint #policy-file-hint { "It names the witnesses and enclaves that you trust. Its ledgers take the place of the key." }
        }
    }
}

fn element(claim_id: Option<Id>, server_key: Option<PublicKey>, controls: Markup) -> Markup {
    let settings = json!({
        "measuredJury": openverdict_engine::measured_jury(),
        "maxFileBytes": MAX_FILE_BYTES,
        "quicknetUrl": Drand::QUICKNET_URL,
    });
    html! {
        case-verifier data-claim=[claim_id] data-server-key=[server_key] data-settings=(settings) {
            noscript {
                p.notice {
                    "Verifying in the browser needs JavaScript. Without it, run "
                    code { "openverdict audit FILE --trust KEY" } " on the case file."
                }
            }
            form { (controls) }
            div data-report {}
        }
    }
}

const STYLES: [&str; 2] = ["site.css", "verifier/verifier.css"];
/// Each after those that it imports. They become one module, so no two may share a top-level name.
const MODULES: [&str; 7] = [
    "dom.js",
    "verifier/auditor.js",
    "verifier/checks.js",
    "verifier/runs.js",
    "verifier/reasons.js",
    "verifier/report.js",
    "verifier/element.js",
];

/// The verifier as one file, which names no server and may reach none.
///
/// The same bytes from every build of one version.
pub struct OfflineVerifier {
    pub html: String,
    /// In hex.
    pub sha256: String,
}

impl OfflineVerifier {
    pub fn get() -> &'static Self {
        static BUILT: LazyLock<OfflineVerifier> = LazyLock::new(|| {
            let html = document();
            OfflineVerifier { sha256: format!("{:x}", Sha256::digest(&html)), html }
        });
        &BUILT
    }
}

fn document() -> String {
    let (style, script) = (joined(&STYLES), joined(&MODULES));
    let allowing =
        |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; script-src {} 'wasm-unsafe-eval'; worker-src blob:; style-src {}; \
         base-uri 'none'; form-action 'none'",
        allowing(&script),
        allowing(&style)
    );
    let module = BASE64_STANDARD.encode(bytes_of("verifier/audit.wasm.gz"));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Verify a verdict · OpenVerdict" }
                style { (PreEscaped(style)) }
                script type="module" { (PreEscaped(script)) }
            }
            body {
                header.masthead {
                    span.wordmark { "OpenVerdict" }
                    span.small.muted { "Offline verifier, version " (env!("CARGO_PKG_VERSION")) }
                }
                main { (chooser(None)) }
                footer.colophon { p { "This file is the whole verifier. It loads nothing, and sends nothing." } }
                script #audit-worker type="text/plain" { (PreEscaped(joined(&["verifier/worker.js"]))) }
                script #audit-module type="text/plain" { (PreEscaped(module)) }
            }
        }
    };
    page.into_string()
}

/// Without their imports, and with the line ends that a browser hashes, whatever the checkout's.
fn joined(assets: &[&str]) -> String {
    let texts = assets.iter().map(|name| str::from_utf8(bytes_of(name)).expect("it is text"));
    let lines = texts.flat_map(str::lines).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line, "\n"]).collect()
}
