//! What is known of each calendar. It is revalidated before every read, and never feeds a write.
//!
//! It only reads from the account.

mod entries;
mod refresh;
mod snapshot;

pub use entries::Refresh;
pub use snapshot::{Cache, CachedEntry, Snapshot};
