//! Reading and editing entries as other programs really write them. The viewer is in Berlin.

use super::entries::{event, resource, starts, task};
use super::one_entry::{OneEntry, SERIES, assert_says, column};
use crate::support::Route;
use serde_json::{Value, json};

const TUESDAY: &str = "SUMMARY:Talk | DTSTART:20270316T120000Z | DTEND:20270316T130000Z";

/// Builds a VTIMEZONE with these offsets and the European dates for summer time.
fn zone(tzid: &str, winter: &str, summer: &str) -> String {
    format!(
        "BEGIN:VTIMEZONE | TZID:{tzid} | BEGIN:STANDARD | DTSTART:19701025T020000 | \
         TZOFFSETFROM:{summer} | TZOFFSETTO:{winter} | RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10 \
         | END:STANDARD | BEGIN:DAYLIGHT | DTSTART:19700329T010000 | \
         TZOFFSETFROM:{winter} | TZOFFSETTO:{summer} | RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3 | \
         END:DAYLIGHT | END:VTIMEZONE"
    )
}

fn alarm(action: &str, trigger: &str) -> String {
    format!("BEGIN:VALARM | ACTION:{action} | TRIGGER{trigger} | END:VALARM")
}

/// Stores an event with these lines, and gives it as `get_event` shows it.
fn shown(lines: &str) -> Value {
    OneEntry::with(&event(&[lines])).call("get_event", SERIES, json!({}))["event"].take()
}

fn free_on_tuesday(fixture: &mut OneEntry) -> Value {
    fixture
        .session
        .call(
            "get_free_busy",
            json!({"from": "2027-03-16", "to": "2027-03-16", "min_minutes": 30}),
        )
        .unwrap()
}

#[test]
fn a_zone_is_read_by_its_own_definition_or_its_offset() {
    for (definition, start, expected) in [
        (
            zone("GMT", "+0000", "+0100"),
            ";TZID=GMT:20270714T100000",
            "07-14T09:00",
        ),
        (
            zone("EST", "-0500", "-0400"),
            ";TZID=EST:20270714T100000",
            "07-14T14:00",
        ),
        (
            zone("Other", "+0000", "+0100"),
            ";TZID=GMT:20270714T100000",
            "07-14T10:00",
        ),
        (
            zone("CET", "+0100", "+0100"),
            ";TZID=CET:20270714T100000",
            "07-14T08:00",
        ),
        (
            zone("Europe/London", "+0500", "+0600"),
            ";TZID=Europe/London:20270714T100000",
            "07-14T09:00",
        ),
        (
            zone("", "+0000", "+0000"),
            ";TZID=:20270714T090000",
            "07-14T09:00",
        ),
        (
            zone("Other", "+0000", "+0000"),
            ";TZID=:20270714T090000",
            "07-14T07:00",
        ),
        (
            zone("UTC+01:00", "+0100", "+0200"),
            ";TZID=UTC+01:00:20270714T100000",
            "07-14T08:00",
        ),
        (
            zone("(UTC+01:00) Bern\\, Rome", "+0300", "+0400"),
            ";TZID=(UTC+01:00) Bern, Rome:20270714T100000",
            "07-14T06:00",
        ),
    ] {
        assert_eq!(
            starts(event(&[&definition, &format!("DTSTART{start}")])),
            expected,
            "{start}"
        );
    }
    for name in [
        "UTC+03:00",
        "\"UTC+03:00\"",
        "GMT+3",
        "GMT+0300",
        "+03:00",
        "utc+03",
        "(GMT +03:00)",
        "Etc/GMT-3",
    ] {
        assert_eq!(
            starts(event(&[&format!("DTSTART;TZID={name}:20270316T100000")])),
            "03-16T07:00",
            "{name}"
        );
    }
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART;TZID=UTC-05:30:20270316T100000 | RRULE:FREQ=DAILY;COUNT=2",
    ]));
    fixture.call(
        "update_event",
        "20270317T153000Z",
        json!({"start": "2027-03-17T20:00"}),
    );
    assert_eq!(fixture.starts(), "03-16T15:30 03-17T19:00");
}

