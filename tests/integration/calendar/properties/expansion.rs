//! Jumping to a window finds what walking there from the start finds.

use super::check;
use super::pattern::{Frequency, Pattern};
use super::series::{Form, wall};
use crate::calendar::entries::{BERLIN, OUTLOOK_ZONE, event, expand, read, resource, zone};
use caldav_mcp::calendar::Window;
use caldav_mcp::calendar::clock::{DAY, HOUR, Instant, Wall, When};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use time::Weekday;

/// Generates a BY list from these values, which is more often empty than not.
fn sometimes<T: Clone + std::fmt::Debug + 'static>(
    values: Vec<T>,
) -> impl Strategy<Value = Vec<T>> {
    prop_oneof![2 => Just(Vec::new()), 1 => subsequence(values, 1..4)]
}

fn pattern() -> impl Strategy<Value = Pattern> {
    let frequency = select(vec![
        Frequency::Daily,
        Frequency::Weekly,
        Frequency::Monthly,
        Frequency::Yearly,
    ]);
    let weekday = (
        select(vec![0, 0, 0, 1, 2, 5, -1, -2, 20]),
        (0..7u8).prop_map(|days| Weekday::Monday.nth_next(days)),
    );
    let days = (
        prop::collection::vec(weekday, 0..4),
        sometimes(vec![1, 2, 13, 28, 29, 30, 31, -1, -2, -31]),
        sometimes(vec![1, 60, 100, 366, -1, -366]),
    );
    (
        frequency,
        0..3i64,
        days,
        sometimes((1..=12).collect()),
        sometimes(vec![1, 2, -1, -3]),
        any::<bool>(),
    )
        .prop_map(
            |(
                frequency,
                skipped,
                (mut weekdays, mut month_days, mut year_days),
                months,
                positions,
                weeks_start_on_sunday,
            )| {
                if frequency < Frequency::Monthly {
                    for (ordinal, _) in &mut weekdays {
                        *ordinal = 0;
                    }
                }
                month_days.retain(|_| frequency != Frequency::Weekly);
                year_days.retain(|_| frequency == Frequency::Yearly);
                Pattern {
                    frequency,
                    skipped,
                    weekdays,
                    month_days,
                    year_days,
                    months,
                    positions,
                    weeks_start_on_sunday,
                }
            },
        )
}

#[test]
fn a_window_holds_what_a_day_by_day_walk_from_the_start_finds() {
    let end = (
        prop::option::weighted(0.3, 1..200usize),
        prop::option::weighted(0.3, 0..1500i64),
    );
    let window = (-48..1500 * 24i64, prop_oneof![1..72i64, 72..366 * 24i64]);
    check(
        500,
        (pattern(), Form::any(), wall(), end, window),
        |(pattern, form, first, (count, until), (from, hours))| {
            let until = until.map(|days| first.plus_days(days));
            let mut rule = pattern.text();
            rule.extend(count.map(|count| format!(";COUNT={count}")));
            rule.extend(until.map(|until| format!(";UNTIL={}", form.format_until(until))));
            let length = if form == Form::Date { "P2D" } else { "PT30H" };
            let ics = event(&[
                OUTLOOK_ZONE,
                &format!(
                    "DTSTART{} | DURATION:{length} | RRULE:{rule}",
                    form.format(first)
                ),
            ]);
            let from = Instant(first.0 + from * HOUR);
            let window = Window {
                from,
                to: from.plus(hours * HOUR),
                zone: zone(BERLIN),
            };

            let overlaps = |&start: &When| {
                let end = match start {
                    When::Day(day) => window.zone.instant(Wall::midnight(day).plus(2 * DAY)),
                    When::At(instant) => instant.plus(30 * HOUR),
                };
                window.zone.start_of(start) < window.to && end > window.from
            };
            let days = pattern.days(
                first.date(),
                until.unwrap_or(window.to.utc().plus_days(3)).date(),
            );
            let walls = days
                .into_iter()
                .map(|day| Wall::midnight(day).plus(first.time_of_day()));
            let expected: Vec<_> = walls
                .take(count.unwrap_or(usize::MAX))
                .map(|wall| form.when(wall))
                .filter(overlaps)
                .collect();
            let actual: Vec<_> = expand(&read(ics), &window)
                .iter()
                .map(|one| one.start.unwrap())
                .collect();
            assert_eq!(actual, expected, "{rule}");
        },
    );
}

#[test]
fn a_rule_by_the_hour_or_minute_gives_what_a_walk_from_the_start_finds() {
    let step = prop_oneof![
        (Just(("HOURLY", HOUR)), 1..30i64),
        (Just(("MINUTELY", 60)), 7..200i64)
    ];
    let filters = (sometimes((0..24i64).collect()), any::<bool>());
    check(
        150,
        (step, filters, wall(), 0..40i64),
        |(((frequency, unit), interval), (hours, on_tuesdays), first, days)| {
            let by_hour = hours
                .iter()
                .map(i64::to_string)
                .collect::<Vec<_>>()
                .join(",");
            let by_day = if on_tuesdays { "TU" } else { "" };
            let rule =
                format!("FREQ={frequency};INTERVAL={interval};BYHOUR={by_hour};BYDAY={by_day}");
            let from = Instant(first.plus_days(days).0);
            let window = Window {
                from,
                to: from.plus(8 * DAY),
                zone: zone("UTC"),
            };

            let is_admitted = |wall: &Wall| {
                (hours.is_empty() || hours.contains(&(wall.time_of_day() / HOUR)))
                    && (!on_tuesdays || wall.date().weekday() == Weekday::Tuesday)
            };
            let walls = (first.0..window.to.0)
                .step_by((unit * interval) as usize)
                .map(Wall);
            let admitted =
                walls.filter(|wall| wall.0 >= from.0 && (*wall == first || is_admitted(wall)));
            let entry = read(event(&[&format!(
                "DTSTART{} | RRULE:{rule}",
                Form::Utc.format(first)
            )]));
            let actual: Vec<_> = expand(&entry, &window)
                .iter()
                .map(|one| one.start.unwrap())
                .collect();
            assert_eq!(
                actual,
                admitted
                    .map(|wall| Form::Utc.when(wall))
                    .collect::<Vec<_>>(),
                "{rule}"
            );
        },
    );
}

