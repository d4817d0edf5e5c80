//! The registry and the claims, replayed once and then only caught up.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use openverdict_ledger::{Error, OnChain};
use openverdict_protocol::{
    Hash, Id, canonical,
    log::{Chain, Entry, Excerpt, Included, Origin, Record, ReplayError},
    rules::{Event, Registry, Signed, Verification},
};
use sui_sdk_types::{Address, Digest, TypeTag};

use super::{ClaimObject, Court, court::field_id, damaged, lock};
use crate::{
    id_of,
    layout::{self, BANK_CHAIN, COLLECTED, INDEX_STEP, RECORDED, REGISTRY_CHAIN, Recorded},
    node::Outcome,
};

const KEPT_CLAIMS: usize = 256;
const RECORDS_PER_STEP: u64 = 500;
/// Several times what three attempts with full debates have.
const MAX_CLAIM_RECORDS: usize = 2_048;

pub(crate) struct History {
    court: Arc<Court>,
    registry: Mutex<Arc<Replayed<Registry>>>,
    /// The last earlier registry that a record cited. Neighbouring records cite the same one.
    cited: Mutex<Chain<Registry>>,
    claims: Mutex<BTreeMap<Id, KnownClaim>>,
}

#[derive(Clone, Default)]
struct KnownClaim {
    object: Option<Address>,
    replayed: Arc<Replayed<Verification>>,
}

impl History {
    pub(crate) fn new(court: Arc<Court>) -> Self {
        let (registry, cited, claims) = Default::default();
        Self { court, registry, cited, claims }
    }

    pub(crate) async fn registry(&self) -> Result<Arc<Replayed<Registry>>, Error> {
        let known = lock(&self.registry).clone();
        let (court, _) = self.court.latest().await?;
        if known.chain.head == court.registry_head {
            return Ok(known);
        }
        let (mut next, log) = (Replayed::clone(&known), court.registry_log);
        for first in (known.entries.len() as u64..log.size).step_by(RECORDS_PER_STEP as usize) {
            let sequences = first..log.size.min(first.saturating_add(RECORDS_PER_STEP));
            let fields: Vec<_> = sequences.map(|it| field_id(log, &TypeTag::U64, it)).collect();
            let items = self.court.items::<u64, Record>(log, &fields).await?;
            if items.len() < fields.len() {
                let cause = format!("{} lags: it lacks records of the registry", self.court.node);
                return Err(Error::Unavailable(cause));
            }
            items.iter().try_for_each(|item| next.push(self.court.origin(), &item.value))?;
        }
        next.require_head(court.registry_head)?;
        Ok(keep_longer(&mut lock(&self.registry), next))
    }

