//! The cache on disk, and reads that outlast a call. Each answer must equal that of a process with
//! no cache.

use super::account::{FIXTURES, PLAIN, START, account};
use super::rival::RivalAction;
use super::world::intent::Intent;
use crate::support::{Disk, KnownServers, Session};
use caldav_mcp::sim::{Dav, Profile, Quirk};
use caldav_mcp::{Failure, Input, Request, Response};
use fastrand::Rng;
use serde_json::{Value, json};

const ROUND_TRIP: i64 = 80;
const ZONE: (&str, &str) = ("CALDAV_TIMEZONE", "Europe/Berlin");

/// Starts a process at that time, with a copy of that cache directory or without one.
fn start(
    dav: Dav,
    cache: Option<&Disk>,
    variables: &[(&str, &str)],
    now: caldav_mcp::Timestamp,
) -> Session {
    let variables = [variables, &[ZONE]].concat();
    let mut session = Session::new(&variables, dav, now).unwrap();
    if let Some(cache) = cache {
        session
            .restart_as(session.dav.config(&variables).unwrap().with_cache_on_disk())
            .unwrap();
        session.cache = cache.clone();
    }
    session.round_trip = ROUND_TRIP;
    session
}

/// Starts a process with an empty cache directory.
fn cached(dav: Dav) -> Session {
    start(dav, Some(&Disk::default()), &[], START)
}

/// Returns a listing without its time, so that two can be compared.
fn list(session: &mut Session, tool: &'static str) -> Result<Value, String> {
    let mut result = session.call(tool, Intent::listing(tool).arguments)?;
    result.as_object_mut().unwrap().shift_remove("now");
    Ok(result)
}

/// Ends the process in order, so that it saves its cache, and starts another.
fn restart(session: &mut Session) {
    session.feed(Input::Closed);
    session.restart().unwrap();
    session.requests.clear();
}

/// Makes the usual account with so many more events, all long past.
fn crowded(profile: Profile, entries: usize) -> Dav {
    let mut dav = account(profile);
    for number in 0..entries {
        let lines = format!("UID:{number}\nDTSTART:20200105T090000Z\nDTEND:20200105T100000Z");
        dav.put(
            "work",
            &format!("{number}.ics"),
            format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n"),
        );
    }
    dav
}

fn entries_in(response: &Response) -> usize {
    String::from_utf8_lossy(&response.body)
        .matches("BEGIN:VCALENDAR")
        .count()
}

/// Damages one file, replaces it with an earlier or a foreign one, or locks the directory.
fn spoil(disk: &mut Disk, earlier: &Disk, foreign: &Disk, rng: &mut Rng) {
    let Some(name) = rng.choice(disk.files.keys().cloned().collect::<Vec<_>>()) else {
        return;
    };
    let (sibling, file) = (
        rng.choice(disk.files.values().cloned().collect::<Vec<_>>()),
        disk.files.get_mut(&name).unwrap(),
    );
    let at = rng.usize(..=file.len());
    match rng.u8(..6) {
        0 => file.truncate(at),
        1 => {
            if let Some(byte) = file.get_mut(at) {
                *byte ^= 1 << rng.u8(..8);
            }
        }
        2 => *file = earlier.files.get(&name).cloned().unwrap_or_default(),
        3 => {
            *file = rng
                .choice(foreign.files.values().collect::<Vec<_>>())
                .cloned()
                .unwrap_or_default()
        }
        4 => *file = sibling.unwrap(),
        _ => disk.unwritable = !disk.unwritable,
    }
}

