//! Chooses instructions at run time.
#![allow(unsafe_code)]

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use crate::math::{Block, Codes, Precision, Sums};

/// A set of instructions that this processor has, whose choice changes the speed and nothing else,
/// and the precision to work in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(Instructions, pub(crate) Precision);

/// Only [`Cpu::all`] makes one, after detecting its features. Every `unsafe` call rests on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
    Portable,
}

impl Cpu {
    pub fn fastest() -> Self {
        Self::all()[0]
    }

    /// Every set that this processor has, the fastest first, in full precision.
    pub fn all() -> Vec<Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx512Vnni, x86::has_avx512_vnni()),
            #[cfg(target_arch = "x86_64")]
            (Instructions::AvxVnni, x86::has_avx2() && is_x86_feature_detected!("avxvnni")),
            #[cfg(target_arch = "x86_64")]
            (Instructions::Avx2, x86::has_avx2()),
            #[cfg(target_arch = "aarch64")]
            (Instructions::NeonDot, std::arch::is_aarch64_feature_detected!("dotprod")),
            (Instructions::Portable, true),
        ];
        sets.into_iter()
            .filter_map(|(set, present)| present.then_some(Self(set, Precision::Full)))
            .collect()
    }

    pub fn with(self, precision: Precision) -> Self {
        Self(self.0, precision)
    }

    /// Runs `work` compiled for these instructions, as far as it is `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the features were detected.
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => unsafe { x86::with_avx512(work) },
            #[cfg(target_arch = "x86_64")]
            Instructions::AvxVnni | Instructions::Avx2 => unsafe { x86::with_avx2(work) },
            _ => work(),
        }
    }

    /// Whether a register holds sixteen floats.
    pub(crate) fn is_wide(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => true,
            _ => false,
        }
    }

    /// Puts an activation's codes in the form that the kernel takes.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) fn prepare(self, rows: &mut [Codes]) {
        // SAFETY: the features were detected.
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni | Instructions::AvxVnni => unsafe { x86::make_unsigned(rows) },
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 if self.1 == Precision::Reduced => unsafe { x86::pair_up(rows) },
            _ => {}
        }
    }

    /// Adds the products of each row with the block's weights to that row's sums, and meanwhile
    /// has `next` fetched from memory.
    pub(crate) fn accumulate(self, block: &Block, next: &Block, rows: &[Codes], sums: &mut [Sums]) {
        // SAFETY: the features were detected.
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => unsafe { x86::avx512_vnni(block, next, rows, sums) },
            #[cfg(target_arch = "x86_64")]
            Instructions::AvxVnni => unsafe { x86::avx_vnni(block, next, rows, sums) },
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => match self.1 {
                Precision::Full => unsafe { x86::avx2(block, next, rows, sums) },
                Precision::Reduced => unsafe { x86::avx2_reduced(block, next, rows, sums) },
            },
            #[cfg(target_arch = "aarch64")]
            Instructions::NeonDot => unsafe { arm::neon_dot(block, next, rows, sums) },
            Instructions::Portable => portable(block, rows, sums),
        }
    }
}

/// The definition that the other kernels must match.
fn portable(block: &Block, rows: &[Codes], sums: &mut [Sums]) {
    for (row, sums) in rows.iter().zip(sums) {
        let mut dots = [0; crate::math::PANEL];
        for (weights, inputs) in block.codes.iter().zip(&row.codes) {
            for (dot, weights) in dots.iter_mut().zip(weights) {
                *dot += (0..4).map(|i| i32::from(weights[i]) * i32::from(inputs[i])).sum::<i32>();
            }
        }
        for ((sum, dot), scale) in sums.0.iter_mut().zip(dots).zip(block.scales) {
            *sum = (dot as f32).mul_add(row.scale * scale, *sum);
        }
    }
}

/// Calls `$tile::<N>` on groups of rows: as many of the first size as fit, then of the next.
macro_rules! in_tiles {
    ($tile:ident, [$($size:literal),+], $block:ident, $rows:ident, $sums:ident, $each:expr) => {
        let (mut rows, mut sums) = ($rows, $sums);
        $(
            let (row_tiles, sum_tiles);
            (row_tiles, rows) = rows.as_chunks::<$size>();
            (sum_tiles, sums) = sums.as_chunks_mut::<$size>();
            for (rows, sums) in row_tiles.iter().zip(sum_tiles) {
                $each;
                $tile($block, rows, sums);
            }
        )+
        assert!(rows.is_empty() && sums.is_empty());
    };
}
use in_tiles;

/// The cache lines of a block, in one share for each tile of `rows_per_tile` rows.
fn shares(block: &Block, rows: usize, rows_per_tile: usize) -> impl Iterator<Item = &[[u8; 64]]> {
    let lines = bytemuck::bytes_of(block).as_chunks().0;
    lines.chunks(lines.len().div_ceil((rows / rows_per_tile).max(1)))
}
