//! Everyday questions that once took many calls or long listings. Each takes one small call.

use super::world::*;
use serde_json::{Value, json};

/// Asks for short rows, and checks that the answer is whole and small.
#[track_caller]
fn ask(assistant: &mut Assistant, tool: &str, mut arguments: Value) -> Value {
    if tool != "get_free_busy" {
        arguments["view"] = "agenda".into();
    }
    let answer = assistant.call(tool, arguments);
    let size = answer.to_string().chars().count();
    assert!(size <= 2_000, "{size} characters: {answer}");
    assert!(answer.get("truncated").is_none() && answer.get("incomplete").is_none());
    answer
}

/// Gives the rows of all days of an agenda, each with its `date`.
fn agenda_rows(answer: &Value) -> Value {
    let mut rows = Vec::new();
    for day in answer["days"].as_array().unwrap() {
        for mut row in day["events"].as_array().unwrap().clone() {
            row["date"] = day["date"].clone();
            rows.push(row);
        }
    }
    rows.into()
}

/// An event from the day `first` up to, but without, the day `end`.
fn whole_days(summary: &str, first: &str, end: &str) -> String {
    event(&format!(
        "SUMMARY:{summary}\nDTSTART;VALUE=DATE:{first}\nDTEND;VALUE=DATE:{end}"
    ))
}

/// Fills the calendar `work` with a daily meeting that no question is about.
fn world_with_a_standup() -> World {
    let world = World::new();
    let standup = meeting("Standup", "20360101T0800", "RRULE:FREQ=DAILY;COUNT=366");
    world.work.put("standup.ics", &standup);
    world
}

#[test]
fn what_clashes_next_week() {
    let world = world_with_a_standup();
    let review = meeting("Review", "20360324T1000", "RRULE:FREQ=DAILY;COUNT=7");
    world.work.put("review.ics", &review);
    let physio = meeting("Physio", "20360324T1030", "RRULE:FREQ=DAILY;COUNT=5");
    world.home.put("physio.ics", &physio);
    for (name, start, more) in [
        ("Straight after", "20360329T1100", String::new()),
        ("Declined", "20360329T1000", invitation("DECLINED")),
        ("Cancelled", "20360330T1000", "STATUS:CANCELLED".to_owned()),
    ] {
        world
            .home
            .put(&format!("{start}.ics"), &meeting(name, start, &more));
    }
    let question = json!({"clashing": true, "from": "2036-03-24", "to": "2036-03-31"});
    let rows = agenda_rows(&ask(&mut world.assistant(), "search_events", question));
    assert_eq!(column(&rows, "/summary"), ["Review", "Physio"].repeat(5));
    assert_eq!(column(&rows, "/date")[9], "2036-03-28");
}

#[test]
fn are_there_duplicates_in_my_calendar() {
    let world = world_with_a_standup();
    for day in 10..15 {
        let start = format!("203604{day}T1400");
        for (copy, title) in ["Team lunch", "team  LUNCH", "Other"]
            .into_iter()
            .enumerate()
        {
            let name = format!("{day}-{copy}.ics");
            world.work.put(&name, &meeting(title, &start, ""));
        }
    }
    let later = meeting("Team lunch", "20360410T1430", "");
    world.work.put("later.ics", &later);
    let question = json!({"duplicates": true, "from": "2036-01-01", "to": "2037-01-01"});
    let rows = agenda_rows(&ask(&mut world.assistant(), "search_events", question));
    assert_eq!(
        column(&rows, "/summary"),
        ["Team lunch", "team  LUNCH"].repeat(5)
    );
}

#[test]
fn when_are_the_school_holidays() {
    let world = world_with_a_standup();
    for (first, end) in [
        ("20360211", "20360216"),
        ("20360407", "20360419"),
        ("20360717", "20360830"),
        ("20361222", "20370103"),
    ] {
        let holidays = whole_days("School holidays", first, end);
        world.home.put(&format!("{first}.ics"), &holidays);
    }
    let question = json!({"query": "school holidays", "from": "2036-01-01", "to": "2037-01-01"});
    let rows = agenda_rows(&ask(&mut world.assistant(), "search_events", question));
    assert_eq!(
        column(&rows, "/date"),
        ["2036-02-11", "2036-04-07", "2036-07-17", "2036-12-22"]
    );
    assert_eq!(
        column(&rows, "/ends"),
        ["2036-02-15", "2036-04-18", "2036-08-29", "2037-01-02"]
    );
}

#[test]
fn how_many_hours_of_meetings_by_month_and_by_person() {
    let world = World::new();
    let accepted = format!("RRULE:FREQ=MONTHLY;COUNT=10\n{}", invitation("ACCEPTED"));
    let declined = invitation("DECLINED");
    let with_carol = "ORGANIZER;CN=Carol:mailto:carol@example.test
        ATTENDEE;PARTSTAT=ACCEPTED:mailto:alice@example.test";
    for (name, start, more) in [
        ("Board", "20360115T1000", accepted.as_str()),
        ("Declined", "20360116T1000", &declined),
        ("Chat", "20360220T1000", with_carol),
    ] {
        world
            .work
            .put(&format!("{name}.ics"), &meeting(name, start, more));
    }
    let assistant = &mut world.assistant();
    let mut total_by = |grouping: &str| {
        let question = json!({"totals_by": grouping, "from": "2036-01-01", "to": "2037-01-01"});
        ask(assistant, "search_events", question)["total"].take()
    };
    let by_month = total_by("month");
    assert_eq!(
        (&by_month["events"], &by_month["minutes"]),
        (&json!(11), &json!(660))
    );
    assert_eq!(
        by_month["groups"].as_array().unwrap()[..2],
        [
            json!({"key": "2036-01", "events": 1, "minutes": 60, "days": 0}),
            json!({"key": "2036-02", "events": 2, "minutes": 120, "days": 0}),
        ]
    );
    assert_eq!(column(&by_month["groups"], "/key").len(), 10);
    assert_eq!(
        total_by("person")["groups"],
        json!([
            {"key": "carol@example.test", "name": "Carol", "events": 11, "minutes": 660, "days": 0},
            {"key": "dan@example.test", "name": "Dan", "events": 10, "minutes": 600, "days": 0},
        ])
    );
}

