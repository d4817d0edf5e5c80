//! Products of float matrices, for attention, where both sides depend on the text.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::LANES;
use crate::Cpu;

/// Floats, row after row.
#[derive(Clone)]
pub(crate) struct Matrix {
    lines: Vec<CacheLine>,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; LANES]);

impl Matrix {
    pub(crate) fn zeros(height: usize, width: usize) -> Self {
        Self { lines: bytemuck::zeroed_vec((height * width).div_ceil(LANES)), height, width }
    }

    pub(crate) fn values(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.height * self.width]
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.height * self.width]
    }

    pub(crate) fn row(&self, index: usize) -> &[f32] {
        self.view().row(index)
    }

    pub(crate) fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let width = self.width;
        self.values_mut().chunks_exact_mut(width)
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(self.values(), self.width)
    }

    /// The dot product of each row with `vector`.
    pub(crate) fn dots(&self, vector: &[f32]) -> impl Iterator<Item = f32> {
        (0..self.height).map(move |row| self.row(row).iter().zip(vector).map(|(a, b)| a * b).sum())
    }
}

/// A rectangle within a matrix.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    values: &'a [f32],
    stride: usize,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

impl<'a> View<'a> {
    pub(crate) fn new(values: &'a [f32], width: usize) -> Self {
        Self { values, stride: width, height: values.len() / width, width }
    }

    #[inline(always)]
    pub(crate) fn row(self, index: usize) -> &'a [f32] {
        &self.values[index * self.stride..][..self.width]
    }

    /// From the start of each row to the start of the next.
    #[inline(always)]
    fn onwards(self) -> impl Iterator<Item = &'a [f32]> {
        self.values.chunks(self.stride)
    }

    #[inline(always)]
    pub(crate) fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.height);
        Self { values: &self.values[rows.start * self.stride..], height: rows.len(), ..self }
    }

    #[inline(always)]
    pub(crate) fn columns(self, columns: Range<usize>) -> Self {
        assert!(columns.end <= self.width);
        Self { values: &self.values[columns.start..], width: columns.len(), ..self }
    }

    pub(crate) fn to_matrix(self) -> Matrix {
        let mut copy = Matrix::zeros(self.height, self.width);
        copy.rows_mut().enumerate().for_each(|(index, row)| row.copy_from_slice(self.row(index)));
        copy
    }

    /// The columns as rows, padded to whole lanes with values that mean nothing.
    pub(crate) fn transposed(self) -> Matrix {
        let mut turned = Matrix::zeros(self.width, self.height.next_multiple_of(LANES));
        for first in (0..self.height).step_by(4) {
            let rows: [_; 4] =
                std::array::from_fn(|at| self.row((first + at).min(self.height - 1)));
            for (column, target) in (0..self.width).zip(turned.rows_mut()) {
                target[first..][..4].copy_from_slice(&rows.map(|row| row[column]));
            }
        }
        turned
    }
}

/// `left` times `right`, whose width must be whole lanes.
pub(crate) fn multiply(cpu: Cpu, left: View, right: View) -> Matrix {
    assert!(left.width == right.height && right.width.is_multiple_of(LANES));
    let mut product = Matrix::zeros(left.height, right.width);
    cpu.vectorised(
        #[inline(always)]
        || {
            let mut done = 0;
            if cpu.is_wide() {
                done = strips::<4, 64>(left, right, done, &mut product);
                done = strips::<8, 32>(left, right, done, &mut product);
            }
            strips::<4, LANES>(left, right, done, &mut product);
        },
    );
    product
}

/// Fills as many strips of `WIDTH` columns as fit from `first` on, and says where they end.
#[inline(always)]
fn strips<const HEIGHT: usize, const WIDTH: usize>(
    left: View,
    right: View,
    mut first: usize,
    product: &mut Matrix,
) -> usize {
    let (width, product) = (product.width, product.values_mut());
    while first + WIDTH <= width {
        let right = right.columns(first..first + WIDTH);
        for top in (0..left.height).step_by(HEIGHT) {
            // A tile that hangs over the end repeats the last row.
            let row = |index| (left.height - 1).min(top + index);
            let mut rows = [&[][..]; HEIGHT];
            for (index, values) in rows.iter_mut().enumerate() {
                *values = &left.row(row(index))[..right.height];
            }
            let sums = tile::<HEIGHT, WIDTH>(rows, right);
            for (index, sums) in sums.iter().enumerate() {
                product[row(index) * width + first..][..WIDTH].copy_from_slice(sums);
            }
        }
        first += WIDTH;
    }
    first
}

#[inline(always)]
fn tile<const HEIGHT: usize, const WIDTH: usize>(
    rows: [&[f32]; HEIGHT],
    right: View,
) -> [[f32; WIDTH]; HEIGHT] {
    let mut sums = [[0.0; WIDTH]; HEIGHT];
    for (step, factors) in (0..right.height).zip(right.onwards()) {
        // A panic here would make the compiler keep the sums in memory.
        let Some(factors) = factors.first_chunk::<WIDTH>() else { break };
        for row in 0..HEIGHT {
            let value = rows[row][step];
            for column in 0..WIDTH {
                sums[row][column] = value.mul_add(factors[column], sums[row][column]);
            }
        }
    }
    sums
}
