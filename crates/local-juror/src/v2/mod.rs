//! The method for new claims. `docs/design/local-jury.md` describes it.

mod answer;
mod ballot;
mod calibration;
mod deadline;
mod figures;
mod guide;
mod language;
mod passages;
mod question;
mod research;
mod shortlist;
mod stance;
mod weighing;

use openverdict_protocol::{canonical, juror::LocalPin};

use self::calibration::Calibration;
use crate::{Error, conversation::Conversation, scorer::Reader};

pub use self::ballot::Doubt;
pub use self::deadline::deadline_ms;
pub use self::guide::guide;

pub(crate) const METHOD: &str = "passage-scores-v2";

pub(crate) fn reply(
    pin: &LocalPin,
    conversation: &Conversation,
    reader: &mut Reader<'_>,
) -> Result<String, Error> {
    let calibration = Calibration::of(pin)?;
    Ok(match conversation {
        Conversation::Research(notes) => {
            canonical::to_string(&research::act(notes, &calibration, reader)?)
        }
        Conversation::Debate(input) => canonical::to_string(&ballot::speak(input)),
        Conversation::Table(input) => canonical::to_string(&ballot::vote(input)),
    })
}
