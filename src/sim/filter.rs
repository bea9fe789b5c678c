//! The filter of a calendar-query (RFC 4791 §9.7), and when an entry takes place.

use super::account::Resource;
use super::outline::OutlinePart;
use super::profile::{Profile, Quirk};
use crate::calendar::budget::Budget;
use crate::calendar::busy::{BusyKind, Occupancy};
use crate::calendar::clock::{DAY, HOUR, Instant, Wall, digits};
use crate::calendar::details::OwnAddresses;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, Occurrence, Window};
use crate::dav::xml::{Element, Namespace, Tag};

pub(super) type Range = std::ops::Range<Instant>;

pub(super) const TIME_RANGE: Tag = (Namespace::CalDav, "time-range");
const COMP_FILTER: Tag = (Namespace::CalDav, "comp-filter");
const PROP_FILTER: Tag = (Namespace::CalDav, "prop-filter");

/// The index of sabre/dav ends on 2038-01-01.
const END_OF_INDEX: Instant = Instant(2_145_916_800);
/// No zone is further from UTC than this many seconds.
const MAX_OFFSET: i64 = 14 * HOUR;

/// The conditions that an entry must meet to be in the reply to a query.
pub(super) struct CompFilter<'a> {
    profile: &'a Profile,
    /// The kind of entry, such as `VEVENT`.
    kind: Option<&'a str>,
    range: Option<Range>,
    /// The `<prop-filter>` elements, all of which one component must pass.
    properties: Vec<&'a Element>,
}

impl<'a> CompFilter<'a> {
    /// Reads the filter of a query. Returns `None` if this server refuses it.
    pub fn read(query: &'a Element, profile: &'a Profile) -> Option<Self> {
        let component = query
            .child((Namespace::CalDav, "filter"))?
            .child(COMP_FILTER)?
            .child(COMP_FILTER);
        let mut range = match component.and_then(|component| component.child(TIME_RANGE)) {
            Some(element) => Some(range(element)?),
            None => None,
        };
        if let Some(range) = &mut range
            && profile.has(Quirk::ShortRangesOnly)
        {
            if range.start == Instant::MIN || range.end == Instant::MAX {
                return None;
            }
            range.end = range.end.min(range.start.plus(90 * DAY));
        }
        let is_combined = range.is_none() || !profile.has(Quirk::FiltersNotCombined);
        let properties = match component {
            Some(component) if is_combined => component.all(PROP_FILTER).collect(),
            _ => Vec::new(),
        };
        let kind = component.and_then(|component| component.attribute("name"));
        Some(Self {
            profile,
            kind,
            range,
            properties,
        })
    }

    pub fn matches(&self, entry: &Resource) -> bool {
        let has_properties = |part| {
            self.properties
                .iter()
                .all(|filter| self.has_property(part, filter))
        };
        let is_found_in = |range| {
            (!self.profile.has(Quirk::RangeMisses) || self.is_indexed(entry, range))
                && overlaps(entry, range)
        };
        self.kind
            .is_none_or(|kind| entry.outline.kind() == Some(kind))
            && (self.properties.is_empty() || entry.outline.parts.iter().any(has_properties))
            && self.range.as_ref().is_none_or(is_found_in)
    }

    /// Whether a server with an index of times would find the entry in the range.
    fn is_indexed(&self, entry: &Resource, range: &Range) -> bool {
        match entry.outline.master() {
            Some(master) => is_indexed_in(master, range),
            None if self.profile.has(Quirk::LosesLoneOverrides) => entry
                .outline
                .parts
                .first()
                .is_some_and(|first| is_indexed_in(first, range)),
            None => true,
        }
    }

    fn has_property(&self, part: &OutlinePart, filter: &Element) -> bool {
        let name = filter.attribute("name").unwrap_or("");
        if filter
            .child((Namespace::CalDav, "is-not-defined"))
            .is_some()
        {
            return !part.has(name);
        }
        match filter.child((Namespace::CalDav, "text-match")) {
            Some(_) if self.profile.has(Quirk::TextMatchIgnored) => true,
            Some(needle) => part.values(name).any(|value| {
                let is_negated = needle.attribute("negate-condition") == Some("yes");
                value
                    .to_ascii_lowercase()
                    .contains(&needle.text.to_ascii_lowercase())
                    != is_negated
            }),
            None => part.has(name),
        }
    }
}

