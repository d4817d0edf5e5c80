//! The Move packages build with no warning, pass their own tests, and can be published.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use openverdict_needs::needs;
use openverdict_node_tools::{Node, project_root};

/// From Sui's protocol configuration. A package that fits also fits a transaction's 131,072 bytes.
const MAX_PACKAGE_BYTES: usize = 102_400;
const MAX_MODULES: usize = 64;

#[needs(node)]
#[test]
fn the_protocol_builds_cleanly_and_fits_one_package() {
    let node = Node::find().unwrap();
    let built = node.move_build(package("openverdict"));
    assert_eq!(built["warnings"], "");

    let modules = built["modules"].as_array().expect("a list");
    let bytecode: usize = modules.iter().map(|it| decoded_len(it.as_str().expect("base64"))).sum();
    let dependencies = built["dependencies"].as_array().expect("a list").len();
    // A version, the modules, their names and types, and two ids and a version for each dependency.
    let size = 8 + bytecode + index_bytes(&package("openverdict/sources")) + 72 * dependencies;
    println!("{} modules, {bytecode} bytes of bytecode, {size} as a package", modules.len());
    assert!((1..=MAX_MODULES).contains(&modules.len()));
    assert!(size <= MAX_PACKAGE_BYTES, "the package has {size} bytes");
}

#[test]
fn the_protocol_passes_its_tests() {
    passes_its_tests("openverdict");
}

#[needs(node)]
#[test]
fn the_market_builds_cleanly() {
    let node = Node::find().unwrap();
    assert_eq!(node.move_build(package("market"))["warnings"], "");
}

#[test]
fn the_market_passes_its_tests() {
    passes_its_tests("market");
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
