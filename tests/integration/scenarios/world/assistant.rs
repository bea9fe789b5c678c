//! An MCP client that checks every result against the tool's output schema.

use super::Connection;
use jsonschema::Validator;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// How the client lets the server ask a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The server sends `elicitation/create` while the call stays open.
    Dialog,
    /// The call ends with `input_required`, and the client repeats it with the answer (revision
    /// 2026-07-28).
    Retry,
    /// The client shows no forms, so the model repeats the call with a `confirm_token`.
    Token,
}

/// How a call ended, or paused.
#[derive(Debug)]
pub enum Reply {
    Done(Value),
    Failed(String),
    Asks(Question),
}

/// A question for the person, with what is needed to answer it.
#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    call: Call,
    /// The id of the dialog, the request state or the confirm token, according to the route.
    ticket: String,
    /// On the retry route, the name under which the answer goes back.
    key: String,
}

#[derive(Clone, Debug)]
struct Call {
    id: u64,
    tool: String,
    arguments: Value,
}

/// A client that is connected to one process.
pub struct Assistant {
    connection: Box<dyn Connection>,
    route: Route,
    last_id: u64,
    output_schemas: BTreeMap<String, Value>,
    validators: BTreeMap<String, Validator>,
}

impl Reply {
    #[track_caller]
    pub fn result(self) -> Value {
        let Self::Done(result) = self else {
            panic!("expected a result, got {self:?}")
        };
        result
    }

    #[track_caller]
    pub fn failure(self) -> String {
        let Self::Failed(text) = self else {
            panic!("expected a failure, got {self:?}")
        };
        text
    }

    #[track_caller]
    pub fn question(self) -> Question {
        let Self::Asks(question) = self else {
            panic!("expected a question, got {self:?}")
        };
        question
    }
}

impl Assistant {
    pub(super) fn connect(connection: Box<dyn Connection>, route: Route) -> Self {
        let mut assistant = Self {
            connection,
            route,
            last_id: 0,
            output_schemas: BTreeMap::new(),
            validators: BTreeMap::new(),
        };
        if route != Route::Retry {
            let capabilities = if route == Route::Dialog {
                json!({"elicitation": {}})
            } else {
                json!({})
            };
            let client = json!({"name": "scenarios", "version": "1"});
            let hello = json!({
                "protocolVersion": "2025-11-25",
                "capabilities": capabilities,
                "clientInfo": client,
            });
            assistant.request("initialize", hello);
            assert_eq!(
                assistant.connection.receive()["result"]["protocolVersion"],
                "2025-11-25"
            );
            assistant
                .connection
                .send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        assistant.request("tools/list", json!({}));
        for tool in assistant.connection.receive()["result"]["tools"]
            .as_array()
            .unwrap()
        {
            assistant
                .output_schemas
                .insert(text(&tool["name"]), tool["outputSchema"].clone());
        }
        assistant
    }

    pub fn tools(&self) -> BTreeSet<&String> {
        self.output_schemas.keys().collect()
    }

    pub fn tools_that_succeeded(&self) -> BTreeSet<&String> {
        self.validators.keys().collect()
    }

    /// Calls a tool, and returns whatever comes of it.
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Reply {
        let call = self.begin(tool, arguments, json!({}));
        self.reply_to(call)
    }

    /// Calls a tool that must succeed without asking.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).result()
    }

    /// Calls a tool that must ask first, and says yes.
    #[track_caller]
    pub fn approve(&mut self, tool: &str, arguments: Value) -> Value {
        let question = self.attempt(tool, arguments).question();
        self.answer(&question, true).result()
    }

    /// Edits an invitation without answering it, which asks only where the server may tell the
    /// organiser.
    #[track_caller]
    pub fn edit_privately(&mut self, arguments: Value) -> Value {
        if super::World::may_tell_of_private_edits() {
            self.approve("update_event", arguments)
        } else {
            self.call("update_event", arguments)
        }
    }

