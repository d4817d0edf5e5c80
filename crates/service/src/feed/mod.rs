//! Each claim's public events: what the ledger recorded, and what its jury is doing.
//!
//! Whatever could show a vote is made from a ledger entry, so none can come before its reveal.

mod follow;
mod ledger_events;
mod live;
mod projection;
mod write;

use openverdict_api::ClaimEvent;
use openverdict_database::params;
use openverdict_protocol::Id;

use crate::{Error, Service};

pub(crate) use self::{follow::Followers, live::Listener, write::Inbox};

impl Service {
    /// The stored events of a verification whose sequence is above `after`.
    pub fn events(&self, id: Id, after: u64) -> Result<Vec<ClaimEvent>, Error> {
        let rows: Vec<(String,)> = self.database.read(|tx| {
            tx.all(
                "SELECT events FROM feed WHERE verification_id = ?1 AND last_sequence > ?2
                 ORDER BY last_sequence",
                params![id.0, after.min(i64::MAX as u64)],
            )
        })?;
        let mut events = Vec::new();
        for (row,) in rows {
            events.extend(serde_json::from_str::<Vec<ClaimEvent>>(&row)?);
        }
        events.retain(|event| event.sequence > after);
        Ok(events)
    }

    /// Says that a command on this verification has reached the ledger, so that its events, and
    /// the jury of a challenge, need not wait to be noticed.
    pub fn changed(&self, id: Id) {
        self.shared.inbox.mark_changed(id);
    }
}
