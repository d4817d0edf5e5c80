//! What the start and the end of a line say about its sentence.
//!
//! The classes are spelled out because the standard library's follow the compiler's Unicode version.

use super::boxes::{EMPTY, TICKED};
use super::marks;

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
