/// How a contract asks. It makes a `Request`, notes its id and returns it. A request can be neither
/// stored nor dropped, so the same transaction must hand it to the court's `relay::open_request`.
/// The contract thus needs no code of the court's, and outlasts its upgrades.
module openverdict_rulings::request;

use openverdict_rulings::authority::Authority;
use std::string::String;
use sui::balance::Balance;
use sui::coin::Coin;
use sui::sui::SUI;
use sui::vec_map::{Self, VecMap};

public struct Request {
    verification_id: address,
    statement: String,
    /// With none, the court's standard criteria apply.
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: Balance<SUI>,
    options: vector<String>,
    source: Option<String>,
    deadline_ms: Option<u64>,
    /// What an upgrade adds, by its number.
    later_fields: VecMap<u8, vector<u8>>,
}

/// The jury shares the whole `budget`. If none decides, it returns to the transaction's sender.
public fun new(
    statement: String,
    criteria: Option<String>,
    not_before_ms: Option<u64>,
    budget: Coin<SUI>,
    ctx: &mut TxContext,
): Request {
    Request {
        verification_id: ctx.fresh_object_address(),
        statement,
        criteria,
        not_before_ms,
        budget: budget.into_balance(),
        options: vector[],
        source: option::none(),
        deadline_ms: option::none(),
        later_fields: vec_map::empty(),
    }
}

/// Gives it 2 to 16 named outcomes. Its ruling's `option` counts them from 1.
public fun with_options(mut self: Request, options: vector<String>): Request {
    self.options = options;
    self
}

/// Makes the page at `url` the only one that jurors may cite.
public fun with_source(mut self: Request, url: String): Request {
    self.source = option::some(url);
    self
}

/// Until then, only YES or an option settles it. After that, the criteria's "otherwise" applies.
public fun with_deadline(mut self: Request, deadline_ms: u64): Request {
    self.deadline_ms = option::some(deadline_ms);
    self
}

public fun options(self: &Request): vector<String> { self.options }

public fun source(self: &Request): Option<String> { self.source }

public fun deadline_ms(self: &Request): Option<u64> { self.deadline_ms }

/// The id that its claim will have, and its ruling.
public fun verification_id(self: &Request): address { self.verification_id }

/// Its statement, criteria, start and budget.
public fun into_parts(
    self: Request,
    _: &Authority,
): (String, Option<String>, Option<u64>, Balance<SUI>) {
    let Request { statement, criteria, not_before_ms, budget, later_fields, .. } = self;
    later_fields.destroy_empty();
    (statement, criteria, not_before_ms, budget)
}
