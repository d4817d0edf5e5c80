//! Invented claims, and web pages about them. No two claims share a page.

use std::{fmt::Write, sync::LazyLock};

const PAGE_BYTES: usize = 20 << 10;
const TABLE_BYTES: usize = 15_000_000;
const WORDS: &str = "the ferry harbour of county licence and crossing was first in toll river \
    passengers a boat spring records that engine council to timber pier built by winter tide \
    captain’s log from island service fares were — café minutes for 1921 repairs with morning";

static VOCABULARY: LazyLock<Vec<&str>> = LazyLock::new(|| WORDS.split_whitespace().collect());

pub(crate) fn statement(number: usize) -> String {
    format!("The ferry number {number} at Harrowgate first sailed in {}.", 1800 + number % 200)
}

/// The number of the claim that `text` quotes.
pub(crate) fn number_in(text: &str) -> Option<u64> {
    text.split_whitespace().find_map(|word| word.parse().ok())
}

pub(crate) fn one_line(claim: u64, page: u64) -> String {
    format!(
        "<title>Ferry {claim}, part {page}</title><p>Register {page} says: {}",
        statement(claim as usize)
    )
}

/// An article of 20 KiB, with a style sheet, a menu and links.
pub(crate) fn html(claim: u64, page: u64) -> String {
    let mut state = claim << 8 | page;
    let mut words = |count: usize| {
        let pick = |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            VOCABULARY[(state >> 33) as usize % VOCABULARY.len()]
        };
        (0..count).map(pick).collect::<Vec<_>>().join(" ")
    };
    let mut html = format!(
        "<!doctype html><html lang=en><head><meta charset=utf-8>\
         <title>Ferry {claim}, part {page}</title><style>body{{margin:0;color:#222}}\
         nav a{{padding:4px}}.note{{font-size:90%}}.menu{{display:none}}</style></head><body><nav><ul>"
    );
    for item in 0..20 {
        _ = write!(html, "<li class=item><a href=\"/section/{item}\">{}</a></li>", words(2));
    }
    html.push_str("</ul></nav><main><article>");
    while html.len() < PAGE_BYTES {
        let [lead, link, middle, stress, rest] = [25, 3, 20, 2, 25].map(&mut words);
        _ = write!(
            html,
            "<p class=note>{lead} <a href=\"/more\">{link}</a>. {middle} <em>{stress}</em> {rest}.</p>"
        );
    }
    html + "</article></main></body></html>"
}

/// One table of 15 MB, in rows of six short cells.
pub(crate) fn table(claim: u64, page: u64) -> String {
    let mut html = format!(
        "<title>Ferry {claim}, ledger {page}</title><table><tr><th>Entry<th>Pier<th>Cargo\
         <th>Passengers<th>Toll<th>Year"
    );
    let mut state = claim << 8 | page;
    for entry in 0.. {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let [pier, cargo] =
            [33, 45].map(|shift| VOCABULARY[(state >> shift) as usize % VOCABULARY.len()]);
        let [passengers, toll, year] =
            [(state >> 20) % 300, (state >> 30) % 9_999, 1800 + (state >> 50) % 200];
        _ = write!(
            html,
            "<tr><td>{entry}</td><td>{pier}</td><td>{cargo}</td><td>{passengers}</td><td>{toll}</td><td>{year}</td></tr>"
        );
        if html.len() >= TABLE_BYTES {
            break;
        }
    }
    html + "</table>"
}
