//! Writes a VTIMEZONE for an IANA zone. RFC 5545 requires one for each TZID, since a reader may
//! have no zone database.

use super::clock::{DAY, Instant, Wall};
use super::document::Component;
use super::iana::{Iana, Transition};
use super::line::Line;
use super::rule::weekday_code;
use super::value::format_offset;

/// The start of 2060. A pattern of clock changes that still holds then is taken to hold for good.
const HORIZON: Instant = Instant(2_840_140_800);
const YEAR: i64 = 366 * DAY;

impl Transition {
    /// The time of the change, on the clock as it stood before it.
    fn onset(self) -> Wall {
        self.at.utc().plus(self.from)
    }

    /// Whether this repeats the `earlier` change a year later, in the same month, on the same
    /// weekday and at the same time.
    fn comes_a_year_after(self, earlier: Self) -> bool {
        let pattern = |change: Self, years| {
            let (onset, date) = (change.onset(), change.onset().date());
            (
                change.from,
                change.to,
                onset.time_of_day(),
                date.weekday(),
                date.month(),
                date.year() + years,
            )
        };
        pattern(self, 0) == pattern(earlier, 1)
    }
}

/// Builds a VTIMEZONE that defines the zone from a year before `earliest` on.
pub fn describe(zone: Iana, earliest: Wall) -> Component {
    let begin = Instant(earliest.start_of_day().0)
        .plus(-YEAR)
        .max(Instant::MIN.plus(DAY));
    let end = begin
        .plus(30 * YEAR)
        .clamp(HORIZON, Instant::MAX.plus(-DAY));
    // A run is a list of changes that one yearly rule can give.
    let mut runs: Vec<Vec<Transition>> = Vec::new();
    for change in zone.rules().transitions(begin..end) {
        let continues = |run: &&mut Vec<Transition>| {
            run.last()
                .is_some_and(|&last| change.comes_a_year_after(last))
                && day_pattern(&[run.as_slice(), &[change]].concat()).is_some()
        };
        match runs.iter_mut().find(continues) {
            Some(run) => run.push(change),
            None => runs.push(vec![change]),
        }
    }

    let mut vtimezone = Component::new("VTIMEZONE", [Line::new("TZID", zone.name())]);
    let offset = zone.offset_at(begin);
    // Without this, some readers have no offset for the time before the first change.
    if runs.first().is_none_or(|run| run[0].onset() > earliest) {
        vtimezone.push_child(observance(Transition {
            at: begin,
            from: offset,
            to: offset,
        }));
    }
    for run in runs {
        let mut child = observance(run[0]);
        if let ([first, .., last], Some(days)) = (run.as_slice(), day_pattern(&run)) {
            let month = u8::from(first.onset().date().month());
            let has_ended = last.at.plus(YEAR + 7 * DAY) < end;
            let until = if has_ended {
                format!(";UNTIL={}", last.at.compact())
            } else {
                String::new()
            };
            child.add(Line::new(
                "RRULE",
                &format!("FREQ=YEARLY;BYMONTH={month};{days}{until}"),
            ));
        }
        vtimezone.push_child(child);
    }
    vtimezone
}

/// Finds the BY parts of a rule that give the day of every change in the run, if there are any.
fn day_pattern(run: &[Transition]) -> Option<String> {
    let dates = || run.iter().map(|change| change.onset().date());
    let weekday = weekday_code(dates().next()?.weekday());
    let (low, high) = (
        dates().map(|date| date.day()).min()?,
        dates().map(|date| date.day()).max()?,
    );
    if dates().all(|date| date.day() + 7 > date.month().length(date.year())) {
        Some(format!("BYDAY=-1{weekday}"))
    } else if low.div_ceil(7) == high.div_ceil(7) {
        Some(format!("BYDAY={}{weekday}", low.div_ceil(7)))
    } else {
        let days: Vec<_> = (low..=(low + 6).min(31))
            .map(|day| day.to_string())
            .collect();
        (high - low < 7).then(|| format!("BYDAY={weekday};BYMONTHDAY={}", days.join(",")))
    }
}

/// Builds the STANDARD or DAYLIGHT component for one change.
fn observance(change: Transition) -> Component {
    Component::new(
        if change.to > change.from {
            "DAYLIGHT"
        } else {
            "STANDARD"
        },
        [
            Line::new("DTSTART", &change.onset().compact()),
            Line::new("TZOFFSETFROM", &format_offset(change.from, "")),
            Line::new("TZOFFSETTO", &format_offset(change.to, "")),
        ],
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::observance::Observances;
    use crate::calendar::zone::Offsets;

    #[test]
    fn what_we_write_gives_the_offsets_of_the_database() {
        let names = "Europe/Berlin Europe/Dublin America/New_York America/Santiago \
            America/Vancouver America/Nuuk Asia/Jerusalem Asia/Kolkata Africa/Cairo \
            Africa/Casablanca Australia/Lord_Howe";
        let since = |year| {
            move |name| {
                (
                    Iana::named(name).unwrap(),
                    Wall::from_parts([year, 6, 1], [0; 3]).unwrap(),
                )
            }
        };
        let with_history = names
            .split(' ')
            .map(since(2005))
            .chain(names.split(' ').map(since(2045)));
        for (zone, start) in with_history.chain(Iana::names().map(since(2026))) {
            let read = Observances::read(
                &describe(zone, start),
                &crate::calendar::budget::Budget::for_one_series().into(),
            )
            .unwrap();
            let around_changes = zone
                .rules()
                .transitions(Instant(start.0)..HORIZON)
                .flat_map(|change| [change.at.plus(-1), change.at]);
            for instant in around_changes.chain([Instant(start.0), HORIZON]) {
                assert_eq!(
                    read.offset_at(instant),
                    zone.offset_at(instant),
                    "{zone:?} {}",
                    instant.compact()
                );
            }
        }
    }

    #[test]
    fn an_ordinary_zone_takes_two_rules() {
        let berlin = describe(
            Iana::named("Europe/Berlin").unwrap(),
            Wall::from_parts([2027, 1, 4], [9, 0, 0]).unwrap(),
        );
        let rules: Vec<_> = berlin
            .components()
            .map(|child| child.line("RRULE").unwrap().text())
            .collect();
        assert_eq!(
            rules,
            [
                "FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU",
                "FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU"
            ]
        );
    }
}
