//! MCP on the wire, in all five revisions.
//!
//! If `CALDAV_MCP_SCHEMAS` names a folder with each revision's official schema as `REVISION.json`,
//! every message that these tests receive is also validated against it. `.ci/run schemas` does
//! that.

mod asking;
mod cancellation;
mod host;
mod messages;
mod revisions;
mod schemas;
