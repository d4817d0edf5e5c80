//! `--help` and `completions`.

use std::process::Command;

use crate::sandbox::{Ran, Sandbox};

/// Refused once the arguments are parsed and before any command runs, so no example is acted on.
const NO_SERVER: &str = "nowhere";

#[test]
fn every_example_in_the_help_parses() {
    let sandbox = Sandbox::bare();
    let overview = sandbox.run(&["--help"]).exits(0).out;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let pages: Vec<_> = names.map(|name| sandbox.run(&["help", name]).exits(0).out).collect();
    let lines = pages.iter().flat_map(|page| page.lines());
    let examples: Vec<_> = lines.filter_map(|line| line.strip_prefix("  openverdict ")).collect();
    for main in ["check", "audit", "evidence", "eval", "serve", "completions"] {
        assert!(examples.iter().any(|example| example.starts_with(main)), "none for {main}");
    }

    let parse = |example: &str| {
        let example = example.replace("KEY", &"ab".repeat(32));
        let mut words = words(example.split(" > ").next().unwrap());
        match words.iter().position(|word| *word == "--server") {
            Some(at) => words[at + 1] = NO_SERVER,
            None => words.extend(["--server", NO_SERVER]),
        }
        sandbox.run(&words).exits(2).err
    };
    let parsed = parse("key");
    assert_ne!(parse("eval"), parsed);
    let in_overview = overview.lines().filter_map(|line| line.strip_prefix("  openverdict "));
    for example in in_overview.chain(examples) {
        assert_eq!(parse(example), parsed, "{example}");
    }
}

fn words(line: &str) -> Vec<&str> {
    let parts = line.split('"').zip([false, true].into_iter().cycle());
    parts
        .flat_map(|(part, is_quoted)| match is_quoted {
            true => vec![part],
            false => part.split_whitespace().collect(),
        })
        .collect()
}

#[test]
fn each_shell_gets_its_completions_and_bash_completes_with_them() {
    let sandbox = Sandbox::bare();
    for shell in ["elvish", "fish", "powershell", "zsh"] {
        sandbox.run(&["completions", shell]).exits(0).prints(&["openverdict", "min-sites"]);
    }
    sandbox.run(&["completions", "cmd"]).exits(2).notes(&["bash"]);
    sandbox.write("completions", sandbox.run(&["completions", "bash"]).exits(0).out);
    assert!(!sandbox.path("home").exists());

    if cfg!(unix) {
        let typing = "source completions; COMP_WORDS=(openverdict eval --fr); COMP_CWORD=2; \
                      _openverdict openverdict --fr eval; echo \"${COMPREPLY[@]}\"";
        let bash = Command::new("bash").args(["-c", typing]).current_dir(sandbox.path("")).output();
        assert_eq!(Ran::from(bash.unwrap()).exits(0).out, "--fresh\n");
    }
}
