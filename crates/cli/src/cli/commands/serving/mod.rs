//! `serve`, `worker` and `witness`.

mod logs;
mod process;

use std::{net::SocketAddr, num::NonZeroU32, sync::Arc, time::Duration};

use anyhow::Result;
use openverdict_engine::Options;
use openverdict_protocol::log::VerifierKey;
use openverdict_server::App;
use openverdict_service::Service;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::process::Signals;
use crate::{
    CheckOptions, Court,
    cli::{
        args::{Serve, Serving, Witness, Worker},
        context::Context,
        exit::Exit,
        terminal,
    },
    review::uploads::Uploads,
};

/// Beside its connections, a process has a database, models and pages open.
const SPARE_FILES: u64 = 1_024;

/// The two steps of stopping.
#[derive(Clone, Default)]
struct Stop {
    draining: CancellationToken,
    now: CancellationToken,
}

pub(super) async fn run(cx: &Context, command: Serving) -> Result<Exit> {
    let (level, drain) = match &command {
        Serving::Serve(args) => (args.logging.level, args.drain),
        Serving::Worker(args) => (args.logging.level, 0),
        Serving::Witness(args) => (args.logging.level, 0),
    };
    logs::start(level, cx.json);
    let stop = Stop::on_signal(Signals::catch()?, Duration::from_secs(drain));
    match command {
        Serving::Serve(args) => serve(cx, args, &stop).await?,
        Serving::Worker(args) => work(cx, args, &stop).await?,
        Serving::Witness(args) => witness(cx, args, &stop).await?,
    }
    Ok(Exit::Done)
}

async fn serve(cx: &Context, args: Serve, stop: &Stop) -> Result<()> {
    let (mut config, works) = (cx.setup.config()?, !args.no_work);
    let settings = config.server.clone();
    let wanted_files = u64::from(settings.max_connections.get()) + SPARE_FILES;
    let low_limit = process::raise_open_file_limit().filter(|limit| *limit < wanted_files);
    // A taken port shows before any model is downloaded.
    let listener = bind(args.listen.unwrap_or(settings.listen)).await?;

    if let Some(limit) = low_limit {
        // With no file left, it could not even answer a health check.
        let room = limit.saturating_sub(SPARE_FILES).max(limit / 2) as u32;
        config.server.max_connections =
            NonZeroU32::new(room).unwrap_or(NonZeroU32::MIN).min(settings.max_connections);
        tracing::warn!(
            limit,
            "the limit on open files is too low for max_connections, so fewer are taken"
        );
    }
    let court = Arc::new(Court::drawable(&cx.setup, config).await?);
    let options = court.terms(&args.trial.options(0)).await?;
    let sources = court.sources(&args.trial.corpus.paths, options.min_sites).await?;
    let opening = court.service(sources, options, works, stop.draining.clone());
    let Some(parts) = stop.draining.run_until_cancelled(opening).await else { return Ok(()) };
    let (service, app) = parts?;
    let mut app =
        app.listening_on(listener.local_addr()?).map_err(|error| bad_input!("{error}"))?;
    if !app.has_public_writes() && settings.public_writes.is_none() {
        tracing::warn!(
            "strangers can reach this server, so only the operator's token may submit; [server] public_writes = true lets anyone"
        );
    }
    if works {
        // A review has a ledger of its own, on which nobody is paid.
        let options = CheckOptions {
            min_sites: args.trial.options(0).min_sites,
            ..CheckOptions::corpus(&args.trial.corpus.paths)
        };
        app = app.with_reviews(Uploads::open(court, "uploads", options, Some(service.clone())));
    }
    announce(cx, &service, Some(&listener), works)?;
    let serving = openverdict_server::serve(app, listener, stop.now.clone());
    run_beside(serving, service, works, stop).await
}

