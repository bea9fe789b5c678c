//! Finds the zones that an entry's TZIDs mean, by their names or by the entry's own definitions.

use super::budget::Budget;
use super::clock::{DAY, Instant};
use super::document::{Component, Document};
use super::iana::Iana;
use super::line::Line;
use super::moment::{Form, Frame, Moment};
use super::observance::{Observances, STEPS_FOR_ZONES};
use super::value::{DateValue, parse_loose_offset};
use super::windows_zones;
use super::zone::Zone;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most zones in one entry. A time in a further zone is not read.
const MAX_ZONES: usize = 64;
/// A time whose TZID has more bytes is not read.
const MAX_TZID_LENGTH: usize = 255;
/// This is 15 January 2000. Definitions are compared only from then on, since a full one also has
/// the offsets of wartime.
const A_RECENT_WINTER: Instant = Instant(947_894_400);

/// A VTIMEZONE, and what it says once that has been read.
type Definition<'a> = (&'a Component, OnceCell<Option<Rc<Observances>>>);

/// Reads the times of one entry, and remembers the zones that it has found.
pub struct ZoneResolver<'a> {
    /// The entry's VTIMEZONEs by their [`bare`] names. Each is read once, however many spellings
    /// name it.
    definitions: BTreeMap<String, Definition<'a>>,
    budget: Rc<Budget>,
    /// The frame of each TZID that has been met, by its spelling.
    resolved: BTreeMap<String, Frame>,
    viewer: &'a Zone,
    /// The zone of floating times. It is the one that the file names in X-WR-TIMEZONE, or else the
    /// viewer's.
    floating: Zone,
    /// Whether X-WR-TIMEZONE names an unknown zone, so that `floating` is a guess.
    pub guesses_floating_zone: bool,
}

impl<'a> ZoneResolver<'a> {
    pub fn new(document: &'a Document, viewer: &'a Zone) -> Self {
        let named = |definition: &'a Component| {
            Some((
                bare(&definition.line("TZID")?.text()),
                (definition, OnceCell::new()),
            ))
        };
        let definitions = document
            .calendar
            .children("VTIMEZONE")
            .filter_map(named)
            .collect();
        let stated = document.calendar.line("X-WR-TIMEZONE").map(Line::text);
        let stated = stated.as_deref().unwrap_or_default().trim();
        let known = if stated.is_empty() {
            Some(viewer.clone())
        } else {
            Zone::named(stated)
        };
        Self {
            definitions,
            budget: Rc::new(Budget::new(STEPS_FOR_ZONES)),
            resolved: BTreeMap::new(),
            viewer,
            guesses_floating_zone: known.is_none(),
            floating: known.unwrap_or_else(|| guess(stated, viewer)),
        }
    }

    /// Whether the entry has a VTIMEZONE for this TZID.
    pub fn defines(&self, tzid: &str) -> bool {
        self.definitions.contains_key(&bare(tzid))
    }

    /// The frames of all the TZIDs that have been met so far.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.resolved.values()
    }

    /// Reads the date or time on a line.
    pub fn moment(&mut self, line: &Line) -> Option<Moment> {
        self.item(line, &line.value())
    }

    /// Reads one of the values on a line, in the zone that the line names.
    pub fn item(&mut self, line: &Line, value: &str) -> Option<Moment> {
        Some(match DateValue::parse(value)? {
            DateValue::Date(day) => Frame::date(self.viewer).at(day),
            DateValue::Utc(utc) if let Some(offset) = DateValue::offset_in(value) => {
                let frame = Frame {
                    form: Form::Offset(offset),
                    zone: Zone::fixed(offset),
                };
                frame.at(utc.plus(offset))
            }
            DateValue::Utc(utc) => Frame::UTC.at(utc),
            DateValue::Local(wall) => self.local_frame(line)?.at(wall),
        })
    }

    /// The frame of a local time on this line. Returns `None` if the line's parameters cannot be
    /// read, or if its zone is over a limit.
    fn local_frame(&mut self, line: &Line) -> Option<Frame> {
        line.parameters()?;
        // A very long name is refused before it is copied, which happens for each value of a list.
        // The limit is doubled here, because escapes can make a written name twice as long.
        if line
            .parameter_as_written("TZID")
            .is_some_and(|tzid| tzid.len() > 2 * MAX_TZID_LENGTH)
        {
            return None;
        }
        // A carriage return cannot be written back, and the name must mean the same zone
        // afterwards.
        let tzid = line.parameter("TZID").map(|tzid| tzid.replace('\r', ""));
        let Some(tzid) = tzid.filter(|tzid| !tzid.is_empty() || self.defines("")) else {
            return Some(Frame {
                form: Form::Floating,
                zone: self.floating.clone(),
            });
        };
        // The limit is on the name without its escapes, which an edit may write in another way.
        if tzid.len() > MAX_TZID_LENGTH {
            return None;
        }
        if let Some(frame) = self.resolved.get(&tzid) {
            return Some(frame.clone());
        }
        if self.resolved.len() == MAX_ZONES {
            return None;
        }
        let frame = self.resolve(&tzid);
        self.resolved.insert(tzid, frame.clone());
        Some(frame)
    }

    /// Finds the frame of a TZID, and guesses its zone if that is unknown.
    fn resolve(&self, tzid: &str) -> Frame {
        let name = tzid.trim().trim_matches('"');
        match self.find_zone(name) {
            Some(zone) => Frame {
                form: Form::Tzid(tzid.into()),
                zone,
            },
            None => Frame {
                form: Form::UnknownTzid(tzid.into()),
                zone: guess(name, self.viewer),
            },
        }
    }

    /// Tries each way of reading a zone's name, from the most reliable to the least.
    fn find_zone(&self, name: &str) -> Option<Zone> {
        if let Some(zone) = Iana::named(name) {
            // A feed from Google may define a `Europe/lisbon` that is an hour off `Europe/Lisbon`.
            let is_respelled = name != zone.name();
            let is_redefined = (is_abbreviation(zone) || is_respelled)
                && self
                    .definition(name)
                    .is_some_and(|own| contradicts(&own, zone));
            if !is_redefined {
                return Some(Zone::Iana(zone));
            }
        }
        if let Some(own) = self.definition(name) {
            return Some(Zone::Private(own));
        }
        if let Some(offset) = offset_named(name) {
            return Some(Zone::fixed(offset));
        }
        windows_zones::find(name)
            .or_else(|| iana_at_the_end(name))
            .map(Zone::Iana)
    }

    /// The entry's own definition of a zone, if it has one that can be relied on.
    fn definition(&self, name: &str) -> Option<Rc<Observances>> {
        let (vtimezone, read) = self.definitions.get(&bare(name))?;
        read.get_or_init(|| Observances::read(vtimezone, &self.budget).map(Rc::new))
            .clone()
    }
}

