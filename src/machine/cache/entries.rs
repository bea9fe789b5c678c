//! The entries of a snapshot, kept as bytes and parsed only when a call comes near them.

use crate::calendar::busy::Span;
use crate::calendar::document::Document;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Extent, Schedule, Unreadable, Window};
use crate::dav::href::Name;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Roughly what an entry's name, schedule and bookkeeping take beside its bytes.
const OVERHEAD_BYTES: usize = 1024;

/// The names of entries, each with its ETag if the server gave one.
pub type Etags = BTreeMap<Name, Option<String>>;

/// One entry as its bytes and its schedule. The tree of its lines would be several times larger,
/// so that is built again when it is needed.
pub struct CachedEntry {
    pub name: Name,
    pub etag: Option<String>,
    /// The schedule, or why the entry cannot be read. It is not worked out until it is needed.
    schedule: OnceCell<Result<Rc<Schedule>, Unreadable>>,
    pub extent: Extent,
    bytes: Box<[u8]>,
}

impl CachedEntry {
    /// Parses an entry. Floating times in it are read in the `viewer`'s zone.
    pub fn new(name: Name, etag: Option<String>, bytes: Vec<u8>, viewer: &Zone) -> Self {
        let mut cached = Self::keeping_bytes(name, etag, bytes, viewer);
        if cached.schedule(viewer).is_err() {
            cached.bytes = Box::default();
        }
        cached
    }

    /// The same, but the bytes are kept even if they cannot be read. That is for an entry which
    /// cannot be fetched again by itself.
    pub fn keeping_bytes(name: Name, etag: Option<String>, bytes: Vec<u8>, viewer: &Zone) -> Self {
        let (schedule, extent) = match Entry::parse_lines(&bytes) {
            Ok(document) => {
                let schedule = Schedule::read(&document, viewer);
                let extent = Extent::of(&document, schedule.as_ref().ok());
                (schedule, extent)
            }
            Err(reason) => (Err(reason), Extent::ALWAYS),
        };
        Self {
            name,
            etag,
            extent,
            bytes: bytes.into(),
            schedule: schedule.map(Rc::new).into(),
        }
    }

    /// An entry from the disk, whose extent is known without parsing it.
    pub(super) fn unparsed(name: Name, etag: Option<String>, bytes: &[u8], extent: Extent) -> Self {
        Self {
            name,
            etag,
            extent,
            bytes: bytes.into(),
            schedule: OnceCell::new(),
        }
    }

    /// An entry that the server lists but does not send. It has no ETag, so it is asked for again.
    pub fn withheld(name: Name) -> Self {
        Self {
            name,
            etag: None,
            schedule: Err(Unreadable::NotSent).into(),
            extent: Extent::ALWAYS,
            bytes: Box::default(),
        }
    }

    /// Drops the schedule of an entry that lies outside the span. A schedule is larger than most
    /// entries' bytes, and most entries are never asked for.
    pub fn drop_schedule_outside(&mut self, span: &Span) {
        if !self.bytes.is_empty() && !self.extent.overlaps(span) {
            self.schedule.take();
        }
    }

    /// When the entry takes place, or why it cannot be read.
    pub fn schedule(&self, viewer: &Zone) -> &Result<Rc<Schedule>, Unreadable> {
        self.schedule
            .get_or_init(|| Ok(Rc::new(Schedule::read(&self.document()?, viewer)?)))
    }

    /// The entry as the server sent it. It may be empty if the entry cannot be read.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Parses the entry into its lines.
    pub fn document(&self) -> Result<Document, Unreadable> {
        Document::parse(&self.bytes)
    }

    /// About how many bytes of memory it takes.
    pub fn weight(&self) -> usize {
        Self::weight_of(1, self.bytes.len())
    }

    /// Roughly how much memory that many entries take, which have so many bytes together.
    pub fn weight_of(count: usize, bytes: usize) -> usize {
        bytes + count * OVERHEAD_BYTES
    }
}

/// A calendar's entries by name. Clones share them until one is changed, since most reads find no
/// change.
#[derive(Clone, Default)]
pub struct Entries {
    /// Each extent is repeated here, so that a listing can pass over an entry without touching it.
    by_name: Rc<BTreeMap<Name, (Extent, Rc<CachedEntry>)>>,
    /// The names of the entries that were withheld or arrived cut short.
    incomplete: BTreeSet<Name>,
    /// The sum of the entries' weights.
    pub(super) weight: usize,
}

impl Entries {
    pub fn get(&self, name: &Name) -> Option<&CachedEntry> {
        self.by_name.get(name).map(|(_, cached)| &**cached)
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    /// Whether one is a clone of the other, and neither has been changed since.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.by_name, &other.by_name) || (self.is_empty() && other.is_empty())
    }

    /// The entries that may matter to a window, or all of them without one.
    pub fn near(&self, window: Option<&Window>) -> impl Iterator<Item = &Rc<CachedEntry>> {
        let is_near = move |extent: &Extent| window.is_none_or(|window| extent.touches(window));
        self.by_name
            .values()
            .filter_map(move |(extent, cached)| is_near(extent).then_some(cached))
    }

    /// The names of the entries that were withheld or arrived cut short.
    pub fn incomplete(&self) -> Vec<Name> {
        self.incomplete.iter().cloned().collect()
    }

    /// Adds an entry, or replaces the one with its name.
    pub(super) fn put(&mut self, cached: CachedEntry) {
        let name = cached.name.clone();
        self.remove(&name);
        if cached.etag.is_none() && cached.bytes.is_empty() {
            self.incomplete.insert(name.clone());
        }
        self.weight += cached.weight();
        Rc::make_mut(&mut self.by_name).insert(name, (cached.extent, Rc::new(cached)));
    }

    pub fn remove(&mut self, name: &Name) {
        // Without this look first, removing nothing would copy the entries that clones share.
        let Some(weight) = self.get(name).map(CachedEntry::weight) else {
            return;
        };
        self.weight -= weight;
        self.incomplete.remove(name);
        Rc::make_mut(&mut self.by_name).remove(name);
    }

    /// Removes the entries that are not listed.
    pub fn keep_only(&mut self, listed: &Etags) {
        let names = self.by_name.keys();
        let gone: Vec<_> = names
            .filter(|name| !listed.contains_key(name))
            .cloned()
            .collect();
        for name in &gone {
            self.remove(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weight_follows_what_is_added_replaced_and_removed() {
        let text = "BEGIN:VCALENDAR\nBEGIN:VTODO\nEND:VTODO\nEND:VCALENDAR\n";
        let mut entries = Entries::default();
        for name in ["a", "b", "c"] {
            entries.put(CachedEntry::withheld(Name::new(name)));
        }
        entries.put(CachedEntry::new(
            Name::new("a"),
            None,
            text.into(),
            &Zone::Utc,
        ));
        entries.remove(&Name::new("b"));
        assert_eq!(entries.weight, text.len() + 2 * OVERHEAD_BYTES);
        entries.keep_only(&Etags::from([(Name::new("c"), None)]));
        assert_eq!(entries.weight, OVERHEAD_BYTES);
    }
}
