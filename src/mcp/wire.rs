//! Messages in, events out; answers in, messages out, each to where its request came from.
//! The revision is decided for each request.

use super::asking::{self, Route};
use super::message::{
    self, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, Message, PARSE_ERROR,
    RESOURCE_NOT_FOUND, ServerMessage, UNSUPPORTED_VERSION,
};
use super::revisions::{self, FIRST_WITH_FORMS, LEGACY, MODERN, VERSION_KEY, WITH_BATCHES};
use super::streams::{StreamId, Streams};
use super::{Object, ResultLimit, apps};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, VecDeque};

const MAX_BATCH: usize = 256;
const CACHE_MILLIS: u32 = 300_000;

/// Whom to answer, and how.
#[derive(Clone)]
pub struct Caller {
    pub id: Value,
    /// The best that the client can do.
    pub route: Route,
    /// If it is a host that cuts long results.
    pub room: Option<ResultLimit>,
    is_modern: bool,
    progress_token: Option<Value>,
    progress: u32,
    source: ReturnAddress,
}

/// Where a message came from.
#[derive(Clone, Copy)]
struct ReturnAddress {
    /// `None` on stdio.
    stream: Option<StreamId>,
    batch: Option<u64>,
}

impl Caller {
    pub fn stream(&self) -> Option<StreamId> {
        self.source.stream
    }

    pub fn wants_progress(&self) -> bool {
        self.progress_token.is_some()
    }
}

pub struct ToolCall {
    pub caller: Caller,
    pub name: String,
    pub arguments: Value,
    pub retry: Option<Retry>,
}

/// A call that is repeated after `input_required`.
pub struct Retry {
    pub state: String,
    /// `None` if it carries no answer.
    pub is_yes: Option<bool>,
}

pub enum Event {
    ListTools(Caller),
    CallTool(ToolCall),
    Cancel {
        id: Value,
    },
    /// To a question that was sent as a request.
    Answer {
        ticket: String,
        is_yes: bool,
    },
}

struct Batch {
    awaited: usize,
    responses: Vec<String>,
}

/// What a client said in `initialize`.
#[derive(Default)]
pub struct Handshake {
    legacy: Option<(&'static str, Route)>,
    room: Option<ResultLimit>,
}

impl Handshake {
    pub fn is_done(&self) -> bool {
        self.legacy.is_some()
    }
}

pub struct Wire {
    pub streams: Streams,
    instructions: String,
    page: Option<&'static str>,
    batches: BTreeMap<u64, Batch>,
    batches_seen: u64,
    lines: VecDeque<String>,
}

impl Wire {
    pub fn new(instructions: String, page: Option<&'static str>) -> Self {
        Self {
            streams: Streams::default(),
            instructions,
            page,
            batches: BTreeMap::new(),
            batches_seen: 0,
            lines: VecDeque::new(),
        }
    }

    pub fn next_line(&mut self) -> Option<String> {
        self.lines.pop_front()
    }

    pub fn receive_line(&mut self, client: &mut Handshake, line: &[u8]) -> Vec<Event> {
        let line = message::trimmed(line);
        match serde_json::from_slice(line) {
            _ if line.is_empty() => Vec::new(),
            Ok(value) => self.receive(client, value, None),
            Err(error) => {
                let text = format!(
                    "The line is not valid JSON (column {}). Send one JSON-RPC message per line, in UTF-8.",
                    error.column()
                );
                self.send(
                    None,
                    ServerMessage::Error(message::error(None, PARSE_ERROR, &text)),
                );
                Vec::new()
            }
        }
    }

