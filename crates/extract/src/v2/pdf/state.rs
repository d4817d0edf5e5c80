//! The settings that drawing operators change, and the pen that sets text with them.

use std::rc::Rc;

use pdf_oxide::content::{Matrix, Operator, TextElement};

use super::canvas::{Glyph, Ink};
use super::file::File;
use super::font::Font;
use super::geometry::{Point, Rect, apply, bounded, matrix};
use super::path::Path;
use super::resources::Resources;
use crate::Error;

const MAX_GLYPHS: usize = 300_000;
const MIN_POINTS: f32 = 1.5;

#[derive(Clone)]
pub(super) struct State {
    pub(super) matrix: Matrix,
    /// The box around what can be painted.
    pub(super) clip: Rect,
    pub(super) fill: Paint,
    pub(super) stroke: Paint,
    pub(super) line_width: f32,
    pub(super) is_hidden: bool,
    pub(super) is_artifact: bool,
    /// Whether a mask, a blend or a clip of some other shape may let what is beneath show.
    is_masked: bool,
    text: Typesetting,
}

#[derive(Clone, Copy)]
pub(super) struct Paint {
    colour: Ink,
    is_plain: bool,
    opacity: f32,
}

#[derive(Clone, Default)]
struct Typesetting {
    font: Option<Rc<Font>>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    stretch: f32,
    leading: f32,
    rise: f32,
    mode: u8,
}

impl Paint {
    pub(super) fn ink(&self) -> Ink {
        if self.opacity < 0.03 { Ink::Transparent } else { self.colour }
    }

    fn set(&mut self, components: &[f32]) {
        (self.colour, self.is_plain) = (Ink::of(components), true);
    }

    fn set_in_space(&mut self, components: &[f32]) {
        self.colour = if self.is_plain { Ink::of(components) } else { Ink::Unknown };
    }

    fn set_space(&mut self, is_plain: bool) {
        (self.colour, self.is_plain) = (Ink::Unknown, is_plain);
    }
}

impl State {
    pub(super) fn new(matrix: Matrix, clip: Rect) -> Self {
        let black = Paint { colour: Ink::of(&[0.0]), is_plain: true, opacity: 1.0 };
        Self {
            matrix,
            clip,
            fill: black,
            stroke: black,
            line_width: 1.0,
            is_hidden: false,
            is_artifact: false,
            is_masked: false,
            text: Typesetting { stretch: 1.0, ..Typesetting::default() },
        }
    }

    pub(super) fn is_opaque(&self) -> bool {
        !self.is_masked && self.fill.opacity >= 1.0 && self.fill.colour != Ink::Unknown
    }

    /// Marked content nests apart from saved states.
    pub(super) fn restore(&mut self, saved: Option<Self>) {
        if let Some(saved) = saved {
            *self = Self { is_hidden: self.is_hidden, is_artifact: self.is_artifact, ..saved };
        }
    }

    /// Goes into a drawing, which is as translucent as a whole as the paint is now.
    pub(super) fn enter(&mut self, matrix: &Matrix, bounds: Option<Rect>) {
        self.matrix = matrix.multiply(&self.matrix);
        self.is_masked |= self.fill.opacity < 1.0;
        if let Some(bounds) = bounds {
            self.clip = self.clip.intersection(bounds.transformed(&self.matrix));
        }
    }

    pub(super) fn clip_to(&mut self, path: &Path) {
        if let Some(bounds) = path.bounds() {
            self.clip = self.clip.intersection(bounds);
            self.is_masked |= !path.is_rectangle();
        }
    }

    pub(super) fn set_font(&mut self, font: Option<Rc<Font>>, size: f32) {
        (self.text.font, self.text.size) = (font, size);
    }

    pub(super) fn set(&mut self, operator: &Operator, file: &File, names: &Resources) {
        use Operator::*;
        match *operator {
            Cm { a, b, c, d, e, f } => {
                self.matrix = matrix([a, b, c, d, e, f]).multiply(&self.matrix)
            }
            SetLineWidth { width } => self.line_width = width,
            SetFillGray { gray } => self.fill.set(&[gray]),
            SetStrokeGray { gray } => self.stroke.set(&[gray]),
            SetFillRgb { r, g, b } => self.fill.set(&[r, g, b]),
            SetStrokeRgb { r, g, b } => self.stroke.set(&[r, g, b]),
            SetFillCmyk { c, m, y, k } => self.fill.set(&[c, m, y, k]),
            SetStrokeCmyk { c, m, y, k } => self.stroke.set(&[c, m, y, k]),
            SetFillColorSpace { ref name } => {
                self.fill.set_space(names.is_plain_colour(file, name))
            }
            SetStrokeColorSpace { ref name } => {
                self.stroke.set_space(names.is_plain_colour(file, name));
            }
            SetFillColor { ref components } | SetFillColorN { ref components, .. } => {
                self.fill.set_in_space(components);
            }
            SetStrokeColor { ref components } | SetStrokeColorN { ref components, .. } => {
                self.stroke.set_in_space(components);
            }
            SetExtGState { ref dict_name } => {
                let settings = file.get(&names.states, dict_name);
                self.fill.opacity = file.number(&settings, "ca").unwrap_or(self.fill.opacity);
                self.stroke.opacity = file.number(&settings, "CA").unwrap_or(self.stroke.opacity);
                self.is_masked |= file.get(&settings, "SMask").as_dict().is_some()
                    || file.get(&settings, "BM").as_name().is_some_and(|it| it != "Normal");
            }
            Tc { char_space } => self.text.letter_spacing = char_space,
            Tw { word_space } => self.text.word_spacing = word_space,
            Tz { scale } => self.text.stretch = scale / 100.0,
            TL { leading } => self.text.leading = leading,
            TD { ty, .. } => self.text.leading = -ty,
            Ts { rise } => self.text.rise = rise,
            Tr { render } => self.text.mode = render,
            DoubleQuote { word_space, char_space, .. } => {
                (self.text.word_spacing, self.text.letter_spacing) = (word_space, char_space);
            }
            _ => {}
        }
    }

