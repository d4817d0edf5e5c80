//! The further stakers behind one seat. Each shares in the rewards and the slashes of the juries
//! that were drawn while it was in the pool, so nobody joins for a sure reward or leaves before a
//! slash.

use serde::{Deserialize, Serialize};

use super::{MIN_STAKE, Refusal, SLASH_BPS, money, require};
use crate::{Id, PublicKey};

pub const MAX_BACKERS: usize = 16;

/// Its BCS is that of the Move package's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// The most that its backers may stake together.
    pub limit: u64,
    /// How many draws have bound the seat while it had backers.
    draws: u64,
    /// Oldest first.
    duties: Vec<Duty>,
    pub backers: Vec<Backer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Duty {
    verification_id: Id,
    draw: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backer {
    pub staker: PublicKey,
    /// What it joined with. Slashes are shares of this.
    pub amount: u64,
    /// What is left of that.
    pub bond: u64,
    /// The first draw that binds it.
    first_draw: u64,
    leaving: Option<Leaving>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Leaving {
    /// The first draw that does not bind it.
    draw: u64,
    available_at_ms: u64,
}

impl Backer {
    /// When its bond may be taken back, once it has left.
    pub fn available_at_ms(&self) -> Option<u64> {
        self.leaving.map(|leaving| leaving.available_at_ms)
    }

    fn is_bound_by(&self, draw: u64) -> bool {
        self.first_draw <= draw && self.leaving.is_none_or(|leaving| draw < leaving.draw)
    }
}

impl Pool {
    pub fn backer(&self, staker: PublicKey) -> Option<&Backer> {
        self.backers.iter().find(|backer| backer.staker == staker)
    }

    /// Each takes at least a sixteenth of the limit, so that dust cannot fill the pool.
    pub fn least_stake(&self) -> u64 {
        MIN_STAKE.max(self.limit.strict_div(MAX_BACKERS as u64))
    }

    /// The most that a new backer could stake.
    pub fn room(&self) -> u64 {
        let staked = self.backers.iter().map(|backer| backer.amount).fold(0, u64::saturating_add);
        if self.backers.len() < MAX_BACKERS { self.limit.saturating_sub(staked) } else { 0 }
    }

    /// Whether a jury was ever drawn while it had backers.
    pub fn has_served(&self) -> bool {
        self.draws > 0
    }

    pub(super) fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn could_take(&self, amount: u64) -> Result<(), Refusal> {
        require(amount >= self.least_stake(), Refusal::StakeTooSmall)?;
        require(amount <= self.room(), Refusal::PoolFull)
    }

    /// How many unfinished juries bind `backer`.
    pub(super) fn juries_of(&self, backer: &Backer) -> usize {
        self.duties.iter().filter(|duty| backer.is_bound_by(duty.draw)).count()
    }

    pub(super) fn join(&mut self, staker: PublicKey, amount: u64) {
        self.backers.push(Backer {
            staker,
            amount,
            bond: amount,
            first_draw: self.draws,
            leaving: None,
        });
    }

    /// With no `staker`, all leave who have not.
    pub(super) fn leave(&mut self, staker: Option<PublicKey>, available_at_ms: u64) {
        for backer in self.backers.iter_mut().filter(|it| staker.is_none_or(|key| key == it.staker))
        {
            backer.leaving.get_or_insert(Leaving { draw: self.draws, available_at_ms });
        }
    }

    pub(super) fn bind(&mut self, verification_id: Id) {
        if !self.backers.is_empty() {
            self.duties.push(Duty { verification_id, draw: self.draws });
            self.draws = self.draws.strict_add(1);
        }
    }

    /// Each backer's share of a `reward`, by its bond beside the others' and the staker's `own_bond`.
    pub(super) fn shares(&self, id: Id, reward: u64, own_bond: u64) -> Vec<(PublicKey, u64)> {
        let duty = self.duties.iter().find(|duty| duty.verification_id == id);
        let bound =
            || self.backers.iter().filter(|it| duty.is_some_and(|duty| it.is_bound_by(duty.draw)));
        let total: u128 = bound().map(|it| it.bond).chain([own_bond]).map(u128::from).sum();
        let share = |bond| u128::from(reward).strict_mul(u128::from(bond)).strict_div(total.max(1));
        bound().map(|backer| (backer.staker, share(backer.bond) as u64)).collect()
    }

    /// Ends a duty. Returns what the backers lose.
    pub(super) fn release(&mut self, id: Id, is_offence: bool) -> u64 {
        let Some(index) = self.duties.iter().position(|it| it.verification_id == id) else {
            return 0;
        };
        let (draw, mut slashed) = (self.duties.remove(index).draw, 0u64);
        for backer in self.backers.iter_mut().filter(|it| is_offence && it.is_bound_by(draw)) {
            let loss = money::share(backer.amount, SLASH_BPS).min(backer.bond);
            (backer.bond, slashed) = (backer.bond.strict_sub(loss), slashed.strict_add(loss));
        }
        slashed
    }
}
