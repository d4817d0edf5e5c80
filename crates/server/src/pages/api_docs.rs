//! The API's reference, from its OpenAPI document.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::{
    Router,
    http::{HeaderMap, header, uri::Authority},
    routing::get,
};
use maud::{Markup, html};
use serde_json::Value;

use super::{
    layout::{Page, stylesheet},
    parts::{grouped, sentence, with_code},
};
use crate::{App, openapi};

static DOCUMENT: LazyLock<Value> = LazyLock::new(openapi);

/// Most readers want these first. Any other tag follows them.
const FIRST_TAGS: [&str; 3] = ["claims", "runs", "agents"];

pub(super) fn routes() -> Router<App> {
    Router::new().route("/docs/api", get(reference)).route("/docs/api/types", get(types))
}

async fn reference(headers: HeaderMap) -> Page {
    let (origin, groups) = (origin(&headers), groups());
    let body = html! {
        h1 { "The API" }
        p.lede { "Everything on this site can be done over HTTP, in JSON. Reading and submitting need no key." }
        nav.row.contents aria-label="On this page" {
            @for ((_, tag), _) in &groups { a href={ "#" (tag) } { (title(tag)) } }
            a href="#errors" { "Errors" }
            a href="/docs/api/types" { "Types" }
            a href="/api/openapi.json" { "OpenAPI document" }
        }
        section.section { h2 { "A first claim" } (first_claim(&origin)) }
        @for ((_, tag), operations) in &groups {
            section.section id=(tag) {
                h2 { (title(tag)) }
                ul.ruled.operations { @for operation in operations { li { (operation.render(&origin)) } } }
            }
        }
        section.section #errors {
            h2 { "Errors" }
            p { "Every error has these fields. A 429 or a 503 also has a " code { "Retry-After" } " header, in seconds." }
            (set_out(named("Error")))
        }
    };
    page("The API", body)
}

async fn types() -> Page {
    let schemas = members(&DOCUMENT["components"]["schemas"]);
    let body = html! {
        p.eyebrow { a href="/docs/api" { "The API" } }
        h1 { "Types" }
        @for (name, definition) in schemas {
            section.section id=(name) { h2 { (name) } (set_out(definition)) }
        }
    };
    page("The API’s types", body)
}

fn page(title: &str, body: Markup) -> Page {
    Page {
        title: title.into(),
        description: "The routes, parameters, answers and errors of this server.".into(),
        head: stylesheet("reference.css"),
        body,
        ..Page::default()
    }
}

fn first_claim(origin: &str) -> Markup {
    html! {
        p { "Submit it. The answer has its " code { "claimId" } "." }
        pre { code { "curl '" (origin) r#"/api/fact-checks' --json '{"claim": "The ferry first sailed in 1921."}'"# } }
        p { "Follow the jury until the stream ends, read the verdict, and fetch the case file to audit." }
        pre { code {
            "curl -N '" (origin) "/api/claims/CLAIM_ID/events'\n"
            "curl '" (origin) "/api/claims/CLAIM_ID/report'\n"
            "curl -OJ '" (origin) "/api/claims/CLAIM_ID/case'"
        } }
    }
}

fn groups() -> BTreeMap<(usize, &'static str), Vec<Operation>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (path, methods) in members(&DOCUMENT["paths"]) {
        for (method, spec) in members(methods) {
            let tag = spec["tags"][0].as_str().unwrap_or("server");
            let rank = FIRST_TAGS.iter().position(|it| *it == tag).unwrap_or(FIRST_TAGS.len());
            groups.entry((rank, tag)).or_default().push(Operation { method, path, spec });
        }
    }
    groups
}

fn title(tag: &str) -> String {
    sentence(tag).trim_end_matches('.').into()
}

/// This server as the reader reached it. It goes into commands, so it holds nothing that a shell reads.
fn origin(headers: &HeaderMap) -> String {
    let is_plain = |host: &&str| {
        host.parse::<Authority>().is_ok()
            && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte))
    };
    let host = headers.get(header::HOST).and_then(|it| it.to_str().ok()).filter(is_plain);
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|it| it == "https");
    format!("http{}://{}", if is_secure { "s" } else { "" }, host.unwrap_or("localhost:8420"))
}

fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn prose(text: &Value) -> Markup {
    with_code(text.as_str().unwrap_or_default())
}

struct Operation {
    method: &'static str,
    path: &'static str,
    spec: &'static Value,
}

