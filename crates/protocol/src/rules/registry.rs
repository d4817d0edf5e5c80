//! The roster from which juries are drawn, and the admin's settings. A jury holds copies of its
//! seats, so no change here reaches one that is already drawn.

use serde::{Deserialize, Serialize};

use super::{
    Admission, Command, DEFAULT_FEE_BPS, Event, MAX_FEE_BPS, Refusal, RegistryChange, Signed,
    Stake, Venue, attempt::Act, draw, require,
};
use crate::canonical::Record as _;
use crate::{
    Hash, Id, PublicKey, canonical,
    juror::{Manifest, Role},
};

pub const MAX_ROSTER: usize = 512;
const MAX_MODELS: usize = 512;
const MAX_NAME_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    pub version: u32,
    /// The number of changes so far.
    pub sequence: u64,
    pub admin: PublicKey,
    /// Freezes evidence, approves its own seats' runs and relaunches.
    pub operator: PublicKey,
    /// Takes the protocol fee.
    pub treasury: PublicKey,
    pub protocol_fee_bps: u16,
    /// No claim opens and no seat is staked. All that is under way goes on.
    pub paused: bool,
    /// Those on which a seat may be staked.
    pub models: Vec<Listing>,
    /// Seats that wait for their stake, oldest first.
    pub admitted: Vec<Admission>,
    /// The active seats, oldest first.
    pub roster: Vec<Agent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub model_id: String,
    pub family: String,
}

/// What the rules need to know of a manifest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewAgent {
    pub owner: PublicKey,
    pub manifest_hash: Hash,
    pub model_id: String,
    pub family: String,
    pub role: Role,
    /// Whether someone other than the operator runs it.
    pub independent: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub agent_profile_id: Id,
    #[serde(flatten)]
    pub profile: NewAgent,
    /// Absent for a seat that the admin enrolled.
    pub stake: Option<Stake>,
}

impl From<&Manifest> for NewAgent {
    fn from(manifest: &Manifest) -> Self {
        Self {
            owner: manifest.operational_owner,
            manifest_hash: canonical::hash(manifest),
            model_id: manifest.model.id.clone(),
            family: manifest.model.family.clone(),
            role: manifest.role,
            independent: manifest.independent.is_some(),
        }
    }
}

impl NewAgent {
    pub fn listing(&self) -> Listing {
        Listing { model_id: self.model_id.clone(), family: self.family.clone() }
    }
}

impl Registry {
    /// The registry after `signed`. `current` is absent until the registry is founded.
    pub fn apply(
        current: Option<&Self>,
        signed: &Signed,
        ledger: impl Into<Venue>,
        now_ms: u64,
    ) -> Result<(Self, Vec<Event>), Refusal> {
        let ledger = ledger.into();
        signed.authenticate(ledger, now_ms)?;
        let Command::Registry { sequence, change } = &signed.message.command else {
            return Err(Refusal::WrongStage);
        };
        require(
            *sequence == current.map_or(0, |registry| registry.sequence),
            Refusal::StaleSequence,
        )?;
        let (signer, mut events) = (signed.signer, Vec::new());
        let mut next = match (current, change) {
            (None, RegistryChange::Found { operator }) => Self::founded(signer, *operator),
            (None, _) => return Err(Refusal::NoRegistry),
            (Some(current), _) => {
                let by_operator = signer == current.operator;
                let mut next = current.clone();
                next.change(
                    ledger.id,
                    change,
                    &mut Act { signer, by_operator, now_ms, events: &mut events },
                )?;
                next
            }
        };
        next.sequence = next.sequence.checked_add(1).ok_or(Refusal::StaleSequence)?;
        events.push(Event::RegistryChanged {
            previous_hash: current.map(canonical::hash),
            state_hash: canonical::hash(&next),
        });
        Ok((next, events))
    }

    fn founded(admin: PublicKey, operator: PublicKey) -> Self {
        Self {
            version: Self::VERSION,
            sequence: 0,
            admin,
            operator,
            treasury: admin,
            protocol_fee_bps: DEFAULT_FEE_BPS,
            paused: false,
            models: Vec::new(),
            admitted: Vec::new(),
            roster: Vec::new(),
        }
    }

