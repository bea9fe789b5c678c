//! What an answer rests on has been compared with the server's ETags within the last 30 seconds,
//! and a change that is made through the server shows in the very next listing.

use super::quirks::{asks, rewritten};
use super::{notes, put_event, session, session_on};
use crate::support::{KnownServers, Route, Session};
use caldav_mcp::sim::{CalendarProperties, Dav, Profile, Quirk};
use caldav_mcp::{Failure, Input, Method, Request, Response, Timestamp};
use serde_json::json;

const TUESDAY: &str = "DTSTART:20270105T090000Z\nDURATION:PT1H";
const LONG_AGO: &str = "DTSTART:20200107T090000Z\nDURATION:PT1H";

/// One server for each strategy that keeps a cache.
fn cached_servers() -> [Profile; 4] {
    [
        Profile::default(),
        Profile::indexed(),
        Profile::davical(),
        Profile::radicale(),
    ]
}

/// The UIDs in a listing of the calendar `work`, which must claim to be complete.
#[track_caller]
fn listed(session: &mut Session) -> Vec<String> {
    session.requests.clear();
    let listing = session
        .call("list_events", json!({"calendars": ["work"]}))
        .unwrap();
    assert_eq!(listing.get("notes"), None);
    let events = listing["events"].as_array().unwrap().iter();
    events
        .map(|event| event["uid"].as_str().unwrap().to_owned())
        .collect()
}

fn is_download(request: &Request) -> bool {
    request.method == Method::Get || asks(request, "calendar-data")
}

fn asks_for_the_hint(request: &Request) -> bool {
    request.header("Depth") == Some("0") && request.url.ends_with("/work/")
}

/// Makes the server give its present hint for `work` from now on, whatever changes.
fn freeze_the_hint(session: &mut Session) {
    let mut frozen = session.dav.clone();
    session.intercept(move |dav, request| {
        let server = if asks_for_the_hint(request) {
            &mut frozen
        } else {
            dav
        };
        Ok(server.respond(request))
    });
}

#[test]
fn a_first_read_in_pages_is_whole_although_the_server_has_pruned_its_log() {
    let mut session = session_on(Profile::default().with(&[Quirk::SyncTruncates]));
    for number in 0..8 {
        if number == 7 {
            session.dav.forget_changes();
        }
        put_event(&mut session, &number.to_string(), TUESDAY);
    }
    assert_eq!(listed(&mut session).len(), 8);
}

#[test]
fn pages_do_not_stand_in_for_a_list_of_etags_that_was_refused() {
    let mut session = session_on(Profile::default().with(&[Quirk::SyncTruncates]));
    for number in 0..8 {
        put_event(&mut session, &number.to_string(), TUESDAY);
    }
    session.intercept(|dav, request| {
        let is_a_list = request.method == Method::Propfind && request.url.ends_with("/work/");
        Ok(if is_a_list {
            Response::new(403)
        } else {
            dav.respond(request)
        })
    });
    let listing = session.call("list_events", json!({})).unwrap();
    assert_eq!(listing["incomplete"], true);
}

/// Turns the cache on disk on, in a new process.
fn restart_with_a_cache_directory(session: &mut Session) {
    session.feed(Input::Closed);
    let config = session.dav.config(&[]).unwrap().with_cache_on_disk();
    session.restart_as(config).unwrap();
}

#[test]
fn a_change_that_moves_no_hint_shows_within_thirty_seconds() {
    for profile in cached_servers() {
        let (name, mut session) = (profile.name, session_on(profile));
        put_event(&mut session, "deleted", TUESDAY);
        put_event(&mut session, "moved", LONG_AGO);
        session.dav.now = Timestamp(session.now().0 + 10_000);
        assert_eq!(listed(&mut session), ["deleted"], "{name}");

        freeze_the_hint(&mut session);
        session.dav.remove("work", "deleted");
        put_event(&mut session, "moved", TUESDAY);
        session.advance(29_000);
        assert_eq!(
            listed(&mut session),
            ["deleted"],
            "{name}: the hint was not used"
        );
        session.advance(1_000);
        assert_eq!(listed(&mut session), ["moved"], "{name}");
    }
}

