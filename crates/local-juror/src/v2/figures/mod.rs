//! Models read, and code compares. A model is asked whether a source supports the statement with
//! the source's own figure in it. Whether that figure is the claimed one is worked out here.

mod amounts;
mod dates;
mod scan;
mod value;

use std::{cmp::Reverse, collections::BTreeSet, ops::Range};

use self::{
    scan::{Cursor, Figure, scan, tokens},
    value::{Comparison, Kind, MONTH, YEAR},
};
use crate::words::{is_name, keywords, roots, stems, words};

/// Whether the day that `date` starts with is later than that of `other`. Both are in ISO 8601.
pub(super) fn is_after(date: &str, other: &str) -> bool {
    dates::iso_day(date).zip(dates::iso_day(other)).is_some_and(|(day, other)| day > other)
}

pub(super) fn day_in_words(date: &str) -> Option<String> {
    Some(dates::iso_day(date)?.strftime("%-d %B %Y").to_string())
}

/// The last day of a date, a month or a year that a text names.
pub(super) struct Day {
    pub(super) year: Option<i16>,
    month: i8,
    day: i8,
    /// Whether the text names that very day.
    pub(super) is_exact: bool,
    /// Where it stands in the text.
    pub(super) range: Range<usize>,
}

impl Day {
    pub(super) fn in_year(&self, year: i16) -> Option<jiff::civil::Date> {
        let first = jiff::civil::Date::new(year, self.month, 1).ok()?;
        first.with().day(self.day.min(first.days_in_month())).build().ok()
    }
}

/// "After 2030" has no last day.
pub(super) fn days_named(text: &str) -> Vec<Day> {
    let dates = scan(text, false).figures.into_iter().filter(|it| it.value.is_date());
    let day = |it: Figure| {
        let last = Some(it.value.stated[1]).filter(|last| *last < f64::MAX)?;
        let bare =
            scan(it.text.trim_start_matches(|it: char| it.is_lowercase() || it == ' '), false);
        let within = last.rem_euclid(YEAR);
        Some(Day {
            range: it.range.clone(),
            year: (it.value.kind == Kind::Date).then(|| last.div_euclid(YEAR) as i16),
            month: within.div_euclid(MONTH) as i8 + 1,
            day: within.rem_euclid(MONTH) as i8 + 1,
            is_exact: bare
                .figures
                .first()
                .is_some_and(|it| it.value.stated[0] == it.value.stated[1]),
        })
    };
    dates.filter_map(day).collect()
}

/// The figures of a source.
#[derive(Clone, Default)]
pub(super) struct Figures(Vec<Figure>);

impl Figures {
    pub(super) fn of(text: &str) -> Self {
        Self(scan(text, true).figures)
    }

    pub(super) fn joined<'f>(all: impl Iterator<Item = &'f Self>) -> Self {
        Self(all.flat_map(|it| it.0.clone()).collect())
    }

    /// A correction's figures replace those of their kind. It may repeat the one that was wrong.
    pub(super) fn correct(&mut self, mut correction: Self) {
        correction.0.retain(|new| self.0.iter().all(|old| old.value.stated != new.value.stated));
        self.0.retain(|old| correction.0.iter().all(|new| new.value.kind != old.value.kind));
        self.0.extend(correction.0);
    }

    /// An announcement that names no date was made on the day of the event, or soon after.
    pub(super) fn date_by_publication(&mut self, date: &str) {
        let Some((day, text)) = dates::iso_day(date).zip(day_in_words(date)) else { return };
        if !self.0.iter().any(|it| it.value.is_date()) {
            let mut value = dates::of_day(day);
            value.loose[0] -= ANNOUNCED_WITHIN_DAYS;
            self.0.extend(scan(&text, true).figures.into_iter().map(|it| Figure { value, ..it }));
        }
    }
}

pub(super) struct Statement<'s> {
    pub(super) text: &'s str,
    figures: Vec<Figure>,
    versions: Vec<String>,
}

/// What a model must be asked, for a source with certain figures.
pub(super) struct Questions {
    /// Support for it is a YES. Absent if the source lacks one of the statement's figures.
    pub(super) agreeing: Option<Restated>,
    /// Whether code found every figure, or left one to the model.
    pub(super) is_compared: bool,
    /// Support for one of them is a NO.
    pub(super) rivals: Vec<Restated>,
    /// Whether a contradiction of the statement as it stands is a NO. It is not where the model
    /// may only have met another figure, or another time.
    pub(super) may_be_refuted: bool,
    /// The statement as the source writes its figures, if that differs. It must be contradicted too,
    /// so that the NO is not about how a figure is written.
    pub(super) reworded: Option<String>,
}

