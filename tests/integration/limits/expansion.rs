//! The budget of steps for rules and zones.

use super::*;
use caldav_mcp::calendar::clock::Instant;

const FROM_1990: &str = "DTSTART;TZID=Europe/Berlin:19900101T003000\nDURATION:PT10M\n";
/// A rule that never fires: it steps through the even seconds, and asks for an odd one.
const NEVER: &str = "RRULE:FREQ=SECONDLY;INTERVAL=2;BYSECOND=1;COUNT=5";

/// The time 09:00 UTC, that many days after the Tuesday.
fn day(number: i64) -> String {
    Instant(NOW.0 / 1_000 + 3_600 + (number + 1) * 86_400).compact()
}

/// Checks that the entry under test is reported as too costly to expand.
fn assert_bounded(session: &mut Session) {
    let id = id_under_test(session);
    assert!(
        list_week(session)["truncated"]["bounded_series"]
            .as_array()
            .unwrap()
            .contains(&json!(id))
    );
    assert_not_free(session, &id);
}

#[test]
fn daily_and_hourly_series_from_1990_are_ordinary() {
    for (rule, count) in [
        ("DAILY", 1),
        ("HOURLY", 24),
        ("DAILY;COUNT=20000", 1),
        ("HOURLY;COUNT=400000", 24),
    ] {
        let mut session = beside_a_good_event(&event(&format!("{FROM_1990}RRULE:FREQ={rule}")));
        assert_whole(
            &session
                .call(
                    "list_events",
                    json!({"from": "2027-01-05", "to": "2027-01-05"}),
                )
                .unwrap(),
            count,
        );
    }
}

#[test]
fn a_rule_that_fires_every_second_is_bounded() {
    assert_bounded(&mut beside_a_good_event(&event(&format!(
        "{TUESDAY}RRULE:FREQ=SECONDLY"
    ))));
}

#[test]
fn a_rule_that_never_fires_is_bounded_or_found_empty() {
    assert_bounded(&mut beside_a_good_event(&event(&format!(
        "{FROM_1990}{NEVER}"
    ))));
    for rule in [
        "YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "SECONDLY;BYMONTH=4;BYMONTHDAY=31;COUNT=2",
        "DAILY;BYSETPOS=2",
    ] {
        assert_whole(
            &list_week(&mut beside_a_good_event(&event(&format!(
                "{FROM_1990}RRULE:FREQ={rule}"
            )))),
            1,
        );
    }
}

#[test]
fn hundreds_of_costly_series_leave_an_ordinary_one_whole() {
    let mut session = beside_a_good_event(&event(&format!("{FROM_1990}RRULE:FREQ=DAILY")));
    for number in 0..300 {
        session.dav.put(
            "home",
            &format!("{number}.ics"),
            component("VCALENDAR", &event(&[FROM_1990, NEVER].concat())),
        );
    }
    let listed = list_week(&mut session);
    assert_eq!(listed["count"], 1 + 7);
    assert!(
        listed["truncated"]["follow_up"]
            .as_str()
            .unwrap()
            .starts_with("300 series")
    );
}

#[test]
fn a_task_that_cannot_be_followed_is_named_and_not_completed() {
    let lines = format!("UID:one\nDUE:19900101T000000Z\nEXDATE:19900101T000000Z\n{NEVER}");
    let mut session = beside_a_good_event(&component("VTODO", &lines));
    session.dav.put(
        "work",
        "late.ics",
        component(
            "VCALENDAR",
            &component("VTODO", "UID:late\nDUE:20260101T000000Z"),
        ),
    );
    let (id, listed) = (
        session.dav.id("t1", "work", UNDER_TEST),
        session
            .call("list_tasks", json!({"overdue": true}))
            .unwrap(),
    );
    assert_eq!(
        (&listed["count"], &listed["truncated"]["bounded_series"]),
        (&json!(1), &json!([id]))
    );
    assert!(
        session
            .call("complete_task", json!({"id": id}))
            .unwrap_err()
            .contains("limit on expansion")
    );
}

#[test]
fn an_entry_has_at_most_16_rules() {
    let with_rules = |count| {
        let rules: String = (0..count)
            .map(|extra| format!("RRULE:FREQ=YEARLY;INTERVAL={}\n", extra + 1))
            .collect();
        beside_a_good_event(&event(&format!("{TUESDAY}{rules}")))
    };
    assert_whole(&list_week(&mut with_rules(16)), 2);
    let mut session = with_rules(17);
    assert_noted(
        &list_week(&mut session),
        &id_under_test(&session),
        "rule cannot be read",
    );
}

