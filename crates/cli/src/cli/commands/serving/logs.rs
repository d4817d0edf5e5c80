//! Structured logs on standard error, one line an event whatever its fields hold.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::cli::terminal;

/// The start of the name of each of our crates.
const OWN_TARGETS: &str = "openverdict";
/// Its warnings quote what it cannot read in a URL or a `.pgpass` file, passwords included.
const CONNECTION_PARSER: &str = "sqlx_postgres::options";

/// Other crates log requests and statements in detail, so only their warnings get through.
pub(super) fn start(level: LevelFilter, is_json: bool) {
    let targets = Targets::new().with_default(level.min(LevelFilter::WARN));
    let targets = targets.with_target(CONNECTION_PARSER, LevelFilter::OFF);
    let lines = tracing_subscriber::fmt::layer().with_writer(Line::default).with_target(false);
    let lines = if is_json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing_subscriber::registry().with(lines).with(targets.with_target(OWN_TARGETS, level)).init();
}

/// One event, which is written when it is whole.
#[derive(Default)]
struct Line(Vec<u8>);

impl io::Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        terminal::note(String::from_utf8_lossy(&self.0).trim_end());
    }
}