/// The statement, with a source's figures.
pub(super) struct Restated {
    pub(super) text: String,
    /// What code found, in words. Empty if it changed nothing.
    pub(super) comparison: String,
    /// The same with another year. A date refutes nothing unless these two cannot both be true.
    pub(super) at_another_time: Option<String>,
    /// Of a rival: whether its figure stands among more of the statement's words than any that agrees.
    pub(super) fits_better: bool,
}

impl<'s> Statement<'s> {
    pub(super) fn new(text: &'s str) -> Self {
        let found = scan(text, false);
        Self { text, figures: found.figures, versions: found.versions }
    }

    /// Words to look for, of which a passage need have only some.
    pub(super) fn topic(text: &'s str) -> Self {
        Self { versions: Vec::new(), ..Self::new(text) }
    }

    /// Whether it names a day or a year that begins after the day of `now`. "By 2030" has begun.
    pub(super) fn is_dated_after(&self, now: &str) -> bool {
        let Some(today) = dates::iso_day(now).map(|day| dates::of_day(day).stated[0]) else {
            return false;
        };
        self.figures.iter().any(|it| match it.value.kind {
            Kind::Date => it.value.stated[0] > today,
            Kind::DateInAnyYear => it.value.stated[0] > today.rem_euclid(YEAR),
            _ => false,
        })
    }

    /// Whether a count that is still growing could fit it now, and not at the end.
    pub(super) fn has_upper_limit(&self) -> bool {
        self.figures.iter().any(|it| !it.value.is_date() && it.value.stated[1] < f64::MAX)
    }

    pub(super) fn without_figures(&self) -> String {
        self.with(self.figures.iter().map(|it| (it.range.clone(), String::new())).collect())
    }

    /// "3.7" is in a text that has "3.7.0" or "3.7.2", and "3.7.0" in one that has "3.7".
    pub(super) fn has_its_versions_in(&self, text: &str) -> bool {
        self.versions.iter().all(|wanted| has_version(text, wanted))
    }

    /// Whether a page with this title is about the very thing that the statement names.
    pub(super) fn is_announced_by(&self, title: &str) -> bool {
        let bare = self.without_figures();
        let names: BTreeSet<_> = keywords(&bare).filter(|it| is_name(it)).flat_map(roots).collect();
        !self.versions.is_empty()
            && self.has_its_versions_in(title)
            && names.is_subset(&roots(title))
    }

    pub(super) fn questions(&self, text: &str, source: &Figures) -> Questions {
        let (wanted, mut found) = (stems(self.text), Vec::from_iter(&source.0));
        let fit = |it: &Figure| it.context.intersection(&wanted).count();
        found.sort_by_key(|it| Reverse(fit(it)));
        let matches: Vec<_> = self.figures.iter().map(|it| Match::new(it, text, &found)).collect();
        let missing = matches.iter().filter(|it| !it.is_found()).count();
        let changes = || matches.iter().filter_map(|it| Some((it.claimed, it.rewording?)));
        let mut questions = Questions {
            agreeing: (missing == 0).then(|| self.restated(changes().collect(), "agrees with")),
            is_compared: matches.iter().all(|it| it.agreeing.is_some()),
            rivals: Vec::new(),
            may_be_refuted: matches.iter().all(|it| it.agreeing.is_some() || it.is_alone),
            reworded: changes().next().map(|_| self.restated(changes().collect(), "").text),
        };
        // Beside an amount, a date only says which amount is meant.
        let has_amount = self.figures.iter().any(|it| !it.value.is_date());
        for own in matches.iter().filter(|it| missing == usize::from(!it.is_found())) {
            let others = || changes().filter(|(claimed, _)| claimed.range != own.claimed.range);
            // A figure that the statement has in another place is no rival for this one.
            let is_taken = |it: &Figure| {
                self.figures
                    .iter()
                    .any(|other| other.value.against(it.value) == Some(Comparison::Agrees))
            };
            for &rival in own
                .differing
                .iter()
                .filter(|it| !(has_amount && it.value.is_date() || is_taken(it)))
            {
                let mut restated =
                    self.restated(others().chain([(own.claimed, rival)]).collect(), "does not fit");
                restated.at_another_time = rival.value.is_date().then(|| {
                    let year = rival.value.year().unwrap_or(2000.0) - 7.0;
                    let preposition = if own.claimed.has_preposition { "in " } else { "" };
                    self.with(vec![(own.claimed.range.clone(), format!("{preposition}{year}"))])
                });
                restated.fits_better = own.agreeing.is_none_or(|it| fit(rival) > fit(it));
                questions.rivals.push(restated);
            }
        }
        let mut seen = BTreeSet::new();
        questions.rivals.retain(|it| seen.insert(it.text.clone()) && seen.len() <= MAX_RIVALS);
        self.trend(source).unwrap_or(questions)
    }

