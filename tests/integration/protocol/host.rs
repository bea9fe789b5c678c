//! A client that speaks one revision at a time and checks all that it hears.

use super::schemas;
use crate::support::Session;
use caldav_mcp::sim::Dav;
use caldav_mcp::{Input, Timestamp};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const MODERN: &str = "2026-07-28";
pub const REVISIONS: [&str; 5] = [
    "2024-11-05",
    "2025-03-26",
    "2025-06-18",
    "2025-11-25",
    MODERN,
];
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

const LUNCH: &str = "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:lunch\r\nSUMMARY:Lunch\r\n\
    DTSTART:20270105T110000Z\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";

/// An MCP client of an account that holds one event, the lunch.
pub struct Host {
    pub session: Session,
    revision: &'static str,
    capabilities: Value,
    /// The method of each request that was built, by its id.
    methods: BTreeMap<String, String>,
}

/// The capabilities of a client that can show forms.
pub fn forms() -> Value {
    json!({"elicitation": {}})
}

/// The result of a form that the user has ticked and accepted.
pub fn yes() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

pub fn cancellation(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

/// Checks that there is exactly one message, and gives it.
pub fn only(messages: Vec<Value>) -> Value {
    let [message] = messages.try_into().unwrap();
    message
}

pub fn error_text(reply: &Value) -> &str {
    assert_eq!(reply["result"]["isError"], true, "{reply}");
    assert!(reply["result"].get("structuredContent").is_none());
    reply["result"]["content"][0]["text"].as_str().unwrap()
}

impl Host {
    /// Makes a client that has not done any handshake.
    pub fn new(variables: &[(&str, &str)]) -> Self {
        let mut dav = Dav::default();
        dav.put("work", "lunch.ics", LUNCH);
        let session = Session::new(variables, dav, Timestamp(1_799_049_600_000)).unwrap();
        Self {
            session,
            revision: "2025-11-25",
            capabilities: json!({}),
            methods: BTreeMap::new(),
        }
    }

    /// Makes a client that has greeted the server in this revision.
    pub fn speaking(revision: &'static str, capabilities: Value) -> Self {
        let mut host = Self::new(&[]);
        host.greet(revision, capabilities);
        host
    }

    /// Greets the server, and gives the result of `initialize` or `server/discover`.
    pub fn greet(&mut self, revision: &'static str, capabilities: Value) -> Value {
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": client});
        (self.revision, self.capabilities) = (revision, capabilities);
        if revision == MODERN {
            return self.ask("server/discover", json!({}))["result"].take();
        }
        let result = self.ask("initialize", hello)["result"].take();
        assert!(
            self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
                .is_empty()
        );
        result
    }

    /// Speaks another revision from now on, without a new handshake.
    pub fn switch_to(&mut self, revision: &'static str) {
        self.revision = revision;
    }

    /// Builds a request in the current revision.
    pub fn request(&mut self, id: impl Into<Value>, method: &str, mut params: Value) -> Value {
        if self.revision == MODERN {
            params["_meta"][VERSION_KEY] = MODERN.into();
            params["_meta"][CAPABILITIES_KEY] = self.capabilities.clone();
        }
        let id = id.into();
        self.methods.insert(id.to_string(), method.to_owned());
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    pub fn listing(&mut self, id: impl Into<Value>) -> Value {
        self.request(id, "tools/call", json!({"name": "list_events"}))
    }

    pub fn deletion(&mut self, id: impl Into<Value>) -> Value {
        let arguments = json!({"id": self.session.dav.id("e1", "work", "lunch.ics")});
        self.request(
            id,
            "tools/call",
            json!({"name": "delete_event", "arguments": arguments}),
        )
    }

    /// Gives the first thing that comes back from deleting the lunch under the id 1.
    pub fn begin_deletion(&mut self) -> Value {
        let call = self.deletion(1);
        only(self.send(&call))
    }

    pub fn answer(&mut self, question: &Value, result: Value) -> Vec<Value> {
        self.send(&json!({"jsonrpc": "2.0", "id": question["id"], "result": result}))
    }

    pub fn has_lunch(&self) -> bool {
        self.session.dav.get("work", "lunch.ics").is_some()
    }

    /// Sends a request, and gives its reply.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let request = self.request(0, method, params);
        let reply = only(self.send(&request));
        assert_eq!(reply["id"], 0);
        reply
    }

    /// Sends a message, and gives what comes back before any time passes.
    pub fn send(&mut self, message: &Value) -> Vec<Value> {
        self.send_bytes(message.to_string().as_bytes())
    }

    pub fn send_bytes(&mut self, line: &[u8]) -> Vec<Value> {
        self.session.feed(Input::Line(line.to_vec()));
        self.wait(0)
    }

    /// Lets time pass, and gives the messages that arrive, after checking each.
    pub fn wait(&mut self, millis: i64) -> Vec<Value> {
        let lines = self.session.advance(millis);
        let received: Vec<Value> = lines
            .iter()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        for message in received.iter().flat_map(|line| {
            line.as_array()
                .map_or(std::slice::from_ref(line), |all| all)
        }) {
            assert_eq!(message["jsonrpc"], "2.0");
            assert!(!has_null(message), "clients reject a null: {message}");
            schemas::validate(
                self.revision,
                message,
                self.methods
                    .get(&message["id"].to_string())
                    .map(String::as_str),
            );
        }
        received
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(members) => members.values().any(has_null),
        other => other.is_null(),
    }
}
