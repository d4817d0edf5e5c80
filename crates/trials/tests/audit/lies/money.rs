//! Lies about who is paid, and who is slashed.

use openverdict_audit::{CheckId::*, Report};
use openverdict_protocol::{
    Id,
    rules::{Conduct, Event, MAX_FEE_BPS, Payout, PayoutReason, SeatConduct},
};

use crate::{cases::*, forger::Part, staked::*};

fn with_tickets(honest: &Honest, lie: impl Fn(&mut Vec<Payout>)) -> Report {
    honest.with_each_entry(|entry| {
        let is_ticket = |event: &mut Event| matches!(event, Event::PayoutTicketCreated(_));
        if entry.events.extract_if(.., is_ticket).count() > 0 {
            let mut tickets = honest.case.verification.payouts.clone();
            lie(&mut tickets);
            let last = entry.events.len() - 1;
            entry.events.splice(last..last, tickets.into_iter().map(Event::PayoutTicketCreated));
        }
    })
}

fn ticket(tickets: &mut [Payout], reason: PayoutReason) -> &mut Payout {
    tickets.iter_mut().find(|ticket| ticket.reason == reason).unwrap()
}

fn with_conduct(honest: &Honest, lie: impl Fn(&mut Vec<SeatConduct>)) -> Report {
    honest.with_each_entry(|entry| {
        for event in &mut entry.events {
            if let Event::JuryDischarged { seats, .. } = event {
                lie(seats)
            }
        }
    })
}

fn offender(conduct: &mut [SeatConduct]) -> &mut SeatConduct {
    conduct.iter_mut().find(|served| served.slashed > 0).unwrap()
}

#[test]
fn a_payout_redirected() {
    let thief = CHALLENGED.keys.account("thief").public();
    for honest in [&*CHALLENGED, &UNCHALLENGED, &CANCELLED] {
        let owner = honest.case.verification.payouts[0].recipient;
        with_tickets(honest, |_| {}).verifies();
        with_tickets(honest, |tickets| tickets[0].recipient = thief).shows(M1, owner, thief);
    }
}

#[test]
fn a_reward_inflated() {
    with_tickets(&CHALLENGED, |tickets| ticket(tickets, PayoutReason::JuryReward).amount += 1)
        .shows(M1, 1_900_002, 1_900_003);
}

#[test]
fn a_payout_dropped_or_added() {
    with_tickets(&CHALLENGED, |tickets| _ = tickets.pop()).fails_only(M1);
    let report = with_tickets(&CHALLENGED, |tickets| {
        tickets.push(Payout { ticket_id: Id::of_label("one more"), ..tickets[0] })
    });
    report.fails_only(M1);
}

#[test]
fn a_payout_from_a_claim_that_held_nothing() {
    let ticket = Event::PayoutTicketCreated(CHALLENGED.case.verification.payouts[0]);
    let report = ONE_ROUND.with_each_entry(|entry| {
        if matches!(entry.events.last(), Some(Event::ClaimFinalized(_))) {
            entry.events.insert(0, ticket.clone());
        }
    });
    report.fails_only(M1);
}

#[test]
fn a_larger_fee_taken_from_the_creators_refund() {
    let report = with_tickets(&CHALLENGED, |tickets| {
        ticket(tickets, PayoutReason::ProtocolFee).amount += 1_000;
        ticket(tickets, PayoutReason::CreatorRefund).amount -= 1_000;
    });
    report.shows(M1, 500_000, 501_000);
}

#[test]
fn a_registry_whose_fee_passes_the_cap() {
    let with_fee = |fee_bps| {
        ONE_ROUND.forged(|part| {
            if let Part::Roster(registry) = part {
                registry.protocol_fee_bps = fee_bps;
            }
        })
    };
    with_fee(MAX_FEE_BPS).verifies();
    with_fee(MAX_FEE_BPS + 1).fails(&[L5]);
}

#[test]
fn the_bonds_given_to_the_loser() {
    let report = with_tickets(&CHALLENGED, |tickets| {
        let bonds = ticket(tickets, PayoutReason::ChallengerWin);
        bonds.recipient = CHALLENGED.keys.account(PROPOSER).public();
        bonds.reason = PayoutReason::ProposerWin;
    });
    report.shows(M1, "CHALLENGER_WIN", "PROPOSER_WIN");
}

#[test]
fn a_slash_dropped_or_enlarged() {
    for slashed in [0, 100_000_000] {
        with_conduct(&SLASHED, |seats| offender(seats).slashed = slashed)
            .shows(M2, 20_000_000, slashed);
    }
    let report = SLASHED.with_each_entry(|entry| {
        entry.events.retain(|event| !matches!(event, Event::JuryDischarged { .. }))
    });
    report.fails_only(M2);
}

#[test]
fn an_innocent_seat_slashed() {
    let report = with_conduct(&CHALLENGED, |seats| {
        (seats[0].conduct, seats[0].slashed) = (Conduct::RevealedLate, 20_000_000)
    });
    report.shows(M2, "SERVED", "REVEALED_LATE");
}
