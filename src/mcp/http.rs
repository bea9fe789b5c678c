//! Reads a request of Streamable HTTP, which is MCP's transport over HTTP, by its method, headers
//! and body.

use super::authorization::Authorization;
use super::message::{
    self, HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, RpcError,
};
use super::revisions::{LEGACY, MODERN, VERSION_KEY};
use crate::dav::bytes;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

pub const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";
const METHOD_HEADER: &str = "mcp-method";
const NAME_HEADER: &str = "mcp-name";

/// A request to the MCP endpoint of Streamable HTTP. The driver has checked its credentials, `Host`
/// and `Origin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientRequest {
    method: String,
    headers: BTreeMap<String, String>,
    #[serde(with = "bytes")]
    body: Vec<u8>,
    /// The client's OAuth grant. A client with the static token has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    authorization: Option<Authorization>,
}

/// What a request asks for.
pub enum HttpAction {
    /// A legacy client begins a session with this `initialize` message.
    Initialize(Value),
    /// A legacy client sends a message in the session with this id.
    InSession { id: String, message: Value },
    /// A modern client sends a message, which belongs to no session.
    Modern(Value),
    /// A legacy client ends its session.
    EndSession { id: String },
}

/// The response to a request that is refused before it reaches a session.
#[derive(Debug)]
pub struct Rejection {
    pub status: u16,
    /// The body of the response.
    pub(super) error: RpcError,
}

impl Rejection {
    pub fn new(status: u16, text: &str) -> Self {
        Self {
            status,
            error: RpcError::new(None, INVALID_REQUEST, text),
        }
    }

    pub fn too_large() -> Self {
        Self::new(
            413,
            "The body is larger than the limit of 4 MiB. Send less in one message.",
        )
    }

    pub fn unknown_session() -> Self {
        Self::new(
            404,
            "The session is unknown or has ended. Send `initialize` to begin a new one.",
        )
    }

    pub fn stopping() -> Self {
        Self::new(
            503,
            "The server is stopping. Nothing was changed. Try again once it is back.",
        )
    }

    /// Rejects a message with an error that carries its id, and the status that the modern revision
    /// gives that error.
    fn of_request(request: &Value, code: i32, text: &str) -> Self {
        let error = RpcError::new(
            request.get("id").filter(|id| message::is_id(id)),
            code,
            text,
        );
        Self {
            status: modern_status(&error),
            error,
        }
    }
}

/// The HTTP status of an error response in the modern revision.
pub fn modern_status(error: &RpcError) -> u16 {
    if error.code == METHOD_NOT_FOUND {
        404
    } else {
        400
    }
}

/// The HTTP status of an error response in a legacy revision. There, only a message that is no
/// request at all fails in HTTP too.
pub fn legacy_status(error: &RpcError) -> u16 {
    if error.code == INVALID_REQUEST {
        400
    } else {
        200
    }
}

impl ClientRequest {
    /// Builds a request. `header` is called with the lower-case name of each of the few headers
    /// that MCP defines, so no credential gets into the engine.
    pub fn new(method: &str, header: impl Fn(&str) -> Option<String>, body: Vec<u8>) -> Self {
        let names = [SESSION_HEADER, VERSION_HEADER, METHOD_HEADER, NAME_HEADER];
        let headers = names
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), header(name)?)))
            .collect();
        Self {
            method: method.to_owned(),
            headers,
            body,
            authorization: None,
        }
    }

    /// Says under which OAuth grant the request is made.
    #[doc(hidden)]
    #[must_use]
    pub fn under(self, authorization: Option<Authorization>) -> Self {
        Self {
            authorization,
            ..self
        }
    }

    pub(crate) fn authorization(&self) -> Option<&Authorization> {
        self.authorization.as_ref()
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

    /// Works out what the request asks for.
    pub(crate) fn action(&self) -> Result<HttpAction, Rejection> {
        match self.method.as_str() {
            "POST" => self.posted(),
            "DELETE" => Ok(HttpAction::EndSession {
                id: self.session()?,
            }),
            _ => Err(Rejection::new(
                405,
                "This server opens no stream of its own. Send each message in a POST.",
            )),
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Reads the message in a POST, and decides which kind of revision it belongs to.
    fn posted(&self) -> Result<HttpAction, Rejection> {
        let parsed = serde_json::from_slice::<Value>(message::trimmed(&self.body));
        let message = parsed.map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let text = format!(
                "The body is not valid JSON (at {line}:{column}). Send one JSON-RPC message, in \
         UTF-8."
            );
            Rejection::of_request(&Value::Null, PARSE_ERROR, &text)
        })?;
        if message["params"]["_meta"].get(VERSION_KEY).is_some()
            || self.header(VERSION_HEADER) == Some(MODERN)
        {
            self.check_modern(&message)?;
            Ok(HttpAction::Modern(message))
        } else if message["method"] == "initialize" {
            Ok(HttpAction::Initialize(message))
        } else {
            Ok(HttpAction::InSession {
                id: self.session()?,
                message,
            })
        }
    }

    /// The id of the session that a legacy request names.
    fn session(&self) -> Result<String, Rejection> {
        if self
            .header(VERSION_HEADER)
            .is_some_and(|version| !LEGACY.contains(&version))
        {
            let text = "MCP-Protocol-Version names no revision with sessions. Send the one that \
             `initialize` gave.";
            return Err(Rejection::new(400, text));
        }
        let text = "Mcp-Session-Id is missing. Send `initialize` first, or name the protocol \
         version in `_meta`.";
        self.header(SESSION_HEADER)
            .map(String::from)
            .ok_or_else(|| Rejection::new(400, text))
    }

    /// Checks that the headers of a modern request repeat what its body says, since a proxy may act
    /// on them. No rule covers the headers of a notification.
    fn check_modern(&self, message: &Value) -> Result<(), Rejection> {
        let (Some(method), Some(_)) = (message["method"].as_str(), message.get("id")) else {
            return Ok(());
        };
        let reject = |code, text: &str| Err(Rejection::of_request(message, code, text));
        let params = &message["params"];
        let Some(version) = params["_meta"][VERSION_KEY].as_str() else {
            return reject(
                INVALID_PARAMS,
                "`_meta` lacks the protocol version. Name it there too, as a string.",
            );
        };
        let name = match method {
            "tools/call" | "prompts/get" => params["name"].as_str(),
            "resources/read" => params["uri"].as_str(),
            _ => None,
        };
        // Another revision may have other headers, and its client needs to hear which one we speak.
        let mut mirrored = vec![(VERSION_HEADER, Some(version))];
        if version == MODERN {
            mirrored.extend([(METHOD_HEADER, Some(method)), (NAME_HEADER, name)]);
        }
        for (header, in_body) in mirrored {
            let sent = match self.header(header) {
                Some(value) if header == NAME_HEADER => decoded(value),
                value => value.map(String::from),
            };
            if in_body.is_some() && sent.as_deref() != in_body {
                let text = format!(
                    "The header {header} is missing or differs from the body. Send the same in \
                     both."
                );
                return reject(HEADER_MISMATCH, &text);
            }
        }
        if method == "initialize" {
            return reject(
                METHOD_NOT_FOUND,
                "This revision has no `initialize`. Use server/discover.",
            );
        }
        Ok(())
    }
}

/// Reads a header's value, which is wrapped as `=?base64?…?=` if it is not plain ASCII.
fn decoded(value: &str) -> Option<String> {
    match value
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
