//! A claim's own time, which differs from the ledger's if the clock was stepped while it was open.

use std::sync::Arc;

use openverdict_models::Model;
use openverdict_protocol::{
    Id,
    juror::{Call, Request},
    time::Clock,
};

use crate::{Engine, Error, Stores};

struct Shifted {
    clock: Arc<dyn Clock>,
    by_ms: i64,
}

impl Clock for Shifted {
    fn now_ms(&self) -> u64 {
        self.clock.now_ms().saturating_add_signed(self.by_ms)
    }

    fn leap_ms(&self) -> Option<i64> {
        self.clock.leap_ms()
    }

    fn offset_ms(&self) -> i64 {
        self.clock.offset_ms().saturating_add(self.by_ms)
    }
}

impl Stores {
    /// With the clock by which the rules judge the verification `id`.
    pub async fn on_time_of(&self, id: Id) -> Result<Self, Error> {
        let by_ms = self.ledger.clock_offset_ms(id).await?.saturating_sub(self.clock.offset_ms());
        Ok(match by_ms {
            0 => self.clone(),
            _ => Self {
                clock: Arc::new(Shifted { clock: self.clock.clone(), by_ms }),
                ..self.clone()
            },
        })
    }
}

impl Engine {
    pub(crate) async fn on_time_of(&self, id: Id) -> Result<Self, Error> {
        Ok(Self { stores: self.stores.on_time_of(id).await?, ..self.clone() })
    }

    /// A model goes by the ledger's time, and the record by the claim's.
    pub(crate) async fn ask(
        &self,
        model: &dyn Model,
        request: &Request,
        deadline_ms: u64,
        on_trouble: &(dyn Fn() + Sync),
    ) -> Call {
        let offset_ms = self.stores.clock.offset_ms();
        let deadline_ms = deadline_ms.saturating_sub_signed(offset_ms);
        let mut call = model.call_watched(request, deadline_ms, on_trouble).await;
        for other in &mut call.other_tries {
            other.started_at_ms = other.started_at_ms.saturating_add_signed(offset_ms);
            other.completed_at_ms = other.completed_at_ms.saturating_add_signed(offset_ms);
        }
        call
    }

    /// Whether the world's time may be past the claim's, so that a beacon would open a lock early.
    pub(crate) fn may_lag(&self) -> bool {
        let clock = &self.stores.clock;
        clock.offset_ms() < 0 || clock.leap_ms().is_some_and(|leap_ms| leap_ms > 0)
    }
}
