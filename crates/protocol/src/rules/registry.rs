//! The roster from which juries are drawn, and the admin's settings. A jury holds copies of its
//! seats, so no change here reaches one that is already drawn.

use serde::{Deserialize, Serialize};

use super::{
    Command, DEFAULT_FEE_BPS, Event, MAX_FEE_BPS, MAX_SUPPLY, MIN_STAKE, Refusal, RegistryChange,
    Signed, SigningDomain, Terms, attempt::Act, draw, require,
};
use crate::{
    Hash, Id, PublicKey,
    canonical::{self, Record as _},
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
    /// Becomes the admin by accepting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nominee: Option<PublicKey>,
    /// These two are oldest first. What they signed in their time still counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_admins: Vec<PublicKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_operators: Vec<PublicKey>,
    /// Those of a claim that is asked in words. Their committee's budget is the operator's price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard_terms: Option<Terms>,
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
        ledger: impl Into<SigningDomain>,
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
            nominee: None,
            former_admins: Vec::new(),
            former_operators: Vec::new(),
            standard_terms: None,
        }
    }

    /// Whether later changes could have made this of `earlier`.
    pub fn could_follow(&self, earlier: &Self) -> bool {
        let follows = |former: &[PublicKey], now, former_then: &[PublicKey], then| {
            [former, &[now]].concat().starts_with(&[former_then, &[then]].concat())
        };
        earlier.sequence < self.sequence
            && follows(&self.former_admins, self.admin, &earlier.former_admins, earlier.admin)
            && follows(
                &self.former_operators,
                self.operator,
                &earlier.former_operators,
                earlier.operator,
            )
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
            AcceptAdmin => self.accept_admin(act)?,
            SetStandardTerms { ref terms } => self.set_standard_terms(terms.clone(), act)?,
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
            NominateAdmin { nominee } => {
                self.nominee = Some(nominee);
                act.events.push(Event::AdminNominated { nominee });
            }
            SetOperator { operator } => {
                self.former_operators.push(std::mem::replace(&mut self.operator, operator));
                act.events.push(Event::OperatorReplaced { operator });
            }
        }
        Ok(())
    }

    fn accept_admin(&mut self, act: &mut Act) -> Result<(), Refusal> {
        let admin =
            self.nominee.take().filter(|it| *it == act.signer).ok_or(Refusal::WrongSigner)?;
        act.events.push(Event::AdminReplaced { admin });
        if self.treasury == self.admin {
            self.treasury = admin;
            act.events.push(Event::TreasuryPolicySet {
                treasury: admin,
                protocol_fee_bps: self.protocol_fee_bps,
            });
        }
        self.former_admins.push(std::mem::replace(&mut self.admin, admin));
        Ok(())
    }

    /// They go straight to a jury.
    fn set_standard_terms(&mut self, terms: Option<Terms>, act: &mut Act) -> Result<(), Refusal> {
        require(act.by_operator, Refusal::WrongSigner)?;
        if let Some(terms) = &terms {
            terms.validate()?;
            require(
                terms.optimistic.is_none() && !terms.is_of_one_question(),
                Refusal::InvalidTerms,
            )?;
        }
        self.standard_terms = terms.clone();
        act.events.push(Event::StandardTermsSet { terms: terms.map(Box::new) });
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

    fn register(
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

    /// The feasibility guard: whether `profile` could be staked now, and then ever be drawn.
    pub fn could_seat(&self, profile: &NewAgent) -> Result<(), Refusal> {
        require(!self.paused, Refusal::Paused)?;
        require(self.models.contains(&profile.listing()), Refusal::ModelNotListed)?;
        require(self.roster.len() < MAX_ROSTER, Refusal::RosterFull)?;
        let newcomer =
            Agent { agent_profile_id: Id([0; 32]), profile: profile.clone(), stake: None };
        let roster: Vec<_> = self.roster.iter().cloned().chain([newcomer]).collect();
        Ok(draw::can_seat(&roster, self.roster.len())?)
    }

    pub(super) fn admit(&mut self, admission: &Admission, act: &mut Act) -> Result<(), Refusal> {
        let by_its_runner = act.by_operator && !admission.profile.independent;
        require(act.signer == self.admin || by_its_runner, Refusal::WrongSigner)?;
        // A stake names only the manifest, which must leave no doubt of the seat that it opens.
        let twin = self.admission_of(admission.profile.manifest_hash, admission.staker);
        require(twin.is_none(), Refusal::AlreadyExists)?;
        self.could_seat(&admission.profile)?;
        if self.admitted.len() >= MAX_ADMITTED {
            self.admitted.remove(0);
        }
        self.admitted.push(admission.clone());
        act.events.push(Event::AgentAdmitted(admission.clone()));
        Ok(())
    }

    pub(super) fn stake(
        &mut self,
        ledger: Id,
        manifest_hash: Hash,
        amount: u64,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        Stake::validate_amount(amount)?;
        let staker = act.signer;
        let profile = self.take_admission(manifest_hash, staker)?;
        self.could_seat(&profile)?;
        let operational_owner = profile.owner;
        let agent_profile_id =
            self.register(ledger, profile, Some(Stake { staker, amount }), act)?;
        act.events.push(Event::AgentStaked { agent_profile_id, staker, operational_owner, amount });
        Ok(())
    }

    fn unstake(&mut self, agent_profile_id: Id, act: &mut Act) -> Result<(), Refusal> {
        let index = self.position(agent_profile_id)?;
        let stake = self.roster[index].stake;
        require(stake.is_some_and(|stake| stake.staker == act.signer), Refusal::WrongSigner)?;
        self.retire(index, act);
        Ok(())
    }

    /// Whoever retires a staked seat, its bond starts on the way back to its staker.
    pub(super) fn retire(&mut self, index: usize, act: &mut Act) {
        let Agent { agent_profile_id, stake, .. } = self.roster.remove(index);
        act.events.push(Event::AgentRetired { agent_profile_id });
        if let Some(Stake { staker, .. }) = stake {
            let available_at_ms = act.now_ms.saturating_add(UNSTAKE_DELAY_MS);
            act.events.push(Event::UnstakeRequested { agent_profile_id, staker, available_at_ms });
        }
    }

    /// The key, model and role stay. An independent seat's new manifest must have been admitted.
    fn update_manifest(
        &mut self,
        agent_profile_id: Id,
        manifest_hash: Hash,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let index = self.position(agent_profile_id)?;
        let Agent { profile, stake, .. } = self.roster[index].clone();
        require(act.signer == profile.owner, Refusal::WrongSigner)?;
        let updated = NewAgent { manifest_hash, ..profile };
        if let Some(stake) = stake.filter(|_| updated.independent) {
            require(
                self.take_admission(manifest_hash, stake.staker)? == updated,
                Refusal::NotAdmitted,
            )?;
        }
        self.roster[index].profile = updated;
        act.events.push(Event::AgentManifestUpdated { agent_profile_id, manifest_hash });
        Ok(())
    }

    fn take_admission(
        &mut self,
        manifest_hash: Hash,
        staker: PublicKey,
    ) -> Result<NewAgent, Refusal> {
        let index = self.admission_of(manifest_hash, staker).ok_or(Refusal::NotAdmitted)?;
        Ok(self.admitted.remove(index).profile)
    }

    fn admission_of(&self, manifest_hash: Hash, staker: PublicKey) -> Option<usize> {
        let is_it =
            |it: &Admission| it.profile.manifest_hash == manifest_hash && it.staker == staker;
        self.admitted.iter().position(is_it)
    }
}

impl Listing {
    /// One model under two family names would defeat the family cap.
    fn renames(&self, other: &Self) -> bool {
        self.model_id.eq_ignore_ascii_case(&other.model_id) && self.family != other.family
    }
}

pub const UNSTAKE_DELAY_MS: u64 = 24 * 3_600_000;
/// The oldest gives way to a new one.
const MAX_ADMITTED: usize = 64;

/// The bond behind a seat.
///
/// A seat is admitted first and staked second. Were a stake enough, a stranger could register a key
/// of its own as one that the operator runs, and veto verdicts at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stake {
    /// Takes the seat's rewards, and alone can take the bond back.
    pub staker: PublicKey,
    /// What opened the seat. Slashes are shares of this.
    pub amount: u64,
}

/// Leave for `staker` to open this seat, or to move its independent seat to this manifest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Admission {
    pub profile: NewAgent,
    pub staker: PublicKey,
}

impl Stake {
    pub fn validate_amount(amount: u64) -> Result<(), Refusal> {
        require(amount >= MIN_STAKE, Refusal::StakeTooSmall)?;
        require(amount <= MAX_SUPPLY, Refusal::AmountTooLarge)
    }
}
