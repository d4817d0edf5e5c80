//! Counts requests in the database, so that all processes share one allowance for a client.

use std::{
    fmt,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{StatusCode, request::Parts},
};
use openverdict_database::{Error, Tx, params};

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
        // A minute that ends later still began under a clock that has since been set back.
        let latest_ms = now_ms + 2 * WINDOW_MS;
        let spent_until = |tx: &Tx| {
            let sql = "SELECT until_ms FROM rate_limits
                WHERE name = ?1 AND until_ms > ?2 AND until_ms <= ?3 AND used >= ?4";
            tx.optional::<(u64,)>(sql, params![name.as_str(), now_ms, latest_ms, per_minute])
        };
        // A flood costs reads alone.
        let mut spent = self.service.database().read(spent_until)?;
        if spent.is_none() {
            spent = self.service.database().write(|tx| {
                tx.lock("rate_limits")?;
                let spent = spent_until(tx)?;
                if spent.is_none() {
                    let forget = "DELETE FROM rate_limits WHERE until_ms <= ?1 OR (name = ?2 AND until_ms > ?3)";
tx.execute(forget, params![now_ms, name.as_str(), latest_ms])?;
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
        Err(rate_limited(per_minute, Duration::from_millis(until_ms.saturating_sub(now_ms))))
    }
}

pub(super) fn rate_limited(per_minute: u32, wait: Duration) -> ApiError {
    let message = format!("a client may make {per_minute} such requests a minute");
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message).retry_after(wait)
}

/// Whom a request counts against.
///
/// An IPv4 address, or an IPv6 /64, which is the least that one subscriber gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Client(IpAddr);

impl FromRequestParts<App> for Client {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let mut address = peer.ok_or_else(|| ApiError::internal("a request has no peer"))?.ip();
        // Each proxy appends its own peer, so only the end of the list is more than a client's word.
        let lines = parts.headers.get_all("x-forwarded-for").iter();
        let mut hops = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b','));
        while app.settings.is_proxy(address.to_canonical())
            && let Some(hop) = hops.next_back().and_then(parse)
        {
            address = hop;
        }
        Ok(Self::at(address))
    }
}

impl Client {
    pub(super) fn at(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Some proxies add the port.
fn parse(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}
