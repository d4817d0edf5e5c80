//! The reference pages that are generated from the code. `UPDATE_DOCS=1` writes them again.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path};

use crate::sandbox::Sandbox;

const SETTINGS: [&str; 2] =
    [include_str!("../../src/config.rs"), include_str!("../../../server/src/settings.rs")];
/// The page's own words end here.
const GENERATED: &str = "<!-- The rest is generated from the code. See CONTRIBUTING.md. -->\n";

#[test]
fn the_command_reference_is_the_help() {
    let mut page = String::new();
    describe_command(&Sandbox::bare(), &[], &mut page);
    assert!(page.contains("## sui deploy") && page.contains("--min-sites"));
    assert_current("commands.md", &page);
}

#[test]
fn the_configuration_reference_has_every_setting() {
    let mut page = String::new();
    describe_table(&structs(), "Config", "", &mut page);
    assert!(page.contains("`[[server.webhook]]`") && page.contains("`max_output_tokens`"));
    assert_current("configuration.md", &page);
}

fn assert_current(name: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference").join(name);
    let page = fs::read_to_string(&path).unwrap().replace('\r', "");
    let (own, rest) = page.split_once(GENERATED).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, [own, GENERATED, generated].concat()).unwrap();
    } else {
        assert!(rest == generated, "{name} is stale: run this test with UPDATE_DOCS=1");
    }
}

/// The global options are listed only at the top.
fn describe_command(sandbox: &Sandbox, names: &[&str], page: &mut String) {
    let help = sandbox.run(&[names, &["-h"]].concat()).exits(0).out;
    let is_global = |line: &&str| {
        let global = ["--home", "--config", "--server", "--json", "-h,"];
        !names.is_empty() && global.iter().any(|flag| line.trim_start().starts_with(flag))
    };
    let lines: Vec<_> = help.lines().filter(|line| !is_global(line)).map(str::trim_end).collect();
    let text =
        format!("{}\n\n", lines.join("\n")).replace("Options:\n\n", "").replace("\n\n\n", "\n\n");
    let title = if names.is_empty() { "openverdict".into() } else { names.join(" ") };
    write!(page, "\n## {title}\n\n```text\n{}\n```\n", text.trim()).unwrap();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for name in listed.map_while(|line| line.split_whitespace().next()).filter(|it| *it != "help") {
        describe_command(sandbox, &[names, &[name]].concat(), page);
    }
}

#[derive(Default)]
struct Field {
    key: String,
    kind: String,
    comment: String,
}

fn describe_table(
    structs: &BTreeMap<&str, Vec<Field>>,
    name: &str,
    prefix: &str,
    page: &mut String,
) {
    let table_of =
        |field: &Field| field.kind.split(['<', '>', ':']).find_map(|it| structs.get_key_value(it));
    page.push_str("\n| Key | Meaning |\n|---|---|\n");
    for field @ Field { key, comment, .. } in &structs[name] {
        assert!(!comment.is_empty(), "{prefix}{key} has no comment");
        if table_of(field).is_none() {
            writeln!(page, "| `{key}` |{comment} |").unwrap();
        }
    }
    for field @ Field { key, kind, comment } in &structs[name] {
        let Some((table, _)) = table_of(field) else { continue };
        let (open, close) = if kind.starts_with("Vec") { ("[[", "]]") } else { ("[", "]") };
        write!(page, "\n## `{open}{prefix}{key}{close}`\n\n{}\n", comment.trim()).unwrap();
        describe_table(structs, table, &format!("{prefix}{key}."), page);
    }
}

/// Each struct with named fields, as rustfmt lays it out.
fn structs() -> BTreeMap<&'static str, Vec<Field>> {
    let mut structs = BTreeMap::new();
    for source in SETTINGS {
        let mut lines = source.lines();
        while let Some(line) = lines.next() {
            let declared = line.strip_suffix(" {").and_then(|line| line.split_once("struct "));
            let Some((_, name)) = declared else { continue };
            let (mut fields, mut next) = (Vec::new(), Field::default());
            for line in lines.by_ref().map(str::trim).take_while(|line| *line != "}") {
                if let Some(comment) = line.strip_prefix("///") {
                    next.comment += comment;
                } else if let Some((_, renamed)) = line.split_once("rename = \"") {
                    next.key = renamed.trim_end_matches("\")]").into();
                } else if let Some((name, kind)) = line.split_once(": ") {
                    if next.key.is_empty() {
                        next.key = name.rsplit(' ').next().unwrap().into();
                    }
                    next.kind = kind.trim_end_matches(',').into();
                    fields.push(std::mem::take(&mut next));
                }
            }
            structs.insert(name, fields);
        }
    }
    structs
}
