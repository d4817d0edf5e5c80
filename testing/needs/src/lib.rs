//! A test that lacks a tool shows as ignored, and never as passed. Under `CI=true` it runs, and fails.
//!
//! The harness decides what is ignored before any test runs, so tools are looked for when the test
//! is compiled. After installing one, run with `-- --include-ignored`, or touch the test's file.

use std::{env, path::Path};

use proc_macro::TokenStream;

/// `#[needs(node)]`, before a test's own attribute. The tools are `chromium`, `faketime`, `firefox`,
/// `node`, `postgres`, `python` and `seaweedfs`.
#[proc_macro_attribute]
pub fn needs(tool: TokenStream, test: TokenStream) -> TokenStream {
    let ignore = lacking(&tool.to_string()).map(|name| format!("#[ignore = \"needs {name}\"]"));
    tokens(&ignore.unwrap_or_default()).into_iter().chain(test).collect()
}

/// `module_that_needs!(postgres, on_postgres)` declares a module of tests, or one ignored test in
/// its place.
#[proc_macro]
pub fn module_that_needs(arguments: TokenStream) -> TokenStream {
    let arguments = arguments.to_string();
    let (tool, module) = arguments.split_once(',').expect("a tool and a module");
    tokens(&match lacking(tool.trim()) {
        None => format!("mod {module};"),
        Some(name) => format!(
            "#[test] #[ignore = \"needs {name}\"] fn {module}() {{ panic!(\"install {name}, and build this again\") }}"
        ),
    })
}

/// The name of what must be installed first.
fn lacking(tool: &str) -> Option<&'static str> {
    let has_browser = || {
        env::var_os("CHROMIUM").is_some()
            || ["chromium", "chromium-browser", "google-chrome"].into_iter().any(is_on_path)
    };
    let (is_installed, name) = match tool {
        "chromium" => (has_browser() && is_on_path("npm"), "Chromium, Node.js and npm"),
        "faketime" => (is_on_path("faketime"), "faketime"),
        "firefox" => (
            ["firefox", "firefox-esr"].into_iter().any(is_on_path) && is_on_path("npm"),
            "Firefox, Node.js and npm",
        ),
        "node" => (is_on_path("npm"), "Node.js and npm"),
        "postgres" => {
            (is_on_path("initdb") || Path::new("/usr/lib/postgresql").is_dir(), "PostgreSQL")
        }
        "python" => (is_on_path("python3"), "Python 3"),
        "seaweedfs" => (is_on_path("weed"), "SeaweedFS"),
        other => panic!("{other} is not a known tool"),
    };
    // Read when this crate is compiled, so that Cargo builds the tests again if it changes.
    (!is_installed && option_env!("CI") != Some("true")).then_some(name)
}

fn is_on_path(program: &str) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).any(|folder| folder.join(program).is_file())
}

fn tokens(source: &str) -> TokenStream {
    source.parse().expect("it is valid Rust")
}
