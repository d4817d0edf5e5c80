//! A simulator of a Sui node, for tests: the real gRPC services on loopback, over the Rust rules.
//!
//! It runs no Move. What is published behaves as OpenVerdict's packages should. It checks what a
//! validator checks of a transaction, but its gas charges are invented, its only coin is SUI, and it
//! renders no JSON. An epoch lasts a day of the given clock.

mod checks;
mod door;
mod execution;
mod faults;
mod node;
mod objects;
pub mod package;
mod rpc;
mod wallet;
mod world;

use std::sync::Arc;

use openverdict_protocol::{Id, time::Clock};
use sui_sdk_types::{Address, ExecutionStatus, Jwk, JwkId, Transaction, UserSignature};
use tokio::sync::watch;

pub use faults::{Fault, UNTIL_HEALED};
use node::{Node, SharedNode};
use rpc::Port;

/// A network with one full node and one archival service. Both stop when it is dropped.
pub struct SuiSimulator {
    node: SharedNode,
    url: String,
    archival_url: String,
    _running: watch::Sender<()>,
}

/// A transaction that has effects, whether it succeeded or not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Executed {
    pub transaction: Transaction,
    pub signatures: Vec<UserSignature>,
    pub success: bool,
    pub status: ExecutionStatus,
    /// The functions of `relay` that its commands name, in order.
    pub functions: Vec<String>,
    /// What the gas owner paid, less the storage rebate.
    pub gas_mist: i64,
}

impl SuiSimulator {
    /// Serves on the caller's runtime, so `clock` may follow that runtime's time.
    pub async fn start(clock: Arc<dyn Clock>) -> Self {
        let node = SharedNode::new(Node::new(clock));
        let running = watch::Sender::new(());
        Self {
            url: rpc::serve(node.clone(), Port::FullNode, running.subscribe()),
            archival_url: rpc::serve(node.clone(), Port::Archive, running.subscribe()),
            node,
            _running: running,
        }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Serves only the ledger service, and never prunes.
    pub fn archival_url(&self) -> &str {
        &self.archival_url
    }

    /// Gives `address` one new coin.
    pub fn fund(&self, address: Id, mist: u64) {
        self.node.lock().world.mint(Address::new(address.0), mist);
    }

    /// Adds to the balance that `address` has outside any coin, as a wallet's transfer does by default.
    pub fn fund_address_balance(&self, address: Id, mist: u64) {
        self.node.lock().world.deposit(Address::new(address.0), mist);
    }

    /// From now on the full node answers only requests with this header.
    pub fn require_token(&self, header: &'static str, value: &str) {
        self.node.lock().door.token = Some((header, value.into()));
    }

    /// From now on the full node takes so many requests in any 30 s of tokio's time.
    pub fn limit_requests(&self, limit: usize) {
        self.node.lock().door.limit = Some(limit);
    }

    /// How many requests the full node has been sent, and how many of them were over its limit.
    pub fn requests(&self) -> (usize, usize) {
        let door = &self.node.lock().door;
        (door.requests, door.limited)
    }

    /// It then takes zkLogin proofs under the real networks' key, not the one for development.
    pub fn pose_as_testnet(&self) {
        self.node.lock().world.is_testnet = true;
    }

    /// Makes an OpenID provider's RSA key known to the validators, in place of any of that name.
    pub fn accept_provider_key(&self, issuer: &str, key_id: &str, modulus: &str) {
        let name = JwkId { iss: issuer.into(), kid: key_id.into() };
        let key =
            Jwk { kty: "RSA".into(), e: "AQAB".into(), n: modulus.into(), alg: "RS256".into() };
        self.node.lock().world.accept_provider_key(name, key);
    }

    /// In coins and in its address balance.
    pub fn balance(&self, address: Id) -> u64 {
        self.node.lock().world.balance(Address::new(address.0))
    }

    /// Oldest first, pruned ones too.
    pub fn transactions(&self) -> Vec<Executed> {
        self.node.lock().log.iter().map(|finalized| finalized.summary()).collect()
    }

    /// How many transactions were rejected for using an owned object's version that another had
    /// locked, whether or not that one had been executed yet.
    pub fn equivocations(&self) -> usize {
        self.node.lock().locks.equivocations()
    }

    /// The full node forgets all transactions so far, and the object versions that they replaced.
    pub fn prune(&self) {
        self.node.lock().prune();
    }

    pub fn inject(&self, fault: Fault) {
        let node = &mut *self.node.lock();
        node.faults.inject(fault, &node.world);
    }

    /// Clears every fault. Held transactions land.
    pub fn heal(&self) {
        self.node.lock().heal();
    }
}
