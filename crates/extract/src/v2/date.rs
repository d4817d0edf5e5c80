//! Dates of publication.

use jiff::civil::Date;

/// A date after more prose than this is the date of something else.
pub(super) const MAX_BYTES_ABOVE: usize = 600;

/// The `YYYY-MM-DD` that `text` starts with, if that is a day of the calendar.
pub(super) fn iso_day(text: &str) -> Option<&str> {
    let day = text.trim_ascii_start().get(..10)?;
    day.parse::<Date>().is_ok_and(|date| date.to_string() == day).then_some(day)
}

/// The day that `text` names, as `YYYY-MM-DD`, where it starts with the year or has an English
/// month. `05/08/2014` is two days, and so none.
pub(super) fn day(text: &str) -> Option<String> {
    let text = text.trim_ascii_start();
    let text = text[..text.floor_char_boundary(80)].to_ascii_lowercase();
    let day = year_first(&text).or_else(|| with_month_name(&text))?.to_string();
    // Publishing systems write these where they have no date.
    (day.as_str() > "1000" && day != "1970-01-01").then_some(day)
}

/// The day in a line such as `Published: 5 March 2020`.
pub(super) fn announced(line: &str) -> Option<String> {
    let line = Some(line.trim_ascii()).filter(|it| it.len() <= 80)?.to_ascii_lowercase();
    let openings = ["published", "posted", "first published", "date published", "publication date"];
    let rest = openings.iter().find_map(|it| line.strip_prefix(it))?.strip_prefix([':', ' '])?;
    // A sentence goes on after its date, about something else that was published.
    let rest = rest.split("updated").next().filter(|it| !it.ends_with('.'))?;
    day(rest.trim_ascii_start().trim_start_matches("on "))
}

fn year_first(text: &str) -> Option<Date> {
    let mut numbers = text.split(|it: char| !it.is_ascii_digit());
    let first = numbers.next()?;
    let (year, month, day) = match first.len() {
        4 => (first, numbers.next()?, numbers.next()?),
        8 | 12 | 14 => (&first[..4], &first[4..6], &first[6..8]),
        _ => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

fn with_month_name(text: &str) -> Option<Date> {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    // As in `Fri Mar 13 09:00:00 EST 2015`.
    let is_time = |word: &str| {
        let is_zone = word.len() <= 4 && word.ends_with('t') && !MONTHS.contains(word);
        word.contains(':') || word == "utc" || is_zone && !word.ends_with("1st")
    };
    let words: Vec<_> = text
        .split([' ', ',', '.', '-', '/'])
        .filter(|it| !matches!(*it, "" | "of") && !is_time(it))
        .collect();
    let date = |day: &str, month: &str, year: &str| {
        let month = MONTHS.split(' ').position(|it| month.len() >= 3 && it.starts_with(month))?;
        let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()?;
        Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month as i8 + 1, day).ok()
    };
    words.windows(3).find_map(|it| date(it[0], it[1], it[2]).or_else(|| date(it[1], it[0], it[2])))
}
