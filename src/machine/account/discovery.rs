//! What is known about an account once its calendars are found.

use crate::calendar::details::OwnAddresses;
use crate::dav::Response;
use crate::dav::product::Product;
use crate::dav::registry::Registry;
use url::Url;

pub struct Discovery {
    pub url: Url,
    pub principal: Option<Url>,
    pub homes: Vec<Url>,
    pub own: OwnAddresses,
    pub registry: Registry,
    pub product: Product,
    /// The reply to OPTIONS, if the server gave one.
    pub options: Option<Response>,
    /// Calendars that the server placed on another origin.
    pub foreign: usize,
}

impl Discovery {
    /// Whether the server itself sends invitations and replies (RFC 6638 §2), if it has said.
    pub fn schedules(&self) -> Option<bool> {
        Some(self.options.as_ref()?.header_list("dav").iter().any(|class| class == "calendar-auto-schedule"))
    }

    /// Tells this account from others that share a history directory.
    pub fn identity(&self) -> String {
        let path = self.principal.as_ref().unwrap_or(&self.url).path();
        self.url.origin().ascii_serialization() + path.trim_end_matches('/')
    }
}
