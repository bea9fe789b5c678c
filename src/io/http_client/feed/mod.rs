//! Fetches a feed from its link, which the engine never learns.

mod echoes;

use super::connection::{agent_for_one_request, failure};
use super::{Certificates, proxy_for};
use crate::calendar::split::MAX_FILE_BYTES;
use crate::config::{ConfigError, Values};
use crate::dav::feed::{Hop, MAX_REDIRECTS};
use crate::dav::origin::has_userinfo;
use crate::dav::{Failure, Method, Request, Response};
use base64::{Engine, prelude::BASE64_STANDARD};
use echoes::Echoes;
use percent_encoding::percent_decode_str;
use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};
use ureq::Body;
use ureq::http::{self, StatusCode, header};
use url::Url;

/// How long a fetch may take. That is longer than a call waits, since a late reply serves the next.
const TIMEOUT: Duration = Duration::from_mins(2);
/// Office 365 answers with an error unless the agent looks like a browser.
const USER_AGENT: &str = concat!(
    "Mozilla/5.0 (Linux) caldav-mcp/",
    env!("CARGO_PKG_VERSION"),
    " Chrome/139"
);
/// The headers that the engine gets. `Location` is not among them, since it is as secret as the link.
const HEADERS: [&str; 5] = [
    "content-type",
    "date",
    "etag",
    "last-modified",
    "retry-after",
];

/// Fetches one feed. It has no `Debug`, since it holds the link.
#[derive(Clone)]
pub struct FeedClient {
    link: Url,
    /// The values of the feed's account, which say how each host is reached.
    values: Values,
}

impl FeedClient {
    /// It fails if the values name a proxy that cannot be used.
    pub fn new(link: Url, values: &Values) -> Result<Self, ConfigError> {
        proxy_for(&link, values)?;
        Ok(Self {
            link,
            values: values.clone(),
        })
    }

    pub fn link(&self) -> &Url {
        &self.link
    }

    /// Which certificates are accepted from the link's own origin.
    pub fn certificates(&self) -> Certificates {
        Certificates::of(&self.values)
    }

    /// Sends a GET with the request's headers to the link, and follows the redirects that are safe.
    pub fn fetch(&self, request: &Request) -> Result<Response, Failure> {
        if request.method != Method::Get {
            return Err(Failure::NotSent);
        }
        let deadline = Instant::now() + TIMEOUT;
        let mut visited = vec![self.link.clone()];
        let mut hop = look_up(without_userinfo(&self.link));
        loop {
            let reply = self.ask(&hop, request, deadline)?;
            let Some(target) = redirect_target(&hop.url, &reply) else {
                return receive(reply, &Echoes::of(&visited).ok_or(Failure::NotSent)?);
            };
            if visited.len() > MAX_REDIRECTS {
                return Err(Failure::TooManyRedirects);
            }
            visited.push(target.clone());
            let next = look_up(target);
            if !hop.may_lead_to(&next) {
                return Err(Failure::UnsafeRedirect);
            }
            hop = next;
        }
    }

    /// Sends one request, and reads the head of its reply.
    fn ask(
        &self,
        hop: &Hop,
        request: &Request,
        deadline: Instant,
    ) -> Result<http::Response<Body>, Failure> {
        let is_own_origin = hop.url.origin() == self.link.origin();
        let mut head = http::Request::get(hop.url.as_str())
            .header(header::USER_AGENT, USER_AGENT)
            .header(header::ACCEPT, "text/calendar, */*;q=0.5");
        for (name, value) in &request.headers {
            head = head.header(name, value);
        }
        if is_own_origin && has_userinfo(&self.link) {
            head = head.header(header::AUTHORIZATION, basic_authorization(&self.link));
        }
        let certificates = if is_own_origin {
            self.certificates()
        } else {
            Certificates::Trusted
        };
        let proxy = proxy_for(&hop.url, &self.values).map_err(|_| Failure::Proxy)?;
        let port = hop.url.port_or_known_default().unwrap_or_default();
        let with_port = |&address: &IpAddr| SocketAddr::new(address, port);
        let addresses = hop.addresses.iter().map(with_port).collect();
        let time_left = deadline.saturating_duration_since(Instant::now());
        agent_for_one_request(certificates, proxy, time_left, addresses)
            .run(head.body(()).map_err(|_| Failure::NotSent)?)
            .map_err(failure)
    }
}

/// Resolves a URL's host. The request then goes to these very addresses, so that a name cannot
/// pass the check with one address and be connected to at another.
fn look_up(url: Url) -> Hop {
    let sockets = url.socket_addrs(|| None).unwrap_or_default();
    Hop {
        addresses: sockets.iter().map(SocketAddr::ip).collect(),
        url,
    }
}

fn without_userinfo(link: &Url) -> Url {
    let mut url = link.clone();
    // These fail only for a URL without a host.
    _ = url.set_username("");
    _ = url.set_password(None);
    url
}

/// The header for the user name and password that stand in a link (RFC 7617).
fn basic_authorization(link: &Url) -> String {
    let pair = format!(
        "{}:{}",
        link.username(),
        link.password().unwrap_or_default()
    );
    let decoded: Vec<u8> = percent_decode_str(&pair).collect();
    format!("Basic {}", BASE64_STANDARD.encode(decoded))
}

/// Where a reply redirects to, if it does.
fn redirect_target(asked: &Url, reply: &http::Response<Body>) -> Option<Url> {
    if !matches!(reply.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let location = String::from_utf8_lossy(reply.headers().get(header::LOCATION)?.as_bytes());
    crate::dav::feed::parse_link(&location).or_else(|| asked.join(&location).ok())
}

/// Reads a reply into what the engine gets, without any echo of the link.
fn receive(mut reply: http::Response<Body>, echoes: &Echoes) -> Result<Response, Failure> {
    let mut response = Response::new(reply.status().as_u16());
    for name in HEADERS {
        if let Some(value) = reply.headers().get(name) {
            let value = echoes.remove_from(value.as_bytes());
            response = response.with_header(name, String::from_utf8_lossy(&value));
        }
    }
    // An error page tells the engine nothing, and often quotes the address.
    if reply.status() != StatusCode::OK {
        return Ok(response);
    }
    let limit = MAX_FILE_BYTES as u64;
    if reply.body().content_length() > Some(limit) {
        return Err(Failure::TooLarge);
    }
    let mut body = Vec::new();
    let mut reader = reply.body_mut().as_reader().take(limit + 1);
    match reader.read_to_end(&mut body) {
        Ok(length) if length <= MAX_FILE_BYTES => Ok(response.with_body(echoes.clean_body(body))),
        Ok(_) => Err(Failure::TooLarge),
        Err(error) => Err(failure(error.into())),
    }
}