#[test]
fn a_time_with_an_offset_is_read_and_repeats_on_its_own_clock() {
    assert_eq!(
        starts(event(&["DTSTART:20270316T180000+1000"])),
        "03-16T08:00"
    );
    let tuesdays = "DTSTART:20270316T080000+10:00 | \
     RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270329T180000-0500 | EXDATE:20270322T230000+01";
    assert_eq!(starts(event(&[tuesdays])), "03-15T22:00 03-29T22:00");
}

#[test]
fn quoted_printable_is_decoded_only_where_it_is_declared() {
    for (line, expected) in [
        (
            "SUMMARY;ENCODING=QUOTED-PRINTABLE;CHARSET=UTF-8:Gr=C3=BCngut",
            "Grüngut",
        ),
        (
            "SUMMARY;CHARSET=ISO-8859-1;ENCODING=quoted-printable:Gr=FCn= | gut: ja",
            "Grüngut: ja",
        ),
        ("SUMMARY:Gr=C3=BCngut", "Gr=C3=BCngut"),
    ] {
        assert_eq!(
            shown(&format!("{line} | DTSTART:20270316"))["summary"],
            expected
        );
    }
    let mut fixture = OneEntry::with(&event(&[
        "SUMMARY;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:a= | b | DTSTART:20270316",
    ]));
    fixture.call("update_event", SERIES, json!({"summary": "ü=41"}));
    assert_says(fixture.stored(), "\r\nSUMMARY:ü=41\r\nDTSTART");
}

#[test]
fn count_0_is_no_count_and_cannot_be_typed() {
    let mut fixture = OneEntry::with(&task(&[
        "DTSTART:20270316 | DUE:20270316 | RRULE:FREQ=WEEKLY;COUNT=0",
    ]));
    assert_eq!(
        fixture.call("complete_task", SERIES, json!({}))["next"]["when"],
        "Tue 2027-03-23"
    );
    assert_says(
        fixture.refusal(
            "update_task",
            SERIES,
            json!({"recurrence": "FREQ=DAILY;COUNT=0"}),
        ),
        "COUNT",
    );
}

#[test]
fn a_day_that_a_month_lacks_is_skipped_to_as_the_rule_says() {
    for (start, rule, expected) in [
        (
            "20270131",
            "MONTHLY;SKIP=BACKWARD;COUNT=4",
            "01-31 02-28 03-31 04-30",
        ),
        (
            "20270131",
            "MONTHLY;SKIP=FORWARD;COUNT=4",
            "01-31 03-01 03-31 05-01",
        ),
        (
            "20261231",
            "MONTHLY;INTERVAL=2;SKIP=FORWARD;COUNT=3",
            "03-01 05-01",
        ),
        (
            "20270131",
            "MONTHLY;BYMONTHDAY=1,31;SKIP=FORWARD;COUNT=4",
            "01-31 02-01 03-01 03-31",
        ),
        ("20240229", "YEARLY;SKIP=BACKWARD", "02-28"),
        (
            "20270101",
            "MONTHLY;BYMONTHDAY=-31;SKIP=BACKWARD;UNTIL=20270331",
            "01-01 01-31 03-01 03-31",
        ),
        (
            "20270102",
            "MONTHLY;BYMONTHDAY=-30;SKIP=FORWARD;COUNT=3",
            "01-02 02-01 03-02",
        ),
        ("20241231", "YEARLY;BYYEARDAY=366;SKIP=BACKWARD", "12-31"),
        ("20241231", "YEARLY;BYYEARDAY=366;SKIP=FORWARD", "01-01"),
    ] {
        assert_eq!(
            starts(event(&[&format!(
                "DTSTART:{start} | RRULE:RSCALE=GREGORIAN;FREQ={rule}"
            )])),
            expected,
            "{rule}"
        );
    }
    let mut fixture = OneEntry::with(&task(&[
        "DTSTART:20270131 | DUE:20270131 | RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD",
    ]));
    fixture.call("complete_task", SERIES, json!({}));
    assert_eq!(
        fixture.call("complete_task", SERIES, json!({}))["next"]["when"],
        "Wed 2027-03-31"
    );
}

