//! A command that a wallet authorises by sending it counts only among Sui's records.

use openverdict_protocol::{
    Hash, Id, PublicKey, SecretKey,
    juror::Role,
    log::{Books, Chain, Origin, Place, ReplayError},
    rules::*,
    vote::Outcome,
};

const WALLET: Id = Id([7; 32]);
const ID: Id = Id([3; 32]);

fn admin() -> SecretKey {
    SecretKey::from_seed([1; 32])
}

/// Two ledgers with one id, so that only their kind differs.
fn origins() -> [Origin; 2] {
    let embedded = Origin::Embedded(admin().public());
    [embedded, Origin::Sui { court: embedded.id(), package: ID }]
}

fn sent(command: Command) -> Signed {
    Signed::by_sender(WALLET, Message::new(origins()[0].id(), 0, command))
}

#[test]
fn only_the_six_money_commands_are_taken_and_only_on_sui() {
    let registry = |change| Command::Registry { sequence: 0, change };
    let claim = |action| Command::Claim { verification_id: ID, attempt_id: ID, action };
    let bank = |action| Command::Bank { nonce: 0, action };
    let objection = Objection { reason: "No.".into(), urls: Vec::new() };
    let [embedded, sui] = origins();
    for (command, is_money) in [
        (registry(RegistryChange::Stake { manifest_hash: Hash::ZERO, amount: 1 }), true),
        (registry(RegistryChange::Unstake { agent_profile_id: ID }), true),
        (claim(ClaimAction::Propose { outcome: Outcome::Yes, bond: 1 }), true),
        (claim(ClaimAction::Challenge { bond: 1, objection }), true),
        (bank(BankAction::Withdraw { ticket_id: ID }), true),
        (bank(BankAction::Reclaim { agent_profile_id: ID }), true),
        (registry(RegistryChange::SetPaused { paused: true }), false),
        (claim(ClaimAction::Cancel), false),
        (bank(BankAction::Faucet { amount: 1 }), false),
    ] {
        let (signed, refused) = (sent(command), Err(Refusal::BadSignature));
        assert_eq!(signed.authenticate(embedded, 0), refused);
        assert_eq!(signed.authenticate(sui.id(), 0), refused);
        assert_eq!(signed.authenticate(sui, 0), if is_money { Ok(()) } else { refused });
        assert_eq!(signed.authenticate(sui, 1), Err(Refusal::Expired));
    }
    let withdrawal = sent(bank(BankAction::Withdraw { ticket_id: ID }));
    let place = Place { index: 0, time_ms: 0 };
    let entry = Books::default().entry_for(admin().public(), place, withdrawal);
    assert_eq!(entry, Err(Refusal::BadSignature));
}

#[test]
fn an_embedded_log_with_a_wallets_stake_does_not_replay() {
    let seat = |n: u8| NewAgent {
        owner: PublicKey([n; 32]),
        manifest_hash: Hash([n; 32]),
        model_id: format!("model {}", n % 3),
        family: format!("family {}", n % 3),
        role: Role::ALL[usize::from(n / 3 % 3)],
        independent: false,
    };
    let place = |index| Place { index, time_ms: 0 };
    let [mut embedded, on_sui] = origins().map(|origin| {
        let changes = [
            RegistryChange::Found { operator: admin().public() },
            RegistryChange::Enroll { add: (0..9).map(seat).collect(), retire: Vec::new() },
            RegistryChange::Admit(Admission { profile: seat(9), staker: PublicKey(WALLET.0) }),
        ];
        (0..).zip(changes).fold(Chain::<Registry>::default(), |chain, (sequence, change)| {
            let signed =
                Signed::new(&admin(), origin.id(), 0, Command::Registry { sequence, change });
            chain.append(origin, place(sequence), signed).unwrap().0
        })
    });
    let change = RegistryChange::Stake { manifest_hash: seat(9).manifest_hash, amount: MIN_STAKE };
    let stake = sent(Command::Registry { sequence: 3, change });
    let (_, mut entry) = on_sui.append(origins()[1], place(3), stake).unwrap();
    entry.previous = embedded.head;
    let replayed = embedded.replay(origins()[0], &entry);
    assert_eq!(replayed, Err(ReplayError::Refused(Refusal::BadSignature)));
}
