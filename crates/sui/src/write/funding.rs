//! Finding the coins for a transaction. Each search gives them, or the coins that it must wait for.

use openverdict_ledger::Error;
use openverdict_protocol::{
    Hash, Id,
    rules::{Refusal, in_sui},
};
use sui_sdk_types::{Address, Object, ObjectReference, StructTag};

use super::{
    Job, Order, Writer,
    calls::{Calls, Function, Owned},
    journal::{Pending, owned_objects},
    writer::{Finality, address_of},
};
use crate::id_of;

impl Writer {
    pub(super) async fn inputs_for(
        &self,
        calls: &Calls<'_>,
        sender: Address,
    ) -> Result<Result<Owned, OwnedCoins>, Error> {
        let mut owned = Owned::default();
        if calls.has(Function::Found) {
            owned.admin_cap = match self.capability(sender, &calls.admin_cap).await? {
                Ok(cap) => Some(cap),
                Err(listed) => return Ok(Err(listed)),
            };
        }
        // The sponsor's coins are for gas alone.
        if let Some((amount, coin)) = calls.due().filter(|_| sender != address_of(&self.sponsor)) {
            let listed = self.listed(sender, &StructTag::coin(coin.clone())).await?;
            match listed.choose(amount) {
                Choice::Take(coins) => owned.coins = coins,
                Choice::Busy => return Ok(Err(listed)),
                Choice::Short { .. } => {
                    let (coins, lack) = richest(listed.free.iter(), amount);
                    if lack <= self.node.balance(sender).await?.in_address {
                        (owned.coins, owned.withdrawal) = (coins, lack);
                    }
                }
            }
        }
        Ok(Ok(owned))
    }

    pub(super) async fn capability(
        &self,
        owner: Address,
        of: &StructTag,
    ) -> Result<Result<ObjectReference, OwnedCoins>, Error> {
        let listed = self.listed(owner, of).await?;
        match listed.choose(0) {
            Choice::Take(mut caps) => Ok(Ok(caps.remove(0))),
            Choice::Busy => Ok(Err(listed)),
            Choice::Short { .. } => Err(Refusal::WrongSigner.into()),
        }
    }

    /// `crowded` is the pool as it was when other transactions had all of it. Whoever has waited
    /// so makes it larger, unless another already has.
    pub(super) async fn gas_for(
        &self,
        job: &Job<'_>,
        budget: u64,
        crowded: &mut Option<OwnedCoins>,
    ) -> Result<Result<Vec<ObjectReference>, OwnedCoins>, Error> {
        let listed = self.gas_purse().await?;
        let split_off = match job {
            Job::Split { parts, mist_each } => parts.saturating_mul(*mist_each),
            _ => 0,
        };
        match listed.choose(budget.saturating_add(split_off)) {
            Choice::Take(coins) => {
                let is_as_small =
                    |then: &OwnedCoins| listed.pool_size(budget) <= then.pool_size(budget);
                match crowded.take().filter(is_as_small).and(listed.split(budget)) {
                    Some((parts, mist_each)) => {
                        self.try_for_gas(Job::Split { parts, mist_each }).await?
                    }
                    None => return Ok(Ok(coins)),
                }
            }
            Choice::Busy if !self.journal.pending(self.node.network().await?)?.is_empty() => {
                crowded.get_or_insert_with(|| listed.clone());
            }
            Choice::Short { by } if split_off == 0 => {
                let in_address = self.node.balance(address_of(&self.sponsor)).await?.in_address;
                // What turns it into a coin takes a budget too.
                let needed = by.saturating_add(self.transfer_budget().await?);
                if in_address >= needed {
                    self.try_for_gas(Job::Redeem { mist: in_address }).await?;
                    return Ok(Err(OwnedCoins::default()));
                }
                let by = if in_address > 0 { needed - in_address } else { needed };
                return Err(Error::Unavailable(format!(
                    "there is too little gas for a budget of {}: send at least {} to {}",
                    in_sui(budget),
                    in_sui(by),
                    address_of(&self.sponsor)
                )));
            }
            Choice::Busy | Choice::Short { .. } => {}
        }
        Ok(Err(listed))
    }

    pub(super) async fn gas_purse(&self) -> Result<OwnedCoins, Error> {
        self.listed(address_of(&self.sponsor), &StructTag::gas_coin()).await
    }

    /// Says why `listed` is busy. If it has long been, the holders may have lost their processes,
    /// so their transactions are sent again.
    pub(super) async fn unblock(
        &self,
        listed: &OwnedCoins,
        is_overdue: bool,
    ) -> Result<String, Error> {
        let mut cause = format!("{} lags: it lists coins that have been spent", self.node);
        for Pending { signed, .. } in self.journal.pending(self.node.network().await?)? {
            if owned_objects(&signed.transaction).any(|object| listed.has_used(object)) {
                let digest = signed.transaction.digest();
                cause =
                    format!("the transaction {digest} has the coins, and its outcome is unknown");
                if is_overdue && let Finality::Unknown(why) = self.inquire(&signed).await? {
                    cause = format!("{cause}: {why}");
                }
            }
        }
        Ok(cause)
    }

