//! The blocking loop: an MCP client in the same process, so a command runs and is traced like any other call.

use super::driver::Driver;
use super::terminal::{self, ProgressLine};
use super::{Fatal, Settings};
use crate::config::{Caller, UndoScope};
use crate::dav::Failure;
use crate::machine::Input;
use crate::mcp::INVALID_PARAMS;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Starts the engine for `work`, and stops it once no write is under way.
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

/// For `work` that only reads: a signal ends the process at once. Unlike a handler, that can be had more than once.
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

pub struct LocalClient {
    driver: Driver,
    answers: Receiver<Input>,
    lines: VecDeque<String>,
    /// By the id of a call that is not awaited yet.
    early_replies: BTreeMap<u64, String>,
    last_id: u64,
    /// The status of the latest reply from the network, or why there was none.
    pub last_exchange: Option<Result<u16, Failure>>,
}

pub struct StartedCall<'a> {
    pub tool: &'a str,
    id: u64,
}

impl LocalClient {
    /// Gives the tool's structured result or its error text. `confirm` answers the question of a guarded tool.
    pub fn call(
        &mut self,
        tool: &str,
        arguments: Value,
        confirm: impl FnMut(&str) -> bool,
    ) -> Result<Value, String> {
        let call = self.start(tool, arguments);
        self.finish(call, confirm)
    }

    /// Calls that are all started before the first is awaited run side by side.
    pub fn start<'a>(&mut self, tool: &'a str, arguments: Value) -> StartedCall<'a> {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.last_id + 1}});
        StartedCall {
            tool,
            id: self.request("tools/call", params),
        }
    }

    fn finish(
        &mut self,
        call: StartedCall,
        mut confirm: impl FnMut(&str) -> bool,
    ) -> Result<Value, String> {
        let (StartedCall { tool, id }, mut progress) = (call, ProgressLine::default());
        while let Some(line) = self.early_replies.remove(&id).or_else(|| self.next_line()) {
            let mut message: Value =
                serde_json::from_str(&line).map_err(|error| error.to_string())?;
            let note = message["params"]["message"].as_str();
            match message["method"].as_str() {
                Some("notifications/progress") => {
                    progress.show(note.unwrap_or("Waiting for the server"))
                }
                Some("elicitation/create") => {
                    progress.clear();
                    let answer = json!({"action": "accept", "content": {"confirm": note.is_some_and(&mut confirm)}});
                    self.send(json!({"id": message["id"], "result": answer}));
                }
                // A bad argument is a tool error, so this can only mean the name.
                None if message["id"] == id && message["error"]["code"] == INVALID_PARAMS => {
                    return Err(no_such_tool(tool, &self.tools()));
                }
                None if message["id"] == id => {
                    let failure = message.pointer("/error/message").or_else(|| {
                        message
                            .pointer("/result/content/0/text")
                            .filter(|_| message["result"]["isError"] == true)
                    });
                    return match failure.and_then(Value::as_str) {
                        Some(text) => Err(text.to_owned()),
                        None => Ok(message["result"]["structuredContent"].take()),
                    };
                }
                None => self
                    .early_replies
                    .extend(message["id"].as_u64().map(|other| (other, line))),
                Some(_) => {}
            }
        }
        Err("Stopped before there was an answer.".to_owned())
    }

    /// A tool that reads, with its result in the shape that the caller needs.
    pub fn read<T: DeserializeOwned>(&mut self, tool: &str, arguments: Value) -> Result<T, String> {
        let call = self.start(tool, arguments);
        self.result_of(call)
    }

    pub fn result_of<T: DeserializeOwned>(&mut self, call: StartedCall) -> Result<T, String> {
        let tool = call.tool;
        serde_json::from_value(self.finish(call, |_| false)?)
            .map_err(|error| format!("{tool}: {error}"))
    }

    /// Their declarations, as a host gets them.
    pub fn tools(&mut self) -> Vec<Value> {
        let id = self.request("tools/list", json!({}));
        let mut messages =
            std::iter::from_fn(|| serde_json::from_str::<Value>(&self.next_line()?).ok());
        let reply = messages
            .find(|message| message["id"] == id)
            .unwrap_or_default();
        reply["result"]["tools"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    fn initialize(&mut self) {
        let client = json!({"name": "caldav-mcp", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client});
        self.request("initialize", params);
        self.send(json!({"method": "notifications/initialized"}));
    }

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
            self.last_exchange = Some(
                outcome
                    .as_ref()
                    .map(|response| response.status)
                    .map_err(|failure| *failure),
            );
        }
        self.lines.extend(self.driver.handle(input));
    }

    fn next_line(&mut self) -> Option<String> {
        while self.lines.is_empty() && !self.driver.has_exited {
            let answer = self
                .answers
                .recv_timeout(self.driver.timeout().unwrap_or(Duration::MAX));
            self.feed(answer.unwrap_or(Input::Timeout));
        }
        self.lines.pop_front()
    }
}

pub fn no_such_tool(name: &str, tools: &[Value]) -> String {
    let names: Vec<_> = tools
        .iter()
        .filter_map(|tool| tool["name"].as_str())
        .collect();
    format!(
        "There is no tool {name}. With these settings there are: {}.",
        names.join(", ")
    )
}
