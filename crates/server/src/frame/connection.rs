//! Takes connections, and closes those that only hold a place.
//!
//! One that is over a limit gets a single answer, so a health check never waits behind the others.

use std::{
    collections::VecDeque,
    io::{self, IoSlice},
    net::SocketAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::{Extension, Router, extract::ConnectInfo, http::StatusCode};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{conn::auto::Builder, graceful::GracefulShutdown},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    task::{AbortHandle, JoinSet},
    time::{Sleep, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Client, LONGEST_WAIT, Turns, too_many_at_once};
use crate::{ApiError, Settings};

/// Also the most that a request's line and headers may take.
const BUFFER_BYTES: usize = 32 << 10;
/// How long requests may go on after a shutdown.
const GRACE: Duration = Duration::from_secs(10);

/// Connections that are over a limit, and open all the same.
const SPARE_PLACES: usize = 256;

/// `health` is answered even over a limit.
pub(crate) async fn accept(
    listener: TcpListener,
    router: Router,
    health: Router,
    settings: &Settings,
    shutdown: CancellationToken,
) {
    let patience = settings.read_timeout();
    let mut lasting = Builder::new(TokioExecutor::new()).http1_only();
    lasting
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(BUFFER_BYTES);
    let mut brief = lasting.clone();
    brief.http1().keep_alive(false);
    let refusing = |refusal: ApiError| health.clone().fallback(async move || refusal);
    let full = ApiError::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "busy",
        "the server has too many connections",
    );
    let (when_full, when_greedy) =
        (refusing(full.retry_after(LONGEST_WAIT)), refusing(too_many_at_once()));

    let places = Arc::new(Semaphore::new(settings.max_connections.get() as usize));
    let own_places = Turns::new(settings.max_connections_per_client.get() as usize);
    let (graceful, mut connections, mut spares) =
        (GracefulShutdown::new(), JoinSet::new(), Spares::default());
    while let Some((stream, peer)) = shutdown.run_until_cancelled(next_connection(&listener)).await
    {
        while connections.try_join_next().is_some() {}
        let client = Client::at(peer.ip());
        let (own_place, place) =
            (own_places.try_take(client), places.clone().try_acquire_owned().ok());
        let (builder, router, place) = match place {
            _ if own_place.is_none() && !settings.is_proxy(peer.ip().to_canonical()) => {
                (&brief, &when_greedy, None)
            }
            None => (&brief, &when_full, None),
            Some(place) => (&lasting, &router, Some((place, own_place))),
        };
        let service = Router::new().fallback_service(router.clone());
        let service = TowerToHyperService::new(service.layer(Extension(ConnectInfo(peer))));
        let stream = TokioIo::new(Impatient { stream, patience, stalled: None });
        let connection = graceful.watch(builder.serve_connection(stream, service).into_owned());
        let is_spare = place.is_none();
        let task = connections.spawn(async move {
            if let Err(cause) = connection.await {
                tracing::debug!(%cause, "a connection broke");
            }
            drop(place);
        });
        if is_spare {
            spares.add(client, task);
        }
    }
    drop(listener);
    if timeout(GRACE, graceful.shutdown()).await.is_err() {
        tracing::warn!("requests were cut off by the shutdown");
    }
}

/// Oldest first.
#[derive(Default)]
struct Spares(VecDeque<(Client, AbortHandle)>);

impl Spares {
    /// With no room left, a client pushes out its own oldest before anyone else's.
    fn add(&mut self, client: Client, task: AbortHandle) {
        self.0.retain(|(_, task)| !task.is_finished());
        if self.0.len() >= SPARE_PLACES {
            let at = self.0.iter().position(|(other, _)| *other == client).unwrap_or(0);
            self.0.remove(at).inspect(|(_, oldest)| oldest.abort());
        }
        self.0.push_back((client, task));
    }
}

async fn next_connection(listener: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) if stream.set_nodelay(true).is_ok() => return (stream, peer),
            Ok(_) => {}
            Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => {}
            // Such as no file descriptor left, which passes as connections close.
            Err(cause) => {
                tracing::warn!(%cause, "cannot take a connection");
                sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

/// Fails a write to a peer that has stopped reading, which would otherwise hold its answer for ever.
struct Impatient {
    stream: TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        // The socket wakes a writer only once much of its buffer has drained.
        let patience = 6 * self.patience;
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(patience)));
        ready!(stalled.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
