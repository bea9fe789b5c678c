//! Changing a recurring event: one occurrence, the whole series, and its rule.

use super::world::*;
use serde_json::json;

#[test]
fn a_new_series_keeps_its_wall_time_and_each_occurrence_can_be_changed_alone() {
    let world = World::new();
    let mut assistant = world.assistant();
    assistant.call(
        "create_event",
        json!({"calendar_id": world.work.id, "summary": "Standup", "start": "2036-03-17T09:00",
            "recurrence": "FREQ=WEEKLY;COUNT=4", "alarms": [{"trigger": "-PT10M"}]}),
    );
    let events = assistant.spring("events");
    assert_eq!(
        column(&events, "/start/value")[1..3],
        ["2036-03-24T09:00:00+01:00", "2036-03-31T09:00:00+02:00"]
    );

    let moved = assistant.call(
        "update_event",
        json!({"id": events[1]["id"], "start": "2036-04-01T14:00"}),
    );
    assert_eq!(
        moved["event"]["recurrence_id"]["value"],
        "2036-03-24T09:00:00+01:00"
    );
    assert_eq!(column(&moved["event"]["alarms"], "/trigger"), ["-PT10M"]);
    assistant.approve("delete_event", json!({"id": events[2]["id"]}));
    assert_eq!(
        rows(&assistant.spring("events")),
        [
            "Mon 2036-03-17 09:00 Standup",
            "Tue 2036-04-01 14:00 Standup",
            "Mon 2036-04-07 09:00 Standup"
        ]
    );
}

/// Returns a series on five Mondays from 17 March. The second is deleted, and the fourth is held on
/// Wednesday 9 April instead. `written` turns a day and an hour into the rest of a DTSTART line.
fn with_exceptions(
    written: impl Fn(&str, u8) -> String,
    end: impl Fn(&str, u8) -> String,
) -> String {
    let span = |day, hour| format!("DTSTART{}\nDTEND{}", written(day, hour), end(day, hour));
    let (deleted, replaced) = (written("20360324", 9), written("20360407", 9));
    event(&format!(
        "SUMMARY:Class\n{}\nRRULE:FREQ=WEEKLY;COUNT=5\nEXDATE{deleted}",
        span("20360317", 9)
    )) + &event(&format!(
        "SUMMARY:Exam\n{}\nRECURRENCE-ID{replaced}",
        span("20360409", 15)
    ))
}

fn timed_with_exceptions(parameters: &str, suffix: &str) -> String {
    let written = |day: &str, hour: u8| format!("{parameters}:{day}T{hour:02}0000{suffix}");
    with_exceptions(written, |day, hour| written(day, hour + 1))
}

/// Moves the series through its own id to `first`, and a copy of it through its third occurrence to
/// `third`.
fn check_move(series: &str, [first, third]: [&str; 2], expected: [&str; 4]) {
    let world = World::new();
    let mut assistant = world.assistant();
    for (name, start, id) in [
        ("whole.ics", first, "series_id"),
        ("through.ics", third, "id"),
    ] {
        let entry = world.work.put(name, series);
        let id = assistant.spring("events")[1][id].clone();
        let arguments = json!({"id": id, "scope": "entire_series", "start": start});
        assert_eq!(
            assistant.approve("update_event", arguments)["scope"],
            "entire_series"
        );
        assert_eq!(
            rows(&assistant.spring("events")),
            expected,
            "{}",
            entry.text().unwrap()
        );
        entry.delete();
    }
}

fn check_move_to_tuesdays_at_ten(series: &str) {
    let expected = [
        "Tue 2036-03-18 10:00 Class",
        "Tue 2036-04-01 10:00 Class",
        "Wed 2036-04-09 15:00 Exam",
        "Tue 2036-04-15 10:00 Class",
    ];
    check_move(series, ["2036-03-18T10:00", "2036-04-01T10:00"], expected);
}

#[test]
fn a_zoned_series_moves_with_its_exceptions() {
    check_move_to_tuesdays_at_ten(&timed_with_exceptions(";TZID=Europe/Berlin", ""));
}

