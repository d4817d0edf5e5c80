//! Commands, batches, money and refusals.

use openverdict_database::Database;
use openverdict_ledger::{Batch, Ledger};
use openverdict_protocol::{
    Id, canonical,
    log::Entry,
    rules::{
        BankAction, Budget, ClaimAction, Command, Conclusion, Event, Listing, MIN_STAKE, Refusal,
        RegistryChange, Terms, UNSTAKE_DELAY_MS, draw::Infeasible,
    },
};
use openverdict_sui_simulator::Fault;

use crate::world::*;

#[tokio::test(start_paused = true)]
async fn a_round_takes_eight_transactions_and_gives_the_events_that_a_stranger_replays() {
    let world = World::new().await;
    let before = world.count();
    let (opening, id) = world.opening("claim");
    let mut events = world.ledger.submit_batch(opening).await.unwrap();
    events.extend(world.try_claim(&world.ledger, id).await);

    let sizes: Vec<_> =
        world.sui.transactions()[before..].iter().map(|it| it.functions.len()).collect();
    assert_eq!(sizes, [1, 1, 1, 1, 5, 10, 5, 1]);
    let reader = world.reader().await;
    let verification = reader.verification(id).await.unwrap();
    assert!(matches!(verification.conclusion, Some(Conclusion::Certified(_))));
    assert_eq!(verification, world.ledger.verification(id).await.unwrap());

    let excerpt = reader.excerpt(id).await.unwrap();
    assert_eq!((excerpt.origin, excerpt.quilts()), (world.ledger.origin(), vec![QUILT]));
    let entries: Vec<Entry> =
        excerpt.entries.iter().map(|it| canonical::read(&it.entry).unwrap()).collect();
    let (cited, own) = entries.split_first().unwrap();
    assert_eq!(excerpt.origin.head(cited), verification.registry_head);
    assert_eq!(own.iter().flat_map(|entry| entry.events.clone()).collect::<Vec<_>>(), events);
}

