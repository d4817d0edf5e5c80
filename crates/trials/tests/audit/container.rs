//! Damage by someone who holds no key, and files made to exhaust the reader.

use openverdict_audit::{
    CheckId::*,
    Status, Unreadable, audit,
    case_file::{Files, unzip, zip},
};
use openverdict_needs::needs;
use openverdict_protocol::{Hash, canonical};
use serde_json::Value;

use crate::{cases::*, second_verifier::python};

const MIB: usize = 1 << 20;
const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
const UNPACKED_SIZE_OFFSET: usize = 24;

fn edited(honest: &Honest, edit: impl FnOnce(&mut Files)) -> Vec<u8> {
    let mut files = unzip(&honest.file).unwrap();
    edit(&mut files);
    zip(&files)
}

fn edit_index(files: &mut Files, edit: impl FnOnce(&mut Value)) {
    let mut index = serde_json::from_slice(&files["case.json"]).unwrap();
    edit(&mut index);
    files.insert("case.json".into(), canonical::to_string(&index).into_bytes());
}

fn status(honest: &Honest, file: &[u8]) -> Option<Status> {
    audit(file, &[honest.case.ledger_key]).ok().map(|report| report.status)
}

fn refusal(file: &[u8]) -> Unreadable {
    audit(file, &[]).map(|report| report.status).unwrap_err()
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    for (at, _) in bytes.windows(old.len()).enumerate().filter(|(_, window)| *window == old) {
        changed[at..at + old.len()].copy_from_slice(new);
    }
    changed
}

/// A ZIP of `count` small entries, each of which declares `size` bytes.
fn declaring(count: usize, size: usize) -> Vec<u8> {
    let mut file = zip(&(0..count).map(|n| (format!("blobs/{n}"), vec![0; 1_000])).collect());
    let headers: Vec<_> =
        (0..file.len()).filter(|at| file[*at..].starts_with(CENTRAL_HEADER)).collect();
    for at in headers {
        file[at + UNPACKED_SIZE_OFFSET..][..4].copy_from_slice(&(size as u32).to_le_bytes());
    }
    file
}

#[test]
fn changing_any_entry_never_verifies() {
    for name in unzip(&ONE_ROUND.file).unwrap().keys() {
        let file = edited(&ONE_ROUND, |files| {
            let bytes = files.get_mut(name).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
        });
        assert!(matches!(status(&ONE_ROUND, &file), None | Some(Status::Failed)), "{name}");
    }
}

#[test]
fn removing_any_entry_leaves_it_incomplete() {
    for name in unzip(&ONE_ROUND.file).unwrap().keys().filter(|name| *name != "case.json") {
        let file = edited(&ONE_ROUND, |files| drop(files.remove(name)));
        assert_eq!(status(&ONE_ROUND, &file), Some(Status::Incomplete), "{name}");
    }
}

#[test]
fn removing_any_entry_from_the_index_too_never_verifies() {
    for honest in [&*UNRESOLVED, &RELAUNCHED] {
        let names = unzip(&honest.file).unwrap().into_keys();
        for name in names.filter(|name| !matches!(&**name, "case.json" | "ledger/checkpoint")) {
            let file = edited(honest, |files| {
                files.remove(&name);
                edit_index(files, |index| {
                    let blobs = index["blobs"].as_array_mut().unwrap();
                    blobs.retain(|hash| !name.ends_with(&hash.as_str().unwrap()[2..]));
                    let entries = index["entries"].as_array_mut().unwrap();
                    entries.retain(|entry| name != format!("ledger/{}.json", entry["index"]));
                });
            });
            assert_ne!(status(honest, &file), Some(Status::Verified), "{name}");
        }
    }
}

#[test]
fn adding_an_entry_fails() {
    let (bytes, hash) = (b"A note.", Hash::of("A note."));
    let blob = format!("blobs/{}", &hash.to_string()[2..]);
    for name in ["README.txt", "../case.json", "ledger/999.json", "blobs/", "notes/", &blob] {
        let file = edited(&ONE_ROUND, |files| drop(files.insert(name.into(), bytes.into())));
        assert!(matches!(status(&ONE_ROUND, &file), None | Some(Status::Failed)), "{name}");
    }
    let listed = edited(&ONE_ROUND, |files| {
        files.insert(blob, bytes.into());
        edit_index(files, |index| {
            let blobs = index["blobs"].as_array_mut().unwrap();
            blobs.push(hash.to_string().into());
            blobs.sort_by_key(Value::to_string);
        });
    });
    ONE_ROUND.audit(&listed).fails(&[F2]);
}

