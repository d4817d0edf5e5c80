//! The first method, which weighs each passage alone. It is frozen, and kept to audit and finish
//! the claims that name it.

mod ballot;
mod calibration;
mod leans;
mod names;
mod research;
mod roles;
mod second_round;
mod shortlist;
mod weighing;
mod windows;

use openverdict_protocol::canonical;
use openverdict_protocol::juror::LocalPin;

use self::calibration::Calibration;
use self::weighing::Weigher;
use crate::Error;
use crate::conversation::Conversation;
use crate::scorer::Reader;

pub(crate) const METHOD: &str = LocalPin::FIRST_METHOD;

pub(crate) fn reply(
    pin: &LocalPin,
    conversation: &Conversation,
    reader: &mut Reader<'_>,
) -> Result<String, Error> {
    let calibration = Calibration::from_parameters(&pin.parameters)?;
    let weigher = &mut Weigher { statement: conversation.statement(), calibration, reader };
    Ok(match conversation {
        Conversation::Research(notes) => canonical::to_string(&research::act(notes, weigher)?),
        Conversation::Debate(input) => canonical::to_string(&second_round::speak(input, weigher)?),
        Conversation::Table(input) => canonical::to_string(&second_round::vote(input, weigher)?),
    })
}
