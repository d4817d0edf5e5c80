//! Days, months, parts of a year, years, decades and centuries, as English writes them.

use jiff::{civil::Date, fmt::strtime};

use super::{
    amounts::spelt_ordinal,
    scan::Cursor,
    value::{Bound, Interval, Kind, MONTH, Value, YEAR},
};
use crate::words::{is_among, is_keyword};

pub(super) const BOUNDS: &[(&str, Bound)] = &[
    ("on or before,no later than,not later than,by the end of,by", Bound::AtMost),
    ("on or after,no earlier than,not earlier than,not before", Bound::AtLeast),
    ("before,prior to,earlier than", Bound::Below),
    ("after,later than", Bound::Above),
    ("around,about,circa", Bound::About),
];

/// A date, or the time between two. A statement's "from 1950 to 1955" is two dates, since both
/// must be right, and a source's is one span, since it speaks of every year in it.
pub(super) fn period(cursor: &mut Cursor<'_>, joins_spans: bool) -> Option<Value> {
    let is_between = cursor.word(&["between"]).is_some();
    let first = cursor.attempt(date)?;
    if !is_between && !joins_spans {
        return Some(first);
    }
    let last = cursor.attempt(|ahead| {
        ahead.word(if is_between {
            &["and"]
        } else {
            &["to", "until", "through", "-", "–", "—"]
        })?;
        let short_year = |it: &str| {
            let year = (first.year()? / 100.0).floor() * 100.0 + digits(it, 2..=2)?;
            Some(Value::exactly(Kind::Date, years(year, 1.0)))
        };
        let last = ahead.attempt(date).or_else(|| ahead.token(short_year))?;
        (last.kind == first.kind && last.stated[0] > first.stated[1]).then_some(last)
    });
    let span = last.map(|last| Value::exactly(first.kind, [first.stated[0], last.stated[1]]));
    span.or((!is_between).then_some(first))
}

pub(super) fn of_day(day: Date) -> Value {
    let at = f64::from(day.month() - 1) * MONTH + f64::from(day.day() - 1);
    Value::exactly(Kind::DateInAnyYear, [at; 2]).in_year(day.year().into())
}

/// The day that a date or a time in the ISO 8601 form starts with.
pub(super) fn iso_day(text: &str) -> Option<Date> {
    Date::strptime("%Y-%m-%d", text.get(..10)?).ok()
}

fn date(cursor: &mut Cursor<'_>) -> Option<Value> {
    if let Some(day) = cursor.attempt(numeric_day) {
        return Some(of_day(day));
    }
    if let Some(days) = cursor.attempt(era).or_else(|| cursor.attempt(bare_year)) {
        return Some(Value::exactly(Kind::Date, days));
    }
    let is_led_to = is_among(cursor.previous(), LEADING_TO_A_DATE);
    let days = cursor.attempt(day).or_else(|| cursor.attempt(part_of_year));
    let (is_month, days) =
        (days.is_none(), days.or_else(|| month(cursor).map(|it| months(it, 1.0)))?);
    let undated = Value::exactly(Kind::DateInAnyYear, days);
    let year = cursor.attempt(|ahead| {
        ahead.word(&[",", "of"]);
        ahead.token(four_digit_year)
    });
    // "May" and "March" are names too.
    year.map(|year| undated.in_year(year)).or((is_led_to || !is_month).then_some(undated))
}

fn numeric_day(cursor: &mut Cursor<'_>) -> Option<Date> {
    let parts = cursor.tokens.get(cursor.at..cursor.at + 5).filter(|it| it[1].text == "-")?;
    cursor.at += 5;
    iso_day(&parts.iter().map(|it| it.text).collect::<String>())
}

/// "2 July", "the 2nd of July" or "July 2".
fn day(cursor: &mut Cursor<'_>) -> Option<Interval> {
    let number = |ahead: &mut Cursor<'_>| {
        let day = ahead.token(|it| digits(it, 1..=2).filter(|day| (1.0..=MONTH).contains(day)))?;
        ahead.word(ORDINAL_ENDINGS);
        Some(day)
    };
    let day_first = cursor.attempt(|ahead| {
        let day = number(ahead)?;
        ahead.word(&["of"]);
        Some((month(ahead)?, day))
    });
    let (month, day) = day_first.or_else(|| Some((month(cursor)?, number(cursor)?)))?;
    Some([month * MONTH + day - 1.0; 2])
}

