//! Choosing a jury from a host's list of models.

use openverdict_models::gateway::{
    GONKA_BASE_URL, Listed, Price, choose_jury, family, gonka_jury, list_models_with_transport,
};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::scripted::ScriptedHost;

async fn listed(models: Value) -> Vec<Listed> {
    let host = ScriptedHost::new([response(200, json!({ "object": "list", "data": models }))]);
    list_models_with_transport(GONKA_BASE_URL, Some(KEY), &*host).await.unwrap()
}

#[tokio::test]
async fn gonka_seats_the_specifications_families_while_it_has_them() {
    let all = [
        "zai-org/GLM-5.3-Flash",
        "MiniMaxAI/MiniMax-M2.7",
        "deepseek-ai/DeepSeek-V4-Flash-0731",
        "openai/gpt-oss-120b",
        "moonshotai/Kimi-K2.6",
    ];
    let first =
        async |count| listed(all[..count].iter().map(|id| json!({ "id": id })).collect()).await;
    let (with_kimi, without) = (first(5).await, first(3).await);
    let (old, new) = (gonka_jury(&with_kimi, &[]), gonka_jury(&without, &[]));
    assert_eq!(
        (&old[..], &new[..]),
        (&[all[2], all[4], all[1]][..], &[all[2], all[1], all[0]][..])
    );
    assert_eq!(gonka_jury(&without, &old), new, "a model is gone");
    assert_eq!(gonka_jury(&with_kimi, &new), new, "a model has come");
    assert_eq!(gonka_jury(&[], &old), old, "the list cannot be had");
}

#[tokio::test]
async fn of_a_family_the_newest_fit_chat_model_is_taken_with_its_price() {
    let model = |id, created, output: &str, parameter| {
        json!({ "id": id, "created": created, "supported_parameters": [parameter],
                "pricing": { "prompt": "0.000003", "completion": output } })
    };
    let listed = listed(json!([
        model("a/claude-old", 1, "0.000015", "structured_outputs"),
        model("a/claude-fit", 2, "0.000015", "structured_outputs"),
        model("a/claude-dear", 3, "0.000075", "structured_outputs"),
        model("a/claude-loose", 4, "0.000001", "tools"),
        model("a/claude-fit:free", 5, "0", "structured_outputs"),
        model("a/claude-embedding", 6, "0", "structured_outputs"),
        model("a/auto", 7, "-1", "structured_outputs"),
    ]))
    .await;
    let [(chosen, "claude")] = choose_jury(&listed, &[])[..] else { panic!("not one model") };
    assert_eq!(
        (&*chosen.id, chosen.price),
        ("a/claude-fit", Some(Price { input: 3.0, output: 15.0 }))
    );
}

#[test]
fn a_family_is_read_from_a_name_as_each_host_writes_it() {
    let names = [
        "llama3.3:70b",
        "/srv/llama/SmolLM3-3B.Q4_0.gguf",
        "deepseek-r1-distill-qwen-7b",
        "dolphin",
    ];
    assert_eq!(names.map(family), [Some("llama"), Some("smollm"), Some("deepseek"), None]);
}

#[tokio::test]
async fn a_refusal_to_list_does_not_repeat_the_key() {
    let host = ScriptedHost::new([response(401, format!("bad key {KEY}"))]);
    let error =
        list_models_with_transport(BASE_URL, Some(KEY), &*host).await.unwrap_err().to_string();
    assert!(error.contains("HTTP 401") && !error.contains(KEY), "{error}");
}
