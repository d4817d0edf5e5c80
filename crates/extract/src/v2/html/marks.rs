//! Tells the mark of a footnote from an exponent. One in doubt stays, after a `^`, so that it
//! neither vanishes nor fuses into another number.

use std::borrow::Cow;

use scraper::node::Element;

use super::names::{has_class, has_token};
use super::survey::{Count, Measured, Survey};
use super::tree::ElementRef;
use crate::v1::html::attribute;
use crate::v1::html::style::Style;
use crate::v2::text::is_small_letter;

const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
const SYMBOLS: [char; 6] = ['*', '†', '‡', '§', '¶', '↩'];
/// What is squared and cubed, beside single letters.
const BASES: &[&str] = &[
    "chi", "cm", "cos", "dm", "feet", "foot", "ft", "in", "inch", "km", "mc", "meter", "meters",
    "metre", "metres", "mi", "mile", "miles", "mm", "nm", "sec", "sin", "tan", "yd", "µm", "μm",
    "км", "мм", "см",
];

/// What becomes of a short element's text.
pub(super) enum Reading {
    Unchanged,
    Dropped,
    /// It stays after this, and apart from a number that follows.
    After(&'static str),
    /// It is the label that a note starts with.
    Label,
}

pub(super) struct Surroundings<'a> {
    survey: &'a Survey,
    is_link: bool,
    after: &'a str,
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(node: ElementRef<'a>, survey: &'a Survey) -> Self {
        let near = node.descendants().take(8).filter_map(|it| it.as_element()).chain(node.parent());
        let is_link = near.map(|it| it.value()).any(|it| {
            it.name() == "a" && attribute(it, "href").is_some()
                || attribute(it, "class")
                    .is_some_and(|it| it.contains("footnote") || it == "reference")
        });
        let next = node
            .next_siblings()
            .next()
            .and_then(|it| it.descendants().take(4).find_map(|it| it.as_text()));
        Self { survey, is_link, after: next.unwrap_or_default() }
    }
}

pub(super) fn is_raised(element: &Element, style: &Style) -> bool {
    let is_lifted = style.get("position") == Some("relative")
        && style.get("top").is_some_and(|it| it.starts_with('-'))
        && style.get("font-size").is_some();
    element.name() == "sup" || style.get("vertical-align") == Some("super") || is_lifted
}

pub(super) fn is_page_link(element: &Element) -> bool {
    element.name() == "a" && attribute(element, "href").is_some_and(|it| it.contains('#'))
}

pub(super) fn is_note(it: &Measured) -> bool {
    let classes = [
        "endnote",
        "endnotes",
        "footnote",
        "footnote-definition",
        "footnotes",
        "marginnote",
        "references",
        "sidenote",
    ];
    let element = it.node.value();
    // A mark often has the class of its note.
    (has_class(element, &classes) || has_token(element, "id", &["footnotes"]))
        && it.inside[Count::Text] > 8
        && !matches!(element.name(), "td" | "th")
        || has_token(element, "role", &["doc-endnote", "doc-endnotes", "doc-footnote"])
}

/// `before` is the block so far.
pub(super) fn raised(before: &str, text: &str, around: &Surroundings) -> Reading {
    let bare = text.trim_matches(['[', ']', '(', ')', ' ']);
    let is_numbers = bare.split([',', '-', '–', ' ']).all(|it| it.len() <= 3 && is_digits(it))
        && bare.starts_with(|it: char| it.is_ascii_digit())
        && bare.ends_with(|it: char| it.is_ascii_digit());
    let is_letter = bare.len() == 1 && bare.starts_with(is_small_letter);
    let is_symbols = bare.chars().all(|it| SYMBOLS.contains(&it) || it == ',');
    let is_bracketed = text.starts_with('[') && text.ends_with(']')
        || text.ends_with(')')
            && text
                .split(['(', ')', ',', ' '])
                .all(|it| it.len() <= 2 && it.bytes().all(|it| it.is_ascii_alphanumeric()));
    let word = last_word(before);
    let is_plain = is_numbers && !around.is_link && !is_bracketed;
    if is_plain && around.after.starts_with(['/', '⁄']) {
        Reading::After(if word.is_empty() { "" } else { " " })
    } else if is_plain && word.is_empty() && starts_with_element(around.after, before.is_empty()) {
        Reading::Unchanged
    } else if before.is_empty() || before.ends_with('\n') {
        if is_numbers || is_letter || is_symbols || is_bracketed {
            Reading::Label
        } else {
            Reading::Unchanged
        }
    } else if is_bracketed
        || is_symbols
        || around.is_link && (is_numbers || text.len() <= 4 || text.starts_with(':'))
    {
        Reading::Dropped
    } else if is_suffix(word, text) {
        Reading::Unchanged
    } else if !is_numbers && !is_letter {
        let is_power =
            text.starts_with(['-', '−', '–', '+']) || text.contains(|it: char| it.is_ascii_digit());
        let is_attached =
            !word.is_empty() && (is_power || is_digits(word) || word.len() <= 2 && text.len() == 1);
        if is_attached { Reading::After("^") } else { Reading::Unchanged }
    } else if is_base(before, text, around) {
        Reading::After("^")
    } else {
        Reading::Dropped
    }
}

