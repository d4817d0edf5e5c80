//! The oracle's books of pools. It notes each jury with each backer that it binds.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{Id, PublicKey, rules::Bank};

use crate::cast::DAY_MS;

/// By seat and by key.
#[derive(Clone, Default)]
pub(super) struct Backers(BTreeMap<(Id, PublicKey), Bond>);

#[derive(Clone)]
struct Bond {
    staked: u64,
    left: u64,
    left_at_ms: Option<u64>,
    claims: BTreeSet<Id>,
}

impl Backers {
    pub(super) fn join(&mut self, seat: Id, key: PublicKey, amount: u64) {
        let bond = Bond { staked: amount, left: amount, left_at_ms: None, claims: BTreeSet::new() };
        assert!(self.0.insert((seat, key), bond).is_none(), "it joined twice");
    }

    /// With no key, the seat has retired.
    pub(super) fn leave(&mut self, seat: Id, key: Option<PublicKey>, now_ms: u64) {
        for (_, bond) in self.of(seat).filter(|(it, _)| key.is_none_or(|key| key == *it)) {
            bond.left_at_ms.get_or_insert(now_ms);
        }
    }

    /// Nothing unless `key` is a backer's.
    pub(super) fn reclaim(&mut self, seat: Id, key: PublicKey, now_ms: u64) -> Option<u64> {
        let bond = self.0.remove(&(seat, key))?;
        assert!(bond.claims.is_empty() && now_ms >= bond.left_at_ms.unwrap() + DAY_MS);
        Some(bond.left)
    }

    pub(super) fn drawn(&mut self, seat: Id, claim: Id) {
        for (_, bond) in self.of(seat).filter(|(_, bond)| bond.left_at_ms.is_none()) {
            bond.claims.insert(claim);
        }
    }

    pub(super) fn shares(
        &mut self,
        seat: Id,
        claim: Id,
        reward: u64,
        stakers_bond: u64,
    ) -> Vec<(PublicKey, u64)> {
        let bound: Vec<_> = self
            .of(seat)
            .filter(|(_, bond)| bond.claims.contains(&claim) && bond.left > 0)
            .collect();
        let all = u128::from(stakers_bond + bound.iter().map(|(_, bond)| bond.left).sum::<u64>());
        let share = |bond: &Bond| (u128::from(reward) * u128::from(bond.left) / all) as u64;
        bound.iter().map(|(key, bond)| (*key, share(bond))).filter(|it| it.1 > 0).collect()
    }

    /// What they lose together.
    pub(super) fn fine(&mut self, seat: Id, claim: Id) -> u64 {
        let fine = |(_, bond): (_, &mut Bond)| {
            let fine = (bond.staked / 5).min(bond.left);
            bond.left -= fine;
            fine
        };
        self.of(seat).filter(|(_, bond)| bond.claims.contains(&claim)).map(fine).sum()
    }

    pub(super) fn discharge(&mut self, claim: Id) {
        self.0.values_mut().for_each(|bond| _ = bond.claims.remove(&claim));
    }

    /// What all of them hold, which must be what the bank says.
    pub(super) fn reconcile(&self, bank: &Bank) -> u64 {
        let banked = bank
            .seats
            .iter()
            .flat_map(|(id, seat)| seat.pool.backers.iter().map(|it| ((*id, it.staker), it.bond)));
        let own: BTreeMap<_, _> = self.0.iter().map(|(key, bond)| (*key, bond.left)).collect();
        assert_eq!(banked.collect::<BTreeMap<_, _>>(), own, "the backers' bonds");
        own.values().sum()
    }

    fn of(&mut self, seat: Id) -> impl Iterator<Item = (PublicKey, &mut Bond)> {
        self.0.iter_mut().filter(move |(key, _)| key.0 == seat).map(|(key, bond)| (key.1, bond))
    }
}
