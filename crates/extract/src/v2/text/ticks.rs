//! Boxes in running text. A ticked one reads `[x] label`. An unticked one is left out with its
//! label, since any part of a text can be quoted.

use std::borrow::Cow;

use super::is_small_letter;

pub(crate) const EMPTY: char = '☐';
pub(crate) const TICKED: char = '☑';
pub(crate) const BOXES: [char; 3] = [EMPTY, TICKED, '☒'];
const TYPED: [(&str, &str); 4] = [("[ ]", "☐"), ("[_]", "☐"), ("[x]", "☑"), ("[X]", "☑")];

/// Turns `[ ]` and `[x]` into boxes. Within a sentence, one alone marks a gap in a quotation.
pub(crate) fn draw_typed(text: &str) -> Cow<'_, str> {
    let is_form = |line: &str| {
        let count = |typed: &[(&str, &str)]| -> usize {
            typed.iter().map(|it| line.matches(it.0).count()).sum()
        };
        let (first, last) = (without_marker(line), line.trim_ascii_end());
        TYPED.iter().any(|it| first.starts_with(it.0))
            || TYPED.iter().any(|it| last.strip_suffix(it.0).is_some_and(|it| it.ends_with(' ')))
            || count(&TYPED[..2]) > 0 && (count(&TYPED[2..]) > 0 || line.contains(" Yes "))
            || [": [ ] ", "? [ ] "].iter().any(|it| line.contains(it))
    };
    if !text.contains('[') || !TYPED.iter().any(|it| text.contains(it.0)) {
        return text.into();
    }
    let draw = |line: &str| match is_form(line) {
        true => TYPED.iter().fold(line.to_owned(), |line, it| line.replace(it.0, it.1)),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(draw).collect::<String>().into()
}

/// The box that a character shows in the Wingdings font, which older filings and forms use.
pub(crate) fn draw_dingbat(character: char) -> char {
    match character {
        'o' | 'p' | 'q' | 'r' | '¨' | '\u{f06f}' | '\u{f0a8}' => EMPTY,
        'x' | 'ý' | 'þ' | '\u{f078}' | '\u{f0fd}' | '\u{f0fe}' => TICKED,
        'l' | 'n' | '§' | '·' | 'Ÿ' | 'Ø' | '\u{f0a7}' => '•',
        'ü' | '\u{f0fc}' => '✓',
        other => other,
    }
}

pub(crate) fn read(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(BOXES) {
        return text.into();
    }
    let (mut out, mut is_in_unticked) = (String::new(), false);
    for line in text.lines().map(str::trim_ascii) {
        let start = out.len();
        if line.contains(BOXES) {
            is_in_unticked = read_line(line, &mut out);
        } else if !(is_in_unticked && line.starts_with(is_small_letter)) {
            is_in_unticked = false;
            out.push_str(line);
        }
        if out.len() > start || line.is_empty() {
            out.push('\n');
        }
    }
    out.into()
}

/// Gives whether it ends in the label of an unticked box, which may go on in the next line.
fn read_line(line: &str, out: &mut String) -> bool {
    let line = Some(without_marker(line)).filter(|it| it.starts_with(BOXES)).unwrap_or(line);
    let before = line.split(BOXES).next().unwrap_or_default().trim_ascii();
    let after = line.rsplit(BOXES).next().unwrap_or_default().trim_ascii();
    let ticks = || line.matches(BOXES).map(|it| !it.starts_with(EMPTY));
    let is_asked = before.ends_with([':', '?', '.']);
    // `Is it approved? Yes ☐ No ☑`, and not `Approved: ☐ Yes ☑ No`.
    let labels_lead = !before.is_empty()
        && (after.chars().all(|it| it.is_ascii_punctuation() || it == '\u{fe0f}')
            || after.starts_with(['(', '.']) && !is_asked
            || before.rsplit(' ').next().is_some_and(|it| it.eq_ignore_ascii_case("yes")));
    let is_alone = ticks().nth(1).is_none();
    let last_clause = [". ", "? ", ": "].iter().filter_map(|it| before.rfind(it)).max();
    let (question, first_label) = match last_clause.map_or(0, |at| at + 2) {
        _ if labels_lead && is_alone => ("", before),
        at if labels_lead => before.split_at(at),
        // The label of a box in the middle of a sentence may be on either side.
        at if is_alone && !is_asked && line.contains(EMPTY) => (&before[..at], ""),
        _ => (before, ""),
    };
    out.push_str(question);
    let labels = labels_lead.then_some(first_label).into_iter().chain(line.split(BOXES).skip(1));
    for (label, _) in labels.zip(ticks()).filter(|it| it.1) {
        out.extend([" [x] ", label.trim_start_matches('\u{fe0f}')]);
    }
    if labels_lead && after.len() > 3 {
        out.extend([" ", after]);
    }
    !labels_lead && ticks().next_back() == Some(false)
}

/// Without the bullet or number of an item.
fn without_marker(line: &str) -> &str {
    line.trim_start_matches(|it: char| it.is_ascii_digit() || "-*•.) \t".contains(it))
}
