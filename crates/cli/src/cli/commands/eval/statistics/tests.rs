//! The expected values are from statsmodels (Wilson and normal intervals), SciPy (the Poisson
//! binomial) and NumPy (correlations), given the same table.

use openverdict_protocol::{
    juror::Role,
    vote::{self, Outcome, Phase, Verdict, Vote},
};
use serde_json::{Value, json};

use super::{Ballot, Estimate, Sample, Statistics};

/// A label, then each seat's model, role, vote and confidence, then any second votes. The last
/// claim gave up.
const TABLE: &str = "\
    YES aS:Y90 aI:Y80 bA:Y70 bS:Y90 cI:Y60
    YES aS:Y80 aA:Y70 bA:N60 cS:Y90 cI:Y80
    YES aS:N70 aI:N90 bA:N80 bS:N60 cI:Y70
    NO aS:N90 aI:N90 bA:N80 cS:N70 cI:U50
    NO aS:Y90 aA:Y80 bA:Y90 bS:Y70 cI:Y80
    NO aS:N80 aI:Y60 bA:N70 bS:N60 cI:Y70 aS:N80 aI:N60 bA:N70 bS:N70 cI:Y60
    YES aS:Y70 aI:Y60 bA:N90 cS:N80 cI:Y60 aS:N60 aI:N60 bA:N90 cS:N80 cI:N70
    NO aS:U50 aA:N60 bA:Y60 bS:U50 cI:U50 aS:N60 aA:N70 bA:Y60 bS:U50 cI:U50
    YES aS:U50 aI:U50 bA:U50 cS:U50 cI:Y70
    UNRESOLVED aS:Y100 aI:Y100 bA:Y100 bS:Y100 cI:Y100
    YES aS:Y100 aI:Y100 bA:Y100 cS:Y100 cI:Y100
    NO";

fn statistics(table: &str) -> Value {
    let ballot = |(place, cell): (usize, &str)| Ballot {
        round: if place < 5 { Phase::One } else { Phase::Two },
        model: cell[..1].into(),
        role: Role::ALL["SAI".find(&cell[1..2]).unwrap()],
        vote: Vote {
            outcome: Outcome::ALL["YNU".find(&cell[3..4]).unwrap()],
            confidence_bps: 100 * cell[4..].parse::<u16>().unwrap(),
        },
    };
    let rows: Vec<(Verdict, Vec<Ballot>)> = (table.lines().map(str::split_whitespace))
        .map(|mut cells| {
            let label = serde_json::from_value(json!(cells.next())).unwrap();
            (label, cells.enumerate().map(ballot).collect())
        })
        .collect();
    let samples = rows.iter().map(|(label, ballots)| {
        let last: Vec<_> = ballots.iter().rev().take(5).map(|ballot| ballot.vote).collect();
        let result = (!last.is_empty()).then(|| vote::verdict(&last));
        Sample { label: *label, result, truth_score_bps: vote::truth_score_bps(&last), ballots }
    });
    json!(Statistics::of(&samples.collect::<Vec<_>>()))
}

fn estimate(value: f64, low: f64, high: f64) -> Value {
    json!({ "value": value, "low": low, "high": high })
}

/// Only the keys of `expected` are compared, and numbers to five places.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    fn has(found: &Value, expected: &Value) -> bool {
        match (found, expected) {
            (Value::Number(a), Value::Number(b)) => {
                (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-5
            }
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| has(a, b))
            }
            (Value::Object(a), Value::Object(b)) => {
                b.iter().all(|(key, b)| a.get(key).is_some_and(|a| has(a, b)))
            }
            _ => found == expected,
        }
    }
    assert!(has(found, &expected), "expected {expected}\nfound {found}");
}