    /// Sends all the calls before it reads any reply.
    pub fn call_together(&mut self, tool: &str, arguments: &[Value]) -> Vec<Value> {
        let calls: Vec<_> = arguments
            .iter()
            .map(|each| self.begin(tool, each.clone(), json!({})))
            .collect();
        let mut messages: Vec<_> = calls.iter().map(|_| self.connection.receive()).collect();
        messages.sort_by_key(|message| message["id"].as_u64());
        calls
            .into_iter()
            .zip(messages)
            .map(|(call, message)| self.interpret(call, &message).result())
            .collect()
    }

    /// Answers a question. On the token route nobody can say no, so a no is a token that was never
    /// issued.
    pub fn answer(&mut self, question: &Question, yes: bool) -> Reply {
        let arguments = question.call.arguments.clone();
        match self.route {
            Route::Dialog => {
                self.send_form(question, yes);
                self.reply_to(question.call.clone())
            }
            Route::Token if !yes => self.redeem(
                &Question {
                    ticket: "0".repeat(32),
                    ..question.clone()
                },
                arguments,
            ),
            Route::Token | Route::Retry => self.repeat(question, arguments, yes),
        }
    }

    /// Presents the approval of `question` in a new call with these arguments. A new dialog is
    /// declined.
    pub fn redeem(&mut self, question: &Question, arguments: Value) -> Reply {
        match self.repeat(question, arguments, true) {
            Reply::Asks(anew) if self.route == Route::Dialog => self.answer(&anew, false),
            reply => reply,
        }
    }

    /// Says yes to a question that is no longer open.
    pub fn answer_again(&mut self, question: &Question) -> Reply {
        if self.route == Route::Dialog {
            self.send_form(question, true);
        }
        self.redeem(question, question.call.arguments.clone())
    }

    /// Lets time pass while `question` is open, and then says yes.
    pub fn answer_after(&mut self, time: Duration, question: &Question) -> Reply {
        self.connection.wait(time);
        self.answer(question, true)
    }

    /// Returns a listing, and checks that it is complete: it has no note and no further page.
    #[track_caller]
    pub fn list(&mut self, kind: &str, from: &str, to: &str) -> Value {
        let listing = self.call(&format!("list_{kind}"), json!({"from": from, "to": to}));
        assert!(
            listing.get("truncated").is_none() && listing.get("notes").is_none(),
            "{listing}"
        );
        listing[kind].clone()
    }

    /// Lists the entries of one kind in March and April 2036.
    #[track_caller]
    pub fn spring(&mut self, kind: &str) -> Value {
        self.list(kind, "2036-03-01", "2036-05-01")
    }

    fn repeat(&mut self, question: &Question, mut arguments: Value, yes: bool) -> Reply {
        let mut params = json!({});
        if self.route == Route::Retry {
            let responses = json!({&question.key: form(yes)});
            params = json!({"requestState": question.ticket, "inputResponses": responses});
        } else {
            arguments["confirm_token"] = json!(question.ticket);
        }
        let call = self.begin(&question.call.tool, arguments, params);
        self.reply_to(call)
    }

    fn send_form(&mut self, question: &Question, yes: bool) {
        self.connection
            .send(&json!({"jsonrpc": "2.0", "id": question.ticket, "result": form(yes)}));
    }

