//! What the global options choose: the data folder, a server, and the form of output.

use std::path::PathBuf;

use anyhow::Result;
use openverdict_client::Client;

use super::{
    exit::Exit,
    show::{brief, progress::Downloads, verdict},
    terminal,
};
use crate::{court::Court, progress::Progress, setup::Setup, summary::Summary};

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) setup: Setup,
    pub(crate) json: bool,
    /// Whether a verdict is to fit one screen, and its progress a few lines.
    pub(crate) is_brief: bool,
    /// With one, commands are its clients, and the data folder only holds keys and files.
    pub(crate) server: Option<Client>,
}

impl Context {
    pub(super) fn new(
        home: Option<PathBuf>,
        config: Option<PathBuf>,
        server: Option<String>,
        json: bool,
    ) -> Result<Self> {
        let mut setup = home.map_or_else(Setup::from_env, |home| Ok(Setup::new(home)))?;
        if let Some(config) = config {
            setup = setup.config_file(config);
        }
        let downloads = Downloads::default();
        let setup = setup.on_progress(move |progress| match progress {
            Progress::Notice(text) => note!("{text}"),
            Progress::Warning(text) => note!("warning: {text}"),
            Progress::Download { file, done, size } => downloads.report(file, done, size),
            Progress::Reviewed { .. } => {}
        });
        let server = server.as_deref().filter(|url| !url.is_empty()).map(Client::new);
        Ok(Self { setup, json, is_brief: false, server: server.transpose()? })
    }

    pub(crate) async fn court(&self) -> Result<Court> {
        Ok(Court::open(&self.setup).await?)
    }

    /// Prints a claim, and gives its exit status.
    pub(crate) fn emit(&self, summary: &Summary) -> Exit {
        match (self.json, self.is_brief) {
            (true, _) => terminal::json(summary),
            (_, true) => brief::print(summary),
            _ => verdict::print(summary),
        }
        summary.into()
    }
}