#[test]
fn a_new_process_believes_no_hint() {
    for profile in cached_servers() {
        let (name, mut session) = (profile.name, session_on(profile));
        restart_with_a_cache_directory(&mut session);
        put_event(&mut session, "deleted", TUESDAY);
        put_event(&mut session, "moved", LONG_AGO);
        session.dav.now = Timestamp(session.now().0 + 10_000);
        listed(&mut session);

        freeze_the_hint(&mut session);
        session.dav.remove("work", "deleted");
        put_event(&mut session, "moved", TUESDAY);
        restart_with_a_cache_directory(&mut session);
        assert_eq!(listed(&mut session), ["moved"], "{name}");
    }
}

#[test]
fn a_wall_clock_that_jumps_ahead_as_after_sleep_ends_the_thirty_seconds() {
    let mut session = session();
    put_event(&mut session, "a", TUESDAY);
    listed(&mut session);
    freeze_the_hint(&mut session);
    put_event(&mut session, "b", TUESDAY);
    session.feed(Input::ClockSet(Timestamp(session.now().0 + 3_600_000)));
    assert_eq!(listed(&mut session), ["a", "b"]);
}

#[test]
fn a_change_shows_at_once_although_the_servers_log_of_changes_lacks_it() {
    for profile in [Profile::default(), Profile::indexed(), Profile::davical()] {
        let (name, mut session) = (profile.name, session_on(profile));
        put_event(&mut session, "made-private", TUESDAY);
        listed(&mut session);
        session.dav.remove("work", "made-private");
        put_event(&mut session, "new", TUESDAY);
        assert_eq!(listed(&mut session), ["new"], "{name}");
        let asks_the_log = |request: &Request| asks(request, "sync-collection");
        assert!(!session.requests.iter().any(asks_the_log), "{name}");
    }
}

#[test]
fn a_calendar_that_is_made_anew_under_its_name_is_read_anew() {
    // With four new entries the token is the same as before, so only the comparison shows them.
    for (count, wait) in [(1, 0), (4, 30_000), (6, 0)] {
        let mut session = session_on(Profile::indexed());
        for number in 0..4 {
            put_event(&mut session, &format!("old{number}"), TUESDAY);
        }
        listed(&mut session);
        session.dav = Dav::new(Profile::indexed());
        let names: Vec<_> = (0..count).map(|number| format!("new{number}")).collect();
        for name in &names {
            put_event(&mut session, name, TUESDAY);
        }
        session.advance(wait);
        assert_eq!(listed(&mut session), names);
    }
}

#[test]
fn a_comparison_that_finds_no_change_downloads_nothing() {
    for profile in cached_servers() {
        let (name, mut session) = (profile.name, session_on(profile));
        put_event(&mut session, "a", TUESDAY);
        put_event(&mut session, "old", LONG_AGO);
        listed(&mut session);
        session.advance(60_000);
        assert_eq!(listed(&mut session), ["a"], "{name}");
        assert!(!session.requests.iter().any(is_download), "{name}");
    }
}

#[test]
fn an_event_that_leaves_the_window_during_the_first_read_is_found_when_it_is_back() {
    let mut session = session_on(Profile::davical().with(&[Quirk::EtagsHashContent]));
    put_event(&mut session, "a", TUESDAY);
    let original = session.dav.text("work", "a").unwrap().to_owned();
    let moved_away = original.replace("DTSTART:2027", "DTSTART:2020");
    session.intercept(move |dav, request| {
        if asks(request, "time-range") {
            dav.put("work", "a", moved_away.clone());
        }
        Ok(dav.respond(request))
    });
    assert!(listed(&mut session).is_empty());
    session.intercept(|dav, request| Ok(dav.respond(request)));
    session.dav.put("work", "a", original);
    assert_eq!(listed(&mut session), ["a"]);
}

