//! Gathers glyphs into pieces: stretches of one line with no wide gap in them.
//!
//! Distances are in ems, and use only arithmetic that every machine rounds alike.

use std::collections::BTreeSet;
use std::ops::Range;

use super::canvas::{Glyph, RIGHTWARDS};
use super::geometry::{Point, Rect, apply, quantile, upright};
use super::letters::{is_bullet, is_letter, is_wide, starts_with_box};
use super::{bidi, spelling};

/// Narrower than the gutter between columns, and wider than most spaces.
const MAX_GAP: f32 = 0.8;
const MAX_BARE_GAP: f32 = 0.55;
const MAX_DIRECTIONS: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Piece {
    pub(super) text: String,
    pub(super) area: Rect,
    pub(super) baseline: f32,
    pub(super) size: f32,
    pub(super) is_bold: bool,
    pub(super) is_artifact: bool,
    /// Whether it runs in another direction than the page's text.
    pub(super) is_turned: bool,
    /// How many glyphs were drawn before it.
    pub(super) order: u32,
    /// The number of the ruled table that it stands for, in place of text.
    pub(super) table: Option<u32>,
}

/// Pieces side by side, from left to right. Never empty.
pub(super) type Line = Vec<Piece>;

/// The glyphs of a piece so far.
struct Open {
    glyphs: Vec<usize>,
    right: f32,
    baseline: f32,
    size: f32,
}

/// The pieces of text that runs in another direction than the page's, in a frame of their own.
pub(super) struct Turned {
    pub(super) direction: Point,
    pub(super) pieces: Vec<Piece>,
}

/// `walls` are the page's upright rules, from left to right.
pub(super) fn gather(mut glyphs: Vec<Glyph>, walls: &[Rect]) -> (Vec<Piece>, Vec<Turned>) {
    let mut groups: Vec<(Point, Vec<Glyph>)> = Vec::new();
    for mut glyph in glyphs.extract_if(.., |it| it.direction != RIGHTWARDS) {
        let (x, y) = glyph.direction;
        let at =
            groups.iter().position(|(it, _)| it.0 * x + it.1 * y > 0.99).unwrap_or_else(|| {
                groups.extend((groups.len() < MAX_DIRECTIONS).then(|| ((x, y), Vec::new())));
                groups.len() - 1
            });
        glyph.origin = apply(&upright(groups[at].0), glyph.origin);
        groups[at].1.push(glyph);
    }
    let turned = |(direction, glyphs)| Turned { direction, pieces: level(glyphs, &[]) };
    (level(glyphs, walls), groups.into_iter().map(turned).collect())
}

/// From the top down.
pub(super) fn lines(mut pieces: Vec<Piece>) -> Vec<Line> {
    pieces.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let mut lines: Vec<Line> = Vec::new();
    for piece in pieces {
        let is_level = |first: &Piece| {
            piece.baseline - first.baseline < 0.5 * piece.size.min(first.size)
                && piece.table.or(first.table).is_none()
        };
        match lines.last_mut().filter(|it| is_level(&it[0])) {
            Some(line) => line.push(piece),
            None => lines.push(vec![piece]),
        }
    }
    lines
        .iter_mut()
        .for_each(|it| it.sort_by(|one, other| one.area.left.total_cmp(&other.area.left)));
    lines
}

pub(super) fn bounds(pieces: &[Piece]) -> Rect {
    pieces.iter().map(|it| it.area).reduce(Rect::union).unwrap_or_default()
}

impl Piece {
    /// Adds the piece on its right. The longer of the two says what their type is.
    pub(super) fn extend(&mut self, between: &str, next: &Self) {
        if next.text.len() > self.text.len() {
            (self.size, self.baseline, self.is_bold) = (next.size, next.baseline, next.is_bold);
        }
        self.text.extend([between, &next.text]);
        self.area = self.area.union(next.area);
    }

    /// Whether it has the length and the words of a line of prose.
    pub(super) fn is_wordy(&self) -> bool {
        let words = self.text.split(' ').filter(|it| it.contains(is_letter));
        self.area.width() > 8.0 * self.size
            && (words.take(3).count() == 3 || self.text.contains(is_wide))
    }
}

