use openverdict_trials::{Line, Scenario, ScriptedJury};

use crate::sandbox::{EXAMPLE, Ran, Sandbox};

#[test]
fn init_writes_a_configuration_that_doctor_accepts_and_never_overwrites_one() {
    let sandbox = Sandbox::bare();
    sandbox.run(&["init"]).exits(0).prints(&["openverdict.toml"]);
    sandbox.run(&["doctor"]).exits(0).prints(&["SmolLM3-3B", "wikipedia"]);
    sandbox.write("home/openverdict.toml", "# Mine");
    sandbox.run(&["init"]).exits(2).notes(&["already exists"]);
    assert_eq!(std::fs::read(sandbox.path("home/openverdict.toml")).unwrap(), b"# Mine");
}

#[test]
fn every_setting_in_the_template_is_a_real_one() {
    let sandbox = Sandbox::bare();
    sandbox.run(&["init"]).exits(0);
    let template = std::fs::read_to_string(sandbox.path("home/openverdict.toml")).unwrap();
    let template = template.replace("0x...", &format!("0x{}", "0".repeat(64)));
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines =
        template.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let third = "[[model]]\nid = \"cross-encoder/nli-MiniLM2-L6-H768\"";
    sandbox.write("home/openverdict.toml", lines.chain([third]).collect::<Vec<_>>().join("\r\n"));
    sandbox
        .run(&["doctor"])
        .exits(1)
        .prints(&["GONKA_API_KEY, which is not set", "FIRECRAWL_API_KEY"]);
    let keys = ["GONKA_API_KEY", "FIRECRAWL_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
    let mut doctor = sandbox.command(&["doctor"]);
    doctor.env("OPENVERDICT_WEBHOOK_SECRET", format!("whsec_{}", "A".repeat(32)));
    let with_keys = doctor.envs(keys.map(|name| (name, "a"))).output();
    Ran::from(with_keys.unwrap()).exits(0).prints(&["MiniMax", "flan-t5-base", "firecrawl"]);
}

#[test]
fn doctor_finds_the_settings_that_would_stop_a_server() {
    for (key, value) in [
        ("hosts", r#"["https://verdicts.example.org"]"#),
        ("max_juries", "0"),
        ("webhook", r#"[{ url = "https://example.org", secret_env = "NO_SUCH_SECRET" }]"#),
    ] {
        let sandbox = Sandbox::bare();
        sandbox.run(&["init"]).exits(0);
        sandbox.write("home/openverdict.toml", format!("[server]\n{key} = {value}"));
        sandbox.run(&["doctor"]).exits(1).prints(&["MEND", key]);
    }
}

#[test]
fn a_gonka_key_selects_the_gonka_jury() {
    let ran = Sandbox::bare().command(&["doctor"]).env("GONKA_API_KEY", "sk-secret").output();
    let ran = Ran::from(ran.unwrap()).exits(0).prints(&["(deepseek)", "(glm)", "(minimax)"]);
    assert!(!ran.out.contains("sk-secret"));
}

#[test]
fn a_mistake_in_the_configuration_is_named_and_a_key_in_it_is_not_repeated() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let models = sandbox.server().configuration();
    for (config, cause) in [
        (format!("{models}api_key = \"sk-secret\""), "line 15: unknown field `api_key`"),
        (format!("{models}api_key_env = \"sk-secret\""), "not the key"),
        (format!("{models}api_key_env = sk-secret"), "line 15"),
        (models.replace("http://", "http://me:sk-secret@"), "credentials"),
        (format!("{models}temperature = 3"), "from 0 to 2"),
        (models.replace("\"cedar\"", "\"Birch\""), "three or more families"),
        (format!("{models}\n{models}"), "listed twice"),
        ("[[model]]\nid = \"gpt\"".into(), "needs a base_url"),
        ("version = 2\nnovelty = 1".into(), "upgrade OpenVerdict"),
    ] {
        sandbox.write("home/openverdict.toml", config);
        let (check, doctor) =
            (sandbox.check(&[]).exits(2).notes(&[cause]), sandbox.run(&["doctor"]).exits(1));
        assert!(!format!("{check:?}{:?}", doctor.prints(&["MEND", cause])).contains("sk-secret"));
    }
    sandbox.check(&["--config", "missing.toml"]).exits(2).notes(&["missing.toml"]);
    sandbox.configure("[server]\nrate_limit_per_minute = 0\n[queue]\nlaunch_spacing_seconds = 0");
    sandbox.run(&["doctor"]).exits(0);
}

#[cfg(unix)]
#[test]
fn doctor_finds_a_key_file_that_others_can_read() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let sandbox = Sandbox::bare();
    sandbox.run(&["key"]).exits(0);
    fs::set_permissions(sandbox.path("home/secret.key"), fs::Permissions::from_mode(0o644))
        .unwrap();
    sandbox.run(&["doctor"]).exits(1).prints(&["chmod 600"]);
}

#[test]
fn weather_shows_each_probe_and_check_does_not_launch_into_bad_weather() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.run(&["weather", "--corpus", EXAMPLE]).exits(0).prints(&[
        "CLEAR",
        "scripted-birch (birch)",
        "corpus (search)",
    ]);

    let sandbox = Sandbox::with(ScriptedJury::new(|cue| match cue.model.as_str() {
        "scripted-birch" => Line::http(503, "{}"),
        _ => Scenario::Unanimous.line(cue),
    }));
    sandbox
        .run(&["weather", "--corpus", EXAMPLE])
        .exits(3)
        .prints(&["NOT CLEAR", "DOWN  scripted-birch"]);
    let verdict = sandbox.check(&["--json"]).exits(3).json();
    assert!(
        verdict["result"].is_null()
            && verdict["reason"].as_str().unwrap().contains("scripted-birch")
    );
    assert!(sandbox.claims().is_empty());
}
