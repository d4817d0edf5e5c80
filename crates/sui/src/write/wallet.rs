//! Transactions that a stranger's wallet sends, and whose gas the sponsor pays. An offer is
//! unsigned and leases nothing, so a wallet that never comes back holds no coin. The gas coin is
//! leased, as for any other transaction, before the sponsor's signature leaves the process. If
//! another transaction has taken the coin by then, the offer is stale.
//!
//! A wallet's signature in any of Sui's schemes, checked as a validator would. A node's own
//! verification service is not asked: it ignores when a zkLogin key lapses.

use openverdict_ledger::Error;
use openverdict_protocol::{
    Hash, Id, PublicKey,
    rules::{Event, Signed},
};
use sui_crypto::{SuiVerifier, UserSignatureVerifier, zklogin::ZkloginVerifier};
use sui_sdk_types::{
    Digest, Input, MultisigMemberSignature, ObjectReference, SignedTransaction, Transaction,
    TransactionKind, UserSignature, ZkLoginAuthenticator,
};

use super::{
    Job, Relay, Writer,
    calls::{self, Function},
    check_sponsored,
    funding::Holding,
    journal::{Pending, owned_objects},
    wallet_json,
    writer::{Finality, Try, address_of, signature_of},
};
use crate::{
    Network, address, id_of,
    node::{Node, NodeError, Outcome},
};

const VOUCHER_DOMAIN: &[u8] = b"OPENVERDICT_GAS_VOUCHER_V1";
/// With fewer gas coins, a jury would spend the wallet's while its owner reads the prompt.
const LEAST_POOL: usize = 4;

/// A transaction for a wallet to sign.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Offer {
    /// The BCS of Sui's `TransactionData`.
    pub transaction: Vec<u8>,
    /// The same, as a wallet's `sui:signTransaction` takes it.
    pub json: serde_json::Value,
    pub digest: String,
    /// What its sender's key signs: the hash of Sui's intent and the transaction.
    pub signing_digest: Hash,
    pub gas_budget: u64,
    /// Proves later that the sponsor built these very bytes.
    pub voucher: Hash,
}

/// An offer that its wallet has signed, and that the package would accept now.
pub struct SignedOffer {
    transaction: Transaction,
    signature: Verified,
    commands: Vec<Signed>,
    is_executed: bool,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OfferError {
    #[error(
        "a wallet can only stake, unstake, propose, challenge, withdraw, reclaim or use a pool"
    )]
    NotAWalletsCommand,
    #[error("this claim's bond is not in SUI, and no other coin is put up from here")]
    OtherCoin,
    #[error("the gas account sends no wallet's transaction")]
    SponsorAsSender,
    #[error("this transaction was not offered here")]
    NotOffered,
    #[error("it is not the sender's signature of this transaction")]
    BadSignature,
    #[error("Sui does not accept this sign-in now; sign in again")]
    LapsedSignIn,
    #[error("a coin of this transaction has moved, or its epoch is over; ask for another")]
    Stale,
    #[error(transparent)]
    Ledger(#[from] Error),
}

impl SignedOffer {
    /// The most that executing it can cost the sponsor: nothing, if it is only asked about again.
    pub fn gas_at_risk(&self) -> u64 {
        if self.is_executed { 0 } else { self.transaction.gas_payment.budget }
    }

    pub fn digest(&self) -> String {
        self.transaction.digest().to_string()
    }

    pub fn commands(&self) -> &[Signed] {
        &self.commands
    }

    /// The sender, if it stakes in its own name and has proved a Google sign-in.
    pub fn google_staker(&self) -> Option<PublicKey> {
        let stake = self.commands.last().filter(|it| Function::of(it) == Function::Stake)?;
        let is_own = address(Id(stake.signer.0)) == self.transaction.sender;
        (is_own && self.signature.is_by_google).then_some(stake.signer)
    }

    fn subject_and_intent(&self) -> (Id, Hash) {
        (calls::subject(&self.commands[0]), Hash(self.transaction.digest().into_inner()))
    }
}

