//! The messages of JSON-RPC 2.0, and the error codes that it and MCP define.

use super::Object;
use serde_json::{Map, Value, json};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const RESOURCE_NOT_FOUND: i32 = -32002;
pub const HEADER_MISMATCH: i32 = -32020;
pub const UNSUPPORTED_VERSION: i32 = -32022;

/// A message from a client.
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
    /// The response to a request of ours. Its `result` is null if it is an error.
    Response {
        id: Value,
        result: Value,
    },
    /// Something that is no JSON-RPC message. It has an `id` if one could be read.
    Invalid {
        id: Option<Value>,
    },
}

impl Message {
    /// Tells by its fields what kind of message a value is. Missing `params` become an empty
    /// object.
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

/// What the server sends because of a client's message. Anything but an `Aside` ends that exchange.
pub enum ServerMessage {
    /// A request or a notification of ours, sent ahead of the response.
    Aside(String),
    /// A response with a result, or the array of a batch's responses.
    Result(String),
    Error(RpcError),
    /// There is no response, because the message was no request or was cancelled.
    Nothing,
}

impl ServerMessage {
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Aside(text) | Self::Result(text) => Some(text),
            Self::Error(error) => Some(error.to_json()),
            Self::Nothing => None,
        }
    }
}

/// Whether a value may be the id of a request.
pub fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_i64() || id.is_u64()
}

/// Strips a byte order mark and white space from around a message.
pub fn trimmed(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(text)
        .trim_ascii()
}

/// Builds the response that carries a result.
pub fn result(id: &Value, result: &Object) -> ServerMessage {
    ServerMessage::Result(
        Object::empty()
            .with("jsonrpc", "2.0")
            .with("id", id.clone())
            .with_object("result", result)
            .to_string(),
    )
}

/// An error response.
#[derive(Debug)]
pub struct RpcError {
    /// The id of the request. One that could not be read is left out of the response, since `null`
    /// is valid in no revision's schema.
    id: Option<Box<Value>>,
    pub code: i32,
    text: String,
    data: Option<Box<Value>>,
}

impl RpcError {
    pub fn new(id: Option<&Value>, code: i32, text: &str) -> Self {
        Self {
            id: id.cloned().map(Box::new),
            code,
            text: text.to_owned(),
            data: None,
        }
    }

    /// Adds details that a program can act on.
    #[must_use]
    pub fn with_data(self, data: Value) -> Self {
        Self {
            data: Some(Box::new(data)),
            ..self
        }
    }

    pub fn to_json(&self) -> String {
        let error = json!({"code": self.code, "message": self.text});
        let mut message = json!({"jsonrpc": "2.0", "error": error});
        if let Some(data) = &self.data {
            message["error"]["data"] = Value::clone(data);
        }
        if let Some(id) = &self.id {
            message["id"] = Value::clone(id);
        }
        message.to_string()
    }
}

impl From<RpcError> for ServerMessage {
    fn from(error: RpcError) -> Self {
        Self::Error(error)
    }
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}
