//! Everyday questions, each in one small call.

use super::{notes, pages, put, put_event, rows, session, summaries, try_session};
use crate::support::Session;
use serde_json::{Value, json};

/// The lines of a meeting to which the user invites Zoë.
const ZOE: &str =
    "ORGANIZER:mailto:alice@example.test\nATTENDEE;CN=\"Martin, Zoë\":mailto:zm@example.test";
/// The lines of an invitation from Carol, up to the attendee's parameters.
const INVITED: &str = "ORGANIZER;CN=Carol:mailto:carol@example.test\nATTENDEE";

/// Fills a calendar with 2,000 events, among which are the few that the questions are about.
fn busy_calendar() -> Session {
    let mut session = session();
    for number in 0..2_000 {
        let (year, month, day) = (2026 + number % 2, 1 + number / 2 % 12, 2 + number / 24 % 27);
        let lines = format!(
            "DTSTART:{year}{month:02}{day:02}T060000Z\nSUMMARY:Other\nDTSTAMP:20260101T000000Z"
        );
        put_event(&mut session, &format!("{number}.ics"), &lines);
    }
    for (name, start, more) in [
        ("Old", "20261103T090000Z", ZOE.to_owned()),
        (
            "Weekly",
            "20261201T090000Z",
            format!("{ZOE}\nRRULE:FREQ=WEEKLY;COUNT=3"),
        ),
        (
            "Off",
            "20261210T090000Z",
            format!("{ZOE}\nSTATUS:CANCELLED"),
        ),
        (
            "Next",
            "20270112T090000Z",
            format!("{ZOE}\nCATEGORIES:Café,Work\nDESCRIPTION:On the budget"),
        ),
        (
            "Later",
            "20270212T090000Z",
            format!("{ZOE}\nLAST-MODIFIED:20261231T090000Z"),
        ),
        (
            "Open",
            "20270105T090000Z",
            format!("{INVITED}:mailto:alice@example.test\nRRULE:FREQ=WEEKLY;COUNT=5"),
        ),
        (
            "Agreed",
            "20270101T160000Z",
            format!("{INVITED};PARTSTAT=ACCEPTED:mailto:alice@example.test"),
        ),
    ] {
        put_event(
            &mut session,
            name,
            &format!("SUMMARY:{name}\nDTSTART:{start}\nDURATION:PT90M\n{more}"),
        );
    }
    put_event(
        &mut session,
        "Fair",
        &format!("SUMMARY:Fair\nDTSTART;VALUE=DATE:20261204\n{ZOE}"),
    );
    session
}

/// Asks for an agenda, and checks that the answer is small.
#[track_caller]
fn ask(session: &mut Session, tool: &str, mut arguments: Value) -> Value {
    arguments["view"] = "agenda".into();
    let answer = session.call(tool, arguments).unwrap();
    assert!(answer.to_string().len() <= 2_000, "{answer}");
    answer
}

#[test]
fn questions_about_events() {
    let session = &mut busy_calendar();
    let mut search = |arguments| ask(session, "search_events", arguments);
    assert_eq!(
        summaries(&search(json!({"person": "zoe martin", "limit": 1}))),
        ["Next"]
    );
    let last = search(json!({"person": "Zoë", "latest_first": true, "limit": 1}));
    assert_eq!(last["days"][0]["date"], "2026-12-15");
    let december = search(
        json!({"person": "zm@", "from": "2026-12-01", "to": "2027-01-01", "totals": true, "limit": 1}),
    );
    assert_eq!(
        december["total"],
        json!({"events": 4, "minutes": 270, "days": 1, "workdays": 1})
    );
    assert_eq!(
        summaries(&search(json!({"changed_since": "2026-12-31"}))),
        ["Later"]
    );
    assert_eq!(
        summaries(&search(
            json!({"category": "cafe", "query": "budget next", "match": "words"})
        )),
        ["Next"]
    );

    let open = rows(&search(
        json!({"my_reply": "NEEDS-ACTION", "one_per_series": true}),
    ));
    let meant = json!({"time": "10:00-11:30", "summary": "Open", "ref": open[0]["ref"], "repeats": true, "occurrences": 5, "reply": "NEEDS-ACTION"});
    assert_eq!(open, [meant]);
    session
        .call(
            "respond_to_event",
            json!({"id": open[0]["ref"], "response": "ACCEPTED", "scope": "entire_series"}),
        )
        .unwrap();
    assert_eq!(
        ask(
            session,
            "search_events",
            json!({"my_reply": "NEEDS-ACTION"})
        )["count"],
        0
    );

    let tokyo = ask(
        session,
        "list_events",
        json!({"from": "today", "to": "today", "display_timezone": "Asia/Tokyo"}),
    );
    assert_eq!(
        [&tokyo["days"][0]["date"], &rows(&tokyo)[0]["time"]],
        ["2027-01-02", "01:00-02:30"]
    );
}

