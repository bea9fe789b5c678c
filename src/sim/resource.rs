//! GET, PUT, DELETE and MOVE of one entry, with their preconditions (RFC 9110 §13, RFC 4791
//! §5.3.2).

use super::account::{Access, Collection, Dav, Resource};
use super::multistatus::violated;
use super::outline::Outline;
use super::profile::Quirk;
use super::respelling::respell;
use super::routing::{Address, page};
use crate::{Request, Response};

/// A reply, or the refusal that came first.
pub(super) type Outcome = Result<Response, Response>;

impl Dav {
    /// Returns the entry, even from the trash bin, or the refusal that a read of it gets.
    pub(super) fn readable(&self, calendar: &str, name: &str) -> Result<&Resource, Response> {
        let collection = self.collections.get(calendar).ok_or_else(|| page(404))?;
        if collection.properties.access == Access::FreeBusyOnly {
            return Err(violated(403, "d:need-privileges"));
        }
        let trashed = || collection.trash.get(name).map(|trashed| &trashed.resource);
        collection
            .entries
            .get(name)
            .or_else(trashed)
            .ok_or_else(|| page(404))
    }

    /// Returns the calendar, or the refusal that a write to it gets.
    fn writable(&self, calendar: &str) -> Result<&Collection, Response> {
        let collection = self.collections.get(calendar).ok_or_else(|| page(409))?;
        match collection.properties.access {
            Access::ReadWrite => Ok(collection),
            _ => Err(violated(403, "d:need-privileges")),
        }
    }

    pub(super) fn answer_get(&self, calendar: &str, name: &str, request: &Request) -> Response {
        self.readable(calendar, name)
            .map_or_else(|refusal| refusal, |entry| self.serve(entry, request))
    }

    /// Returns the reply to a GET that succeeds.
    pub(super) fn serve(&self, entry: &Resource, request: &Request) -> Response {
        let response =
            Response::new(200).with_header("Content-Type", "text/calendar; charset=utf-8");
        let is_compressed = request.header("Accept-Encoding") != Some("identity");
        self.with_etag(response, entry, is_compressed)
            .with_body(entry.bytes.clone())
    }

    /// Adds the ETag header in the form that this server gives it.
    fn with_etag(&self, response: Response, entry: &Resource, is_compressed: bool) -> Response {
        let has = |quirk| self.profile.has(quirk);
        let etag = self.etag_of(entry);
        if has(Quirk::NoEtags) || has(Quirk::NoEtagHeader) {
            response
        } else if has(Quirk::WeakEtags) || has(Quirk::WeakEtagHeader) {
            response.with_header("ETag", format!("W/{etag}"))
        } else if has(Quirk::GzipSuffix) && is_compressed {
            response.with_header("ETag", format!("{}-gzip\"", etag.trim_end_matches('"')))
        } else {
            response.with_header("ETag", etag)
        }
    }

    pub(super) fn answer_put(&mut self, calendar: &str, name: &str, request: &Request) -> Outcome {
        let old = self.writable(calendar)?.entries.get(name);
        let is_lax = self.profile.has(Quirk::IgnoresPreconditions);
        if old.is_some() || !is_lax {
            self.check_if_match(old, request)?;
        }
        if old.is_some() && !is_lax && request.header("If-None-Match") == Some("*") {
            return Err(page(412));
        } else if !request
            .header("Content-Type")
            .is_some_and(|media| media.starts_with("text/calendar"))
        {
            return Err(violated(415, "c:supported-calendar-data"));
        }
        let outline = Outline::of(&request.body);
        if !outline.is_valid() {
            return Err(violated(403, "c:valid-calendar-object-resource"));
        }
        self.check_content(calendar, &outline, (calendar, name))?;
        let is_completed = |outline: &Outline| {
            outline.master().and_then(|task| task.value("STATUS")) == Some("COMPLETED")
        };
        let reopens = old.is_some_and(|old| is_completed(&old.outline)) && !is_completed(&outline);
        if reopens && self.profile.has(Quirk::TasksStayCompleted) {
            return Err(page(403));
        }

        let response = Response::new(if old.is_some() { 204 } else { 201 });
        if old.is_none() {
            self.trash_again(calendar, &outline)?;
        }
        let stored = self.as_stored(&request.body);
        // RFC 4791 §5.3.4: a server that stores other bytes than it was sent gives no ETag.
        let withholds_etag = self.profile.has(Quirk::NoEtagAfterPut)
            || self.profile.has(Quirk::Respells) && stored != request.body;
        self.put(calendar, name, stored);
        Ok(match self.stored(calendar, name) {
            Some(entry) if !withholds_etag => self.with_etag(response, entry, false),
            _ => response,
        })
    }

