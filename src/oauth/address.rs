//! The address under which clients reach this server.

use crate::dav::origin::{has_userinfo, is_loopback};
use crate::mcp::ENDPOINT;
use url::{Host, Url};

/// The server's public address. It comes from the settings, and never from a request's `Host`.
#[derive(Clone)]
pub struct PublicUrl(Url);

impl PublicUrl {
    /// Reads an `https` address, or an `http` one on loopback. It may end in `/mcp`, but has no
    /// other path.
    pub fn parse(text: &str) -> Option<Self> {
        let mut url = Url::parse(text).ok()?;
        let is_secure = url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url));
        let is_bare = ["", ENDPOINT].contains(&url.path().trim_end_matches('/'))
            && !has_userinfo(&url)
            && url.query().is_none()
            && url.fragment().is_none();
        url.set_path(ENDPOINT);
        (is_secure && is_bare).then_some(Self(url))
    }

    /// The address without a path or a final slash, which is also this server's name in OAuth.
    pub fn issuer(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// The address of the MCP endpoint, which is the only resource that tokens are made for.
    pub fn resource(&self) -> &str {
        self.0.as_str()
    }

    pub fn host(&self) -> Option<Host> {
        self.0.host().map(|host| host.to_owned())
    }

    /// The host, with the port if that is not the usual one.
    pub(super) fn authority(&self) -> &str {
        self.0.authority()
    }

    /// Whether a client's `resource` names the MCP endpoint. The scheme and the host may be in any
    /// letter case.
    pub(super) fn is_resource(&self, text: &str) -> bool {
        Url::parse(text).is_ok_and(|url| url == self.0)
    }
}
