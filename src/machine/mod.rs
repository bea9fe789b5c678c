//! The engine.

mod events;

pub use events::{FileRequest, FileResult, Input, Output, RequestId, Timestamp};