    fn text_ink(&self) -> Ink {
        match self.text.mode {
            3 => Ink::Unpainted,
            1 | 5 => self.stroke.ink(),
            2 | 6 if self.fill.ink() != self.stroke.ink() => Ink::Unknown,
            7 => Ink::Transparent,
            _ => self.fill.ink(),
        }
    }
}

pub(super) struct Pen {
    line: Matrix,
    at: Matrix,
}

impl Default for Pen {
    fn default() -> Self {
        Self { line: Matrix::identity(), at: Matrix::identity() }
    }
}

impl Pen {
    pub(super) fn follow(
        &mut self,
        operator: &Operator,
        state: &State,
        glyphs: &mut Vec<Glyph>,
    ) -> Result<(), Error> {
        let moved = |x, y| Matrix::translation(x, y).multiply(&self.line);
        let line = match *operator {
            Operator::BeginText => Some(Matrix::identity()),
            Operator::Tm { a, b, c, d, e, f } => Some(matrix([a, b, c, d, e, f])),
            Operator::Td { tx, ty } | Operator::TD { tx, ty } => Some(moved(tx, ty)),
            Operator::TStar | Operator::Quote { .. } | Operator::DoubleQuote { .. } => {
                Some(moved(0.0, -state.text.leading))
            }
            _ => None,
        };
        if let Some(line) = line {
            *self = Self { line, at: line };
        }
        let Some(font) = &state.text.font else { return Ok(()) };
        match operator {
            Operator::Tj { text }
            | Operator::Quote { text }
            | Operator::DoubleQuote { text, .. } => self.show(text, font, state, glyphs),
            Operator::TJ { array } => array.iter().try_for_each(|element| match element {
                TextElement::String(text) => self.show(text, font, state, glyphs),
                TextElement::Offset(by) => {
                    self.advance(-by / 1000.0 * state.text.size, font, state);
                    Ok(())
                }
            }),
            _ => Ok(()),
        }
    }

    fn advance(&mut self, by: f32, font: &Font, state: &State) {
        let (x, y) = if font.is_vertical() { (0.0, by) } else { (by * state.text.stretch, 0.0) };
        self.at = Matrix::translation(x, y).multiply(&self.at);
    }

    fn show(
        &mut self,
        bytes: &[u8],
        font: &Font,
        state: &State,
        glyphs: &mut Vec<Glyph>,
    ) -> Result<(), Error> {
        let (set, to_page) = (&state.text, self.at.multiply(&state.matrix));
        let (along, scale) = match font.is_vertical() {
            true => ((-to_page.c, -to_page.d), set.size),
            false => ((to_page.a, to_page.b), set.size * set.stretch),
        };
        let length = (along.0 * along.0 + along.1 * along.1).sqrt();
        let size = bounded(to_page.determinant() / length * set.size * font.em).abs();
        let direction =
            snapped((along.0 / length * scale.signum(), along.1 / length * scale.signum()));
        let is_shown = !state.is_hidden && (MIN_POINTS..2000.0).contains(&size);
        for code in font.codes(bytes) {
            let (text, width) = font.glyph(code);
            let width = if font.is_vertical() { -1.0 } else { width };
            let glyph = Glyph {
                text,
                origin: apply(&self.at.multiply(&state.matrix), (0.0, set.rise)),
                direction,
                width: bounded(width * scale * length).abs(),
                size,
                is_bold: font.is_bold || set.mode == 2,
                ink: state.text_ink(),
                is_artifact: state.is_artifact,
            };
            if is_shown && state.clip.grown(0.25 * size).contains(glyph.centre()) {
                if glyphs.len() >= MAX_GLYPHS {
                    return Err(Error::TooComplex("a page of more than 300,000 characters"));
                }
                glyphs.push(glyph);
            }
            let word_spacing = if code == b" " { set.word_spacing } else { 0.0 };
            self.advance(width * set.size + set.letter_spacing + word_spacing, font, state);
        }
        Ok(())
    }
}

/// The lines of a scan are seldom quite level.
fn snapped((x, y): Point) -> Point {
    let snap = |it: f32| match it.abs() {
        ..0.15 => 0.0,
        0.988.. => it.signum(),
        _ => bounded(it),
    };
    (snap(x), snap(y))
}
