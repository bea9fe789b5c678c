//! Splits a whole .ics file into entries, for a feed or an import.
//!
//! A CalDAV server keeps each entry in a file of its own. A published or exported calendar has them
//! all in one, in any order, and they share its zone definitions. [`outline`] finds where each
//! component lies, and [`grouping`] decides which of them make an entry. No component is changed.

mod free_busy;
mod grouping;
mod outline;

use super::Kind;
use super::busy::Span;
use super::entry::without_utf16;
use super::unfold::{line_end_of, logical_lines};
use crate::text::Untrusted;
use grouping::Group;
use outline::{Calendar, Outline};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

/// The size of the largest file that is split.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// How many entries a file may have.
pub const MAX_ENTRIES: usize = 100_000;
/// Each entry gets a copy of the zones that it uses. This is the most that those copies may take
/// together.
const MAX_ZONE_COPY_BYTES: usize = 512 << 20;

/// The lines with which every file that we put together begins.
pub(super) const HEADER: &[u8] = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//caldav-mcp//EN\r\n";
/// The line with which it ends.
pub(super) const FOOTER: &[u8] = b"END:VCALENDAR\r\n";

/// Why a file cannot be split, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsplittable {
    #[error("it is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("it has more than the limit of 100,000 entries")]
    TooManyEntries,
    #[error(
        "its time zone definitions, counted once for each entry that uses them, are larger than \
         the limit of 512 MiB"
    )]
    TooManyZoneCopies,
    #[error("it is a web page or an XML document, not a calendar in the iCalendar format")]
    WebPage,
    #[error("it is not a calendar in the iCalendar format, since it has no line BEGIN:VCALENDAR")]
    NoCalendar,
    #[error("it is cut short, since a line END:VCALENDAR is missing")]
    CutShort,
    #[error("what begins on its line {line} is not between BEGIN:VCALENDAR and END:VCALENDAR")]
    OutsideCalendar { line: usize },
    #[error("it is in the old vCalendar 1.0 format, not in iCalendar 2.0")]
    VCalendar,
}

/// A component of the file that is part of no entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// The number of the line on which it begins.
    pub line: usize,
    pub reason: Reason,
}

/// Why a component is part of no entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("the file has a later version of it, with the same UID")]
    OtherVersion,
    #[error("it is a cancellation (METHOD:CANCEL), not an entry")]
    Cancellation,
    #[error("it is a message about a meeting, such as a reply, not an entry")]
    Message,
    #[error("it is no event, task or journal")]
    NoEntry,
}

/// One entry of a file.
pub struct Piece {
    /// A name of 32 hexadecimal digits. No other entry of the file has it, and the same entry has
    /// it again in a later version of the file.
    pub key: String,
    /// The entry's UID. If it has none, or shares it with another entry, this one is made from what
    /// the entry says, and is not the one in `bytes`.
    pub uid: String,
    pub kind: Kind,
    /// The number of the line on which the entry begins.
    pub line: usize,
    /// Whether this is an event that was made from a period of a VFREEBUSY.
    pub is_busy_period: bool,
    /// The entry as a file of its own, with the zones that it uses. If its components are damaged,
    /// this cannot be read either.
    pub bytes: Vec<u8>,
}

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
        if file.len() > MAX_FILE_BYTES {
            return Err(Unsplittable::TooLarge);
        }
        let file = with_usual_line_ends(without_utf16(file));
        let mut outline = Outline::of(&file)?;
        let groups = grouping::group(&file, outline.parts, &mut outline.left_out);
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
    !outline::is_markup(&text)
        && logical_lines(&text).any(|line| outline::begins_a_calendar(&line.unfolded))
}

/// Gives a file whose lines end in a CR alone the line end CRLF. The lines of any other file can
/// stand beside those of [`HEADER`] as they are.
pub(super) fn with_usual_line_ends(file: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if line_end_of(&file) != b"\r" {
        return file;
    }
    let mut usual = Vec::with_capacity(file.len());
    for (at, &byte) in file.iter().enumerate() {
        usual.push(byte);
        if byte == b'\r' && file.get(at + 1) != Some(&b'\n') {
            usual.push(b'\n');
        }
    }
    Cow::Owned(usual)
}
