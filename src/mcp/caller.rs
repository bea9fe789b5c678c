//! The sender of a request, and the form that its revision wants results in.

use super::asking::Route;
use super::message::{self, ServerMessage};
use super::streams::StreamId;
use super::{Object, ResultLimit};
use serde_json::{Value, json};
use std::time::Duration;

/// How long a modern client may keep a result that does not change, such as the list of tools.
const CACHE_LIFETIME: Duration = Duration::from_secs(5 * 60);

/// A request that awaits its response, with all that is needed to send one.
#[derive(Clone)]
pub struct Caller {
    /// The request's JSON-RPC id.
    pub id: Value,
    /// The best way that this client has of asking its user a question.
    pub route: Route,
    /// The largest result that the client passes on whole, if it is known to cut longer ones.
    pub room: Option<ResultLimit>,
    pub(super) is_modern: bool,
    /// The token to put into progress notifications, if the client asked for them.
    pub(super) progress_token: Option<Value>,
    /// How many times progress has been reported.
    pub(super) progress: u32,
    pub(super) source: ReturnAddress,
}

/// Where a message came from, and so where its response must go.
#[derive(Clone, Copy)]
pub(super) struct ReturnAddress {
    /// The HTTP request that carried the message. There is none on stdio.
    pub stream: Option<StreamId>,
    /// The number of the batch that held the message.
    pub batch: Option<u64>,
}

impl Caller {
    /// The HTTP request that carried this request. There is none on stdio.
    pub fn stream(&self) -> Option<StreamId> {
        self.source.stream
    }

    pub fn wants_progress(&self) -> bool {
        self.progress_token.is_some()
    }

    /// Builds the response for a complete result that a modern client may cache.
    pub(super) fn cacheable_response(&self, mut result: Object) -> ServerMessage {
        if self.is_modern {
            result = result
                .with("ttlMs", CACHE_LIFETIME.as_millis() as u64)
                .with("cacheScope", "private");
        }
        self.complete_response(result)
    }

    /// Builds the response for a result that needs no further input.
    pub(super) fn complete_response(&self, mut result: Object) -> ServerMessage {
        if self.is_modern {
            result = result.with("resultType", "complete");
        }
        self.response(result)
    }

    /// Builds the response for any result. A modern one names the server.
    pub(super) fn response(&self, mut result: Object) -> ServerMessage {
        if self.is_modern {
            result = result.with(
                "_meta",
                json!({"io.modelcontextprotocol/serverInfo": server_info()}),
            );
        }
        message::result(&self.id, &result)
    }
}

/// This server's name and version.
pub(super) fn server_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
