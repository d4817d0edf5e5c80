//! Follows a page's drawing operators.
//!
//! The parser's own text has already been joined and reordered, and no longer says what was
//! painted, nor over what.

use std::collections::BTreeMap;
use std::rc::Rc;

use pdf_oxide::content::{Matrix, Operator};
use pdf_oxide::object::Object;

use super::canvas::{Canvas, Fill, Ink};
use super::file::{self, File, entry};
use super::geometry::{Rect, apply, bounded, matrix};
use super::path::Path;
use super::resources::{Library, Resources};
use super::state::{Pen, State};
use crate::Error;

const MAX_NESTING: usize = 16;
const MAX_SAVED_STATES: usize = 1000;
const MAX_OPERATORS: usize = 1_000_000;

pub(super) struct Painter<'a> {
    pub(super) file: &'a File,
    pub(super) canvas: Canvas,
    /// From the file's coordinates to the canvas's.
    pub(super) view: Matrix,
    library: &'a mut Library,
    resources: Rc<Resources>,
    /// The drawings that are being drawn, one inside the other, with their lengths.
    open: Vec<(u32, usize)>,
}

/// What held before a stretch of marked content, and the text that the file gives for it.
struct Marked {
    was_hidden: bool,
    was_artifact: bool,
    spelling: Option<(usize, String)>,
}

