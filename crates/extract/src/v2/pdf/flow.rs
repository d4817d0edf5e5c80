//! Writes a document's parts, joining those that the end of a column or a page has parted.
//! Whatever stood between the halves of a sentence comes after its paragraph.

use std::collections::BTreeSet;

use super::{
    boxes, front,
    layout::{Part, Role},
    letters::{
        self, Vocabulary, dangles, ends_sentence, is_bullet, is_caption, is_digit,
        is_section_number, is_wide, starts_item, starts_small,
    },
    marks::{Marks, RAISE},
};
use crate::{
    Error, Kind,
    v2::{Builder, table},
};

/// The labels of a chart can stand between the halves of a sentence.
const MAX_BETWEEN: usize = 100;

/// `marks` are those of each page.
pub(super) fn write(
    mut parts: Vec<Part>,
    marks: &[Marks],
    title: Option<String>,
    out: &mut Builder,
) -> Result<(), Error> {
    let endnotes = endnotes(&parts);
    for part in &mut parts {
        // Whether a note starts here is still asked below.
        let mark = if part.text.starts_with(RAISE) { "\u{1}" } else { "" };
        part.text = [mark, &marks[part.page as usize - 1].resolve(&part.text, &endnotes)].concat();
    }
    // A short line in the type of long paragraphs is one more of them.
    let long = parts.iter().filter(|it| it.role == Role::Text && it.text.len() > 300);
    let sizes: BTreeSet<i32> = long.map(|it| rank(it).0).collect();
    let plain = parts.iter_mut().filter(|it| it.role == Role::Heading && !it.is_bold);
    plain.filter(|it| sizes.contains(&rank(it).0)).for_each(|it| it.role = Role::Text);
    let cells = parts.iter().flat_map(|it| &it.table).flat_map(|it| it.texts());
    let words = Vocabulary::new(parts.iter().map(|it| &*it.text).chain(cells));
    out.set_title(&words.mend(title.as_deref().or(front::shown_title(&parts)).unwrap_or_default()));
    out.set_published(&front::stated_date(&parts).unwrap_or_default());
    let (levels, mut is_written) = (levels(&parts), vec![false; parts.len()]);
    for start in 0..parts.len() {
        if is_written[start] {
            continue;
        }
        let mut chain = vec![start];
        while let Some(next) =
            rest(&parts, start, chain[chain.len() - 1]).filter(|it| !is_written[*it])
        {
            is_written[next] = true;
            chain.push(next);
        }
        let (first, chain) = (&parts[start], chain.iter().map(|at| &parts[*at]));
        let kind = match first.role {
            Role::Table => {
                let rows = chain.filter_map(|it| Some((it.table.as_ref()?, it.page))).flat_map(
                    |(table, page)| {
                        let marks = &marks[page as usize - 1];
                        table.rows(page, |it| {
                            boxes::spelled(&words.mend(&marks.resolve(it, &endnotes)))
                        })
                    },
                );
                table::Table { rows: rows.collect(), expects_header: false }.write(out)?;
                continue;
            }
            Role::Heading => {
                Kind::Heading(1 + levels.partition_point(|it| *it < rank(first)).min(5) as u8)
            }
            Role::Note | Role::Margin => Kind::Note,
            Role::Text if starts_item(&first.text) => Kind::ListItem,
            Role::Text => Kind::Paragraph,
        };
        write_text(kind, chain, &words, out)?;
    }
    Ok(())
}

