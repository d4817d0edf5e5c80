//! What has been drawn on a page, in the order of drawing.

use std::rc::Rc;

use super::geometry::{Point, Rect, apply, upright};

pub(super) const RIGHTWARDS: Point = (1.0, 0.0);

#[derive(Default)]
pub(super) struct Canvas {
    /// The part of the page that a viewer shows.
    pub(super) page: Rect,
    pub(super) glyphs: Vec<Glyph>,
    /// Level and upright lines, with their thickness.
    pub(super) rules: Vec<Rect>,
    pub(super) fills: Vec<Fill>,
    pub(super) pictures: Vec<Rect>,
    /// Small empty squares, and small drawings that could be the ticks in them.
    pub(super) squares: Vec<Rect>,
    pub(super) ticks: Vec<Rect>,
    /// Small filled shapes: ticks too, unless they fill their square as in a chart's key.
    pub(super) blots: Vec<Rect>,
    pub(super) curves: usize,
}

#[derive(Clone)]
pub(super) struct Glyph {
    pub(super) text: Rc<str>,
    /// The left end of its baseline.
    pub(super) origin: Point,
    /// Of length 1.
    pub(super) direction: Point,
    pub(super) width: f32,
    pub(super) size: f32,
    pub(super) is_bold: bool,
    pub(super) ink: Ink,
    /// Whether the file says that it is a header, a footer or the like.
    pub(super) is_artifact: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    Colour([u8; 3]),
    /// A pattern, a picture, or a colour that only a printer knows.
    Unknown,
    Transparent,
    /// Set but not painted, as the recognised text of a scan is.
    Unpainted,
}

pub(super) struct Fill {
    pub(super) area: Rect,
    pub(super) ink: Ink,
    /// Whether it hides all that was drawn in its area.
    pub(super) is_opaque: bool,
    pub(super) glyphs_before: usize,
}

impl Glyph {
    /// For what is shown without being set in a font.
    pub(super) fn new(text: &str, origin: Point, width: f32, size: f32) -> Self {
        let (text, direction, ink) = (text.into(), RIGHTWARDS, Ink::Unknown);
        Self { text, origin, direction, width, size, is_bold: false, ink, is_artifact: false }
    }

    /// The middle of a small letter.
    pub(super) fn centre(&self) -> Point {
        let ((x, y), along, up) = (self.direction, self.width / 2.0, 0.3 * self.size);
        (self.origin.0 + x * along + y * up, self.origin.1 + y * along - x * up)
    }

    pub(super) fn is_space(&self) -> bool {
        &*self.text == " "
    }
}

impl Ink {
    pub(super) const WHITE: Self = Self::Colour([255; 3]);

    /// From grey, from red, green and blue, or from the four inks of a press.
    pub(super) fn of(components: &[f32]) -> Self {
        let colour = match *components {
            [grey] => [grey; 3],
            [red, green, blue] => [red, green, blue],
            [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|it| 1.0 - it - black),
            _ => return Self::Unknown,
        };
        Self::Colour(colour.map(|it| (it * 255.0) as u8))
    }

    pub(super) fn looks_like(self, other: Self) -> bool {
        matches!((self, other), (Self::Colour(one), Self::Colour(other))
            if (0..3).all(|at| one[at].abs_diff(other[at]) <= 8))
    }
}

impl Canvas {
    /// Turns the page as its reader would, so that most of its text runs to the right.
    pub(super) fn turn_upright(&mut self) {
        let count = |way: &Point| self.glyphs.iter().filter(|it| it.direction == *way).count();
        let ways = [(-1.0, 0.0), (0.0, 1.0), (0.0, -1.0), RIGHTWARDS];
        let Some(way) = ways.into_iter().max_by_key(count).filter(|it| *it != RIGHTWARDS) else {
            return;
        };
        let turn = upright(way);
        for glyph in &mut self.glyphs {
            glyph.origin = apply(&turn, glyph.origin);
            glyph.direction = apply(&turn, glyph.direction);
        }
        let areas = [&mut self.rules, &mut self.pictures];
        for area in areas.into_iter().flatten().chain([&mut self.page]) {
            *area = area.transformed(&turn);
        }
    }
}

/// Finds glyphs by their place.
pub(super) struct Index(Vec<(Point, usize)>);

impl Index {
    pub(super) fn new(glyphs: &[Glyph]) -> Self {
        let mut centres: Vec<_> = glyphs.iter().map(Glyph::centre).zip(0..).collect();
        centres.sort_by(|one, other| one.0.1.total_cmp(&other.0.1));
        Self(centres)
    }

    /// The glyphs whose centres lie in `area`.
    pub(super) fn within(
        &self,
        area: Rect,
        file: &super::File,
    ) -> Result<impl Iterator<Item = usize>, crate::Error> {
        let below = &self.0[self.0.partition_point(|it| it.0.1 < area.top)..];
        let level = &below[..below.partition_point(|it| it.0.1 <= area.bottom)];
        file.spend(level.len() / 16)?;
        Ok(level.iter().filter(move |it| area.contains(it.0)).map(|it| it.1))
    }
}
