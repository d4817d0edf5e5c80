use std::{fs, thread};

use openverdict_trials::Scenario;

use super::first_claim;
use crate::sandbox::Sandbox;

#[test]
fn a_folder_that_is_being_written_is_copied_whole_and_nothing_is_replaced() {
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.run(&["backup", "b.zip"]).exits(2).notes(&["holds no ledger"]);
    sandbox.check(&[]).exits(0);
    let made = thread::scope(|scope| {
        scope.spawn(|| (0..5).for_each(|_| _ = sandbox.run(&["faucet"]).exits(0)));
        sandbox.run(&["backup", "b.zip", "--json"]).exits(0).json()
    });
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path("b.zip").metadata().unwrap()) & 0o77,
        0
    );
    sandbox.run(&["backup", "b.zip"]).exits(2).notes(&["already exists"]);
    sandbox.run(&["restore", "b.zip"]).exits(2).notes(&["already exists"]);

    let on_copy = |args: &[&str]| sandbox.run(&[args, &["--home", "copy"]].concat());
    assert_eq!(on_copy(&["restore", "b.zip", "--json"]).exits(0).json(), made);
    assert!(sandbox.path("copy/openverdict.toml").exists());
    on_copy(&["audit", &first_claim(on_copy(&["list", "--json"]))]).exits(0);
    on_copy(&["faucet"]).exits(0);
    on_copy(&["audit", "--ledger"]).exits(0);
}

#[test]
fn a_damaged_or_newer_backup_restores_nothing() {
    use openverdict_audit::case_file;

    let sandbox = Sandbox::bare();
    sandbox.run(&["faucet"]).exits(0);
    sandbox.run(&["backup", "b.zip"]).exits(0);
    let whole = fs::read(sandbox.path("b.zip")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let with = |name: &str, bytes: &[u8]| {
        let mut files = case_file::unzip(&whole).unwrap();
        files.insert(name.into(), bytes.into());
        let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
        for (name, bytes) in files {
            let (mut entry, config) = archive.new_file(name.as_str()).start().unwrap();
            let mut writer = config.wrap(&mut entry);
            std::io::Write::write_all(&mut writer, &bytes).unwrap();
            let (_, descriptor) = writer.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        archive.finish().unwrap()
    };
    let other_key = format!("openverdict-key-v1:{}", "00".repeat(32));
    for (bytes, cause) in [
        (flipped, "openverdict.sqlite is damaged"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (with("backup.json", br#"{"version":2}"#), "upgrade OpenVerdict"),
        (with("secret.key", other_key.as_bytes()), "its key is not the one"),
        (with("openverdict.sqlite", b""), "its database is empty"),
    ] {
        sandbox.write("bad.zip", bytes);
        sandbox.run(&["restore", "bad.zip", "--home", "copy"]).exits(2).notes(&[cause]);
        assert_eq!(fs::read_dir(sandbox.path("copy")).map_or(0, Iterator::count), 0);
    }
}
