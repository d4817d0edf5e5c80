//! Between log-odds, in thousandths, and chances.

/// The chance of the likelier outcome, in basis points.
pub(crate) fn confidence_bps(log_odds: i64) -> u16 {
    let last = LOGISTIC_BPS.len() - 1;
    let odds = log_odds.unsigned_abs().min(last as u64 * STEP);
    let step = (odds / STEP) as usize;
    let (low, high) = (LOGISTIC_BPS[step], LOGISTIC_BPS[last.min(step + 1)]);
    low + (u64::from(high - low) * (odds % STEP) / STEP) as u16
}

/// The inverse of [`confidence_bps`], as far as that reaches.
pub(crate) fn log_odds_of(confidence_bps: u16) -> i64 {
    let climb = |pair: &[u16]| {
        let risen = confidence_bps.clamp(pair[0], pair[1]) - pair[0];
        STEP as i64 * i64::from(risen) / i64::from(pair[1] - pair[0])
    };
    LOGISTIC_BPS.windows(2).map(climb).sum()
}

/// The logistic function from zero upwards, a `STEP` apart. Floats could round otherwise in an audit.
const LOGISTIC_BPS: [u16; 9] = [5000, 6225, 7311, 8176, 8808, 9241, 9526, 9707, 9820];
const STEP: u64 = 500;