#[test]
fn an_outlook_series_moves_with_its_exceptions() {
    check_move_to_tuesdays_at_ten(&timed_with_exceptions(";TZID=W. Europe Standard Time", ""));
}

#[test]
fn a_floating_series_moves_with_its_exceptions_needs_floating_times() {
    check_move_to_tuesdays_at_ten(&timed_with_exceptions("", ""));
}

#[test]
fn a_utc_series_moves_with_its_exceptions_and_stays_in_utc() {
    let expected = [
        "Tue 2036-03-18 11:00 Class",
        "Tue 2036-04-01 12:00 Class",
        "Wed 2036-04-09 17:00 Exam",
        "Tue 2036-04-15 12:00 Class",
    ];
    check_move(
        &timed_with_exceptions("", "Z"),
        ["2036-03-18T10:00Z", "2036-04-01T10:00Z"],
        expected,
    );
}

#[test]
fn an_all_day_series_moves_with_its_exceptions() {
    let next_day = |day: &str, _| format!(";VALUE=DATE:{}", day.parse::<u32>().unwrap() + 1);
    let series = with_exceptions(|day, _| format!(";VALUE=DATE:{day}"), next_day);
    let expected = [
        "Tue 2036-03-18 Class",
        "Tue 2036-04-01 Class",
        "Wed 2036-04-09 Exam",
        "Tue 2036-04-15 Class",
    ];
    check_move(&series, ["2036-03-18", "2036-04-01"], expected);
}

#[test]
fn next_monday_does_not_erase_the_years_of_a_running_series() {
    let world = World::new();
    let series = world.work.put(
        "old.ics",
        &meeting("Standup", "20200106T0900", "RRULE:FREQ=WEEKLY"),
    );
    let mut assistant = world.assistant();
    world.refuses(|| {
        assistant.attempt(
            "update_event",
            json!({"id": series.id, "start": "2036-03-24T10:00"}),
        )
    });
}

#[test]
fn a_rule_is_extended_shortened_and_removed() {
    let world = World::new();
    let series = world.work.put(
        "class.ics",
        &timed_with_exceptions(";TZID=Europe/Berlin", ""),
    );
    let mut assistant = world.assistant();
    let mut days_after = |change: serde_json::Value| {
        assistant.approve("update_event", change);
        let starts = column(&assistant.spring("events"), "/start/value");
        starts
            .iter()
            .map(|start| start[5..10].to_owned())
            .collect::<Vec<_>>()
    };
    let until = |day| json!({"id": series.id, "recurrence": format!("FREQ=WEEKLY;UNTIL={day}")});
    assert_eq!(
        days_after(until("20360421")),
        ["03-17", "03-31", "04-09", "04-14", "04-21"]
    );
    assert_eq!(days_after(until("20360331")), ["03-17", "03-31"]);
    assert_eq!(
        days_after(json!({"id": series.id, "clear": ["recurrence"]})),
        ["03-17"]
    );
    assert!(
        !series
            .content()
            .iter()
            .any(|line| line.starts_with("EXDATE") || line.starts_with("RECURRENCE-ID"))
    );
}

#[test]
fn renaming_a_series_renames_the_overrides_that_had_its_name() {
    let world = World::new();
    let late = meeting(
        "Standup",
        "20360324T1100",
        "RECURRENCE-ID;TZID=Europe/Berlin:20360324T090000",
    );
    let special = meeting(
        "Demo",
        "20360331T0900",
        "RECURRENCE-ID;TZID=Europe/Berlin:20360331T090000",
    );
    let series = world
        .work
        .put("standup.ics", &(weekly("Standup", "") + &late + &special));
    let mut assistant = world.assistant();
    assistant.approve("update_event", json!({"id": series.id, "summary": "Sync"}));
    assert_eq!(
        column(&assistant.spring("events"), "/summary"),
        ["Sync", "Sync", "Demo", "Sync"]
    );
}
