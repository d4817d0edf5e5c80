//! Numbers, with their scales, currencies and units.

use text2num::{lang::English, text2digits};

use super::{
    dates::ORDINAL_ENDINGS,
    scan::Cursor,
    value::{Bound, Kind, Value},
};
use crate::words::{is_among, is_number};

const BOUNDS: &[(&str, Bound)] = &[
    ("at least,no fewer than,no less than,not less than", Bound::AtLeast),
    ("at most,no more than,not more than,up to", Bound::AtMost),
    (
        "more than,greater than,higher than,longer than,in excess of,just over,over,above",
        Bound::Above,
    ),
    ("less than,fewer than,lower than,shorter than,just under,under,below", Bound::Below),
    ("about,around,approximately,roughly,some,an estimated", Bound::About),
    ("nearly,almost", Bound::Nearly),
];

const SIGNS: &[(&str, Bound)] = &[
    ("> =,≥", Bound::AtLeast),
    ("< =,≤", Bound::AtMost),
    (">", Bound::Above),
    ("<", Bound::Below),
    ("~,≈", Bound::About),
];

const LATER_BOUNDS: &[(&str, Bound)] = &[
    ("or more,or higher,or greater,or above,or over", Bound::AtLeast),
    ("or less,or fewer,or lower,or below,or under", Bound::AtMost),
];

pub(super) fn bound_before(cursor: &mut Cursor<'_>, is_source: bool) -> Option<Bound> {
    let is_exceeded =
        is_among(cursor.previous(), &["exceed", "exceeds", "exceeded", "surpassed", "topped"]);
    cursor
        .phrase(BOUNDS)
        // In a source, "> 100" may be a quoted line.
        .or_else(|| {
            cursor.attempt(|it| it.phrase(SIGNS).filter(|_| !is_source || it.is_attached()))
        })
        .or(is_exceeded.then_some(Bound::Above))
}

/// As in "10+", "10 or more" and "10 times or more".
pub(super) fn bound_after(cursor: &mut Cursor<'_>) -> Option<Bound> {
    let is_attached = cursor.is_attached();
    let plus =
        |it: &mut Cursor<'_>| it.word(&["+"]).filter(|()| is_attached && !is_number(it.peek()));
    cursor.attempt(plus).map(|()| Bound::AtLeast).or_else(|| cursor.phrase(LATER_BOUNDS)).or_else(
        || {
            cursor.attempt(|it| {
                it.token(|noun| noun.chars().all(char::is_lowercase).then_some(()))?;
                it.phrase(LATER_BOUNDS)
            })
        },
    )
}

/// What a number is multiplied by and counted in.
#[derive(Clone, Copy, Default)]
pub(super) struct Unit {
    scale: Option<f64>,
    measure: Option<(&'static str, f64)>,
}

impl Unit {
    /// What a column's header names, as in "Revenue (£ thousand)".
    pub(super) fn named_in(mut header: Cursor<'_>) -> Self {
        let mut unit = Self::default();
        while header.at < header.tokens.len() {
            let is_bracketed = header.previous() == "(" || header.previous() == "in";
            if let Some(currency) = header.phrase(CURRENCIES) {
                unit.measure = Some((currency, 1.0));
                unit.scale = header.phrase(SHORT_SCALES).or(unit.scale);
            } else if let Some(scale) = header.phrase(SCALES) {
                unit.scale = Some(scale);
            } else if let Some(found) =
                header.attempt(|it| it.phrase(UNITS).filter(|it| is_bracketed || it.0 == "percent"))
            {
                unit.measure = Some(found);
            } else {
                header.at += 1;
            }
        }
        unit
    }

