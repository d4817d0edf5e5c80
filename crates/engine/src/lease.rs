//! The right to drive one verification. Each new holder gets a higher epoch, and whoever acts under
//! an older one is refused, however long it was stalled and whatever its clock says.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    ops::RangeInclusive,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use openverdict_database::{Tx, params};
use openverdict_protocol::{Id, time::Clock};

use crate::{Error, Queue};

const RENEWALS_PER_LEASE: u32 = 4;
/// No lease is taken for longer. One that seems to be was dated by a clock that has been set back.
const LONGEST_MS: u64 = 660_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lease {
    pub verification_id: Id,
    pub epoch: u64,
}

impl Lease {
    /// The times of expiry with which a lease is held at `now_ms`.
    pub fn held_at(now_ms: u64) -> RangeInclusive<u64> {
        now_ms + 1..=now_ms + LONGEST_MS
    }

    /// Lets anyone take it at once. It does nothing if someone already has.
    pub fn release(&self, tx: &Tx) -> Result<(), Error> {
        let release = "UPDATE leases SET holder = NULL, expires_at_ms = 0
            WHERE verification_id = ?1 AND epoch = ?2";
        tx.execute(release, params![self.verification_id.0, self.epoch])?;
        Ok(())
    }

    /// It writes the row, so that no successor can take the lease before `tx` ends.
    pub(crate) fn fence(&self, tx: &Tx) -> Result<(), Error> {
        let touch = "UPDATE leases SET epoch = ?2
            WHERE verification_id = ?1 AND epoch = ?2 AND holder IS NOT NULL";
        let touched = tx.execute(touch, params![self.verification_id.0, self.epoch])?;
        if touched == 1 { Ok(()) } else { Err(Error::LeaseLost) }
    }
}

/// Takes leases under one name, and renews them all with one write until it is dropped.
pub struct LeaseHolder {
    shared: Arc<Shared>,
    _stop_renewing: mpsc::Sender<()>,
}

/// A lease that is in use. Once this is dropped, its holder gives the lease back.
pub struct LeaseGuard {
    lease: Lease,
    shared: Arc<Shared>,
}

struct Shared {
    /// No two holders ever have the same.
    name: String,
    queue: Queue,
    clock: Arc<dyn Clock>,
    duration: Duration,
    /// With no lease while it is being taken.
    in_use: Mutex<HashMap<Id, (Option<Lease>, OnLost)>>,
}

type OnLost = Box<dyn Fn() + Send>;

impl LeaseHolder {
    /// Each lease outlasts its last renewal by `duration`. `on_error` hears of one that failed.
    pub fn start(
        queue: Queue,
        clock: Arc<dyn Clock>,
        duration: Duration,
        on_error: impl Fn(Error) + Send + 'static,
    ) -> Self {
        let name = format!("{:016x}", getrandom::u64().expect("the system has randomness"));
        let shared = Arc::new(Shared { name, queue, clock, duration, in_use: Mutex::default() });
        let ((stop, stopped), renewer) = (mpsc::channel(), shared.clone());
        // A thread of its own, since local models can keep the runtime busy for long.
        std::thread::spawn(move || {
            let period = duration / RENEWALS_PER_LEASE;
            while stopped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                renewer.renew().unwrap_or_else(&on_error);
            }
        });
        Self { shared, _stop_renewing: stop }
    }

    pub fn name(&self) -> &str {
        &self.shared.name
    }

    /// How many leases are in use.
    pub fn count(&self) -> usize {
        self.shared.in_use().values().filter(|(lease, _)| lease.is_some()).count()
    }

    /// Nothing if someone else has it. `on_lost` is called if someone else takes it over.
    pub fn take(
        &self,
        id: Id,
        on_lost: impl Fn() + Send + 'static,
    ) -> Result<Option<LeaseGuard>, Error> {
        let shared = &self.shared;
        // Listed first, or a renewal meanwhile would give it back.
        match shared.in_use().entry(id) {
            Entry::Occupied(_) => return Ok(None),
            vacant => vacant.or_insert((None, Box::new(on_lost))),
        };
        let now_ms = shared.clock.now_ms();
        let taken = shared.queue.take_lease(id, &shared.name, now_ms, shared.expiry_ms());
        let Ok(Some(lease)) = taken else {
            shared.in_use().remove(&id);
            return taken.map(|_| None);
        };
        shared.in_use().entry(id).and_modify(|in_use| in_use.0 = Some(lease));
        Ok(Some(LeaseGuard { lease, shared: shared.clone() }))
    }

    /// Lets others take its leases now, and not when they run out.
    pub fn release_all(&self) -> Result<(), Error> {
        self.shared.queue.release_leases(self.name())
    }
}

