//! The requests and responses of the OAuth endpoints, as values. They have no `Debug`, since they
//! hold codes and tokens.

use crate::mcp::ResponsePart;
use serde_json::{Value, json};
use std::time::Duration;
use url::form_urlencoded;

/// The largest body that is read. Anybody may send one.
pub const MAX_BODY_BYTES: usize = 16 << 10;

/// One of the paths that OAuth adds to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// It tells a client who issues tokens for the MCP endpoint (RFC 9728).
    ResourceMetadata,
    /// It tells a client where the other endpoints are, and what they support (RFC 8414).
    ServerMetadata,
    Register,
    Authorize,
    Token,
}

impl Endpoint {
    pub const ALL: [Self; 5] = [
        Self::ResourceMetadata,
        Self::ServerMetadata,
        Self::Register,
        Self::Authorize,
        Self::Token,
    ];

    pub fn path(self) -> &'static str {
        match self {
            Self::ResourceMetadata => "/.well-known/oauth-protected-resource/mcp",
            Self::ServerMetadata => "/.well-known/oauth-authorization-server",
            Self::Register => "/register",
            Self::Authorize => "/authorize",
            Self::Token => "/token",
        }
    }

    /// The endpoint at that path, if there is one.
    pub fn at(path: &str) -> Option<Self> {
        match path {
            "/.well-known/oauth-protected-resource" => Some(Self::ResourceMetadata),
            _ => Self::ALL.into_iter().find(|known| known.path() == path),
        }
    }

    /// The methods that it takes, as the header `Allow` lists them.
    pub(super) fn methods(self) -> &'static str {
        match self {
            Self::ResourceMetadata | Self::ServerMetadata => "GET, HEAD",
            Self::Register | Self::Token => "POST",
            Self::Authorize => "GET, HEAD, POST",
        }
    }
}

/// A request to an OAuth endpoint. The driver has checked its `Host` and `Origin`.
pub struct Request {
    pub endpoint: Endpoint,
    pub method: String,
    /// The part of the address after the `?`.
    pub query: String,
    pub body: Vec<u8>,
}

/// A complete response.
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// How long the driver must hold it back.
    pub delay: Duration,
    /// A line for the server's log, about something that the owner must know. It has no secret.
    pub warning: Option<String>,
}

impl Response {
    pub(super) fn new(status: u16, content_type: &str, body: String) -> Self {
        let response = Self {
            status,
            headers: Vec::new(),
            body,
            delay: Duration::ZERO,
            warning: None,
        };
        response
            .with("content-type", content_type)
            .with("x-content-type-options", "nosniff")
            .with("cache-control", "no-store")
    }

    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// An error in the form of RFC 6749, section 5.2.
    pub fn error(status: u16, code: &str, description: &str) -> Self {
        Self::json(
            status,
            &json!({"error": code, "error_description": description}),
        )
    }

    pub fn too_large() -> Self {
        let text = "The body is larger than the limit of 16 KiB. Send less.";
        Self::error(413, "invalid_request", text)
    }

    pub(super) fn with(mut self, header: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((header, value.into()));
        self
    }

    pub(super) fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

impl From<Response> for ResponsePart {
    fn from(response: Response) -> Self {
        let headers = response.headers.into_iter();
        Self::Whole {
            status: response.status,
            headers: headers.map(|(name, value)| (name.into(), value)).collect(),
            body: response.body,
        }
    }
}

/// The parameters of a query or a form. One without a value counts as not given.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn parse(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty());
        Self(
            pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.0.iter().filter(move |(other, _)| other == name);
        named.map(|(_, value)| value.as_str())
    }

    /// The value of a parameter that is given exactly once.
    pub fn one(&self, name: &str) -> Option<&str> {
        let mut values = self.all(name);
        values.next().filter(|_| values.next().is_none())
    }
}
