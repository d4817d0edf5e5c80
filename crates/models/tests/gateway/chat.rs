//! What a chat model is shown and offered, and what is made of its ballot.

use openverdict_protocol::juror::{Bundle, Ending, TEMPLATE};
use openverdict_protocol::vote::Outcome;
use serde_json::{Value, json};

use crate::court::{CHALLENGING, Court, STATEMENT, SUPPORTING, scripted_research};
use crate::fixtures::*;
use crate::replies::{saying, voted};
use crate::scripted::ScriptedHost;

const COPIED: &str = "Two sources put the Arlen dam on the Mere. That is what the statement says.";

/// How the run ended, and each request's body.
async fn run(guided: bool, replies: impl IntoIterator<Item = Value>) -> (Ending, Vec<Value>) {
    let host = ScriptedHost::new(replies.into_iter().map(saying));
    let pin = pin_with(BASE_URL, |hosted| hosted.guided = guided);
    let (mut court, pinned) = (Court::new(host.clock.clone()), pin.accepting(Some(accepts())));
    (court.research_as(&pinned, &host.gateway(pin)).await, host.bodies())
}

/// The bundle of a seat that researches by the plan, and then gives these answers.
async fn answering(answers: &[Value]) -> Box<Bundle> {
    let steps = scripted_research("YES", &SUPPORTING).into_iter().take(4);
    voted(run(false, steps.chain(answers.iter().cloned())).await.0)
}

fn ballot(outcome: &str, evidence: &[(&str, &str)]) -> Value {
    let evidence: Vec<_> =
        evidence.iter().map(|(id, it)| json!({ "id": id, "assessment": it })).collect();
    json!({ "action": "answer", "reasoning": "The years agree.", "evidence": evidence,
            "counterEvidenceSummary": "One page has 1999.", "outcome": outcome, "confidenceBps": 9000 })
}

fn yes() -> Value {
    ballot("YES", &[("p1.1", "SUPPORTS"), ("p2.1", "SUPPORTS")])
}

fn with(mut ballot: Value, key: &str, value: Value) -> Value {
    ballot[key] = value;
    ballot
}

fn schema(body: &Value) -> &Value {
    &body["response_format"]["json_schema"]["schema"]["properties"]
}

/// The properties of the action, if it is offered.
fn offer<'a>(body: &'a Value, action: &str) -> Option<&'a Value> {
    let step = &schema(body)["step"];
    let all = step["anyOf"].as_array().map_or(std::slice::from_ref(step), Vec::as_slice);
    all.iter().map(|it| &it["properties"]).find(|it| it["action"]["enum"] == json!([action]))
}

#[tokio::test(start_paused = true)]
async fn each_turn_offers_only_what_is_legal_and_leads_to_both_sides() {
    let (ending, bodies) = run(false, scripted_research("YES", &SUPPORTING)).await;
    voted(ending);
    let offers = |body| ["search", "open", "answer"].map(|it| offer(body, it).is_some());
    let expected = [
        [true, false, false],
        [true, true, false],
        [true, false, false],
        [true, true, false],
        [true, false, true],
    ];
    assert_eq!(bodies.iter().map(offers).collect::<Vec<_>>(), expected);
    let intents = |turn: usize| offer(&bodies[turn], "search").unwrap()["intent"]["enum"].clone();
    assert_eq!([intents(0), intents(2)], [json!(["support"]), json!(["challenge"])]);
    let urls = &offer(&bodies[3], "open").unwrap()["urls"]["items"]["enum"];
    assert_eq!(*urls, json!(CHALLENGING.map(|(url, _)| url)));
    let ids =
        &offer(&bodies[4], "answer").unwrap()["evidence"]["items"]["properties"]["id"]["enum"];
    assert_eq!(*ids, json!(["p1.1", "p2.1", "p3.1", "p4.1"]));
}