/// The zone that stands in for an unknown one: the offset that its name states, or the viewer's.
fn guess(name: &str, viewer: &Zone) -> Zone {
    windows_zones::stated_offset(name).map_or_else(|| viewer.clone(), Zone::fixed)
}

/// Whether the zone's name is like GMT, EST or CET. Such a name is in the database, but a program's
/// author may have meant another zone by it.
fn is_abbreviation(zone: Iana) -> bool {
    zone.name().bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Whether a definition has an offset that the database's zone has in neither winter nor summer.
fn contradicts(definition: &Observances, zone: Iana) -> bool {
    let seasons = [0, 182].map(|days| zone.offset_at(A_RECENT_WINTER.plus(days * DAY)));
    definition
        .offsets_since(A_RECENT_WINTER)
        .any(|offset| !seasons.contains(&offset))
}

/// Reads a name that is only an offset, such as `UTC+03:00`, `GMT-5`, `(UTC+0530)` or `+03:00`. A
/// plus means east of UTC.
fn offset_named(name: &str) -> Option<i64> {
    let name = name
        .to_ascii_uppercase()
        .replace(['(', ')', ' '], "")
        .replace('−', "-");
    parse_loose_offset(
        name.strip_prefix("UTC")
            .or(name.strip_prefix("GMT"))
            .unwrap_or(&name),
    )
}

/// Strips a TZID of quotes, escapes and letter case. Programs write these differently where they
/// define a zone and where they use it.
pub(super) fn bare(tzid: &str) -> String {
    tzid.trim().replace(['"', '\\', '\r'], "").to_lowercase()
}

/// Finds the longest IANA name at the end of a path such as
/// `/mozilla.org/20050126_1/Europe/Berlin`.
fn iana_at_the_end(name: &str) -> Option<Iana> {
    name.rmatch_indices('/')
        .take(3)
        .filter_map(|(at, _)| Iana::named(&name[at + 1..]))
        .last()
}
