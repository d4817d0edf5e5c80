/// The commands on the registry.
module openverdict_registry::registry_change;

use openverdict_registry::act::Act;
use openverdict_registry::agent::{Self, NewAgent};
use openverdict_registry::bank::Bank;
use openverdict_registry::ids;
use openverdict_registry::listing::{Self, Listing};
use openverdict_registry::reader::Reader;
use openverdict_registry::refusal::{Self, require};
use openverdict_registry::registry::{Self, Registry};
use openverdict_registry::terms::{Self, Terms};
use std::string::String;
use sui::balance::Balance;
use sui::sui::SUI;

public enum RegistryChange has copy, drop {
    Found { operator: address },
    Enroll { add: vector<NewAgent>, retire: vector<address> },
    Admit { profile: NewAgent, staker: address },
    Stake { manifest_hash: address, amount: u64 },
    Unstake { agent_profile_id: address },
    UpdateManifest { agent_profile_id: address, manifest_hash: address },
    List(Listing),
    Delist { model_id: String },
    SetTreasury { treasury: address, protocol_fee_bps: u16 },
    SetPaused { paused: bool },
    NominateAdmin { nominee: address },
    AcceptAdmin,
    SetOperator { operator: address },
    SetStandardTerms { terms: Option<Terms> },
}

public fun read(from: &mut Reader): RegistryChange {
    match (from.read_code(0, 13)) {
        0 => RegistryChange::Found { operator: from.read_address() },
        1 => RegistryChange::Enroll {
            add: from.read_vector!(|from| agent::read_profile(from)),
            retire: from.read_vector!(|from| from.read_address()),
        },
        2 => RegistryChange::Admit {
            profile: agent::read_profile(from),
            staker: from.read_address(),
        },
        3 => RegistryChange::Stake { manifest_hash: from.read_address(), amount: from.read_u64() },
        4 => RegistryChange::Unstake { agent_profile_id: from.read_address() },
        5 => RegistryChange::UpdateManifest {
            agent_profile_id: from.read_address(),
            manifest_hash: from.read_address(),
        },
        6 => RegistryChange::List(listing::new(from.read_string(), from.read_string())),
        7 => RegistryChange::Delist { model_id: from.read_string() },
        8 => RegistryChange::SetTreasury {
            treasury: from.read_address(),
            protocol_fee_bps: from.read_u16(),
        },
        9 => RegistryChange::SetPaused { paused: from.read_bool() },
        10 => RegistryChange::NominateAdmin { nominee: from.read_address() },
        11 => RegistryChange::AcceptAdmin,
        12 => RegistryChange::SetOperator { operator: from.read_address() },
        _ => RegistryChange::SetStandardTerms {
            terms: from.read_option!(|from| terms::read(from)),
        },
    }
}

public fun founds(self: &RegistryChange): bool {
    match (self) {
        RegistryChange::Found { .. } => true,
        _ => false,
    }
}

public fun stakes(self: &RegistryChange): bool {
    match (self) {
        RegistryChange::Stake { .. } => true,
        _ => false,
    }
}

public fun unstakes(self: &RegistryChange): bool {
    match (self) {
        RegistryChange::Unstake { .. } => true,
        _ => false,
    }
}

/// `sequence` is the number of changes before this one.
public fun apply(
    self: RegistryChange,
    registry: &mut Option<Registry>,
    ledger: address,
    sequence: u64,
    bank: &mut Bank,
    funds: &mut Balance<SUI>,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    match (self) {
        RegistryChange::Found { operator } => {
            require(registry.is_none(), refusal::already_exists!());
            registry.fill(registry::new(act.signed_by(), operator, ctx))
        },
        RegistryChange::Enroll { add, retire } => {
            founded(registry).enroll(add, retire, ids::agents(ledger, sequence), bank, act)
        },
        RegistryChange::Admit { profile, staker } => founded(registry).admit(profile, staker, act),
        RegistryChange::Stake { manifest_hash, amount } => {
            let label = ids::agents(ledger, sequence);
            founded(registry).stake(manifest_hash, amount, label, bank, funds, act)
        },
        RegistryChange::Unstake { agent_profile_id } => {
            founded(registry).unstake(agent_profile_id, bank, act)
        },
        RegistryChange::UpdateManifest { agent_profile_id, manifest_hash } => {
            founded(registry).update_manifest(agent_profile_id, manifest_hash, bank, act)
        },
        RegistryChange::List(listing) => founded(registry).list(listing, act),
        RegistryChange::Delist { model_id } => founded(registry).delist(model_id, act),
        RegistryChange::SetTreasury { treasury, protocol_fee_bps } => {
            founded(registry).set_treasury(treasury, protocol_fee_bps, act)
        },
        RegistryChange::SetPaused { paused } => founded(registry).set_paused(paused, act),
        RegistryChange::NominateAdmin { nominee } => founded(registry).nominate_admin(nominee, act),
        RegistryChange::AcceptAdmin => founded(registry).accept_admin(act),
        RegistryChange::SetOperator { operator } => founded(registry).set_operator(operator, act),
        RegistryChange::SetStandardTerms { terms } => {
            founded(registry).set_standard_terms(terms, act)
        },
    }
}

fun founded(registry: &mut Option<Registry>): &mut Registry {
    require(registry.is_some(), refusal::no_registry!());
    registry.borrow_mut()
}
