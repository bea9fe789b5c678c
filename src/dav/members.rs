//! Reading a reply that lists entries of one calendar. WebDAV calls them its members.

use super::href::{self, Name};
use super::multistatus::{self, ETAG, RESOURCE_TYPE, Row, SYNC_TOKEN};
use super::registry::Calendar;
use super::status::{self, ChangeHint};
use super::xml::Namespace;
use super::{DavError, Response};

/// One entry as a reply lists it.
pub struct Member {
    pub name: Name,
    pub etag: Option<String>,
    /// Its iCalendar text, if that was asked for and sent.
    pub data: Option<String>,
}

/// All that a reply says about a calendar's entries.
#[derive(Default)]
pub struct Members {
    pub present: Vec<Member>,
    /// The names of the entries that are not there, or no longer.
    pub gone: Vec<Name>,
    /// Some rows were about something outside the calendar, and were not used.
    pub has_strays: bool,
    /// The calendar's sync token at the time of the reply, or at an earlier time.
    pub token: Option<ChangeHint>,
    /// The server has more than it sent (RFC 6578 §3.6).
    pub is_truncated: bool,
    /// The calendar's own row says that it is no calendar any more.
    is_no_calendar: bool,
}

impl Members {
    /// Reads the reply to a report on that calendar, or to a listing of it.
    pub fn read(calendar: &Calendar, response: &Response) -> Result<Self, DavError> {
        let mut members = Self::default();
        let root = multistatus::read(response, |row| members.add(calendar, row))?;
        if members.is_no_calendar {
            return Err(DavError::CalendarGone);
        }
        if let Some(token) = root.child(SYNC_TOKEN).map(|token| token.text.trim())
            && !token.is_empty()
        {
            members.token = Some(ChangeHint::SyncToken(token.to_owned()));
        }
        Ok(members)
    }

    fn add(&mut self, calendar: &Calendar, row: Row) {
        // Cyrus leaves a question mark in a name unencoded.
        let url = calendar.url().join(&row.href.replace('?', "%3F")).ok();
        let url = url.as_ref();
        let name = url.and_then(|url| Name::in_collection(calendar.url(), url));
        let is_the_calendar = || url.is_some_and(|url| href::is_same(url, calendar.url()));
        match (name, row.status) {
            (_, Some(507)) => self.is_truncated = true,
            (None, _) if is_the_calendar() => self.read_own_row(&row),
            _ if is_collection(&row) => {}
            // Stalwart reports what has gone from any calendar of the account.
            (None, Some(404 | 410)) => {}
            (None, _) => self.has_strays = true,
            (Some(name), Some(404 | 410)) => self.gone.push(name),
            (Some(name), _) => self.present.push(Member {
                name,
                etag: row.text(ETAG).map(str::to_owned),
                data: data_in(&row),
            }),
        }
    }

    fn read_own_row(&mut self, row: &Row) {
        self.is_no_calendar |= status::is_no_calendar(row);
        // A token that comes after the entries may have been read after a change that they lack.
        if self.present.is_empty() {
            self.token = status::sync_token(row);
        }
    }
}

fn is_collection(row: &Row) -> bool {
    let types = row.found.child(RESOURCE_TYPE);
    types.is_some_and(|types| types.child((Namespace::Dav, "collection")).is_some())
}

fn data_in(row: &Row) -> Option<String> {
    let data = &row.found.child((Namespace::CalDav, "calendar-data"))?.text;
    // A copy has no spare capacity. Shrinking the original would leave a hole in the heap beside
    // each cached entry.
    (!data.trim().is_empty()).then(|| data.clone())
}
