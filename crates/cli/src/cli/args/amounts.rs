//! Amounts and windows as people type them.

use jiff::{Span, SpanRelativeTo};
use openverdict_protocol::rules::{MAX_SUPPLY, in_sui};

const DECIMALS: usize = 9;

/// SUI to MIST, exactly.
pub(crate) fn parse(sui: &str) -> Result<u64, String> {
    let (whole, fraction) = sui.trim().split_once('.').unwrap_or((sui.trim(), ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("give an amount of SUI, such as 0.1".into());
    } else if fraction.len() > DECIMALS {
        return Err(format!("SUI has {DECIMALS} decimal places"));
    }
    let mist = format!("{whole}{fraction:0<DECIMALS$}").parse().ok();
    mist.filter(|mist| *mist <= MAX_SUPPLY)
        .ok_or(format!("the amount is too large: the most is {}", in_sui(MAX_SUPPLY)))
}

pub(crate) fn parse_window_ms(text: &str) -> Result<u64, String> {
    if text == "0" {
        return Ok(0);
    }
    let duration =
        text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let ms = duration.ok().and_then(|duration| duration.as_millis().try_into().ok());
    ms.ok_or("give a length of time, such as 90s, 30m, 2h or 1d".into())
}
