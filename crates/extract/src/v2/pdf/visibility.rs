//! Takes out the text that a reader cannot see, or sees struck through.

use super::canvas::{Canvas, Glyph, Index, Ink, RIGHTWARDS};
use super::file::File;
use super::geometry::Rect;
use crate::Error;

/// Stands where struck text was, so that its line keeps its length and its neighbours stay apart.
pub(super) const STRUCK: &str = "\u{3}";

/// Drops text that is painted over, or has the colour of what is behind it, or has no paint and
/// no picture that it could be the words of.
pub(super) fn keep_legible(canvas: &mut Canvas, file: &File) -> Result<(), Error> {
    let (glyphs, index) = (&canvas.glyphs, Index::new(&canvas.glyphs));
    let mut behind = vec![Ink::WHITE; glyphs.len()];
    let (mut is_covered, mut is_pictured) = (vec![false; glyphs.len()], vec![false; glyphs.len()]);
    for fill in std::mem::take(&mut canvas.fills) {
        for at in index.within(fill.area, file)? {
            let body = || fill.area.grown(-0.25 * glyphs[at].size).contains(glyphs[at].centre());
            if at >= fill.glyphs_before {
                // White that lets something show through leaves it in doubt.
                let is_known = fill.is_opaque || behind[at].looks_like(fill.ink);
                behind[at] = if is_known { fill.ink } else { Ink::Unknown };
            } else if fill.is_opaque && body() {
                is_covered[at] = true;
            }
        }
    }
    for picture in &canvas.pictures {
        index.within(picture.grown(2.0), file)?.for_each(|at| is_pictured[at] = true);
    }
    for (at, glyph) in canvas.glyphs.iter_mut().enumerate() {
        let is_seen = match glyph.ink {
            Ink::Unpainted | Ink::Transparent => is_pictured[at],
            ink => !is_covered[at] && !ink.looks_like(behind[at]),
        };
        if !is_seen {
            glyph.size = 0.0;
        }
    }
    canvas.glyphs.retain(|it| it.size > 0.0);
    Ok(())
}

/// A rule strikes the text that it runs through if it ends about where that text does, as the
/// lines of a chart or a table do not.
pub(super) fn strike(canvas: &mut Canvas, file: &File) -> Result<(), Error> {
    let (index, glyphs) = (Index::new(&canvas.glyphs), &mut canvas.glyphs);
    let mut kept = Vec::new();
    for rule in std::mem::take(&mut canvas.rules) {
        let level = rule.centre().1;
        let crosses = |it: &Glyph| {
            it.direction == RIGHTWARDS
                && (0.14..0.5).contains(&((it.origin.1 - level) / it.size))
                && rule.height() < 0.2 * it.size
        };
        let band = Rect { top: level - 8.0, bottom: level + 8.0, ..rule };
        let mut crossed = Vec::new();
        if rule.width() > 2.0 * rule.height() {
            crossed.extend(index.within(band, file)?.filter(|at| crosses(&glyphs[*at])));
        }
        let (mut inked, mut slack, mut span) = (0.0, 0.0, None::<Rect>);
        for glyph in crossed.iter().map(|at| &glyphs[*at]) {
            let base = Rect::between(glyph.origin, (glyph.origin.0 + glyph.width, level));
            (inked, slack) = (inked + glyph.width, f32::max(slack, glyph.size));
            span = Some(span.map_or(base, |it| it.union(base)));
        }
        let fits = |span: Rect| {
            let overhang = (span.left - rule.left).max(rule.right - span.right);
            inked > 0.5 * rule.width() && overhang < 2.0 * slack
        };
        if span.is_some_and(fits) {
            crossed.into_iter().for_each(|at| glyphs[at].text = STRUCK.into());
        } else {
            kept.push(rule);
        }
    }
    canvas.rules = kept;
    Ok(())
}
