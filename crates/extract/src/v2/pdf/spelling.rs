//! Spells out the glyphs of one piece of a line, with its spaces, accents and raised text.

use unicode_normalization::UnicodeNormalization;

use super::bidi;
use super::canvas::{Glyph, Ink};
use super::geometry::quantile;
use super::letters::{is_combining, is_digit, is_letter, is_right_to_left, is_wide};
use super::marks::{LOWER, RAISE};
use super::visibility::STRUCK;

/// `chosen` are the piece's glyphs among `all` of the page, from left to right.
pub(super) fn spell(chosen: &[usize], all: &[Glyph], size: f32, from_right: bool) -> String {
    let (bases, marks): (Vec<usize>, Vec<usize>) =
        chosen.iter().partition(|at| accent(**at, all).is_none());
    let bases = if bases.is_empty() { chosen } else { &bases };
    let mut marks = marks.iter().filter(|_| bases.len() < chosen.len()).peekable();
    let tracking = tracking(bases, all);
    let is_full = |it: &Glyph| it.size > 0.9 * size;
    let mut baseline =
        bases.iter().map(|at| &all[*at]).find(|it| is_full(it)).map(|it| it.origin.1);
    let mut clusters: Vec<String> = Vec::with_capacity(bases.len() + 16);
    let (mut last, mut right, mut was_raised) = (None::<usize>, f32::MIN, false);
    for (number, &at) in bases.iter().enumerate() {
        let glyph = &all[at];
        let rise = baseline.map_or(0.0, |it| (it - glyph.origin.1) / size);
        let is_raised = rise > if is_full(glyph) { 0.28 } else { 0.15 }
            && glyph.text.len() < 8
            && !glyph.text.starts_with(['•', '☐', '☒', '\u{3}'])
            || glyph.text.starts_with(['¹', '²', '³', '⁰', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹', '⁻']);
        if is_full(glyph) && !is_raised && rise > -0.15 {
            baseline = Some(glyph.origin.1);
        }
        if was_raised && !is_raised {
            clusters.push(LOWER.into());
        }
        if let Some(last) = last {
            let (before, gap) = (&all[last], glyph.origin.0 - right);
            let is_number = before.text.ends_with(is_digit) && glyph.text.starts_with(is_digit);
            let tracking = if is_number { tracking.min(0.1) } else { tracking };
            if is_spaced(last, at, all, gap / size.min(before.size.max(glyph.size)), tracking) {
                clusters.push(" ".into());
            } else if is_number && rise < -0.1 && glyph.size < 0.9 * before.size && !was_raised {
                clusters.push("_".into());
            }
        }
        if is_raised && !was_raised {
            clusters.push(RAISE.into());
        }
        let mut cluster = if &*glyph.text == STRUCK { " ".into() } else { glyph.text.to_string() };
        let next = bases.get(number + 1).map_or(f32::MAX, |it| all[*it].origin.0);
        while let Some(mark) = marks.next_if(|it| anchor(&all[**it]) < next) {
            cluster = cluster.replace('ı', "i").chars().chain(accent(*mark, all)).nfc().collect();
        }
        clusters.push(cluster);
        (last, right, was_raised) = (Some(at), right.max(glyph.origin.0 + glyph.width), is_raised);
    }
    clusters.extend(was_raised.then(|| LOWER.into()));
    if clusters.iter().any(|it| it.contains(is_right_to_left)) {
        let from_right = from_right || bidi::leans_right(clusters.iter().map(String::as_str));
        bidi::reorder(&mut clusters, from_right);
        // Turning the line has put the end of raised text before its start.
        let edges = clusters.iter_mut().filter(|it| it.starts_with([RAISE, LOWER]));
        edges.zip([RAISE, LOWER].iter().cycle()).for_each(|(it, edge)| *it = edge.to_string());
    }
    clusters.concat().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_spaced(last: usize, at: usize, all: &[Glyph], gap: f32, tracking: f32) -> bool {
    let (before, glyph) = (&all[last], &all[at]);
    if last + 1 < at && all[last + 1].is_space() && all[at - 1].is_space() {
        // The words of a scan are stretched until they touch.
        gap > 0.04
            || glyph.ink == Ink::Unpainted
            || all[last + 1].width > 0.1 * glyph.size && gap < -0.1
    } else if before.text.ends_with(is_wide) && glyph.text.starts_with(is_wide) {
        gap > 0.6
    } else {
        gap > 0.14 + tracking
    }
}

/// The gap between the letters of a word, where they are spaced out.
fn tracking(glyphs: &[usize], all: &[Glyph]) -> f32 {
    let pairs = glyphs.windows(2).map(|it| (&all[it[0]], &all[it[1]]));
    let pairs =
        pairs.filter(|it| it.0.text.starts_with(is_letter) && it.1.text.starts_with(is_letter));
    let gaps: Vec<f32> =
        pairs.map(|(one, next)| (next.origin.0 - one.origin.0 - one.width) / one.size).collect();
    let is_words = gaps.len() >= 3 && 2 * gaps.len() > glyphs.len();
    quantile(gaps.into_iter(), 0.4).filter(|_| is_words).map_or(0.0, |it| it.max(0.0))
}

/// The combining form of a mark, or of an accent that is drawn over a letter as TeX does.
fn accent(at: usize, all: &[Glyph]) -> Option<char> {
    const SPACING: [char; 13] = ['`', '´', 'ˆ', '˜', '¯', '˘', '˙', '¨', '˚', '˝', 'ˇ', '¸', '˛'];
    const COMBINING: [u16; 13] = [0, 1, 2, 3, 4, 6, 7, 8, 0xa, 0xb, 0xc, 0x27, 0x28];
    let glyph = &all[at];
    let only =
        glyph.text.chars().next().filter(|it| *it >= '`' && it.len_utf8() == glyph.text.len())?;
    if only >= '\u{300}' {
        return (is_combining(only) && glyph.width < 0.1 * glyph.size).then_some(only);
    }
    let mark = 0x300 + COMBINING[SPACING.iter().position(|it| *it == only)?];
    let is_under = |it: &Glyph| {
        it.text.starts_with(is_letter) && (0.0..it.width).contains(&(anchor(glyph) - it.origin.0))
    };
    let mut neighbours = [at + 1, at.wrapping_sub(1)].into_iter().filter_map(|it| all.get(it));
    char::from_u32(mark.into()).filter(|_| neighbours.any(is_under))
}

/// A point over the letter that a mark belongs to.
fn anchor(mark: &Glyph) -> f32 {
    match mark.text.starts_with(is_right_to_left) {
        true => mark.origin.0 + 0.1 * mark.size,
        false => mark.origin.0 + mark.width / 2.0 - 0.02 * mark.size,
    }
}
