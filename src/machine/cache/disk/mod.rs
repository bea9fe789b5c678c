//! The cache directory, in which snapshots and the requests of discovery outlive the process.

mod directory;
pub mod encoding;
mod file;

pub use directory::DiskCache;
pub use file::{CACHE_SUFFIX, CacheFile};
