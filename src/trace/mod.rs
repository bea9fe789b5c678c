//! Traces: a run written down as JSON Lines, and the check that it runs the same way again.
//!
//! ```text
//! {"caldav_mcp_trace":2,"version":"0.2.0","zones":"2026e","config":{…},"seed":[…]}
//! {"input":{"at":1798200000000,"event":{"line":"…"}}}
//! {"outputs":[{"http":[1,{"method":"PROPFIND",…}]}]}
//! ```
//!
//! An input is written before its step and the outputs after, so a crash leaves the input that
//! caused it.

mod effects;
mod format;
mod replay;
mod timeline;

pub use format::{Recorder, TraceError};
pub use replay::{Replay, replay};
pub use timeline::timeline;
