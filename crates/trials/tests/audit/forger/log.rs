//! The forger's ledger, which writes an entry whether or not the rules accept it.

use openverdict_engine::Keys;
use openverdict_protocol::{
    Hash, SecretKey, canonical,
    log::{Chain, Checkpoint, Entry, Excerpt, Included, Place, TreeHasher},
    rules::{Command, Event, Registry, RegistryChange, Signed, Verification},
};

use super::{Forger, Part};
use crate::staked::ACCOUNTS;

impl Forger<'_> {
    pub(super) fn rewrite(&mut self, mut entries: Vec<Entry>) -> Vec<Entry> {
        let mut chain = Chain::<Verification>::default();
        let mut registry = None;
        for (index, entry) in (0..).zip(&mut entries) {
            entry.index = index;
            if entry.signed.verification_id().is_none() {
                let roster = self.roster(entry);
                self.finish(entry);
                registry = Some((roster, entry.hash()));
                continue;
            }
            self.command(&mut entry.signed.message.command);
            self.sign(&mut entry.signed);
            let (roster, head) = registry.as_ref().expect("a registry entry comes first");
            entry.inputs.registry_head = entry.inputs.registry_head.map(|_| *head);
            let place = Place { index, time_ms: entry.time_ms };
            let key = self.case.ledger_key;
            match chain.append(key, place, entry.signed.clone(), entry.inputs, Some(roster)) {
                Ok(accepted) => (chain, *entry) = accepted,
                Err(_) => relink(entry, chain.head, *head),
            }
            self.finish(entry);
            chain.head = entry.hash();
        }
        entries
    }

    /// If the lie changes the registry, makes `entry` the enrolment of all its seats.
    fn roster(&mut self, entry: &mut Entry) -> Registry {
        let Some(&Event::RegistryChanged { previous_hash, state_hash }) = entry.events.last()
        else {
            panic!("a registry entry ends with the registry's hash");
        };
        let mut registry: Registry = self.store.load(state_hash);
        let before: Registry = self.store.load(previous_hash.expect("it was founded before"));
        (self.lie)(Part::Roster(&mut registry));
        if canonical::hash(&registry) == state_hash {
            return registry;
        }
        let before = Registry { protocol_fee_bps: registry.protocol_fee_bps, ..before };
        if let Command::Registry { change: RegistryChange::Enroll { add, .. }, .. } =
            &mut entry.signed.message.command
        {
            *add = registry.roster.iter().map(|agent| agent.profile.clone()).collect();
        }
        (registry.models, entry.events) = (Vec::new(), Vec::new());
        for agent in &registry.roster {
            if !registry.models.contains(&agent.profile.listing()) {
                registry.models.push(agent.profile.listing());
                entry.events.push(Event::ModelListed(agent.profile.listing()));
            }
            entry.events.push(Event::AgentRegistered(agent.clone()));
        }
        let (previous_hash, state_hash) =
            (Some(self.store.save(&before)), self.store.save(&registry));
        entry.events.push(Event::RegistryChanged { previous_hash, state_hash });
        self.sign(&mut entry.signed);
        registry
    }

    fn finish(&mut self, entry: &mut Entry) {
        let before = entry.signed.clone();
        (self.lie)(Part::Entry(entry));
        if entry.signed.message != before.message && entry.signed.signature == before.signature {
            self.sign(&mut entry.signed);
        }
    }

    /// A case does not hold the manifest of a seat that declined, whose commands never change.
    fn sign(&self, signed: &mut Signed) {
        let keys = self.keys;
        let manifests = self.case.seats().filter_map(|seat| seat.manifest.as_deref());
        let mut held = [keys.operator(), keys.admin()]
            .into_iter()
            .chain(ACCOUNTS.map(|name| keys.account(name)))
            .chain(self.outsider_keys.iter().map(Keys::juror))
            .chain(manifests.map(|manifest| keys.seat(&manifest.model, manifest.role)));
        if let Some(key) = held.find(|key| key.public() == signed.signer) {
            let message = signed.message.clone();
            let fresh = Signed::new(&key, message.ledger, message.expires_at_ms, message.command);
            signed.signature = fresh.signature;
        }
    }
}

fn relink(entry: &mut Entry, previous: Hash, registry_head: Hash) {
    entry.previous = previous;
    if let Some(Event::ClaimFinalized(certificate) | Event::ClaimUnresolved(certificate)) =
        entry.events.last_mut()
    {
        (certificate.chain_head, certificate.registry_head) = (previous, registry_head);
    }
}

pub(super) fn excerpt(entries: &[Entry], keys: &Keys) -> Excerpt {
    let leaves: Vec<_> =
        entries.iter().map(|entry| canonical::to_string(entry).into_bytes()).collect();
    let included = |(index, entry): (usize, &Vec<u8>)| Included {
        index: index as u64,
        entry: entry.clone(),
        proof: audit_path(&leaves, index),
    };
    Excerpt {
        origin: keys.ledger().public().into(),
        checkpoint: checkpoint_of(&leaves, &keys.ledger()),
        entries: leaves.iter().enumerate().map(included).collect(),
        cosigned: Vec::new(),
    }
}

pub(crate) fn checkpoint_of(leaves: &[Vec<u8>], key: &SecretKey) -> String {
    Checkpoint { size: leaves.len() as u64, root: root(leaves) }.sign(key)
}

fn root(leaves: &[Vec<u8>]) -> [u8; 32] {
    let mut tree = TreeHasher::default();
    leaves.iter().for_each(|leaf| tree.push(leaf));
    tree.root()
}

fn audit_path(leaves: &[Vec<u8>], index: usize) -> Vec<[u8; 32]> {
    if leaves.len() == 1 {
        return Vec::new();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    match index.checked_sub(left.len()) {
        None => [audit_path(left, index), vec![root(right)]].concat(),
        Some(index) => [audit_path(right, index), vec![root(left)]].concat(),
    }
}