    /// Returns the bytes that this server stores when it is sent `body`.
    pub fn as_stored(&self, body: &[u8]) -> Vec<u8> {
        let text = || String::from_utf8_lossy(body);
        if self.profile.has(Quirk::AddsClass)
            && !Outline::of(body).parts.iter().any(|part| part.has("CLASS"))
        {
            text()
                .replace("END:VEVENT", "CLASS:PUBLIC\r\nEND:VEVENT")
                .into_bytes()
        } else if self.profile.has(Quirk::Respells) {
            respell(&text()).into_bytes()
        } else {
            body.to_vec()
        }
    }

    pub(super) fn answer_delete(
        &mut self,
        calendar: &str,
        name: &str,
        request: &Request,
    ) -> Outcome {
        self.removable(calendar, name, request)?;
        if self.delete(calendar, name) {
            Ok(Response::new(204))
        } else {
            Err(page(403))
        }
    }

    pub(super) fn answer_move(&mut self, calendar: &str, name: &str, request: &Request) -> Outcome {
        if self.profile.has(Quirk::NoMove) {
            return Err(page(405));
        }
        let entry = self.removable(calendar, name, request)?;
        let Some(Address::Entry(to_calendar, to_name)) =
            request.header("Destination").map(|url| self.locate(url))
        else {
            return Err(page(502));
        };
        let is_taken = self.writable(&to_calendar)?.entries.contains_key(&to_name);
        if (to_calendar.as_str(), to_name.as_str()) == (calendar, name) {
            return Err(page(403));
        } else if is_taken
            && request.header("Overwrite") == Some("F")
            && !self.profile.has(Quirk::IgnoresPreconditions)
        {
            return Err(page(412));
        }
        self.check_content(&to_calendar, &entry.outline, (calendar, name))?;
        let bytes = self.remove(calendar, name).ok_or_else(|| page(404))?;
        self.put(&to_calendar, &to_name, bytes);
        Ok(Response::new(if is_taken { 204 } else { 201 }))
    }

    /// Returns the entry, if a DELETE or MOVE may take it away.
    fn removable(
        &self,
        calendar: &str,
        name: &str,
        request: &Request,
    ) -> Result<&Resource, Response> {
        let entry = self
            .writable(calendar)?
            .entries
            .get(name)
            .ok_or_else(|| page(404))?;
        if !self.profile.has(Quirk::IgnoresPreconditions) {
            self.check_if_match(Some(entry), request)?;
        }
        Ok(entry)
    }

    /// Refuses a request whose `If-Match` fails. RFC 9110 §13.1.1 compares strongly, so a weak tag
    /// never matches.
    pub(super) fn check_if_match(
        &self,
        entry: Option<&Resource>,
        request: &Request,
    ) -> Result<(), Response> {
        match (request.header("If-Match"), entry) {
            (None, _) | (Some("*"), Some(_)) => Ok(()),
            (Some(expected), Some(entry)) if expected == self.etag_of(entry) => Ok(()),
            _ => Err(page(412)),
        }
    }

    /// Refuses content that `calendar` does not take. `itself` is the calendar and name of the
    /// entry that the content replaces or comes from.
    fn check_content(
        &self,
        calendar: &str,
        outline: &Outline,
        itself: (&str, &str),
    ) -> Result<(), Response> {
        let has = |quirk| self.profile.has(quirk);
        let collection = self.writable(calendar)?;
        let is_uid_taken = self
            .collections
            .iter()
            .filter(|(other, _)| *other == calendar || has(Quirk::UidUniqueAcrossCalendars))
            .flat_map(|(other, found)| {
                found
                    .entries
                    .iter()
                    .map(move |(name, entry)| ((&**other, &**name), entry))
            })
            .any(|(place, entry)| place != itself && entry.outline.uid() == outline.uid());
        let is_recurring_task =
            outline.kind() == Some("VTODO") && outline.parts.iter().any(|part| part.has("RRULE"));
        let is_uid_in_trash = collection
            .trash
            .values()
            .any(|trashed| trashed.resource.outline.uid() == outline.uid());
        if !outline
            .kind()
            .is_some_and(|kind| self.components_of(&collection.properties).contains(&kind))
        {
            Err(violated(403, "c:supported-calendar-component"))
        } else if is_uid_taken && has(Quirk::TrashBin) {
            // Nextcloud does not name the precondition.
            Err(page(400))
        } else if is_uid_taken {
            Err(violated(409, "c:no-uid-conflict"))
        } else if is_recurring_task && has(Quirk::NoRecurringTasks) {
            Err(page(400))
        } else if is_uid_in_trash && has(Quirk::TrashKeepsUids) {
            Err(page(500))
        } else {
            Ok(())
        }
    }
}