    /// For a statement that something rose or fell in a year, and a row with that year and the last.
    fn trend(&self, source: &Figures) -> Option<Questions> {
        let [when] = &self.figures[..] else { return None };
        let (year, tokens) = (when.value.year()?, tokens(self.text));
        let (verb, rose) = (0..tokens.len()).find_map(|at| {
            Some((tokens[at].range.clone(), Cursor { tokens: &tokens, at }.phrase(TRENDS)?))
        })?;
        let of_year = |year| {
            let mut cells = source
                .0
                .iter()
                .filter(move |it| it.column_year == Some(year) && !it.value.is_date());
            cells.next().filter(|_| cells.next().is_none())
        };
        let none = Questions {
            agreeing: None,
            is_compared: true,
            rivals: Vec::new(),
            may_be_refuted: false,
            reworded: None,
        };
        let Some((before, now)) = of_year(year - 1.0).zip(of_year(year)) else {
            // With several rows, the models would compare for themselves.
            return source
                .0
                .iter()
                .any(|it| it.column_year.is_some() && !it.value.is_date())
                .then_some(none);
        };
        let restated = Restated {
            text: self.with(vec![(verb, format!("was {}", now.text))]),
            comparison: format!("It went from {} to {}.", before.text, now.text),
            at_another_time: None,
            fits_better: true,
        };
        let change = now.value.stated[0] - before.value.stated[0];
        Some(match if rose { change > 0.0 } else { change < 0.0 } {
            true => Questions { agreeing: Some(restated), ..none },
            false => Questions { rivals: vec![restated], ..none },
        })
    }

    /// `relation` is that of the last change.
    fn restated(&self, changes: Vec<(&Figure, &Figure)>, relation: &str) -> Restated {
        let comparison = changes.last().map(|(claimed, found)| {
            format!("Its \"{}\" {relation} \"{}\".", found.text, claimed.text)
        });
        let reworded = |(claimed, found): (&Figure, &Figure)| {
            let is_day = found.value.stated[0] == found.value.stated[1];
            let preposition = match claimed.has_preposition && !found.is_bounded {
                true if is_day => "on ",
                true => "in ",
                false => "",
            };
            (claimed.range.clone(), format!("{preposition}{}", found.text))
        };
        let text = self.with(changes.into_iter().map(reworded).collect());
        Restated {
            text,
            comparison: comparison.unwrap_or_default(),
            at_another_time: None,
            fits_better: true,
        }
    }

    fn with(&self, mut changes: Vec<(Range<usize>, String)>) -> String {
        let mut text = self.text.to_owned();
        changes.sort_by_key(|(range, _)| Reverse(range.start));
        changes.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
        text
    }
}

/// One of the statement's figures, and what a source has of its kind.
struct Match<'f> {
    claimed: &'f Figure,
    agreeing: Option<&'f Figure>,
    is_open: bool,
    /// Whether the source has no figure that a model could take for it.
    is_alone: bool,
    /// The figure that agrees, if none is written alike.
    rewording: Option<&'f Figure>,
    differing: Vec<&'f Figure>,
}

impl<'f> Match<'f> {
    fn new(claimed: &'f Figure, text: &str, found: &[&'f Figure]) -> Self {
        let those = |wanted| {
            found.iter().copied().filter(move |it| claimed.value.against(it.value) == Some(wanted))
        };
        let is_alike = |it: &Figure| it.text.to_lowercase().contains(&claimed.text.to_lowercase());
        // What is a figure in one sentence may not look like one in another, as with "curl 8.5"
        // and "Staff: 1950".
        let is_written = match claimed.value.kind {
            Kind::Count if claimed.text.contains('.') => has_version(text, &claimed.text),
            Kind::Count => found
                .iter()
                .any(|it| it.value.is_date() && it.text == claimed.text.replace(',', "")),
            Kind::DateInAnyYear => words(text).any(|it| it == claimed.text),
            _ => false,
        };
        Self {
            claimed,
            agreeing: those(Comparison::Agrees).next(),
            is_open: is_written || those(Comparison::Open).next().is_some(),
            is_alone: found.iter().all(|it| it.value.is_date() != claimed.value.is_date()),
            rewording: those(Comparison::Agrees)
                .next()
                .filter(|_| !those(Comparison::Agrees).any(is_alike)),
            differing: those(Comparison::Differs).collect(),
        }
    }

    fn is_found(&self) -> bool {
        self.agreeing.is_some() || self.is_open
    }
}

fn has_version(text: &str, wanted: &str) -> bool {
    let short = wanted.strip_suffix(".0").filter(|rest| rest.contains('.'));
    tokens(text).iter().any(|token| {
        let found = token.text.trim_start_matches(char::is_alphabetic);
        let rest = found.strip_prefix(wanted);
        Some(found) == short || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

const TRENDS: &[(&str, bool)] =
    &[("rose,grew,increased,climbed", true), ("fell,shrank,decreased,declined,dropped", false)];

/// Each costs a reading.
const MAX_RIVALS: usize = 2;
const ANNOUNCED_WITHIN_DAYS: f64 = 7.0;
