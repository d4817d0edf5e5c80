//! A question's named outcomes, and the numeric ranges among them.

use crate::vote::MAX_OPTIONS;

pub const MAX_CHARS: usize = 200;

/// The numbers that an option such as "40–50%" or "under $2bn" stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub low: Option<End>,
    pub high: Option<End>,
    /// As it is written before a number.
    pub currency: String,
    /// As it is written after one, such as "%" or " seats".
    pub unit: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    pub value: f64,
    pub is_included: bool,
}

/// Says what is wrong with them, and the cure.
pub(crate) fn check(options: &[String]) -> Result<(), String> {
    check_sizes(options)?;
    let (ranges, folded) = (ranges(options), Vec::from_iter(options.iter().map(|it| fold(it))));
    for (later, option) in options.iter().enumerate() {
        if !option.chars().any(char::is_alphanumeric) || option.contains(char::is_control) {
            return Err(format!("the option {option:?} must be one line with a letter or a digit"));
        }
        for (earlier, other) in options[..later].iter().enumerate() {
            let pair = ranges[earlier].as_ref().zip(ranges[later].as_ref());
            if folded[earlier] == folded[later] {
                return Err(format!("the option {option:?} is a duplicate; give each once"));
            } else if pair.is_some_and(|(a, b)| a.overlaps(b)) {
                return Err(format!(
                    "the options {other:?} and {option:?} overlap; put each number in only one range"
                ));
            }
        }
    }
    Ok(())
}

pub(crate) fn check_sizes(options: &[String]) -> Result<(), String> {
    let count = options.len();
    if count == 1 || count > MAX_OPTIONS.into() {
        Err(format!("a question takes 2 to {MAX_OPTIONS} options, and this has {count}"))
    } else if options.iter().any(|it| !(1..=MAX_CHARS).contains(&it.chars().count())) {
        Err(format!("an option has 1 to {MAX_CHARS} characters"))
    } else {
        Ok(())
    }
}

