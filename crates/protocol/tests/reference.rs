//! Recomputes records of the TypeScript deployment. They are not in this repository, so these
//! tests run only on request: `OPENVERDICT_REFERENCE_RECORDS=DIR cargo test -- --ignored`.

use openverdict_protocol::{
    Hash, Id, canonical,
    evidence::{self, Leaf},
    juror::{Output, ResearchInput, RunRecord},
    vote::{self, Outcome, Phase, Verdict, Vote, VotePreimage},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

fn record(name: &str) -> Value {
    let folder =
        std::env::var("OPENVERDICT_REFERENCE_RECORDS").expect("set OPENVERDICT_REFERENCE_RECORDS");
    serde_json::from_slice(&std::fs::read(format!("{folder}/{name}.json")).unwrap()).unwrap()
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn vote(outcome: &Value, confidence: &Value) -> Vote {
    Vote { outcome: Outcome::from_code(read(outcome)).unwrap(), confidence_bps: read(confidence) }
}

#[test]
#[ignore = "needs the reference records"]
fn the_six_vectors_recompute() {
    let vectors: Vec<Value> = read(&record("vectors"));
    assert_eq!(vectors.len(), 6);
    for vector in vectors {
        let given = &vector["preimage"];
        let preimage = VotePreimage {
            attempt_id: read(&given["claim_id"]),
            agent_profile_id: read(&given["agent_profile_id"]),
            jury_seat_id: read(&given["jury_seat_id"]),
            phase: read(&given["phase"]),
            vote: vote(&given["outcome"], &given["confidence_bps"]),
            evidence_root: read(&given["evidence_root"]),
            output_hash: read(&given["output_hash"]),
            run_hash: read(&given["run_hash"]),
            salt: &hex::decode(&given["salt"].as_str().unwrap()[2..]).unwrap(),
        };
        assert_eq!(preimage.commitment(), read(&vector["commitment"]), "{}", vector["name"]);
    }
}

#[test]
#[ignore = "needs the reference records"]
fn the_commitment_on_chain_recomputes() {
    let (claim, reveal) = (record("claim-finalized"), record("sui-reveal-tx"));
    let argument =
        |index: usize| &reveal["transaction"]["data"]["transaction"]["inputs"][index]["value"];
    let seat = &claim["commitments"][0];
    let preimage = VotePreimage {
        attempt_id: read(&claim["claimId"]),
        agent_profile_id: read(&seat["agentProfileId"]),
        jury_seat_id: read(&seat["jurySeatId"]),
        phase: Phase::One,
        vote: vote(argument(3), argument(4)),
        evidence_root: read(&claim["evidenceRoots"][0]["root"]),
        output_hash: Hash(read(argument(5))),
        run_hash: Hash(read(argument(6))),
        salt: &read::<Vec<u8>>(argument(7)),
    };
    assert_eq!(
        preimage.commitment(),
        Hash(read(&record("sui-commit-tx")["events"][0]["parsedJson"]["commitment"]))
    );
}

#[test]
#[ignore = "needs the reference records"]
fn the_evidence_root_recomputes() {
    let leaves: Vec<Leaf> = read(&record("walrus-manifest-phase1")["items"]);
    assert_eq!(
        evidence::root(leaves),
        Ok(read(&record("claim-finalized")["evidenceRoots"][0]["root"]))
    );
}

#[test]
#[ignore = "needs the reference records"]
fn the_run_hash_and_its_parts_recompute_through_our_types() {
    let proof = record("trace-proof-research");
    let bundle = &proof["bundle"];
    let run: RunRecord = read(&bundle["audit"]);
    assert_eq!(run.hash(), read(&proof["runHash"]));
    assert_eq!(
        run.run_id,
        Id::of_label(&format!("run:{}:{}:{}", run.claim_object_id, run.jury_seat_id, run.phase))
    );
    assert_eq!(canonical::hash(&read::<Output>(&bundle["validatedOutput"])), run.output_hash);
    assert_eq!(canonical::hash(&read::<ResearchInput>(&bundle["input"])), run.input_hash);
    assert_eq!(canonical::hash(&bundle["toolPolicy"]), read(&bundle["toolPolicyHash"]));
}

#[test]
#[ignore = "needs the reference records"]
fn the_first_truth_score_recomputes() {
    let seats: Vec<Value> = read(&record("claim-finalized")["commitments"]);
    let votes: Vec<_> =
        seats.iter().map(|seat| vote(&seat["outcome"], &seat["confidenceBps"])).collect();
    let certificate = &record("sui-certificate-object")["data"]["content"]["fields"];
    assert_eq!(vote::truth_score_bps(&votes), read(&certificate["truth_score_bps"]));
    assert_eq!(Some(vote::verdict(&votes)), Verdict::from_code(read(&certificate["result"])));
}

#[test]
#[ignore = "needs the reference records"]
fn the_score_after_a_debate_recomputes_from_the_last_round() {
    let claim = record("claim-debate");
    let last_round: Vec<Value> = read(&claim["rounds"][1]["revealedJurySeatIds"]);
    let seats: Vec<Value> = read(&claim["commitments"]);
    let revealed = seats.iter().filter(|seat| last_round.contains(&seat["jurySeatId"]));
    let votes: Vec<_> =
        revealed.map(|seat| vote(&seat["outcome"], &seat["confidenceBps"])).collect();
    assert_eq!(vote::truth_score_bps(&votes), read(&claim["result"]["truthScoreBps"]));
    assert_eq!(vote::verdict(&votes), read::<Verdict>(&claim["result"]["result"]));
}
