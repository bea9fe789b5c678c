//! Listings and searches are complete, although each server's own filters lose something.

use super::world::*;
use serde_json::json;

fn moved(from: &str, to: &str) -> String {
    meeting(
        "Moved",
        to,
        &format!("RECURRENCE-ID;TZID=Europe/Berlin:{from}00"),
    )
}

/// Checks the listing of one stored entry. It asks twice, because Xandikos builds an index
/// meanwhile and answers from it the second time.
#[track_caller]
fn check(stored: &str, [from, to]: [&str; 2], expected: &[&str]) {
    let world = World::new();
    world.work.put("entry.ics", stored);
    let kind = if stored.starts_with("BEGIN:VTODO") {
        "tasks"
    } else {
        "events"
    };
    let mut assistant = world.assistant();
    for _ in 0..2 {
        assert_eq!(rows(&assistant.list(kind, from, to)), expected);
    }
}

#[test]
fn an_occurrence_moved_past_the_end_of_its_series() {
    let stored = weekly("Standup", "") + &moved("20360407T0900", "20360812T0900");
    check(
        &stored,
        ["2036-08-12", "2036-08-13"],
        &["Tue 2036-08-12 09:00 Moved"],
    );
}

#[test]
fn an_occurrence_moved_before_the_start_of_its_series() {
    let stored = weekly("Standup", "") + &moved("20360324T0900", "20360108T0900");
    check(
        &stored,
        ["2036-01-08", "2036-01-09"],
        &["Tue 2036-01-08 09:00 Moved"],
    );
}

#[test]
fn nothing_is_left_in_a_deleted_or_vacated_slot() {
    let series = weekly("Standup", "EXDATE;TZID=Europe/Berlin:20360324T090000");
    check(
        &(series + &moved("20360331T0900", "20360812T0900")),
        ["2036-03-18", "2036-04-07"],
        &[],
    );
}

#[test]
fn an_extra_date_without_a_rule() {
    let stored = meeting(
        "Talk",
        "20360108T0900",
        "RDATE;TZID=Europe/Berlin:20360812T090000",
    );
    check(
        &stored,
        ["2036-08-12", "2036-08-13"],
        &["Tue 2036-08-12 09:00 Talk"],
    );
}

#[test]
fn the_second_override_without_a_series_needs_lone_overrides() {
    let stored = moved("20360107T0900", "20360108T0900") + &moved("20360811T0900", "20360812T0900");
    check(
        &stored,
        ["2036-08-12", "2036-08-13"],
        &["Tue 2036-08-12 09:00 Moved"],
    );
}

#[test]
fn an_endless_series_past_the_end_of_32_bit_time() {
    let stored = meeting("Standup", "20360317T0900", "RRULE:FREQ=WEEKLY");
    check(
        &stored,
        ["2040-06-04", "2040-06-05"],
        &["Mon 2040-06-04 09:00 Standup"],
    );
}

#[test]
fn a_daily_series_from_long_ago() {
    let stored = meeting("Pills", "20100104T0800", "RRULE:FREQ=DAILY");
    check(
        &stored,
        ["2036-03-29", "2036-03-31"],
        &["Sat 2036-03-29 08:00 Pills", "Sun 2036-03-30 08:00 Pills"],
    );
}

/// Each of these is on Friday 20 June, and the time-range filter of some release of Radicale does
/// not find it there.
#[test]
fn the_shapes_of_event_that_radicales_filter_loses() {
    let world = World::new();
    let all_later_ones = "RECURRENCE-ID;RANGE=THISANDFUTURE;TZID=Europe/Berlin:20360324T090000";
    let moved_on = weekly("Standup", "")
        + &meeting("Moved with all later ones", "20360613T0900", all_later_ones);
    world.work.put("moved.ics", &moved_on);
    let in_days = event("SUMMARY:Duration in days\nDTSTART:20360601T080000Z\nDURATION:P30D");
    world.work.put("days.ics", &in_days);
    let shapes = [
        (
            "Long period",
            "20360501T0900",
            "RDATE;VALUE=PERIOD:20360601T070000Z/P30D",
        ),
        (
            "No rule left",
            "20360620T1000",
            "EXDATE;TZID=Europe/Berlin:20360627T100000",
        ),
        (
            "Only its start",
            "20360620T1100",
            "RRULE:FREQ=MONTHLY;BYMONTHDAY=28;UNTIL=20360622T000000Z",
        ),
        ("Over 10000 times", "20000101T1200", "RRULE:FREQ=DAILY"),
        (
            "Two kinds of weekday",
            "20360505T1300",
            "RRULE:FREQ=MONTHLY;BYDAY=1MO,FR",
        ),
    ];
    for (index, (summary, start, line)) in shapes.into_iter().enumerate() {
        world
            .work
            .put(&format!("{index}.ics"), &meeting(summary, start, line));
    }
    let listing = world.assistant().list("events", "2036-06-20", "2036-06-21");
    let mut summaries = column(&listing, "/summary");
    summaries.sort();
    assert_eq!(
        summaries,
        [
            "Duration in days",
            "Long period",
            "Moved with all later ones",
            "No rule left",
            "Only its start",
            "Over 10000 times",
            "Two kinds of weekday"
        ]
    );
}

