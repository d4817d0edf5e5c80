//! Marks such as `[12]` that are typed into prose, as in text copied from an encyclopedia.

use std::borrow::Cow;

/// Drops those that follow a word's punctuation or a number. `items[1]` and `see [1]` stay.
pub(crate) fn without_marks(text: &str) -> Cow<'_, str> {
    let (mut kept, mut copied, mut end) = (String::new(), 0, 0);
    for (start, _) in text.match_indices('[') {
        if start < end {
            continue;
        }
        end = start;
        while let Some(length) = mark_length(&text[end..]) {
            end += length;
        }
        let ends_word = text[end..].chars().next().is_none_or(|it| " \n.,;)".contains(it));
        if end > start && ends_word && ends_clause(&text[..start]) {
            kept.push_str(&text[copied..start]);
            copied = end;
        }
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

fn mark_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let digits = inside.bytes().take_while(u8::is_ascii_digit).count();
    ((1..=3).contains(&digits) && inside[digits..].starts_with(']')).then_some(digits + 2)
}

fn ends_clause(before: &str) -> bool {
    let tail = &before[before.floor_char_boundary(before.len().saturating_sub(40))..];
    let word = tail.rsplit([' ', '\n']).next().unwrap_or_default();
    let stem = word.trim_end_matches(['.', ',', ';', '!', '?', '"', '”', '’', '。']);
    let is_number = stem.bytes().all(|it| it.is_ascii_digit() || b",.%".contains(&it));
    // Brackets and colons are those of data.
    !stem.is_empty()
        && (stem.len() < word.len() || is_number)
        && !word.contains(['[', ']', '{', ':'])
}
