//! The span of time that an entry stays within. A listing skips an entry whose extent misses its
//! window, without expanding it.

use super::clock::{DAY, Instant, Wall};
use super::document::{Component, Document};
use super::line::Line;
use super::rule::Rule;
use super::schedule::items;
use super::value::{DateValue, Length};
use super::{Kind, Schedule, Window};

/// The seconds that are added at both ends, because an extent is computed from wall times and not
/// instants. The zones of the entry, the viewer and the window may each be a day off UTC, and a
/// task that is due on a date lasts through that day.
const MARGIN: i64 = 4 * DAY;

/// A span of time outside which an entry has no occurrence.
#[derive(Clone, Copy)]
pub struct Extent {
    earliest: Instant,
    latest: Instant,
}

impl Extent {
    /// The extent without limits.
    pub const ALWAYS: Self = Self {
        earliest: Instant(i64::MIN),
        latest: Instant(i64::MAX),
    };

    /// The two ends as seconds since 1970, which is how the cache stores them.
    pub fn to_seconds(self) -> [i64; 2] {
        [self.earliest.0, self.latest.0]
    }

    pub fn from_seconds([earliest, latest]: [i64; 2]) -> Self {
        Self {
            earliest: Instant(earliest),
            latest: Instant(latest),
        }
    }

    /// About when the entry begins and when it ends, as far as it does.
    pub fn written_ends(self) -> (Option<Wall>, Option<Wall>) {
        let (earliest, latest) = (self.earliest.0, self.latest.0);
        (
            (earliest > Wall::MIN.0).then(|| Wall(earliest + MARGIN)),
            (latest < Wall::MAX.0).then(|| Wall(latest - MARGIN)),
        )
    }

    /// Whether the entry may matter to the window. If not, it has no occurrence there and needs no
    /// warning.
    pub fn touches(self, window: &Window) -> bool {
        self.overlaps(&(window.from..window.to))
    }

    pub fn overlaps(self, span: &std::ops::Range<Instant>) -> bool {
        self.earliest < span.end && span.start <= self.latest
    }

    /// Finds an entry's extent, which may be too wide but is never too narrow. An entry without a
    /// date gets an unlimited one, because any answer may have to name it. `schedule` is `None` if
    /// the times could not be read.
    pub fn of(document: &Document, schedule: Option<&Schedule>) -> Self {
        match schedule {
            Some(schedule) if schedule.has_this_and_future() => Self::ALWAYS,
            Some(schedule) if schedule.flaws.is_empty() => Self::of_schedule(schedule),
            // A flawed entry is shown where it was read to be, and warned of wherever else its
            // lines may mean.
            _ => {
                let parts = document
                    .calendar
                    .components()
                    .filter_map(|part| Some((part, part.kind()?)));
                let possible = parts.map(|(part, kind)| {
                    Self::of_readable_lines(part, kind).unwrap_or(Self::ALWAYS)
                });
                possible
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

    /// The extent of the times as they were read.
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

    /// Estimates how far a flawed component may reach, from those of its lines that can be read.
    /// Returns `None` if they set no bound.
    fn of_readable_lines(part: &Component, kind: Kind) -> Option<Self> {
        let wall = |text: &str| DateValue::parse(text).map(DateValue::wall);
        let [start, end] =
            ["DTSTART", kind.end_property()].map(|name| wall(&part.line(name)?.value()));
        let first = start.or(end)?;
        let mut walls = vec![first];
        for rule in part.all("RRULE").map(Line::value) {
            walls.push(match Rule::parse(&rule) {
                Ok(rule) => rule.upper_bound(first),
                // The UNTIL of a broken rule may still be readable.
                Err(_) => rule
                    .to_ascii_uppercase()
                    .split(';')
                    .find_map(|part| wall(part.strip_prefix("UNTIL=")?))?,
            });
        }
        for line in part.all("RDATE").map(Line::value) {
            walls.extend(items(&line).map(wall).collect::<Option<Vec<_>>>()?);
        }
        let duration = part
            .line("DURATION")
            .and_then(|line| Length::parse(&line.value()))
            .map(Length::nominal_seconds);
        let until_end = end.map(|end| end.0 - first.0);
        let extent = Self::around(walls.into_iter(), until_end.max(duration).unwrap_or(0));
        // Without a readable start, the entry may begin at any time before its end.
        Some(Self {
            earliest: if start.is_some() {
                extent.earliest
            } else {
                Self::ALWAYS.earliest
            },
            ..extent
        })
    }

    /// The extent of occurrences that begin at `starts` and last up to `longest` seconds.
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
