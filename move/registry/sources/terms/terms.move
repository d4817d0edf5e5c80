/// What is fixed when a verification opens, for all of its attempts.
module openverdict_registry::terms;

use openverdict_registry::beacon::{Self, Beacon};
use openverdict_registry::ladder::{Self, Ladder};
use openverdict_registry::money;
use openverdict_registry::reader::{Self, Reader};
use openverdict_registry::refusal::{Self, require};
use std::string::String;
use sui::vec_map::{Self, VecMap};

/// The start of the year 9999. No sum of a time and a window comes near overflowing.
const MAX_TIME_MS: u64 = 253_370_764_800_000;
const MAX_FACT_CHECK_BUDGET: u64 = 1_000_000_000;
const MAX_OPTIONS: u8 = 16;
const EVIDENCE_CUTOFF_MS: u64 = 60_000;
const DEFAULT_ACCEPTANCE_MS: u64 = 20_000;

/// The numbers of the later fields.
const ACCEPTANCE_MS: u8 = 1;
// 2 is the quilt of the submission, which no rule reads.
const OPTIONS: u8 = 3;
const DEADLINE_MS: u8 = 4;
const APPEAL_WINDOW_MS: u8 = 5;
const STATEMENT_HASH: u8 = 6;
/// The bytes of each, in that order.
const LATER_LENGTHS: vector<u64> = vector[8, 36, 1, 8, 8, 32];

public struct Terms has copy, drop, store {
    /// Of the question alone, so that asking again shows as the same question.
    content_hash: address,
    submission_hash: address,
    evidence_cutoff_ms: u64,
    not_before_ms: Option<u64>,
    /// How many sites a YES or NO must quote.
    min_sites: u8,
    search_provider: String,
    /// Offsets from each launch, so that a relaunch leaves nothing to choose.
    ladder: Ladder,
    budget: Budget,
    /// Absent if the claim goes straight to a jury.
    optimistic: Option<Optimistic>,
    /// The beacon to which seats lock their run keys.
    beacon: Option<Beacon>,
    /// Whether that beacon seeds the draw, and not `sui::random`.
    draws_from_beacon: bool,
    /// The BCS of each further term, by its number: a published struct can gain no field.
    later_fields: VecMap<u8, vector<u8>>,
}

/// Only the committee's part is spent: the others return to the creator.
public struct Budget has copy, drop, store {
    creation: u64,
    committee: u64,
    evidence: u64,
}

public struct Optimistic has copy, drop, store {
    /// What the proposer posts, and what a challenger must match.
    bond: u64,
    /// From the claim's start.
    proposal_window_ms: u64,
    /// From the proposal.
    challenge_window_ms: u64,
}

public fun read(from: &mut Reader): Terms {
    Terms {
        content_hash: from.read_address(),
        submission_hash: from.read_address(),
        evidence_cutoff_ms: from.read_u64(),
        not_before_ms: from.read_option!(|from| from.read_u64()),
        min_sites: from.read_u8(),
        search_provider: from.read_string(),
        ladder: ladder::read(from),
        budget: Budget {
            creation: from.read_u64(),
            committee: from.read_u64(),
            evidence: from.read_u64(),
        },
        optimistic: from.read_option!(|from| Optimistic {
            bond: from.read_u64(),
            proposal_window_ms: from.read_u64(),
            challenge_window_ms: from.read_u64(),
        }),
        beacon: from.read_option!(|from| beacon::read(from)),
        draws_from_beacon: from.read_bool(),
        later_fields: read_later_fields(from),
    }
}

/// The terms of a claim that is asked on these standard terms, at `now_ms`.
public fun for_question(
    mut self: Terms,
    content_hash: address,
    submission_hash: address,
    statement_hash: address,
    options: u8,
    has_source: bool,
    not_before_ms: Option<u64>,
    deadline_ms: Option<u64>,
    budget: u64,
    now_ms: u64,
): Terms {
    require_in_range(not_before_ms.get_with_default(0));
    require(budget >= self.budget.committee, refusal::budget_too_small!());
    self.content_hash = content_hash;
    self.submission_hash = submission_hash;
    self.not_before_ms = not_before_ms;
    self.evidence_cutoff_ms = self.start_ms(now_ms) + EVIDENCE_CUTOFF_MS;
    self.budget = Budget { creation: 0, committee: budget, evidence: 0 };
    if (has_source) self.min_sites = 1;
    let fields = &mut self.later_fields;
    if (options > 0) fields.insert(OPTIONS, vector[options]);
    deadline_ms.do!(|ms| fields.insert(DEADLINE_MS, std::bcs::to_bytes(&ms)));
    if (statement_hash != content_hash) fields.insert(STATEMENT_HASH, statement_hash.to_bytes());
    self
}

