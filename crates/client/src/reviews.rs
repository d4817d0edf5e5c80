//! Sending a draft for review, and fetching what came of it.

use openverdict_api::{ReviewProgress, ReviewRequest};
use openverdict_protocol::Id;

use crate::{
    Client, Error,
    http::{self, ANSWER_LIMIT, Repeat, TRANSFER_LIMIT},
};

impl Client {
    pub async fn start_review(&self, request: &ReviewRequest) -> Result<ReviewProgress, Error> {
        let request = || self.post("/reviews").json(request).timeout(TRANSFER_LIMIT);
        http::json(Repeat::IfUnsent, request).await
    }

    pub async fn review_progress(&self, id: Id) -> Result<ReviewProgress, Error> {
        self.read(&format!("/reviews/{id}/progress")).await
    }

    /// Has the claims that lack a result tried again.
    pub async fn retry_review(&self, id: Id) -> Result<ReviewProgress, Error> {
        let request = || self.post(&format!("/reviews/{id}/retry")).timeout(ANSWER_LIMIT);
        http::json(Repeat::Harmless, request).await
    }

    /// The review's bundle, unaudited, if it has at most `limit` bytes.
    pub async fn review_bundle(&self, id: Id, limit: usize) -> Result<Vec<u8>, Error> {
        let request = || self.get(&format!("/reviews/{id}/bundle")).timeout(TRANSFER_LIMIT);
        http::bytes(Repeat::Harmless, limit, request).await
    }
}
