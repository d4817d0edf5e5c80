//! Who may call a route. Take a guard as a handler's argument, and list it in its `responses(...)`.

use std::{
    collections::BTreeMap,
    net::{IpAddr, SocketAddr},
};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, Version, header, request::Parts, uri::Authority},
};
use openverdict_protocol::{Hash, juror::Backend};
use utoipa::{
    IntoResponses,
    openapi::{RefOr, Response},
};

use crate::{ApiError, App, SetupError, frame::Client, settings::require};

/// A proxy adds a header that starts like one of these, and a program on this machine has no reason to.
const PROXY_HEADERS: [&str; 9] = [
    "forwarded",
    "via",
    "x-forwarded-",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-",
    "x-envoy-",
    "tailscale-",
];

/// Who may write without the operator's token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writers {
    Nobody,
    /// With the port that the server listens on.
    ThisMachine(u16),
    Anyone,
}

impl App {
    /// Decides who may write, for a server that listens on `address`. It refuses to let strangers spend without a cap.
    pub fn listening_on(self, address: SocketAddr) -> Result<Self, SetupError> {
        let settings = &self.settings;
        let is_private = address.ip().to_canonical().is_loopback()
            && settings.hosts.is_empty()
            && settings.trusted_proxies.is_empty()
            && settings.public_url.is_none();
        let writers = match (settings.public_writes, self.require_caps()) {
            (Some(true), Ok(())) => Writers::Anyone,
            (None, _) if is_private => Writers::ThisMachine(address.port()),
            (Some(true), Err(uncapped)) if is_private => {
                tracing::warn!(%uncapped, "only this machine may submit");
                Writers::ThisMachine(address.port())
            }
            (Some(true), Err(uncapped)) => return Err(uncapped),
            _ => Writers::Nobody,
        };
        Ok(Self { writers, ..self })
    }

    pub fn has_public_writes(&self) -> bool {
        self.writers != Writers::Nobody
    }

    /// Whether a request with these headers may write, if it lacks the token.
    pub(crate) fn is_open_to(&self, headers: &HeaderMap) -> bool {
        match self.writers {
            Writers::ThisMachine(_) => !headers
                .keys()
                .any(|name| PROXY_HEADERS.iter().any(|start| name.as_str().starts_with(start))),
            writers => writers == Writers::Anyone,
        }
    }

    /// A limit that the operator has set holds for all. 0 is none.
    pub(crate) fn rate_limit_for(&self, parts: &Parts) -> u32 {
        let is_free = self.settings.rate_limit_per_minute.is_none() && self.is_own_machine(parts);
        if is_free { 0 } else { self.settings.rate_limit() }
    }

    /// Whether a request is the operator's own, as far as that shows without the token. Once
    /// `public_writes` is set, a proxy that adds no header may be in front, and none is.
    fn is_own_machine(&self, parts: &Parts) -> bool {
        // A tunnel passes on the address that its own client asked for.
        let host = parts
            .headers
            .get(header::HOST)
            .and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_direct = |host: Authority| {
            let is_loopback = host
                .host()
                .trim_matches(['[', ']'])
                .parse()
                .map_or(host.host() == "localhost", |it: IpAddr| it.is_loopback());
            is_loopback && self.writers == Writers::ThisMachine(host.port_u16().unwrap_or(80))
        };
        host.is_some_and(is_direct) && self.settings.public_writes.is_none()
            && self.is_open_to(&parts.headers)
            // By default nginx adds no header, and long spoke this version to the server behind it.
            && parts.version != Version::HTTP_10
    }

    fn require_caps(&self) -> Result<(), SetupError> {
        let is_hosted =
            self.service.models().iter().any(|it| matches!(it.pin().backend, Backend::Hosted(_)));
        let cure = "anyone could spend the hosted models' tokens; cap them with daily_tokens";
        require(!is_hosted || self.settings.daily_tokens.is_some(), "public_writes", cure)?;
        let is_subsidised = self.service.ledger().capabilities().charges_gas;
        let cure = "anyone could spend the court's gas; cap it with daily_subsidy_mist";
        require(!is_subsidised || self.settings.daily_subsidy_mist.is_some(), "public_writes", cure)
    }
}

/// The caller has the operator's token. Its route also declares `security(("operator" = []))`.
pub(crate) struct Operator;

/// Public writes are on and the caller is within its rate limit, or the caller is the operator.
pub(crate) struct PublicWrite {
    pub(crate) is_operator: bool,
    /// Whether the limits on a client apply to it.
    pub(crate) is_stranger: bool,
}

impl FromRequestParts<App> for Operator {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let forbidden = |message| ApiError::new(StatusCode::FORBIDDEN, "forbidden", message);
        let Some(expected) = app.operator_token else {
            return Err(forbidden("operator routes are off, as this server has no token"));
        };
        let given = parts.headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
        let token = given.and_then(|value| value.split_once(' '));
        match token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, token)) if are_equal(Hash::of(token.trim()), expected) => Ok(Self),
            _ => Err(forbidden("send Bearer and the operator's token").of_field("Authorization")),
        }
    }
}

impl FromRequestParts<App> for PublicWrite {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        if Operator::from_request_parts(parts, app).await.is_ok() {
            return Ok(Self { is_operator: true, is_stranger: false });
        } else if !app.is_open_to(&parts.headers) {
            let message = "this server takes writes from its operator alone";
            return Err(ApiError::new(StatusCode::FORBIDDEN, "writes_disabled", message));
        }
        let client = Client::from_request_parts(parts, app).await?;
        app.limit("write", client, app.rate_limit_for(parts))?;
        Ok(Self { is_operator: false, is_stranger: !app.is_own_machine(parts) })
    }
}

impl IntoResponses for Operator {
    fn responses() -> BTreeMap<String, RefOr<Response>> {
        described(&[("403", "`forbidden`: the operator's token is missing or wrong")])
    }
}

impl IntoResponses for PublicWrite {
    fn responses() -> BTreeMap<String, RefOr<Response>> {
        described(&[("403", "`writes_disabled`"), ("429", "`rate_limited`")])
    }
}

fn described(statuses: &[(&str, &str)]) -> BTreeMap<String, RefOr<Response>> {
    statuses.iter().map(|(status, text)| ((*status).into(), Response::new(*text).into())).collect()
}

/// Digests are compared, and all of their bytes, so the time taken says nothing of the token.
fn are_equal(a: Hash, b: Hash) -> bool {
    a.0.iter().zip(b.0).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}
