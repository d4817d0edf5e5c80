//! Measures the local models on labelled claims, and fits their confidence to them.
//!
//! ```text
//! calibrate SCORES.jsonl [CLAIMS.jsonl CORPUS MIN_SITES]... [FAMILY.PARAMETER=VALUE]...
//! ```
//!
//! The first run fills the score file. Later runs read it, so other values can be tried quickly.
//! `FAMILIES` names the models to run, parted by commas. Each vote goes to standard error as JSON.

mod case;
mod figures;
mod score_file;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use openverdict_models::local::{self, Hub, Judge};
use openverdict_protocol::juror::{Backend, ModelPin};
use openverdict_sources::Corpus;
use serde_json::json;

use crate::case::{Case, Claim, verdict};
use crate::figures::{FITTED, Fit, PROBE, Tally};
use crate::score_file::ScoreFile;

#[tokio::main]
async fn main() -> Result<()> {
    let (changes, arguments): (Vec<String>, _) =
        std::env::args().skip(1).partition(|it| it.contains('='));
    let Some((scores, (sets, []))) =
        arguments.split_first().map(|(it, rest)| (it, rest.as_chunks()))
    else {
        bail!("usage: calibrate SCORES [CLAIMS CORPUS MIN_SITES]... [FAMILY.PARAMETER=VALUE]...");
    };
    let mut pins = local::pins();
    if let Ok(families) = std::env::var("FAMILIES") {
        pins = local::all_pins();
        pins.retain(|pin| families.split(',').any(|family| family == pin.family));
    }
    for change in &changes {
        apply(change, &mut pins)
            .with_context(|| format!("{change} is not FAMILY.PARAMETER=VALUE"))?;
    }
    let mut scores = ScoreFile::open(scores.as_ref())?;
    let judges = Judge::load(&Hub::from_env()?, &pins, &|_, _, _| {}).await?;

    let mut fits: BTreeMap<&str, Fit> = BTreeMap::new();
    for [path, corpus, min_sites] in sets {
        let claims = std::fs::read_to_string(path)?;
        let claims = claims.lines().map(serde_json::from_str).collect::<Result<Vec<Claim>, _>>()?;
        let index = tempfile::tempdir()?;
        let corpus = Corpus::new(&[corpus.into()], index.path());
        let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
        for claim in &claims {
            // Each label counts the same in all, however many claims have it.
            let weight =
                1.0 / claims.iter().filter(|other| other.label == claim.label).count() as f64;
            let (case, mut outcomes) = (Case::new(claim, &corpus, min_sites.parse()?)?, Vec::new());
            for (pin, judge) in pins.iter().zip(&judges) {
                let scorer = &mut scores.before(judge);
                let run = case.research(pin, scorer).await?;
                let outcome = *outcomes.push_mut(run.validated_output.outcome);
                tallies.entry(&pin.family).or_default().add(
                    verdict(&[outcome; 2]),
                    claim.label,
                    weight,
                );
                let vote = case.research(&probing(pin), scorer).await?.validated_output.vote();
                fits.entry(&pin.family).or_default().add(vote, claim.label, weight);
                let (last, output) = (run.observations.last(), &run.validated_output);
                eprintln!("{}", json!([claim.claim, claim.label, pin.family, output, last]));
            }
            tallies.entry("jury").or_default().add(verdict(&outcomes), claim.label, weight);
        }
        println!("{path}: {} claims", claims.len());
        tallies.iter().for_each(|(who, tally)| println!("  {who}: {tally}"));
    }
    for (family, fit) in fits {
        let fitted =
            FITTED.iter().zip(fit.solve()).map(|(name, it)| format!("{family}.{name}={it}"));
        println!("{}", fitted.collect::<Vec<_>>().join(" "));
    }
    Ok(())
}

fn probing(pin: &ModelPin) -> ModelPin {
    let mut pin = pin.clone();
    if let Backend::Local(method) = &mut pin.backend {
        method.parameters.extend(FITTED.map(String::from).into_iter().zip(PROBE));
    }
    pin
}

fn apply(change: &str, pins: &mut [ModelPin]) -> Option<()> {
    let (family, setting) = change.split_once('.')?;
    let (name, value) = setting.split_once('=')?;
    let pin = pins.iter_mut().find(|pin| pin.family == family)?;
    let Backend::Local(method) = &mut pin.backend else { return None };
    *method.parameters.get_mut(name)? = value.parse().ok()?;
    Some(())
}
