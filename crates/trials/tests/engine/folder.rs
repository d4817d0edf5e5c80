//! A data folder on disk, and processes that share it.

use std::{
    fs,
    path::Path,
    sync::{Arc, Barrier},
    thread,
};

use openverdict_engine::{DataFolder, Engine, Error, Options, Patience};
use openverdict_protocol::Id;
use openverdict_record::export;
use openverdict_trials::*;

fn refusal(path: &Path) -> String {
    DataFolder::open(path).err().expect("it is refused").to_string()
}

#[tokio::main(flavor = "current_thread")]
async fn check(home: &DataFolder) -> (u32, Vec<u8>) {
    let (models, sources) = (Scenario::Unanimous.jury().models(), ScriptedSources::default());
    let stores = home.embedded_stores().unwrap();
    let engine = Engine::new(stores.clone(), models, Arc::new(sources)).unwrap();
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    let verification = engine.settle(&item, Patience::GiveUp).await.unwrap().verification.unwrap();
    let case = export(stores.ledger.as_ref(), stores.archive.as_ref(), verification.id).await;
    (
        verification.certificate().unwrap().same_content_claims,
        case.unwrap().whole().unwrap().case_file,
    )
}

#[test]
fn three_checks_share_a_folder_from_its_first_use() {
    let (parent, start) = (tempfile::tempdir().unwrap(), Barrier::new(3));
    let path = parent.path().join("new/home");
    let cases = thread::scope(|scope| {
        let racer = || {
            start.wait();
            check(&DataFolder::open(&path).unwrap())
        };
        [scope.spawn(racer), scope.spawn(racer), scope.spawn(racer)].map(|it| it.join().unwrap())
    });
    let key = DataFolder::open(&path).unwrap().keys.ledger().public();
    for (_, case) in &cases {
        let report = openverdict_audit::audit(case, &[key]).unwrap();
        assert_eq!(report.status, openverdict_audit::Status::Verified);
    }
    assert_eq!(cases.iter().map(|(count, _)| *count).max(), Some(3));
}

#[test]
fn one_holder_at_a_time_may_drive_a_claim() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) =
        (DataFolder::open(folder.path()).unwrap(), DataFolder::open(folder.path()).unwrap());
    let held = first.lock(Id([1; 32])).unwrap().unwrap();
    assert!(second.lock(Id([1; 32])).unwrap().is_none());
    assert!(second.lock(Id([2; 32])).unwrap().is_some());
    drop(held);
    assert!(second.lock(Id([1; 32])).unwrap().is_some());
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_key_and_the_database() {
    use std::os::unix::fs::PermissionsExt;

    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("home");
    let _open = DataFolder::open(&path).unwrap();
    let mode = |name: &str| fs::metadata(path.join(name)).unwrap().permissions().mode() & 0o777;
    let names = [".", "secret.key", "openverdict.sqlite", "openverdict.sqlite-wal"];
    assert_eq!(names.map(mode), [0o700, 0o600, 0o600, 0o600]);
    fs::set_permissions(path.join("secret.key"), fs::Permissions::from_mode(0o644)).unwrap();
    assert!(refusal(&path).contains("chmod 600"));
}

#[test]
fn a_lost_damaged_or_foreign_key_is_refused_and_never_replaced() {
    let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    check(&DataFolder::open(folder.path()).unwrap());
    DataFolder::open(other.path()).unwrap();
    let key_file = folder.path().join("secret.key");

    fs::copy(other.path().join("secret.key"), &key_file).unwrap();
    assert!(refusal(folder.path()).contains("made with another key"));
    fs::write(&key_file, "openverdict-key-v1:00").unwrap();
    assert!(refusal(folder.path()).contains("is damaged"));
    fs::remove_file(&key_file).unwrap();
    assert!(refusal(folder.path()).contains("is missing"));
    assert!(!key_file.exists());
}

#[test]
fn a_file_in_the_folders_place_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(
        matches!(DataFolder::open(file.path()), Err(Error::File { path, .. }) if path == file.path())
    );
}
