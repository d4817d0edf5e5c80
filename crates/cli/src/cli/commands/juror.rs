//! `juror`: one independent seat, with this data folder's key, model and search.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Result, bail};
use openverdict_archive::Archive;
use openverdict_audit::Attestation;
use openverdict_client::Client;
use openverdict_engine::{Activity, IndependentSeat, SeatStatus, Work};
use openverdict_ledger::Ledger;
use openverdict_protocol::{PublicKey, canonical, juror::Manifest, rules::Event};
use serde_json::json;

use crate::{
    cli::{args::Juror, context::Context, exit::Exit, interrupt, remote::Server, terminal},
    config::{self, Config},
    court::Court,
    home, input,
    setup::Setup,
    text,
};

/// The number of sites is a term of each claim, and a seat that cannot meet it votes UNSURE.
const MIN_SITES: u8 = 1;

pub(super) async fn run(cx: &Context, args: Juror) -> Result<Exit> {
    let court = match &args.court {
        Some(court) => Some(open_court(cx, court, args.trust).await?),
        None => None,
    };
    let attestation = args.attestation.as_deref().map(read_attestation).transpose()?;
    let mut config = cx.setup.config()?;
    if attestation.is_some() {
        require_tls(&mut config)?;
    }
    let mut own = Court::with_config(&cx.setup, config).await?;
    own.jury = own.jury.only(args.model.as_deref())?.into();
    let (sources, stores) = (own.sources(&args.corpus.paths, MIN_SITES).await?, &own.home.stores);
    let manifest = async || -> Result<Manifest> {
        own.jury.shake_hands(stores, &cx.setup.reporter).await?;
        let pin = stores.pinned(&own.jury.pins().remove(0))?;
        let mut manifest =
            IndependentSeat::manifest(&stores.keys, args.role, pin, sources.provider());
        manifest.independent.iter_mut().for_each(|it| it.attestation.clone_from(&attestation));
        Ok(manifest)
    };
    let Some((ledger, archive)) = court else {
        let manifest = manifest().await?;
        check_attestation(&manifest, stores.clock.now_ms())?;
        return write_manifest(cx, &manifest, args.manifest.as_deref().unwrap_or(Path::new("")));
    };
    if ledger.id() == own.home.stores.ledger.id() {
        return Err(bad_input!(
            "a seat in the operator's own data folder has no secrets; name another with --home"
        ));
    }

    let manifest = manifest().await?;
    let model = own.jury.load(&own.reporter).await?.remove(0);
    let key_servers = home::key_servers(&cx.setup.config()?, ledger.origin())?;
    let mut seat =
        IndependentSeat::new(stores.clone(), ledger, archive, args.role, model, sources)?
            .attested_by(&manifest)
            .trusting(cx.setup.config()?.beacon.chain()?)
            .with_observer(report);
    if let Some(key_servers) = key_servers {
        seat = seat.with_key_servers(key_servers);
    }
    if let Some(trouble) = seat.trouble().await? {
        bail!("the seat would be slashed for every claim that it took: {trouble}");
    }
    interrupt::advise(
        cx,
        "If the seat is on a jury, start it again at once: a missed commit or reveal is slashed.",
    );
    match seat.update_manifest().await? {
        SeatStatus::Seated(id) => note!("Seat {} is waiting to be drawn", text::short(id)),
        SeatStatus::Outdated(id) => note!(
            "warning: seat {} has another manifest, and declines every claim until the admin \
             admits the one that --manifest writes now",
            text::short(id)
        ),
        _ => note!(
            "warning: the roster has no seat with this key, model and role. It serves once its \
             --manifest is admitted and staked"
        ),
    }
    let served = seat.serve(args.claims.map(|claims| claims as usize)).await;
    if cx.json {
        terminal::json(&json!({ "served": served }));
    } else {
        say!("Sat on {}", text::count(served.len(), "claim"));
    }
    Ok(Exit::Done)
}

fn read_attestation(path: &Path) -> Result<String> {
    Ok(input::text(path, config::MAX_BYTES)?.trim().to_lowercase())
}

