//! When each claim next needs a worker. A duty lasts until its claim's last event is stored.

use openverdict_database::{Tx, params};
use openverdict_protocol::Id;

use crate::{Error, Service};

pub(crate) struct Duty {
    /// Only such a claim gets a jury here. For any other, a worker takes the steps that time opens.
    pub(super) is_accepted: bool,
    pub(super) due_at_ms: u64,
    pub(super) failures: u32,
    rings: u64,
}

pub(super) enum Next {
    At { time_ms: u64, held_back: Option<String> },
    Retry { time_ms: u64 },
    Never,
}

impl Service {
    pub(crate) fn duty(&self, id: Id) -> Result<Option<Duty>, Error> {
        let query =
            "SELECT is_accepted, due_at_ms, failures, rings FROM duties WHERE verification_id = ?1";
        let found = self.database.read(|tx| tx.optional(query, params![id.0]))?;
        Ok(found.map(|(is_accepted, due_at_ms, failures, rings)| Duty {
            is_accepted,
            due_at_ms,
            failures,
            rings,
        }))
    }

    /// The duties that are due and that nobody is at work on. Launched claims come first.
    pub(super) fn due(&self, limit: usize) -> Result<Vec<Id>, Error> {
        self.database.read(|tx| {
            let mut due = Vec::new();
            for (test, order) in [("", ""), ("NOT", ", waiting_at")] {
                let query = format!(
                    "SELECT verification_id FROM duties AS d
                     WHERE waiting_at IS {test} NULL AND due_at_ms <= ?1
                     AND (is_accepted = 0 OR ?1 >= coalesce(
                        (SELECT expires_at_ms FROM leases WHERE verification_id = d.verification_id), 0))
                     ORDER BY due_at_ms{order} LIMIT ?2"
                );
                let rows = tx.all(&query, params![self.now_ms(), limit - due.len()])?;
                due.extend(rows.into_iter().map(|(id,)| Id(id)));
            }
            Ok(due)
        })
    }

    /// A claim that was woken since `duty` was read stays due.
    pub(super) fn reschedule(&self, tx: &Tx, id: Id, duty: &Duty, next: Next) -> Result<(), Error> {
        match next {
            Next::At { time_ms, held_back } => tx.execute(
                "UPDATE duties SET due_at_ms = ?3, failures = 0, held_back = ?4
                 WHERE verification_id = ?1 AND rings = ?2",
                params![id.0, duty.rings, time_ms, held_back],
            ),
            Next::Retry { time_ms } => tx.execute(
                "UPDATE duties SET due_at_ms = ?2, failures = failures + 1 WHERE verification_id = ?1",
                params![id.0, time_ms],
            ),
            Next::Never => tx.execute("DELETE FROM duties WHERE verification_id = ?1", params![id.0]),
        }?;
        Ok(())
    }

    pub(crate) fn wake(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        let wake = "UPDATE duties SET due_at_ms = ?2, rings = rings + 1 WHERE verification_id = ?1";
        tx.execute(wake, params![id.0, self.now_ms()])?;
        Ok(())
    }

    /// The claim is on the ledger, so it leaves the queue if it was in it.
    pub(crate) fn note_launch(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        tx.execute(
            "INSERT INTO duties (verification_id, is_accepted, due_at_ms) VALUES (?1, 0, ?2)
             ON CONFLICT (verification_id) DO UPDATE SET waiting_at = NULL, held_back = NULL",
            params![id.0, self.now_ms()],
        )?;
        Ok(())
    }

    pub(crate) fn adopt(&self, tx: &Tx, id: Id) -> Result<(), Error> {
        tx.execute(
            "INSERT INTO duties (verification_id, is_accepted, due_at_ms) VALUES (?1, 0, ?2)
             ON CONFLICT (verification_id) DO NOTHING",
            params![id.0, self.now_ms()],
        )?;
        Ok(())
    }
}
