//! `[server]` in the configuration.

use std::{
    env,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    num::{NonZeroU16, NonZeroU32},
    time::Duration,
};

use ipnet::IpNet;
use openverdict_service::{Limits, Webhook};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The address, unless `--listen` names another. Default: `127.0.0.1:8420`.
    pub listen: SocketAddr,
    /// Names that it answers to, beside `localhost` and addresses. With none, a server that does
    /// not listen on loopback answers to any.
    pub hosts: Vec<String>,
    /// Its origin, such as `https://verdicts.example.org`. Link previews and ClaimReview markup
    /// give a verdict's address only with it.
    pub public_url: Option<String>,
    /// Origins whose pages may read, or `"*"`.
    pub cors_origins: Vec<String>,
    /// The only addresses and ranges whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Range>,
    /// The variable that holds the operator's token. While that is unset, the operator's routes are
    /// off. Default: `OPENVERDICT_OPERATOR_TOKEN`.
    pub operator_token_env: String,
    /// Whether anyone may submit. By default only programs on the server's own machine may, and
    /// only while it listens on loopback with no `hosts`, `public_url` or `trusted_proxies`. With
    /// hosted models `true` needs `daily_tokens`, and on Sui `daily_subsidy_mist`.
    pub public_writes: Option<bool>,
    /// Public writes by one client, over all processes. It may read accounts and prepare commands
    /// 60 times as often, in each process. 0 is no limit. Default: 10, and none for
    /// programs on the server's own machine unless `public_writes` is set.
    pub rate_limit_per_minute: Option<u32>,
    /// Connections to one process. More get 503, unless they check its health. Default: 10,000.
    pub max_connections: NonZeroU32,
    /// Those from one client, and also its event streams through a trusted proxy. More get 429.
    /// Default: 256.
    pub max_connections_per_client: NonZeroU32,
    /// The time for a request's headers, and again for its body, which earns a second for each 64
    /// KiB. A client that stops reading gets six times this. Default: 5.
    pub read_timeout_seconds: NonZeroU16,
    /// How long an event stream may be silent. Default: 15.
    pub heartbeat_seconds: NonZeroU16,
    /// Accepted submissions that are not yet on the ledger. As many again may be strangers' claims
    /// with a later start or a bond, until they end. Default: 10,000.
    pub max_queue: u64,
    /// Claims that one worker runs at once. With local models it is fewer. Default: 64.
    pub max_juries: usize,
    /// The reviews that may be kept before a stranger's draft is refused. 0 refuses them all.
    /// Default: 200.
    pub max_reviews: usize,
    /// The claims that a stranger's draft may have. Default: 300.
    pub max_review_claims: usize,
    /// How long a review is kept, unless its sender publishes it. Default: 7.
    pub review_days: NonZeroU16,
    /// How long a jury's verdict on a bonded claim can be appealed, up to 30 days. With 0 it is final
    /// at once. Default: 86,400, which is a day.
    pub appeal_window_seconds: u32,
    /// A cap on model tokens in a UTC day. Default: none.
    pub daily_tokens: Option<u64>,
    /// A cap on the budgets and gas that the operator pays in a UTC day. Default: none.
    pub daily_subsidy_mist: Option<u64>,
    /// Whether to answer 503, and not queue, while a model or the search is down. Default: `false`.
    pub refuse_in_bad_weather: bool,
    /// How long a silent worker keeps its claims. Default: 10.
    pub lease_seconds: u64,
    /// A webhook that hears of every claim.
    #[serde(rename = "webhook")]
    pub webhooks: Vec<WebhookEntry>,
    /// Private names, addresses and ranges that the operator's webhooks may reach.
    pub webhook_allow: Vec<String>,
    /// On Sui, lets visitors sign in with Google. Every visitor is shown both values.
    pub google: Option<Google>,
}

/// Every visitor is shown both values.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Google {
    /// The id of an OAuth client that may redirect to this server's `/account`.
    pub(crate) client_id: String,
    /// Enoki's public API key.
    pub(crate) enoki_public_key: String,
}

/// An address, or a range such as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Range(IpNet);

