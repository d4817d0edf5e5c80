//! What stands before the rules: the signature, the function, the sender and the coins.

use ed25519_dalek::VerifyingKey;
use openverdict_protocol::{
    Hash, Id, PublicKey, Signature,
    rules::{ClaimAction::*, Refusal::*, *},
    time::MAX_MS,
    vote::{Outcome, Phase},
};
use openverdict_sui::layout::{E_WRONG_COIN, E_WRONG_ENTRY};
use openverdict_sui_simulator::package::Function;

use crate::{
    cast::*,
    ledger::LEDGER,
    relay::{FUNCTIONS, RELAYER, Relay},
    script::Intent,
    trace::Trace,
};

pub(super) fn all() -> Vec<Trace> {
    vec![envelopes(), wrong_entries(), zip_215(), coins()]
}

/// One for each function.
pub(super) fn samples(t: &Trace) -> [Command; 10] {
    [
        RegistryChange::Found { operator: address(OPERATOR) }.command(t, ADMIN),
        RegistryChange::SetPaused { paused: false }.command(t, ADMIN),
        RegistryChange::Stake { manifest_hash: Hash::ZERO, amount: SUI }.command(t, ADMIN),
        BankAction::Withdraw { ticket_id: Id([3; 32]) }.command(t, ADMIN),
        BankAction::JoinPool { agent_profile_id: Id([3; 32]), amount: SUI }.command(t, ADMIN),
        terms(0).command(t, ADMIN),
        Propose { outcome: Outcome::Yes, bond: SUI }.command(t, ADMIN),
        freeze(Phase::One).command(t, ADMIN),
        Lapse.command(t, ADMIN),
        Roll.command(t, ADMIN),
    ]
}

/// Each fault is added to those that are checked after it.
fn envelopes() -> Trace {
    let mut t = Trace::founded("envelopes");
    t.does(CREATOR, terms(0));
    type Spoil = fn(&mut Signed);
    let faults: [(Refusal, Spoil); 5] = [
        (BadSignature, |signed| signed.signer = address(OPERATOR)),
        (Expired, |signed| signed.message.expires_at_ms = 0),
        (TimeOutOfRange, |signed| signed.message.expires_at_ms = MAX_MS + 1),
        (WrongLedger, |signed| signed.message.ledger = Id([2; 32])),
        (UnknownVersion, |signed| signed.message.version = 3),
    ];
    for command in samples(&t) {
        let mut signed = t.sign(ADMIN, command);
        for (refusal, spoil) in &faults {
            spoil(&mut signed);
            t.aborts(refusal.code(), Relay { sender: RELAYER, ..Relay::of(&signed, &t) });
        }
    }
    let expiring = |t: &Trace, at_ms| {
        let command = RegistryChange::SetPaused { paused: false }.command(t, ADMIN);
        Relay::of(&Signed::new(key(ADMIN), LEDGER, at_ms, command), t)
    };
    t.aborts(Expired.code(), expiring(&t, t.now_ms - 1));
    t.accepts(expiring(&t, t.now_ms));
    t.accepts(expiring(&t, MAX_MS));
    t
}

fn wrong_entries() -> Trace {
    let mut t = Trace::founded("wrong_entries");
    t.does(CREATOR, terms(0));
    let first = t.claim().id;
    for command in samples(&t) {
        for function in FUNCTIONS.into_iter().filter(|function| !function.takes(&command)) {
            t.aborts(E_WRONG_ENTRY, t.relay(ADMIN, command.clone()).through(function));
        }
    }
    let bonded = t.relay(CHALLENGER, challenge(SUI));
    t.aborts(E_WRONG_ENTRY, bonded.through(Function::Act));
    t.refuses(MissingContext, STRANGER, Draw);
    // On the embedded ledger the first is `ZeroAmount`, and the last `AmountTooLarge`.
    for amount in [0, 1, u64::MAX] {
        t.refuses(NoFaucet, STRANGER, BankAction::Faucet { amount });
    }
    t.refuses(
        StaleNonce,
        STRANGER,
        Command::Bank { nonce: 1, action: BankAction::Faucet { amount: 1 } },
    );

    let again = t.relay(CREATOR, terms(0));
    t.aborts(WrongSigner.code(), Relay { sender: RELAYER, ..again.clone() });
    t.accepts(again.clone());
    t.aborts(AlreadyExists.code(), again);
    t.aborts(UnknownClaim.code(), Relay { claim: Some(first), ..t.relay(CREATOR, Cancel) });
    // The first rules are those of courts that the released package made.
    let mut first_rules = t.sign(CREATOR, Cancel);
    first_rules.message.version = Rules::V1.code();
    t.aborts(UnknownVersion.code(), Relay::of(&first_rules, &t));
    t
}

