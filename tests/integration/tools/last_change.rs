//! On Radicale, the time of a calendar's last change stands in for a list of ETags, and those for the data.

use super::{NOW, put_event};
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Method, Timestamp};
use serde_json::json;
use std::cell::Cell;
use std::rc::Rc;

const TUESDAY: &str = "DTSTART:20270105T090000Z";

fn session(profile: Profile) -> Session {
    Session::new(&[], Dav::new(profile), NOW).unwrap()
}

fn count(session: &mut Session) -> u64 {
    session.requests.clear();
    session
        .call("list_events", json!({"calendars": "work"}))
        .unwrap()["count"]
        .as_u64()
        .unwrap()
}

#[test]
fn only_a_time_that_is_safely_past_is_believed() {
    let (mut session, mut events) = (session(Profile::radicale()), 0);
    let at = |second: i64| Timestamp(NOW.0 + second * 1_000);
    // The second at which an event is added, the second of the listing, and whether a report is needed.
    for (added, now, reports) in [
        (Some(0), 10, true),
        (None, 11, false),
        (Some(12), 12, true),
        (Some(12), 13, true),
        (None, 20, true),
        (None, 21, false),
        (Some(59), 22, true),
        (Some(59), 30, true),
    ] {
        if let Some(second) = added {
            (events, session.dav.now) = (events + 1, at(second));
            put_event(&mut session, &format!("{events}.ics"), TUESDAY);
        }
        session.advance(at(now).0 - session.now().0);
        assert_eq!(count(&mut session), events, "at {now}");
        assert_eq!(
            session
                .requests
                .iter()
                .any(|request| request.method == Method::Report),
            reports,
            "at {now}"
        );
    }
}

#[test]
fn a_proxy_whose_clock_is_ahead_hides_no_second_change_within_a_second() {
    let mut session = session(Profile::radicale());
    session.intercept(|dav, request| {
        dav.now = Timestamp(NOW.0 + 5_000);
        Ok(dav.respond(request))
    });
    for events in 1..=3 {
        session.dav.now = NOW;
        put_event(&mut session, &format!("{events}.ics"), TUESDAY);
        assert_eq!(count(&mut session), events);
    }
}

#[test]
fn no_entry_is_downloaded_twice_even_past_the_limit_on_a_report() {
    for profile in [Profile::radicale(), Profile::crowded_radicale()] {
        let mut session = session(profile);
        let downloads = Rc::new(Cell::new(0));
        let counter = Rc::clone(&downloads);
        session.intercept(move |dav, request| {
            let response = dav.respond(request);
            counter.update(|count| {
                count
                    + String::from_utf8_lossy(&response.body)
                        .matches("BEGIN:VEVENT")
                        .count()
            });
            Ok(response)
        });
        for round in 1..=3 {
            (0..5).for_each(|number| {
                _ = put_event(&mut session, &format!("{round}-{number}.ics"), TUESDAY)
            });
            assert_eq!((count(&mut session), downloads.take()), (5 * round, 5));
        }
        session.dav.remove("work", "1-0.ics");
        assert_eq!((count(&mut session), downloads.take()), (14, 0));
    }
}

#[test]
fn an_entry_that_changes_between_the_listing_and_its_download_and_then_changes_back_is_not_kept() {
    let mut session = session(Profile::radicale());
    count(&mut session);
    put_event(&mut session, "one.ics", TUESDAY);
    let listed = session.dav.get("work", "one.ics").unwrap().to_vec();
    let moved_away = String::from_utf8_lossy(&listed).replace("DTSTART:2027", "DTSTART:2020");
    session.intercept(move |dav, request| {
        if String::from_utf8_lossy(&request.body).contains("multiget") {
            dav.put("work", "one.ics", moved_away.clone());
        }
        Ok(dav.respond(request))
    });
    assert_eq!(count(&mut session), 0);
    session.intercept(|dav, request| Ok(dav.respond(request)));
    session.dav.put("work", "one.ics", listed);
    assert_eq!(count(&mut session), 1);
}
