//! The one shape of every error, and the one place where failures get their status and code.

use std::{fmt::Display, time::Duration};

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use openverdict_protocol::{rules::Refusal, text::head};
use openverdict_service::Denied;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::routes::status::WeatherReport;

/// A message may quote what was sent.
const MAX_MESSAGE_CHARS: usize = 500;
const MAX_FIELD_CHARS: usize = 100;
const OUTAGE_RETRY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    body: Box<ErrorBody>,
    retry_after: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Error)]
pub(crate) struct ErrorBody {
    /// A stable code, such as `validation_error`.
    error: String,
    /// For a person to read.
    message: String,
    /// The field, parameter or header at fault, such as `urls[2]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// The report behind `WEATHER_NOT_CLEAR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<WeatherReport>)]
    weather: Option<Value>,
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl Display) -> Self {
        let message = head(&message.to_string(), MAX_MESSAGE_CHARS).into();
        let body = ErrorBody { error: code.into(), message, field: None, weather: None };
        Self { status, body: Box::new(body), retry_after: None }
    }

    /// 400 `validation_error`.
    pub(crate) fn invalid(field: &str, problem: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "validation_error", problem).of_field(field)
    }

    /// 404 `<thing>_not_found`, for the id in `field`.
    pub(crate) fn not_found(thing: &str, field: &str) -> Self {
        let (code, message) = (format!("{thing}_not_found"), format!("there is no such {thing}"));
        Self::new(StatusCode::NOT_FOUND, &code, message).of_field(field)
    }

    /// 500. The cause goes to the log alone.
    pub(crate) fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "a request failed");
        let message = "the server failed; its log has the cause";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", message)
    }

    /// 503, for a store that is out of reach. The cause goes to the log alone.
    pub(crate) fn unavailable(store: &str, cause: impl Display) -> Self {
        tracing::warn!(store, %cause, "a store is out of reach");
        let message = format!("the {store} is out of reach; try again");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message).retry_after(OUTAGE_RETRY)
    }

    /// Names the field, in the message too.
    pub(crate) fn of_field(mut self, field: &str) -> Self {
        let field = head(field, MAX_FIELD_CHARS);
        self.body.message = format!("{field}: {}", self.body.message);
        self.body.field = Some(field.into());
        self
    }

    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.status
    }

    pub(crate) fn wait(&self) -> Option<Duration> {
        self.retry_after
    }

    pub(crate) fn message(&self) -> &str {
        &self.body.message
    }

    pub(crate) fn field(&self) -> Option<&str> {
        self.body.field.as_deref()
    }

    /// The message, without its field's name.
    pub(crate) fn problem(&self) -> &str {
        &self.message()[self.field().map_or(0, |field| field.len() + ": ".len())..]
    }

    /// `body`, under this error's status and headers.
    pub(crate) fn respond_with(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        if let Some(wait) = self.retry_after {
            let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
            response.headers_mut().insert(header::RETRY_AFTER, seconds.max(1).into());
        }
        response
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        self.respond_with(Json(&self.body))
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::UnknownClaim => Self::not_found("claim", "id"),
            other => Self::new(StatusCode::CONFLICT, &other.name(), other),
        }
    }
}

impl From<openverdict_database::Error> for ApiError {
    fn from(error: openverdict_database::Error) -> Self {
        match error {
            openverdict_database::Error::Unwritable(_) => {
                tracing::error!(%error, "nothing can be stored");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error)
                    .retry_after(OUTAGE_RETRY)
            }
            _ if error.may_pass() => Self::unavailable("database", error),
            _ => Self::internal(error),
        }
    }
}

impl From<openverdict_ledger::Error> for ApiError {
    fn from(error: openverdict_ledger::Error) -> Self {
        use openverdict_ledger::Error::{Database, Refused, Unavailable};

        match error {
            Refused(refusal) => refusal.into(),
            Unavailable(cause) => Self::unavailable("ledger", cause),
            Database(error) => error.into(),
            other => Self::internal(other),
        }
    }
}

impl From<openverdict_archive::Error> for ApiError {
    fn from(error: openverdict_archive::Error) -> Self {
        use openverdict_archive::Error::{Database, Unavailable};

        match error {
            Unavailable(cause) => Self::unavailable("archive", cause),
            Database(error) => error.into(),
            other => Self::internal(other),
        }
    }
}

impl From<openverdict_engine::Error> for ApiError {
    fn from(error: openverdict_engine::Error) -> Self {
        use openverdict_engine::Error::{Archive, Database, Inconsistent, Ledger};

        match error {
            Ledger(error) => error.into(),
            Archive(error) => error.into(),
            // A parser's message may quote a sealed run.
            Inconsistent(_) => Self::internal("a claim's records do not fit together"),
            Database(error) => error.into(),
            other => Self::internal(other),
        }
    }
}

impl From<openverdict_record::Error> for ApiError {
    fn from(error: openverdict_record::Error) -> Self {
        openverdict_engine::Error::from(error).into()
    }
}

impl From<openverdict_service::Error> for ApiError {
    fn from(error: openverdict_service::Error) -> Self {
        use openverdict_service::Error::{Denied, Engine, Invalid};

        match error {
            Denied(denied) => denied.into(),
            Invalid { field, problem } => Self::invalid(field, problem),
            Engine(error) => error.into(),
        }
    }
}

impl From<Denied> for ApiError {
    fn from(denied: Denied) -> Self {
        let later = |code| Self::new(StatusCode::SERVICE_UNAVAILABLE, code, &denied);
        let error = match &denied {
            Denied::QueueFull => later("queue_full"),
            Denied::TokenCap { .. } => later("token_cap_reached"),
            Denied::SubsidyCap { .. } => later("subsidy_cap_reached"),
            Denied::Weather(weather) => {
                let mut error = later("WEATHER_NOT_CLEAR");
                let report = WeatherReport::of(Some(weather), weather.probed_at_ms);
                error.body.weather = serde_json::to_value(report).ok();
                error
            }
            Denied::KeyReused => {
                Self::new(StatusCode::UNPROCESSABLE_ENTITY, "idempotency_key_reused", &denied)
                    .of_field("Idempotency-Key")
            }
        };
        Self { retry_after: denied.retry_after(), ..error }
    }
}