/// Lets two processes take turns on one server and one directory, which also holds another user's
/// files. Returns a number that is zero if no file was ever saved.
fn run(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let profile = rng.choice(Profile::all()).unwrap();
    let (name, mut dav) = (profile.name, account(profile));
    let mut other = start(
        dav.clone(),
        Some(&Disk::default()),
        &[("CALDAV_USERNAME", "bob")],
        START,
    );
    other.dav.put(
        "work",
        &PLAIN.name(),
        PLAIN.text().replace("SUMMARY:", "SUMMARY:Bob's "),
    );
    list(&mut other, "list_events").unwrap();
    restart(&mut other);
    let (mut disk, mut earlier, mut now) = (other.cache.clone(), Disk::default(), START);
    let (mut processes, mut loaded) = ([cached(dav.clone()), cached(dav.clone())], 0);
    for serial in 0..10 {
        let process = &mut processes[rng.usize(..2)];
        (process.dav, process.cache) = (dav, disk);
        process.advance(now.0 - process.now().0 + rng.choice([0, 1_500, 5_000, 600_000]).unwrap());
        process.dav.now = process.now();
        match rng.u8(..6) {
            0 | 1 => {
                _ = rng.choice(RivalAction::ALL).unwrap().perform(
                    &mut process.dav,
                    rng.choice(FIXTURES).unwrap(),
                    serial,
                )
            }
            2 => spoil(&mut process.cache, &earlier, &other.cache, &mut rng),
            3 => earlier = process.cache.clone(),
            4 => {
                let mut left = rng.u8(..8);
                process.intercept(move |dav, request| {
                    left = left.saturating_sub(1);
                    if left == 0 {
                        Err(Failure::Timeout)
                    } else {
                        Ok(dav.respond(request))
                    }
                });
                let _ = list(process, "list_events");
                process.intercept(|dav, request| Ok(dav.respond(request)));
            }
            _ => {}
        }
        match rng.u8(..3) {
            0 => restart(process),
            1 => process.restart().unwrap(),
            _ => {}
        }
        loaded += process.cache.files.len() - other.cache.files.len();
        let tool = rng
            .choice(["list_events", "list_tasks", "list_journals"])
            .unwrap();
        let mut cold = start(process.dav.clone(), None, &[], process.now());
        assert_eq!(
            list(process, tool),
            list(&mut cold, tool),
            "seed {seed} ({name}), round {serial}"
        );
        (dav, disk, now) = (process.dav.clone(), process.cache.clone(), process.now());
    }
    loaded
}

#[test]
fn for_every_seed_restarts_a_second_process_and_spoilt_files_change_no_answer() {
    let seeds = super::seeds();
    let count = (seeds.end - seeds.start).div_ceil(20);
    assert!((seeds.start..seeds.start + count).map(run).sum::<usize>() > 0);
}

#[test]
fn a_restart_answers_for_eight_calendars_in_four_round_trips_and_fetches_and_saves_nothing() {
    // DAViCal takes one more, because its sync token does not come with its ETags.
    for (profile, round_trips) in [
        (Profile::default(), 4),
        (Profile::indexed(), 4),
        (Profile::radicale(), 4),
        (Profile::davical(), 5),
    ] {
        for pause in [5_000, 86_400_000] {
            let (name, mut dav) = (profile.name, Dav::new(profile.clone()));
            for calendar in ["work", "home", "3", "4", "5", "6", "7", "8"] {
                dav.put(calendar, "a.ics", PLAIN.text());
            }
            let mut session = cached(dav);
            let first = list(&mut session, "list_events");
            restart(&mut session);
            session.advance(pause);
            session.intercept(move |dav, request| {
                Ok(dav.respond(request))
                    .inspect(|response| assert_eq!(entries_in(response), 0, "{name}"))
            });
            let (began, saves) = (session.now(), session.cache.saves);
            assert_eq!(list(&mut session, "list_events"), first, "{name}");
            assert!(
                session.now().0 - began.0 <= round_trips * ROUND_TRIP,
                "{name}: {:#?}",
                session.requests
            );
            restart(&mut session);
            assert_eq!(session.cache.saves, saves, "{name}");
        }
    }
}

#[test]
fn the_files_hold_no_login_and_nothing_outside_the_allow_list() {
    let mut session = start(
        account(Profile::default()),
        Some(&Disk::default()),
        &[("CALDAV_CALENDARS", "home")],
        START,
    );
    list(&mut session, "list_events").unwrap();
    restart(&mut session);
    let all = String::from_utf8_lossy(
        &session
            .cache
            .files
            .into_values()
            .collect::<Vec<_>>()
            .concat(),
    )
    .into_owned();
    assert!(
        all.contains("BEGIN:VCALENDAR") && !all.contains("secret") && !all.contains(&PLAIN.name()),
        "{all}"
    );
}

