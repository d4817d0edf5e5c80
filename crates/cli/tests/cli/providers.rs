//! A first claim at a mock of each provider, with its rate limit on. The mocks follow the providers'
//! docs, source and publicly recorded errors, and their jurors are scripted.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use openverdict_protocol::{juror::Message, vote::Outcome};
use openverdict_trials::{Scenario, completion, scripted_reply};
use serde_json::{Value, json};

use crate::sandbox::{CLAIM, Sandbox, site};

/// A request, and how many came before it.
struct Asked {
    number: usize,
    uri: Uri,
    headers: HeaderMap,
    body: Value,
}

/// Returns the origin.
fn mock(answer: impl Fn(&Asked) -> Response + Send + Sync + 'static) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let (answer, count) = (Arc::new(answer), Arc::new(Mutex::new(0..)));
    let routes = Router::new().fallback(async move |uri, headers, body: Bytes| {
        let number = count.lock().unwrap().next().unwrap();
        answer(&Asked {
            number,
            uri,
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    });
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        })
    });
    origin
}

fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

fn refuse(message: &str) -> Response {
    reply(400, json!({ "error": { "message": message, "type": "invalid_request_error" } }))
}

fn limited(header: &'static str, value: &str) -> Response {
    ([(header, value)], reply(429, json!({ "error": { "message": "Rate limit reached" } })))
        .into_response()
}

impl Asked {
    /// The limit is met in a handshake, and again among the jurors' calls.
    fn is_over_limit(&self) -> bool {
        self.number % 16 == 1
    }

    fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    fn has(&self, key: &str) -> bool {
        self.body.get(key).is_some()
    }

    fn format(&self) -> &str {
        self.body["response_format"]["type"].as_str().unwrap_or_default()
    }

    fn schema(&self) -> &Value {
        &self.body["response_format"]["json_schema"]["schema"]
    }

    /// Whether this is a seat's first try at its answer.
    fn is_answer(&self) -> bool {
        self.body["messages"].as_array().unwrap().len() == 10
    }

    fn completion(&self, served_as: &str) -> Value {
        let messages: Vec<Message> = serde_json::from_value(self.body["messages"].clone()).unwrap();
        completion(served_as, &scripted_reply(&messages, Outcome::Yes))
    }
}

/// The rules of OpenAI's strict mode.
fn is_strict(schema: &Value) -> bool {
    match (schema["properties"].as_object(), schema["anyOf"].as_array()) {
        (Some(properties), _) => {
            schema["additionalProperties"] == false
                && schema["required"].as_array().unwrap().len() == properties.len()
                && properties.values().all(is_strict)
        }
        (_, Some(choices)) => choices.iter().all(is_strict),
        _ => schema["enum"] != json!([]) && schema.get("items").is_none_or(is_strict),
    }
}

/// Three plain entries at `origin`.
fn sandbox_at(origin: &str, ids: [&str; 3]) -> Sandbox {
    let sandbox = Sandbox::bare();
    let table = |(family, id)| {
        format!("[[model]]\nid = {id:?}\nfamily = \"f{family}\"\nbase_url = \"{origin}/v1\"\n")
    };
    sandbox.write("home/openverdict.toml", ids.iter().enumerate().map(table).collect::<String>());
    sandbox
}

/// Returns what it said on the way.
#[track_caller]
fn decides_at_once(sandbox: &Sandbox) -> String {
    let ran = sandbox.check(&["--json"]).exits(0);
    assert_eq!(
        (&ran.json()["result"], &ran.json()["attempts"]),
        (&"YES".into(), &1.into()),
        "{ran:?}"
    );
    sandbox.run(&["audit", "case.ovcase"]).exits(0);
    ran.err
}

