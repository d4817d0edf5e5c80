//! Lies told by the [forger](crate::forger), and the checks that catch each.

mod conversation;
mod debate;
mod evidence;
mod independent;
mod ledger;
mod money;
mod optimistic;
mod ownership;
mod questions;
mod research;
mod roster;
mod slices;

use openverdict_audit::Report;
use openverdict_protocol::{
    evidence::{Fetched, Source},
    juror::{Answer, Bundle, Observation, Seen},
    log::Entry,
    rules::{ClaimAction, Command, SeatAction},
    vote::Phase,
};
use serde_json::Value;

use crate::{
    cases::Honest,
    forger::{Briefing, Part, Store},
};

impl Honest {
    /// The first run's bundle is changed after the run.
    fn with_bundle(&self, mut lie: impl FnMut(&mut Bundle)) -> Report {
        self.forged(|part| {
            if let Part::Bundle(Phase::One, bundle) = part {
                lie(bundle)
            }
        })
    }

    /// The first run is made again from a changed briefing.
    fn with_briefing(&self, mut lie: impl FnMut(&mut Briefing, &mut Store)) -> Report {
        self.forged(|part| {
            if let Part::Briefing(Phase::One, briefing, store) = part {
                lie(briefing, store)
            }
        })
    }

    pub(crate) fn with_entries(&self, mut lie: impl FnMut(&mut Vec<Entry>)) -> Report {
        self.forged(|part| {
            if let Part::Entries(entries) = part {
                lie(entries)
            }
        })
    }

    pub(crate) fn with_each_entry(&self, mut lie: impl FnMut(&mut Entry)) -> Report {
        self.forged(|part| {
            if let Part::Entry(entry) = part {
                lie(entry)
            }
        })
    }
}

/// Changes the JSON that a hosted model replied.
fn edit_reply(observation: &mut Observation, edit: impl FnOnce(&mut Value)) {
    let Seen::Reply(call) = &mut observation.seen else { panic!("it is not a reply") };
    let Answer::Completion(body) = &mut call.answer else { panic!("it is not a completion") };
    let mut completion: Value = serde_json::from_str(body).unwrap();
    let content = &mut completion["choices"][0]["message"]["content"];
    let mut reply = serde_json::from_str(content.as_str().unwrap()).unwrap();
    edit(&mut reply);
    *content = reply.to_string().into();
    *body = completion.to_string();
}

fn pages(observations: &mut [Observation]) -> impl Iterator<Item = &mut Source> {
    let fetched = observations.iter_mut().flat_map(|observation| match &mut observation.seen {
        Seen::Pages(pages) => &mut pages[..],
        _ => &mut [],
    });
    fetched.filter_map(|page| match page {
        Fetched::Found(source) => Some(source),
        Fetched::Error(_) => None,
    })
}

fn action(entry: &Entry) -> Option<&ClaimAction> {
    entry.signed.message.command.action()
}

fn seat_action(entry: &Entry) -> Option<&SeatAction> {
    match action(entry)? {
        ClaimAction::Seat { action, .. } => Some(action),
        _ => None,
    }
}

fn is_commit(entry: &Entry) -> bool {
    matches!(seat_action(entry), Some(SeatAction::Commit { .. }))
}

pub(crate) fn is_reveal(entry: &Entry) -> bool {
    matches!(seat_action(entry), Some(SeatAction::Reveal { .. }))
}

pub(crate) fn retime(entry: &mut Entry, time_ms: u64) {
    (entry.time_ms, entry.signed.message.expires_at_ms) = (time_ms, time_ms);
}

/// Adds a command of the operator's to the first attempt.
pub(crate) fn followed_by(entries: &mut Vec<Entry>, next: ClaimAction, time_ms: u64) {
    let is_freeze = |it: &&Entry| matches!(action(it), Some(ClaimAction::FreezeEvidence { .. }));
    let mut entry = entries.iter().find(is_freeze).unwrap().clone();
    if let Command::Claim { action, .. } = &mut entry.signed.message.command {
        *action = next;
    }
    retime(&mut entry, time_ms);
    entries.push(entry);
}
