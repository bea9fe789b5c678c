//! Everything that enters or leaves the engine. A trace is a list of these.

use super::Timestamp;
use crate::dav::{Failure, Request, Response, bytes};
use crate::mcp::{ClientRequest, ResponsePart, StreamId};
use serde::{Deserialize, Serialize};

/// Pairs an [`Output`] that asks for something with the [`Input`] that answers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u64);

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// One line from the MCP client, without its line break.
    Line(#[serde(with = "bytes")] Vec<u8>),
    /// The client sent a line longer than [`Input::MAX_LINE`], which the driver discarded.
    LineTooLong,
    /// The client closed its end, or the process is told to stop.
    Closed,
    /// The answer to an [`Output::Http`]. Each gets exactly one, within 30 seconds.
    Http(RequestId, Result<Response, Failure>),
    /// The answer to an [`Output::File`] or an [`Output::Cache`]. Each gets exactly one.
    File(RequestId, FileResult),
    /// The time that `poll_timeout` named has come.
    Timeout,
    /// The wall clock shows this, though the times that come with inputs must go on steadily. Dates
    /// follow it from now on.
    ClockSet(Timestamp),
    /// An MCP client's request over Streamable HTTP. Its response comes as
    /// [`Output::ClientResponse`]. The engine trusts it, so the driver must first check the
    /// client's credentials and the headers `Host` and `Origin`.
    ClientRequest(StreamId, ClientRequest),
    /// That client has gone before its response was complete, and gets no more of it.
    Hangup(StreamId),
    /// The file that the command `import` has read, which may be too large for a line.
    #[doc(hidden)]
    Upload(#[serde(with = "bytes")] Vec<u8>),
}

impl Input {
    /// The longest [`Input::Line`], in bytes.
    pub const MAX_LINE: usize = 4 << 20;
}

/// Something for the driver to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// Send this line to the MCP client, with a line break, and flush.
    Line(String),
    /// Send this request to the CalDAV server.
    Http(RequestId, Request),
    /// Do this in the history directory. Only asked for when history is on.
    File(RequestId, FileRequest),
    /// Do this in the cache directory, where a save need not be synced. It is asked for only after
    /// [`Config::with_cache_on_disk`](crate::Config::with_cache_on_disk).
    Cache(RequestId, FileRequest),
    /// The client has gone and no write is under way: stop.
    Exit,
    /// Send this to the client of an [`Input::ClientRequest`].
    ClientResponse(StreamId, ResponsePart),
}

/// An operation on a directory of files. Names are plain file names that the engine made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileRequest {
    /// Create or replace a file atomically, readable by its owner alone, and sync it to disk.
    Save {
        /// The file's name.
        name: String,
        /// All of its bytes.
        #[serde(with = "bytes")]
        content: Vec<u8>,
    },
    /// Read a file.
    Load {
        /// The file's name.
        name: String,
    },
    /// Remove a file, if it is there.
    Remove {
        /// The file's name.
        name: String,
    },
    /// List the names of the files.
    List,
}

/// What came of a [`FileRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FileResult {
    /// The file was saved or removed.
    Done,
    /// The bytes of the file.
    Content(#[serde(with = "bytes")] Vec<u8>),
    /// The names in the directory, sorted.
    Names(Vec<String>),
    /// The file to load does not exist.
    Missing,
    /// The operating system's reason, such as "No space left on device".
    Failed(String),
}
