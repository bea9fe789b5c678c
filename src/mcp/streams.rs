//! Builds the responses of Streamable HTTP. A response is plain JSON if the answer is all there is
//! to send. If a question, progress or a keep-alive must go first, it is a stream of server-sent
//! events.
//!
//! Times here are milliseconds since 1970, as in the engine's `Timestamp`.

use super::http::{Rejection, SESSION_HEADER, legacy_status, modern_status};
use super::message::ServerMessage;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// How long a response may stay silent. Proxies commonly give up after 60 s of silence, and a
/// dialog may stay open for 5 minutes.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);

/// The name of every event. It is the default of server-sent events, but some clients drop an event
/// without it.
const EVENT_NAME: &str = "event: message\n";

/// Identifies one HTTP request of an MCP client, and its response. The driver chooses the number,
/// and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StreamId(pub u64);

/// A piece of the response to an HTTP client. A response is either one `Whole`, or a `Head`, any
/// number of `Text` and an `End`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponsePart {
    /// A complete response.
    Whole {
        /// The HTTP status code.
        status: u16,
        /// The headers, apart from `Content-Length`.
        headers: Vec<(String, String)>,
        /// The body, which is JSON or empty.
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
    /// Builds a complete response, with the headers that its status and body need.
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
        Self::whole(rejection.status, rejection.error.to_json(), None)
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

    /// The JSON-RPC message that this part carries, if any.
    pub(crate) fn message(&self) -> Option<&str> {
        match self {
            Self::Whole { body, .. } => (!body.is_empty()).then_some(body),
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
    /// Whether the request is of the modern revision.
    pub is_modern: bool,
    /// The id to give the client, if its `initialize` succeeds.
    pub new_session: Option<String>,
    /// Whether the POST holds a request, and not only notifications and responses.
    has_request: bool,
    /// Whether the response has begun as a stream of events.
    has_head: bool,
    /// When the next keep-alive is due.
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
            keep_alive_at: keep_alive_after(now),
        }
    }

    /// Begins the stream of events, unless it has begun.
    fn head_once(&mut self) -> Option<ResponsePart> {
        (!std::mem::replace(&mut self.has_head, true)).then(ResponsePart::head_of_events)
    }

    /// Queues a piece of the stream of events, after the head if that has not been sent.
    fn push(
        &mut self,
        id: StreamId,
        part: ResponsePart,
        queue: &mut VecDeque<(StreamId, ResponsePart)>,
    ) {
        if let Some(head) = self.head_once() {
            queue.push_back((id, head));
        }
        queue.push_back((id, part));
    }

    /// Gives the parts that end the response with this message.
    fn finish(mut self, message: ServerMessage) -> Vec<ResponsePart> {
        let whole = |status, body, session| vec![ResponsePart::whole(status, body, session)];
        match message {
            ServerMessage::Result(text) if !self.has_head => {
                whole(200, text, self.new_session.as_deref())
            }
            ServerMessage::Error(error) if !self.has_head => {
                let status = if self.is_modern {
                    modern_status(&error)
                } else {
                    legacy_status(&error)
                };
                whole(status, error.to_json(), None)
            }
            ServerMessage::Nothing if !self.has_request && !self.has_head => {
                whole(202, String::new(), None)
            }
            // A cancelled request gets no response, and only a stream of events can be empty.
            message => {
                let event = message.into_text().map(|text| ResponsePart::event(&text));
                [self.head_once(), event, Some(ResponsePart::End)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        }
    }
}

/// The HTTP responses that are not complete, and the parts that wait to be sent.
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

    /// Answers a request at once, without opening a stream for it.
    pub fn respond(&mut self, id: StreamId, whole: ResponsePart) {
        self.parts.push_back((id, whole));
    }

    /// Forgets the response to a client that has hung up. Returns whether that cancels the request,
    /// which it does only in the modern revision.
    pub fn hang_up(&mut self, id: StreamId) -> bool {
        self.open.remove(&id).is_some_and(|stream| stream.is_modern)
    }

    /// Sends a message in a response. It is dropped if the client has hung up.
    pub(super) fn send(&mut self, id: StreamId, message: ServerMessage) {
        if let ServerMessage::Aside(text) = &message {
            if let Some(stream) = self.open.get_mut(&id) {
                stream.push(id, ResponsePart::event(text), &mut self.parts);
            }
        } else if let Some(stream) = self.open.remove(&id) {
            for part in stream.finish(message) {
                self.parts.push_back((id, part));
            }
        }
    }

    /// Sends an empty comment in each response whose keep-alive is due.
    pub fn keep_alive(&mut self, now: i64) {
        for (&id, stream) in &mut self.open {
            if stream.keep_alive_at <= now {
                stream.keep_alive_at = keep_alive_after(now);
                stream.push(id, ResponsePart::Text(":\n\n".to_owned()), &mut self.parts);
            }
        }
    }

    /// When [`Self::keep_alive`] must next be called.
    pub fn next_keep_alive(&self) -> Option<i64> {
        self.open.values().map(|stream| stream.keep_alive_at).min()
    }
}

fn keep_alive_after(now: i64) -> i64 {
    now.saturating_add(KEEP_ALIVE_INTERVAL.as_millis() as i64)
}
