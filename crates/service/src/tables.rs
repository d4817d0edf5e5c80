//! The service's tables. The feed and the board are projections of the ledger.

use openverdict_database::{Error, Tx, params};

/// - `duties`: each claim that has not ended, and when it next needs a worker. `waiting_at` is its
///   position in the queue until it is on the ledger, and `rings` counts the times it was woken.
///   `is_deferred` marks a stranger's claim whose jury, if any, sits later. `summary` and `terms`
///   list it while it is queued.
/// - `projections`: how far each claim's feed has got.
/// - `feed`: a row holds the events that one claim got in one write. When the claim ends, one
///   compressed row takes the place of them all.
/// - `board_terms`: every word, state and hash by which a row of `board` is found.
/// - `bonds`: those on claims that have not ended.
/// - `history`: each account's movements, numbered from 1.
/// - `unheard`: why each stranger's claim on Sui gets no jury, and when to look again if that may pass.
pub(crate) const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE duties (
        verification_id BLOB PRIMARY KEY,
        is_accepted INTEGER NOT NULL,
        waiting_at INTEGER,
        due_at_ms INTEGER NOT NULL,
        rings INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        held_back TEXT,
        webhook BLOB
    );
    CREATE INDEX duties_launched ON duties (due_at_ms) WHERE waiting_at IS NULL;
    CREATE INDEX duties_queued ON duties (due_at_ms, waiting_at) WHERE waiting_at IS NOT NULL;
    CREATE INDEX duties_by_place ON duties (waiting_at) WHERE waiting_at IS NOT NULL;
    CREATE TABLE idempotency_keys (
        key_hash BLOB PRIMARY KEY,
        request_hash BLOB NOT NULL,
        verification_id BLOB NOT NULL,
        expires_at_ms INTEGER NOT NULL
    );
    CREATE INDEX idempotency_keys_by_time ON idempotency_keys (expires_at_ms);
    CREATE TABLE daily_spending (
        kind TEXT NOT NULL,
        day INTEGER NOT NULL,
        amount INTEGER NOT NULL,
        PRIMARY KEY (kind, day)
    );
    CREATE TABLE cursors (name TEXT PRIMARY KEY, position INTEGER NOT NULL);
    CREATE TABLE projections (
        verification_id BLOB PRIMARY KEY,
        revision INTEGER NOT NULL,
        has_ended INTEGER NOT NULL,
        state TEXT NOT NULL
    );
    CREATE TABLE feed (
        position INTEGER PRIMARY KEY,
        verification_id BLOB NOT NULL,
        last_sequence INTEGER NOT NULL,
        events TEXT NOT NULL
    );
    CREATE UNIQUE INDEX feed_by_claim ON feed (verification_id, last_sequence);
    CREATE TABLE board (
        position INTEGER PRIMARY KEY,
        verification_id BLOB NOT NULL UNIQUE,
        summary TEXT NOT NULL
    );
    CREATE TABLE board_terms (
        term TEXT NOT NULL,
        position INTEGER NOT NULL,
        PRIMARY KEY (term, position)
    );
    CREATE TABLE deliveries (
        id TEXT PRIMARY KEY,
        webhook BLOB NOT NULL,
        body TEXT NOT NULL,
        tries INTEGER NOT NULL,
        due_at_ms INTEGER NOT NULL
    );
    CREATE INDEX deliveries_by_time ON deliveries (due_at_ms);
",
    "
    ALTER TABLE duties ADD COLUMN is_deferred INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX duties_deferred ON duties (is_deferred) WHERE is_deferred = 1;
    ALTER TABLE deliveries ADD COLUMN is_public INTEGER NOT NULL DEFAULT 0;
    DROP INDEX deliveries_by_time;
    CREATE INDEX deliveries_by_time ON deliveries (is_public, due_at_ms);
",
    "
    CREATE TABLE bonds (
        verification_id BLOB NOT NULL,
        party BLOB NOT NULL,
        posted_at_ms INTEGER NOT NULL,
        bond TEXT NOT NULL,
        PRIMARY KEY (verification_id, party)
    );
    CREATE INDEX bonds_by_party ON bonds (party, posted_at_ms);
    ",
    "
    ALTER TABLE duties ADD COLUMN summary TEXT;
    ALTER TABLE duties ADD COLUMN terms TEXT;
    ALTER TABLE feed ADD COLUMN compressed BLOB;
    ALTER TABLE feed ADD COLUMN size INTEGER;
    CREATE TABLE failed_audits (verification_id BLOB PRIMARY KEY);
    CREATE TABLE history (
        owner BLOB NOT NULL,
        number INTEGER NOT NULL,
        place TEXT NOT NULL UNIQUE,
        movement TEXT NOT NULL,
        PRIMARY KEY (owner, number)
    );
    ",
    "
    CREATE TABLE unheard (
        verification_id BLOB PRIMARY KEY,
        reason TEXT NOT NULL,
        retry_at_ms INTEGER,
        tries INTEGER NOT NULL
    );
    CREATE INDEX unheard_by_time ON unheard (retry_at_ms) WHERE retry_at_ms IS NOT NULL;
    ",
];

pub(crate) fn cursor(tx: &Tx, name: &str) -> Result<u64, Error> {
    let found = tx.optional("SELECT position FROM cursors WHERE name = ?1", params![name])?;
    Ok(found.map_or(0, |(position,)| position))
}

/// A cursor never goes back.
pub(crate) fn advance(tx: &Tx, name: &str, position: u64) -> Result<(), Error> {
    let upsert = "INSERT INTO cursors VALUES (?1, ?2) ON CONFLICT (name)
                  DO UPDATE SET position = ?2 WHERE cursors.position < ?2";
    tx.execute(upsert, params![name, position]).map(drop)
}
