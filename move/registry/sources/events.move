/// What an accepted command did to the registry or the bank. Each event has the name and the bytes
/// of a variant of the Rust rules' `Event`, and is hashed under that variant's number. Sui has no
/// `RegistryChanged` (11) and no `CoinsMinted` (37).
///
/// People are named by their Ed25519 public keys, not by their Sui addresses.
module openverdict_registry::events;

use openverdict_registry::act::Act;
use openverdict_registry::agent::{NewAgent, Stake};
use openverdict_registry::listing::Listing;
use openverdict_registry::terms::Terms;

public struct AgentRegistered has copy, drop {
    agent_profile_id: address,
    profile: NewAgent,
    stake: Option<Stake>,
}

public(package) fun agent_registered(
    act: &mut Act,
    agent_profile_id: address,
    profile: NewAgent,
    stake: Option<Stake>,
) {
    emit!(act, 0, AgentRegistered { agent_profile_id, profile, stake })
}

public struct AgentRetired has copy, drop { agent_profile_id: address }

public(package) fun agent_retired(act: &mut Act, agent_profile_id: address) {
    emit!(act, 1, AgentRetired { agent_profile_id })
}

public struct AgentAdmitted has copy, drop { profile: NewAgent, staker: address }

public(package) fun agent_admitted(act: &mut Act, profile: NewAgent, staker: address) {
    emit!(act, 2, AgentAdmitted { profile, staker })
}

public struct AgentStaked has copy, drop {
    agent_profile_id: address,
    staker: address,
    operational_owner: address,
    amount: u64,
}

public(package) fun agent_staked(
    act: &mut Act,
    agent_profile_id: address,
    staker: address,
    operational_owner: address,
    amount: u64,
) {
    emit!(act, 3, AgentStaked { agent_profile_id, staker, operational_owner, amount })
}

public struct AgentManifestUpdated has copy, drop {
    agent_profile_id: address,
    manifest_hash: address,
}

public(package) fun agent_manifest_updated(
    act: &mut Act,
    agent_profile_id: address,
    manifest_hash: address,
) {
    emit!(act, 4, AgentManifestUpdated { agent_profile_id, manifest_hash })
}

public struct UnstakeRequested has copy, drop {
    agent_profile_id: address,
    staker: address,
    available_at_ms: u64,
}

public(package) fun unstake_requested(
    act: &mut Act,
    agent_profile_id: address,
    staker: address,
    available_at_ms: u64,
) {
    emit!(act, 5, UnstakeRequested { agent_profile_id, staker, available_at_ms })
}

public struct Unstaked has copy, drop { agent_profile_id: address, staker: address, amount: u64 }

public(package) fun unstaked(
    act: &mut Act,
    agent_profile_id: address,
    staker: address,
    amount: u64,
) {
    emit!(act, 6, Unstaked { agent_profile_id, staker, amount })
}

public struct ModelListed has copy, drop { listing: Listing }

public(package) fun model_listed(act: &mut Act, listing: Listing) {
    emit!(act, 7, ModelListed { listing })
}

public struct ModelDelisted has copy, drop { listing: Listing }

public(package) fun model_delisted(act: &mut Act, listing: Listing) {
    emit!(act, 8, ModelDelisted { listing })
}

public struct TreasuryPolicySet has copy, drop { treasury: address, protocol_fee_bps: u16 }

public(package) fun treasury_policy_set(act: &mut Act, treasury: address, protocol_fee_bps: u16) {
    emit!(act, 9, TreasuryPolicySet { treasury, protocol_fee_bps })
}

public struct PauseSet has copy, drop { paused: bool }

public(package) fun pause_set(act: &mut Act, paused: bool) {
    emit!(act, 10, PauseSet { paused })
}

public struct PayoutWithdrawn has copy, drop {
    verification_id: address,
    ticket_id: address,
    recipient: address,
    amount: u64,
}

public(package) fun payout_withdrawn(
    act: &mut Act,
    verification_id: address,
    ticket_id: address,
    recipient: address,
    amount: u64,
) {
    emit!(act, 36, PayoutWithdrawn { verification_id, ticket_id, recipient, amount })
}

public struct AdminNominated has copy, drop { nominee: address }

public(package) fun admin_nominated(act: &mut Act, nominee: address) {
    emit!(act, 40, AdminNominated { nominee })
}

public struct AdminReplaced has copy, drop { admin: address }

public(package) fun admin_replaced(act: &mut Act, admin: address) {
    emit!(act, 41, AdminReplaced { admin })
}

public struct OperatorReplaced has copy, drop { operator: address }

public(package) fun operator_replaced(act: &mut Act, operator: address) {
    emit!(act, 42, OperatorReplaced { operator })
}

public struct StandardTermsSet has copy, drop { terms: Option<Terms> }

public(package) fun standard_terms_set(act: &mut Act, terms: Option<Terms>) {
    emit!(act, 43, StandardTermsSet { terms })
}

public struct PoolLimitSet has copy, drop { agent_profile_id: address, limit: u64 }

public(package) fun pool_limit_set(act: &mut Act, agent_profile_id: address, limit: u64) {
    emit!(act, 44, PoolLimitSet { agent_profile_id, limit })
}

public struct PoolJoined has copy, drop { agent_profile_id: address, staker: address, amount: u64 }

public(package) fun pool_joined(
    act: &mut Act,
    agent_profile_id: address,
    staker: address,
    amount: u64,
) {
    emit!(act, 45, PoolJoined { agent_profile_id, staker, amount })
}

public struct PoolLeft has copy, drop {
    agent_profile_id: address,
    staker: address,
    available_at_ms: u64,
}

public(package) fun pool_left(
    act: &mut Act,
    agent_profile_id: address,
    staker: address,
    available_at_ms: u64,
) {
    emit!(act, 46, PoolLeft { agent_profile_id, staker, available_at_ms })
}

macro fun emit<$Event: copy + drop>($act: &mut Act, $number: u8, $event: $Event) {
    let (act, event) = ($act, $event);
    act.note($number, event);
    sui::event::emit(event)
}
