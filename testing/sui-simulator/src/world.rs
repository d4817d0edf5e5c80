//! The chain's state at one checkpoint.

use std::{collections::BTreeMap, sync::Arc};

use sui_sdk_types::{
    ActiveJwk, Address, Digest, Jwk, JwkId, MovePackage, Object, ObjectData, Owner, TypeTag,
    UpgradeInfo, hash::Hasher,
};

use crate::{
    execution::Outcome,
    objects::{CLOCK, CLOCK_ID, Draft, RANDOM, RANDOM_ID, mist_in, plain},
    package::Court,
};

/// The digest of the genesis checkpoint.
pub(crate) const CHAIN_ID: Digest = Digest::new(*b"OpenVerdict's simulator of Sui. ");
pub(crate) const EPOCH_MS: u64 = 24 * 3_600_000;
/// Random joined the live networks after genesis, so a client cannot assume its initial version.
const RANDOM_SHARED_AT: u64 = 4_242;
const AUTHENTICATOR_STATE_ID: Address = Address::from_static("0x7");
const SYSTEM_PACKAGES: [Address; 3] = [Address::from_static("0x1"), Address::TWO, Address::THREE];

#[derive(Clone, Default)]
pub(crate) struct World {
    pub(crate) live: BTreeMap<Address, Arc<Object>>,
    /// Every version that an object has had.
    pub(crate) versions: BTreeMap<(Address, u64), Arc<Object>>,
    /// By package.
    pub(crate) courts: BTreeMap<Address, Court>,
    address_balances: BTreeMap<Address, u64>,
    pub(crate) genesis_ms: u64,
    pub(crate) now_ms: u64,
    pub(crate) checkpoint: u64,
    /// How many checkpoints did more than move the clock.
    pub(crate) commits: u64,
    /// How many transactions have taken `Random`.
    pub(crate) random_round: u64,
    pub(crate) is_testnet: bool,
    pub(crate) provider_keys: Vec<ActiveJwk>,
    minted: u64,
}

impl World {
    pub(crate) fn genesis(now_ms: u64) -> Self {
        let mut world = Self { genesis_ms: now_ms, now_ms, ..Self::default() };
        for id in SYSTEM_PACKAGES {
            let package = ObjectData::Package(package(id, BTreeMap::new(), &[]));
            world.put(Arc::new(Object::new(package, Owner::Immutable, Digest::ZERO, 0)));
        }
        let (owner, inner) = (Owner::Shared(RANDOM_SHARED_AT), (Address::ZERO, 1u64));
        let random = Draft::new(plain(Address::TWO, RANDOM), owner, &(RANDOM_ID, inner));
        world.put(Arc::new(random.into_object(RANDOM_SHARED_AT, Digest::ZERO, 0)));
        world.write_clock();
        world
    }

    pub(crate) fn epoch(&self) -> u64 {
        (self.now_ms - self.genesis_ms) / EPOCH_MS
    }

    /// A node calls every network but mainnet and testnet unknown.
    pub(crate) fn chain(&self) -> &'static str {
        if self.is_testnet { "testnet" } else { "unknown" }
    }

    pub(crate) fn accept_provider_key(&mut self, jwk_id: JwkId, jwk: Jwk) {
        self.provider_keys.retain(|key| key.jwk_id != jwk_id);
        self.provider_keys.push(ActiveJwk { jwk_id, jwk, epoch: self.epoch() });
        let inner = plain(Address::TWO, ("authenticator_state", "AuthenticatorStateInner"));
        let value = (inner.into(), (1u64, &self.provider_keys));
        let field = Draft::field(AUTHENTICATOR_STATE_ID, (TypeTag::U64, 1u64), value);
        self.close_checkpoint();
        self.put(Arc::new(field.into_object(self.commits, Digest::ZERO, 0)));
    }

    pub(crate) fn advance_to(&mut self, now_ms: u64) {
        if now_ms > self.now_ms {
            self.now_ms = now_ms;
            self.checkpoint += 1;
            self.write_clock();
        }
    }

    pub(crate) fn mint(&mut self, owner: Address, mist: u64) {
        let faucet = Hasher::digest(format!("faucet:{}", self.minted));
        let coin = Draft::coin(Address::derive_id(faucet, 0), owner, mist);
        self.put(Arc::new(coin.into_object(1, faucet, 0)));
        self.minted += 1;
        self.close_checkpoint();
    }

    pub(crate) fn deposit(&mut self, owner: Address, mist: u64) {
        *self.address_balances.entry(owner).or_default() += mist;
        self.close_checkpoint();
    }

    pub(crate) fn address_balance(&self, owner: Address) -> u64 {
        self.address_balances.get(&owner).copied().unwrap_or(0)
    }

    /// The published packages that the package `id` depends on.
    pub(crate) fn dependencies(&self, id: Address) -> Option<Vec<Address>> {
        let ObjectData::Package(package) = self.live.get(&id)?.data() else { return None };
        Some(
            package
                .linkage_table
                .keys()
                .copied()
                .filter(|it| !SYSTEM_PACKAGES.contains(it))
                .collect(),
        )
    }

    pub(crate) fn commit(&mut self, outcome: &mut Outcome) {
        for (id, change) in &outcome.changes {
            match &change.after {
                Some(object) => self.put(object.clone()),
                None => drop(self.live.remove(id)),
            }
        }
        self.courts.append(&mut outcome.courts);
        for (owner, change) in &outcome.address_balances {
            let balance = self.address_balances.entry(*owner).or_default();
            *balance = u64::try_from(i128::from(*balance) + change).expect("it was reserved");
        }
        self.random_round += u64::from(outcome.read_only.contains_key(&RANDOM_ID));
        self.close_checkpoint();
    }

    pub(crate) fn owned_by(&self, owner: Owner) -> impl Iterator<Item = &Object> {
        self.live.values().map(Arc::as_ref).filter(move |object| *object.owner() == owner)
    }

    pub(crate) fn balance(&self, owner: Address) -> u64 {
        self.owned_by(Owner::Address(owner))
            .filter_map(mist_in)
            .fold(self.address_balance(owner), u64::saturating_add)
    }

    fn close_checkpoint(&mut self) {
        self.checkpoint += 1;
        self.commits += 1;
    }

    fn put(&mut self, object: Arc<Object>) {
        self.versions.insert((object.object_id(), object.version()), object.clone());
        self.live.insert(object.object_id(), object);
    }

    fn write_clock(&mut self) {
        let version = self.live.get(&CLOCK_ID).map_or(1, |clock| clock.version() + 1);
        let fields = (CLOCK_ID, self.now_ms);
        let clock = Draft::new(plain(Address::TWO, CLOCK), Owner::Shared(1), &fields);
        self.live.insert(CLOCK_ID, Arc::new(clock.into_object(version, Digest::ZERO, 0)));
    }
}

pub(crate) fn package(
    id: Address,
    modules: BTreeMap<sui_sdk_types::Identifier, Vec<u8>>,
    dependencies: &[Address],
) -> MovePackage {
    let link = |id: &Address| (*id, UpgradeInfo { upgraded_id: *id, upgraded_version: 1 });
    let (type_origin_table, linkage_table) = (Vec::new(), dependencies.iter().map(link).collect());
    MovePackage { id, version: 1, modules, type_origin_table, linkage_table }
}
