//! Figures with their 95% intervals.

use serde::Serialize;

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// A figure from 0 to 1.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Estimate {
    /// With Wilson's score interval, which holds up for few claims and for shares near 0 or 1.
    pub(crate) fn share(part: usize, whole: usize) -> Option<Self> {
        let (value, n) = (ratio(part, whole)?, whole as f64);
        let shrink = 1.0 + Z * Z / n;
        let centre = (value + Z * Z / (2.0 * n)) / shrink;
        let margin = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt() / shrink;
        Some(Self::around(value, centre, margin))
    }

    /// With the normal interval. One sample says nothing of the spread.
    pub(crate) fn mean(samples: &[f64]) -> Option<Self> {
        let (value, n) = (mean(samples)?, samples.len() as f64);
        let squares: f64 = samples.iter().map(|sample| (sample - value).powi(2)).sum();
        let margin = if samples.len() == 1 { 1.0 } else { Z * (squares / (n - 1.0) / n).sqrt() };
        Some(Self::around(value, value, margin))
    }

    fn around(value: f64, centre: f64, margin: f64) -> Self {
        let (low, high) = (centre - margin, centre + margin);
        Self { value, low: low.clamp(0.0, value), high: high.clamp(value, 1.0) }
    }
}

pub(crate) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(crate) fn mean(samples: &[f64]) -> Option<f64> {
    (!samples.is_empty()).then(|| samples.iter().sum::<f64>() / samples.len() as f64)
}
