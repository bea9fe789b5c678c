//! JSON-RPC 2.0.

use super::Object;
use serde_json::{Map, Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const RESOURCE_NOT_FOUND: i32 = -32002;
pub const HEADER_MISMATCH: i32 = -32020;
pub const UNSUPPORTED_VERSION: i32 = -32022;

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// `result` is null for an error.
    Response {
        id: Value,
        result: Value,
    },
    Invalid {
        id: Option<Value>,
    },
}

impl Message {
    pub fn classify(value: Value) -> Self {
        let Value::Object(mut object) = value else {
            return Self::Invalid { id: None };
        };
        let is_response = object.contains_key("result") || object.contains_key("error");
        let is_version_2 = object
            .get("jsonrpc")
            .is_some_and(|version| version == "2.0");
        let has_id = object.contains_key("id");
        let id = object.remove("id").filter(is_id);
        let params = object
            .remove("params")
            .filter(|params| !params.is_null())
            .unwrap_or_else(|| Map::new().into());
        match (object.remove("method"), id) {
            (None, id) if is_response => Self::Response {
                id: id.unwrap_or_default(),
                result: object.remove("result").unwrap_or_default(),
            },
            (Some(Value::String(method)), None) if !has_id => Self::Notification { method, params },
            (Some(Value::String(method)), Some(id)) if is_version_2 => {
                Self::Request { id, method, params }
            }
            (_, id) => Self::Invalid { id },
        }
    }
}

/// What the server says about a message of the client's. All but an aside are the last word on it.
pub enum ServerMessage {
    /// A request or a notification.
    Aside(String),
    Result(String),
    Error(Value),
    Nothing,
}

impl ServerMessage {
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Aside(text) | Self::Result(text) => Some(text),
            Self::Error(error) => Some(error.to_string()),
            Self::Nothing => None,
        }
    }
}

pub fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_i64() || id.is_u64()
}

pub fn trimmed(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .trim_ascii()
}

pub fn result(id: &Value, result: &Object) -> ServerMessage {
    ServerMessage::Result(
        Object::empty()
            .with("jsonrpc", "2.0")
            .with("id", id.clone())
            .with_object("result", result)
            .to_string(),
    )
}

/// An id that could not be read is left out: `null` is valid in no revision's schema.
pub fn error(id: Option<&Value>, code: i32, text: &str) -> Value {
    let mut message = json!({"jsonrpc": "2.0", "error": {"code": code, "message": text}});
    if let Some(id) = id {
        message["id"] = id.clone();
    }
    message
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}
