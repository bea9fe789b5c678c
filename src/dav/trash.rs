//! Nextcloud's trash bin, which keeps the deleted entries of all of a user's own calendars.
//!
//! While an entry is in there, its UID is taken in the calendar that it was deleted from.

use super::href::{self, Name};
use super::multistatus::{self, ETAG};
use super::object::Etag;
use super::registry::{Calendar, Place};
use super::report::{self, NO_FILTER};
use super::xml::Namespace::{CalDav, Nextcloud};
use super::{DavError, Method, Request, Response};
use std::collections::BTreeSet;
use url::Url;

/// One entry in the trash bin.
#[derive(Clone)]
pub struct Trashed {
    url: Url,
    pub etag: Etag,
    /// The entry as it was when it was deleted.
    pub bytes: Vec<u8>,
}

/// The address of something in the trash bin, which lies beside the calendars.
fn in_trash_bin(calendar: &Calendar, path: &str) -> Url {
    let mut url = calendar.url().clone();
    let home = calendar
        .path()
        .trim_end_matches('/')
        .rsplit_once('/')
        .map_or("", |(home, _)| home);
    url.set_path(&format!("{home}/trashbin/{path}"));
    url
}

/// The collection that holds the deleted entries.
fn objects(calendar: &Calendar) -> Url {
    in_trash_bin(calendar, "objects/")
}

/// Asks from which calendar each entry was deleted. It does not ask for the entries, since some may
/// be outside the allow-list.
pub fn list(calendar: &Calendar) -> Request {
    let calendar_uri = format!(r#"<n:calendar-uri xmlns:n="{}"/>"#, Nextcloud.uri());
    let content = format!("<d:prop><d:getetag/>{calendar_uri}</d:prop>{NO_FILTER}");
    multistatus::request(
        Method::Report,
        &objects(calendar),
        1,
        "c:calendar-query",
        &content,
    )
}

/// The name of the deleted entry that an href points to.
fn name_of(calendar: &Calendar, href: &str) -> Option<Name> {
    let objects = objects(calendar);
    Name::in_collection(&objects, &objects.join(href).ok()?).filter(Name::is_safe)
}

/// The names, in the trash bin, of the entries that were deleted from that calendar.
pub fn read_list(calendar: &Calendar, response: &Response) -> Result<Vec<Name>, DavError> {
    let (own, mut names) = (href::segments(calendar.path()).pop(), Vec::new());
    multistatus::read(response, |row| {
        if row.text((Nextcloud, "calendar-uri")).map(str::as_bytes) == own.as_deref() {
            names.extend(name_of(calendar, &row.href));
        }
    })?;
    Ok(names)
}

/// Asks for the entries with those names.
pub fn fetch(calendar: &Calendar, names: &[Name]) -> Request {
    let objects = objects(calendar);
    let content = report::multiget_content(objects.path(), names);
    multistatus::request(Method::Report, &objects, 1, "c:calendar-multiget", &content)
}

/// The entries in the reply to [`fetch`].
pub fn read_entries(
    calendar: &Calendar,
    names: &[Name],
    response: &Response,
) -> Result<Vec<Trashed>, DavError> {
    let (asked, mut entries) = (names.iter().collect::<BTreeSet<_>>(), Vec::new());
    multistatus::read(response, |row| {
        let name = name_of(calendar, &row.href).filter(|name| asked.contains(name));
        if let (Some(name), Some(etag), Some(data)) = (
            name,
            row.text(ETAG).and_then(Etag::new),
            row.text((CalDav, "calendar-data")),
        ) {
            let url = in_trash_bin(calendar, &format!("objects/{}", name.encoded()));
            entries.push(Trashed {
                url,
                etag,
                bytes: data.into(),
            });
        }
    })?;
    Ok(entries)
}

/// Where the entry from that place can still be read once it is in the trash bin, also by a sharee.
pub fn place_when_deleted(place: &Place) -> Option<Place> {
    let name = place.name().encoded();
    let deleted = match name
        .rsplit_once('.')
        .filter(|(_, extension)| !extension.is_empty())
    {
        Some((stem, extension)) => format!("{stem}-deleted.{extension}"),
        None => format!("{name}-deleted"),
    };
    Place::new(&place.calendar, Name::new(&deleted))
}

/// Whether an entry that was deleted from that place gets its name back when it is restored.
pub fn can_restore_to(place: &Place) -> bool {
    let name = place.name().encoded();
    name.ends_with(".ics") && !name.contains("-deleted.ics")
}

/// Puts the entry back into its calendar. The server tells nobody.
pub fn restore(calendar: &Calendar, trashed: &Trashed) -> Request {
    Request::new(Method::Move, trashed.url.as_str())
        .with_header("If-Match", trashed.etag.as_str())
        .with_header("Destination", in_trash_bin(calendar, "restore/file"))
        .with_header("Overwrite", "F")
}

/// Removes the entry for good. The server would otherwise cancel or decline a meeting once more.
pub fn discard(trashed: &Trashed) -> Request {
    let request = Request::new(Method::Delete, trashed.url.as_str())
        .with_header("If-Match", trashed.etag.as_str());
    super::object::without_reply(request)
}