#[tokio::test(start_paused = true)]
async fn no_message_has_a_hash_and_each_ends_with_the_statement() {
    let bundle = answering(&[with(yes(), "outcome", "MAYBE".into()), yes()]).await;
    for message in bundle.request.messages.iter().skip(1).step_by(2) {
        assert!(
            message.content.ends_with(&format!(r#""statement":"{STATEMENT}"}}"#)),
            "{message:?}"
        );
        assert!(!message.content.contains("0x"), "{message:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_named_passage_is_a_found_quote_and_one_against_the_vote_counts_for_no_site() {
    let one_sided = ballot("YES", &[("p1.1", "SUPPORTS"), ("p3.1", "CONTRADICTS")]);
    let both =
        ballot("YES", &[("p1.1", "SUPPORTS"), ("p3.1", "CONTRADICTS"), ("p2.1", "SUPPORTS")]);
    let bundle = answering(&[one_sided, json!({ "step": both })]).await;
    let output = &bundle.validated_output;
    let quotes: Vec<_> = output.citations().iter().map(|it| it.quote.as_str()).collect();
    assert_eq!(quotes, SUPPORTING.map(|(_, text)| text));
    assert_eq!((output.evidence_for.len(), output.evidence_against.len()), (2, 1));
    assert_eq!(output.public_reasoning_trace[1].finding, CHALLENGING[0].1);
    assert_eq!((bundle.transcript.unwrap().counts.turns, bundle.mended), (6, vec![]));
}

#[tokio::test(start_paused = true)]
async fn what_does_not_bind_is_mended_and_recorded_at_no_cost() {
    for (key, value) in [
        ("counterEvidenceSummary", json!("long ".repeat(200))),
        ("counterEvidenceSummary", json!(" ")),
        ("reasoning", Value::Null),
        ("publicReasoningTrace", json!([])),
        ("evidenceAgainst", json!(["Nothing speaks against it."])),
        ("decisiveEvidence", json!(["p4"])),
    ] {
        let bundle = answering(&[with(yes(), key, value)]).await;
        assert_eq!(bundle.transcript.unwrap().counts.turns, 5, "{key}");
        assert!(
            matches!(&bundle.mended[..], [only] if only.starts_with(key)),
            "{:?}",
            bundle.mended
        );
        assert_eq!(bundle.validated_output.reasoning.starts_with(TEMPLATE), key == "reasoning");
    }
}

#[tokio::test(start_paused = true)]
async fn what_binds_is_never_mended() {
    for (wrong, advice) in [
        (with(yes(), "outcome", "yes, mostly".into()), "outcome must be one of"),
        (with(yes(), "confidenceBps", Value::Null), "confidenceBps must be a whole number"),
        (with(yes(), "reasoning", COPIED.into()), "copied from an example"),
        (with(yes(), "confidenceBps", 90.into()), "90% is 9000"),
        (with(yes(), "output", json!({ "outcome": "NO" })), "appears twice"),
        (ballot("YES", &[("p1.1", "SUPPORTS"), ("p2.7", "SUPPORTS")]), "evidence[1] must be an id"),
        (
            ballot("NO", &[("p1.1", "SUPPORTS"), ("p2.1", "SUPPORTS")]),
            "NO needs evidence that CONTRADICTS",
        ),
    ] {
        let bundle = answering(&[wrong, yes()]).await;
        assert_mentions(&bundle.request.messages.last().unwrap().content, advice);
    }
}

#[tokio::test(start_paused = true)]
async fn a_guided_seat_reads_once_what_code_found_on_both_sides() {
    let (ending, bodies) = run(true, [yes()]).await;
    let bundle = voted(ending);
    assert_eq!((bundle.validated_output.outcome, bodies.len()), (Outcome::Yes, 1));
    for (_, text) in SUPPORTING.iter().chain(&CHALLENGING[..1]) {
        assert_mentions(&bundle.request.messages[1].content, text);
    }
}

#[tokio::test(start_paused = true)]
async fn a_guided_seat_has_three_calls_and_after_two_unbacked_votes_is_offered_only_unsure() {
    let (ending, bodies) = run(true, [ballot("YES", &[("p1.1", "SUPPORTS")])]).await;
    assert!(matches!(ending, Ending::Failed(_)), "a vote was made up for it");
    let outcomes =
        bodies.iter().map(|body| schema(body)["outcome"]["enum"].as_array().unwrap().len());
    assert_eq!(outcomes.collect::<Vec<_>>(), [3, 3, 1]);
}
