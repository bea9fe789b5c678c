//! A sync token or a date is only a hint. What an answer rests on has been compared with the
//! server's ETags in this process within the last 30 seconds.
//!
//! Each answer here is held against that of a new process without a cache.

use super::account::{PLAIN, START, account};
use super::mishap::{MAX_MILLIS_HIDDEN, Mishap, other_apps_write};
use super::rival::RivalAction;
use super::world::intent::Intent;
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Failure, Input, Timestamp};
use fastrand::Rng;
use serde_json::{Value, json};
use std::cell::Cell;
use std::rc::Rc;

const TOOLS: [&str; 4] = [
    "list_events",
    "list_tasks",
    "list_journals",
    "get_free_busy",
];
/// The date of a change in Radicale is of no use to a client until it is a few seconds old.
const SETTLE_MILLIS: i64 = 5_000;

fn start(dav: Dav, now: Timestamp) -> Session {
    Session::new(&[("CALDAV_TIMEZONE", "Europe/Berlin")], dav, now).unwrap()
}

fn start_with_cache_on_disk(dav: Dav) -> Session {
    let mut session = start(dav, START);
    let config = session.dav.config(&[("CALDAV_TIMEZONE", "Europe/Berlin")]);
    session
        .restart_as(config.unwrap().with_cache_on_disk())
        .unwrap();
    session
}

/// Ends the process in order, so that it saves its cache, and starts another.
fn restart(session: &mut Session) {
    session.feed(Input::Closed);
    session.restart().unwrap();
}

/// Returns an answer without its time, so that two can be compared.
fn ask(session: &mut Session, tool: &'static str) -> Result<Value, String> {
    let mut intent = Intent::listing(tool);
    if tool == "get_free_busy" {
        intent = intent.with("min_minutes", 30);
    }
    let mut result = session.call(tool, intent.arguments)?;
    result.as_object_mut().unwrap().shift_remove("now");
    Ok(result)
}

fn answers(session: &mut Session) -> [Result<Value, String>; 4] {
    TOOLS.map(|tool| ask(session, tool))
}

fn true_answers(session: &Session) -> [Result<Value, String>; 4] {
    answers(&mut start(session.dav.clone(), session.now()))
}

/// For every server and mishap: fills a cache, lets the mishap strike, runs `then`, and checks the
/// next answers, and those after one more change through the server.
fn check_after_every_mishap(then: impl Fn(&mut Session)) {
    let mut mishaps_that_showed = Vec::new();
    for (seed, profile) in (0..).zip(Profile::all()) {
        for mishap in Mishap::ALL {
            let context = format!("{mishap:?} on {}", profile.name);
            let mut rng = Rng::with_seed(seed);
            let backup = account(profile.clone());
            let mut session = start_with_cache_on_disk(backup.clone());
            other_apps_write(&mut session.dav, 3, &mut rng, 0);
            session.advance(SETTLE_MILLIS);
            let before = answers(&mut session);

            mishap.strike(&mut session.dav, &backup, &mut rng, 10);
            then(&mut session);
            let after = answers(&mut session);
            assert_eq!(after, true_answers(&session), "{context}");
            if after != before {
                mishaps_that_showed.push(mishap);
            }

            RivalAction::DeleteAndRecreate.perform(&mut session.dav, PLAIN, 20);
            assert_eq!(
                answers(&mut session),
                true_answers(&session),
                "{context}, and a change"
            );
        }
    }
    for mishap in Mishap::ALL {
        let count = mishaps_that_showed
            .iter()
            .filter(|&&other| other == mishap)
            .count();
        assert!(
            count > Profile::all().len() / 2,
            "{mishap:?} changed only {count} answers"
        );
    }
}

#[test]
fn a_new_process_is_never_misled_by_its_cache_on_disk() {
    check_after_every_mishap(restart);
}

#[test]
fn a_running_process_is_right_again_after_thirty_seconds() {
    check_after_every_mishap(|session| {
        session.advance(MAX_MILLIS_HIDDEN);
    });
}

#[test]
fn listings_in_between_do_not_put_off_the_comparison() {
    check_after_every_mishap(|session| {
        for _ in 0..3 {
            ask(session, "list_events").unwrap();
            session.advance(MAX_MILLIS_HIDDEN / 3);
        }
    });
}

/// Which requests get no reply, once the first of them has had none.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Outage {
    OnlyThatOne,
    AllLaterOnes,
}

/// Makes a call on a cache that is due for a comparison, and whose request of that number times
/// out. Returns `false` if the call has no such request.
fn check_timeout(
    profile: &Profile,
    tool: &'static str,
    is_new_process: bool,
    outage: Outage,
    number: usize,
) -> bool {
    let context = format!(
        "{tool} on {}, {outage:?} from request {number}",
        profile.name
    );
    let mut session = start_with_cache_on_disk(account(profile.clone()));
    session.advance(SETTLE_MILLIS);
    let old = ask(&mut session, tool).unwrap();
    let moved = PLAIN.text().replace("20270106T08", "20270106T14");
    assert!(session.dav.overwrite_file("work", &PLAIN.name(), moved));
    if is_new_process {
        restart(&mut session);
    } else {
        session.advance(MAX_MILLIS_HIDDEN);
    }
    let truth = ask(&mut start(session.dav.clone(), session.now()), tool).unwrap();
    assert_ne!(truth, old, "{context}");

    let requests = Rc::new(Cell::new(0));
    let counter = Rc::clone(&requests);
    session.intercept(move |dav, request| {
        let index = counter.replace(counter.get() + 1);
        if index == number || index > number && outage == Outage::AllLaterOnes {
            Err(Failure::Timeout)
        } else {
            Ok(dav.respond(request))
        }
    });
    // An error is an honest answer too.
    if let Ok(answer) = ask(&mut session, tool) {
        check_is_true_or_admits_a_gap(&answer, &truth, &context);
    }

    session.intercept(|dav, request| Ok(dav.respond(request)));
    let answer = ask(&mut session, tool).unwrap();
    for field in ["events", "busy", "free"] {
        assert_eq!(answer[field], truth[field], "{context}, afterwards");
    }
    requests.get() > number
}

fn check_is_true_or_admits_a_gap(answer: &Value, truth: &Value, context: &str) {
    let mut is_whole = true;
    for field in ["events", "busy"] {
        let true_rows = truth[field].as_array().map_or(&[][..], Vec::as_slice);
        for row in answer[field].as_array().into_iter().flatten() {
            assert!(true_rows.contains(row), "{context}: {row} is out of date");
        }
        is_whole &= answer[field] == truth[field];
    }
    if is_whole && answer.get("incomplete").is_none() {
        assert_eq!(answer["free"], truth["free"], "{context}");
    } else {
        assert!(answer["notes"].is_array(), "{context}: no note in {answer}");
        assert_eq!(answer["free"], json!(null), "{context}");
    }
}

#[test]
fn a_timeout_during_a_comparison_gives_a_note_and_no_free_time() {
    for profile in [
        Profile::default(),
        Profile::nextcloud(),
        Profile::davical(),
        Profile::fastmail(),
        Profile::radicale(),
        Profile::without_sync(),
    ] {
        for tool in ["list_events", "get_free_busy"] {
            for is_new_process in [false, true] {
                for outage in [Outage::OnlyThatOne, Outage::AllLaterOnes] {
                    let mut number = 0;
                    while check_timeout(&profile, tool, is_new_process, outage, number) {
                        number += 1;
                    }
                    assert!(number > 0, "{tool} on {} asked nothing", profile.name);
                }
            }
        }
    }
}
