//! Rebuilds words, lines and paragraphs from pieces of text placed on a page.
//!
//! Distances are in ems, and use only arithmetic that every machine rounds alike.

use std::collections::HashSet;

use pdf_oxide::layout::TextSpan;

use crate::canonical::{Canonical, Gap};

#[derive(Default)]
pub(super) struct Layout {
    /// Each line, with what parts it from the one before.
    lines: Vec<(Gap, Line)>,
}

struct Line {
    text: String,
    baseline: f32,
    size: f32,
    left: f32,
    right: f32,
}

impl Layout {
    pub(super) fn add_page(&mut self, spans: &[TextSpan]) {
        let lines = lines(spans);
        let spacing = usual_spacing(&lines);
        for line in lines {
            let gap = self.lines.last().map_or(Gap::Paragraph, |(_, it)| gap(it, &line, spacing));
            self.lines.push((gap, line));
        }
    }

    /// A hyphen at the end of a line goes only if the document has the word without it elsewhere,
    /// because nothing else tells "re-sign" from "resign".
    pub(super) fn finish(self) -> String {
        let lines: Vec<_> =
            self.lines.iter().map(|(gap, it)| (*gap, it.text.trim_ascii())).collect();
        let known: HashSet<_> =
            lines.iter().flat_map(|(_, line)| words(line)).map(str::to_ascii_lowercase).collect();
        let mut text = Canonical::default();
        for (number, &(gap, mut line)) in lines.iter().enumerate() {
            if let Some(&(Gap::None, next)) = lines.get(number + 1)
                && let Some(unbroken) = line.strip_suffix('-')
                && let (Some(head), Some(tail)) = (words(unbroken).next_back(), words(next).next())
                && !head.is_empty()
                && !tail.is_empty()
                && known.contains(&[head, tail].concat().to_ascii_lowercase())
            {
                line = unbroken;
            }
            text.gap(gap);
            text.push(line);
        }
        text.finish()
    }
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split(|it: char| it.is_ascii() && !it.is_ascii_alphabetic())
}

fn lines(spans: &[TextSpan]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for span in spans {
        let piece = Line {
            text: span.text.clone(),
            baseline: span.bbox.y + span.text_rise * span.font_size,
            size: span.font_size.abs().max(1.0),
            left: span.bbox.x,
            right: span.bbox.x + span.bbox.width,
        };
        match lines.last_mut() {
            Some(line)
                if (line.baseline - piece.baseline).abs() < 0.6 * line.size.max(piece.size) =>
            {
                line.extend(&piece);
            }
            _ if piece.text.trim_ascii().is_empty() => {}
            _ => lines.push(piece),
        }
    }
    lines
}

impl Line {
    fn extend(&mut self, piece: &Self) {
        let distance = (piece.left - self.right) / self.size;
        let raised = piece.baseline - self.baseline > 0.2 * self.size;
        if !(-1.0..0.15).contains(&distance) {
            self.text.push(' ');
        } else if raised && piece.text.starts_with(|it: char| it.is_ascii_digit() || it == '-') {
            self.text.push('^');
        }
        self.text.push_str(&piece.text);
        self.right = piece.right;
        // A line that starts with a footnote's mark takes its measure from the words after it.
        if piece.size > self.size {
            (self.size, self.baseline) = (piece.size, piece.baseline);
        }
    }
}

/// The distance between the lines of one paragraph: the lower quartile, because on a page of
/// short paragraphs most lines start a new one.
fn usual_spacing(lines: &[Line]) -> f32 {
    let mut drops: Vec<f32> = lines
        .windows(2)
        .map(|pair| (pair[0].baseline - pair[1].baseline) / pair[1].size)
        .filter(|drop| (0.9..2.5).contains(drop))
        .collect();
    drops.sort_by(f32::total_cmp);
    drops.get(drops.len() / 4).copied().unwrap_or(1.2)
}

fn gap(above: &Line, line: &Line, spacing: f32) -> Gap {
    let end = above.text.trim_ascii_end();
    let drop = (above.baseline - line.baseline) / line.size;
    let resized = (above.size - line.size).abs() > 0.1 * line.size;
    let ends_sentence = end.ends_with(['.', '!', '?', ':']);
    let indented = line.left - above.left > 0.8 * line.size;
    let stops_short = line.right - above.right > 12.0 * line.size;
    let breaks = if drop < 0.0 {
        // A new column or page.
        !line.text.trim_ascii_start().starts_with(|it: char| it.is_ascii_lowercase())
    } else {
        drop > 1.2 * spacing || stops_short || ends_sentence && indented
    };
    if breaks || resized || line.text.starts_with('•') {
        Gap::Paragraph
    } else if end.strip_suffix(['-', '\u{ad}']).is_some_and(|word| !word.ends_with(' ')) {
        Gap::None
    } else {
        Gap::Space
    }
}
