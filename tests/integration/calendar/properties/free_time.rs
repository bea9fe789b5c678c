//! Free slots, against a model that looks at every minute of four days around a clock change in Berlin.

use super::check;
use crate::calendar::entries::{BERLIN, event, instant};
use crate::calendar::one_entry::session;
use caldav_mcp::calendar::clock::{DAY, HOUR, Instant, MINUTE, Wall};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use std::ops::Range;

/// Each line, and whether an event that has it takes time.
const STANDINGS: [(&str, bool); 7] = [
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

#[derive(Clone, Debug)]
enum Time {
    /// Days from the window's first.
    AllDay(i64),
    /// Minutes from the window's start.
    Minutes(Range<i64>),
}

#[derive(Clone, Debug)]
struct Wish {
    minutes: i64,
    hours: Range<i64>,
    weekdays: Vec<&'static str>,
    buffer: i64,
    ignore_all_day: bool,
}

fn wish() -> impl Strategy<Value = Wish> {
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
        .prop_map(|(minutes, hours, weekdays, buffer, ignore_all_day)| Wish {
            minutes,
            hours,
            weekdays,
            buffer,
            ignore_all_day,
        })
}

fn wall_in_berlin(at: Instant) -> Wall {
    let summer = Instant(1_806_195_600)..Instant(1_824_944_400);
    at.utc()
        .plus(if summer.contains(&at) { 2 * HOUR } else { HOUR })
}

fn free_by_the_minute(window: &Range<Instant>, busy: &[Time], wish: &Wish) -> Vec<Range<Instant>> {
    let at = |minute| window.start.plus(minute * MINUTE);
    let day_of =
        |minute| wall_in_berlin(at(minute)).day_number() - wall_in_berlin(at(0)).day_number();
    let is_free = |&minute: &i64| {
        let (wall, earliest, latest) = (
            wall_in_berlin(at(minute)),
            minute - wish.buffer,
            minute + wish.buffer,
        );
        let is_near = |time: &Time| match time {
            Time::AllDay(day) => {
                !wish.ignore_all_day && (day_of(earliest)..=day_of(latest)).contains(day)
            }
            Time::Minutes(span) => span.start <= latest && earliest < span.end,
        };
        wish.hours.contains(&(wall.time_of_day() / HOUR))
            && (wish.weekdays.is_empty()
                || wish
                    .weekdays
                    .contains(&["FR", "SA", "SU", "MO"][day_of(minute) as usize]))
            && !busy.iter().any(is_near)
    };
    let free: Vec<_> = (0..(window.end.0 - window.start.0) / MINUTE)
        .filter(is_free)
        .collect();
    let runs = free
        .chunk_by(|one, next| one + 1 == *next)
        .filter(|run| run.len() as i64 >= wish.minutes);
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
        1 => (-1..5i64).prop_map(Time::AllDay),
        4 => (-200..4 * DAY / MINUTE + 200, 1..400i64).prop_map(|(start, length)| Time::Minutes(start..start + length)),
    ];
    let events = prop::collection::vec(
        (
            select(vec!["work", "home"]),
            time,
            select(STANDINGS.to_vec()),
        ),
        0..10,
    );
    check(
        100,
        (select(windows), events, wish()),
        |((from, to), events, wish)| {
            let (mut session, window) = (session(BERLIN), instant(from)..instant(to));
            for (number, (calendar, time, (standing, _))) in events.iter().enumerate() {
                let at = |minute| window.start.plus(minute * MINUTE).compact();
                let times = match time {
                    Time::AllDay(day) => format!(
                        "DTSTART:{}",
                        wall_in_berlin(window.start).plus_days(*day).compact_date()
                    ),
                    Time::Minutes(span) => {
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
                "from": from, "to": to, "min_minutes": wish.minutes, "weekdays": wish.weekdays,
                "day_start": format!("{:02}:00", wish.hours.start), "day_end": format!("{:02}:00", wish.hours.end),
                "buffer_minutes": wish.buffer, "ignore_all_day": wish.ignore_all_day,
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
            assert_eq!(actual, free_by_the_minute(&window, &busy, &wish));
        },
    );
}
