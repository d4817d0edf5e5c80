//! Walks a case from its checkpoint down to each quote.

mod attempt;
mod blame;
mod conduct;
mod debate;
mod evidence;
pub(crate) mod ledger;
mod rerun;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::{
    Hash, PublicKey,
    canonical::{self, ReadError, Record},
    claim::Submission,
    log::Origin,
    rules::{Rules, Terms},
    text::Texts,
    versions::{Behaviour, Versions},
};

use crate::{
    Case,
    CheckId::{self, *},
    Lookup,
    case_file::{self, Unpacked},
    checks::Checks,
    extractions::Extractions,
    vouching::LogRecord,
};

pub use self::attempt::seat_subject;

/// The state of one audit.
struct Auditor<'a> {
    origin: Origin,
    checks: &'a mut Checks,
    blobs: Blobs<'a>,
    texts: Texts,
    extractions: Extractions,
    completion_ids: BTreeSet<String>,
    /// Whether a run that counted for nothing broke the rules.
    has_broken_run: bool,
    log: LogRecord,
    /// Those of the run in hand.
    lookups: Vec<(usize, Lookup)>,
}

pub(crate) fn case(
    unpacked: &Unpacked,
    trusted: &[PublicKey],
    checks: &mut Checks,
) -> Option<Case> {
    checks.about("the case file");
    compare_with_index(unpacked, checks);
    let origin = unpacked.origin;
    let mut auditor = Auditor {
        origin,
        blobs: Blobs::new(unpacked, checks),
        checks,
        texts: Texts::default(),
        extractions: Extractions::for_input_of(unpacked.files.values().map(Vec::len).sum()),
        completion_ids: BTreeSet::new(),
        has_broken_run: false,
        log: LogRecord::default(),
        lookups: Vec::new(),
    };
    let verification = auditor.ledger(unpacked, trusted)?;
    auditor.checks.about("the claim");
    let submission = auditor.submission(&verification.terms, verification.attempt().rules);
    let attempts = submission.iter().flat_map(|submission| {
        verification
            .attempts
            .iter()
            .map(|attempt| (attempt, verification.docket(attempt, submission.clone())))
    });
    let attempts =
        attempts.map(|(attempt, docket)| auditor.attempt(attempt, &docket, verification.nonce));
    let attempts = attempts.collect();
    let entries =
        unpacked.index.entries.iter().filter(|_| !origin.capabilities().has_log).filter_map(
            |listed| {
                Some((
                    listed.index,
                    Hash::of(unpacked.files.get(&case_file::entry_name(listed.index))?),
                ))
            },
        );
    let (ledger_key, entries) = (origin.key(), entries.collect());
    let mut case = Case {
        origin,
        ledger_key,
        verification,
        submission,
        attempts,
        unread: None,
        entries,
        log: std::mem::take(&mut auditor.log),
        witnessed_within_ms: None,
        has_snapshots_documents: false,
    };
    case.unread = auditor.unread(&case);
    auditor.documents(&case);

    auditor.checks.about("the case file");
    // After a failure some blobs were never reached, which says nothing against them.
    if auditor.checks.is_clean() && !auditor.has_broken_run {
        match auditor.blobs.first_unread() {
            Some(hash) => auditor.checks.fail(F2, format!("nothing cites the blob {hash}")),
            None => auditor.checks.pass(F2),
        }
    }
    auditor.checks.skip(R18, "the blobs were read from the case file, not from Walrus");
    Some(case)
}

