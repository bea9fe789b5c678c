//! The blocking loop that commands use. It is an MCP client in the same process, so that a command
//! runs and is traced like any other call.

use super::driver::Driver;
use super::terminal::{self, ProgressLine};
use super::{Fatal, Settings};
use crate::config::{Caller, UndoScope};
use crate::dav::Failure;
use crate::machine::Input;
use crate::mcp::INVALID_PARAMS;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Starts the engine for `work`, and stops it once no write is under way. A signal waits for such
/// a write too. A process can call this only once, since it has only one signal handler.
pub fn with_client<T>(
    settings: Settings,
    work: impl FnOnce(&mut LocalClient) -> Result<T, Fatal>,
) -> Result<T, Fatal> {
    with_reader(settings, |client| {
        client
            .driver
            .close_on_signals(terminal::is_waiting_for_person)?;
        work(client)
    })
}

/// Starts the engine for `work` that only reads, during which a signal ends the process at once.
pub fn with_reader<T>(
    mut settings: Settings,
    work: impl FnOnce(&mut LocalClient) -> Result<T, Fatal>,
) -> Result<T, Fatal> {
    let config = &mut settings.config;
    config.caller = Caller::Command;
    config.reveals_unlisted_calendars = true;
    if config.undo_scope == UndoScope::Session {
        config.undo_scope = UndoScope::Commands;
    }
    let (sender, answers) = mpsc::channel();
    // Sending fails only once the client is gone.
    let driver = Driver::start(settings, move |input| _ = sender.send(input))?;
    let mut client = LocalClient {
        driver,
        answers,
        lines: VecDeque::new(),
        early_replies: BTreeMap::new(),
        last_id: 0,
        last_exchange: None,
    };
    client.initialize();
    let result = work(&mut client);
    client.feed(Input::Closed);
    while client.next_line().is_some() {}
    client.driver.finish();
    result
}

/// Calls the engine's tools, and waits for their results.
pub struct LocalClient {
    driver: Driver,
    /// The outcomes of the driver's requests, from the threads that do them.
    answers: Receiver<Input>,
    /// The lines that the engine has written and this client has not read yet.
    lines: VecDeque<String>,
    /// The replies that came before they were awaited, by the id of their request.
    early_replies: BTreeMap<u64, ServerMessage>,
    last_id: u64,
    /// The status of the latest reply from the network, or why there was none.
    pub last_exchange: Option<Result<u16, Failure>>,
}

/// A tool call whose result has not been awaited yet.
pub struct StartedCall<'a> {
    pub tool: &'a str,
    id: u64,
}

/// A tool as `tools/list` declares it to a host.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolDeclaration {
    pub name: String,
    #[serde(default)]
    pub title: String,
    pub description: String,
    pub annotations: ToolAnnotations,
    pub input_schema: Value,
}

/// The hints that a [`ToolDeclaration`] gives about the tool's effects.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolAnnotations {
    #[serde(default)]
    pub read_only_hint: bool,
}

/// A JSON-RPC message from the engine. A reply has no `method`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerMessage {
    id: Value,
    method: Option<String>,
    params: Params,
    result: ReplyResult,
    error: Option<ReplyError>,
}

/// The parameters of a progress notification or of a question.
#[derive(Default, Deserialize)]
struct Params {
    message: Option<String>,
}

/// The result of `tools/call` or of `tools/list`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReplyResult {
    is_error: bool,
    content: Vec<TextContent>,
    structured_content: Value,
    tools: Vec<ToolDeclaration>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextContent {
    text: String,
}

#[derive(Deserialize)]
struct ReplyError {
    code: i32,
    message: String,
}

