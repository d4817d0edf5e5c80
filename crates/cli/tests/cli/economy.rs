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

use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

const SUI: u64 = 1_000_000_000;

/// With 10 SUI in each of the accounts `default` and `rival`.
fn funded(scenario: Scenario) -> Sandbox {
    let sandbox = Sandbox::with(scenario.jury());
    sandbox.run(&["faucet"]).exits(0).prints(&["Balance  10 SUI"]);
    sandbox.run(&["faucet", "--as", "Rival"]).exits(0);
    sandbox
}

impl Sandbox {
    fn propose(&self, more: &[&str]) -> Ran {
        self.run(
            &[
                &[
                    "propose",
                    CLAIM,
                    "--outcome",
                    "yes",
                    "--corpus",
                    EXAMPLE,
                    "--json",
                    "--appeal-window",
                    "0",
                ],
                more,
            ]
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
    let sandbox = funded(Scenario::Unanimous);
    let waiting = id_of(sandbox.propose(&["--bond", "0.1", "--window", "2h"]));
    sandbox.run(&["settle", &waiting]).exits(3).prints(&["PROPOSED", "can be challenged until"]);
    sandbox.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
    sandbox.run(&["doctor"]).exits(0);

    let id = id_of(sandbox.propose(&["--window", "1ms"]));
    sleep(Duration::from_millis(5));
    sandbox.challenge(&id).exits(2).notes(&["deadline has passed"]);
    let verdict = sandbox.run(&["settle", &id, "--json"]).exits(0).json();
    assert_eq!(
        json!(["result", "truthScoreBps", "rounds"].map(|key| &verdict[key])),
        json!(["YES", null, 0])
    );
    sandbox
        .run(&["audit", verdict["caseFile"].as_str().unwrap()])
        .exits(0)
        .prints(&["not independently reviewed"]);
    sandbox.run(&["settle", &id]).exits(0).prints(&["not independently reviewed"]);
    assert_eq!(sandbox.server().jury.calls().len() + sandbox.server().jury.probes(), 0);
    // The first claim still holds its bond and budget.
    assert_eq!(sandbox.worth("default"), 10 * SUI - SUI / 10 - SUI / 100);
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
        let sandbox = funded(scenario);
        let id = id_of(sandbox.propose(&[]));
        assert_eq!(
            sandbox.challenge(&id).exits(code).json()["challenge"]["reason"],
            "It opened in 1932."
        );
        let worth = ["default", "rival", "operator", "admin"].map(|account| sandbox.worth(account));
        let before = 10 * SUI - bond;
        assert_eq!(
            worth,
            [before + proposer - spent, before + challenger, spent * 95 / 100, spent * 5 / 100],
            "{scenario:?}"
        );
        sandbox.run(&["audit", &id]).exits(0);
        sandbox.run(&["audit", "--ledger"]).exits(0);
    }
}

#[test]
fn a_question_is_proposed_on_by_another_or_cancelled_or_runs_out() {
    let sandbox = funded(Scenario::Unanimous);
    let ask =
        |more: &[&str]| {
            id_of(sandbox.run(
                &[&["ask", CLAIM, "--corpus", EXAMPLE, "--bond", "2", "--json"], more].concat(),
            ))
        };
    let (answered, cancelled, ignored) =
        (ask(&[]), ask(&["--evidence-budget", "1"]), ask(&["--proposal-window", "1ms"]));
    sandbox
        .run(&["propose", "--on", &answered, "--outcome", "NO", "--as", "rival"])
        .exits(0)
        .prints(&["Proposed as NO, on a bond of 2 SUI"]);
    sandbox.run(&["cancel", &answered]).exits(2).notes(&["cannot be cancelled"]);
    sandbox.run(&["cancel", &cancelled, "--as", "rival"]).exits(2).notes(&["may not"]);
    sandbox.run(&["cancel", &cancelled]).exits(0).prints(&["CANCELLED", "1.01 SUI"]);
    sandbox.run(&["settle", &ignored]).exits(3).prints(&["NO_PROPOSAL", "creator refund"]);
    assert_eq!([sandbox.worth("default"), sandbox.worth("rival")], [10 * SUI - SUI / 100, 8 * SUI]);
    for id in [cancelled, ignored] {
        sandbox.run(&["audit", &id]).exits(0);
    }
}

#[test]
fn a_refusal_is_named_and_changes_nothing() {
    let sandbox = funded(Scenario::Unanimous);
    let settled = id_of(sandbox.propose(&["--window", "1ms"]));
    let id = id_of(sandbox.propose(&[]));
    let ticket =
        sandbox.run(&["settle", &settled, "--json"]).exits(0).json()["payouts"][0]["ticketId"]
            .clone();
    let ticket = ticket.as_str().unwrap();
    sandbox.run(&["withdraw", ticket]).exits(0).prints(&["Withdrew 0.1 SUI"]);

    let before = sandbox.checkpoint();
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
        sandbox.propose(args).exits(2).notes(&[cause]);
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
        sandbox.run(args).exits(2).notes(&[cause]);
    }
    assert_eq!(sandbox.checkpoint(), before);
}

