//! The [`Ledger`] of one court.

use std::{collections::BTreeMap, sync::Arc};

use openverdict_database::Database;
use openverdict_ledger::{Batch, Error, Ledger, OnChain};
use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    log::{Excerpt, Origin},
    rules::{Account, Event, Payout, Refusal, Registry, SeatBook, Signed, Verification},
};
use sui_sdk_types::{Address, StructTag};

use crate::{
    Endpoints, Network, Offer, OfferError, SignedOffer, address, id_of,
    node::Node,
    read::{Books, Court, History},
    write::{Relay, Writer},
};

pub struct SuiLedger {
    court: Arc<Court>,
    history: History,
    books: Books,
    /// A reader has none.
    writer: Option<Writer>,
    calls_to: Address,
}

impl SuiLedger {
    /// One that only reads, and so needs no key and no database.
    pub async fn reader(endpoints: Endpoints, court: Id) -> Result<Self, Error> {
        let node = Arc::new(Node::new(&endpoints)?);
        Ok(Self::of(Court::discover(node, address(court)).await?, None))
    }

    /// Sends nothing yet. `package` is the first version, and `sponsor` pays for gas. All who use
    /// one key's coins must share one `database`.
    pub fn open(
        endpoints: Endpoints,
        court: Id,
        package: Id,
        sponsor: SecretKey,
        database: Database,
    ) -> Result<Self, Error> {
        let node = Arc::new(Node::new(&endpoints)?);
        let writer = Writer::open(node.clone(), sponsor, database)?;
        let court = Court::new(node, address(court), address(package));
        writer.recall(&court)?;
        Ok(Self::of(court, Some(writer)))
    }

    /// After an upgrade, the version of the package that takes the calls.
    pub fn with_calls_to(self, package: Id) -> Self {
        Self { calls_to: address(package), ..self }
    }

    /// Under congestion, it bids up to this many times the reference gas price.
    pub fn with_gas_price_factor(mut self, factor: u64) -> Self {
        self.writer.iter_mut().for_each(|writer| writer.gas_price_factor = factor);
        self
    }

    /// Sends the court's `AdminCap` and every `UpgradeCap` that `from` holds to the address `to`, and
    /// says how many there were.
    pub async fn hand_over(&self, from: &SecretKey, to: Id) -> Result<usize, Error> {
        self.relay()?.hand_over(from, address(to)).await
    }

    /// A transaction from `sender`, whose money the last of `commands` moves. The sponsor pays gas.
    pub async fn offer(&self, commands: &[Signed], sender: Id) -> Result<Offer, OfferError> {
        self.relay()?.offer(commands, sender).await
    }

    /// Checks an [`Offer`] that has come back with its sender's signature, in Sui's encoding.
    pub async fn check_offer(
        &self,
        transaction: &[u8],
        voucher: Hash,
        signature: &[u8],
    ) -> Result<SignedOffer, OfferError> {
        self.relay()?.check_offer(transaction, voucher, signature).await
    }

    /// Signs for its gas and sends it, unless it has been executed. Either way it gives the events.
    pub async fn execute_offer(&self, offer: SignedOffer) -> Result<Vec<Event>, OfferError> {
        self.relay()?.execute_offer(offer).await
    }

    /// A transaction that sends all of `sender`'s SUI to `recipient`, less its own gas.
    pub async fn offer_sweep(&self, sender: Id, recipient: Id) -> Result<Offer, OfferError> {
        self.relay()?.writer.offer_sweep(sender, recipient).await
    }

    /// Sends that with its sender's signature, and gives its digest.
    pub async fn execute_sweep(
        &self,
        transaction: &[u8],
        voucher: Hash,
        signature: &[u8],
    ) -> Result<String, OfferError> {
        self.relay()?.writer.execute_sweep(transaction, voucher, signature).await
    }

    pub async fn network(&self) -> Result<Network, Error> {
        self.court.node.chain().await
    }

    /// The MIST that a Sui address holds, in coins and in its address balance.
    pub async fn balance(&self, owner: Id) -> Result<u64, Error> {
        Ok(self.court.node.balance(address(owner)).await?.total)
    }

    /// The events of the transaction `digest`, if it is known and changed this court.
    pub async fn events_in(&self, digest: &str) -> Result<Option<Vec<Event>>, Error> {
        self.relay()?.events_in(digest).await
    }

    fn relay(&self) -> Result<Relay<'_>, Error> {
        let Self { court, history, books, writer, calls_to } = self;
        let writer = writer.as_ref().ok_or_else(|| {
            Error::Unavailable("this court was opened for reading, with no key to pay gas".into())
        })?;
        Ok(Relay { writer, court, history, books, package: *calls_to })
    }

    pub(crate) fn of(court: Court, writer: Option<Writer>) -> Self {
        let court = Arc::new(court);
        Self {
            history: History::new(court.clone()),
            books: Books::new(court.clone()),
            calls_to: court.package,
            writer,
            court,
        }
    }
}

#[async_trait::async_trait]
impl Ledger for SuiLedger {
    fn id(&self) -> Id {
        id_of(self.court.id)
    }

    fn origin(&self) -> Origin {
        self.court.origin()
    }

    async fn submit_batch(&self, batch: Batch) -> Result<Vec<Event>, Error> {
        self.relay()?.submit(&batch).await
    }

    async fn registry(&self) -> Result<Option<Registry>, Error> {
        Ok(self.history.registry().await?.chain.state.clone())
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        self.history.registry_at(head).await
    }

    async fn verification(&self, id: Id) -> Result<Verification, Error> {
        Ok(self.history.claim(id).await?.1.chain.state.clone().ok_or(Refusal::UnknownClaim)?)
    }

    async fn foreign_coin(&self, id: Id) -> Result<Option<String>, Error> {
        let coin = self.history.claim(id).await?.0.coin;
        Ok((coin != StructTag::sui().into()).then(|| coin.to_string()))
    }

    async fn on_chain(&self, id: Id) -> Result<Option<OnChain>, Error> {
        self.history.on_chain(id).await.map(Some)
    }

    async fn openings(&self, from: u64, limit: u32) -> Result<Vec<Id>, Error> {
        self.books.openings(from, limit).await
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        self.books.find(prefix, limit).await
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        self.history.excerpt(id).await
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        self.books.account(owner).await
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        self.books.tickets(recipient).await
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        self.books.seats().await
    }
}
