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
const MAX_OPTIONS: u64 = 16;
const MAX_OPTION_BYTES: u64 = 800;
const MAX_SOURCE_BYTES: u64 = 2_048;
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
    options: vector<String>,
    source: Option<String>,
    not_before_ms: Option<u64>,
    deadline_ms: Option<u64>,
    budget: u64,
    now_ms: u64,
): Terms {
    require(registry.is_some(), refusal::no_registry!());
    let standard = or_refuse(registry.borrow().standard_terms(), refusal::no_standard_terms!());
    let default = DEFAULT_CRITERIA;
    let criteria = criteria.map!(|text| text.into_bytes()).destroy_or!(default.flatten());
    let count = options.length();
    require(count != 1 && count <= MAX_OPTIONS, refusal::invalid_question!());
    let (mut start, mut before) = (b"{", b"\"options\":[");
    options.do!(|text| {
        start.append(before);
        start.append(quoted(text.into_bytes(), MAX_OPTION_BYTES));
        before = b","
    });
    if (count > 0) start.append(b"],");
    let statement = member(b",\"statement\":", statement.into_bytes(), MAX_STATEMENT_BYTES);
    let criteria_key = b"\"resolutionCriteria\":";
    let question = vector[
        start,
        member(criteria_key, criteria, MAX_CRITERIA_BYTES),
        source.map!(|url| member(b",\"source\":", url.into_bytes(), MAX_SOURCE_BYTES)).destroy_or!(b""),
        statement,
    ].flatten();
    let bare = vector[b"{", member(criteria_key, default.flatten(), MAX_CRITERIA_BYTES), statement, b"}"];
    let version = if (count > 0 || source.is_some()) b"2}" else b"1}";
    standard.for_question(
        ids::hash(&vector[question, b"}"].flatten()),
        ids::hash(&vector[question, b",\"urls\":[],\"version\":", version].flatten()),
        ids::hash(&bare.flatten()),
        count as u8,
        source.is_some(),
        not_before_ms,
        deadline_ms,
        budget,
        now_ms,
    )
}

fun member(key: vector<u8>, text: vector<u8>, max_bytes: u64): vector<u8> {
    vector[key, quoted(text, max_bytes)].flatten()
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
