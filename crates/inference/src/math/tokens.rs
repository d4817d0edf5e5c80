use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Matrix, View};

/// How many channels lie side by side in memory, and are computed at once.
pub(crate) const PANEL: usize = 64;

/// One token's channels in one panel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Sums(pub(crate) [f32; PANEL]);

/// The channels of a text's tokens: the first panel of every token, then the second, and so on.
///
/// That is the order in which a linear layer writes them and an attention head reads them.
#[derive(Clone)]
pub(crate) struct Tokens {
    pub(super) panels: Vec<Sums>,
    pub(crate) count: usize,
}

impl Tokens {
    pub(crate) fn zeros(count: usize, width: usize) -> Self {
        assert!(width.is_multiple_of(PANEL));
        Self { panels: bytemuck::zeroed_vec(count * width / PANEL), count }
    }

    /// From a row for each token.
    pub(crate) fn new(rows: View) -> Self {
        let mut tokens = Self::zeros(rows.height, rows.width);
        for first in (0..rows.width).step_by(PANEL) {
            tokens.set_channels(first, rows.columns(first..first + PANEL));
        }
        tokens
    }

    pub(crate) fn width(&self) -> usize {
        self.panels.len() / self.count * PANEL
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.panels)
    }

    /// A row for each token, of channels that lie within one panel.
    pub(crate) fn channels(&self, range: Range<usize>) -> View<'_> {
        let panel = &self.panels[range.start / PANEL * self.count..][..self.count];
        let first = range.start % PANEL;
        View::new(bytemuck::cast_slice(panel), PANEL).columns(first..first + range.len())
    }

    pub(crate) fn set_channels(&mut self, first: usize, rows: View) {
        let panel = &mut self.panels[first / PANEL * self.count..][..self.count];
        for (index, token) in panel.iter_mut().enumerate() {
            token.0[first % PANEL..][..rows.width].copy_from_slice(rows.row(index));
        }
    }

    pub(crate) fn first(&self) -> Self {
        Self { panels: self.panels.iter().step_by(self.count).copied().collect(), count: 1 }
    }

    pub(crate) fn last(&self) -> Self {
        let panels = self.panels.iter().skip(self.count - 1).step_by(self.count);
        Self { panels: panels.copied().collect(), count: 1 }
    }

    /// Whole panels of the channels.
    pub(crate) fn part(&self, channels: Range<usize>) -> Self {
        let [start, end] = [channels.start, channels.end].map(|at| at / PANEL * self.count);
        Self { panels: self.panels[start..end].to_vec(), count: self.count }
    }

    /// Multiplies each value by its twin in `factors`.
    pub(crate) fn times(mut self, mut factors: Self) -> Self {
        self.values_mut().iter_mut().zip(factors.values_mut()).for_each(|(it, by)| *it *= *by);
        self
    }

    /// A row for each token.
    pub(crate) fn to_matrix(&self) -> Matrix {
        let mut matrix = Matrix::zeros(self.count, self.width());
        for (index, row) in matrix.rows_mut().enumerate() {
            let panels = self.panels[index..].iter().step_by(self.count);
            row.as_chunks_mut().0.iter_mut().zip(panels).for_each(|(part, sums)| *part = sums.0);
        }
        matrix
    }
}
