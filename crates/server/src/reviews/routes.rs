//! A review's routes. Its id is its sender's secret, so nothing else guards the reads.

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderName, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use openverdict_api::{ReviewProgress, ReviewRequest, ReviewStatus, schema::Hex32};
use openverdict_protocol::Id;
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Documents, ReviewError, Sender};
use crate::{
    ApiError, App,
    extract::{Json, Path, read_body, require_type},
    frame::Client,
    guard::{Operator, PublicWrite},
    pages::review_report,
};

/// Room for the most that may be sent, in Base64.
const MAX_BODY_BYTES: usize = ReviewRequest::MAX_BYTES / 2 * 3;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(start))
        .routes(routes!(status, delete))
        .routes(routes!(progress))
        .routes(routes!(report))
        .routes(routes!(csv))
        .routes(routes!(bundle))
        .routes(routes!(retry))
        .routes(routes!(publish))
}

/// Each document is a file or a text.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the form")]
struct ReviewForm {
    #[schema(format = Binary)]
    draft: String,
    list: Option<bool>,
    sources: Option<Vec<String>>,
}

/// Checks every claim of a draft, in private. Keep the `reviewId`: it is the only way to the review.
#[utoipa::path(post, path = "/api/reviews", tag = "reviews", operation_id = "start_review",
    request_body(content((ReviewRequest = "application/json"), (ReviewForm = "multipart/form-data"))),
    responses(
        (status = 202, description = "Its claims are found, and on disk", body = ReviewProgress),
        (status = 403, description = "`writes_disabled`, `reviews_disabled`"),
        (status = 429, description = "`rate_limited`"),
        (status = 503, description = "`token_cap_reached`"),
    ))]
pub(crate) async fn start(
    State(app): State<App>,
    client: Client,
    request: Request,
) -> Result<(StatusCode, Json<ReviewProgress>), ApiError> {
    let (mut parts, body) = request.into_parts();
    let sender = Sender::of(&mut parts, &app).await?;
    let is_form = require_type(&parts.headers, "multipart/form-data").is_ok();
    if !is_form {
        require_type(&parts.headers, "application/json")?;
    }
    // Each is held in memory until it is on disk.
    let room = sender.is_stranger().then(|| app.shares.uploads.clone().try_acquire_owned());
    let _room =
        room.transpose().map_err(|_| ReviewError::Busy("too many drafts are being sent"))?;
    let body = read_body(&app, Request::from_parts(parts.clone(), body), MAX_BODY_BYTES).await?;
    let reviews = app.reviews()?;
    let start = async move {
        let documents = match is_form {
            true => Documents::of_form(parts, body).await?,
            false => Json::<ReviewRequest>::parse(&body)?.0.try_into()?,
        };
        Ok(reviews.start(documents, sender)?)
    };
    Ok((StatusCode::ACCEPTED, Json(app.heavy(client, start).await?)))
}

/// The draft and its claims, with the verdicts so far.
#[utoipa::path(get, path = "/api/reviews/{id}", tag = "reviews", operation_id = "get_review",
    params(("id" = Hex32, Path)),
    responses((status = 200, description = "The review", body = ReviewStatus), (status = 404, description = "`review_not_found`")))]
pub(crate) async fn status(
    State(app): State<App>,
    Path(id): Path<Id>,
) -> Result<Json<ReviewStatus>, ApiError> {
    app.ask_reviews(move |reviews| reviews.status(id)).await.map(Json)
}

/// Only how far it has got. Ask this one until it is no longer `RUNNING`.
#[utoipa::path(get, path = "/api/reviews/{id}/progress", tag = "reviews", operation_id = "get_review_progress",
    params(("id" = Hex32, Path)),
    responses((status = 200, description = "Its progress", body = ReviewProgress), (status = 404, description = "`review_not_found`")))]
async fn progress(
    State(app): State<App>,
    Path(id): Path<Id>,
) -> Result<Json<ReviewProgress>, ApiError> {
    app.ask_reviews(move |reviews| reviews.progress(id)).await.map(Json)
}

/// The report, as one HTML file to save.
#[utoipa::path(get, path = "/api/reviews/{id}/report", tag = "reviews", operation_id = "get_review_report",
    params(("id" = Hex32, Path)),
    responses((status = 200, description = "The report", content_type = "text/html", body = String), (status = 404, description = "`review_not_found`")))]
