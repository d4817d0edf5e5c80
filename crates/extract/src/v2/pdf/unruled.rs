//! Tables whose columns are parted only by space.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cells::{self, Cell, Row, Table};
use super::geometry::Rect;
use super::letters::{ends_sentence, is_caption, starts_small};
use super::pieces::{Line, Piece, bounds};

const MAX_COLUMNS: usize = 64;
const MAX_HEAD_LINES: usize = 6;
/// Of a cell that wraps.
const MAX_LONE_LINES: usize = 8;

/// How many of the first lines could be one table.
pub(super) fn extent(lines: &[Line]) -> usize {
    let mut end = usize::from(lines[0].len() > 1);
    for (at, line) in lines.iter().enumerate().skip(1).take_while(|_| lines[0].len() > 1) {
        let (first, area, last) = (&line[0], bounds(line), &lines[end - 1]);
        let gap = (area.top - bounds(&lines[at - 1]).bottom) / first.size;
        let is_across = line.len() == 1
            && first.area.left < last[0].area.right
            && first.area.right > last[1].area.left
            && first.is_wordy();
        let is_under =
            |it: &&Piece| last.iter().filter(|up| up.area.shared_width(&it.area) > 0.0).count() < 2;
        let fits = 2 * line.iter().filter(is_under).count() > line.len();
        // Particulars such as `Age: 50` often stand right above a table's header.
        let has_names = |it: &Line| {
            it.iter().filter(|it| it.text.contains(": ") || it.text.ends_with(':')).count()
        };
        let has_amount = |it: &Line| it.iter().any(|it| Cell::new(it, 0..1).is_amount());
        let is_bold = line.iter().all(|it| it.is_bold);
        let is_new_head = line.len() > 2 && is_bold && !has_amount(line) && has_amount(last);
        if first.table.is_some()
            || is_new_head
            || has_names(last) > 1 && has_names(line) == 0 && line.len() > last.len()
            || line.len().max(last.len()) > MAX_COLUMNS
            || at - end > MAX_LONE_LINES
            || gap > if line.len() == last.len() && at == end { 3.2 } else { 2.2 }
            || gap > 1.0 && line.len() > 1 && !fits
            || is_across
            || is_caption(&first.text)
            || line.len() == 1 && first.size > 1.15 * last[0].size
            || at == 1 && lines[0].iter().all(|it| it.size > 1.3 * first.size)
        {
            break;
        } else if line.len() > 1 {
            end = at + 1;
        }
    }
    // The last row's cells may wrap too.
    let is_tail = |pair: &&[Line]| {
        let (up, piece) = (&pair[0], &pair[1][0]);
        let is_wrapped = |it: &Piece| (it.area.left - piece.area.left).abs() < 1.5 * it.size;
        pair[1].len() == 1
            && piece.table.is_none()
            && piece.area.top - bounds(up).bottom < 0.5 * piece.size
            && up.iter().any(is_wrapped)
            && (piece.area.left > lines[end - 1][0].area.right
                || starts_small(&piece.text) && piece.area.right < lines[end - 1][1].area.left)
    };
    if end == 0 { 0 } else { end + lines[end - 1..].windows(2).take_while(is_tail).count() }
}

/// Whether a line that stands alone over a table heads some of its columns, as `Year ended` does.
pub(super) fn is_over(line: &Line, table: &[Line]) -> bool {
    let (piece, area) = (&line[0], bounds(&table[0]));
    let stub =
        table.iter().filter(|it| it.len() > 1).map(|it| it[0].area.right).fold(f32::MAX, f32::min);
    line.len() == 1
        && piece.table.is_none()
        && piece.area.left > stub
        && piece.area.centre().0 > table[0][0].area.left
        && area.top - piece.area.bottom < piece.size
        && piece.size < 1.1 * table[0][0].size
        && (piece.area.centre().0
            - table.iter().map(|it| bounds(it)).fold(area, Rect::union).centre().0)
            .abs()
            > piece.size
        && !ends_sentence(&piece.text)
        && !is_caption(&piece.text)
}