    pub(crate) async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        let mut known = lock(&self.registry).clone();
        if known.entry(head).is_none() {
            known = self.registry().await?;
        }
        let chain = if known.chain.head == head {
            known.chain.clone()
        } else {
            let mut cited = lock(&self.cited);
            *cited = known.rewind(self.court.origin(), head, cited.clone())?;
            cited.clone()
        };
        chain.state.ok_or_else(|| damaged("the registry had not been founded"))
    }

    pub(crate) async fn claim(
        &self,
        id: Id,
    ) -> Result<(ClaimObject, Arc<Replayed<Verification>>), Error> {
        let known = self.known(id);
        let object = match known.object {
            Some(object) => object,
            None => self.court.locate(&self.court.latest().await?.0, id).await?,
        };
        let claim = self.court.claim(object, id).await?;
        let layout::Claim { head, last_transaction, .. } = claim.fields;
        // Nothing is new if the head is known. After a write, even later ones may be.
        let replayed = if known.replayed.entry(head).is_some() {
            known.replayed
        } else {
            let records =
                self.walk(id, last_transaction, known.replayed.last_transaction()).await?;
            self.extend(id, &known.replayed, &records, head).await?
        };
        lock(&self.claims).entry(id).and_modify(|known| known.object = Some(object));
        Ok((claim, replayed))
    }

    pub(crate) async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        let (_, claim) = self.claim(id).await?;
        let registry = lock(&self.registry).clone();
        let own = claim.entries.iter().map(|(_, entry)| entry.as_ref());
        let cited = own.clone().filter_map(|entry| registry.entry(entry.inputs.registry_head?));
        let by_index: BTreeMap<_, _> = own.chain(cited).map(|it| (it.index, it)).collect();
        let entries = by_index.into_iter().map(|(index, entry)| Included {
            index,
            entry: canonical::to_string(entry).into_bytes(),
            proof: Vec::new(),
        });
        let (origin, checkpoint) = (self.court.origin(), String::new());
        Ok(Excerpt { origin, checkpoint, entries: entries.collect(), cosigned: Vec::new() })
    }

    pub(crate) async fn on_chain(&self, id: Id) -> Result<OnChain, Error> {
        let (object, claim) = self.claim(id).await?;
        let entries: Vec<_> = claim.transactions.iter().zip(&claim.entries).collect();
        let transactions = entries.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let events = same.iter().flat_map(|(_, (_, entry))| entry.events.clone());
            (Digest::new(same[0].0.0).to_string(), events.collect())
        });
        let is_certified = claim.chain.state.as_ref().is_some_and(|it| it.certificate().is_some());
        Ok(OnChain {
            network: self.court.node.chain().await?.name(),
            claim_object: id_of(object.shared.id),
            certificate_object: (is_certified && object.fields.head == claim.chain.head)
                .then_some(object.tail),
            transactions: transactions.collect(),
        })
    }

    /// How many entries the court had at least, after a transaction.
    pub(crate) fn size_after(&self, outcome: &Outcome) -> Result<u64, Error> {
        Ok(self.recorded(outcome)?.last().map_or(0, |it| it.record.index / INDEX_STEP + 1))
    }

    /// The events of a transaction on one chain. It asks the node only if another came in between.
    pub(crate) async fn events_of(&self, outcome: &Outcome) -> Result<Vec<Event>, Error> {
        let (heads, records): (Vec<_>, Vec<_>) =
            self.recorded(outcome)?.into_iter().map(|it| ((it.chain, it.head), it.record)).unzip();
        let unrecorded = || damaged(format!("the court has no record of {}", outcome.digest));
        let (id, head) = *heads.last().ok_or_else(unrecorded)?;
        let heads: Vec<_> = heads.into_iter().map(|(_, head)| head).collect();
        let events = match id {
            BANK_CHAIN => Some(self.bank_events(outcome)?),
            REGISTRY_CHAIN => match self.extend_registry(&records, head) {
                Ok(registry) => registry.events(&heads),
                Err(_) => self.registry().await?.events(&heads),
            },
            _ => {
                let (known, digest) = (self.known(id).replayed, Hash(outcome.digest.into_inner()));
                let records: Vec<_> = records.into_iter().map(|record| (record, digest)).collect();
                match self.extend(id, &known, &records, head).await {
                    Ok(claim) => claim.events(&heads),
                    Err(_) => self.claim(id).await?.1.events(&heads),
                }
            }
        };
        events.ok_or_else(unrecorded)
    }

    /// The claim's records after the transaction `known`, up to those in `last`, each with its own.
    async fn walk(
        &self,
        id: Id,
        mut last: Hash,
        known: Hash,
    ) -> Result<Vec<(Record, Hash)>, Error> {
        let broken = || damaged(format!("the node's transactions do not form the claim {id}"));
        let mut newest_first = Vec::new();
        while last != known {
            if last == Hash::ZERO || newest_first.len() > MAX_CLAIM_RECORDS {
                return Err(broken());
            }
            let outcome = self.court.node.transaction(Digest::new(last.0)).await?;
            let mut own = self.recorded(&outcome)?;
            own.retain(|recorded| recorded.chain == id);
            let previous = own.first().ok_or_else(broken)?.previous_transaction;
            newest_first.extend(own.into_iter().rev().map(|recorded| (recorded.record, last)));
            last = previous;
        }
        Ok(newest_first.into_iter().rev().collect())
    }

    async fn extend(
        &self,
        id: Id,
        known: &Replayed<Verification>,
        records: &[(Record, Hash)],
        head: Hash,
    ) -> Result<Arc<Replayed<Verification>>, Error> {
        let mut next = known.clone();
        for (record, transaction) in records {
            next.transactions.push(*transaction);
            let registry = match record.registry_head {
                Some(head) => Some(self.registry_at(head).await?),
                None => None,
            };
            next.push(self.court.origin(), record, registry.as_ref())?;
        }
        next.require_head(head)?;
        let mut claims = lock(&self.claims);
        if claims.len() >= KEPT_CLAIMS && !claims.contains_key(&id) {
            let stalest =
                claims.iter().min_by_key(|(_, it)| it.replayed.chain.last.map(|it| it.index));
            stalest.map(|(id, _)| *id).and_then(|id| claims.remove(&id));
        }
        Ok(keep_longer(&mut claims.entry(id).or_default().replayed, next))
    }

    fn extend_registry(
        &self,
        records: &[Record],
        head: Hash,
    ) -> Result<Arc<Replayed<Registry>>, Error> {
        let mut next = Replayed::clone(&lock(&self.registry));
        records.iter().try_for_each(|record| next.push(self.court.origin(), record))?;
        next.require_head(head)?;
        Ok(keep_longer(&mut lock(&self.registry), next))
    }

    /// The bank's state is not replayed, so its events are read as they are.
    fn bank_events(&self, outcome: &Outcome) -> Result<Vec<Event>, Error> {
        let mut events = Vec::new();
        for event in &outcome.events {
            let collected: Option<Vec<Vec<u8>>> = self.court.decode(event, COLLECTED)?;
            for bytes in collected.into_iter().flatten() {
                events.push(
                    bcs::from_bytes(&bytes)
                        .map_err(|_| damaged("an event of the bank cannot be read"))?,
                );
            }
        }
        Ok(events)
    }

    fn recorded(&self, outcome: &Outcome) -> Result<Vec<Recorded>, Error> {
        outcome.events.iter().filter_map(|it| self.court.decode(it, RECORDED).transpose()).collect()
    }

    fn known(&self, id: Id) -> KnownClaim {
        lock(&self.claims).get(&id).cloned().unwrap_or_default()
    }
}