#[test]
fn a_calendar_that_takes_three_minutes_opens_over_a_few_calls_that_say_how_far_they_are() {
    const ENTRIES: usize = 30_000;
    let mut session = cached(crowded(Profile::default(), ENTRIES));
    // One request at a time, each entry in 6 ms, and the driver gives up after 30 s.
    session.latency = |response| 6 * entries_in(response) as i64;
    let mut read = Vec::new();
    let answer = loop {
        let answer = list(&mut session, "list_events").unwrap();
        let Some(note) = answer["notes"][0].as_str() else {
            break answer;
        };
        assert!(
            note.contains(" of its 3000") && note.contains("call again") && read.len() < 5,
            "{note} {read:?}"
        );
        read.push(
            note.split("So far ")
                .nth(1)
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .parse::<usize>()
                .unwrap(),
        );
        // Every other call comes to a new process.
        if read.len() % 2 == 0 {
            restart(&mut session);
        }
    };
    assert!(
        read.len() >= 3 && read.is_sorted_by(|one, next| one < next),
        "{read:?}"
    );
    assert_eq!(answer["count"], 7);
}

#[test]
fn without_a_directory_a_rationed_first_read_goes_on_too() {
    let mut session = start(
        crowded(Profile::default().with(&[Quirk::NoSync]), 2_200),
        None,
        &[],
        START,
    );
    let calls = (1..=3).find(|_| {
        session.advance(60_000);
        let mut sent = 0;
        session.intercept(move |dav, request| {
            let response = dav.respond(request);
            sent += entries_in(&response);
            Ok(if sent > 1_010 {
                Response::new(429)
            } else {
                response
            })
        });
        list(&mut session, "list_events").is_ok_and(|answer| answer.get("notes").is_none())
    });
    assert_eq!(calls, Some(3));
}

#[test]
fn a_server_that_answers_100_names_of_a_multiget_is_asked_for_the_rest_by_multiget() {
    let mut session = start(
        crowded(Profile::default().with(&[Quirk::NoSync]), 2_000),
        None,
        &[],
        START,
    );
    session.intercept(|dav, request: &Request| {
        let body = String::from_utf8_lossy(&request.body);
        let cut = body
            .match_indices("<d:href>")
            .nth(100)
            .map(|(at, _)| format!("{}</c:calendar-multiget>", &body[..at]));
        Ok(dav
            .respond(&cut.map_or_else(|| request.clone(), |body| request.clone().with_body(body))))
    });
    assert_eq!(list(&mut session, "list_events").unwrap()["count"], 7);
    assert!(session.requests.len() < 40, "{}", session.requests.len());
}

#[test]
fn the_pages_of_a_listing_share_one_answer_for_ten_seconds_and_not_past_a_write() {
    let mut session = cached(account(Profile::default()));
    let mut requests_for_the_second_page = |meanwhile: fn(&mut Session)| {
        let mut arguments = json!({"from": "2027-01-04", "limit": 1});
        arguments["after"] =
            session.call("list_events", arguments.clone()).unwrap()["truncated"]["next_cursor"]
                .take();
        meanwhile(&mut session);
        session.requests.clear();
        session.call("list_events", arguments).unwrap();
        session.requests.len()
    };
    assert_eq!(
        requests_for_the_second_page(|session| drop(session.advance(9_000))),
        0
    );
    assert_eq!(
        requests_for_the_second_page(|session| drop(session.advance(10_000))),
        3
    );
    let write = |session: &mut Session| {
        session
            .call(
                "update_event",
                json!({"id": PLAIN.id(&session.dav), "summary": "New"}),
            )
            .unwrap();
    };
    assert!(requests_for_the_second_page(write) >= 3);
}
