//! A stored date or time, together with the form and zone that give it meaning.

use super::clock::{Wall, When};
use super::iana::Iana;
use super::line::Line;
use super::value::{Length, format_offset};
use super::zone::Zone;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Date,
    Floating,
    Utc,
    /// Seconds east of UTC, written after the time.
    Offset(i64),
    Tzid(Rc<str>),
    /// A TZID that nothing defines, read at the offset that it states, or else in the viewer's zone.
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
    pub const UTC: Self = Self {
        form: Form::Utc,
        zone: Zone::Utc,
    };

    pub fn date(viewer: &Zone) -> Self {
        Self {
            form: Form::Date,
            zone: viewer.clone(),
        }
    }

    /// How we store a time of that zone.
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

    pub fn when(&self, wall: Wall) -> When {
        if self.is_date() {
            When::Day(wall.date())
        } else {
            When::At(self.zone.instant(wall))
        }
    }

    /// In this frame, or in UTC for the second pass of a repeated hour, which a wall time cannot name.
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

    pub fn after(&self, length: Length) -> When {
        match self.frame.when(self.wall.plus_days(length.days)) {
            When::At(instant) => When::At(instant.plus(length.seconds)),
            day => day,
        }
    }

    /// The length from here to `end`: days between dates, else exact seconds.
    pub fn until(&self, end: When) -> Length {
        match self.when() {
            When::Day(_) => {
                Length::days(self.frame.zone.wall_of(end).day_number() - self.wall.day_number())
            }
            When::At(start) => Length::seconds(self.frame.zone.start_of(end).0 - start.0),
        }
    }

    pub fn is_written_like(&self, other: &Self) -> bool {
        self.wall == other.wall && self.frame.form == other.frame.form
    }

    pub fn value(&self) -> String {
        match self.frame.form {
            Form::Date => self.wall.compact_date(),
            Form::Utc => self.wall.compact() + "Z",
            Form::Offset(offset) => self.wall.compact() + &format_offset(offset, ""),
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