#[tokio::test(start_paused = true)]
async fn the_payer_sends_and_pays_the_deposit_and_the_sponsor_pays_only_gas() {
    let world = World::new().await;
    let (before, gas_before) = (world.count(), world.sui.balance(address("gas")));
    let id = world.open("claim").await;
    world.act(id, freeze()).await.unwrap();

    let executed = &world.sui.transactions()[before..];
    let parties: Vec<_> = executed
        .iter()
        .map(|it| [it.transaction.sender, it.transaction.gas_payment.owner].map(|it| Id(it.into())))
        .collect();
    assert_eq!(parties, [[address("creator"), address("gas")], [address("gas"); 2]]);
    assert_eq!(world.ledger.account(key("creator").public()).await.unwrap().balance, 9 * SUI);
    let gas: i64 = executed.iter().map(|it| it.gas_mist).sum();
    assert_eq!(world.sui.balance(address("gas")), gas_before - gas as u64);
    assert!(executed.iter().all(|it| it.transaction.gas_payment.budget < SUI / 10));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_has_its_name_and_costs_no_gas() {
    let world = World::new().await;
    let id = world.open("claim").await;
    let before = world.count();
    let costly = Terms { budget: Budget { committee: 11 * SUI, ..Budget::default() }, ..terms() };
    let invalid = Terms { min_sites: 0, ..costly.clone() };
    let founding = RegistryChange::Found { operator: key("creator").public() };
    for (name, command, expected) in [
        ("creator", on(id, freeze()), Refusal::WrongSigner),
        ("operator", on(id, ClaimAction::Draw), Refusal::MissingContext),
        ("operator", on(Id([3; 32]), freeze()), Refusal::UnknownClaim),
        ("creator", opening("claim", terms()), Refusal::AlreadyExists),
        ("creator", opening("costly", costly), Refusal::InsufficientFunds),
        ("creator", opening("invalid", invalid), Refusal::InvalidTerms),
        ("gas", opening("out of the gas coins", terms()), Refusal::InsufficientFunds),
        ("creator", bank(0, BankAction::Faucet { amount: 1 }), Refusal::NoFaucet),
        ("creator", bank(0, BankAction::Withdraw { ticket_id: id }), Refusal::UnknownTicket),
        ("creator", Command::Registry { sequence: 2, change: founding }, Refusal::WrongSigner),
    ] {
        assert_eq!(refusal(world.send(name, command).await), expected);
    }
    let unpaid = world.sign("creator", opening("with no payer", terms()));
    assert_eq!(refusal(world.ledger.submit(unpaid).await), Refusal::WrongSigner);
    assert_eq!(world.count(), before);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_undoes_its_whole_batch() {
    let world = World::new().await;
    let id = world.open("claim").await;
    let batch = Batch::of(vec![world.sign("operator", on(id, freeze())); 2]);
    refusal(world.ledger.submit_batch(batch).await);
    assert!(world.ledger.verification(id).await.unwrap().attempt().evidence.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_draw_that_is_refused_says_what_the_roster_lacks() {
    let world = World::new().await;
    let roster = world.ledger.registry().await.unwrap().unwrap().roster;
    let retire = roster[..5].iter().map(|agent| agent.agent_profile_id).collect();
    world.change("admin", RegistryChange::Enroll { add: Vec::new(), retire }).await.unwrap();
    let id = world.open("claim").await;
    world.act(id, freeze()).await.unwrap();
    let refused = refusal(world.act(id, ClaimAction::Roll).await);
    assert_eq!(refused, Refusal::NoJury(Infeasible::TooFewKeys(4)));
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_cut_after_an_opening_and_after_a_roll() {
    let world = World::new().await;
    let (before, (mut batch, id)) = (world.count(), world.opening("claim"));
    let actions = [freeze(), ClaimAction::Roll, ClaimAction::DrawFromRoll];
    batch.commands.extend(actions.map(|action| world.sign("operator", on(id, action))));
    world.ledger.submit_batch(batch).await.unwrap();
    assert_eq!(world.calls_since(before), ["open", "step roll", "act"]);
    assert_eq!(world.ledger.excerpt(id).await.unwrap().quilts(), [QUILT]);
}

#[tokio::test(start_paused = true)]
async fn a_batch_is_cut_at_the_size_of_a_transaction() {
    let world = World::new().await;
    let before = world.count();
    let listing = Listing { model_id: "m".repeat(128), family: "f".repeat(128) };
    let delist = RegistryChange::Delist { model_id: listing.model_id.clone() };
    let changes = [RegistryChange::List(listing), delist].into_iter().cycle();
    let sign = |(sequence, change)| world.sign("admin", Command::Registry { sequence, change });
    world.ledger.submit_batch(Batch::of((2..330).zip(changes).map(sign).collect())).await.unwrap();
    assert_eq!(world.count(), before + 2);
    assert_eq!(world.reader().await.registry().await.unwrap().unwrap().sequence, 330);
}

#[tokio::test(start_paused = true)]
async fn a_command_too_large_for_sui_is_named_before_anything_is_sent() {
    let world = World::new().await;
    let before = world.count();
    let enroll = RegistryChange::Enroll { add: (9..220).map(agent).collect(), retire: Vec::new() };
    assert_unavailable(world.change("admin", enroll).await, "too large for Sui");
    assert_eq!(world.count(), before);
}

#[tokio::test(start_paused = true)]
async fn tickets_are_listed_and_withdrawn_to_the_recipients_address() {
    let world = World::new().await;
    let id = world.open("claim").await;
    world.try_claim(&world.ledger, id).await;
    let operator = key("operator").public();
    assert_eq!(world.ledger.tickets(key("stranger").public()).await.unwrap(), []);
    let tickets = world.ledger.tickets(operator).await.unwrap();
    assert_eq!(tickets.len(), 5);

    let withdraw = |(nonce, ticket_id)| {
        world.sign("operator", bank(nonce, BankAction::Withdraw { ticket_id }))
    };
    let commands = (0..2).zip(tickets.iter().map(|it| it.ticket_id)).map(withdraw).collect();
    let events = world.ledger.submit_batch(Batch::of(commands)).await.unwrap();
    let withdrawn = tickets[..2].iter().map(|ticket| Event::PayoutWithdrawn {
        verification_id: id,
        ticket_id: ticket.ticket_id,
        recipient: operator,
        amount: 190_000_000,
    });
    assert_eq!(events, withdrawn.collect::<Vec<_>>());
    assert_eq!(world.ledger.tickets(operator).await.unwrap(), tickets[2..]);
    let account = world.ledger.account(operator).await.unwrap();
    assert_eq!((account.balance, account.nonce), (380_000_000, 2));
}

#[tokio::test(start_paused = true)]
async fn two_stakes_are_paid_from_small_coins_in_one_transaction_and_one_is_reclaimed() {
    let world = World::new().await;
    (0..5).for_each(|_| world.fund("staker", MIN_STAKE / 2));
    let (first, second) = (world.admit(9).await, world.admit(10).await);
    let mut batch = world.paid("staker", Command::Registry { sequence: 4, change: first });
    batch.commands.push(world.sign("staker", Command::Registry { sequence: 5, change: second }));
    let before = world.count();
    let agent_profile_id = registered(&world.ledger.submit_batch(batch).await.unwrap());
    assert_eq!(world.calls_since(before), ["stake stake"]);
    assert_eq!(world.sui.balance(address("staker")), MIN_STAKE / 2);
    let seats = world.ledger.seats().await.unwrap();
    assert_eq!((seats.len(), seats[&agent_profile_id].bond), (11, MIN_STAKE));

    world.change("staker", RegistryChange::Unstake { agent_profile_id }).await.unwrap();
    world.time.pass(UNSTAKE_DELAY_MS);
    let events = world.send("staker", bank(0, BankAction::Reclaim { agent_profile_id })).await;
    let staker = key("staker").public();
    assert_eq!(events.unwrap(), [Event::Unstaked { agent_profile_id, staker, amount: MIN_STAKE }]);
    assert_eq!(world.sui.balance(address("staker")), MIN_STAKE * 3 / 2);
}

#[tokio::test(start_paused = true)]
async fn two_folders_write_one_claim_in_turn() {
    let world = World::new().await;
    world.fund("other gas", SUI);
    let other =
        open(world.endpoints(), world.deployment, "other gas", Database::in_memory().unwrap());
    let id = world.open("claim").await;
    other.submit(world.sign("operator", on(id, freeze()))).await.unwrap();
    world.act(id, ClaimAction::Roll).await.unwrap();
    let events = other.submit(world.sign("creator", on(id, ClaimAction::DrawFromRoll))).await;
    assert!(events.unwrap().iter().any(|it| matches!(it, Event::CommitteeSelected { .. })));
    assert_eq!(other.excerpt(id).await.unwrap(), world.ledger.excerpt(id).await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn calls_go_to_the_package_that_is_named() {
    let world = World::new().await;
    let ledger = world.restart().with_calls_to(Id([5; 32]));
    assert_unavailable(ledger.submit_batch(world.opening("claim").0).await, "0x0505");
    assert_eq!(ledger.origin(), world.ledger.origin());
}

#[tokio::test(start_paused = true)]
async fn a_reader_does_not_write() {
    let world = World::new().await;
    let sent = world.reader().await.submit_batch(world.opening("claim").0).await;
    assert_unavailable(sent, "opened for reading");
}

#[tokio::test(start_paused = true)]
async fn an_abort_outside_the_package_is_no_refusal() {
    let world = World::new().await;
    world.sui.inject(Fault::FrameworkAbort);
    let sent = world.ledger.submit_batch(world.opening("claim").0).await;
    assert_unavailable(sent, "dynamic_field aborts with the code 1");
}
