//! Changes each field of each record in turn, to find any that no check covers.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_audit::Status;
use openverdict_protocol::{Hash, rules::Ladder, vote::Phase};
use openverdict_trials::Scenario;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    cases::*,
    forger::{Part, forge},
    staked::SLASHED,
};

#[test]
fn of_a_run_only_what_came_from_outside_is_taken_on_trust() {
    let unnoticed = sweep(&Honest::of(Scenario::Unanimous), |part, changer| {
        if let Part::Bundle(_, bundle) = part {
            changer.meet(bundle)
        }
    });
    let page = "/observations/*/seen/pages/*/found";
    assert_eq!(unnoticed, [format!("{page}/mimeType"), format!("{page}/retrievedAt")]);
}

#[test]
fn of_an_excerpted_document_only_its_time_is_taken_on_trust() {
    let unnoticed = sweep(&EXCERPTED, |part, changer| {
        if let Part::Briefing(Phase::One, run, _) = part {
            let opened = run.observations.iter_mut().find(|it| it.sources().next().is_some());
            changer.meet(&mut opened.unwrap().seen)
        }
    });
    assert_eq!(unnoticed, ["/pages/*/found/retrievedAt"]);
}

#[test]
fn of_a_failure_only_what_came_from_outside_is_taken_on_trust() {
    let unnoticed = sweep(&RELAUNCHED, |part, changer| {
        if let Part::Failure(record) = part {
            changer.meet(record)
        }
    });
    assert!(unnoticed.iter().all(|it| it.starts_with("/observations/")), "{unnoticed:?}");
}

#[test]
fn every_field_of_frozen_evidence_that_jurors_opened_is_checked() {
    let unnoticed = sweep(&ONE_ROUND, |part, changer| {
        if let Part::Evidence(Phase::One, evidence, _) = part {
            changer.meet(evidence)
        }
    });
    assert_eq!(unnoticed, [""; 0]);
}

#[test]
fn every_field_of_a_seal_and_a_debate_is_checked() {
    let of_seal = sweep(&ONE_ROUND, |part, changer| {
        if let Part::Sealed(sealed) = part {
            changer.meet(sealed)
        }
    });
    let of_debate = sweep(&UNRESOLVED, |part, changer| {
        if let Part::Debate(transcript) = part {
            changer.meet(transcript)
        }
    });
    assert_eq!([of_seal, of_debate].concat(), [""; 0]);
}

#[test]
fn every_field_of_the_ledgers_events_is_checked() {
    let unnoticed = sweep(&SLASHED, |part, changer| {
        if let Part::Entry(entry) = part {
            changer.meet(&mut entry.events)
        }
    });
    assert_eq!(unnoticed, [""; 0]);
}

/// The fields, with `*` for any index, whose change still gives VERIFIED.
fn sweep(honest: &Honest, offer: impl Fn(Part, &mut Changer)) -> Vec<String> {
    let mut changer = Changer::default();
    let mut unnoticed = Vec::new();
    // What the forger writes when a change leaves a run with no vote.
    let unchanged = forge(honest, |_| {});
    loop {
        let file = forge(honest, |part| offer(part, &mut changer));
        let report = honest.audit(&file);
        match changer.changed.take() {
            Some(field) if report.status == Status::Verified && file != unchanged => {
                unnoticed.push(field)
            }
            Some(_) => {}
            None => break report.verifies(),
        }
    }
    assert!(changer.done.len() > 5, "the record was never offered");
    let untried: Vec<_> = changer.unchangeable.difference(&changer.done).collect();
    assert_eq!(
        untried, [""; 0],
        "no other value of these is readable, so add one to `alternatives`"
    );
    unnoticed
}

/// Changes one field in each forgery, and no field twice.
#[derive(Default)]
struct Changer {
    done: BTreeSet<String>,
    /// Those for which some record admitted none of the alternatives.
    unchangeable: BTreeSet<String>,
    changed: Option<String>,
}

impl Changer {
    fn meet<T: Serialize + DeserializeOwned>(&mut self, record: &mut T) {
        if self.changed.is_some() {
            return;
        }
        let json = serde_json::to_value(&*record).unwrap();
        let mut fields = BTreeMap::new();
        list(&json, "", "", &mut fields);
        for (field, pointer) in fields {
            if self.done.contains(&field) {
                continue;
            }
            let values = alternatives(json.pointer(&pointer).unwrap());
            let edits = values.into_iter().map(|value| (pointer.as_str(), value));
            let readable =
                edits.chain(other_variant(&json, &pointer)).find_map(|(pointer, value)| {
                    let mut json = json.clone();
                    *json.pointer_mut(pointer).filter(|held| **held != value)? = value.clone();
                    T::deserialize(&json)
                        .ok()
                        .filter(|read| serde_json::to_value(read).unwrap() == json)
                });
            if let Some(changed) = readable {
                self.done.insert(field.clone());
                (*record, self.changed) = (changed, Some(field));
                return;
            }
            self.unchangeable.insert(field);
        }
    }
}

/// A pointer to the last instance of each field.
fn list(json: &Value, field: &str, pointer: &str, fields: &mut BTreeMap<String, String>) {
    match json {
        Value::Object(object) => object.iter().for_each(|(key, value)| {
            list(value, &format!("{field}/{key}"), &format!("{pointer}/{key}"), fields)
        }),
        Value::Array(items) if !items.is_empty() => items.iter().zip(0..).for_each(|(value, n)| {
            list(value, &format!("{field}/*"), &format!("{pointer}/{n}"), fields)
        }),
        _ => drop(fields.insert(field.into(), pointer.into())),
    }
}

/// Other values, of which the first that the field's type admits is used.
fn alternatives(value: &Value) -> Vec<Value> {
    const WORDS: &str = "NO YES user assistant challenge support text SUBMITTED DISCOVERED MIXED SKEPTIC SKIPPED TIMEOUT VOIDED SERVED CANCELLED";
    match value {
        Value::Bool(flag) => vec![(!flag).into()],
        Value::Number(number) => {
            let number = number.as_u64().unwrap();
            vec![(number + 1).into(), number.saturating_sub(1).into()]
        }
        Value::String(text) => {
            let stem = &text[..text.floor_char_boundary(text.len().saturating_sub(1))];
            let respelled = [format!("{stem}0"), format!("{stem}1")];
            respelled.into_iter().chain(WORDS.split(' ').map(Into::into)).map(Into::into).collect()
        }
        Value::Array(_) => samples().into_iter().map(|sample| json!([sample])).collect(),
        _ => samples(),
    }
}

/// Values for a field that is null, or for a list that is empty.
fn samples() -> Vec<Value> {
    let (url, hash) = ("https://added.example/", Hash::of("added"));
    vec![
        json!(1),
        json!("added"),
        json!(hash),
        json!(Ladder::STANDARD),
        json!({ "seat": 1, "text": "Why?" }),
        json!({ "url": url, "reason": "added" }),
        json!({ "staker": hash, "amount": 1 }),
        json!({ "evidenceId": hash, "url": url, "quote": "added", "found": true }),
    ]
}

/// A step's tag cannot change alone, so its whole action or result becomes that of another step.
fn other_variant<'a>(json: &Value, pointer: &'a str) -> Option<(&'a str, Value)> {
    let (object, tag) = pointer.rsplit_once('/')?;
    let (step, part) = object.rsplit_once('/')?;
    let steps = json.pointer(step.rsplit_once('/')?.0)?.as_array()?;
    let other = steps.iter().find(|other| Some(&other[part][tag]) != json.pointer(pointer))?;
    Some((object, other[part].clone()))
}
