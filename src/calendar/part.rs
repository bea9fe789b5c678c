//! Reads the times of one part, which is a master or an override.

use super::Kind;
use super::clock::{DAY, When};
use super::document::Component;
use super::moment::{Frame, Moment};
use super::outlook::Midnight;
use super::value::Length;
use super::zone::Zone;
use super::zone_resolver::ZoneResolver;
use std::collections::BTreeSet;

/// The property in which Apple's apps keep the time that it takes to get to an event.
pub const TRAVEL: &str = "X-APPLE-TRAVEL-DURATION";

/// Something in an entry that was read by a guess or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Flaw {
    #[error(
        "its recurrence rule cannot be read, so only its first date and its changed occurrences \
         are known"
    )]
    UnreadableRule,
    #[error("one of its dates or durations cannot be read and was left out")]
    UnreadableDate,
    #[error("it holds several entries with different UIDs, and only one is shown")]
    SeveralEntries,
    #[error(
        "its time zone is not defined, so its times are a guess, by the offset in the zone's \
         name or else by the viewer's zone"
    )]
    UnknownZone,
    #[error("its rule ends before it starts, so it has no occurrences")]
    EndsBeforeStart,
    #[error("an outdated change to an occurrence that the series no longer has is not shown")]
    OutdatedOverride,
}

impl Flaw {
    /// Whether an entry with this flaw may have occurrences that are not known.
    pub fn may_hide_time(self) -> bool {
        matches!(
            self,
            Self::UnreadableRule | Self::UnreadableDate | Self::SeveralEntries
        )
    }
}

/// The times of one part. They are kept as an anchor and a length, so that a series can repeat them
/// at any slot.
#[derive(Clone, Default)]
pub struct Part {
    /// The time that a rule counts from. It is DTSTART, or else a task's DUE.
    pub anchor: Option<Moment>,
    /// Whether the anchor is the start.
    pub has_start: bool,
    /// How long before the anchor a task starts, if it has a start and yet repeats from its due
    /// time.
    pub lead_time: Option<LeadTime>,
    /// How midnight is written, if this is an all-day event that has times in place of dates.
    pub midnight: Option<Midnight>,
    /// The length from the anchor to the end. Only a task may have none.
    pub length: Option<Length>,
    /// The frame of DTEND or DUE, if one is written.
    pub end_frame: Option<Frame>,
    /// The slot that an override replaces, as it is written.
    pub recurrence_id: Option<Moment>,
    /// Whether the override also changes all later slots (RANGE=THISANDFUTURE).
    pub governs_later_slots: bool,
    /// The number of the part's revision.
    pub sequence: u32,
}

/// The start of a task, given as its distance from the due time.
#[derive(Clone)]
pub struct LeadTime {
    /// How long before the due time the task starts, counted on the wall clock.
    pub seconds: i64,
    /// The frame in which the start is written.
    pub frame: Frame,
}

impl Part {
    /// Reads the times of a component. A time that cannot be read is left out and added to `flaws`.
    pub fn read(
        component: &Component,
        kind: Kind,
        zones: &mut ZoneResolver,
        flaws: &mut BTreeSet<Flaw>,
    ) -> Self {
        let mut moment = |name| {
            let line = component
                .line(name)
                .filter(|line| !line.value().trim().is_empty())?;
            let moment = zones.moment(line);
            if moment.is_none() {
                flaws.insert(Flaw::UnreadableDate);
            }
            moment
        };
        let can_end = kind != Kind::Journal;
        let recurrence_id = moment("RECURRENCE-ID");
        let start = moment("DTSTART");
        let end = moment(kind.end_property()).filter(|_| can_end);
        let mut duration = None;
        if can_end
            && end.is_none()
            && let Some(line) = component.line("DURATION")
        {
            duration = Length::parse(&line.value());
            if duration.is_none() {
                flaws.insert(Flaw::UnreadableDate);
            }
        }

        // An override without times of its own starts at its slot.
        let due = if kind == Kind::Task {
            end.clone()
        } else {
            None
        };
        let has_start = start.is_some() || (due.is_none() && recurrence_id.is_some());
        let anchor = start.or(due).or_else(|| recurrence_id.clone());
        let length = match &anchor {
            Some(anchor) if kind == Kind::Task => task_length(anchor, end.as_ref(), duration),
            Some(anchor) => Some(event_length(anchor, end.as_ref(), duration)),
            None => None,
        };
        // Only a task may pair a date with a time.
        let fits_the_start = |end: &Moment| {
            kind == Kind::Task
                || anchor
                    .as_ref()
                    .is_some_and(|start| start.frame.is_date() == end.frame.is_date())
        };
        Self {
            end_frame: end.filter(fits_the_start).map(|end| end.frame),
            anchor,
            has_start,
            lead_time: None,
            midnight: None,
            length,
            recurrence_id,
            governs_later_slots: component
                .line("RECURRENCE-ID")
                .is_some_and(|id| id.parameter_is("RANGE", "THISANDFUTURE")),
            sequence: component.number("SEQUENCE").unwrap_or(0),
        }
    }

