//! Standard Webhooks. A message is stored with the change that it tells of, and sent at least once.

use std::{fmt, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use openverdict_database::{Tx, params};
use openverdict_engine::Keys;
use openverdict_protocol::{
    Hash, Id,
    seal::{self, Iv},
};
use openverdict_sources::Crawler;
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP};
use tokio::task::JoinSet;

use crate::{Error, Service, service};

const MAX_URL_BYTES: usize = 2_048;
const SECRET_BYTES: std::ops::RangeInclusive<usize> = 24..=64;
const LOOKUP_LIMIT: Duration = Duration::from_secs(3);
const SEALED_AS: &str = "webhook";
/// No secret is this long, so the byte of its length has room for a flag.
const PUBLIC: u8 = 0x80;

/// An endpoint and its signing secret.
#[derive(Clone)]
pub struct Webhook {
    url: url::Url,
    secret: Vec<u8>,
    /// A stranger chose it, so the allow-list is not for it.
    pub(crate) is_public: bool,
}

/// A change in a claim's state.
pub(crate) struct Message {
    /// Tells it from the claim's other changes.
    pub(crate) number: u64,
    pub(crate) body: String,
}

impl Webhook {
    /// `secret` is `whsec_` and the base64 of 24 to 64 random bytes.
    pub fn new(url: &str, secret: &str) -> Result<Self, Error> {
        let is_fit = |url: &url::Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str().len() <= MAX_URL_BYTES
                && url.username().is_empty()
                && url.password().is_none()
        };
        let url = url::Url::parse(url).ok().filter(is_fit).ok_or_else(|| {
            let cure = "give an http or https URL of at most 2,048 characters, with no user name";
            Error::invalid("webhook.url", cure)
        })?;
        let secret = secret.strip_prefix("whsec_").and_then(|it| BASE64_STANDARD.decode(it).ok());
        let secret = secret.filter(|it| SECRET_BYTES.contains(&it.len())).ok_or_else(|| {
            Error::invalid("webhook.secret", "give whsec_ and the base64 of 24 to 64 bytes")
        })?;
        Ok(Self { url, secret, is_public: false })
    }

    /// The secret's length in one byte, the secret, and the URL.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let first = self.secret.len() as u8 | if self.is_public { PUBLIC } else { 0 };
        [&[first], &self.secret[..], self.url.as_str().as_bytes()].concat()
    }

    /// As it is stored: a copy of the database shows neither part.
    pub(crate) fn seal(&self, keys: &Keys) -> Vec<u8> {
        let (key, plaintext) = (keys.webhooks(), self.to_bytes());
        let iv = Iv::derive(&key, Hash::of(&plaintext));
        [&iv.0[..], &seal::encrypt(&key, iv, SEALED_AS, &plaintext)].concat()
    }

    fn unseal(sealed: &[u8], keys: &Keys) -> Option<Self> {
        let (iv, ciphertext) = sealed.split_first_chunk()?;
        let plaintext = seal::decrypt(&keys.webhooks(), Iv(*iv), SEALED_AS, ciphertext).ok()?;
        let (first, rest) = plaintext.split_first()?;
        let (secret, url) = rest.split_at_checked(usize::from(first & !PUBLIC))?;
        let url = str::from_utf8(url).ok()?.parse().ok()?;
        Some(Self { url, secret: secret.into(), is_public: first & PUBLIC != 0 })
    }

    fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

/// A URL's path may hold a token too.
impl fmt::Debug for Webhook {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Webhook").field("host", &self.host()).finish_non_exhaustive()
    }
}

impl Service {
    /// Tells a submitter at once what the guard would do. Each delivery is checked again.
    pub(crate) async fn check_webhook(&self, webhook: &Webhook) -> Result<(), Error> {
        let lookup = self.crawler_for(webhook).addresses(webhook.url.as_str());
        match tokio::time::timeout(LOOKUP_LIMIT, lookup).await {
            Ok(found) => found.map(drop).map_err(|cause| Error::invalid("webhook.url", cause)),
            Err(_) => Err(Error::invalid("webhook.url", "its host was not found in time")),
        }
    }

    fn crawler_for(&self, webhook: &Webhook) -> &Crawler {
        if webhook.is_public { &self.shared.public_crawler } else { &self.shared.own_crawler }
    }

    /// Stores each of `messages` for each webhook that hears of the claim.
    pub(crate) fn post(&self, tx: &Tx, id: Id, messages: &[Message]) -> Result<(), Error> {
        if messages.is_empty() {
            return Ok(());
        }
        let query = "SELECT webhook FROM duties WHERE verification_id = ?1 AND webhook IS NOT NULL";
        let own = tx.optional::<(Vec<u8>,)>(query, params![id.0])?.map(|(sealed,)| sealed);
        let keys = &self.stores.keys;
        let own = own.map(|it| (Webhook::unseal(&it, keys).is_some_and(|it| it.is_public), it));
        let configured = self.limits.webhooks.iter().map(|it| (false, it.seal(keys)));
        let webhooks: Vec<_> = configured.chain(own).collect();
        for ((is_public, webhook), message) in
            webhooks.iter().flat_map(|it| std::iter::repeat(it).zip(messages))
        {
            let hash = Hash::of_parts(&[&id.0, &message.number.to_be_bytes(), webhook]).to_string();
            tx.execute(
                "INSERT INTO deliveries VALUES (?1, ?2, ?3, 0, ?4, ?5) ON CONFLICT (id) DO NOTHING",
                params![
                    format!("msg_{}", &hash[2..34]),
                    webhook,
                    message.body,
                    self.now_ms(),
                    *is_public
                ],
            )?;
        }
        Ok(())
    }
}

