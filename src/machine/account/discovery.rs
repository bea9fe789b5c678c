//! What is known about an account once its calendars are found.

use crate::calendar::details::OwnAddresses;
use crate::dav::quirks::ServerQuirks;
use crate::dav::registry::Allowed;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use url::Url;

pub struct Discovery {
    pub url: Url,
    pub principal: Option<Url>,
    pub homes: Vec<Url>,
    pub own: OwnAddresses,
    /// Those of `own` by which the server knows the user, if it has said.
    pub known_as: OwnAddresses,
    pub allowed: Allowed,
    pub quirks: ServerQuirks,
    /// What the server says that it supports, in lower case. Empty if it has not said.
    pub classes: Vec<String>,
    pub methods: Vec<String>,
    /// Why calendars may be missing from the registry.
    pub gaps: Vec<Gap>,
    /// Nothing was at the configured URL, and the account was found another way.
    pub url_was_not_found: bool,
    /// By calendar id. Few calls need them, so the first that does asks.
    pub(super) custodies: OnceCell<BTreeMap<String, Rc<Ownership>>>,
}

#[derive(Clone)]
pub struct Gap {
    /// As a calendar's, of what would hold them.
    pub id: String,
    pub note: String,
    pub is_transient: bool,
}

/// Whose a calendar is, and what follows from that for a write.
#[derive(Clone)]
pub struct Ownership {
    /// Unless it is the user.
    pub owner: Option<OwnAddresses>,
    /// In whose name the server sends notices (RFC 6638 §3.1).
    pub sender: OwnAddresses,
    /// It is somebody else's on Nextcloud. There the user sees no private entry, a delete goes to the owner's trash
    /// bin, and a PUT is scheduled in the user's name as well as the owner's.
    pub is_nextcloud_share: bool,
}

impl Ownership {
    /// The user's own, with nothing special about it.
    pub fn plain(discovery: &Discovery) -> Self {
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
        (!self.classes.is_empty()).then(|| {
            self.classes
                .iter()
                .any(|class| class == "calendar-auto-schedule")
        })
    }

    /// Tells this account from others that share a history directory.
    pub fn identity(&self) -> String {
        let path = self.principal.as_ref().unwrap_or(&self.url).path();
        self.url.origin().ascii_serialization() + path.trim_end_matches('/')
    }
}
