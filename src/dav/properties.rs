//! The PROPFINDs of discovery, and what their rows say (RFC 5397, RFC 4791 §6.2, RFC 6638 §2.4).

use super::multistatus::{self, HREF, RESOURCE_TYPE, Row};
use super::xml::{
    Namespace::{Apple, CalDav, CalendarServer, Dav},
    Tag,
};
use super::{Method, Request};
use crate::calendar::Kind;
use crate::text::Untrusted;
use url::Url;

/// The properties that lead to the user and to their calendars.
const OF_A_PRINCIPAL: &str =
    "<d:current-user-principal/><c:calendar-home-set/><c:calendar-user-address-set/>";
/// The properties that describe a calendar. The sync token is not among them, since Radicale reads
/// the whole calendar to give it. The last two only show whether the server is Radicale.
const OF_A_CALENDAR: &str = concat!(
    "<d:resourcetype/><d:displayname/><c:calendar-description/><a:calendar-color/>",
    "<c:supported-calendar-component-set/><d:current-user-privilege-set/>",
    "<c:schedule-calendar-transp/><s:source/>",
    r#"<r:version xmlns:r="http://radicale.org/ns/"/>"#,
    r#"<r:displayname xmlns:r="http://radicale.org/ns/"/>"#,
);
const PRIVILEGES: Tag = (Dav, "current-user-privilege-set");

/// Asks what is at a URL, which may be a server's root, a principal or a calendar.
pub fn identify(url: &Url) -> Request {
    multistatus::propfind(url, 0, &[OF_A_PRINCIPAL, OF_A_CALENDAR].concat())
}

/// Asks for the calendars in a home.
pub fn list_home(url: &Url) -> Request {
    multistatus::propfind(url, 1, OF_A_CALENDAR)
}

/// Asks a principal or an inbox to which calendar invitations are delivered.
pub fn ask_default_calendar(url: &Url) -> Request {
    multistatus::propfind(
        url,
        0,
        "<c:schedule-default-calendar-URL/><c:schedule-inbox-URL/>",
    )
}

/// Asks which features and methods the server supports.
pub fn options(url: &Url) -> Request {
    Request::new(Method::Options, url.as_str())
}

/// What a server says about one calendar.
#[derive(Clone)]
pub struct CalendarFacts {
    pub name: Option<Untrusted>,
    pub description: Option<Untrusted>,
    pub color: Option<Untrusted>,
    /// The iCalendar components that it takes, such as `VEVENT`. An empty list means any.
    pub components: Vec<&'static str>,
    pub is_read_only: bool,
    /// It is the server's copy of a calendar that is published elsewhere.
    pub is_subscribed: bool,
    /// It is no CalDAV server's, but a feed that the settings name.
    pub is_feed: bool,
    /// Its events do not make the user busy.
    pub is_transparent: bool,
    /// The user may ask when it is busy, but not read its entries.
    pub grants_only_free_busy: bool,
    /// The principal of the person who made the user a delegate for it, if anybody did.
    pub delegator: Option<Url>,
}

impl CalendarFacts {
    /// Whether it takes entries of that kind.
    pub fn holds(&self, kind: Kind) -> bool {
        self.components.is_empty() || self.components.contains(&kind.component())
    }
}

impl Row {
    /// The hrefs within a property.
    pub(super) fn hrefs(&self, name: Tag) -> impl Iterator<Item = &str> {
        let hrefs = self.found.all(name).flat_map(|property| property.all(HREF));
        hrefs
            .map(|href| href.text.trim())
            .filter(|href| !href.is_empty())
    }

    /// Whether a property has that element anywhere in it.
    fn contains(&self, property: Tag, value: Tag) -> bool {
        self.found
            .child(property)
            .is_some_and(|property| property.descendant(value).is_some())
    }

    /// The href of the principal, which is the resource that stands for the user.
    pub fn principal(&self) -> Option<&str> {
        self.hrefs((Dav, "current-user-principal")).next()
    }

    /// The href of the collection in which scheduling messages arrive.
    pub fn inbox(&self) -> Option<&str> {
        self.hrefs((CalDav, "schedule-inbox-URL")).next()
    }

    /// The href of the calendar to which invitations are delivered.
    pub fn default_calendar(&self) -> Option<&str> {
        self.hrefs((CalDav, "schedule-default-calendar-URL")).next()
    }

    /// The hrefs of the collections that hold a principal's calendars.
    pub fn homes(&self) -> Vec<&str> {
        self.hrefs((CalDav, "calendar-home-set")).collect()
    }

    /// A principal's addresses, such as `mailto:` URLs.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.hrefs((CalDav, "calendar-user-address-set"))
    }

    /// What the row says about a calendar, or `None` if it is about something else. SOGo's default
    /// calendar is also typed as an outbox, and counts.
    pub fn calendar(&self) -> Option<CalendarFacts> {
        let has_type = |name| self.contains(RESOURCE_TYPE, name);
        let is_calendar =
            has_type((CalDav, "calendar")) || has_type((CalendarServer, "subscribed"));
        if !is_calendar || has_type((CalDav, "schedule-inbox")) {
            return None;
        }
        let is_subscribed = has_type((CalendarServer, "subscribed"))
            || self.hrefs((CalendarServer, "source")).next().is_some();
        let may_write = self.grants_any(&["all", "write", "write-content", "bind"]);
        let may_read = self.grants_any(&["all", "read"]);
        let text = |name| self.text(name).map(Untrusted::new);
        Some(CalendarFacts {
            name: text((Dav, "displayname")),
            description: text((CalDav, "calendar-description")),
            color: text((Apple, "calendar-color")),
            components: self.components(),
            is_read_only: is_subscribed || !may_write,
            is_subscribed,
            is_feed: false,
            is_transparent: self.contains(
                (CalDav, "schedule-calendar-transp"),
                (CalDav, "transparent"),
            ),
            grants_only_free_busy: !may_read
                && self.contains(PRIVILEGES, (CalDav, "read-free-busy")),
            delegator: None,
        })
    }

    /// Whether the user has one of these privileges. If the server lists none, all are assumed.
    fn grants_any(&self, names: &[&'static str]) -> bool {
        let listed = self.found.child(PRIVILEGES);
        listed.is_none_or(|listed| listed.children.is_empty())
            || names
                .iter()
                .any(|&name| self.contains(PRIVILEGES, (Dav, name)))
    }

    /// Those of the standard components that the calendar says it takes.
    fn components(&self) -> Vec<&'static str> {
        let listed: Vec<_> = self
            .found
            .all((CalDav, "supported-calendar-component-set"))
            .flat_map(|set| set.all((CalDav, "comp")))
            .filter_map(|component| component.attribute("name"))
            .collect();
        ["VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY", "VAVAILABILITY"]
            .into_iter()
            .filter(|known| listed.iter().any(|name| name.eq_ignore_ascii_case(known)))
            .collect()
    }
}
