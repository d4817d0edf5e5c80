//! Makes paragraphs, headings, notes and tables of a page's lines.

use super::{
    boxes::{EMPTY, TICKED},
    cells::Table,
    columns,
    file::File,
    geometry::{Rect, quantile},
    letters::{
        self, dangles, ending, ends_sentence, is_bullet, is_caption, is_figure, is_item_label,
        is_letter, is_section_number, is_wide, starts_item, starts_small, starts_with_box,
    },
    marks::{Marks, RAISE},
    page::Page,
    pieces::{self, Line, Piece},
    unruled,
};
use crate::Error;

const MAX_HEADING_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Part {
    pub(super) role: Role,
    pub(super) text: String,
    pub(super) page: u32,
    /// Which of the page's columns it is in.
    pub(super) column: usize,
    pub(super) size: f32,
    pub(super) is_bold: bool,
    /// Whether its last line reaches the edge of its column or the page's foot, and so may not be
    /// its last.
    pub(super) is_full: bool,
    /// Whether it ends in the lower part of the page.
    pub(super) is_low: bool,
    pub(super) table: Option<Table>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Text,
    Heading,
    Note,
    Margin,
    Table,
}

/// The size of the document's ordinary text.
pub(super) fn body_size(pages: &[Page]) -> f32 {
    let pieces = pages.iter().flat_map(|it| &it.pieces);
    let weight = |it: &Piece| if it.is_wordy() { it.text.len() / 8 } else { 1 };
    quantile(pieces.flat_map(|it| std::iter::repeat_n(it.size, weight(it))), 0.55).unwrap_or(10.0)
}

/// Adds the page's parts in reading order, and gives what is known of its raised text.
pub(super) fn arrange(
    mut page: Page,
    body: f32,
    file: &File,
    parts: &mut Vec<Part>,
) -> Result<Marks, Error> {
    let mut marks = Marks::default();
    page.texts().for_each(|it| marks.observe(it));
    let mut ruled: Vec<Option<Table>> = page.tables.drain(..).map(Some).collect();
    let lines = pieces::lines(std::mem::take(&mut page.pieces));
    let part =
        |role, text: &str| Part { role, text: text.into(), page: page.number, ..Part::default() };
    parts.extend(page.head.iter().map(|it| part(Role::Margin, it)));
    for (number, mut lines) in columns::split(lines, file)?.into_iter().enumerate() {
        lines.iter_mut().for_each(|it| attach_labels(it, &marks));
        let right = quantile(lines.iter().map(|it| pieces::bounds(it).right), 0.9).unwrap_or(0.0);
        let mut column = Column { page: &page, marks: &mut marks, number, right, body };
        let (mut at, mut start) = (0, 0);
        while at < lines.len() {
            at += usize::from(unruled::is_banner(&lines[at..], &page.rules));
            let end = at + unruled::extent(&lines[at..]).max(1);
            file.spend(200 * lines[at..end].iter().map(Vec::len).sum::<usize>())?;
            let mut first = at;
            let table = match lines[at][0].table {
                Some(number) => ruled[number as usize].take(),
                None if end - at > 1 => {
                    while first > start
                        && at - first < 2
                        && unruled::is_over(&lines[first - 1], &lines[first..end])
                    {
                        first -= 1;
                    }
                    unruled::table(&lines[first..end], &page.rules)
                }
                None => None,
            };
            if table.is_some() {
                column.write(&lines[start..first], parts);
                parts.push(Part { table, ..part(Role::Table, "") });
                start = end;
            }
            at = end;
        }
        column.write(&lines[start..], parts);
    }
    parts.extend(page.foot.iter().map(|it| part(Role::Margin, it)));
    Ok(marks)
}