    /// Answers what needs no tool, and returns the rest.
    pub fn receive(
        &mut self,
        client: &mut Handshake,
        value: Value,
        stream: Option<StreamId>,
    ) -> Vec<Event> {
        let takes_batches = client
            .legacy
            .is_some_and(|(revision, _)| revision == WITH_BATCHES);
        match value {
            Value::Array(values) if takes_batches && (1..=MAX_BATCH).contains(&values.len()) => {
                self.batches_seen += 1;
                let source = ReturnAddress {
                    stream,
                    batch: Some(self.batches_seen),
                };
                self.batches.insert(
                    self.batches_seen,
                    Batch {
                        awaited: values.len(),
                        responses: Vec::new(),
                    },
                );
                values
                    .into_iter()
                    .filter_map(|value| self.route(client, value, source))
                    .collect()
            }
            Value::Array(values) if takes_batches && !values.is_empty() => {
                let text = format!(
                    "The batch holds more than the limit of {MAX_BATCH} messages. Send it in parts."
                );
                self.send(
                    stream,
                    ServerMessage::Error(message::error(None, INVALID_REQUEST, &text)),
                );
                Vec::new()
            }
            value => self
                .route(
                    client,
                    value,
                    ReturnAddress {
                        stream,
                        batch: None,
                    },
                )
                .into_iter()
                .collect(),
        }
    }

    pub fn refuse_long_line(&mut self) {
        let text = "The line is longer than the limit of 4 MiB. Send less in one message.";
        self.send(
            None,
            ServerMessage::Error(message::error(None, INVALID_REQUEST, text)),
        );
    }

    fn route(
        &mut self,
        client: &mut Handshake,
        value: Value,
        source: ReturnAddress,
    ) -> Option<Event> {
        let (event, response) = match Message::classify(value) {
            Message::Request { id, method, params } => {
                match self.request(client, id, &method, params, source) {
                    Ok(event) => return Some(event),
                    Err(response) => (None, response),
                }
            }
            Message::Notification { method, mut params } => {
                let id = params
                    .get_mut("requestId")
                    .map(Value::take)
                    .filter(|_| method == "notifications/cancelled");
                (id.map(|id| Event::Cancel { id }), ServerMessage::Nothing)
            }
            Message::Response { id, result } => (
                id.as_str().map(|ticket| Event::Answer {
                    ticket: ticket.to_owned(),
                    is_yes: asking::is_yes(&result),
                }),
                ServerMessage::Nothing,
            ),
            Message::Invalid { id } => {
                let text = "Not a JSON-RPC 2.0 request. Send one object with `jsonrpc`: \"2.0\", a `method`, and a string or integer `id`.";
                (
                    None,
                    ServerMessage::Error(message::error(id.as_ref(), INVALID_REQUEST, text)),
                )
            }
        };
        self.settle(source, response);
        event
    }

