//! The only impure code: the environment, HTTP, files, and the loops that drive the engine.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

mod blocking;
mod cache;
pub mod cli;
mod disk_worker;
mod driver;
mod files;
mod http_client;
mod http_server;
mod settings;
mod signals;
mod stdio;
mod system_clock;
pub mod terminal;

pub use settings::{SECRET_VARIABLES, Settings, Variables, parse_settings};

use crate::config::ConfigError;
use crate::trace::TraceError;

/// Why a command cannot go on. The message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(String);

impl From<ConfigError> for Fatal {
    fn from(error: ConfigError) -> Self {
        Self(error.to_string())
    }
}

impl From<TraceError> for Fatal {
    fn from(error: TraceError) -> Self {
        Self(error.to_string())
    }
}
