//! Writes this release's folder. All its jurors are scripted, but for those of the `local` cases.

use std::{fs, path::Path, time::Duration};

use openverdict_protocol::vote::Outcome;
use openverdict_trials::{Line, Scenario, ScriptedJury};

use super::{CASES, RELEASES, copy_folder};
use crate::{
    sandbox::{CLAIM, EXAMPLE, Sandbox},
    serving::Running,
    sui::Site,
};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run once for each release"]
async fn this_release() {
    let release = Path::new(RELEASES).join(std::env::var("RELEASE").expect("RELEASE names it"));
    assert!(!release.exists(), "a release's files never change");
    let sandbox = Sandbox::with(Scenario::VoidThenRelaunch.jury());
    // The database names its corpus, and should not name the checkout.
    copy_folder(EXAMPLE.as_ref(), &sandbox.path("corpus"));
    let (key, away) = (sandbox.run(&["key"]).exits(0).out.trim().to_owned(), Sandbox::bare());
    let follow = ["--name", "w.example", "--follow", &key, "--listen", "127.0.0.1:0", "--json"];
    let witness = Running::of(&away, &mut away.command(&[&["witness"], &follow[..]].concat()));
    let seat = |models: String| {
        let (key, url) = (&witness.announced["key"], &witness.url);
        sandbox.write(
            "home/openverdict.toml",
            format!("{models}\n[[witness]]\nkey = {key}\nurl = {url:?}\n"),
        );
    };
    seat(sandbox.server().configuration());
    sandbox.write("policy", sandbox.run(&["key", "--policy"]).exits(0).out);
    let hear = |args: &[&str]| sandbox.run(&[args, &["--corpus", "corpus"]].concat()).exits(0);
    hear(&["check", CLAIM, "--out", "relaunched.ovcase"]);

    let debaters = Sandbox::with(Scenario::SplitSettled.jury());
    seat(debaters.server().configuration());
    for account in ["default", "rival"] {
        sandbox.run(&["faucet", "--as", account]).exits(0);
    }
    sandbox.run(&["stake", "--model", "scripted-alder", "--as", "rival"]).exits(0);
    let proposed =
        hear(&["propose", CLAIM, "--outcome", "no", "--json", "--appeal-window=0"]).json();
    let id = proposed["claimId"].as_str().unwrap();
    hear(&["challenge", id, "--reason", "It did.", "--as", "rival", "--out", "challenged.ovcase"]);

    let mut serve = sandbox.command(&["serve", "--listen", "127.0.0.1:0", "--corpus", "corpus"]);
    let mut server = Running::of(&sandbox, &mut serve);
    let submit = ["--server", &server.url, "submit", CLAIM, "--receipt", "receipt.json", "--json"];
    server.verdict(sandbox.run(&submit).exits(0).json()["claimId"].as_str().unwrap()).await;
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(0));

    let wavering = Sandbox::with(ScriptedJury::new(|cue| {
        Line::Vote(Outcome::Option(if cue.attempt > 1 { 2 } else { 1 }))
    }));
    seat(wavering.server().configuration());
    let question =
        ["propose", "When did the Quillmere Bridge open?", "--outcome", "1929", "--json"];
    let terms = ["--option=1929", "--option=1931", "--window=20s", "--appeal-window=20s"];
    let asked = hear(&[&question[..], &terms].concat()).json();
    let id = asked["claimId"].as_str().unwrap();
    for verb in ["challenge", "appeal"] {
        sandbox.run(&[verb, id, "--reason", "It was later.", "--as", "rival"]).exits(3);
    }
    tokio::time::sleep(Duration::from_secs(21)).await;
    sandbox.run(&["settle", id]).exits(0).prints(&["1931"]);
    sandbox.run(&["export", id, "--out", "appealed.ovcase"]).exits(0);

    seat(String::new());
    sandbox.write("draft.md", "The Quillmere Bridge is made of steel.");
    hear(&["review", "draft.md", "--out", "review.ovreview"]);
    hear(&["check", "The Quillmere Bridge crosses the River Osk.", "--out", "local.ovcase"]);
    // The audit replays a local juror's debate to the byte, so this must reach one.
    for (name, text) in [
        ("a", "was built in 1902 by the Tern company"),
        ("b", "was probably built around 1902, some say, although a few date it to 1904"),
        ("c", "was not finished until 1904"),
    ] {
        sandbox.write(&format!("split/{name}.txt"), format!("The Harlow mill {text}.\n"));
    }
    let split = ["check", "The Harlow mill was built in 1902.", "--corpus", "split", "--verbose"];
    sandbox
        .run(&[&split[..], &["--out", "local-split.ovcase"]].concat())
        .prints(&["Round 2 ended"]);
    sandbox.run(&["export", "--ledger"]).exits(0);
    sandbox.run(&["backup", "backup.zip"]).exits(0);

    let site = tokio::task::block_in_place(|| Site::deployed(Scenario::Unanimous));
    let court = site.sandbox.check(&["--json"]).exits(0).json()["ledgerKey"].clone();
    fs::copy(site.sandbox.path("case.ovcase"), sandbox.path("sui.ovcase")).unwrap();

    fs::create_dir(&release).unwrap();
    let keep = |file: &str| fs::copy(sandbox.path(file), release.join(file)).unwrap();
    for case in CASES.into_iter().chain(["sui"]) {
        let file = format!("{case}.ovcase");
        let trust = if case == "sui" { &court } else { &proposed["ledgerKey"] };
        let mut shown =
            sandbox.run(&["show", &file, "--json", "--trust", trust.as_str().unwrap()]).json();
        // Its sentences may be reworded.
        shown.as_object_mut().unwrap().remove("basis");
        fs::write(release.join(format!("{case}.json")), format!("{shown}\n")).unwrap();
        keep(&file);
    }
    for file in ["ledger.ovlog", "receipt.json", "backup.zip", "review.ovreview", "policy"] {
        keep(file);
    }
    copy_folder(&sandbox.path("corpus"), &release.join("corpus"));
}
