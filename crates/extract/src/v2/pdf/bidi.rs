//! Puts a line that holds right-to-left text into the order in which it is read.
//!
//! A page gives only the order in which glyphs are seen, so this undoes the Unicode algorithm.

use super::letters::{is_digit, is_letter, is_right_to_left};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Left,
    Right,
    Digit,
    Neutral,
}

/// Whether most of its letters are read from the right.
pub(super) fn leans_right<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let letters = texts.flat_map(str::chars).filter(|it| is_letter(*it));
    letters.map(|it| if is_right_to_left(it) { 1 } else { -1 }).sum::<i64>() > 0
}

/// `clusters` run from left to right. Each is a glyph with its marks, already in reading order.
pub(super) fn reorder(clusters: &mut [String], from_right: bool) {
    if from_right {
        return reverse(clusters);
    }
    let mut at = 0;
    while let Some(start) = find(clusters, at, Class::Right) {
        at = find(clusters, start, Class::Left).unwrap_or(clusters.len());
        let last = clusters[..at].iter().rposition(|it| class(it) == Class::Right);
        reverse(&mut clusters[start..=last.unwrap_or(start)]);
    }
}

fn reverse(clusters: &mut [String]) {
    // Numbers and Latin words read from the left, so they are turned twice.
    let mut start = 0;
    while start < clusters.len() {
        let end = start + leftward_length(&clusters[start..]);
        clusters[start..end].reverse();
        start = end.max(start + 1);
    }
    clusters.reverse();
    // Writers differ on whether a mirrored bracket is named for its look or for its meaning.
    for at in 0..clusters.len() {
        let is_word = |at: usize| clusters.get(at).is_some_and(|it| class(it) != Class::Neutral);
        let turned = match (&*clusters[at], is_word(at.wrapping_sub(1)), is_word(at + 1)) {
            ("(", true, false) => ")",
            ("[", true, false) => "]",
            (")", false, true) => "(",
            ("]", false, true) => "[",
            _ => continue,
        };
        clusters[at] = turned.into();
    }
}

/// The length of the number, or of the Latin words, that `clusters` starts with.
fn leftward_length(clusters: &[String]) -> usize {
    let (mut length, mut has_words) = (0, false);
    for (at, cluster) in clusters.iter().enumerate() {
        match class(cluster) {
            Class::Left => (length, has_words) = (at + 1, true),
            Class::Digit => length = at + 1,
            Class::Neutral if has_words => {}
            Class::Neutral if at == length && at > 0 && cluster == "%" => length += 1,
            Class::Neutral if at == length && at > 0 && ".,:/-٫٬".contains(&**cluster) => {}
            _ => break,
        }
    }
    length
}

fn find(clusters: &[String], from: usize, wanted: Class) -> Option<usize> {
    (from..clusters.len()).find(|at| class(&clusters[*at]) == wanted)
}

fn class(cluster: &str) -> Class {
    match cluster.chars().next() {
        Some(it) if is_digit(it) => Class::Digit,
        Some('،' | '٫' | '٬') => Class::Neutral,
        Some(it) if is_right_to_left(it) => Class::Right,
        Some(it) if is_letter(it) => Class::Left,
        _ => Class::Neutral,
    }
}
