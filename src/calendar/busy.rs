//! Works out which time is busy, and finds the free gaps in between.

use super::clock::{DAY, Instant, Wall, When};
use super::details::{Details, OwnAddresses};
use super::document::Document;
use super::line::Line;
use super::value::{DateValue, Length};
use super::zone::Zone;
use super::{Occurrence, Unreadable, Window, outlook};
use time::Weekday;

/// A stretch of time that includes its start and excludes its end.
pub type Span = std::ops::Range<Instant>;

/// Whether busy time is certainly taken, or only provisionally.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BusyKind {
    Firm,
    Tentative,
}

/// How an event takes up the user's time.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub busy_kind: BusyKind,
    /// The seconds before the start that it takes to get there.
    travel: i64,
}

impl Occupancy {
    /// Reads how the event takes up time. Returns `None` if it leaves its time free.
    pub fn of(event: Details, own: &OwnAddresses) -> Option<Self> {
        if event.is_cancelled()
            || event.transparent() == Some(true)
            || event.is_not_attended_by(own)
        {
            return None;
        }
        let is_tentative = event.part.says("STATUS", "TENTATIVE")
            || event.has_replied(own, "TENTATIVE")
            || (outlook::is_shown_as_tentative(event.part) && !event.has_replied(own, "ACCEPTED"));
        Some(Self {
            busy_kind: if is_tentative {
                BusyKind::Tentative
            } else {
                BusyKind::Firm
            },
            travel: event.travel().unwrap_or(0),
        })
    }

    /// The time that an occurrence takes up, including the journey to it.
    pub fn span(self, occurrence: &Occurrence, zone: &Zone) -> Option<Span> {
        let span = occurrence.span(zone)?;
        let has_time_of_day = matches!(occurrence.start, Some(When::At(_)));
        let travel = if has_time_of_day { self.travel } else { 0 };
        Some(span.start.plus(-travel)..span.end)
    }
}

/// Reads the busy periods in a VFREEBUSY, which is a server's answer to a free-busy query (RFC 5545
/// §3.8.2.6).
pub fn read_free_busy(bytes: &[u8]) -> Result<Vec<(Span, BusyKind)>, Unreadable> {
    let document = Document::parse(bytes)?;
    let mut periods = Vec::new();
    let lines = document
        .calendar
        .children("VFREEBUSY")
        .flat_map(|reply| reply.all("FREEBUSY"));
    for line in lines {
        for period in periods_on(line, &line.value()) {
            periods.push(period.ok_or(Unreadable::NotOneCalendar)?);
        }
    }
    Ok(periods)
}

/// Reads the busy periods in the `value` of a FREEBUSY line. One that cannot be read is `None`.
pub(super) fn periods_on(
    line: &Line,
    value: &str,
) -> impl Iterator<Item = Option<(Span, BusyKind)>> {
    let is_busy = !line.parameter_is("FBTYPE", "FREE");
    let busy_kind = if line.parameter_is("FBTYPE", "BUSY-TENTATIVE") {
        BusyKind::Tentative
    } else {
        BusyKind::Firm
    };
    let periods = value
        .split(',')
        .filter(move |period| is_busy && !period.trim().is_empty());
    periods.map(move |period| {
        // A period that ends before it starts must not pass for free time (RFC 5545 §3.3.9).
        let span = read_period(period).filter(|span| span.start <= span.end)?;
        Some((span, busy_kind))
    })
}

/// Reads a period in UTC, which is written as `START/END` or `START/DURATION`.
fn read_period(period: &str) -> Option<Span> {
    let (start, end) = period.split_once('/')?;
    let start = DateValue::parse(start)?.as_utc();
    let end = match DateValue::parse(end) {
        Some(end) => end.as_utc(),
        None => start.plus(Length::parse(end)?.nominal_seconds()),
    };
    Some(start..end)
}

/// What a free gap must be like to be worth offering.
pub struct GapCriteria {
    /// The least length of a gap.
    pub seconds: i64,
    /// When the usable part of a day begins, in seconds from midnight on the wall clock.
    pub day_start: i64,
    /// When the usable part of a day ends, counted in the same way.
    pub day_end: i64,
    /// The usable days. An empty list allows every day.
    pub weekdays: Vec<Weekday>,
    /// The time to keep free before and after each busy span.
    pub buffer_seconds: i64,
}

/// Finds the gaps between the `busy` spans that meet the criteria, in order.
pub fn gaps(
    window: &Window,
    busy: impl IntoIterator<Item = Span>,
    criteria: &GapCriteria,
) -> Vec<Span> {
    let buffered = |span: Span| {
        span.start.plus(-criteria.buffer_seconds)..span.end.plus(criteria.buffer_seconds)
    };
    let mut taken: Vec<_> = busy
        .into_iter()
        .filter(|span| !span.is_empty())
        .map(buffered)
        .collect();
    taken.extend(off_hours(window, criteria));
    taken.push(window.to..Instant::MAX);
    taken.sort_by_key(|span| span.start);

    let mut gaps = Vec::new();
    let mut free_from = window.from;
    for span in taken {
        if span.start.0 - free_from.0 >= criteria.seconds {
            gaps.push(free_from..span.start);
        }
        free_from = free_from.max(span.end);
    }
    gaps
}

/// The time in and around the window that lies outside the usable hours and days.
fn off_hours(window: &Window, criteria: &GapCriteria) -> Vec<Span> {
    let zone = &window.zone;
    let mut off = Vec::new();
    let mut off_from = Instant::MIN;
    for day in zone.wall(window.from).day_number()..=zone.wall(window.to).day_number() {
        let midnight = Wall(day * DAY);
        if criteria.weekdays.is_empty() || criteria.weekdays.contains(&midnight.date().weekday()) {
            off.push(off_from..zone.instant(midnight.plus(criteria.day_start)));
            off_from = zone.instant(midnight.plus(criteria.day_end));
        }
    }
    off.push(off_from..Instant::MAX);
    off.retain(|span| !span.is_empty());
    off
}
