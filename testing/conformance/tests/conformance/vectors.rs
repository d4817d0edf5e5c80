//! The hashes and bytes that both sides compute, each on its own. Run hashes and Merkle roots are
//! opaque to Move.

use openverdict_protocol::{
    Hash, Id, RunKey,
    rules::Refusal,
    seal::Identity,
    vote::{self, Outcome, Phase, Vote, VotePreimage},
};
use openverdict_sui::layout::E_MALFORMED;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{cast::address, source::bytes};

const DEADLINE_MS: u64 = 1_800_000_720_000;
const TESTING: &str = "openverdict_verification::testing";

pub(crate) fn module() -> String {
    let id = |name| Id::of_label(name);
    let mut checks = Vec::new();
    for (n, (&outcome, confidence_bps)) in (0..).zip(Outcome::ALL.iter().zip([0, 258, 10_000])) {
        let (run_key, key) = (RunKey([n; 32]), address(n));
        let salt = vote::salt(&run_key).0;
        let preimage = VotePreimage {
            attempt_id: id("claim"),
            agent_profile_id: id("profile"),
            jury_seat_id: id("seat"),
            phase: if n == 0 { Phase::One } else { Phase::Two },
            vote: Vote { outcome, confidence_bps },
            evidence_root: Hash::of("root"),
            output_hash: Hash::of("output"),
            run_hash: Hash::of("run"),
            salt: &salt,
        };
        checks.extend([
            format!("assert!({TESTING}::salt(@{run_key}) == {});", bytes(&salt)),
            format!(
                "assert!(openverdict_registry::ids::sui_address(@{key}) == @{});",
                key.sui_address()
            ),
            commits(&preimage, preimage.commitment()),
        ]);
    }

    let identity = Identity {
        attempt_id: id("claim"),
        jury_seat_id: id("seat"),
        phase: Phase::Two,
        reveal_deadline_ms: DEADLINE_MS,
    };
    let identity = identity.to_bytes();
    let longer = [&identity[..], &[0]].concat();
    let unlocks = [
        unlock("opens", &identity, DEADLINE_MS + 1, None),
        unlock("stays_shut", &identity, DEADLINE_MS, Some(Refusal::TooEarly.code())),
        unlock("too_short", &identity[..72], DEADLINE_MS + 1, Some(E_MALFORMED)),
        unlock("too_long", &longer, DEADLINE_MS + 1, Some(E_MALFORMED)),
    ];
    format!("{}\n{}", hashes(&checks), unlocks.join("\n"))
}

/// Of the TypeScript deployment's `vectors.json`.
pub(crate) fn reference_module(vectors: &[Value]) -> String {
    fn read<T: DeserializeOwned>(value: &Value) -> T {
        serde_json::from_value(value.clone()).unwrap()
    }
    let check = |vector: &Value| {
        let given = &vector["preimage"];
        let outcome = Outcome::from_code(read(&given["outcome"])).unwrap();
        let preimage = VotePreimage {
            attempt_id: read(&given["claim_id"]),
            agent_profile_id: read(&given["agent_profile_id"]),
            jury_seat_id: read(&given["jury_seat_id"]),
            phase: read(&given["phase"]),
            vote: Vote { outcome, confidence_bps: read(&given["confidence_bps"]) },
            evidence_root: read(&given["evidence_root"]),
            output_hash: read(&given["output_hash"]),
            run_hash: read(&given["run_hash"]),
            salt: &hex::decode(&read::<String>(&given["salt"])[2..]).unwrap(),
        };
        commits(&preimage, read(&vector["commitment"]))
    };
    hashes(&vectors.iter().map(check).collect::<Vec<_>>())
}

fn hashes(checks: &[String]) -> String {
    let checks = checks.join("\n");
    format!("#[test_only]\nmodule openverdict::vectors;\n#[test]\nfun hashes() {{\n{checks}\n}}")
}

fn commits(it: &VotePreimage, commitment: Hash) -> String {
    let vote = bytes(&bcs::to_bytes(&it.vote).unwrap());
    let arguments = [
        format!("@{}, @{}, @{}, {}", it.attempt_id, it.agent_profile_id, it.jury_seat_id, it.phase),
        vote,
        format!("@{}, @{}, @{}, {}", it.evidence_root, it.output_hash, it.run_hash, bytes(it.salt)),
    ];
    format!("assert!({TESTING}::commitment({}) == @{commitment});", arguments.join(", "))
}

fn unlock(name: &str, identity: &[u8], now_ms: u64, code: Option<u64>) -> String {
    let aborts = code.map_or(String::new(), |code| {
        format!(", expected_failure(abort_code = {code}, location = openverdict_registry::refusal)")
    });
    format!(
        "#[test{aborts}]
        fun identity_{name}() {{
            let mut clock = sui::clock::create_for_testing(&mut tx_context::dummy());
            clock.set_for_testing({now_ms});
            openverdict::reveal_lock::seal_approve({}, &clock);
            clock.destroy_for_testing()
        }}",
        bytes(identity)
    )
}
