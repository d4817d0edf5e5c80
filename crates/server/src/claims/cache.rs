//! Answers about concluded claims, which never change.

use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::{
    body::Bytes,
    http::header,
    response::{IntoResponse, Response},
};
use lru::LruCache;
use openverdict_protocol::{Hash, Id};
use serde::Serialize;

const MAX_BYTES: usize = 32 << 20;
/// One case file must not push out everything else.
const MAX_ANSWER_BYTES: usize = MAX_BYTES / 8;

/// An answer, by the id that was asked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Claim { id: Id, attempt: Option<u8>, is_verified: bool },
    Report { id: Id, attempt: Option<u8> },
    Proof { id: Id, run: Id },
    CaseFile(Id),
    Audit(Id),
    VoidedPage { id: Id, attempt: u8 },
    Page(Id),
    Source { id: Id, hash: Hash },
}

pub(crate) struct AnswerCache(Mutex<Kept>);

struct Kept {
    answers: LruCache<Key, Bytes>,
    bytes: usize,
}

/// JSON that is ready to send.
pub(super) struct Rendered(pub(super) Bytes);

impl Default for AnswerCache {
    fn default() -> Self {
        Self(Mutex::new(Kept { answers: LruCache::unbounded(), bytes: 0 }))
    }
}

impl AnswerCache {
    pub(crate) fn get(&self, key: Key) -> Option<Bytes> {
        self.kept().answers.get(&key).cloned()
    }

    pub(crate) fn keep(&self, key: Key, answer: Bytes) {
        if answer.len() > MAX_ANSWER_BYTES {
            return;
        }
        let mut kept = self.kept();
        kept.bytes += answer.len();
        kept.bytes -= kept.answers.put(key, answer).map_or(0, |earlier| earlier.len());
        while kept.bytes > MAX_BYTES
            && let Some((_, oldest)) = kept.answers.pop_lru()
        {
            kept.bytes -= oldest.len();
        }
    }

    pub(super) fn render(&self, key: Key, answer: &impl Serialize, is_final: bool) -> Rendered {
        let json = serde_json::to_vec(answer).expect("an answer has only text for keys");
        let bytes = Bytes::from(json.into_boxed_slice());
        if is_final {
            self.keep(key, bytes.clone());
        }
        Rendered(bytes)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl IntoResponse for Rendered {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}
