//! What a case rests on, with what this build knows of its own jurors.

use openverdict_audit::{Basis, Case, MeasuredJury};
use openverdict_models::local;
use openverdict_protocol::canonical;

/// `docs/figures.md` gives the method.
const LOCAL_ACCURACY: &str = "on two public benchmarks it decides three to five claims in ten, and gets up to one in nine of those wrong";

/// What a case rests on, with the measured accuracy of a jury that is this build's local one.
pub fn basis(case: &Case) -> Vec<Basis> {
    measured_jury().basis_of(case)
}

pub fn measured_jury() -> MeasuredJury {
    let pins = local::pins().iter().map(canonical::hash).collect();
    MeasuredJury { pins, accuracy: LOCAL_ACCURACY.into() }
}
