//! Nextcloud's trash bin, which keeps each deleted entry in its calendar under another name.

use super::account::{Dav, Trashed};
use super::multistatus::{Multistatus, NOT_FOUND, text, violated};
use super::outline::Outline;
use super::profile::Quirk;
use super::resource::Outcome;
use super::routing::{Address, page};
use crate::dav::xml::{Element, Namespace};
use crate::{Method, Request, Response, Timestamp};

/// A trashed entry, with its calendar and its name there.
type TrashRow<'a> = (&'a str, &'a str, &'a Trashed);

impl Dav {
    /// Deletes an entry as a DELETE does: into the trash bin, if the server has one.
    ///
    /// Returns `false` if there is no such entry, or if its name in the trash bin is taken.
    pub fn delete(&mut self, calendar: &str, name: &str) -> bool {
        if self.profile.has(Quirk::TrashBin) {
            let name_in_trash = name_in_trash(name);
            let Some(resource) = self.stored(calendar, name).cloned() else {
                return false;
            };
            if self.is_name_taken(calendar, &name_in_trash) {
                return false;
            }
            let trash = &mut self
                .collections
                .entry(calendar.to_owned())
                .or_default()
                .trash;
            trash.insert(
                name_in_trash,
                Trashed {
                    resource,
                    deleted_at: self.now,
                },
            );
        }
        self.remove(calendar, name).is_some()
    }

    /// Returns the names in one calendar's trash, such as `lunch-deleted.ics`, sorted.
    pub fn list_trash(&self, calendar: &str) -> Vec<String> {
        self.collections
            .get(calendar)
            .into_iter()
            .flat_map(|found| found.trash.keys().cloned())
            .collect()
    }

    /// Returns the calendar, name and bytes of the entry at [`Address::Trashed`].
    pub fn trashed(&self, number: u64) -> Option<(&str, &str, &[u8])> {
        self.find_trashed(number)
            .map(|(calendar, name, trashed)| (calendar, name, &*trashed.resource.bytes))
    }

