//! What is known about an account once its calendars are found.

use crate::calendar::details::OwnAddresses;
use crate::dav::quirks::ServerQuirks;
use crate::dav::registry::Allowed;
use crate::dav::{feed, href};
use crate::message::Message;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use url::Url;

/// An account's calendars, and what its server has said about itself and the user.
pub struct Discovery {
    /// The URL from the account's settings. A result may have only [`Self::url_to_show`].
    pub url: Url,
    /// The resource that stands for the user on the server (RFC 3744 §2).
    pub principal: Option<Url>,
    /// The collections that hold the user's calendars. There are none if `url` is one calendar.
    pub homes: Vec<Url>,
    /// The user's addresses, from the server and from the settings.
    pub own: OwnAddresses,
    /// Those of `own` by which the server knows the user, or all of them if it has not said.
    pub known_as: OwnAddresses,
    /// The calendars that may be used.
    pub allowed: Allowed,
    pub quirks: ServerQuirks,
    /// The features in the server's DAV header, in lower case. It is empty if none was sent.
    pub classes: Vec<String>,
    /// The reasons why calendars may be missing from `allowed`.
    pub gaps: Vec<Gap>,
    /// Nothing was at the configured URL, and the account was found another way.
    pub url_was_not_found: bool,
    /// Whose each calendar is, by its id. Few calls need this, so the first that does asks.
    pub ownerships: OnceCell<BTreeMap<String, Rc<Ownership>>>,
}

/// A part of an account that could not be searched, so that calendars in it may be missing.
#[derive(Clone)]
pub struct Gap {
    /// The collection that could not be listed, written like a calendar's id.
    pub id: String,
    /// What to tell the user about it.
    pub note: Message,
    /// Whether another attempt may do better.
    pub is_transient: bool,
}

/// Whose a calendar is, and what follows from that for a write.
#[derive(Clone)]
pub struct Ownership {
    /// The addresses of the calendar's owner, if that is somebody other than the user.
    pub owner: Option<OwnAddresses>,
    /// The person in whose name the server sends notices (RFC 6638 §3.1).
    pub sender: OwnAddresses,
    /// It is somebody else's on Nextcloud. There the user sees no private entry, a delete goes to
    /// the owner's trash bin, and a PUT is scheduled in the user's name as well as the owner's.
    pub is_nextcloud_share: bool,
}

impl Ownership {
    /// The ownership of one of the user's own calendars.
    pub fn own(discovery: &Discovery) -> Self {
        Self {
            owner: None,
            sender: discovery.known_as.clone(),
            is_nextcloud_share: false,
        }
    }
}

impl Discovery {
    /// Whether the server itself sends invitations and replies (RFC 6638 §2), if it has said.
    pub fn schedules(&self) -> Option<bool> {
        let is_scheduling = |class: &String| class == "calendar-auto-schedule";
        (!self.classes.is_empty()).then(|| self.classes.iter().any(is_scheduling))
    }

    /// Whether the account is a feed.
    pub fn is_feed(&self) -> bool {
        self.url.scheme() == feed::SCHEME
    }

    /// The URL from the settings if the principal, a home or an allowed calendar lies at or under
    /// it, and else the server's root.
    ///
    /// So it shows no path that the server has not named itself. Any other path may be a secret,
    /// such as a feed's link that was given as the address of its server.
    pub fn url_to_show(&self) -> Url {
        let configured = href::segments(self.url.path());
        let calendars = self.allowed.calendars.iter().map(|calendar| calendar.url());
        let mut found = self.principal.iter().chain(&self.homes).chain(calendars);
        let mut url = self.url.clone();
        if !found.any(|one| href::segments(one.path()).starts_with(&configured)) {
            url.set_path("/");
        }
        url
    }

    /// A text that tells this account from others that share a history directory.
    pub fn identity(&self) -> String {
        let path = self.principal.as_ref().unwrap_or(&self.url).path();
        self.url.origin().ascii_serialization() + path.trim_end_matches('/')
    }
}
