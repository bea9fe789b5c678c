//! WebDAV and CalDAV as values: each exchange is a function that builds a request, and one that
//! parses its reply. Nothing here sends anything.
//!
//! A calendar is a collection on the server, and each event, task or journal in it is a resource
//! with a name and an ETag. PROPFIND reads properties, and REPORT runs queries.

pub mod bytes;
mod error;
pub mod feed;
pub mod href;
mod http;
pub mod id;
pub mod members;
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
pub mod status;
pub mod sync_strategy;
pub mod trash;
pub mod xml;

pub use error::DavError;
pub(crate) use error::is_transient;
pub use http::{Failure, Method, Request, Response};
pub use sharing::{ask_delegators, ask_owners};