impl LocalClient {
    /// Runs a tool, and gives its result in the shape that the caller needs. `confirm` answers the
    /// question that a guarded tool asks.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        tool: &str,
        arguments: Value,
        confirm: impl FnMut(&str) -> bool,
    ) -> Result<T, Fatal> {
        let call = self.start(tool, arguments);
        self.finish(&call, confirm)
    }

    /// Runs a tool that only reads, and gives its result in the shape that the caller needs.
    pub fn read<T: DeserializeOwned>(&mut self, tool: &str, arguments: Value) -> Result<T, Fatal> {
        let call = self.start(tool, arguments);
        self.result_of(&call)
    }

    /// Starts a call. Calls that are all started before the first is awaited run side by side.
    pub fn start<'a>(&mut self, tool: &'a str, arguments: Value) -> StartedCall<'a> {
        let meta = json!({"progressToken": self.last_id + 1});
        let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
        StartedCall {
            tool,
            id: self.request("tools/call", params),
        }
    }

    /// Waits for a call that only reads, and gives its result in the shape that the caller needs.
    pub fn result_of<T: DeserializeOwned>(&mut self, call: &StartedCall) -> Result<T, Fatal> {
        self.finish(call, |_| false)
    }

    /// Gives the engine the file that the command `import` has read.
    pub fn upload(&mut self, file: Vec<u8>) {
        self.feed(Input::Upload(file));
    }

    /// The declarations of the tools that the settings leave.
    pub fn tools(&mut self) -> Result<Vec<ToolDeclaration>, Fatal> {
        let id = self.request("tools/list", json!({}));
        Ok(self.reply_to(id, |_| false)?.result.tools)
    }

    fn finish<T: DeserializeOwned>(
        &mut self,
        call: &StartedCall,
        confirm: impl FnMut(&str) -> bool,
    ) -> Result<T, Fatal> {
        let ServerMessage { result, error, .. } = self.reply_to(call.id, confirm)?;
        match error {
            // A bad argument is a tool error, so this can only mean the name.
            Some(error) if error.code == INVALID_PARAMS => {
                Err(no_such_tool(call.tool, &self.tools()?))
            }
            Some(error) => Err(Fatal(error.message)),
            None if result.is_error => {
                let first = result.content.into_iter().next();
                Err(Fatal(first.unwrap_or_default().text))
            }
            None => serde_json::from_value(result.structured_content)
                .map_err(|error| Fatal(format!("{}: {error}", call.tool))),
        }
    }

    /// Waits for the reply to a request. Meanwhile it shows progress, and has `confirm` answer any
    /// question.
    fn reply_to(
        &mut self,
        id: u64,
        mut confirm: impl FnMut(&str) -> bool,
    ) -> Result<ServerMessage, Fatal> {
        let mut progress = ProgressLine::default();
        loop {
            if let Some(reply) = self.early_replies.remove(&id) {
                return Ok(reply);
            }
            let message = self.next_message()?;
            let text = message.params.message.as_deref();
            match message.method.as_deref() {
                Some("notifications/progress") => {
                    progress.show(text.unwrap_or("Waiting for the server"));
                }
                Some("elicitation/create") => {
                    progress.clear();
                    let content = json!({"confirm": text.is_some_and(&mut confirm)});
                    let answer = json!({"action": "accept", "content": content});
                    self.send(json!({"id": message.id, "result": answer}));
                }
                Some(_) => {}
                None => {
                    if let Some(answered) = message.id.as_u64() {
                        self.early_replies.insert(answered, message);
                    }
                }
            }
        }
    }

    fn initialize(&mut self) {
        let params = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "caldav-mcp", "version": env!("CARGO_PKG_VERSION")},
        });
        self.request("initialize", params);
        self.send(json!({"method": "notifications/initialized"}));
    }

    /// Sends a request, and gives its id.
    fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.feed(Input::Line(message.to_string().into_bytes()));
    }

    fn feed(&mut self, input: Input) {
        if let Input::Http(_, outcome) = &input {
            self.last_exchange = Some(match outcome {
                Ok(response) => Ok(response.status),
                Err(failure) => Err(*failure),
            });
        }
        self.lines.extend(self.driver.handle(input));
    }

    fn next_message(&mut self) -> Result<ServerMessage, Fatal> {
        let Some(line) = self.next_line() else {
            return Err(Fatal::new("Stopped before there was an answer."));
        };
        serde_json::from_str(&line).map_err(|error| Fatal(error.to_string()))
    }

    /// Runs the engine until it writes a line. It gives `None` once the engine has exited.
    fn next_line(&mut self) -> Option<String> {
        while self.lines.is_empty() && !self.driver.has_exited {
            let timeout = self.driver.timeout().unwrap_or(Duration::MAX);
            let answer = self.answers.recv_timeout(timeout);
            self.feed(answer.unwrap_or(Input::Timeout));
        }
        self.lines.pop_front()
    }
}

/// The error for a name that is not among `tools`.
pub fn no_such_tool(name: &str, tools: &[ToolDeclaration]) -> Fatal {
    let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    Fatal(format!(
        "There is no tool {name}. With these settings there are: {}.",
        names.join(", ")
    ))
}
