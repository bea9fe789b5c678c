//! The Model Context Protocol on the wire, in five revisions. Nothing here knows a tool.

mod apps;
mod asking;
mod gate;
mod http;
mod message;
mod object;
mod revisions;
mod room;
mod streams;
mod wire;

pub use apps::PAGE_URI;
pub use asking::Route;
pub use gate::{ENDPOINT, Gate};
pub use http::{ClientRequest, Errand, Rejection};
pub use message::INVALID_PARAMS;
pub use object::Object;
pub use room::{ADDED_BY_HOSTS, Room};
pub use streams::{OpenStream, ResponsePart, StreamId};
pub use wire::{Caller, Event, Handshake, Retry, ToolCall, Wire};
