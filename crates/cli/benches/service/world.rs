//! What a jury talks to, on loopback: a gateway of scripted jurors, a SearXNG and three sites.

use std::{
    collections::HashSet,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use axum::{
    Json, Router,
    extract::{Path, Query, State},
    response::Html,
    routing::{get, post},
};
use openverdict_protocol::{Hash, juror::Message, vote::Outcome};
use openverdict_trials::{SCRIPTED_MODELS, completion, scripted_reply};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpSocket, sync::watch, task::JoinSet};

use crate::pages;

/// Each address counts as a site.
const SITES: [&str; 3] = ["127.0.0.1", "127.0.0.2", "127.0.0.3"];
const BACKLOG: u32 = 4_096;
/// The prompt, the input, and four actions with their results.
const MESSAGES_BEFORE_THE_ANSWER: usize = 10;

/// Dropping it stops it.
pub(crate) struct World {
    shared: Arc<Shared>,
    _servers: JoinSet<std::io::Result<()>>,
}

struct Shared {
    sites: Vec<SocketAddr>,
    delay: Duration,
    page: fn(u64, u64) -> String,
    calls: AtomicU64,
    /// The runs that have asked for their answer while answers are held back.
    held: watch::Sender<Option<HashSet<Hash>>>,
    is_holding: watch::Sender<bool>,
}

impl World {
    /// Every call of a juror takes `delay`.
    pub(crate) fn start(delay: Duration) -> Result<Self> {
        Self::with_pages(delay, pages::html)
    }

    pub(crate) fn with_pages(delay: Duration, html: fn(u64, u64) -> String) -> Result<Self> {
        let mut listeners = Vec::new();
        for site in SITES {
            let socket = TcpSocket::new_v4()?;
            socket.set_nodelay(true)?;
            socket.bind(SocketAddr::new(site.parse()?, 0))?;
            listeners.push(socket.listen(BACKLOG)?);
        }
        let shared = Arc::new(Shared {
            sites: listeners.iter().map(|it| it.local_addr()).collect::<Result<_, _>>()?,
            delay,
            page: html,
            calls: AtomicU64::default(),
            held: watch::Sender::default(),
            is_holding: watch::Sender::default(),
        });
        let routes = Router::new()
            .route("/v1/chat/completions", post(reply))
            .route("/search", get(search))
            .route("/{claim}/{page}", get(page))
            .route("/tables/{claim}/{page}", get(table))
            .with_state(shared.clone());
        let servers = listeners.into_iter().map(|it| axum::serve(it, routes.clone()).into_future());
        Ok(Self { _servers: servers.collect(), shared })
    }

    pub(crate) fn configuration(&self) -> String {
        let address = self.shared.sites[0];
        let model = |(id, family): (&str, &str)| {
            format!(
                "[[model]]\nid = {id:?}\nfamily = {family:?}\nbase_url = \"http://{address}/v1\"\n"
            )
        };
        format!(
            "{}[search]\nprovider = \"searxng\"\nbase_url = \"http://{address}\"\n\
             [crawler]\nallow = {SITES:?}\n",
            SCRIPTED_MODELS.map(model).concat()
        )
    }

    pub(crate) fn table_url(&self, claim: usize, page: usize) -> String {
        format!("http://{}/tables/{claim}/{page}", self.shared.sites[0])
    }

    pub(crate) fn calls(&self) -> u64 {
        self.shared.calls.load(Ordering::Relaxed)
    }

    /// From now on no run gets its last reply.
    pub(crate) fn hold_answers(&self) {
        self.shared.held.send_replace(Some(HashSet::new()));
        self.shared.is_holding.send_replace(true);
    }

    pub(crate) async fn until_held(&self, runs: usize) {
        let mut held = self.shared.held.subscribe();
        _ = held.wait_for(|held| held.as_ref().is_some_and(|held| held.len() >= runs)).await;
    }

    pub(crate) fn release_answers(&self) {
        self.shared.is_holding.send_replace(false);
    }
}

#[derive(Deserialize)]
struct Chat {
    model: String,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Search {
    q: String,
}

async fn reply(State(shared): State<Arc<Shared>>, Json(chat): Json<Chat>) -> Json<Value> {
    let mut reply = completion(&chat.model, &scripted_reply(&chat.messages, Outcome::Yes));
    reply["id"] = format!("scripted-{}", shared.calls.fetch_add(1, Ordering::Relaxed)).into();
    if !shared.delay.is_zero() {
        tokio::time::sleep(shared.delay).await;
    }
    if chat.messages.len() >= MESSAGES_BEFORE_THE_ANSWER {
        let run = || Hash::of(&chat.messages[1].content);
        shared.held.send_if_modified(|held| held.as_mut().is_some_and(|held| held.insert(run())));
        _ = shared.is_holding.subscribe().wait_for(|is_holding| !is_holding).await;
    }
    Json(reply)
}

/// A scripted juror opens one hit of each site, and then the first hit of its second search.
async fn search(State(shared): State<Arc<Shared>>, Query(asked): Query<Search>) -> Json<Value> {
    let (claim, is_second) = (pages::number_in(&asked.q), asked.q.starts_with("doubts"));
    let hit = |rank: usize| {
        let (site, page) = if is_second { (2, 5 + rank) } else { (rank % 2, rank) };
        json!({
            "url": format!("http://{}/{}/{page}", shared.sites[site], claim.unwrap_or(0)),
            "title": format!("The Harrowgate ferries, part {page}"),
            "content": format!("{} The county's records tell of its licence and its first toll.", asked.q),
        })
    };
    Json(json!({ "results": (0..5).map(hit).collect::<Vec<_>>() }))
}

async fn page(
    State(shared): State<Arc<Shared>>,
    Path((claim, page)): Path<(u64, u64)>,
) -> Html<String> {
    Html((shared.page)(claim, page))
}

async fn table(Path((claim, page)): Path<(u64, u64)>) -> Html<String> {
    Html(tokio::task::block_in_place(|| pages::table(claim, page)))
}
