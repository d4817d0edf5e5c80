//! One operator's log in its database: tamper-evident to whoever holds its key and a checkpoint.

mod books;
mod high_water;
mod integrity;
mod states;
mod tables;
mod tree;
mod witnessing;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use openverdict_database::{Database, Tx};
use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    log::{self, Books, Chain, Checkpoint, ClockStep, Entry, Excerpt, Inputs, Needs, Place},
    rules::{Account, Command, Event, Payout, Refusal, Registry, SeatBook, Signed, Verification},
    time::Clock,
};

pub use self::witnessing::{Witness, WitnessReply};
use self::{
    high_water::HighWater,
    states::States,
    tables::{BANK, CLOCK, REGISTRY, Tables, damaged, is_claim},
    tree::Tree,
};
use crate::{Batch, Error, Ledger};

/// The lock that every writer of the log takes.
const WRITER: &str = "ledger";

/// Any number of processes may open one.
#[derive(Clone)]
pub struct EmbeddedLedger {
    database: Database,
    key: Arc<SecretKey>,
    clock: Arc<dyn Clock>,
    opened_at_ms: u64,
    states: Arc<States>,
    high_water: Option<Arc<HighWater>>,
    witnesses: Arc<[witnessing::Followed]>,
}

/// What one write did.
struct Appended {
    outcome: Result<Vec<Event>, Refusal>,
    chains: Vec<(Id, Arc<Chain<Verification>>)>,
    /// The log's size and its checkpoint, if it grew.
    signed: Option<(u64, String)>,
}

/// What a stretch of the log touched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Each once, in the order of its first entry in the stretch.
    pub verifications: Vec<Id>,
    /// Where the next stretch starts. It is where this one did if there is nothing new.
    pub next_index: u64,
}

impl EmbeddedLedger {
    /// The first key to open a database is the only one that ever can.
    pub fn open(database: Database, key: SecretKey, clock: Arc<dyn Clock>) -> Result<Self, Error> {
        Self::bind(&database, &key)?;
        let (states, opened_at_ms) = (Arc::new(States::new(key.public())), clock.now_ms());
        Ok(Self {
            database,
            key: key.into(),
            clock,
            opened_at_ms,
            states,
            high_water: None,
            witnesses: Arc::default(),
        })
    }

    /// Keeps a copy of a recent checkpoint in the file at `path`.
    pub fn copying_checkpoints_to(self, path: PathBuf) -> Self {
        Self { high_water: Some(Arc::new(HighWater::at(path))), ..self }
    }

    /// Makes `database` that of `key` on first use, and from then on refuses any other.
    pub fn bind(database: &Database, key: &SecretKey) -> Result<(), Error> {
        database.migrate("ledger", tables::MIGRATIONS)?;
        database.write(|tx| {
            tx.lock(WRITER)?;
            let tables = Tables(tx);
            match tables.checkpoint()? {
                Some(note) => _ = Checkpoint::open(&note, key.public()).or(Err(Error::WrongKey))?,
                None if tables.size()? > 0 => return Err(damaged("its checkpoint is missing")),
                None => _ = tables.sign(Checkpoint::EMPTY, key)?,
            }
            books::open(tx, key.public())
        })
    }

    /// Whether some key has opened `database`. A blank one stays blank.
    pub fn exists(database: &Database) -> Result<bool, Error> {
        if database.is_blank()? {
            return Ok(false);
        }
        database.migrate("ledger", tables::MIGRATIONS)?;
        database.read(|tx| Ok(Tables(tx).checkpoint()?.is_some()))
    }

    /// The key that an auditor names with `--trust`.
    pub fn key(&self) -> PublicKey {
        self.key.public()
    }

    /// The latest signed checkpoint.
    pub fn checkpoint(&self) -> Result<String, Error> {
        self.read(checkpoint_in)
    }

    /// How many entries the log has.
    pub fn size(&self) -> Result<u64, Error> {
        self.read(|tables| tables.size())
    }