/// Outside the enclave, anyone could change what is sent in the clear.
fn require_tls(config: &mut Config) -> Result<()> {
    config.crawler.https_only = true;
    let mut urls = config.models.iter().flat_map(|it| &it.base_url).chain(&config.search.base_url);
    match urls.find(|url| !url.starts_with("https://")) {
        Some(url) => Err(bad_input!(
            "an attested seat reaches its model and search only over https, and not at {url}"
        )),
        None => Ok(()),
    }
}

/// Refuses one that would fail the audit of every case that its seat sat on.
pub(super) fn check_attestation(manifest: &Manifest, now_ms: u64) -> Result<()> {
    let found = Attestation::at_admission(manifest, now_ms)
        .map_err(|error| bad_input!("the seat's attestation: {error}"))?;
    found.iter().for_each(|it| {
        note!(
            "It is attested. Readers who trust its image add to their policy: enclave {}",
            it.measurements
        )
    });
    Ok(())
}

async fn open_court(
    cx: &Context,
    court: &Path,
    trusted: Option<PublicKey>,
) -> Result<(Arc<dyn Ledger>, Arc<dyn Archive>)> {
    if let Some(url) = court.to_str().filter(|name| input::is_url(name)) {
        let server = Server::connect(cx, &Client::new(url)?, trusted.as_slice()).await?;
        return Ok((server.court.clone(), server.court));
    }
    let home = Setup::new(court).existing_home()?.ok_or_else(|| {
        bad_input!(
            "{} holds no ledger; --court takes a server's URL, or the operator's data folder",
            court.display()
        )
    })?;
    if trusted.is_some_and(|key| key != home.ledger_key()) {
        return Err(bad_input!("{} holds another ledger than --trust names", court.display()));
    }
    Ok((home.stores.ledger, home.stores.archive))
}

fn write_manifest(cx: &Context, manifest: &Manifest, path: &Path) -> Result<Exit> {
    let file = path.display();
    fs::write(path, serde_json::to_string_pretty(manifest)? + "\n")
        .map_err(|cause| bad_input!("cannot write {file}: {cause}"))?;
    if cx.json {
        terminal::json(&json!({
            "manifestFile": file.to_string(),
            "manifestHash": canonical::hash(manifest),
            "owner": manifest.operational_owner,
            "modelId": manifest.model.id,
            "role": manifest.role,
        }));
        return Ok(Exit::Done);
    }
    say!("Wrote {file}: {}", text::juror(&manifest.model.id, manifest.role, true));
    say!("It holds no secret. On the operator's ledger, the admin and then the staker run:");
    terminal::raw(&format!("  openverdict admin admit {file} --staker ADDRESS"));
    terminal::raw(&format!("  openverdict stake --seat {file} --server URL"));
    say!("Then run this command again, with --court URL in place of --manifest.");
    Ok(Exit::Done)
}

fn report(activity: Activity) {
    match activity {
        Activity::Ledger(Event::SeatAccepted { attempt_id, .. }) => {
            note!("Claim {}: accepted", text::short(attempt_id));
        }
        Activity::Declined { attempt_id, reason } => {
            note!("Claim {}: declined, because {reason}", text::short(attempt_id));
        }
        Activity::Working { work: Work::Searching { query, .. }, .. } => {
            note!("  searches: {query}")
        }
        Activity::Working { work: Work::Opening(urls), .. } => note!("  reads {}", urls.join(", ")),
        Activity::Ledger(Event::VoteCommitted { attempt_id, phase, .. }) => {
            note!("Claim {}: sealed its vote in round {phase}", text::short(attempt_id));
        }
        Activity::Ledger(Event::VoteRevealed { attempt_id, outcome, .. }) => {
            note!("Claim {}: revealed {outcome}", text::short(attempt_id));
        }
        Activity::Ledger(Event::TurnSpoken { attempt_id, .. }) => {
            note!("Claim {}: spoke in the debate", text::short(attempt_id));
        }
        Activity::Ledger(Event::AgentManifestUpdated { .. }) => note!("Moved to its new manifest"),
        Activity::Failed { failure, .. } => {
            note!(
                "warning: its run failed, which costs a fifth of its stake. {}: {}",
                failure.status,
                failure.message
            );
        }
        Activity::Stalled(reason) => note!("warning: {reason}"),
        _ => {}
    }
}
