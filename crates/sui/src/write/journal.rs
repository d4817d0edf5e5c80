//! Signed transactions whose outcome is not known yet, and the object versions that are spoken for.
//!
//! A coin is leased by the write that keeps the transaction which uses it, so a lease has no timer
//! and a crash cannot leave one without its transaction. The coin is free again when a node lists
//! it at a later version, or when the transaction is known to be void.

use openverdict_database::{Database, Tx, params};
use openverdict_ledger::Error;
use openverdict_protocol::{Hash, Id};
use sui_sdk_types::{
    Address, Digest, Input, ObjectReference, SignedTransaction, Transaction, TransactionKind,
};

use super::funding::{Holding, OwnedCoins};

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE sui_pending (
        digest BLOB PRIMARY KEY,
        network BLOB NOT NULL,
        subject BLOB NOT NULL,
        intent BLOB NOT NULL,
        signed BLOB NOT NULL,
        sends INTEGER NOT NULL,
        UNIQUE (network, intent)
    );
    CREATE TABLE sui_objects (id BLOB PRIMARY KEY, first_free_version INTEGER NOT NULL);
    CREATE TABLE sui_publications (
        digest BLOB PRIMARY KEY,
        network BLOB NOT NULL,
        intent BLOB NOT NULL,
        UNIQUE (network, intent)
    );
    CREATE TABLE sui_courts (id BLOB PRIMARY KEY, size INTEGER NOT NULL);
",
    "ALTER TABLE sui_pending ADD COLUMN position INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE sui_courts ADD COLUMN checkpoint INTEGER NOT NULL DEFAULT 0",
];

/// The lock of whoever takes or frees an object.
const COINS: &str = "sui coins";

pub(super) struct Journal(Database);

pub(super) struct Pending {
    pub(super) subject: Id,
    pub(super) intent: Hash,
    pub(super) signed: SignedTransaction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Applied,
    /// It was executed, and did nothing but pay gas.
    Failed,
    /// It can never be executed from now on.
    Void,
}

/// Whether a package has been published through `database`, or may yet be.
pub fn has_published(database: Database) -> Result<bool, Error> {
    let Journal(database) = Journal::open(database)?;
    let any = "SELECT EXISTS (SELECT 1 FROM sui_publications)";
    Ok(database.read(|tx| tx.one::<(bool,)>(any, params![]))?.0)
}

impl Journal {
    pub(super) fn open(database: Database) -> Result<Self, Error> {
        database.migrate("sui", MIGRATIONS)?;
        Ok(Self(database))
    }

    pub(super) fn sort(&self, listed: Vec<Holding>) -> Result<OwnedCoins, Error> {
        self.0.read(|tx| {
            let mut owned = OwnedCoins::default();
            for holding in listed {
                let is_free = is_free(tx, &holding.reference)?;
                let side = if is_free { &mut owned.free } else { &mut owned.used };
                side.push(holding);
            }
            Ok(owned)
        })
    }

    /// Keeps it, and counts its first sending. False if another transaction has one of its objects
    /// or the same intent: then it must never be sent.
    pub(super) fn keep(
        &self,
        network: Digest,
        pending: &Pending,
        is_publication: bool,
    ) -> Result<bool, Error> {
        let Pending { subject, intent, signed } = pending;
        let (digest, network) = (signed.transaction.digest().into_inner(), network.into_inner());
        let bytes = bcs::to_bytes(signed).expect("a transaction is BCS");
        self.0.write(|tx| {
            tx.lock(COINS)?;
            let rivals = "SELECT 1 FROM sui_pending WHERE network = ?1 AND intent = ?2
                UNION SELECT 1 FROM sui_publications WHERE network = ?1 AND intent = ?2";
            let mut is_first =
                tx.optional::<(bool,)>(rivals, params![network, intent.0])?.is_none();
            for object in owned_objects(&signed.transaction) {
                is_first &= is_free(tx, object)?;
            }
            if !is_first {
                return Ok(false);
            }
            tx.execute(
                "INSERT INTO sui_pending VALUES
                 (?1, ?2, ?3, ?4, ?5, 1, (SELECT coalesce(max(position), 0) + 1 FROM sui_pending))",
                params![digest, network, subject.0, intent.0, bytes],
            )?;
            for object in owned_objects(&signed.transaction) {
                tx.execute(
                    "INSERT INTO sui_objects VALUES (?1, ?2)
                     ON CONFLICT (id) DO UPDATE SET first_free_version = ?2",
                    params![object.object_id().into_inner(), object.version().saturating_add(1)],
                )?;
            }
            if is_publication {
                let row = params![digest, network, intent.0];
                tx.execute("INSERT INTO sui_publications VALUES (?1, ?2, ?3)", row)?;
            }
            Ok(true)
        })
    }

