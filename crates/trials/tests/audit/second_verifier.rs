//! Runs the Python verifier, which shares no code with the audit.

use std::{io::Write, process::Command};

use openverdict_needs::needs;
use openverdict_protocol::{rules::Event, vote::Outcome};
use openverdict_trials::Scenario;
use serde_json::{Value, json};

use crate::{
    cases::*,
    forger::{Part, forge},
    outsiders::OUTSIDERS,
    staked::*,
};

const SCRIPT: &str = include_str!("second_verifier.py");

/// What `script` prints, or its complaint. Nothing, if there is no Python.
pub(crate) fn python(script: &str, file: &[u8]) -> Option<Result<Vec<u8>, String>> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(file).unwrap();
    match Command::new("python3").args(["-I", "-c", script]).arg(input.path()).output() {
        Ok(output) if output.status.success() => Some(Ok(output.stdout)),
        Ok(output) => Some(Err(String::from_utf8_lossy(&output.stderr).trim().into())),
        Err(error) => {
            assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs python3: {error}");
            // The harness would capture `eprintln!`.
            writeln!(std::io::stderr(), "skipped: python3 cannot be run ({error})").ok();
            None
        }
    }
}

#[needs(python)]
#[test]
fn it_reaches_the_end_of_an_honest_case() {
    let [upheld, undecided] = [Scenario::Unanimous, Scenario::UnsureQuorum].map(|scenario| {
        Honest::made_by(async |court| challenged(court, Outcome::Yes, &scenario.jury()).await)
    });
    for (honest, runs) in [
        (&*ONE_ROUND, 5),
        (&DEBATED, 10),
        (&UNRESOLVED, 10),
        (&EXCERPTED, 10),
        (&RELAUNCHED, 5),
        (&CHALLENGED, 5),
        (&REPLACED, 5),
        (&OUTSIDERS, 10),
        (&upheld, 5),
        (&undecided, 5),
        (&UNCHALLENGED, 0),
        (&CANCELLED, 0),
    ] {
        let printed = python(SCRIPT, &honest.file).unwrap();
        let verification = &honest.case.verification;
        assert_eq!(
            serde_json::from_slice::<Value>(&printed.unwrap()).unwrap(),
            json!({
                "result": verification.state(),
                "truthScoreBps": verification.certificate().and_then(|it| it.truth_score_bps),
                "runs": runs,
                "tickets": verification.payouts.len(),
            })
        );
    }
}

#[needs(python)]
#[test]
fn it_refuses_a_forged_case() {
    for lie in ["commitment", "run hash", "evidence root", "score"] {
        let forged = forge(&ONE_ROUND, |part| match (lie, part) {
            ("commitment", Part::Vote(vote)) => vote.outcome = Outcome::No,
            ("run hash", Part::Bundle(_, bundle)) => bundle.audit.input_hash.0[0] ^= 1,
            ("evidence root", Part::EvidenceRoot(root)) => root.0[0] ^= 1,
            ("score", Part::Entry(entry)) => {
                if let Some(Event::ClaimFinalized(certificate)) = entry.events.last_mut() {
                    certificate.truth_score_bps = Some(9_001);
                }
            }
            _ => {}
        });
        let outcome = python(SCRIPT, &forged).unwrap();
        assert_eq!(outcome, Err(format!("MISMATCH: {lie}")));
    }
}

#[needs(python)]
#[test]
fn it_refuses_forged_payouts_and_an_unchallenged_proposal_passed_off_as_more() {
    let lies = [(&*CHALLENGED, "payouts"), (&UNCHALLENGED, "reviewed"), (&UNCHALLENGED, "score")];
    for (honest, lie) in lies {
        let forged = forge(honest, |part| {
            let Part::Entry(entry) = part else { return };
            for event in &mut entry.events {
                match (lie, event) {
                    ("payouts", Event::PayoutTicketCreated(item)) => item.amount += 1,
                    ("reviewed", Event::ClaimFinalized(it)) => it.reviewed = true,
                    ("score", Event::ClaimFinalized(it)) => it.truth_score_bps = Some(0),
                    _ => {}
                }
            }
        });
        let outcome = python(SCRIPT, &forged).unwrap();
        assert_eq!(outcome, Err(format!("MISMATCH: {lie}")));
    }
}
