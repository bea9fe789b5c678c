//! Where the components of a file lie, and what is needed to group them into entries.

use super::outcome::LeftOut;
use crate::calendar::Kind;
use crate::calendar::zone_resolver::bare;
use crate::text::Untrusted;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// What a file holds.
#[derive(Default)]
pub struct Outline {
    pub name: Option<Untrusted>,
    /// The VCALENDARs that hold any of the `parts`.
    pub calendars: Vec<Calendar>,
    pub parts: Vec<Part>,
    pub free_busy: Vec<FreeBusy>,
    pub left_out: Vec<LeftOut>,
}

/// What one VCALENDAR says about the times of its entries.
#[derive(Default)]
pub struct Calendar {
    /// Where its X-WR-TIMEZONE line lies.
    pub floating_zone: Option<Range<usize>>,
    /// Where each VTIMEZONE lies, by its TZID.
    zones: BTreeMap<Rc<str>, Range<usize>>,
    /// The TZID of each VTIMEZONE, by its [`bare`] name.
    spellings: BTreeMap<String, Rc<str>>,
}

impl Calendar {
    /// Takes note of a VTIMEZONE. It replaces an earlier one with the same TZID.
    pub fn define_zone(&mut self, tzid: &str, range: Range<usize>) {
        let tzid = Rc::<str>::from(tzid);
        self.spellings.insert(bare(&tzid), Rc::clone(&tzid));
        self.zones.insert(tzid, range);
    }

    /// The name and the place of the VTIMEZONE that a TZID means. One that is spelled the same
    /// comes before one that differs in quotes or letter case.
    pub fn zone(&self, tzid: &str) -> Option<(&str, Range<usize>)> {
        let (name, range) = self
            .zones
            .get_key_value(tzid)
            .or_else(|| self.zones.get_key_value(self.spellings.get(&bare(tzid))?))?;
        Some((name, range.clone()))
    }
}

/// One VEVENT, VTODO or VJOURNAL.
pub struct Part {
    pub range: Range<usize>,
    pub line: usize,
    pub kind: Kind,
    /// The index of its VCALENDAR in [`Outline::calendars`].
    pub calendar: usize,
    pub uid: Option<String>,
    pub sequence: u32,
    pub is_override: bool,
    /// Whether it has an RRULE or an RDATE.
    pub recurs: bool,
    /// Whether its VCALENDAR has METHOD:CANCEL.
    pub is_cancellation: bool,
    pub tzids: Box<[Rc<str>]>,
}

/// One VFREEBUSY.
pub struct FreeBusy {
    pub range: Range<usize>,
    pub line: usize,
}
