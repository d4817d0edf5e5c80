//! The operations that the networks are made of.
//!
//! They are plain loops over sixteen floats at a time, which the compiler turns into the vector
//! instructions of each [`Cpu`](crate::Cpu) without changing the order of any sum.

mod functions;
mod linear;
mod matrix;
mod quantise;
mod tokens;

pub(crate) use self::matrix::multiply;
pub(crate) use functions::{Activation, Norm, causal_softmax, softmax};
pub(crate) use linear::{Block, Linear, Projection, push_blocks};
pub(crate) use matrix::{Matrix, View};
pub use quantise::Precision;
pub(crate) use quantise::{Codes, QUADS, Quantised, REDUCED_LIMIT, RUN};
pub(crate) use tokens::{PANEL, Sums, Tokens};

pub(crate) const LANES: usize = 16;

#[inline(always)]
pub(crate) fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
