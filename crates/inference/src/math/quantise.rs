//! Floats to one-byte codes, in runs of 128 that each have a scale.
//!
//! These networks have a few channels far larger than the rest, which would leave the others no
//! precision. So each run is first rotated by a Hadamard matrix, which spreads a large value over
//! the whole run. Weights and activations turn alike, so their dot product stays what it was.

use std::hint::black_box;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::functions::sum;
use super::{LANES, PANEL, Tokens, View};
use crate::Cpu;

pub(crate) const RUN: usize = 2 * PANEL;
/// Dot-product instructions take codes four at a time.
pub(crate) const QUADS: usize = RUN / 4;

/// How finely a run is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Codes reach 127 either way.
    Full,
    /// Codes reach 45, and the dot product of two runs fits in 16 bits. That is two
    /// and a half times as fast with AVX2, and wide layers average the coarser rounding out.
    Reduced,
}

pub(crate) const REDUCED_LIMIT: i8 = 45;

/// The Euclidean length of a reduced run before rounding, which adds at most half the root of
/// [`RUN`]. The square of their sum is below 2^15, and it bounds a dot product.
const REDUCED_LENGTH: f32 = 175.0;

/// One run of a row: its rotated values are `codes` times `scale`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Codes {
    pub(crate) codes: [[i8; 4]; QUADS],
    pub(crate) scale: f32,
    /// What a kernel has worked out beforehand, if it needs anything.
    pub(crate) start: i32,
}

/// Tokens that are ready for any number of linear layers.
pub(crate) struct Quantised {
    pub(super) cpu: Cpu,
    /// The first run of every token, then the second of every token, and so on.
    pub(super) runs: Vec<Codes>,
    pub(super) count: usize,
}

impl Quantised {
    pub(crate) fn new(cpu: Cpu, tokens: &Tokens) -> Self {
        let mut quantised = Self::with_capacity(cpu, tokens.count, tokens.width());
        quantised.push(tokens);
        quantised
    }

    /// The `width` channels of a layer's outputs for `input`. `part` is asked for a few at a time,
    /// which spares the cache from holding them all as floats.
    pub(crate) fn in_parts(
        input: &Self,
        width: usize,
        part: impl Fn(Range<usize>) -> Tokens,
    ) -> Self {
        let mut quantised = Self::with_capacity(input.cpu, input.count, width);
        for first in (0..width).step_by(RUN) {
            quantised.push(&part(first..width.min(first + RUN)));
        }
        quantised
    }

    /// The same, with the parts shared among the threads.
    pub(crate) fn in_parallel(
        cpu: Cpu,
        count: usize,
        width: usize,
        part: impl Fn(Range<usize>) -> Tokens + Sync,
    ) -> Self {
        let empty = || Self { cpu, runs: Vec::new(), count };
        let mut runs = bytemuck::zeroed_vec(count * width.div_ceil(RUN));
        runs.par_chunks_exact_mut(count).enumerate().for_each(|(index, runs)| {
            let mut quantised = empty();
            quantised.push(&part(index * RUN..width.min((index + 1) * RUN)));
            runs.copy_from_slice(&quantised.runs);
        });
        Self { runs, ..empty() }
    }

    fn with_capacity(cpu: Cpu, count: usize, width: usize) -> Self {
        let runs = Vec::with_capacity(count * width.div_ceil(RUN));
        Self { cpu, runs, count }
    }

    fn push(&mut self, tokens: &Tokens) {
        for (low, high) in halves(tokens.width(), |channels| tokens.channels(channels)) {
            let done = self.runs.len();
            encode(self.cpu, low, high, &mut self.runs);
            self.cpu.prepare(&mut self.runs[done..]);
        }
    }
}

/// The two panels of each run in `width` channels. The last run may have only one.
pub(super) fn halves<'a>(
    width: usize,
    panel: impl Fn(Range<usize>) -> View<'a>,
) -> impl Iterator<Item = (View<'a>, Option<View<'a>>)> {
    (0..width).step_by(RUN).map(move |first| {
        let middle = first + PANEL;
        (panel(first..middle), (middle < width).then(|| panel(middle..first + RUN)))
    })
}

