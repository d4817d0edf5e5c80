//! The OpenAPI document: what the routes declare, and the errors that the frame can give for any.

use openverdict_api::schema::{Hex32, Mist};
use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::{error::ErrorBody, routes::routes};

pub(super) const PATH: &str = "/api/openapi.json";

const OF_ANY: &[(&str, &str)] = &[
    ("403", "`host_not_allowed`, or on a write `cross_origin_write`"),
    ("429", "`too_many_at_once`"),
    ("500", "`internal_error`"),
    ("503", "`unavailable`: a store is out of reach or full; `busy`"),
];
const OF_INPUT: &[(&str, &str)] = &[("400", "`validation_error`")];
const OF_A_PATH: &[(&str, &str)] = &[("404", "`route_not_found`: a parameter is empty")];
const OF_A_BODY: &[(&str, &str)] =
    &[("408", "`body_too_slow`"), ("413", "`body_too_large`"), ("415", "`unsupported_media_type`")];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "OpenVerdict",
        description = "Juries of models decide claims, on a record that anyone can audit."
    ),
    components(schemas(ErrorBody, Hex32, Mist))
)]
struct Base;

/// The document that is served at `/api/openapi.json`.
pub fn openapi() -> Value {
    let document = Base::openapi().merge_from(routes().into_openapi());
    let mut document = serde_json::to_value(document).expect("the document is JSON");
    document["components"]["securitySchemes"]["operator"] =
        json!({ "type": "http", "scheme": "bearer" });
    document["paths"][PATH]["get"] = json!({
        "operationId": "openapi",
        "summary": "This document.",
        "responses": { "200": {
            "description": "OpenAPI 3.1",
            "content": { "application/json": { "schema": { "type": "object" } } },
        } },
    });
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (_, operation) in item.as_object_mut().into_iter().flatten() {
            add_errors(path, operation);
        }
    }
    mark_unsigned(&mut document);
    document
}

/// Utoipa calls a `u64` an `int64`, which would deny half of its values.
fn mark_unsigned(value: &mut Value) {
    if value["format"] == "int64" && value["minimum"] == 0 {
        value["format"] = "uint64".into();
        value["maximum"] = value["maximum"].as_u64().unwrap_or(u64::MAX).into();
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(mark_unsigned),
        Value::Array(items) => items.iter_mut().for_each(mark_unsigned),
        _ => {}
    }
}

fn add_errors(path: &str, operation: &mut Value) {
    let has_body = operation.get("requestBody").is_some();
    let has_input = has_body || operation.get("parameters").is_some();
    let groups = [
        (true, OF_ANY),
        (has_input, OF_INPUT),
        (path.contains('{'), OF_A_PATH),
        (has_body, OF_A_BODY),
    ];
    let responses = &mut operation["responses"];
    for (status, text) in groups.into_iter().filter(|(applies, _)| *applies).flat_map(|it| it.1) {
        let description = &mut responses[status]["description"];
        *description = match description.as_str() {
            Some(own) if own.contains(text) => continue,
            Some(own) if !own.is_empty() => format!("{own}; {text}").into(),
            _ => (*text).into(),
        };
    }
    for (status, response) in responses.as_object_mut().into_iter().flatten() {
        if status.as_str() >= "400" && response.get("content").is_none() {
            response["content"]["application/json"]["schema"] =
                json!({ "$ref": "#/components/schemas/Error" });
        }
        if matches!(status.as_str(), "429" | "503") {
            response["headers"]["Retry-After"] =
                json!({ "description": "Seconds to wait", "schema": { "type": "integer" } });
        }
    }
}