    /// Turns the times of an event that is flagged as all-day into dates, if they lie on midnights.
    pub fn convert_to_dates(&mut self, viewer: &Zone) {
        let Some(start) = &self.anchor else { return };
        let end = self
            .end_from(start)
            .map(|end| start.frame.zone.wall_of(end));
        if let Some(days) = Midnight::read(start, end) {
            self.anchor = Some(Frame::date(viewer).at(days.first));
            self.length = Some(Length::days(days.count));
            self.end_frame = None;
            self.midnight = Some(days.midnight);
        }
    }

    /// Gives the same times of a task, but anchored at its due time.
    #[must_use]
    pub fn anchored_at_due(self) -> Self {
        let (Some(start), Some(frame), true) = (&self.anchor, &self.end_frame, self.has_start)
        else {
            return self;
        };
        let Some(due) = self.end_from(start).map(|due| frame.moment_at(due)) else {
            return self;
        };
        let lead_time = LeadTime {
            seconds: due.wall.0 - start.wall.0,
            frame: start.frame.clone(),
        };
        Self {
            anchor: Some(due),
            has_start: false,
            lead_time: Some(lead_time),
            length: Some(Length::default()),
            ..self
        }
    }

    /// How many seconds lie between the start and the anchor, in either direction.
    pub fn lead_seconds(&self) -> i64 {
        self.lead_time
            .as_ref()
            .map_or(0, |lead_time| lead_time.seconds.abs())
    }

    /// The start of an occurrence that this part describes and that is anchored at `anchor`.
    pub fn start_from(&self, anchor: &Moment) -> Option<Moment> {
        match &self.lead_time {
            Some(lead_time) => Some(lead_time.frame.at(anchor.wall.plus(-lead_time.seconds))),
            None => self.has_start.then(|| anchor.clone()),
        }
    }

    /// The end of an occurrence that this part describes and that is anchored at `anchor`.
    pub fn end_from(&self, anchor: &Moment) -> Option<When> {
        let length = self.length?;
        Some(match &self.end_frame {
            // Some task apps pair a start day with a due time.
            Some(frame) if frame.is_date() != anchor.frame.is_date() => {
                frame.when(anchor.wall.plus(length.seconds))
            }
            _ => anchor.after(length),
        })
    }
}

/// The length of an event or a journal. An all-day one lasts at least a day, and no length is
/// negative.
fn event_length(start: &Moment, end: Option<&Moment>, duration: Option<Length>) -> Length {
    if start.frame.is_date() {
        let seconds = end
            .map(|end| end.wall.0 - start.wall.0)
            .or(duration.map(Length::nominal_seconds))
            .unwrap_or(0);
        return Length::days(((seconds + DAY - 1) / DAY).max(1));
    }
    let length = end.map(|end| start.until(end.when())).or(duration);
    length
        .filter(|length| length.nominal_seconds() > 0)
        .unwrap_or_default()
}

/// The length from a task's anchor to its due time, if it has one.
fn task_length(anchor: &Moment, due: Option<&Moment>, duration: Option<Length>) -> Option<Length> {
    match due {
        Some(due) if due.frame.is_date() != anchor.frame.is_date() => {
            Some(Length::seconds(due.wall.0 - anchor.wall.0))
        }
        Some(due) => Some(anchor.until(due.when())),
        None => duration,
    }
}