fn level(mut glyphs: Vec<Glyph>, walls: &[Rect]) -> Vec<Piece> {
    glyphs.retain(|it| !it.text.is_empty());
    drop_leaders(&mut glyphs);
    lower_initials(&mut glyphs);
    let from_right = bidi::leans_right(glyphs.iter().map(|it| &*it.text));
    let draws_spaces = 12 * glyphs.iter().filter(|it| it.is_space()).count() > glyphs.len();
    let mut words = words(&glyphs, walls);
    words.sort_by(|one, other| glyphs[one.start].origin.0.total_cmp(&glyphs[other.start].origin.0));
    let mut pieces: Vec<Open> = Vec::new();
    let mut reachable = BTreeSet::new();
    let key = |baseline: f32| (baseline * 8.0) as i32;
    for word in words {
        let (first, last) = (&glyphs[word.start], &glyphs[word.end - 1]);
        let (x, y) = first.origin;
        let reach = 0.6 * first.size + 4.0;
        // Where spaces are drawn, a gap that has none parts two cells. A typewriter's space is wide.
        let is_bare = draws_spaces && word.start > 0 && !glyphs[word.start - 1].is_space();
        let is_typed =
            glyphs[word.clone()].iter().all(|it| (it.width / it.size - 0.6).abs() < 0.01);
        let max_gap = if is_bare && !is_typed { MAX_BARE_GAP } else { MAX_GAP };
        let near: Vec<(i32, usize)> =
            reachable.range((key(y - reach), 0)..(key(y + reach), 0)).take(32).copied().collect();
        for passed in near.iter().filter(|it| x - pieces[it.1].right > 4.0 * pieces[it.1].size) {
            reachable.remove(passed);
        }
        let distance = |at: &usize| (pieces[*at].baseline - y).abs();
        let fitting = near
            .iter()
            .map(|it| it.1)
            .filter(|at| pieces[*at].takes(first, max_gap, &glyphs, walls));
        let at = fitting.min_by(|one, other| distance(one).total_cmp(&distance(other)));
        let at = at.unwrap_or_else(|| {
            pieces.push(Open { glyphs: Vec::new(), right: x, baseline: y, size: 0.0 });
            pieces.len() - 1
        });
        let piece = &mut pieces[at];
        reachable.remove(&(key(piece.baseline), at));
        if last.size > 0.9 * piece.size {
            (piece.baseline, piece.size) = (last.origin.1, last.size);
        }
        word.for_each(|it| piece.push(it, &glyphs));
        reachable.insert((key(piece.baseline), at));
    }
    pieces.into_iter().map(|it| it.close(&glyphs, from_right)).collect()
}

/// Glyphs that were drawn one after the other and touch. They stay together whatever overlaps them.
fn words(glyphs: &[Glyph], walls: &[Rect]) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for (at, glyph) in glyphs.iter().enumerate().filter(|it| !it.1.is_space()) {
        let touches = |last: &Glyph| {
            let step = glyph.origin.0 - last.origin.0;
            (0.3 * last.width..last.width + 0.1 * last.size).contains(&step)
                && (glyph.origin.1 - last.origin.1).abs() < 0.1 * last.size
                && (glyph.size - last.size).abs() < 0.1 * last.size
                && !is_walled(last.origin.0 + last.width, glyph, walls)
        };
        match words.last_mut() {
            Some(word) if word.end == at && touches(&glyphs[at - 1]) => word.end += 1,
            _ => words.push(at..at + 1),
        }
    }
    words
}

/// Whether a rule stands between `left` and the glyph.
fn is_walled(left: f32, glyph: &Glyph, walls: &[Rect]) -> bool {
    let (x, level) = (glyph.origin.0, glyph.centre().1);
    let after = &walls[walls.partition_point(|it| it.centre().0 < left - 0.2)..];
    let mut between = after.iter().take(64).take_while(|it| it.centre().0 <= x + 0.2);
    x - left > 0.3
        && between.any(|it| (it.top..it.bottom).contains(&level) && it.height() > glyph.size)
}

