//! Reads a verification's state off the ledger, and takes the step that it calls for, or waits for
//! what others must do.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use openverdict_ledger::Batch;
use openverdict_models::{Model, local};
use openverdict_net::Backoff;
use openverdict_protocol::{
    SecretKey,
    claim::Docket,
    evidence::EvidenceManifest,
    juror::{Manifest, SliceRequest},
    rules::{
        Attempt, ClaimAction, Command, Event, GiveUpReason, RELAUNCH_WINDOW_MS, Refusal, Round,
        Seat, SeatAction, Stage, Verification,
    },
    slice::Span,
    time,
    vote::Phase,
    web,
};

use crate::{
    Activity, Engine, Error, Keys, Outcome, Patience, QueueItem,
    launch::{HeldBack, Launch},
    pages::Pages,
    party,
};

/// A transaction that is outbid is still paid for, so the tries thin out.
const OUTAGE_BACKOFF: Backoff = Backoff::new(1_000, 2, 20_000);

/// An attempt as the ledger had it at the start of a step.
pub(crate) struct Step<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) verification: &'a Verification,
    pub(crate) attempt: &'a Attempt,
    pub(crate) pages: &'a Pages<'a>,
    pub(crate) stalls: &'a Stalls,
}

impl Engine {
    pub(crate) async fn drive(
        &self,
        item: &QueueItem,
        patience: Patience,
    ) -> Result<Outcome, Error> {
        let (stalls, mut at_stake_until_ms, mut outages) = (Stalls::default(), 0, 0);
        loop {
            let engine = self.on_time_of(item.verification_id).await?;
            let driven =
                match engine.drive_until_stepped(item, patience, &mut at_stake_until_ms).await {
                    // To stop now would void the attempt, and might slash its seats.
                    Err(error) if error.is_outage() && engine.now_ms() < at_stake_until_ms => {
                        stalls.report(
                            self,
                            format!("{error}; trying again until {}", time::iso(at_stake_until_ms)),
                        );
                        outages += 1;
                        tokio::time::sleep(OUTAGE_BACKOFF.pause(outages)).await;
                        continue;
                    }
                    driven => driven?,
                };
            if let Some(mut outcome) = driven {
                let offset_ms = engine.stores.clock.offset_ms();
                outcome.resume_at_ms =
                    outcome.resume_at_ms.map(|ms| ms.saturating_sub_signed(offset_ms));
                return Ok(outcome);
            }
        }
    }

    /// Nothing if a step of the ledger's clock changes the claim's time on the way, or a new hearing
    /// begins, which reads every page afresh.
    /// `at_stake_until_ms` is kept at the deadline of the step in hand, if its jury has one.
    async fn drive_until_stepped(
        &self,
        item: &QueueItem,
        patience: Patience,
        at_stake_until_ms: &mut u64,
    ) -> Result<Option<Outcome>, Error> {
        let id = item.verification_id;
        let mut verification = self.stores.ledger.verification(id).await?;
        let pages = Pages::of(self, &verification, item.snapshot.clone()).await?;
        let (stalls, mut held_back) = (Stalls::default(), None::<HeldBack>);
        let hearing = verification.attempt().hearing.number;
        while verification.conclusion.is_none() {
            let attempt = verification.attempt();
            let now_ms = self.now_ms();
            let is_early = patience == Patience::Defer && now_ms < attempt.starts_at_ms;
            if attempt.hearing.number != hearing {
                return Ok(None);
            }
            let is_due_again = party::is_due_again(&verification, now_ms);
            let resume_at_ms = if verification.awaits_party() && !is_due_again {
                party::next_deadline_ms(&verification, now_ms)
                    .filter(|_| party::due(&verification, now_ms).is_none())
            } else {
                is_early.then_some(attempt.starts_at_ms)
            };
            let deadline_ms = party::next_deadline_ms(&verification, now_ms);
            // A step that is due, such as the certificate, can be taken at any later time.
            let is_at_stake = attempt.void.is_none() && party::due(&verification, now_ms).is_none();
            *at_stake_until_ms = deadline_ms.filter(|_| is_at_stake).unwrap_or(0);
            if resume_at_ms.is_some() {
                return Ok(Some(Outcome { resume_at_ms, ..Outcome::of(Some(verification), None) }));
            }
            let step = Step {
                engine: self,
                verification: &verification,
                attempt,
                pages: &pages,
                stalls: &stalls,
            };
            let taken = match attempt.void {
                Some(void) => {
                    pages.forget_failures();
                    step.after_void(void.at_ms, patience).await.map(|reason| held_back = reason)
                }
                None if is_due_again => {
                    step.rehear(patience).await.map(|reason| held_back = reason)
                }
                None => step.take().await,
            };
            if self.stores.ledger.clock_offset_ms(id).await? != self.stores.clock.offset_ms() {
                return Ok(None);
            }
            let latest = self.stores.ledger.verification(id).await?;
            match taken.as_ref().err().and_then(Error::refusal) {
                // Whoever concluded it has dropped the journal, so this step may have failed any way.
                _ if latest.conclusion.is_some() => {}
                // Someone else may have acted first. If not, the next step meets the same refusal.
                Some(_) if latest != verification => {}
                // A deadline passed on the way, and the next step deals with that.
                Some(Refusal::TooLate) => self.pause().await,
                _ => taken?,
            }
            verification = latest;
            if held_back.is_some()
                && (verification.attempt().void.is_some() || verification.awaits_party())
            {
                break;
            }
        }
        let is_open = verification.conclusion.is_none();
        held_back.iter_mut().for_each(|it| it.resume_at_ms = it.resume_at_ms.filter(|_| is_open));
        Ok(Some(Outcome::of(Some(verification), held_back)))
    }

