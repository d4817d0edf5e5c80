//! Audits of honest, forged and damaged case files.

mod attested;
mod beacon;
mod cases;
mod container;
mod every_field;
mod forger;
mod fuzz;
mod honest;
mod honest_money;
mod jurors;
mod lies;
mod on_sui;
mod outsiders;
mod receipts;
mod recomputed;
mod second_verifier;
mod staked;
mod whole_log;
mod witnessed;
