//! What only the networks can say of a case from Sui. The caller asks them, and brings the answer.

use std::collections::BTreeMap;

use openverdict_protocol::{Hash, log::Excerpt};

use crate::{
    Case,
    CheckId::{self, L8, R18},
    Report, Status,
    checks::Checks,
};

pub(crate) const UNCONFIRMED: &str = "no Sui node was asked; name one with --sui-node";

#[doc(hidden)]
impl Report {
    /// For a claim whose record could not be read from the networks at all.
    pub fn unavailable(cause: String) -> Self {
        let mut checks = Checks::default();
        checks.about("the networks");
        checks.unavailable(L8, cause);
        let checks = checks.finish([].into_iter());
        Self { status: Status::of(&checks), checks, case: None }
    }

    /// Settles L8, given the claim's entries as a node has them, or why they could not be read.
    pub fn confirm(&mut self, on_chain: Result<&Excerpt, &str>) {
        let Some(case) = self.case.as_ref().filter(|case| !case.origin.capabilities().has_log)
        else {
            return;
        };
        let mut checks = Checks::default();
        checks.about("the ledger");
        match on_chain {
            Ok(excerpt) => compare(case, excerpt, &mut checks),
            Err(cause) => checks.unavailable(L8, cause),
        }
        self.replace(L8, checks);
    }

    /// Settles R18 for a case that was put together from Walrus, given why any blob is not there.
    pub fn note_walrus(&mut self, lack: Option<&str>) {
        let mut checks = Checks::default();
        checks.about("the case file");
        match lack {
            None => checks.pass(R18),
            Some(cause) => checks.unavailable(R18, cause),
        }
        self.replace(R18, checks);
    }

    fn replace(&mut self, id: CheckId, findings: Checks) {
        let place = self.checks.iter().position(|row| row.id == id);
        let rows = place.map_or(0..0, |place| place..place + 1);
        self.checks.splice(rows, findings.finish([].into_iter()));
        self.status = Status::of(&self.checks);
    }
}

fn compare(case: &Case, excerpt: &Excerpt, checks: &mut Checks) {
    if !checks.require(L8, excerpt.origin == case.origin, "the court is another package's") {
        return;
    }
    let on_chain: BTreeMap<u64, Hash> =
        excerpt.entries.iter().map(|it| (it.index, Hash::of(&it.entry))).collect();
    // A node that has not seen the case's last entry cannot know all that it cites, either.
    let may_lag = on_chain.keys().last() < case.entries.keys().last();
    for (index, hash) in &case.entries {
        match on_chain.get(index) {
            Some(found) if found == hash => {}
            Some(_) => checks.fail(L8, format!("entry {index} is not the one on Sui")),
            None if may_lag => checks.unavailable(
                L8,
                format!("the node has no entry {index}: it lags, or the entry was made up"),
            ),
            None => checks.fail(L8, format!("Sui has no entry {index} for this claim")),
        }
    }
}
