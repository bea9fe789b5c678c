//! Free slots, against a model that looks at every minute of four days around a clock change in
//! Berlin.

use super::check;
use crate::calendar::entries::{BERLIN, event, instant};
use crate::calendar::one_entry::session;
use caldav_mcp::calendar::clock::{DAY, HOUR, Instant, MINUTE, Wall};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use std::ops::Range;

/// Lines that an event may have, each with whether the event then takes time.
const STATUS_LINES: [(&str, bool); 7] = [
    ("STATUS:CONFIRMED", true),
    ("STATUS:TENTATIVE", true),
    (
        "ATTENDEE;PARTSTAT=TENTATIVE:mailto:alice@example.test",
        true,
    ),
    ("ATTENDEE;PARTSTAT=DECLINED:mailto:jo@example.test", true),
    (
        "ATTENDEE;PARTSTAT=DECLINED:mailto:alice@example.test",
        false,
    ),
    ("STATUS:CANCELLED", false),
    ("TRANSP:TRANSPARENT", false),
];

/// When a busy event is.
#[derive(Clone, Debug)]
enum BusyTime {
    /// It lasts all of this day, which is counted from the window's first.
    AllDay(i64),
    /// It lasts these minutes, which are counted from the window's start.
    Minutes(Range<i64>),
}

/// The arguments that say which free time is wanted.
#[derive(Clone, Debug)]
struct Criteria {
    minutes: i64,
    hours: Range<i64>,
    weekdays: Vec<&'static str>,
    buffer: i64,
    ignore_all_day: bool,
}

fn criteria() -> impl Strategy<Value = Criteria> {
    let (hours, weekdays) = (
        select(vec![0..24, 9..17, 1..4, 0..12, 20..24]),
        vec!["FR", "SA", "SU", "MO"],
    );
    (
        select(vec![1, 45, 180, 1440]),
        hours,
        subsequence(weekdays, 0..4),
        select(vec![0, 10, 90]),
        any::<bool>(),
    )
        .prop_map(
            |(minutes, hours, weekdays, buffer, ignore_all_day)| Criteria {
                minutes,
                hours,
                weekdays,
                buffer,
                ignore_all_day,
            },
        )
}

fn wall_in_berlin(at: Instant) -> Wall {
    let summer = Instant(1_806_195_600)..Instant(1_824_944_400);
    at.utc()
        .plus(if summer.contains(&at) { 2 * HOUR } else { HOUR })
}

/// Finds the free spans the slow way, by asking of each minute whether it is free.
fn free_by_the_minute(
    window: &Range<Instant>,
    busy: &[BusyTime],
    criteria: &Criteria,
) -> Vec<Range<Instant>> {
    let at = |minute| window.start.plus(minute * MINUTE);
    let day_of =
        |minute| wall_in_berlin(at(minute)).day_number() - wall_in_berlin(at(0)).day_number();
    let is_free = |&minute: &i64| {
        let (wall, earliest, latest) = (
            wall_in_berlin(at(minute)),
            minute - criteria.buffer,
            minute + criteria.buffer,
        );
        let is_near = |time: &BusyTime| match time {
            BusyTime::AllDay(day) => {
                !criteria.ignore_all_day && (day_of(earliest)..=day_of(latest)).contains(day)
            }
            BusyTime::Minutes(span) => span.start <= latest && earliest < span.end,
        };
        criteria.hours.contains(&(wall.time_of_day() / HOUR))
            && (criteria.weekdays.is_empty()
                || criteria
                    .weekdays
                    .contains(&["FR", "SA", "SU", "MO"][day_of(minute) as usize]))
            && !busy.iter().any(is_near)
    };
    let free: Vec<_> = (0..(window.end.0 - window.start.0) / MINUTE)
        .filter(is_free)
        .collect();
    let runs = free
        .chunk_by(|one, next| one + 1 == *next)
        .filter(|run| run.len() as i64 >= criteria.minutes);
    runs.map(|run| at(run[0])..at(run[run.len() - 1] + 1))
        .collect()
}

#[test]
fn free_slots_are_the_runs_of_free_minutes() {
    let windows = vec![
        ("2027-03-26T00:00+01:00", "2027-03-30T00:00+02:00"),
        ("2027-10-29T00:00+02:00", "2027-11-02T00:00+01:00"),
    ];
    let time = prop_oneof![
        1 => (-1..5i64).prop_map(BusyTime::AllDay),
        4 => (-200..4 * DAY / MINUTE + 200, 1..400i64).prop_map(|(start, length)| BusyTime::Minutes(start..start + length)),
    ];
    let events = prop::collection::vec(
        (
            select(vec!["work", "home"]),
            time,
            select(STATUS_LINES.to_vec()),
        ),
        0..10,
    );
    check(
        100,
        (select(windows), events, criteria()),
        |((from, to), events, criteria)| {
            let (mut session, window) = (session(BERLIN), instant(from)..instant(to));
            for (number, (calendar, time, (standing, _))) in events.iter().enumerate() {
                let at = |minute| window.start.plus(minute * MINUTE).compact();
                let times = match time {
                    BusyTime::AllDay(day) => format!(
                        "DTSTART:{}",
                        wall_in_berlin(window.start).plus_days(*day).compact_date()
                    ),
                    BusyTime::Minutes(span) => {
                        format!("DTSTART:{} | DTEND:{}", at(span.start), at(span.end))
                    }
                };
                session.dav.put(
                    calendar,
                    &format!("{number}.ics"),
                    event(&[&format!("{times} | {standing}")]),
                );
            }
            let arguments = json!({
                "from": from, "to": to, "min_minutes": criteria.minutes, "weekdays": criteria.weekdays,
                "day_start": format!("{:02}:00", criteria.hours.start), "day_end": format!("{:02}:00", criteria.hours.end),
                "buffer_minutes": criteria.buffer, "ignore_all_day": criteria.ignore_all_day,
            });
            let answer = session.call("get_free_busy", arguments).unwrap();
            let span = |slot: &Value| {
                instant(slot["start"].as_str().unwrap())..instant(slot["end"].as_str().unwrap())
            };
            let actual: Vec<_> = answer["free"]
                .as_array()
                .unwrap()
                .iter()
                .map(span)
                .collect();
            let busy: Vec<_> = events
                .into_iter()
                .filter(|(.., (_, takes_time))| *takes_time)
                .map(|(_, time, _)| time)
                .collect();
            assert_eq!(actual, free_by_the_minute(&window, &busy, &criteria));
        },
    );
}
