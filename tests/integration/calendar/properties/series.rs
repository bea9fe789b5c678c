//! Generated series with their exceptions, in every form that a start can have.

use super::pattern::{Frequency, Pattern};
use crate::calendar::entries::{BERLIN, OUTLOOK_ZONE, resource, zone};
use caldav_mcp::calendar::clock::{HOUR, Wall, When};
use caldav_mcp::calendar::edit::{Changes, Patch};
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::zone::Zone;
use proptest::prelude::*;
use proptest::sample::select;
use time::macros::date;

/// How the times of a series are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Date,
    Utc,
    Iana(&'static str),
    Floating,
    /// The times are in a zone that the entry defines, as Outlook does.
    Outlook,
}

impl Form {
    /// The forms that a tool's arguments can ask for.
    pub const SETTABLE: [Self; 4] = [
        Self::Date,
        Self::Utc,
        Self::Iana(BERLIN),
        Self::Iana("America/Santiago"),
    ];

    pub fn any() -> impl Strategy<Value = Self> {
        select([&Self::SETTABLE[..], &[Self::Floating, Self::Outlook]].concat())
    }

    fn zone(self) -> Zone {
        match self {
            Self::Utc => Zone::Utc,
            Self::Iana(name) => zone(name),
            _ => zone(BERLIN),
        }
    }

    pub fn when(self, wall: Wall) -> When {
        if self == Self::Date {
            When::Day(wall.date())
        } else {
            When::At(self.zone().instant(wall))
        }
    }

    /// Writes all that follows a property's name, for this time.
    pub fn format(self, wall: Wall) -> String {
        match self {
            Self::Date => format!(";VALUE=DATE:{}", wall.compact_date()),
            Self::Utc => format!(":{}Z", wall.compact()),
            Self::Iana(name) => format!(";TZID={name}:{}", wall.compact()),
            Self::Floating => format!(":{}", wall.compact()),
            Self::Outlook => format!(";TZID=Office:{}", wall.compact()),
        }
    }

    pub fn format_until(self, last: Wall) -> String {
        match self {
            Self::Date => last.compact_date(),
            Self::Floating => last.compact(),
            _ => self.zone().instant(last).compact(),
        }
    }

    /// The arguments that put the start at `wall`.
    pub fn start_at(self, wall: Wall) -> Changes {
        let typed = if self == Self::Date {
            TimeArgument::Date(wall.start_of_day())
        } else {
            TimeArgument::Local(wall)
        };
        let zone = matches!(self, Self::Utc | Self::Iana(_)).then(|| self.zone());
        Changes {
            start: Patch::Set(typed),
            zone,
            ..Changes::default()
        }
    }
}

/// What ends a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Never,
    Count,
    Until,
}

/// What has been done to the occurrence at one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotState {
    Plain,
    Deleted,
    Renamed,
    Moved,
}

/// A model of a series, from which both its text and its expected occurrences follow.
#[derive(Clone, Debug)]
pub struct Series {
    pub form: Form,
    pub first: Wall,
    pub pattern: Pattern,
    pub end: End,
    /// The states of the rule's first slots. If the rule ends, these are all its slots.
    pub states: Vec<SlotState>,
    /// The time of an RDATE.
    pub extra: Option<Wall>,
}

/// Generates a time of day. Some are at a clock change: Berlin skips 02:30, and Santiago skips
/// midnight.
pub fn time_of_day() -> impl Strategy<Value = i64> {
    select(vec![9 * HOUR, 0, 5 * HOUR / 2, 47 * HOUR / 2])
}

/// Generates a time around 2027 and 2028, often at a clock change or the end of a month.
pub fn wall() -> impl Strategy<Value = Wall> {
    let edges = vec![
        date!(2027 - 03 - 28),
        date!(2027 - 09 - 05),
        date!(2027 - 10 - 31),
        date!(2028 - 02 - 29),
    ];
    let day = prop_oneof![
        (0..730i64).prop_map(|days| Wall::midnight(date!(2027 - 01 - 01)).plus_days(days)),
        (select(edges), select(vec![0, -1, -2, -7, -14]))
            .prop_map(|(edge, days)| Wall::midnight(edge).plus_days(days)),
    ];
    (day, time_of_day()).prop_map(|(day, time)| day.plus(time))
}

