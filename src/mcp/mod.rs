//! The Model Context Protocol (MCP) on the wire, in five revisions. Nothing here knows any tool.
//!
//! MCP is JSON-RPC 2.0 between a **client**, which runs inside a **host** such as a chat app, and
//! this server. Messages travel as lines on stdio, or over HTTP ("Streamable HTTP").
//!
//! The revisions fall into two groups. In the four **legacy** ones, a client sends `initialize`
//! once and then has a session. In the **modern** one, 2026-07-28, there is no session, and each
//! request names its revision and the client's capabilities in `_meta`.
//!
//! [`Wire`] is the entry point. It turns a client's messages into [`Event`]s for the engine, and
//! the engine's answers into messages.

mod access;
mod apps;
mod asking;
mod authorization;
mod caller;
mod dispatch;
mod http;
mod message;
mod object;
mod result_limit;
mod revisions;
mod streams;
mod wire;

pub use access::{AccessRules, ENDPOINT};
pub use apps::PAGE_URI;
pub use asking::Route;
pub use authorization::{Access, Authorization};
pub use caller::Caller;
pub use dispatch::{Event, Handshake, Retry, ToolCall};
pub use http::{ClientRequest, HttpAction, Rejection};
pub use message::INVALID_PARAMS;
pub use object::Object;
pub use result_limit::{ADDED_BY_HOSTS, ResultLimit};
pub use streams::{OpenStream, ResponsePart, StreamId};
pub use wire::Wire;
