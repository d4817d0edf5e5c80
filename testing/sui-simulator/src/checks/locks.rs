//! A version of an owned object belongs to the first transaction that uses it, for that epoch.

use std::collections::{BTreeMap, BTreeSet};

use sui_sdk_types::{Address, Digest, Object, Owner};
use tonic::Code;

use super::{Inputs, MOCK_GAS_ID, Rejection, require};
use crate::world::World;

#[derive(Default)]
pub(crate) struct Locks {
    epoch: u64,
    holders: BTreeMap<(Address, u64), Digest>,
    equivocators: BTreeSet<Digest>,
}

impl Locks {
    pub(crate) fn equivocations(&self) -> usize {
        self.equivocators.len()
    }

    /// Locks all of the owned objects, or none.
    pub(crate) fn acquire(
        &mut self,
        world: &World,
        inputs: &Inputs,
        transaction: Digest,
    ) -> Result<(), Rejection> {
        if self.epoch != world.epoch() {
            self.epoch = world.epoch();
            self.holders.clear();
        }
        let owned = inputs
            .mutable
            .values()
            .filter(|it| matches!(it.owner(), Owner::Address(_)) && it.object_id() != MOCK_GAS_ID);
        let keys = owned.clone().map(|object| (object.object_id(), object.version()));
        let conflict = keys.clone().find_map(|key| {
            self.holders.get(&key).filter(|it| **it != transaction).map(|holder| (key, *holder))
        });
        self.equivocators.extend(conflict.map(|_| transaction));
        owned.clone().try_for_each(|object| is_latest(world, object))?;
        if let Some(((id, version), holder)) = conflict {
            let reason = format!(
                "Object ({id}, {version:#x}) already locked by a different transaction: {holder}"
            );
            return Err(Rejection { code: Code::FailedPrecondition, reason });
        }
        self.holders.extend(keys.map(|key| (key, transaction)));
        Ok(())
    }
}

fn is_latest(world: &World, object: &Object) -> Result<(), Rejection> {
    let (id, version) = (object.object_id(), object.version());
    let deleted = || Rejection::invalid(format!("Could not find the referenced object {id}"));
    let current = world.live.get(&id).ok_or_else(deleted)?.version();
    require(current == version, || {
        format!(
            "Transaction needs to be rebuilt because object {id} version {version:#x} ({}) is \
             unavailable for consumption, current version: {current:#x}",
            object.digest()
        )
    })
}
