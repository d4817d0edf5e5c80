//! Seeded random damage. `OPENVERDICT_FUZZ_ITERATIONS` makes the runs longer.

use openverdict_audit::{
    Case, Status, audit,
    case_file::{unzip, zip},
};
use openverdict_protocol::vote::Verdict;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{cases::*, forger::Part};

#[test]
fn a_damaged_archive_verifies_only_with_the_same_entries() {
    let entries = unzip(&ONE_ROUND.file).unwrap();
    let directory = ONE_ROUND.file.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    for seed in seeds(10) {
        let (mut random, mut file) = (Random(seed), ONE_ROUND.file.clone());
        // Half of the damage goes to the directory, where no checksum stops it.
        let mut tail = file.split_off(directory * random.below(2));
        random.damage(&mut tail);
        file.append(&mut tail);
        if unzip(&file).is_ok_and(|found| found != entries) {
            assert!(!verifies(&file), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_entry_never_verifies() {
    let entries = unzip(&ONE_ROUND.file).unwrap();
    for seed in seeds(1) {
        let (mut random, mut files) = (Random(seed), entries.clone());
        let index = random.below(entries.len());
        random.damage(files.values_mut().nth(index).unwrap());
        assert_eq!(verifies(&zip(&files)), files == entries, "seed {seed}");
    }
}

/// Hashes keep random bytes from most of the audit, so the forger carries these values in.
#[test]
fn a_signed_record_with_wild_values_never_verifies_another_result() {
    for seed in seeds(1) {
        let mut random = Random(seed);
        let (honest, target) = match random.below(8) {
            0 => (&*LOCAL, 0),
            1 => (&*RELAUNCHED, 1),
            target @ 2..=3 => (&*UNRESOLVED, target),
            target => (&*ONE_ROUND, target),
        };
        let report = honest.forged(|part| match (target, part) {
            (0 | 4 | 5, Part::Bundle(_, bundle)) => random.derange(bundle),
            (1, Part::Failure(record)) => random.derange(record),
            (2, Part::Debate(transcript)) => random.derange(transcript),
            (3, Part::TurnProof(proof)) => random.derange(proof),
            (6, Part::Evidence(_, evidence, _)) => random.derange(evidence),
            (7, Part::Entry(entry)) if random.below(12) == 0 => random.derange(entry),
            _ => {}
        });
        if report.status == Status::Verified {
            assert_eq!(finding(&report.case.unwrap()), finding(&honest.case), "seed {seed}");
        }
    }
}

fn finding(case: &Case) -> Option<(Verdict, Option<u16>)> {
    case.verification.certificate().map(|it| (it.result, it.truth_score_bps))
}

fn verifies(file: &[u8]) -> bool {
    audit(file, &[ONE_ROUND.case.ledger_key]).is_ok_and(|report| report.status == Status::Verified)
}

pub(crate) fn seeds(per_iteration: u64) -> std::ops::Range<u64> {
    let asked = std::env::var("OPENVERDICT_FUZZ_ITERATIONS");
    0..per_iteration * asked.map_or(40, |count| count.parse().expect("it is a whole number"))
}

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub(crate) fn damage(&mut self, bytes: &mut Vec<u8>) {
        for _ in 0..=self.below(3) {
            let start = self.below(bytes.len() + 1);
            let span = start..bytes.len().min(start + 1 + self.below(8));
            match self.below(5) {
                0 => drop(bytes.drain(span)),
                1 => drop(bytes.splice(start..start, bytes[span].to_vec())),
                2 => bytes[span].fill(0xff),
                3 => bytes[span].fill(0),
                _ => bytes[span].iter_mut().take(1).for_each(|byte| *byte ^= 1 << self.below(8)),
            }
        }
    }

    /// Changes one value, keeping to what the record's type can hold.
    fn derange<T: Serialize + DeserializeOwned>(&mut self, record: &mut T) {
        let json = serde_json::to_value(&*record).unwrap();
        *record = loop {
            let mut changed = json.clone();
            self.descend(&mut changed);
            if let Ok(record) = serde_json::from_value(changed) {
                break record;
            }
        };
    }

    fn descend(&mut self, json: &mut Value) {
        let wild = match json {
            Value::Object(fields) if !fields.is_empty() => {
                let index = self.below(fields.len());
                return self.descend(fields.values_mut().nth(index).unwrap());
            }
            Value::Array(items) if !items.is_empty() => {
                let index = self.below(items.len());
                return match self.below(8) {
                    0 => items.clear(),
                    1 => drop(items.remove(index)),
                    2 => items.insert(index, items[index].clone()),
                    _ => self.descend(&mut items[index]),
                };
            }
            Value::Number(_) => json!([0, 255, 65_535, u32::MAX, i32::MIN, i32::MAX, 1_u64 << 53]),
            _ => json!(["", "\u{1b}[2J\u{202e}", "é".repeat(5_000), "{\"action\":", null]),
        };
        *json = wild[self.below(wild.as_array().unwrap().len())].clone();
    }
}
