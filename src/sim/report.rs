//! REPORT: sync-collection (RFC 6578), calendar-query, calendar-multiget and free-busy-query (RFC
//! 4791 §7).

use super::account::{Access, Collection, Dav, Resource};
use super::filter;
use super::multistatus::{Multistatus, NOT_FOUND, violated};
use super::profile::Quirk;
use super::routing::{Address, page, reply_or_refusal};
use crate::calendar::clock::{DAY, Instant};
use crate::dav::xml::{Element, Namespace};
use crate::{Request, Response};

/// The limit of a server that cuts a sync short or refuses a long report.
const ROWS_IN_A_SHORT_REPORT: usize = 3;

impl Dav {
    pub(super) fn report(&self, calendar: &str, request: &Request) -> Response {
        let has = |quirk| self.profile.has(quirk);
        let Some(collection) = self.collections.get(calendar) else {
            return page(404);
        };
        let Ok(body) = Element::parse(&request.body) else {
            return page(400);
        };
        let mut reply = Multistatus::answering(&body, &self.profile);
        if has(Quirk::ReportIsPage) {
            return page(200);
        } else if body.is((Namespace::CalDav, "free-busy-query")) {
            return self.free_busy(collection, &body);
        } else if collection.properties.access == Access::FreeBusyOnly {
            return violated(403, "d:need-privileges");
        } else if has(Quirk::ReportNeedsEtag) && !reply.asks_for("getetag") {
            return page(500);
        } else if has(Quirk::ReportListsCollection) {
            self.calendar_row(&mut reply, calendar, collection);
        }
        let filled = match (body.namespace, body.name.as_str()) {
            (Namespace::Dav, "sync-collection") if !has(Quirk::NoSync) => {
                self.sync(&mut reply, calendar, collection, &body)
            }
            (Namespace::CalDav, "calendar-multiget") => self.multiget(&mut reply, calendar, &body),
            // RFC 4791 §7.8: at Depth 0 the query would apply to the collection alone.
            (Namespace::CalDav, "calendar-query") if request.header("Depth") != Some("1") => Ok(()),
            (Namespace::CalDav, "calendar-query") => {
                self.query(&mut reply, calendar, collection, &body)
            }
            _ => Err(violated(403, "d:supported-report")),
        };
        let response = reply_or_refusal(filled.map(|()| reply.finish()));
        let entries = || memchr::memmem::find_iter(&response.body, b"BEGIN:VCALENDAR").count();
        if has(Quirk::RefusesLongReports)
            && body.name != "calendar-multiget"
            && entries() > ROWS_IN_A_SHORT_REPORT
        {
            return page(400);
        }
        response
    }

