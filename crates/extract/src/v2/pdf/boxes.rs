//! Boxes to tick, whether they are fields, characters or drawn squares.

use super::canvas::{Canvas, Glyph, Index};
use super::file::File;
use super::geometry::Rect;
use crate::Error;

pub(super) const MAX_BOXES: usize = 2000;
pub(super) const TICKED: char = '☒';
pub(super) const EMPTY: char = '☐';

/// Gives every box one of two characters, and takes away whatever else drew it or ticked it.
pub(super) fn settle(
    canvas: &mut Canvas,
    fields: Vec<(Rect, bool)>,
    file: &File,
) -> Result<(), Error> {
    let mut drawn = std::mem::take(&mut canvas.squares);
    // Slides use squares for bullets.
    let is_slide = canvas.page.width() > 1.3 * canvas.page.height()
        && fields.is_empty()
        && !canvas.glyphs.iter().any(|it| !it.text.is_ascii() && is_tick(it));
    for glyph in &mut canvas.glyphs {
        match &*glyph.text {
            "□" | "❏" | "❐" | "❑" | "❒" if is_slide => glyph.text = "•".into(),
            "☑" | "⊠" | "🗹" | "🗷" | "✅" => glyph.text = TICKED.to_string().into(),
            "☐" | "□" | "❏" | "❐" | "❑" | "❒" | "◻" | "⬜" => {
                glyph.text = EMPTY.to_string().into();
            }
            _ => {}
        }
    }
    let set: Vec<&Glyph> = canvas.glyphs.iter().filter(|it| it.text.starts_with(EMPTY)).collect();
    if fields.is_empty() && drawn.is_empty() && set.is_empty() {
        return Ok(());
    }
    drawn.truncate(MAX_BOXES);
    let around = |it: &&Glyph| Rect::between(it.centre(), it.centre()).grown(0.45 * it.size);
    let set: Vec<Rect> = set.iter().take(MAX_BOXES).map(around).collect();
    let index = Index::new(&canvas.glyphs);
    let mut settled: Vec<Rect> = Vec::new();
    let all = (fields.into_iter().map(|(area, is_ticked)| (area, Some(is_ticked), false)))
        .chain(set.into_iter().map(|area| (area, None, false)))
        .chain(drawn.into_iter().map(|area| (area, None, true)));
    for (area, state, is_drawn) in all {
        file.spend((settled.len() + canvas.ticks.len() + canvas.blots.len()) / 16)?;
        let glyphs = &mut canvas.glyphs;
        let inside: Vec<usize> = index.within(area, file)?.collect();
        let is_part = |at: &usize| is_tick(&glyphs[*at]) || glyphs[*at].text.starts_with(EMPTY);
        let is_blank = |at: &usize| glyphs[*at].text.trim_ascii().is_empty();
        if settled.iter().any(|it| it.contains(area.centre())) {
            continue;
        } else if is_drawn {
            // Squares that hold a character, touch another or have no label are something else.
            let beside = Rect { left: area.right, right: area.right + 2.0 * area.width(), ..area };
            let is_coloured =
                |it: &Rect| area.contains(it.centre()) && it.area() > 0.9 * area.area();
            if !inside.iter().all(|at| is_part(at) || is_blank(at))
                || index.within(beside, file)?.all(|at| is_blank(&at))
                || settled.iter().any(|it| it.grown(0.5).meets(area))
                || canvas.blots.iter().any(is_coloured)
            {
                continue;
            }
        }
        let is_ticked = state.unwrap_or_else(|| {
            inside.iter().any(|at| is_tick(&glyphs[*at]))
                || canvas.ticks.iter().chain(&canvas.blots).any(|it| area.contains(it.centre()))
        });
        let parts: Vec<usize> = inside.into_iter().filter(is_part).collect();
        let mark = if is_ticked { TICKED } else { EMPTY }.to_string();
        let own = parts.iter().copied().find(|at| glyphs[*at].text.starts_with(EMPTY));
        parts.iter().for_each(|at| glyphs[*at].text = "".into());
        if let Some(at) = own {
            glyphs[at].text = mark.into();
        } else {
            let size = area.height().clamp(7.0, 10.0);
            let origin = (area.left, area.centre().1 + 0.35 * size);
            glyphs.push(Glyph::new(&mark, origin, area.width().min(2.0 * size), size));
        }
        settled.push(area);
    }
    Ok(())
}

fn is_tick(glyph: &Glyph) -> bool {
    matches!(
        &*glyph.text,
        "x" | "X" | "×" | "✓" | "✔" | "✕" | "✖" | "✗" | "✘" | "√" | "■" | "●" | "☒" | "☑"
    )
}

/// As every format writes them. A box that is alone in its cell is left for the table to label.
pub(super) fn spelled(text: &str) -> String {
    if text.trim_ascii().chars().count() == 1 {
        return text.replace(TICKED, "[x]").replace(EMPTY, "[ ]");
    }
    crate::v2::text::ticks::read(text).into_owned()
}
