//! What an observer hears while a claim runs. Texts come from pages and models: escape them.

use openverdict_protocol::{
    Id,
    debate::Turn,
    evidence::Omission,
    juror::{Accepts, Failure, Intent, Role},
    rules::Event,
    vote::Phase,
};

#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "each is handed to one observer and dropped")]
pub enum Activity {
    Ledger(Event),
    /// A launch is held back, or an independent seat is awaited.
    Waiting(String),
    /// A search, or probes that finished after the launch, met this trouble. The seats keep trying.
    BadWeather(String),
    /// A first exchange with a model's host showed this, and its seats pin it.
    Pinned {
        model_id: String,
        accepts: Accepts,
    },
    /// A submitted URL did not get into evidence. The claim goes on.
    Omitted(Omission),
    /// A round's seats, in order, as they start or resume work.
    Seated {
        phase: Phase,
        jurors: Vec<Juror>,
    },
    /// The seat at this index has started on something.
    Working {
        seat: usize,
        work: Work,
    },
    Failed {
        seat: usize,
        failure: Failure,
    },
    Spoke(Box<Turn>),
    /// A host says that a reply took this many, its prompt included.
    Consumed {
        tokens: u64,
    },
    /// Something out of the engine's hands holds the attempt up. It lapses unless that is mended.
    Stalled(String),
    /// An independent seat turned its offer down.
    Declined {
        attempt_id: Id,
        reason: String,
    },
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Juror {
    pub jury_seat_id: Id,
    pub model_id: String,
    pub role: Role,
    pub independent: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Work {
    Thinking,
    Searching {
        query: String,
        intent: Intent,
    },
    Opening(Vec<String>),
    /// Its model's host keeps failing. It is tried until then, and after that the seat fails.
    Retrying {
        until_ms: u64,
    },
    /// That host has answered after all.
    Answered,
}
