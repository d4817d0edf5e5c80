//! Boxes on a page, in points from its top left corner.

use pdf_oxide::content::Matrix;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rect {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) right: f32,
    pub(super) bottom: f32,
}

pub(super) type Point = (f32, f32);

impl Rect {
    pub(super) fn between((x, y): Point, (to_x, to_y): Point) -> Self {
        Self { left: x.min(to_x), top: y.min(to_y), right: x.max(to_x), bottom: y.max(to_y) }
    }

    pub(super) fn width(&self) -> f32 {
        self.right - self.left
    }

    pub(super) fn height(&self) -> f32 {
        self.bottom - self.top
    }

    pub(super) fn area(&self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub(super) fn centre(&self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub(super) fn contains(&self, (x, y): Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    /// The width that lies above or below both, which is negative if they are apart.
    pub(super) fn shared_width(&self, other: &Self) -> f32 {
        self.right.min(other.right) - self.left.max(other.left)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Its width or its height is negative if they do not meet.
    pub(super) fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub(super) fn meets(self, other: Self) -> bool {
        let shared = self.intersection(other);
        shared.width() >= 0.0 && shared.height() >= 0.0
    }

    pub(super) fn grown(self, by: f32) -> Self {
        let Self { left, top, right, bottom } = self;
        Self { left: left - by, top: top - by, right: right + by, bottom: bottom + by }
    }

    pub(super) fn transformed(self, by: &Matrix) -> Self {
        let diagonal = |from, to| Self::between(apply(by, from), apply(by, to));
        diagonal((self.left, self.top), (self.right, self.bottom))
            .union(diagonal((self.left, self.bottom), (self.right, self.top)))
    }
}

/// The result is always a number, since machines sort the others differently.
pub(super) fn apply(matrix: &Matrix, (x, y): Point) -> Point {
    let point = matrix.transform_point(x, y);
    (bounded(point.x), bounded(point.y))
}

pub(super) fn bounded(value: f32) -> f32 {
    // Adding zero makes a negative zero positive.
    if value.abs() < FAR { value + 0.0 } else { FAR }
}

pub(super) fn matrix([a, b, c, d, e, f]: [f32; 6]) -> Matrix {
    Matrix { a, b, c, d, e, f }
}

/// Turns the page so that text which runs in this direction runs to the right.
pub(super) fn upright((x, y): Point) -> Matrix {
    matrix([x, -y, y, x, 0.0, 0.0])
}

/// The value that this share of `values` lies below.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}

const FAR: f32 = 1e6;
