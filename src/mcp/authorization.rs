//! What the engine knows of a client that has signed in with OAuth.

use serde::{Deserialize, Serialize};

/// What an OAuth grant allows, from less to more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Only the tools that read exist.
    Read,
    /// All tools exist that the settings leave.
    ReadWrite,
}

/// The OAuth grant under which a request is made. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Authorization {
    /// The grant's id.
    pub grant: String,
    /// What the grant allows.
    pub access: Access,
}
