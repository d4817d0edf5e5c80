/// A statement that is asked in words, and the hashes that its terms then have. They are those of
/// canonical JSON, as the Rust rules write it.
module openverdict_verification::question;

use openverdict_registry::ids;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_registry::registry::Registry;
use openverdict_registry::terms::Terms;
use std::string::String;

const MAX_STATEMENT_BYTES: u64 = 4_000;
const MAX_CRITERIA_BYTES: u64 = 8_000;
const DEFAULT_CRITERIA: vector<vector<u8>> = vector[
    b"Judge the statement exactly as it is worded, on what was known by the evidence cutoff. ",
    b"Look for sources on both sides yourself; what the submitter supplied is background. ",
    b"Vote YES or NO only if reliable sources settle it. Vote UNSURE if they disagree, if they ",
    b"are silent, or if the statement is about something that may yet happen.",
];
const NEWLINE: u8 = 0x0a;
const SPACE: u8 = 0x20;
const QUOTE: u8 = 0x22;
const BACKSLASH: u8 = 0x5c;

/// The registry's standard terms, for this question.
public fun terms(
    registry: &Option<Registry>,
    statement: String,
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: u64,
    now_ms: u64,
): Terms {
    require(registry.is_some(), refusal::no_registry!());
    let standard = or_refuse(registry.borrow().standard_terms(), refusal::no_standard_terms!());
    let default = DEFAULT_CRITERIA;
    let criteria = criteria.map!(|text| text.into_bytes()).destroy_or!(default.flatten());
    let question = vector[
        b"{\"resolutionCriteria\":",
        quoted(criteria, MAX_CRITERIA_BYTES),
        b",\"statement\":",
        quoted(statement.into_bytes(), MAX_STATEMENT_BYTES),
    ].flatten();
    let content_hash = ids::hash(&vector[question, b"}"].flatten());
    let submission_hash = ids::hash(&vector[question, b",\"urls\":[],\"version\":1}"].flatten());
    standard.for_question(content_hash, submission_hash, not_before_ms, budget, now_ms)
}

/// As a string of JSON. It may have no control character but a new line.
fun quoted(text: vector<u8>, max_bytes: u64): vector<u8> {
    require(!text.is_empty() && text.length() <= max_bytes, refusal::invalid_question!());
    let mut json = vector[QUOTE];
    text.do_ref!(|byte| {
        require(*byte >= SPACE || *byte == NEWLINE, refusal::invalid_question!());
        if (*byte == QUOTE || *byte == BACKSLASH) json.push_back(BACKSLASH);
        if (*byte == NEWLINE) json.append(b"\\n") else json.push_back(*byte)
    });
    json.push_back(QUOTE);
    json
}
