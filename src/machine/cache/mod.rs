//! What is known of each calendar, in memory and on disk.
//!
//! It only keeps things. The sources decide whether a snapshot is still good, and no write is ever
//! based on one.

mod coverage;
mod disk;
mod entries;
mod feed_copy;
mod snapshot;
mod store;

pub use coverage::Coverage;
pub use disk::{CACHE_SUFFIX, CacheFile, DiskCache, encoding};
pub use entries::{CachedEntry, Etags};
pub use feed_copy::FeedCopy;
pub use snapshot::{Check, Snapshot};
pub use store::{Cache, MAX_CACHE_BYTES, SnapshotRequest, Start};