    pub(super) fn is_empty(self) -> bool {
        self.scale.is_none() && self.measure.is_none()
    }
}

/// An amount, and whether it has a unit or scale of its own. Without one it takes the `implied`.
pub(super) fn amount(cursor: &mut Cursor<'_>, implied: Unit) -> Option<(Value, bool)> {
    let is_apart = !cursor.is_attached() || cursor.previous() == "(";
    let is_negative = cursor
        .attempt(|it| it.word(&["-", "−"]).filter(|()| is_apart && it.is_attached()))
        .is_some();
    let currency = cursor.phrase(CURRENCIES);
    let (number, last_digit) = cursor.token(numeral).or_else(|| spelt(cursor))?;
    if cursor.is_attached() && cursor.word(ORDINAL_ENDINGS).is_some() {
        return None;
    }
    // "48m" is a length unless it has a currency.
    let is_short = currency.is_some() || cursor.is_attached() && cursor.peek() != "m";
    let scale = cursor
        .phrase(SCALES)
        .or_else(|| cursor.attempt(|it| it.phrase(SHORT_SCALES).filter(|_| is_short)));
    let measure = currency.map(|it| (it, 1.0)).or_else(|| {
        cursor.attempt(|ahead| {
            ahead.word(&["-"]);
            ahead.phrase(UNITS).or_else(|| Some((ahead.phrase(CURRENCY_NAMES)?, 1.0)))
        })
    });
    let is_own = scale.is_some() || measure.is_some();
    let (scale, measure) = (
        scale.or(implied.scale.filter(|_| measure.is_none() || currency.is_some())),
        measure.or(implied.measure),
    );

    let is_rounded = last_digit < 1.0 || scale.is_some() || measure.is_some();
    let rounding = if is_rounded { (last_digit / 2.0).min(number * LEEWAY) } else { 0.0 };
    // The zeros of 2,000 may stand for any digits.
    let places =
        std::iter::successors(Some(10.0), |place| Some(place * 10.0)).take(MAX_NUMERAL_BYTES);
    let zeros = places.take_while(|place| number % place == 0.0).last().unwrap_or(0.0);
    let slack =
        (zeros / 2.0).min(number * LEEWAY).max(if is_rounded { last_digit * 0.499 } else { 0.0 });
    let number = if is_negative { -number } else { number };
    let value = Value {
        kind: measure.map_or(Kind::Count, |(name, _)| Kind::Measure(name)),
        stated: [number; 2],
        rounded: [number - rounding, number + rounding],
        loose: [number - slack, number + slack],
    };
    Some((value.times(scale.unwrap_or(1.0) * measure.map_or(1.0, |(_, size)| size)), is_own))
}

/// The number, and the worth of its last digit.
fn numeral(text: &str) -> Option<(f64, f64)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    // "1,5" may be one and a half.
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
    let is_numeral =
        text.starts_with(|it: char| it.is_ascii_digit()) && text.len() <= MAX_NUMERAL_BYTES;
    let number = format!("{}.{fraction}", whole.replace(',', "")).parse().ok()?;
    (is_numeral && is_grouped)
        .then(|| (number, fraction.bytes().fold(1.0, |worth, _| worth / 10.0)))
}

/// Words such as "sixty-two". A scale at their end is left, and so is "one", which is mostly no number.
fn spelt(cursor: &mut Cursor<'_>) -> Option<(f64, f64)> {
    let (mut ahead, mut phrase, mut found) = (*cursor, String::new(), None);
    for _ in 0..MAX_NUMBER_WORDS {
        let is_scale = { ahead }.phrase(SCALES).is_some();
        let Some(word) = ahead.token(|it| it.chars().all(char::is_alphabetic).then_some(it)) else {
            break;
        };
        phrase = format!("{phrase} {word}");
        match text2digits(&phrase, &English::default()).map(|digits| digits.parse::<f64>()) {
            Ok(Ok(_)) if is_scale && found.is_some() => {}
            Ok(Ok(number)) if !is_scale && word.len() > 1 => found = Some((number, ahead)),
            // As in "two-thirds" and "twenty-first".
            Ok(Err(_)) if ahead.tokens[ahead.at - 1].text == word && found.is_some() => {
                return None;
            }
            _ if found.is_some() && word == "and" => {}
            _ if found.is_some()
                && (spelt_ordinal(word.trim_end_matches('s')).is_some() || word == "quarters")
                && ahead.tokens[ahead.at - 2].text == "-" =>
            {
                return None;
            }
            _ => break,
        }
        ahead.word(&["-"]);
    }
    let (number, end) = found?;
    *cursor = end;
    (number != 1.0 || { end }.phrase(SCALES).is_some()).then_some((number, 1.0))
}

pub(super) fn spelt_ordinal(word: &str) -> Option<f64> {
    let digits = text2digits(word, &English::default()).ok()?;
    ORDINAL_ENDINGS.iter().find_map(|ending| digits.strip_suffix(ending))?.parse().ok()
}

