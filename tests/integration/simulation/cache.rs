//! The cache cannot be seen in an answer, only in the requests that it saves.

use super::account::{FIXTURES, PLAIN, SERIES, START, account};
use super::rival::RivalAction;
use super::world::intent::Intent;
use crate::support::{KnownServers, Session};
use caldav_mcp::Method;
use caldav_mcp::sim::{Dav, Profile, Quirk};
use fastrand::Rng;
use serde_json::{Value, json};

const ROUND_TRIP: i64 = 50;
const CHANGES_PER_PROFILE: u64 = 8;

fn session(dav: Dav) -> Session {
    let mut session = Session::new(&[("CALDAV_TIMEZONE", "Europe/Berlin")], dav, START).unwrap();
    session.round_trip = ROUND_TRIP;
    session
}

/// Returns a listing without its time, so that two can be compared.
fn list(session: &mut Session, tool: &'static str) -> Value {
    let mut result = session.call(tool, Intent::listing(tool).arguments).unwrap();
    result.as_object_mut().unwrap().shift_remove("now");
    result
}

#[test]
fn warm_and_cold_answers_agree_straight_after_another_clients_change() {
    let tools = ["list_events", "list_tasks", "list_journals"];
    for (seed, profile) in (0..).zip(Profile::all()) {
        let (name, mut rng) = (profile.name, Rng::with_seed(seed));
        let mut warm = session(account(profile));
        let mut previous = tools.map(|tool| list(&mut warm, tool));
        let mut changes_seen = 0;
        for serial in 0..CHANGES_PER_PROFILE {
            let changes: Vec<_> = (0..rng.u8(1..=3))
                .map(|_| {
                    (
                        rng.choice(RivalAction::ALL).unwrap(),
                        rng.choice(FIXTURES).unwrap(),
                    )
                })
                .collect();
            for (index, (action, fixture)) in (0..).zip(&changes) {
                action.perform(&mut warm.dav, *fixture, 3 * serial + index);
            }
            let mut cold = session(warm.dav.clone());
            let answers = tools.map(|tool| list(&mut warm, tool));
            assert_eq!(
                answers,
                tools.map(|tool| list(&mut cold, tool)),
                "{name}, round {serial}: {changes:?}"
            );
            changes_seen += u64::from(std::mem::replace(&mut previous, answers) != previous);
        }
        assert!(
            changes_seen > CHANGES_PER_PROFILE / 4,
            "{name}: only {changes_seen} rounds changed an answer"
        );
    }
}

#[test]
fn a_repeated_listing_is_one_request_a_calendar_and_downloads_no_entry() {
    for profile in [
        Profile::default(),
        Profile::indexed(),
        Profile::without_sync(),
        Profile::sync_without_data(),
    ] {
        let name = profile.name;
        let mut session = session(account(profile));
        let first = list(&mut session, "list_events");
        session.requests.clear();
        session.intercept(move |dav, request| {
            let response = dav.respond(request);
            assert!(
                !String::from_utf8_lossy(&response.body).contains("BEGIN:VCALENDAR"),
                "{name}: {request:?}"
            );
            Ok(response)
        });
        assert_eq!(list(&mut session, "list_events"), first, "{name}");
        assert_eq!(session.requests.len(), 3, "{name}: {:?}", session.requests);
    }
}

#[test]
fn a_first_listing_on_a_server_with_an_index_downloads_no_history() {
    for profile in [
        Profile::davical(),
        Profile::davical().with(&[Quirk::NoSync]),
        Profile::sogo(),
    ] {
        let name = profile.name;
        let mut dav = account(profile);
        for year in 2017..2027 {
            let lines =
                format!("UID:bygone{year}\nDTSTART:{year}0105T090000Z\nDTEND:{year}0105T100000Z");
            dav.put(
                "work",
                &format!("{year}.ics"),
                format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n"),
            );
        }
        let mut session = session(dav);
        session.intercept(move |dav, request| {
            let response = dav.respond(request);
            assert!(
                !String::from_utf8_lossy(&response.body).contains("UID:bygone"),
                "{name}: {request:?}"
            );
            Ok(response)
        });
        assert_eq!(list(&mut session, "list_events")["count"], 7, "{name}");
    }
}

#[test]
fn concurrent_calls_share_discovery_and_one_fetch() {
    for profile in [
        Profile::default(),
        Profile::indexed(),
        Profile::without_sync(),
    ] {
        let requests_for = |calls| {
            let mut session = session(account(profile.clone()));
            let answers = session.call_together(&vec![
                (
                    "list_events",
                    Intent::listing("list_events").arguments
                );
                calls
            ]);
            assert!(
                answers
                    .iter()
                    .all(|answer| answer.as_ref().unwrap()["count"] == 7),
                "{answers:?}"
            );
            session.requests.len()
        };
        assert_eq!(requests_for(5), requests_for(1), "{}", profile.name);
    }
}

#[test]
fn twenty_calendars_are_listed_again_within_five_round_trips_and_six_requests_at_a_time() {
    for profile in [
        Profile::default(),
        Profile::indexed(),
        Profile::without_sync(),
    ] {
        let name = profile.name;
        let mut dav = Dav::new(profile);
        let others = (2..20).map(|number| format!("calendar-{number}"));
        for calendar in others.chain(["work".into(), "home".into()]) {
            dav.put(&calendar, "plain.ics", PLAIN.text());
            dav.put(&calendar, "series.ics", SERIES.text());
        }
        let mut session = session(dav);
        list(&mut session, "list_events");
        let began = session.now();
        assert_eq!(list(&mut session, "list_events")["count"], 20 * 4, "{name}");
        let round_trips = (session.now().0 - began.0) / ROUND_TRIP;
        assert!(
            (1..=5).contains(&round_trips),
            "{name}: {round_trips} round trips"
        );
        assert_eq!(session.most_in_flight, 6, "{name}");
    }
}

#[test]
fn a_write_starts_from_a_fresh_read_and_never_from_the_cache() {
    let mut session = session(account(Profile::default()));
    list(&mut session, "list_events");
    RivalAction::Edit.perform(&mut session.dav, PLAIN, 1);
    session.requests.clear();
    session
        .call(
            "update_event",
            json!({"id": PLAIN.id(&session.dav), "summary": "Renamed"}),
        )
        .unwrap();
    assert_eq!(session.requests[0].method, Method::Get);
    let stored = session.dav.text("work", &PLAIN.name()).unwrap();
    assert!(
        stored.contains("SUMMARY:Renamed") && stored.contains("CATEGORIES:rival1"),
        "{stored}"
    );
}

#[test]
fn an_entry_that_arrived_cut_short_is_asked_for_again() {
    for profile in [
        Profile::sync_without_data(),
        Profile::without_sync(),
        Profile::crowded_radicale(),
    ] {
        let name = profile.name;
        let mut session = session(account(profile));
        session.intercept(|dav, request| {
            let mut response = dav.respond(request);
            if request.method == Method::Get
                || String::from_utf8_lossy(&request.body).contains("multiget")
            {
                response.body.truncate(100);
            }
            Ok(response)
        });
        assert!(
            list(&mut session, "list_events")["notes"].is_array(),
            "{name}"
        );
        session.intercept(|dav, request| Ok(dav.respond(request)));
        assert_eq!(list(&mut session, "list_events")["count"], 7, "{name}");
    }
}