    async fn listed(&self, owner: Address, of: &StructTag) -> Result<OwnedCoins, Error> {
        self.journal.sort(self.node.owned(owner, of).await?.iter().map(Holding::of).collect())
    }

    /// Several times what a transfer costs.
    pub(super) async fn transfer_budget(&self) -> Result<u64, Error> {
        Ok(TRANSFER_GAS_UNITS.saturating_mul(self.node.known_epoch().await?.gas_price))
    }

    /// Makes gas coins. One try is enough: if it comes to nothing, another order is doing the same.
    pub(super) async fn try_for_gas(&self, job: Job<'_>) -> Result<(), Error> {
        let subject = id_of(address_of(&self.sponsor));
        let order = Order { job, sender: None, subject, intent: Hash(subject.0) };
        Box::pin(self.try_once(&order, &mut None, 0)).await.map(drop)
    }
}

const TRANSFER_GAS_UNITS: u64 = 10_000;
/// Sui takes 256 for gas. With half that each, gas and payment fit beside the calls.
const MAX_COINS: usize = 128;
const MAX_POOL: usize = 32;
const MAX_PARTS: u64 = 8;
/// No gas coin is made that would not pay for several transactions.
const BUDGETS_PER_PART: u64 = 4;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Holding {
    pub(super) reference: ObjectReference,
    /// Zero for what is no coin.
    pub(super) value: u64,
}

/// What a node lists, sorted by whether a transaction of ours has that version already.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct OwnedCoins {
    pub(super) free: Vec<Holding>,
    pub(super) used: Vec<Holding>,
}

enum Choice {
    Take(Vec<ObjectReference>),
    /// There is enough once other transactions have ended.
    Busy,
    Short {
        by: u64,
    },
}

impl Holding {
    pub(super) fn of(object: &Object) -> Self {
        let coin = object.as_struct().filter(|it| it.object_type().is_coin().is_some());
        let fields: Option<(Id, u64)> = coin.and_then(|it| bcs::from_bytes(it.contents()).ok());
        Self {
            reference: ObjectReference::new(object.object_id(), object.version(), object.digest()),
            value: fields.map_or(0, |(_, value)| value),
        }
    }
}

impl OwnedCoins {
    /// The smallest coin that is enough alone, so that large ones stay free; else the fewest.
    fn choose(&self, amount: u64) -> Choice {
        let enough = self.free.iter().filter(|coin| coin.value >= amount);
        if let Some(coin) = enough.min_by_key(|coin| coin.value) {
            return Choice::Take(vec![coin.reference.clone()]);
        }
        let covers = |(coins, lack): &(Vec<_>, u64)| *lack == 0 && !coins.is_empty();
        match (
            richest(self.free.iter(), amount),
            richest(self.free.iter().chain(&self.used), amount),
        ) {
            (free, _) if covers(&free) => Choice::Take(free.0),
            (_, all) if covers(&all) => Choice::Busy,
            (_, (_, by)) => Choice::Short { by },
        }
    }

    fn has_used(&self, object: &ObjectReference) -> bool {
        self.used.iter().any(|used| used.reference == *object)
    }

    /// How many coins could each pay `budget`.
    pub(super) fn pool_size(&self, budget: u64) -> usize {
        self.free.iter().chain(&self.used).filter(|coin| coin.value >= budget).count()
    }

    /// How many new coins to cut from the richest, and what each holds.
    pub(super) fn split(&self, budget: u64) -> Option<(u64, u64)> {
        let richest = self.free.iter().map(|coin| coin.value).max()?;
        let parts = (richest / budget.saturating_mul(BUDGETS_PER_PART).max(1)).min(MAX_PARTS);
        (parts > 1 && self.pool_size(budget) < MAX_POOL).then(|| (parts - 1, richest / parts))
    }
}

/// The richest coins until they hold `amount`, and what they lack.
fn richest<'a>(
    coins: impl Iterator<Item = &'a Holding>,
    amount: u64,
) -> (Vec<ObjectReference>, u64) {
    let mut coins: Vec<_> = coins.collect();
    coins.sort_by_key(|coin| std::cmp::Reverse(coin.value));
    let (mut taken, mut lack) = (Vec::new(), amount);
    for coin in coins.into_iter().take(MAX_COINS) {
        taken.push(coin.reference.clone());
        lack = lack.saturating_sub(coin.value);
        if lack == 0 {
            break;
        }
    }
    (taken, lack)
}
