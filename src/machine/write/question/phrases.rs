//! The words for times, calendars and entries, of which the sentences of a question are made.

use super::style::{Position, Style};
use super::subject::{Extent, Subject, Times};
use crate::calendar::Kind;
use crate::calendar::clock::{Wall, When};
use crate::machine::present::counted;

/// Words things in one style, for one position.
#[derive(Clone, Copy)]
pub struct Phrases<'a> {
    pub style: Style<'a>,
    pub position: Position<'a>,
}

impl Phrases<'_> {
    /// A date, or a time on the user's clock, without the zone.
    pub fn moment(self, when: When) -> String {
        self.style.viewer.readable(when)
    }

    /// The user's zone, to follow a time, unless a heading has named it.
    fn zone_after(self, when: When) -> String {
        match (when, self.position) {
            (When::At(_), Position::Alone) => format!(" {}", self.style.viewer.name()),
            _ => String::new(),
        }
    }

    /// Words times as in "Mon 2027-01-04 09:00-10:00 Europe/Berlin".
    pub fn times(self, times: Times) -> String {
        let Some(first) = times.start.or(times.end) else {
            return "no date".to_owned();
        };
        let until = match (times.start, times.end) {
            (Some(When::At(start)), Some(When::At(end))) if end > start => {
                let (start, end) = (self.style.viewer.wall(start), self.style.viewer.wall(end));
                if start.day_number() == end.day_number() {
                    format!("-{}", end.hour_and_minute())
                } else {
                    format!(" to {}", end.readable())
                }
            }
            (Some(When::Day(start)), Some(When::Day(end))) if (end - start).whole_days() > 1 => {
                format!(" to {}", Wall::midnight(end).plus_days(-1).readable_date())
            }
            _ => String::new(),
        };
        format!("{}{until}{}", self.moment(first), self.zone_after(first))
    }

    /// Words a subject as in "the event (Mon 2027-01-04 09:00-10:00) in calendar /alice/work/".
    /// `article` begins the words for a series.
    pub fn subject(self, subject: &Subject, article: &str) -> String {
        let noun = match subject.kind {
            Kind::Journal => "journal entry",
            kind => kind.noun(),
        };
        let Times { start, end } = subject.times;
        let due = end.filter(|_| subject.kind == Kind::Task);
        let time = match (due, subject.created) {
            (Some(due), _) => {
                let from = match start {
                    Some(start) if start != due => format!("from {}, ", self.moment(start)),
                    _ => String::new(),
                };
                format!("{from}due {}{}", self.moment(due), self.zone_after(due))
            }
            (None, Some(created)) if start.or(end).is_none() => {
                format!("no date, created {}", self.moment(When::At(created)))
            }
            _ => self.times(subject.times),
        };
        let first = if due.is_some() { "first" } else { "first on" };
        let mut words = match subject.extent {
            Extent::Single => format!("the {noun} ({time})"),
            Extent::Occurrence => format!("one occurrence ({time}) of a repeating {noun}"),
            Extent::Series { size } => {
                format!(
                    "{article} {noun} series ({}, {first} {time})",
                    occurrences(size)
                )
            }
        };
        if subject.attendees > 0 {
            words += &format!(" with {}", counted(subject.attendees, "attendee"));
        }
        if !matches!(
            self.position,
            Position::InList {
                only_calendar: Some(_)
            }
        ) {
            words += &format!(" in calendar {}", subject.calendar.id());
        }
        words
    }

    /// Says whether a change that loses nothing can be undone.
    pub fn undoability(self, may_notify: bool) -> &'static str {
        if !self.style.has_history {
            "This cannot be undone."
        } else if may_notify {
            "It can be undone for 30 days, but notices cannot be recalled."
        } else {
            "It can be undone for 30 days."
        }
    }
}

/// Words the size of a series.
pub fn occurrences(size: Option<usize>) -> String {
    match size {
        Some(count) => counted(count, "occurrence"),
        None => "no known end".to_owned(),
    }
}