#[test]
fn lines_that_end_in_cr_alone_are_read_and_kept() {
    let mut fixture = OneEntry::with(
        &event(&[TUESDAY])
            .replace("\r\n", "\r")
            .replace("Talk", "Ta\r lk"),
    );
    assert_eq!(
        fixture.list("events", "2027-03-16", "2027-03-17")["events"][0]["summary"],
        "Talk"
    );
    assert_eq!(starts(fixture.stored()), "03-16T12:00");
    assert_eq!(
        shown("SUMMARY:a\rLOCATION:b | DTSTART:20270316").get("location"),
        None
    );
}

#[test]
fn a_flawed_entry_spoils_only_the_time_that_it_could_reach() {
    for (lines, may_reach) in [
        ("DTEND:20190305T110000Z", false),
        (
            "DTSTART:20190305T100000Z | RRULE:FREQ=SOMETIMES;UNTIL=20200101",
            false,
        ),
        (
            "DTSTART:20190305T100000Z | RRULE:FREQ=DAILY;COUNT=3 | EXDATE:never",
            false,
        ),
        ("DTEND:20290305T110000Z", true),
        ("DTEND:20190305T110000Z | RRULE:FREQ=WEEKLY", true),
        (
            "DTSTART:20190305T100000Z | RRULE:FREQ=DAILY;COUNT=3 | RDATE:soon",
            true,
        ),
        ("SUMMARY:No dates", true),
    ] {
        assert_eq!(
            free_on_tuesday(&mut OneEntry::with(&event(&[lines])))
                .get("free")
                .is_none(),
            may_reach,
            "{lines}"
        );
    }
}

#[test]
fn an_override_without_a_title_has_that_of_its_series() {
    let moved =
        "RECURRENCE-ID:20270323T120000Z | DTSTART:20270324T120000Z | DTEND:20270324T130000Z";
    let mut fixture = OneEntry::with(&event(&[
        &format!("{TUESDAY} | RRULE:FREQ=WEEKLY;COUNT=2"),
        moved,
    ]));
    let found = fixture
        .session
        .call("search_events", json!({"query": "talk"}))
        .unwrap();
    assert_eq!(column(&found["events"], "/summary"), ["Talk", "Talk"]);
    let again = json!({"calendar_id": "work", "summary": "Talk", "start": "2027-03-24T12:00Z"});
    assert_eq!(
        fixture.session.call("create_event", again).unwrap()["duplicate_of"],
        found["events"][1]["id"]
    );
}

#[test]
fn the_way_to_an_event_is_busy_time() {
    let mut fixture = OneEntry::with(&event(&[&format!(
        "{TUESDAY} | X-APPLE-TRAVEL-DURATION;VALUE=DURATION:PT30M"
    )]));
    let listed = fixture.list("events", "2027-03-16", "2027-03-17")["events"][0].take();
    assert_eq!(
        (&listed["when"], &listed["travel_minutes"]),
        (&json!("Tue 2027-03-16 13:00"), &json!(30))
    );
    let before = fixture
        .session
        .call(
            "get_free_busy",
            json!({"from": "2027-03-16", "to": "2027-03-16T12:45"}),
        )
        .unwrap();
    assert_eq!(
        column(&before["busy"], "/start"),
        ["2027-03-16T12:30:00+01:00"]
    );
    let lunch = json!({"calendar_id": "work", "summary": "Lunch", "start": "2027-03-16T11:45"});
    assert_eq!(
        fixture.session.call("create_event", lunch).unwrap()["conflicts"][0]["id"],
        listed["id"]
    );
}

