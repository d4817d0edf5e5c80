use std::{
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering::SeqCst},
    },
    thread::sleep,
    time::Duration,
};

use openverdict_trials::{Line, Scenario, ScriptedJury, Task};
use serde_json::{Value, json};

use crate::desk::{CLAIM, Desk, EXAMPLE, Ran};

const SUI: u64 = 1_000_000_000;

/// With 10 SUI in each of the accounts `default` and `rival`.
fn funded(scenario: Scenario) -> Desk {
    let desk = Desk::with(scenario.jury());
    desk.run(&["faucet"]).exits(0).prints(&["Balance  10 SUI"]);
    desk.run(&["faucet", "--as", "Rival"]).exits(0);
    desk
}

impl Desk {
    fn propose(&self, more: &[&str]) -> Ran {
        self.run(
            &[&["propose", CLAIM, "--outcome", "yes", "--corpus", EXAMPLE, "--json"], more]
                .concat(),
        )
    }

    fn challenge(&self, id: &str) -> Ran {
        self.run(&["challenge", id, "--reason", "It opened in 1932.", "--as", "rival", "--json"])
    }

    /// Its balance, once it has withdrawn all that it can.
    fn worth(&self, account: &str) -> u64 {
        self.run(&["withdraw", "--as", account, "--json"]).exits(0).json()["balance"]
            .as_u64()
            .unwrap()
    }

    fn checkpoint(&self) -> String {
        self.run(&["checkpoint"]).exits(0).out
    }
}

fn id_of(ran: Ran) -> String {
    ran.exits(0).json()["claimId"].as_str().unwrap().into()
}

#[test]
fn an_unchallenged_proposal_settles_with_no_inference_and_no_score() {
    let desk = funded(Scenario::Unanimous);
    let waiting = id_of(desk.propose(&["--bond", "0.1", "--window", "2h"]));
    desk.run(&["settle", &waiting]).exits(3).prints(&["PROPOSED", "can be challenged until"]);
    desk.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
    desk.run(&["doctor"]).exits(0);

    let id = id_of(desk.propose(&["--window", "1ms"]));
    sleep(Duration::from_millis(5));
    desk.challenge(&id).exits(2).notes(&["deadline has passed"]);
    let verdict = desk.run(&["settle", &id, "--json"]).exits(0).json();
    assert_eq!(
        json!(["result", "truthScoreBps", "rounds"].map(|key| &verdict[key])),
        json!(["YES", null, 0])
    );
    desk.run(&["audit", verdict["caseFile"].as_str().unwrap()])
        .exits(0)
        .prints(&["not independently reviewed"]);
    desk.run(&["settle", &id]).exits(0).prints(&["not independently reviewed"]);
    assert_eq!(desk.server().jury.calls().len() + desk.server().jury.probes(), 0);
    // The first claim still holds its bond and budget.
    assert_eq!(desk.worth("default"), 10 * SUI - SUI / 10 - SUI / 100);
}

#[test]
fn bonds_follow_the_result_and_the_jury_is_paid_from_the_budget() {
    let (bond, budget) = (SUI / 10, SUI / 100);
    for (scenario, code, proposer, challenger, spent) in [
        (Scenario::Unanimous, 0, 2 * bond, 0, budget),
        (Scenario::FourToOne, 0, 0, 2 * bond, budget),
        (Scenario::UnsureQuorum, 0, bond, bond, budget),
        (Scenario::GaveUp, 3, bond, bond, 0),
    ] {
        let desk = funded(scenario);
        let id = id_of(desk.propose(&[]));
        assert_eq!(
            desk.challenge(&id).exits(code).json()["challenge"]["reason"],
            "It opened in 1932."
        );
        let worth = ["default", "rival", "operator", "admin"].map(|account| desk.worth(account));
        let before = 10 * SUI - bond;
        assert_eq!(
            worth,
            [before + proposer - spent, before + challenger, spent * 95 / 100, spent * 5 / 100],
            "{scenario:?}"
        );
        desk.run(&["audit", &id]).exits(0);
        desk.run(&["audit", "--ledger"]).exits(0);
    }
}

