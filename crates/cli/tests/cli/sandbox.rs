//! A folder to work in, with a data folder inside it, and a site on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use openverdict_trials::{ScriptedJury, ScriptedServer};
use serde_json::Value;

pub(crate) const CLAIM: &str = "The Quillmere Bridge opened to traffic in 1931.";
pub(crate) const EXAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/quillmere-bridge");

pub(crate) struct Sandbox {
    folder: tempfile::TempDir,
    server: Option<ScriptedServer>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Sandbox {
    /// With no configuration and no data folder.
    pub(crate) fn bare() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), server: None }
    }

    pub(crate) fn with(jury: ScriptedJury) -> Self {
        let sandbox = Self { server: Some(ScriptedServer::start(jury)), ..Self::bare() };
        sandbox.configure("");
        sandbox
    }

    pub(crate) fn server(&self) -> &ScriptedServer {
        self.server.as_ref().unwrap()
    }

    /// The scripted models, and then `more`.
    pub(crate) fn configure(&self, more: &str) {
        self.write("home/openverdict.toml", format!("{}\n{more}", self.server().configuration()));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_openverdict"));
        command.args(args).current_dir(self.folder.path()).env("OPENVERDICT_HOME", "home");
        for name in ["GONKA_API_KEY", "FIRECRAWL_API_KEY", "CLICOLOR_FORCE", "OPENVERDICT_SERVER"] {
            command.env_remove(name);
        }
        for name in ["OPENVERDICT_DATABASE_URL", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Checks [`CLAIM`] against the example, into `case.ovcase`.
    pub(crate) fn check(&self, more: &[&str]) -> Ran {
        self.run(&[&["check", CLAIM, "--corpus", EXAMPLE, "--out", "case.ovcase"], more].concat())
    }

    pub(crate) fn claims(&self) -> Vec<Value> {
        self.run(&["list", "--json"]).exits(0).json()["claims"].as_array().unwrap().clone()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, texts: &[&str]) -> Self {
        texts
            .iter()
            .for_each(|text| assert!(self.out.contains(text), "no {text:?} in {}", self.out));
        self
    }

    #[track_caller]
    pub(crate) fn notes(self, texts: &[&str]) -> Self {
        texts
            .iter()
            .for_each(|text| assert!(self.err.contains(text), "no {text:?} in {}", self.err));
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Serves `respond(path)` as a media type and a body, or 404. Returns the origin.
pub(crate) fn site(respond: impl Fn(&str) -> Option<(&str, Vec<u8>)> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
            let (status, (media_type, body)) =
                respond(path).map_or((404, ("text/plain", Vec::new())), |found| (200, found));
            let head = format!(
                "HTTP/1.1 {status} Test\r\ncontent-type: {media_type}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    origin
}
