//! An audit's checks, for people.

use openverdict_audit::{Check, CheckId, CheckStatus, RestsOn, Standing, Status};

use crate::cli::terminal::{self, Tone};

pub(crate) fn status(status: Status) {
    let tone = match status {
        Status::Verified => Tone::Good,
        Status::Failed => Tone::Bad,
        Status::Incomplete => Tone::Doubtful,
    };
    terminal::line(tone, status.as_str());
}

pub(crate) fn headline(status: Status, checks: &[Check]) {
    self::status(status);
    let number = |status| checks.iter().filter(|check| check.status == status).count();
    say!(
        "  {} checks passed, {} failed, {} could not be made, {} did not apply.",
        number(CheckStatus::Pass),
        number(CheckStatus::Fail),
        number(CheckStatus::Unavailable),
        number(CheckStatus::Skipped)
    );
}

pub(crate) fn problems(checks: &[Check]) {
    let of = |status| checks.iter().filter(move |check| check.status == status);
    section("What failed", of(CheckStatus::Fail));
    section("What could not be checked", of(CheckStatus::Unavailable));
    if of(CheckStatus::Unavailable).any(|check| check.id == CheckId::L2) {
        say!(
            "  Get the ledger's key from its operator, not from this file, and name it with --trust."
        );
    }
}

pub(crate) fn section<'a>(title: &str, checks: impl Iterator<Item = &'a Check>) {
    for (position, check) in checks.enumerate() {
        if position == 0 {
            say!();
            say!(Heading: "{title}");
        }
        let (status, id) = (check.status.as_str(), check.id.as_str());
        match check.subject.as_str() {
            "" => say!("  {status} {id}: {}", check.detail),
            subject => say!("  {status} {id}, {subject}: {}", check.detail),
        }
        if check.status > CheckStatus::Pass {
            say!(Faint: "      the rule: {}", check.id.meaning());
        }
        check.expected.iter().for_each(|expected| say!("      expected: {expected}"));
        check.found.iter().for_each(|found| say!("      found:    {found}"));
    }
}

pub(crate) fn rests_on(parts: &[RestsOn]) {
    if !parts.is_empty() {
        say!();
        say!(Heading: "What it rests on");
        parts.iter().for_each(|it| say!("  {:<8}{}", it.part, it.text));
    }
    if parts.iter().filter(|it| it.standing == Standing::Proved).count() == 2 {
        say!(Good: "  No reply and no page rests on the operator.");
    }
}