    pub(crate) fn poll_ms(&self) -> u64 {
        self.stores.ledger.capabilities().poll_ms
    }

    pub(crate) async fn pause(&self) {
        self.sleep_past(self.now_ms() + self.poll_ms()).await;
    }
}

impl Step<'_> {
    async fn take(&self) -> Result<(), Error> {
        let attempt = self.attempt;
        let has_votes = !self.verification.awaits_party()
            && attempt.rounds.last().is_some_and(|it| it.votes().is_some());
        if has_votes && self.reject_false_run().await? {
            return Ok(());
        }
        if has_votes && attempt.final_votes().is_ok() {
            return self.act(ClaimAction::Finalize).await;
        }
        if let Some(action) = party::due(self.verification, self.engine.now_ms()) {
            return self.act(action).await;
        }
        match (attempt.stage, attempt.rounds.last()) {
            (_, None) if attempt.evidence.is_empty() => self.freeze_submission().await,
            (_, None) => self.draw().await,
            (Stage::Commit1, Some(round)) if !round.is_locked() => self.fill_seats(round).await,
            (Stage::Commit1 | Stage::Commit2, Some(round)) => self.deliberate(round).await,
            (Stage::Discussion, _) => self.freeze_debate().await,
            (_, Some(round)) => self.reveal(round).await,
        }
    }

    /// The hearing at the deadline. It has no time limit, so bad weather only puts it off.
    async fn rehear(&self, patience: Patience) -> Result<Option<HeldBack>, Error> {
        let held_back =
            self.gate(Launch::First, self.engine.now_ms() + RELAUNCH_WINDOW_MS, patience).await?;
        if held_back.is_none() {
            self.act(ClaimAction::Rehear { fee: 0 }).await?;
        }
        Ok(held_back)
    }

    /// The engine's gate, which also stays shut while the claim's binding source is down.
    async fn gate(
        &self,
        launch: Launch,
        until_ms: u64,
        patience: Patience,
    ) -> Result<Option<HeldBack>, Error> {
        let submission = self.docket().await?.submission;
        while let Some(url) = submission.source_url()
            && let Err(error) = self.pages.sources().await?.open(url).await
            && error.may_pass()
        {
            let (reason, now_ms) =
                (format!("its source cannot be read: {error}"), self.engine.now_ms());
            let retry_at_ms = now_ms + crate::weather::RETRY_MS;
            if patience == Patience::GiveUp {
                return Ok(Some(HeldBack::for_good(reason)));
            } else if patience == Patience::Defer || now_ms > until_ms {
                return Ok(Some(HeldBack::until(retry_at_ms, reason, now_ms, until_ms)));
            }
            self.engine.report(Activity::Waiting(reason));
            self.engine.sleep_past(retry_at_ms).await;
        }
        self.engine.gate(launch, until_ms, patience).await
    }

    /// Relaunches or gives up. Returns what held the relaunch back, if anything did.
    async fn after_void(
        &self,
        voided_at_ms: u64,
        patience: Patience,
    ) -> Result<Option<HeldBack>, Error> {
        // What kept one jury from being drawn would keep the next as long.
        let no_draw =
            self.stalls.take().filter(|_| self.attempt.rounds.is_empty()).map(HeldBack::for_good);
        let reason = self.verification.reason_to_give_up(self.engine.now_ms());
        let held_back = if reason != Ok(GiveUpReason::Abandoned) {
            return self.act(ClaimAction::GiveUp).await.map(|()| no_draw);
        } else if no_draw.is_some() && patience == Patience::GiveUp {
            no_draw
        } else {
            let launch = Launch::AfterVoid { at_ms: voided_at_ms };
            self.gate(launch, voided_at_ms + RELAUNCH_WINDOW_MS, patience).await?
        };
        match held_back {
            None => self.act(ClaimAction::Relaunch).await?,
            Some(HeldBack { resume_at_ms: Some(_), .. }) => {}
            // Giving up refunds a wrong proposer, so a bonded claim keeps its six hours.
            Some(_) if self.verification.challenge.is_some() && patience == Patience::GiveUp => {}
            Some(_) => self.act(ClaimAction::GiveUp).await?,
        }
        Ok(held_back)
    }

    async fn freeze_submission(&self) -> Result<(), Error> {
        self.engine.sleep_past(self.attempt.starts_at_ms.saturating_sub(1)).await;
        let docket = self.docket().await?;
        let submission = &docket.submission;
        // A claim whose documents are lost gets no jury.
        self.pages.sources().await?;
        // The docket has a challenger's URLs in normal form.
        let objected = self.verification.objections.iter().flat_map(|it| &it.urls);
        let opening = |listed: &String| {
            let url = web::normal_url(listed).unwrap_or_else(|| listed.clone());
            let given = objected.clone().find(|it| web::normal_url(it).as_ref() == Some(listed));
            let link = given.unwrap_or(listed).clone();
            SliceRequest { url, link, span: Span::OPENING, wanted: None, held: None }
        };
        let pages = self.pages.slices(submission.urls.iter().map(opening).collect()).await?;
        let texts: Vec<_> = [&submission.statement]
            .into_iter()
            .chain(&submission.text)
            .chain(&docket.objection)
            .map(String::as_bytes)
            .collect();
        self.engine.stores.archive.put(&texts).await?;
        let mut evidence = EvidenceManifest::first(&docket, pages, self.engine.now_ms());
        evidence.snapshot = self.pages.snapshot().cloned();
        evidence
            .omitted
            .iter()
            .for_each(|omission| self.engine.report(Activity::Omitted(omission.clone())));
        self.freeze(&evidence).await
    }

    pub(crate) async fn freeze(&self, evidence: &EvidenceManifest) -> Result<(), Error> {
        self.act(ClaimAction::FreezeEvidence {
            phase: evidence.phase,
            root: evidence.root()?,
            manifest_hash: self.engine.store(evidence).await?,
            source_count: evidence.items.len() as u16,
        })
        .await
    }

    pub(crate) async fn docket(&self) -> Result<Docket, Error> {
        let submission = self.engine.load(self.verification.terms.submission_hash).await?;
        Ok(self.verification.docket(self.attempt, submission))
    }

    pub(crate) async fn manifest(&self, seat: &Seat) -> Result<Arc<Manifest>, Error> {
        self.engine.manifest(seat).await
    }

    /// No seat ever falls back: it is this model, configured so in every detail, or none. What its
    /// host takes goes with each request.
    pub(crate) fn model(&self, manifest: &Manifest) -> Result<Arc<dyn Model>, Error> {
        let configured = manifest.model.accepting(None);
        let model = self.engine.models.iter().find(|model| *model.pin() == configured).cloned();
        (model.or_else(|| local::earlier(&manifest.model)))
            .ok_or_else(|| Error::ModelMissing(manifest.model.id.clone()))
    }

    pub(crate) fn key(&self, manifest: &Manifest) -> Result<SecretKey, Error> {
        let foreign =
            || Error::Inconsistent("this folder lacks the key of a seat that it runs".into());
        self.engine.stores.seat_key(manifest).ok_or_else(foreign)
    }

    /// The key that attests a seat's runs.
    pub(crate) fn runner_key(&self, manifest: &Manifest) -> Result<SecretKey, Error> {
        match manifest.independent {
            Some(_) => self.key(manifest),
            None => self.operator(),
        }
    }

    /// The claim's, which stays though the registry's is replaced.
    pub(crate) fn operator(&self) -> Result<SecretKey, Error> {
        self.engine.stores.keys.of_role(Keys::OPERATOR, self.verification.operator)
    }

    pub(crate) async fn seat_act(
        &self,
        key: &SecretKey,
        phase: Phase,
        seat: &Seat,
        action: SeatAction,
    ) -> Result<(), Error> {
        let mut outbox = self.outbox(phase);
        outbox.add(key.clone(), seat, action);
        outbox.flush().await
    }

    pub(crate) async fn act(&self, action: ClaimAction) -> Result<(), Error> {
        self.engine.send(&self.operator()?, self.command(action)).await
    }

    pub(crate) fn command(&self, action: ClaimAction) -> Command {
        Command::Claim {
            verification_id: self.verification.id,
            attempt_id: self.attempt.attempt_id,
            action,
        }
    }

    pub(crate) fn outbox(&self, phase: Phase) -> Outbox<'_> {
        Outbox { step: self, phase, waiting: Vec::new() }
    }

    pub(crate) fn stall(&self, reason: String) {
        self.stalls.report(self.engine, reason);
    }

    /// This attempt as the ledger has it now.
    pub(crate) async fn latest(&self) -> Result<Attempt, Error> {
        let verification = self.engine.stores.ledger.verification(self.verification.id).await?;
        let attempt = verification.attempts.into_iter().find(|it| it.number == self.attempt.number);
        attempt.ok_or_else(|| Error::Inconsistent("the ledger has lost an attempt".into()))
    }

    /// This attempt, once `is_ready` holds of it, it has left its stage, or `deadline_ms` has passed.
    pub(crate) async fn until(
        &self,
        deadline_ms: u64,
        mut is_ready: impl FnMut(&Attempt) -> bool,
    ) -> Result<Attempt, Error> {
        loop {
            // The time comes first, so that all that was done in time is in what is read.
            let now_ms = self.engine.now_ms();
            let attempt = self.latest().await?;
            if is_ready(&attempt) || attempt.stage != self.attempt.stage || now_ms > deadline_ms {
                return Ok(attempt);
            }
            self.engine.sleep_past(deadline_ms.min(now_ms + self.engine.poll_ms())).await;
        }
    }

    pub(crate) async fn until_changed(&self, deadline_ms: u64) -> Result<Attempt, Error> {
        self.until(deadline_ms, |attempt| attempt != self.attempt).await
    }

    /// Waits out the commit stage, and passes on what independent seats do in it.
    pub(crate) async fn watch_commits(&self, round: &Round) -> Result<(), Error> {
        let (attempt_id, phase) = (self.attempt.attempt_id, round.phase);
        let independent = round.seats.iter().filter(|seat| seat.agent.profile.independent);
        let mut awaited: Vec<_> =
            independent.filter(|seat| seat.commitment.is_none()).map(|seat| seat.id).collect();
        if !awaited.is_empty() {
            let deadline = time::iso(self.attempt.deadlines.window(phase).commit_ms);
            self.engine.report(Activity::Waiting(format!(
                "independent seats have until {deadline} to commit"
            )));
        }
        let pass_on = |attempt: &Attempt| {
            for seat in attempt.rounds.iter().flat_map(|round| &round.seats) {
                if let Some(commitment) = seat.commitment.filter(|_| awaited.contains(&seat.id)) {
                    let jury_seat_id = seat.id;
                    awaited.retain(|id| *id != jury_seat_id);
                    let event =
                        Event::VoteCommitted { attempt_id, jury_seat_id, phase, commitment };
                    self.engine.report(Activity::Ledger(event));
                }
            }
            false
        };
        let attempt = self.until(self.attempt.deadlines.window(phase).commit_ms, pass_on).await?;
        if let Some(void) = attempt.void
            && void.jury_seat_id.is_some_and(|id| awaited.contains(&id))
        {
            let (verification_id, attempt) = (self.verification.id, attempt.number);
            let event = Event::VerificationVoided { verification_id, attempt, void };
            self.engine.report(Activity::Ledger(event));
        }
        Ok(())
    }
}

