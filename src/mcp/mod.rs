//! The Model Context Protocol on the wire, in five revisions. Nothing here knows a tool.

mod access;
mod apps;
mod asking;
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
pub use http::{ClientRequest, HttpAction, Rejection};
pub use message::INVALID_PARAMS;
pub use object::Object;
pub use result_limit::{ADDED_BY_HOSTS, ResultLimit};
pub use streams::{OpenStream, ResponsePart, StreamId};
pub use wire::{Caller, Event, Handshake, Retry, ToolCall, Wire};
