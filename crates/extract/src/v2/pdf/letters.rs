//! What the start and the end of a line say about its sentence. The classes are spelled out because
//! the standard library's follow the compiler's Unicode version.
//!
//! Joins lines, and mends the words that their ends have broken.

use std::collections::BTreeSet;

use super::{
    boxes::{EMPTY, TICKED},
    marks,
    pieces::Piece,
};

pub(super) fn is_letter(it: char) -> bool {
    matches!(it, 'a'..='z' | 'A'..='Z' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='\u{1fff}')
        || is_wide(it)
        || matches!(it, '\u{ac00}'..='\u{d7a3}')
}

pub(super) fn is_small(it: char) -> bool {
    matches!(it, 'a'..='z' | 'ß'..='\u{24f}' | 'ά'..='ώ' | 'а'..='\u{4ff}' | '\u{1e00}'..='\u{1eff}')
        && it.is_lowercase()
}

/// Of a script that is written without spaces, in squares.
pub(super) fn is_wide(it: char) -> bool {
    matches!(it, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ff60}')
}

pub(super) fn is_right_to_left(it: char) -> bool {
    matches!(it, '\u{590}'..='\u{8ff}') && !is_digit(it)
}

pub(super) fn is_digit(it: char) -> bool {
    matches!(it, '0'..='9' | '\u{660}'..='\u{669}' | '\u{6f0}'..='\u{6f9}')
}

pub(super) fn is_combining(it: char) -> bool {
    unicode_normalization::char::is_combining_mark(it)
}

pub(super) fn starts_small(text: &str) -> bool {
    text.trim_start_matches(['(', '“', '"', '‘']).starts_with(is_small) && !starts_item(text)
}

/// Whether it starts in a script that has no capitals to start a sentence with.
pub(super) fn starts_caseless(text: &str) -> bool {
    text.starts_with(|it| {
        is_letter(it) && it >= '\u{590}' && !('\u{1e00}'..'\u{2000}').contains(&it)
    })
}

/// As much of its end as any rule looks at, so that a long text takes no longer.
pub(super) fn ending(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(120))..]
}

pub(super) fn ends_sentence(text: &str) -> bool {
    let text =
        marks::without_last(ending(text)).trim_end_matches(['"', '\'', '”', '’', ')', '»', '」']);
    text.ends_with(['.', '!', '?', ':', '。', '！', '？', '：', '؟', '।'])
        && !ABBREVIATIONS.split(' ').any(|it| Some(it) == text.rsplit(' ').next())
}

/// Whether it ends with a word or a sign that no sentence or title ends with.
pub(super) fn dangles(text: &str) -> bool {
    let last = ending(text).rsplit(' ').next().unwrap_or_default();
    text.ends_with([',', '，', '、', '،', '\u{ad}'])
        || last.len() > 2 && last.ends_with('-')
        || LINKS.split(' ').chain(ABBREVIATIONS.split(' ')).any(|it| it == last)
}

pub(super) fn is_figure(text: &str) -> bool {
    let text = marks::without_last(text);
    text.contains(is_digit) && text.chars().filter(|it| is_letter(*it)).count() < 2
}

pub(super) fn is_bullet(it: char) -> bool {
    "•◦▪▫‣⁃●○■◆◇➢➤►▶❖·∙".contains(it)
}

pub(super) fn starts_with_box(text: &str) -> bool {
    text.starts_with([EMPTY, TICKED])
}

pub(super) fn starts_item(text: &str) -> bool {
    text.starts_with(is_bullet)
        || starts_with_box(text)
        || text.split_once(' ').is_some_and(|(first, _)| is_item_label(first))
}

/// Such as `3.`, `(b)`, `iv)`, `[12]` or a dash.
pub(super) fn is_item_label(word: &str) -> bool {
    let Some(name) = word.strip_suffix(['.', ')', ']']) else {
        return matches!(word, "-" | "–" | "*" | "✓");
    };
    let name = name.strip_prefix(['(', '[']).unwrap_or(name);
    let all = |of: &str| name.chars().all(|it| of.contains(it));
    match name.len() {
        1 => name.starts_with(|it: char| it.is_ascii_alphanumeric()),
        2..=3 => all("0123456789") || all("ivx") || all("IVX"),
        _ => name == "viii",
    }
}