    /// Whether the log begins with the entries that `checkpoint` covers.
    pub fn extends(&self, checkpoint: Checkpoint) -> Result<bool, Error> {
        self.read(|tables| {
            Ok(checkpoint.size <= tables.size()?
                && Tree::edge(tables.0, checkpoint.size)?.checkpoint()? == checkpoint)
        })
    }

    /// Reads every entry, to see that they are those which the checkpoint covers, and that the other
    /// tables follow from them.
    pub fn check(&self) -> Result<(), Error> {
        self.read(|tables| {
            let signed = Checkpoint::open(&checkpoint_in(tables)?, self.key()).map_err(damaged)?;
            integrity::check(tables, signed, self.key())
        })
    }

    /// The step that the next write will record. Asking changes nothing.
    pub fn due_clock_step(&self) -> Result<Option<ClockStep>, Error> {
        self.read(|tables| self.due_step(tables, &tables.clock_steps()?))
    }

    /// Records a step of the clock if one is due, and says how many there have been. Its caller
    /// asks often, so this also brings the copy of the checkpoint up to date.
    pub fn keep_time(&self) -> Result<usize, Error> {
        self.high_water.iter().for_each(|it| it.flush());
        Ok(self.clock_steps()?.len())
    }

    pub(crate) fn clock_offset_ms(&self, id: Id) -> Result<i64, Error> {
        match &self.clock_steps()?[..] {
            [] => Ok(0),
            steps => self.read(|tables| {
                tables.clock_offset_ms(id, steps, tables.next_place(self.clock.now_ms())?.time_ms)
            }),
        }
    }

    /// The bytes of up to `limit` consecutive entries, as the tree has them.
    pub fn entries(&self, from_index: u64, limit: u32) -> Result<Vec<Vec<u8>>, Error> {
        self.read(|tables| tables.bodies(from_index, limit))
    }

    /// The roots of `count` neighbouring subtrees of this height, which the log must have.
    pub fn subtrees(&self, height: u8, first: u64, count: u64) -> Result<Vec<[u8; 32]>, Error> {
        self.read(|tables| Tree::subtrees(tables.0, height, first..first + count))
    }

    /// One verification's entries, from that index of the log on.
    pub fn entries_of(&self, id: Id, from_index: u64) -> Result<Vec<Entry>, Error> {
        if !is_claim(id) {
            return Ok(Vec::new());
        }
        self.read(|tables| tables.entries_of(id, from_index))
    }

    /// The registry's change with this sequence, if it has been made.
    pub fn registry_change(&self, sequence: u64) -> Result<Option<Signed>, Error> {
        Ok(self.read(|tables| tables.nth_of(REGISTRY, sequence))?.map(|entry| entry.signed))
    }

    /// The verifications that up to `limit` entries belong to. Entries are committed in the order
    /// of their indexes, so a reader that follows `next_index` misses none.
    pub fn changed_since(&self, from_index: u64, limit: u32) -> Result<Changes, Error> {
        let mut verifications = self.read(|tables| tables.chains(from_index, limit))?;
        let next_index = from_index + verifications.len() as u64;
        let mut seen = BTreeSet::from([REGISTRY, BANK, CLOCK]);
        verifications.retain(|id| seen.insert(*id));
        Ok(Changes { verifications, next_index })
    }

    /// Hands the latest checkpoint to `start`, then every entry that it covers to `visit`.
    pub fn read_log<T, E: From<Error>>(
        &self,
        start: impl FnOnce(&str) -> Result<T, E>,
        mut visit: impl FnMut(&mut T, &[u8]) -> Result<(), E>,
    ) -> Result<T, E> {
        self.read(|tables| {
            Ok(start(&checkpoint_in(tables)?).and_then(|mut reader| {
                tables.each_body(|body| visit(&mut reader, body))?;
                Ok(reader)
            }))
        })?
    }

    fn read<T>(&self, work: impl FnOnce(&Tables) -> Result<T, Error>) -> Result<T, Error> {
        self.database.read(|tx| work(&Tables(tx)))
    }

