//! A stored date or time, together with the form and zone that give it meaning.

use super::budget::Budget;
use super::clock::{Wall, When};
use super::document::{Component, Document};
use super::iana::Iana;
use super::line::Line;
use super::observance::{Observances, STEPS_FOR_ZONES};
use super::value::{Length, Stamp};
use super::zone::Zone;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// In one entry. A time in a further zone, or in one with a longer name, is not read.
const MAX_ZONES: usize = 64;
const LONGEST_TZID: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Date,
    Floating,
    Utc,
    Tzid(Rc<str>),
    /// A TZID that nothing defines, read in the viewer's zone.
    UnknownTzid(Rc<str>),
}

#[derive(Clone)]
pub struct Frame {
    pub form: Form,
    /// The viewer's, where the form names none.
    pub zone: Zone,
}

#[derive(Clone)]
pub struct Moment {
    pub wall: Wall,
    pub frame: Frame,
}

impl Frame {
    pub const UTC: Self = Self { form: Form::Utc, zone: Zone::Utc };

    pub fn date(viewer: &Zone) -> Self {
        Self { form: Form::Date, zone: viewer.clone() }
    }

    /// How we store a time of that zone.
    pub fn of(zone: &Zone) -> Self {
        match zone {
            Zone::Iana(iana) => Self { form: Form::Tzid(iana.name().into()), zone: zone.clone() },
            _ => Self::UTC,
        }
    }

    pub fn is_date(&self) -> bool {
        self.form == Form::Date
    }

    /// The zone, if the TZID resolved to an IANA name.
    pub fn iana(&self) -> Option<Iana> {
        match (&self.form, &self.zone) {
            (Form::Tzid(_), Zone::Iana(zone)) => Some(*zone),
            _ => None,
        }
    }

    pub fn at(&self, wall: Wall) -> Moment {
        Moment { wall: if self.is_date() { wall.start_of_day() } else { wall }, frame: self.clone() }
    }

    pub fn when(&self, wall: Wall) -> When {
        if self.is_date() { When::Day(wall.date()) } else { When::At(self.zone.instant(wall)) }
    }

    /// In this frame, or in UTC for the second pass of a repeated hour, which a wall time cannot name.
    pub fn spell(&self, when: When) -> Moment {
        let moment = self.at(self.zone.wall_of(when));
        match when {
            When::At(instant) if moment.when() != when => Self::UTC.at(instant.utc()),
            _ => moment,
        }
    }
}

impl Moment {
    pub fn when(&self) -> When {
        self.frame.when(self.wall)
    }

    pub fn after(&self, length: Length) -> When {
        match self.frame.when(self.wall.plus_days(length.days)) {
            When::At(instant) => When::At(instant.plus(length.seconds)),
            day => day,
        }
    }

    /// The length from here to `end`: days between dates, else exact seconds.
    pub fn until(&self, end: When) -> Length {
        match self.when() {
            When::Day(_) => Length::days(self.frame.zone.wall_of(end).day_number() - self.wall.day_number()),
            When::At(start) => Length::seconds(self.frame.zone.start_of(end).0 - start.0),
        }
    }

    pub fn is_spelled_like(&self, other: &Self) -> bool {
        self.wall == other.wall && self.frame.form == other.frame.form
    }

    pub fn value(&self) -> String {
        match self.frame.form {
            Form::Date => self.wall.compact_date(),
            Form::Utc => self.wall.compact() + "Z",
            _ => self.wall.compact(),
        }
    }

    pub fn line(&self, name: &str) -> Line {
        self.written_on(&Line::new(name, ""))
    }

    /// The line with this value, keeping the parameters that say nothing about time.
    pub fn written_on(&self, line: &Line) -> Line {
        let tzid = match &self.frame.form {
            Form::Tzid(tzid) | Form::UnknownTzid(tzid) => Some(&**tzid),
            _ => None,
        };
        line.with_parameter("VALUE", self.frame.is_date().then_some("DATE"))
            .with_parameter("TZID", tzid)
            .with_value(&self.value())
    }
}

/// Resolves the TZIDs of one entry.
pub struct Zones<'a> {
    /// Each is read once, however many spellings name it.
    definitions: BTreeMap<String, (&'a Component, OnceCell<Option<Zone>>)>,
    budget: Rc<Budget>,
    resolved: BTreeMap<String, Frame>,
    viewer: &'a Zone,
}

impl<'a> Zones<'a> {
    pub fn new(document: &'a Document, viewer: &'a Zone) -> Self {
        let named =
            |definition: &'a Component| Some((bare(&definition.line("TZID")?.text()), (definition, OnceCell::new())));
        let definitions = document.calendar.children("VTIMEZONE").filter_map(named).collect();
        Self { definitions, budget: Rc::new(Budget::new(STEPS_FOR_ZONES)), resolved: BTreeMap::new(), viewer }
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
        let stamp = Stamp::parse(value)?;
        let frame = match stamp {
            Stamp::Date(_) => Frame::date(self.viewer),
            Stamp::Utc(_) => Frame::UTC,
            Stamp::Local(_) => {
                line.parameters()?;
                // Measured before it is copied, which happens for each value of a list.
                if line.parameter_as_written("TZID").is_some_and(|tzid| tzid.len() > LONGEST_TZID) {
                    return None;
                }
                // A carriage return cannot be written back, and the name must mean the same zone afterwards.
                match line.parameter("TZID").map(|tzid| tzid.replace('\r', "")).filter(|tzid| !tzid.is_empty()) {
                    Some(tzid) => self.frame(tzid)?,
                    None => Frame { form: Form::Floating, zone: self.viewer.clone() },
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
                zone.get_or_init(|| Observances::read(definition, &self.budget).map(Rc::new).map(Zone::Private)).clone()
            };
            let at_the_end =
                || name.rmatch_indices('/').take(3).filter_map(|(at, _)| Iana::named(&name[at + 1..])).last();
            let zone = (Iana::named(name).map(Zone::Iana))
                .or_else(own)
                .or_else(|| Iana::from_windows_name(name).or_else(at_the_end).map(Zone::Iana));
            match zone {
                Some(zone) => Frame { form: Form::Tzid(tzid.as_str().into()), zone },
                None => Frame { form: Form::UnknownTzid(tzid.as_str().into()), zone: self.viewer.clone() },
            }
        };
        Some(self.resolved.entry(tzid).or_insert_with_key(resolve).clone())
    }
}

/// Producers disagree on quoting and escaping between a TZID's definition and its use.
fn bare(tzid: &str) -> String {
    tzid.trim().replace(['"', '\\', '\r'], "").to_lowercase()
}
