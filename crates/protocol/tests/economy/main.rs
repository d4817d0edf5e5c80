//! The economy: budgets, bonds, stakes and slashes.

mod beacon;
mod bonds;
mod budgets;
mod case;
mod cast;
mod ledger;
mod model;
mod slashing;
mod staking;
mod turn;