#[test]
fn the_link_to_join_is_found_and_is_https() {
    for (line, expected) in [
        (
            "CONFERENCE;VALUE=URI:tel:+1 | CONFERENCE;VALUE=URI:https://meet.example.test/r7",
            Some("https://meet.example.test/r7"),
        ),
        (
            "X-GOOGLE-CONFERENCE:https://meet.google.com/a-b-c",
            Some("https://meet.google.com/a-b-c"),
        ),
        (
            "DESCRIPTION:See https://zoom.us/ and join <https://us2.zoom.us/j/12?pwd=x>.",
            Some("https://us2.zoom.us/j/12?pwd=x"),
        ),
        (
            "DESCRIPTION:https://eur03.safelinks.protection.outlook.com/?url=https%3A%2F%2Fus02web.zoom.us%2Fj%2F5550001&data=05",
            Some("https://us02web.zoom.us/j/5550001"),
        ),
        (
            "DESCRIPTION:https://www.google.com/url?q=https://urldefense.com/v3/__https://zoom.us/j/12__;!!a$&amp;sa=D",
            Some("https://zoom.us/j/12"),
        ),
        (
            "LOCATION:https://urldefense.proofpoint.com/v2/url?u=https-3A__zoom.us_j_12-3Fpwd-3Dx&d=D",
            Some("https://zoom.us/j/12?pwd=x"),
        ),
        (
            "DESCRIPTION:https://eur03.safelinks.protection.outlook.com/?url=https%3A%2F%2Fexample.test%2Fj%2F1",
            None,
        ),
        (
            "URL:https://us02web.zoom.us/j/5550001",
            Some("https://us02web.zoom.us/j/5550001"),
        ),
        ("URL:https://example.test/agenda", None),
        (
            "DESCRIPTION:Join at https://cloud.example.test/index.php/call/k7wq3xzp.",
            Some("https://cloud.example.test/index.php/call/k7wq3xzp"),
        ),
        ("DESCRIPTION:See https://example.test/call/papers", None),
        (
            "LOCATION:https://video.example.test/Standup",
            Some("https://video.example.test/Standup"),
        ),
        (
            "LOCATION:https://example.test/room | DESCRIPTION:https://zoom.us/j/12",
            Some("https://zoom.us/j/12"),
        ),
        ("LOCATION:Café Olé https://example.test/menu", None),
        ("LOCATION:https://maps.app.goo.gl/abc", None),
        ("LOCATION:https://www.google.de/maps/place/Berlin", None),
        ("LOCATION:https://www.openstreetmap.org/node/1", None),
        ("LOCATION:http://video.example.test/Standup", None),
        (
            "LOCATION:https://example.test/?url=https%3A%2F%2Fzoom.us%2Fj%2F1",
            None,
        ),
        ("LOCATION:https://zoom.us.example.test/j/12", None),
        ("CONFERENCE:http://meet.example.test/r7", None),
        ("CONFERENCE:https://zoom.us@example.test/j/12", None),
    ] {
        assert_eq!(
            shown(&format!("{TUESDAY} | {line}"))["join_url"].as_str(),
            expected
        );
    }
}

#[test]
fn a_task_at_100_percent_without_a_status_is_done() {
    let open = |lines| {
        OneEntry::with(&task(&[lines]))
            .session
            .call("list_tasks", json!({"undated": true}))
            .unwrap()["count"]
            .take()
    };
    assert_eq!(
        [
            open("PERCENT-COMPLETE:100"),
            open("PERCENT-COMPLETE:100 | STATUS:IN-PROCESS")
        ],
        [0, 1]
    );
}

