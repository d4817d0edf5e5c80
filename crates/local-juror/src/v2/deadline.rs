//! The time that a question is about, from the dates in its words. A claim's terms record it, so no
//! audit depends on this.

use jiff::{Span, Timestamp, ToSpan, civil::Date, tz::TimeZone};
use openverdict_protocol::{
    claim::{DEFAULT_CRITERIA, Submission},
    resolution::otherwise,
};
use text2num::{lang::English, text2digits};

use super::{
    figures::{Day, days_named},
    question::is_auxiliary,
};
use crate::words::{is_among, words};

/// The end of the last day that `submission` names, in the last time zone to reach it. Nothing for a
/// plain statement: "The lease ends in 2090" is true or false today.
pub fn deadline_ms(submission: &Submission, now_ms: u64) -> Option<u64> {
    let statement = submission.statement.as_str();
    let has_will = words(statement).any(|it| it == "will")
        || statement.contains('?')
            && (statement.starts_with("Will ") || statement.contains(" going to "));
    let is_question = statement.contains('?') || !submission.options.is_empty();
    if !has_will && !is_question && otherwise(submission).is_none() {
        return None;
    }
    let criteria =
        Some(submission.resolution_criteria.as_str()).filter(|it| *it != DEFAULT_CRITERIA);
    let [own, rules] = [statement, criteria.unwrap_or_default()].map(last_days);
    // "Is the lease due to end in 2090?" is about today too.
    let opening = words(statement).next().unwrap_or_default();
    if ["is", "are", "does", "do"].contains(&opening.to_lowercase().as_str())
        && !has_will
        && otherwise(submission).is_none()
    {
        return None;
    }
    let today =
        Timestamp::from_millisecond(now_ms.try_into().ok()?).ok()?.to_zoned(TimeZone::UTC).date();
    let stated_year = rules.iter().chain(&own).filter_map(|it| it.year).max();
    let is_of_the_past = !has_will && words(statement).take(2).any(is_auxiliary);
    let place = |day: &Day| match day.year.or(stated_year) {
        Some(year) => day.in_year(year),
        None => {
            // The nearest such day, as a reader would take it.
            let latest = if is_of_the_past { today } else { today.checked_add(6.months()).ok()? };
            let years =
                [1, 0, -1].into_iter().filter_map(|offset| day.in_year(today.year() + offset));
            years.into_iter().find(|it| *it <= latest)
        }
    };
    let last = |days: &[Day], least: bool| {
        days.iter().filter(|it| it.is_exact || least).filter_map(place).max()
    };
    // The criteria may give the very day in a year that the statement names. Otherwise the latest
    // counts, since a deadline that comes too soon makes a NO final.
    let period = last(&own, true).filter(|end| {
        let is_refined = last(&rules, false).is_some_and(|day| day.year() == end.year());
        last(&own, false) == Some(*end) || !is_refined
    });
    let named = period.max(last(&rules, false)).or_else(|| last(&rules, true));
    let start = days_named(statement).iter().filter_map(place).max().unwrap_or(today);
    let day: Date = named
        .max(span(statement).and_then(|it| start.checked_add(it).ok()))
        .max(season_end(statement))?;
    let end = day.tomorrow().ok()?.at(12, 0, 0, 0).to_zoned(TimeZone::UTC).ok()?;
    u64::try_from(end.timestamp().as_millisecond() - 1).ok()
}

/// Less those on which a period starts, and those of an aside such as ", which closed in 2026,".
fn last_days(text: &str) -> Vec<Day> {
    let is_an_end = |day: &Day| {
        let before = &text[..day.range.start];
        let is_start = words(before)
            .last()
            .is_some_and(|it| is_among(it, &["from", "since", "starting", "beginning"]));
        let clause = before.rsplit_once(", ").map_or("", |it| it.1);
        !is_start && !clause.starts_with("which ") && !clause.starts_with("who ")
    };
    days_named(text).into_iter().filter(is_an_end).collect()
}

/// As in "within five years" and "in the next 30 days".
fn span(statement: &str) -> Option<Span> {
    let all: Vec<_> = words(statement).collect();
    let at = all.iter().position(|it| is_among(it, &["within", "next"]))?;
    let rest = all.get(at + 1..)?;
    let units = ["day", "week", "month", "year"];
    let unit_of = |word: &str| units.iter().position(|it| *it == word.trim_end_matches('s'));
    let (length, unit) =
        rest.iter().take(4).enumerate().find_map(|(at, it)| Some((at, unit_of(it)?)))?;
    let number = rest[..length].last().and_then(|it| {
        it.parse().ok().or_else(|| text2digits(it, &English::default()).ok()?.parse().ok())
    });
    // "Next year" ends up to two years from now.
    let count: i64 = number.unwrap_or(if length == 0 { 2 } else { 1 });
    [Span::try_days, Span::try_weeks, Span::try_months, Span::try_years][unit](Span::new(), count)
        .ok()
}

/// The end of the second year in "2026-27".
fn season_end(statement: &str) -> Option<Date> {
    statement.split_whitespace().find_map(|word| {
        let (first, second) = word.trim_end_matches(['?', '.', ',']).split_once(['-', '–', '/'])?;
        let (next, second) = (
            first.parse::<i16>().ok().filter(|it| *it > 1900)?.checked_add(1)?,
            second.parse::<i16>().ok()?,
        );
        Date::new(next, 12, 31).ok().filter(|_| second == next || second == next % 100)
    })
}

#[cfg(test)]
mod tests {
    use openverdict_protocol::time::iso;

    use super::*;

    #[test]
    fn it_is_the_end_of_the_day_that_is_named() {
        let first_of_june_2027 = 1_811_808_000_000;
        for (statement, criteria, end) in [
            ("Will the dam open by 2030?", None, Some("2031-01-01")),
            ("Will the dam open before 2030?", None, Some("2030-01-01")),
            ("The dam will open by 30 June 2028.", None, Some("2028-07-01")),
            ("Will the dam open by June 30?", None, Some("2027-07-01")),
            ("Did the dam open on June 30?", None, Some("2026-07-01")),
            ("Will it open by April 30?", Some("YES if by April 30, 2025."), Some("2025-05-01")),
            (
                "Will Brell win the 2028 election?",
                Some("It is on 2 March 2028."),
                Some("2028-03-03"),
            ),
            (
                "Will Brell win the 2030 election?",
                Some("She stood on 2 March 2026."),
                Some("2031-01-01"),
            ),
            ("Will the dam, which shut on 3 March 2026, reopen by 2030?", None, Some("2031-01-01")),
            ("Will the dam, which shut on 3 March 2026, reopen?", None, None),
            ("Will the dam fail within five years of 1 June 2026?", None, Some("2031-06-02")),
            ("Will the dam fail in the next 30 days?", None, Some("2027-07-02")),
            (
                "Will the dam open in 2028?",
                Some("From January 1, 2028 to the year's end."),
                Some("2029-01-01"),
            ),
            (
                "Will the dam open on 3 July 2027?",
                Some("NO if not by 9 July 2027."),
                Some("2027-07-10"),
            ),
            ("Will Brell win the 2027-28 league?", None, Some("2029-01-01")),
            ("Is the dam going to open by 30 June 2030?", None, Some("2030-07-01")),
            ("The lease ends in 2090.", None, None),
            ("Will the dam open?", None, None),
        ] {
            let asked = Submission::new(statement, criteria, None, &[]).unwrap();
            let expected = end.map(|day| format!("{day}T11:59:59.999Z"));
            assert_eq!(deadline_ms(&asked, first_of_june_2027).map(iso), expected, "{statement}");
        }
    }
}