/// Reads a `<time-range>`, whose ends must be in UTC.
pub(super) fn range(element: &Element) -> Option<Range> {
    let end = |name, open| match element.attribute(name) {
        Some(value) => as_if_utc(value).filter(|_| value.ends_with('Z')),
        None => Some(open),
    };
    Some(end("start", Instant::MIN)?..end("end", Instant::MAX)?)
}

/// Reads a date or a time, whatever its zone, as UTC.
fn as_if_utc(value: &str) -> Option<Instant> {
    let number = |from: usize, to: usize| digits(value.get(from..to)?);
    let time = if value.len() == 8 {
        [0; 3]
    } else {
        [number(9, 11)?, number(11, 13)?, number(13, 15)?]
    };
    Wall::from_parts([number(0, 4)?, number(4, 6)?, number(6, 8)?], time)
        .map(|wall| Instant(wall.0))
}

/// Whether an index finds the component in the range.
///
/// An index keeps one span per entry, from one component alone. So it loses an occurrence moved
/// before the start, an RDATE, a task with no start or in a later round, and whatever has no length
/// and begins before the range or with it.
fn is_indexed_in(part: &OutlinePart, range: &Range) -> bool {
    let Some((start, written)) = part
        .value("DTSTART")
        .and_then(|value| Some((as_if_utc(value)?, value)))
    else {
        return false;
    };
    let is_open = part.has("DURATION") || part.has("RRULE") && part.kind != "VTODO";
    let end = if is_open {
        Some(END_OF_INDEX)
    } else {
        part.value("DTEND")
            .or(part.value("DUE"))
            .and_then(as_if_utc)
    };
    let unknown_offset = if written.contains('T') && !written.ends_with('Z') {
        MAX_OFFSET
    } else {
        0
    };
    start.plus(-unknown_offset) < range.end
        && end.unwrap_or(start).plus(unknown_offset) > range.start
}

/// Returns the entry and its occurrences in the range. Like real servers, it reads floating times
/// as UTC.
fn expand(stored: &Resource, range: &Range) -> Option<(Entry, Vec<Occurrence>)> {
    let entry = Entry::parse(&stored.bytes, &Zone::Utc).ok()?;
    let window = Window {
        from: range.start,
        to: range.end,
        zone: Zone::Utc,
    };
    let occurrences = entry
        .schedule
        .occurrences(&window, &Budget::for_one_series());
    Some((entry, occurrences))
}

/// Whether the entry has an occurrence in the range. An entry that cannot be read, or has no date,
/// is in every range.
pub(super) fn overlaps(stored: &Resource, range: &Range) -> bool {
    expand(stored, range)
        .is_none_or(|(entry, found)| !found.is_empty() || entry.schedule.whole().anchor().is_none())
}

/// Returns the entry's FREEBUSY lines (RFC 4791 §7.10).
pub(super) fn busy_lines(stored: &Resource, range: &Range) -> String {
    let Some((entry, occurrences)) =
        expand(stored, range).filter(|(entry, _)| entry.schedule.kind == Kind::Event)
    else {
        return String::new();
    };
    let line = |occurrence: &Occurrence| {
        let kind =
            match Occupancy::of(entry.details(occurrence), &OwnAddresses::default())?.busy_kind {
                BusyKind::Firm => "BUSY",
                BusyKind::Tentative => "BUSY-TENTATIVE",
            };
        let [start, end] =
            [occurrence.start?, occurrence.end?].map(|when| Zone::Utc.start_of(when).compact());
        Some(format!("FREEBUSY;FBTYPE={kind}:{start}/{end}\r\n"))
    };
    occurrences.iter().filter_map(line).collect()
}
