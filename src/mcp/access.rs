//! Decides who may reach the MCP endpoint. It looks only at a request's head, so that a stranger
//! leaves nothing in a trace.

use super::http::Rejection;
use super::streams::ResponsePart;
use crate::dav::origin::is_loopback;
use crate::setting::SettingName;
use url::{Host, Url};

pub const ENDPOINT: &str = "/mcp";
/// The path that answers anybody with 200, for health checks.
const HEALTH: &str = "/healthz";

/// The names that `Host` and `Origin` may have beside loopback, on any port.
pub struct AccessRules {
    hosts: Vec<Host>,
    /// The setting that lists them, for the advice in a refusal.
    setting: SettingName,
}

impl AccessRules {
    /// Reads a list of host names and addresses. The error is the position, counted from 1, of an
    /// item that is neither.
    pub fn new(list: &[&str], setting: SettingName) -> Result<Self, usize> {
        let mut hosts = Vec::new();
        for (item, position) in list.iter().zip(1..) {
            match Host::parse(item) {
                _ if item.is_empty() => {}
                Ok(host) if !item.contains('*') => hosts.push(host),
                _ => return Err(position),
            }
        }
        Ok(Self { hosts, setting })
    }

    /// Adds names to the list.
    pub fn allow(&mut self, hosts: impl IntoIterator<Item = Host>) {
        self.hosts.extend(hosts);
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
            ENDPOINT => self.check_names(header).err()?,
            // Also without a token: some hosts look for OAuth under /.well-known, and drop their
            // header if it answers.
            _ => Rejection::new(404, "There is nothing at this path. MCP is at /mcp."),
        };
        Some(ResponsePart::rejecting(&rejection))
    }

    /// Refuses a request whose `Host` or `Origin` is not ours, as that of another site's page is.
    pub fn check_names(&self, header: impl Fn(&str) -> Option<String>) -> Result<(), Rejection> {
        if !header("host").is_some_and(|host| self.knows(&format!("http://{host}"))) {
            Err(self.unknown_name_in("Host"))
        } else if header("origin").is_some_and(|origin| !self.knows(&origin)) {
            Err(self.unknown_name_in("Origin"))
        } else {
            Ok(())
        }
    }

    fn unknown_name_in(&self, header: &str) -> Rejection {
        let setting = &self.setting;
        let text =
            format!("The name in {header} is not allowed. If it is yours, add it to {setting}.");
        Rejection::new(403, &text)
    }

    /// Whether `origin` is only a scheme, a host and a port, and its host is allowed.
    fn knows(&self, origin: &str) -> bool {
        let is_bare =
            |url: &Url| url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
        let is_listed = |url: &Url| {
            url.host()
                .is_some_and(|host| self.hosts.contains(&host.to_owned()))
        };
        Url::parse(origin).is_ok_and(|url| is_bare(&url) && (is_loopback(&url) || is_listed(&url)))
    }
}
