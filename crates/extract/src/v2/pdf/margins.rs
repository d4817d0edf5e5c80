//! Takes running headers and footers, page numbers and line numbers out of a page's text.

use std::collections::BTreeSet;

use super::letters::{dangles, ends_sentence, is_digit, starts_item, starts_small};
use super::marks::RAISE;
use super::page::Page;
use super::pieces::{self, Line, Piece, bounds};

const MAX_LINES: usize = 4;
/// Left and right pages have different headers, and a chapter's first page has none.
const NEARBY_PAGES: usize = 4;

pub(super) fn set_apart(pages: &mut [Page], body: f32) {
    let mut all: Vec<Vec<Line>> = Vec::new();
    for page in pages.iter_mut() {
        let mut lines = pieces::lines(std::mem::take(&mut page.pieces));
        drop_line_numbers(&mut lines);
        all.push(lines);
    }
    let outer = |lines: &Vec<Line>| -> Vec<(String, f32, Option<u32>)> {
        let ends = lines.iter().take(MAX_LINES).chain(lines.iter().rev().take(MAX_LINES));
        ends.flat_map(|it| it.iter().take(4))
            .map(|it| (pattern(&it.text), it.baseline, it.text.parse().ok()))
            .collect()
    };
    let outer: Vec<_> = all.iter().map(outer).collect();
    let mut written = BTreeSet::new();
    for (at, (page, mut lines)) in pages.iter_mut().zip(all).enumerate() {
        let nearby = at.saturating_sub(NEARBY_PAGES)..outer.len().min(at + NEARBY_PAGES + 1);
        let is_repeated = |piece: &Piece| {
            // Large type is a title where it first appears.
            let is_large = piece.size > 1.3 * body;
            let others = nearby.clone().filter(|it| *it < at || *it > at && !is_large);
            let pattern = pattern(&piece.text);
            !(is_large && piece.text.contains(is_digit))
                && others
                    .flat_map(|it| &outer[it])
                    .any(|it| it.0 == pattern && (it.1 - piece.baseline).abs() < 3.0)
        };
        // A bare figure is a page's number only if it counts with the pages.
        let is_number = |piece: &Piece| match piece.text.parse::<u32>() {
            Ok(number) => {
                number == page.number
                    || nearby.clone().filter(|it| *it != at).any(|other| {
                        let expected = number.checked_add_signed(other as i32 - at as i32);
                        outer[other].iter().any(|it| it.2.is_some() && it.2 == expected)
                    })
            }
            Err(_) => without_page_number(&piece.text).is_empty(),
        };
        let count = margin(lines.iter(), page, body, is_repeated, is_number, true);
        let head: Vec<Line> = lines.drain(..count).collect();
        let count = margin(lines.iter().rev(), page, body, is_repeated, is_number, false);
        let foot = lines.split_off(lines.len() - count);
        // Once is enough to quote it.
        let mut texts = |lines: Vec<Line>| -> Vec<String> {
            let text = |line: &Line| {
                let kept = line.iter().filter(|it| !is_number(it));
                let kept = kept.map(|it| {
                    Some(without_page_number(&it.text))
                        .filter(|it| !it.is_empty())
                        .unwrap_or(&it.text)
                });
                kept.collect::<Vec<_>>().join(" | ")
            };
            let texts = lines.iter().map(text);
            texts.filter(|it| written.insert(it.clone())).collect()
        };
        let (head, foot) = (texts(head), texts(foot));
        page.head = head;
        page.foot.extend(foot);
        page.pieces = lines.into_iter().flatten().collect();
    }
}

