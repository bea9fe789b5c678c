//! The MCP client's side of Streamable HTTP.

use super::{Route, Session};
use caldav_mcp::{ClientRequest, Input, ResponsePart, StreamId};
use serde_json::Value;

/// One client over HTTP. It has a session unless its route is that of the modern revision.
#[derive(Clone, Debug)]
pub struct RemoteClient {
    pub route: Route,
    pub session_id: Option<String>,
}

impl RemoteClient {
    /// The headers that MCP requires with this message.
    pub fn headers<'a>(&'a self, message: &'a Value) -> Vec<(&'a str, &'a str)> {
        let headers = match self.route {
            Route::Retry => vec![
                ("mcp-protocol-version", Some("2026-07-28")),
                ("mcp-method", message["method"].as_str()),
                ("mcp-name", message["params"]["name"].as_str()),
            ],
            Route::Dialog | Route::Token => vec![("mcp-session-id", self.session_id.as_deref())],
        };
        headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}

/// As much of an HTTP response as has arrived.
#[derive(Clone, Debug, Default)]
pub struct HttpReply {
    /// The status code, which is 0 until the head has arrived.
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub is_complete: bool,
    pub has_hung_up: bool,
}

impl HttpReply {
    /// Adds the next part, and checks that the parts come in the order that [`ResponsePart`]
    /// promises.
    pub fn add(&mut self, part: ResponsePart) {
        let is_first = matches!(part, ResponsePart::Whole { .. } | ResponsePart::Head(_));
        assert!(
            !self.is_complete && !self.has_hung_up && is_first == (self.status == 0),
            "{part:?} after {self:?}"
        );
        match part {
            ResponsePart::Whole {
                status,
                headers,
                body,
            } => {
                *self = Self {
                    status,
                    headers,
                    body,
                    is_complete: true,
                    has_hung_up: false,
                }
            }
            ResponsePart::Head(headers) => (self.status, self.headers) = (200, headers),
            ResponsePart::Text(text) => self.body += &text,
            ResponsePart::End => self.is_complete = true,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(other, _)| other == name)
            .map(|(_, value)| value.as_str())
    }

    /// The JSON-RPC messages in the body so far, whether that is JSON or a stream of events.
    pub fn messages(&self) -> Vec<Value> {
        let texts: Vec<_> = match self.header("content-type") {
            Some("text/event-stream") => {
                let events = self
                    .body
                    .split_terminator("\n\n")
                    .filter(|&event| event != ":");
                events
                    .map(|event| {
                        event
                            .strip_prefix("event: message\ndata: ")
                            .filter(|data| !data.contains('\n'))
                            .unwrap()
                    })
                    .collect()
            }
            Some("application/json") => vec![&self.body],
            other => {
                assert_eq!((other, &*self.body), (None, ""));
                Vec::new()
            }
        };
        texts
            .into_iter()
            .map(|text| serde_json::from_str(text).unwrap())
            .collect()
    }

    /// The latest message, or `null`.
    pub fn last(&self) -> Value {
        self.messages().pop().unwrap_or_default()
    }
}

impl Session {
    /// Makes a new client, and does the handshake if its route has one.
    pub fn connect(&mut self, route: Route) -> RemoteClient {
        let mut client = RemoteClient {
            route,
            session_id: None,
        };
        for message in route.greeting() {
            let stream = self.post(&client, &message);
            client.session_id = client.session_id.or(self.streams[stream]
                .header("mcp-session-id")
                .map(String::from));
        }
        client
    }

    /// Posts a message, and gives the index of its response in [`Session::streams`].
    pub fn post(&mut self, client: &RemoteClient, message: &Value) -> usize {
        self.send_http("POST", &client.headers(message), message.to_string())
    }

    /// Sends any HTTP request, and gives the index of its response in [`Session::streams`].
    pub fn send_http(
        &mut self,
        method: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> usize {
        let header = |name: &str| {
            headers
                .iter()
                .find(|(other, _)| *other == name)
                .map(|(_, value)| value.to_string())
        };
        let stream = self.streams.len();
        self.streams.push(HttpReply::default());
        self.feed(Input::ClientRequest(
            StreamId(stream as u64),
            ClientRequest::new(method, header, body.into()),
        ));
        stream
    }

    pub fn hang_up(&mut self, stream: usize) {
        self.streams[stream].has_hung_up = true;
        self.feed(Input::Hangup(StreamId(stream as u64)));
    }
}
