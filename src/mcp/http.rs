//! Streamable HTTP: what a request asks for, by its method, headers and body.

use super::message::{
    self, HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR,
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

/// A request to the MCP endpoint of Streamable HTTP. The driver has checked its credentials, `Host` and `Origin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientRequest {
    method: String,
    headers: BTreeMap<String, String>,
    #[serde(with = "bytes")]
    body: Vec<u8>,
}

/// What a request asks for.
pub enum HttpAction {
    Initialize(Value),
    InSession {
        id: String,
        message: Value,
    },
    /// From 2026-07-28, which has no sessions.
    Modern(Value),
    EndSession {
        id: String,
    },
}

/// A request that goes no further. Its body is a JSON-RPC error.
#[derive(Debug)]
pub struct Rejection {
    pub status: u16,
    pub error: Value,
}

impl Rejection {
    pub fn new(status: u16, text: &str) -> Self {
        Self {
            status,
            error: message::error(None, INVALID_REQUEST, text),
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

    fn of_request(request: &Value, code: i32, text: &str) -> Self {
        let error = message::error(
            request.get("id").filter(|id| message::is_id(id)),
            code,
            text,
        );
        Self {
            status: status_of(&error, true),
            error,
        }
    }
}

/// Before 2026-07-28, only a message that is no request at all fails in HTTP too.
pub fn status_of(error: &Value, is_modern: bool) -> u16 {
    let code = &error["error"]["code"];
    match is_modern {
        true if code == METHOD_NOT_FOUND => 404,
        false if code != INVALID_REQUEST => 200,
        _ => 400,
    }
}

impl ClientRequest {
    /// `header` is asked, in lower case, for the few headers that MCP defines. So no credential gets into the engine.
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
        }
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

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

    fn posted(&self) -> Result<HttpAction, Rejection> {
        let message: Value = serde_json::from_slice(message::trimmed(&self.body)).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let text = format!("The body is not valid JSON (at {line}:{column}). Send one JSON-RPC message, in UTF-8.");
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

    fn session(&self) -> Result<String, Rejection> {
        if self
            .header(VERSION_HEADER)
            .is_some_and(|version| !LEGACY.contains(&version))
        {
            let text = "MCP-Protocol-Version names no revision with sessions. Send the one that `initialize` gave.";
            return Err(Rejection::new(400, text));
        }
        let text = "Mcp-Session-Id is missing. Send `initialize` first, or name the protocol version in `_meta`.";
        self.header(SESSION_HEADER)
            .map(String::from)
            .ok_or_else(|| Rejection::new(400, text))
    }

    /// A proxy may act on the headers, so they must say what the body says. No rule covers those of a notification.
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
        let mirrored = [
            (VERSION_HEADER, Some(version)),
            (METHOD_HEADER, Some(method).filter(|_| version == MODERN)),
            (NAME_HEADER, name.filter(|_| version == MODERN)),
        ];
        for (header, in_body) in mirrored {
            let sent = match self.header(header) {
                Some(value) if header == NAME_HEADER => decoded(value),
                value => value.map(String::from),
            };
            if in_body.is_some() && sent.as_deref() != in_body {
                let text = format!(
                    "The header {header} is missing or differs from the body. Send the same in both."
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

fn decoded(value: &str) -> Option<String> {
    match value
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
