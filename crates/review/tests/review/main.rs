//! The drafts here are invented.

mod copies;
mod finding;
mod pronouns;
mod spreadsheet;

use openverdict_review::{Found, find_claims};

fn found(markdown: &str) -> Found {
    let document = openverdict_extract::extract(markdown.as_bytes(), "text/markdown").unwrap();
    find_claims("draft.md", &document).unwrap()
}

fn statements(markdown: &str) -> Vec<String> {
    found(markdown).review.claims.into_iter().map(|claim| claim.statement).collect()
}