    fn all_trashed(&self) -> impl Iterator<Item = TrashRow<'_>> {
        self.collections.iter().flat_map(|(calendar, collection)| {
            collection
                .trash
                .iter()
                .map(move |(name, trashed)| (calendar.as_str(), name.as_str(), trashed))
        })
    }

    fn find_trashed(&self, number: u64) -> Option<TrashRow<'_>> {
        self.all_trashed()
            .find(|(.., trashed)| trashed.resource.number == number)
    }

    fn take_from_trash(&mut self, calendar: &str, name: &str) -> Option<Trashed> {
        self.collections.get_mut(calendar)?.trash.remove(name)
    }

    fn is_name_taken(&self, calendar: &str, name: &str) -> bool {
        self.collections
            .get(calendar)
            .is_some_and(|found| found.entries.contains_key(name) || found.trash.contains_key(name))
    }

    /// Renames the oldest trashed entry that has the UID of a new one. Nextcloud does that by
    /// deleting it once more.
    pub(super) fn trash_again(
        &mut self,
        calendar: &str,
        created: &Outline,
    ) -> Result<(), Response> {
        let has_same_uid = |(parent, _, trashed): &TrashRow| {
            *parent == calendar && trashed.resource.outline.uid() == created.uid()
        };
        let oldest = self
            .all_trashed()
            .filter(has_same_uid)
            .min_by_key(|(.., trashed)| trashed.resource.number);
        let Some((name, resource)) =
            oldest.map(|(_, name, trashed)| (name.to_owned(), trashed.resource.clone()))
        else {
            return Ok(());
        };
        if self.is_name_taken(calendar, &name_in_trash(&name)) {
            return Err(page(403));
        }
        let trash = &mut self
            .collections
            .entry(calendar.to_owned())
            .or_default()
            .trash;
        trash.remove(&name);
        trash.insert(
            name_in_trash(&name),
            Trashed {
                resource,
                deleted_at: self.now,
            },
        );
        Ok(())
    }

    /// Answers a multiget, or a query. A query's filter is not applied.
    pub(super) fn report_trash(&self, request: &Request) -> Response {
        let Ok(body) = Element::parse(&request.body) else {
            return page(400);
        };
        let mut reply = Multistatus::answering(&body, &self.profile);
        if body.is((Namespace::CalDav, "calendar-multiget")) {
            for href in body
                .all((Namespace::Dav, "href"))
                .map(|href| href.text.trim())
            {
                match self.locate(href) {
                    Address::Trashed(number) if let Some(found) = self.find_trashed(number) => {
                        self.trashed_row(&mut reply, found)
                    }
                    _ => reply.status_row(href, NOT_FOUND),
                }
            }
        } else if !body.is((Namespace::CalDav, "calendar-query")) {
            return violated(403, "d:supported-report");
        } else if request.header("Depth") == Some("1") {
            for found in self.all_trashed() {
                self.trashed_row(&mut reply, found);
            }
        }
        reply.finish()
    }

    fn trashed_row(&self, reply: &mut Multistatus, (calendar, _, trashed): TrashRow) {
        let path = format!(
            "{}trashbin/objects/{}.ics",
            self.profile.home, trashed.resource.number
        );
        reply.row(&path, |namespace, name| match (namespace, name) {
            (Namespace::Nextcloud, "calendar-uri") => Some(text(calendar)),
            (Namespace::Nextcloud, "deleted-at") => Some(rfc_3339(trashed.deleted_at)),
            _ => self.entry_property(&trashed.resource, namespace, name),
        });
    }

    /// Answers a request for the deleted entry with that number.
    pub(super) fn answer_for_trashed(&mut self, number: u64, request: &Request) -> Outcome {
        let Some((calendar, name, trashed)) = self.find_trashed(number) else {
            let mut live = self
                .collections
                .values()
                .flat_map(|collection| collection.entries.values());
            return Err(page(if live.any(|entry| entry.number == number) {
                400
            } else {
                404
            }));
        };
        self.check_if_match(Some(&trashed.resource), request)?;
        let (calendar, name) = (calendar.to_owned(), name.to_owned());
        let destination = request.header("Destination").map(|url| self.locate(url));
        match request.method {
            Method::Get => Ok(self.serve(&trashed.resource, request)),
            Method::Delete => {
                self.take_from_trash(&calendar, &name);
                Ok(Response::new(204))
            }
            Method::Move if destination == Some(Address::Restore) => self.restore(&calendar, &name),
            _ => Err(page(403)),
        }
    }

    /// Brings a trashed entry back under its old name. A name without `.ics` stays as it is, and so
    /// it always counts as taken.
    fn restore(&mut self, calendar: &str, name: &str) -> Outcome {
        let restored_name = name.replace("-deleted.ics", ".ics");
        if self.is_name_taken(calendar, &restored_name) {
            return Err(page(403));
        }
        let Trashed { resource, .. } = self
            .take_from_trash(calendar, name)
            .ok_or_else(|| page(404))?;
        self.put(calendar, &restored_name, resource.bytes);
        if let Some(restored) = self
            .collections
            .get_mut(calendar)
            .and_then(|found| found.entries.get_mut(&restored_name))
        {
            restored.number = resource.number;
        }
        Ok(Response::new(201))
    }
}

fn name_in_trash(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((stem, extension)) if !extension.is_empty() => format!("{stem}-deleted.{extension}"),
        _ => format!("{}-deleted", name.strip_suffix('.').unwrap_or(name)),
    }
}

fn rfc_3339(time: Timestamp) -> String {
    let wall = time.instant().utc();
    let (year, month, day) = wall.date().to_calendar_date();
    format!(
        "{year:04}-{:02}-{day:02}T{}:{:02}+00:00",
        u8::from(month),
        wall.hour_and_minute(),
        wall.time_of_day() % 60
    )
}
