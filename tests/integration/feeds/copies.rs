//! When a feed is fetched, and what is said of a copy that could not be renewed.

use super::*;
use crate::loopback::web_page;
use crate::program::assert_mentions;

fn maths() -> Response {
    published(&lesson("Maths", 9))
}

#[test]
fn a_copy_is_used_for_15_minutes_also_by_a_new_process() {
    let mut user = Subscriber::new(maths());
    user.list();
    user.serve(Ok(published(&lesson("Art", 10))));
    user.session.advance(14 * MINUTE);
    assert_eq!(titles(&user.list()), ["Own", "Maths"]);
    user.restart();
    let listing = user.list();
    assert_eq!(
        (titles(&listing), &*notes(&listing)),
        (vec!["Own", "Maths"], "")
    );
    assert_eq!(user.fetches().len(), 1);
    user.session.advance(MINUTE);
    assert_eq!(titles(&user.list()), ["Own", "Art"]);
}

#[test]
fn a_later_fetch_names_the_version_that_it_has_if_that_can_be_relied_on() {
    let (earlier, now) = (
        "Sun, 03 Jan 2027 10:00:00 GMT",
        "Mon, 04 Jan 2027 00:00:00 GMT",
    );
    for (header, value, condition) in [
        ("etag", "W/\"1\"", Some("If-None-Match")),
        ("last-modified", earlier, Some("If-Modified-Since")),
        ("last-modified", now, None),
        ("etag", "\"\u{fffd}\"", None),
    ] {
        let mut user = Subscriber::new(maths().with_header(header, value).with_header("date", now));
        user.list();
        user.restart();
        user.session.advance(30 * HOUR);
        user.serve(Ok(Response::new(304)));
        let result = user.free_busy();
        let expected = condition.map(|name| (name.to_owned(), value.to_owned()));
        assert_eq!(user.fetches()[1].headers, Vec::from_iter(expected));
        // A 304 that answers no condition confirms nothing.
        assert_eq!(result["free"].is_array(), condition.is_some(), "{result}");
        user.restart();
        user.list();
        assert_eq!(
            user.fetches().len(),
            if condition.is_some() { 2 } else { 3 }
        );
    }
}

#[test]
fn after_a_failure_the_copy_is_shown_with_its_age_and_trusted_for_a_day() {
    for (reply, cause) in [
        (Ok(Response::new(429)), "HTTP 429"),
        (Ok(Response::new(404)), "Check the link in CALDAV_FEEDS."),
        (Ok(Response::new(401)), "HTTP 401"),
        (Err(Failure::UnknownHost), "host name"),
    ] {
        let mut user = Subscriber::new(maths());
        let id = user.list()["events"][1]["id"].clone();
        user.serve(reply);
        user.session.advance(3 * HOUR);
        let result = user.free_busy();
        assert_eq!(column(&result["free"], "start"), ["2027-01-05T10:00:00Z"]);
        assert_mentions(&notes(&result), &[FEED, "as it was 3 hours ago", cause]);
        assert_mentions(
            &notes(&user.call("get_event", json!({"id": id}))),
            &["3 hours ago"],
        );

        user.restart();
        user.session.advance(22 * HOUR);
        let result = user.free_busy();
        assert_eq!(
            (&result["free"], &result["incomplete"]),
            (&json!(null), &json!([FEED]))
        );
        assert_eq!(result["count"], 2);
        assert_mentions(
            &notes(&result),
            &["Something may be missing", "25 hours ago"],
        );
    }
}

#[test]
fn a_body_that_is_no_whole_calendar_offers_no_free_time_with_or_without_a_copy() {
    let whole = calendar(&(lesson("Art", 10) + &lesson("Music", 11)));
    let cut_at = |end: usize| Ok(Response::new(200).with_body(&whole[..end]));
    for reply in [
        Ok(web_page(200, "Sign in")),
        cut_at(0),
        cut_at(whole.len() / 2),
        cut_at(whole.rfind("END:VCALENDAR").unwrap()),
        Err(Failure::Interrupted),
        Err(Failure::TooLarge),
    ] {
        for has_copy in [false, true] {
            let mut user = Subscriber::new(maths());
            if has_copy {
                user.list();
            }
            user.session.advance(16 * MINUTE);
            // A milder failure afterwards does not make the copy good again.
            for reply in [reply.clone(), Ok(Response::new(503))] {
                user.serve(reply);
                let result = user.free_busy();
                assert_eq!(
                    (&result["free"], &result["incomplete"]),
                    (&json!(null), &json!([FEED]))
                );
                assert_eq!(result["count"], if has_copy { 2 } else { 1 });
                user.session.advance(MINUTE);
            }
            user.serve(Ok(published(&lesson("Art", 10))));
            let result = user.free_busy();
            assert_eq!(
                (column(&result["free"], "start").len(), &*notes(&result)),
                (2, "")
            );
        }
    }
}

#[test]
fn a_feed_that_fails_alone_is_an_error_and_not_an_empty_calendar() {
    let mut user = Subscriber::without_caldav(web_page(200, "Sign in"));
    let error = user.session.call("list_events", that_day()).unwrap_err();
    assert_mentions(&error, &[FEED, "web page", "CALDAV_FEEDS"]);
}

