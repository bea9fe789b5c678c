//! A calendar's entries as last seen.

use crate::calendar::busy::Span;
use crate::calendar::document::Document;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Extent, Kind, Schedule, Unreadable, Window};
use crate::dav::href::Name;
use crate::machine::runtime::{Tick, Timestamp};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Roughly what an entry's name, schedule and bookkeeping take beside its bytes.
const OVERHEAD_BYTES: usize = 1024;

/// An entry as its bytes and its schedule. The tree of lines is several times larger, and is rebuilt when needed.
pub struct CachedEntry {
    pub name: Name,
    pub etag: Option<String>,
    /// Of one from disk or far from what was asked, it is read when a window first comes near.
    schedule: OnceCell<Result<Rc<Schedule>, Unreadable>>,
    pub extent: Extent,
    /// The entry as the server sent it. It is empty if the entry cannot be read.
    pub bytes: Box<[u8]>,
}

impl CachedEntry {
    pub fn new(name: Name, etag: Option<String>, bytes: Vec<u8>, viewer: &Zone) -> Self {
        let document = Entry::parse_lines(&bytes);
        let schedule = document
            .as_ref()
            .map_err(|&reason| reason)
            .and_then(|lines| Schedule::read(lines, viewer));
        let extent = document.map_or(Extent::ALWAYS, |document| {
            Extent::of(&document, schedule.as_ref().ok())
        });
        let bytes = if schedule.is_ok() {
            bytes.into()
        } else {
            Box::default()
        };
        Self {
            name,
            etag,
            extent,
            bytes,
            schedule: schedule.map(Rc::new).into(),
        }
    }

    /// A schedule is larger than most entries' bytes, and most entries are never asked for.
    pub fn lightened_outside(mut self, asked: Option<&Span>) -> Self {
        if !self.bytes.is_empty() && asked.is_some_and(|span| !self.extent.overlaps(span)) {
            self.schedule.take();
        }
        self
    }

    pub fn unparsed(name: Name, etag: Option<String>, bytes: &[u8], extent: Extent) -> Self {
        Self {
            name,
            etag,
            extent,
            bytes: bytes.into(),
            schedule: OnceCell::new(),
        }
    }

    /// It has no ETag, so that it is asked for again.
    pub fn withheld(name: Name) -> Self {
        Self {
            name,
            etag: None,
            schedule: Err(Unreadable::NotSent).into(),
            extent: Extent::ALWAYS,
            bytes: Box::default(),
        }
    }

    pub fn schedule(&self, viewer: &Zone) -> &Result<Rc<Schedule>, Unreadable> {
        self.schedule
            .get_or_init(|| Ok(Rc::new(Schedule::read(&self.document()?, viewer)?)))
    }

    /// The entry as the server sent it. It is empty if the entry cannot be read.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn document(&self) -> Result<Document, Unreadable> {
        Document::parse(&self.bytes)
    }

    pub fn weight(&self) -> usize {
        self.bytes.len() + OVERHEAD_BYTES
    }
}

/// A calendar's entries by name. Copies share them until one is changed, since most reads find no change.
#[derive(Clone, Default)]
pub struct Entries {
    /// The extents lie side by side, so that a listing can pass over an entry without touching it.
    pub by_name: Rc<BTreeMap<Name, (Extent, Rc<CachedEntry>)>>,
    pub to_refetch: BTreeSet<Name>,
    pub weight: usize,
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

