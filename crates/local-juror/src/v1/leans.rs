//! The arithmetic on a passage's three scores: supports, refutes and neither.

use super::calibration::Calibration;
use crate::words::{denies, is_number, stems};

/// A debater reads as many of its own and of the others', and a trace stops at eight.
pub(super) const PASSAGES_READ: usize = 4;

/// How much more a passage takes a side than neither.
pub(super) fn strength(scores: [i32; 3]) -> i64 {
    let [supports, refutes, neither] = scores.map(i64::from);
    supports.max(refutes) - neither
}

/// How much more a passage supports the statement than refutes it.
pub(super) fn lean(
    calibration: &Calibration,
    statement: &str,
    passage: &str,
    scores: [i32; 3],
) -> i64 {
    let mut lean = i64::from(scores[0]) - i64::from(scores[1]);
    // Small models take a myth that is quoted for one that is asserted.
    if lean > 0 && denies(passage) && !denies(statement) {
        return 0;
    }
    // They overlook a figure that the passage does not give.
    if lean > 0 && stems(statement).difference(&stems(passage)).any(|stem| is_number(stem)) {
        lean /= 2;
    }
    // They also lean against whatever a passage is silent on.
    if strength(scores) < calibration.firm {
        lean /= 2;
    }
    lean
}

/// A passage that is lacking leans neither way, so that less evidence gives less confidence.
pub(super) fn mean(leans: &[i64]) -> i64 {
    leans.iter().sum::<i64>() / leans.len().max(PASSAGES_READ) as i64
}
