//! What models and their hosts really send.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use openverdict_engine::Engine;
use openverdict_models::gateway::{Gateway, Hosts, HttpResponse};
use openverdict_protocol::{
    juror::{
        Answer, Backend, Bundle, Call, Ending, Failure, FailureStatus, Seen, Speaker, StepResult,
    },
    vote::Outcome::Yes,
};
use openverdict_trials::*;
use serde_json::{Value, json};

const ANSWER_TURN: usize = 4;

/// The runs of a jury whose seats each meet one of `oddities`, once, when they are due to answer.
async fn runs_after(oddities: [fn(&str) -> Line; 5]) -> Vec<Bundle> {
    let unused = Mutex::new(oddities.map(Some));
    let jury = ScriptedJury::new(move |cue| {
        let oddity = unused.lock().unwrap()[cue.seat].take_if(|_| cue.turn == ANSWER_TURN);
        oddity.map_or(Line::Vote(Yes), |oddity| oddity(&cue.model))
    });
    let trial = Court::new().hear(&jury).await;
    assert_eq!((trial.voids(), trial.votes()), (vec![], vec![vec![Yes; 5]]));
    trial.assert_verified().seats().map(|seat| seat.bundle().unwrap().clone()).collect()
}

/// The failure of a seat whose every call in the first attempt meets `fault`.
async fn failure_after(fault: fn(&str) -> Line) -> (Failure, usize) {
    let jury = ScriptedJury::new(move |cue| match (cue.task, cue.attempt, cue.seat) {
        (Task::Research, 1, 0) => fault(&cue.model),
        _ => Line::Vote(Yes),
    });
    let mut case = Court::new().hear(&jury).await.assert_verified();
    let Some(Ending::Failed(record)) = case.attempts[0].rounds[0].remove(0).ending else {
        panic!("the seat did not fail")
    };
    let calls = jury.calls().iter().filter(|cue| (cue.attempt, cue.seat) == (1, 0)).count();
    (record.failure, calls)
}

fn choice(model: &str, finish_reason: &str, message: Value) -> Line {
    let mut body = completion(model, "");
    body["choices"][0] = json!({ "finish_reason": finish_reason, "message": message });
    Line::http(200, body.to_string())
}

fn rate_limit(header: &str, value: &str) -> Line {
    let headers = vec![(header.into(), value.into())];
    Line::Respond(HttpResponse { status: 429, headers, body: Vec::new() })
}

fn unsure() -> String {
    let output = json!({
        "outcome": "UNSURE", "confidenceBps": 1, "evidenceFor": [], "evidenceAgainst": [],
        "unsupportedClaims": [], "decisiveEvidence": [], "reasoning": "A draft.", "citations": [],
        "publicReasoningTrace":
            [{ "check": "None", "evidenceIds": [], "assessment": "MIXED", "finding": "None" }],
    });
    json!({ "action": "answer", "output": output }).to_string()
}

fn repairs(run: &Bundle) -> Vec<String> {
    let steps = run.transcript.iter().flat_map(|transcript| &transcript.steps);
    let errors = steps.filter_map(|step| match &step.result {
        StepResult::Error { errors, .. } => Some(errors.join("; ")),
        _ => None,
    });
    errors.collect()
}

fn answer_call(run: &Bundle) -> &Call {
    let mut calls = run.observations.iter().filter_map(|observation| match &observation.seen {
        Seen::Reply(call) => Some(call),
        _ => None,
    });
    calls.nth(ANSWER_TURN).unwrap()
}

fn raw_answer(run: &Bundle) -> &str {
    let Answer::Completion(body) = &answer_call(run).answer else { panic!("no completion") };
    body
}

