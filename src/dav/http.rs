//! HTTP as plain data.

use crate::calendar::clock::Instant;
use crate::setting::AccountId;
use crate::text;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The methods that the engine can send. None of them creates a collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Method {
    /// Asks what a server supports.
    Options,
    /// Reads properties (RFC 4918 §9.1).
    Propfind,
    /// Runs a query (RFC 4791 §7, RFC 6578).
    Report,
    /// Reads one entry.
    Get,
    /// Creates or replaces one entry.
    Put,
    /// Deletes one entry.
    Delete,
    /// Moves one entry to another calendar.
    Move,
}

impl Method {
    /// The name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Options => "OPTIONS",
            Self::Propfind => "PROPFIND",
            Self::Report => "REPORT",
            Self::Get => "GET",
            Self::Put => "PUT",
            Self::Delete => "DELETE",
            Self::Move => "MOVE",
        }
    }

    /// Whether it changes the server. A driver must never send such a request twice.
    pub fn is_write(self) -> bool {
        matches!(self, Self::Put | Self::Delete | Self::Move)
    }
}

/// A request for the driver to send. The driver adds the credentials and follows no redirect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The method.
    pub method: Method,
    /// The absolute, percent-encoded URL. For an account that is a feed it begins with `feed://`,
    /// and stands for the feed's link. The driver fetches that, and does follow its redirects.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// The body, which may be empty.
    #[serde(with = "super::bytes")]
    pub body: Vec<u8>,
    /// The account whose credentials it takes.
    #[serde(default, skip_serializing_if = "AccountId::is_unnamed")]
    pub account: AccountId,
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: Method, url: impl Into<String>) -> Self {
        Self {
            method,
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            account: AccountId::UNNAMED,
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn with_body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// The first header of that name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        named(&self.headers, name).next()
    }

    /// The URL up to its last slash: for a calendar or an entry in it, the calendar's.
    pub(crate) fn collection(&self) -> &str {
        self.url.rfind('/').map_or("", |slash| &self.url[..=slash])
    }
}

/// A complete reply, decompressed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// Names and values. The engine reads only those in [`Response::HEADERS`].
    pub headers: Vec<(String, String)>,
    /// The body, which may be empty.
    #[serde(with = "super::bytes")]
    pub body: Vec<u8>,
}

impl Response {
    /// The headers that the engine reads. A driver drops the rest, so no cookie reaches a trace.
    pub const HEADERS: &[&str] = &[
        "allow",
        "content-type",
        "date",
        "dav",
        "etag",
        "last-modified",
        "location",
        "retry-after",
        "server",
        "x-davical-version",
        "x-sabre-version",
    ];

    /// A reply with no headers and no body.
    pub fn new(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Vec::new(),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn with_body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// The first header of that name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        named(&self.headers, name).next()
    }

    /// The items of a comma-separated header that may be repeated, in lower case.
    pub(crate) fn header_list(&self, name: &str) -> Vec<String> {
        named(&self.headers, name)
            .flat_map(|value| value.split(','))
            .map(|item| item.trim().to_ascii_lowercase())
            .filter(|item| !item.is_empty())
            .collect()
    }

    /// The charset in the Content-Type header.
    pub(crate) fn charset(&self) -> Option<&str> {
        let mut parameters = self
            .header("content-type")?
            .split(';')
            .filter_map(|parameter| parameter.split_once('='));
        parameters
            .find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
            .map(|(_, value)| value.trim().trim_matches('"'))
    }

    /// The body as text, if it is in another charset than UTF-8 and the reply names that. Web
    /// servers add a default charset to anything, so a body that is valid UTF-8 counts as that.
    pub(crate) fn transcoded_body(&self) -> Option<String> {
        let charset = self.charset()?;
        let is_utf8 = charset.eq_ignore_ascii_case("utf-8") || str::from_utf8(&self.body).is_ok();
        (!is_utf8).then(|| text::decode(&self.body, Some(charset)).into_owned())
    }

    /// The time on the server's clock, in seconds since 1970.
    pub(crate) fn date(&self) -> Option<i64> {
        self.header("date").and_then(read_date)
    }

    /// How long the server asks to be left alone (RFC 9110 §10.2.3). A date is measured against the
    /// server's own clock if the reply shows that, and else against `now`.
    pub(crate) fn retry_after(&self, now: Instant) -> Option<Duration> {
        if !matches!(self.status, 429 | 503) {
            return None;
        }
        let value = self.header("retry-after")?.trim();
        let seconds: i64 = match value.parse() {
            Ok(seconds) => seconds,
            Err(_) => read_date(value)? - self.date().unwrap_or(now.0),
        };
        Some(Duration::from_secs(seconds.try_into().unwrap_or(0)))
    }

    /// Whether the reply may forbid the requests that are still to go, as a rejected login does.
    pub(crate) fn may_stop_others(&self) -> bool {
        matches!(self.status, 401 | 429) || self.retry_after(Instant(0)).is_some()
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// Reads an HTTP date as seconds since 1970.
pub(super) fn read_date(date: &str) -> Option<i64> {
    chrono::DateTime::parse_from_rfc2822(date)
        .ok()
        .map(|date| date.timestamp())
}

/// The values of all headers with that name, in any letter case.
fn named<'a>(headers: &'a [(String, String)], name: &str) -> impl Iterator<Item = &'a str> {
    headers
        .iter()
        .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.as_str())
}

/// Why a request got no complete reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// The host's name did not resolve. Nothing was sent.
    UnknownHost,
    /// No connection could be made. Nothing was sent.
    Unreachable,
    /// The proxy refused or could not be reached. Nothing was sent.
    Proxy,
    /// The server's certificate is not trusted. Nothing was sent.
    Certificate,
    /// The TLS handshake failed for another reason. Nothing was sent.
    Tls,
    /// The driver declined to send it, for instance to a foreign origin.
    NotSent,
    /// The reply did not arrive in time. The server may have acted, or may yet.
    Timeout,
    /// The connection broke, or the reply was cut short. The server may have acted.
    Interrupted,
    /// The reply is larger than 128 MiB, or a feed than 64 MiB.
    TooLarge,
    /// A feed's server redirected more than five times.
    TooManyRedirects,
    /// A feed's server redirected from https to http, or to a loopback or private address.
    UnsafeRedirect,
}

impl Failure {
    /// Whether the server may have got the request, and so may have acted on it.
    pub(crate) fn may_have_arrived(self) -> bool {
        matches!(
            self,
            Self::Timeout
                | Self::Interrupted
                | Self::TooLarge
                | Self::TooManyRedirects
                | Self::UnsafeRedirect
        )
    }
}