    /// Returns the entries that listings show.
    pub(super) fn served<'a>(
        &self,
        collection: &'a Collection,
    ) -> impl Iterator<Item = (&'a String, &'a Resource)> {
        let now = Instant(self.now.0 / 1000);
        let window = self
            .profile
            .has(Quirk::SlidingWindow)
            .then(|| now.plus(-31 * DAY)..now.plus(365 * DAY));
        collection
            .entries
            .iter()
            .filter(move |(_, entry)| match &window {
                Some(window) if entry.outline.kind() == Some("VEVENT") => {
                    filter::overlaps(entry, window)
                }
                _ => true,
            })
    }

    pub(super) fn sync_token(&self, revision: u64) -> String {
        format!("urn:example:sync:{}:{revision}", self.epoch)
    }

    /// Returns the revision that a token stands for, or `None` for a first sync.
    fn revision_in(&self, token: &str, collection: &Collection) -> Result<Option<u64>, Response> {
        let revision = token
            .rsplit(':')
            .next()
            .and_then(|digits| digits.parse().ok());
        let valid = revision.filter(|&revision| {
            token == self.sync_token(revision)
                && revision <= collection.revision.max(self.last_revision_before_restore)
        });
        if valid.is_some() || token.is_empty() {
            Ok(valid)
        } else {
            Err(violated(403, "d:valid-sync-token"))
        }
    }

    /// Adds a row for each entry that was written or removed since the request's token.
    fn sync(
        &self,
        reply: &mut Multistatus,
        calendar: &str,
        found: &Collection,
        body: &Element,
    ) -> Result<(), Response> {
        if self.profile.has(Quirk::SyncFails) {
            return Err(page(500));
        }
        let token = body
            .child((Namespace::Dav, "sync-token"))
            .ok_or_else(|| page(400))?;
        let since = self.revision_in(token.text.trim(), found)?;
        let written = self
            .served(found)
            .map(|(name, entry)| (entry.revision, name, Some(entry)));
        let removed = found
            .removed
            .iter()
            .filter(|_| since.is_some())
            .map(|(name, &revision)| (revision, name, None));
        let reported_after = since.map(|since| since.max(found.forgotten_up_to));
        let mut changes: Vec<_> = written
            .chain(removed)
            .filter(|(revision, ..)| Some(*revision) > reported_after)
            .collect();
        changes.sort_by_key(|(revision, ..)| *revision);

        let mut reached = found.revision;
        if self.profile.has(Quirk::SyncTruncates) && changes.len() > ROWS_IN_A_SHORT_REPORT {
            changes.truncate(ROWS_IN_A_SHORT_REPORT);
            reached = changes.last().map_or(reached, |(revision, ..)| *revision);
            reply.status_row(
                &self.calendar_path(calendar),
                "HTTP/1.1 507 Insufficient Storage",
            );
        }
        let withholds = |property: &str| {
            property == "calendar-data" && self.profile.has(Quirk::SyncWithoutData)
        };
        for (_, name, entry) in changes {
            let path = self.entry_path(calendar, name);
            match entry {
                Some(entry) => reply.row(&path, |namespace, property| {
                    self.entry_property(entry, namespace, property)
                        .filter(|_| !withholds(property))
                }),
                None => reply.status_row(&path, NOT_FOUND),
            }
        }
        reply.sync_token(&self.sync_token(reached));
        Ok(())
    }

    /// Adds a row for each href in the request.
    fn multiget(
        &self,
        reply: &mut Multistatus,
        calendar: &str,
        body: &Element,
    ) -> Result<(), Response> {
        for href in body
            .all((Namespace::Dav, "href"))
            .map(|href| href.text.trim())
        {
            match self.locate(href) {
                Address::Entry(parent, name)
                    if parent == calendar
                        && let Some(entry) = self.stored(calendar, &name) =>
                {
                    self.entry_row(reply, calendar, &name, entry);
                }
                _ if self.profile.has(Quirk::MultigetAllOrNothing) => return Err(page(404)),
                _ => reply.status_row(href, NOT_FOUND),
            }
        }
        Ok(())
    }

    /// Adds a row for each entry that passes the request's filter.
    fn query(
        &self,
        reply: &mut Multistatus,
        calendar: &str,
        found: &Collection,
        body: &Element,
    ) -> Result<(), Response> {
        let filter = filter::CompFilter::read(body, &self.profile)
            .ok_or_else(|| violated(403, "c:valid-filter"))?;
        for (name, entry) in self
            .served(found)
            .filter(|(_, entry)| filter.matches(entry))
        {
            self.entry_row(reply, calendar, name, entry);
        }
        Ok(())
    }

    fn free_busy(&self, collection: &Collection, body: &Element) -> Response {
        if self.profile.has(Quirk::NoFreeBusy) {
            return page(501);
        }
        let Some(range) = body.child(filter::TIME_RANGE).and_then(filter::range) else {
            return page(400);
        };
        let periods: String = self
            .served(collection)
            .map(|(_, entry)| filter::busy_lines(entry, &range))
            .collect();
        let (start, end) = (range.start.compact(), range.end.compact());
        let text = format!(
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Example//Server//EN\r\n\
             BEGIN:VFREEBUSY\r\nDTSTAMP:{start}\r\nDTSTART:{start}\r\nDTEND:{end}\r\n\
             {periods}END:VFREEBUSY\r\nEND:VCALENDAR\r\n"
        );
        Response::new(200)
            .with_header("Content-Type", "text/calendar; charset=utf-8")
            .with_body(text)
    }
}