/// Another task may have come further meanwhile.
fn keep_longer<T>(kept: &mut Arc<Replayed<T>>, next: Replayed<T>) -> Arc<Replayed<T>> {
    if next.entries.len() > kept.entries.len() {
        *kept = Arc::new(next);
    }
    kept.clone()
}

/// One chain, as far as it has been replayed.
#[derive(Clone)]
pub(crate) struct Replayed<T> {
    pub(crate) chain: Chain<T>,
    /// Each with the head that it gives.
    pub(super) entries: Vec<(Hash, Arc<Entry>)>,
    /// The transaction of each of a claim's entries.
    transactions: Vec<Hash>,
}

impl<T> Default for Replayed<T> {
    fn default() -> Self {
        Self { chain: Chain::default(), entries: Vec::new(), transactions: Vec::new() }
    }
}

impl<T> Replayed<T> {
    fn last_transaction(&self) -> Hash {
        self.transactions.last().copied().unwrap_or(Hash::ZERO)
    }

    /// The entry that gave `head`.
    pub(super) fn entry(&self, head: Hash) -> Option<&Entry> {
        self.entries.iter().rfind(|(given, _)| *given == head).map(|(_, entry)| entry.as_ref())
    }

    /// The events of the entries that gave `heads`, if it has them all.
    pub(super) fn events(&self, heads: &[Hash]) -> Option<Vec<Event>> {
        let events = heads.iter().map(|head| Some(self.entry(*head)?.events.clone()));
        events.collect::<Option<Vec<_>>>().map(|events| events.concat())
    }

    fn require_head(&self, head: Hash) -> Result<(), Error> {
        let reached = self.chain.head;
        (reached == head).then_some(()).ok_or_else(|| {
            damaged(format!("the node's records lead to the head {reached}, but Sui holds {head}"))
        })
    }

    fn take(
        &mut self,
        record: &Record,
        append: impl FnOnce(&Chain<T>, Signed) -> Result<(Chain<T>, Entry), ReplayError>,
    ) -> Result<(), Error> {
        let bad = |cause: &dyn std::fmt::Display| {
            damaged(format!("the node's record {} does not replay: {cause}", record.index))
        };
        let signed = Signed::from_bcs(&record.command).ok_or_else(|| bad(&"it is no command"))?;
        let (chain, entry) = append(&self.chain, signed).map_err(|cause| bad(&cause))?;
        self.entries.push((chain.head, Arc::new(entry)));
        self.chain = chain;
        Ok(())
    }
}

impl Replayed<Registry> {
    pub(super) fn push(&mut self, origin: Origin, record: &Record) -> Result<(), Error> {
        self.take(record, |chain, signed| chain.append(origin, record.place(), signed))
    }

    /// The chain as it was at `head`. It goes on from `start`, if that is no later.
    fn rewind(
        &self,
        origin: Origin,
        head: Hash,
        start: Chain<Registry>,
    ) -> Result<Chain<Registry>, Error> {
        let never = || damaged(format!("the registry never had the head {head}"));
        let last = self.entry(head).ok_or_else(never)?.index;
        let is_early = start.last.is_some_and(|place| place.index <= last);
        let mut chain = if is_early { start } else { Chain::default() };
        let first = chain.last.map_or(0, |place| place.index + 1);
        for (_, entry) in self.entries.iter().filter(|it| (first..=last).contains(&it.1.index)) {
            chain.replay(origin, entry).map_err(damaged)?;
        }
        Ok(chain)
    }
}

impl Replayed<Verification> {
    /// `registry` is the state at the head that `record` cites.
    pub(super) fn push(
        &mut self,
        origin: Origin,
        record: &Record,
        registry: Option<&Registry>,
    ) -> Result<(), Error> {
        self.take(record, |chain, signed| {
            chain.append(origin, record.place(), signed, record.inputs(), registry)
        })
    }
}