/// Whether the first line is a page's own heading, ruled off from the table's header under it.
pub(super) fn is_banner(lines: &[Line], rules: &[Rect]) -> bool {
    let [first, second, ..] = lines else { return false };
    let is_head = second.len() > first.len() && second.iter().all(|it| it.is_bold);
    is_head
        && first[0].is_wordy()
        && under(lines, 0, rules).iter().any(|it| it.left < first[0].area.right)
}

/// The rules between a line and the next.
fn under<'a>(lines: &[Line], at: usize, rules: &'a [Rect]) -> &'a [Rect] {
    let next = lines.get(at + 1).map_or(f32::MIN, |it| it[0].area.centre().1);
    let below = &rules[rules.partition_point(|it| it.top < lines[at][0].baseline)..];
    &below[..below.partition_point(|it| it.top < next)]
}

/// None if their gaps do not line up. `rules` are the page's, from the top down.
pub(super) fn table(lines: &[Line], rules: &[Rect]) -> Option<Table> {
    let area = lines.iter().map(|it| bounds(it)).reduce(Rect::union)?;
    let under = |at| under(lines, at, rules);
    let is_ruled = |at: usize| {
        under(at).iter().map(|it| it.shared_width(&area).max(0.0)).sum::<f32>() > 0.8 * area.width()
    };
    let head = head(lines, is_ruled);
    let columns = columns(lines, head);
    let place = |line: &Line| {
        let mut row = Row::new();
        cells::merge(
            &mut row,
            line.iter().map(|it| Cell::new(it, covered(&columns, it.area))).collect(),
        );
        row
    };
    if !(2..=MAX_COLUMNS).contains(&columns.len()) {
        return None;
    }
    let mut placed: Vec<Row> = lines.iter().map(place).collect();
    let body = || placed[head..].iter().filter(|it| it.len() > 1);
    let spanning = body().flatten().filter(|it| it.columns.len() > 1).count();
    let is_spaced = |it: &Row| {
        it.windows(2).any(|it| it[1].area.left - it[0].area.right > 1.5 * it[0].area.height())
    };
    if body().count() + head.min(1) < 2
        || 4 * spanning > body().flatten().count()
        || body().count() < 3 && !placed.iter().any(is_spaced)
    {
        return None;
    }
    for at in 0..head.saturating_sub(1) {
        let (upper, lower) = placed.split_at_mut(at + 1);
        widen(&mut upper[at], &lower[0], under(at), &columns);
    }
    let body = placed.split_off(head);
    let mut rows = stack(placed);
    let known = rows.len();
    let has_rules = (head..lines.len()).filter(|at| is_ruled(*at)).count() * 4 >= body.len().max(8);
    for (at, line) in (head..).zip(body) {
        let is_more = |row: &&mut Row| {
            let is_whole = has_rules
                && row.len() > 1
                && line.len() < row.len()
                && cells::stacked_figures(row, &line) == 0
                && is_ruled(at);
            !is_ruled(at - 1) && (is_whole || cells::wraps(row, &line))
        };
        match rows[known..].last_mut().filter(is_more) {
            Some(row) => cells::merge(row, line),
            None => rows.push(line),
        }
    }
    Some(Table { rows, head: known, columns })
}

/// How many lines are set apart as the header: by a rule, by bold type, or by having no label.
fn head(lines: &[Line], is_ruled: impl Fn(usize) -> bool) -> usize {
    let is_value = |it: &Piece| Cell::new(it, 0..1).is_amount() || it.text.ends_with(':');
    let top = &lines[..MAX_HEAD_LINES.min(lines.len() - 1)];
    let top = &top[..top.iter().take_while(|it| !it.iter().any(is_value)).count()];
    let left = lines.iter().map(|it| it[0].area.right).fold(f32::MAX, f32::min);
    let is_labelled = |it: &Line| it[0].area.left < left;
    let is_wide = lines.iter().any(|it| it.len() > 2);
    let is_bold = |it: &Line| it.iter().all(|it| it.is_bold);
    let bold = top.iter().take_while(|it| is_bold(it)).count();
    let ruled = (0..top.len()).find(|at| is_ruled(*at) && is_wide && top[*at].len() > 1);
    let count = match ruled {
        Some(at) => at + 1,
        None if bold > 0 && !lines.iter().all(is_bold) => bold,
        None => {
            let bare = top.iter().take_while(|it| !is_labelled(it)).count();
            let has_stub =
                bare > 0 && bare + 1 == top.len() && lines[bare + 1].iter().any(is_value);
            bare + usize::from(has_stub)
        }
    };
    // A label with nothing beside it names the rows under it.
    top[..count].iter().rposition(|it| it.len() > 1 || !is_labelled(it)).map_or(0, |at| at + 1)
}

