//! PROPFIND (RFC 4918 §9.1) and the properties of each kind of resource.

use super::USER_EMAIL;
use super::account::{Access, Collection, Dav, Resource};
use super::multistatus::{Multistatus, href, text};
use super::profile::Quirk;
use super::routing::{Address, http_date, page};
use crate::dav::xml::{Element, Namespace};
use crate::{Request, Response};

impl Dav {
    pub(super) fn propfind(&self, place: &Address, request: &Request) -> Response {
        let Ok(body) = Element::parse(&request.body) else {
            return page(400);
        };
        let with_members = match request.header("Depth") {
            Some("0") => false,
            Some("1") => true,
            _ => return super::multistatus::violated(403, "d:propfind-finite-depth"),
        };
        let mut reply = Multistatus::answering(&body, &self.profile);
        match place {
            Address::Principal => {
                let href = if self.profile.has(Quirk::PrincipalHrefDiffers) {
                    "/principal/"
                } else {
                    self.profile.principal
                };
                reply.row(href, |namespace, name| {
                    self.principal_property(namespace, name)
                });
            }
            Address::Home => {
                self.home_row(&mut reply);
                if with_members {
                    self.rows_in_home(&mut reply);
                }
            }
            Address::Calendar(calendar) => {
                let Some(collection) = self.collections.get(calendar) else {
                    return page(404);
                };
                self.calendar_row(&mut reply, calendar, collection);
                if with_members && collection.properties.access != Access::FreeBusyOnly {
                    for (name, entry) in self.served(collection) {
                        self.entry_row(&mut reply, calendar, name, entry);
                    }
                }
            }
            Address::Entry(calendar, name) => match self.readable(calendar, name) {
                Ok(entry) => self.entry_row(&mut reply, calendar, name, entry),
                Err(refusal) => return refusal,
            },
            _ => self.plain_row(&mut reply, self.profile.root, ""),
        }
        reply.finish()
    }

    fn home_row(&self, reply: &mut Multistatus) {
        let home = self.profile.home;
        if home == self.profile.principal {
            reply.row(home, |namespace, name| {
                self.principal_property(namespace, name)
            });
        } else {
            self.plain_row(reply, home, "");
        }
    }

    fn rows_in_home(&self, reply: &mut Multistatus) {
        let home = self.profile.home;
        for (calendar, collection) in &self.collections {
            self.calendar_row(reply, calendar, collection);
        }
        if !self.profile.has(Quirk::NoScheduling) {
            self.plain_row(reply, &format!("{home}inbox/"), "<c:schedule-inbox/>");
            self.plain_row(reply, &format!("{home}outbox/"), "<c:schedule-outbox/>");
        }
        if self.profile.has(Quirk::TrashBin) {
            self.plain_row(reply, &format!("{home}trashbin/"), "<nc:trash-bin/>");
            self.plain_row(
                reply,
                &format!("{home}old-project/"),
                "<nc:deleted-calendar/>",
            );
        }
    }

    /// Adds a collection that is no calendar. `further_type` is XML for its resource type.
    fn plain_row(&self, reply: &mut Multistatus, path: &str, further_type: &str) {
        reply.row(path, |namespace, name| match (namespace, name) {
            (Namespace::Dav, "resourcetype") => Some(format!("<d:collection/>{further_type}")),
            _ => self.common_property(namespace, name),
        });
    }

    /// Returns the XML of a property that every resource has.
    fn common_property(&self, namespace: Namespace, name: &str) -> Option<String> {
        match (namespace, name) {
            (Namespace::Dav, "current-user-principal") => Some(href(self.profile.principal)),
            (Namespace::Radicale, "version") if self.profile.has(Quirk::DatesItsCalendars) => {
                Some("3.9".to_owned())
            }
            _ => None,
        }
    }

    fn principal_property(&self, namespace: Namespace, name: &str) -> Option<String> {
        let profile = &self.profile;
        match (namespace, name) {
            (Namespace::Dav, "resourcetype") => Some("<d:collection/><d:principal/>".to_owned()),
            (Namespace::Dav, "displayname") => Some("Alice".to_owned()),
            (Namespace::CalDav, "calendar-home-set") => Some(href(
                &[profile.home_origin.unwrap_or(""), profile.home].concat(),
            )),
            (Namespace::CalDav, "calendar-user-address-set")
                if !profile.has(Quirk::NoAddressSet) =>
            {
                Some(href(&format!("mailto:{USER_EMAIL}")) + &href(profile.principal))
            }
            _ => self.common_property(namespace, name),
        }
    }