async fn report(State(app): State<App>, Path(id): Path<Id>) -> Result<Response, ApiError> {
    let html =
        app.ask_reviews(move |reviews| Ok(review_report(&reviews.status(id)?.review))).await?;
    Ok((download("text/html; charset=utf-8", "html"), html).into_response())
}

/// A row for each claim.
#[utoipa::path(get, path = "/api/reviews/{id}/csv", tag = "reviews", operation_id = "get_review_csv",
    params(("id" = Hex32, Path)),
    responses((status = 200, description = "The rows", content_type = "text/csv", body = String), (status = 404, description = "`review_not_found`")))]
async fn csv(State(app): State<App>, Path(id): Path<Id>) -> Result<Response, ApiError> {
    let rows = app
        .ask_reviews(move |reviews| Ok(openverdict_review::to_csv(&reviews.status(id)?.review)))
        .await?;
    Ok((download("text/csv; charset=utf-8", "csv"), rows).into_response())
}

/// The review with all its cases, for `openverdict audit`.
#[utoipa::path(get, path = "/api/reviews/{id}/bundle", tag = "reviews", operation_id = "get_review_bundle",
    params(("id" = Hex32, Path)),
    responses(
        (status = 200, description = "A `.ovreview` file", content_type = "application/zip", body = String),
        (status = 404, description = "`review_not_found`"),
        (status = 409, description = "`review_unfinished`"),
    ))]
async fn bundle(State(app): State<App>, Path(id): Path<Id>) -> Result<Response, ApiError> {
    let file =
        app.ask_reviews(move |reviews| Ok(std::fs::File::open(reviews.bundle(id)?)?)).await?;
    let body =
        Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 64 << 10));
    Ok((download("application/zip", openverdict_review::bundle::EXTENSION), body).into_response())
}

/// Tries again the claims of a `STOPPED` review that have no result.
#[utoipa::path(post, path = "/api/reviews/{id}/retry", tag = "reviews", operation_id = "retry_review",
    params(("id" = Hex32, Path)),
    responses((status = 200, description = "Its progress", body = ReviewProgress), PublicWrite, (status = 404, description = "`review_not_found`")))]
pub(crate) async fn retry(
    State(app): State<App>,
    Path(id): Path<Id>,
    mut parts: Parts,
) -> Result<Json<ReviewProgress>, ApiError> {
    let sender = Sender::of(&mut parts, &app).await?;
    app.ask_reviews(move |reviews| reviews.retry(id, sender)).await.map(Json)
}

/// Lists a finished review, and lets anyone read it under its `publicId`: the draft, and what the jurors read of the sources.
#[utoipa::path(post, path = "/api/reviews/{id}/publish", tag = "reviews", operation_id = "publish_review",
    params(("id" = Hex32, Path)),
    responses(
        (status = 200, description = "Its progress", body = ReviewProgress),
        PublicWrite,
        (status = 404, description = "`review_not_found`"),
        (status = 409, description = "`review_unfinished`"),
    ))]
pub(crate) async fn publish(
    State(app): State<App>,
    Path(id): Path<Id>,
    _: PublicWrite,
) -> Result<Json<ReviewProgress>, ApiError> {
    app.ask_reviews(move |reviews| reviews.publish(id)).await.map(Json)
}

/// Stops a review and deletes all of it. The operator may delete a published one too.
#[utoipa::path(delete, path = "/api/reviews/{id}", tag = "reviews", operation_id = "delete_review",
    params(("id" = Hex32, Path)),
    responses((status = 204, description = "It is gone"), (status = 403, description = "`forbidden`"), (status = 404, description = "`review_not_found`")))]
pub(crate) async fn delete(
    State(app): State<App>,
    Path(id): Path<Id>,
    operator: Result<Operator, ApiError>,
) -> Result<StatusCode, ApiError> {
    app.reviews()?.delete(id, operator.is_ok()).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn download(media_type: &str, ending: &str) -> [(HeaderName, String); 2] {
    let disposition = format!("attachment; filename=\"review.{ending}\"");
    [(header::CONTENT_TYPE, media_type.into()), (header::CONTENT_DISPOSITION, disposition)]
}
