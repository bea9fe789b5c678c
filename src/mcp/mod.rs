//! The Model Context Protocol on the wire, in five revisions. Nothing here knows a tool.

mod apps;
mod asking;
mod message;
mod object;
mod room;
mod wire;

pub use apps::PAGE_URI;
pub use asking::Route;
pub use object::Object;
pub use room::{ADDED_BY_HOSTS, Room};
pub use wire::{Caller, Event, Retry, ToolCall, Wire};
