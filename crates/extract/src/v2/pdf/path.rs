//! Sorts drawn paths into rules, filled areas, boxes and ticks.

use super::canvas::{Canvas, Fill, Ink};
use super::geometry::{Point, Rect};

const MAX_RULE_THICKNESS: f32 = 3.0;
const BOX_SIDES: std::ops::Range<f32> = 6.0..20.0;

#[derive(Default)]
pub(super) struct Path {
    figures: Vec<Figure>,
}

/// A part that is drawn without lifting the pen.
struct Figure {
    bounds: Rect,
    points: Vec<Point>,
    is_curved: bool,
}

impl Path {
    pub(super) fn move_to(&mut self, point: Point) {
        let bounds = Rect::between(point, point);
        self.figures.push(Figure { bounds, points: vec![point], is_curved: false });
    }

    pub(super) fn draw_to(&mut self, point: Point, is_curved: bool) {
        if let Some(figure) = self.figures.last_mut() {
            figure.bounds = figure.bounds.union(Rect::between(point, point));
            figure.points.push(point);
            figure.is_curved |= is_curved;
        }
    }

    pub(super) fn close(&mut self) {
        if let Some(figure) = self.figures.last() {
            self.draw_to(figure.points[0], false);
        }
    }

    pub(super) fn bounds(&self) -> Option<Rect> {
        self.drawn().map(|it| it.bounds).reduce(Rect::union)
    }

    pub(super) fn is_rectangle(&self) -> bool {
        self.drawn().count() == 1 && self.drawn().all(Figure::is_rectangle)
    }

    pub(super) fn fill(&self, ink: Ink, is_opaque: bool, clip: Rect, canvas: &mut Canvas) {
        // One figure can cut a hole in another.
        let is_opaque = is_opaque && self.is_rectangle();
        let is_seen = !ink.looks_like(Ink::WHITE);
        for figure in self.drawn().filter(|it| it.bounds.meets(clip)) {
            let area = figure.bounds.intersection(clip);
            canvas.curves += usize::from(figure.is_curved);
            if area.width().min(area.height()) > MAX_RULE_THICKNESS {
                let ink = if is_opaque || !is_seen { ink } else { Ink::Unknown };
                let glyphs_before = canvas.glyphs.len();
                canvas.fills.push(Fill { area, ink, is_opaque, glyphs_before });
                if is_seen && area.width().max(area.height()) < BOX_SIDES.end {
                    canvas.blots.push(area);
                }
            } else if is_seen && !figure.is_curved && area.width().max(area.height()) > 2.0 {
                canvas.rules.push(area);
            }
        }
    }

    pub(super) fn stroke(&self, thickness: f32, clip: Rect, canvas: &mut Canvas) {
        for figure in self.drawn().filter(|it| it.bounds.meets(clip.grown(thickness))) {
            let (width, height) = (figure.bounds.width(), figure.bounds.height());
            let is_small = width.max(height) < BOX_SIDES.end;
            if figure.is_rectangle() && is_small && BOX_SIDES.contains(&width) {
                canvas.squares.extend(((width - height).abs() < 1.0).then_some(figure.bounds));
            } else if is_small && width.min(height) > 1.5 {
                canvas.ticks.push(figure.bounds);
                continue;
            }
            let sides = figure.sides().filter(|it| is_straight(it) && it.area() < 200.0);
            let sides = sides.filter(|it| it.width() + it.height() > 2.0);
            let half = thickness.min(MAX_RULE_THICKNESS) / 2.0;
            canvas.rules.extend(sides.map(|it| it.intersection(clip.grown(thickness)).grown(half)));
        }
    }

    fn drawn(&self) -> impl Iterator<Item = &Figure> {
        self.figures.iter().filter(|it| it.points.len() > 1)
    }
}

impl Figure {
    fn sides(&self) -> impl Iterator<Item = Rect> {
        self.points.windows(2).map(|it| Rect::between(it[0], it[1]))
    }

    fn is_rectangle(&self) -> bool {
        !self.is_curved
            && (4..=6).contains(&self.points.len())
            && self.sides().all(|it| is_straight(&it))
    }
}

fn is_straight(side: &Rect) -> bool {
    side.width().min(side.height()) < 0.5
}
