//! Turns a client's messages into events, and sends each answer back to where its request came
//! from.

use super::Object;
use super::asking;
use super::caller::{Caller, ReturnAddress};
use super::dispatch::{Dispatched, Dispatcher, Event, Handshake};
use super::message::{
    self, INVALID_PARAMS, INVALID_REQUEST, Message, PARSE_ERROR, RpcError, ServerMessage,
};
use super::streams::{StreamId, Streams};
use serde_json::{Map, Value, json};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

/// The most messages in one batch.
const MAX_BATCH: usize = 256;

/// Messages that came in one JSON array, and whose responses must go back in one.
struct Batch {
    /// How many of the messages are not yet settled.
    awaited: usize,
    responses: Vec<String>,
}

/// The server's end of the protocol, for all its clients. Outgoing messages wait here until the
/// engine takes them.
pub struct Wire {
    /// The responses that go out over HTTP.
    pub streams: Streams,
    /// The messages that go out on stdio.
    lines: VecDeque<String>,
    dispatcher: Dispatcher,
    /// The unfinished batches, by their numbers.
    batches: BTreeMap<u64, Batch>,
    batches_seen: u64,
}

impl Wire {
    /// `instructions` tell a model how to use the server, and `page` is the HTML of the calendar
    /// view, if that is offered.
    pub fn new(instructions: String, page: Option<&'static str>) -> Self {
        Self {
            streams: Streams::default(),
            lines: VecDeque::new(),
            dispatcher: Dispatcher { instructions, page },
            batches: BTreeMap::new(),
            batches_seen: 0,
        }
    }

    /// Takes the next line to write to stdio.
    pub fn next_line(&mut self) -> Option<String> {
        self.lines.pop_front()
    }

    /// Parses a line from stdio, and handles it as [`Self::receive`] does.
    pub fn receive_line(&mut self, client: &mut Handshake, line: &[u8]) -> Vec<Event> {
        let line = message::trimmed(line);
        if line.is_empty() {
            return Vec::new();
        }
        match serde_json::from_slice(line) {
            Ok(value) => self.receive(client, value, None),
            Err(error) => {
                let column = error.column();
                let text = format!(
                    "The line is not valid JSON (column {column}). Send one JSON-RPC message \
                     per line, in UTF-8."
                );
                self.send(None, RpcError::new(None, PARSE_ERROR, &text).into());
                Vec::new()
            }
        }
    }

    /// Handles a message or a batch. It answers what needs no tool, and returns the rest as events.
    pub fn receive(
        &mut self,
        client: &mut Handshake,
        value: Value,
        stream: Option<StreamId>,
    ) -> Vec<Event> {
        match value {
            Value::Array(values) if client.allows_batches() && !values.is_empty() => {
                self.receive_batch(client, values, stream)
            }
            value => {
                let source = ReturnAddress {
                    stream,
                    batch: None,
                };
                Vec::from_iter(self.receive_message(client, value, source))
            }
        }
    }

    /// Answers a line that was too long to be read.
    pub fn refuse_long_line(&mut self) {
        let text = "The line is longer than the limit of 4 MiB. Send less in one message.";
        self.send(None, RpcError::new(None, INVALID_REQUEST, text).into());
    }

    fn receive_batch(
        &mut self,
        client: &mut Handshake,
        values: Vec<Value>,
        stream: Option<StreamId>,
    ) -> Vec<Event> {
        if values.len() > MAX_BATCH {
            let text = format!(
                "The batch holds more than the limit of {MAX_BATCH} messages. Send it in parts."
            );
            self.send(stream, RpcError::new(None, INVALID_REQUEST, &text).into());
            return Vec::new();
        }
        self.batches_seen += 1;
        let batch = Batch {
            awaited: values.len(),
            responses: Vec::new(),
        };
        self.batches.insert(self.batches_seen, batch);
        let source = ReturnAddress {
            stream,
            batch: Some(self.batches_seen),
        };
        values
            .into_iter()
            .filter_map(|value| self.receive_message(client, value, source))
            .collect()
    }

    /// Handles one message. It is settled at once, unless it is a request that the engine will
    /// answer.
    fn receive_message(
        &mut self,
        client: &mut Handshake,
        value: Value,
        source: ReturnAddress,
    ) -> Option<Event> {
        match Message::classify(value) {
            Message::Request { id, method, params } => {
                match self
                    .dispatcher
                    .dispatch(client, id, &method, params, source)
                {
                    Ok(Dispatched::ForTheEngine(event)) => return Some(*event),
                    Ok(Dispatched::Answered(response)) => self.settle(source, response),
                    Err(error) => self.settle(source, error.into()),
                }
                None
            }
            Message::Notification { method, mut params } => {
                self.settle(source, ServerMessage::Nothing);
                if method != "notifications/cancelled" {
                    return None;
                }
                let id = params.get_mut("requestId")?.take();
                Some(Event::Cancel { id })
            }
            // Our only requests are questions, and their ids are tickets.
            Message::Response { id, result } => {
                self.settle(source, ServerMessage::Nothing);
                Some(Event::Answer {
                    ticket: id.as_str()?.to_owned(),
                    is_yes: asking::is_yes(&result),
                })
            }
            Message::Invalid { id } => {
                let text = "Not a JSON-RPC 2.0 request. Send one object with `jsonrpc`: \
                 \"2.0\", a `method`, and a string or integer `id`.";
                self.settle(
                    source,
                    RpcError::new(id.as_ref(), INVALID_REQUEST, text).into(),
                );
                None
            }
        }
    }

