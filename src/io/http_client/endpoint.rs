//! How an account's server is reached.

use super::Credentials;
use crate::config::Values;
use crate::setting::Setting;
use ureq::Proxy;
use url::Url;

/// One account's server, and all that is needed to send it a request.
#[derive(Clone)]
pub struct Endpoint {
    /// The configured address, whose origin is the one that gets the credentials.
    pub url: Url,
    pub credentials: Credentials,
    pub certificates: Certificates,
    pub proxy: Option<Proxy>,
}

/// Which TLS certificates are accepted from a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certificates {
    /// Only those that the system trusts for the server's name.
    Trusted,
    Any,
}

impl Certificates {
    /// Reads the choice from an account's values.
    pub fn of(values: &Values) -> Self {
        if values.has_opted_into(Setting::InsecureTls) {
            Self::Any
        } else {
            Self::Trusted
        }
    }
}
