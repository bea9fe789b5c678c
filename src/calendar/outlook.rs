//! Reads the properties of their own by which Outlook and Exchange say whether an event takes time,
//! and whether it lasts all day.

use super::clock::{DAY, HOUR, MINUTE, Wall};
use super::document::Component;
use super::line::Line;
use super::moment::{Form, Frame, Moment};
use super::value::DateValue;

/// This property says how the holder of a copy shows the time, such as FREE or TENTATIVE.
pub const BUSY_STATUS: &str = "X-MICROSOFT-CDO-BUSYSTATUS";
/// This property says how the organiser wants the attendees to show the time once they accept.
const INTENDED_STATUS: &str = "X-MICROSOFT-CDO-INTENDEDSTATUS";
/// The properties that mark an all-day event: Outlook's, then those of Outlook.com and Funambol.
pub const ALL_DAY_FLAGS: [&str; 3] = [
    "X-MICROSOFT-CDO-ALLDAYEVENT",
    "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT",
    "X-FUNAMBOL-ALLDAY",
];

/// Whether the line of that name leaves the time free, if there is one with a known value. Somebody
/// who works elsewhere can still be booked.
fn leaves_time_free(part: &Component, name: &str) -> Option<bool> {
    let says_any = |values: &[&str]| values.iter().any(|value| part.says(name, value));
    if says_any(&["FREE", "WORKINGELSEWHERE"]) {
        return Some(true);
    }
    says_any(&["BUSY", "OOF", "TENTATIVE"]).then_some(false)
}

/// Whether Outlook shows the time as free, if the event says how Outlook shows it. That decides
/// over `TRANSP`, which need not agree: Exchange writes `TRANSP:OPAQUE` for a free event too.
pub fn is_shown_as_free(part: &Component) -> Option<bool> {
    leaves_time_free(part, BUSY_STATUS)
}

pub fn is_shown_as_tentative(part: &Component) -> bool {
    part.says(BUSY_STATUS, "TENTATIVE")
}

/// Makes an event that Outlook shows as tentative a firm one. Without the line, `TRANSP` could leave
/// its time free.
pub fn show_as_busy(part: &mut Component) {
    part.set(Line::new(BUSY_STATUS, "BUSY"));
}

/// Stops Outlook from showing an accepted meeting as free, unless the organiser meant it to stay
/// free.
pub fn claim_time(part: &mut Component) {
    let is_meant_to_be_free = leaves_time_free(part, INTENDED_STATUS) == Some(true);
    if is_shown_as_free(part) == Some(true) && !is_meant_to_be_free {
        part.remove(BUSY_STATUS);
    }
}

/// Whether a vendor's flag says that the event lasts all day. It is `None` if there is no such
/// flag.
pub fn all_day_flag(part: &Component) -> Option<bool> {
    let flag = ALL_DAY_FLAGS.iter().find_map(|name| part.line(name))?;
    Some(flag.value_is("TRUE") || flag.value_is("1"))
}

/// How the start of a day is written in an all-day event that has times in place of dates.
#[derive(Clone)]
pub struct Midnight {
    frame: Frame,
    /// The distance from the start of the day to the time as written. It is not zero where a local
    /// midnight is given in UTC.
    seconds: i64,
}

/// The whole days that an event's times stand for.
pub struct WholeDays {
    pub midnight: Midnight,
    pub first: Wall,
    pub count: i64,
}

impl Midnight {
    /// Reads a start and an end as whole days, if they lie on midnights. Other apps leave the
    /// all-day flag in place when they give an event a time of day, so the flag alone is not
    /// enough.
    pub fn read(start: &Moment, end: Option<Wall>) -> Option<WholeDays> {
        let is_in_utc = start.frame.form == Form::Utc
            || start.frame.iana().is_some_and(|zone| zone.name() == "UTC");
        let day = if is_in_utc {
            DateValue::Utc(start.wall).meant_day()
        } else {
            start.wall.start_of_day()
        };
        let seconds = start.wall.0 - day.0;
        let length = end.map_or(0, |end| end.0 - start.wall.0);
        let days = (length + DAY / 2) / DAY;
        // Some programs end a day at 23:59, and in UTC a day with a clock change is an hour longer
        // or shorter.
        let tolerance = if is_in_utc { HOUR + MINUTE } else { MINUTE };
        let starts_a_day = seconds == 0 || (is_in_utc && days > 0 && seconds % (15 * MINUTE) == 0);
        let ends_a_day = length == 0 || (days > 0 && (length - days * DAY).abs() <= tolerance);
        (!start.frame.is_date() && starts_a_day && ends_a_day).then(|| WholeDays {
            midnight: Self {
                frame: start.frame.clone(),
                seconds,
            },
            first: day,
            count: days.max(1),
        })
    }

    /// Writes the start of a day in this way.
    pub fn of(&self, day: Wall) -> Moment {
        self.frame.at(day.plus(self.seconds))
    }

    /// Replaces an UNTIL in UTC by the date that it means in the series' zone, where
    /// [`DateValue::meant_day`] would guess another.
    pub fn corrected_until(&self, until: DateValue) -> DateValue {
        let DateValue::Utc(_) = until else {
            return until;
        };
        let day = self
            .frame
            .zone
            .wall_of(Frame::UTC.when(until.wall()))
            .start_of_day();
        let knows_its_zone =
            self.seconds == 0 && matches!(self.frame.form, Form::Tzid(_) | Form::Offset(_));
        if knows_its_zone && day != until.meant_day() {
            DateValue::Date(day)
        } else {
            until
        }
    }
}
