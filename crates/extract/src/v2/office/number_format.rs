//! Shows a number as its cell's format does.
//!
//! `ssfmt` parses the codes and lays out digits, dates and fractions. Signs, scaling, rounding and
//! exponents are worked out here: it truncates scaled numbers, drops the sign under a condition,
//! and takes logarithms, which differ between platforms.

use ssfmt::ast::{Condition, DatePart, FormatPart, FormatType, FractionDenom};
use ssfmt::{DateSystem, FormatOptions, Section};

/// Excel's own limit.
const MAX_CODE_CHARS: usize = 255;
/// Stands in a section for digits that are written here.
const DIGITS: &str = "\u{1}";

/// The default is `General`.
#[derive(Default)]
pub(super) struct NumberFormat {
    /// For positive numbers, negative numbers, zero and text. An empty one shows nothing.
    sections: Vec<Option<Layout>>,
}

struct Layout {
    format: ssfmt::NumberFormat,
    digits: Digits,
}

enum Digits {
    General,
    /// After multiplying by ten to the power of `shift`.
    Fixed {
        decimals: i32,
        shift: i32,
    },
    Scientific {
        decimals: usize,
    },
    Date,
    Fraction,
    /// In place of the number.
    Words,
}

impl NumberFormat {
    /// Excel shows formats 14 and 22 as each reader's system writes dates, so they get ISO's order,
    /// which cannot be misread. For the same reason the built-in currencies have no sign.
    pub(super) fn built_in(id: u32) -> Self {
        Self::parse(match id {
            5 | 6 | 41 | 42 => "#,##0;(#,##0)",
            7 | 8 | 43 | 44 => "#,##0.00;(#,##0.00)",
            14 | 27..=31 | 34..=36 | 50..=58 => "yyyy-mm-dd",
            22 => "yyyy-mm-dd hh:mm",
            32 | 33 => "h:mm:ss",
            47 => "mm:ss.0",
            _ => ssfmt::format_code_from_id(id).unwrap_or("General"),
        })
    }

    pub(super) fn parse(code: &str) -> Self {
        if code.is_empty() || code.chars().count() > MAX_CODE_CHARS {
            return Self::default();
        }
        let layout = |code: String| match code.is_empty() {
            true => Some(None),
            false => Layout::parse(&code).map(Some),
        };
        let sections: Option<_> = split_sections(code).into_iter().take(4).map(layout).collect();
        Self { sections: sections.unwrap_or_default() }
    }

    pub(super) fn hides_text(&self) -> bool {
        matches!(self.sections.get(3), Some(None))
    }

    pub(super) fn show(&self, value: f64, counts_from_1904: bool) -> String {
        if self.sections.is_empty() || !value.is_finite() || value.abs() >= 1e15 {
            return general(value);
        }
        let (Some(layout), shows_sign) = self.section_for(value) else { return String::new() };
        let date_system =
            if counts_from_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let options = FormatOptions { date_system, ..FormatOptions::default() };
        let (size, lay_out) =
            (value.abs(), |number| layout.format.try_format(number, &options).ok());
        let shown = match layout.digits {
            Digits::General => lay_out(size).map(|it| it.replace(DIGITS, &general(size))),
            Digits::Scientific { decimals } => {
                lay_out(size).map(|it| it.replace(DIGITS, &scientific(size, decimals)))
            }
            Digits::Fixed { decimals, shift } => match rounded(size, decimals.min(10), shift) {
                0.0 => return lay_out(0.0).unwrap_or_default(),
                size => Some(size).filter(|&it| it < 1e15).and_then(lay_out),
            },
            // Excel has no dates before 1900 or after 9999.
            Digits::Date if size >= 2_957_004.0 || value < 0.0 && !counts_from_1904 => None,
            Digits::Date => {
                // A sum of times can fall just short of the midnight that it stands for.
                let is_midnight = (size - size.round()).abs() < 0.5 / 86_400.0;
                lay_out(if is_midnight { size.round() } else { size }).filter(|it| !it.is_empty())
            }
            // The numerator of a large number would overflow.
            Digits::Fraction => Some(size).filter(|&it| it < 1e6).and_then(lay_out),
            Digits::Words => lay_out(size),
        };
        match shown {
            Some(shown) if value < 0.0 && !shows_sign => format!("-{}", shown.trim_ascii_start()),
            Some(shown) => shown,
            None => general(value),
        }
    }

