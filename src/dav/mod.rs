//! WebDAV and CalDAV as values: each exchange builds a request and parses its reply.

pub mod bytes;
mod http;
pub mod origin;
pub mod xml;

pub use http::{Failure, Method, Request, Response};