/// How far a round number may be from the truth.
const LEEWAY: f64 = 0.05;
const MAX_NUMBER_WORDS: usize = 8;
const MAX_NUMERAL_BYTES: usize = 24;

const SCALES: &[(&str, f64)] = &[
    ("thousand,thousands", 1e3),
    ("million,millions", 1e6),
    ("billion,billions,bn", 1e9),
    ("trillion,trillions", 1e12),
];

const SHORT_SCALES: &[(&str, f64)] =
    &[("k,' 000,000", 1e3), ("m,mn,mm", 1e6), ("b", 1e9), ("tn", 1e12)];

const CURRENCIES: &[(&str, &str)] = &[
    ("US $,$,USD", "dollar"),
    ("€,EUR", "euro"),
    ("£,GBP", "pound"),
    ("¥,JPY", "yen"),
    ("₹,INR", "rupee"),
];

/// "Pounds" is left out, since it is a mass too.
const CURRENCY_NAMES: &[(&str, &str)] = &[
    ("US dollars,dollars,dollar,USD,$", "dollar"),
    ("euros,euro,EUR,€", "euro"),
    ("GBP", "pound"),
    ("yen,JPY", "yen"),
    ("rupees,INR", "rupee"),
];

/// Longer names come first. "Tons" and "gallons" are left out, since each has several sizes.
const UNITS: &[(&str, (&str, f64))] = &[
    ("percentage points,percentage point", ("points", 1.0)),
    ("%,percent,per cent", ("percent", 1.0)),
    ("km / h,kph,kilometres per hour,kilometers per hour", ("speed", 1.0)),
    ("mph,miles per hour,miles an hour", ("speed", 1.609_344)),
    ("km2,km²,km ^ 2,sq km,square km,square kilometres,square kilometers", ("area", 1e6)),
    ("m2,m²,m ^ 2,square metres,square meters", ("area", 1.0)),
    ("sq mi,square miles", ("area", 2_589_988.11)),
    ("sq ft,square feet", ("area", 0.092_903_04)),
    ("hectares,hectare,ha", ("area", 1e4)),
    ("acres,acre", ("area", 4_046.856_422_4)),
    ("km,kilometres,kilometers,kilometre,kilometer", ("length", 1e3)),
    ("m,metres,meters,metre,meter", ("length", 1.0)),
    ("cm,centimetres,centimeters", ("length", 0.01)),
    ("mm,millimetres,millimeters", ("length", 0.001)),
    ("mi,miles,mile", ("length", 1_609.344)),
    ("yards,yard", ("length", 0.9144)),
    ("ft,feet,foot", ("length", 0.3048)),
    ("inches,inch", ("length", 0.0254)),
    ("tonnes,tonne,metric tons", ("mass", 1e3)),
    ("kg,kilograms,kilogram,kilos", ("mass", 1.0)),
    ("g,grams,gram", ("mass", 0.001)),
    ("mg,milligrams", ("mass", 1e-6)),
    ("lb,lbs", ("mass", 0.453_592_37)),
    ("litres,liters,litre,liter", ("volume", 1.0)),
    ("ml,millilitres,milliliters", ("volume", 0.001)),
    ("seconds", ("duration", 1.0)),
    ("minutes,minute", ("duration", 60.0)),
    ("hours,hour", ("duration", 3_600.0)),
    ("days,day", ("duration", 86_400.0)),
    ("weeks,week", ("duration", 604_800.0)),
    ("months,month", ("duration", 2_629_800.0)),
    ("years,year", ("duration", 31_557_600.0)),
    ("decades", ("duration", 315_576_000.0)),
    ("centuries", ("duration", 3_155_760_000.0)),
    ("kW,kilowatts,kilowatt", ("power", 1e3)),
    ("MW,megawatts,megawatt", ("power", 1e6)),
    ("GW,gigawatts,gigawatt", ("power", 1e9)),
    ("kB,kilobytes", ("data", 1e3)),
    ("MB,megabytes", ("data", 1e6)),
    ("GB,gigabytes", ("data", 1e9)),
    ("TB,terabytes", ("data", 1e12)),
    ("° C,degrees Celsius", ("Celsius", 1.0)),
    ("° F,degrees Fahrenheit", ("Fahrenheit", 1.0)),
];
