//! Reviews of drafts that visitors send, with their own sources.

mod documents;
pub(crate) mod routes;

use std::{path::PathBuf, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use openverdict_api::{ReviewProgress, ReviewStatus};
use openverdict_protocol::Id;
use serde::{Deserialize, Serialize};

pub use self::documents::{Document, Documents};
use crate::{
    ApiError, App,
    frame::{Client, LONGEST_WAIT, Turn},
    guard::PublicWrite,
};

/// Whoever keeps reviews and runs their juries. An id is a sender's secret, or a public one. All
/// but `delete` may block.
#[async_trait::async_trait]
pub trait Reviews: Send + Sync {
    fn start(&self, documents: Documents, sender: Sender) -> Result<ReviewProgress, ReviewError>;

    fn progress(&self, id: Id) -> Result<ReviewProgress, ReviewError>;

    fn status(&self, id: Id) -> Result<ReviewStatus, ReviewError>;

    /// Its file, unless it is running.
    fn bundle(&self, id: Id) -> Result<PathBuf, ReviewError>;

    fn retry(&self, id: Id, sender: Sender) -> Result<ReviewProgress, ReviewError>;

    fn publish(&self, id: Id) -> Result<ReviewProgress, ReviewError>;

    /// Newest first.
    fn published(&self) -> Vec<Published>;

    async fn delete(&self, id: Id, is_operator: bool) -> Result<(), ReviewError>;
}

/// Who asks for juries. Keep it for as long as they sit. By default it is the operator.
#[derive(Default)]
pub struct Sender(Option<Turn>);

/// A row in the list of published reviews.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Published {
    pub id: Id,
    pub title: String,
    pub claims: usize,
    pub published_at: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    /// The field, and what is wrong with it.
    #[error("{0}: {1}")]
    Invalid(&'static str, String),
    #[error("there is no such review; it may have expired")]
    NotFound,
    #[error("only its sender may do that")]
    NotSender,
    #[error("the review has not finished")]
    Unfinished,
    #[error("{0}; try again later")]
    Busy(&'static str),
    #[error(transparent)]
    Service(#[from] openverdict_service::Error),
    #[error(transparent)]
    Disk(#[from] std::io::Error),
}

impl Sender {
    pub fn is_stranger(&self) -> bool {
        self.0.is_some()
    }

    /// Whoever may write, and has no other reviews to wait for.
    pub(crate) async fn of(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        app.reviews()?;
        if !PublicWrite::from_request_parts(parts, app).await?.is_stranger {
            return Ok(Self(None));
        }
        let turn = app.shares.reviews.try_take(Client::from_request_parts(parts, app).await?);
        turn.map(|turn| Self(Some(turn))).ok_or_else(|| {
            let message = "your other reviews must finish first";
            ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too_many_at_once", message)
                .retry_after(LONGEST_WAIT)
        })
    }
}

impl App {
    /// Without this, it takes no drafts.
    pub fn with_reviews(self, reviews: Arc<dyn Reviews>) -> Self {
        Self { reviews: Some(reviews), ..self }
    }

    pub(crate) fn reviews(&self) -> Result<Arc<dyn Reviews>, ApiError> {
        self.reviews.clone().ok_or_else(|| {
            ApiError::new(
                StatusCode::FORBIDDEN,
                "reviews_disabled",
                "this server runs no jury of its own, so it reviews no drafts",
            )
        })
    }

    /// Asks them off the async threads.
    pub(crate) async fn ask_reviews<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&dyn Reviews) -> Result<T, ReviewError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let reviews = self.reviews()?;
        Ok(tokio::task::spawn_blocking(move || ask(&*reviews))
            .await
            .map_err(ApiError::internal)??)
    }
}

impl From<ReviewError> for ApiError {
    fn from(error: ReviewError) -> Self {
        match error {
            ReviewError::Invalid(field, problem) => Self::invalid(field, problem),
            ReviewError::NotFound => Self::new(StatusCode::NOT_FOUND, "review_not_found", error),
            ReviewError::NotSender => Self::new(StatusCode::FORBIDDEN, "forbidden", error),
            ReviewError::Unfinished => Self::new(StatusCode::CONFLICT, "review_unfinished", error),
            ReviewError::Busy(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", error).retry_after(LONGEST_WAIT)
            }
            ReviewError::Service(error) => error.into(),
            ReviewError::Disk(cause) => Self::internal(cause),
        }
    }
}