impl Relay<'_> {
    pub(crate) async fn offer(&self, commands: &[Signed], sender: Id) -> Result<Offer, OfferError> {
        let (writer, sender) = (self.writer, address(sender));
        let is_money = |last: &Signed| last.message.command.moves_own_money();
        if !commands.last().is_some_and(is_money) || calls::pack(commands)?.len() != 1 {
            return Err(OfferError::NotAWalletsCommand);
        } else if sender == address_of(&writer.sponsor) {
            return Err(OfferError::SponsorAsSender);
        }
        writer.recall(self.court)?;
        let calls = self.calls(commands).await?;
        calls.require_sui()?;
        let owned = writer.inputs_for(&calls, sender).await?.map_err(|_| OfferError::Stale)?;
        let mut transaction = match writer.draft(calls::relay(&calls, &owned), sender, 0).await? {
            Ok(transaction) => transaction,
            Err(Try::Ended(Outcome { failure: Some(failure), .. })) => {
                return Err(self.error_for(&failure).into());
            }
            Err(_) => return Err(OfferError::Stale),
        };
        transaction.gas_payment.objects =
            writer.gas_for_wallet(&Job::Relay(&calls), &transaction).await?;
        check_sponsored(&transaction, id_of(self.package))
            .map_err(|_| OfferError::NotAWalletsCommand)?;
        Ok(writer.offer_of(&transaction))
    }

    pub(crate) async fn check_offer(
        &self,
        bytes: &[u8],
        voucher: Hash,
        signature: &[u8],
    ) -> Result<SignedOffer, OfferError> {
        let writer = self.writer;
        let transaction = writer.offered(bytes, voucher)?;
        let commands = commands_in(&transaction);
        if commands.is_empty() || check_sponsored(&transaction, id_of(self.package)).is_err() {
            return Err(OfferError::NotOffered);
        }
        let signature = Verified::check(&writer.node, &transaction, signature).await?;
        let mut offer = SignedOffer { transaction, signature, commands, is_executed: false };

        let (subject, intent) = offer.subject_and_intent();
        writer.settle_earlier(subject, intent).await?;
        offer.is_executed = writer.node.find(offer.transaction.digest()).await?.outcome.is_some();
        if offer.is_executed {
            return Ok(offer);
        }
        let holding = |it: &ObjectReference| Holding { reference: it.clone(), value: 0 };
        let coins =
            writer.journal.sort(owned_objects(&offer.transaction).map(holding).collect())?;
        if !coins.used.is_empty() {
            return Err(OfferError::Stale);
        }
        match writer.node.simulate(&offer.transaction).await {
            Ok(Outcome { failure: Some(failure), .. }) => Err(self.error_for(&failure).into()),
            Ok(_) => Ok(offer),
            Err(NodeError::Rejected(_)) => Err(OfferError::Stale),
            Err(trouble) => Err(Error::from(trouble).into()),
        }
    }

    pub(crate) async fn execute_offer(&self, offer: SignedOffer) -> Result<Vec<Event>, OfferError> {
        let (writer, (subject, intent)) = (self.writer, offer.subject_and_intent());
        let SignedOffer { transaction, signature, commands, is_executed } = offer;
        let outcome = if is_executed {
            writer.node.transaction(transaction.digest()).await?
        } else {
            let signatures = vec![signature.signature, signature_of(&writer.sponsor, &transaction)];
            let signed = SignedTransaction { transaction, signatures };
            let pending = Pending { subject, intent, signed };
            if !writer.journal.keep(writer.node.network().await?, &pending, false)? {
                return Err(OfferError::Stale);
            }
            match writer.deliver(&pending.signed).await? {
                Finality::Executed(outcome) => outcome,
                Finality::Over(_) | Finality::Unknown(_) => return Err(OfferError::Stale),
            }
        };
        Ok(self.events_of(&outcome, &commands[0]).await?)
    }

    pub(crate) async fn events_in(&self, digest: &str) -> Result<Option<Vec<Event>>, Error> {
        let Ok(digest) = digest.parse::<Digest>() else { return Ok(None) };
        let Some(outcome) = self.writer.node.find(digest).await?.outcome else { return Ok(None) };
        match self.history.size_after(&outcome)? {
            0 => Ok(None),
            _ => self.history.events_of(&outcome).await.map(Some),
        }
    }
}

impl Writer {
    pub(super) fn offer_of(&self, transaction: &Transaction) -> Offer {
        let bytes = bcs::to_bytes(transaction).expect("a transaction is BCS");
        Offer {
            json: wallet_json::of(transaction).expect("no other kind is built"),
            digest: transaction.digest().to_string(),
            signing_digest: Hash(transaction.signing_digest()),
            gas_budget: transaction.gas_payment.budget,
            voucher: self.voucher(&bytes),
            transaction: bytes,
        }
    }

    pub(super) fn offered(&self, bytes: &[u8], voucher: Hash) -> Result<Transaction, OfferError> {
        // Hashed again, so that the time taken to compare says nothing of the true one.
        let is_ours = Hash::of(voucher.0) == Hash::of(self.voucher(bytes).0);
        is_ours.then(|| bcs::from_bytes(bytes).ok()).flatten().ok_or(OfferError::NotOffered)
    }