fn write_text<'a>(
    mut kind: Kind,
    chain: impl Iterator<Item = &'a Part>,
    words: &Vocabulary,
    out: &mut Builder,
) -> Result<(), Error> {
    let mut pages: Vec<(u32, String)> = Vec::new();
    for part in chain {
        let mut text = &*part.text;
        match pages.last_mut() {
            // A label is kept or dropped whole.
            Some((page, last)) if *page == part.page || last.contains(boxes::EMPTY) => {
                letters::join(last, text);
                continue;
            }
            // A word stays on the page where it starts.
            Some((_, last)) if letters::is_unspaced(last, text) => {
                let end = text.find([' ', '。', '，', '、']).unwrap_or(text.len());
                let end = end
                    + text[end..]
                        .chars()
                        .next()
                        .filter(|it| is_wide(*it))
                        .map_or(0, char::len_utf8);
                letters::join(last, &text[..end]);
                text = &text[end..];
            }
            _ => {}
        }
        pages.push((part.page, text.into()));
    }
    for (page, text) in pages {
        let text = boxes::spelled(&words.mend(text.trim_start_matches(is_bullet)));
        out.place.page = Some(page);
        out.push(kind, &text)?;
        kind = if text.trim_ascii().is_empty() { kind } else { Kind::Continuation };
    }
    Ok(())
}

/// The part that goes on from the one `at`, in a chain that began at `start`.
fn rest(parts: &[Part], start: usize, at: usize) -> Option<usize> {
    let part = &parts[at];
    let mut later = parts.iter().enumerate().skip(at + 1).take(MAX_BETWEEN);
    if let Some(first) = &parts[start].table {
        let (at, next) = later.find(|it| !matches!(it.1.role, Role::Margin | Role::Note))?;
        return (next.page <= part.page + 1
            && next.table.as_ref()?.continues(first, next.page > part.page))
        .then_some(at);
    }
    let dangles = dangles(&part.text);
    if !matches!(part.role, Role::Text | Role::Note)
        || ends_sentence(&part.text)
        || is_caption(&part.text)
        || !dangles && !part.is_full
    {
        return None;
    }
    let (mut is_headed, mut has_passed) = (false, false);
    for (at, next) in later.take_while(|it| it.1.page <= part.page + 2) {
        let is_alike = next.role == part.role && (next.size - part.size).abs() < 0.06 * part.size;
        is_headed |= next.role == Role::Heading;
        if !is_alike || is_caption(&next.text) {
            continue;
        }
        let is_elsewhere = (next.page, next.column) != (part.page, part.column);
        let is_new = starts_item(&next.text)
            || next.text.starts_with(RAISE)
            || next.role == Role::Note && next.text.starts_with(is_digit);
        let is_cut =
            dangles || (part.is_low || next.page == part.page) && next.is_bold == part.is_bold;
        // A stray line of the same type may be a header that appears only once.
        let is_stray =
            !next.is_full && !ends_sentence(&next.text) && next.text.len() < 80 && !has_passed;
        if !is_new
            && (starts_small(&next.text) || is_elsewhere && is_cut && !is_headed && !is_stray)
        {
            return Some(at);
        } else if is_new || !is_stray || !is_elsewhere {
            break;
        }
        (has_passed, is_headed) = (true, is_headed || !dangles);
    }
    None
}

/// The labels of notes that may be on another page than their marks.
fn endnotes(parts: &[Part]) -> BTreeSet<String> {
    let is_title = |it: &Part| {
        ["notes", "endnotes", "footnotes", "references"]
            .iter()
            .any(|name| it.text.eq_ignore_ascii_case(name))
    };
    let listed = parts.iter().skip_while(|it| !is_title(it));
    let label = |it: &Part| {
        it.text.trim_start_matches([RAISE, '[']).chars().take_while(|it| is_digit(*it)).collect()
    };
    listed.map(label).collect()
}

/// Larger type ranks first, and then `2` before `2.1`.
fn rank(heading: &Part) -> (i32, usize) {
    let number = heading.text.split(' ').next().filter(|it| is_section_number(it));
    (
        -((heading.size + 0.5) as i32),
        number.map_or(0, |it| it.trim_end_matches('.').matches('.').count()),
    )
}

fn levels(parts: &[Part]) -> Vec<(i32, usize)> {
    let ranks: BTreeSet<_> = parts.iter().filter(|it| it.role == Role::Heading).map(rank).collect();
    ranks.into_iter().collect()
}
