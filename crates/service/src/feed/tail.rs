//! Finds what nobody told this process of: entries by the command line, or by a process that died.

use std::time::Duration;

use openverdict_ledger::EmbeddedLedger;

use crate::{Error, Service, tables};

const PERIOD: Duration = Duration::from_secs(1);
const PAGE: u32 = 2_000;
const LOG: &str = "log";
const QUEUE: &str = "queue";

/// It stays a turn behind the log, so that a claim's own worker can first put each entry in its
/// place among the jury's steps.
#[derive(Default)]
struct Tail {
    next_index: u64,
    size_last_turn: u64,
}

impl Service {
    pub(crate) async fn keep_tailing(self) {
        let (mut pace, mut tail) = (self.pace("tail", PERIOD), Tail::default());
        loop {
            let turn = match self.ledger().log() {
                Some(ledger) => self.tail_log(ledger, &mut tail).await,
                None => self.tail_queue(),
            };
            pace.after(turn).await;
        }
    }

    async fn tail_log(&self, ledger: &EmbeddedLedger, tail: &mut Tail) -> Result<(), Error> {
        let stored = self.database.read(|tx| tables::cursor(tx, LOG))?;
        let size = ledger.size()?;
        tail.next_index = tail.next_index.max(stored);
        while let Some(left @ 1..) = tail.size_last_turn.checked_sub(tail.next_index) {
            let changes = ledger.changed_since(tail.next_index, left.min(PAGE.into()) as u32)?;
            if changes.next_index == tail.next_index {
                break;
            }
            changes.verifications.into_iter().for_each(|id| self.changed(id));
            tail.next_index = changes.next_index;
            self.project().await?;
        }
        tail.size_last_turn = size;
        // What is only in the inbox would be lost with the process, so the stored cursor waits.
        if tail.next_index > stored && !self.shared.inbox.has_failures() {
            self.database.write(|tx| tables::advance(tx, LOG, tail.next_index))?;
        }
        Ok(())
    }

    /// Sui has no log of ours to read, so each ticket in this database becomes a duty to look at it.
    fn tail_queue(&self) -> Result<(), Error> {
        let stored = self.database.read(|tx| tables::cursor(tx, QUEUE))?;
        let tickets = self.stores.queue.after(stored, PAGE)?;
        let Some(last) = tickets.last() else { return Ok(()) };
        self.database.write(|tx| {
            tx.lock("feed")?;
            tickets.iter().try_for_each(|ticket| self.adopt(tx, ticket.verification_id))?;
            Ok(tables::advance(tx, QUEUE, last.position)?)
        })
    }
}