/// Lower case, with single spaces and no full stop at the end.
pub fn fold(text: &str) -> String {
    text.trim()
        .trim_end_matches('.')
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// Whether `statement` asks who, what, when or how many.
pub(crate) fn is_needed_by(statement: &str) -> bool {
    const ASKING: &[&str] =
        &["who", "whom", "whose", "what", "which", "when", "where", "why", "how"];
    const YES_OR_NO: &[&str] =
        &["is", "was", "are", "were", "did", "does", "do", "has", "have", "had", "will", "can"];
    // The World Health Organization asks nothing.
    let text = statement.replace("WHO ", "it ").to_lowercase();
    let opens_with = |clause: &str, wanted: &[&str]| {
        let words = clause.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        let mut words = words.skip_while(|it| ["in", "on", "at", "by", "to", "for"].contains(it));
        words.next().is_some_and(|first| wanted.contains(&first))
    };
    let Some((question, _)) = text.split_once('?').filter(|_| !text.ends_with('.')) else {
        // A statement too may begin with "When" or "What".
        let openings = ["who ", "which ", "how many ", "how much ", "what is ", "what was "];
        return !text.ends_with('.') && openings.iter().any(|it| text.starts_with(it));
    };
    let clauses = || question.split([',', ':', ';']);
    clauses().any(|it| opens_with(it, ASKING)) && !clauses().any(|it| opens_with(it, YES_OR_NO))
}

/// The range of each option that is one. Where one span ends as another starts, as with "10–20" and
/// "20–30", the shared number belongs to the higher.
pub fn ranges(options: &[String]) -> Vec<Option<Range>> {
    let mut ranges: Vec<_> = options.iter().map(|it| Range::read(it)).collect();
    let span = |it: &Range| Some((it.low?.value, it.high?.value));
    // "2-1" shows that they are scores.
    if ranges.iter().flatten().filter_map(span).any(|(low, high)| low > high) {
        return vec![None; options.len()];
    }
    let is_point = |it: &Range| span(it).is_some_and(|(low, high)| low == high);
    let starts = ranges.iter().flatten().filter(|it| !is_point(it)).filter_map(|it| it.low);
    let starts: Vec<_> = starts.filter(|it| it.is_included).map(|it| it.value).collect();
    for range in ranges.iter_mut().flatten().filter(|it| it.low.is_some() && !is_point(it)) {
        range.high.iter_mut().for_each(|end| end.is_included = !starts.contains(&end.value));
    }
    ranges
}

const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
const SCALES: [(&str, f64); 9] = [
    ("k", 1e3),
    ("thousand", 1e3),
    ("m", 1e6),
    ("million", 1e6),
    ("b", 1e9),
    ("bn", 1e9),
    ("billion", 1e9),
    ("t", 1e12),
    ("trillion", 1e12),
];
/// Words before a number: whether it is then the low end, and whether it is included.
const BEFORE: [(&[&str], bool, bool); 4] = [
    (&[">=", "≥", "at least"], true, true),
    (&["<=", "≤", "at most", "up to"], false, true),
    (&[">", "over", "above", "more than", "greater than", "higher than", "after"], true, false),
    (&["<", "under", "below", "less than", "fewer than", "lower than", "before"], false, false),
];
/// The same after it, where it is always included.
const AFTER: [(&[&str], bool); 2] = [
    (
        &["+", "or more", "or higher", "or above", "or over", "and over", "and above", "or later"],
        true,
    ),
    (
        &["or less", "or fewer", "or lower", "or below", "or under", "and under", "or earlier"],
        false,
    ),
];

impl Range {
    fn read(option: &str) -> Option<Self> {
        let text = fold(option);
        let before = BEFORE.iter().find_map(|(words, is_low, is_included)| {
            Some((after_any(&text, words)?, *is_low, *is_included))
        });
        let rest = before.map(|it| it.0).or(after_any(&text, &["between", "from"]));
        let (first, own_scale, rest) = number(rest.unwrap_or(&text))?;
        let joined = after_any(rest.trim_start_matches('%'), &["-", "–", "—", "to", "and"]);
        let second = joined.and_then(number).filter(|_| before.is_none());
        let mut unit = second.map_or(rest, |it| it.2).to_owned();
        let after = AFTER.iter().find_map(|(words, is_low)| {
            Some((*words.iter().find(|it| unit.contains(**it))?, *is_low))
        });
        after.inspect(|(word, _)| unit = unit.replace(word, "").trim_end().into());
        if unit.contains(|it: char| it.is_ascii_digit()) || unit.starts_with(char::is_alphabetic) {
            return None;
        }
        let end = |value, is_included| Some(End { value, is_included });
        let value = first * own_scale.or(second.and_then(|it| it.1)).unwrap_or(1.0);
        let side = before.map(|it| (it.1, it.2)).or(after.map(|it| (it.1, true)));
        let (low, high) = match (second, side) {
            (Some((last, scale, _)), _) => {
                (end(value, true), end(last * scale.unwrap_or(1.0), true))
            }
            (_, Some((true, is_included))) => (end(value, is_included), None),
            (_, Some((false, is_included))) => (None, end(value, is_included)),
            _ => (end(value, true), end(value, true)),
        };
        let currency = text.chars().find(|it| CURRENCIES.contains(it)).into_iter().collect();
        Some(Self { low, high, currency, unit })
    }

    fn overlaps(&self, other: &Self) -> bool {
        let is_below = |a: &Self, b: &Self| {
            a.high.zip(b.low).is_some_and(|(high, low)| {
                high.value < low.value
                    || high.value == low.value && !(high.is_included && low.is_included)
            })
        };
        let [a, b] = [self, other].map(|it| it.unit.trim().trim_end_matches('s'));
        let is_comparable = a == b || a.is_empty() || b.is_empty();
        is_comparable && !is_below(self, other) && !is_below(other, self)
    }
}

fn after_any<'t>(text: &'t str, words: &[&str]) -> Option<&'t str> {
    words.iter().find_map(|word| text.trim_start().strip_prefix(word))
}

/// The number that `text` starts with, its scale, and the rest.
fn number(text: &str) -> Option<(f64, Option<f64>, &str)> {
    let text = text.trim_start().trim_start_matches(CURRENCIES);
    let unsigned = text.trim_start_matches('-');
    let rest = unsigned.trim_start_matches(|it: char| it.is_ascii_digit() || ".,".contains(it));
    let value = text.strip_suffix(rest)?.replace(',', "").parse().ok()?;
    let scaled = SCALES.iter().find_map(|(word, scale)| {
        // "100 m" is a length, and "100m" a hundred million.
        let start = if word.len() > 1 { rest.trim_start() } else { rest };
        Some((*scale, start.strip_prefix(word).filter(|it| !it.starts_with(char::is_alphabetic))?))
    });
    Some((value, scaled.map(|it| it.0), scaled.map_or(rest, |it| it.1)))
}
