//! The draw: a pure function of a 32-byte seed and the roster, in which all seats weigh the same.
//!
//! A jury is five seats with five different keys, at most two of a model family (so at least three
//! families), at most three of a role, a skeptic and a source checker. Its two reserves are one
//! more of each of those roles, with keys of their own and no family cap.
//!
//! The `n`th random number is the first 8 bytes, little-endian, of `H(seed ‖ n as u64 LE)`.

use std::collections::BTreeSet;

use super::Agent;
use crate::{Hash, Id, juror::Role, vote::JURY_SIZE};

const FAMILY_CAP: usize = 2;
const ROLE_CAP: usize = 3;
const REQUIRED_ROLES: [Role; 2] = [Role::Skeptic, Role::SourceAuthenticity];
const SEATS_DRAWN: usize = JURY_SIZE + REQUIRED_ROLES.len();

const MAX_SAMPLES: usize = 256;
const STALLS_BEFORE_RESTART: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draw<'a> {
    pub jury: Vec<&'a Agent>,
    pub reserves: Vec<&'a Agent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Infeasible {
    #[error("five seats and two reserves need seven different keys, and the roster has {0}")]
    TooFewKeys(usize),
    #[error("a jury needs three model families, and the roster has {0}")]
    TooFewFamilies(usize),
    #[error("a jury and its reserves need two {0} seats with different keys")]
    TooFewOfRole(Role),
    #[error("no seven seats keep the limits on keys, families and roles together")]
    NoCombination,
    #[error("every jury with this seat would break a limit on keys, families or roles")]
    SeatNeverFits,
}

/// Samples greedily, as is cheap on a chain. If that runs out, a search in seeded order takes over,
/// so the draw fails only on a roster that admits no jury.
pub fn draw<'a>(seed: Hash, roster: &'a [Agent]) -> Result<Draw<'a>, Infeasible> {
    plainly_possible(roster)?;
    let mut random = Random { seed, count: 0 };
    if let Some(draw) = sample(&mut random, roster) {
        return Ok(draw);
    }
    let mut shuffled: Vec<&Agent> = roster.iter().collect();
    for index in (1..shuffled.len()).rev() {
        shuffled.swap(index, random.below(index + 1));
    }
    find(&shuffled, None).ok_or(Infeasible::NoCombination)
}

/// Leaves out each of `earlier` in turn, if a jury can still be drawn without it.
pub(super) fn avoiding(mut roster: Vec<Agent>, earlier: &[Id]) -> Vec<Agent> {
    for id in earlier {
        let rest: Vec<_> = roster.iter().filter(|it| it.agent_profile_id != *id).cloned().collect();
        if plainly_possible(&rest).is_ok() && find(&Vec::from_iter(&rest), None).is_some() {
            roster = rest;
        }
    }
    roster
}

/// The feasibility guard: whether some jury seats `roster[candidate]`.
///
/// # Panics
/// If `candidate` is not an index into `roster`.
pub fn can_seat(roster: &[Agent], candidate: usize) -> Result<(), Infeasible> {
    plainly_possible(roster)?;
    let seats: Vec<&Agent> = roster.iter().collect();
    match find(&seats, Some(&roster[candidate])) {
        Some(_) => Ok(()),
        None if find(&seats, None).is_some() => Err(Infeasible::SeatNeverFits),
        None => Err(Infeasible::NoCombination),
    }
}

/// Whether `candidate` can join a partial `jury` within the caps.
pub(super) fn fits_jury(jury: &[&Agent], candidate: &Agent) -> bool {
    let sharing =
        |same: fn(&Agent, &Agent) -> bool| jury.iter().filter(|seat| same(seat, candidate)).count();
    has_own_key(jury, candidate)
        && sharing(|a, b| a.profile.family == b.profile.family) < FAMILY_CAP
        && sharing(|a, b| a.profile.role == b.profile.role) < ROLE_CAP
}

fn has_own_key(seats: &[&Agent], candidate: &Agent) -> bool {
    seats.iter().all(|seat| seat.profile.owner != candidate.profile.owner)
}

pub(super) fn has_required_roles(jury: &[&Agent]) -> bool {
    REQUIRED_ROLES.iter().all(|role| jury.iter().any(|seat| seat.profile.role == *role))
}

fn plainly_possible(roster: &[Agent]) -> Result<(), Infeasible> {
    let keys = |role: Option<Role>| {
        let seats = roster.iter().filter(|seat| role.is_none_or(|role| seat.profile.role == role));
        seats.map(|seat| seat.profile.owner).collect::<BTreeSet<_>>().len()
    };
    let families = roster.iter().map(|seat| &seat.profile.family).collect::<BTreeSet<_>>().len();
    if families * FAMILY_CAP < JURY_SIZE {
        Err(Infeasible::TooFewFamilies(families))
    } else if keys(None) < SEATS_DRAWN {
        Err(Infeasible::TooFewKeys(keys(None)))
    } else if let Some(role) = REQUIRED_ROLES.into_iter().find(|role| keys(Some(*role)) < 2) {
        Err(Infeasible::TooFewOfRole(role))
    } else {
        Ok(())
    }
}

