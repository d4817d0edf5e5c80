//! What each role searches for, so that two seats of one model differ.

use openverdict_protocol::juror::{Intent, Role};

use crate::replies::query;
use crate::words::{is_name, is_number, keywords};

/// The role's searches, the two that a YES or NO requires first.
pub(super) fn searches(role: Role, statement: &str) -> [(String, Intent); 3] {
    let words: Vec<&str> = keywords(statement).collect();
    let only = |keep: fn(&str) -> bool| -> Vec<&str> {
        words.iter().copied().filter(|word| keep(word)).collect()
    };
    // Leaving a part out finds the pages that put something else in its place.
    let third = words.len() / 3;
    let (without_end, without_start) = (&words[..words.len() - third], &words[third..]);
    let without_figures = only(|word| !is_number(word));
    let search = |words: &[&str], extra: &[&str], intent| {
        let words = if words.is_empty() { &[statement] } else { words };
        (query(&[words, extra].concat().join(" ")), intent)
    };

    let as_stated = (query(statement), Intent::Support);
    match role {
        Role::Skeptic => [
            as_stated,
            search(&without_figures, &["false", "myth"], Intent::Challenge),
            search(without_start, &[], Intent::Challenge),
        ],
        Role::SourceAuthenticity => [
            as_stated,
            search(&without_figures, &["correction"], Intent::Challenge),
            search(&only(|word| is_name(word) || is_number(word)), &[], Intent::Support),
        ],
        Role::Investigator => [
            as_stated,
            search(without_end, &[], Intent::Challenge),
            search(without_start, &[], Intent::Support),
        ],
    }
}