#[test]
fn subtasks_are_linked_from_either_end_and_are_mentioned_when_left_behind() {
    for (on_parent, on_child) in [
        ("RELATED-TO;RELTYPE=CHILD:k", "X:y"),
        ("X:y", "RELATED-TO:one"),
    ] {
        let mut fixture = OneEntry::with(&task(&[on_parent]));
        fixture.session.dav.put(
            "work",
            "z.ics",
            task(&[on_child]).replace("UID:one", "UID:k"),
        );
        let child = fixture
            .session
            .call(
                "get_task",
                json!({"id": fixture.session.dav.id("t1", "work", "z.ics")}),
            )
            .unwrap();
        assert_eq!(child["task"]["parent_id"], fixture.id(SERIES));
        assert_says(
            &fixture.call("complete_task", SERIES, json!({}))["notes"],
            "Left open: 1 subtask",
        );
        assert_says(
            &fixture.call("delete_task", SERIES, json!({}))["notes"],
            "1 subtask (1 open)",
        );
        assert_says(fixture.question(), "1 subtask (1 open)");
    }
}

#[test]
fn undated_journals_can_all_be_listed() {
    let mut fixture = OneEntry::with(&event(&[TUESDAY]));
    (0..25).for_each(|number| {
        fixture.session.dav.put(
            "home",
            &format!("{number}.ics"),
            resource("VJOURNAL", &["SUMMARY:Idea"]),
        )
    });
    assert_says(
        &fixture.session.call("list_journals", json!({})).unwrap()["notes"],
        "25 undated journals",
    );
    let first = fixture
        .session
        .call("list_journals", json!({"undated": true, "limit": 20}))
        .unwrap();
    let rest = fixture
        .session
        .call(
            "list_journals",
            json!({"after": first["truncated"]["next_cursor"]}),
        )
        .unwrap();
    assert_eq!([&first["count"], &rest["count"]], [20, 5]);
}

#[test]
fn cancelling_a_series_cancels_its_changed_occurrences() {
    for status in ["CONFIRMED", "TENTATIVE"] {
        let changed = format!("RECURRENCE-ID:20270316T120000Z | {TUESDAY} | STATUS:{status}");
        let mut fixture = OneEntry::with(&event(&[
            &format!("{TUESDAY} | RRULE:FREQ=WEEKLY"),
            &changed,
        ]));
        fixture.call("update_event", SERIES, json!({"status": "CANCELLED"}));
        assert_eq!(free_on_tuesday(&mut fixture)["busy"], json!([]));
    }
}

#[test]
fn a_second_copy_of_an_edited_field_goes() {
    let mut fixture = OneEntry::with(&event(&[&format!(
        "{TUESDAY} | LOCATION:A | X-APPLE-STRUCTURED-LOCATION;X-TITLE=A:geo:1,2 | GEO:1;2 | \
         X-ALT-DESC:old"
    )]));
    assert_says(
        &fixture.call("update_event", SERIES, json!({"location": "B"}))["notes"],
        "map pin",
    );
    assert_eq!(fixture.values("GEO"), [""; 0]);
    assert_eq!(
        [
            fixture.values("X-APPLE-STRUCTURED-LOCATION").len(),
            fixture.values("X-ALT-DESC").len()
        ],
        [0, 1]
    );
    assert_says(
        &fixture.call("update_event", SERIES, json!({"description": "new"}))["notes"],
        "formatted copy",
    );
    assert_eq!(fixture.values("X-ALT-DESC"), [""; 0]);
}

#[test]
fn a_fixed_alarm_moves_with_its_entry_and_keeps_its_time_of_day() {
    let fixed = alarm("AUDIO", ";VALUE=DATE-TIME:20270316T100000Z");
    let zoned = format!("DTSTART;TZID=Europe/Berlin:20270316T130000 | DURATION:PT1H | {fixed}");
    let chore = task(&[&format!(
        "DTSTART:20270316 | DUE:20270316 | RRULE:FREQ=WEEKLY | {fixed}"
    )]);
    for (ics, tool, arguments, expected) in [
        (
            event(&[&zoned]),
            "update_event",
            json!({"start": "2027-03-18T13:00"}),
            "20270318T100000Z",
        ),
        (
            event(&[&zoned]),
            "update_event",
            json!({"start": "2027-04-01T13:00"}),
            "20270401T090000Z",
        ),
        (
            event(&[&zoned]),
            "update_event",
            json!({"end": "2027-03-16T15:00"}),
            "20270316T100000Z",
        ),
        (
            task(&[&format!("DUE:20270316 | {fixed}")]),
            "update_task",
            json!({"due": "2027-03-17"}),
            "20270317T100000Z",
        ),
        (chore, "complete_task", json!({}), "20270323T100000Z"),
    ] {
        let mut fixture = OneEntry::with(&ics);
        fixture.call(tool, SERIES, arguments);
        assert_eq!(
            fixture.values("TRIGGER"),
            [format!("VALUE=DATE-TIME:{expected}")]
        );
    }
}

