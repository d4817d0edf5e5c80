//! A wallet authorises a command by sending it, in any of Sui's signature schemes.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use openverdict_ledger::{Batch, Error, Ledger};
use openverdict_needs::needs;
use openverdict_node_tools::Node;
use openverdict_protocol::{
    Id, PublicKey,
    rules::{
        Admission, BankAction, Command, MIN_STAKE, Message, Refusal, RegistryChange, Signed,
        UNSTAKE_DELAY_MS,
    },
    time::Clock,
};
use openverdict_sui::{Offer, OfferError, SignedOffer};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use sui_crypto::{
    Signer, ed25519::Ed25519PrivateKey, multisig::MultisigAggregator,
    secp256k1::Secp256k1PrivateKey, secp256r1::Secp256r1PrivateKey,
};
use sui_sdk_types::{
    MultisigCommittee, MultisigMember, MultisigMemberPublicKey, PasskeyAuthenticator,
    PasskeyPublicKey, Transaction, UserSignature, ZkLoginAuthenticator,
};

use crate::world::*;

type Sign<'a> = &'a dyn Fn(&Offer) -> UserSignature;

impl World {
    fn sent_by(&self, wallet: Id, command: Command) -> Signed {
        let expires_at_ms = self.time.now_ms() + 600_000;
        Signed::by_sender(wallet, Message::new(self.deployment.court, expires_at_ms, command))
    }

    async fn sequence(&self) -> u64 {
        self.ledger.registry().await.unwrap().unwrap().sequence
    }

    /// Gives `wallet` the coins of one stake, and the transaction that stakes them.
    async fn stake_offer(&self, wallet: Id) -> Offer {
        self.sui.fund(wallet, MIN_STAKE);
        let sequence = self.sequence().await;
        let profile = agent(9 + sequence as usize);
        let stake =
            RegistryChange::Stake { manifest_hash: profile.manifest_hash, amount: MIN_STAKE };
        let admit = RegistryChange::Admit(Admission { profile, staker: PublicKey(wallet.0) });
        let commands = [
            self.sign("operator", Command::Registry { sequence, change: admit }),
            self.sent_by(wallet, Command::Registry { sequence: sequence + 1, change: stake }),
        ];
        self.ledger.offer(&commands, wallet).await.unwrap()
    }

    async fn check(&self, offer: &Offer, with: UserSignature) -> Result<SignedOffer, OfferError> {
        self.ledger.check_offer(&offer.transaction, offer.voucher, &with.to_bytes()).await
    }

