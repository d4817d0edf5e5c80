//! What several seats do in one step. On Sui that is one transaction, so it waits for the last.

use openverdict_ledger::Batch;
use openverdict_protocol::{
    SecretKey,
    rules::{ClaimAction, Command, Seat, SeatAction},
    vote::Phase,
};

use crate::{Error, drive::Step};

#[must_use = "what it holds is lost unless it is flushed"]
pub(crate) struct Outbox<'a> {
    step: &'a Step<'a>,
    phase: Phase,
    /// Signed only when they are sent, since a slow seat may outlast a signature.
    waiting: Vec<(SecretKey, Command)>,
}

impl Step<'_> {
    pub(crate) fn outbox(&self, phase: Phase) -> Outbox<'_> {
        Outbox { step: self, phase, waiting: Vec::new() }
    }
}

impl Outbox<'_> {
    pub(crate) async fn add(
        &mut self,
        key: SecretKey,
        seat: &Seat,
        action: SeatAction,
    ) -> Result<(), Error> {
        let action = ClaimAction::Seat { jury_seat_id: seat.id, phase: self.phase, action };
        self.waiting.push((key, self.step.command(action)));
        if self.step.engine.stores.ledger.capabilities().charges_gas {
            Ok(())
        } else {
            self.flush().await
        }
    }

    pub(crate) async fn flush(&mut self) -> Result<(), Error> {
        let engine = self.step.engine;
        let signed = self.waiting.drain(..).map(|(key, command)| engine.stores.sign(&key, command));
        let commands: Vec<_> = signed.collect();
        if commands.is_empty() { Ok(()) } else { engine.send_all(Batch::of(commands)).await }
    }
}
