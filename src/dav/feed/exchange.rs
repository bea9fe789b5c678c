//! The one request that is made for a feed.

use crate::dav::http::read_date;
use crate::dav::{Method, Request, Response};
use serde::{Deserialize, Serialize};
use url::Url;

/// The scheme of the URL that stands for a feed's link in the engine.
pub const SCHEME: &str = "feed";

/// The URL of the calendar of the feed with that name.
pub fn calendar_url(name: &str) -> Option<Url> {
    Url::parse(&format!("{SCHEME}://{name}/feed/")).ok()
}

/// How a server names the version of a feed that it has sent (RFC 9110 §8.8).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    Etag(String),
    LastModified(String),
}

impl Version {
    /// The version that a reply names, if it names one that can be relied on.
    pub fn of(response: &Response) -> Option<Self> {
        // Anything else could not be sent back in a header, and every later fetch would fail.
        let header = |name| {
            let is_plain = |byte: u8| byte.is_ascii_graphic() || byte == b' ';
            let is_usable =
                |text: &&str| (1..=256).contains(&text.len()) && text.bytes().all(is_plain);
            response.header(name).filter(is_usable)
        };
        if let Some(etag) = header("etag") {
            return Some(Self::Etag(etag.to_owned()));
        }
        // The feed may change again within the second that the date names.
        let modified = header("last-modified")?;
        (read_date(modified)? < response.date()?).then(|| Self::LastModified(modified.to_owned()))
    }
}

/// Asks for a feed, unless it is still at the version that is `known`.
pub fn get(calendar: &Url, known: Option<&Version>) -> Request {
    let request = Request::new(Method::Get, calendar.as_str());
    match known {
        Some(Version::Etag(etag)) => request.with_header("If-None-Match", etag),
        Some(Version::LastModified(date)) => request.with_header("If-Modified-Since", date),
        None => request,
    }
}