public fun validate(self: &Terms) {
    require_in_range(self.evidence_cutoff_ms.max(self.not_before_ms.get_with_default(0)));
    require(is_within(self.min_sites as u64, 1, 5), refusal::invalid_terms!());
    require(is_within(self.search_provider.length(), 1, 64), refusal::invalid_terms!());
    self.total_budget();
    self.optimistic.do_ref!(|optimistic| optimistic.validate_optimistic());
    let has_sound_beacon = self.beacon.map_ref!(|beacon| {
        is_within(beacon.period_ms(), 1_000, 30_000) && beacon.genesis_ms() <= MAX_TIME_MS
    });
    require(has_sound_beacon.get_with_default(!self.draws_from_beacon), refusal::invalid_beacon!());
    require(self.ladder.is_sound(), refusal::invalid_ladder!());
    // A time lock opens within one period of the reveal deadline; a second is for the reveal.
    self.beacon.do_ref!(|beacon| {
        let has_time = self.ladder.shortest_grace_ms() >= 2 * beacon.period_ms();
        require(has_time, refusal::invalid_beacon!())
    });
    let has_time = is_within(self.acceptance_ms(), 1, ladder::max_duration_ms!());
    require(has_time, refusal::invalid_window!());
    self.later(OPTIONS).do!(|bytes| {
        require(2 <= bytes[0] && bytes[0] <= MAX_OPTIONS, refusal::invalid_question!())
    });
    self.deadline_ms().do!(|ms| require_in_range(ms));
    self.appeal_window_ms().do!(|ms| {
        let is_sound = self.is_optimistic() && is_within(ms, 1, ladder::max_duration_ms!());
        require(is_sound, refusal::invalid_window!())
    })
}

/// Standard terms go straight to a jury, and are about no one question.
public(package) fun validate_standard(self: &Terms) {
    self.validate();
    let is_general = self.later_fields.keys().all!(|number| *number < OPTIONS);
    require(self.optimistic.is_none() && is_general, refusal::invalid_terms!())
}

/// A fact check goes straight to a jury, on at most one SUI or as many units of another coin.
public fun require_fact_check(self: &Terms) {
    require(self.optimistic.is_none(), refusal::invalid_terms!());
    require(self.total_budget() <= MAX_FACT_CHECK_BUDGET, refusal::amount_too_large!())
}

public fun require_in_range(time_ms: u64) {
    require(time_ms <= MAX_TIME_MS, refusal::time_out_of_range!())
}

public fun total_budget(self: &Terms): u64 {
    let Budget { creation, committee, evidence } = self.budget;
    let total = (creation as u128) + (committee as u128) + (evidence as u128);
    require(total <= money::max_supply!() as u128, refusal::amount_too_large!());
    total as u64
}

/// When an attempt that is launched at `now_ms` starts.
public fun start_ms(self: &Terms, now_ms: u64): u64 {
    now_ms.max(self.not_before_ms.get_with_default(0))
}

public fun content_hash(self: &Terms): address { self.content_hash }

public fun min_sites(self: &Terms): u8 { self.min_sites }

public fun search_provider(self: &Terms): String { self.search_provider }

public fun ladder(self: &Terms): &Ladder { &self.ladder }

public fun committee_budget(self: &Terms): u64 { self.budget.committee }

public fun beacon(self: &Terms): Option<Beacon> { self.beacon }

public fun draws_from_beacon(self: &Terms): bool { self.draws_from_beacon }

/// How long a drawn seat has to answer its offer.
public fun acceptance_ms(self: &Terms): u64 {
    self.later_ms(ACCEPTANCE_MS).destroy_or!(DEFAULT_ACCEPTANCE_MS)
}

/// How many named outcomes it has, or 0.
public fun options(self: &Terms): u8 { self.later(OPTIONS).map!(|bytes| bytes[0]).destroy_or!(0) }

/// The last instant that the question is about.
public fun deadline_ms(self: &Terms): Option<u64> { self.later_ms(DEADLINE_MS) }

public fun is_early(self: &Terms, time_ms: u64): bool {
    self.deadline_ms().is_some_and!(|deadline_ms| time_ms <= *deadline_ms)
}

public fun appeal_window_ms(self: &Terms): Option<u64> { self.later_ms(APPEAL_WINDOW_MS) }

/// Under which the court counts how often its statement has been asked.
public fun asking_hash(self: &Terms): address {
    let own = self.later(STATEMENT_HASH).map!(|bytes| sui::address::from_bytes(bytes));
    own.destroy_or!(self.content_hash)
}

public fun is_optimistic(self: &Terms): bool { self.optimistic.is_some() }

public fun optimistic(self: &Terms): &Optimistic { self.optimistic.borrow() }

public fun bond(self: &Optimistic): u64 { self.bond }

public fun proposal_window_ms(self: &Optimistic): u64 { self.proposal_window_ms }

public fun challenge_window_ms(self: &Optimistic): u64 { self.challenge_window_ms }

/// In rising order, so that the terms have one spelling. A term that these rules would ignore is
/// refused.
fun read_later_fields(from: &mut Reader): VecMap<u8, vector<u8>> {
    let (mut fields, mut last, lengths) = (vec_map::empty(), 0, LATER_LENGTHS);
    from.read_length().do!(|_| {
        last = from.read_code(last + 1, STATEMENT_HASH);
        let length = from.read_length();
        require(length == lengths[(last - 1) as u64], refusal::malformed!());
        fields.insert(last, from.read_bytes(length))
    });
    fields
}

fun later(self: &Terms, number: u8): Option<vector<u8>> { self.later_fields.try_get(&number) }

fun later_ms(self: &Terms, number: u8): Option<u64> {
    self.later(number).map!(|bytes| reader::new(bytes).read_u64())
}

fun validate_optimistic(self: &Optimistic) {
    require(self.bond >= money::min_bond!(), refusal::bond_too_small!());
    require(self.bond <= money::max_supply!() / 2, refusal::amount_too_large!());
    let has_windows = is_within(self.proposal_window_ms, 1, ladder::max_duration_ms!())
        && is_within(self.challenge_window_ms, 1, ladder::max_duration_ms!());
    require(has_windows, refusal::invalid_window!())
}

fun is_within(value: u64, least: u64, most: u64): bool {
    least <= value && value <= most
}