impl Operation {
    fn render(&self, origin: &str) -> Markup {
        let spec = self.spec;
        let (answers, errors): (Vec<_>, Vec<_>) =
            members(&spec["responses"]).partition(|(status, _)| *status < "400");
        html! {
            details id=[spec["operationId"].as_str()] {
                summary {
                    code.route { b { (self.method.to_uppercase()) } " " (self.path) } " "
                    span.muted { (prose(&spec["summary"])) }
                }
                @if spec["description"].is_string() { p { (prose(&spec["description"])) } }
                @if self.is_operators() { p { "It needs the operator’s token." } }
                pre { code { (self.command(origin)) } }
                @if spec["parameters"].is_array() {
                    h3 { "Parameters" }
                    dl.fields { @for parameter in items(&spec["parameters"]) { (self::parameter(parameter)) } }
                }
                @if spec["requestBody"].is_object() { h3 { "Request" } (content(&spec["requestBody"])) }
                @for (status, answer) in answers {
                    h3 { "Answer " (status) }
                    (content(answer))
                }
                h3 { "Errors" }
                dl.fields.errors {
                    @for (status, error) in errors { div { dt { (status) } dd { (prose(&error["description"])) } } }
                }
            }
        }
    }

    fn is_operators(&self) -> bool {
        items(&self.spec["security"]).any(|scheme| scheme.get("operator").is_some())
    }

    /// Capitals stand for what the reader fills in.
    fn command(&self, origin: &str) -> String {
        let (mut path, mut query, mut options) = (self.path.to_owned(), Vec::new(), Vec::new());
        for parameter in items(&self.spec["parameters"]).filter(|it| it["required"] == true) {
            let name = parameter["name"].as_str().unwrap_or_default();
            let blank = name.to_uppercase();
            match parameter["in"].as_str() {
                Some("path") => path = path.replace(&format!("{{{name}}}"), &blank),
                Some("query") => query.push(format!("{name}={blank}")),
                _ => options.push(format!("-H '{name}: {blank}'")),
            }
        }
        if self.is_operators() {
            options.push("-H 'Authorization: Bearer TOKEN'".into());
        }
        match members(&self.spec["requestBody"]["content"]).next() {
            Some(("application/json", body)) => {
                let sample = sample(&body["schema"], "body").to_string();
                options.push(format!("--json '{}'", sample.replace('\'', r"'\''")));
            }
            Some((kind, _)) => {
                options.push(format!("-H 'Content-Type: {kind}' --data-binary @FILE"))
            }
            None if self.method != "get" => {
                options.push(format!("-X {}", self.method.to_uppercase()))
            }
            None => {}
        }
        let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
        options.insert(0, format!("curl '{origin}{path}{query}'"));
        options.join(" \\\n  ")
    }
}

fn parameter(parameter: &Value) -> Markup {
    let name = parameter["name"].as_str().unwrap_or_default();
    let place = parameter["in"].as_str().unwrap_or_default();
    let note = format!("{place}{}", if parameter["required"] == true { "" } else { ", optional" });
    field(name, &note, &parameter["schema"], &parameter["description"])
}

fn content(message: &Value) -> Markup {
    html! {
        @if message["description"].is_string() { p.muted { (prose(&message["description"])) "." } }
        @for (kind, body) in members(&message["content"]) {
            @if kind == "application/json" {
                (set_out(&body["schema"]))
            } @else {
                p { "As " code { (kind) } "." }
            }
        }
    }
}

/// What each bound counts.
const BOUNDS: [(&str, &str, &str); 3] = [
    ("minLength", "maxLength", " characters"),
    ("minItems", "maxItems", " items"),
    ("minimum", "maximum", ""),
];

pub(super) fn named(name: &str) -> &'static Value {
    &DOCUMENT["components"]["schemas"][name]
}

fn name_of(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn resolve(schema: &Value) -> &Value {
    name_of(schema).map_or(schema, |name| named(name))
}

fn choices(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["oneOf"]).chain(items(&schema["anyOf"]))
}

fn has_fields(schema: &Value) -> bool {
    members(&schema["properties"]).next().is_some()
}

fn is_union(schema: &Value) -> bool {
    choices(schema).next().is_some() && choices(schema).all(has_fields)
}

