//! Withheld votes that only Seal can open: these claims have no beacon.

use openverdict_protocol::{
    rules::{Conduct, SeatAction, VoidReason},
    vote::Verdict,
};
use openverdict_seal_simulator::Fault;
use openverdict_trials::*;

use super::LEDGER_KIND;
use crate::{mixed, observed, stalls};

/// The trial, the outsider's conduct, and what held the engine up.
async fn withhold_under(faults: &[Fault]) -> (Trial, Vec<Conduct>, String) {
    let jury = Scenario::Unanimous.jury();
    let (court, outsider, engine) = mixed(LEDGER_KIND, &jury).await;
    let networks = court.networks.as_ref().unwrap();
    (0..).zip(faults).for_each(|(server, fault)| networks.seal.set_fault(server, Some(*fault)));
    let outsider =
        outsider.editing(|it| Some(it).filter(|it| !matches!(it, SeatAction::Reveal { .. })));
    let seat = outsider.seat(&jury).with_key_servers(networks.key_servers());
    let ((engine, heard), claim) = (observed(engine), submission(STATEMENT));
    let trial = while_serving(&[seat], court.decide(&engine, &claim)).await;
    (trial, outsider.book().await.record.into_keys().collect(), stalls(&heard).join("\n"))
}

#[tokio::test(start_paused = true)]
async fn two_of_three_servers_open_a_withheld_vote() {
    let (trial, conduct, _) = withhold_under(&[Fault::Lie]).await;
    assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
    assert_eq!(conduct, [Conduct::RevealedLate]);
    let case = trial.assert_verified();
    assert!(case.seats().all(|it| it.seal.is_some() && it.seat.escrow.is_none()));
    assert!(case.basis().iter().any(|it| it.uses.starts_with("Seal, with 2 of the key servers")));
}

#[tokio::test(start_paused = true)]
async fn one_server_is_too_few_and_no_vote_is_invented() {
    let (trial, conduct, stalled) = withhold_under(&[Fault::Refuse, Fault::Lie]).await;
    assert_eq!(trial.voids(), [VoidReason::MissingReveal]);
    assert_eq!(conduct, [Conduct::MissedReveal]);
    assert!(stalled.contains("too few key servers"), "{stalled}");
    trial.assert_verified();
}