#[tokio::test(start_paused = true)]
async fn reasoning_is_never_a_ballot() {
    let runs = runs_after([
        |_| Line::edited(Yes, |real| format!("<think>{}</think>\n```json\n{real}\n```", unsure())),
        |_| Line::edited(Yes, |real| format!("{}</think>{real}", unsure())),
        |_| Line::edited(Yes, |real| format!("{real}\n<THINKING>or {}", unsure())),
        |_| Line::Say(format!("◁think▷{}◁/think▷", unsure())),
        |model| {
            let thought = json!({ "type": "thinking", "text": unsure() });
            let content = json!([{ "type": "text", "text": "Wait." }, thought]);
            choice(model, "stop", json!({ "content": content }))
        },
    ])
    .await;
    assert_eq!(runs.iter().map(|run| repairs(run).len()).collect::<Vec<_>>(), [0, 0, 0, 1, 1]);
    assert!(runs.iter().all(|run| raw_answer(run).contains("A draft.")));
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_was_cut_off_is_no_vote() {
    let runs = runs_after([
        |model| choice(model, "length", json!({ "content": null })),
        |model| choice(model, "length", json!({ "content": "" })),
        |model| choice(model, "length", json!({ "content": "{" })),
        |model| choice(model, "length", json!({ "content": unsure() })),
        |_| Line::Say(unsure().trim_end_matches('}').into()),
    ])
    .await;
    for run in &runs[..4] {
        assert_eq!(repairs(run), ["the reply was cut off at the token limit"]);
    }
    assert_eq!(repairs(&runs[4]), ["the reply holds no valid JSON object"]);

    let (failure, calls) = failure_after(|model| choice(model, "length", json!({}))).await;
    assert!(failure.message.contains("cut off at the token limit"), "{failure:?}");
    assert_eq!(calls, 3);
}

#[tokio::test(start_paused = true)]
async fn an_empty_or_broken_reply_costs_one_repair() {
    let runs = runs_after([
        |model| choice(model, "stop", json!({ "content": null, "reasoning_content": unsure() })),
        |_| Line::Say(" \n".into()),
        |model| Line::http(200, completion(model, "HALF").to_string().replace("HALF", r"\ud83d")),
        |_| Line::Say(unsure().replace("A draft.", r"\ud83d")),
        |_| Line::Say(unsure().replace(r#""outcome":"#, r#""outcome":"NO","outcome":"#)),
    ])
    .await;
    let expected = [
        "the reply is empty",
        "the reply is empty",
        "the reply holds half of a surrogate pair",
        "the reply holds no valid JSON object",
        "a key appears twice",
    ];
    assert_eq!(runs.iter().flat_map(repairs).collect::<Vec<_>>(), expected);
    assert!(raw_answer(&runs[2]).contains(r#""\ud83d""#));
    // Some hosts refuse a conversation that holds a blank message, which would end the repair.
    let messages = runs.iter().flat_map(|run| &run.request.messages);
    let mut replies = messages.filter(|message| message.role == Speaker::Assistant);
    assert!(replies.all(|reply| !reply.content.trim().is_empty()));
}

#[tokio::test(start_paused = true)]
async fn a_hosts_passing_trouble_costs_a_try_and_no_repair() {
    let runs = runs_after([
        |_| Line::http(200, r#"{"choices":null,"error":{"code":429}}"#),
        |_| rate_limit("Retry-After", "40"),
        |_| rate_limit("Retry-After", "Fri, 15 Jan 2027 08:00:40 GMT"),
        |_| Line::Disconnect,
        |_| Line::Hang,
    ])
    .await;
    for run in &runs {
        assert_eq!((repairs(run).len(), answer_call(run).other_tries.len()), (0, 1));
    }
    for run in &runs[1..3] {
        let waited = Duration::from_millis(run.audit.completed_at_ms - run.audit.requested_at_ms);
        assert_eq!(waited.as_secs_f64().round(), 40.0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_passes_the_deadline_fails_at_once() {
    let (failure, calls) = failure_after(|_| rate_limit("retry-after", "3600")).await;
    assert_eq!((failure.status, calls), (FailureStatus::ProviderError, 1));
}

#[tokio::test(start_paused = true)]
async fn a_refused_setting_is_named_and_not_changed() {
    let refuse = |_: &str| Line::http(400, r#"{"error":{"message":"invalid temperature"}}"#);
    let (failure, calls) = failure_after(refuse).await;
    assert!(failure.message.contains("`temperature`"), "{failure:?}");
    assert_eq!(calls, 1);
}

#[tokio::test(start_paused = true)]
async fn only_the_case_of_the_served_models_name_may_differ() {
    let shout = |model: &str| Line::http(200, completion(&model.to_uppercase(), "{}").to_string());
    assert_eq!(failure_after(shout).await.0.status, FailureStatus::InvalidSchema);
    let swap =
        |model: &str| Line::http(200, completion(&format!("{model}-flash"), "{}").to_string());
    let (failure, _) = failure_after(swap).await;
    assert_eq!(failure.status, FailureStatus::ProviderError);
    assert!(failure.message.contains("-flash answered"), "{failure:?}");
}

#[tokio::test(start_paused = true)]
async fn a_token_cap_belongs_to_one_model() {
    let (court, jury) = (Court::new(), Arc::new(Scenario::Unanimous.jury()));
    let mut pins = scripted_pins("https://scripted.invalid/v1");
    if let Backend::Hosted(hosted) = &mut pins[0].backend {
        hosted.max_output_tokens = Some(32_000);
    }
    let (hosts, clock) = (Hosts::new(8), &court.stores.clock);
    let gateway = |pin| Gateway::with_transport(pin, None, &hosts, clock.clone(), jury.clone());
    let models = pins.into_iter().map(|pin| Arc::new(gateway(pin).unwrap()) as _).collect();
    let sources = Arc::new(court.sources.clone());
    let engine = Engine::new(court.stores.clone(), models, sources).unwrap();
    for seat in court.decide(&engine, &submission(STATEMENT)).await.assert_verified().seats() {
        let request = &seat.bundle().unwrap().request;
        assert_eq!(request.max_tokens == 32_000, request.model == SCRIPTED_MODELS[0].0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_storm_of_faults_ends_in_verified_certificates() {
    let tally = Tally::of_storm(1, 0..3).await;
    assert_eq!((tally.certified, tally.verified, tally.search_outages, tally.wrong), (3, 3, 1, 0));
    assert_eq!(tally.requests.len(), 5, "{:?}", tally.requests);
}