const PERIOD: Duration = Duration::from_millis(500);
const AT_ONCE: usize = 64;
/// Longer than the crawler waits for an answer. If its sender dies, a message is due again then.
const SENDING_MS: u64 = 45_000;
const GONE: u16 = 410;

struct Delivery {
    id: String,
    webhook: Vec<u8>,
    body: String,
    tries: usize,
}

/// Sends stored messages through the crawler's address guard, until each gets a 2xx.
impl Service {
    /// Strangers' webhooks have a loop of their own, so that silent ones hold up only each other.
    pub(crate) async fn keep_delivering(self, is_public: bool) {
        let is_due = &self.shared.delivery_is_due[usize::from(is_public)];
        let mut pace = self.pace("webhooks", PERIOD).or_on(is_due);
        let mut sending = JoinSet::new();
        loop {
            while sending.try_join_next().is_some() {}
            if sending.len() == AT_ONCE {
                sending.join_next().await;
            }
            let room = AT_ONCE - sending.len();
            let taken = self.take_deliveries(is_public, room).map(|due| {
                if due.len() == room {
                    is_due.notify_one();
                }
                due.into_iter().for_each(|it| _ = sending.spawn(self.clone().deliver(it)));
            });
            pace.after(taken).await;
        }
    }

    fn take_deliveries(&self, is_public: bool, limit: usize) -> Result<Vec<Delivery>, Error> {
        let now_ms = self.now_ms();
        let any = "SELECT 1 FROM deliveries WHERE is_public = ?2 AND due_at_ms <= ?1 LIMIT 1";
        if self.database.read(|tx| tx.optional::<(u8,)>(any, params![now_ms, is_public]))?.is_none()
        {
            return Ok(Vec::new());
        }
        let rows = self.database.write(|tx| {
            tx.lock("deliveries")?;
            tx.all(
                "UPDATE deliveries SET due_at_ms = ?2, tries = tries + 1 WHERE id IN
                 (SELECT id FROM deliveries WHERE is_public = ?4 AND due_at_ms <= ?1
                  ORDER BY due_at_ms LIMIT ?3)
                 RETURNING id, webhook, body, tries",
                params![now_ms, now_ms + SENDING_MS, limit, is_public],
            )
        })?;
        let delivery = |(id, webhook, body, tries)| Delivery { id, webhook, body, tries };
        Ok(rows.into_iter().map(delivery).collect())
    }

    async fn deliver(self, delivery: Delivery) {
        let Delivery { id, webhook, body, tries } = delivery;
        let webhook = Webhook::unseal(&webhook, &self.stores.keys);
        let answer = match &webhook {
            Some(webhook) => self.send(webhook, &id, body).await,
            None => Err("its endpoint cannot be read".into()),
        };
        let (result, wait) = match (&answer, self.limits.webhook_retries.get(tries - 1)) {
            (Ok(200..=299), _) => ("delivered", None),
            (Ok(GONE), _) | (_, None) => ("dropped", None),
            (_, Some(wait)) => ("failed", Some(service::jitter(*wait))),
        };
        if result != "delivered" {
            let cause = answer.map_or_else(|cause| cause, |status| format!("HTTP {status}"));
            let host = webhook.as_ref().map(Webhook::host);
            tracing::warn!(message_id = id, host, tries, cause, result, "a webhook failed");
        }
        let noted = self.database.write(|tx| match wait {
            Some(wait) => tx.execute(
                "UPDATE deliveries SET due_at_ms = ?2 WHERE id = ?1",
                params![id, self.now_ms() + service::millis(wait)],
            ),
            None => tx.execute("DELETE FROM deliveries WHERE id = ?1", params![id]),
        });
        self.metrics.count_delivery(result);
        if let Err(error) = noted {
            tracing::warn!(message_id = id, %error, "a webhook will be sent again");
        }
    }

    async fn send(&self, webhook: &Webhook, id: &str, body: String) -> Result<u16, String> {
        let seconds = (self.now_ms() / 1_000) as i64;
        let signature = standardwebhooks::Webhook::from_bytes(webhook.secret.clone())
            .and_then(|signer| signer.sign(id, seconds, body.as_bytes()))
            .map_err(|error| error.to_string())?;
        let headers = [
            ("content-type", "application/json"),
            (HEADER_WEBHOOK_ID, id),
            (HEADER_WEBHOOK_TIMESTAMP, &seconds.to_string()),
            (HEADER_WEBHOOK_SIGNATURE, &signature),
        ];
        let sent = self.crawler_for(webhook).post(webhook.url.as_str(), &headers, body).await;
        sent.map_err(|error| error.to_string())
    }
}
