//! Normalisation, softmax and the activation function.

use std::f32::consts::LOG2_E;

use super::quantise::ROUNDER;
use super::{LANES, Matrix, PANEL, Tokens, add};
use crate::Cpu;

/// Layer normalisation. Without a `shift` it leaves the mean alone, as in T5 and SmolLM3.
pub(crate) struct Norm {
    pub(crate) gain: Vec<f32>,
    pub(crate) shift: Option<Vec<f32>>,
    pub(crate) epsilon: f32,
}

impl Norm {
    pub(crate) fn apply(&self, cpu: Cpu, mut tokens: Tokens) -> Tokens {
        assert_eq!(tokens.width(), self.gain.len());
        let (mut row, width) =
            (vec![[0.0; PANEL]; self.gain.len() / PANEL], self.gain.len() as f32);
        cpu.vectorised(
            #[inline(always)]
            || {
                for token in 0..tokens.count {
                    let at = |panel| panel * tokens.count + token;
                    for (panel, values) in row.iter_mut().enumerate() {
                        *values = tokens.panels[at(panel)].0;
                    }
                    let all = row.as_flattened_mut();
                    let mean = if self.shift.is_some() { sum(all, |x| x) / width } else { 0.0 };
                    let variance = sum(all, |x| (x - mean) * (x - mean)) / width;
                    let factor = 1.0 / (variance + self.epsilon).sqrt();
                    for (value, gain) in all.iter_mut().zip(&self.gain) {
                        *value = (*value - mean) * factor * gain;
                    }
                    add(all, self.shift.as_deref().unwrap_or_default());
                    for (panel, values) in row.iter().enumerate() {
                        tokens.panels[at(panel)].0 = *values;
                    }
                }
            },
        );
        tokens
    }
}

/// Turns the first `count` scores of each row, times `scale`, into shares of one.
pub(crate) fn softmax(cpu: Cpu, scores: &mut Matrix, count: usize, scale: f32) {
    cpu.vectorised(
        #[inline(always)]
        || {
            for row in scores.rows_mut() {
                share_out(row, count, scale);
            }
        },
    );
}

/// The same with a count for each row. The scores after it become exactly zero, so that a token
/// gets the same bits however many others are read with it.
pub(crate) fn causal_softmax(
    cpu: Cpu,
    scores: &mut Matrix,
    counts: impl Iterator<Item = usize>,
    scale: f32,
) {
    cpu.vectorised(
        #[inline(always)]
        || {
            for (row, count) in scores.rows_mut().zip(counts) {
                share_out(&mut row[..count.next_multiple_of(LANES)], count, scale);
                row[count..].fill(0.0);
            }
        },
    );
}

#[inline(always)]
fn share_out(row: &mut [f32], count: usize, scale: f32) {
    row[count..].fill(f32::NEG_INFINITY);
    let top = fold(row, f32::NEG_INFINITY, |x| x, |a, b| if a > b { a } else { b });
    for lanes in row.as_chunks_mut::<LANES>().0 {
        for score in lanes {
            *score = exp2((*score - top) * (scale * LOG2_E));
        }
    }
    let factor = 1.0 / sum(row, |x| x);
    for lanes in row.as_chunks_mut::<LANES>().0 {
        for score in lanes {
            *score *= factor;
        }
    }
}

/// `x` times the logistic of an odd polynomial in `x`, which has these coefficients.
#[derive(Clone, Copy)]
pub(crate) struct Activation([f32; 3]);

impl Activation {
    /// Fitted to the definition by the error function, to within 0.00003.
    pub(crate) const GELU: Self = Self([1.595_015_8, 0.074_011_29, -0.000_703_033_6]);
    /// The definition by tanh, rearranged.
    pub(crate) const GELU_TANH: Self = Self([1.595_769, 0.071_354_816, 0.0]);
    /// `x` times its own logistic.
    pub(crate) const SILU: Self = Self([1.0, 0.0, 0.0]);

    pub(crate) fn apply(self, cpu: Cpu, mut tokens: Tokens) -> Tokens {
        let [linear, cubic, quintic] = self.0.map(|coefficient| -coefficient * LOG2_E);
        cpu.vectorised(
            #[inline(always)]
            || {
                for x in tokens.values_mut() {
                    // Further out the fit turns back, and the logistic is 0 or 1 already.
                    let square = at_most(*x * *x, 50.0);
                    let power = quintic.mul_add(square, cubic).mul_add(square, linear) * *x;
                    *x /= 1.0 + exp2(at_most(power, FURTHEST_POWER));
                }
            },
        );
        tokens
    }
}

/// Two to a power of at most [`FURTHEST_POWER`], to about four parts in a million.
#[inline(always)]
fn exp2(power: f32) -> f32 {
    let power = if power < -FURTHEST_POWER { -FURTHEST_POWER } else { power };
    let whole = power + ROUNDER;
    let fraction = power - (whole - ROUNDER);
    let mut series = TAYLOR[0];
    for coefficient in &TAYLOR[1..] {
        series = series.mul_add(fraction, *coefficient);
    }
    series * f32::from_bits(whole.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
fn at_most(value: f32, limit: f32) -> f32 {
    if value > limit { limit } else { value }
}

#[inline(always)]
pub(super) fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold(values, 0.0, term, |a, b| a + b)
}

/// Combines whole lanes of terms: down each lane, then the lanes by halves.
#[inline(always)]
fn fold(
    values: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let mut totals = [start; LANES];
    for lanes in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            totals[lane] = combine(totals[lane], term(lanes[lane]));
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            totals[lane] = combine(totals[lane], totals[lane + half]);
        }
    }
    totals[0]
}

/// Beyond it a power no longer counts in a sum, and products would turn subnormal, which is slow.
const FURTHEST_POWER: f32 = 40.0;

/// The series of two to a power, highest term first.
const TAYLOR: [f32; 6] =
    [0.001_333_355_8, 0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