/// The number of an item, a section or a note is no cell of a table, and nor is a box's label.
fn attach_labels(line: &mut Line, marks: &Marks) {
    let has_options =
        line.iter().any(|it| it.text.contains([EMPTY, TICKED]) && it.text.contains(is_letter));
    let is_labelled = match &line[..] {
        [label, text] if !label.text.contains(' ') && !is_figure(&text.text) => {
            let is_near = text.area.left - label.area.right < 2.0 * text.size;
            is_item_label(&label.text)
                || label.text.chars().all(is_bullet)
                || starts_with_box(&label.text)
                || is_near
                    && (is_section_number(&label.text) || marks.label_of(&label.text).is_some())
        }
        _ => false,
    };
    // Justified text stretches all the spaces of a line alike.
    let gaps = || line.windows(2).map(|it| (it[1].area.left - it[0].area.right) / it[0].size);
    let is_stretched = gaps().all(|it| it < 1.5)
        && line.iter().all(|it| !is_figure(&it.text))
        && line.iter().skip(1).any(|it| starts_small(&it.text))
        || gaps().all(|it| it < 1.3) && line.iter().all(Piece::is_wordy);
    if has_options || is_labelled || is_stretched {
        line.dedup_by(|next, first| {
            // What stands apart after `☐ Yes ☐ No` is their question, and no part of a label.
            let label = ending(&first.text)
                .rsplit_once([EMPTY, TICKED])
                .filter(|it| it.0.contains([EMPTY, TICKED]));
            let is_answer =
                label.is_some_and(|it| matches!(it.1.trim_ascii(), "Yes" | "No" | "N/A"));
            first.extend(if is_answer && !starts_with_box(&next.text) { "\n" } else { " " }, next);
            true
        });
    }
}

struct Column<'a> {
    page: &'a Page,
    marks: &'a mut Marks,
    number: usize,
    right: f32,
    body: f32,
}