impl LeaseGuard {
    /// For [`Engine::under`](crate::Engine::under).
    pub fn lease(&self) -> Lease {
        self.lease
    }
}

impl Drop for LeaseGuard {
    fn drop(&mut self) {
        self.shared.in_use().remove(&self.lease.verification_id);
    }
}

impl Shared {
    fn renew(&self) -> Result<(), Error> {
        let believed: Vec<_> = self.in_use().values().filter_map(|(lease, _)| *lease).collect();
        let mut held =
            HashSet::<_>::from_iter(self.queue.renew_leases(&self.name, self.expiry_ms())?);
        let in_use = self.in_use();
        for lost in believed.iter().filter(|lease| !held.contains(lease)) {
            let still_used = in_use.get(&lost.verification_id).filter(|it| it.0 == Some(*lost));
            still_used.inspect(|(_, on_lost)| on_lost());
        }
        // Work that ended while the database was away could not give its lease back.
        held.retain(|lease| !in_use.contains_key(&lease.verification_id));
        drop(in_use);
        if held.is_empty() {
            return Ok(());
        }
        self.queue.0.write(|tx| held.iter().try_for_each(|lease| lease.release(tx)))
    }

    fn expiry_ms(&self) -> u64 {
        self.clock.now_ms() + self.duration.as_millis() as u64
    }

    fn in_use(&self) -> MutexGuard<'_, HashMap<Id, (Option<Lease>, OnLost)>> {
        self.in_use.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    /// Takes the lease on `id` until `expires_at_ms`, unless it is held past `now_ms`.
    pub fn take_lease(
        &self,
        id: Id,
        holder: &str,
        now_ms: u64,
        expires_at_ms: u64,
    ) -> Result<Option<Lease>, Error> {
        let take = "INSERT INTO leases VALUES (?1, 1, ?2, ?3) ON CONFLICT (verification_id)
            DO UPDATE SET epoch = leases.epoch + 1, holder = ?2, expires_at_ms = ?3
            WHERE leases.expires_at_ms NOT BETWEEN ?4 AND ?5 RETURNING epoch";
        let held = Lease::held_at(now_ms);
        let row = params![id.0, holder, expires_at_ms, *held.start(), *held.end()];
        let taken = self.0.write(|tx| tx.optional(take, row))?;
        Ok(taken.map(|(epoch,)| Lease { verification_id: id, epoch }))
    }

    /// Extends all that `holder` still has, and returns them.
    pub fn renew_leases(&self, holder: &str, expires_at_ms: u64) -> Result<Vec<Lease>, Error> {
        let renew = "UPDATE leases SET expires_at_ms = ?2 WHERE holder = ?1 RETURNING verification_id, epoch";
        let held = self.0.write(|tx| tx.all(renew, params![holder, expires_at_ms]))?;
        Ok(held.into_iter().map(|(id, epoch)| Lease { verification_id: Id(id), epoch }).collect())
    }

    pub fn release_leases(&self, holder: &str) -> Result<(), Error> {
        let release = "UPDATE leases SET holder = NULL, expires_at_ms = 0 WHERE holder = ?1";
        self.0.write(|tx| tx.execute(release, params![holder]))?;
        Ok(())
    }

    /// When the lease on `id` runs out, if it is held past `now_ms`.
    pub fn leased_until(&self, id: Id, now_ms: u64) -> Result<Option<u64>, Error> {
        let query = "SELECT expires_at_ms FROM leases WHERE verification_id = ?1";
        let held = self.0.read(|tx| tx.optional(query, params![id.0]))?;
        Ok(held.map(|(ms,)| ms).filter(|ms| Lease::held_at(now_ms).contains(ms)))
    }

    pub(crate) fn check_lease(&self, lease: Lease) -> Result<(), Error> {
        let query =
            "SELECT 1 FROM leases WHERE verification_id = ?1 AND epoch = ?2 AND holder IS NOT NULL";
        let held = self.0.read(|tx| {
            tx.optional::<(u8,)>(query, params![lease.verification_id.0, lease.epoch])
        })?;
        held.map(drop).ok_or(Error::LeaseLost)
    }
}
