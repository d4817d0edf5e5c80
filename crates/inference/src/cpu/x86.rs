//! Kernels for x86-64. Each keeps a tile of integer sums in registers for the length of a block.

use std::arch::asm;
use std::arch::x86_64::*;
use std::array;
use std::hint::black_box;
use std::mem::{offset_of, transmute};

use bytemuck::{cast, cast_mut, cast_ref};

use super::{in_tiles, shares};
use crate::math::{Block, Codes, PANEL, QUADS, REDUCED_LIMIT, Sums};

pub(super) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}

pub(super) fn has_avx512_vnni() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vnni")
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx512f,avx512bw,avx512vl")]
pub(super) fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx512f,avx512vnni")]
pub(super) fn avx512_vnni(block: &Block, next: &Block, rows: &[Codes], sums: &mut [Sums]) {
    let mut ahead = shares(next, rows.len(), 6);
    in_tiles!(avx512_vnni_tile, [6, 4, 2, 1], block, rows, sums, prefetch(ahead.next()));
}

#[target_feature(enable = "avx2,fma,avxvnni")]
pub(super) fn avx_vnni(block: &Block, next: &Block, rows: &[Codes], sums: &mut [Sums]) {
    let mut ahead = shares(next, rows.len(), 6);
    in_tiles!(avx_vnni_tile, [6, 2, 1], block, rows, sums, prefetch(ahead.next()));
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn avx2(block: &Block, next: &Block, rows: &[Codes], sums: &mut [Sums]) {
    let mut ahead = shares(next, rows.len(), 2);
    in_tiles!(avx2_tile, [2, 1], block, rows, sums, prefetch(ahead.next()));
}

/// VNNI takes an activation's codes unsigned, 128 too high.
#[target_feature(enable = "avx2")]
pub(super) fn make_unsigned(rows: &mut [Codes]) {
    for row in rows {
        row.codes.as_flattened_mut().iter_mut().for_each(|code| *code ^= i8::MIN);
    }
}

/// Makes the sum of two reduced codes unsigned. Two products of such sums cannot saturate 16 bits.
const LIFT: i8 = 2 * REDUCED_LIMIT;

/// Lifts every second quad, and notes the products of each pair of quads for [`avx2_reduced`].
#[target_feature(enable = "avx2")]
pub(super) fn pair_up(rows: &mut [Codes]) {
    for row in rows {
        let mut products = 0;
        for [first, second] in row.codes.as_chunks_mut().0 {
            for (first, second) in first.iter().zip(second) {
                *second = second.wrapping_add(LIFT);
                products += i32::from(*first) * i32::from(*second as u8);
            }
        }
        row.start = -products & 0xffff;
    }
}

/// Winograd's inner product, which halves the multiplications: `ax + by` is `(a + y)(b + x)`, less
/// `ab` and `xy`. The sums wrap round in 16 bits, and the true result fits in them.
#[target_feature(enable = "avx2,fma")]
pub(super) fn avx2_reduced(block: &Block, next: &Block, rows: &[Codes], sums: &mut [Sums]) {
    let weights: &[[[__m256i; 8]; 2]; QUADS / 2] = cast_ref(&block.codes);
    let (mut starts, mut ahead) = ([_mm256_setzero_si256(); 8], shares(next, rows.len(), 1));
    for [first, second] in weights {
        for i in 0..8 {
            let lifted = _mm256_add_epi8(first[i], _mm256_set1_epi8(LIFT));
            starts[i] = _mm256_sub_epi16(starts[i], _mm256_maddubs_epi16(lifted, second[i]));
        }
    }
    for (row, sums) in rows.iter().zip(sums) {
        prefetch(ahead.next());
        let mut dots = starts.map(|it| _mm256_add_epi16(it, _mm256_set1_epi32(row.start)));
        // Otherwise the compiler copies the weights out of the loop, to the stack.
        let weights = black_box(weights);
        for ([first, second], [x, y]) in weights.iter().zip(row.codes.as_chunks::<2>().0) {
            let (x, y) = (_mm256_set1_epi32(cast(*x)), _mm256_set1_epi32(cast(*y)));
            for i in 0..8 {
                let (left, right) = (_mm256_add_epi8(first[i], y), _mm256_add_epi8(second[i], x));
                dots[i] = in_register(_mm256_add_epi16(dots[i], _mm256_maddubs_epi16(left, right)));
            }
        }
        let dots = dots.map(|halves| {
            let whole = _mm256_madd_epi16(halves, _mm256_set1_epi16(1));
            _mm256_srai_epi32::<16>(_mm256_slli_epi32::<16>(whole))
        });
        add_scaled([dots], 0, block, array::from_ref(row), array::from_mut(sums));
    }
}

/// Keeps the compiler from regrouping a sum, which would need more registers than there are.
#[inline]
#[target_feature(enable = "avx")]
fn in_register(mut value: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {0} */", inout(ymm_reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn avx512_vnni_tile<const N: usize>(block: &Block, rows: &[Codes; N], sums: &mut [Sums; N]) {
    const {
        assert!(align_of::<Block>() == 64 && offset_of!(Block, codes) % 64 == 0);
        assert!(offset_of!(Block, scales) - offset_of!(Block, codes) == 4 * 64 * QUADS);
        assert!(align_of::<Sums>() == 64 && size_of::<Sums>() == 4 * 64);
    }
    // SAFETY: every cast here is between plain numbers. `transmute` checks the sizes of the values,
    // and the assertions above check the sizes and alignments behind the references.
    let weights: &[[__m512i; 4]; QUADS] = unsafe { transmute(&block.codes) };
    let start: [__m512i; 4] = unsafe { transmute(block.unsigned_start) };
    let mut dots = [start; N];
    for (quad, weights) in weights.iter().enumerate() {
        for (dots, row) in dots.iter_mut().zip(rows) {
            let inputs = _mm512_set1_epi32(cast(row.codes[quad]));
            for (dot, &weights) in dots.iter_mut().zip(weights) {
                *dot = _mm512_dpbusd_epi32(*dot, inputs, weights);
            }
        }
    }
    let scales: [__m512; 4] = unsafe { transmute(block.scales) };
    for row in 0..N {
        let sums: &mut [__m512; 4] = unsafe { transmute(&mut sums[row]) };
        for part in 0..4 {
            let scale = _mm512_mul_ps(_mm512_set1_ps(rows[row].scale), scales[part]);
            sums[part] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(dots[row][part]), scale, sums[part]);
        }
    }
}

