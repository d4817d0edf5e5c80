//! When an attempt ends, how each drawn seat served, and what that costs it.

use serde::{Deserialize, Serialize};

use super::{Acceptance, Agent, Attempt, Event, Rules, Seat, VoidReason, attempt::Act, money};
use crate::{Id, PublicKey};

/// The share of its stake that one offence costs a seat. It is burned, so nobody gains by it.
pub const SLASH_BPS: u16 = 2_000;

coded_enum!(
    #[non_exhaustive]
    Conduct {
        /// Its vote is in the certificate.
        Served = 1 "SERVED",
        /// Its vote was revealed only in the grace period.
        RevealedLate = 2 "REVEALED_LATE",
        MissedReveal = 3 "MISSED_REVEAL",
        MissedCommit = 4 "MISSED_COMMIT",
        /// Its run ended in a failure record, or was rejected.
        Failed = 5 "FAILED",
        /// It declined, or let its offer pass.
        Declined = 6 "DECLINED",
        /// The attempt was voided through no fault of its own.
        Interrupted = 7 "INTERRUPTED",
        /// It was never called on.
        Reserve = 8 "RESERVE",
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SeatConduct {
    pub agent_profile_id: Id,
    pub conduct: Conduct,
    /// What its bond loses, or all that is left of the bond if that is less.
    pub slashed: u64,
    /// Whether it is left out of this verification's later draws.
    pub sits_out: bool,
}

impl SeatConduct {
    /// An operator's seat fails when a provider does, so only withholding a vote is its offence.
    /// An independent seat's silence cannot be told from a veto.
    ///
    /// Declining is no offence, unless no reserve fits and so the attempt is voided.
    fn of(agent: &Agent, conduct: Conduct, jury_fell_short: bool, rules: Rules) -> Self {
        let left_it_short = jury_fell_short && conduct == Conduct::Declined;
        let is_offence = match conduct {
            Conduct::RevealedLate | Conduct::MissedReveal => true,
            Conduct::MissedCommit | Conduct::Failed => agent.profile.independent,
            _ => left_it_short && agent.profile.independent && rules > Rules::V1,
        };
        let stake = agent.stake.filter(|_| is_offence).map_or(0, |stake| stake.amount);
        Self {
            agent_profile_id: agent.agent_profile_id,
            conduct,
            slashed: money::share(stake, SLASH_BPS),
            sits_out: (is_offence || left_it_short) && agent.profile.independent,
        }
    }
}

impl Attempt {
    /// By key, since one key may hold several seats.
    pub(super) fn benched_keys(&self) -> impl Iterator<Item = PublicKey> {
        let seated = self.rounds.iter().flat_map(|round| &round.seats).map(|seat| &seat.agent);
        let drawn = seated.chain(self.committee.iter().flat_map(|committee| &committee.vacated));
        let sits_out = |agent: &&Agent| {
            self.conduct
                .iter()
                .any(|it| it.sits_out && it.agent_profile_id == agent.agent_profile_id)
        };
        drawn.filter(sits_out).map(|agent| agent.profile.owner)
    }

    /// Releases every seat that the draw bound, reserves included.
    pub(super) fn record_conduct(&mut self, act: &mut Act) {
        let (Some(committee), Some(last)) = (&self.committee, self.rounds.last()) else { return };
        let seated = last.seats.iter().enumerate();
        let seated =
            seated.map(|(index, seat)| (&seat.agent, self.conduct(index, seat, act.now_ms)));
        let vacated = committee.vacated.iter().map(|agent| (agent, Conduct::Declined));
        let reserves = committee.reserves.iter().map(|agent| (agent, Conduct::Reserve));
        let conduct = seated.chain(vacated).chain(reserves);
        let fell_short = self.void.is_some_and(|void| void.reason == VoidReason::MissingCommittee);
        self.conduct = conduct
            .map(|(agent, conduct)| SeatConduct::of(agent, conduct, fell_short, self.rules))
            .collect();
        act.events.push(Event::JuryDischarged {
            attempt_id: self.attempt_id,
            seats: self.conduct.clone(),
        });
    }

    /// Of `seat`, which is at `index` in the last round.
    fn conduct(&self, index: usize, seat: &Seat, now_ms: u64) -> Conduct {
        let mut reveals = self.rounds.iter().filter_map(|round| round.seats[index].revealed);
        if reveals.any(|revealed| revealed.late) {
            return Conduct::RevealedLate;
        }
        let Some(void) = self.void else { return Conduct::Served };
        let has_accepted = seat.acceptance == Acceptance::Accepted;
        match void.reason {
            _ if void.jury_seat_id == Some(seat.id) => Conduct::Failed,
            VoidReason::MissingReveal if seat.revealed.is_none() => Conduct::MissedReveal,
            VoidReason::MissingCommit if has_accepted && seat.commitment.is_none() => {
                Conduct::MissedCommit
            }
            _ if seat.is_vacant(now_ms) => Conduct::Declined,
            _ => Conduct::Interrupted,
        }
    }
}
