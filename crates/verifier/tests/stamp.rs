//! The built module is committed, so that installing needs no wasm toolchain.
#![cfg(unix)]

use std::{
    io::Write,
    process::{Command, Stdio},
};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tools/build-verifier");

#[test]
fn the_committed_module_was_built_from_these_sources() {
    let checked = Command::new(SCRIPT).arg("--check").output().unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
}

#[test]
fn the_stamp_follows_code_and_literals_but_not_comments() {
    let seen = |source: &str| {
        let mut script = Command::new(SCRIPT);
        script.arg("--without-comments").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut running = script.spawn().unwrap();
        running.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        running.wait_with_output().unwrap().stdout
    };
    let source = "/// One.\nconst A: (char, &str) = ('\"', \"a  // b\");\nconst B: &str = r#\"\"c // d\"#;\n";
    let tested = format!("{source}\n#[cfg(test)]\nmod tests {{\n    fn a() {{}}\n}}\n");
    for same in
        [source.replace("One.", "A \"quote.\n\n// Two."), source.replace(" = ", " =\n    "), tested]
    {
        assert_eq!(seen(&same), seen(source), "{same}");
    }
    for (old, new) in
        [("const A", "const C"), ("a  //", "a //"), ("// b", "// x"), ("// d", "// x")]
    {
        assert_ne!(seen(&source.replace(old, new)), seen(source), "{new}");
    }
}
