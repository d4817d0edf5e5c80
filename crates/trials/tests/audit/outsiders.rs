//! Honest cases with independent seats.

use std::sync::{Arc, LazyLock};

use openverdict_audit::CheckId::*;
use openverdict_protocol::{
    Hash,
    debate::SkipReason,
    juror::{Observation, Role},
    rules::{Command, Conduct, MIN_STAKE, SeatAction},
    vote::Verdict,
};
use openverdict_trials::{
    Line, Outsider, STATEMENT, Scenario, ScriptedJury, ScriptedSources, TokioClock,
};

use crate::{cases::*, forger::Part};

/// Three or more independent seats beside the operator's, split through both rounds. Those on the
/// first model have a clock 90 seconds slow, and the rest one 10 seconds fast.
pub(crate) static OUTSIDERS: LazyLock<Honest> = LazyLock::new(|| {
    with_outsiders(Scenario::SplitUnresolved, |index, mut outsider| {
        let now_ms = outsider.own.clock.now_ms();
        let start_ms = if index < 2 { now_ms - 90_000 } else { now_ms + 10_000 };
        outsider.own.clock = Arc::new(TokioClock::starting_at(start_ms));
        outsider
    })
});

/// An independent seat fails its run, and the second attempt does without it.
pub(crate) static VETOED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let jury = paced(Scenario::Unanimous);
        let nonsense = ScriptedJury::new(|_| Line::Say("Scripted nonsense.".into()));
        let seat = court.outsider(&jury, 0, Role::Skeptic).await.seat(&nonsense);
        court.decide_with(&court.engine_without(&jury, 1), &[seat]).await
    })
});

/// The forger gets their keys too, as if they signed whatever they were shown.
fn with_outsiders(scenario: Scenario, fit: impl Fn(usize, Outsider) -> Outsider) -> Honest {
    let mut outsider_keys = Vec::new();
    let honest = Honest::made_by(async |court| {
        let (jury, mut seats) = (paced(scenario), Vec::new());
        for (index, outsider) in court.five_outsiders(&jury).await.into_iter().enumerate() {
            outsider_keys.push(outsider.own.keys.clone());
            seats.push(fit(index, outsider).seat(&jury));
        }
        court.decide_with(&court.engine_without(&jury, 2), &seats).await
    });
    Honest { outsider_keys, ..honest }
}

/// Why each turn that an independent seat was called for was skipped.
fn skips(honest: &Honest) -> Vec<Option<SkipReason>> {
    let turns = &honest.case.attempts[0].debate.as_ref().unwrap().turns;
    let called = honest.case.verification.attempts[0].called_turns.iter();
    let mut skips: Vec<_> = called.map(|it| turns[it.ordinal as usize].failure_status).collect();
    skips.dedup();
    skips
}

#[test]
fn independent_seats_on_their_own_clocks_verify_through_both_rounds() {
    OUTSIDERS.passes(&[I1, I2, R14, D5]);
    OUTSIDERS.forged(|_| {}).verifies();
    assert_eq!(OUTSIDERS.case.attempts[0].rounds.len(), 2);
    assert_eq!(skips(&OUTSIDERS), [None]);
    let named = OUTSIDERS.uses("seats");
    for (number, record) in (1..).zip(&OUTSIDERS.case.attempts[0].rounds[0]) {
        let is_named = named.contains(&format!("seat {number} "));
        assert_eq!(is_named, record.seat.agent.profile.independent, "{named}");
    }
    assert!(!OUTSIDERS.parts().contains(&"prompts"));
}

#[test]
fn a_seat_that_is_silent_or_garbled_in_the_debate_only_loses_its_turn() {
    let not_a_call = Hash::of(STATEMENT);
    for (reply, reason) in
        [(None, SkipReason::Timeout), (Some(not_a_call), SkipReason::ProviderError)]
    {
        let honest = with_outsiders(Scenario::SplitUnresolved, |_, outsider| {
            outsider.editing(move |action| match action {
                SeatAction::Speak { ordinal, .. } => {
                    reply.map(|reply_hash| SeatAction::Speak { ordinal, reply_hash })
                }
                other => Some(other),
            })
        });
        assert_eq!(skips(&honest), [Some(reason)]);
    }
}

#[test]
fn an_independent_seat_has_its_own_search_and_its_own_copy_of_a_page() {
    let honest = with_outsiders(Scenario::Unanimous, |index, mut outsider| {
        let pages = outsider.sources.urls().into_iter().map(|url| {
            let html =
                format!("<p>Copy {index} of {url} says that the ferry first sailed in 1921.</p>");
            (url, html)
        });
        let pages: Vec<_> = pages.collect();
        let pages: Vec<_> = pages.iter().map(|(url, html)| (&url[..], &html[..])).collect();
        outsider.sources = ScriptedSources::of(&pages);
        outsider
    });
    let honest = honest.retold(|part| {
        if let Part::Entries(entries) = part {
            for entry in entries {
                if let Command::Open { terms, .. } = &mut entry.signed.message.command {
                    terms.search_provider = "the operator's".into();
                }
            }
        }
    });
    let mut pages = Vec::new();
    for record in honest.case.seats() {
        let bundle = record.bundle().unwrap();
        let searched_its_own = bundle.transcript.as_ref().unwrap().provider == "scripted";
        assert_eq!(searched_its_own, record.seat.agent.profile.independent);
        pages.extend(bundle.observations.iter().flat_map(Observation::sources));
    }
    let first = pages[0];
    assert!(
        pages
            .iter()
            .any(|it| it.source_url == first.source_url && it.content_hash != first.content_hash)
    );
}

#[test]
fn a_veto_verifies_with_its_seat_slashed_and_benched() {
    VETOED.passes(&[I1, A2, M2]);
    VETOED.forged(|_| {}).verifies();
    let verification = &VETOED.case.verification;
    assert_eq!(verification.certificate().unwrap().result, Verdict::Yes);
    let benched = verification.attempts[0].conduct.iter().find(|it| it.sits_out).unwrap();
    assert_eq!((benched.conduct, benched.slashed), (Conduct::Failed, MIN_STAKE / 5));
}
