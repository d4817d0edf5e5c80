//! OpenVerdict's blobs on Walrus, written through a publisher and read through an aggregator.
//!
//! The blobs of one step make one permanent quilt, in which each is named by the hex of its
//! BLAKE2b hash. So a reader checks every byte, and need not trust the aggregator. That a quilt is
//! stored, and until when, is the publisher's word.
//!
//! [`Walrus`] writes and renews, and [`Aggregator`] reads. Which blobs are public by now is for
//! `openverdict-record` to say.

mod aggregator;
mod http;
mod publisher;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use openverdict_protocol::log::BlobId;

pub use aggregator::Aggregator;
pub use publisher::{Renewal, Settings, Walrus};

/// What a publisher takes by default, the form's own bytes included.
const MAX_QUILT_BYTES: usize = 100 << 20;

/// The id as Walrus writes it.
pub fn blob_id_text(blob_id: BlobId) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(blob_id.0)
}

fn read_blob_id(text: &str) -> Option<BlobId> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok()?.try_into().ok().map(BlobId)
}