/// Were either side stricter, a stranger could write a record that the other cannot replay.
fn zip_215() -> Trace {
    let point = |first, middle, last| {
        let mut bytes = [middle; 32];
        (bytes[0], bytes[31]) = (first, last);
        bytes
    };
    let (neutral, of_order_4) = (point(1, 0, 0), point(0, 0, 0));
    let (unreduced_neutral, off_the_curve) = (point(0xee, 0xff, 0x7f), point(2, 0, 0));
    let group_order = "edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010";
    let group_order = group_order.parse::<Hash>().unwrap().0;

    let mut t = Trace::founded("zip_215");
    let forged = |t: &Trace, signer, r: [u8; 32], s: [u8; 32]| Signed {
        signer: PublicKey(signer),
        signature: Signature([r, s].concat().try_into().unwrap()),
        ..t.sign(STRANGER, terms(0))
    };
    for (signer, r) in [(neutral, of_order_4), (unreduced_neutral, unreduced_neutral)] {
        let signed = forged(&t, signer, r, [0; 32]);
        let message = bcs::to_bytes(&("OPENVERDICT_COMMAND", &signed.message)).unwrap();
        let strictly = VerifyingKey::from_bytes(&signer)
            .and_then(|key| key.verify_strict(&message, &signed.signature.0.into()));
        assert!(strictly.is_err());
        t.accepts(Relay::of(&signed, &t));
    }
    for (signer, s) in [(neutral, group_order), (off_the_curve, [0; 32])] {
        t.aborts(BadSignature.code(), Relay::of(&forged(&t, signer, neutral, s), &t));
    }
    t
}

fn coins() -> Trace {
    let mut t = Trace::founded("coins");
    let checked = |t: &Trace, terms| t.relay(CREATOR, terms).through(Function::StartFactCheck);
    let budget = |evidence| Budget { creation: 1, committee: MAX_FACT_CHECK_BUDGET - 3, evidence };
    let optimistic = Some(Optimistic { bond: SUI, proposal_window_ms: 1, challenge_window_ms: 1 });
    t.aborts(InvalidTerms.code(), checked(&t, Terms { optimistic, budget: budget(3), ..terms(0) }));
    t.aborts(AmountTooLarge.code(), checked(&t, Terms { budget: budget(3), ..terms(0) }));
    let at_the_cap = checked(&t, Terms { budget: budget(2), ..terms(0) });
    t.aborts(WrongSigner.code(), Relay { sender: RELAYER, ..at_the_cap.clone() });
    for coins in [Vec::new(), vec![MAX_FACT_CHECK_BUDGET - 2, 1]] {
        t.aborts(InsufficientFunds.code(), Relay { coins, ..at_the_cap.clone() });
    }
    t.accepts(at_the_cap);
    let unpaid = t.relay(CREATOR, Terms { min_sites: 0, ..terms(SUI) });
    t.aborts(InvalidTerms.code(), Relay { coins: Vec::new(), ..unpaid });

    t.refuses(WrongSigner, OPERATOR, Cancel);
    t.does(CREATOR, Cancel);
    let withdraw = BankAction::Withdraw { ticket_id: t.claim().payouts[0].ticket_id };
    t.refuses(WrongSigner, ADMIN, withdraw);
    t.aborts(E_WRONG_COIN, Relay { in_other_coin: true, ..t.relay(ADMIN, withdraw) });
    let first = t.relay(CREATOR, withdraw);
    t.aborts(E_WRONG_COIN, Relay { in_other_coin: true, ..first.clone() });
    t.accepts(first.clone());
    t.aborts(StaleNonce.code(), first);
    t.refuses(UnknownTicket, CREATOR, withdraw);
    t
}
