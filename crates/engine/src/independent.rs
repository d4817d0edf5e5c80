//! One seat, run by someone other than the operator. It knows the court only as a [`Ledger`] and
//! an [`Archive`], and takes the same steps as the operator's seats do.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use openverdict_archive::{Archive, Error as ArchiveError, time_lock::KeyServers};
use openverdict_ledger::Ledger;
use openverdict_models::Model;
use openverdict_protocol::{
    Hash, Id,
    beacon::Beacon,
    evidence::EvidenceManifest,
    juror::{FeedError, Independent, Manifest, ModelPin, Request, Role, Seen},
    rules::{
        Acceptance, Admission, CalledTurn, NewAgent, Registry, RegistryChange, Round, Seat,
        SeatAction, Stage, Verification,
    },
    vote::Phase,
};
use openverdict_sources::Sources;
use tokio::time::timeout;

use crate::{
    Activity, Engine, Error, Keys, Stores,
    draw::RETRY_MS,
    drive::{Stalls, Step},
    pages::Pages,
};

pub struct IndependentSeat {
    engine: Engine,
    profile: NewAgent,
    beacon: Option<Beacon>,
}

/// Where a seat stands on the court's roster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeatStatus {
    Seated(Id),
    /// The roster has an earlier manifest. The seat declines until this one is admitted.
    Outdated(Id),
    /// Not staked yet, or retired.
    Absent,
}

impl IndependentSeat {
    /// What the court's admin admits, for the seat that `keys` would run.
    pub fn manifest(keys: &Keys, role: Role, model: ModelPin, search_provider: &str) -> Manifest {
        Manifest {
            independent: Some(Independent {
                search_provider: search_provider.into(),
                attestation: None,
            }),
            ..Manifest::standard(keys.juror().public(), role, model)
        }
    }

    /// The seat's keys, journal, clock and unpublished pages are those of `own`, which the operator
    /// must not be able to read. It locks its run keys to quicknet.
    pub fn new(
        own: Stores,
        ledger: Arc<dyn Ledger>,
        archive: Arc<dyn Archive>,
        role: Role,
        model: Arc<dyn Model>,
        sources: Arc<dyn Sources>,
    ) -> Result<Self, Error> {
        let manifest =
            Self::manifest(&own.keys, role, own.pinned(model.pin())?, sources.provider());
        let private =
            Arc::new(PrivateArchive { own: own.archive.clone(), public: archive.clone() });
        let stores = Stores { ledger, archive: private, ..own };
        let engine = Engine::unchecked(stores, vec![model], sources);
        Ok(Self {
            engine: Engine { public_archive: Some(archive), ..engine },
            profile: NewAgent::from(&manifest),
            beacon: Some(Beacon::quicknet()),
        })
    }

    /// For a seat whose admitted manifest is the one that it would make, with an attestation.
    pub fn attested_by(self, manifest: &Manifest) -> Self {
        Self { profile: NewAgent::from(manifest), ..self }
    }

    /// Whoever holds a beacon's secret can open what is locked to it, so the seat declines a claim
    /// that names any other.
    pub fn trusting(self, beacon: Option<Beacon>) -> Self {
        Self { beacon, ..self }
    }

    /// The seat escrows its run keys with these too. It chooses them, not the court.
    pub fn with_key_servers(self, key_servers: Arc<dyn KeyServers>) -> Self {
        Self { engine: self.engine.with_key_servers(key_servers), ..self }
    }

    /// `observer` hears of the seat's own work, its searches included.
    pub fn with_observer(self, observer: impl Fn(Activity) + Send + Sync + 'static) -> Self {
        Self { engine: self.engine.with_observer(observer), ..self }
    }

    /// Probes the seat's model and search, and says what is wrong with them.
    pub async fn trouble(&self) -> Result<Option<String>, Error> {
        Ok(self.engine.weather().await?.trouble())
    }