    /// Also gives whether the section shows in its own way that a number is negative.
    fn section_for(&self, value: f64) -> (Option<&Layout>, bool) {
        let sections = &self.sections[..self.sections.len().min(3)];
        let condition = |it: &Option<Layout>| it.as_ref().and_then(|it| it.section().condition);
        let is_conditional = sections.iter().any(|it| condition(it).is_some());
        let numeric = sections.iter().filter(|it| !it.as_ref().is_some_and(Layout::is_for_text));
        let index = if is_conditional {
            let fits = |it| condition(it).is_none_or(|it| it.evaluate(value));
            sections.iter().position(fits).unwrap_or(sections.len() - 1)
        } else {
            let wanted = if value < 0.0 { 1 } else { 2 * usize::from(value == 0.0) };
            if wanted < numeric.count() { wanted } else { 0 }
        };
        let is_for_negatives = match condition(&sections[index]) {
            Some(Condition::LessThan(limit)) => limit <= 0.0,
            Some(Condition::LessOrEqual(limit) | Condition::Equal(limit)) => limit < 0.0,
            _ => !is_conditional && index == 1,
        };
        let layout = sections[index].as_ref();
        (layout, is_for_negatives && !layout.is_some_and(Layout::is_signed_by_colour))
    }
}

impl Layout {
    fn parse(code: &str) -> Option<Self> {
        let mut section = ssfmt::NumberFormat::parse(code).ok()?.sections().first()?.clone();
        let parts = &mut section.parts;
        parts.retain(|it| !matches!(it, FormatPart::Skip(_) | FormatPart::Fill(_)));
        if parts.iter().any(is_too_precise) {
            return None;
        }
        let is_digit = |it: &FormatPart| matches!(it, FormatPart::Digit(_));
        let span = parts.iter().position(is_digit).zip(parts.iter().rposition(is_digit));
        let exponent = parts.iter().position(|it| matches!(it, FormatPart::Scientific { .. }));
        let mantissa = parts[..exponent.unwrap_or(parts.len())].iter();
        let decimals = mantissa.skip_while(|it| **it != FormatPart::DecimalPoint);
        let decimals = decimals.filter(|it| is_digit(it)).count();
        let digits = if parts.iter().any(FormatPart::is_date_part) {
            Digits::Date
        } else if section.metadata.format_type == FormatType::Fraction {
            Digits::Fraction
        } else if let (Some((first, last)), Some(exponent)) = (span, exponent) {
            parts.splice(first.min(exponent)..=last.max(exponent), [digits_part()]);
            Digits::Scientific { decimals }
        } else if let Some((_, last)) = span {
            let mut shift = 0;
            for (index, part) in parts.iter_mut().enumerate() {
                match part {
                    FormatPart::Percent => (*part, shift) = (literal("%"), shift + 2),
                    FormatPart::ThousandsSeparator if index > last => {
                        (*part, shift) = (literal(""), shift - 3)
                    }
                    _ => {}
                }
            }
            Digits::Fixed { decimals: decimals as i32, shift }
        } else if code.contains(DIGITS) || parts.contains(&FormatPart::TextPlaceholder) {
            Digits::General
        } else {
            Digits::Words
        };
        if !matches!(digits, Digits::Date | Digits::Fixed { .. } | Digits::Fraction) {
            // What is left is only words, which `ssfmt` must not put a number into.
            parts.retain(|it| !it.is_numeric_part() && *it != FormatPart::GeneralNumber);
            let place = parts.iter().position(|it| *it == FormatPart::TextPlaceholder);
            parts.insert(place.unwrap_or(0), place.map_or_else(|| literal(""), |_| digits_part()));
            section.metadata.format_type = FormatType::General;
        }
        Some(Self { format: ssfmt::NumberFormat::from_sections(vec![section]), digits })
    }