/// What seats do in one step, which is one write to the ledger.
#[must_use = "what it holds is lost unless it is flushed"]
pub(crate) struct Outbox<'a> {
    step: &'a Step<'a>,
    phase: Phase,
    /// Signed only when they are sent, since a slow seat may outlast a signature.
    waiting: Vec<(SecretKey, Command)>,
}

impl Outbox<'_> {
    pub(crate) fn add(&mut self, key: SecretKey, seat: &Seat, action: SeatAction) {
        let action = ClaimAction::Seat { jury_seat_id: seat.id, phase: self.phase, action };
        self.add_step(key, action);
    }

    pub(crate) fn add_step(&mut self, key: SecretKey, action: ClaimAction) {
        self.waiting.push((key, self.step.command(action)));
    }

    pub(crate) async fn flush(&mut self) -> Result<(), Error> {
        let engine = self.step.engine;
        let signed = self.waiting.drain(..).map(|(key, command)| engine.stores.sign(&key, command));
        let commands: Vec<_> = signed.collect();
        if commands.is_empty() { Ok(()) } else { engine.send_all(Batch::of(commands)).await }
    }
}

/// What has held the current attempt up, so that each reason is reported once.
#[derive(Default)]
pub(crate) struct Stalls(Mutex<Vec<String>>);

impl Stalls {
    pub(crate) fn report(&self, engine: &Engine, reason: String) {
        if !self.reasons().contains(&reason) {
            self.reasons().push(reason.clone());
            engine.report(Activity::Stalled(reason));
        }
    }

    /// The latest reason. All are forgotten.
    pub(crate) fn take(&self) -> Option<String> {
        std::mem::take(&mut *self.reasons()).pop()
    }

    fn reasons(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
