//! Decides what a request means. It answers the protocol's own methods, and turns the others into
//! events. The revision is decided anew for each request.

use super::asking::{self, Route};
use super::caller::{Caller, ReturnAddress, server_info};
use super::message::{
    self, INVALID_PARAMS, METHOD_NOT_FOUND, RESOURCE_NOT_FOUND, RpcError, ServerMessage,
    UNSUPPORTED_VERSION,
};
use super::revisions::{self, FIRST_WITH_FORMS, LEGACY, MODERN, VERSION_KEY, WITH_BATCHES};
use super::{Object, ResultLimit, apps};
use serde_json::{Value, json};

/// Something from a client that the engine must deal with.
pub enum Event {
    ListTools(Caller),
    CallTool(ToolCall),
    /// The client no longer wants a response to the request with this id.
    Cancel {
        id: Value,
    },
    /// The user has answered a question that was sent by [`Route::Elicitation`].
    Answer {
        ticket: String,
        is_yes: bool,
    },
}

/// A `tools/call` request.
pub struct ToolCall {
    pub caller: Caller,
    pub name: String,
    /// An object, or null if the client sent no arguments.
    pub arguments: Value,
    pub retry: Option<Retry>,
}

/// What a client adds when it repeats a call that ended with `input_required`.
pub struct Retry {
    /// The ticket that came with the question.
    pub state: String,
    /// The user's answer, if the call carries one.
    pub is_yes: Option<bool>,
}

/// What a legacy client said in `initialize`. It is empty until then.
#[derive(Default)]
pub struct Handshake(Option<Agreement>);

/// The outcome of `initialize`, which holds for the client's later requests.
#[derive(Clone, Copy)]
struct Agreement {
    revision: &'static str,
    route: Route,
    result_limit: Option<ResultLimit>,
}

impl Handshake {
    pub fn is_done(&self) -> bool {
        self.0.is_some()
    }

    /// Whether the client may send several messages in one JSON array.
    pub(super) fn allows_batches(&self) -> bool {
        self.0.is_some_and(|agreed| agreed.revision == WITH_BATCHES)
    }
}

/// What becomes of a valid request.
pub(super) enum Dispatched {
    /// The request needs no tool, and this is its response.
    Answered(ServerMessage),
    /// The engine will respond.
    ForTheEngine(Box<Event>),
}

/// Answers the requests that need no tool.
pub(super) struct Dispatcher {
    /// The text that tells a model how to use this server.
    pub instructions: String,
    /// The HTML of the calendar view, if it is offered.
    pub page: Option<&'static str>,
}

impl Dispatcher {
    pub fn dispatch(
        &self,
        client: &mut Handshake,
        id: Value,
        method: &str,
        params: Value,
        source: ReturnAddress,
    ) -> Result<Dispatched, RpcError> {
        if !params.is_object() {
            return Err(RpcError::new(
                Some(&id),
                INVALID_PARAMS,
                "`params` must be an object.",
            ));
        }
        if method == "initialize" {
            let result = self.initialize(client, &params);
            return Ok(Dispatched::Answered(message::result(&id, &result)));
        }
        // A legacy client may ping before `initialize`. The modern revision has no ping.
        if method == "ping" && params["_meta"].get(VERSION_KEY).is_none() {
            return Ok(Dispatched::Answered(message::result(&id, &Object::empty())));
        }
        let caller = identify(client, id, &params["_meta"], source)?;
        match method {
            "server/discover" if caller.is_modern => {
                let result = Object::empty()
                    .with("supportedVersions", revisions::supported())
                    .with("capabilities", apps::capabilities(self.page))
                    .with("instructions", self.instructions.as_str());
                Ok(Dispatched::Answered(caller.cacheable_response(result)))
            }
            "resources/list" | "resources/templates/list" | "resources/read"
                if let Some(page) = self.page =>
            {
                match apps::resources(method, &params, page) {
                    Some(result) => Ok(Dispatched::Answered(caller.cacheable_response(result))),
                    None => Err(unknown_resource(&caller, &params["uri"])),
                }
            }
            "tools/list" => Ok(Dispatched::ForTheEngine(Box::new(Event::ListTools(caller)))),
            "tools/call" => {
                let call = read_tool_call(caller, params)?;
                Ok(Dispatched::ForTheEngine(Box::new(Event::CallTool(call))))
            }
            _ => Err(RpcError::new(
                Some(&caller.id),
                METHOD_NOT_FOUND,
                "Unknown method. Use tools/list and tools/call.",
            )),
        }
    }

