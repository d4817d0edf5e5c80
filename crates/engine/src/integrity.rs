//! Reads all that a database holds, to find what the disk has changed.

use openverdict_archive::EmbeddedArchive;
use openverdict_protocol::Hash;

use crate::{DataFolder, Error, Queue};

const NAMED: usize = 3;

impl DataFolder {
    /// What is damaged, a line for each part. Blobs in S3 are checked only as they are read.
    pub fn damage(&self) -> Result<Vec<String>, Error> {
        let database = &self.database;
        let file = if database.is_postgres() { Ok(()) } else { database.check() };
        if let Err(fault) = file {
            return Ok(vec![fault.to_string()]);
        }
        let ledger = match self.embedded_ledger()?.check() {
            Err(fault @ openverdict_ledger::Error::Damaged(_)) => Some(fault.to_string()),
            checked => checked.map(|()| None)?,
        };
        let blobs =
            describe("stored pages or runs", &EmbeddedArchive::open(database.clone())?.damaged()?);
        let documents =
            describe("kept documents", &Queue::open(database.clone())?.damaged_documents()?);
        Ok([ledger, blobs, documents].into_iter().flatten().collect())
    }
}

fn describe(kind: &str, damaged: &[Hash]) -> Option<String> {
    let named: Vec<_> = damaged.iter().take(NAMED).map(Hash::to_string).collect();
    let more = if damaged.len() > NAMED { " and more" } else { "" };
    let count = damaged.len();
    (count > 0).then(|| format!("{kind} are damaged, {count} in all: {}{more}", named.join(", ")))
}
