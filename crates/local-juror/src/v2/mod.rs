//! The method for new claims. `docs/design/local-jury.md` describes it.

mod ballot;
mod calibration;
mod figures;
mod guide;
mod language;
mod passages;
mod research;
mod second_round;
mod shortlist;
mod stance;
mod weighing;

use openverdict_protocol::canonical;
use openverdict_protocol::juror::LocalPin;

pub use self::ballot::Doubt;
use self::calibration::Calibration;
pub use self::guide::guide;
use crate::Error;
use crate::conversation::Conversation;
use crate::scorer::Reader;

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
        Conversation::Debate(input) => canonical::to_string(&second_round::speak(input)),
        Conversation::Table(input) => canonical::to_string(&second_round::vote(input)),
    })
}