    fn section(&self) -> &Section {
        &self.format.sections()[0]
    }

    fn is_for_text(&self) -> bool {
        self.section().has_text_placeholder()
    }

    /// Red digits alone would read as a positive number.
    fn is_signed_by_colour(&self) -> bool {
        let is_sign = |part: &FormatPart| match part {
            FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => {
                text.contains(['-', '−', '–', '(', '▲', '△', '▼'])
            }
            _ => false,
        };
        self.section().color.is_some() && !self.section().parts.iter().any(is_sign)
    }
}

/// These would overflow in `ssfmt`.
fn is_too_precise(part: &FormatPart) -> bool {
    match part {
        FormatPart::DatePart(DatePart::SubSecond(places)) => *places > 3,
        FormatPart::Fraction { numerator_digits, denominator, .. } => {
            numerator_digits.len() > 3
                || !matches!(
                    denominator,
                    FractionDenom::UpToDigits(1..=3) | FractionDenom::Fixed(1..=1000)
                )
        }
        _ => false,
    }
}

fn literal(text: &str) -> FormatPart {
    FormatPart::Literal(text.into())
}

fn digits_part() -> FormatPart {
    literal(DIGITS)
}

/// Cuts a code at its semicolons, and puts [`DIGITS`] in place of the word `General`.
fn split_sections(code: &str) -> Vec<String> {
    let (mut sections, mut section, mut rest) = (Vec::new(), String::new(), code);
    while let Some(first) = rest.chars().next() {
        let is_general = rest.get(..7).is_some_and(|it| it.eq_ignore_ascii_case("general"));
        let length = match first {
            '"' => rest[1..].find('"').map_or(rest.len(), |at| at + 2),
            '\\' | '_' | '*' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            _ if is_general => 7,
            _ => first.len_utf8(),
        };
        match first {
            ';' => sections.push(std::mem::take(&mut section)),
            _ if is_general => section.extend(["\"", DIGITS, "\""]),
            _ => section.push_str(&rest[..length]),
        }
        rest = &rest[length..];
    }
    sections.push(section);
    sections
}

/// Ten significant digits, as in a wide column, but every digit of a whole number.
pub(super) fn general(value: f64) -> String {
    if !value.is_finite() {
        return "#NUM!".into();
    }
    let exponent = decimal(value).1;
    if (-9..15).contains(&exponent) {
        // Adding zero turns -0 into 0.
        (rounded(value, (9 - exponent).max(0), 0) + 0.0).to_string()
    } else {
        let text = scientific(value, 5);
        let (digits, exponent) = text.split_once('E').unwrap_or_default();
        format!("{}E{exponent}", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

fn scientific(value: f64, decimals: usize) -> String {
    let places = decimals.min(14) as i32;
    let exponent = decimal(value).1;
    let mantissa = rounded(value, places, -exponent);
    let text = format!("{mantissa:.decimals$e}");
    let (digits, carry) = text.split_once('e').unwrap_or_default();
    format!("{digits}E{:+03}", exponent + carry.parse().unwrap_or(0))
}

/// Spreadsheets round the 15 decimal digits that they keep, so 1.005 becomes 1.01.
fn rounded(value: f64, decimals: i32, shift: i32) -> f64 {
    if shift == 0 && value.fract() == 0.0 {
        return value;
    }
    let (digits, exponent) = decimal(value);
    let scaled: f64 = format!("{digits}e{}", exponent + shift + decimals).parse().unwrap_or(0.0);
    format!("{}e-{decimals}", scaled.round()).parse().unwrap_or(f64::INFINITY)
}

/// The 15 digits of a number, and their power of ten.
fn decimal(value: f64) -> (String, i32) {
    let text = format!("{value:.14e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.into(), exponent.parse().unwrap_or(0))
}