    pub(super) fn calendar_row(
        &self,
        reply: &mut Multistatus,
        calendar: &str,
        collection: &Collection,
    ) {
        let properties = &collection.properties;
        let is_outbox = self.profile.has(Quirk::CalendarIsOutbox) && calendar == "work";
        reply.row(&self.calendar_path(calendar), |namespace, name| {
            match (namespace, name) {
                (Namespace::Dav, "resourcetype") => {
                    Some(String::from(match (properties.subscribed, is_outbox) {
                        (true, _) => "<d:collection/><cs:subscribed/>",
                        (_, true) => "<d:collection/><c:calendar/><c:schedule-outbox/>",
                        _ => "<d:collection/><c:calendar/>",
                    }))
                }
                (Namespace::Dav, "displayname") => properties.display_name.as_deref().map(text),
                (Namespace::CalDav, "calendar-description") => {
                    properties.description.as_deref().map(text)
                }
                (Namespace::Apple, "calendar-color") => properties.color.as_deref().map(text),
                (Namespace::CalDav, "supported-calendar-component-set") => Some(
                    self.components_of(properties)
                        .iter()
                        .flat_map(|kind| ["<c:comp name=\"", kind, "\"/>"])
                        .collect(),
                ),
                (Namespace::Dav, "current-user-privilege-set") => {
                    Some(privileges(properties.access))
                }
                (Namespace::CalDav, "schedule-calendar-transp") => Some(
                    if properties.transparent {
                        "<c:transparent/>"
                    } else {
                        "<c:opaque/>"
                    }
                    .to_owned(),
                ),
                (Namespace::CalendarServer, "source") => properties
                    .subscribed
                    .then(|| href("https://feeds.example.test/feed.ics")),
                (Namespace::Dav, "getlastmodified") => Some(http_date(collection.changed)),
                (Namespace::CalendarServer, "getctag") => Some(collection.revision.to_string()),
                (Namespace::Dav, "sync-token") => {
                    (!self.profile.has(Quirk::NoSync)).then(|| self.sync_token(collection.revision))
                }
                _ => self.common_property(namespace, name),
            }
        });
    }

    pub(super) fn entry_row(
        &self,
        reply: &mut Multistatus,
        calendar: &str,
        name: &str,
        entry: &Resource,
    ) {
        reply.row(&self.entry_path(calendar, name), |namespace, name| {
            self.entry_property(entry, namespace, name)
        });
    }

    pub(super) fn entry_property(
        &self,
        entry: &Resource,
        namespace: Namespace,
        name: &str,
    ) -> Option<String> {
        match (namespace, name) {
            (Namespace::Dav, "resourcetype") => Some(String::new()),
            (Namespace::Dav, "getcontenttype") => Some("text/calendar; charset=utf-8".to_owned()),
            (Namespace::Dav, "getetag") if self.profile.has(Quirk::NoEtags) => None,
            (Namespace::Dav, "getetag") if self.profile.has(Quirk::WeakEtags) => {
                Some(format!("W/{}", self.etag_of(entry)))
            }
            (Namespace::Dav, "getetag") => Some(self.etag_of(entry)),
            // Real servers' data arrives with LF line ends, so only a GET yields the stored bytes.
            (Namespace::CalDav, "calendar-data") => Some(text(
                &String::from_utf8_lossy(&entry.bytes).replace("\r\n", "\n"),
            )),
            _ => self.common_property(namespace, name),
        }
    }
}

/// Returns the XML of the privileges (RFC 3744) that this access grants.
fn privileges(access: Access) -> String {
    let granted: &[&str] = match access {
        Access::ReadWrite => &[
            "d:read",
            "d:write",
            "d:write-content",
            "d:bind",
            "d:unbind",
            "c:read-free-busy",
        ],
        Access::ReadOnly => &["d:read", "c:read-free-busy"],
        Access::FreeBusyOnly => &["c:read-free-busy"],
    };
    granted
        .iter()
        .flat_map(|privilege| ["<d:privilege><", privilege, "/></d:privilege>"])
        .collect()
}