/// Such as `2` or `2.1`.
pub(super) fn is_section_number(word: &str) -> bool {
    let is_part = |it: &str| (1..=2).contains(&it.len()) && it.chars().all(is_digit);
    word.trim_end_matches('.').split('.').all(is_part)
}

pub(super) fn is_caption(text: &str) -> bool {
    let mut words = text.split(' ');
    let first = words.next().unwrap_or_default().to_ascii_lowercase();
    matches!(&*first, "figure" | "fig." | "table" | "chart" | "exhibit" | "abbildung" | "tabelle")
        && words.next().is_some_and(|it| it.starts_with(is_digit))
        && !words.next().is_some_and(starts_small)
}

const ABBREVIATIONS: &str = "Mr. Mrs. Ms. Dr. Prof. St. Capt. Gen. Lt. No. v. vs. e.g. i.e. cf.";
const LINKS: &str = "a an and are as at be been but by for from had has have if in into is its no \
    nor not of on or than that the their to was were whether which who with";

/// Stands for a hyphen at the end of a line until the document's words are known.
const BREAK: char = '\u{4}';
const MAX_WORDS: usize = 200_000;

pub(super) fn join(text: &mut String, line: &str) {
    let stem = text.strip_suffix(['-', '‐']);
    if stem.is_some_and(|it| it.ends_with(is_letter)) && line.starts_with(is_small) {
        // As in "pre- and post-war".
        if ["and ", "or ", "und ", "oder "].iter().any(|it| line.starts_with(it)) {
            text.push(' ');
        } else {
            text.pop();
            text.push(BREAK);
        }
    } else if !text.is_empty() && !is_unspaced(text, line) {
        text.push(' ');
    }
    text.push_str(line);
}

pub(super) fn join_all(pieces: &[Piece]) -> String {
    let mut text = String::new();
    pieces.iter().for_each(|it| join(&mut text, &it.text));
    text
}

/// Whether no space belongs between the two lines.
pub(super) fn is_unspaced(text: &str, line: &str) -> bool {
    text.strip_suffix(['-', '‐', '–', '—', '\u{ad}'])
        .is_some_and(|it| !it.is_empty() && !it.ends_with([' ', '-']))
        || text.ends_with('/')
            && ending(text).rsplit(' ').next().is_some_and(|it| it.contains("://"))
        || text.ends_with(is_wide) && line.starts_with(is_wide)
}

/// Only the rest of the document tells "re-sign" from "resign".
pub(super) struct Vocabulary {
    words: BTreeSet<String>,
    /// Whether its writer breaks words, and not only lines at hyphens.
    breaks_words: bool,
}

impl Vocabulary {
    pub(super) fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut words, mut broken) = (BTreeSet::new(), Vec::new());
        for word in texts.flat_map(|it| it.split(|it| !is_letter(it) && it != BREAK && it != '-')) {
            if word.contains(BREAK) {
                broken.push(word);
            } else if words.len() < MAX_WORDS {
                words.insert(word.to_ascii_lowercase());
            }
        }
        let known = |with| {
            let spelled = broken.iter().map(|it| it.replace(BREAK, with).to_ascii_lowercase());
            spelled.filter(|it| words.contains(it)).count()
        };
        let breaks_words = known("") > known("-").max(1);
        Self { words, breaks_words }
    }

    pub(super) fn mend(&self, text: &str) -> String {
        let mut parts = text.split(BREAK);
        let mut before = parts.next().unwrap_or_default();
        let mut mended = before.to_owned();
        for after in parts {
            let head = before.rsplit(|it| !is_letter(it)).next().unwrap_or_default();
            let tail = after.split(|it| !is_letter(it)).next().unwrap_or_default();
            let has = |parts: &[&str]| self.words.contains(&parts.concat().to_ascii_lowercase());
            let is_compound = head.len() == 1
                || has(&[head, "-", tail])
                || has(&[tail]) && tail.len() > 3 && (has(&[head]) || matches!(head, "re" | "non"));
            let is_whole = has(&[head, tail]) || self.breaks_words && !is_compound;
            mended.extend([if is_whole { "" } else { "-" }, after]);
            before = after;
        }
        mended
    }
}
