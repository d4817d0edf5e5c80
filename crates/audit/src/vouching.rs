//! What witnesses and enclaves vouch for, under the reader's policy.

use openverdict_protocol::{
    log::{Checkpoint, Cosigned, SignatureError, VerifierKey},
    time::iso,
};

use crate::{
    Attestation, Case, CheckId::*, Policy, Report, checks::Checks, replay::seat_subject,
    standing::Standing,
};

/// How far the clocks of a ledger, a witness and an enclave may differ.
const CLOCK_SLACK_MS: u64 = 60_000;
/// Each costs a check of every witness's signature.
const MAX_COSIGNED: usize = 2_048;

/// What a case says of its log, for a policy to judge.
#[derive(Debug, Default)]
pub(crate) struct LogRecord {
    /// The index and time of each of the claim's own entries.
    pub(crate) times: Vec<(u64, u64)>,
    /// Each with its size. The case's checkpoint extends them all.
    pub(crate) cosigned: Vec<(u64, String)>,
}

impl LogRecord {
    /// Checks W1.
    pub(crate) fn take(
        &mut self,
        log: &VerifierKey,
        latest: Checkpoint,
        cosigned: Vec<Cosigned>,
        checks: &mut Checks,
    ) {
        if cosigned.len() > MAX_COSIGNED {
            return checks.unavailable(W1, "it has too many cosigned checkpoints to check");
        }
        for Cosigned { note, proof } in cosigned {
            match log.open(&note) {
                Ok((earlier, _)) if latest.extends(earlier, &proof) => {
                    checks.pass(W1);
                    self.cosigned.push((earlier.size, note));
                }
                Ok((earlier, _)) => checks.fail(
                    W1,
                    format!(
                        "this history does not begin with the {} entries that were cosigned",
                        earlier.size
                    ),
                ),
                Err(error) => checks.fail(W1, format!("a cosigned checkpoint: {error}")),
            }
        }
    }

    /// Checks W2 and W3. If both pass, gives the longest time from an entry's date to its quorum.
    fn witness(&self, policy: &Policy, checks: &mut Checks) -> Option<u64> {
        let mut seen = Vec::new();
        for (key, (size, note)) in
            policy.witnesses().flat_map(|key| self.cosigned.iter().map(move |it| (key, it)))
        {
            match key.cosignature_in(note) {
                Ok((time_s, _)) => seen.push((key, *size, time_s.saturating_mul(1_000))),
                Err(SignatureError::Absent(_)) => {}
                Err(error) => checks.fail(W2, format!("the checkpoint of {size} entries: {error}")),
            }
        }
        let mut longest_ms = 0;
        for &(index, time_ms) in &self.times {
            let first = |key: &VerifierKey| {
                seen.iter().filter(|it| it.0 == key && it.1 > index).map(|it| it.2).min()
            };
            let Some(reached_ms) = policy.reached(first) else {
                checks.unavailable(W2, format!("no quorum has cosigned entry {index}. A witness may be behind, or have refused a second history"));
                return None;
            };
            checks.pass(W2);
            let lateness = format!(
                "entry {index} is dated {}, and was witnessed by {}",
                iso(time_ms),
                iso(reached_ms.min(time_ms))
            );
            checks.require(W3, time_ms <= reached_ms.saturating_add(CLOCK_SLACK_MS), &lateness);
            longest_ms = longest_ms.max(reached_ms.abs_diff(time_ms));
        }
        Some(longest_ms)
    }
}

impl Case {
    /// Checks N1 and N2.
    fn attest(&mut self, policy: &Policy, checks: &mut Checks) {
        // Each is checked once, however many juries its seat was on.
        let mut known = std::collections::BTreeMap::new();
        for (attempt, record) in self.verification.attempts.iter().zip(&mut self.attempts) {
            for (round, seats) in attempt.rounds.iter().zip(&mut record.rounds) {
                for (index, seat) in seats.iter_mut().enumerate() {
                    checks.about(seat_subject(attempt, round.phase, index));
                    let hash = seat.seat.agent.profile.manifest_hash;
                    let found = known.entry(hash).or_insert_with(|| {
                        Attestation::of(seat.manifest.as_ref()?, policy.enclave_root, None)
                    });
                    let is_attested = found.as_ref().is_some_and(|found| match found {
                        Ok(it) => is_listed(it, attempt.deadlines.first.commit_ms, policy, checks),
                        Err(error) => {
                            checks.require(N1, false, &format!("its attestation: {error}"))
                        }
                    });
                    for standing in [&mut seat.replies, &mut seat.pages]
                        .into_iter()
                        .filter(|it| **it != Standing::Proved)
                    {
                        *standing = if is_attested {
                            Standing::Attested
                        } else {
                            Standing::word_of(&seat.seat)
                        };
                    }
                }
            }
        }
    }
}

fn is_listed(
    attestation: &Attestation,
    voted_by_ms: u64,
    policy: &Policy,
    checks: &mut Checks,
) -> bool {
    let is_timely = attestation.made_at_ms <= voted_by_ms.saturating_add(CLOCK_SLACK_MS);
    checks.require(N1, is_timely, "its attestation was made after its vote was due");
    let is_listed = policy.enclaves.contains(&attestation.measurements);
    let detail = format!("your policy has no line `enclave {}`", attestation.measurements);
    match (is_listed, policy.enclaves.is_empty()) {
        (true, _) => checks.pass(N2),
        (false, true) => checks.skip(N2, &detail),
        (false, false) => checks.unavailable(N2, detail),
    }
    is_listed
}

impl Report {
    /// Judges the case's cosignatures and attestations by `policy`, in place of any earlier one.
    pub fn apply(&mut self, policy: &Policy) {
        let Some(case) = &mut self.case else { return };
        let mut checks = Checks::default();
        checks.about("the ledger");
        let is_asked = policy.has_quorum() && case.origin.capabilities().has_log;
        case.witnessed_within_ms =
            is_asked.then(|| case.log.witness(policy, &mut checks)).flatten();
        case.attest(policy, &mut checks);
        self.amend(&[W2, W3, N1, N2], checks);
    }
}
