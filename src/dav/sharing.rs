//! Whose a calendar is (RFC 3744 §5.1), by the several dialects of sharing and delegation.

use super::Request;
use super::multistatus::{self, HREF, Row};
use super::xml::Namespace::{CalendarServer, Dav, OwnCloud, Sogo};
use url::Url;

/// `depth` is 1 for a home, and 0 for a calendar.
pub fn ask_owners(url: &Url, depth: u8) -> Request {
    let (nextcloud, sogo) = (OwnCloud.uri(), Sogo.uri());
    let properties = format!(
        r#"<d:owner/><d:invite/><s:invite/><o:owner-principal xmlns:o="{nextcloud}"/><i:calendar-show-alarms xmlns:i="{sogo}"/>"#
    );
    multistatus::propfind(url, depth, &properties)
}

/// Apple's caldav-proxy extension.
pub fn ask_delegators(principal: &Url) -> Request {
    multistatus::propfind(
        principal,
        0,
        "<s:calendar-proxy-read-for/><s:calendar-proxy-write-for/>",
    )
}

impl Row {
    pub fn delegators(&self) -> impl Iterator<Item = &str> {
        self.hrefs((CalendarServer, "calendar-proxy-write-for"))
            .chain(self.hrefs((CalendarServer, "calendar-proxy-read-for")))
    }

    /// The principal in whose name the server schedules. For a share on sabre/dav, that is the sharee.
    pub fn nominal_owner(&self) -> Option<&str> {
        self.hrefs((Dav, "owner")).next()
    }

    /// The principal or address of whoever shares it.
    pub fn sharer(&self) -> Option<&str> {
        let mut sharees = self
            .found
            .all((Dav, "invite"))
            .flat_map(|invite| &invite.children);
        let by_access = sharees.find(|sharee| sharee.descendant((Dav, "shared-owner")).is_some());
        let sharer = by_access.or_else(|| {
            self.found
                .child((CalendarServer, "invite"))?
                .child((CalendarServer, "organizer"))
        });
        Some(sharer?.child(HREF)?.text.trim()).filter(|href| !href.is_empty())
    }

    /// Nextcloud's, which it spells from `principals/` on. `own` is the path of the user's principal.
    pub fn owner_principal(&self, own: &str) -> Option<String> {
        let owner = self.text((OwnCloud, "owner-principal"))?;
        let root = own
            .rfind("/principals/")
            .filter(|_| owner.starts_with("principals/"))
            .map_or("", |at| &own[..=at]);
        Some([root, owner].concat())
    }

    /// SOGo then serves entries without their alarms.
    pub fn hides_alarms(&self) -> bool {
        matches!(
            self.text((Sogo, "calendar-show-alarms")),
            Some("false" | "0")
        )
    }
}