#[test]
fn a_question_is_proposed_on_by_another_or_cancelled_or_runs_out() {
    let desk = funded(Scenario::Unanimous);
    let ask =
        |more: &[&str]| {
            id_of(desk.run(
                &[&["ask", CLAIM, "--corpus", EXAMPLE, "--bond", "2", "--json"], more].concat(),
            ))
        };
    let (answered, cancelled, ignored) =
        (ask(&[]), ask(&["--evidence-budget", "1"]), ask(&["--proposal-window", "1ms"]));
    desk.run(&["propose", "--on", &answered, "--outcome", "NO", "--as", "rival"])
        .exits(0)
        .prints(&["Proposed as NO, on a bond of 2 SUI"]);
    desk.run(&["cancel", &answered]).exits(2).notes(&["cannot be cancelled"]);
    desk.run(&["cancel", &cancelled, "--as", "rival"]).exits(2).notes(&["may not"]);
    desk.run(&["cancel", &cancelled]).exits(0).prints(&["CANCELLED", "1.01 SUI"]);
    desk.run(&["settle", &ignored]).exits(3).prints(&["NO_PROPOSAL", "creator refund"]);
    assert_eq!([desk.worth("default"), desk.worth("rival")], [10 * SUI - SUI / 100, 8 * SUI]);
    for id in [cancelled, ignored] {
        desk.run(&["audit", &id]).exits(0);
    }
}

#[test]
fn a_refusal_is_named_and_changes_nothing() {
    let desk = funded(Scenario::Unanimous);
    let settled = id_of(desk.propose(&["--window", "1ms"]));
    let id = id_of(desk.propose(&[]));
    let ticket =
        desk.run(&["settle", &settled, "--json"]).exits(0).json()["payouts"][0]["ticketId"].clone();
    let ticket = ticket.as_str().unwrap();
    desk.run(&["withdraw", ticket]).exits(0).prints(&["Withdrew 0.1 SUI"]);

    let before = desk.checkpoint();
    let proposals: [(&[&str], &str); 7] = [
        (&["--bond", "0.0001"], "too small"),
        (&["--bond", "99999999999999999999"], "too large"),
        (&["--bond", "0.0000000001"], "9 decimal places"),
        (&["--bond", "1e3"], "such as 0.1"),
        (&["--bond", "10"], "openverdict faucet"),
        (&["--window", "31d"], "30 days"),
        (&["--window", "soon"], "such as 90s"),
    ];
    for (args, cause) in proposals {
        desk.propose(args).exits(2).notes(&[cause]);
    }
    let commands: [(&[&str], &str); 9] = [
        (&["challenge", &id, "--reason", "No."], "its own proposal"),
        (&["challenge", &id, "--reason", "No.", "--as", "pauper"], "faucet --as pauper"),
        (&["challenge", &id, "--reason", " ", "--as", "rival"], "needs a reason"),
        (&["challenge", &settled, "--reason", "No.", "--as", "rival"], "has ended"),
        (&["withdraw", ticket], "was withdrawn"),
        (&["faucet", "--amount", "1001"], "too large"),
        (&["stake", "--model", "scripted-alder", "--amount", "0.099"], "at least 0.1 SUI"),
        (&["stake", "--model", "another"], "its models are"),
        (&["stake", "--model", "scripted-alder", "--as", "pauper"], "needs 0.1 SUI"),
    ];
    for (args, cause) in commands {
        desk.run(args).exits(2).notes(&[cause]);
    }
    assert_eq!(desk.checkpoint(), before);
}

#[test]
fn a_staker_earns_what_its_seats_earn_and_alone_can_unstake() {
    let desk = funded(Scenario::Unanimous);
    let stake = |(model, role): (&str, &str)| {
        let seat =
            desk.run(&["stake", "--model", model, "--role", role, "--as", "rival", "--json"]);
        seat.exits(0).json()["seatId"].as_str().unwrap().to_owned()
    };
    let seats = [
        ("scripted-alder", "skeptic"),
        ("scripted-birch", "source-authenticity"),
        ("scripted-cedar", "investigator"),
    ];
    let staked = seats.map(stake);
    let earned = || {
        let seats =
            desk.run(&["seats", "--all", "--json"]).json()["seats"].as_array().unwrap().clone();
        let is_staked = |seat: &&Value| staked.iter().any(|id| seat["seatId"] == **id);
        seats.iter().filter(is_staked).map(|seat| seat["earned"].as_u64().unwrap()).sum::<u64>()
    };
    // Its own claim is never put to a seat that it staked.
    desk.check(&["--budget", "1", "--as", "rival"]).exits(0).prints(&["0.19 SUI", "jury reward"]);
    assert_eq!(earned(), 0);
    // The draw is random: a jury has none of the three about one time in five.
    for _ in 0..18 {
        if earned() == 0 {
            desk.check(&["--budget", "0.5"]).exits(0);
        }
    }
    assert!(earned() > 0);
    assert_eq!(desk.worth("rival"), 9 * SUI - 3 * SUI / 10 + earned());
    desk.run(&["seats"]).prints(&["Record: served", "Bond 0.1 SUI"]);

    desk.run(&["unstake", &staked[0]]).exits(2).notes(&["may not"]);
    desk.run(&["unstake", &staked[0], "--as", "rival"])
        .exits(0)
        .prints(&["(retired)", "returns the bond from"]);
    desk.run(&["withdraw", &staked[0], "--as", "rival"]).exits(2).notes(&["too early"]);
    desk.run(&["audit", "--ledger"]).exits(0);
}

