//! Keys by name, and the commands that the tests send.

use openverdict_protocol::{
    Hash, Id, SecretKey,
    juror::Role,
    rules::{BankAction, Budget, ClaimAction, Command, Event, Ladder, NewAgent, Terms},
    vote::Phase,
};

use super::{QUILT, SUI};

pub(crate) fn key(name: &str) -> SecretKey {
    SecretKey::from_seed(Hash::of(name).0)
}

pub(crate) fn address(name: &str) -> Id {
    key(name).public().sui_address()
}

pub(crate) fn agent(number: usize) -> NewAgent {
    NewAgent {
        owner: key(&format!("seat {number}")).public(),
        manifest_hash: Hash::of(format!("manifest {number}")),
        model_id: format!("model {}", number % 3),
        family: format!("family {}", number % 3),
        role: Role::ALL[number / 3 % 3],
        independent: false,
    }
}

pub(crate) fn registered(events: &[Event]) -> Id {
    let id = |event: &Event| match event {
        Event::AgentRegistered(agent) => Some(agent.agent_profile_id),
        _ => None,
    };
    events.iter().find_map(id).unwrap()
}

pub(crate) fn terms() -> Terms {
    Terms {
        content_hash: Hash::of("content"),
        submission_hash: Hash::of("submission"),
        evidence_cutoff_ms: 0,
        not_before_ms: None,
        min_sites: 2,
        search_provider: "corpus".into(),
        ladder: Ladder::STANDARD,
        budget: Budget { creation: 0, committee: SUI, evidence: 0 },
        optimistic: None,
        beacon: None,
        options: None,
        deadline_ms: None,
        appeal_window_ms: None,
        statement_hash: None,
        draws_from_beacon: false,
        acceptance_ms: None,
        quilt: Some(QUILT),
    }
}

pub(crate) fn opening(label: &str, terms: Terms) -> Command {
    Command::Open { nonce: Hash::of(label), terms }
}

pub(crate) fn on(id: Id, action: ClaimAction) -> Command {
    Command::Claim { verification_id: id, attempt_id: id, action }
}

pub(crate) fn bank(nonce: u64, action: BankAction) -> Command {
    Command::Bank { nonce, action }
}

pub(crate) fn freeze() -> ClaimAction {
    let (root, manifest_hash) = (Hash::of("root"), Hash::of("evidence"));
    ClaimAction::FreezeEvidence { phase: Phase::One, root, manifest_hash, source_count: 1 }
}
