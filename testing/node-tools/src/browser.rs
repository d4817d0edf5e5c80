//! Runs the scripts in `tools/browser/`, which drive a real browser.

use std::{env, path::PathBuf};

use serde_json::{Value, json};

use crate::{Node, skip_for_lack_of};

pub struct Browser {
    node: Node,
    program: PathBuf,
}

impl Browser {
    /// The Chromium that `$CHROMIUM` names, or else one on the path. Skips as [`Node::find`] does.
    pub fn find() -> Option<Self> {
        let named = env::var_os("CHROMIUM").map(PathBuf::from);
        let found = named.or_else(|| on_path(&["chromium", "chromium-browser", "google-chrome"]));
        Some(Self { program: found.or_else(|| skip_for_lack_of("Chromium"))?, node: Node::find()? })
    }

    pub fn find_firefox() -> Option<Self> {
        let found = on_path(&["firefox", "firefox-esr"]);
        Some(Self { program: found.or_else(|| skip_for_lack_of("Firefox"))?, node: Node::find()? })
    }

    /// Runs `tools/browser/{name}.mjs` on `input`, an object whose `url` is the server's.
    pub fn run(&self, name: &str, mut input: Value) -> Value {
        input["browser"] = json!(self.program);
        self.node.run(&format!("browser/{name}.mjs"), &input)
    }
}

fn on_path(names: &[&str]) -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    let mut programs =
        env::split_paths(&folders).flat_map(|it| names.iter().map(move |name| it.join(name)));
    programs.find(|program| program.is_file())
}
