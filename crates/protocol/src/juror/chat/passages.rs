//! Cuts a slice into pieces that a juror can cite by name, each short enough to be a quote.

use crate::{juror::output::MAX_QUOTE_CHARS, text::head};

/// Each paragraph, or of a long one as many whole sentences as fit.
pub(super) fn cut(text: &str) -> Vec<&str> {
    let mut passages = Vec::new();
    for mut rest in text.split("\n\n").map(str::trim) {
        while !rest.is_empty() {
            let length = first_length(rest);
            passages.push(rest[..length].trim_end());
            rest = rest[length..].trim_start();
        }
    }
    passages
}

fn first_length(text: &str) -> usize {
    let fitting = head(text, MAX_QUOTE_CHARS);
    if fitting.len() == text.len() {
        return text.len();
    }
    let after = |marks: &[&str]| {
        let ends = marks.iter().filter_map(|mark| Some(fitting.rfind(mark)? + mark.len()));
        ends.max().filter(|&end| end > fitting.len() / 4)
    };
    let breaks: [&[&str]; 4] =
        [&[". ", ".\n", "! ", "? ", ".\" ", ".” ", "。"], &["\n"], &["; ", ", "], &[" "]];
    breaks.into_iter().find_map(after).unwrap_or(fitting.len())
}