#[test]
fn a_birthday_from_before_1970() {
    let stored = event(
        "SUMMARY:Birthday\nDTSTART;VALUE=DATE:19650325\nDTEND;VALUE=DATE:19650326\nRRULE:FREQ=YEARLY",
    );
    check(
        &stored,
        ["2036-03-25", "2036-03-25"],
        &["Tue 2036-03-25 Birthday"],
    );
}

#[test]
fn an_all_day_event_without_an_end_at_midday() {
    let stored = event("SUMMARY:Holiday\nDTSTART;VALUE=DATE:20360325");
    check(
        &stored,
        ["2036-03-25T12:00", "2036-03-25T13:00"],
        &["Tue 2036-03-25 Holiday"],
    );
}

#[test]
fn an_event_of_no_length_at_the_start_of_the_window_needs_zero_length() {
    let stored = event("SUMMARY:Deadline\nDTSTART:20360325T110000Z");
    check(
        &stored,
        ["2036-03-25T12:00", "2036-03-25T13:00"],
        &["Tue 2036-03-25 12:00 Deadline"],
    );
}

#[test]
fn a_floating_time_that_the_server_reads_as_utc_needs_floating_times() {
    let stored = event("SUMMARY:Run\nDTSTART:20360812T070000\nDTEND:20360812T073000");
    check(
        &stored,
        ["2036-08-12T07:00", "2036-08-12T07:30"],
        &["Tue 2036-08-12 07:00 Run"],
    );
}

#[test]
fn a_windows_zone_without_its_definition() {
    let zone = r#"TZID="Tokyo Standard Time""#;
    let stored = event(&format!(
        "SUMMARY:Call\nDTSTART;{zone}:20360812T160000\nDTEND;{zone}:20360812T163000"
    ));
    check(
        &stored,
        ["2036-08-12T09:00", "2036-08-12T09:30"],
        &["Tue 2036-08-12 09:00 Call"],
    );
}

#[test]
fn a_task_with_only_a_due_time() {
    check(
        &task("SUMMARY:Report\nDUE:20360325T110000Z"),
        ["2036-03-25", "2036-03-26"],
        &["Tue 2036-03-25 12:00 Report"],
    );
}

#[test]
fn a_later_occurrence_of_a_task() {
    let stored =
        task("SUMMARY:Report\nDTSTART:20360108T100000Z\nDUE:20360108T110000Z\nRRULE:FREQ=WEEKLY");
    check(
        &stored,
        ["2036-03-25", "2036-03-26"],
        &["Tue 2036-03-25 11:00 Report"],
    );
}

#[test]
fn a_task_without_a_date() {
    let world = World::new();
    let someday = world.home.put("someday.ics", &task("SUMMARY:Learn Welsh"));
    assert_eq!(
        only(
            &world
                .assistant()
                .call("list_tasks", json!({"undated": true}))["tasks"]
        )["id"],
        someday.id
    );
}

#[test]
fn entries_with_odd_names_are_listed_once_and_can_be_edited() {
    let world = World::new();
    let names = [
        "a@b.ics",
        "a+b.ics",
        "café.ics",
        "a b.ics",
        "a&b.ics",
        "50%.ics",
        "会議.ics",
        "no-extension",
    ];
    let mut assistant = world.assistant();
    for name in names {
        let entry = world.work.put(name, &meeting("Odd", "20360325T1000", ""));
        let id = only(&assistant.spring("events"))["id"].clone();
        assistant.call("update_event", json!({"id": id, "summary": "Even"}));
        assert!(
            entry.content().contains(&"SUMMARY:Even".to_owned()),
            "{name}"
        );
        assistant.approve("delete_event", json!({"id": id}));
        assert_eq!(entry.text(), None, "{name}");
    }
}

