//! From what the commands wrote to versioned objects and the transaction's effects.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use sui_sdk_types::{
    Address, ChangedObject, Digest, ExecutionStatus, GasCostSummary, IdOperation, Object,
    ObjectData, ObjectIn, ObjectOut, Owner, TransactionEffects, TransactionEffectsV2,
    TransactionEvents, UnchangedConsensusKind, UnchangedConsensusObject,
};

use super::{Change, Outcome, Setting, Writes, gas};
use crate::checks::MOCK_GAS_ID;

pub(super) fn outcome(
    setting: Setting,
    mut writes: Writes,
    cost: GasCostSummary,
    status: ExecutionStatus,
) -> Outcome {
    let Setting { world, transaction, inputs } = setting;
    let gas_coin = writes.objects.get_mut(&inputs.gas[0]).expect("no command destroys the gas");
    let unspent = transaction.gas_payment.budget + cost.storage_rebate - cost.gas_used();
    gas_coin.set_mist(gas_coin.mist().saturating_add(unspent));
    let mut address_balances =
        BTreeMap::from([(transaction.sender, -i128::from(writes.withdrawn))]);
    // What is left of a budget from an address balance goes to that of whoever has the gas coin.
    if let Some(left) = writes.objects.remove(&MOCK_GAS_ID)
        && let Owner::Address(owner) = left.owner
    {
        *address_balances.entry(transaction.gas_payment.owner).or_default() -=
            i128::from(transaction.gas_payment.budget);
        *address_balances.entry(owner).or_default() += i128::from(left.mist());
    }

    let (digest, lamport_version) = (transaction.digest(), inputs.lamport_version());
    let objects = writes.objects.into_values().map(|draft| {
        let rebate = gas::object_storage(&draft);
        draft.into_object(lamport_version, digest, rebate)
    });
    let packages = writes.packages.into_iter().map(|package| {
        let rebate = gas::package_storage(&package);
        Object::new(ObjectData::Package(package), Owner::Immutable, digest, rebate)
    });
    let changes: BTreeMap<_, _> = objects
        .chain(packages)
        .map(|object| (object.object_id(), Some(Arc::new(object))))
        .chain(writes.deleted.into_iter().map(|id| (id, None)))
        .map(|(id, after)| (id, Change { before: setting.before(&id).cloned(), after }))
        .collect();

    let events = TransactionEvents(writes.events);
    let writers: BTreeSet<_> = inputs.all().map(|object| object.previous_transaction()).collect();
    let effects = TransactionEffectsV2 {
        status,
        epoch: world.epoch(),
        gas_used: cost,
        transaction_digest: digest,
        gas_object_index: changes.keys().position(|id| *id == inputs.gas[0]).map(|it| it as u32),
        events_digest: (!events.0.is_empty()).then(|| events.digest()),
        dependencies: writers.into_iter().filter(|it| *it != Digest::ZERO).collect(),
        lamport_version,
        changed_objects: changes.iter().map(|(id, change)| changed(*id, change)).collect(),
        unchanged_consensus_objects: inputs.read_only.values().map(|it| unchanged(it)).collect(),
        auxiliary_data_digest: None,
    };
    Outcome {
        effects: TransactionEffects::V2(Box::new(effects)),
        events,
        changes,
        read_only: inputs.read_only.clone(),
        courts: writes.courts,
        address_balances,
    }
}

fn changed(object_id: Address, Change { before, after }: &Change) -> ChangedObject {
    let input_state = before.as_ref().map_or(ObjectIn::NotExist, |it| ObjectIn::Exist {
        version: it.version(),
        digest: it.digest(),
        owner: *it.owner(),
    });
    let output_state = after.as_ref().map_or(ObjectOut::NotExist, |it| match it.as_struct() {
        Some(_) => ObjectOut::ObjectWrite { digest: it.digest(), owner: *it.owner() },
        None => ObjectOut::PackageWrite { version: it.version(), digest: it.digest() },
    });
    let id_operation = match (before, after) {
        (None, _) => IdOperation::Created,
        (_, None) => IdOperation::Deleted,
        _ => IdOperation::None,
    };
    ChangedObject { object_id, input_state, output_state, id_operation }
}

fn unchanged(object: &Object) -> UnchangedConsensusObject {
    let (version, digest) = (object.version(), object.digest());
    let kind = UnchangedConsensusKind::ReadOnlyRoot { version, digest };
    UnchangedConsensusObject { object_id: object.object_id(), kind }
}
