//! Asking whose a calendar is (RFC 3744 §5.1). Servers have several dialects for sharing and
//! delegation, and all are asked for at once.

use super::Request;
use super::multistatus::{self, HREF, Row};
use super::xml::Namespace::{CalendarServer, Dav, OwnCloud, Sogo};
use url::Url;

/// Asks who owns and shares calendars. `depth` is 1 for those in a home, and 0 for one calendar.
pub fn ask_owners(url: &Url, depth: u8) -> Request {
    let (nextcloud, sogo) = (OwnCloud.uri(), Sogo.uri());
    let properties = [
        "<d:owner/><d:invite/><s:invite/>".to_owned(),
        format!(r#"<o:owner-principal xmlns:o="{nextcloud}"/>"#),
        format!(r#"<i:calendar-show-alarms xmlns:i="{sogo}"/>"#),
    ]
    .concat();
    multistatus::propfind(url, depth, &properties)
}

/// Asks who has made that principal their delegate, by Apple's caldav-proxy extension.
pub fn ask_delegators(principal: &Url) -> Request {
    multistatus::propfind(
        principal,
        0,
        "<s:calendar-proxy-read-for/><s:calendar-proxy-write-for/>",
    )
}

impl Row {
    /// The hrefs of the principals for whom this one may read or write.
    pub fn delegators(&self) -> impl Iterator<Item = &str> {
        self.hrefs((CalendarServer, "calendar-proxy-write-for"))
            .chain(self.hrefs((CalendarServer, "calendar-proxy-read-for")))
    }

    /// The principal in whose name the server schedules. For a share on sabre/dav, that is the
    /// sharee.
    pub fn nominal_owner(&self) -> Option<&str> {
        self.hrefs((Dav, "owner")).next()
    }

    /// The principal or the address of whoever shares the calendar.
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

    /// The path of the owner's principal as Nextcloud names it. It writes that from `principals/`
    /// on, so the start is taken from `own`, the path of the user's principal.
    pub fn owner_principal(&self, own: &str) -> Option<String> {
        let owner = self.text((OwnCloud, "owner-principal"))?;
        let root = own
            .rfind("/principals/")
            .filter(|_| owner.starts_with("principals/"))
            .map_or("", |at| &own[..=at]);
        Some([root, owner].concat())
    }

    /// Whether SOGo is set to serve the calendar's entries without their alarms.
    pub fn hides_alarms(&self) -> bool {
        matches!(
            self.text((Sogo, "calendar-show-alarms")),
            Some("false" | "0")
        )
    }
}