impl Open {
    fn takes(&self, next: &Glyph, max_gap: f32, glyphs: &[Glyph], walls: &[Rect]) -> bool {
        let (size, gap) = (self.size.max(next.size), next.origin.0 - self.right);
        let first = &glyphs[self.glyphs[0]].text;
        if self.glyphs.len() == 1 && (first.starts_with(is_bullet) || starts_with_box(first)) {
            return gap < 3.5 * size
                && !starts_with_box(&next.text)
                && (self.baseline - next.origin.1).abs() < 0.6 * size
                && !is_walled(self.right + 1.0, next, walls);
        }
        let is_script = self.size.min(next.size) < 0.9 * size && gap.abs() < 0.4 * size;
        let leeway = if is_script { 0.6 * size } else { 0.4 * self.size.min(next.size) };
        gap < max_gap * size.min(1.5 * self.size.min(next.size))
            && (self.baseline - next.origin.1).abs() < leeway
            && !is_walled(self.right, next, walls)
    }

    /// Some writers make bold by drawing text twice.
    fn push(&mut self, at: usize, glyphs: &[Glyph]) {
        let glyph = &glyphs[at];
        let is_twin = |it: &Glyph| {
            (it.origin.0 - glyph.origin.0).abs() < (0.12 * glyph.size).min(0.5 * glyph.width)
                && it.text == glyph.text
        };
        let overlaps = glyph.origin.0 < self.right - 0.4 * glyph.width;
        if !overlaps || !self.glyphs.iter().rev().take(200).any(|it| is_twin(&glyphs[*it])) {
            self.glyphs.push(at);
            self.right = self.right.max(glyph.origin.0 + glyph.width);
        }
    }

    fn close(self, all: &[Glyph], from_right: bool) -> Piece {
        let glyphs = || self.glyphs.iter().map(|at| &all[*at]);
        let size = quantile(glyphs().map(|it| it.size), 0.7).unwrap_or(self.size);
        let full = glyphs().filter(|it| it.size > 0.9 * size);
        let baseline = quantile(full.map(|it| it.origin.1), 0.5).unwrap_or(self.baseline);
        let (left, top) = (all[self.glyphs[0]].origin.0, baseline - 0.8 * size);
        Piece {
            text: spelling::spell(&self.glyphs, all, size, from_right),
            area: Rect { left, top, right: self.right, bottom: baseline + 0.2 * size },
            baseline,
            size,
            is_bold: 10 * glyphs().filter(|it| it.is_bold).count() > 8 * self.glyphs.len(),
            is_artifact: glyphs().all(|it| it.is_artifact),
            is_turned: false,
            order: self.glyphs[0] as u32,
            table: None,
        }
    }
}

/// Rows of dots lead the eye across a gap, and rows of underscores wait to be written on.
fn drop_leaders(glyphs: &mut Vec<Glyph>) {
    let mut start = 0;
    while let Some(first) = glyphs.get(start) {
        let is_leader = matches!(&*first.text, "." | "_" | "·" | "…" | "-" | "=");
        let goes_on = |it: &&Glyph| {
            is_leader && (it.text == first.text || it.is_space()) && it.origin.1 == first.origin.1
        };
        let length = glyphs[start..].iter().take_while(goes_on).count().max(1);
        let run = &mut glyphs[start..start + length];
        if run.iter().filter(|it| !it.is_space()).count() > 4 {
            run.iter_mut().for_each(|it| it.size = 0.0);
        }
        start += length;
    }
    glyphs.retain(|it| it.size > 0.0);
}

/// A capital that is several lines tall belongs to the first of them.
fn lower_initials(glyphs: &mut [Glyph]) {
    for at in 1..glyphs.len() {
        let is_alone = at == 1 || glyphs[at - 2].size < 0.6 * glyphs[at - 1].size;
        let [initial, next] = &mut glyphs[at - 1..=at] else { continue };
        if is_alone
            && initial.size > 1.8 * next.size
            && initial.text.starts_with(is_letter)
            && (0.7 * next.size..initial.size).contains(&(initial.origin.1 - next.origin.1))
            && (next.origin.0 - initial.origin.0 - initial.width).abs() < next.size
        {
            (initial.size, initial.origin.1) = (next.size, next.origin.1);
            initial.width = next.origin.0 - initial.origin.0;
        }
    }
}
