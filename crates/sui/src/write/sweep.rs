//! Sending an address's SUI to another, at its own cost. An address from a Google sign-in belongs to
//! one site, so no wallet could move its coins.

use openverdict_ledger::Error;
use openverdict_protocol::{Hash, Id, rules::Refusal};
use sui_sdk_types::{GasPayment, SignedTransaction, StructTag, Transaction, TransactionExpiration};

use super::{
    Offer, OfferError, Writer, calls, funding::Holding, wallet::Verified, writer::without_coins,
};
use crate::{
    address,
    node::{NodeError, Outcome},
};

/// Sui takes 256 coins for gas, and merges them.
const MAX_COINS: usize = 250;

impl Writer {
    pub(crate) async fn offer_sweep(&self, sender: Id, recipient: Id) -> Result<Offer, OfferError> {
        let (sender, epoch) = (address(sender), self.node.epoch().await?);
        let owned = self.node.owned(sender, &StructTag::gas_coin()).await?;
        let coins: Vec<_> = owned.iter().take(MAX_COINS).map(Holding::of).collect();
        let held = coins.iter().map(|coin| coin.value).fold(0, u64::saturating_add);
        let (in_address, wanted) =
            (self.node.balance(sender).await?.in_address, self.transfer_budget().await?);
        if held == 0 && in_address == 0 {
            return Err(Error::from(Refusal::InsufficientFunds).into());
        }
        let (coins, recipient) =
            (Vec::from_iter(coins.into_iter().map(|coin| coin.reference)), address(recipient));
        // Gas comes from coins or from the address balance, never both. What it leaves goes to the recipient.
        let budget = wanted.min(held.max(in_address));
        let (kind, objects, expiration) = if held >= budget {
            (
                calls::sweep(&[], in_address, recipient),
                coins,
                TransactionExpiration::Epoch(epoch.number),
            )
        } else {
            (
                calls::sweep(&coins, in_address - budget, recipient),
                Vec::new(),
                without_coins(self.node.network().await?, epoch.number),
            )
        };
        let gas_payment = GasPayment { objects, owner: sender, price: epoch.gas_price, budget };
        let transaction = Transaction { kind, sender, gas_payment, expiration };
        match self.node.simulate(&transaction).await {
            Ok(Outcome { failure: None, .. }) => Ok(self.offer_of(&transaction)),
            Ok(_) | Err(NodeError::Rejected(_)) => {
                Err(Error::from(Refusal::InsufficientFunds).into())
            }
            Err(trouble) => Err(Error::from(trouble).into()),
        }
    }

    /// It takes no coin of the sponsor's, so nothing is kept: its sender can send it again.
    pub(crate) async fn execute_sweep(
        &self,
        bytes: &[u8],
        voucher: Hash,
        signature: &[u8],
    ) -> Result<String, OfferError> {
        let transaction = self.offered(bytes, voucher)?;
        if transaction.gas_payment.owner != transaction.sender {
            return Err(OfferError::NotOffered);
        }
        let signature = Verified::check(&self.node, &transaction, signature).await?.signature;
        let signed = SignedTransaction { transaction, signatures: vec![signature] };
        match self.node.execute(&signed).await {
            Ok(Outcome { failure: None, digest, .. }) => Ok(digest.to_string()),
            Ok(Outcome { failure: Some(failure), .. }) => {
                Err(Error::Unavailable(format!("the transfer fails on Sui: {failure}")).into())
            }
            Err(NodeError::Rejected(_)) => Err(OfferError::Stale),
            Err(trouble) => Err(Error::from(trouble).into()),
        }
    }
}
