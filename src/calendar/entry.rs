//! One calendar entry: an event, task or journal with all its exceptions.

use super::details::Details;
use super::document::{Component, Document, Unreadable};
use super::zone::Zone;
use super::{Occurrence, Schedule};
use std::borrow::Cow;
use std::rc::Rc;

/// The size of the largest entry that is read.
pub const MAX_ENTRY_BYTES: usize = 8 << 20;

/// One file of a calendar, together with the times that were read from it.
#[derive(Clone)]
pub struct Entry {
    pub document: Document,
    pub schedule: Rc<Schedule>,
}

impl Entry {
    /// Reads an entry. Its dates and floating times are taken to be in the `viewer` zone.
    pub fn parse(bytes: &[u8], viewer: &Zone) -> Result<Self, Unreadable> {
        Self::from_document(Self::parse_lines(bytes)?, viewer)
    }

    /// Parses an entry without reading its times. A file in UTF-16 is converted to UTF-8, which is
    /// what every write declares.
    pub fn parse_lines(bytes: &[u8]) -> Result<Document, Unreadable> {
        if bytes.len() > MAX_ENTRY_BYTES {
            return Err(Unreadable::TooLarge);
        }
        Document::parse(&without_utf16(bytes))
    }

    pub fn from_document(document: Document, viewer: &Zone) -> Result<Self, Unreadable> {
        Ok(Self {
            schedule: Rc::new(Schedule::read(&document, viewer)?),
            document,
        })
    }

    /// The master and the overrides, in the order that [`Occurrence::part`] counts.
    pub fn parts(&self) -> Vec<&Component> {
        self.document
            .calendar
            .children(self.schedule.kind.component())
            .collect()
    }

    /// The details of each of [`Entry::parts`], in the same order.
    pub fn all_details(&self) -> Vec<Details<'_>> {
        let parts = self.parts();
        let series = self.schedule.master.map(|master| parts[master]);
        parts
            .into_iter()
            .map(|part| Details { part, series })
            .collect()
    }

    /// The details of the part that describes an occurrence.
    pub fn details(&self, occurrence: &Occurrence) -> Details<'_> {
        Details {
            part: self.part_of(occurrence),
            series: self.schedule.master.map(|master| self.part(master)),
        }
    }

    /// The details of a single entry, or of a series as a whole.
    pub fn main_details(&self) -> Details<'_> {
        self.details(&self.schedule.whole())
    }

    /// The component that describes an occurrence.
    pub fn part_of(&self, occurrence: &Occurrence) -> &Component {
        self.part(occurrence.part)
    }

    fn part(&self, index: usize) -> &Component {
        self.document
            .calendar
            .children(self.schedule.kind.component())
            .nth(index)
            .unwrap_or(&self.document.calendar)
    }
}

/// Converts a file in UTF-16 to UTF-8, and leaves any other as it is.
pub fn without_utf16(bytes: &[u8]) -> Cow<'_, [u8]> {
    // UTF-16 shows in a byte order mark, or in a zero byte beside the B of BEGIN.
    let charset = match bytes {
        [0xFF, 0xFE, ..] | [b'B' | b'b', 0, ..] => "UTF-16LE",
        [0xFE, 0xFF, ..] | [0, b'B' | b'b', ..] => "UTF-16BE",
        _ => return Cow::Borrowed(bytes),
    };
    let text = crate::text::decode(bytes, Some(charset));
    Cow::Owned(text.into_owned().into_bytes())
}