pub fn series() -> impl Strategy<Value = Series> {
    let frequency = select(vec![
        Frequency::Daily,
        Frequency::Weekly,
        Frequency::Monthly,
        Frequency::Yearly,
    ]);
    let state = select(vec![
        SlotState::Plain,
        SlotState::Plain,
        SlotState::Deleted,
        SlotState::Renamed,
        SlotState::Moved,
    ]);
    let (end, states) = (
        select(vec![End::Never, End::Count, End::Until]),
        prop::collection::vec(state, 2..7),
    );
    let extra = prop::option::weighted(0.3, select(vec![-3, 4]));
    (
        Form::any(),
        wall(),
        (frequency, 0..2i64, prop::bool::weighted(0.3)),
        end,
        states,
        extra,
    )
        .prop_map(
            |(form, first, (frequency, skipped, names_days), end, states, extra)| {
                let (first, day) = (
                    if form == Form::Date {
                        first.start_of_day()
                    } else {
                        first
                    },
                    first.date(),
                );
                let weekdays = match frequency {
                    Frequency::Weekly if names_days => {
                        vec![(0, day.weekday()), (0, day.weekday().nth_next(2))]
                    }
                    Frequency::Monthly if names_days => {
                        vec![(day.day().div_ceil(7).into(), day.weekday())]
                    }
                    _ => Vec::new(),
                };
                let pattern = Pattern {
                    frequency,
                    skipped,
                    weekdays,
                    ..Pattern::default()
                };
                Series {
                    form,
                    first,
                    pattern,
                    end,
                    states,
                    extra: extra.map(|days| first.plus_days(days)),
                }
            },
        )
}

impl Series {
    /// The rule's first slots, one for each state.
    pub fn slots(&self) -> Vec<Wall> {
        let mut reaches = [100, 1_000, 5_000, 20_000].into_iter();
        let days = reaches.find_map(|reach| {
            let days = self
                .pattern
                .days(self.first.date(), self.first.plus_days(reach).date());
            Some(days.get(..self.states.len())?.to_vec())
        });
        days.unwrap()
            .into_iter()
            .map(|day| Wall::midnight(day).plus(self.first.time_of_day()))
            .collect()
    }

    pub fn rule(&self) -> String {
        self.pattern.text()
            + &match self.end {
                End::Never => String::new(),
                End::Count => format!(";COUNT={}", self.states.len()),
                End::Until => format!(
                    ";UNTIL={}",
                    self.form.format_until(*self.slots().last().unwrap())
                ),
            }
    }

    /// Where an occurrence with [`SlotState::Moved`] is.
    pub fn moved(slot: Wall) -> Wall {
        slot.plus_days(-1).plus(600)
    }

    /// Writes the series as a file. Each override has its number as its summary. The other lines
    /// are spelled as we never would, to show whether an edit keeps their bytes.
    pub fn ics(&self, component: &str) -> String {
        let others = "x-Odd;a=\"b;c\";D=e,,f:kept\\N  | ATTENDEE;cn=\"Jo\":MAILTO:jo@exam\r\n\tple.test | \
            BEGIN:VALARM | ACTION:AUDIO | TRIGGER:-P0DT5M | END:VALARM";
        let length = if self.form == Form::Date {
            "P2D"
        } else {
            "PT90M"
        };
        let part = |start, rest: &str| {
            format!(
                "DTSTART{} | DURATION:{length} | {rest} | {others}",
                self.form.format(start)
            )
        };
        let mut master = format!("SUMMARY:series | RRULE:{}", self.rule());
        let mut parts = vec![OUTLOOK_ZONE.to_owned()];
        for (number, (slot, state)) in self.slots().into_iter().zip(&self.states).enumerate() {
            let own = format!("SUMMARY:{number} | RECURRENCE-ID{}", self.form.format(slot));
            match state {
                SlotState::Plain => {}
                SlotState::Deleted => master += &format!(" | EXDATE{}", self.form.format(slot)),
                SlotState::Renamed => parts.push(part(slot, &own)),
                SlotState::Moved => parts.push(part(Self::moved(slot), &own)),
            }
        }
        if let Some(extra) = self.extra {
            master += &format!(" | RDATE{}", self.form.format(extra));
        }
        parts.push(part(self.first, &master));
        resource(component, &parts)
    }
}