/// How many of `lines`, which run inwards from an edge of the page, stand in its margin.
fn margin<'a>(
    lines: impl Iterator<Item = &'a Line>,
    page: &Page,
    body: f32,
    is_repeated: impl Fn(&Piece) -> bool,
    is_number: impl Fn(&Piece) -> bool,
    is_top: bool,
) -> usize {
    let lines: Vec<&Line> = lines.take(MAX_LINES + 1).collect();
    let mut count = 0;
    for (at, line) in lines.iter().enumerate().take(MAX_LINES) {
        let area = bounds(line);
        let depth = page.depth(area.centre().1);
        let depth = if is_top { depth } else { 1.0 - depth };
        let gap = lines.get(at + 1).map(|it| bounds(it)).map_or(f32::MAX, |next| {
            (next.top - area.bottom).max(area.top - next.bottom) / line[0].size.min(body)
        });
        let all = |test: &dyn Fn(&Piece) -> bool| line.iter().all(test);
        let is_numeral = |it: &Piece| is_number(it) || without_page_number(&it.text).is_empty();
        let is_prose = |it: &Piece| {
            starts_small(&it.text) && it.is_wordy() || ends_sentence(&it.text) || dangles(&it.text)
        };
        let is_note = !is_top && line[0].text.starts_with(RAISE);
        let is_numbered =
            line.len() > 1 && (is_number(&line[0]) || is_number(&line[line.len() - 1]));
        let is_first = is_top && page.number == 1;
        let is_margin = match depth {
            _ if line.len() > 4 || is_note || line[0].table.is_some() => false,
            ..0.25 if at == 0 && line.len() == 1 && all(&is_numeral) => true,
            ..0.2 if all(&|it| is_repeated(it) || is_number(it)) => {
                line.iter().any(&is_repeated)
                    && (depth < 0.12 || at == 0 || all(&|it| it.size < 0.95 * body))
            }
            ..0.15 if at == 0 && is_numbered && is_top => {
                all(&|it| it.size < 1.1 * body && (!it.is_bold || page.number > 1))
            }
            ..0.12 if all(&|it| it.is_artifact) => true,
            ..0.06 if !is_first && at == 0 && gap > 1.8 => all(&|it| {
                it.size < 1.05 * body
                    && !dangles(&it.text)
                    && !(starts_small(&it.text) && is_prose(it))
            }),
            ..0.075 if !is_first => all(&|it| {
                let is_small = it.size < 0.9 * body && is_top;
                is_small
                    || without_page_number(&it.text) != it.text
                    || at == 0 && it.size < 1.05 * body && !is_prose(it) && !starts_item(&it.text)
            }),
            _ => false,
        };
        if !is_margin {
            break;
        } else if gap > if line.len() == 1 && all(&is_numeral) { 0.5 } else { 0.9 } {
            count = at + 1;
        }
    }
    // A page that has nothing else is no page of margins.
    if count == lines.len() && !lines.iter().flat_map(|it| *it).all(&is_repeated) {
        0
    } else {
        count
    }
}

fn pattern(text: &str) -> String {
    text.chars().filter(|it| !is_digit(*it) && *it != ' ').take(200).collect()
}

/// Strips `Page 3 of 9` from its end. Nothing is left of `3`, `- iv -` or `3/9`.
fn without_page_number(text: &str) -> &str {
    let is_number = |text: &str| {
        let words =
            text.split([' ', '-', '–', '—', '/', '|', '[', ']']).filter(|it| !it.is_empty());
        let words: Vec<&str> = words.take(4).collect();
        let is_numeral = |it: &str| {
            it.chars().count() < 5
                && it.chars().all(is_digit)
                && !it.parse().is_ok_and(|year: u16| year > 1500)
                || it.len() < 6 && it.chars().all(|it| "ivx".contains(it))
        };
        match words[..] {
            [only] => is_numeral(only),
            [page, "of" | "de" | "von" | "sur", all] => is_numeral(page) && is_numeral(all),
            [page, all] => text.contains('/') && is_numeral(page) && is_numeral(all),
            _ => false,
        }
    };
    let named =
        ["Page ", "page ", "PAGE ", "Seite ", "Página "].iter().find_map(|it| text.rsplit_once(it));
    match named {
        Some((before, number)) if is_number(number) => {
            before.trim_end_matches([' ', '-', '–', '|', ','])
        }
        _ if is_number(text) => "",
        _ => text,
    }
}

/// Transcripts and bills number every line, whatever its sentence is doing.
fn drop_line_numbers(lines: &mut Vec<Line>) {
    fn number(line: &Line) -> Option<(u32, &str)> {
        let (first, rest) = line[0].text.split_once(' ').unwrap_or((&line[0].text, ""));
        let rest = line.get(1).filter(|_| rest.is_empty()).map_or(rest, |it| &it.text);
        Some((first.parse::<u16>().ok()?.into(), rest))
    }
    let numbered: Vec<_> = lines.iter().filter_map(number).collect();
    let steps = numbered.windows(2).filter(|it| it[0].0 + 1 == it[1].0).count();
    let is_prose = |text: &str| starts_small(text) && text.contains(' ');
    let flowing = numbered.iter().filter(|it| is_prose(it.1)).count();
    let blank = numbered.iter().filter(|it| it.1.is_empty()).count();
    let is_table =
        2 * lines.iter().filter(|it| it.len() > 2 && number(it).is_some()).count() > steps;
    if steps < 7
        || 10 * steps < 8 * numbered.len()
        || flowing == 0
        || 6 * (flowing + blank) < steps
        || is_table
    {
        return;
    }
    for line in lines.iter_mut().filter(|it| number(it).is_some()) {
        match line[0].text.split_once(' ') {
            Some((_, rest)) => line[0].text = rest.into(),
            None => drop(line.remove(0)),
        }
    }
    lines.retain(|it| !it.is_empty());
}
