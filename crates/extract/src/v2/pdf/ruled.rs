//! Tables whose cells are parted by rules.

use std::collections::BTreeMap;
use std::ops::Range;

use super::cells::{self, Cell, Row, Table};
use super::file::File;
use super::geometry::{Rect, matrix};
use super::letters::{is_figure, starts_small, starts_with_box};
use super::page::Page;
use super::pieces::{self, Piece};
use crate::Error;

/// Rules that are this near, in points, touch or are one.
const NEAR: f32 = 2.5;
/// A page with more is a drawing.
const MAX_RULES: usize = 2000;

/// Joins the strokes that make one rule. Gives the level rules from the top down, and the upright
/// ones from left to right.
pub(super) fn join(rules: Vec<Rect>) -> (Vec<Rect>, Vec<Rect>) {
    let (floors, walls): (Vec<Rect>, _) =
        rules.into_iter().partition(|it| it.width() > it.height());
    let swap = matrix([0.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    let swapped = |rules: Vec<Rect>| rules.into_iter().map(|it| it.transformed(&swap)).collect();
    let (floors, walls) = (join_level(floors), swapped(join_level(swapped(walls))));
    if floors.len().max(walls.len()) > MAX_RULES { (vec![], vec![]) } else { (floors, walls) }
}

fn join_level(mut strokes: Vec<Rect>) -> Vec<Rect> {
    strokes.sort_by(|one, other| one.centre().1.total_cmp(&other.centre().1));
    let mut rules: Vec<Rect> = Vec::new();
    for level in strokes.chunk_by_mut(|one, next| next.centre().1 - one.centre().1 < 1.0) {
        let (y, first) = (level[level.len() / 2].centre().1, rules.len());
        level.sort_by(|one, other| one.left.total_cmp(&other.left));
        for stroke in level {
            match rules[first..].last_mut().filter(|it| stroke.left < it.right + NEAR) {
                Some(rule) => rule.right = rule.right.max(stroke.right),
                None => rules.push(Rect { top: y, bottom: y, ..*stroke }),
            }
        }
    }
    rules.retain(|it| it.width() > 5.0);
    rules
}

/// Moves the pieces that lie in a grid into a table.
pub(super) fn take_tables(page: &mut Page, walls: &[Rect], file: &File) -> Result<(), Error> {
    file.spend(page.rules.len() * walls.len() / 4)?;
    for grid in grids(&page.rules, walls) {
        file.spend(
            (grid.xs.len() * grid.ys.len() / 8)
                .saturating_mul(grid.walls.len())
                .max(page.pieces.len()),
        )?;
        let is_inside = |it: &Piece| it.table.is_none() && grid.area.contains(it.area.centre());
        let inside: Vec<Piece> = page.pieces.iter().filter(|it| is_inside(it)).cloned().collect();
        file.spend(
            inside.len().saturating_mul(4 * grid.floors.len() + 4 * grid.walls.len() + 100),
        )?;
        let Some(&Piece { size, order, .. }) = inside.first() else { continue };
        let Some(table) = grid.table(inside) else { continue };
        let (area, number) = (grid.area, Some(page.tables.len() as u32));
        page.pieces.retain(|it| !is_inside(it));
        let baseline = area.top + size;
        page.pieces.push(Piece { area, baseline, size, order, table: number, ..Piece::default() });
        page.tables.push(table);
        page.rules.retain(|it| !area.grown(NEAR).contains(it.centre()));
    }
    Ok(())
}

/// Rules that meet.
#[derive(Default)]
struct Grid {
    floors: Vec<Rect>,
    walls: Vec<Rect>,
    area: Rect,
    /// The edges of its columns and its rows.
    xs: Vec<f32>,
    ys: Vec<f32>,
}

/// From the smallest, since one may frame another.
fn grids(floors: &[Rect], walls: &[Rect]) -> Vec<Grid> {
    let (mut floors, mut walls, mut grids) = (floors.to_vec(), walls.to_vec(), Vec::new());
    while let Some(wall) = walls.pop() {
        let mut grid = Grid { area: wall, ..Grid::default() };
        let mut found = vec![wall];
        while let Some(rule) = found.pop() {
            let (own, across) = match rule.width() > rule.height() {
                true => (&mut grid.floors, &mut walls),
                false => (&mut grid.walls, &mut floors),
            };
            own.push(rule);
            found.extend(across.extract_if(.., |it| it.grown(NEAR).meets(rule)));
            grid.area = grid.area.union(rule);
        }
        grid.xs =
            edges(grid.walls.iter().map(|it| it.left).chain([grid.area.left, grid.area.right]));
        let ends = grid.walls.iter().flat_map(|it| [it.top, it.bottom]);
        grid.ys = edges(grid.floors.iter().map(|it| it.top).chain(ends));
        grids.extend((grid.xs.len() > 2 && grid.ys.len() > 1).then_some(grid));
    }
    grids.sort_by(|one, other| one.area.area().total_cmp(&other.area.area()));
    grids
}

fn edges(places: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut edges: Vec<f32> = places.collect();
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, kept| *next - *kept < 2.0 * NEAR);
    edges
}

impl Grid {
    /// None if the rules are a frame or a chart, or leave columns of figures unparted.
    fn table(&self, pieces: Vec<Piece>) -> Option<Table> {
        let count = pieces.len();
        let mut bands: Vec<Vec<_>> = vec![Vec::new(); self.ys.len() - 1];
        let (mut crowded, mut longest) = (0, 0);
        for ((row, ..), (rows, columns, pieces)) in self.boxes(pieces) {
            let is_turned = pieces.iter().any(|it| it.is_turned);
            let lines = if is_turned { vec![pieces] } else { pieces::lines(pieces) };
            longest = longest.max(lines.iter().filter(|it| it[0].is_wordy()).count());
            // The walls of a header may stop above the columns that they part.
            let is_open = columns.len() > 1 && lines.iter().filter(|it| is_crowded(it)).count() > 1;
            let mut parts = BTreeMap::<_, Vec<Piece>>::new();
            for line in lines {
                let place = |it: &Piece| match is_open {
                    true => span(&self.xs, it.area.centre().0, self.xs.iter().copied()),
                    false => columns.clone(),
                };
                for part in line.chunk_by(|one, next| place(one) == place(next)) {
                    let place = place(&part[0]);
                    crowded += if is_crowded(part) && !is_turned { part.len() } else { 0 };
                    parts.entry((place.start, place.end)).or_default().extend_from_slice(part);
                }
            }
            bands[row].extend(parts.into_iter().map(|(at, it)| (rows, at.0..at.1, it)));
        }
        let filled = bands.iter().map(Vec::len).sum::<usize>();
        let rows: Vec<Row> = bands.into_iter().flat_map(|it| rows_of(it, self.ys.len())).collect();
        let full = rows.iter().filter(|it| it.len() > 1).count();
        let is_frame = longest > 15 && filled < 8;
        let is_chart = 3 * full < rows.iter().filter(|it| !it.is_empty()).count();
        let columns = self.xs.windows(2).map(|it| it[0]..it[1]).collect();
        let table = Table { head: head(&rows), rows, columns };
        (full > 1 && 3 * crowded < count && !is_frame && !is_chart).then_some(table)
    }

    /// The pieces in each box, with how many rows and which columns it spans, by its first row.
    fn boxes(&self, pieces: Vec<Piece>) -> BTreeMap<(usize, usize), Contents> {
        let across = |x: f32, row: usize| {
            let y = (self.ys[row] + self.ys[row + 1]) / 2.0;
            let walls = self.walls.iter().filter(|it| (it.top..=it.bottom).contains(&y));
            span(&self.xs, x, walls.map(|it| it.left))
        };
        let (mut boxes, mut known) = (BTreeMap::<_, Contents>::new(), BTreeMap::new());
        for piece in pieces {
            let (x, y) = piece.area.centre();
            let [column, row] = [(&self.xs, x), (&self.ys, y)]
                .map(|(all, at)| span(all, at, all.iter().copied()).start);
            let mut across =
                |row| known.entry((row, column)).or_insert_with(|| across(x, row)).clone();
            let floors = self.floors.iter().filter(|it| (it.left..=it.right).contains(&x));
            let (open, columns) = (span(&self.ys, y, floors.map(|it| it.top)), across(row));
            // A box ends where its walls do, with or without a rule.
            let start = (open.start..row)
                .rfind(|it| across(*it) != columns)
                .map_or(open.start, |it| it + 1);
            let end = (row + 1..open.end).find(|it| across(*it) != columns).unwrap_or(open.end);
            boxes
                .entry((start, columns.start))
                .or_insert((end.saturating_sub(start).max(1), columns, Vec::new()))
                .2
                .push(piece);
        }
        boxes
    }
}

type Contents = (usize, Range<usize>, Vec<Piece>);

/// Whether a line within one box has cells of its own.
fn is_crowded(line: &[Piece]) -> bool {
    line.windows(2).any(|it| {
        let is_apart =
            is_figure(&it[1].text) || it[1].area.left - it[0].area.right > 2.0 * it[0].size;
        is_apart
            && it[0].text.chars().count() > 3
            && !it[0].text.ends_with(':')
            && !starts_with_box(&it[1].text)
    })
}

/// How many rows at the top are bold, or lie beside a corner that spans a group and its members.
fn head(rows: &[Row]) -> usize {
    let words = rows.iter().take_while(|it| !it.iter().any(Cell::is_amount)).count();
    let bold = rows[..words].iter().take_while(|it| it.iter().all(|it| it.is_bold)).count();
    let bold = rows[..bold].iter().rposition(|it| it.len() > 1).map_or(0, |at| at + 1);
    let first = rows.iter().position(|it| it.len() > 1).unwrap_or(0);
    let depth = rows.get(first).into_iter().flatten().map(|it| it.rows).max().unwrap_or(1);
    let is_group = |it: &Cell| it.rows < depth && it.columns.len() > 1;
    if rows.get(first).is_some_and(|it| it.iter().any(is_group)) && first + depth <= words {
        bold.max(first + depth)
    } else if bold < rows.len() {
        bold
    } else {
        0
    }
}

/// The steps of `edges` between the rules on either side of `at`.
fn span(edges: &[f32], at: f32, rules: impl Iterator<Item = f32>) -> Range<usize> {
    let (mut start, mut end) = (0, edges.len() - 1);
    for rule in rules {
        let edge = edges.partition_point(|it| *it <= rule).saturating_sub(1);
        if rule < at { start = start.max(edge) } else { end = end.min(edge) }
    }
    let start = start.min(edges.len() - 2);
    start..end.max(start + 1)
}

/// The boxes between two rules are one row, unless only every few rows have a rule.
/// The whole grid has `edges` rules.
fn rows_of(mut band: Vec<Contents>, edges: usize) -> Vec<Row> {
    let (mut whole, mut all) = (Row::new(), Vec::new());
    let is_spanning = band.iter().any(|it| it.0 != band[0].0);
    band.sort_by_key(|it| it.1.start);
    for (rows, columns, pieces) in band {
        let cells = pieces.iter().map(|it| Cell { rows, ..Cell::new(it, columns.clone()) });
        all.extend(cells.clone());
        cells::merge(&mut whole, cells.collect());
    }
    all.sort_by(|one, other| one.area.bottom.total_cmp(&other.area.bottom));
    let mut rows: Vec<Row> = Vec::new();
    let mut labelled = 0;
    for level in
        all.chunk_by_mut(|one, next| next.area.bottom - one.area.bottom < 0.4 * one.area.height())
    {
        level.sort_by(|one, other| one.area.left.total_cmp(&other.area.left));
        let mut line = Row::new();
        cells::merge(&mut line, level.iter().map(|it| Cell { rows: 1, ..it.clone() }).collect());
        let is_labelled = line.len() > 1 && (line[0].columns == whole[0].columns || line.len() > 2);
        let is_new = |it: &Cell| it.is_amount() && !it.text.starts_with('(');
        labelled += usize::from(is_labelled && line[1..].iter().any(is_new));
        match rows.last_mut().filter(|it| cells::wraps(it, &line)) {
            Some(row) => cells::merge(row, line),
            None => rows.push(line),
        }
    }
    let is_whole = |it: &&Row| {
        it.len() > 1 && 2 * it.len() > whole.len() && !it.iter().all(|it| starts_small(&it.text))
    };
    let is_list = rows.iter().filter(is_whole).count() >= edges.max(3).max(rows.len() * 3 / 4);
    if !is_spanning && (labelled > 1 || is_list) {
        return rows;
    }
    vec![whole]
}
