//! All that one attempt has made public. A run is here only once its key is on the ledger.

use openverdict_models::local::TEMPLATE;
use openverdict_protocol::{
    Id,
    corpus::Unread,
    evidence::{EvidenceManifest, Item, Omission},
    juror::{Answer, Bundle, FailureRecord, Manifest, Observation, Seen},
    rules::{Agent, Attempt, Seat, Verification},
    vote::{Phase, Vote},
};
use openverdict_record::Reader;

use crate::{ApiError, App, claims::Debate};

pub(super) struct PublicAttempt<'a> {
    /// The verification's.
    pub(super) id: Id,
    pub(super) attempt: &'a Attempt,
    /// The question's.
    pub(super) options: Vec<String>,
    /// None before the draw.
    pub(super) jurors: Vec<Juror<'a>>,
    pub(super) debate: Debate,
    /// What was frozen, and what the public runs opened.
    pub(super) documents: Vec<Item>,
    pub(super) omitted: Vec<Omission>,
    /// The corpus's files that no juror could read, if this attempt ended UNRESOLVED.
    pub(super) unread: Option<Unread>,
    /// Of the run that voided the attempt.
    pub(super) failure: Option<FailureRecord>,
}

pub(super) struct Juror<'a> {
    /// From 1.
    pub(super) number: usize,
    pub(super) agent: &'a Agent,
    /// Whether its model is given a claim's own criteria.
    pub(super) reads_criteria: bool,
    /// One for each round so far.
    pub(super) ballots: Vec<Ballot<'a>>,
}

pub(super) struct Ballot<'a> {
    pub(super) phase: Phase,
    pub(super) seat: &'a Seat,
    pub(super) run: Option<Bundle>,
}

impl<'a> PublicAttempt<'a> {
    pub(super) async fn read(
        app: &App,
        reader: &mut Reader<'_>,
        verification: &Verification,
        attempt: &'a Attempt,
    ) -> Result<Self, ApiError> {
        let id = verification.id;
        let mut hearing = Self {
            id,
            attempt,
            options: reader.submission(&verification.terms).await?.options,
            jurors: Vec::new(),
            debate: Debate::read(app, reader, id, attempt).await?,
            documents: Vec::new(),
            omitted: Vec::new(),
            unread: None,
            failure: reader.failure(attempt).await?,
        };
        let evidence = reader.evidence(attempt).await?;
        hearing.unread = reader.unread(attempt, evidence.as_ref()).await?;
        if let Some(EvidenceManifest { items, omitted, .. }) = evidence {
            (hearing.documents, hearing.omitted) = (items, omitted);
        }
        let drawn = attempt.rounds.first().map_or(&[][..], |round| &round.seats);
        for (index, Seat { agent, .. }) in drawn.iter().enumerate() {
            let mut ballots = Vec::new();
            for round in &attempt.rounds {
                let seat = &round.seats[index];
                ballots.push(Ballot { phase: round.phase, seat, run: reader.run(seat).await? });
            }
            let manifest: Option<Manifest> =
                reader.record(Some(agent.profile.manifest_hash)).await?;
            let reads_criteria = manifest.is_some_and(|it| it.model.reads_criteria());
            hearing.jurors.push(Juror { number: index + 1, agent, reads_criteria, ballots });
        }
        let runs = hearing.jurors.iter().filter_map(Juror::research);
        let failed = hearing.failure.iter().flat_map(|record| &record.observations);
        let opened = runs.flat_map(|run| &run.observations).chain(failed);
        let discovered = |source| Item::discovered(attempt.attempt_id, Clone::clone(source));
        hearing.documents.extend(opened.flat_map(Observation::sources).map(discovered));
        Ok(hearing)
    }

    pub(super) fn document(&self, evidence_id: &str) -> Option<&Item> {
        self.documents.iter().find(|item| item.evidence_id == evidence_id)
    }

    /// Whether this seat's run voided the attempt.
    pub(super) fn has_failed(&self, seat: &Seat) -> bool {
        self.attempt.void.is_some_and(|void| void.jury_seat_id == Some(seat.id))
    }
}

impl Juror<'_> {
    pub(super) fn latest(&self) -> &Ballot<'_> {
        self.ballots.last().expect("a juror sits in the first round")
    }

    pub(super) fn research(&self) -> Option<&Bundle> {
        self.ballots[0].run.as_ref()
    }

    /// Its first vote and its second, if those differ.
    pub(super) fn change_of_vote(&self) -> Option<(Vote, Vote)> {
        let (first, second) = (self.ballots[0].vote()?, self.ballots.get(1)?.vote()?);
        (first.outcome != second.outcome).then_some((first, second))
    }

    /// Such a model only scores passages, so its prose is a template's.
    pub(super) fn is_local(&self) -> bool {
        self.research().iter().flat_map(|run| &run.observations).any(
            |it| matches!(&it.seen, Seen::Reply(call) if matches!(call.answer, Answer::Local { .. })),
        )
    }

    /// What it wrote, less the marks that a label on the page stands for.
    pub(super) fn prose(&self, text: &str) -> String {
        if self.is_local() { text.replace(&format!("{TEMPLATE} "), "") } else { text.into() }
    }
}

impl Ballot<'_> {
    pub(super) fn vote(&self) -> Option<Vote> {
        Some(self.seat.revealed?.vote)
    }
}