#[test]
fn a_staker_earns_what_its_seats_earn_and_alone_can_unstake() {
    let sandbox = funded(Scenario::Unanimous);
    let stake = |(model, role): (&str, &str)| {
        let seat =
            sandbox.run(&["stake", "--model", model, "--role", role, "--as", "rival", "--json"]);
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
            sandbox.run(&["seats", "--all", "--json"]).json()["seats"].as_array().unwrap().clone();
        let is_staked = |seat: &&Value| staked.iter().any(|id| seat["seatId"] == **id);
        seats.iter().filter(is_staked).map(|seat| seat["earned"].as_u64().unwrap()).sum::<u64>()
    };
    // Its own claim is never put to a seat that it staked.
    sandbox
        .check(&["--budget", "1", "--as", "rival", "--verbose"])
        .exits(0)
        .prints(&["0.19 SUI", "jury reward"]);
    assert_eq!(earned(), 0);
    // The draw is random: a jury has none of the three about one time in five.
    for _ in 0..18 {
        if earned() == 0 {
            sandbox.check(&["--budget", "0.5"]).exits(0);
        }
    }
    assert!(earned() > 0);
    assert_eq!(sandbox.worth("rival"), 9 * SUI - 3 * SUI / 10 + earned());
    sandbox.run(&["seats"]).prints(&["Record: served", "Bond 0.1 SUI"]);

    sandbox.run(&["unstake", &staked[0]]).exits(2).notes(&["may not"]);
    sandbox
        .run(&["unstake", &staked[0], "--as", "rival"])
        .exits(0)
        .prints(&["(retired)", "returns the bond from"]);
    sandbox.run(&["withdraw", &staked[0], "--as", "rival"]).exits(2).notes(&["too early"]);
    sandbox.run(&["audit", "--ledger"]).exits(0);
}

#[test]
fn a_pause_stops_new_claims_and_a_new_fee_spares_open_ones() {
    let sandbox = funded(Scenario::Unanimous);
    let id = id_of(sandbox.propose(&["--budget", "1"]));
    sandbox.run(&["admin", "fee", "2000", "--treasury", "rival"]).exits(0).prints(&["20%"]);
    sandbox.run(&["admin", "pause"]).exits(0).prints(&["paused"]);
    sandbox.check(&[]).exits(2).notes(&["paused"]);
    sandbox.run(&["stake", "--model", "scripted-alder"]).exits(2).notes(&["paused"]);
    sandbox.run(&["resume"]).exits(0).prints(&["Nothing to resume"]);
    sandbox.challenge(&id).exits(0);
    assert_eq!(sandbox.worth("admin"), SUI / 20);

    sandbox.run(&["admin", "unpause"]).exits(0);
    sandbox.run(&["admin", "delist", "scripted-alder"]).exits(0);
    sandbox.run(&["stake", "--model", "scripted-alder"]).exits(2).notes(&["does not list"]);
    sandbox.check(&["--budget", "1", "--verbose"]).exits(0).prints(&["0.2 SUI", "protocol fee"]);
}

#[test]
fn a_challenger_cannot_choose_the_documents() {
    let sandbox = funded(Scenario::Unanimous);
    let id = id_of(sandbox.propose(&[]));
    sandbox.write("mine/a.txt", "It never opened.");
    sandbox.write("mine/b.txt", "It is not open.");
    let challenge = ["challenge", &id, "--reason", "No.", "--as", "rival", "--corpus", "mine"];
    let (snapshots, aside) = (sandbox.path("home/snapshots"), sandbox.path("aside"));
    std::fs::rename(&snapshots, &aside).unwrap();
    let before = sandbox.checkpoint();
    sandbox
        .run(&challenge)
        .exits(2)
        .notes(&["documents that this claim was opened on have changed"]);
    assert_eq!(sandbox.checkpoint(), before);

    std::fs::remove_dir_all(&snapshots).and_then(|()| std::fs::rename(aside, snapshots)).unwrap();
    let ran = sandbox.run(&challenge).exits(0).prints(&["corpus://quillmere-bridge/"]);
    assert!(!ran.out.contains("corpus://mine"));
}

