//! The MCP client's side of the wire: calls, questions and answers.

use serde_json::{Value, json};

/// How a client lets the engine ask a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    /// The call stays open during an `elicitation/create` request (2025-06-18 and 2025-11-25).
    #[default]
    Dialog,
    /// The call ends with `input_required` and is made again with the answer (2026-07-28).
    Retry,
    /// The client has no forms, so the call fails and is made again with a `confirm_token`.
    Token,
}

/// One use of a tool.
#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
}

/// A question from the engine.
#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    ticket: Ticket,
}

/// What ties an answer to its question, on each [`Route`].
#[derive(Clone, Debug)]
enum Ticket {
    RequestId(Value),
    RequestState { key: String, state: Value },
    Token(String),
}

impl Route {
    pub const ALL: [Self; 3] = [Self::Dialog, Self::Retry, Self::Token];

    /// The messages to send before the first call. The request among them has the id 0.
    pub fn greeting(self) -> Vec<Value> {
        let capabilities = match self {
            Self::Retry => return Vec::new(),
            Self::Dialog => json!({"elicitation": {"form": {}}}),
            Self::Token => json!({}),
        };
        let client = json!({"name": "sim", "version": "1"});
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client});
        vec![
            self.request(0, "initialize", params),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        ]
    }

    /// Builds a request. On the route of the modern revision, it adds the `_meta` that each request
    /// needs.
    pub fn request(self, id: u64, method: &str, mut params: Value) -> Value {
        if let (Self::Retry, Some(params)) = (self, params.as_object_mut()) {
            let meta = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
                "io.modelcontextprotocol/clientInfo": {"name": "sim", "version": "1"},
            });
            params.insert("_meta".to_owned(), meta);
        }
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }
}

impl Call {
    pub fn new(tool: &str, arguments: Value) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments,
        }
    }

    pub fn request(&self, route: Route, id: u64) -> Value {
        route.request(
            id,
            "tools/call",
            json!({"name": self.tool, "arguments": self.arguments}),
        )
    }
}

impl Question {
    /// Finds the question in a message from the engine, on any route.
    pub fn asked_by(message: &Value) -> Option<Self> {
        let result = &message["result"];
        let (text, ticket) = if message["method"] == "elicitation/create" {
            (
                message["params"]["message"].as_str()?,
                Ticket::RequestId(message["id"].clone()),
            )
        } else if result["resultType"] == "input_required" {
            let (key, request) = result["inputRequests"].as_object()?.iter().next()?;
            let state = result["requestState"].clone();
            (
                request["params"]["message"].as_str()?,
                Ticket::RequestState {
                    key: key.clone(),
                    state,
                },
            )
        } else {
            let text = result["content"][0]["text"]
                .as_str()
                .filter(|_| result["isError"] == true)?;
            let token = text.split_once("confirm_token=\"")?.1.split_once('"')?.0;
            (text, Ticket::Token(token.to_owned()))
        };
        Some(Self {
            text: text.to_owned(),
            ticket,
        })
    }

    /// Builds the message that answers the question. Outside a dialog, it repeats `call` under
    /// `next_id`. There is no message for a no on the token route.
    pub fn answer(&self, is_yes: bool, call: &Call, next_id: u64) -> Option<Value> {
        let form = if is_yes {
            json!({"action": "accept", "content": {"confirm": true}})
        } else {
            json!({"action": "decline"})
        };
        match &self.ticket {
            Ticket::RequestId(id) => Some(json!({"jsonrpc": "2.0", "id": id, "result": form})),
            Ticket::RequestState { key, state } => {
                let mut request = call.request(Route::Retry, next_id);
                request["params"]["inputResponses"] = json!({key: form});
                request["params"]["requestState"] = state.clone();
                Some(request)
            }
            Ticket::Token(token) => {
                let mut confirmed = call.clone();
                confirmed
                    .arguments
                    .as_object_mut()?
                    .insert("confirm_token".to_owned(), json!(token));
                is_yes.then(|| confirmed.request(Route::Token, next_id))
            }
        }
    }
}

/// Gives a reply's `structuredContent`, or else the text of its tool error, protocol error or
/// question.
pub fn outcome(reply: &Value) -> Result<Value, String> {
    let result = &reply["result"];
    match result.get("structuredContent") {
        Some(content) => Ok(content.clone()),
        None => Err(
            match result["content"][0]["text"]
                .as_str()
                .or(reply["error"]["message"].as_str())
            {
                Some(text) => text.to_owned(),
                None => Question::asked_by(reply)
                    .map_or_else(|| reply.to_string(), |question| question.text),
            },
        ),
    }
}
