use openverdict_models::Model;

use crate::fixtures::*;
use crate::scripted::{ScriptedHost, Step, after};

#[tokio::test(start_paused = true)]
async fn a_probe_is_as_large_as_a_jurors_prompt_and_has_its_settings() {
    let host = ScriptedHost::new([after(1, ok())]);
    let gateway = host.gateway(pin_with(BASE_URL, |hosted| hosted.temperature_milli = 1_000));
    assert_eq!([gateway.probe(None).await, gateway.probe(None).await], [Ok(()), Ok(())]);

    let [first, second] = &host.bodies()[..] else { panic!("not one request a probe") };
    let prompt = first["messages"][1]["content"].as_str().unwrap();
    let (words, stops) = (prompt.split_whitespace().count(), prompt.matches('.').count());
    assert!(words + stops > 7_500);
    assert_eq!((&first["temperature"], &first["max_tokens"]), (&1.0.into(), &4_096.into()));
    assert_eq!(first["response_format"]["type"], "json_object");
    assert_ne!(first["messages"][0], second["messages"][0], "a cache could answer the second");
}

#[tokio::test(start_paused = true)]
async fn a_probe_is_one_try_and_says_why_it_failed() {
    for (step, reason) in [
        (Step::Hang, "no answer in 60 s"),
        (response(429, "saturated").into(), "HTTP 429: saturated"),
        (response(400, "temperature must be 1").into(), "change `temperature`"),
        (response(200, completion_with("/model", "acme/Other")).into(), "acme/Other answered"),
    ] {
        let host = ScriptedHost::new([step, ok().into()]);
        assert_mentions(&host.gateway(pin(BASE_URL)).probe(None).await.unwrap_err(), reason);
        assert_eq!(host.requests().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_that_thinks_past_the_probes_cap_is_up() {
    let mut body = completion_with("/choices/0/message/content", ());
    body["choices"][0]["finish_reason"] = "length".into();
    let host = ScriptedHost::new([response(200, body)]);
    assert_eq!(host.gateway(pin(BASE_URL)).probe(None).await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn ollama_is_caught_cutting_a_prompt_to_fit_its_context() {
    let probe = async |prompt_tokens: u32| {
        let mut body = completion_with("/usage/prompt_tokens", prompt_tokens);
        body["system_fingerprint"] = "fp_ollama".into();
        ScriptedHost::new([response(200, body)]).gateway(pin(BASE_URL)).probe(None).await
    };
    assert_mentions(&probe(4_096).await.unwrap_err(), "OLLAMA_CONTEXT_LENGTH");
    assert_eq!([probe(8_040).await, probe(0).await], [Ok(()), Ok(())]);
}

#[tokio::test(start_paused = true)]
async fn a_probe_waits_out_a_rate_limit_that_names_its_end() {
    let limited = with_headers(response(429, "slow down"), &[("retry-after", "20")]);
    let host = ScriptedHost::new([limited, ok()]);
    assert_eq!(host.gateway(pin(BASE_URL)).probe(None).await, Ok(()));
    assert_eq!(host.arrivals_ms(), [0, 20_000]);
}