fn compare_with_index(Unpacked { origin, index, files }: &Unpacked, checks: &mut Checks) {
    let sorted = index.blobs.is_sorted_by(|a, b| a < b)
        && index.entries.is_sorted_by(|a, b| a.index < b.index);
    checks.require(F1, sorted, "the index is out of order, or lists something twice");
    let listed: BTreeSet<String> = [case_file::INDEX.into()]
        .into_iter()
        .chain(origin.capabilities().has_log.then(|| case_file::CHECKPOINT.into()))
        .chain(index.entries.iter().map(|entry| case_file::entry_name(entry.index)))
        .chain(index.blobs.iter().copied().map(case_file::blob_name))
        .collect();
    let is_optional = |name: &str| name == case_file::COSIGNATURES && origin.capabilities().has_log;
    if let Some(name) = files.keys().find(|name| !listed.contains(*name) && !is_optional(name)) {
        checks.fail(F1, format!("the index does not list {name}"));
    }
    if let Some(name) = listed.iter().find(|name| !files.contains_key(*name)) {
        checks.unavailable(F1, format!("{name} is missing"));
    }
}

impl Auditor<'_> {
    fn submission(&mut self, terms: &Terms, rules: Rules) -> Option<Submission> {
        let found: Submission = self.record(Q1, "the submission", terms.submission_hash)?;
        self.checks.same(Q1, "the content hash", &terms.content_hash, &found.content_hash());
        let expected = terms.clone().about(&found);
        self.checks.same(Q1, "the number of options", &expected.options, &terms.options);
        // The first rules had no statement hash.
        if rules > Rules::V1 {
            self.checks.same(
                Q1,
                "the statement hash",
                &expected.statement_hash,
                &terms.statement_hash,
            );
        }

        match found.normal() {
            Ok(normal) => self.checks.same(Q1, "the submission", &normal, &found).then_some(found),
            Err(error) => {
                self.checks.fail(Q1, error.to_string());
                None
            }
        }
    }

    fn behaviour(&mut self, versions: &Versions) -> Option<Behaviour> {
        let behaviour = versions.behaviour();
        match &behaviour {
            Ok(_) => self.checks.pass(V1),
            Err(unknown) => self.checks.unavailable(V1, unknown.to_string()),
        }
        behaviour.ok()
    }
}

/// The case's blobs, and which of them the audit has read.
struct Blobs<'a> {
    by_hash: BTreeMap<Hash, &'a [u8]>,
    read: BTreeSet<Hash>,
}

impl<'a> Blobs<'a> {
    fn new(Unpacked { index, files, .. }: &'a Unpacked, checks: &mut Checks) -> Self {
        let mut by_hash = BTreeMap::new();
        for &hash in BTreeSet::from_iter(&index.blobs) {
            let name = case_file::blob_name(hash);
            if let Some(bytes) = files.get(&name)
                && checks.same(F1, &format!("the hash of {name}"), &hash, &Hash::of(bytes))
            {
                by_hash.insert(hash, &bytes[..]);
            }
        }
        Self { by_hash, read: BTreeSet::new() }
    }

    /// A blob that the case may or may not hold.
    fn optional(&mut self, hash: Hash) -> Option<&'a [u8]> {
        self.read.insert(hash);
        self.by_hash.get(&hash).copied()
    }

    fn first_unread(&self) -> Option<Hash> {
        self.by_hash.keys().copied().find(|hash| !self.read.contains(hash))
    }
}

impl<'a> Auditor<'a> {
    pub(super) fn blob(&mut self, id: CheckId, what: &str, hash: Hash) -> Option<&'a [u8]> {
        let bytes = self.blobs.optional(hash);
        if bytes.is_none() {
            self.checks.unavailable(id, format!("{what} is missing (blob {hash})"));
        }
        bytes
    }

    pub(super) fn record<T: Record>(&mut self, id: CheckId, what: &str, hash: Hash) -> Option<T> {
        let bytes = self.blob(id, what, hash)?;
        self.parse(id, what, bytes)
    }

    pub(super) fn parse<T: Record>(&mut self, id: CheckId, what: &str, bytes: &[u8]) -> Option<T> {
        match canonical::read(bytes) {
            Ok(record) => return Some(record),
            Err(error @ ReadError::UnknownVersion(_)) => {
                self.checks.unavailable(V1, format!("{what}: {error}"))
            }
            Err(error) => self.checks.fail(id, format!("{what}: {error}")),
        }
        None
    }
}
