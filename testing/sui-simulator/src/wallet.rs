//! A stranger's wallet, which shares no code with the client.

use openverdict_protocol::{Hash, Id};
use sui_crypto::{SuiSigner, ed25519::Ed25519PrivateKey};
use sui_rpc::{
    Client,
    field::{FieldMask, FieldMaskUtil},
    proto::sui::rpc::v2::{ExecuteTransactionRequest, GetObjectRequest, ListOwnedObjectsRequest},
};
use sui_sdk_types::{
    Address, Argument, Command, GasPayment, Input, MoveCall, Object, ObjectReference,
    ProgrammableTransaction, SharedInput, Transaction, TransactionExpiration, TransactionKind,
};

use crate::{
    SuiSimulator,
    objects::{encode, identifier},
};

const GAS_MIST: u64 = 999_999_999;

impl SuiSimulator {
    /// Has a new wallet call `relay::ask`. Gives the claim's id, unless the call aborted.
    pub async fn ask(&self, package: Id, court: Id, statement: &str, budget: u64) -> Option<Id> {
        let key = Ed25519PrivateKey::new(Hash::of(self.transactions().len().to_le_bytes()).0);
        let (sender, court) = (key.public_key().derive_address(), Address::new(court.0));
        [GAS_MIST, budget].into_iter().for_each(|mist| self.fund(Id(sender.into_inner()), mist));

        let mut node = Client::new(self.url()).expect("it is a URL");
        let request = ListOwnedObjectsRequest::default()
            .with_owner(sender.to_string())
            .with_read_mask(FieldMask::from_str("bcs,balance"));
        let coins = node
            .state_client()
            .list_owned_objects(request)
            .await
            .expect("it lists")
            .into_inner()
            .objects;
        let coin = |mist| {
            let coin = coins.iter().find(|it| it.balance() == mist).expect("it was funded");
            let coin: Object = coin.bcs().deserialize().expect("it is an object");
            ObjectReference::new(coin.object_id(), coin.version(), coin.digest())
        };
        let request = GetObjectRequest::new(&court).with_read_mask(FieldMask::from_str("owner"));
        let found = node.ledger_client().get_object(request).await.expect("the court exists");

        let inputs = vec![
            Input::Shared(SharedInput::new(
                court,
                found.get_ref().object().owner().version(),
                true,
            )),
            Input::Pure(encode(&statement)),
            Input::Pure(encode(&None::<String>)),
            Input::Pure(encode(&None::<u64>)),
            Input::ImmutableOrOwned(coin(budget)),
            Input::Shared(SharedInput::new(Address::from_static("0x6"), 1, false)),
        ];
        let call = MoveCall {
            package: Address::new(package.0),
            module: identifier("relay"),
            function: identifier("ask"),
            type_arguments: Vec::new(),
            arguments: (0..6).map(Argument::Input).collect(),
        };
        let transaction = Transaction {
            kind: TransactionKind::ProgrammableTransaction(ProgrammableTransaction {
                inputs,
                commands: vec![Command::MoveCall(call)],
            }),
            sender,
            gas_payment: GasPayment {
                objects: vec![coin(GAS_MIST)],
                owner: sender,
                price: 1_000,
                budget: GAS_MIST,
            },
            expiration: TransactionExpiration::None,
        };
        let (digest, signature) = (
            transaction.digest(),
            key.sign_transaction(&transaction).expect("Ed25519 signs anything"),
        );
        let request = ExecuteTransactionRequest::new(transaction.into())
            .with_signatures(vec![signature.into()]);
        node.execution_client().execute_transaction(request).await.expect("it is executed");
        let executed =
            self.transactions().into_iter().find(|it| it.transaction.digest() == digest)?;
        executed.success.then(|| Id(Address::derive_id(digest, 0).into_inner()))
    }
}
