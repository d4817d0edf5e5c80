//! The text of one row.

use super::{
    Placed,
    header::{Headers, is_figure},
};

/// With the blank line after it, this fits one passage and one quote.
pub(in crate::v2) const MAX_LINE_CHARS: usize = 298;
const MAX_NAME_CHARS: usize = 120;

/// A row as lines that each start with its first cells, which say what the values are of.
pub(in crate::v2) fn wrapped(row: &str) -> Vec<String> {
    let chars = |text: &str| text.chars().count();
    let ends = row.match_indices(" | ").take(2).map(|(at, _)| &row[..at]);
    let name = ends.take_while(|name| chars(name) <= MAX_NAME_CHARS).last();
    let Some(name) = name else { return vec![row.into()] };
    let (mut lines, mut room) = (Vec::<String>::new(), 0);
    for cell in row[name.len()..].split(" | ").skip(1) {
        let length = chars(cell) + 3;
        if length > room {
            lines.push(name.into());
            room = MAX_LINE_CHARS - chars(name);
        }
        lines.last_mut().into_iter().for_each(|line| line.extend([" | ", cell]));
        room = room.saturating_sub(length);
    }
    lines
}

/// A row that no header stands over.
pub(super) fn plain(cells: &[Placed]) -> String {
    cells.iter().map(|it| &*it.text).collect::<Vec<_>>().join(" | ")
}

pub(super) fn labelled(cells: Vec<Placed>, headers: &Headers) -> String {
    let cells = join_ticks(join_signs(cells, headers), headers);
    let mut text = String::new();
    let mut separator = "";
    for (number, cell) in cells.iter().enumerate() {
        text.push_str(separator);
        let label = headers.label(&cell.columns);
        if !label.is_empty() {
            text.extend([&label, ": "]);
        }
        text.push_str(&cell.text);
        let is_name = number == 0 && cell.is_header && cells.len() == 2 && !cells[1].is_header;
        separator = match &*cell.text {
            _ if !headers.is_empty() => " | ",
            "•" | "●" | "·" | "▪" => " ",
            name if name.ends_with(':') => " ",
            _ if is_name => ": ",
            _ => " | ",
        };
    }
    text
}

/// Accounts line up their figures by giving `$`, `)` and `%` cells of their own.
pub(super) fn join_signs(cells: Vec<Placed>, headers: &Headers) -> Vec<Placed> {
    let mut joined: Vec<Placed> = Vec::with_capacity(cells.len());
    // A sign under a header of its own, such as `Currency`, is a value.
    let belongs = |sign: &Placed, figure: &Placed| {
        let is_nil = matches!(figure.text.trim_start_matches('$'), "—" | "–" | "-");
        figure.text.len() < 40 && (is_nil || is_figure(&figure.text)) && {
            let (own, other) = (headers.label(&sign.columns), headers.label(&figure.columns));
            other.starts_with(&own) || other.is_empty()
        }
    };
    for cell in cells {
        match joined.last_mut() {
            Some(last) if opens_figure(&last.text) && belongs(last, &cell) => {
                last.text = [&*last.text, &cell.text].concat().into();
                let is_headed = !headers.label(&cell.columns).is_empty();
                let start = if is_headed { cell.columns.start } else { last.columns.start };
                last.columns = start..cell.columns.end;
            }
            Some(last) if closes_figure(&cell.text) && belongs(&cell, last) => {
                last.text = [&*last.text, &cell.text].concat().into();
            }
            _ => joined.push(cell),
        }
    }
    joined
}

fn opens_figure(text: &str) -> bool {
    matches!(text, "$" | "£" | "€" | "¥" | "US$" | "(" | "$(" | "$ (")
}

fn closes_figure(text: &str) -> bool {
    matches!(text, ")" | "%" | ")%" | "%)" | ") %")
}

/// A box under no header is labelled by the cell beside it, which is left out if it is not ticked.
fn join_ticks(cells: Vec<Placed>, headers: &Headers) -> Vec<Placed> {
    let state = |it: &Placed| tick(&it.text).filter(|_| headers.label(&it.columns).is_empty());
    if cells.iter().all(|it| state(it).is_none()) {
        return cells;
    }
    let labels_lead = state(&cells[0]).is_none() && cells.last().and_then(state).is_some();
    let mut joined = Vec::new();
    let mut cells = cells.into_iter().peekable();
    while let Some(cell) = cells.next() {
        let is_pair = |next: &Placed| {
            state(&cell).is_some() != labels_lead && state(next).is_some() == labels_lead
        };
        let Some(next) = cells.next_if(is_pair) else {
            joined.push(cell);
            continue;
        };
        let (label, mark) = if labels_lead { (cell, next) } else { (next, cell) };
        if state(&mark) == Some(true) {
            joined.push(Placed { text: format!("[x] {}", label.text).into(), ..label });
        }
    }
    joined
}

/// Whether the box is ticked, if `text` is one.
pub(super) fn tick(text: &str) -> Option<bool> {
    match text {
        "[x]" | "☑" | "☒" => Some(true),
        "[ ]" | "☐" => Some(false),
        _ => None,
    }
}
