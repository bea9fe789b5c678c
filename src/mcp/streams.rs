//! The responses of Streamable HTTP: plain JSON if the answer is all there is to say, and otherwise events.

use super::http::{Rejection, SESSION_HEADER, status_of};
use super::message::ServerMessage;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};

/// Proxies commonly give up after 60 s of silence, and a dialog may stay open for 5 minutes.
const KEEP_ALIVE_MILLIS: i64 = 15_000;

/// The name of every event. It is the default of server-sent events, but some clients drop an event without it.
const EVENT_NAME: &str = "event: message\n";

/// One request of an MCP client over HTTP, with its response. The driver chooses it, and never the same one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StreamId(pub u64);

/// A response is either one `Whole`, or a `Head`, any number of `Text` and an `End`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponsePart {
    /// A complete response.
    Whole {
        /// Its status code.
        status: u16,
        /// Its headers, without the length.
        headers: Vec<(String, String)>,
        /// JSON, or nothing.
        body: String,
    },
    /// The headers of a response with status 200, whose body follows.
    Head(Vec<(String, String)>),
    /// A piece of the body, to be flushed.
    Text(String),
    /// The body is complete.
    End,
}

impl ResponsePart {
    pub(crate) fn whole(status: u16, body: String, session: Option<&str>) -> Self {
        let headers = [
            (!body.is_empty()).then_some(("content-type", "application/json")),
            (status == 401).then_some(("www-authenticate", "Bearer")),
            (status == 405).then_some(("allow", "POST, DELETE")),
            session.map(|id| (SESSION_HEADER, id)),
        ];
        Self::Whole {
            status,
            headers: owned(headers.into_iter().flatten()),
            body,
        }
    }

    pub(crate) fn rejecting(rejection: &Rejection) -> Self {
        Self::whole(rejection.status, rejection.error.to_string(), None)
    }

    fn head_of_events() -> Self {
        Self::Head(owned([
            ("content-type", "text/event-stream"),
            ("cache-control", "no-store"),
            ("x-accel-buffering", "no"),
        ]))
    }

    fn event(message: &str) -> Self {
        Self::Text(format!("{EVENT_NAME}data: {message}\n\n"))
    }

    /// The JSON-RPC message that it carries.
    pub(crate) fn message(&self) -> Option<&str> {
        match self {
            Self::Whole { body, .. } => Some(body.as_str()).filter(|body| !body.is_empty()),
            Self::Text(text) => text
                .trim_start_matches(EVENT_NAME)
                .strip_prefix("data: ")
                .map(str::trim_end),
            Self::Head(_) | Self::End => None,
        }
    }
}

fn owned<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<(String, String)> {
    headers
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

/// A POST whose response is not complete.
pub struct OpenStream {
    pub is_modern: bool,
    /// The id to give the client, if its `initialize` succeeds.
    pub new_session: Option<String>,
    has_request: bool,
    has_head: bool,
    keep_alive_at: i64,
}

impl OpenStream {
    pub fn new(message: &Value, now: i64) -> Self {
        let messages = message
            .as_array()
            .map_or(std::slice::from_ref(message), Vec::as_slice);
        Self {
            is_modern: false,
            new_session: None,
            has_request: messages
                .iter()
                .any(|one| one.get("method").is_some() && one.get("id").is_some()),
            has_head: false,
            keep_alive_at: now.saturating_add(KEEP_ALIVE_MILLIS),
        }
    }

    fn head_once(&mut self) -> Option<ResponsePart> {
        (!std::mem::replace(&mut self.has_head, true)).then(ResponsePart::head_of_events)
    }

    fn finish(mut self, said: ServerMessage) -> Vec<ResponsePart> {
        let whole = |status, body, session| vec![ResponsePart::whole(status, body, session)];
        match said {
            ServerMessage::Result(text) if !self.has_head => {
                whole(200, text, self.new_session.as_deref())
            }
            ServerMessage::Error(error) if !self.has_head => {
                whole(status_of(&error, self.is_modern), error.to_string(), None)
            }
            ServerMessage::Nothing if !self.has_request && !self.has_head => {
                whole(202, String::new(), None)
            }
            // A cancelled request gets no answer, and only events can be none.
            said => {
                let event = said.into_text().map(|text| ResponsePart::event(&text));
                [self.head_once(), event, Some(ResponsePart::End)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        }
    }
}

#[derive(Default)]
pub struct Streams {
    open: BTreeMap<StreamId, OpenStream>,
    parts: VecDeque<(StreamId, ResponsePart)>,
}

impl Streams {
    pub fn next_part(&mut self) -> Option<(StreamId, ResponsePart)> {
        self.parts.pop_front()
    }

    pub fn open(&mut self, id: StreamId, stream: OpenStream) {
        self.open.insert(id, stream);
    }

    /// For a request that was never opened.
    pub fn respond(&mut self, id: StreamId, whole: ResponsePart) {
        self.parts.push_back((id, whole));
    }

    /// Whether that cancels the request, which it does not before 2026-07-28.
    pub fn hang_up(&mut self, id: StreamId) -> bool {
        self.open.remove(&id).is_some_and(|stream| stream.is_modern)
    }

    /// What is said to a client that has hung up is lost.
    pub(super) fn send(&mut self, id: StreamId, said: ServerMessage) {
        let parts = match (said, self.open.get_mut(&id)) {
            (ServerMessage::Aside(text), Some(stream)) => stream
                .head_once()
                .into_iter()
                .chain([ResponsePart::event(&text)])
                .collect(),
            (said, _) => self
                .open
                .remove(&id)
                .map(|stream| stream.finish(said))
                .unwrap_or_default(),
        };
        self.parts.extend(parts.into_iter().map(|part| (id, part)));
    }

    pub fn keep_alive(&mut self, now: i64) {
        for (&id, stream) in self
            .open
            .iter_mut()
            .filter(|(_, stream)| stream.keep_alive_at <= now)
        {
            stream.keep_alive_at = now.saturating_add(KEEP_ALIVE_MILLIS);
            let parts = stream
                .head_once()
                .into_iter()
                .chain([ResponsePart::Text(":\n\n".to_owned())]);
            self.parts.extend(parts.map(|part| (id, part)));
        }
    }

    pub fn next_keep_alive(&self) -> Option<i64> {
        self.open.values().map(|stream| stream.keep_alive_at).min()
    }
}