    /// `Err` is a finished response, whether a result or an error.
    fn request(
        &self,
        client: &mut Handshake,
        id: Value,
        method: &str,
        mut params: Value,
        source: ReturnAddress,
    ) -> Result<Event, ServerMessage> {
        let fail = |code, text: &str| ServerMessage::Error(message::error(Some(&id), code, text));
        if !params.is_object() {
            return Err(fail(INVALID_PARAMS, "`params` must be an object."));
        } else if method == "initialize" {
            return Err(message::result(&id, &self.initialize(client, &params)));
        }
        let meta = &params["_meta"];
        let (is_modern, route) = match (meta.get(VERSION_KEY), client.legacy) {
            (Some(version), _) => (
                true,
                modern_route(&id, version, meta).map_err(ServerMessage::Error)?,
            ),
            (None, _) if method == "ping" => return Err(message::result(&id, &Object::empty())),
            (None, Some((_, route))) => (false, route),
            (None, None) => {
                return Err(fail(
                    INVALID_PARAMS,
                    "Send `initialize` first, or name the protocol version in `_meta`.",
                ));
            }
        };
        let progress_token = meta
            .get("progressToken")
            .filter(|token| token.is_string() || token.is_i64())
            .cloned();
        let room = meta
            .get("io.modelcontextprotocol/clientInfo")
            .map_or(client.room, ResultLimit::of_host);
        let caller = Caller {
            id: id.clone(),
            route,
            room,
            is_modern,
            progress_token,
            progress: 0,
            source,
        };
        match method {
            "server/discover" if is_modern => {
                let result = Object::empty()
                    .with("supportedVersions", revisions::supported())
                    .with("capabilities", apps::capabilities(self.page))
                    .with("instructions", self.instructions.as_str());
                Err(respond(&caller, cacheable(&caller, result)))
            }
            "resources/list" | "resources/templates/list" | "resources/read"
                if let Some(page) = self.page =>
            {
                Err(match apps::resources(method, &params, page) {
                    Some(result) => respond(&caller, cacheable(&caller, result)),
                    None => {
                        let code = if is_modern {
                            INVALID_PARAMS
                        } else {
                            RESOURCE_NOT_FOUND
                        };
                        let mut error = message::error(
                            Some(&id),
                            code,
                            "Unknown resource. Use the one from resources/list.",
                        );
                        error["error"]["data"] = json!({"uri": params["uri"]});
                        ServerMessage::Error(error)
                    }
                })
            }
            "tools/list" => Ok(Event::ListTools(caller)),
            "tools/call" => {
                let name = params["name"]
                    .as_str()
                    .ok_or_else(|| fail(INVALID_PARAMS, "`name` must be a tool's name."))?
                    .to_owned();
                let is_yes = params["inputResponses"]
                    .get(asking::KEY)
                    .map(asking::is_yes);
                let retry = params["requestState"]
                    .as_str()
                    .filter(|_| is_modern)
                    .map(|state| Retry {
                        state: state.to_owned(),
                        is_yes,
                    });
                match params["arguments"].take() {
                    arguments @ (Value::Null | Value::Object(_)) => Ok(Event::CallTool(ToolCall {
                        caller,
                        name,
                        arguments,
                        retry,
                    })),
                    _ => Err(fail(INVALID_PARAMS, "`arguments` must be an object.")),
                }
            }
            _ => Err(fail(
                METHOD_NOT_FOUND,
                "Unknown method. Use tools/list and tools/call.",
            )),
        }
    }

    fn initialize(&self, client: &mut Handshake, params: &Value) -> Object {
        let revision = LEGACY
            .into_iter()
            .find(|&known| params["protocolVersion"] == known)
            .unwrap_or(LEGACY[0]);
        let has_forms =
            revision >= FIRST_WITH_FORMS && asking::can_show_form(&params["capabilities"]);
        client.room = ResultLimit::of_host(&params["clientInfo"]);
        client.legacy = Some((
            revision,
            if has_forms {
                Route::Elicitation
            } else {
                Route::Token
            },
        ));
        Object::empty()
            .with("protocolVersion", revision)
            .with("capabilities", apps::capabilities(self.page))
            .with("serverInfo", server_info())
            .with("instructions", self.instructions.as_str())
    }

    pub fn list_tools(&mut self, caller: &Caller, tools: Vec<Value>) {
        self.settle(
            caller.source,
            respond(
                caller,
                cacheable(caller, Object::empty().with("tools", tools)),
            ),
        );
    }

    pub fn unknown_tool(&mut self, caller: &Caller) {
        let error = message::error(
            Some(&caller.id),
            INVALID_PARAMS,
            "Unknown tool. Use a name from tools/list.",
        );
        self.settle(caller.source, ServerMessage::Error(error));
    }

    /// Hosts show the model either the text or the structured content, so each is complete.
    pub fn succeed(&mut self, caller: &Caller, preface: Option<String>, structured: &Object) {
        let blocks: Vec<_> = preface
            .into_iter()
            .chain([structured.to_string()])
            .map(text_block)
            .collect();
        let result = Object::empty()
            .with("content", blocks)
            .with_object("structuredContent", structured);
        self.settle(caller.source, respond(caller, result));
    }

    pub fn fail(&mut self, caller: &Caller, text: &str) {
        let result = Object::empty()
            .with("content", [text_block(text.to_owned())])
            .with("isError", true);
        self.settle(caller.source, respond(caller, result));
    }

    /// For a cancelled call, which gets no response.
    pub fn abandon(&mut self, caller: &Caller) {
        self.settle(caller.source, ServerMessage::Nothing);
    }

