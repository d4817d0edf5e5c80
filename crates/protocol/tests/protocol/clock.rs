//! A claim's time, through every short series of wrong clocks.

use openverdict_protocol::log::{ClaimClock, ClockStep};

const OPENED_MS: u64 = 1_800_000_000_000;
const HOUR_MS: u64 = 3_600_000;
const YEAR_MS: i64 = 365 * 24 * HOUR_MS as i64;
const ERRORS_MS: [i64; 8] =
    [-2 * YEAR_MS, -YEAR_MS, -7_200_000, -60_000, 0, 60_000, YEAR_MS, 2 * YEAR_MS];

#[test]
fn on_the_right_clock_a_claims_time_is_never_ahead_and_never_before_its_last_entry() {
    for series in 0..ERRORS_MS.len().pow(4) {
        let errors_ms =
            [0, 1, 2, 3].map(|at| ERRORS_MS[series / ERRORS_MS.len().pow(at) % ERRORS_MS.len()]);
        let (mut clock, mut steps, mut last_ms) = (ClaimClock::default(), Vec::new(), OPENED_MS);
        clock.note_entry(OPENED_MS);
        // A command an hour, each of which writes some other entry.
        for (hours, error_ms) in (1..).zip(errors_ms.into_iter().chain([0])) {
            let true_ms = OPENED_MS + hours * HOUR_MS;
            let now_ms = true_ms.saturating_add_signed(error_ms);
            if let Some(step) = ClockStep::due(&steps, last_ms, now_ms, now_ms) {
                clock.note_step(step);
                steps.push(step);
            }
            last_ms = now_ms;
            let own_ms = last_ms.saturating_add_signed(clock.offset_ms(last_ms));
            assert!(own_ms >= OPENED_MS && (error_ms != 0 || own_ms <= true_ms), "{errors_ms:?}");
        }
    }
}
