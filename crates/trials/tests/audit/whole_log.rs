//! The audit of a whole log, which shows what a case file can leave out.

use std::sync::LazyLock;

use openverdict_audit::{CheckId::*, CheckStatus, LogAudit, LogReport, Status};
use openverdict_protocol::{
    SecretKey, canonical,
    log::Entry,
    rules::{BankAction, Command, Event, Signed},
    vote::Outcome,
};
use openverdict_trials::{Court, Scenario};

use crate::{cases::*, forger::checkpoint_of, staked::*};

/// One claim asked twice: first answered NO, and then YES after a void.
static LOG: LazyLock<Log> = LazyLock::new(|| {
    in_court(async |court| {
        court.hear(&paced(Scenario::FourToOne)).await;
        let earlier = court.ledger.checkpoint().unwrap();
        court.hear(&paced(Scenario::VoidThenRelaunch)).await;
        Log::of(court, earlier)
    })
});

/// A challenge with staked seats, whose winner then withdraws the bonds.
static WITH_COINS: LazyLock<Log> = LazyLock::new(|| {
    in_court(async |court| {
        challenged(court, Outcome::No, &paced(Scenario::Unanimous)).await;
        let (earlier, winner) =
            (court.ledger.checkpoint().unwrap(), court.stores.party(CHALLENGER));
        let bonds = winner.tickets().await.unwrap()[0];
        winner.withdraw(bonds.ticket_id).await.unwrap();
        Log::of(court, earlier)
    })
});

struct Log {
    key: SecretKey,
    challenger: SecretKey,
    leaves: Vec<Vec<u8>>,
    checkpoint: String,
    /// The checkpoint after the first claim.
    earlier: String,
}

impl Log {
    fn of(court: &Court, earlier: String) -> Self {
        let read = court.ledger.read_log::<_, openverdict_ledger::Error>(
            |checkpoint| Ok((checkpoint.to_owned(), Vec::new())),
            |(_, leaves), leaf| {
                leaves.push(leaf.to_vec());
                Ok(())
            },
        );
        let (checkpoint, leaves) = read.unwrap();
        let keys = &court.stores.keys;
        Self {
            key: keys.ledger(),
            challenger: keys.account(CHALLENGER),
            leaves,
            checkpoint,
            earlier,
        }
    }

    fn audit(&self, leaves: &[Vec<u8>], checkpoint: &str, since: Option<&str>) -> LogReport {
        let mut audit = LogAudit::new(self.key.public(), checkpoint, &[self.key.public()], since);
        leaves.iter().for_each(|leaf| audit.feed(leaf));
        audit.finish()
    }

    fn sign_as_challenger(&self, entry: &mut Entry, command: Command) {
        let message = &entry.signed.message;
        entry.signed =
            Signed::new(&self.challenger, message.ledger, message.expires_at_ms, command);
    }

    /// The operator changes the entries and signs a checkpoint for them.
    fn rewritten(&self, lie: impl FnOnce(&mut Vec<Entry>)) -> LogReport {
        let mut entries = self.leaves.iter().map(|leaf| canonical::read(leaf).unwrap()).collect();
        lie(&mut entries);
        let leaves: Vec<_> = entries.iter().map(|it| canonical::to_string(it).into()).collect();
        self.audit(&leaves, &checkpoint_of(&leaves, &self.key), None)
    }
}

#[test]
fn an_honest_log_verifies_and_shows_a_claim_asked_twice() {
    let report = LOG.audit(&LOG.leaves, &LOG.checkpoint, None);
    report.verifies();
    assert_eq!(report.entries, LOG.leaves.len() as u64);
    let [first, second] = &report.claims[..] else { panic!("{:?}", report.claims) };
    assert_eq!(first.content_hash, second.content_hash);
    assert_eq!(
        [(first.state.as_str(), first.attempts), (second.state.as_str(), second.attempts)],
        [("NO", 1), ("YES", 2)]
    );
}

#[test]
fn an_earlier_checkpoint_proves_that_the_log_only_grew() {
    for since in [&checkpoint_of(&[], &LOG.key), &LOG.earlier, &LOG.checkpoint] {
        let report = LOG.audit(&LOG.leaves, &LOG.checkpoint, Some(since));
        report.ends(Status::Verified, CheckStatus::Pass, &[G3]);
    }
}

