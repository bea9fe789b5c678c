//! Busy time, free slots and clashes.

use super::world::*;
use serde_json::{Value, json};

fn spans(periods: &Value) -> Vec<String> {
    let ends = column(periods, "/end");
    column(periods, "/start")
        .iter()
        .zip(ends)
        .map(|(start, end)| format!("{start} {}", &end[11..16]))
        .collect()
}

#[test]
fn only_what_takes_the_users_time_is_busy() {
    let world = World::new();
    world.work.put("standup.ics", &weekly("Standup", ""));
    world.home.put(
        "maybe.ics",
        &meeting("Maybe", "20360325T1000", "STATUS:TENTATIVE"),
    );
    world.work.put(
        "off.ics",
        &meeting("Off", "20360326T1000", "STATUS:CANCELLED"),
    );
    world.work.put(
        "fyi.ics",
        &meeting("FYI", "20360327T1000", "TRANSP:TRANSPARENT"),
    );
    world.work.put(
        "no.ics",
        &meeting("Declined", "20360328T1000", &invitation("DECLINED")),
    );
    let answer = world.assistant().call(
        "get_free_busy",
        json!({"from": "2036-03-24T09:30", "to": "2036-04-01"}),
    );
    assert_eq!(
        spans(&answer["busy"]),
        [
            "2036-03-24T09:30:00+01:00 10:00",
            "2036-03-25T10:00:00+01:00 11:00",
            "2036-03-31T09:00:00+02:00 10:00"
        ]
    );
    assert_eq!(answer["busy"][1]["type"], "BUSY-TENTATIVE");
    assert_eq!(
        (&answer["method"], answer.get("incomplete")),
        (&json!("computed"), None)
    );
}

#[test]
fn find_45_free_minutes_tuesday_to_thursday_nine_to_five() {
    let world = World::new();
    world.work.put(
        "daily.ics",
        &meeting("Standup", "20360324T0930", "RRULE:FREQ=DAILY"),
    );
    world.home.put(
        "away.ics",
        &event("SUMMARY:Away\nDTSTART;VALUE=DATE:20360401\nDTEND;VALUE=DATE:20360402"),
    );
    world.home.put(
        "maybe.ics",
        &meeting("Maybe", "20360402T1515", "STATUS:TENTATIVE"),
    );
    world.work.put(
        "off.ics",
        &meeting("Off", "20360327T1200", "STATUS:CANCELLED"),
    );
    world.work.put(
        "no.ics",
        &meeting("Declined", "20360327T1400", &invitation("DECLINED")),
    );
    let question = json!({"from": "2036-03-27", "to": "2036-04-03", "min_minutes": 45,
        "weekdays": ["TU", "WE", "TH"], "day_start": "09:00", "day_end": "17:00"});
    assert_eq!(
        spans(&world.assistant().call("get_free_busy", question)["free"]),
        [
            "2036-03-27T10:30:00+01:00 17:00",
            "2036-04-02T10:30:00+02:00 15:15",
            "2036-04-02T16:15:00+02:00 17:00"
        ]
    );
}

#[test]
fn book_the_dentist_at_nine() {
    let world = World::new();
    let standup = world.work.put("standup.ics", &weekly("Standup", ""));
    let mut assistant = world.assistant();
    let dentist =
        json!({"calendar_id": world.home.id, "summary": "Dentist", "start": "2036-03-31T09:00"});

    let first = assistant.call("create_event", dentist.clone());
    assert_eq!(
        only(&first["conflicts"])["id"],
        standup.occurrence("20360331T0900")
    );
    assert_eq!(first.get("duplicate_of"), None);

    let second = assistant.call("create_event", dentist);
    assert_eq!(second["duplicate_of"], first["id"]);

    let later = assistant.call(
        "update_event",
        json!({"id": second["id"], "start": "2036-03-31T10:00"}),
    );
    assert_eq!(later.get("conflicts"), None);
    let clashing = assistant.call(
        "update_event",
        json!({"id": second["id"], "start": "2036-04-07T08:30"}),
    );
    assert_eq!(
        only(&clashing["conflicts"])["start"],
        "2036-04-07T09:00:00+02:00"
    );
}