#[test]
fn openai_wants_another_name_for_the_cap_and_no_temperature_and_answers_under_a_date() {
    let origin = mock(|asked| match () {
        () if asked.is_over_limit() => limited("retry-after-ms", "200"),
        () if asked.has("max_tokens") => refuse(
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        ),
        () if asked.has("temperature") => {
            refuse("Unsupported value: 'temperature' does not support 0 with this model.")
        }
        () if asked.schema()["type"] != "object" || !is_strict(asked.schema()) => {
            reply(404, json!("not a strict schema"))
        }
        () if asked.is_answer() => refuse(
            "Could not finish the message because max_tokens or model output limit was reached.",
        ),
        () => reply(200, asked.completion(&format!("{}-2025-08-07", asked.model()))),
    });
    let sandbox = sandbox_at(&origin, ["gpt-5", "gpt-5-mini", "o3"]);
    assert!(decides_at_once(&sandbox).contains("answers as gpt-5-2025-08-07"));
    assert!(!decides_at_once(&sandbox).contains("answers as"), "it is learnt once");
}

#[test]
fn anthropic_takes_only_a_strict_schema_without_bounds() {
    let origin = mock(|asked| match () {
        () if asked.is_over_limit() => limited("retry-after", "1"),
        () if asked.format() != "json_schema" => {
            refuse("response_format.type: Input should be 'json_schema'")
        }
        () if asked.body["response_format"]["json_schema"]["strict"] != true => {
            refuse("response_format.json_schema.strict: Field required")
        }
        () if asked.schema().to_string().contains("maxItems") => refuse(
            "response_format.json_schema.schema: For 'array' type, property 'maxItems' is not supported",
        ),
        () if asked.has("temperature") => refuse("`temperature` is deprecated for this model."),
        () => reply(200, asked.completion(asked.model())),
    });
    let said = decides_at_once(&sandbox_at(&origin, ["claude-a", "claude-b", "claude-c"]));
    assert!(said.contains("takes a JSON schema; refuses a temperature"), "{said}");
}

#[test]
fn openrouter_is_set_up_from_its_list_and_reorders_a_name() {
    let origin = mock(|asked| {
        let model =
            |id| json!({ "id": id, "pricing": { "prompt": "0.000002", "completion": "0.00001" } });
        match () {
            () if asked.headers["authorization"] != "Bearer sk-or-made-up" => reply(401, json!({})),
            () if asked.uri.path() == "/v1/models" => {
                let ids = [
                    "openrouter/auto",
                    "anthropic/claude-sonnet-4.6",
                    "openai/gpt-5.4",
                    "z-ai/glm-5",
                ];
                reply(200, json!({ "data": ids.map(model) }))
            }
            () if asked.is_over_limit() => {
                let reset = (jiff::Timestamp::now().as_millisecond() + 1_000).to_string();
                ([("x-ratelimit-remaining", "0")], limited("x-ratelimit-reset", &reset))
                    .into_response()
            }
            () => reply(
                200,
                asked.completion(&format!(
                    "{}-20260217",
                    asked.model().replace("sonnet-4.6", "4.6-sonnet")
                )),
            ),
        }
    });
    let sandbox = Sandbox::bare();
    let run = |args: &[&str]| {
        crate::sandbox::Ran::from(
            sandbox.command(args).env("OPENROUTER_API_KEY", "sk-or-made-up").output().unwrap(),
        )
    };
    run(&["init", "--provider", "openrouter", "--base-url", &format!("{origin}/v1")])
        .exits(0)
        .prints(&["anthropic/claude-sonnet-4.6, openai/gpt-5.4, z-ai/glm-5"]);
    let estimate = run(&["check", CLAIM, "--estimate", "--json"]).exits(0).json();
    let first = &estimate["firstRound"];
    let tokens = |key: &str| first[key].as_f64().unwrap();
    let cost = (tokens("promptTokens") * 2.0 + tokens("completionTokens") * 10.0) / 1e6;
    assert!(
        first["calls"] == 25 && first["seconds"].is_u64() && (tokens("cost") - cost).abs() < 1e-6,
        "{estimate}"
    );
    assert!(sandbox.claims().is_empty());
    run(&["check", CLAIM, "--corpus", crate::sandbox::EXAMPLE]).exits(0).prints(&["YES: "]);
}

