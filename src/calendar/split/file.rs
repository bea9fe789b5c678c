//! A whole file, and putting each of its entries together.

use super::framing::{FOOTER, HEADER, with_usual_line_ends};
use super::free_busy;
use super::grouping::{self, Group, OtherTitle};
use super::outcome::{
    LeftOut, MAX_ENTRIES, MAX_FILE_BYTES, MAX_ZONE_COPY_BYTES, Piece, Unsplittable,
};
use super::outline::Calendar;
use super::scanner;
use crate::calendar::busy::Span;
use crate::calendar::entry::without_utf16;
use crate::calendar::unfold::logical_lines;
use crate::text::Untrusted;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

/// A file whose entries have been found. It holds their places, and copies each only when asked.
pub struct Split<'a> {
    /// The name that the file gives its calendar.
    pub name: Option<Untrusted>,
    /// The stretches of time that the file's VFREEBUSY components say they cover.
    pub free_busy_spans: Vec<Span>,
    /// What is part of no entry, in the order of the file.
    pub left_out: Vec<LeftOut>,
    file: Cow<'a, [u8]>,
    calendars: Vec<Calendar>,
    groups: Vec<Group>,
    busy_periods: Vec<free_busy::Period>,
}

impl<'a> Split<'a> {
    pub fn of(file: &'a [u8]) -> Result<Self, Unsplittable> {
        Self::new(file, OtherTitle::MayBeAVersion)
    }

    /// Splits a feed. Nobody reviews what is left out of one, and its time would pass for free. So
    /// events with one UID that differ in both title and time are all kept.
    pub fn of_feed(file: &'a [u8]) -> Result<Self, Unsplittable> {
        Self::new(file, OtherTitle::IsAnotherEntry)
    }

    fn new(file: &'a [u8], other_title: OtherTitle) -> Result<Self, Unsplittable> {
        if file.len() > MAX_FILE_BYTES {
            return Err(Unsplittable::TooLarge);
        }
        let file = with_usual_line_ends(without_utf16(file));
        let mut outline = scanner::scan(&file)?;
        let groups = grouping::group(
            &file,
            &outline.calendars,
            outline.parts,
            other_title,
            &mut outline.left_out,
        );
        let free_busy = free_busy::read(&file, &outline.free_busy)?;
        outline.left_out.sort_by_key(|left_out| left_out.line);
        let split = Self {
            name: outline.name,
            free_busy_spans: free_busy.spans,
            left_out: outline.left_out,
            calendars: outline.calendars,
            groups,
            busy_periods: free_busy.periods,
            file,
        };
        if split.len() > MAX_ENTRIES {
            return Err(Unsplittable::TooManyEntries);
        }
        let copies = split.groups.iter().flat_map(|group| split.zones_of(group));
        if copies.map(|zone| zone.len() as u64).sum::<u64>() > MAX_ZONE_COPY_BYTES as u64 {
            return Err(Unsplittable::TooManyZoneCopies);
        }
        Ok(split)
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.groups.len() + self.busy_periods.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entries in the order of the file, and then the busy periods.
    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        let entries = self.groups.iter().map(|group| self.piece_of(group));
        entries.chain(self.busy_periods.iter().map(free_busy::Period::to_piece))
    }

    /// The lines of a component that is part of no entry.
    pub fn bytes_of(&self, left_out: &LeftOut) -> &[u8] {
        self.file.get(left_out.range.clone()).unwrap_or_default()
    }

    fn piece_of(&self, group: &Group) -> Piece {
        let parts = group.parts().map(|part| part.range.clone());
        let ranges: Vec<_> = self.zones_of(group).chain(parts).collect();
        let size = ranges.iter().map(Range::len).sum::<usize>();
        let mut bytes = Vec::with_capacity(HEADER.len() + size + FOOTER.len());
        bytes.extend(HEADER);
        for range in ranges {
            bytes.extend(&self.file[range]);
        }
        bytes.extend(FOOTER);
        Piece {
            key: grouping::digest([group.uid.as_bytes()]),
            uid: group.uid.clone(),
            shared_uid: group.first.uid.clone().filter(|uid| *uid != group.uid),
            kind: group.first.kind,
            line: group.first.line,
            is_busy_period: false,
            bytes,
        }
    }

    /// Where the lines lie that give an entry's times their meaning: the zone of floating times,
    /// and one definition for each TZID.
    fn zones_of(&self, group: &Group) -> impl Iterator<Item = Range<usize>> {
        let mut by_name = BTreeMap::new();
        for part in group.parts() {
            for tzid in &part.tzids {
                if let Some((name, range)) = self.calendars[part.calendar].zone(tzid) {
                    by_name.entry(name).or_insert(range);
                }
            }
        }
        let floating = self.calendars[group.first.calendar].floating_zone.clone();
        floating.into_iter().chain(by_name.into_values())
    }
}

/// Whether a file, of which this may be only the start, is meant to be a calendar.
pub fn looks_like_calendar(start: &[u8]) -> bool {
    let text = without_utf16(start);
    !scanner::is_markup(&text)
        && logical_lines(&text).any(|line| scanner::begins_a_calendar(&line.unfolded))
}
