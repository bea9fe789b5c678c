//! The only impure code: the environment, HTTP, files, and the loops that drive the engine.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types
)]

mod blocking;
mod cache;
mod cli;
mod command_line;
mod disk_worker;
mod driver;
mod files;
mod grant_store;
mod http_client;
mod http_server;
mod settings;
mod signals;
mod stdio;
mod system_clock;
mod terminal;

pub use command_line::run_program;
pub use settings::{Environment, SECRET_VARIABLES, Settings, parse_settings};

use crate::config::{ConfigError, Values};
use crate::trace::TraceError;

/// Why a command cannot go on. The message names the cause and the fix.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(String);

impl Fatal {
    fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// A conversion for errors about `values`, which names each setting as it was written there.
    fn within(values: &Values) -> impl Fn(ConfigError) -> Self {
        |error| Self(values.explain(&error))
    }
}

/// Fresh random bytes from the operating system, fit for a key.
fn random_bytes<const COUNT: usize>() -> Result<[u8; COUNT], Fatal> {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes)
        .map_err(|error| Fatal(format!("The system gives no random numbers: {error}.")))?;
    Ok(bytes)
}

impl From<TraceError> for Fatal {
    fn from(error: TraceError) -> Self {
        Self(error.to_string())
    }
}