#[test]
fn a_count_of_days_or_weeks_ends_where_a_walk_from_the_start_ends() {
    let weekdays = subsequence(
        (0..7)
            .map(|days| (0, Weekday::Monday.nth_next(days)))
            .collect::<Vec<_>>(),
        0..=7,
    );
    let pattern = (any::<bool>(), 0..3i64, weekdays, any::<bool>()).prop_map(
        |(is_daily, skipped, weekdays, sunday)| {
            let (frequency, weekdays) = if is_daily {
                (Frequency::Daily, Vec::new())
            } else {
                (Frequency::Weekly, weekdays)
            };
            Pattern {
                frequency,
                skipped,
                weekdays,
                weeks_start_on_sunday: sunday,
                ..Pattern::default()
            }
        },
    );
    check(
        500,
        (pattern, wall(), 1..20usize, -1..40i64),
        |(pattern, first, count, skipped_days)| {
            let rule = format!("{};COUNT={count}", pattern.text());
            let entry = read(event(&[&format!(
                "DTSTART{} | RRULE:{rule}",
                Form::Utc.format(first)
            )]));
            let (from, to) = (first.plus_days(skipped_days), first.plus_days(500));
            let days = pattern
                .days(first.date(), to.date())
                .into_iter()
                .take(count);
            let walls = days
                .map(|day| Wall::midnight(day).plus(first.time_of_day()))
                .filter(|&wall| wall >= from);
            let window = Window {
                from: Instant(from.0),
                to: Instant(to.0),
                zone: zone("UTC"),
            };
            let actual: Vec<_> = expand(&entry, &window)
                .iter()
                .map(|one| one.start.unwrap())
                .collect();
            assert_eq!(
                actual,
                walls.map(|wall| Form::Utc.when(wall)).collect::<Vec<_>>(),
                "{rule}"
            );
        },
    );
}

#[test]
fn no_window_that_holds_an_occurrence_lies_outside_the_extent() {
    let zones = || select(vec!["Pacific/Kiritimati", "Etc/GMT+12", BERLIN]);
    let days = (0..900i64, -900..900i64, -900..900i64, 0..40i64);
    let end = select(vec!["COUNT", "UNTIL", "RDATE", "PERIOD"]);
    let form = prop_oneof![Form::any(), zones().prop_map(Form::Iana)];
    let kind = select(vec!["VEVENT", "VTODO"]);
    check(
        500,
        (kind, form, wall(), end, days, zones()),
        |(kind, form, first, end, (until, extra, moved, long), viewer)| {
            let (extra, moved) = (first.plus_days(extra), first.plus_days(moved));
            let repeats = match end {
                "COUNT" => format!("RRULE:FREQ=WEEKLY;BYDAY=TU,SU;COUNT={}", until / 9 + 1),
                "UNTIL" => {
                    format!(
                        "RRULE:FREQ=DAILY;INTERVAL=9;UNTIL={}",
                        form.format_until(first.plus_days(until / 9 * 9))
                    )
                }
                "RDATE" => format!("RDATE{}", form.format(extra)),
                _ => format!("RDATE;VALUE=PERIOD:{}Z/P{}D", extra.compact(), 2 * long),
            };
            let start = form.format(first);
            let master = format!("DTSTART{start} | DURATION:P{long}D | {repeats}");
            let changed = format!(
                "RECURRENCE-ID{start} | DTSTART{} | DURATION:P{}D",
                form.format(moved),
                40 - long
            );
            let entry = read(resource(kind, &[OUTLOOK_ZONE, &master, &changed]));
            let between = |from: Instant, to| Window {
                from,
                to,
                zone: zone(viewer),
            };
            let around = between(
                Instant(first.0).plus(-1_000 * DAY),
                Instant(first.0).plus(1_000 * DAY),
            );
            let (all, extent) = (
                expand(&entry, &around),
                caldav_mcp::calendar::Extent::of(&entry.document, Some(&entry.schedule)),
            );
            assert!(!all.is_empty());
            for occurrence in all {
                let start = around.zone.start_of(occurrence.start.unwrap());
                for edge in [start, occurrence.deadline(&around.zone).unwrap()] {
                    assert!(
                        extent.touches(&between(edge, edge.plus(1))),
                        "{occurrence:?}"
                    );
                }
            }
            assert!(
                !extent.touches(&between(Instant::MIN, around.from))
                    && !extent.touches(&between(around.to, Instant::MAX))
            );
        },
    );
}
