//! Cuts a page into its columns of text, in reading order.
//!
//! A gap that runs down the page is a gutter if prose stands beside it. Otherwise it is left
//! for a table to claim.

use std::ops::Range;

use super::file::File;
use super::geometry::Rect;
use super::letters::{dangles, ends_sentence, starts_caseless, starts_small};
use super::pieces::{self, Line, Piece, bounds};
use crate::Error;

const MAX_DEPTH: usize = 12;
const MAX_GUTTERS: usize = 16;

pub(super) fn split(lines: Vec<Line>, file: &File) -> Result<Vec<Vec<Line>>, Error> {
    let (mut columns, mut waiting) = (Vec::new(), vec![(lines, 0)]);
    while let Some((mut lines, depth)) = waiting.pop() {
        let tables = lines.iter().filter(|it| it[0].table.is_some()).count();
        file.spend(((10 + tables) * MAX_GUTTERS).saturating_mul(lines.iter().map(Vec::len).sum()))?;
        let Some((x, run)) = longest_gutter(&lines).filter(|_| depth < MAX_DEPTH) else {
            columns.extend((!lines.is_empty()).then_some(lines));
            continue;
        };
        let below = lines.split_off(run.end);
        let (left, right) = lines.drain(run).flatten().partition(|it| it.area.left < x);
        let parts = [below, pieces::lines(right), pieces::lines(left), lines];
        waiting.extend(parts.map(|it| (it, depth + 1)));
    }
    Ok(columns)
}

fn longest_gutter(lines: &[Line]) -> Option<(f32, Range<usize>)> {
    let mut found = Vec::new();
    for x in candidates(lines) {
        let is_clear = |line: &Line| {
            line.iter()
                .all(|it| it.area.right < x - 0.2 * it.size || it.area.left > x + 0.2 * it.size)
        };
        let mut start = 0;
        for run in lines.chunk_by(|one, next| is_clear(one) && is_clear(next)) {
            let parts = sections(run, x).into_iter().filter(|it| is_gutter(&run[it.clone()], x));
            found.extend(parts.map(|it| (x, start + it.start..start + it.end)));
            start += run.len();
        }
    }
    found.into_iter().min_by_key(|it| usize::MAX - it.1.len())
}

/// Places just outside the edges that most lines of prose share.
fn candidates(lines: &[Line]) -> Vec<f32> {
    let tables = lines.iter().flatten().filter(|it| it.table.is_some());
    let wordy =
        lines.iter().flatten().filter(|it| it.is_wordy()).chain(tables.clone()).chain(tables);
    let beside = |it: &Piece| [it.area.left - 0.45 * it.size, it.area.right + 0.45 * it.size];
    let mut places: Vec<f32> = wordy.flat_map(beside).collect();
    places.sort_by(f32::total_cmp);
    let shared = places.chunk_by(|one, next| next - one < 1.0).filter(|it| it.len() > 1);
    let mut shared: Vec<&[f32]> = shared.collect();
    shared.sort_by_key(|it| usize::MAX - it.len());
    shared.iter().take(MAX_GUTTERS).map(|it| it[it.len() / 2]).collect()
}

/// Parts a run at each blank band whose upper side was all drawn before its lower side, as where
/// a table or a heading happens to leave the gutter clear.
fn sections(run: &[Line], x: f32) -> Vec<Range<usize>> {
    let mut earliest = vec![u32::MAX; run.len() + 1];
    for (at, line) in run.iter().enumerate().rev() {
        earliest[at] = line.iter().map(|it| it.order).fold(earliest[at + 1], u32::min);
    }
    let is_prose = |line: &Line| {
        [true, false]
            .iter()
            .all(|side| line.iter().any(|it| it.is_wordy() && (it.area.left < x) == *side))
    };
    let (mut sections, mut start, mut latest, mut bottom) = (Vec::new(), 0, 0, f32::MIN);
    for (at, line) in run.iter().enumerate() {
        let gap = (bounds(line).top - bottom) / line[0].size;
        if at > 0
            && latest < earliest[at]
            && gap > if is_prose(line) && is_prose(&run[at - 1]) { 2.5 } else { 1.0 }
        {
            sections.push(start..at);
            start = at;
        }
        latest = line.iter().map(|it| it.order).fold(latest, u32::max);
        bottom = bottom.max(bounds(line).bottom);
    }
    sections.push(start..run.len());
    sections
}