    fn change(
        &mut self,
        ledger: Id,
        change: &RegistryChange,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        use RegistryChange::*;

        match *change {
            Found { .. } => return Err(Refusal::AlreadyExists),
            Admit(ref admission) => self.admit(admission, act)?,
            Stake { manifest_hash, amount } => self.stake(ledger, manifest_hash, amount, act)?,
            Unstake { agent_profile_id } => self.unstake(agent_profile_id, act)?,
            UpdateManifest { agent_profile_id, manifest_hash } => {
                self.update_manifest(agent_profile_id, manifest_hash, act)?;
            }
            _ if act.signer != self.admin => return Err(Refusal::WrongSigner),
            Enroll { ref add, ref retire } => self.enroll(ledger, add, retire, act)?,
            List(ref listing) => {
                require(!self.models.contains(listing), Refusal::AlreadyExists)?;
                self.list(listing.clone(), act)?;
            }
            Delist { ref model_id } => {
                let index = self.models.iter().position(|listed| listed.model_id == *model_id);
                let listing = self.models.remove(index.ok_or(Refusal::ModelNotListed)?);
                act.events.push(Event::ModelDelisted(listing));
            }
            SetTreasury { treasury, protocol_fee_bps } => {
                require(protocol_fee_bps <= MAX_FEE_BPS, Refusal::FeeTooHigh)?;
                (self.treasury, self.protocol_fee_bps) = (treasury, protocol_fee_bps);
                act.events.push(Event::TreasuryPolicySet { treasury, protocol_fee_bps });
            }
            SetPaused { paused } => {
                self.paused = paused;
                act.events.push(Event::PauseSet { paused });
            }
        }
        Ok(())
    }

    fn enroll(
        &mut self,
        ledger: Id,
        add: &[NewAgent],
        retire: &[Id],
        act: &mut Act,
    ) -> Result<(), Refusal> {
        for &agent_profile_id in retire {
            self.retire(self.position(agent_profile_id)?, act);
        }
        // A listing that nothing uses gives way, so that a model's family can be put right.
        let is_used =
            |listing: &Listing| self.roster.iter().any(|agent| agent.profile.listing() == *listing);
        let is_stale = |listing: &mut Listing| {
            !is_used(listing) && add.iter().any(|new| new.listing().renames(listing))
        };
        let stale: Vec<_> = self.models.extract_if(.., is_stale).collect();
        act.events.extend(stale.into_iter().map(Event::ModelDelisted));

        let kept = self.roster.len();
        for profile in add {
            // With no bond, its veto would be free.
            require(!profile.independent, Refusal::BondTooSmall)?;
            self.list(profile.listing(), act)?;
            self.register(ledger, profile.clone(), None, act)?;
        }
        (kept..self.roster.len())
            .try_for_each(|newcomer| Ok(draw::can_seat(&self.roster, newcomer)?))
    }

    fn list(&mut self, listing: Listing, act: &mut Act) -> Result<(), Refusal> {
        if self.models.contains(&listing) {
            return Ok(());
        }
        let named = [&listing.model_id, &listing.family]
            .iter()
            .all(|name| (1..=MAX_NAME_BYTES).contains(&name.len()));
        let seated = self.roster.iter().map(|agent| agent.profile.listing());
        let renames =
            seated.chain(self.models.iter().cloned()).any(|known| listing.renames(&known));
        require(named && !renames, Refusal::InvalidAgent)?;
        require(self.models.len() < MAX_MODELS, Refusal::RosterFull)?;
        self.models.push(listing.clone());
        act.events.push(Event::ModelListed(listing));
        Ok(())
    }

    pub(super) fn register(
        &mut self,
        ledger: Id,
        profile: NewAgent,
        stake: Option<Stake>,
        act: &mut Act,
    ) -> Result<Id, Refusal> {
        require(self.roster.len() < MAX_ROSTER, Refusal::RosterFull)?;
        let label = format!("agent:{ledger}:{}:{}", self.sequence, self.roster.len());
        let agent = Agent { agent_profile_id: Id::of_label(&label), profile, stake };
        act.events.push(Event::AgentRegistered(agent.clone()));
        self.roster.push(agent);
        Ok(Id::of_label(&label))
    }

    pub(super) fn position(&self, agent_profile_id: Id) -> Result<usize, Refusal> {
        let index = self.roster.iter().position(|agent| agent.agent_profile_id == agent_profile_id);
        index.ok_or(Refusal::UnknownAgent)
    }
}

impl Listing {
    /// One model under two family names would defeat the family cap.
    fn renames(&self, other: &Self) -> bool {
        self.model_id.eq_ignore_ascii_case(&other.model_id) && self.family != other.family
    }
}
