//! Users' stories. `cargo test` runs them against the in-memory server; `tests/servers/run` runs
//! the same ones through the built binary against a real server.
//!
//! The viewer is in Berlin. Most stories play in 2036, when its clocks go forward on Sunday 30
//! March.

mod approvals;
mod batches;
mod busy_time;
mod cache;
mod connecting;
mod editing;
mod every_tool;
mod finding;
mod journals;
mod one_call;
mod scheduling;
mod series;
mod tasks;
mod transfer;
mod undo;
mod world;