/// Whether what `before` ends in could be raised to the power of `text`.
fn is_base(before: &str, text: &str, around: &Surroundings) -> bool {
    let word = last_word(before);
    let unit = word.trim_start_matches(|it: char| it.is_ascii_digit() || ".,".contains(it));
    let has_note = around.survey.has_note(text);
    if word.is_empty() {
        // `(a + b)` is a base, and `(in 1902)` is not.
        let group = tail(before).strip_suffix(')').and_then(|it| it.rsplit_once('('));
        group.is_some_and(|(_, it)| {
            it.contains(['+', '−', '-', '/', '×'])
                && !it.split(|it| !is_small_letter(it)).any(|it| it.len() > 3)
        })
    } else if word.ends_with(['.', ',']) {
        false
    } else if unit.is_empty() {
        let is_long = word.contains(',') || word.len() == 4 && is_digits(word);
        word == "10" || word == "2" && !has_note || !is_long && !has_note && !text.contains(',')
    } else {
        let is_variable = unit.chars().count() == 1 && !unit.starts_with(|it| it >= '\u{2e80}');
        is_variable || matches!(text, "2" | "3" | "4") && BASES.contains(&unit)
    }
}

/// As in `1st`, `XIXe` and `Mr`.
fn is_suffix(word: &str, text: &str) -> bool {
    let is_numeral = is_digits(word) || word.chars().all(|it| "IVX".contains(it));
    let is_ordinal = matches!(
        text,
        "st" | "nd" | "rd" | "th" | "e" | "er" | "re" | "ère" | "ème" | "o" | "º" | "ª"
    );
    !word.is_empty() && is_numeral && is_ordinal
        || matches!(word, "M" | "D" | "N" | "n" | "S") && matches!(text, "r" | "o" | "t" | "c")
}

/// As after the 14 of carbon-14. Some symbols are also words that a note could start with.
fn starts_with_element(text: &str, could_be_note: bool) -> bool {
    let symbol = text.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_word = [
        "A", "I", "An", "As", "At", "By", "He", "If", "In", "It", "No", "Of", "On", "To", "We",
        "Mr", "Ms", "Dr", "Id",
    ];
    (1..=2).contains(&symbol.len())
        && symbol.starts_with(|it: char| it.is_ascii_uppercase())
        && !(could_be_note && is_word.contains(&symbol))
}

pub(super) fn lowered(before: &str, text: &str) -> Reading {
    let is_digit = |it: char| it.is_ascii_digit();
    Reading::After(if before.ends_with(is_digit) && text.starts_with(is_digit) { "_" } else { "" })
}

/// A link to a note may be raised by a style sheet that the page only links to.
pub(super) fn page_link(before: &str, text: &str) -> Reading {
    let number = text.trim_matches(['[', ']']);
    let is_mark = (1..=3).contains(&number.len()) && is_digits(number)
        || text.chars().all(|it| SYMBOLS.contains(&it) || it == '\u{fe0e}');
    let is_bracketed = number.len() < text.len();
    let touches =
        !last_word(before).is_empty() || before.ends_with([')', '”', '"', '%', '!', '?', ';']);
    let follows_sentence = before.ends_with(". ") && is_bracketed || text.starts_with(['↩', '¶']);
    if is_mark && (touches || follows_sentence) { Reading::Dropped } else { Reading::Unchanged }
}

/// Drops the marks that are typed as superscript characters.
pub(super) fn without_typed<'a>(text: &'a str, survey: &Survey) -> Cow<'a, str> {
    if text.is_ascii() || !text.contains(SUPERSCRIPTS) {
        return text.into();
    }
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(SUPERSCRIPTS) {
        kept.push_str(&rest[..start]);
        let after = rest[start..].trim_start_matches(SUPERSCRIPTS);
        let mark = &rest[start..rest.len() - after.len()];
        let number = leading_superscript(mark).unwrap_or_default();
        let around = Surroundings { survey, is_link: false, after };
        let word = last_word(&kept);
        // Short words are often units or tones, and a minus sign makes an exponent.
        let is_mark =
            (word.len() > 3 || word.ends_with(['.', ',']) || !word.is_empty() && is_digits(word))
                && !after.starts_with(is_word_character)
                && matches!(raised(&kept, &number, &around), Reading::Dropped);
        kept.push_str(if is_mark { "" } else { mark });
        rest = after;
    }
    (kept + rest).into()
}

/// The number that `text` starts with in superscript characters.
pub(super) fn leading_superscript(text: &str) -> Option<String> {
    let digits = text.chars().map_while(|it| SUPERSCRIPTS.iter().position(|digit| *digit == it));
    Some(digits.map(|it| char::from(b'0' + it as u8)).collect())
        .filter(|it: &String| !it.is_empty())
}

/// With any full stops and commas.
fn last_word(text: &str) -> &str {
    tail(text).rsplit(|it| !is_word_character(it) && !".,".contains(it)).next().unwrap_or_default()
}

fn tail(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(40))..]
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, 'µ' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='\u{1fff}' | '\u{3040}'..='\u{d7ff}')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_digit())
}
