//! What surrounds every page, and an error as a page.

use axum::{
    body::Bytes,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::parts::sentence;
use crate::ApiError;

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; connect-src 'self'";

const NAVIGATION: [(&str, &str); 6] = [
    ("/", "Ask"),
    ("/reviews", "Review"),
    ("/claims", "Verdicts"),
    ("/jurors", "Jurors"),
    ("/verify", "Verify"),
    ("/account", "Account"),
];

#[derive(Default)]
pub(super) struct Page {
    pub(super) title: String,
    /// For search engines and link previews.
    pub(super) description: String,
    /// The path in [`NAVIGATION`] that this page is under.
    pub(super) section: &'static str,
    /// The page's own [`stylesheet`]s, [`script`]s and metadata.
    pub(super) head: Markup,
    pub(super) body: Markup,
    /// An origin that its scripts may call, beside this server.
    pub(super) also_calls: Option<&'static str>,
}

pub(super) fn stylesheet(asset: &str) -> Markup {
    html! { link rel="stylesheet" href={ "/assets/" (asset) }; }
}

pub(super) fn script(asset: &str) -> Markup {
    html! { script type="module" src={ "/assets/" (asset) } {} }
}

impl Page {
    pub(super) fn to_bytes(&self) -> Bytes {
        self.document().into_string().into_bytes().into_boxed_slice().into()
    }

    fn document(&self) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · OpenVerdict" }
                    meta name="description" content=(self.description);
                    meta property="og:site_name" content="OpenVerdict";
                    meta property="og:title" content=(self.title);
                    meta property="og:description" content=(self.description);
                    meta name="twitter:card" content="summary";
                    link rel="icon" href="/assets/icon.svg";
                    (stylesheet("site.css"))
                    (script("site.js"))
                    (self.head)
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.masthead {
                        a.wordmark href="/" { "OpenVerdict" }
                        nav aria-label="Main" {
                            @for (path, name) in NAVIGATION {
                                a href=(path) aria-current=[(path == self.section).then_some("true")] { (name) }
                            }
                        }
                    }
                    main #main tabindex="-1" { (self.body) }
                    footer.colophon {
                        p { "Verdicts come from AI models, which can be wrong. Read the evidence." }
                        nav aria-label="This server" {
                            a href="/status" { "Status" }
                            a href="/docs/api" { "API" }
                        }
                    }
                }
            }
        }
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        respond(self.to_bytes(), self.also_calls)
    }
}

/// Sends a page that was rendered, now or earlier.
pub(super) fn respond(document: Bytes, also_calls: Option<&str>) -> Response {
    let policy = also_calls.map_or(POLICY.into(), |origin| format!("{POLICY} {origin}"));
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        // Under `no-referrer` a form's `Origin` is null, and its post would be refused.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (headers, Html(document)).into_response()
}

/// An extractor's refusal becomes one too, if the handler takes `Result<Path<_>, ApiError>`.
pub(crate) struct PageError(ApiError);

impl PageError {
    pub(crate) fn not_found() -> Self {
        Self(ApiError::new(StatusCode::NOT_FOUND, "page_not_found", "no page has this address"))
    }
}

impl<E: Into<ApiError>> From<E> for PageError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let (status, problem) = (self.0.status(), sentence(self.0.problem()));
        let title = match status {
            StatusCode::NOT_FOUND => "Nothing is on record here",
            StatusCode::BAD_REQUEST => "This address is not quite right",
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => "Try again shortly",
            _ if status.is_client_error() => "That is not allowed here",
            _ => "Something went wrong",
        };
        let body = html! {
            p.eyebrow { "Error " (status.as_u16()) }
            h1 { (title) }
            p.lede {
                @if status == StatusCode::BAD_REQUEST { (sentence(self.0.message())) } @else { (problem) }
            }
            p.row {
                a.button.primary href="/claims" { "Search the verdicts" }
                a.button href="/" { "Ask the jury" }
            }
        };
        let page = Page { title: title.into(), description: problem, body, ..Page::default() };
        self.0.respond_with(page)
    }
}
