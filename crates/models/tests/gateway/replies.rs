//! Awkward replies, from the wire to the ballot.

use std::sync::Arc;

use openverdict_models::gateway::HttpResponse;
use openverdict_protocol::juror::{Bundle, Call, Ending, Seen};
use openverdict_protocol::vote::Outcome;
use serde_json::{Value, json};

use crate::court::{Court, SUPPORTING, scripted_answer, scripted_research};
use crate::fixtures::*;
use crate::scripted::ScriptedHost;

#[tokio::test(start_paused = true)]
async fn a_juror_who_follows_the_prompts_plan_votes_under_the_manifests_cap() {
    let host = ScriptedHost::new(scripted_research("YES", &SUPPORTING).map(saying));
    let gateway = host.gateway(pin_with(BASE_URL, |hosted| hosted.max_output_tokens = Some(9_000)));
    let bundle = voted(Court::new(host.clock.clone()).research(&gateway).await);

    assert_eq!(bundle.validated_output.outcome, Outcome::Yes);
    assert_eq!(host.bodies().len(), 5);
    assert!(host.bodies().iter().all(|body| body["max_tokens"] == 9_000));
    assert_eq!(host.bodies()[4]["messages"], json!(bundle.request.messages));
}

#[tokio::test(start_paused = true)]
async fn reasoning_is_never_the_ballot_and_stays_on_the_record() {
    let draft = scripted_answer("NO", &[]);
    let content = format!("<think>perhaps {draft}</think>\n```json\n{}\n```", unsure());
    let host = ScriptedHost::new([saying(&content)]);
    let bundle = voted(research(&host).await);
    assert_eq!(bundle.validated_output.outcome, Outcome::Unsure);
    assert_eq!(first_body(&bundle), completion(&content).to_string());
}

#[tokio::test(start_paused = true)]
async fn a_truncated_reply_is_no_vote_and_is_named_as_such() {
    for content in [Value::Null, "".into(), "{".into(), unsure().to_string().into()] {
        let mut body = completion_with("/choices/0/message/content", content);
        body["choices"][0]["finish_reason"] = "length".into();
        let ending = research(&ScriptedHost::new([response(200, body)])).await;
        let Ending::Failed(record) = ending else { panic!("it voted") };
        assert_mentions(&record.failure.message, "cut off at the token limit");
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_left_in_reasoning_content_costs_one_repair_that_any_host_accepts() {
    let message = json!({ "content": null, "reasoning_content": unsure().to_string() });
    let thought = response(200, completion_with("/choices/0/message", message));
    let host = ScriptedHost::new([thought, saying(unsure())]);
    assert_eq!(turns(&voted(research(&host).await)), 2);

    let repair = &host.bodies()[1]["messages"];
    assert_mentions(repair[3]["content"].as_str().unwrap(), "the reply is empty");
    // Kimi's own API refuses a conversation with an empty turn.
    assert_ne!(repair[2]["content"].as_str().unwrap().trim(), "");
}

#[tokio::test(start_paused = true)]
async fn an_error_inside_http_200_costs_no_turn() {
    let limited = response(200, json!({ "choices": null, "error": { "code": 429 } }));
    let bundle = voted(research(&ScriptedHost::new([limited, saying(unsure())])).await);
    assert_eq!((turns(&bundle), bundle.audit.attempt), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn half_an_emoji_is_kept_and_costs_one_repair() {
    let body = completion("HALF").to_string().replace("HALF", r"\ud83d");
    let host = ScriptedHost::new([response(200, &body), saying(unsure())]);
    let bundle = voted(research(&host).await);
    assert_eq!((turns(&bundle), first_body(&bundle)), (2, body.as_str()));
}

pub(crate) fn saying(content: impl ToString) -> HttpResponse {
    response(200, completion(&content.to_string()))
}

/// Guided, so that its first reply can be its answer.
async fn research(host: &Arc<ScriptedHost>) -> Ending {
    let pin = pin_with(BASE_URL, |hosted| hosted.guided = true);
    Court::new(host.clock.clone()).research(&host.gateway(pin)).await
}

#[track_caller]
pub(crate) fn voted(ending: Ending) -> Box<Bundle> {
    match ending {
        Ending::Voted(bundle) => bundle,
        Ending::Failed(record) => panic!("no vote: {:?}", record.failure),
    }
}

fn unsure() -> Value {
    scripted_answer("UNSURE", &[])
}

fn calls(bundle: &Bundle) -> impl Iterator<Item = &Call> {
    bundle
        .observations
        .iter()
        .filter_map(|it| if let Seen::Reply(call) = &it.seen { Some(call) } else { None })
}

fn turns(bundle: &Bundle) -> usize {
    calls(bundle).count()
}

fn first_body(bundle: &Bundle) -> &str {
    body_of(calls(bundle).next().unwrap())
}
