//! Decides who may reach the MCP endpoint. It looks only at a request's head, so that a stranger
//! leaves nothing in a trace.

use super::http::Rejection;
use super::streams::ResponsePart;
use crate::dav::origin::is_loopback;
use url::{Host, Url};

pub const ENDPOINT: &str = "/mcp";
/// The path that answers anybody with 200, for health checks.
const HEALTH: &str = "/healthz";

/// The names that `Host` and `Origin` may have beside loopback, on any port.
pub struct AccessRules(Vec<Host>);

impl AccessRules {
    /// Reads a comma-separated list of host names and addresses. The error is the position, counted
    /// from 1, of an item that is neither.
    pub fn new(list: &str) -> Result<Self, usize> {
        let items = list
            .split(',')
            .map(str::trim)
            .zip(1..)
            .filter(|(item, _)| !item.is_empty());
        let hosts = items.map(|(item, place)| {
            Host::parse(item)
                .ok()
                .filter(|_| !item.contains('*'))
                .ok_or(place)
        });
        hosts.collect::<Result<_, _>>().map(Self)
    }

    /// Gives the response to a request that is not for the engine, or `None` if the request may
    /// pass. `header` is called with names in lower case.
    pub fn turn_away(
        &self,
        path: &str,
        has_token: bool,
        header: impl Fn(&str) -> Option<String>,
    ) -> Option<ResponsePart> {
        let rejection = match path {
            HEALTH => return Some(ResponsePart::whole(200, String::new(), None)),
            ENDPOINT if !has_token => Rejection::new(
                401,
                "The token is missing or wrong. Send it in the header `Authorization: Bearer`.",
            ),
            ENDPOINT
                if !header("host").is_some_and(|host| self.knows(&format!("http://{host}"))) =>
            {
                Rejection::new(
                    403,
                    "The name in Host is not allowed. If it is yours, add it to CALDAV_HTTP_HOSTS.",
                )
            }
            ENDPOINT if header("origin").is_some_and(|origin| !self.knows(&origin)) => {
                Rejection::new(
                    403,
                    "The name in Origin is not allowed. If it is yours, add it to CALDAV_HTTP_HOSTS.",
                )
            }
            ENDPOINT => return None,
            // Also without a token: some hosts look for OAuth under /.well-known, and drop their header if it answers.
            _ => Rejection::new(404, "There is nothing at this path. MCP is at /mcp."),
        };
        Some(ResponsePart::rejecting(&rejection))
    }

    /// Whether `origin` is only a scheme, a host and a port, and its host is allowed.
    fn knows(&self, origin: &str) -> bool {
        let is_bare =
            |url: &Url| url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
        let is_listed = |url: &Url| {
            url.host()
                .is_some_and(|host| self.0.contains(&host.to_owned()))
        };
        Url::parse(origin).is_ok_and(|url| is_bare(&url) && (is_loopback(&url) || is_listed(&url)))
    }
}
