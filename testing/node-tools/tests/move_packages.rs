//! The Move packages build with no warning, pass their own tests, and can be published.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use openverdict_needs::needs;
use openverdict_node_tools::{Node, project_root};
use serde_json::{Value, json};

/// From Sui's protocol configuration. A package that fits also fits a transaction's 131,072 bytes.
const MAX_PACKAGE_BYTES: usize = 102_400;
const MAX_MODULES: usize = 64;
/// The rest is for upgrades.
const MOST_PERCENT: usize = 70;
const SHIPPED: &str = include_str!("../../../crates/sui/src/bytecode.json");

#[needs(node)]
#[test]
fn the_shipped_bytecode_is_that_of_the_sources() {
    let built = Node::find().unwrap().run("move.mjs", &json!({ "action": "ship" }));
    let is_same = built == serde_json::from_str::<Value>(SHIPPED).unwrap();
    assert!(is_same, "it is stale: run `node tools/move.mjs ship`");
}

#[test]
fn each_package_has_room_to_grow() {
    let shipped: [Value; 4] = serde_json::from_str(SHIPPED).unwrap();
    for built in shipped {
        let (name, modules) =
            (built["name"].as_str().unwrap(), built["modules"].as_array().unwrap());
        let bytecode: usize = modules.iter().map(|it| decoded_len(it.as_str().unwrap())).sum();
        let dependencies = built["dependencies"].as_array().unwrap().len();
        // A version, the modules, their names and types, and two ids and a version for each dependency.
        let size = 8 + bytecode + index_bytes(&package(name).join("sources")) + 72 * dependencies;
        println!("{name}: {} modules, {size} bytes", modules.len());
        assert!(100 * modules.len() <= MOST_PERCENT * MAX_MODULES, "{name}");
        assert!(100 * size <= MOST_PERCENT * MAX_PACKAGE_BYTES, "{name} has {size} bytes");
    }
}

#[test]
fn the_court_passes_its_tests() {
    ["rulings", "registry", "openverdict"].into_iter().for_each(passes_its_tests);
}

#[needs(node)]
#[test]
fn each_package_builds_cleanly() {
    let node = Node::find().unwrap();
    for name in ["rulings", "registry", "verification", "openverdict", "market", "attested"] {
        assert_eq!(node.move_build(package(name))["warnings"], "", "{name}");
    }
}

#[test]
fn the_market_passes_its_tests() {
    passes_its_tests("market");
}

#[test]
fn the_record_of_attested_seats_passes_its_tests() {
    passes_its_tests("attested");
}

#[needs(node)]
#[test]
fn a_warning_and_a_failing_test_are_reported() {
    let node = Node::find().unwrap();
    let probe = Path::new(env!("CARGO_TARGET_TMPDIR")).join("move-probe");
    fs::create_dir_all(probe.join("sources")).expect("the folder is ours");
    let manifest = "[package]\nname = \"probe\"\nedition = \"2024\"\n";
    let source = "module probe::probe; public fun f(unused: u8) {} #[test] fun fails() { abort }";
    fs::write(probe.join("Move.toml"), manifest).expect("it writes");
    fs::write(probe.join("sources/probe.move"), source).expect("it writes");

    let built = node.move_build(&probe);
    assert!(built["warnings"].as_str().is_some_and(|it| it.contains("unused")), "{built}");
    let (passed, output) = node.move_test(&probe, &BTreeMap::new());
    assert!(!passed && output.contains("failed: 1"), "{output}");
}

fn passes_its_tests(name: &str) {
    let Some(node) = Node::find() else { return };
    let (passed, output) = node.move_test(package(name), &BTreeMap::new());
    assert!(passed && output.contains("[ PASS"), "{output}");
}

fn package(name: &str) -> PathBuf {
    project_root().join("move").join(name)
}

fn decoded_len(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}

/// What Sui counts beside the bytecode: each module's name, and for each type its module's name,
/// its own and a package's id.
fn index_bytes(path: &Path) -> usize {
    if path.is_dir() {
        let entries = fs::read_dir(path).expect("the folder is committed");
        return entries.map(|entry| index_bytes(&entry.expect("it lists").path())).sum();
    }
    let module = path.file_stem().expect("a file is named after its module").len();
    let source = fs::read_to_string(path).expect("it is text");
    let types = source
        .lines()
        .filter_map(|line| {
            line.strip_prefix("public struct ").or(line.strip_prefix("public enum "))
        })
        .map(|rest| module + rest.chars().take_while(char::is_ascii_alphanumeric).count() + 32);
    module + types.sum::<usize>()
}
