//! Collects all that a stranger can read from a server, and all that it logs.

use std::{
    io,
    sync::{Mutex, Once},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use openverdict_audit::case_file::unzip;
use openverdict_database::params;
use openverdict_protocol::{Hash, Id, juror::run_id};
use reqwest::Method;
use serde_json::{Value, json};
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::harness::Server;

const PAGES: [&str; 3] =
    ["/claims/{id}", "/claims/{id}/attempts/{attempt}", "/claims/{id}/sources/{hash}"];

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Each text, with where it came from. It is in lower case, and has lost its quotes, backslashes,
/// underscores and spaces, so that a mark reads the same in JSON, in escaped JSON and in a log.
pub(crate) struct Seen(Vec<(String, String)>);

struct Log;

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// From now on, for the whole process.
pub(crate) fn keep_logs() {
    static KEPT: Once = Once::new();
    KEPT.call_once(|| {
        let ours =
            Targets::new().with_default(Level::INFO).with_target("openverdict", Level::TRACE);
        let lines = tracing_subscriber::fmt::layer().json().with_writer(|| Log);
        tracing_subscriber::registry().with(lines).with(ours).init();
    });
}

/// Calls a claim's pages and every GET route of the API, with every id that the stores hold.
pub(crate) async fn everywhere(server: &Server, id: Id) -> Seen {
    let mut seen = Seen(Vec::new());
    let mut document = server.get("/api/openapi.json").await.ok();
    for pattern in PAGES {
        let names = pattern.split(['{', '}']).skip(1).step_by(2);
        let parameters: Vec<_> = names.map(|name| json!({ "name": name, "in": "path" })).collect();
        document["paths"][pattern] = json!({ "get": { "parameters": parameters } });
    }
    for (pattern, item) in document["paths"].as_object().unwrap() {
        let Some(operation) = item.get("get") else { continue };
        // No scripted model is on GonkaRouter, so there is no receipt to pass on.
        let mut has_answered = pattern.starts_with("/api/gateway-receipts");
        // A wallet's routes answer only on Sui, and know nothing of claims.
        has_answered |= pattern.starts_with("/api/wallet");
        // A review has a ledger of its own, and shows only verdicts.
        has_answered |= pattern.starts_with("/api/reviews");
        for path in paths(server, id, pattern, operation).await {
            let (status, bytes) = read(server, &path).await;
            assert!(status < 500, "{path} answered {status}");
            has_answered |= status == 200;
            seen.add(&path, &bytes);
        }
        assert!(has_answered, "{pattern} was not given what it needs");
    }
    let log = LOG.lock().unwrap().clone();
    seen.add_text("the log", &log);
    assert!(seen.places(&id.to_string()).contains(&"the log"), "the log is not being kept");
    seen
}

impl Seen {
    pub(crate) fn places(&self, mark: &str) -> Vec<&str> {
        self.0.iter().filter(|(_, text)| text.contains(mark)).map(|(place, _)| &place[..]).collect()
    }

    fn add(&mut self, place: &str, bytes: &[u8]) {
        if let Ok(files) = unzip(bytes) {
            return files.values().for_each(|file| self.add(place, file));
        }
        self.add_text(place, bytes);
        if let Ok(json) = serde_json::from_slice(bytes) {
            self.add_encoded(place, &json);
        }
    }

    /// Base64 may hold text, or a key's bare bytes.
    fn add_encoded(&mut self, place: &str, json: &Value) {
        match json {
            Value::String(text) => {
                let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                self.add_text(place, &bytes);
                self.add_text(place, hex.as_bytes());
            }
            Value::Array(items) => items.iter().for_each(|it| self.add_encoded(place, it)),
            Value::Object(fields) => fields.values().for_each(|it| self.add_encoded(place, it)),
            _ => {}
        }
    }

    fn add_text(&mut self, place: &str, bytes: &[u8]) {
        let kept = bytes.iter().filter(|byte| !matches!(byte, b'"' | b'\\' | b'_' | b' '));
        let plain = |byte: &u8| if *byte == b'}' { b',' } else { byte.to_ascii_lowercase() };
        // The prompts' worked ballot is public. No marked ballot has its confidence.
        let text = String::from_utf8_lossy(&kept.map(plain).collect::<Vec<_>>())
            .replace("outcome:unsure,confidencebps:5000,", "");
        self.0.push((place.into(), text));
    }
}

/// A parameter that is not known here fails the test, so that no new route goes unsearched.
async fn paths(server: &Server, id: Id, pattern: &str, operation: &Value) -> Vec<String> {
    let (ledger, database) = (&server.court.stores.ledger, &server.court.database);
    let verification = ledger.verification(id).await.unwrap();
    let seats = verification.attempts.iter().flat_map(|attempt| {
        let seats =
            attempt.rounds.iter().flat_map(|it| it.seats.iter().map(|seat| (it.phase, seat)));
        seats.map(|(phase, seat)| (seat, run_id(attempt.attempt_id, seat.id, phase)))
    });
    let (mut paths, mut queries) = (vec![pattern.to_owned()], vec![String::new()]);
    for parameter in operation["parameters"].as_array().into_iter().flatten() {
        let name = parameter["name"].as_str().unwrap();
        let values: Vec<String> = match name {
            "id" if pattern.starts_with("/api/agents") => {
                seats.clone().map(|(seat, _)| seat.agent.agent_profile_id.to_string()).collect()
            }
            "id" | "prefix" => vec![id.to_string()],
            "run" => seats.clone().map(|(_, run)| run.to_string()).collect(),
            "owner" | "address" => {
                seats.clone().map(|(seat, _)| seat.agent.profile.owner.to_string()).collect()
            }
            "hash" => {
                let all = database.read(|tx| tx.all("SELECT hash FROM blobs", params![])).unwrap();
                all.into_iter().map(|(hash,)| Hash(hash).to_string()).collect()
            }
            "attempt" | "verify" | "snapshot" => vec!["1".into()],
            // These only narrow an answer.
            "from" | "limit" | "before" | "state" | "q" | "contentHash" | "head"
            | "Last-Event-ID" => {
                continue;
            }
            _ => panic!("{pattern} has the parameter {name}; say here what to try"),
        };
        if parameter["in"] == "path" {
            let fill = |path: &String| {
                values.iter().map(|it| path.replace(&format!("{{{name}}}"), it)).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(fill).collect();
        } else {
            queries.extend(values.iter().map(|value| format!("?{name}={value}")));
        }
    }
    paths
        .iter()
        .flat_map(|path| queries.iter().map(move |query| format!("{path}{query}")))
        .collect()
}

/// A stream is read up to the event that its snapshot ends with.
async fn read(server: &Server, path: &str) -> (u16, Vec<u8>) {
    let mut response = server.request(Method::GET, path).send().await.unwrap();
    let status = response.status().as_u16();
    if response.headers().get("content-type").is_none_or(|it| it != "text/event-stream") {
        return (status, response.bytes().await.unwrap().into());
    }
    let snapshot = server.get(&format!("{path}?snapshot=1")).await.ok();
    let mut bytes = Vec::new();
    let ends = |bytes: &[u8]| bytes.windows(3).filter(|it| it == b"}\n\n").count();
    while ends(&bytes) < snapshot["events"].as_array().unwrap().len() {
        bytes.extend(response.chunk().await.unwrap().expect("the stream has every event"));
    }
    (status, bytes)
}
