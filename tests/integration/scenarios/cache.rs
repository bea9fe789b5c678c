//! A process that has already read a calendar answers as a new one does.

use super::world::*;
use serde_json::{Value, json};

/// Checks after each of several changes that an old process lists what a new one does. `entry`
/// makes an entry of that `kind` from a summary and a day of March 2036.
fn check_warm_equals_cold(kind: &str, entry: impl Fn(&str, u8) -> String) {
    let world = World::new();
    let mut warm = world.assistant();
    let mut expect = |summaries: &[&str]| {
        let listing: Value = warm.spring(kind);
        assert_eq!(column(&listing, "/summary"), summaries);
        assert_eq!(listing, world.assistant().spring(kind));
    };
    expect(&[]);
    let first = world.work.put("first.ics", &entry("First", 10));
    expect(&["First"]);
    let second = world.work.put("second.ics", &entry("Second", 11));
    expect(&["First", "Second"]);
    first.replace(&entry("Edited", 12));
    expect(&["Second", "Edited"]);
    first.replace(&entry("Edited twice", 12));
    expect(&["Second", "Edited twice"]);
    // SOGo gives the new entry the old one's ETag.
    second.delete();
    second.replace(&entry("Made anew", 11));
    expect(&["Made anew", "Edited twice"]);
    first.delete();
    expect(&["Made anew"]);
}

#[test]
fn events_are_fresh_straight_after_another_clients_change() {
    check_warm_equals_cold("events", |summary, day| {
        meeting(summary, &format!("203603{day}T0900"), "")
    });
}

#[test]
fn tasks_are_fresh_straight_after_another_clients_change() {
    check_warm_equals_cold("tasks", |summary, day| {
        task(&format!("SUMMARY:{summary}\nDUE;VALUE=DATE:203603{day}"))
    });
}

#[test]
fn an_event_is_followed_out_of_a_window_and_into_one_not_yet_read() {
    let world = World::new();
    let trip = world
        .work
        .put("trip.ics", &meeting("Trip", "20360325T0900", ""));
    world
        .work
        .put("party.ics", &meeting("Party", "20351201T2000", ""));
    let mut assistant = world.assistant();
    assert_eq!(only(&assistant.spring("events"))["summary"], "Trip");
    trip.replace(&meeting("Trip", "20351202T0900", ""));
    assert_eq!(assistant.spring("events"), json!([]));
    assert_eq!(
        column(
            &assistant.list("events", "2035-12-01", "2036-01-01"),
            "/summary"
        ),
        ["Party", "Trip"]
    );
}