#[test]
fn a_cancelled_listing_keeps_what_was_known() {
    for (profile, wait) in cached_servers().into_iter().zip([0, 60_000, 60_000, 0]) {
        let (name, mut session) = (profile.name, session_on(profile));
        put_event(&mut session, "a", TUESDAY);
        put_event(&mut session, "old", LONG_AGO);
        listed(&mut session);
        session.advance(wait);

        session.round_trip = 100;
        session.requests.clear();
        let call = json!({"name": "list_events", "arguments": {"calendars": ["work"]}});
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled",
            "params": {"requestId": 900}});
        for message in [Route::Dialog.request(900, "tools/call", call), cancel] {
            session.feed(Input::Line(message.to_string().into()));
        }
        assert_eq!(
            (session.advance(1_000).len(), session.requests.len()),
            (0, 1),
            "{name}"
        );

        assert_eq!(listed(&mut session), ["a"], "{name}");
        assert!(!session.requests.iter().any(is_download), "{name}");
    }
}

#[test]
fn a_comparison_that_times_out_gives_a_note_and_no_free_time() {
    // The first fails while the ETags are listed, and the second while what changed is downloaded.
    let lists: fn(&Request) -> bool = |request| !asks_for_the_hint(request);
    for profile in cached_servers() {
        for times_out in [lists, is_download] {
            let (name, mut session) = (profile.name, session_on(profile.clone()));
            put_event(&mut session, "a", TUESDAY);
            let question = json!({"min_minutes": 30});
            assert!(session.call("get_free_busy", question.clone()).unwrap()["free"].is_array());

            session.advance(60_000);
            put_event(&mut session, "b", "DTSTART:20270106T090000Z\nDURATION:PT1H");
            session.intercept(move |dav, request| {
                if request.url.contains("/work/") && times_out(request) {
                    return Err(Failure::Timeout);
                }
                Ok(dav.respond(request))
            });
            // The second call must not take the failed comparison for a finished one.
            for _ in 0..2 {
                let answer = session.call("get_free_busy", question.clone()).unwrap();
                assert_eq!(
                    (answer.get("free"), &answer["count"]),
                    (None, &json!(0)),
                    "{name}"
                );
                assert!(notes(&answer).contains("/work/"), "{name}: {answer}");
            }
            session.intercept(|dav, request| Ok(dav.respond(request)));
            assert_eq!(listed(&mut session), ["a", "b"], "{name}");
        }
    }
}

#[test]
fn the_pages_of_a_listing_share_one_check_without_a_cache_directory() {
    let mut session = session();
    put_event(&mut session, "a", TUESDAY);
    put_event(&mut session, "b", TUESDAY);
    let first = session.call("list_events", json!({"limit": 1})).unwrap();
    session.requests.clear();
    let after = &first["truncated"]["next_cursor"];
    let second = session
        .call("list_events", json!({"after": after}))
        .unwrap();
    assert_eq!(
        (&second["events"][0]["uid"], session.requests.len()),
        (&json!("b"), 0)
    );
}

#[test]
fn a_subscription_is_whole_in_its_first_listing() {
    let mut session = session_on(Profile::nextcloud());
    put_event(&mut session, "holiday", TUESDAY);
    let subscription = CalendarProperties::named("Holidays").subscribed();
    session.dav.add_calendar("work", subscription);
    // This is how Nextcloud answers a sync on a subscription.
    let empty = "<multistatus xmlns='DAV:'><sync-token>of-another</sync-token></multistatus>";
    session.intercept(move |dav, request| {
        if asks(request, "sync-collection") {
            return Ok(Response::new(207).with_body(empty));
        }
        Ok(dav.respond(request))
    });
    assert_eq!(listed(&mut session), ["holiday"]);
}

