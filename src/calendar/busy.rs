//! Which time is taken, and what is left.

use super::clock::{DAY, Instant, Wall, When};
use super::details::{Details, OwnAddresses};
use super::document::Document;
use super::value::{DateValue, Length};
use super::zone::Zone;
use super::{Occurrence, Unreadable, Window, outlook};
use time::Weekday;

pub type Span = std::ops::Range<Instant>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BusyKind {
    Firm,
    Tentative,
}

/// How an event takes time.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub busy_kind: BusyKind,
    travel: i64,
}

impl Occupancy {
    /// `None` if it leaves its time free.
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

    /// With the way there.
    pub fn span(self, occurrence: &Occurrence, zone: &Zone) -> Option<Span> {
        let travel = if matches!(occurrence.start, Some(When::At(_))) {
            self.travel
        } else {
            0
        };
        occurrence
            .span(zone)
            .map(|span| span.start.plus(-travel)..span.end)
    }
}

/// The periods of a server's VFREEBUSY (RFC 5545 §3.8.2.6).
pub fn read_free_busy(bytes: &[u8]) -> Result<Vec<(Span, BusyKind)>, Unreadable> {
    let document = Document::parse(bytes)?;
    let mut periods = Vec::new();
    let lines = document
        .calendar
        .children("VFREEBUSY")
        .flat_map(|reply| reply.all("FREEBUSY"));
    for line in lines.filter(|line| !line.parameter_is("FBTYPE", "FREE")) {
        let busy_kind = if line.parameter_is("FBTYPE", "BUSY-TENTATIVE") {
            BusyKind::Tentative
        } else {
            BusyKind::Firm
        };
        for period in line
            .value()
            .split(',')
            .filter(|period| !period.trim().is_empty())
        {
            // One that ends before it starts must not pass for free time (RFC 5545 §3.3.9).
            let span = read_period(period).filter(|span| span.start <= span.end);
            periods.push((span.ok_or(Unreadable::NotOneCalendar)?, busy_kind));
        }
    }
    Ok(periods)
}

fn read_period(period: &str) -> Option<Span> {
    let instant = |text| DateValue::parse(text).map(|stamp| Instant(stamp.wall().0));
    let (start, end) = period.split_once('/')?;
    let start = instant(start)?;
    Some(start..instant(end).or_else(|| Some(start.plus(Length::parse(end)?.nominal_seconds())))?)
}

/// Which free time is of use.
pub struct GapCriteria {
    pub seconds: i64,
    /// Seconds from midnight on the wall clock.
    pub day_start: i64,
    pub day_end: i64,
    /// Empty for every day.
    pub weekdays: Vec<Weekday>,
    pub buffer_seconds: i64,
}

/// The gaps between `busy` that suit, in order.
pub fn gaps(
    window: &Window,
    busy: impl IntoIterator<Item = Span>,
    wanted: &GapCriteria,
) -> Vec<Span> {
    let buffered =
        |span: Span| span.start.plus(-wanted.buffer_seconds)..span.end.plus(wanted.buffer_seconds);
    let mut taken: Vec<_> = busy
        .into_iter()
        .filter(|span| !span.is_empty())
        .map(buffered)
        .collect();
    taken.extend(off_hours(window, wanted));
    taken.push(window.to..Instant::MAX);
    taken.sort_by_key(|span| span.start);

    let mut gaps = Vec::new();
    let mut free_from = window.from;
    for span in taken {
        if span.start.0 - free_from.0 >= wanted.seconds {
            gaps.push(free_from..span.start);
        }
        free_from = free_from.max(span.end);
    }
    gaps
}

fn off_hours(window: &Window, wanted: &GapCriteria) -> Vec<Span> {
    let zone = &window.zone;
    let mut off = Vec::new();
    let mut off_from = Instant::MIN;
    for day in zone.wall(window.from).day_number()..=zone.wall(window.to).day_number() {
        let midnight = Wall(day * DAY);
        if wanted.weekdays.is_empty() || wanted.weekdays.contains(&midnight.date().weekday()) {
            off.push(off_from..zone.instant(midnight.plus(wanted.day_start)));
            off_from = zone.instant(midnight.plus(wanted.day_end));
        }
    }
    off.push(off_from..Instant::MAX);
    off.retain(|span| !span.is_empty());
    off
}