#[test]
fn a_server_that_fails_is_asked_less_and_less_often() {
    let fetches_in_an_hour = |reply| {
        let mut user = Subscriber::without_caldav(maths());
        user.serve(reply);
        for _ in 0..360 {
            user.session.call("list_events", that_day()).unwrap_err();
            user.session.advance(10_000);
        }
        user.fetches().len()
    };
    // At 0, 1, 3, 7, 15, 30 and 45 minutes.
    assert_eq!(fetches_in_an_hour(Ok(Response::new(429))), 7);
    assert_eq!(fetches_in_an_hour(Ok(Response::new(500))), 10);
    let wait = Response::new(429).with_header("retry-after", "2400");
    assert_eq!(fetches_in_an_hour(Ok(wait)), 2);
    // These requests have reached nobody.
    assert_eq!(fetches_in_an_hour(Err(Failure::Unreachable)), 360);
}

#[test]
fn a_slow_feed_holds_up_no_other_calendar_and_serves_a_later_call() {
    let mut user = Subscriber::new(maths());
    user.session.feed_delay = 70_000;
    for _ in 0..2 {
        let result = user.free_busy();
        assert_eq!(
            (&result["count"], &result["incomplete"]),
            (&json!(1), &json!([FEED]))
        );
    }
    assert_eq!(user.session.now().0 - NOW.0, 16_000);
    user.session.advance(MINUTE);
    assert_eq!(titles(&user.list()), ["Own", "Maths"]);
    assert_eq!(user.fetches().len(), 1);

    // With a copy, the wait is shorter. One that is over a day old is shown too.
    for (age, wait, is_trusted) in [(HOUR, 8_000, true), (30 * HOUR, 15_000, false)] {
        user.session.advance(age);
        let start = user.session.now().0;
        let result = user.free_busy();
        assert_eq!(user.session.now().0 - start, wait);
        assert_eq!(
            (&result["count"], result["free"].is_array()),
            (&json!(2), is_trusted)
        );
        assert_mentions(&notes(&result), &["ago", "has not answered yet"]);
    }
}

#[test]
fn calls_at_once_share_one_fetch() {
    let mut user = Subscriber::without_caldav(maths());
    user.session.feed_delay = 2_000;
    let calls = [("list_events", that_day()), ("list_events", that_day())];
    for listing in user.session.call_together(&calls) {
        assert_eq!(titles(&listing.unwrap()), ["Maths"]);
    }
    assert_eq!(user.fetches().len(), 1);
}

#[test]
fn a_clock_that_jumps_never_makes_a_copy_younger() {
    let mut user = Subscriber::without_caldav(maths());
    user.list();
    // The machine has slept.
    user.session.feed(Input::ClockSet(Timestamp(NOW.0 + HOUR)));
    user.list();
    assert_eq!(user.fetches().len(), 2);
    // The new process has the earlier time again, so that the copy is from its future.
    user.restart();
    user.list();
    user.session.feed(Input::ClockSet(Timestamp(NOW.0 - HOUR)));
    user.session.advance(15 * MINUTE);
    user.list();
    assert_eq!(user.fetches().len(), 4);
}

#[test]
fn another_link_under_the_same_name_does_not_get_the_old_copy() {
    let mut user = Subscriber::new(maths());
    user.list();
    user.restart();
    let other = [(
        "CALDAV_FEEDS",
        "school=https://feeds.example.test/other.ics",
    )];
    let config = user.session.dav.config(&other).unwrap();
    user.session
        .restart_as(config.with_cache_on_disk())
        .unwrap();
    user.serve(Ok(published(&lesson("Art", 10))));
    assert_eq!(titles(&user.list()), ["Own", "Art"]);
}

#[test]
fn an_unreadable_entry_is_the_same_gap_after_a_restart() {
    let broken = event("UID:x\nDTSTART:20270105T1\nDTEND:20270105T110000Z\nBEGIN:VALARM");
    let mut user = Subscriber::new(published(&(broken + &lesson("Maths", 9))));
    let before = user.free_busy();
    assert!(before["incomplete"].is_array(), "{before}");
    user.restart();
    assert_eq!(user.free_busy(), before);
    assert_eq!(user.fetches().len(), 1);
}

#[test]
fn a_new_process_knows_of_a_broken_body_until_a_fetch_succeeds() {
    let mut user = Subscriber::new(maths());
    user.list();
    user.session.advance(16 * MINUTE);
    for status in [200, 500, 429] {
        user.serve(Ok(web_page(status, "Sign in")));
        let result = user.free_busy();
        assert_eq!(
            (&result["free"], &result["incomplete"]),
            (&json!(null), &json!([FEED]))
        );
        user.restart();
    }
    user.session.advance(15 * MINUTE);
    for reply in [maths(), Response::new(500)] {
        user.serve(Ok(reply));
        assert!(user.free_busy()["free"].is_array());
        user.restart();
        user.session.advance(16 * MINUTE);
    }
    assert_eq!(user.fetches().len(), 6);
}

#[test]
fn a_new_process_keeps_the_pause_after_a_429() {
    let mut user = Subscriber::new(Response::new(429));
    // The pause doubles from one process to the next.
    for (wait, fetches) in [(0, 1), (59_000, 1), (1_000, 2), (MINUTE, 2), (MINUTE, 3)] {
        user.session.advance(wait);
        assert_mentions(&notes(&user.list()), &["HTTP 429"]);
        assert_eq!(user.fetches().len(), fetches);
        user.restart();
    }
}
