//! The stretch of time that an entry stays within, so that a window can pass it over without expanding it.

use super::clock::{DAY, Instant, Wall};
use super::document::{Component, Document};
use super::line::Line;
use super::rule::Rule;
use super::schedule::items;
use super::value::{DateValue, Length};
use super::{Kind, Schedule, Window};

/// Wall times stand in for instants. The zones of the entry, the viewer and the window may each be a day off UTC,
/// and a task that is due on a date lasts through it.
const MARGIN: i64 = 4 * DAY;

#[derive(Clone, Copy)]
pub struct Extent {
    earliest: Instant,
    latest: Instant,
}

impl Extent {
    pub const ALWAYS: Self = Self {
        earliest: Instant(i64::MIN),
        latest: Instant(i64::MAX),
    };

    pub fn to_seconds(self) -> [i64; 2] {
        [self.earliest.0, self.latest.0]
    }

    pub fn from_seconds([earliest, latest]: [i64; 2]) -> Self {
        Self {
            earliest: Instant(earliest),
            latest: Instant(latest),
        }
    }

    /// If not, the entry has no occurrence in the window, and there is nothing to say about it.
    pub fn touches(self, window: &Window) -> bool {
        self.overlaps(&(window.from..window.to))
    }

    pub fn overlaps(self, span: &std::ops::Range<Instant>) -> bool {
        self.earliest < span.end && span.start <= self.latest
    }

    /// Never too narrow. Unlimited for an entry without a date, which an answer may have to name.
    pub fn of(document: &Document, schedule: Option<&Schedule>) -> Self {
        match schedule {
            Some(schedule) if schedule.has_this_and_future() => Self::ALWAYS,
            Some(schedule) if schedule.flaws.is_empty() => Self::of_schedule(schedule),
            // A flawed entry is shown where it was read to be, and warned of wherever else its lines may mean.
            _ => {
                let parts = document
                    .calendar
                    .components()
                    .filter_map(|part| Some((part, part.kind()?)));
                let meant = parts.map(|(part, kind)| {
                    Self::of_readable_lines(part, kind).unwrap_or(Self::ALWAYS)
                });
                meant
                    .chain(schedule.map(Self::of_schedule))
                    .reduce(Self::union)
                    .unwrap_or(Self::ALWAYS)
            }
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            earliest: self.earliest.min(other.earliest),
            latest: self.latest.max(other.latest),
        }
    }

    fn of_schedule(schedule: &Schedule) -> Self {
        let Schedule {
            parts,
            rules,
            extra_slots,
            ..
        } = schedule;
        if parts.iter().any(|part| part.anchor.is_none()) {
            return Self::ALWAYS;
        }
        let written = parts
            .iter()
            .filter_map(|part| Some(part.anchor.as_ref()?.wall));
        let ruled = schedule
            .anchor()
            .into_iter()
            .flat_map(|first| rules.iter().map(|rule| rule.upper_bound(first.wall)));
        let lengths = parts
            .iter()
            .map(|part| part.length)
            .chain(extra_slots.iter().map(|slot| slot.length));
        let longest = lengths
            .flatten()
            .map(|length| length.nominal_seconds())
            .max()
            .unwrap_or(0);
        let extent = Self::around(
            written
                .chain(ruled)
                .chain(extra_slots.iter().map(|slot| slot.wall)),
            longest,
        );
        let lead_time = parts
            .iter()
            .map(|part| part.lead_seconds())
            .max()
            .unwrap_or(0);
        Self {
            earliest: extent.earliest.plus(-lead_time),
            latest: extent.latest.plus(lead_time),
        }
    }

    /// As far as the lines that can be read let a flawed component reach. `None` if they set no bound.
    fn of_readable_lines(part: &Component, kind: Kind) -> Option<Self> {
        let wall = |text: &str| DateValue::parse(text).map(DateValue::wall);
        let [start, end] =
            ["DTSTART", kind.end_property()].map(|name| wall(&part.line(name)?.value()));
        let first = start.or(end)?;
        let mut walls = vec![first];
        for line in part.all("RRULE").map(Line::value) {
            let until = || {
                line.to_ascii_uppercase()
                    .split(';')
                    .find_map(|part| wall(part.strip_prefix("UNTIL=")?))
            };
            walls.push(
                Rule::parse(&line)
                    .ok()
                    .map(|rule| rule.upper_bound(first))
                    .or_else(until)?,
            );
        }
        for line in part.all("RDATE").map(Line::value) {
            walls.extend(items(&line).map(wall).collect::<Option<Vec<_>>>()?);
        }
        let duration = part
            .line("DURATION")
            .and_then(|line| Length::parse(&line.value()))
            .map(Length::nominal_seconds);
        let extent = Self::around(
            walls.into_iter(),
            end.map(|end| end.0 - first.0).max(duration).unwrap_or(0),
        );
        Some(Self {
            earliest: if start.is_some() {
                extent.earliest
            } else {
                Self::ALWAYS.earliest
            },
            ..extent
        })
    }

    fn around(starts: impl Iterator<Item = Wall>, longest: i64) -> Self {
        let (first, last) = starts.fold((Wall::MAX, Wall::MIN), |(first, last), wall| {
            (first.min(wall), last.max(wall))
        });
        Self {
            earliest: Instant(first.0).plus(-MARGIN),
            latest: Instant(last.0).plus(longest.max(0)).plus(MARGIN),
        }
    }
}
