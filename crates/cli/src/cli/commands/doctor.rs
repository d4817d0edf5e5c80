//! `doctor` and `weather`: finding out what is wrong.

mod findings;
mod live;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use openverdict_engine::Keys;
use openverdict_protocol::{rules::in_sui, time::iso};
use serde_json::json;

use self::findings::Findings;
use crate::{
    cli::{args::Doctor, context::Context, exit::Exit, terminal},
    home::{self, Home},
    jury::Jury,
    sources, text,
};

/// Unless it is `live`, it changes nothing, and asks no one but the Sui node, if there is one.
pub(super) async fn doctor(cx: &Context, args: Doctor) -> Result<Exit> {
    let mut findings = Findings::default();
    let path = cx.setup.config_path();
    let found =
        if path.exists() { path.display().to_string() } else { "none, so the defaults".into() };
    let config = findings.add("configuration", cx.setup.config(), |_| found);
    let jury = config.as_ref().and_then(|config| findings.jury(config));
    if let Some(config) = &config {
        findings.add("beacon", config.beacon.chain(), |chain| match chain {
            None => "none, so a withheld vote cannot be opened".into(),
            Some(_) if config.beacon.draw => "keeps run keys, and seeds the draw".into(),
            Some(_) => "keeps run keys until their reveal deadline".into(),
        });
        findings.add("search", sources::web(config), |sources| {
            format!("{}, unless --corpus is given", sources.provider())
        });
        findings.add("server", config.server.limits().map_err(Into::into), |_| {
            format!("`serve` would listen on {}", config.server.listen)
        });
    }
    let home = findings.add("data folder", cx.setup.existing_home(), |home| match home {
        Some(home) => {
            format!("{}, with the ledger key {}", home.folder.path.display(), home.ledger_key())
        }
        None => format!("{} will be made on first use", cx.setup.home_path.display()),
    });
    let home = home.flatten();
    if let Some((home, config)) = home.as_ref().zip(config.as_ref().filter(|it| it.sui.is_some())) {
        findings.add("Seal", home::key_servers(config, home.stores.ledger.origin()), |seal| {
            seal.as_ref()
                .map_or("no key servers", |_| "keeps run keys until their reveal deadline")
                .into()
        });
        findings.add("gas", gas(home).await, String::clone);
    }
    if let Some(home) = home {
        findings.add("storage", storage(&home), |()| {
            "it takes writes, and nothing in it is damaged".into()
        });
        findings.add("clock", clock(&home), |()| "it is not behind the ledger's last entry".into());
        if let Some(jury) = &jury {
            findings.add("roster", roster(&home, jury).await, String::clone);
        }
        findings
            .add("claims", unfinished(&home).await, |()| "none is waiting to be resumed".into());
    }

    let votes = match args.live && jury.is_some() {
        true => Some(live::try_models(cx, &args, &mut findings).await?),
        false => None,
    };

    let ok = findings.0.iter().all(|finding| finding.ok);
    if cx.json {
        let mut report = json!({ "ok": ok, "findings": findings.0 });
        votes.inspect(|votes| report["votes"] = json!(votes));
        terminal::json(&report);
    } else {
        findings
            .0
            .iter()
            .for_each(|it| row(it.ok, "MEND", &format!("{}: {}", it.subject, it.detail)));
        if !args.live {
            say!(Faint: "`openverdict doctor --live` tries the models, their keys and the search for real.");
        }
    }
    Ok(if ok { Exit::Done } else { Exit::Failed })
}

pub(super) async fn weather(cx: &Context, corpus: &[PathBuf]) -> Result<Exit> {
    let court = cx.court().await?;
    let weather = court.engine(court.sources(corpus, 1).await?).await?.weather().await?;
    let is_clear = weather.trouble().is_none();
    if cx.json {
        let mut report = serde_json::to_value(&weather)?;
        report["clear"] = is_clear.into();
        terminal::json(&report);
    } else {
        match is_clear {
            true => say!(Good: "CLEAR"),
            false => say!(Bad: "NOT CLEAR: no jury would be launched"),
        }
        for probe in weather.probes() {
            let name = format!("{} ({})", probe.name, probe.family.as_deref().unwrap_or("search"));
            let outcome =
                if probe.ok { format!("{} ms", probe.latency_ms) } else { probe.status.clone() };
            row(probe.ok, "DOWN", &format!("{name}: {outcome}"));
        }
    }
    Ok(if is_clear { Exit::Done } else { Exit::Unsettled })
}

fn storage(home: &Home) -> Result<()> {
    home.folder.database.check_writes()?;
    match &home.folder.damage()?[..] {
        [] => Ok(()),
        damage => Err(anyhow!("{}; restore a backup into a new data folder", damage.join("; "))),
    }
}

fn clock(home: &Home) -> Result<()> {
    let due = home.stores.ledger.log().map(|log| log.due_clock_step()).transpose()?.flatten();
    let Some(step) = due.filter(|step| step.is_back()) else { return Ok(()) };
    Err(anyhow!(
        "it reads {}, and the ledger's last entry is from {}. If it is wrong, set it right. If it \
         is right, do nothing: the next entry records the step back",
        iso(step.to_ms),
        iso(step.from_ms)
    ))
}

async fn gas(home: &Home) -> Result<String> {
    let sponsor = home.stores.party(Keys::GAS);
    let address = sponsor.address().sui_address();
    match sponsor.balance().await? {
        0 => Err(anyhow!("there is none; send SUI to {address}")),
        balance => Ok(format!("{} at {address}", in_sui(balance))),
    }
}

async fn roster(home: &Home, jury: &Jury) -> Result<String> {
    let roster = home.stores.ledger.registry().await?.map(|registry| registry.roster);
    let roster = roster.unwrap_or_default();
    let is_configured = |id: &String| jury.members.iter().any(|member| member.pin.id == *id);
    let stale = roster
        .iter()
        .filter(|agent| !agent.profile.independent && !is_configured(&agent.profile.model_id))
        .count();
    Ok(match (roster.len(), stale) {
        (0, _) => "empty; the first claim makes it from the models".into(),
        (seats, 0) => format!("{seats} seats"),
        (seats, _) => format!(
            "{seats} seats; the next claim retires the {stale} whose model is not configured"
        ),
    })
}

async fn unfinished(home: &Home) -> Result<()> {
    let mut stopped = 0;
    for item in home.stores.interrupted().await? {
        stopped += usize::from(home.folder.lock(item.verification_id)?.is_some());
    }
    match stopped {
        0 => Ok(()),
        _ => Err(anyhow!(
            "{} stopped halfway; run `openverdict resume`",
            text::count(stopped, "claim")
        )),
    }
}

fn row(ok: bool, otherwise: &str, text: &str) {
    match ok {
        true => say!("  ok    {text}"),
        false => say!(Bad: "  {otherwise}  {text}"),
    }
}