fn is_gutter(lines: &[Line], x: f32) -> bool {
    let [left, right] = [true, false].map(|is_left| Side::new(lines, x, is_left));
    if left.lines == 0 || right.lines == 0 {
        return false;
    }
    // A ruled table is no cell of another.
    let mut tables = lines.iter().flatten().filter(|it| it.table.is_some());
    let is_beside = |one: Rect, other: Rect| {
        (one.left < x) != (other.left < x) && one.top < other.bottom && other.top < one.bottom
    };
    if tables.any(|table| lines.iter().flatten().any(|it| is_beside(table.area, it.area))) {
        return true;
    }
    let mut drawn: Vec<_> = lines.iter().flatten().map(|it| (it.order, it.area.left < x)).collect();
    drawn.sort_unstable();
    let crossings = drawn.windows(2).filter(|it| it[0].1 != it[1].1).count();
    if crossings == 1 || 6 * crossings <= left.lines.min(right.lines) {
        // A table is seldom drawn column by column, but a form's values come after all its labels.
        let is_level = 2 * (left.lines + right.lines - lines.len()) > left.lines.min(right.lines);
        let is_long = |it: &Side| it.flowing >= 3 && 4 * it.flowing >= it.lines;
        if is_long(&left)
            || is_long(&right)
            || left.flowing.min(right.flowing) > 0
            || !is_level && left.lines.min(right.lines) > 2
            || left.lines.min(right.lines) > 5 && left.is_wordy() && right.is_wordy()
        {
            return true;
        }
    }
    [left, right].iter().all(|it| it.is_wordy() && it.is_filled && 4 * it.flowing >= it.lines)
}

/// What stands on one side of a gap.
#[derive(Default)]
struct Side {
    lines: usize,
    /// The lines that have prose next to the gap, and those of them whose sentence goes on below.
    wordy: usize,
    flowing: usize,
    /// Whether prose reaches its far edge, where a table would have its labels or figures.
    is_filled: bool,
}

impl Side {
    fn new(lines: &[Line], x: f32, is_left: bool) -> Self {
        let (mut side, mut above, mut far) = (Self::default(), None::<&Piece>, 0);
        let mut edges = [0.0_f32; 2];
        for line in lines {
            let (left, right) = line.split_at(line.partition_point(|it| it.area.left < x));
            let (own, nearest) = if is_left { (left, left.last()) } else { (right, right.first()) };
            let Some(piece) = nearest else { continue };
            let flows = |up: &Piece| {
                let is_open = starts_small(&piece.text)
                    || starts_caseless(&piece.text)
                    || piece.text.ends_with('.') && piece.is_wordy();
                up.is_wordy() && (dangles(&up.text) || is_open && !ends_sentence(&up.text))
            };
            side.lines += 1;
            side.wordy += usize::from(piece.is_wordy());
            side.flowing += usize::from(above.is_some_and(flows));
            for it in own {
                let edge = &mut edges[usize::from(it.is_wordy())];
                *edge = edge.max((x - it.area.left).max(it.area.right - x) / piece.size);
            }
            far += usize::from(own.iter().any(|it| !it.is_wordy()) && own.len() > 1);
            above = Some(piece);
        }
        side.is_filled = edges[0] < edges[1] + 3.0 && 2 * far < side.lines;
        side
    }

    fn is_wordy(&self) -> bool {
        2 * self.wordy >= self.lines
    }
}
