//! The debate and the table vote. A seat keeps its first vote: local seats have read the same
//! passages, and one that followed the others would no longer be a check on them.

use openverdict_protocol::debate::{DebateInput, PriorSeat, Speech, TableInput};
use openverdict_protocol::juror::Output;

use crate::TEMPLATE;

pub(super) fn speak(input: &DebateInput) -> Speech {
    let seat = |number| input.round_one_record.seats.iter().find(|it| it.seat_number == number);
    let (answered, stance) = (input.answer_seat.and_then(seat), input.own.round_one_outcome);
    let cited = seat(input.own.seat_number).map_or(&[][..], |own| &own.citations);
    let is_cited = |id: &&String| cited.iter().any(|it| it.evidence_id == **id);
    let point_of = |it: &PriorSeat| {
        format!("{TEMPLATE} Seat {} voted {} in round one.", it.seat_number, it.outcome)
    };
    Speech {
        answering: answered.map(|seat| seat.seat_number),
        their_point: answered.map(point_of).unwrap_or_default(),
        analysis: format!("{TEMPLATE} A local model goes by its own reading, and not by argument."),
        question: None,
        position: format!("{TEMPLATE} I stay at {stance}."),
        stance,
        confidence_bps: input.own.round_one_confidence_bps,
        citations: input.allowed_citations.iter().filter(is_cited).take(8).cloned().collect(),
    }
}

pub(super) fn vote(input: &TableInput) -> Output {
    Output { citations: None, ..input.own.round_one_output.clone() }
}