#[test]
fn a_pause_stops_new_claims_and_a_new_fee_spares_open_ones() {
    let desk = funded(Scenario::Unanimous);
    let id = id_of(desk.propose(&["--budget", "1"]));
    desk.run(&["admin", "fee", "2000", "--treasury", "rival"]).exits(0).prints(&["20%"]);
    desk.run(&["admin", "pause"]).exits(0).prints(&["paused"]);
    desk.check(&[]).exits(2).notes(&["paused"]);
    desk.run(&["stake", "--model", "scripted-alder"]).exits(2).notes(&["paused"]);
    desk.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
    desk.challenge(&id).exits(0);
    assert_eq!(desk.worth("admin"), SUI / 20);

    desk.run(&["admin", "unpause"]).exits(0);
    desk.run(&["admin", "delist", "scripted-alder"]).exits(0);
    desk.run(&["stake", "--model", "scripted-alder"]).exits(2).notes(&["does not list"]);
    desk.check(&["--budget", "1"]).exits(0).prints(&["0.2 SUI", "protocol fee"]);
}

#[test]
fn a_challenger_cannot_choose_the_documents() {
    let desk = funded(Scenario::Unanimous);
    let id = id_of(desk.propose(&[]));
    desk.write("mine/a.txt", "It never opened.");
    desk.write("mine/b.txt", "It is not open.");
    let challenge = ["challenge", &id, "--reason", "No.", "--as", "rival", "--corpus", "mine"];
    let (snapshots, aside) = (desk.path("home/snapshots"), desk.path("aside"));
    std::fs::rename(&snapshots, &aside).unwrap();
    let before = desk.checkpoint();
    desk.run(&challenge).exits(2).notes(&["documents that this claim was opened on have changed"]);
    assert_eq!(desk.checkpoint(), before);

    std::fs::remove_dir_all(&snapshots).and_then(|()| std::fs::rename(aside, snapshots)).unwrap();
    let ran = desk.run(&challenge).exits(0).prints(&["corpus://quillmere-bridge/"]);
    assert!(!ran.out.contains("corpus://mine"));
}

#[test]
fn a_proposal_is_challenged_on_its_own_documents_whatever_became_of_them() {
    let desk = funded(Scenario::Unanimous);
    desk.write("docs/a.txt", "The Quillmere Bridge opened to traffic in the spring of 1931.");
    let id = id_of(desk.run(&["propose", CLAIM, "--outcome", "no", "--corpus", "docs", "--json"]));
    desk.write("docs/b.txt", "The Quillmere Bridge has a new coat of paint.");
    std::fs::remove_file(desk.path("docs/a.txt")).unwrap();
    desk.run(&["check", CLAIM, "--corpus", "docs"]).exits(0).prints(&["coat of paint"]);
    let verdict = desk.challenge(&id).exits(0).json();
    assert_eq!(verdict["result"], "YES");
    assert_eq!(verdict["excerpted"], serde_json::json!(["corpus://docs/a.txt"]));
}

#[test]
fn an_outage_neither_takes_a_challenge_nor_ends_one() {
    const DOWN: u8 = 0;
    const UP_UNTIL_A_JUROR_CALLS: u8 = 1;
    const UP: u8 = 2;
    let host = Arc::new(AtomicU8::new(DOWN));
    let state = host.clone();
    let desk = Desk::with(ScriptedJury::new(move |cue| match (state.load(SeqCst), cue.task) {
        (UP, _) | (UP_UNTIL_A_JUROR_CALLS, Task::Probe) => Scenario::FourToOne.line(cue),
        _ => {
            let _ = state.compare_exchange(UP_UNTIL_A_JUROR_CALLS, DOWN, SeqCst, SeqCst);
            Line::http(401, "{}")
        }
    }));
    for account in ["default", "rival"] {
        desk.run(&["faucet", "--as", account]).exits(0);
    }
    let id = id_of(desk.propose(&[]));
    assert_eq!(
        desk.challenge(&id).exits(3).notes(&["no bond was posted"]).json()["state"],
        "PROPOSED"
    );
    host.store(UP_UNTIL_A_JUROR_CALLS, SeqCst);
    let waiting = desk.challenge(&id).exits(3).json();
    assert_eq!((&waiting["state"], &waiting["payouts"]), (&json!("OPEN"), &json!([])));
    host.store(UP, SeqCst);
    desk.run(&["settle", &id]).exits(0).prints(&["NO: ", "challenger win"]);
}