/// Checks that an entry of that name is listed or, where the server cannot serve the name that it
/// listed, that a note says so.
fn check_never_lost_in_silence(name: &str) {
    let world = World::new();
    world
        .work
        .put("plain.ics", &meeting("Plain", "20360325T0900", ""));
    world.work.put(name, &meeting("Odd", "20360325T1000", ""));
    let listing = world.assistant().call(
        "list_events",
        json!({"from": "2036-03-25", "to": "2036-03-26"}),
    );
    let expected = if listing.get("notes").is_some() {
        &["Plain"][..]
    } else {
        &["Plain", "Odd"]
    };
    assert_eq!(
        column(&listing["events"], "/summary"),
        expected,
        "{listing}"
    );
}

#[test]
fn a_name_that_looks_encoded_is_not_lost() {
    check_never_lost_in_silence("a%41.ics");
}

#[test]
fn a_name_with_a_colon_and_a_semicolon_is_not_lost_needs_semicolons() {
    check_never_lost_in_silence("a:b;c.ics");
}

#[test]
fn a_search_folds_case_and_accents_and_takes_commas() {
    let world = World::new();
    world
        .work
        .put("a.ics", &meeting("Über den Plan", "20360325T0900", ""));
    world.home.put(
        "b.ics",
        &meeting("Coffee", "20360326T0900", "LOCATION:Café Noir\\, Paris"),
    );
    world
        .home
        .put("late.ics", &meeting("Über das Jahr", "20361230T0900", ""));
    world.work.put(
        "c.ics",
        &(weekly("Standup", "") + &moved("20360331T0900", "20360401T0900")),
    );
    let mut assistant = world.assistant();
    for (query, expected) in [
        ("über", "Tue 2036-03-25 09:00 Über den Plan"),
        ("UBER", "Tue 2036-03-25 09:00 Über den Plan"),
        ("cafe noir, paris", "Wed 2036-03-26 09:00 Coffee"),
        ("moved", "Tue 2036-04-01 09:00 Moved"),
    ] {
        let found = assistant.call(
            "search_events",
            json!({"query": query, "from": "2036-03-01", "to": "2036-05-01"}),
        );
        assert_eq!(rows(&found["events"]), [expected], "{query}");
    }
}

#[test]
fn what_does_my_month_look_like() {
    let world = World::new();
    world.work.put(
        "daily.ics",
        &meeting(
            "Standup",
            "20360301T0900",
            "RRULE:FREQ=DAILY\nLOCATION:Room 4",
        ),
    );
    world.work.put(
        "noon.ics",
        &meeting("Lunch", "20360301T1200", "RRULE:FREQ=DAILY"),
    );
    world.home.put(
        "gym.ics",
        &meeting("Gym", "20360301T1800", "RRULE:FREQ=DAILY"),
    );
    world.home.put(
        "trip.ics",
        &event("SUMMARY:Trip\nDTSTART;VALUE=DATE:20360329\nDTEND;VALUE=DATE:20360331"),
    );
    let march = json!({"from": "2036-03-01", "to": "2036-04-01", "view": "agenda"});
    let agenda = world.assistant().call("list_events", march);
    let sunday = &agenda["days"][29];
    assert_eq!(sunday["date"], "2036-03-30");
    assert_eq!(
        column(&sunday["events"], "/time"),
        ["all day", "09:00-10:00", "12:00-13:00", "18:00-19:00"]
    );
    assert_eq!(
        column(&agenda["days"][30]["events"], "/summary"),
        ["Standup", "Lunch", "Gym"]
    );
    let calendars = world.assistant().call("list_calendars", json!({}));
    let [work, home] = [&world.work, &world.home].map(|calendar| {
        let mut listed = calendars["calendars"].as_array().unwrap().iter();
        let listed = listed.find(|one| one["id"] == calendar.id).unwrap();
        listed["short_name"].as_str().unwrap()
    });
    assert_eq!(
        column(&sunday["events"], "/calendar"),
        [home, work, work, home]
    );
}