fn sample<'a>(random: &mut Random, roster: &'a [Agent]) -> Option<Draw<'a>> {
    let mut samples = (0..MAX_SAMPLES).map(|_| &roster[random.below(roster.len())]);
    let jury = loop {
        let jury = fill(&mut samples, JURY_SIZE, fits_jury)?;
        if has_required_roles(&jury) {
            break jury;
        }
    };
    let reserves = fill(&mut samples, REQUIRED_ROLES.len(), |reserves, candidate| {
        REQUIRED_ROLES.contains(&candidate.profile.role)
            && reserves.iter().all(|reserve| reserve.profile.role != candidate.profile.role)
            && has_own_key(&jury, candidate)
            && has_own_key(reserves, candidate)
    })?;
    Some(Draw { jury, reserves })
}

/// Takes samples that fit until there are `size`, starting again after a run of rejections.
fn fill<'a>(
    samples: &mut impl Iterator<Item = &'a Agent>,
    size: usize,
    fits: impl Fn(&[&Agent], &Agent) -> bool,
) -> Option<Vec<&'a Agent>> {
    let (mut chosen, mut stalls) = (Vec::new(), 0);
    while chosen.len() < size {
        let candidate = samples.next()?;
        if fits(&chosen, candidate) {
            chosen.push(candidate);
            stalls = 0;
        } else {
            stalls += 1;
        }
        if stalls == STALLS_BEFORE_RESTART {
            (chosen, stalls) = (Vec::new(), 0);
        }
    }
    Some(chosen)
}

struct Random {
    seed: Hash,
    count: u64,
}

impl Random {
    /// With rosters this small, the bias of the remainder is below 2^-54.
    fn below(&mut self, bound: usize) -> usize {
        let digest = Hash::of_parts(&[&self.seed.0, &self.count.to_le_bytes()]);
        self.count = self.count.strict_add(1);
        u64::from_le_bytes(std::array::from_fn(|index| digest.0[index])).strict_rem(bound as u64)
            as usize
    }
}

/// The other seats of a draw rule out at most this many keys, and this many families.
const TAKEN_KEYS: usize = SEATS_DRAWN - 1;
const FULL_FAMILIES: usize = (JURY_SIZE - 1) / FAMILY_CAP;

/// The first valid draw in the order of `roster`, with `forced` on the jury if it is given.
pub(super) fn find<'a>(roster: &[&'a Agent], forced: Option<&'a Agent>) -> Option<Draw<'a>> {
    let mut jury = forced.into_iter().collect();
    let reserves = complete(&shortlist(roster), 0, &mut jury)?;
    Some(Draw { jury, reserves })
}

/// At most 33 seats of each role, so that the search does not grow with the roster. A seat is left
/// out only if more seats could stand in for it than the rest of any draw can rule out.
fn shortlist<'a>(roster: &[&'a Agent]) -> Vec<&'a Agent> {
    const PER_FAMILY: usize = TAKEN_KEYS + 1;
    const PER_KEY: usize = FULL_FAMILIES + 1;
    const PER_ROLE: usize = TAKEN_KEYS * PER_KEY + FULL_FAMILIES * PER_FAMILY + 1;

    let mut kept: Vec<&Agent> = Vec::new();
    for &seat in roster {
        let peers =
            || kept.iter().map(|peer| &peer.profile).filter(|peer| peer.role == seat.profile.role);
        let same_family = || peers().filter(|peer| peer.family == seat.profile.family);
        let redundant = same_family().any(|peer| peer.owner == seat.profile.owner)
            || same_family().count() >= PER_FAMILY
            || peers().filter(|peer| peer.owner == seat.profile.owner).count() >= PER_KEY
            || peers().count() >= PER_ROLE;
        if !redundant {
            kept.push(seat);
        }
    }
    kept
}

/// Fills `jury`, the required roles first and then any seat from `from` on, and finds its reserves.
fn complete<'a>(
    seats: &[&'a Agent],
    from: usize,
    jury: &mut Vec<&'a Agent>,
) -> Option<Vec<&'a Agent>> {
    // More jurors only make reserves scarcer, so a branch without any is dead already.
    let reserves = reserves(seats, jury)?;
    if jury.len() == JURY_SIZE {
        return Some(reserves);
    }
    let lacking =
        REQUIRED_ROLES.into_iter().find(|role| jury.iter().all(|seat| seat.profile.role != *role));
    for (index, &seat) in seats.iter().enumerate().skip(from) {
        if lacking.is_none_or(|role| seat.profile.role == role) && fits_jury(jury, seat) {
            jury.push(seat);
            if let Some(reserves) =
                complete(seats, if lacking.is_some() { 0 } else { index + 1 }, jury)
            {
                return Some(reserves);
            }
            jury.pop();
        }
    }
    None
}

fn reserves<'a>(seats: &[&'a Agent], jury: &[&Agent]) -> Option<Vec<&'a Agent>> {
    let free = |role| {
        seats
            .iter()
            .copied()
            .filter(move |seat| seat.profile.role == role && has_own_key(jury, seat))
    };
    free(REQUIRED_ROLES[0]).find_map(|first| {
        let second = free(REQUIRED_ROLES[1]).find(|second| has_own_key(&[first], second))?;
        Some(vec![first, second])
    })
}
