//! The PROPFINDs of discovery (RFC 5397, RFC 4791 §6.2, RFC 6638 §2.4).

use super::multistatus::{self, HREF, RESOURCE_TYPE, Row};
use super::xml::{
    Namespace::{Apple, CalDav, CalendarServer, Dav},
    Tag,
};
use super::{Method, Request};
use crate::calendar::Kind;
use crate::text::Untrusted;
use url::Url;

const OF_A_PRINCIPAL: &str =
    "<d:current-user-principal/><c:calendar-home-set/><c:calendar-user-address-set/>";
/// Not ctag or sync-token: Radicale reads a whole calendar to answer either.
const OF_A_CALENDAR: &str = "<d:resourcetype/><d:displayname/><c:calendar-description/><a:calendar-color/>\
    <c:supported-calendar-component-set/><d:current-user-privilege-set/><c:schedule-calendar-transp/><s:source/>\
    <r:version xmlns:r=\"http://radicale.org/ns/\"/>";

/// For a URL that may be a root, a principal or a calendar.
pub fn identify(url: &Url) -> Request {
    multistatus::propfind(url, 0, &[OF_A_PRINCIPAL, OF_A_CALENDAR].concat())
}

pub fn list_home(url: &Url) -> Request {
    multistatus::propfind(url, 1, OF_A_CALENDAR)
}

pub fn ask_default_calendar(url: &Url) -> Request {
    multistatus::propfind(
        url,
        0,
        "<c:schedule-default-calendar-URL/><c:schedule-inbox-URL/>",
    )
}

pub fn options(url: &Url) -> Request {
    Request::new(Method::Options, url.as_str())
}

#[derive(Clone)]
pub struct CalendarFacts {
    pub name: Option<Untrusted>,
    pub description: Option<Untrusted>,
    pub color: Option<Untrusted>,
    /// Empty for any.
    pub components: Vec<&'static str>,
    pub is_read_only: bool,
    pub is_subscribed: bool,
    /// Its events do not make the user busy.
    pub is_transparent: bool,
    pub grants_only_free_busy: bool,
    /// The principal of whoever made the user a delegate for it.
    pub delegator: Option<Url>,
}

impl CalendarFacts {
    pub fn holds(&self, kind: Kind) -> bool {
        self.components.is_empty() || self.components.contains(&kind.component())
    }
}

impl Row {
    pub(super) fn hrefs(&self, name: Tag) -> impl Iterator<Item = &str> {
        let hrefs = self.found.all(name).flat_map(|property| property.all(HREF));
        hrefs
            .map(|href| href.text.trim())
            .filter(|href| !href.is_empty())
    }

    fn contains(&self, property: Tag, value: Tag) -> bool {
        self.found
            .child(property)
            .is_some_and(|property| property.descendant(value).is_some())
    }

    pub fn principal(&self) -> Option<&str> {
        self.hrefs((Dav, "current-user-principal")).next()
    }

    pub fn inbox(&self) -> Option<&str> {
        self.hrefs((CalDav, "schedule-inbox-URL")).next()
    }

    pub fn default_calendar(&self) -> Option<&str> {
        self.hrefs((CalDav, "schedule-default-calendar-URL")).next()
    }

    pub fn homes(&self) -> Vec<&str> {
        self.hrefs((CalDav, "calendar-home-set")).collect()
    }

    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.hrefs((CalDav, "calendar-user-address-set"))
    }

    /// `None` for anything but a calendar. SOGo's default calendar is also typed as an outbox, and counts.
    pub fn calendar(&self) -> Option<CalendarFacts> {
        let is_typed = |name| self.contains(RESOURCE_TYPE, name);
        let is_subscribed = is_typed((CalendarServer, "subscribed"))
            || self.hrefs((CalendarServer, "source")).next().is_some();
        if !(is_typed((CalDav, "calendar")) || is_typed((CalendarServer, "subscribed")))
            || is_typed((CalDav, "schedule-inbox"))
        {
            return None;
        }
        let privileges = self
            .found
            .child((Dav, "current-user-privilege-set"))
            .filter(|set| !set.children.is_empty());
        let grants = |names: &[&'static str]| {
            privileges.is_none_or(|set| {
                names
                    .iter()
                    .any(|&name| set.descendant((Dav, name)).is_some())
            })
        };
        let listed = self
            .found
            .all((CalDav, "supported-calendar-component-set"))
            .flat_map(|set| set.all((CalDav, "comp")));
        let listed: Vec<_> = listed
            .filter_map(|component| component.attribute("name"))
            .collect();
        let is_listed = |known: &&str| listed.iter().any(|name| name.eq_ignore_ascii_case(known));
        let text = |name| self.text(name).map(Untrusted::new);
        Some(CalendarFacts {
            name: text((Dav, "displayname")),
            description: text((CalDav, "calendar-description")),
            color: text((Apple, "calendar-color")),
            components: ["VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY", "VAVAILABILITY"]
                .into_iter()
                .filter(is_listed)
                .collect(),
            is_read_only: is_subscribed || !grants(&["all", "write", "write-content", "bind"]),
            is_subscribed,
            is_transparent: self.contains(
                (CalDav, "schedule-calendar-transp"),
                (CalDav, "transparent"),
            ),
            grants_only_free_busy: !grants(&["all", "read"])
                && self.contains(
                    (Dav, "current-user-privilege-set"),
                    (CalDav, "read-free-busy"),
                ),
            delegator: None,
        })
    }
}