    /// A claim's time would stand still for as long as a step was due, so this records it.
    fn clock_steps(&self) -> Result<Vec<(u64, ClockStep)>, Error> {
        let (steps, due) = self.read(|tables| {
            let steps = tables.clock_steps()?;
            let due = self.due_step(tables, &steps)?;
            Ok((steps, due))
        })?;
        if due.is_none() {
            return Ok(steps);
        }
        self.keep(self.database.write(|tx| self.append(tx, Vec::new()))?)?;
        self.read(|tables| tables.clock_steps())
    }

    fn due_step(
        &self,
        tables: &Tables,
        steps: &[(u64, ClockStep)],
    ) -> Result<Option<ClockStep>, Error> {
        let steps: Vec<_> = steps.iter().map(|(_, step)| *step).collect();
        let last_ms = tables.next_place(0)?.time_ms;
        Ok(ClockStep::due(&steps, last_ms, self.clock.now_ms(), self.opened_at_ms))
    }

    /// Applies `commands`, up to the first that is refused.
    fn append(&self, tx: &Tx, commands: Vec<Signed>) -> Result<Appended, Error> {
        tx.lock(WRITER)?;
        let tables = Tables(tx);
        let (size, mut steps) = (tables.size()?, tables.clock_steps()?);
        let mut tree = Tree::edge(tx, size)?;
        if let Some(step) = self.due_step(&tables, &steps)? {
            tables.append(
                &step.entry(&self.key, size, tables.head(CLOCK)?),
                step.to_ms,
                &mut tree,
            )?;
            steps.push((size, step));
        }
        let ledger_ms = tables.next_place(self.clock.now_ms())?.time_ms;
        let (mut outcome, mut chains) = (Ok(Vec::new()), Vec::new());
        for signed in commands {
            let Ok(events) = &mut outcome else { break };
            let id = signed.verification_id();
            let offset_ms = id.map_or(Ok(0), |id| tables.clock_offset_ms(id, &steps, ledger_ms))?;
            let place =
                Place { index: tree.size(), time_ms: ledger_ms.saturating_add_signed(offset_ms) };
            match self.accept(&tables, place, signed, &mut chains) {
                Ok(entry) => {
                    tables.append(&entry, ledger_ms, &mut tree)?;
                    events.extend(entry.events);
                }
                Err(Error::Refused(refusal)) => outcome = Err(refusal),
                Err(error) => return Err(error),
            }
        }
        let signed = match tree.size() > size {
            true => Some((tree.size(), tables.sign(tree.checkpoint()?, &self.key)?)),
            false => None,
        };
        Ok(Appended { outcome, chains, signed })
    }

    /// Once the write is durable.
    fn keep(&self, Appended { outcome, chains, signed }: Appended) -> Result<Vec<Event>, Error> {
        chains.into_iter().for_each(|(id, chain)| self.states.keep_committed(id, chain));
        if let Some((high_water, (size, checkpoint))) = self.high_water.as_ref().zip(signed) {
            high_water.note(size, checkpoint);
        }
        Ok(outcome?)
    }

    /// Makes the entry and books it. A refusal changes nothing.
    fn accept(
        &self,
        tables: &Tables,
        place: Place,
        signed: Signed,
        written: &mut Vec<(Id, Arc<Chain<Verification>>)>,
    ) -> Result<Entry, Error> {
        if matches!(signed.message.command, Command::Bank { .. }) {
            let mut part = Books::default();
            part.bank = books::part_for(tables.0, &signed, &[])?;
            let entry = part.entry_for(self.key(), place, signed)?;
            books::record(tables.0, part.bank, &entry.signed, &entry.events)?;
            return Ok(Entry { previous: tables.head(BANK)?, ..entry });
        }
        let Some(id) = signed.verification_id() else {
            let (chain, entry) = self.states.registry(tables)?.append(self.key(), place, signed)?;
            book(tables, &entry)?;
            self.states.keep_registry(Arc::new(chain));
            return Ok(entry);
        };
        let (chain, entry) = self.claim_entry(tables, id, place, signed)?;
        book(tables, &entry)?;
        let chain = Arc::new(chain);
        self.states.keep_written(id, chain.clone());
        written.retain(|(other, _)| *other != id);
        written.push((id, chain));
        Ok(entry)
    }

