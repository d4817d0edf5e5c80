//! Scripted jurors on loopback, for working on the pages without a model.
//!
//! It prints the `[[model]]` tables that seat them. A statement that names a [`Scenario`], such as
//! "The bridge opened in 1931 (SplitSettled)", plays it. The argument is each call's delay in ms.

use std::{env, error::Error, thread, time::Duration};

use openverdict_trials::{Scenario, ScriptedServer};

fn main() -> Result<(), Box<dyn Error>> {
    let delay = Duration::from_millis(env::args().nth(1).map_or(Ok(0), |ms| ms.parse())?);
    let host = ScriptedServer::start(Scenario::by_name().with_delay(delay));
    println!("{}", host.configuration());
    loop {
        thread::park();
    }
}
