//! Variables in, [`Config`] out.

use serde::{Deserialize, Serialize};
use url::Url;

/// The engine's settings. It holds no secret, so a trace can carry it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub(crate) url: Option<Url>,
    pub(crate) login: Login,
    /// The allow-list's entries, trimmed. Empty allows every calendar.
    pub(crate) calendars: Vec<String>,
    /// The viewer's zone, as the IANA database spells it.
    pub(crate) timezone: String,
    /// In lower case, without `mailto:`.
    pub(crate) user_email: Option<String>,
    pub(crate) max_events: usize,
    pub(crate) read_only: bool,
    /// Entries as typed, trimmed. `Server::new` checks them against the catalog.
    pub(crate) allow_tools: Vec<String>,
    pub(crate) deny_tools: Vec<String>,
    pub(crate) elicitation: bool,
    pub(crate) history: bool,
}

/// Which kind of credentials the driver holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Login {
    Missing,
    Password,
    Token,
}

/// A setting that prevents start-up. The message is one line that names the variable and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl Default for Config {
    fn default() -> Self {
        Self {
            url: None,
            login: Login::Missing,
            calendars: Vec::new(),
            timezone: "UTC".to_owned(),
            user_email: None,
            max_events: 100,
            read_only: false,
            allow_tools: Vec::new(),
            deny_tools: Vec::new(),
            elicitation: true,
            history: false,
        }
    }
}
