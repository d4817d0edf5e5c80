//! What stands in front of the full node: a provider's token, and a rate limit.

use std::{collections::VecDeque, time::Duration};

use tokio::time::Instant;
use tonic::{Request, Status};

const WINDOW: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Door {
    pub(crate) token: Option<(&'static str, String)>,
    pub(crate) limit: Option<usize>,
    pub(crate) requests: usize,
    pub(crate) limited: usize,
    admitted: VecDeque<Instant>,
}

impl Door {
    pub(crate) fn admit(&mut self, request: &Request<()>) -> Result<(), Status> {
        self.requests += 1;
        if let Some((header, value)) = &self.token {
            let given = request.metadata().get(*header).and_then(|it| it.to_str().ok());
            if given != Some(value) {
                return Err(Status::unauthenticated(format!("bad token {given:?}")));
            }
        }
        let Some(limit) = self.limit else { return Ok(()) };
        self.admitted.retain(|at| at.elapsed() < WINDOW);
        if self.admitted.len() >= limit {
            self.limited += 1;
            // What a client's library makes of a proxy's bare answer.
            return Err(Status::unavailable(
                "grpc-status header missing, mapped from HTTP status code 429",
            ));
        }
        self.admitted.push_back(Instant::now());
        Ok(())
    }
}