#[test]
fn clear_removes_every_alarm_but_a_placeholder_and_an_empty_list_only_plain_ones() {
    let alarms = [
        alarm("NONE", ";VALUE=DATE-TIME:19760401T005545Z"),
        alarm("AUDIO", ":-PT15M"),
        alarm("DISPLAY", ":-PT5M"),
    ];
    let mut fixture = OneEntry::with(&event(&[&format!("{TUESDAY} | {}", alarms.join(" | "))]));
    let result = fixture.call(
        "update_event",
        SERIES,
        json!({"alarms": [], "start": "2027-03-17T09:00"}),
    );
    assert_eq!(
        (
            column(&result["event"]["alarms"], "/action"),
            &result["alarms_preserved"]
        ),
        (vec!["AUDIO"], &json!(1))
    );
    assert_eq!(
        fixture.call("update_event", SERIES, json!({"clear": ["alarms"]}))["event"].get("alarms"),
        None
    );
    assert_eq!(
        fixture.values("TRIGGER"),
        ["VALUE=DATE-TIME:19760401T005545Z"]
    );
}

#[test]
fn an_alarm_whose_date_is_removed_keeps_its_time() {
    let both = "DTSTART:20270315T120000Z | DUE:20270316T120000Z";
    for (dates, trigger, cleared, expected) in [
        (
            "DUE:20270316T120000Z",
            ";RELATED=END:PT0S",
            "due",
            "VALUE=DATE-TIME:20270316T120000Z",
        ),
        (both, ";RELATED=END:-PT1H", "due", "PT23H"),
        (both, ":-PT1H", "start", "RELATED=END:-PT25H"),
        (both, ":-PT1H", "due", "-PT1H"),
    ] {
        let mut fixture = OneEntry::with(&task(&[&format!(
            "{dates} | {}",
            alarm("DISPLAY", trigger)
        )]));
        fixture.call("update_task", SERIES, json!({"clear": [cleared]}));
        assert_eq!(fixture.values("TRIGGER"), [expected]);
    }
}

#[test]
fn completing_a_repeating_task_without_a_date_says_that_it_ends() {
    assert_says(
        &OneEntry::with(&task(&["RRULE:FREQ=WEEKLY"])).call("complete_task", SERIES, json!({}))["notes"],
        "will not come again",
    );
}

#[test]
fn an_edit_that_would_leave_no_occurrence_is_refused() {
    let mut fixture = OneEntry::with(&event(&[&format!(
        "{TUESDAY} | RRULE:FREQ=WEEKLY | EXDATE:20270316T120000Z"
    )]));
    assert_says(
        fixture.refusal(
            "update_event",
            SERIES,
            json!({"recurrence": "FREQ=WEEKLY;UNTIL=20270322"}),
        ),
        "no occurrence",
    );
}

#[test]
fn a_token_does_what_the_question_said_though_it_takes_a_blanks_place() {
    let mut fixture = OneEntry::with(&event(&[&format!(
        "{TUESDAY} | LOCATION:Roof | RRULE:FREQ=WEEKLY"
    )]));
    fixture.session.route = Route::Token;
    fixture.call(
        "update_event",
        SERIES,
        json!({"summary": "New", "location": null, "confirm_token": null}),
    );
    assert_eq!(
        [fixture.values("SUMMARY"), fixture.values("LOCATION")],
        [["New"], ["Roof"]]
    );
}