#[test]
fn groq_takes_no_schema_and_withholds_a_cut_reply() {
    let origin = mock(|asked| match () {
        () if asked.is_over_limit() => limited("retry-after", "1"),
        () if asked.format() == "json_schema" => {
            refuse("This model does not support response format `json_schema`.")
        }
        () if asked.is_answer() => reply(
            400,
            json!({ "error": {
            "message": "Failed to generate JSON.", "code": "json_validate_failed", "failed_generation": "{\"outcome\":\"NO\"" } }),
        ),
        () => reply(200, asked.completion(asked.model())),
    });
    assert!(
        decides_at_once(&sandbox_at(&origin, ["a", "b", "c"])).contains("JSON mode, but no schema")
    );
}

#[test]
fn gemini_lists_its_errors_and_may_send_no_message() {
    let origin = mock(|asked| {
        let name = asked.model().trim_start_matches("models/");
        match () {
            () if asked.is_over_limit() => reply(
                429,
                json!([{ "error": { "code": 429, "message": "Quota", "details": [{ "retryDelay": "1s" }] } }]),
            ),
            () if asked.is_answer() => reply(
                200,
                json!({ "model": name, "choices": [{ "finish_reason": "content_filter: RECITATION" }] }),
            ),
            () => reply(200, asked.completion(name)),
        }
    });
    decides_at_once(&sandbox_at(&origin, ["models/gemini-a", "models/gemini-b", "gemini-c"]));
}

/// With a context of 4,096 tokens, of four characters each.
fn ollama() -> String {
    let ids = ["granite3.3:2b", "nomic-embed-text:latest", "qwen3:4b", "llama3.2:latest"];
    mock(move |asked| match asked.uri.path() {
        "/v1/models" => reply(200, json!({ "data": ids.map(|id| json!({ "id": id })) })),
        "/api/ps" => reply(
            200,
            json!({ "models": ids.map(|id| json!({ "name": id, "context_length": 4_096 })) }),
        ),
        _ => {
            let (mut body, tokens) =
                (asked.completion(asked.model()), asked.body["messages"].to_string().len() / 4);
            assert!(tokens < 4_096, "the prompt would be cut");
            (body["system_fingerprint"], body["usage"]["prompt_tokens"]) =
                ("fp_ollama".into(), tokens.into());
            reply(200, body)
        }
    })
}

#[test]
fn ollama_is_set_up_with_guided_seats_that_fit_its_context() {
    let sandbox = Sandbox::bare();
    sandbox
        .run(&["init", "--provider", "ollama", "--base-url", &format!("{}/v1", ollama())])
        .exits(0)
        .prints(&["qwen3:4b, llama3.2:latest, granite3.3:2b"]);
    sandbox.write("claims.jsonl", json!({ "claim": CLAIM, "label": "YES" }).to_string());
    sandbox
        .run(&["doctor", "--live", "--claims", "claims.jsonl", "--corpus", crate::sandbox::EXAMPLE])
        .exits(0)
        .prints(&["qwen3:4b gave a valid ballot on 1 of 1 claim (1 right", "with no hedges"]);
    decides_at_once(&sandbox);
}

#[test]
fn ollamas_default_context_seats_no_juror_who_does_its_own_research() {
    let sandbox = sandbox_at(&ollama(), ["granite3.3:2b", "qwen3:4b", "llama3.2"]);
    sandbox.check(&[]).exits(3).notes(&["context of 4096 tokens", "OLLAMA_CONTEXT_LENGTH"]);
    assert!(sandbox.claims().is_empty());
}

