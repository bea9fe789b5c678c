//! A stored date or time, together with the form and zone that give it meaning.

use super::clock::{Wall, When};
use super::iana::Iana;
use super::line::Line;
use super::value::{Length, format_offset};
use super::zone::Zone;
use std::rc::Rc;

/// The way in which a date or time is written (RFC 5545 §3.3.5).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A day without a time, such as `20270104`.
    Date,
    /// A time without a zone, such as `20270104T090000`.
    Floating,
    /// A time in UTC, such as `20270104T080000Z`.
    Utc,
    /// A time that is followed by its offset, which is given here in seconds east of UTC. The
    /// standard forbids this form, but programs write it.
    Offset(i64),
    /// A time in the zone that its TZID parameter names.
    Tzid(Rc<str>),
    /// A time with a TZID that nothing defines. It is read at the offset that the name states, or
    /// else in the viewer's zone.
    UnknownTzid(Rc<str>),
}

/// All that is needed to read or write a wall time: its form, and the zone that the form means.
#[derive(Clone)]
pub struct Frame {
    pub form: Form,
    /// The zone in which the wall time is read. A date has the viewer's.
    pub zone: Zone,
}

/// A date or time as an entry holds it.
#[derive(Clone)]
pub struct Moment {
    pub wall: Wall,
    pub frame: Frame,
}

impl Frame {
    pub const UTC: Self = Self {
        form: Form::Utc,
        zone: Zone::Utc,
    };

    /// The frame of all-day entries.
    pub fn date(viewer: &Zone) -> Self {
        Self {
            form: Form::Date,
            zone: viewer.clone(),
        }
    }

    /// The frame in which we store a new time of that zone.
    pub fn of(zone: &Zone) -> Self {
        match zone {
            Zone::Iana(iana) => Self {
                form: Form::Tzid(iana.name().into()),
                zone: zone.clone(),
            },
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

    /// The moment with this wall time. In a frame of dates, the time of day is dropped.
    pub fn at(&self, wall: Wall) -> Moment {
        Moment {
            wall: if self.is_date() {
                wall.start_of_day()
            } else {
                wall
            },
            frame: self.clone(),
        }
    }

    /// The date or instant that a wall time means in this frame.
    pub fn when(&self, wall: Wall) -> When {
        if self.is_date() {
            When::Day(wall.date())
        } else {
            When::At(self.zone.instant(wall))
        }
    }

    /// The moment that means `when` in this frame. When the clocks go back, a wall time cannot name
    /// the second pass of the repeated hour, so such a moment is in UTC.
    pub fn moment_at(&self, when: When) -> Moment {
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

    /// The date or instant that comes `length` after this moment.
    pub fn after(&self, length: Length) -> When {
        match self.frame.when(self.wall.plus_days(length.days)) {
            When::At(instant) => When::At(instant.plus(length.seconds)),
            day => day,
        }
    }

    /// The length from this moment to `end`. It is in days if this is a date, and else in seconds.
    pub fn until(&self, end: When) -> Length {
        match self.when() {
            When::Day(_) => {
                Length::days(self.frame.zone.wall_of(end).day_number() - self.wall.day_number())
            }
            When::At(start) => Length::seconds(self.frame.zone.start_of(end).0 - start.0),
        }
    }

    /// Whether the two have the same wall time and form, which is more than meaning the same.
    pub fn is_written_like(&self, other: &Self) -> bool {
        self.wall == other.wall && self.frame.form == other.frame.form
    }

    /// The moment as the value of a property.
    pub fn value(&self) -> String {
        match self.frame.form {
            Form::Date => self.wall.compact_date(),
            Form::Utc => self.wall.compact() + "Z",
            Form::Offset(offset) => self.wall.compact() + &format_offset(offset, ""),
            _ => self.wall.compact(),
        }
    }

    /// Makes a property with this name that holds the moment.
    pub fn line(&self, name: &str) -> Line {
        self.written_on(&Line::new(name, ""))
    }

    /// Makes an EXDATE or RDATE line for this moment. With a `length`, its value is a period.
    pub fn line_with_length(&self, name: &str, length: Option<Length>) -> Line {
        let line = self.line(name);
        match length {
            Some(length) => line
                .with_parameter("VALUE", Some("PERIOD"))
                .with_value(&format!("{}/{length}", self.value())),
            None => line,
        }
    }

    /// Copies a line with this moment as its value. Parameters that say nothing about time are
    /// kept.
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