    /// Moves the seat to its current manifest, if the admin has admitted that.
    pub async fn update_manifest(&self) -> Result<SeatStatus, Error> {
        let stores = &self.engine.stores;
        let Some(registry) = stores.ledger.registry().await? else { return Ok(SeatStatus::Absent) };
        let plan = |registry: &Registry| {
            let agent = registry.roster.iter().find(|agent| {
                let is_admitted = |staker| {
                    registry.admitted.contains(&Admission { profile: self.profile.clone(), staker })
                };
                self.is_own(&agent.profile)
                    && agent.profile != self.profile
                    && agent.stake.is_some_and(|stake| is_admitted(stake.staker))
            })?;
            Some(RegistryChange::UpdateManifest {
                agent_profile_id: agent.agent_profile_id,
                manifest_hash: self.profile.manifest_hash,
            })
        };
        if let Some(RegistryChange::UpdateManifest { agent_profile_id, .. }) = plan(&registry) {
            let events = stores.change_registry(&stores.keys.juror(), plan).await?;
            events.into_iter().for_each(|event| self.engine.report(Activity::Ledger(event)));
            return Ok(SeatStatus::Seated(agent_profile_id));
        }
        let own = registry.roster.iter().filter(|agent| self.is_own(&agent.profile));
        Ok(match own.max_by_key(|agent| agent.profile == self.profile) {
            Some(agent) if agent.profile == self.profile => {
                SeatStatus::Seated(agent.agent_profile_id)
            }
            Some(agent) => SeatStatus::Outdated(agent.agent_profile_id),
            None => SeatStatus::Absent,
        })
    }

    /// Serves on every jury that draws the seat, and returns the claims on which it sat. Once
    /// `limit` of those have ended it takes no new one, and sees out those under way.
    ///
    /// An error is reported as [`Activity::Stalled`] and the step is tried again, since a seat that
    /// stopped would be slashed.
    pub fn serve(&self, limit: Option<usize>) -> BoxFuture<'_, Vec<Id>> {
        // Boxed, so that it is compiled and optimised here, and not in the caller.
        Box::pin(self.keep_serving(limit))
    }

    async fn keep_serving(&self, limit: Option<usize>) -> Vec<Id> {
        let (mut followed, mut served) = (BTreeSet::new(), Vec::new());
        let (mut following, stalls) = (FuturesUnordered::new(), Stalls::default());
        let between_polls = Duration::from_millis(2 * self.engine.poll_ms());
        let mut next_poll = Box::pin(self.duties(Duration::ZERO));
        loop {
            let is_open = limit.is_none_or(|limit| served.len() < limit);
            tokio::select! {
                biased;
                Some((id, has_sat)) = following.next() => {
                    followed.remove(&id);
                    served.extend(Some(id).filter(|_| has_sat));
                    // What is being read may still list this claim.
                    next_poll.set(self.duties(between_polls));
                }
                duties = &mut next_poll, if is_open => {
                    next_poll.set(self.duties(between_polls));
                    match duties {
                        Ok(duties) => {
                            let new = duties.into_iter().filter(|id| followed.insert(*id));
                            following.extend(new.map(|id| async move { (id, self.follow(id).await) }));
                        }
                        Err(error) => stalls.report(&self.engine, error.to_string()),
                    }
                }
                else => return served,
            }
        }
    }

    async fn duties(&self, delay: Duration) -> Result<Vec<Id>, Error> {
        tokio::time::sleep(delay).await;
        let mut books = self.engine.stores.ledger.seats().await?;
        books.retain(|_, book| self.is_own(&book.profile));
        if books.values().any(|book| book.active && book.profile != self.profile) {
            self.update_manifest().await?;
        }
        Ok(books.into_values().flat_map(|book| book.duties).collect())
    }

    /// A seat stays the same seat when its manifest is updated.
    fn is_own(&self, profile: &NewAgent) -> bool {
        let own = &self.profile;
        profile.independent
            && (profile.owner, profile.role, &profile.model_id)
                == (own.owner, own.role, &own.model_id)
    }
}

/// Accepting with less than this until the commit deadline would only lose the bond.
const MIN_TIME_LEFT_MS: u64 = 180_000;
/// A bad key or a dead host shows at once. A slow probe says nothing, and must not lose the offer.
const PROBE_PATIENCE: Duration = Duration::from_secs(3);

