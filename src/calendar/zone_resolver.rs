//! From the TZIDs of one entry to zones, by name or by the entry's own definitions.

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

/// In one entry. A time in a further zone, or in one with a longer name, is not read.
const MAX_ZONES: usize = 64;
const MAX_TZID_LENGTH: usize = 255;
/// 15 January 2000. Full definitions tell of wartime offsets before it.
const A_RECENT_WINTER: Instant = Instant(947_894_400);

/// A VTIMEZONE, and what it says once that has been read.
type Definition<'a> = (&'a Component, OnceCell<Option<Rc<Observances>>>);

pub struct ZoneResolver<'a> {
    /// Each is read once, however many spellings name it.
    definitions: BTreeMap<String, Definition<'a>>,
    budget: Rc<Budget>,
    resolved: BTreeMap<String, Frame>,
    viewer: &'a Zone,
    /// That of floating times: the one that the calendar names as its own, or else the viewer's.
    floating: Zone,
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
        let floating = document
            .calendar
            .line("X-WR-TIMEZONE")
            .and_then(|line| Zone::named(line.text().trim()));
        let floating = floating.unwrap_or_else(|| viewer.clone());
        Self {
            definitions,
            budget: Rc::new(Budget::new(STEPS_FOR_ZONES)),
            resolved: BTreeMap::new(),
            viewer,
            floating,
        }
    }

    pub fn defines(&self, tzid: &str) -> bool {
        self.definitions.contains_key(&bare(tzid))
    }

    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.resolved.values()
    }

    pub fn moment(&mut self, line: &Line) -> Option<Moment> {
        self.item(line, &line.value())
    }

    /// One of the values on a line.
    pub fn item(&mut self, line: &Line, value: &str) -> Option<Moment> {
        let stamp = DateValue::parse(value)?;
        let frame = match stamp {
            DateValue::Date(_) => Frame::date(self.viewer),
            DateValue::Utc(utc) if let Some(offset) = DateValue::offset_in(value) => {
                return Some(
                    Frame {
                        form: Form::Offset(offset),
                        zone: Zone::fixed(offset),
                    }
                    .at(utc.plus(offset)),
                );
            }
            DateValue::Utc(_) => Frame::UTC,
            DateValue::Local(_) => {
                line.parameters()?;
                // Measured before it is copied, which happens for each value of a list.
                if line
                    .parameter_as_written("TZID")
                    .is_some_and(|tzid| tzid.len() > MAX_TZID_LENGTH)
                {
                    return None;
                }
                // A carriage return cannot be written back, and the name must mean the same zone afterwards.
                match line
                    .parameter("TZID")
                    .map(|tzid| tzid.replace('\r', ""))
                    .filter(|tzid| !tzid.is_empty() || self.defines(""))
                {
                    Some(tzid) => self.frame(tzid)?,
                    None => Frame {
                        form: Form::Floating,
                        zone: self.floating.clone(),
                    },
                }
            }
        };
        Some(frame.at(stamp.wall()))
    }

    fn frame(&mut self, tzid: String) -> Option<Frame> {
        if self.resolved.len() == MAX_ZONES {
            return self.resolved.get(&tzid).cloned();
        }
        let resolve = |tzid: &String| {
            let name = tzid.trim().trim_matches('"');
            let own = || {
                let (definition, zone) = self.definitions.get(&bare(name))?;
                zone.get_or_init(|| Observances::read(definition, &self.budget).map(Rc::new))
                    .clone()
            };
            let at_the_end = || {
                name.rmatch_indices('/')
                    .take(3)
                    .filter_map(|(at, _)| Iana::named(&name[at + 1..]))
                    .last()
            };
            let is_redefined = |zone: &Iana| {
                is_abbreviation(*zone) && own().is_some_and(|own| contradicts(&own, *zone))
            };
            let zone = (Iana::named(name)
                .filter(|zone| !is_redefined(zone))
                .map(Zone::Iana))
            .or_else(|| own().map(|own| Zone::Private(own)))
            .or_else(|| offset_named(name).map(Zone::fixed))
            .or_else(|| {
                windows_zones::find(name)
                    .or_else(at_the_end)
                    .map(Zone::Iana)
            });
            match zone {
                Some(zone) => Frame {
                    form: Form::Tzid(tzid.as_str().into()),
                    zone,
                },
                None => Frame {
                    form: Form::UnknownTzid(tzid.as_str().into()),
                    zone: windows_zones::stated_offset(name)
                        .map_or_else(|| self.viewer.clone(), Zone::fixed),
                },
            }
        };
        Some(
            self.resolved
                .entry(tzid)
                .or_insert_with_key(resolve)
                .clone(),
        )
    }
}

/// GMT, EST or CET name a zone in the database, and also whatever a program's author took them for.
fn is_abbreviation(zone: Iana) -> bool {
    zone.name().bytes().all(|byte| byte.is_ascii_uppercase())
}

fn contradicts(definition: &Observances, zone: Iana) -> bool {
    let seasons = [0, 182].map(|days| zone.offset_at(A_RECENT_WINTER.plus(days * DAY)));
    definition
        .offsets_since(A_RECENT_WINTER)
        .any(|offset| !seasons.contains(&offset))
}

/// `UTC+03:00`, `GMT-5`, `(UTC+0530)` or `+03:00`, all east of UTC where the sign is a plus.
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

/// Producers disagree on quoting and escaping between a TZID's definition and its use.
fn bare(tzid: &str) -> String {
    tzid.trim().replace(['"', '\\', '\r'], "").to_lowercase()
}
