//! What all of OpenVerdict's HTTP clients share: a [`client`] with safe defaults, [`read_body`] under
//! a limit, the [`root_cause`] of a failure, and a [`Backoff`] between tries.
//!
//! It knows no service. Which failures are worth another try is for each caller to say, and the
//! guard against private addresses is the crawler's, in `openverdict-sources`.

mod retry_after;

use std::{error::Error, io, time::Duration};

use reqwest::{ClientBuilder, Response, redirect};
pub use retry_after::{retry_after, retry_after_of};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// It follows no redirect, which would take a request and its key to a host that nobody named.
pub fn client() -> ClientBuilder {
    reqwest::Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .user_agent(concat!("openverdict/", env!("CARGO_PKG_VERSION")))
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the answer has more than {0} bytes")]
    TooLarge(usize),
    #[error("{}", root_cause(.0))]
    Failed(#[from] reqwest::Error),
    #[error("cannot keep the body: {}", .0.kind())]
    Write(#[from] io::Error),
}

/// The body, if it has at most `limit` bytes once it is decompressed.
pub async fn read_body(response: Response, limit: usize) -> Result<Vec<u8>, ReadError> {
    copy_body(response, Vec::new(), limit).await
}

/// The same, written to `output`.
pub async fn copy_body<W: io::Write>(
    mut response: Response,
    mut output: W,
    limit: usize,
) -> Result<W, ReadError> {
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(ReadError::TooLarge(limit));
    }
    let mut room = limit;
    while let Some(chunk) = response.chunk().await? {
        room = room.checked_sub(chunk.len()).ok_or(ReadError::TooLarge(limit))?;
        output.write_all(&chunk)?;
    }
    Ok(output)
}

/// The innermost error, such as "Connection refused". It never has the URL, which may hold a secret.
pub fn root_cause(error: &reqwest::Error) -> String {
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(root) => root.to_string(),
        None => {
            let url = error.url().map(|url| format!(" for url ({url})"));
            error.to_string().replace(&url.unwrap_or_default(), "")
        }
    }
}

/// Pauses that grow by a factor, up to a longest.
#[derive(Clone, Copy)]
pub struct Backoff {
    first: Duration,
    factor: u32,
    longest: Duration,
}

impl Backoff {
    pub const fn new(first_ms: u64, factor: u32, longest_ms: u64) -> Self {
        let (first, longest) = (Duration::from_millis(first_ms), Duration::from_millis(longest_ms));
        Self { first, factor, longest }
    }

    /// The pause after this many failures in a row, from 1.
    pub fn pause(self, failures: u32) -> Duration {
        let times = self.factor.saturating_pow(failures.saturating_sub(1));
        self.first.saturating_mul(times).min(self.longest)
    }

    /// Runs `attempt`, and up to `retries` times again while it fails in a way that `may_pass`.
    pub async fn retry<T, E, F: Future<Output = Result<T, E>>>(
        self,
        retries: u32,
        attempt: impl Fn() -> F,
        may_pass: impl Fn(&E) -> bool,
    ) -> Result<T, E> {
        for failures in 1..=retries {
            match attempt().await {
                Err(error) if may_pass(&error) => {}
                ended => return ended,
            }
            tokio::time::sleep(self.pause(failures)).await;
        }
        attempt().await
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn pauses_grow_to_the_longest_and_never_overflow() {
        let pauses =
            [1, 2, 3, u32::MAX].map(|it| Backoff::new(100, 5, 2_000).pause(it).as_millis());
        assert_eq!(pauses, [100, 500, 2_000, 2_000]);
    }

    #[tokio::test]
    async fn only_a_failure_that_may_pass_is_tried_again() {
        for (may_pass, expected) in [(true, 3), (false, 1)] {
            let tries = Cell::new(0);
            let fail = async || Err::<(), _>(tries.replace(tries.get() + 1) + 1);
            assert_eq!(Backoff::new(1, 1, 1).retry(2, fail, |_| may_pass).await, Err(expected));
        }
    }

    #[test]
    fn a_cause_never_shows_the_url() {
        let unsent = client().build().unwrap().get("data:text/plain,secret").build().unwrap_err();
        assert!(unsent.to_string().contains("secret") && !root_cause(&unsent).contains("secret"));
    }
}