    /// Answers `tools/list`.
    pub fn list_tools(&mut self, caller: &Caller, tools: Vec<Value>) {
        let result = Object::empty().with("tools", tools);
        self.settle(caller.source, caller.cacheable_response(result));
    }

    /// Answers a call of a tool that is not offered.
    pub fn unknown_tool(&mut self, caller: &Caller, text: &str) {
        let error = RpcError::new(Some(&caller.id), INVALID_PARAMS, text);
        self.settle(caller.source, error.into());
    }

    /// Answers a call with its result. Hosts show the model either the text or the structured
    /// content, so the result is sent as both. A `preface` goes ahead of the text.
    pub fn succeed(&mut self, caller: &Caller, preface: Option<String>, structured: &Object) {
        let blocks: Vec<_> = preface
            .into_iter()
            .chain([structured.to_string()])
            .map(text_block)
            .collect();
        let result = Object::empty()
            .with("content", blocks)
            .with_object("structuredContent", structured);
        self.settle(caller.source, caller.complete_response(result));
    }

    /// Answers a call with a tool error, which the model gets to read.
    pub fn fail(&mut self, caller: &Caller, text: &str) {
        let result = Object::empty()
            .with("content", [text_block(text.to_owned())])
            .with("isError", true);
        self.settle(caller.source, caller.complete_response(result));
    }

    /// Ends a cancelled call, which gets no response.
    pub fn abandon(&mut self, caller: &Caller) {
        self.settle(caller.source, ServerMessage::Nothing);
    }

    /// Asks the user a question by [`asking::Route::Elicitation`]. The call stays open.
    pub fn elicit(&mut self, caller: &Caller, ticket: &str, question: &str) {
        let mut request = asking::form(question);
        request["jsonrpc"] = "2.0".into();
        request["id"] = ticket.into();
        self.send_aside(caller, &request);
    }

    /// Tells the client to close the dialog that [`Self::elicit`] opened.
    pub fn withdraw_question(&mut self, caller: &Caller, ticket: &str) {
        let params = json!({"requestId": ticket});
        self.send_aside(
            caller,
            &message::notification("notifications/cancelled", params),
        );
    }

    /// Asks the user a question by [`asking::Route::InputRequired`]. That ends the call.
    pub fn require_input(&mut self, caller: &Caller, ticket: &str, question: &str) {
        let requests = json!({asking::KEY: asking::form(question)});
        let result = Object::empty()
            .with("resultType", "input_required")
            .with("inputRequests", requests)
            .with("requestState", ticket);
        self.settle(caller.source, caller.response(result));
    }

    /// Reports that a call is still running, if its client wants to know.
    pub fn progress(&mut self, caller: &mut Caller, text: &str) {
        caller.progress += 1;
        if let Some(token) = &caller.progress_token {
            let params =
                json!({"progressToken": token, "progress": caller.progress, "message": text});
            self.send_aside(
                caller,
                &message::notification("notifications/progress", params),
            );
        }
    }

    /// Finishes with one of the client's messages, and sends its response if it gets one. In a
    /// batch, the response waits until all the other messages are settled too.
    fn settle(&mut self, source: ReturnAddress, response: ServerMessage) {
        let Some(Entry::Occupied(mut entry)) =
            source.batch.map(|number| self.batches.entry(number))
        else {
            return self.send(source.stream, response);
        };
        let batch = entry.get_mut();
        if let Some(text) = response.into_text() {
            batch.responses.push(text);
        }
        batch.awaited -= 1;
        if batch.awaited > 0 {
            return;
        }
        let responses = entry.remove().responses;
        if responses.is_empty() {
            self.send(source.stream, ServerMessage::Nothing);
        } else {
            let array = format!("[{}]", responses.join(","));
            self.send(source.stream, ServerMessage::Result(array));
        }
    }

    /// Sends a request or a notification of ours while a call is open.
    fn send_aside(&mut self, caller: &Caller, message: &Value) {
        self.send(caller.stream(), ServerMessage::Aside(message.to_string()));
    }

    fn send(&mut self, stream: Option<StreamId>, message: ServerMessage) {
        if let Some(stream) = stream {
            self.streams.send(stream, message);
        } else if let Some(line) = message.into_text() {
            self.lines.push_back(line);
        }
    }
}

/// Wraps text as an item of a result's `content`. It avoids `json!`, which would copy the text.
fn text_block(text: String) -> Value {
    Map::from_iter([
        ("type".to_owned(), "text".into()),
        ("text".to_owned(), text.into()),
    ])
    .into()
}