/// Counted from 0.
fn month(cursor: &mut Cursor<'_>) -> Option<f64> {
    let name = Some(cursor.peek()).filter(|it| it.starts_with(char::is_uppercase))?;
    let parse = |form, name| strtime::parse(form, name).ok()?.month();
    let short = || parse("%b", if name == "Sept" { "Sep" } else { name });
    let (full, month) = (parse("%B", name), cursor.token(|_| parse("%B", name).or_else(short))?);
    if full.is_none() {
        cursor.word(&["."]);
    }
    Some(f64::from(month - 1))
}

/// "Q1" or "the first half", of a calendar year.
fn part_of_year(cursor: &mut Cursor<'_>) -> Option<Interval> {
    let short = |it: &str| match it.as_bytes() {
        [b'Q', index @ b'1'..=b'4'] => Some((f64::from(index - b'0'), 3.0)),
        [b'H', index @ b'1'..=b'2'] => Some((f64::from(index - b'0'), 6.0)),
        _ => None,
    };
    let (index, length) = cursor.token(short).or_else(|| {
        cursor.word(&["the"]);
        let index = cursor
            .word(&["last", "final"])
            .map_or_else(|| ordinal(cursor).map(Some), |()| Some(None))?;
        let length = cursor.phrase(&[("quarter", 3.0), ("half", 6.0)])?;
        let mut ahead = *cursor;
        // It may be half of something else.
        let is_of_year = match ahead.word(&["of"]) {
            Some(()) => ahead
                .token(four_digit_year)
                .or_else(|| ahead.phrase(&[("the year", 0.0)]))
                .is_some(),
            None => length == 3.0,
        };
        is_of_year.then_some((index.unwrap_or(12.0 / length), length))
    })?;
    (index * length <= 12.0).then(|| months((index - 1.0) * length, length))
}

/// A decade or a century, or its early, middle or late part.
fn era(cursor: &mut Cursor<'_>) -> Option<Interval> {
    cursor.word(&["the"]);
    let part = cursor.phrase(&[("early", 0.0), ("mid -,mid", 0.25), ("late", 0.5)]);
    let decade = cursor.attempt(|ahead| {
        let year = ahead.token(four_digit_year).filter(|year| year % 10.0 == 0.0)?;
        ahead.word(&["'", "’"]);
        ahead.word(&["s"])?;
        Some((year, if year % 100.0 == 0.0 && year != 2000.0 { 100.0 } else { 10.0 }))
    });
    let (first, length) = decade.or_else(|| {
        let century = ordinal(cursor)?;
        cursor.word(&["-"]);
        cursor.word(&["century"])?;
        let is_early = cursor.word(&["BC", "BCE"]).is_some();
        Some((if is_early { -100.0 * century } else { 100.0 * (century - 1.0) }, 100.0))
    })?;
    Some(part.map_or(years(first, length), |part| years(first + part * length, length / 2.0)))
}

fn bare_year(cursor: &mut Cursor<'_>) -> Option<Interval> {
    let with_era = cursor.attempt(|ahead| {
        let year = ahead.token(|it| digits(it, 1..=4))?;
        Some(year * ahead.phrase(&[("BC,BCE", -1.0), ("AD,CE", 1.0)])?)
    });
    let year = with_era.or_else(|| {
        let (before, year) = (cursor.previous(), cursor.token(four_digit_year)?);
        // As in "1500 metres" and "2000 people".
        let next = cursor.peek();
        let is_noun =
            next.starts_with(char::is_lowercase) && is_keyword(next) && !next.ends_with("ed");
        let is_led_to =
            is_among(before, LEADING_TO_A_DATE) || is_among(before, &["the", "a", "its", "s"]);
        (is_led_to || !is_noun && next != "%").then_some(year)
    })?;
    Some(years(year, 1.0))
}

fn ordinal(cursor: &mut Cursor<'_>) -> Option<f64> {
    cursor.token(spelt_ordinal).or_else(|| {
        let number = cursor.token(|it| digits(it, 1..=2))?;
        cursor.word(ORDINAL_ENDINGS).map(|()| number)
    })
}

fn four_digit_year(text: &str) -> Option<f64> {
    digits(text, 4..=4).filter(|year| (1000.0..=2100.0).contains(year))
}

fn digits(text: &str, length: std::ops::RangeInclusive<usize>) -> Option<f64> {
    text.parse::<u16>().ok().filter(|_| length.contains(&text.len())).map(f64::from)
}

fn months(first: f64, count: f64) -> Interval {
    [first * MONTH, (first + count) * MONTH - 1.0]
}

fn years(first: f64, count: f64) -> Interval {
    [first * YEAR, (first + count) * YEAR - 1.0]
}

pub(super) const ORDINAL_ENDINGS: &[&str] = &["st", "nd", "rd", "th"];

const LEADING_TO_A_DATE: &[&str] =
    &["in", "since", "by", "until", "from", "before", "after", "during", "early", "late"];
