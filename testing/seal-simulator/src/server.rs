//! One simulated key server.

use std::sync::{Arc, Mutex, MutexGuard};

use axum::{
    Json, Router,
    extract::{self, DefaultBodyLimit},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_protocol::{Hash, Id, time::Clock};
use openverdict_seal::{FullIdentity, MasterKey};
use serde_json::{Value, json};

use crate::{
    Fault,
    checks::{Granted, Request, check_headers},
    refusal::Refusal,
};

const MAX_REQUEST_BYTES: usize = 180 * 1024;
/// `@mysten/seal` refuses a reply that names no version, or one below 0.4.1.
const VERSION_HEADER: (&str, &str) = ("X-KeyServer-Version", "0.6.0");

pub(crate) struct Server {
    master_key: MasterKey,
    package: Id,
    clock: Arc<dyn Clock>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) fault: Option<Fault>,
    pub(crate) api_key: Option<(String, String)>,
    pub(crate) requests: Vec<Value>,
}

impl Server {
    pub(crate) fn new(object_id: Id, package: Id, clock: Arc<dyn Clock>) -> Self {
        Self { master_key: MasterKey::new(&object_id.0), package, clock, state: Mutex::default() }
    }

    pub(crate) fn public_key(&self) -> Vec<u8> {
        self.master_key.public_key().to_bytes().to_vec()
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics with the lock")
    }

    pub(crate) fn router(self: Arc<Self>) -> Router {
        Router::new()
            .route("/v1/fetch_key", post(fetch_key))
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .with_state(self)
    }

    fn answer(&self, key: &MasterKey, headers: &HeaderMap, body: Value) -> Result<Value, Refusal> {
        check_headers(headers)?;
        let request: Request = serde_json::from_value(body).map_err(|_| Refusal::Encoding)?;
        let Granted { identities, transport_key } =
            request.check(self.package, self.clock.now_ms())?;
        let mut keys = Vec::new();
        for identity in identities {
            let entropy = Hash::of_parts(&[&transport_key, &identity]).0;
            let issued = key
                .issue(FullIdentity::new(&self.package.0, &identity), &transport_key, &entropy)
                .map_err(|_| Refusal::Encoding)?;
            let label = [&self.package.0[..], &identity].concat();
            let issued = issued.map(|point| BASE64_STANDARD.encode(point));
            keys.push(json!({ "id": label, "encrypted_key": issued }));
        }
        Ok(json!({ "decryption_keys": keys }))
    }
}

async fn fetch_key(
    extract::State(server): extract::State<Arc<Server>>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let api_key = server.state().api_key.clone();
    if api_key.is_some_and(|(name, key)| headers.get(name).is_none_or(|sent| *sent != key)) {
        return (StatusCode::UNAUTHORIZED, "no valid API key").into_response();
    }
    server.state().requests.push(body.clone());
    let fault = server.state().fault;
    let answer = match fault {
        None => server.answer(&server.master_key, &headers, body),
        Some(Fault::Refuse) => Err(Refusal::Fault),
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::Lie) => server.answer(&MasterKey::new(&[0; 32]), &headers, body),
    };
    ([VERSION_HEADER], answer.map(Json)).into_response()
}