#[test]
fn doctor_live_fails_for_a_model_that_does_not_vote() {
    let origin = mock(|asked| match asked.uri.path() {
        "/search" => reply(200, json!({ "results": [] })),
        _ if asked.model() == "mute" => reply(200, completion("mute", "I would rather not.")),
        _ => reply(200, asked.completion(asked.model())),
    });
    let sandbox = sandbox_at(&origin, ["a", "b", "mute"]);
    let models = std::fs::read_to_string(sandbox.path("home/openverdict.toml")).unwrap();
    sandbox.write(
        "home/openverdict.toml",
        format!("{models}[search]\nprovider = \"searxng\"\nbase_url = {origin:?}"),
    );
    sandbox.run(&["doctor", "--live", "--model", "a"]).exits(0);
    sandbox
        .run(&["doctor", "--live"])
        .exits(1)
        .prints(&["MEND  vote: mute gave a valid ballot on 0 of 1", "guided"]);
}

/// A search service's response, given the URL of its one page.
type Search = fn(&Asked, &str) -> Response;

/// A claim on the web, whose one page `search` is told of.
fn on_the_web(provider: &str, search: Search) -> (Sandbox, crate::sandbox::Ran) {
    let page = site(|_| Some(("text/html", format!("<p>{CLAIM}").into_bytes())));
    let origin = mock(move |asked| search(asked, &page));
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    sandbox.configure(&format!("[crawler]\nallow = [\"127.0.0.1\"]\n[search]\nprovider = {provider:?}\nbase_url = {origin:?}"));
    let ran = sandbox.run(&["check", CLAIM, "--min-sites", "1", "--json"]);
    (sandbox, ran)
}

#[test]
fn each_search_gives_a_verdict_at_the_first_attempt_through_its_rate_limit() {
    let wikipedia = |asked: &Asked, _: &str| match asked.uri.path() {
        "/wiki/Bridge" => axum::response::Html(format!("<p>{CLAIM}")).into_response(),
        _ if asked.number == 1 => limited("retry-after", "1"),
        _ => reply(200, json!({ "query": { "search": [{ "title": "Bridge" }] } })),
    };
    let firecrawl = |asked: &Asked, page: &str| match asked.uri.path() {
        "/v2/team/credit-usage" => reply(200, json!({ "data": { "remainingCredits": 4 } })),
        _ if asked.number == 1 => reply(429, json!({ "success": false })),
        _ if asked.number > 3 => reply(402, json!({ "success": false })),
        _ => reply(200, json!({ "data": { "web": [{ "url": page }] } })),
    };
    let searxng = |asked: &Asked, page: &str| {
        let has = |name, part| {
            asked
                .headers
                .get(name)
                .is_some_and(|it: &axum::http::HeaderValue| it.to_str().unwrap().contains(part))
        };
        match has("accept-language", "")
            && has("accept-encoding", "gzip")
            && has("accept", "*/*")
            && asked.number < 4
        {
            true => reply(200, json!({ "results": [{ "url": page }] })),
            false => reply(403, json!("Too Many Requests")),
        }
    };
    let all: [(_, Search); 3] =
        [("wikipedia", wikipedia), ("firecrawl", firecrawl), ("searxng", searxng)];
    for (provider, search) in all {
        let verdict = on_the_web(provider, search).1.exits(0).json();
        assert_eq!(
            (&verdict["result"], &verdict["attempts"]),
            (&"YES".into(), &1.into()),
            "{provider}"
        );
    }
}

#[test]
fn a_search_that_passes_its_probe_and_then_wants_payment_gets_no_certificate() {
    let (_desk, ran) = on_the_web("firecrawl", |asked, _| match asked.uri.path() {
        "/v2/search" => reply(402, json!({ "success": false })),
        _ => reply(200, json!({ "data": { "remainingCredits": 1 } })),
    });
    assert!(ran.exits(3).notes(&["out of credits"]).json()["result"].is_null());
}
