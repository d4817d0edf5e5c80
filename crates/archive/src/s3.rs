//! Blobs in an S3 bucket. The database lists them, so a bucket that is misnamed or has lost one is
//! never taken to mean that the blob was not stored.

use std::{collections::BTreeMap, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use openverdict_database::{Database, params};
use openverdict_net::{Backoff, ReadError, read_body, root_cause};
use openverdict_protocol::Hash;
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};

use crate::{Archive, EmbeddedArchive, Error, embedded::Stored};

const SIGNED_FOR: Duration = Duration::from_secs(15 * 60);
const REQUEST_LIMIT: Duration = Duration::from_secs(60);
const BACKOFF: Backoff = Backoff::new(100, 5, 500);
const RETRIES: u32 = 2;
const UPLOADS_AT_ONCE: usize = 8;
const MAX_REFUSAL_BYTES: usize = 4_096;

/// It has no `Debug`, because of the secret.
#[derive(Clone)]
pub struct S3Settings {
    pub endpoint: String,
    pub region: String,
    pub bucket: String,
    /// What each object's name starts with. The rest is the blob's hash in hex.
    pub prefix: String,
    /// Whether the bucket is named in the path, not in the host.
    pub path_style: bool,
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: Option<String>,
}

/// Blobs that the database held before it had a bucket are still read from there.
pub struct S3Archive {
    index: EmbeddedArchive,
    database: Database,
    client: Client,
    bucket: Bucket,
    prefix: String,
    credentials: Credentials,
}

impl S3Archive {
    /// Nothing is sent yet.
    pub fn open(settings: S3Settings, database: Database) -> Result<Self, Error> {
        let S3Settings { endpoint, region, bucket, prefix, path_style, .. } = settings;
        let unusable = |why: &str| Error::Unavailable(why.into());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let is_name = |name: &str| name.chars().all(is_plain) && !name.starts_with('.');
        if bucket.is_empty() || !is_name(&bucket) || !prefix.split('/').all(is_name) {
            return Err(unusable(
                "an S3 bucket and each folder of its prefix are named with letters, digits, `-`, `_` and `.`",
            ));
        }
        let style = if path_style { UrlStyle::Path } else { UrlStyle::VirtualHost };
        let is_bare = |url: &Url| url.username().is_empty() && url.password().is_none();
        let endpoint = Url::parse(&endpoint).ok().filter(is_bare);
        let bucket = endpoint.and_then(|url| Bucket::new(url, style, bucket, region).ok());
        let bucket = bucket.ok_or_else(|| {
            unusable("the S3 endpoint must be an http or https address with no user; one that is an IP address needs path_style")
        })?;
        let (id, secret) = (settings.access_key_id, settings.secret_access_key);
        let credentials = match settings.session_token {
            Some(token) => Credentials::new_with_token(id, secret, token),
            None => Credentials::new(id, secret),
        };
        let client = openverdict_net::client().no_gzip().timeout(REQUEST_LIMIT);
        let (client, index) =
            (client.build().map_err(lost)?, EmbeddedArchive::open(database.clone())?);
        Ok(Self { index, database, client, bucket, prefix, credentials })
    }

    async fn upload(&self, hash: Hash, bytes: &[u8]) -> Result<(), Error> {
        let name = self.name(hash);
        let url = self.bucket.put_object(Some(&self.credentials), &name).sign(SIGNED_FOR);
        // An empty body has no length unless it is given one, and S3 requires it.
        let put = || self.client.put(url.clone()).header("content-length", bytes.len());
        self.send(|| put().body(bytes.to_vec()), 0).await.map(drop)
    }

    fn name(&self, hash: Hash) -> String {
        format!("{}{}", self.prefix, hash.to_string().trim_start_matches("0x"))
    }

    /// The body of a successful answer, or none if it has more than `limit` bytes.
    async fn send(
        &self,
        request: impl Fn() -> RequestBuilder,
        limit: usize,
    ) -> Result<Vec<u8>, Error> {
        let exchange = async || {
            let response = request().send().await.map_err(|error| (lost(error), true))?;
            let status = response.status();
            if !status.is_success() {
                let body = read_body(response, MAX_REFUSAL_BYTES).await.unwrap_or_default();
                let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
                return Err((self.refusal(status, &body), may_pass));
            }
            match read_body(response, limit).await {
                Err(ReadError::Failed(error)) => Err((lost(error), true)),
                body => Ok(body.unwrap_or_default()),
            }
        };
        BACKOFF
            .retry(RETRIES, exchange, |(_, may_pass)| *may_pass)
            .await
            .map_err(|(error, _)| error)
    }

    /// Only the error's code is quoted: the rest may repeat the signed request.
    fn refusal(&self, status: StatusCode, body: &[u8]) -> Error {
        let body = String::from_utf8_lossy(body);
        let code = body.split_once("<Code>").map_or("", |(_, rest)| rest);
        let code: String = code.chars().take_while(char::is_ascii_alphanumeric).take(64).collect();
        let (bucket, status) = (self.bucket.name(), status.as_u16());
        Error::Unavailable(
            format!("the S3 bucket {bucket} answered HTTP {status} {code}").trim().into(),
        )
    }
}

#[async_trait::async_trait]
impl Archive for S3Archive {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), Error> {
        let hashed: BTreeMap<_, _> = blobs.iter().map(|bytes| (Hash::of(bytes), *bytes)).collect();
        let uploads: Vec<_> =
            hashed.iter().map(|(hash, bytes)| self.upload(*hash, bytes)).collect();
        stream::iter(uploads).buffer_unordered(UPLOADS_AT_ONCE).try_collect::<()>().await?;
        self.database.write(|tx| {
            for (hash, bytes) in hashed {
                let list = "INSERT INTO blobs_in_s3 VALUES (?1, ?2) ON CONFLICT DO NOTHING";
                tx.execute(list, params![hash.0, bytes.len()])?;
            }
            Ok(())
        })
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, Error> {
        let size = match self.index.find(hash)? {
            Stored::Here(bytes) => return Ok(bytes),
            Stored::InS3 { size } => size,
        };
        let name = self.name(hash);
        let url = self.bucket.get_object(Some(&self.credentials), &name).sign(SIGNED_FOR);
        let bytes = self.send(|| self.client.get(url.clone()), size).await?;
        if Hash::of(&bytes) == hash { Ok(bytes) } else { Err(Error::Damaged(hash)) }
    }
}

fn lost(error: reqwest::Error) -> Error {
    Error::Unavailable(format!("S3 cannot be reached ({})", root_cause(&error)))
}