#[test]
fn a_proposal_is_challenged_on_its_own_documents_whatever_became_of_them() {
    let sandbox = funded(Scenario::Unanimous);
    sandbox.write("docs/a.txt", "The Quillmere Bridge opened to traffic in the spring of 1931.");
    let id = id_of(sandbox.run(&[
        "propose",
        CLAIM,
        "--outcome",
        "no",
        "--corpus",
        "docs",
        "--json",
        "--appeal-window=0",
    ]));
    sandbox.write("docs/b.txt", "The Quillmere Bridge has a new coat of paint.");
    std::fs::remove_file(sandbox.path("docs/a.txt")).unwrap();
    sandbox.run(&["check", CLAIM, "--corpus", "docs"]).exits(0).prints(&["coat of paint"]);
    let verdict = sandbox.challenge(&id).exits(0).json();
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
    let sandbox =
        Sandbox::with(ScriptedJury::new(move |cue| match (state.load(SeqCst), cue.task) {
            (UP, _) | (UP_UNTIL_A_JUROR_CALLS, Task::Probe) => Scenario::FourToOne.line(cue),
            _ => {
                let _ = state.compare_exchange(UP_UNTIL_A_JUROR_CALLS, DOWN, SeqCst, SeqCst);
                Line::http(401, "{}")
            }
        }));
    for account in ["default", "rival"] {
        sandbox.run(&["faucet", "--as", account]).exits(0);
    }
    let id = id_of(sandbox.propose(&[]));
    assert_eq!(
        sandbox.challenge(&id).exits(3).notes(&["no bond was posted"]).json()["state"],
        "PROPOSED"
    );
    host.store(UP_UNTIL_A_JUROR_CALLS, SeqCst);
    let waiting = sandbox.challenge(&id).exits(3).json();
    assert_eq!((&waiting["state"], &waiting["payouts"]), (&json!("OPEN"), &json!([])));
    host.store(UP, SeqCst);
    sandbox.run(&["settle", &id]).exits(0).prints(&["NO: ", "challenger win"]);
}

#[test]
fn a_backer_shares_a_seats_rewards_in_proportion() {
    let sandbox = funded(Scenario::Unanimous);
    sandbox.run(&["faucet", "--as", "backer"]).exits(0);
    let staked = sandbox
        .run(&["stake", "--model", "scripted-alder", "--as", "rival", "--json"])
        .exits(0)
        .json();
    let seat = staked["seatId"].as_str().unwrap();
    let pool = |verb, account, more: &[&str]| {
        sandbox.run(&[&["pool", verb, seat, "--as", account], more].concat())
    };
    pool("join", "backer", &[]).exits(2).notes(&["room for 0 SUI", "pool limit"]);
    pool("limit", "rival", &["--amount", "0.05"]).exits(2).notes(&["at least 0.1 SUI"]);
    pool("limit", "backer", &["--amount", "1"]).exits(2).notes(&["staker"]);
    pool("limit", "rival", &["--amount", "1"]).exits(0).prints(&["room for 1 SUI"]);
    pool("join", "backer", &["--amount", "0.3"]).exits(0).prints(&["room for 0.7 SUI"]);
    pool("join", "backer", &[]).exits(2).notes(&["already has a bond"]);

    let earned = |account, bond| sandbox.worth(account) + bond - 10 * SUI;
    let shared = (0..60).find_map(|_| {
        sandbox.check(&["--budget", "0.1"]).exits(0);
        Some(earned("backer", 3 * SUI / 10)).filter(|it| *it > 0)
    });
    assert_eq!((shared, earned("rival", SUI / 10)), (Some(14_250_000), 4_750_000));
    pool("leave", "backer", &[]).exits(0).prints(&["free from"]);
    sandbox.run(&["audit", "--ledger"]).exits(0);
    sandbox.run(&["backup", "backup.zip"]).exits(0);
}
