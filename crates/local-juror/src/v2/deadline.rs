//! The time that a question is about, from the dates in its words. A claim's terms record it, so no
//! audit depends on this.

use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};
use openverdict_protocol::{
    claim::{DEFAULT_CRITERIA, Submission},
    resolution::otherwise,
};

use super::{
    figures::{Day, days_named},
    question::is_auxiliary,
};
use crate::words::words;

/// The end of the last day that `submission` names, in the last time zone to reach it. Nothing for a
/// plain statement: "The lease ends in 2090" is true or false today.
pub fn deadline_ms(submission: &Submission, now_ms: u64) -> Option<u64> {
    let statement = submission.statement.as_str();
    let has_will = words(statement).any(|it| it == "will")
        || statement.starts_with("Will ") && statement.contains('?');
    let is_question = statement.contains('?') || !submission.options.is_empty();
    if !has_will && !is_question && otherwise(submission).is_none() {
        return None;
    }
    let criteria =
        Some(submission.resolution_criteria.as_str()).filter(|it| *it != DEFAULT_CRITERIA);
    let [own, rules] = [statement, criteria.unwrap_or_default()].map(days_named);
    // "Is the lease due to end in 2090?" is about today too.
    let opening = words(statement).next().unwrap_or_default();
    if ["is", "are", "does", "do"].contains(&opening.to_lowercase().as_str())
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
    // A day outranks a mere year, and the statement outranks its criteria.
    let day: Date = last(&own, false)
        .or_else(|| {
            last(&rules, false)
                .filter(|it| last(&own, true).is_none_or(|own| own.year() <= it.year()))
        })
        .or_else(|| last(&own, true))
        .or_else(|| last(&rules, true))?;
    let end = day.tomorrow().ok()?.at(12, 0, 0, 0).to_zoned(TimeZone::UTC).ok()?;
    u64::try_from(end.timestamp().as_millisecond() - 1).ok()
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
            ("The lease ends in 2090.", None, None),
            ("Will the dam open?", None, None),
        ] {
            let asked = Submission::new(statement, criteria, None, &[]).unwrap();
            let expected = end.map(|day| format!("{day}T11:59:59.999Z"));
            assert_eq!(deadline_ms(&asked, first_of_june_2027).map(iso), expected, "{statement}");
        }
    }
}