#[inline]
#[target_feature(enable = "avx2,fma,avxvnni")]
fn avx_vnni_tile<const N: usize>(block: &Block, rows: &[Codes; N], sums: &mut [Sums; N]) {
    let weights: &[[[__m256i; 2]; 4]; QUADS] = cast_ref(&block.codes);
    let starts: &[[__m256i; 2]; 4] = cast_ref(&block.unsigned_start);
    for (part, &start) in starts.iter().enumerate() {
        let mut dots = [start; N];
        for (quad, weights) in weights.iter().enumerate() {
            for (dots, row) in dots.iter_mut().zip(rows) {
                let inputs = _mm256_set1_epi32(cast(row.codes[quad]));
                for (dot, weights) in dots.iter_mut().zip(weights[part]) {
                    *dot = _mm256_dpbusd_avx_epi32(*dot, inputs, weights);
                }
            }
        }
        add_scaled(dots, part, block, rows, sums);
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn avx2_tile<const N: usize>(block: &Block, rows: &[Codes; N], sums: &mut [Sums; N]) {
    let weights: &[[[__m256i; 4]; 2]; QUADS] = cast_ref(&block.codes);
    for part in 0..2 {
        let mut dots = [[_mm256_setzero_si256(); 4]; N];
        for (quad, weights) in weights.iter().enumerate() {
            for (dots, row) in dots.iter_mut().zip(rows) {
                // With the inputs' signs moved to the weights, two products cannot saturate 16 bits.
                let inputs = _mm256_set1_epi32(cast(row.codes[quad]));
                let sizes = _mm256_abs_epi8(inputs);
                *dots = array::from_fn(|i| {
                    let signed = _mm256_sign_epi8(weights[part][i], inputs);
                    let pairs = _mm256_maddubs_epi16(sizes, signed);
                    _mm256_add_epi32(dots[i], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
                });
            }
        }
        add_scaled(dots, part, block, rows, sums);
    }
}

/// Finishes a tile that covers the `part`th run of `WIDE` registers in a panel.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn add_scaled<const N: usize, const WIDE: usize>(
    dots: [[__m256i; WIDE]; N],
    part: usize,
    block: &Block,
    rows: &[Codes; N],
    sums: &mut [Sums; N],
) {
    let scales: &[__m256; PANEL / 8] = cast_ref(&block.scales);
    for row in 0..N {
        let sums: &mut [__m256; PANEL / 8] = cast_mut(&mut sums[row]);
        for (at, dot) in (part * WIDE..).zip(dots[row]) {
            let scale = _mm256_mul_ps(_mm256_set1_ps(rows[row].scale), scales[at]);
            sums[at] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(dot), scale, sums[at]);
        }
    }
}

#[inline]
#[target_feature(enable = "sse")]
fn prefetch(lines: Option<&[[u8; 64]]>) {
    for line in lines.unwrap_or_default() {
        _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast());
    }
}