    fn claim_entry(
        &self,
        tables: &Tables,
        id: Id,
        place: Place,
        signed: Signed,
    ) -> Result<(Chain<Verification>, Entry), Error> {
        let chain = self.states.verification(tables, id)?;
        let needs = Needs::of(&signed.message.command);
        let registry = needs.registry.then(|| self.states.registry(tables)).transpose()?;
        let opened = || chain.state.as_ref().ok_or(Refusal::UnknownClaim);
        let registry_head = registry.as_ref().map(|registry| registry.head);
        let mut inputs = Inputs { registry_head, ..Inputs::default() };
        if needs.seed {
            inputs.seed_proof = Some(log::prove_seed(&self.key, opened()?.attempt().attempt_id));
        }
        if needs.count {
            inputs.same_content_claims =
                Some(tables.verifications_with(opened()?.terms.asking_hash())?);
        }
        let registry = registry.as_ref().and_then(|registry| registry.state.as_ref());
        Ok(chain.append(self.key(), place, signed, inputs, registry)?)
    }
}

fn checkpoint_in(tables: &Tables) -> Result<String, Error> {
    tables.checkpoint()?.ok_or_else(|| damaged("its checkpoint is missing"))
}

#[async_trait::async_trait]
impl Ledger for EmbeddedLedger {
    fn log(&self) -> Option<&EmbeddedLedger> {
        Some(self)
    }

    fn id(&self) -> Id {
        log::ledger_id(self.key())
    }

    async fn submit_batch(&self, batch: Batch) -> Result<Vec<Event>, Error> {
        let ledger = self.clone();
        self.keep(self.database.write_async(move |tx| ledger.append(tx, batch.commands)).await?)
    }

    async fn registry(&self) -> Result<Option<Registry>, Error> {
        Ok(self.read(|tables| self.states.registry(tables))?.state.clone())
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        let chain = self.read(|tables| match tables.has(REGISTRY, head)? {
            true => self.states.registry_at(tables, head).map(Some),
            false => Ok(None),
        })?;
        let state = chain.and_then(|chain| chain.state.clone());
        state.ok_or_else(|| damaged(format!("the registry never had the head {head}")))
    }

    async fn verification(&self, id: Id) -> Result<Verification, Error> {
        let chain = self.read(|tables| self.states.verification(tables, id))?;
        let state = chain.state.clone().ok_or(Refusal::UnknownClaim)?;
        self.states.keep_committed(id, chain);
        Ok(state)
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        self.read(|tables| tables.find(prefix, limit))
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        self.read(|tables| {
            let mut entries = if is_claim(id) { tables.excerpt(id)? } else { Vec::new() };
            if entries.is_empty() {
                return Err(Refusal::UnknownClaim.into());
            }
            Tree::prove(tables.0, tables.size()?, &mut entries)?;
            Ok(Excerpt {
                origin: self.origin(),
                checkpoint: checkpoint_in(tables)?,
                entries,
                cosigned: Vec::new(),
            })
        })
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        self.database.read(|tx| books::account(tx, owner))
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        self.database.read(|tx| books::tickets(tx, recipient))
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        self.database.read(books::seats)
    }

    async fn stakes(&self, staker: PublicKey) -> Result<BTreeMap<Id, SeatBook>, Error> {
        self.database.read(|tx| books::stakes(tx, staker))
    }
}

fn book(tables: &Tables, Entry { signed, events, .. }: &Entry) -> Result<(), Error> {
    let part = books::part_for(tables.0, signed, events)?;
    part.afford(signed.signer, events)?;
    books::record(tables.0, part, signed, events)
}