    /// Oldest first.
    pub(super) fn pending(&self, network: Digest) -> Result<Vec<Pending>, Error> {
        let query =
            "SELECT subject, intent, signed FROM sui_pending WHERE network = ?1 ORDER BY position";
        let rows: Vec<(_, _, Vec<u8>)> =
            self.0.read(|tx| tx.all(query, params![network.into_inner()]))?;
        rows.into_iter()
            .map(|(subject, intent, signed)| {
                let signed = bcs::from_bytes(&signed).map_err(|_| {
                    Error::Damaged("a transaction in the database cannot be read".into())
                })?;
                Ok(Pending { subject: Id(subject), intent: Hash(intent), signed })
            })
            .collect()
    }

    /// Counts another sending. False if it has been settled, so that its coins may be another's.
    pub(super) fn resend(&self, digest: Digest) -> Result<bool, Error> {
        let count = "UPDATE sui_pending SET sends = sends + 1 WHERE digest = ?1";
        self.0.write(|tx| Ok(tx.execute(count, params![digest.into_inner()])? > 0))
    }

    pub(super) fn settle(&self, transaction: &Transaction, end: End) -> Result<(), Error> {
        self.settle_if_sent(transaction, end, i64::MAX).map(drop)
    }

    /// Voids one that was rejected, unless another sending of it may be on its way.
    pub(super) fn void_if_sent_once(&self, transaction: &Transaction) -> Result<bool, Error> {
        self.settle_if_sent(transaction, End::Void, 1)
    }

    /// The transaction that published this, or may yet.
    pub(super) fn publication(
        &self,
        network: Digest,
        intent: Hash,
    ) -> Result<Option<Digest>, Error> {
        let query = "SELECT digest FROM sui_publications WHERE network = ?1 AND intent = ?2";
        let row = self.0.read(|tx| tx.optional(query, params![network.into_inner(), intent.0]))?;
        Ok(row.map(|(digest,)| Digest::new(digest)))
    }

    /// The most entries that any process of this folder has written the court up to, and the latest
    /// checkpoint with one of its writes.
    pub(super) fn progress(&self, court: Address) -> Result<(u64, u64), Error> {
        let query = "SELECT size, checkpoint FROM sui_courts WHERE id = ?1";
        Ok(self.0.read(|tx| tx.optional(query, params![court.into_inner()]))?.unwrap_or_default())
    }

    pub(super) fn note_progress(
        &self,
        court: Address,
        size: u64,
        checkpoint: u64,
    ) -> Result<(), Error> {
        let raise = "INSERT INTO sui_courts VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET
            size = CASE WHEN sui_courts.size < ?2 THEN ?2 ELSE sui_courts.size END,
            checkpoint = CASE WHEN sui_courts.checkpoint < ?3 THEN ?3 ELSE sui_courts.checkpoint END";
        self.0.write(|tx| {
            Ok(tx.execute(raise, params![court.into_inner(), size, checkpoint]).map(drop)?)
        })
    }

    fn settle_if_sent(
        &self,
        transaction: &Transaction,
        end: End,
        most_sends: i64,
    ) -> Result<bool, Error> {
        let digest = transaction.digest().into_inner();
        self.0.write(|tx| {
            tx.lock(COINS)?;
            let remove = "DELETE FROM sui_pending WHERE digest = ?1 AND sends <= ?2";
            if tx.execute(remove, params![digest, most_sends])? == 0 {
                return Ok(false);
            }
            if end != End::Applied {
                tx.execute("DELETE FROM sui_publications WHERE digest = ?1", params![digest])?;
            }
            for object in owned_objects(transaction).filter(|_| end == End::Void) {
                let release = "UPDATE sui_objects SET first_free_version = ?2
                    WHERE id = ?1 AND first_free_version - 1 = ?2";
                tx.execute(release, params![object.object_id().into_inner(), object.version()])?;
            }
            Ok(true)
        })
    }
}

/// Those that validators lock for it: its gas coins and the sender's objects.
pub(super) fn owned_objects(transaction: &Transaction) -> impl Iterator<Item = &ObjectReference> {
    let inputs = match &transaction.kind {
        TransactionKind::ProgrammableTransaction(program) => program.inputs.as_slice(),
        _ => &[],
    };
    let inputs = inputs.iter().filter_map(|input| match input {
        Input::ImmutableOrOwned(reference) => Some(reference),
        _ => None,
    });
    transaction.gas_payment.objects.iter().chain(inputs)
}

fn is_free(tx: &Tx, object: &ObjectReference) -> Result<bool, Error> {
    let used = "SELECT 1 FROM sui_objects WHERE id = ?1 AND first_free_version > ?2";
    let id = object.object_id().into_inner();
    Ok(tx.optional::<(bool,)>(used, params![id, object.version()])?.is_none())
}