    async fn wallet_does(&self, wallet: Id, sign: Sign<'_>, command: Command) {
        let offer = self.ledger.offer(&[self.sent_by(wallet, command)], wallet).await.unwrap();
        self.ledger.execute_offer(self.check(&offer, sign(&offer)).await.unwrap()).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_wallet_of_any_scheme_stakes_takes_its_bond_back_and_sends_it_on() {
    let k1 = Secp256k1PrivateKey::new([1; 32]).unwrap();
    let r1 = Secp256r1PrivateKey::new([2; 32]);
    let members = [
        MultisigMemberPublicKey::Secp256k1(k1.public_key()),
        MultisigMemberPublicKey::Secp256r1(r1.public_key()),
    ];
    let committee = MultisigCommittee::new(members.map(|it| MultisigMember::new(it, 1)).into(), 2);
    let by_k1 = |offer: &Offer| -> UserSignature { k1.sign(&offer.signing_digest.0) };
    let by_r1 = |offer: &Offer| -> UserSignature { r1.sign(&offer.signing_digest.0) };
    let by_both = |offer: &Offer| {
        let transaction: Transaction = bcs::from_bytes(&offer.transaction).unwrap();
        let mut both = MultisigAggregator::new_with_transaction(committee.clone(), &transaction);
        both.add_signature(by_k1(offer)).and(both.add_signature(by_r1(offer))).unwrap();
        UserSignature::Multisig(both.finish().unwrap())
    };
    let by_passkey = |offer: &Offer| {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(offer.signing_digest.0);
        let client = format!(r#"{{"type":"webauthn.get","challenge":"{challenge}","origin":""}}"#);
        let signature = r1.sign(&[&[5; 37], &Sha256::digest(&client)[..]].concat());
        UserSignature::Passkey(PasskeyAuthenticator::new(vec![5; 37], client, signature).unwrap())
    };
    let wallets: [(_, Sign); 4] = [
        (k1.public_key().derive_address(), &by_k1),
        (r1.public_key().derive_address(), &by_r1),
        (committee.derive_address(), &by_both),
        (PasskeyPublicKey::new(r1.public_key()).derive_address(), &by_passkey),
    ];

    let world = World::new().await;
    for (turn, (wallet, sign)) in wallets.iter().enumerate() {
        let (wallet, another) = (Id(wallet.into_inner()), wallets[(turn + 1) % 4].1);
        let offer = world.stake_offer(wallet).await;
        assert!(matches!(
            world.check(&offer, another(&offer)).await,
            Err(OfferError::BadSignature)
        ));
        let stake = world.check(&offer, sign(&offer)).await.unwrap();
        assert_eq!(stake.google_staker(), None);
        let agent_profile_id = registered(&world.ledger.execute_offer(stake).await.unwrap());
        assert_eq!(world.ledger.balance(wallet).await.unwrap(), 0);

        let (sequence, change) =
            (world.sequence().await, RegistryChange::Unstake { agent_profile_id });
        world.wallet_does(wallet, sign, Command::Registry { sequence, change }).await;
        world.time.pass(UNSTAKE_DELAY_MS);
        world.wallet_does(wallet, sign, bank(0, BankAction::Reclaim { agent_profile_id })).await;
        assert_eq!(world.ledger.balance(wallet).await.unwrap(), MIN_STAKE);

        let heir = Id([turn as u8 + 1; 32]);
        let sweep = world.ledger.offer_sweep(wallet, heir).await.unwrap();
        let send = async |with: UserSignature| {
            world.ledger.execute_sweep(&sweep.transaction, sweep.voucher, &with.to_bytes()).await
        };
        assert!(matches!(send(sign(&offer)).await, Err(OfferError::BadSignature)));
        assert_eq!(send(sign(&sweep)).await.unwrap(), send(sign(&sweep)).await.unwrap());
        let gas = world.sui.transactions().last().unwrap().gas_mist;
        let balances = (world.sui.balance(wallet), world.sui.balance(heir));
        assert_eq!(balances, (0, MIN_STAKE.checked_add_signed(-gas).unwrap()));
        assert!(matches!(
            world.ledger.offer_sweep(wallet, heir).await,
            Err(OfferError::Ledger(Error::Refused(Refusal::InsufficientFunds)))
        ));
    }
    // A stranger replays those records to the head that the court holds.
    assert_eq!(world.reader().await.registry().await.unwrap().unwrap().roster.len(), 9);
}

#[tokio::test(start_paused = true)]
async fn nobody_else_sends_a_wallets_command_and_the_gas_account_none() {
    let world = World::new().await;
    let (before, withdraw) =
        (world.count(), bank(0, BankAction::Withdraw { ticket_id: Id([3; 32]) }));
    let [wallets, gas] = ["wallet", "gas"].map(|it| [world.sent_by(address(it), withdraw.clone())]);
    assert!(matches!(
        world.ledger.offer(&wallets, address("thief")).await,
        Err(OfferError::Ledger(Error::Refused(Refusal::BadSignature)))
    ));
    let offered = world.ledger.offer(&gas, address("gas")).await;
    assert!(matches!(offered, Err(OfferError::SponsorAsSender)));
    let relayed = world.ledger.submit_batch(Batch::of(gas.into())).await;
    assert_eq!((refusal(relayed), world.count()), (Refusal::BadSignature, before));
}

/// One of the proofs of `tools/zklogin.mjs`.
struct SignIn {
    given: Value,
    key: Ed25519PrivateKey,
}

impl SignIn {
    fn google_and_twitch() -> Option<[Self; 2]> {
        let all = Node::find()?.run("zklogin.mjs", &Value::Null);
        let key = Ed25519PrivateKey::new(serde_json::from_value(all["secret"].clone()).unwrap());
        Some(["google", "twitch"].map(|name| Self { given: all[name].clone(), key: key.clone() }))
    }

    fn get(&self, name: &str) -> &str {
        self.given[name].as_str().unwrap()
    }

    fn address(&self) -> Id {
        self.get("address").parse().unwrap()
    }

    fn accept_on(&self, world: &World) {
        world.sui.accept_provider_key(self.get("issuer"), self.get("keyId"), self.get("modulus"));
    }

    fn sign(&self, offer: &Offer) -> UserSignature {
        self.sign_and(offer, |_| ())
    }

    fn sign_and(&self, offer: &Offer, spoil: impl Fn(&mut ZkLoginAuthenticator)) -> UserSignature {
        let Ok(UserSignature::ZkLogin(mut proof)) =
            UserSignature::from_base64(self.get("signature"))
        else {
            panic!("Mysten's two SDKs disagree on a zkLogin signature");
        };
        proof.signature = self.key.sign(&offer.signing_digest.0);
        spoil(&mut proof);
        UserSignature::ZkLogin(proof)
    }
}

#[needs(node)]
#[tokio::test(start_paused = true)]
async fn a_google_sign_in_counts_only_with_its_own_proof_key_address_and_epoch() {
    let [google, twitch] = SignIn::google_and_twitch().unwrap();
    let mut world = World::new().await;
    world.sui.pose_as_testnet();
    world.ledger = world.restart();
    let why = async |offer: &Offer, with| world.check(offer, with).await.err().unwrap();
    let (offer, twitchs) =
        (world.stake_offer(google.address()).await, world.stake_offer(twitch.address()).await);

    // Google's key is unknown, then another issuer's, and then not the one that signed the token.
    assert!(matches!(why(&offer, google.sign(&offer)).await, OfferError::LapsedSignIn));
    world.sui.accept_provider_key(twitch.get("issuer"), google.get("keyId"), google.get("modulus"));
    assert!(matches!(why(&offer, google.sign(&offer)).await, OfferError::LapsedSignIn));
    world.sui.accept_provider_key(google.get("issuer"), google.get("keyId"), twitch.get("modulus"));
    assert!(matches!(why(&offer, google.sign(&offer)).await, OfferError::BadSignature));

    google.accept_on(&world);
    twitch.accept_on(&world);
    let stranger = Ed25519PrivateKey::new([9; 32]);
    for (fault, offer, signature) in [
        ("message", &offer, google.sign(&twitchs)),
        ("address", &twitchs, google.sign(&twitchs)),
        ("last epoch", &offer, google.sign_and(&offer, |it| it.max_epoch += 1)),
        (
            "ephemeral key",
            &offer,
            google.sign_and(&offer, |it| it.signature = stranger.sign(&offer.signing_digest.0)),
        ),
        ("circuit's key", &twitchs, twitch.sign(&twitchs)),
    ] {
        assert!(matches!(why(offer, signature).await, OfferError::BadSignature), "{fault}");
    }
    let too_long = google.sign_and(&offer, |it| it.max_epoch = 31);
    assert!(matches!(why(&offer, too_long).await, OfferError::LapsedSignIn));

    world.time.pass(10 * DAY_MS);
    let offer = world.stake_offer(google.address()).await;
    let stake = world.check(&offer, google.sign(&offer)).await.unwrap();
    assert_eq!(stake.google_staker(), Some(PublicKey(google.address().0)));
    let agent_profile_id = registered(&world.ledger.execute_offer(stake).await.unwrap());

    // Paying for a key's stake does not make that key a Google account's.
    let change = world.admit(40).await;
    let keys = world.sign("staker", Command::Registry { sequence: world.sequence().await, change });
    let offer = world.ledger.offer(&[keys], google.address()).await.unwrap();
    assert_eq!(world.check(&offer, google.sign(&offer)).await.unwrap().google_staker(), None);

    world.time.pass(DAY_MS);
    let (sequence, change) = (world.sequence().await, RegistryChange::Unstake { agent_profile_id });
    let unstake = world.sent_by(google.address(), Command::Registry { sequence, change });
    let offer = world.ledger.offer(&[unstake], google.address()).await.unwrap();
    assert!(matches!(why(&offer, google.sign(&offer)).await, OfferError::LapsedSignIn));
}

#[needs(node)]
#[tokio::test(start_paused = true)]
async fn another_issuers_sign_in_stakes_and_is_not_googles() {
    let [_, twitch] = SignIn::google_and_twitch().unwrap();
    let world = World::new().await;
    twitch.accept_on(&world);
    let offer = world.stake_offer(twitch.address()).await;
    let stake = world.check(&offer, twitch.sign(&offer)).await.unwrap();
    assert_eq!(stake.google_staker(), None);
    registered(&world.ledger.execute_offer(stake).await.unwrap());
}