    fn request(&mut self, method: &str, mut params: Value) {
        if self.route == Route::Retry {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
            });
        }
        self.last_id += 1;
        self.connection.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
    }

    fn begin(&mut self, tool: &str, arguments: Value, mut params: Value) -> Call {
        params["name"] = json!(tool);
        params["arguments"] = arguments.clone();
        self.request("tools/call", params);
        Call {
            id: self.last_id,
            tool: tool.to_owned(),
            arguments,
        }
    }

    fn reply_to(&mut self, call: Call) -> Reply {
        loop {
            let message = self.connection.receive();
            if message["method"] != "notifications/cancelled" {
                return self.interpret(call, &message);
            }
        }
    }

    fn interpret(&mut self, call: Call, message: &Value) -> Reply {
        if message["method"] == "elicitation/create" {
            assert_eq!(self.route, Route::Dialog);
            let (text, ticket) = (text(&message["params"]["message"]), text(&message["id"]));
            return Reply::Asks(Question {
                text,
                call,
                ticket,
                key: String::new(),
            });
        }
        assert_eq!(message["id"], call.id, "{message}");
        let Some(result) = message.get("result") else {
            return Reply::Failed(text(&message["error"]["message"]));
        };
        if result["resultType"] == "input_required" {
            let (key, request) = result["inputRequests"]
                .as_object()
                .unwrap()
                .iter()
                .next()
                .unwrap();
            let (text, ticket) = (
                text(&request["params"]["message"]),
                text(&result["requestState"]),
            );
            return Reply::Asks(Question {
                text,
                call,
                ticket,
                key: key.clone(),
            });
        }
        let said = text(&result["content"].as_array().unwrap().last().unwrap()["text"]);
        if result["isError"] != true {
            assert_eq!(
                serde_json::from_str::<Value>(&said).unwrap(),
                result["structuredContent"]
            );
            self.validate(&call.tool, &result["structuredContent"]);
            return Reply::Done(result["structuredContent"].clone());
        }
        match said
            .split_once("confirm_token=\"")
            .map(|(_, rest)| rest[..32].to_owned())
        {
            Some(ticket) => {
                assert_eq!(self.route, Route::Token, "{said}");
                Reply::Asks(Question {
                    text: said,
                    call,
                    ticket,
                    key: String::new(),
                })
            }
            None => Reply::Failed(said),
        }
    }

    fn validate(&mut self, tool: &str, result: &Value) {
        let compile = || jsonschema::validator_for(&self.output_schemas[tool]).unwrap();
        if let Err(error) = self
            .validators
            .entry(tool.to_owned())
            .or_insert_with(compile)
            .validate(result)
        {
            panic!(
                "{tool} broke its output schema at {}: {error}\n{result}",
                error.instance_path()
            );
        }
    }
}

fn form(yes: bool) -> Value {
    if yes {
        json!({"action": "accept", "content": {"confirm": true}})
    } else {
        json!({"action": "decline"})
    }
}

#[track_caller]
fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("expected a string, got {value}"))
        .to_owned()
}

pub fn is_conflict(failure: &str) -> bool {
    failure.to_lowercase().contains("conflict")
}

/// Returns the string at a JSON pointer such as `/start/value` in each item.
#[track_caller]
pub fn column(items: &Value, pointer: &str) -> Vec<String> {
    let items = items
        .as_array()
        .unwrap_or_else(|| panic!("expected a list, got {items}"));
    items
        .iter()
        .map(|item| {
            text(
                item.pointer(pointer)
                    .unwrap_or_else(|| panic!("no {pointer} in {item}")),
            )
        })
        .collect()
}

/// Returns each entry as `Mon 2036-03-24 09:00 Standup`.
#[track_caller]
pub fn rows(entries: &Value) -> Vec<String> {
    let summaries = column(entries, "/summary");
    column(entries, "/when")
        .into_iter()
        .zip(summaries)
        .map(|(when, summary)| format!("{when} {summary}"))
        .collect()
}

/// Returns what the attendee with that user name has answered to each event.
#[track_caller]
pub fn answers(events: &Value, user: &str) -> Vec<String> {
    let attendees = events
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|event| event["attendees"].as_array().unwrap());
    let own = attendees.filter(|attendee| attendee["email"] == format!("{user}@example.test"));
    own.map(|attendee| text(&attendee["status"])).collect()
}

/// Returns the item of a list that must have exactly one.
#[track_caller]
pub fn only(items: &Value) -> Value {
    assert_eq!(items.as_array().map(Vec::len), Some(1), "{items}");
    items[0].clone()
}
