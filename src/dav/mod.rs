//! WebDAV and CalDAV as values: each exchange builds a request and parses its reply.

pub mod bytes;
mod error;
pub mod href;
mod http;
pub mod id;
pub mod multistatus;
pub mod object;
pub mod origin;
pub mod precondition;
pub mod properties;
pub mod quirks;
pub mod reference;
pub mod registry;
pub mod report;
mod sharing;
pub mod trash;
pub mod xml;

pub use error::DavError;
pub(crate) use error::is_transient;
pub use http::{Failure, Method, Request, Response};
pub use sharing::{ask_delegators, ask_owners};