/// Appends one run for each row.
pub(super) fn encode(cpu: Cpu, low: View, high: Option<View>, runs: &mut Vec<Codes>) {
    cpu.vectorised(
        #[inline(always)]
        || {
            let mut run = Run::zeroed();
            for row in 0..low.height {
                let high = high.map_or(&[0.0; PANEL][..], |high| high.row(row));
                rotate(&low.row(row)[..PANEL], &high[..PANEL], &mut run);
                round(bytemuck::cast_ref(&run), cpu.1, runs.push_mut(Codes::zeroed()));
            }
        },
    );
}

/// Lengthens the run by the root of its size, which the weights' scales take back.
#[inline(always)]
fn rotate(low: &[f32], high: &[f32], Run(run): &mut Run) {
    let (halves, flips) = ([low.as_chunks().0, high.as_chunks().0], FLIPS.as_chunks().0);
    // If the compiler sees the signs, it adds and subtracts lane by lane.
    let signs = black_box(&BUTTERFLY_SIGNS);
    for (index, lanes) in run.iter_mut().enumerate() {
        *lanes = within(&halves[index / 4][index % 4], &flips[index], signs);
        // Otherwise the compiler vectorises across this loop, with slow gathers.
        black_box(lanes);
    }
    #[expect(clippy::needless_range_loop, reason = "it is the inner index")]
    for lane in 0..LANES {
        for apart in [1, 2, 4] {
            for index in 0..RUN / LANES {
                if index & apart == 0 {
                    let (left, right) = (run[index][lane], run[index + apart][lane]);
                    (run[index][lane], run[index + apart][lane]) = (left + right, left - right);
                }
            }
        }
    }
    black_box(run);
}

type Lanes = [f32; LANES];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Run([Lanes; RUN / LANES]);

/// Rotates sixteen values among themselves.
#[inline(always)]
fn within(values: &Lanes, flips: &Lanes, signs: &[Lanes; 4]) -> Lanes {
    let mut lanes = *values;
    for lane in 0..LANES {
        lanes[lane] *= flips[lane];
    }
    lanes = butterflies::<1>(lanes, &signs[0]);
    lanes = butterflies::<2>(lanes, &signs[1]);
    lanes = butterflies::<4>(lanes, &signs[2]);
    butterflies::<8>(lanes, &signs[3])
}

/// Replaces each two values that are `APART` with their sum and their difference.
#[inline(always)]
fn butterflies<const APART: usize>(before: Lanes, signs: &Lanes) -> Lanes {
    let mut after = before;
    for lane in 0..LANES {
        after[lane] = before[lane].mul_add(signs[lane], before[lane ^ APART]);
    }
    after
}

#[inline(always)]
fn round(run: &[f32; RUN], precision: Precision, target: &mut Codes) {
    // As integers, sizes compare in the same order, and a NaN wins and spoils the scale as it should.
    let mut largest = SMALLEST_RANGE.to_bits();
    for value in run {
        largest = largest.max(value.abs().to_bits());
    }
    let largest = f32::from_bits(largest);
    let factor = match precision {
        Precision::Full => {
            target.scale = largest * (1.0 / 127.0);
            127.0 / largest
        }
        Precision::Reduced => {
            let by_length = sum(run, |value| value * value).sqrt() * (1.0 / REDUCED_LENGTH);
            let by_largest = largest * (1.0 / f32::from(REDUCED_LIMIT));
            target.scale = if by_length > by_largest { by_length } else { by_largest };
            1.0 / target.scale
        }
    };
    for (code, value) in target.codes.as_flattened_mut().iter_mut().zip(run) {
        *code = value.mul_add(factor, ROUNDER).to_bits() as i8;
    }
}

/// Adding it leaves the nearest whole number in the low bits of the sum.
pub(super) const ROUNDER: f32 = (3 << 22) as f32;

/// Spares a run of zeros a division by zero.
const SMALLEST_RANGE: f32 = 1e-12;

/// Without these arbitrary flips, a run's mean would pile up in its first rotated value.
const FLIPS: [f32; RUN] = signs(0x243f_6a88_85a3_08d3_1319_8a2e_0370_7344);

/// Negative for the second value of each butterfly.
const BUTTERFLY_SIGNS: [Lanes; 4] = [signs(0xaaaa), signs(0xcccc), signs(0xf0f0), signs(0xff00)];

/// Minus one for each bit that is set, and one for the others.
const fn signs<const N: usize>(bits: u128) -> [f32; N] {
    let (mut signs, mut index) = ([1.0; N], 0);
    while index < N {
        if bits >> index & 1 == 1 {
            signs[index] = -1.0;
        }
        index += 1;
    }
    signs
}