#[test]
fn a_fork_replays_but_does_not_extend_the_earlier_checkpoint() {
    let fork = in_court(async |court| {
        court.hear(&paced(Scenario::VoidThenRelaunch)).await;
        Log::of(court, LOG.earlier.clone())
    });
    fork.audit(&fork.leaves, &fork.checkpoint, None).verifies();
    fork.audit(&fork.leaves, &fork.checkpoint, Some(&fork.earlier)).fails(&[G3]);
}

#[test]
fn a_log_that_shrank_fails() {
    let leaves = &LOG.leaves[..10];
    LOG.audit(leaves, &checkpoint_of(leaves, &LOG.key), Some(&LOG.earlier)).fails(&[G3]);
}

#[test]
fn an_earlier_checkpoint_of_another_ledger_fails() {
    let foreign = checkpoint_of(&LOG.leaves[..10], &SecretKey::from_seed([1; 32]));
    LOG.audit(&LOG.leaves, &LOG.checkpoint, Some(&foreign)).fails(&[G3]);
}

#[test]
fn entries_that_are_not_the_checkpoints_fail_and_too_few_are_incomplete() {
    LOG.audit(&LOG.leaves, &LOG.earlier, None).fails(&[G1]);
    LOG.audit(&LOG.leaves[..10], &LOG.checkpoint, None).lacks(G1);
}

#[test]
fn a_certificate_that_hides_the_earlier_asking_fails() {
    let report = LOG.rewritten(|entries| {
        let last = entries.last_mut().unwrap();
        last.inputs.same_content_claims = Some(1);
        if let Some(Event::ClaimFinalized(certificate)) = last.events.last_mut() {
            certificate.same_content_claims = 1;
        }
    });
    report.fails(&[G2]);
}

#[test]
fn an_entry_cut_out_of_the_log_fails() {
    LOG.rewritten(|entries| drop(entries.remove(5))).fails(&[G2]);
}

/// The log only grew, so witnesses cosign it, and each branch makes a sound case.
#[test]
fn a_second_branch_of_one_claim_fails() {
    let report = LOG.rewritten(|entries| {
        let last = entries.last().unwrap();
        entries.push(Entry { index: last.index + 1, ..last.clone() });
    });
    report.fails(&[G2]);
}

#[test]
fn a_finished_claim_opened_again_fails() {
    let report = LOG.rewritten(|entries| {
        let is_opening = |it: &&Entry| matches!(it.signed.message.command, Command::Open { .. });
        let (opening, last) = (entries.iter().find(is_opening).unwrap(), entries.last().unwrap());
        entries.push(Entry { index: last.index + 1, time_ms: last.time_ms, ..opening.clone() });
    });
    report.fails(&[G2]);
}

#[test]
fn an_honest_log_with_coins_verifies() {
    WITH_COINS.rewritten(|_| {}).ends(Status::Verified, CheckStatus::Pass, &[G1, G2, G4]);
}

#[test]
fn coins_spent_that_were_never_minted_fail() {
    let report = WITH_COINS.rewritten(|entries| {
        let recipient = WITH_COINS.challenger.public();
        let mut head = None;
        for entry in entries {
            let Command::Bank { nonce, action } = entry.signed.message.command else { continue };
            if entry.signed.signer == recipient && matches!(action, BankAction::Faucet { .. }) {
                // Enough for its three stakes, and one short of its bond.
                let amount = 4 * BOND - 1;
                let action = BankAction::Faucet { amount };
                WITH_COINS.sign_as_challenger(entry, Command::Bank { nonce, action });
                entry.events = vec![Event::CoinsMinted { recipient, amount }];
            }
            entry.previous = head.unwrap_or(entry.previous);
            head = Some(entry.hash());
        }
    });
    assert!(report.fails_only(G4).detail.contains("does not have the coins"));
}

#[test]
fn a_ticket_withdrawn_twice_fails() {
    let report = WITH_COINS.rewritten(|entries| {
        let first = entries.last().unwrap();
        let Command::Bank { nonce, action } = first.signed.message.command else { panic!() };
        let mut second = Entry { index: first.index + 1, previous: first.hash(), ..first.clone() };
        WITH_COINS.sign_as_challenger(&mut second, Command::Bank { nonce: nonce + 1, action });
        entries.push(second);
    });
    assert!(report.fails_only(G4).detail.contains("it was withdrawn"));
}

#[test]
fn a_withdrawal_of_more_than_its_ticket_fails() {
    let report = WITH_COINS.rewritten(|entries| {
        if let [Event::PayoutWithdrawn { amount, .. }] = &mut entries.last_mut().unwrap().events[..]
        {
            *amount += 1;
        }
    });
    report.fails_only(G4);
}