#[test]
fn the_jury_and_each_round_are_scored() {
    let found = statistics(TABLE);
    let expected = json!({
        "claims": 12, "decided": 9, "correct": 5,
        "coverage": estimate(0.75, 0.46769, 0.91106),
        "accuracy": estimate(0.55556, 0.26665, 0.81122),
        "brier": estimate(0.23636, 0.09471, 0.37801),
        "uninformedBrier": 0.24,
        "byLabel": [
            { "label": "YES", "yes": 3, "no": 2, "undecided": 1 },
            { "label": "NO", "yes": 1, "no": 2, "undecided": 2 },
            { "label": "UNRESOLVED", "yes": 1, "no": 0, "undecided": 0 },
        ],
        "roundOne": { "claims": 12, "decided": 7, "correct": 4, "brier": { "value": 0.22612 } },
        "roundTwo": { "claims": 3, "decided": 2, "correct": 1, "brier": { "value": 0.28653 } },
    });
    assert_has(&found, expected);

    let turns = |rows: [[u8; 3]; 3]| {
        let [right, wrong, undecided] =
            rows.map(|[a, b, c]| json!({ "right": a, "wrong": b, "undecided": c }));
        json!({ "right": right, "wrong": wrong, "undecided": undecided })
    };
    assert_eq!(found["debate"]["votes"], turns([[4, 3, 0], [1, 4, 0], [1, 0, 2]]));
    assert_eq!(found["debate"]["verdicts"], turns([[1, 1, 0], [0, 0, 0], [0, 0, 1]]));
}

#[test]
fn models_and_seats_are_scored_alone_and_against_independence() {
    let found = statistics(TABLE);
    let model = json!({
        "model": "a", "claims": 11, "decided": 9, "correct": 6, "brier": { "value": 0.21925 },
        "jury": { "claims": 11, "decided": 9, "correct": 5 },
    });
    assert_has(&found["models"], json!([model, { "model": "b" }, { "model": "c" }]));
    let seat = json!({
        "model": "c", "role": "SKEPTIC", "claims": 5, "decided": 4, "correct": 3,
        "brier": estimate(0.198, 0.0, 0.43167),
        "jury": { "claims": 5, "decided": 4, "correct": 3 },
    });
    assert_has(&found["seats"][5], seat);

    let pairs = [
        (["a", "a"], 9, 3, 1.33333, Some(0.79057)),
        (["a", "b"], 9, 3, 2.0, Some(0.5)),
        (["a", "c"], 7, 2, 0.85714, Some(0.73030)),
        (["b", "b"], 5, 3, 1.8, Some(1.0)),
        (["b", "c"], 8, 2, 1.5, Some(0.25820)),
        (["c", "c"], 3, 0, 0.0, None),
    ];
    let pairs = pairs.map(|(models, claims, both, independent, phi)| {
        json!({
            "models": models, "claims": claims, "bothWrong": both,
            "bothWrongIfIndependent": independent, "correlation": phi,
        })
    });
    let errors = json!({
        "wrongVotes": [4, 2, 2, 0, 1, 2],
        "wrongVotesIfIndependent": [1.06987, 3.3124, 3.85293, 2.13629, 0.56968, 0.05883],
        "pairs": pairs,
    });
    assert_has(&found["errors"], errors);
}

#[test]
fn the_plots_keep_a_certain_score_and_take_ties_together() {
    let found = statistics(TABLE);
    let bins = [(2, 0.26, 0.5), (2, 0.35, 0.5), (1, 0.46, 0.0), (1, 0.54, 1.0), (2, 0.75, 1.0)];
    let bins = bins.into_iter().chain([(1, 0.82, 0.0), (1, 1.0, 1.0)]).map(|(claims, score, yes)| {
        json!({ "claims": claims, "meanScore": score, "labelledYes": { "value": yes } })
    });
    assert_has(&found["reliability"], bins.collect());
    let cuts = [(2, 1), (3, 1), (4, 2), (5, 3), (7, 4), (8, 4), (9, 5), (11, 7)];
    let cuts = cuts.map(|(answered, right)| {
        let (answered, right) = (f64::from(answered), f64::from(right));
        json!({ "coverage": answered / 12.0, "accuracy": { "value": right / answered } })
    });
    assert_has(&found["accuracyByCoverage"], json!(cuts));
}

#[test]
fn little_or_no_data_gives_no_false_certainty() {
    assert_has(&json!(Estimate::share(0, 10)), estimate(0.0, 0.0, 0.27753));
    assert_has(&json!(Estimate::share(10, 10)), estimate(1.0, 0.72247, 1.0));
    assert_has(&json!(Estimate::mean(&[0.04])), estimate(0.04, 0.0, 1.0));
    let nothing = json!({
        "claims": 1, "accuracy": null, "brier": null, "models": [], "reliability": [],
        "errors": { "wrongVotes": [0, 0, 0, 0, 0, 0], "pairs": [] },
    });
    assert_has(&statistics("NO"), nothing);
}