/// What an independent seat does on one claim, from its offer to its last reveal.
impl IndependentSeat {
    /// Follows a verification to its end, relaunches included. Tells whether the seat sat on it.
    pub(super) async fn follow(&self, id: Id) -> bool {
        // If the court cannot be asked now, it cannot for the first step either, which says so.
        let engine = &self.engine.on_time_of(id).await.unwrap_or_else(|_| self.engine.clone());
        let (stalls, mut pages) = (Stalls::default(), None);
        loop {
            match self.advance(engine, id, &mut pages, &stalls).await {
                Ok(Some(ended)) => {
                    let rounds = ended.attempts.iter().flat_map(|attempt| &attempt.rounds);
                    return rounds.flat_map(|round| &round.seats).any(|seat| {
                        self.is_own(&seat.agent.profile) && seat.acceptance == Acceptance::Accepted
                    });
                }
                Ok(None) => engine.pause().await,
                Err(error) => {
                    stalls.report(engine, format!("claim {id}: {}", error.fault()));
                    engine.sleep_past(engine.now_ms() + RETRY_MS).await;
                }
            }
        }
    }

    /// Takes the step that is due, if there is one. Returns the verification once it has ended.
    async fn advance<'a>(
        &self,
        engine: &'a Engine,
        id: Id,
        pages: &mut Option<(Id, Pages<'a>)>,
        stalls: &Stalls,
    ) -> Result<Option<Verification>, Error> {
        let verification = engine.stores.ledger.verification(id).await?;
        if verification.conclusion.is_some() {
            engine.stores.journal.forget(id).await?;
            return Ok(Some(verification));
        }
        let attempt = verification.attempt();
        let Some(round) = attempt.rounds.last() else { return Ok(None) };
        let Some(seat) = round.seats.iter().find(|seat| self.is_own(&seat.agent.profile)) else {
            return Ok(None);
        };
        pages.take_if(|(attempt_id, _)| *attempt_id != attempt.attempt_id);
        let (_, pages) =
            pages.get_or_insert_with(|| (attempt.attempt_id, Pages::new(engine, None)));
        let step = Step { engine, verification: &verification, attempt, pages, stalls };
        match self.take(&step, round, seat).await {
            // The attempt moved on while the step was being taken.
            Err(error) if error.refusal().is_some() && step.latest().await? != *attempt => Ok(None),
            taken => taken.map(|()| None),
        }
    }

