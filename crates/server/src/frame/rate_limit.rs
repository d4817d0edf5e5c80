//! Counts requests in the database, so that all processes share one allowance for a client.

use std::time::Duration;

use axum::http::StatusCode;
use openverdict_database::{Error, Tx, params};

use super::Client;
use crate::{ApiError, App};

pub(crate) const RATE_LIMITS: &str = "
    CREATE TABLE rate_limits (name TEXT PRIMARY KEY, until_ms INTEGER NOT NULL, used INTEGER NOT NULL);
    CREATE INDEX rate_limits_by_time ON rate_limits (until_ms);
";

const WINDOW_MS: u64 = 60_000;

impl App {
    /// Counts one request of this `kind`. A client's minute starts with its first, and 0 is no limit.
    pub(crate) fn limit(
        &self,
        kind: &str,
        client: Client,
        per_minute: u32,
    ) -> Result<(), ApiError> {
        if per_minute == 0 {
            return Ok(());
        }
        let (name, now_ms) = (format!("{kind} {client}"), self.now_ms());
        let spent_until = |tx: &Tx| {
            let sql =
                "SELECT until_ms FROM rate_limits WHERE name = ?1 AND until_ms > ?2 AND used >= ?3";
            tx.optional::<(u64,)>(sql, params![name.as_str(), now_ms, per_minute])
        };
        // A flood costs reads alone.
        let mut spent = self.service.database().read(spent_until)?;
        if spent.is_none() {
            spent = self.service.database().write(|tx| {
                tx.lock("rate_limits")?;
                let spent = spent_until(tx)?;
                if spent.is_none() {
                    tx.execute("DELETE FROM rate_limits WHERE until_ms <= ?1", params![now_ms])?;
                    tx.execute(
                        "INSERT INTO rate_limits VALUES (?1, ?2, 1)
                         ON CONFLICT (name) DO UPDATE SET used = rate_limits.used + 1",
                        params![name.as_str(), now_ms + WINDOW_MS],
                    )?;
                }
                Ok::<_, Error>(spent)
            })?;
        }
        let Some((until_ms,)) = spent else { return Ok(()) };
        let message = format!("a client may make {per_minute} such requests a minute");
        let refusal = ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message);
        Err(refusal.retry_after(Duration::from_millis(until_ms - now_ms)))
    }
}
