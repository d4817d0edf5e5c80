//! The numbers of clauses and list items, which files leave their readers to count.

pub(super) const LEVELS: usize = 10;
const MAX_PATTERN_BYTES: usize = 100;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Level {
    pub(super) start: u32,
    /// The way that one is written: `1`, `a`, `A`, `i`, `I`, or `0` for `01`. A bullet has none.
    pub(super) one: Option<char>,
    /// Whether the levels above are written in digits here, as in `1.01` under `Article I`.
    pub(super) is_legal: bool,
    /// Such as `%1.%2`, where `%1` is the number of the top level.
    pattern: Box<str>,
}

impl Level {
    pub(super) fn new(start: u32, one: Option<char>, pattern: &str) -> Self {
        let pattern = pattern[..pattern.floor_char_boundary(MAX_PATTERN_BYTES)].into();
        Self { start, one, is_legal: false, pattern }
    }
}

pub(super) type Levels = [Level; LEVELS];

/// The last number given at each level.
#[derive(Clone, Copy, Default)]
pub(super) struct Counter([Option<u32>; LEVELS]);

impl Counter {
    /// Counts an item and gives its label. `start` overrides its number.
    pub(super) fn next(&mut self, levels: &Levels, level: usize, start: Option<u32>) -> String {
        let level = level.min(LEVELS - 1);
        let following = self.0[level].map(|it| it.saturating_add(1));
        self.0[level] = start.or(following).or(Some(levels[level].start));
        self.0[level + 1..].fill(None);
        if levels[level].one.is_none() {
            return String::new();
        }
        let mut label = levels[level].pattern.to_string();
        for (index, above) in levels.iter().enumerate().take(level + 1) {
            let number = *self.0[index].get_or_insert(above.start);
            let one = if index < level && levels[level].is_legal { Some('1') } else { above.one };
            label = label.replace(&format!("%{}", index + 1), &written(number, one));
        }
        label
    }
}

fn written(number: u32, one: Option<char>) -> String {
    match (one, number) {
        (None, _) => String::new(),
        (Some(first @ ('a' | 'A')), 1..=780) => {
            let letter = char::from(first as u8 + ((number - 1) % 26) as u8);
            letter.to_string().repeat((number as usize).div_ceil(26))
        }
        (Some('I'), 1..4000) => roman(number),
        (Some('i'), 1..4000) => roman(number).to_ascii_lowercase(),
        (Some('0'), _) => format!("{number:02}"),
        _ => number.to_string(),
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut numeral = String::new();
    for (value, letters) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        numeral.push_str(&letters.repeat((number / value) as usize));
        number %= value;
    }
    numeral
}
