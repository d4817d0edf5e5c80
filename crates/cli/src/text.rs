//! Numbers, seats and quotes in words, for messages and for the terminal.

use openverdict_protocol::{
    Id,
    juror::{Accepts, Format, Role},
    slice::Location,
    vote::Vote,
};

pub(crate) const UNREVIEWED: &str = "not independently reviewed";
pub(crate) const WALRUS_NOTICE: &str =
    "The claim, and all that a juror reads, goes to Walrus: public, and not deletable.";
pub(crate) const CONTENTS_NOTICE: &str = "The case file contains what the jurors read, and may contain whole documents: share it as you would those.";

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Enough of an id to name it on the command line.
pub(crate) fn short(id: Id) -> String {
    id.to_string()[..14].into()
}

/// Basis points as a number out of 100, exactly.
pub(crate) fn out_of_100(bps: u16) -> String {
    format!("{}", f64::from(bps) / 100.0)
}

pub(crate) fn vote(vote: Vote) -> String {
    format!("{}, {}% confident", vote.outcome, out_of_100(vote.confidence_bps))
}

pub(crate) fn juror(model_id: &str, role: Role, independent: bool) -> String {
    format!(
        "{model_id}, {}{}",
        words(role.as_str()),
        if independent { ", INDEPENDENT" } else { "" }
    )
}

/// `JURY_REWARD` as `jury reward`.
pub(crate) fn words(code: &str) -> String {
    code.to_lowercase().replace('_', " ")
}

/// Where a quote is from, as in `file:///report.pdf, page 3`.
pub(crate) fn place(url: &str, location: &Location, copy_of: Option<&str>) -> String {
    let location = if location.is_empty() { String::new() } else { format!(", {location}") };
    let copy = copy_of.map(|original| format!(" (a copy of {original}, counted once)"));
    format!("{url}{location}{}", copy.unwrap_or_default())
}

/// What a first exchange with a model's host showed.
pub(crate) fn pinned(model_id: &str, accepts: &Accepts) -> String {
    let format = match accepts.format {
        Format::Schema | Format::UnboundedSchema => "takes a JSON schema",
        Format::JsonObject => "takes JSON mode, but no schema",
        Format::Text => "is sent no response format",
    };
    let parts = [
        Some(format.into()),
        (!accepts.temperature).then(|| "refuses a temperature, so its own default applies".into()),
        accepts.max_completion_tokens.then(|| "takes max_completion_tokens".into()),
        accepts.thinks.then(|| "thinks before it replies".into()),
        accepts.alias.as_ref().map(|alias| format!("answers as {alias}")),
        accepts.server.map(|_| "is served in turn, with no hedges".to_owned()),
    ];
    format!("{model_id} {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}
