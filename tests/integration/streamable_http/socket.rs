//! The built binary on a port, and a client that controls each byte.

use crate::program::Program;
use crate::support::{HttpReply, RemoteClient, Route};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr};

/// A token of the shortest length that is allowed.
pub const TOKEN: &str = "5f0c9a1e7b3d48c2a6e4d0b8f1c7392e";
pub const SERVE: [&str; 3] = ["serve", "--http", "127.0.0.1:0"];
/// A client of the modern revision, which needs no session.
pub const MODERN: RemoteClient = RemoteClient {
    route: Route::Retry,
    session_id: None,
};

/// The built binary, serving HTTP on a free port. It is killed when this is dropped.
pub struct RunningServer {
    pub child: Child,
    pub address: String,
    pub stderr: BufReader<ChildStderr>,
}

impl RunningServer {
    pub fn start(program: Program) -> Self {
        Self::without_token(program.with("CALDAV_HTTP_TOKEN", TOKEN))
    }

    /// Starts it with no settings but those of `program`.
    pub fn without_token(program: Program) -> Self {
        let mut child = program.spawn(&SERVE);
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let address = (&mut stderr).lines().find_map(|line| {
            Some(
                line.unwrap()
                    .split_once("is serving http://")?
                    .1
                    .strip_suffix("/mcp")?
                    .to_owned(),
            )
        });
        Self {
            child,
            address: address.unwrap(),
            stderr,
        }
    }

    pub fn open(&self) -> Socket {
        Socket(BufReader::new(TcpStream::connect(&self.address).unwrap()))
    }

    pub fn send(&self, text: &str) -> Socket {
        let mut socket = self.open();
        socket.write(text);
        socket
    }

    pub fn post(&self, client: &RemoteClient, message: &Value) -> Socket {
        self.send(&request(client, message))
    }

    pub fn connect(&self, route: Route) -> RemoteClient {
        let mut client = RemoteClient {
            route,
            session_id: None,
        };
        if let Some(hello) = route.greeting().first() {
            client.session_id = self
                .post(&client, hello)
                .reply()
                .header("mcp-session-id")
                .map(String::from);
        }
        client
    }

    #[track_caller]
    pub fn assert_serving(&self) {
        assert_eq!(self.send(&discovery()).reply().status, 200);
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// Builds the head of a POST with the token, but without its length and the empty line that ends
/// it.
pub fn head(client: &RemoteClient, message: &Value) -> String {
    let headers: String = client
        .headers(message)
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    format!("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n{headers}")
}

pub fn request(client: &RemoteClient, message: &Value) -> String {
    format!(
        "{}Content-Length: {}\r\n\r\n{message}",
        head(client, message),
        message.to_string().len()
    )
}

/// A request that needs no session and no calendar.
pub fn discovery() -> String {
    request(
        &MODERN,
        &Route::Retry.request(1, "server/discover", serde_json::json!({})),
    )
}

/// One connection to the built binary.
pub struct Socket(pub BufReader<TcpStream>);

impl Socket {
    pub fn write(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(
            self.0.read_line(&mut line).unwrap() > 0,
            "the connection was closed"
        );
        line.trim_end().to_owned()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    /// Reads a whole response, or a stream of events up to its first chunk.
    pub fn reply(&mut self) -> HttpReply {
        let mut reply = HttpReply {
            status: self.line()[9..12].parse().unwrap(),
            ..HttpReply::default()
        };
        while let Some((name, value)) = self.line().split_once(": ") {
            reply.headers.push((name.to_lowercase(), value.to_owned()));
        }
        if reply.header("transfer-encoding").is_some() {
            self.read_chunk(&mut reply);
        } else {
            reply.body = self.text(
                reply
                    .header("content-length")
                    .map_or(0, |length| length.parse().unwrap()),
            );
            reply.is_complete = true;
        }
        reply
    }

    /// Reads the rest of a response, and gives its last message.
    pub fn finish(&mut self, mut reply: HttpReply) -> Value {
        while !reply.is_complete {
            self.read_chunk(&mut reply);
        }
        reply.last()
    }

    fn read_chunk(&mut self, reply: &mut HttpReply) {
        let length = usize::from_str_radix(&self.line(), 16).unwrap();
        reply.body += &self.text(length);
        reply.is_complete = length == 0;
        self.line();
    }

    /// Waits for a byte or for the end of the connection, and says whether it was the end.
    pub fn is_closed(&mut self) -> bool {
        !self.0.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }
}