#[test]
fn an_index_that_misstates_the_case_fails() {
    for (pointer, id) in [("/verificationId", L4), ("/ledgerKey", L1), ("/entries/3/proof/0", L3)] {
        let file = edited(&ONE_ROUND, |files| {
            edit_index(files, |index| {
                *index.pointer_mut(pointer).unwrap() = Hash::ZERO.to_string().into();
            })
        });
        ONE_ROUND.audit(&file).fails(&[id]);
    }
}

#[needs(python)]
#[test]
fn zipping_the_same_entries_again_verifies() {
    ONE_ROUND.audit(&edited(&ONE_ROUND, |_| {})).verifies();
    for method in ["ZIP_STORED", "ZIP_DEFLATED"] {
        let script = format!(
            "import io, sys, zipfile\n\
             old, out = zipfile.ZipFile(sys.argv[1]), io.BytesIO()\n\
             new = zipfile.ZipFile(out, 'w', zipfile.{method})\n\
             for name in ['ledger/', 'blobs/']: new.writestr(name, b'')\n\
             for name in reversed(old.namelist()): new.writestr(name, old.read(name))\n\
             new.close()\n\
             sys.stdout.buffer.write(out.getvalue())"
        );
        let file = python(&script, &ONE_ROUND.file).unwrap();
        ONE_ROUND.audit(&file.unwrap()).verifies();
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let file = &ONE_ROUND.file;
    for length in (0..file.len()).step_by(997).chain([file.len() - 1]) {
        assert!(matches!(refusal(&file[..length]), Unreadable::Zip(_)), "{length}");
    }
}

#[test]
fn a_zip_bomb_is_refused_before_it_is_inflated() {
    let many = zip(&(0..4_097).map(|n| (n.to_string(), Vec::new())).collect());
    for (file, limit) in
        [(declaring(1, 65 * MIB), "64 MiB"), (declaring(3, 11 * MIB), "100 times"), (many, "4,096")]
    {
        assert!(
            matches!(refusal(&file), Unreadable::Limit(text) if text.contains(limit)),
            "{limit}"
        );
    }
    assert!(matches!(refusal(&declaring(1, 10)), Unreadable::Zip(_)));
}

#[test]
fn two_entries_of_one_name_are_refused() {
    let file = edited(&ONE_ROUND, |files| drop(files.insert("case.jsoN".into(), b"{}".into())));
    let refused = refusal(&replaced(&file, b"case.jsoN", b"case.json"));
    assert!(matches!(refused, Unreadable::DuplicateName(name) if name == "case.json"));
}

#[test]
fn an_index_with_deep_nesting_a_repeated_key_or_an_unknown_one_is_refused() {
    let nested = format!(r#"{{"a":{}{},"#, "[".repeat(500_000), "]".repeat(500_000));
    for start in [&nested, r#"{"blobs":[],"#, r#"{"a":1,"#, "{ "] {
        let file = edited(&ONE_ROUND, |files| {
            files.get_mut("case.json").unwrap().splice(..1, start.bytes());
        });
        assert!(matches!(refusal(&file), Unreadable::Index(_)));
    }
}

#[test]
fn a_ledger_entry_with_deep_nesting_or_a_repeated_key_fails() {
    let nested = format!(r#"{{"events":[{{"AgentRegistered":{}"#, r#"{"a":"#.repeat(100_000));
    let closed = format!("{nested}1{}}}],", "}".repeat(100_000));
    for start in [&closed, r#"{"index":1,"#] {
        let file = edited(&ONE_ROUND, |files| {
            files.get_mut("ledger/1.json").unwrap().splice(..1, start.bytes());
        });
        ONE_ROUND.audit(&file).fails(&[L6]);
    }
}

#[test]
fn a_newer_format_is_refused_with_the_cure() {
    for (field, value) in [("version", Value::from(2)), ("ledgerKind", "sui".into())] {
        let file = edited(&ONE_ROUND, |files| edit_index(files, |index| index[field] = value));
        assert!(refusal(&file).to_string().contains("upgrade OpenVerdict"), "{field}");
    }
}

#[test]
fn a_zip_of_something_else_is_refused() {
    let file = edited(&ONE_ROUND, |files| drop(files.remove("case.json")));
    assert!(matches!(refusal(&file), Unreadable::NoIndex));
}