#[test]
fn thousands_of_exceptions_are_read_and_follow_their_series() {
    let excluded: Vec<_> = (0..2_000).map(|pair| day(2 * pair + 1)).collect();
    let overrides =
        (1..=2_000).map(|pair| event(&format!("RECURRENCE-ID:{0}\nDTSTART:{0}", day(2 * pair))));
    let master = event(&format!(
        "{TUESDAY}RRULE:FREQ=DAILY;COUNT=5000\nEXDATE:{}",
        excluded.join(",")
    ));
    let mut session = beside_a_good_event(&(master + &overrides.collect::<String>()));
    assert_whole(&list_week(&mut session), 1 + 3);

    session
        .call(
            "update_event",
            json!({"id": id_under_test(&session), "start": "2027-01-05T10:00"}),
        )
        .unwrap();
    let late = session
        .call(
            "list_events",
            json!({"from": "2037-01-01", "to": "2037-01-11"}),
        )
        .unwrap();
    assert_whole(&late, 5);
    let is_moved = |event: &Value| {
        event["is_override"] == true && event["when"].as_str().unwrap().ends_with("10:00")
    };
    assert!(late["events"].as_array().unwrap().iter().all(is_moved));
}

#[test]
fn thousands_of_changes_to_all_later_occurrences_are_followed() {
    let ranges = (1..2_000).map(|pair| {
        event(&format!(
            "RECURRENCE-ID;RANGE=THISANDFUTURE:{}",
            day(2 * pair)
        ))
    });
    let entry = event(&format!("{TUESDAY}RRULE:FREQ=DAILY")) + &ranges.collect::<String>();
    assert_whole(&list_week(&mut beside_a_good_event(&entry)), 1 + 6);
}

/// Makes an account with an event in a zone of its own that has these rules.
fn in_own_zone(rules: &str) -> Session {
    let observance = component(
        "STANDARD",
        &format!("DTSTART:16010101T000000\nTZOFFSETTO:+0100\n{rules}"),
    );
    let zone = component("VTIMEZONE", &format!("TZID:Own\n{observance}"));
    beside_a_good_event(&(zone + &event("DTSTART;TZID=Own:20270105T100000")))
}

#[test]
fn a_zone_has_at_most_64_rules_and_only_yearly_ones() {
    let yearly = "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU\n";
    let listed = list_week(&mut in_own_zone(&yearly.repeat(64)));
    assert_whole(&listed, 2);
    assert_eq!(listed["events"][1]["when"], "Tue 2027-01-05 09:00");
    for rules in [
        &yearly.repeat(65),
        "RRULE:FREQ=SECONDLY",
        "RRULE:FREQ=YEARLY;BYHOUR=1,2",
    ] {
        let mut session = in_own_zone(rules);
        assert_noted(
            &list_week(&mut session),
            &id_under_test(&session),
            "time zone is not defined",
        );
    }
}

#[test]
fn usual_zone_rules_are_followed_however_long_ago_their_count_began() {
    let counted = "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU;COUNT=9999\n";
    assert_whole(&list_week(&mut in_own_zone(&counted.repeat(64))), 2);
}

#[test]
fn unusual_zone_rules_have_a_small_budget() {
    let unusual = "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=SU;BYSETPOS=-1\n";
    assert_whole(&list_week(&mut in_own_zone(&unusual.repeat(2))), 2);
    let dense = "RRULE:FREQ=YEARLY;BYMONTH=1,2,3,4,5,6,7,8,9;BYDAY=SU;BYSETPOS=-1\n";
    assert_bounded(&mut in_own_zone(&dense.repeat(64)));
}

#[test]
fn a_zone_that_changes_every_week_or_day_is_bounded() {
    for rule in [
        "RRULE:FREQ=YEARLY;BYDAY=MO",
        "RRULE:FREQ=YEARLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;COUNT=99999999",
    ] {
        assert_bounded(&mut in_own_zone(rule));
    }
}

#[test]
fn a_window_spans_366_days_and_a_search_ten_years() {
    let mut session = ordinary();
    for (tool, mut arguments, longest, limit) in [
        ("list_events", json!({}), "2028-01-02", "366"),
        ("list_tasks", json!({}), "2028-01-02", "366"),
        ("get_free_busy", json!({}), "2028-01-02", "366"),
        (
            "search_events",
            json!({"query": "good"}),
            "2037-01-01",
            "3653",
        ),
    ] {
        (arguments["from"], arguments["to"]) = ("2027-01-01".into(), longest.into());
        session.call(tool, arguments.clone()).unwrap();
        arguments["to"] = format!("{longest}T00:00:01").into();
        assert!(
            session
                .call(tool, arguments)
                .unwrap_err()
                .contains(&format!("limit of {limit} days"))
        );
    }
}