/// A schema's own fields. Those of the types in it are a link away.
pub(super) fn set_out(schema: &Value) -> Markup {
    let schema = resolve(schema);
    // The document keeps the declared order only in this list.
    let place = |name: &str| items(&schema["required"]).position(|it| it == name);
    let mut fields: Vec<_> = members(&schema["properties"]).collect();
    fields.sort_by_key(|(name, _)| place(name).unwrap_or(usize::MAX));
    html! {
        @if schema["description"].is_string() { p { (prose(&schema["description"])) } }
        @for part in items(&schema["allOf"]) { (set_out(part)) }
        @if !fields.is_empty() {
            dl.fields {
                @for (name, it) in fields {
                    (field(name, if place(name).is_some() { "" } else { "optional" }, it, description(it)))
                }
            }
        } @else if is_union(schema) {
            p { "An object with exactly one of these fields." }
            dl.fields {
                @for choice in choices(schema) {
                    @for (name, it) in members(&choice["properties"]) {
                        (field(name, "", it, choice.get("description").unwrap_or(&Value::Null)))
                    }
                }
            }
        } @else if schema["allOf"].is_null() {
            p.kind { (kind(schema)) }
        }
    }
}

pub(super) fn field(name: &str, note: &str, schema: &Value, description: &Value) -> Markup {
    html! {
        div {
            dt { code { (name) } @if !note.is_empty() { " " span.muted { (note) } } }
            dd { span.kind { (kind(schema)) } @if description.is_string() && !(has_fields(schema) && schema["description"] == *description) { p { (prose(description)) } }
                // One with no name of its own has no page to link to.
                @if has_fields(schema) { (set_out(schema)) }
            }
        }
    }
}

/// An optional field's is on the choice that is not null.
fn description(schema: &Value) -> &Value {
    choices(schema).find_map(|it| it.get("description")).unwrap_or(&schema["description"])
}

fn kind(schema: &Value) -> Markup {
    let types =
        schema["type"].as_str().into_iter().chain(items(&schema["type"]).filter_map(Value::as_str));
    html! {
        @if let Some(name) = name_of(schema) {
            a href={ "/docs/api/types#" (name) } { (name) }
        } @else if choices(schema).next().is_some() {
            (joined(choices(schema).map(kind), " or "))
        } @else if schema["enum"].is_array() {
            "one of " (joined(items(&schema["enum"]).map(literal), ", "))
        } @else if schema["type"].is_null() {
            "any JSON"
        } @else {
            (joined(types.map(|name| plain_kind(name, schema)), " or "))
            (limits(schema))
        }
    }
}

fn plain_kind(name: &str, schema: &Value) -> Markup {
    html! {
        @match name {
            "array" => { "list of " (kind(&schema["items"])) }
            "object" if schema["additionalProperties"].as_object().is_some_and(|it| !it.is_empty()) => {
                "map to " (kind(&schema["additionalProperties"]))
            }
            "string" if schema["format"].is_string() => { "string (" (prose(&schema["format"])) ")" }
            _ => (name),
        }
    }
}

fn limits(schema: &Value) -> Markup {
    // These two only say that a number is unsigned.
    let bound =
        |key: &str| schema[key].as_u64().filter(|it| !matches!(*it, 0 | u64::MAX)).map(grouped);
    html! {
        @for (least, most, unit) in BOUNDS {
            @match (bound(least), bound(most)) {
                (Some(least), Some(most)) => { ", " (least) " to " (most) (unit) }
                (Some(least), None) => { ", at least " (least) (unit) }
                (None, Some(most)) => { ", at most " (most) (unit) }
                (None, None) => {}
            }
        }
        @if let Some(pattern) = schema["pattern"].as_str() { ", matching " code { (pattern) } }
        @if let Some(default) = schema.get("default") { ", by default " (literal(default)) }
    }
}

fn literal(value: &Value) -> Markup {
    html! { code { @match value.as_str() { Some(text) => (text), None => (value) } } }
}

fn joined(parts: impl Iterator<Item = Markup>, between: &str) -> Markup {
    html! { @for (at, part) in parts.enumerate() { @if at > 0 { (between) } (part) } }
}

/// The least that a request holds: its required fields, or with none of those its last.
fn sample(schema: &Value, name: &str) -> Value {
    let schema = resolve(choices(schema).find(|it| it["type"] != "null").unwrap_or(schema));
    if let Some(given) = schema.get("example").or(schema["enum"].get(0)) {
        return given.clone();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("object") => {
            let mut names: Vec<_> = items(&schema["required"]).filter_map(Value::as_str).collect();
            if names.is_empty() {
                names.extend(members(&schema["properties"]).last().map(|(name, _)| name));
            }
            names
                .into_iter()
                .map(|name| (name, sample(&schema["properties"][name], name)))
                .collect()
        }
        Some("array") => vec![sample(&schema["items"], name)].into(),
        Some("integer" | "number") => schema["minimum"].as_u64().unwrap_or(0).into(),
        Some("boolean") => false.into(),
        _ => name.to_uppercase().into(),
    }
}
