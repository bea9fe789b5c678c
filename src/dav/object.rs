//! Reading and writing one entry (RFC 4791 §5.3.2, RFC 4918 §9.9). No write is unconditional.

use super::href::Name;
use super::multistatus::{self, ETAG, Row};
use super::registry::Place;
use super::xml::Namespace;
use super::{DavError, Method, Request, Response};

/// The name of one version of an entry, if it may stand in If-Match: it is neither weak nor `*`. It
/// is kept as the server wrote it, quoted or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Etag(String);

impl Etag {
    const MAX_LENGTH: usize = 1024;

    /// Gives `None` for a text that cannot guard a write.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_header_safe = text.len() <= Self::MAX_LENGTH
            && text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        (is_header_safe && !["", "*", "\"\""].contains(&text) && !text.starts_with("W/"))
            .then(|| Self(text.to_owned()))
    }

    /// The ETag in a reply's header, if it can guard a write.
    pub fn of(response: &Response) -> Option<Self> {
        Self::new(response.header("etag")?)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a caller means this ETag by that text. Models drop the quotes.
    pub fn is_meant_by(&self, typed: &str) -> bool {
        self.0.trim_matches('"') == typed.trim().trim_matches('"')
    }
}

fn request(method: Method, place: &Place) -> Request {
    place.calendar.prepare(Request::new(method, place.url()))
}

/// Asks for an entry uncompressed, because Cyrus and proxies alter the ETag of a compressed reply.
pub fn get(place: &Place) -> Request {
    request(Method::Get, place)
        .with_header("Accept-Encoding", "identity")
        .with_header("Cache-Control", "no-cache")
}

/// Asks for an entry's ETag as a property, which no proxy alters.
pub fn ask_etag(place: &Place) -> Request {
    place
        .calendar
        .prepare(multistatus::propfind(&place.url(), 0, "<d:getetag/>"))
}

/// Reads the reply to [`ask_etag`]. The entry's row is found by its name alone, since its href may
/// lie under another path than the one asked for, as on Synology.
pub fn read_etag(place: &Place, response: &Response) -> Result<Option<Etag>, DavError> {
    let is_own = |row: &Row| {
        row.href
            .rsplit('/')
            .next()
            .is_some_and(|last| Name::new(last) == *place.name())
    };
    let mut etag = None;
    multistatus::read(response, |row| {
        etag = etag
            .take()
            .or_else(|| Etag::new(row.text(ETAG).filter(|_| is_own(&row))?))
    })?;
    Ok(etag)
}

/// Asks how many bytes the server stores of an entry.
pub fn ask_size(place: &Place) -> Request {
    multistatus::propfind(&place.url(), 0, "<d:getcontentlength/>")
}

/// Reads the reply to [`ask_size`].
pub fn read_size(response: &Response) -> Result<Option<usize>, DavError> {
    let mut size = None;
    multistatus::read(response, |row| {
        size = size.or_else(|| row.text((Namespace::Dav, "getcontentlength"))?.parse().ok())
    })?;
    Ok(size)
}

fn put(place: &Place, bytes: &[u8]) -> Request {
    request(Method::Put, place)
        .with_header("Content-Type", "text/calendar; charset=utf-8")
        .with_body(bytes)
}

/// Stores a new entry, unless the place is taken.
pub fn create(place: &Place, bytes: &[u8]) -> Request {
    put(place, bytes).with_header("If-None-Match", "*")
}

/// Replaces an entry, unless it has changed since it had that ETag.
pub fn replace(place: &Place, etag: &Etag, bytes: &[u8]) -> Request {
    put(place, bytes).with_header("If-Match", etag.as_str())
}

/// Deletes an entry, unless it has changed since it had that ETag.
pub fn delete(place: &Place, etag: &Etag) -> Request {
    request(Method::Delete, place).with_header("If-Match", etag.as_str())
}

/// Moves an entry, unless it has changed or the destination is taken.
pub fn relocate(from: &Place, etag: &Etag, to: &Place) -> Request {
    request(Method::Move, from)
        .with_header("If-Match", etag.as_str())
        .with_header("Destination", to.url())
        .with_header("Overwrite", "F")
}

/// Names the destination of a move by its path alone (RFC 4918 §10.3). A server behind a proxy may
/// not know its own host name.
pub fn with_bare_destination(mut relocation: Request, to: &Place) -> Request {
    relocation.headers.retain(|(name, _)| name != "Destination");
    relocation.with_header("Destination", to.url().path())
}

/// Asks the server to send no notices for this write. `Schedule-Reply` is the standard header (RFC
/// 6638 §8.1), and
/// `Scheduling-Enabled` is the one that Cyrus obeys on a PUT.
pub fn without_reply(request: Request) -> Request {
    request
        .with_header("Schedule-Reply", "F")
        .with_header("Scheduling-Enabled", "F")
}
