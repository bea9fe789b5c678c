//! Writes the alarms that a tool is given.

use super::{Refusal, refuse};
use crate::calendar::clock::Instant;
use crate::calendar::details::{Details, TextField, is_alarm, is_simple_alarm, means_the_same};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::value::{DateValue, Length};
use crate::calendar::zone::Zone;

/// An alarm to add to an entry.
#[derive(Clone)]
pub struct NewAlarm {
    trigger: Trigger,
    description: Option<String>,
}

/// When an alarm rings.
#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    /// It rings this long after the start, or before it if the length is negative.
    Relative(Length),
    Absolute(Instant),
}

impl NewAlarm {
    /// Reads a trigger that is a duration or a time, which is read in `zone`. Returns `None` if it
    /// is neither.
    pub fn new(
        trigger: &str,
        description: Option<String>,
        now: Instant,
        zone: &Zone,
    ) -> Option<Self> {
        let trigger = match Length::parse_typed(trigger) {
            Some(length) => Trigger::Relative(length),
            None => Trigger::Absolute(TimeArgument::parse_at(trigger, now, zone)?.instant(zone)),
        };
        Some(Self {
            trigger,
            description,
        })
    }

    /// How long after the start the alarm rings, which is negative for before. Returns `None` if it
    /// is set for a fixed time.
    pub fn delay(&self) -> Option<Length> {
        if let Trigger::Relative(length) = self.trigger {
            Some(length)
        } else {
            None
        }
    }

    /// The time that the alarm is set for, unless it counts from the entry's start.
    pub(super) fn fixed_time(&self) -> Option<Instant> {
        match self.trigger {
            Trigger::Absolute(instant) => Some(instant),
            Trigger::Relative(_) => None,
        }
    }

    /// The same alarm, ringing that long after the start.
    #[must_use]
    pub(super) fn with_delay(&self, delay: Length) -> Self {
        Self {
            trigger: Trigger::Relative(delay),
            ..self.clone()
        }
    }

    /// Whether the part has an alarm that this one would double. One that sends an e-mail does not
    /// count, and nor does one that counts from the other end of the entry.
    pub(super) fn is_in(&self, part: &Component) -> bool {
        let counts_from_end = part.line("DTSTART").is_none();
        part.components().any(|alarm| {
            let is_from_end = alarm
                .line("TRIGGER")
                .is_some_and(|line| line.parameter_is("RELATED", "END"));
            let has_same_edge = self.delay().is_none() || counts_from_end || !is_from_end;
            is_alarm(alarm)
                && !alarm.says("ACTION", "EMAIL")
                && has_same_edge
                && self.says_the_same_as(alarm)
        })
    }

    /// Whether a stored alarm already is what this one asks for.
    pub(super) fn is_met_by(&self, alarm: &Component) -> bool {
        is_simple_alarm(alarm) && self.says_the_same_as(alarm)
    }

    /// Whether a stored alarm has this one's trigger, and its description if it has one.
    fn says_the_same_as(&self, alarm: &Component) -> bool {
        let trigger = alarm.line("TRIGGER").map(Line::text).unwrap_or_default();
        let same_trigger = match self.trigger {
            Trigger::Relative(length) => Length::parse(&trigger)
                .is_some_and(|stored| stored.nominal_seconds() == length.nominal_seconds()),
            Trigger::Absolute(instant) => {
                DateValue::parse(&trigger) == Some(DateValue::Utc(instant.utc()))
            }
        };
        let stored = Details::of(alarm)
            .text(TextField::Description)
            .unwrap_or_default();
        same_trigger
            && self
                .description
                .as_ref()
                .is_none_or(|text| means_the_same(&stored, text))
    }

    /// Builds the VALARM for the part `owner`.
    fn component(&self, owner: &Component) -> Result<Component, Refusal> {
        let trigger = match self.trigger {
            Trigger::Absolute(instant) => {
                Line::new("TRIGGER", &instant.compact()).with_parameter("VALUE", Some("DATE-TIME"))
            }
            Trigger::Relative(length) => {
                // RFC 5545 §3.8.6.3: a trigger counts from DTSTART unless it says END.
                let related = match (owner.line("DTSTART"), owner.line("DUE")) {
                    (Some(_), _) => None,
                    (None, Some(_)) => Some("END"),
                    (None, None) => {
                        return refuse(
                            "An alarm such as -PT15M needs a `due` or `start` to count from. \
                             Give one, or make the trigger a date and time.",
                        );
                    }
                };
                Line::new("TRIGGER", &length.to_string()).with_parameter("RELATED", related)
            }
        };
        let description = Line::with_text(
            "DESCRIPTION",
            self.description.as_deref().unwrap_or("Reminder"),
        );
        Ok(Component::new(
            "VALARM",
            [Line::new("ACTION", "DISPLAY"), trigger, description],
        ))
    }
}

/// Replaces a part's simple alarms by those that are `wanted`. One that is already there keeps its
/// bytes.
pub(super) fn replace_alarms(part: &mut Component, wanted: &[NewAlarm]) -> Result<(), Refusal> {
    let mut missing = wanted.to_vec();
    part.remove_children(
        |alarm| match missing.iter().position(|new| new.is_met_by(alarm)) {
            Some(index) => {
                missing.remove(index);
                false
            }
            None => is_simple_alarm(alarm),
        },
    );
    for alarm in missing {
        part.push_child(alarm.component(part)?);
    }
    Ok(())
}

/// Adds those of the `wanted` alarms that a part does not have yet.
pub(super) fn add_alarms(part: &mut Component, wanted: &[NewAlarm]) -> Result<(), Refusal> {
    for alarm in wanted {
        if !alarm.is_in(part) {
            part.push_child(alarm.component(part)?);
        }
    }
    Ok(())
}