impl Column<'_> {
    fn write(&mut self, lines: &[Line], parts: &mut Vec<Part>) {
        let lines: Vec<Piece> = lines.iter().map(whole).collect();
        let drops = lines.windows(2).map(|it| (it[1].baseline - it[0].baseline) / it[1].size);
        // The lower quartile, because among short paragraphs most lines start a new one.
        let spacing = quantile(drops.filter(|it| (0.9..2.7).contains(it)), 0.25).unwrap_or(1.2);
        let mut start = 0;
        for end in 1..=lines.len() {
            if lines.get(end).is_none_or(|next| self.breaks(&lines[start..end], next, spacing)) {
                let part = self.part(&lines[start..end], parts.last());
                parts.push(part);
                start = end;
            }
        }
    }

    /// Whether `line` starts a new paragraph after these `lines`.
    fn breaks(&self, lines: &[Piece], line: &Piece, spacing: f32) -> bool {
        let (first, above) = (&lines[0], &lines[lines.len() - 1]);
        let size = line.size.max(above.size);
        let (drop, indent) =
            ((line.baseline - above.baseline) / size, (line.area.left - above.area.left) / size);
        let is_ended = ends_sentence(&above.text);
        let runs_on = dangles(&above.text) || starts_small(&line.text) && !is_ended;
        let is_note = line.size < 0.95 * self.body && self.marks.label_of(&line.text).is_some();
        let is_short = self.stops_short(lines, line);
        // A line that is mostly small capitals or code is in a smaller size than its paragraph.
        let is_cut = !is_ended && !is_short && above.is_wordy() && size < 1.05 * self.body;
        let leeway = if runs_on || is_cut && drop < 1.45 { 0.25 } else { 0.08 };
        if drop > (1.2 * spacing).max(spacing + 0.25) && drop > 1.45
            || (line.size - above.size).abs() > leeway * size
            || line.area.shared_width(&above.area) < -4.0 * size
            || line.text.starts_with(is_bullet)
            || starts_with_box(&line.text)
            || above.text.ends_with([EMPTY, TICKED])
            || is_note && (!runs_on || line.text.starts_with(RAISE))
        {
            true
        } else if starts_with_box(&first.text) && line.area.left > first.area.left + 0.5 * size {
            // All of a label must go if its box is empty.
            false
        } else if starts_item(&line.text) {
            is_ended || is_short || starts_item(&first.text) || above.is_bold
        } else if runs_on {
            is_short && !above.is_wordy() && !dangles(&above.text) && size < 1.15 * self.body
        } else if size > 1.15 * self.body
            && !is_ended
            && drop < 1.5
            && (above.is_wordy() || line.is_bold == above.is_bold && size > 1.3 * self.body)
        {
            line.text.split(' ').next().is_some_and(is_section_number) && line.text.contains('.')
        } else if line.is_bold != above.is_bold
            && (is_ended || lines.len() == 1 && !is_cut || is_short)
            || drop > 1.7 && (is_ended && spacing < 1.9 || !above.is_wordy())
        {
            true
        } else {
            let is_hanging = lines.len() == 1 && (starts_item(&first.text) || !is_ended);
            is_short
                || indent > 0.7 && is_ended && !is_hanging
                || indent < -0.7 && lines.len() > 1 && is_ended
        }
    }

    /// Whether the first word of `next` would have fitted on the last of `lines`.
    fn stops_short(&self, lines: &[Piece], next: &Piece) -> bool {
        let above = &lines[lines.len() - 1];
        let near = lines.iter().rev().take(3).fold(next.area, |all, it| all.union(it.area));
        // A quotation or an abstract is narrower than its column.
        let is_block = near.width() > 0.6 * (self.right - near.left);
        let right = if is_block { near.right } else { self.right };
        let word = next.text.chars().take_while(|it| *it != ' ' && !is_wide(*it)).count();
        let slack = if ends_sentence(&above.text) { 1.5 } else { 5.0 };
        right - above.area.right > (0.55 * word as f32 + slack) * above.size
            || near.width() < 10.0 * above.size && !above.is_wordy()
    }

    fn part(&mut self, lines: &[Piece], before: Option<&Part>) -> Part {
        let (text, last) = (letters::join_all(lines), &lines[lines.len() - 1]);
        let size = quantile(lines.iter().map(|it| it.size), 0.5).unwrap_or(last.size);
        let (is_bold, is_small) = (lines.iter().all(|it| it.is_bold), size < 0.95 * self.body);
        let is_at_foot = self.page.depth(lines[0].area.top) > 0.8;
        let before = before.filter(|it| (it.page, it.column) == (self.page.number, self.number));
        let label = self.marks.label_of(&text).filter(|_| {
            text.chars().filter(|it| is_letter(*it)).count() > 2
                && (is_small
                    || !is_bold && (text.starts_with(RAISE) || is_at_foot && !starts_item(&text)))
        });
        let is_under = |it: &Part| it.role == Role::Note || is_at_foot && it.size > 1.05 * size;
        let role =
            if label.is_some() || is_small && before.is_some_and(is_under) && !is_caption(&text) {
                Role::Note
            } else if lines.len() <= 3
                && reads_as_heading(&text)
                && (size > 1.12 * self.body
                    || is_bold && !is_small && !text.ends_with(['.', '。'])
                    || lines.len() == 1 && is_numbered_in_capitals(&text))
            {
                Role::Heading
            } else {
                Role::Text
            };
        label.into_iter().for_each(|it| self.marks.add_note(it));
        let area = lines.iter().fold(last.area, |all, it| Rect::union(all, it.area));
        let right = if lines.len() > 1 { area.right } else { self.right };
        let is_lowest = self.page.depth(area.bottom) > 0.8 && !starts_item(&text);
        let is_full = last.is_wordy()
            && (is_lowest || right - last.area.right < (0.2 * area.width()).max(6.0 * size));
        let (page, column, is_low) =
            (self.page.number, self.number, self.page.depth(area.bottom) > 0.6);
        Part { role, text, page, column, size, is_bold, is_full, is_low, table: None }
    }
}

/// A bar keeps apart what stands far apart.
fn whole(line: &Line) -> Piece {
    let mut whole = line[0].clone();
    for piece in &line[1..] {
        let is_far =
            piece.area.left - whole.area.right > 3.0 * piece.size && !whole.text.ends_with(':');
        whole.extend(if is_far { " | " } else { " " }, piece);
    }
    whole
}

fn is_numbered_in_capitals(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(number, words)| {
        (is_section_number(number) || is_item_label(number) && number.ends_with('.'))
            && words.len() > 5
            && words.bytes().all(|it| it.is_ascii_uppercase() || b" ,-&".contains(&it))
    })
}

fn reads_as_heading(text: &str) -> bool {
    let is_sentence = text.ends_with('.') && text.split(' ').count() > 5;
    text.len() <= MAX_HEADING_BYTES
        && 3 * text.chars().filter(|it| is_letter(*it)).count() > text.chars().count().max(3)
        && !is_sentence
        && !text.contains([EMPTY, TICKED, '|'])
        && !text.starts_with(is_bullet)
        && !starts_small(text)
        && !dangles(text)
        && !is_caption(text)
}
