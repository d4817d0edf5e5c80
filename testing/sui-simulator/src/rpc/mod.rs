//! The gRPC services, and what all their requests and answers share.

mod execution;
mod ledger;
mod render;
mod state;

use std::{fmt::Display, net::Ipv4Addr, str::FromStr};

use sui_rpc::{
    field::{FieldMask, FieldMaskTree, FieldMaskUtil, MessageFields},
    headers,
    proto::sui::rpc::v2::{
        ledger_service_server::LedgerServiceServer, state_service_server::StateServiceServer,
        transaction_execution_service_server::TransactionExecutionServiceServer,
    },
};
use tokio::sync::watch;
use tonic::{
    Request, Response, Status,
    service::InterceptorLayer,
    transport::{Server, server::TcpIncoming},
};

use crate::{
    node::{Node, Pruned, SharedNode},
    world::{CHAIN_ID, World},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Port {
    FullNode,
    Archive,
}

#[derive(Clone)]
struct Service {
    node: SharedNode,
    port: Port,
    running: watch::Receiver<()>,
}

/// The chain as one read sees it.
struct View<'a> {
    node: &'a Node,
    world: &'a World,
    pruned: &'a Pruned,
}

type Answer<T> = Result<Response<T>, Status>;

/// Serves until the sender of `running` is dropped, and gives the URL.
pub(crate) fn serve(node: SharedNode, port: Port, mut running: watch::Receiver<()>) -> String {
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).expect("a port is free");
    let url = format!("http://{}", incoming.local_addr().expect("it is bound"));
    let guarded = node.clone();
    let door = move |request: Request<()>| match port {
        Port::FullNode => guarded.lock().door.admit(&request).map(|()| request),
        Port::Archive => Ok(request),
    };
    let service = Service { node, port, running: running.clone() };
    let full_node = (port == Port::FullNode).then(|| service.clone());
    let router = Server::builder()
        .layer(InterceptorLayer::new(door))
        .add_service(LedgerServiceServer::new(service))
        .add_optional_service(full_node.clone().map(StateServiceServer::new))
        .add_optional_service(full_node.map(TransactionExecutionServiceServer::new));
    let stopped = async move { _ = running.changed().await };
    tokio::spawn(router.serve_with_incoming_shutdown(incoming.with_nodelay(Some(true)), stopped));
    url
}

impl Service {
    fn read<T>(&self, answer: impl FnOnce(&View) -> Result<T, Status>) -> Answer<T> {
        let node = &mut *self.node.lock();
        self.admit(node)?;
        let is_full_node = self.port == Port::FullNode;
        let lags = is_full_node && node.faults.delays_read(&node.world);
        let view = View {
            node,
            world: node.faults.stale_world().filter(|_| lags).unwrap_or(&node.world),
            pruned: if is_full_node { &node.pruned } else { &Pruned::default() },
        };
        Ok(view.stamp(answer(&view)?))
    }

    fn write<T>(&self, answer: impl FnOnce(&mut Node) -> Result<T, Status>) -> Answer<T> {
        let node = &mut *self.node.lock();
        self.admit(node)?;
        let message = answer(node)?;
        Ok(View { node, world: &node.world, pruned: &node.pruned }.stamp(message))
    }

    fn admit(&self, node: &mut Node) -> Result<(), Status> {
        // An open connection outlives the listener for a moment.
        self.running.has_changed().map_err(|_| Status::unavailable("the simulator has stopped"))?;
        if self.port == Port::FullNode { node.receive() } else { Ok(()) }
    }
}

impl View<'_> {
    /// Adds the headers in which a node says how far it has come.
    fn stamp<T>(&self, message: T) -> Response<T> {
        let mut response = Response::new(message);
        let lowest = self.pruned.below_checkpoint;
        for (name, value) in [
            (headers::X_SUI_CHAIN_ID, CHAIN_ID.to_string()),
            (headers::X_SUI_CHAIN, self.world.chain().to_owned()),
            (headers::X_SUI_EPOCH, self.world.epoch().to_string()),
            (headers::X_SUI_CHECKPOINT_HEIGHT, self.world.checkpoint.to_string()),
            (headers::X_SUI_TIMESTAMP_MS, self.world.now_ms.to_string()),
            (headers::X_SUI_LOWEST_AVAILABLE_CHECKPOINT, lowest.to_string()),
            (headers::X_SUI_LOWEST_AVAILABLE_CHECKPOINT_OBJECTS, lowest.to_string()),
        ] {
            response.metadata_mut().insert(name, value.parse().expect("it is ASCII"));
        }
        response
    }
}

/// The request's mask over `M`, or else the method's own.
fn mask<M: MessageFields>(
    given: Option<FieldMask>,
    default: &str,
) -> Result<FieldMaskTree, Status> {
    let mask = given.unwrap_or_else(|| FieldMask::from_str(default));
    let invalid = |path| Status::invalid_argument(format!("invalid read_mask path: {path}"));
    mask.validate::<M>().map_err(invalid)?;
    Ok(mask.into())
}

fn required<T: FromStr<Err: Display>>(field: &str, text: Option<&str>) -> Result<T, Status> {
    let text = text.ok_or_else(|| Status::invalid_argument(format!("missing {field}")))?;
    text.parse().map_err(|error| Status::invalid_argument(format!("invalid {field}: {error}")))
}