    async fn take(&self, step: &Step<'_>, round: &Round, seat: &Seat) -> Result<(), Error> {
        let (attempt, now_ms) = (step.attempt, step.engine.now_ms());
        let window = attempt.deadlines.window(round.phase);
        match attempt.stage {
            _ if attempt.lapsed(now_ms).is_some() || seat.is_vacant(now_ms) => Ok(()),
            Stage::Commit1 if seat.acceptance != Acceptance::Accepted => {
                self.answer_offer(step, seat).await
            }
            Stage::Commit1 | Stage::Commit2 if round.is_locked() && seat.commitment.is_none() => {
                tokio::select! {
                    biased;
                    ran = step.run_seats(round, |other| other.id == seat.id) => ran,
                    voided = step.until(window.commit_ms, |_| false) => voided.map(drop),
                }
            }
            // A refused reveal would still show the vote to whoever relays it.
            Stage::Reveal1 | Stage::Reveal2 if round.is_committed() && seat.revealed.is_none() => {
                step.reveal_own(round.phase, [seat]).await
            }
            Stage::Discussion => match attempt.called_turns.last() {
                Some(turn)
                    if turn.jury_seat_id == seat.id
                        && turn.spoken.is_none()
                        && now_ms <= turn.deadline_ms() =>
                {
                    self.speak(step, seat, turn).await
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    async fn answer_offer(&self, step: &Step<'_>, seat: &Seat) -> Result<(), Error> {
        let (attempt_id, key) = (step.attempt.attempt_id, self.engine.stores.keys.juror());
        let Some(reason) = self.reason_to_decline(step, seat).await else {
            return step.seat_act(&key, Phase::One, seat, SeatAction::Accept).await;
        };
        self.engine.report(Activity::Declined { attempt_id, reason });
        step.seat_act(&key, Phase::One, seat, SeatAction::Decline).await
    }

    async fn reason_to_decline(&self, step: &Step<'_>, seat: &Seat) -> Option<String> {
        let time_left_ms =
            step.attempt.deadlines.first.commit_ms.saturating_sub(step.engine.now_ms());
        if seat.agent.profile != self.profile {
            Some("it was drawn under another manifest".into())
        } else if step.verification.terms.beacon.is_some_and(|beacon| Some(beacon) != self.beacon) {
            Some("the claim's beacon is not the one that this seat trusts".into())
        } else if time_left_ms < MIN_TIME_LEFT_MS {
            Some("too little time is left to research".into())
        } else if let Ok(Ok(Some(trouble))) = timeout(PROBE_PATIENCE, self.trouble()).await {
            Some(trouble)
        } else {
            let error = load_evidence(step, seat).await.err()?;
            Some(format!("its evidence cannot be loaded: {}", error.fault()))
        }
    }

    async fn speak(&self, step: &Step<'_>, seat: &Seat, turn: &CalledTurn) -> Result<(), Error> {
        let (engine, manifest) = (step.engine, step.manifest(seat).await?);
        // Otherwise the operator could put any words to the seat's model, at the seat's expense.
        let is_own_turn = |request: &Request| {
            request.messages.last().is_some_and(|input| {
                manifest.debate_request(input.content.clone()).as_ref() == Some(request)
            })
        };
        let request = engine.stores.load_message(turn.request_hash).await?.filter(is_own_turn);
        let request = request.ok_or_else(|| {
            Error::Inconsistent("it was called on with a request that is not its manifest's".into())
        })?;

        let id = Id::of_label(&format!("turn:{}:{}", step.attempt.attempt_id, turn.ordinal));
        let slot = engine.stores.slot(step.verification.id, id);
        let observation = match engine.stores.journal.read(slot).await?.pop() {
            Some(observation) => observation,
            None => {
                let (model, request) = (&step.model(&manifest)?, &request);
                let ask = |deadline_ms| async move {
                    Ok(Seen::Reply(engine.ask(model.as_ref(), request, deadline_ms, &|| ()).await))
                };
                let margin_ms = engine.stores.ledger.capabilities().latency_ms;
                let deadline_ms = turn.deadline_ms().saturating_sub(margin_ms);
                let live = engine.observe(0, |_| deadline_ms, ask).await?;
                engine.stores.journal.append(slot, 0, &live).await?
            }
        };
        let Seen::Reply(call) = observation.seen else { return Ok(()) };
        let reply_hash = step.publish(&call, &[]).await?;
        let speak = SeatAction::Speak { ordinal: turn.ordinal, reply_hash };
        step.seat_act(&engine.stores.keys.juror(), Phase::One, seat, speak).await
    }
}

/// Reads all that round one needs from the court.
async fn load_evidence(step: &Step<'_>, seat: &Seat) -> Result<(), Error> {
    let frozen = &step.attempt.evidence[0];
    let evidence: EvidenceManifest = step.engine.load(frozen.manifest_hash).await?;
    if evidence.root()? != frozen.root {
        return Err(Error::Inconsistent("it does not have the frozen root".into()));
    }
    step.manifest(seat).await?;
    step.docket().await?;
    evidence.versions().behaviour().map_err(FeedError::from)?;
    for item in evidence.items.iter().filter(|item| item.source.commitment.is_none()) {
        step.engine.stores.archive.get(item.source.content_hash).await?;
    }
    step.pages.recall_evidence(&evidence).await
}

/// What an independent seat reads: its own blobs, and the court's.
///
/// Writes stay with the seat, so that the court learns nothing of its research until it commits.
struct PrivateArchive {
    own: Arc<dyn Archive>,
    public: Arc<dyn Archive>,
}

#[async_trait::async_trait]
impl Archive for PrivateArchive {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), ArchiveError> {
        self.own.put(blobs).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, ArchiveError> {
        match self.own.get(hash).await {
            Err(ArchiveError::Missing(_) | ArchiveError::Damaged(_)) => self.public.get(hash).await,
            found => found,
        }
    }
}