#[test]
fn masked_entries_are_read_again_once_a_share_can_be_written() {
    let mut session = session_on(Profile::nextcloud());
    restart_with_a_cache_directory(&mut session);
    put_event(&mut session, "a", &format!("{TUESDAY}\nSUMMARY:Dentist"));
    let title = |session: &mut Session| {
        let listing = session.call("list_events", json!({"calendars": ["work"]}));
        listing.unwrap()["events"][0]["summary"].take()
    };
    let share = CalendarProperties::named("Work");
    session.dav.add_calendar("work", share.clone().read_only());
    session.intercept(|dav, request| {
        Ok(rewritten(dav.respond(request), |xml| {
            xml.replace("Dentist", "Busy")
        }))
    });
    assert_eq!(title(&mut session), "Busy");

    session.dav.add_calendar("work", share);
    session.intercept(|dav, request| Ok(dav.respond(request)));
    restart_with_a_cache_directory(&mut session);
    assert_eq!(title(&mut session), "Dentist");
}

/// A session on Nextcloud whose calendar `work` goes into the trash bin after `before` has run.
fn with_a_trashed_calendar(before: &str) -> Session {
    let mut session = session_on(Profile::nextcloud());
    put_event(&mut session, "a", TUESDAY);
    session.call(before, json!({})).unwrap();
    session.intercept(|dav, request| {
        // Asked only for its type and its sync token, Nextcloud 33 still calls it a calendar.
        let tells = request.header("Depth") == Some("1") || asks(request, "deleted-at");
        let retype = |row: &str| {
            if tells && row.contains("/work/</d:href>") {
                row.replace(
                    "<c:calendar/>",
                    "<deleted-calendar xmlns='http://nextcloud.com/ns'/>",
                )
            } else {
                row.to_owned()
            }
        };
        let retype_all = |xml: &str| xml.split_inclusive("</d:response>").map(retype).collect();
        Ok(rewritten(dav.respond(request), retype_all))
    });
    session
}

#[test]
fn a_calendar_that_goes_into_the_trash_bin_is_no_longer_listed() {
    for (before, wait) in [
        ("list_events", 0),
        ("list_events", 20_000),
        ("list_calendars", 0),
    ] {
        let mut session = with_a_trashed_calendar(before);
        session.advance(wait);
        let first = session.call("list_events", json!({})).unwrap();
        assert!(
            first["count"] == 0 && notes(&first).contains("has been deleted"),
            "{first}"
        );
        let second = session.call("list_events", json!({})).unwrap();
        assert_eq!((&second["count"], second.get("notes")), (&json!(0), None));
    }
}

#[test]
fn a_calendar_in_the_trash_bin_takes_no_write() {
    let id = put_event(&mut session_on(Profile::nextcloud()), "a", TUESDAY);
    for (tool, arguments) in [
        (
            "create_event",
            json!({"calendar_id": "work", "summary": "New", "start": "2027-01-05"}),
        ),
        ("update_event", json!({"id": id, "summary": "New"})),
    ] {
        let mut session = with_a_trashed_calendar("list_events");
        let refusal = session.call(tool, arguments).unwrap_err();
        assert!(
            refusal.contains("has been deleted") && session.writes().is_empty(),
            "{refusal}"
        );
    }
}

#[test]
fn a_new_calendar_counts_after_30_seconds_at_the_cost_of_one_request() {
    let mut session = session();
    let tuesday = json!({"from": "2027-01-05", "to": "2027-01-05"});
    session.call("get_free_busy", tuesday.clone()).unwrap();
    session
        .dav
        .add_calendar("club", CalendarProperties::default());
    let event =
        format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\n{TUESDAY}\nEND:VEVENT\nEND:VCALENDAR\n");
    session.dav.put("club", "a", event.replace('\n', "\r\n"));
    session.advance(30_000);
    session.requests.clear();
    assert_eq!(session.call("get_free_busy", tuesday).unwrap()["count"], 1);
    let is_of_a_calendar = |request: &&Request| {
        ["/work/", "/home/", "/club/"]
            .iter()
            .any(|end| request.url.ends_with(end))
    };
    let others: Vec<_> = session
        .requests
        .iter()
        .filter(|one| !is_of_a_calendar(one))
        .collect();
    assert_eq!(others.len(), 1, "{others:?}");
}