impl<'a> Painter<'a> {
    pub(super) fn new(file: &'a File, library: &'a mut Library, page: &Object) -> Self {
        let turns = (file.number(page, "Rotate").unwrap_or(0.0) as i32 / 90).rem_euclid(4);
        let (x, y) = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][turns as usize];
        let view = matrix([x, y, y, -x, 0.0, 0.0]);
        let boxes = ["MediaBox", "CropBox"].into_iter().filter_map(|it| file.rect(page, it));
        let shown = boxes.reduce(|media, crop| {
            Some(media.intersection(crop)).filter(|it| it.area() > 0.0).unwrap_or(media)
        });
        let shown = shown.unwrap_or(Rect::between((0.0, 0.0), (612.0, 842.0)));
        let canvas = Canvas { page: shown.transformed(&view), ..Canvas::default() };
        let resources = library.resources(file, page);
        let resources = resources.unwrap_or_else(|| library.load(file, &Object::Null));
        Self { file, canvas, view, library, resources, open: Vec::new() }
    }

    pub(super) fn draw_page(&mut self, page: &Object) -> Result<(), Error> {
        let content = self.file.content(entry(page, "Contents").unwrap_or(&Object::Null))?;
        self.run(&content, &self.resources.clone(), State::new(self.view, self.canvas.page))
    }

    /// Draws an annotation's appearance so that it fills `area`, in the file's coordinates.
    pub(super) fn draw_into(&mut self, drawing: &Object, area: Rect) -> Result<(), Error> {
        let form = self.file.resolve(drawing);
        let bounds = self.file.rect(&form, "BBox").map(|it| it.transformed(&self.matrix(&form)));
        let Some(bounds) = bounds.filter(|it| it.area() > 0.0) else { return Ok(()) };
        let (x, y) = (area.width() / bounds.width(), area.height() / bounds.height());
        let fit = matrix([x, 0.0, 0.0, y, area.left - x * bounds.left, area.top - y * bounds.top]);
        let state = State::new(fit.multiply(&self.view), self.canvas.page);
        self.draw(drawing, &self.resources.clone(), state)
    }

    fn matrix(&self, form: &Object) -> Matrix {
        self.file.numbers(form, "Matrix").try_into().map_or(Matrix::identity(), matrix)
    }

    fn draw(&mut self, drawing: &Object, outer: &Resources, mut state: State) -> Result<(), Error> {
        let Some(at) = drawing.as_reference().filter(|_| !state.is_hidden) else { return Ok(()) };
        self.file.spend(500)?;
        // Asking first spares loading a picture.
        let is_form = self.file.document.is_form_xobject(at);
        let form = if is_form { self.file.resolve(drawing) } else { Object::Null };
        if self.file.get(&form, "Subtype").as_name() != Some("Form") {
            self.picture(&state);
            return Ok(());
        } else if self.open.iter().any(|it| it.0 == at.id)
            || entry(&form, "OC").is_some_and(|it| self.file.is_hidden_layer(it))
        {
            return Ok(());
        } else if self.open.len() == MAX_NESTING {
            return Err(Error::TooComplex("drawings nested more than 16 deep"));
        }
        state.enter(&self.matrix(&form), self.file.rect(&form, "BBox"));
        let own = self.library.resources(self.file, &form);
        let content = self.file.content(drawing)?;
        if self.open.iter().map(|it| it.1).sum::<usize>() + content.len() > file::MAX_STREAM_BYTES {
            return Err(file::TOO_LONG);
        }
        self.open.push((at.id, content.len()));
        let outcome = self.run(&content, own.as_deref().unwrap_or(outer), state);
        self.open.pop();
        outcome
    }

    fn run(&mut self, content: &[u8], names: &Resources, mut state: State) -> Result<(), Error> {
        let (mut saved, mut marked, mut fonts) = (Vec::new(), Vec::new(), BTreeMap::new());
        let (mut path, mut clips, mut pen) = (Path::default(), false, Pen::default());
        for (count, operator) in self.file.operators(content).enumerate() {
            let (operator, Canvas { rules, fills, ticks, .. }) = (&operator?, &self.canvas);
            if count.max(rules.len() + fills.len() + ticks.len()) > MAX_OPERATORS {
                return Err(Error::TooComplex("a page drawn in more than a million steps"));
            }
            let point = |x: &f32, y: &f32| apply(&state.matrix, (*x, *y));
            match operator {
                Operator::MoveTo { x, y } => path.move_to(point(x, y)),
                Operator::LineTo { x, y } => path.draw_to(point(x, y), false),
                Operator::CurveTo { x3, y3, .. }
                | Operator::CurveToV { x3, y3, .. }
                | Operator::CurveToY { x3, y3, .. } => path.draw_to(point(x3, y3), true),
                Operator::Rectangle { x, y, width, height } => {
                    let (right, top) = (&(x + width), &(y + height));
                    path.move_to(point(x, y));
                    for (x, y) in [(right, y), (right, top), (x, top), (x, y)] {
                        path.draw_to(point(x, y), false);
                    }
                }
                Operator::ClosePath => path.close(),
                Operator::ClipNonZero | Operator::ClipEvenOdd => clips = true,
                Operator::Stroke
                | Operator::CloseAndStroke
                | Operator::Fill
                | Operator::FillEvenOdd
                | Operator::FillStroke
                | Operator::FillStrokeEvenOdd
                | Operator::CloseFillStroke
                | Operator::CloseFillStrokeEvenOdd
                | Operator::EndPath => {
                    let mut path = std::mem::take(&mut path);
                    self.paint(operator, &mut path, &state);
                    if std::mem::take(&mut clips) {
                        state.clip_to(&path);
                    }
                }
                Operator::SaveState if saved.len() == MAX_SAVED_STATES => {
                    saved.remove(0);
                    saved.push(state.clone());
                }
                Operator::SaveState => saved.push(state.clone()),
                Operator::RestoreState => state.restore(saved.pop()),
                Operator::Tf { font, size } => {
                    if !fonts.contains_key(font) {
                        fonts.insert(font.clone(), self.library.font(self.file, names, font)?);
                    }
                    state.set_font(fonts[font].clone(), *size);
                }
                Operator::Do { name } => {
                    let drawing = entry(&names.drawings, name).unwrap_or(&Object::Null);
                    self.draw(drawing, names, state.clone())?;
                }
                Operator::InlineImage { .. } => self.picture(&state),
                Operator::PaintShading { .. } => self.backdrop(state.clip),
                Operator::BeginMarkedContent { tag } => {
                    marked.push(self.mark(tag, &Object::Null, &mut state));
                }
                Operator::BeginMarkedContentDict { tag, properties } => {
                    let named = properties.as_name().and_then(|it| entry(&names.properties, it));
                    marked.push(self.mark(tag, named.unwrap_or(properties), &mut state));
                }
                Operator::EndMarkedContent => self.unmark(marked.pop(), &mut state),
                _ => {
                    state.set(operator, self.file, names);
                    pen.follow(operator, &state, &mut self.canvas.glyphs)?;
                }
            }
        }
        Ok(())
    }

    fn paint(&mut self, how: &Operator, path: &mut Path, state: &State) {
        use Operator::*;
        if state.is_hidden || *how == EndPath {
            return;
        } else if matches!(how, CloseAndStroke | CloseFillStroke | CloseFillStrokeEvenOdd) {
            path.close();
        }
        if !matches!(how, Stroke | CloseAndStroke) && state.fill.ink() != Ink::Transparent {
            path.fill(state.fill.ink(), state.is_opaque(), state.clip, &mut self.canvas);
        }
        if !matches!(how, Fill | FillEvenOdd) && state.stroke.ink() != Ink::Transparent {
            let thickness = bounded(state.line_width * state.matrix.determinant().abs().sqrt());
            // A line as thick as a letter is high is a bar that text can stand on.
            if let Some(bounds) = path.bounds().filter(|_| thickness > 5.0) {
                self.backdrop(bounds.grown(thickness / 2.0));
            } else {
                path.stroke(thickness, state.clip, &mut self.canvas);
            }
        }
    }

    fn picture(&mut self, state: &State) {
        let area = Rect::between((0.0, 0.0), (1.0, 1.0)).transformed(&state.matrix);
        if !state.is_hidden && area.meets(state.clip) {
            self.canvas.pictures.push(area.intersection(state.clip));
            self.backdrop(area.intersection(state.clip));
        }
    }

    fn backdrop(&mut self, area: Rect) {
        let glyphs_before = self.canvas.glyphs.len();
        self.canvas.fills.push(Fill { area, ink: Ink::Unknown, is_opaque: false, glyphs_before });
    }

    fn mark(&self, tag: &str, properties: &Object, state: &mut State) -> Marked {
        let spelling = file::text(&self.file.get(properties, "ActualText"));
        let spelling = spelling.map(|it| (self.canvas.glyphs.len(), it));
        let before =
            Marked { was_hidden: state.is_hidden, was_artifact: state.is_artifact, spelling };
        state.is_hidden |= tag == "OC" && self.file.is_hidden_layer(properties);
        state.is_artifact |= tag == "Artifact";
        before
    }

    /// A few glyphs that make one cluster, as in Indic scripts, are spelled as the file says.
    /// Longer stretches are not, since nobody sees what is said of them.
    fn unmark(&mut self, marked: Option<Marked>, state: &mut State) {
        let Some(marked) = marked else { return };
        (state.is_hidden, state.is_artifact) = (marked.was_hidden, marked.was_artifact);
        let glyphs = &mut self.canvas.glyphs;
        if let Some((start, text)) = marked.spelling
            && let Some(cluster @ [first, ..]) = glyphs.get(start..)
            && cluster.len() <= 8
            && (1..=4 * cluster.len()).contains(&text.chars().count())
            && !cluster.iter().all(|it| it.text.is_ascii() && !it.text.is_empty())
        {
            let along = |it: &super::canvas::Glyph| {
                (it.origin.0 - first.origin.0) * first.direction.0
                    + (it.origin.1 - first.origin.1) * first.direction.1
            };
            let width = cluster.iter().map(|it| along(it) + it.width).fold(0.0, f32::max);
            glyphs.truncate(start + 1);
            (glyphs[start].text, glyphs[start].width) = (super::font::plain(&text).into(), width);
        }
    }
}
