//! How a run talks with a chat model, under a manifest of version 2.
//!
//! The rules and the record are those of any run. But the model sees short names for hashes, cites
//! numbered passages, and is offered only what is legal. What binds in its reply is read strictly,
//! and the rest is mended. An audit replays all this, so a change needs a new manifest version.

mod ballot;
mod brief;
mod research;
mod schema;

pub(crate) use ballot::{Mends, Names, object, vote};
pub use brief::{Excerpt, ResearchBrief, Submitted, Task};
pub(super) use research::{Chat, MAX_UNBACKED_VOTES};
pub use schema::Schema;

/// Starts every text of a ballot that no model wrote.
pub const TEMPLATE: &str = "[template]";