    /// Whether it is a copy of the other, and neither has been changed since.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.by_name, &other.by_name) || (self.is_empty() && other.is_empty())
    }

    /// All, or those that may matter to a window.
    pub fn near(&self, window: Option<&Window>) -> impl Iterator<Item = &Rc<CachedEntry>> {
        let is_near = move |extent: &Extent| window.is_none_or(|window| extent.touches(window));
        self.by_name
            .values()
            .filter_map(move |(extent, cached)| is_near(extent).then_some(cached))
    }

    /// Those that were withheld or cut short.
    pub fn to_refetch(&self) -> Vec<Name> {
        self.to_refetch.iter().cloned().collect()
    }

    pub fn put(&mut self, cached: CachedEntry) {
        if cached.etag.is_none() && cached.bytes.is_empty() {
            self.to_refetch.insert(cached.name.clone());
        } else {
            self.to_refetch.remove(&cached.name);
        }
        self.weight += cached.weight();
        let replaced = Rc::make_mut(&mut self.by_name)
            .insert(cached.name.clone(), (cached.extent, Rc::new(cached)));
        self.weight -= replaced.map_or(0, |(_, cached)| cached.weight());
    }

    pub fn remove(&mut self, name: &Name) {
        self.to_refetch.remove(name);
        if self.by_name.contains_key(name) {
            self.weight -= Rc::make_mut(&mut self.by_name)
                .remove(name)
                .map_or(0, |(_, cached)| cached.weight());
        }
    }

    pub fn keep_only(&mut self, listed: &Etags) {
        let gone: Vec<_> = self
            .by_name
            .keys()
            .filter(|name| !listed.contains_key(name))
            .cloned()
            .collect();
        gone.iter().for_each(|name| self.remove(name));
    }
}

pub type Etags = BTreeMap<Name, Option<String>>;

/// What changes are measured against.
#[derive(Clone, PartialEq)]
pub enum Baseline {
    /// Only the entries' own ETags, unless the time of the last change shows that there is no need.
    None,
    /// A read was cut short, after so many attempts in a row that brought nothing. The entries are good by their ETags.
    Unfinished {
        idle_attempts: u32,
    },
    Token(String),
    /// Of every member, also those that were not fetched.
    Etags(Rc<Etags>),
}

/// Which entries a snapshot is known to hold.
#[derive(Clone, Default, PartialEq)]
pub struct Coverage {
    pub kinds: BTreeSet<Kind>,
    /// Every event that repeats.
    pub series: bool,
    /// Every event in these. No two touch.
    pub spans: Vec<Span>,
}

impl Coverage {
    pub fn everything() -> Self {
        Self {
            kinds: Kind::ALL.into(),
            ..Self::default()
        }
    }

    pub fn is_everything(&self) -> bool {
        self.kinds.len() == Kind::ALL.len()
    }

    pub fn includes(&self, kind: Kind, span: Option<&Span>) -> bool {
        self.kinds.contains(&kind)
            || span.is_some_and(|span| {
                self.spans
                    .iter()
                    .any(|held| held.start <= span.start && span.end <= held.end)
            })
    }

    pub fn add(&mut self, span: Span) {
        let touching = self
            .spans
            .extract_if(.., |held| held.start <= span.end && span.start <= held.end);
        let merged = touching.fold(span.clone(), |merged, held| {
            merged.start.min(held.start)..merged.end.max(held.end)
        });
        self.spans.push(merged);
        self.series = true;
    }
}

#[derive(Clone)]
pub struct Snapshot {
    pub entries: Entries,
    pub baseline: Baseline,
    /// Where the server tells it: while it stays the same, nothing has changed.
    pub last_change: Option<i64>,
    /// When more than that was last compared, by the wall clock.
    pub compared_at: Timestamp,
    /// The server cuts every long list short, so the calendar is read by ranges.
    pub is_read_in_pieces: bool,
    /// Even those were cut, in the latest read.
    pub has_gaps: bool,
    pub coverage: Coverage,
    /// Rows that pointed outside the calendar. Such a snapshot is not kept, as they cannot be followed up.
    pub strays: usize,
    /// How many entries the server has listed, if it was asked to.
    pub listed: Option<usize>,
    /// The tick at which the server was last asked for changes.
    pub asked_at: Tick,
}

impl Snapshot {
    pub fn empty(baseline: Baseline, coverage: Coverage) -> Self {
        Self {
            entries: Entries::default(),
            baseline,
            last_change: None,
            compared_at: Timestamp::default(),
            is_read_in_pieces: false,
            has_gaps: false,
            coverage,
            strays: 0,
            listed: None,
            asked_at: Tick::default(),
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
        ["a", "b", "c"]
            .into_iter()
            .for_each(|name| entries.put(CachedEntry::withheld(Name::new(name))));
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