/// A webhook that hears of every claim.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookEntry {
    /// Where its messages go.
    url: String,
    /// The variable that holds its secret.
    secret_env: String,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    #[error("[server] {key}: {problem}")]
    Setting { key: &'static str, problem: String },
    #[error(transparent)]
    Database(#[from] openverdict_database::Error),
}

impl Default for Settings {
    fn default() -> Self {
        let limits = Limits::default();
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8420).into(),
            hosts: Vec::new(),
            public_url: None,
            cors_origins: Vec::new(),
            trusted_proxies: Vec::new(),
            operator_token_env: "OPENVERDICT_OPERATOR_TOKEN".into(),
            public_writes: None,
            rate_limit_per_minute: None,
            max_connections: const { NonZeroU32::new(10_000).unwrap() },
            max_connections_per_client: const { NonZeroU32::new(256).unwrap() },
            read_timeout_seconds: const { NonZeroU16::new(5).unwrap() },
            heartbeat_seconds: const { NonZeroU16::new(15).unwrap() },
            max_queue: limits.queue,
            max_juries: limits.juries,
            max_reviews: 200,
            max_review_claims: 300,
            review_days: const { NonZeroU16::new(7).unwrap() },
            appeal_window_seconds: 86_400,
            daily_tokens: limits.daily_tokens,
            daily_subsidy_mist: limits.daily_subsidy,
            refuse_in_bad_weather: limits.refuse_in_bad_weather,
            lease_seconds: limits.lease.as_secs(),
            webhooks: Vec::new(),
            webhook_allow: limits.webhook_allow,
            google: None,
        }
    }
}

impl Settings {
    pub(crate) fn appeal_window_ms(&self) -> u64 {
        u64::from(self.appeal_window_seconds) * 1_000
    }

    /// Checks the settings, and gives the service's share, with secrets from the environment.
    pub fn limits(&self) -> Result<Limits, SetupError> {
        self.validate()?;
        require((1..=100_000).contains(&self.max_juries), "max_juries", "give 1 to 100,000")?;
        require((1..=600).contains(&self.lease_seconds), "lease_seconds", "give 1 to 600")?;
        require(
            self.appeal_window_seconds <= 30 * 86_400,
            "appeal_window_seconds",
            "give at most 30 days",
        )?;
        Ok(Limits {
            queue: self.max_queue,
            juries: self.max_juries,
            daily_tokens: self.daily_tokens,
            daily_subsidy: self.daily_subsidy_mist,
            refuse_in_bad_weather: self.refuse_in_bad_weather,
            lease: Duration::from_secs(self.lease_seconds),
            webhooks: self.webhooks.iter().map(WebhookEntry::read).collect::<Result<_, _>>()?,
            webhook_allow: self.webhook_allow.clone(),
            ..Limits::default()
        })
    }

    /// An entry that could never match would lock its users out in silence.
    pub(crate) fn validate(&self) -> Result<(), SetupError> {
        let is_name = |host: &String| {
            matches!(url::Host::parse(host), Ok(url::Host::Domain(name)) if name.eq_ignore_ascii_case(host))
                && !host.contains('*')
        };
        let cure = "give each as a name alone, such as verdicts.example.org";
        require(self.hosts.iter().all(is_name), "hosts", cure)?;
        if let Some(Google { client_id, enoki_public_key }) = &self.google {
            let cure = "give a client_id that ends in .apps.googleusercontent.com";
            require(client_id.ends_with(".apps.googleusercontent.com"), "google", cure)?;
            let cure = "give a key that starts with enoki_public_, since every visitor is shown it";
            require(enoki_public_key.starts_with("enoki_public_"), "google", cure)?;
        }
        let is_origin = |origin: &String| {
            let as_sent = url::Url::parse(origin).map(|url| url.origin().ascii_serialization());
            as_sent.is_ok_and(|as_sent| as_sent == *origin)
        };
        let is_web = |origin: &String| is_origin(origin) && origin.starts_with("http");
        let cure = "give it in the form https://verdicts.example.org, with no path";
        require(self.public_url.iter().all(is_web), "public_url", cure)?;
        let cure = "give each as * or in the form https://example.org, with no path";
        require(self.cors_origins.iter().all(|it| it == "*" || is_origin(it)), "cors_origins", cure)
    }

    pub(crate) fn rate_limit(&self) -> u32 {
        self.rate_limit_per_minute.unwrap_or(10)
    }

    pub(crate) fn is_proxy(&self, address: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|range| range.0.contains(&address))
    }

    pub(crate) fn read_timeout(&self) -> Duration {
        Duration::from_secs(self.read_timeout_seconds.get().into())
    }
}

impl WebhookEntry {
    fn read(&self) -> Result<Webhook, SetupError> {
        let unfit = |problem| SetupError::Setting { key: "webhook", problem };
        // It is not quoted, in case the secret itself was written there.
        let unset = |_| unfit("secret_env must name a variable that is set".into());
        let secret = env::var(&self.secret_env).map_err(unset)?;
        Webhook::new(&self.url, secret.trim()).map_err(|cause| unfit(cause.to_string()))
    }
}

impl TryFrom<String> for Range {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let range = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        range.map(Self).map_err(|_| format!("{text:?} is not an address or a range of them"))
    }
}

pub(crate) fn require(holds: bool, key: &'static str, cure: &str) -> Result<(), SetupError> {
    holds.then_some(()).ok_or_else(|| SetupError::Setting { key, problem: cure.into() })
}
