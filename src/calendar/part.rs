//! The times of one component: a master or an override.

use super::Kind;
use super::clock::{DAY, When};
use super::document::Component;
use super::moment::{Frame, Moment};
use super::outlook::{Midnight, all_day_flag};
use super::value::Length;
use super::zone::Zone;
use super::zone_resolver::ZoneResolver;
use std::collections::BTreeSet;

pub const TRAVEL: &str = "X-APPLE-TRAVEL-DURATION";

/// Something in an entry that was read by a guess or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Flaw {
    #[error(
        "its recurrence rule cannot be read, so only its first date and its changed occurrences are known"
    )]
    UnreadableRule,
    #[error("one of its dates or durations cannot be read and was left out")]
    UnreadableDate,
    #[error("it holds several entries with different UIDs, and only one is shown")]
    SeveralEntries,
    #[error(
        "its time zone is not defined, so its times are a guess, by the offset in the zone's name or else by the viewer's zone"
    )]
    UnknownZone,
    #[error("its rule ends before it starts, so it has no occurrences")]
    EndsBeforeStart,
    #[error("an outdated change to an occurrence that the series no longer has is not shown")]
    OutdatedOverride,
}

impl Flaw {
    pub fn may_hide_time(self) -> bool {
        matches!(
            self,
            Self::UnreadableRule | Self::UnreadableDate | Self::SeveralEntries
        )
    }
}

#[derive(Clone, Default)]
pub struct Part {
    /// What a rule counts from: DTSTART, or else a task's DUE.
    pub anchor: Option<Moment>,
    /// Whether the anchor is the start.
    pub has_start: bool,
    /// Where the start is, for a task that has one and yet repeats from its due time.
    pub lead_time: Option<LeadTime>,
    /// For an all-day event that is written with times, how it spells them.
    pub midnight: Option<Midnight>,
    /// From the anchor to the end. Only a task may have none.
    pub length: Option<Length>,
    /// That of DTEND or DUE, where one is written.
    pub end_frame: Option<Frame>,
    pub recurrence_id: Option<Moment>,
    /// RANGE=THISANDFUTURE.
    pub governs_later_slots: bool,
    pub sequence: u32,
}

/// A start that keeps its distance from a due time.
#[derive(Clone)]
pub struct LeadTime {
    /// How long before the due time the task starts, counted on the wall clock.
    pub seconds: i64,
    pub frame: Frame,
}

impl Part {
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
            zones.moment(line).or_else(|| {
                flaws.insert(Flaw::UnreadableDate);
                None
            })
        };
        let recurrence_id = moment("RECURRENCE-ID");
        let (start, end) = (
            moment("DTSTART"),
            moment(kind.end_property()).filter(|_| kind != Kind::Journal),
        );
        let duration = component
            .line("DURATION")
            .filter(|_| end.is_none() && kind != Kind::Journal)
            .and_then(|line| {
                let length = Length::parse(&line.value());
                flaws.extend(length.is_none().then_some(Flaw::UnreadableDate));
                length
            });

        let due = end.clone().filter(|_| kind == Kind::Task);
        let has_start = start.is_some() || (due.is_none() && recurrence_id.is_some());
        let anchor = start.or(due).or_else(|| recurrence_id.clone());
        let length = anchor.as_ref().and_then(|anchor| match (kind, &end) {
            (Kind::Task, Some(due)) if due.frame.is_date() != anchor.frame.is_date() => {
                Some(Length::seconds(due.wall.0 - anchor.wall.0))
            }
            (Kind::Task, _) => end
                .as_ref()
                .map(|due| anchor.until(due.when()))
                .or(duration),
            _ => Some(event_length(anchor, end.as_ref(), duration)),
        });
        let fits = |end: &Moment| {
            kind == Kind::Task
                || anchor
                    .as_ref()
                    .is_some_and(|start| start.frame.is_date() == end.frame.is_date())
        };
        Self {
            end_frame: end.filter(fits).map(|end| end.frame),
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

    /// Reads an event's times as dates, if Outlook's flag and the times agree that it lasts all day.
    /// `default` counts where the component has no flag.
    pub fn apply_all_day_flag(&mut self, component: &Component, default: bool, viewer: &Zone) {
        let Some(start) = self
            .anchor
            .as_ref()
            .filter(|_| all_day_flag(component).unwrap_or(default))
        else {
            return;
        };
        let end = self
            .end_from(start)
            .map(|end| start.frame.zone.wall_of(end));
        if let Some((midnight, day, days)) = Midnight::read(start, end) {
            self.anchor = Some(Frame::date(viewer).at(day));
            (self.length, self.end_frame, self.midnight) =
                (Some(Length::days(days)), None, Some(midnight));
        }
    }

    /// The same times of a task, anchored at its due time.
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

    /// How far the start may lie from the anchor.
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
