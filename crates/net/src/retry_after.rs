//! How long a server asks us to stay away.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, civil::DateTime, fmt::rfc2822, tz::TimeZone};
use reqwest::Response;

/// Nobody means a wait of thirty years, so from here on a number is a Unix time.
const UNIX_SECONDS_FROM: f64 = 1e9;
const UNIX_MILLISECONDS_FROM: f64 = 1e12;

/// The two obsolete forms that RFC 9110 still has recipients accept.
const OLD_HTTP_DATES: [&str; 2] = ["%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"];

/// The wait that a response names, given each `header` by its name in lower case.
pub fn retry_after<'a>(
    header: impl Fn(&str) -> Option<&'a str>,
    rate_limited: bool,
    now_ms: u64,
) -> Option<Duration> {
    // A date is measured on the server's clock, which may differ from ours.
    let now = header("date").and_then(unix_seconds).unwrap_or(now_ms as f64 / 1e3);
    let wait = |name: &str| seconds(header(name)?, now);
    let milliseconds = |name| Some(number(header(name)?)? / 1e3);
    // These come with every response, so they count only for a limit that is used up.
    let until_reset = || {
        let limits = ["", "-requests", "-tokens"].into_iter().filter(|limit| {
            rate_limited && header(&format!("x-ratelimit-remaining{limit}")) == Some("0")
        });
        limits.filter_map(|limit| wait(&format!("x-ratelimit-reset{limit}"))).reduce(f64::max)
    };
    let seconds = milliseconds("retry-after-ms")
        .or_else(|| milliseconds("x-ms-retry-after-ms"))
        .or_else(|| wait("retry-after"))
        .or_else(until_reset)?;
    Some(Duration::from_millis((seconds * 1e3).round() as u64))
}

/// The same for a response that has just come, going by `Retry-After` and its variants alone.
pub fn retry_after_of(response: &Response) -> Option<Duration> {
    let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.trim());
    retry_after(header, false, Timestamp::now().as_millisecond() as u64)
}

fn seconds(text: &str, now: f64) -> Option<f64> {
    match number(text) {
        Some(time) if time >= UNIX_MILLISECONDS_FROM => Some(time / 1e3 - now),
        Some(time) if time >= UNIX_SECONDS_FROM => Some(time - now),
        Some(seconds) => Some(seconds),
        None => match text.parse::<SignedDuration>() {
            Ok(duration) => Some(duration.as_secs_f64()),
            Err(_) => Some(unix_seconds(text)? - now),
        },
    }
}

/// A proxy joins a repeated header with commas.
fn number(text: &str) -> Option<f64> {
    text.split(',').next()?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn unix_seconds(text: &str) -> Option<f64> {
    let old_form = |format| {
        let date = DateTime::strptime(format, text).ok()?;
        TimeZone::UTC.to_timestamp(date).ok()
    };
    let parser = rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let time = parser.parse_timestamp(text).or_else(|_| text.parse::<Timestamp>()).ok();
    let time = time.or_else(|| OLD_HTTP_DATES.into_iter().find_map(old_form))?;
    Some(time.as_millisecond() as f64 / 1e3)
}
