//! Longer runs of commands.

use openverdict_ledger::{Batch, Ledger};
use openverdict_protocol::{
    Hash, Id, RunKey,
    rules::{
        Admission, BankAction, Budget, ClaimAction, Event, MIN_BOND, MIN_STAKE, Objection,
        Optimistic, RegistryChange, Seat, SeatAction, Terms, UNSTAKE_DELAY_MS,
    },
    vote::{self, Outcome, Phase, Vote, VotePreimage},
};
use openverdict_sui::SuiLedger;
use openverdict_sui_simulator::Fault;

use super::{World, commands::*};

const VOTE: Vote = Vote { outcome: Outcome::Yes, confidence_bps: 9_000 };
const RUN_KEY: RunKey = RunKey([9; 32]);

impl World {
    /// Takes an open claim to its certificate, and gives all the events on the way.
    pub(crate) async fn try_claim(&self, ledger: &SuiLedger, id: Id) -> Vec<Event> {
        let mut events = Vec::new();
        let mut send = async |commands| {
            events.extend(ledger.submit_batch(Batch::of(commands)).await.unwrap());
        };
        for action in [freeze(), ClaimAction::Roll, ClaimAction::DrawFromRoll] {
            send(vec![self.sign("operator", on(id, action))]).await;
        }
        let seats = ledger.verification(id).await.unwrap().attempt().rounds[0].seats.clone();
        let each = |by_seat: bool, action: &dyn Fn(&Seat) -> SeatAction| {
            let sign = |seat: &Seat| {
                let (jury_seat_id, phase, action) = (seat.id, Phase::One, action(seat));
                let name = if by_seat { owner_of(seat) } else { "operator".into() };
                self.sign(&name, on(id, ClaimAction::Seat { jury_seat_id, phase, action }))
            };
            seats.iter().map(sign).collect::<Vec<_>>()
        };
        let (run_hash, output_hash) = (Hash::of("run"), Hash::of("output"));
        let commit = |seat: &Seat| {
            let preimage = VotePreimage {
                attempt_id: id,
                agent_profile_id: seat.agent.agent_profile_id,
                jury_seat_id: seat.id,
                phase: Phase::One,
                vote: VOTE,
                evidence_root: Hash::of("root"),
                output_hash,
                run_hash,
                salt: &vote::salt(&RUN_KEY).0,
            };
            SeatAction::Commit { commitment: preimage.commitment(), escrow: None }
        };
        let approvals = each(false, &|_| SeatAction::Approve { run_hash, sealed_hash: run_hash });
        send(each(true, &|_| SeatAction::Accept)).await;
        send([approvals, each(true, &commit)].concat()).await;
        send(each(true, &|_| SeatAction::Reveal { vote: VOTE, output_hash, run_key: RUN_KEY }))
            .await;
        send(vec![self.sign("operator", on(id, ClaimAction::Finalize))]).await;
        events
    }

    /// Admits a seat for the staker, and gives the change that stakes it.
    pub(crate) async fn admit(&self, number: usize) -> RegistryChange {
        let (profile, staker) = (agent(number), key("staker").public());
        let manifest_hash = profile.manifest_hash;
        self.change("admin", RegistryChange::Admit(Admission { profile, staker })).await.unwrap();
        RegistryChange::Stake { manifest_hash, amount: MIN_STAKE }
    }

    /// Sends at least one of each kind of transaction that the client builds.
    pub(crate) async fn do_everything(&self) {
        let (first, second) = (self.open("first").await, self.open("second").await);
        // Two at once split the one gas coin.
        let resume = self.change("admin", RegistryChange::SetPaused { paused: false });
        self.sui.inject(Fault::Held { requests: 20 });
        futures::try_join!(self.act(second, freeze()), resume).unwrap();
        self.try_claim(&self.ledger, first).await;
        let ticket_id = self.ledger.tickets(key("operator").public()).await.unwrap()[0].ticket_id;
        self.send("operator", bank(0, BankAction::Withdraw { ticket_id })).await.unwrap();

        (0..2).for_each(|_| self.fund("staker", MIN_STAKE / 2));
        let staked = self.change("staker", self.admit(9).await).await.unwrap();
        let agent_profile_id = registered(&staked);
        let limit = BankAction::SetPoolLimit { agent_profile_id, limit: MIN_STAKE };
        self.send("staker", bank(0, limit)).await.unwrap();
        self.sui.fund_address_balance(address("backer"), MIN_STAKE);
        let join = BankAction::JoinPool { agent_profile_id, amount: MIN_STAKE };
        self.send("backer", bank(0, join)).await.unwrap();
        self.change("staker", RegistryChange::Unstake { agent_profile_id }).await.unwrap();
        self.time.pass(UNSTAKE_DELAY_MS);
        self.send("staker", bank(1, BankAction::Reclaim { agent_profile_id })).await.unwrap();

        let (bond, window_ms) = (MIN_BOND, 60_000);
        let optimistic = Some(Optimistic {
            bond,
            proposal_window_ms: window_ms,
            challenge_window_ms: window_ms,
        });
        let free = Terms { optimistic, budget: Budget::default(), ..terms() };
        let batch = self.paid("creator", opening("optimistic", free));
        let id = batch.commands[0].verification_id().unwrap();
        self.ledger.submit_batch(batch).await.unwrap();
        let objection = Objection { reason: "It is not so.".into(), urls: Vec::new() };
        self.send("staker", on(id, ClaimAction::Propose { outcome: Outcome::Yes, bond }))
            .await
            .unwrap();
        self.send("creator", on(id, ClaimAction::Challenge { bond, objection })).await.unwrap();
    }
}

fn owner_of(seat: &Seat) -> String {
    let mut names = (0..).map(|number| format!("seat {number}"));
    names.find(|name| key(name).public() == seat.agent.profile.owner).unwrap()
}