    /// Agrees on a legacy revision: the client's if we know it, and else the newest.
    fn initialize(&self, client: &mut Handshake, params: &Value) -> Object {
        let revision = LEGACY
            .into_iter()
            .find(|&known| params["protocolVersion"] == known)
            .unwrap_or(LEGACY[0]);
        let has_forms =
            revision >= FIRST_WITH_FORMS && asking::can_show_form(&params["capabilities"]);
        client.0 = Some(Agreement {
            revision,
            route: if has_forms {
                Route::Elicitation
            } else {
                Route::Token
            },
            result_limit: ResultLimit::of_host(&params["clientInfo"]),
        });
        Object::empty()
            .with("protocolVersion", revision)
            .with("capabilities", apps::capabilities(self.page))
            .with("serverInfo", server_info())
            .with("instructions", self.instructions.as_str())
    }
}

/// Finds out what the sender of a request can do, from the request's `_meta` or else the handshake.
fn identify(
    client: &Handshake,
    id: Value,
    meta: &Value,
    source: ReturnAddress,
) -> Result<Caller, RpcError> {
    let version = meta.get(VERSION_KEY);
    let route = match (version, client.0) {
        (Some(version), _) => modern_route(&id, version, meta)?,
        (None, Some(agreed)) => agreed.route,
        (None, None) => {
            let text = "Send `initialize` first, or name the protocol version in `_meta`.";
            return Err(RpcError::new(Some(&id), INVALID_PARAMS, text));
        }
    };
    let room = match meta.get("io.modelcontextprotocol/clientInfo") {
        Some(client_info) => ResultLimit::of_host(client_info),
        None => client.0.and_then(|agreed| agreed.result_limit),
    };
    let progress_token = meta
        .get("progressToken")
        .filter(|token| token.is_string() || token.is_i64());
    Ok(Caller {
        id,
        route,
        room,
        is_modern: version.is_some(),
        progress_token: progress_token.cloned(),
        progress: 0,
        source,
    })
}

/// Checks the `_meta` of a modern request, and chooses how to ask its user.
fn modern_route(id: &Value, version: &Value, meta: &Value) -> Result<Route, RpcError> {
    if version.is_string() && version != MODERN {
        let text = "Unsupported protocol version. Use the newest supported one here, or an \
         older one with `initialize`.";
        let data = json!({"supported": revisions::supported(), "requested": version});
        return Err(RpcError::new(Some(id), UNSUPPORTED_VERSION, text).with_data(data));
    }
    let capabilities = &meta["io.modelcontextprotocol/clientCapabilities"];
    if !version.is_string() || !capabilities.is_object() {
        let text = "`_meta` needs the protocol version as a string and the client's \
         capabilities as an object.";
        return Err(RpcError::new(Some(id), INVALID_PARAMS, text));
    }
    if asking::can_show_form(capabilities) {
        Ok(Route::InputRequired)
    } else {
        Ok(Route::Token)
    }
}

fn read_tool_call(caller: Caller, mut params: Value) -> Result<ToolCall, RpcError> {
    let invalid = |text| RpcError::new(Some(&caller.id), INVALID_PARAMS, text);
    let Value::String(name) = params["name"].take() else {
        return Err(invalid("`name` must be a tool's name."));
    };
    let arguments = params["arguments"].take();
    if !arguments.is_null() && !arguments.is_object() {
        return Err(invalid("`arguments` must be an object."));
    }
    let retry = match params["requestState"].as_str() {
        Some(state) if caller.is_modern => Some(Retry {
            state: state.to_owned(),
            is_yes: params["inputResponses"]
                .get(asking::KEY)
                .map(asking::is_yes),
        }),
        _ => None,
    };
    Ok(ToolCall {
        caller,
        name,
        arguments,
        retry,
    })
}

fn unknown_resource(caller: &Caller, uri: &Value) -> RpcError {
    let code = if caller.is_modern {
        INVALID_PARAMS
    } else {
        RESOURCE_NOT_FOUND
    };
    let text = "Unknown resource. Use the one from resources/list.";
    RpcError::new(Some(&caller.id), code, text).with_data(json!({"uri": uri}))
}
