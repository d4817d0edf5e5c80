//! A simulator of Seal's key servers, for tests.
//!
//! Each server answers `/v1/fetch_key` on loopback and checks a request as a real one does. Where
//! that one has a Sui node run `seal_approve`, this one plays the policy itself. It knows only
//! Ed25519 users, no package names and no upgrades, and its master keys are no secret.

mod checks;
mod policy;
mod refusal;
mod server;

use std::sync::Arc;

use openverdict_key_servers::KeyServer;
use openverdict_protocol::{Id, time::Clock};
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinSet};

use crate::server::Server;

/// The servers stop listening when this is dropped.
pub struct SealSimulator {
    servers: Vec<(KeyServer, Arc<Server>)>,
    _listening: JoinSet<std::io::Result<()>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answers 503, as a server does whose Sui node is down or stale.
    Refuse,
    /// Takes the request and never answers.
    Hang,
    /// Issues a well-formed key from another master key.
    Lie,
}

impl SealSimulator {
    /// A server's id and key depend only on its place in the list.
    pub async fn start(count: usize, package: Id, clock: Arc<dyn Clock>) -> Self {
        let (mut servers, mut listening) = (Vec::new(), JoinSet::new());
        for index in 0..count {
            let listener = TcpListener::bind("127.0.0.1:0").await.expect("loopback has a port");
            let url = format!("http://{}", listener.local_addr().expect("it is bound"));
            let object_id = Id::of_label(&format!("simulated-key-server:{index}"));
            let server = Arc::new(Server::new(object_id, package, clock.clone()));
            listening.spawn(axum::serve(listener, server.clone().router()).into_future());
            servers.push((
                KeyServer { object_id, url, public_key: server.public_key(), api_key: None },
                server,
            ));
        }
        Self { servers, _listening: listening }
    }

    pub fn servers(&self) -> Vec<KeyServer> {
        self.servers.iter().map(|(listed, _)| listed.clone()).collect()
    }

    /// Applies to every later request to that server. `None` heals it.
    pub fn set_fault(&self, server: usize, fault: Option<Fault>) {
        self.servers[server].1.state().fault = fault;
    }

    /// From now on that server answers only requests with this header, as mainnet's committee does.
    pub fn require_api_key(&self, server: usize, header: &str, key: &str) {
        self.servers[server].1.state().api_key = Some((header.into(), key.into()));
    }

    /// The bodies that the server has been sent, oldest first.
    pub fn requests(&self, server: usize) -> Vec<Value> {
        self.servers[server].1.state().requests.clone()
    }
}