/// The fullest lines of the body go first, so that a piece over two columns cannot make them one.
fn columns(lines: &[Line], head: usize) -> Vec<Range<f32>> {
    let mut order: Vec<&Line> = lines[head..].iter().collect();
    order.sort_by_key(|it| usize::MAX - it.len());
    let mut columns: Vec<Range<f32>> = Vec::new();
    let body = order.len();
    for (number, line) in order.into_iter().chain(lines[..head].last()).enumerate() {
        for piece in line {
            let Rect { left, right, .. } = piece.area;
            let at = columns.partition_point(|it| it.end < left);
            let count = columns[at..].iter().take_while(|it| it.start <= right).count();
            // A header set to the left may miss the figures that are set to the right under it.
            let is_headed = |it: &Range<f32>| {
                line.iter().any(|p| p.area.left <= it.end && it.start <= p.area.right)
            };
            let is_stray = count == 0 && (number == body || line.len() < columns.len());
            let near = [at, at.wrapping_sub(1)].into_iter().find(|at| {
                columns.get(*at).is_some_and(|it| {
                    !is_headed(it)
                        && (number == body || (it.start - right).max(left - it.end) < piece.size)
                })
            });
            if let Some(at) = if count == 1 { Some(at) } else { near.filter(|_| is_stray) } {
                columns[at] = columns[at].start.min(left)..columns[at].end.max(right);
            } else if count == 0 && columns.len() <= MAX_COLUMNS {
                columns.insert(at, left..right);
            }
        }
    }
    columns
}

/// The columns that `area` lies over, or the two that it lies between.
fn covered(columns: &[Range<f32>], area: Rect) -> Range<usize> {
    let start = columns.partition_point(|it| it.end < area.left);
    let end = columns.partition_point(|it| it.start <= area.right);
    if start < end { start..end } else { start.saturating_sub(1)..(start + 1).min(columns.len()) }
}

/// A header over a group of columns is underlined as far as they go, or centred over them.
fn widen(row: &mut Row, below: &Row, rules: &[Rect], columns: &[Range<f32>]) {
    // Headers that repeat are members of different groups.
    let repeats = |span: &Range<usize>| {
        let names =
            || below.iter().filter(|it| span.contains(&it.columns.start)).map(|it| &it.text);
        names().collect::<BTreeSet<_>>().len() < names().count()
    };
    let has_groups = row.len() < below.len() && repeats(&(0..columns.len()));
    for at in 0..row.len() {
        let from = if at == 0 { 1 } else { row[at - 1].columns.end };
        let to = row.get(at + 1).map_or(columns.len(), |it| it.columns.start);
        let (own, middle) = (row[at].columns.clone(), row[at].area.centre().0);
        let rule = rules.iter().find(|it| (it.left..it.right).contains(&middle));
        let ruled =
            rule.map(|it| covered(columns, *it)).filter(|it| from <= it.start && it.end <= to);
        let is_centred = |it: &Range<usize>| {
            let (left, right) = (columns[it.start].start, columns[it.end - 1].end);
            ((left + right) / 2.0 - middle).abs() < 1.5 * row[at].area.height()
        };
        let spans = (from..=own.start).flat_map(|start| (own.end..=to).map(move |end| start..end));
        let is_group = has_groups || own.len() > 1;
        let centred =
            spans.filter(|it| is_group && is_centred(it) && !repeats(it)).max_by_key(Range::len);
        row[at].columns = ruled.or(centred).unwrap_or(own);
    }
}

/// Joins the lines of each header that wraps.
fn stack(lines: Vec<Row>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for line in lines {
        let is_same = |row: &&mut Row| {
            line.iter().all(|it| cells::above(row, it).is_none_or(|up| up.columns == it.columns))
        };
        match rows.last_mut().filter(is_same) {
            Some(row) => cells::merge(row, line),
            None => rows.push(line),
        }
    }
    rows
}
