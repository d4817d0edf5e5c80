//! Reads a request's parts. Each is bounded, and each refusal names its field.

use std::{error::Error, time::Duration};

use axum::{
    extract::{FromRequest, FromRequestParts, RawPathParams, Request},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::Value;
use serde_path_to_error::Segment;
use tokio::time::{Instant, timeout_at};

use crate::{ApiError, App};

/// Room for the longest submission with every character escaped.
const MAX_JSON_BYTES: usize = 512 << 10;
/// A body earns a second more for each of these that has arrived.
const SLOWEST_BYTES_A_SECOND: u64 = 64 << 10;
/// PostgreSQL cannot keep it in text.
pub(crate) const HAS_NUL: &str = "it holds a NUL character";

/// A JSON object in a request, or any JSON in a response.
pub(crate) struct Json<T>(pub(crate) T);

pub(crate) struct Path<T>(pub(crate) T);

pub(crate) struct Query<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<App> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self, ApiError> {
        require_type(request.headers(), "application/json")?;
        Self::parse(&read_body(app, request, MAX_JSON_BYTES).await?)
    }
}

impl<T: DeserializeOwned> Json<T> {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, ApiError> {
        let value: Value = serde_json::from_slice(bytes)
            .map_err(|cause| ApiError::invalid("body", format!("it is not JSON: {cause}")))?;
        // Serde would read a struct from an array too.
        if !value.is_object() {
            return Err(ApiError::invalid("body", "it is not a JSON object"));
        } else if let Some(field) = place_of_nul(&value) {
            return Err(ApiError::invalid(field.trim_start_matches('.'), HAS_NUL));
        }
        // From the bytes again, so that a repeated key is refused.
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(bytes))
            .map(Self)
            .map_err(|error| misread(&error, "body"))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, ApiError> {
        let query = parts.uri.query().unwrap_or_default().as_bytes();
        if let Some((name, _)) = url::form_urlencoded::parse(query).find(|it| it.1.contains('\0')) {
            return Err(ApiError::invalid(&name, HAS_NUL));
        }
        match axum::extract::Query::<Tracked<T>>::try_from_uri(&parts.uri) {
            Ok(read) => read.0.0.map(Self).map_err(|(_, error)| error),
            Err(rejection) => Err(ApiError::invalid("query", rejection.body_text())),
        }
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let raw = RawPathParams::from_request_parts(parts, app).await;
        let raw = raw.map_err(|rejection| ApiError::invalid("path", rejection.body_text()))?;
        if let Some((name, _)) = raw.iter().find(|(_, value)| value.contains('\0')) {
            return Err(ApiError::invalid(name, HAS_NUL));
        }
        let read = axum::extract::Path::<Tracked<T>>::from_request_parts(parts, app).await;
        let read = read.map_err(ApiError::internal)?;
        read.0.0.map(Self).map_err(|(unnamed, error)| {
            let named = |(at, problem)| Some(ApiError::invalid(raw.iter().nth(at)?.0, problem));
            unnamed.and_then(named).unwrap_or(error)
        })
    }
}

/// A form cannot send these types, so a page elsewhere must ask first, and is refused.
pub(crate) fn require_type(headers: &HeaderMap, wanted: &str) -> Result<(), ApiError> {
    let given = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let given = given.and_then(|value| value.split(';').next()).unwrap_or_default();
    if given.trim().eq_ignore_ascii_case(wanted) {
        return Ok(());
    }
    let (status, message) = (StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("send {wanted}"));
    Err(ApiError::new(status, "unsupported_media_type", message).of_field("Content-Type"))
}

/// The whole body, unless it is longer than `limit` or comes too slowly.
pub(crate) async fn read_body(
    app: &App,
    request: Request,
    limit: usize,
) -> Result<Vec<u8>, ApiError> {
    let refused =
        |status, code, message: &str| ApiError::new(status, code, message).of_field("body");
    let too_large = || {
        let message = format!("it is longer than {limit} bytes");
        refused(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", &message)
    };
    let announced = request.headers().get(header::CONTENT_LENGTH);
    let announced = announced.and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
    if announced.is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    let due = Instant::now() + app.settings.read_timeout();
    let (mut chunks, mut bytes) = (request.into_body().into_data_stream(), Vec::new());
    loop {
        let earned = Duration::from_secs(bytes.len() as u64 / SLOWEST_BYTES_A_SECOND);
        let chunk = timeout_at(due + earned, chunks.next()).await.map_err(|_| {
            refused(StatusCode::REQUEST_TIMEOUT, "body_too_slow", "it did not arrive in time")
        })?;
        match chunk {
            None => return Ok(bytes),
            Some(Err(_)) => return Err(ApiError::invalid("body", "it broke off")),
            Some(Ok(chunk)) if bytes.len() + chunk.len() > limit => return Err(too_large()),
            Some(Ok(chunk)) => bytes.extend_from_slice(&chunk),
        }
    }
}

/// Keeps the place of a fault, which axum's rejections lose. A lone value or a tuple has no names,
/// so for those the position and the problem are kept too.
struct Tracked<T>(Result<T, (Option<(usize, String)>, ApiError)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tracked<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(serde_path_to_error::deserialize(from).map_err(|error| {
            let position = match error.path().iter().next() {
                None => Some(0),
                Some(Segment::Seq { index }) => Some(*index),
                Some(_) => None,
            };
            (position.map(|at| (at, error.inner().to_string())), misread(&error, "query"))
        })))
    }
}

fn misread(error: &serde_path_to_error::Error<impl Error>, whole: &str) -> ApiError {
    let problem = error.inner().to_string();
    let problem = problem.rsplit_once(" at line ").map_or(&problem[..], |(problem, _)| problem);
    let parent = error.path().iter().next().map(|_| error.path().to_string());
    // Serde blames these two on the object that should hold the field.
    let child = ["missing field `", "duplicate field `"]
        .into_iter()
        .find_map(|start| problem.strip_prefix(start)?.strip_suffix('`'));
    let field = match (parent, child) {
        (Some(parent), Some(child)) => format!("{parent}.{child}"),
        (Some(parent), None) => parent,
        (None, child) => child.unwrap_or(whole).into(),
    };
    ApiError::invalid(&field, problem)
}

fn place_of_nul(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => text.contains('\0').then(String::new),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(at, item)| place_of_nul(item).map(|rest| format!("[{at}]{rest}"))),
        Value::Object(fields) => (fields.iter())
            .find_map(|(name, item)| place_of_nul(item).map(|rest| format!(".{name}{rest}"))),
        _ => None,
    }
}