#[test]
fn how_many_days_of_leave_have_i_booked() {
    let world = world_with_a_standup();
    // The first is from a Monday to the Friday after next, and the second from Monday on.
    let summer = whole_days("Leave", "20360804", "20360816");
    let new_year = whole_days("Leave", "20361229", "20370103");
    world.work.put("summer.ics", &summer);
    world.work.put("new-year.ics", &new_year);
    let question =
        json!({"query": "leave", "totals": true, "from": "2036-01-01", "to": "2037-01-01"});
    assert_eq!(
        ask(&mut world.assistant(), "search_events", question)["total"],
        json!({"events": 2, "minutes": 0, "days": 15, "workdays": 13})
    );
}

#[test]
fn which_tasks_did_i_finish_last_quarter_and_which_long_ago() {
    let world = World::new();
    let put = |name: &str, due: &str, completed: &str| {
        let lines = format!("SUMMARY:{name}\n{due}\nSTATUS:COMPLETED\nCOMPLETED:{completed}");
        world.work.put(&format!("{completed}.ics"), &task(&lines));
    };
    for day in 10..19 {
        let completed = format!("202502{day}T120000Z");
        put("Late report", "DUE;VALUE=DATE:20241101", &completed);
    }
    // It was past midnight in Berlin for both of these.
    put("Undated", "", "20241231T233000Z");
    put("Too late", "DUE;VALUE=DATE:20250201", "20250331T223000Z");
    put("Ancient", "", "20090601T120000Z");
    let open = task("SUMMARY:Open\nDUE;VALUE=DATE:20250201");
    world.work.put("open.ics", &open);

    let assistant = &mut world.assistant();
    let quarter = json!({"completed_from": "2025-01-01", "completed_to": "2025-04-01"});
    let rows = ask(assistant, "list_tasks", quarter)["rows"].take();
    assert_eq!(
        column(&rows, "/summary"),
        [["Late report"; 9].as_slice(), &["Undated"]].concat()
    );
    assert_eq!(rows[9]["completed"], "2025-01-01T00:30");
    let old = ask(
        assistant,
        "list_tasks",
        json!({"completed_to": "2025-01-01"}),
    );
    assert_eq!(column(&old["rows"], "/summary"), ["Ancient"]);
}

#[test]
fn find_a_free_hour_whatever_shift_my_partner_works() {
    let world = world_with_a_standup();
    let shift = meeting("Shift", "20360324T1000", "RRULE:FREQ=DAILY;COUNT=7");
    world.home.put("shift.ics", &shift);
    let settings = [
        ("CALDAV_NOT_BUSY", world.home.id.as_str()),
        ("CALDAV_WORKING_HOURS", "Mon-Fri 08:30-17:00"),
    ];
    let assistant = &mut world.assistant_with(Route::Dialog, &settings);
    let question = json!({"from": "2036-03-25", "to": "2036-03-31", "min_minutes": 60});
    let answer = ask(assistant, "get_free_busy", question);
    assert_eq!(
        column(&answer["free"], "/when"),
        [
            "Tue 2036-03-25 09:00",
            "Wed 2036-03-26 09:00",
            "Thu 2036-03-27 09:00",
            "Fri 2036-03-28 09:00"
        ]
    );
    assert_eq!(answer["free"][0]["minutes"], 480);
    assert!(answer["notes"].to_string().contains("Mon-Fri 08:30-17:00"));
}

#[test]
fn what_did_i_write_about_the_boiler() {
    if !stores_journals() {
        return;
    }
    let world = World::new();
    let filler = "Nothing much happened for most of the day. ".repeat(60);
    for day in 10..20 {
        let lines = format!(
            "SUMMARY:Diary\nDTSTART;VALUE=DATE:203603{day}
            DESCRIPTION:{filler}The plumber says the boiler needs valve {day}. {filler}"
        );
        world.work.put(&format!("{day}.ics"), &journal(&lines));
    }
    let question = json!({"query": "boiler", "from": "2036-03-01", "to": "2036-04-01"});
    let rows = ask(&mut world.assistant(), "list_journals", question)["rows"].take();
    let excerpts = column(&rows, "/excerpt");
    assert_eq!(excerpts.len(), 10);
    assert_eq!(
        excerpts[3],
        "…plumber says the boiler needs valve 13. Nothing much…"
    );
}

#[test]
fn book_the_flight_whose_zone_has_a_windows_name() {
    let world = World::new();
    let assistant = &mut world.assistant();
    for zone in [
        "Eastern Standard Time",
        "(UTC-05:00) Eastern Time (US & Canada)",
    ] {
        let flight = json!({"calendar_id": world.home.id, "summary": "Flight",
            "start": "2036-04-10T17:55", "end": "2036-04-11T00:10", "timezone": zone});
        let created = assistant.call("create_event", flight);
        assert_eq!(
            created["when_in_own_zone"],
            "Thu 2036-04-10 17:55 America/New_York"
        );
    }
    let day = json!({"from": "2036-04-10", "to": "2036-04-10"});
    let rows = agenda_rows(&ask(assistant, "list_events", day));
    assert_eq!(
        [&rows[0]["time"], &rows[0]["ends"]],
        ["23:55-24:00", "2036-04-11T06:10"]
    );
}