    pub fn elicit(&mut self, caller: &Caller, ticket: &str, question: &str) {
        let mut request = asking::form(question);
        request["jsonrpc"] = "2.0".into();
        request["id"] = ticket.into();
        self.aside(caller, &request);
    }

    pub fn withdraw_question(&mut self, caller: &Caller, ticket: &str) {
        self.aside(
            caller,
            &message::notification("notifications/cancelled", json!({"requestId": ticket})),
        );
    }

    pub fn require_input(&mut self, caller: &Caller, ticket: &str, question: &str) {
        let result = Object::empty()
            .with("resultType", "input_required")
            .with(
                "inputRequests",
                json!({asking::KEY: asking::form(question)}),
            )
            .with("requestState", ticket);
        self.settle(caller.source, signed(caller, result));
    }

    pub fn progress(&mut self, caller: &mut Caller, text: &str) {
        caller.progress += 1;
        if let Some(token) = &caller.progress_token {
            self.aside(
                caller,
                &message::notification(
                    "notifications/progress",
                    json!({"progressToken": token, "progress": caller.progress, "message": text}),
                ),
            );
        }
    }

    /// Accounts for one message of the client's, with its response if it gets one.
    fn settle(&mut self, source: ReturnAddress, response: ServerMessage) {
        let Some((key, batch)) = source
            .batch
            .and_then(|key| Some((key, self.batches.get_mut(&key)?)))
        else {
            return self.send(source.stream, response);
        };
        batch.responses.extend(response.into_text());
        batch.awaited -= 1;
        if batch.awaited == 0 {
            let finished = self
                .batches
                .remove(&key)
                .filter(|batch| !batch.responses.is_empty());
            let all = finished
                .map(|batch| ServerMessage::Result(format!("[{}]", batch.responses.join(","))));
            self.send(source.stream, all.unwrap_or(ServerMessage::Nothing));
        }
    }

    fn aside(&mut self, caller: &Caller, message: &Value) {
        self.send(caller.stream(), ServerMessage::Aside(message.to_string()));
    }

    fn send(&mut self, stream: Option<StreamId>, said: ServerMessage) {
        match stream {
            Some(stream) => self.streams.send(stream, said),
            None => self.lines.extend(said.into_text()),
        }
    }
}

fn modern_route(id: &Value, version: &Value, meta: &Value) -> Result<Route, Value> {
    let capabilities = &meta["io.modelcontextprotocol/clientCapabilities"];
    if version.is_string() && version != MODERN {
        let mut error = message::error(
            Some(id),
            UNSUPPORTED_VERSION,
            "Unsupported protocol version. Use the newest supported one here, or an older one with `initialize`.",
        );
        error["error"]["data"] = json!({"supported": revisions::supported(), "requested": version});
        Err(error)
    } else if !version.is_string() || !capabilities.is_object() {
        Err(message::error(
            Some(id),
            INVALID_PARAMS,
            "`_meta` needs the protocol version as a string and the client's capabilities as an object.",
        ))
    } else {
        Ok(if asking::can_show_form(capabilities) {
            Route::InputRequired
        } else {
            Route::Token
        })
    }
}

fn server_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}

fn text_block(text: String) -> Value {
    Map::from_iter([
        ("type".to_owned(), "text".into()),
        ("text".to_owned(), text.into()),
    ])
    .into()
}

fn cacheable(caller: &Caller, result: Object) -> Object {
    if caller.is_modern {
        result
            .with("ttlMs", CACHE_MILLIS)
            .with("cacheScope", "private")
    } else {
        result
    }
}

fn respond(caller: &Caller, result: Object) -> ServerMessage {
    signed(
        caller,
        if caller.is_modern {
            result.with("resultType", "complete")
        } else {
            result
        },
    )
}

fn signed(caller: &Caller, mut result: Object) -> ServerMessage {
    if caller.is_modern {
        result = result.with(
            "_meta",
            json!({"io.modelcontextprotocol/serverInfo": server_info()}),
        );
    }
    message::result(&caller.id, &result)
}
