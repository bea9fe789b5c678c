//! What the server holds, and direct access to it for a test or a rival client.

use super::outline::Outline;
use super::profile::{Profile, Quirk};
use crate::{Config, ConfigError, Timestamp};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::BTreeMap;

/// The characters that are percent-encoded in one segment of a path.
const ESCAPED_IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'@');

/// What the user may do with a calendar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    ReadWrite,
    ReadOnly,
    FreeBusyOnly,
}

/// What the server says about a calendar, apart from its entries.
#[derive(Clone, Debug, Default)]
pub struct CalendarProperties {
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub color: Option<String>,
    /// The kinds of entry that it takes, such as `VEVENT`. An empty list stands for all that the
    /// server supports.
    pub components: Vec<&'static str>,
    pub access: Access,
    /// It is a copy of a feed from elsewhere.
    pub subscribed: bool,
    /// Its events do not make the user busy (RFC 6638 §9.1).
    pub transparent: bool,
}

impl CalendarProperties {
    pub fn named(display_name: &str) -> Self {
        Self {
            display_name: Some(display_name.to_owned()),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn read_only(self) -> Self {
        Self {
            access: Access::ReadOnly,
            ..self
        }
    }

    #[must_use]
    pub fn free_busy_only(self) -> Self {
        Self {
            access: Access::FreeBusyOnly,
            ..self
        }
    }

    #[must_use]
    pub fn subscribed(self) -> Self {
        Self {
            subscribed: true,
            ..self.read_only()
        }
    }

    #[must_use]
    pub fn transparent(self) -> Self {
        Self {
            transparent: true,
            ..self
        }
    }

    /// Limits the calendar to those kinds of entry.
    #[must_use]
    pub fn only(self, components: &[&'static str]) -> Self {
        Self {
            components: components.to_vec(),
            ..self
        }
    }
}

/// One stored entry.
#[derive(Clone, Debug)]
pub(super) struct Resource {
    pub bytes: Vec<u8>,
    pub outline: Outline,
    /// The account's revision when it was written.
    pub revision: u64,
    /// A number that no other content has had, from which most ETags are made.
    pub version: u64,
    /// How often it was replaced since its name was last free.
    pub replacements: u64,
    /// The number under which a trash bin lists it. It stays the same when the entry is replaced or
    /// restored.
    pub number: u64,
}

/// An entry in the trash bin.
#[derive(Clone, Debug)]
pub(super) struct Trashed {
    pub resource: Resource,
    pub deleted_at: Timestamp,
}

/// A calendar with its entries and its log of changes.
#[derive(Clone, Debug, Default)]
pub(super) struct Collection {
    pub properties: CalendarProperties,
    pub entries: BTreeMap<String, Resource>,
    /// Names that are gone, with the revision that removed them.
    pub removed: BTreeMap<String, u64>,
    /// Deleted entries, by the name that they were given in the trash bin.
    pub trash: BTreeMap<String, Trashed>,
    /// When an entry was last written or removed.
    pub changed: Timestamp,
    /// The account's revision at that time.
    pub revision: u64,
    /// A sync no longer reports the changes up to this revision.
    pub forgotten_up_to: u64,
}

/// A CalDAV server with one account. Calendars and entries go by their last path segment, not
/// encoded.
#[derive(Clone, Debug)]
pub struct Dav {
    pub profile: Profile,
    /// The server's clock. Replies carry it as their `Date` once it has been set.
    pub now: Timestamp,
    pub(super) collections: BTreeMap<String, Collection>,
    /// This number is part of every sync token, and the tokens of an earlier epoch are invalid.
    pub(super) epoch: u64,
    pub(super) requests_seen: u64,
    /// Counts the changes to all calendars, for sync tokens. A restore from a backup sets it back.
    pub(super) revision: u64,
    /// The highest revision that a restore has undone. Tokens up to it are still accepted.
    pub(super) last_revision_before_restore: u64,
    /// Counts the changes too, for ETags, but never goes back.
    pub(super) versions: u64,
}

impl Default for Dav {
    fn default() -> Self {
        Self::new(Profile::default())
    }
}

impl Dav {
    /// Makes the account `alice`, with the empty calendars `work` and `home`.
    pub fn new(profile: Profile) -> Self {
        let mut dav = Self {
            profile,
            now: Timestamp(0),
            collections: BTreeMap::new(),
            epoch: 0,
            requests_seen: 0,
            revision: 0,
            last_revision_before_restore: 0,
            versions: 0,
        };
        dav.add_calendar(
            "work",
            CalendarProperties {
                color: Some("#1F6FEBFF".to_owned()),
                ..CalendarProperties::named("Work")
            },
        );
        dav.add_calendar(
            "home",
            CalendarProperties {
                color: Some("#2DA44EFF".to_owned()),
                ..CalendarProperties::named("Home")
            },
        );
        dav
    }

    /// Returns the engine's settings for this account: its URL and a login, unless `variables`
    /// gives others.
    pub fn config(&self, variables: &[(&str, &str)]) -> Result<Config, ConfigError> {
        let login = [("CALDAV_USERNAME", "alice"), ("CALDAV_PASSWORD", "secret")];
        let has_token = variables.iter().any(|(name, _)| *name == "CALDAV_TOKEN");
        let all = [
            variables,
            &[("CALDAV_URL", self.profile.url)],
            if has_token { &[] } else { &login },
        ]
        .concat();
        Config::from_variables(|name| {
            all.iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| (*value).to_owned())
        })
    }

    /// Adds a calendar, or changes the properties of one and keeps its entries.
    pub fn add_calendar(&mut self, calendar: &str, properties: CalendarProperties) {
        self.collections
            .entry(calendar.to_owned())
            .or_default()
            .properties = properties;
    }

    pub fn remove_calendar(&mut self, calendar: &str) {
        self.collections.remove(calendar);
    }

    /// Stores any bytes without a check, and adds the calendar if it is missing.
    pub fn put(&mut self, calendar: &str, name: &str, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.revision += 1;
        self.versions += 1;
        let collection = self.collections.entry(calendar.to_owned()).or_default();
        let old = collection.entries.get(name);
        let stored = Resource {
            outline: Outline::of(&bytes),
            bytes,
            revision: self.revision,
            version: self.versions,
            replacements: old.map_or(0, |old| old.replacements + 1),
            number: old.map_or(self.versions, |old| old.number),
        };
        collection.entries.insert(name.to_owned(), stored);
        collection.removed.remove(name);
        (collection.revision, collection.changed) = (self.revision, self.now);
    }

    /// Removes an entry for good, past any trash bin.
    pub fn remove(&mut self, calendar: &str, name: &str) -> Option<Vec<u8>> {
        let collection = self.collections.get_mut(calendar)?;
        let stored = collection.entries.remove(name)?;
        self.revision += 1;
        self.versions += 1;
        collection.removed.insert(name.to_owned(), self.revision);
        (collection.revision, collection.changed) = (self.revision, self.now);
        Some(stored.bytes)
    }

    pub fn get(&self, calendar: &str, name: &str) -> Option<&[u8]> {
        self.stored(calendar, name)
            .map(|stored| stored.bytes.as_slice())
    }

    /// Returns the entry, if it is there and is UTF-8.
    pub fn text(&self, calendar: &str, name: &str) -> Option<&str> {
        str::from_utf8(self.get(calendar, name)?).ok()
    }

    /// Returns the tag that `If-Match` must carry.
    pub fn etag(&self, calendar: &str, name: &str) -> Option<String> {
        self.stored(calendar, name)
            .map(|stored| self.etag_of(stored))
    }

    /// Returns the names in one calendar, sorted.
    pub fn list(&self, calendar: &str) -> Vec<String> {
        self.collections
            .get(calendar)
            .into_iter()
            .flat_map(|found| found.entries.keys().cloned())
            .collect()
    }

    /// Returns the calendar, name and bytes of every entry.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, &[u8])> {
        self.collections.iter().flat_map(|(calendar, collection)| {
            collection
                .entries
                .iter()
                .map(move |(name, stored)| (calendar.as_str(), name.as_str(), &*stored.bytes))
        })
    }

    /// Makes every sync token issued so far invalid.
    pub fn forget_sync_tokens(&mut self) {
        self.epoch += 1;
    }

    /// Returns the calendar's encoded path, which is also its id in results.
    pub fn calendar_path(&self, calendar: &str) -> String {
        format!("{}{}/", self.profile.home, encode(calendar))
    }

    /// Returns the id by which tools know an entry. `tag` is `e1`, `t1` or `j1`, for an event, a
    /// task or a journal.
    pub fn id(&self, tag: &str, calendar: &str, name: &str) -> String {
        let [path, name] = [self.calendar_path(calendar), encode(name)]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
        format!("{tag}.{path}.{name}")
    }

    pub(super) fn stored(&self, calendar: &str, name: &str) -> Option<&Resource> {
        self.collections.get(calendar)?.entries.get(name)
    }

    pub(super) fn etag_of(&self, stored: &Resource) -> String {
        if self.profile.has(Quirk::EtagsRecur) {
            format!("\"gcs{:08}\"", stored.replacements)
        } else if self.profile.has(Quirk::EtagsHashContent) {
            format!("\"{:08x}\"", crc32fast::hash(&stored.bytes))
        } else if self.profile.has(Quirk::UnquotedEtags) {
            format!("http://etags.example.test/3-{}", stored.version)
        } else {
            format!("\"r{}\"", stored.version)
        }
    }

    /// Returns the kinds of entry that the calendar takes on this server.
    pub(super) fn components_of<'a>(&self, calendar: &'a CalendarProperties) -> &'a [&'static str] {
        match calendar.components.as_slice() {
            [] if self.profile.has(Quirk::NoJournals) => &["VEVENT", "VTODO"],
            [] => &["VEVENT", "VTODO", "VJOURNAL"],
            chosen => chosen,
        }
    }
}

/// Percent-encodes one segment of a path.
pub(super) fn encode(segment: &str) -> String {
    utf8_percent_encode(segment, ESCAPED_IN_SEGMENT).to_string()
}