#[test]
fn a_display_zone_moves_no_entry() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270102T090000\nDURATION:PT1H",
    );
    let day = json!({"from": "tomorrow", "to": "tomorrow", "display_timezone": "Asia/Tokyo"});
    let event = session.call("list_events", day.clone()).unwrap()["events"][0].take();
    assert_eq!(
        [&event["when"], &event["start"]["value"]],
        ["Sat 2027-01-02 17:00", "2027-01-02T09:00:00+01:00"]
    );
    assert_eq!(
        session.call("get_free_busy", day).unwrap()["busy"][0]["start"],
        "2027-01-02T17:00:00+09:00"
    );
}

#[test]
fn today_is_the_day_in_the_zone_of_the_call() {
    let mut session = session();
    for (start, zone, meant) in [
        ("today", "Europe/Berlin", "Fri 2027-01-01"),
        ("Today", "Pacific/Kiritimati", "Sat 2027-01-02"),
        ("tomorrow at 9:30", "Europe/Berlin", "Sat 2027-01-02 09:30"),
        ("tomorrowT09:30", "Europe/London", "Sat 2027-01-02 10:30"),
    ] {
        let event =
            json!({"calendar_id": "work", "summary": "A", "start": start, "timezone": zone});
        assert_eq!(session.call("create_event", event).unwrap()["when"], meant);
    }
    assert!(
        session
            .call("list_events", json!({"from": "tomorrow 9pm"}))
            .unwrap_err()
            .contains("`from`")
    );
}

#[test]
fn a_cursor_pins_the_filters_in_either_direction() {
    let session = &mut busy_calendar();
    for (once, forwards) in [
        (false, "Old Weekly Fair Weekly Off Weekly Next Later"),
        (true, "Old Weekly Fair Off Next Later"),
    ] {
        let backwards = if once {
            "Later Next Weekly Off Fair Old"
        } else {
            "Later Next Weekly Off Weekly Fair Weekly Old"
        };
        for (latest_first, meant) in [(false, forwards), (true, backwards)] {
            let search = json!({"person": "zoe", "from": "2026-06-01", "limit": 2, "totals": true, "one_per_series": once, "latest_first": latest_first});
            let pages = pages(session, "search_events", search);
            assert_eq!(
                pages
                    .iter()
                    .flat_map(summaries)
                    .collect::<Vec<_>>()
                    .join(" "),
                meant
            );
            assert!(pages.iter().all(|page| page["total"]["events"] == 7));
            let other = json!({"after": pages[0]["truncated"]["next_cursor"], "person": "carol"});
            assert!(
                session
                    .call("search_events", other)
                    .unwrap_err()
                    .contains("another question")
            );
        }
    }
    let backwards = pages(
        session,
        "search_events",
        json!({"person": "zoe", "latest_first": true, "limit": 1}),
    );
    assert_eq!(
        backwards
            .iter()
            .flat_map(summaries)
            .collect::<Vec<_>>()
            .join(" "),
        "Weekly Off Weekly Fair Weekly Old"
    );
}

