//! The configured witnesses, over HTTP.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use anyhow::Result;
use openverdict_ledger::{Ledger, Witness, WitnessReply};
use openverdict_net::{read_body, root_cause};
use openverdict_protocol::{
    log::{AddCheckpoint, VerifierKey},
    text::head,
};
use reqwest::{Client, StatusCode, Url};

use crate::{config::Config, progress::Reporter};

/// An export waits for its witnesses.
const PATIENCE: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: usize = 64 << 10;

struct Remote {
    key: VerifierKey,
    url: Url,
    client: Client,
}

pub(crate) fn configured(config: &Config) -> Result<Vec<Arc<dyn Witness>>> {
    let mut witnesses: Vec<Arc<dyn Witness>> = Vec::new();
    for entry in &config.witnesses {
        let (key, name) = (entry.key.clone(), entry.key.name());
        let url = Url::parse(&format!("{}/add-checkpoint", entry.url.trim_end_matches('/')));
        let url = url.ok().filter(|it| ["http", "https"].contains(&it.scheme()));
        let url = url.ok_or_else(|| {
            bad_input!("in [[witness]], the url of {name} is not an http or https URL")
        })?;
        if !key.is_witness() {
            return Err(bad_input!("in [[witness]], {name} is the key of a log"));
        } else if witnesses.iter().any(|it| it.key().key() == key.key()) {
            return Err(bad_input!("in [[witness]], {name} is listed twice"));
        }
        witnesses.push(Arc::new(Remote {
            key,
            url,
            client: openverdict_net::client().timeout(PATIENCE).build()?,
        }));
    }
    Ok(witnesses)
}

/// Has new entries cosigned for as long as `ledger` is open, and warns of each new trouble.
pub(crate) async fn follow(ledger: Weak<dyn Ledger>, reporter: Reporter) {
    while let Some(ledger) = ledger.upgrade() {
        if let Some(log) = ledger.log() {
            log.cosign().await;
        }
        warn(ledger.as_ref(), &reporter);
        drop(ledger);
        tokio::time::sleep(INTERVAL).await;
    }
}

pub(crate) fn warn(ledger: &dyn Ledger, reporter: &Reporter) {
    ledger.log().iter().flat_map(|log| log.new_troubles()).for_each(|it| reporter.warn(&it));
}

#[async_trait::async_trait]
impl Witness for Remote {
    fn key(&self) -> &VerifierKey {
        &self.key
    }

    async fn add_checkpoint(&self, request: &AddCheckpoint) -> Result<WitnessReply, String> {
        let sent = self.client.post(self.url.clone()).body(request.to_string()).send().await;
        let response = sent.map_err(|error| root_cause(&error))?;
        let status = response.status();
        let body = read_body(response, MAX_REPLY_BYTES).await.map_err(|error| error.to_string())?;
        let body = String::from_utf8_lossy(&body);
        match (status, body.trim().parse()) {
            (StatusCode::OK, _) => Ok(WitnessReply::Cosigned(body.into())),
            (StatusCode::CONFLICT, Ok(size)) => Ok(WitnessReply::Conflict(size)),
            _ => Err(format!("it answered {status}: {}", head(body.trim(), 200))),
        }
    }
}