async fn work(cx: &Context, args: Worker, stop: &Stop) -> Result<()> {
    process::raise_open_file_limit();
    let listener = match args.listen {
        Some(address) => Some(bind(address).await?),
        None => None,
    };
    let court = cx.court().await?;
    // Each claim's terms say how many sites it needs.
    let (sources, options) = (court.sources(&args.corpus.paths, 1).await?, Options::default());
    let opening = court.service(sources, options, true, stop.draining.clone());
    let Some(parts) = stop.draining.run_until_cancelled(opening).await else { return Ok(()) };
    let (service, app) = parts?;
    announce(cx, &service, listener.as_ref(), true)?;
    run_beside(serve_health(app, listener, stop), service, true, stop).await
}

async fn witness(cx: &Context, args: Witness, stop: &Stop) -> Result<()> {
    let (listener, folder) = (bind(args.listen).await?, cx.setup.home()?.folder);
    let secret = folder.keys.witness();
    let key = VerifierKey::of_witness(&args.name, secret.public())
        .map_err(|_| bad_input!("--name takes no space or plus"))?;
    let url = format!("http://{}", listener.local_addr()?);
    if cx.json {
        terminal::json(&json!({ "url": url, "key": key.to_string() }));
    } else {
        say!("For the configuration of each ledger that it follows:");
        ["[[witness]]".into(), format!("key = {:?}", key.to_string()), format!("url = {url:?}")]
            .iter()
            .for_each(|line| terminal::raw(line));
    }
    let (database, clock) = (folder.database.clone(), folder.clock.clone());
    let witness = openverdict_server::Witness { database, key, secret, logs: args.follow, clock };
    Ok(witness.serve(listener, stop.now.clone()).await?)
}

async fn serve_health(app: App, listener: Option<TcpListener>, stop: &Stop) -> std::io::Result<()> {
    if let Some(listener) = listener {
        openverdict_server::serve_health(app, listener, stop.now.clone()).await;
    }
    Ok(())
}

/// If either fails the process ends, for its supervisor to start another.
async fn run_beside(
    serving: impl Future<Output = std::io::Result<()>>,
    service: Service,
    works: bool,
    stop: &Stop,
) -> Result<()> {
    let shutdown = stop.now.clone();
    let working = tokio::spawn(async move {
        if works { service.work(shutdown).await } else { service.watch(shutdown).await }
    });
    tokio::try_join!(async { anyhow::Ok(serving.await?) }, async { Ok(working.await?) }).map(drop)
}

async fn bind(address: SocketAddr) -> Result<TcpListener> {
    let cure = "name another address with --listen";
    let bound = TcpListener::bind(address).await;
    bound.map_err(|cause| bad_input!("cannot listen on {address}: {cause}; {cure}"))
}

/// The one line on standard output, which a script can wait for.
fn announce(cx: &Context, service: &Service, on: Option<&TcpListener>, works: bool) -> Result<()> {
    let url = on.map(TcpListener::local_addr).transpose()?.map(|it| format!("http://{it}"));
    let ledger_key = service.ledger().origin().key();
    let database = if service.database().is_postgres() { "PostgreSQL" } else { "SQLite" };
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(version, url, works, database, %ledger_key, "started");
    match url {
        _ if cx.json => terminal::json(&json!({ "url": url, "ledgerKey": ledger_key })),
        Some(url) => terminal::raw(&format!("Listening on {url}")),
        None => say!("Working"),
    }
    Ok(())
}

impl Stop {
    fn on_signal(mut signals: Signals, drain: Duration) -> Self {
        let stop = Self::default();
        let Self { draining, now } = stop.clone();
        tokio::spawn(async move {
            signals.next().await;
            tracing::info!("stopping");
            draining.cancel();
            tokio::spawn(async move {
                tokio::time::sleep(drain).await;
                now.cancel();
            });
            // Every step is on disk, so this loses no more than the calls in flight.
            signals.next().await;
            tracing::warn!("stopped at once by a second signal");
            std::process::exit(1);
        });
        stop
    }
}