#[test]
fn a_search_without_a_hit_names_only_the_looser_ones_that_have_some() {
    let session = &mut busy_calendar();
    for (query, hint) in [
        ("budget the", "words"),
        ("Carol", "`person`"),
        ("Fair", "past year"),
        ("Nothing", "Nor are"),
    ] {
        let answer = session
            .call("search_events", json!({"query": query}))
            .unwrap();
        assert!(
            answer["notes"][0].as_str().unwrap().contains(hint),
            "{answer}"
        );
        assert_eq!(
            notes(&answer).matches("There are hits").count(),
            usize::from(query != "Nothing"),
            "{answer}"
        );
    }
    assert!(
        session
            .call("search_events", json!({}))
            .unwrap_err()
            .contains("`person`")
    );
}

#[test]
fn everything_still_to_do() {
    let session = &mut session();
    for (name, lines) in [
        ("Late", "DUE;VALUE=DATE:20250101\nPRIORITY:1"),
        (
            "Bins",
            "DTSTART:20270104T070000Z\nDUE:20270104T070000Z\nRRULE:FREQ=WEEKLY",
        ),
        (
            "Far",
            "DUE;VALUE=DATE:20300101\nRELATED-TO:Late\nDESCRIPTION:Paint the fence",
        ),
        ("Someday", "STATUS:IN-PROCESS"),
        ("Done", "STATUS:COMPLETED\nRELATED-TO:Late"),
    ] {
        put(session, "VTODO", name, &format!("SUMMARY:{name}\n{lines}"));
    }
    let all = rows(&ask(session, "list_tasks", json!({"all_open": true})));
    let meant = json!([
        {"ref": all[0]["ref"], "summary": "Late", "due": "2025-01-01", "overdue": true, "priority": 1},
        {"ref": all[1]["ref"], "summary": "Bins", "due": "2027-01-04T08:00", "repeats": true},
        {"ref": all[2]["ref"], "summary": "Far", "due": "2030-01-01", "parent": all[0]["ref"]},
        {"ref": all[3]["ref"], "summary": "Someday", "status": "IN-PROCESS"},
    ]);
    assert_eq!(Value::from(all.clone()), meant);
    let paged = pages(
        session,
        "list_tasks",
        json!({"all_open": true, "view": "agenda", "limit": 1}),
    );
    assert_eq!(paged.iter().flat_map(rows).collect::<Vec<_>>(), all);
    assert_eq!(
        summaries(&ask(session, "list_tasks", json!({"query": "fence paint"}))),
        ["Far"]
    );
    let under = json!({"parent_id": all[0]["ref"], "include_completed": true});
    assert_eq!(
        summaries(&ask(session, "list_tasks", under)),
        ["Far", "Done"]
    );
    let done = session
        .call("complete_task", json!({"id": all[1]["ref"]}))
        .unwrap();
    assert_eq!(done["next"]["when"], "Mon 2027-01-11 08:00");
}

#[test]
fn journals_are_searched_in_the_past_year_and_the_agenda_can_be_the_default() {
    let session = &mut try_session(&[("CALDAV_VIEW", "agenda")]).unwrap();
    for (name, date) in [
        ("Old", "20251201T200000Z"),
        ("Spring", "20260401T200000Z"),
        ("Tonight", "20270101T200000Z"),
    ] {
        put(
            session,
            "VJOURNAL",
            name,
            &format!("SUMMARY:{name}\nDTSTART:{date}\nDESCRIPTION:A long walk"),
        );
    }
    let found = session
        .call("list_journals", json!({"query": "walk long"}))
        .unwrap();
    assert_eq!(
        (summaries(&found), &found["rows"][1]["date"]),
        (
            vec!["Spring".into(), "Tonight".into()],
            &json!("2027-01-01T21:00")
        )
    );
    assert_eq!(
        session
            .call("list_journals", json!({"view": "full"}))
            .unwrap()["journals"][0]["summary"],
        "Tonight"
    );
}