    /// Juries take the smallest coin that is enough, so wallets share out the richer half.
    async fn gas_for_wallet(
        &self,
        job: &Job<'_>,
        draft: &Transaction,
    ) -> Result<Vec<ObjectReference>, Error> {
        let (budget, mut owned) = (draft.gas_payment.budget, self.gas_purse().await?);
        if let Some((parts, mist_each)) = owned.split(budget)
            && owned.pool_size(budget) < LEAST_POOL
        {
            self.try_for_gas(Job::Split { parts, mist_each }).await?;
            owned = self.gas_purse().await?;
        }
        let mut coins: Vec<_> = owned.free.iter().filter(|coin| coin.value >= budget).collect();
        coins.sort_by_key(|coin| std::cmp::Reverse(coin.value));
        if coins.is_empty() {
            // The first try may only turn an address balance into a coin.
            let coins = match self.gas_for(job, budget, &mut None).await? {
                Err(_) => self.gas_for(job, budget, &mut None).await?,
                found => found,
            };
            return coins.map_err(|_| Error::Unavailable("every gas coin is in use".into()));
        }
        let turn = usize::from(draft.digest().inner()[0]) % coins.len().div_ceil(2);
        Ok(vec![coins[turn].reference.clone()])
    }

    /// BLAKE2b has no length extension, so a secret prefix makes it a keyed function.
    fn voucher(&self, transaction: &[u8]) -> Hash {
        Hash::of_parts(&[VOUCHER_DOMAIN, self.sponsor.seed(), transaction])
    }
}

fn commands_in(transaction: &Transaction) -> Vec<Signed> {
    let TransactionKind::ProgrammableTransaction(program) = &transaction.kind else {
        return Vec::new();
    };
    let command = |input: &Input| match input {
        Input::Pure(bytes) => Signed::from_bcs(&bcs::from_bytes::<Vec<u8>>(bytes).ok()?),
        _ => None,
    };
    program.inputs.iter().filter_map(command).collect()
}

const GOOGLE: &str = "https://accounts.google.com";
/// Validators refuse a sign-in that would last longer.
const MAX_EPOCHS_AHEAD: u64 = 30;

/// It is the sender's, of the transaction that it was checked against.
pub(super) struct Verified {
    pub(super) signature: UserSignature,
    /// A multisig does not count, since its address is not the Google account's.
    pub(super) is_by_google: bool,
}

impl Verified {
    pub(super) async fn check(
        node: &Node,
        transaction: &Transaction,
        bytes: &[u8],
    ) -> Result<Self, OfferError> {
        let signature = UserSignature::from_bytes(bytes).map_err(|_| OfferError::BadSignature)?;
        if !signature.derive_addresses().any(|address| address == transaction.sender) {
            return Err(OfferError::BadSignature);
        }
        let (mut verifier, sign_ins) = (UserSignatureVerifier::new(), sign_ins(&signature));
        if !sign_ins.is_empty() {
            verifier.with_zklogin_verifier(proof_verifier(node, &sign_ins).await?);
        }
        let checked = verifier.verify_transaction(transaction, &signature);
        checked.map_err(|_| OfferError::BadSignature)?;
        let is_by_google = matches!(&signature, UserSignature::ZkLogin(it) if it.inputs.iss() == GOOGLE)
            && has_sound_proofs(node.chain().await?);
        Ok(Self { signature, is_by_google })
    }
}

/// The other networks use a key for development, under which anyone can forge a proof.
fn has_sound_proofs(network: Network) -> bool {
    matches!(network, Network::Mainnet | Network::Testnet)
}

fn sign_ins(signature: &UserSignature) -> Vec<&ZkLoginAuthenticator> {
    match signature {
        UserSignature::ZkLogin(sign_in) => vec![sign_in],
        UserSignature::Multisig(multisig) => (multisig.signatures().iter())
            .filter_map(|member| match member {
                MultisigMemberSignature::ZkLogin(sign_in) => Some(&**sign_in),
                _ => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Refuses sign-ins that are not current.
async fn proof_verifier(
    node: &Node,
    sign_ins: &[&ZkLoginAuthenticator],
) -> Result<ZkloginVerifier, OfferError> {
    let mut verifier = if has_sound_proofs(node.chain().await?) {
        ZkloginVerifier::new_mainnet()
    } else {
        ZkloginVerifier::new_dev()
    };
    for key in node.provider_keys().await? {
        // Of two under one name, validators keep the first.
        verifier.jwks_mut().entry(key.jwk_id).or_insert(key.jwk);
    }
    let epoch = node.epoch().await?.number;
    let is_current = |sign_in: &&ZkLoginAuthenticator| {
        sign_in.max_epoch.checked_sub(epoch).is_some_and(|ahead| ahead <= MAX_EPOCHS_AHEAD)
            && verifier.jwks().contains_key(sign_in.inputs.jwk_id())
    };
    if sign_ins.iter().all(is_current) { Ok(verifier) } else { Err(OfferError::LapsedSignIn) }
}
