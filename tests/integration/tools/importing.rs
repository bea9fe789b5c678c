//! import_entries, and the undo of an import.

use super::{events, notes, put_event, sent, session_on, undo};
use crate::program::assert_mentions;
use crate::support::{Answer, KnownServers, Session};
use caldav_mcp::sim::{CalendarProperties, Profile};
use caldav_mcp::{Method, Response};
use serde_json::{Value, json};

const MONDAY: &str = "SUMMARY:Train\nDTSTART:20270104T090000Z";
const PEOPLE: &str = "ORGANIZER:mailto:alice@example.test\nATTENDEE;CN=Bob:mailto:bob@example.test";

fn session() -> Session {
    session_on(Profile::default())
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\n{lines}\nEND:VEVENT\n")
}

fn file(content: &str) -> String {
    format!("BEGIN:VCALENDAR\n{content}END:VCALENDAR\n")
}

/// So many events, with the UIDs and the titles `n0`, `n1` and so on.
fn numbered(count: usize) -> String {
    let one = |number| {
        event(&format!(
            "UID:n{number}\nSUMMARY:n{number}\nDTSTART:20270104T090000Z"
        ))
    };
    (0..count).map(one).collect()
}

fn import(session: &mut Session, content: &str) -> Value {
    let arguments = json!({"ics": file(content), "calendar_id": "work"});
    session.call("import_entries", arguments).unwrap()
}

/// How many entries were new, newer, unchanged and refused.
fn counts(result: &Value) -> [u64; 4] {
    ["new", "newer", "unchanged", "refused"].map(|name| result[name].as_u64().unwrap())
}

fn last_written(session: &Session) -> String {
    sent(session.writes().last().unwrap())
}

fn stored(session: &Session) -> usize {
    session.dav.list("work").len()
}

/// The day and the hour at which each event starts.
fn starts(session: &mut Session) -> String {
    let day_and_hour = |row: &Value| row["start"]["value"].as_str().unwrap()[8..13].to_owned();
    Vec::from_iter(events(session).iter().map(day_and_hour)).join(" ")
}

/// Asserts that one entry was refused for that cause, with no advice to delete anything.
#[track_caller]
fn assert_refused(result: &Value, cause: &str) {
    assert_eq!(result["refused"], 1, "{result}");
    let reason = result["refusals"][0]["reason"].as_str().unwrap();
    assert_mentions(reason, &[cause]);
    assert!(!reason.to_lowercase().contains("delete "), "{reason}");
}

/// A series of three days from January 4.
fn course(sequence: u32, hour: u32, line: &str) -> String {
    event(&format!(
        "UID:c\nSUMMARY:Course\nDTSTAMP:20260101T000000Z\nSEQUENCE:{sequence}\n\
         DTSTART:20270104T{hour:02}0000Z\nRRULE:FREQ=DAILY;COUNT=3\n{line}"
    ))
}

/// The occurrence of the course at that day and hour, moved to 15:00.
fn moved_lesson(sequence: u32, slot: &str) -> String {
    event(&format!(
        "UID:c\nSUMMARY:Course\nDTSTAMP:20260101T000000Z\nSEQUENCE:{sequence}\n\
         RECURRENCE-ID:202701{slot}0000Z\nDTSTART:202701{}T150000Z",
        &slot[..2]
    ))
}

/// An event of a booking that gives them all one UID.
fn leg(title: &str, start: &str, sequence: u32) -> String {
    event(&format!(
        "UID:booking\nSUMMARY:{title}\nDTSTAMP:20260101T000000Z\nSEQUENCE:{sequence}\n\
         DTSTART:202701{start}0000Z"
    ))
}

#[test]
fn the_question_counts_the_entries_and_quotes_none() {
    let mut session = session();
    put_event(&mut session, "same", MONDAY);
    put_event(&mut session, "old", MONDAY);
    let content = [
        format!("UID:same\n{MONDAY}"),
        format!("UID:old\n{MONDAY}\nSEQUENCE:1\nLOCATION:Platform 4"),
        format!("UID:new\n{MONDAY}"),
        "UID:broken\nSUMMARY:No start".to_owned(),
    ]
    .map(|lines| event(&lines))
    .concat();

    session.answer = Answer::Never;
    let arguments = json!({"ics": file(&content), "calendar_id": "work"});
    assert!(session.call("import_entries", arguments).is_err() && session.writes().is_empty());
    assert_eq!(
        session.questions,
        [
            "Import 2 entries into calendar work?\nNew: 1. Newer, replacing the calendar's version: 1. \
          Unchanged: 1. Refused: 1. It replaces the event (Mon 2027-01-04 09:00). Times are in \
          UTC.\nNobody is notified. It can be undone for 30 days."
        ]
    );

    session.answer = Answer::Yes;
    let result = import(&mut session, &content);
    assert_eq!(counts(&result), [1, 1, 1, 1]);
    assert_eq!(result["calendar"], "work");
    let refusal = &result["refusals"][0];
    assert_eq!(
        (&refusal["line"], &refusal["title"]),
        (&json!(19), &json!("\"No start\""))
    );
}

#[test]
fn what_a_file_lacks_is_added_and_a_second_import_adds_nothing() {
    let mut session = session();
    let bare = event(
        "SUMMARY:Swim\nURL:\nDTSTART;TZID=Europe/Berlin:20270104T090000\nDTEND;VALUE=DATE:20270104T100000Z",
    );
    let content = format!("METHOD:REQUEST\n{bare}");
    import(&mut session, &content);
    let written = last_written(&session);
    assert_mentions(
        &written,
        &[
            "VERSION:2.0",
            "PRODID:",
            "\nUID:",
            "DTSTAMP:20270101T110000Z",
            "TZID:Europe/Berlin",
            "DTEND:2027",
        ],
    );
    assert!(
        !written.contains("METHOD") && !written.contains("URL"),
        "{written}"
    );
    session.advance(3_600_000);
    assert_eq!(counts(&import(&mut session, &content)), [0, 0, 1, 0]);
    assert_eq!(session.writes().len(), 1);
}

#[test]
fn floating_times_get_the_zone_that_the_file_names() {
    let series = event(
        "SUMMARY:Show\nDTSTART:20270104T100000\nRRULE:FREQ=DAILY;UNTIL=20270106T100000\n\
         EXDATE:20270105T100000",
    );
    for (zone, start, until) in [
        (
            "America/New_York",
            "DTSTART;TZID=America/New_York:20270104T100000\r",
            "T150000Z",
        ),
        ("UTC", "DTSTART:20270104T100000Z", "T100000Z"),
    ] {
        let mut session = session();
        import(&mut session, &format!("X-WR-TIMEZONE:{zone}\n{series}"));
        assert_mentions(
            &last_written(&session),
            &[start, &format!("UNTIL=20270106{until}")],
        );
        assert_eq!(events(&mut session).len(), 2);
    }
}

#[test]
fn only_a_newer_version_replaces_the_calendars() {
    let (early, late) = ("20260101T000000Z", "20260601T000000Z");
    let modified = |time| format!("LAST-MODIFIED:{time}");
    let stamped = |time| format!("DTSTAMP:{time}");
    for (in_calendar, in_file, replaces) in [
        ("SEQUENCE:1".to_owned(), "SEQUENCE:2".to_owned(), true),
        (
            format!("SEQUENCE:2\n{}", modified(early)),
            format!("SEQUENCE:1\n{}", modified(late)),
            false,
        ),
        (modified(early), modified(late), true),
        (
            modified(late),
            format!("{}\n{}", modified(early), stamped("20261201T000000Z")),
            false,
        ),
        (stamped(early), stamped(late), true),
        (stamped(late), stamped(late), false),
        // An export's DTSTAMP says nothing of when the entry was changed.
        (modified(early), stamped(late), false),
        (stamped(early), "SEQUENCE:0".to_owned(), false),
    ] {
        let mut session = session();
        put_event(
            &mut session,
            "a",
            &format!("{MONDAY}\nLOCATION:Here\n{in_calendar}"),
        );
        let result = import(
            &mut session,
            &event(&format!(
                "UID:a\n{MONDAY}\nLOCATION:There\nDURATION:PT1H\n{in_file}"
            )),
        );
        let expected = [0, u64::from(replaces), 0, u64::from(!replaces)];
        assert_eq!(counts(&result), expected, "{in_calendar} / {in_file}");
        assert_eq!(
            session.dav.text("work", "a").unwrap().contains("There"),
            replaces
        );
    }
}

#[test]
fn what_a_server_has_rewritten_counts_as_unchanged_with_a_note() {
    let mut session = session();
    let version =
        |title| format!("SUMMARY:{title}\nDTSTART:20270104T090000Z\nDTSTAMP:20260101T000000Z");
    // SOGo takes the quotation marks off a title.
    put_event(&mut session, "a", &version("Tosca"));
    let result = import(
        &mut session,
        &event(&format!("UID:a\n{}", version("\"Tosca\""))),
    );
    assert_eq!(counts(&result), [0, 0, 1, 0]);
    assert_mentions(
        &notes(&result),
        &["1 entry, at line 2", "raise its SEQUENCE"],
    );
}

#[test]
fn news_about_one_occurrence_never_erase_the_rest_of_a_series() {
    let master = format!("{MONDAY}\nRRULE:FREQ=DAILY;COUNT=5\nLAST-MODIFIED:20260101T000000Z");
    let moved = |day, stamp| {
        format!(
            "RECURRENCE-ID:2027010{day}T090000Z\nDTSTART:2027010{day}T150000Z\nSEQUENCE:1\n\
             LAST-MODIFIED:2026{stamp}T000000Z"
        )
    };
    let part = |lines: &str| event(&format!("UID:a\n{lines}"));
    let mut session = session();
    let own_move = moved(5, "0301");
    put_event(
        &mut session,
        "a",
        &format!("{master}\nEND:VEVENT\nBEGIN:VEVENT\nUID:a\n{own_move}"),
    );
    let news = part(&moved(6, "0601"));
    assert_eq!(counts(&import(&mut session, &news)), [0, 1, 0, 0]);
    assert_mentions(
        &session.questions[0],
        &["replaces one occurrence (Wed 2027-01-06 09:00)"],
    );
    let more = part(&master) + &part(&moved(7, "0601"));
    assert_eq!(counts(&import(&mut session, &more)), [0, 1, 0, 0]);
    assert_eq!(starts(&mut session), "04T09 05T15 06T15 07T15 08T09");
    for content in [news, more] {
        assert_eq!(counts(&import(&mut session, &content)), [0, 0, 1, 0]);
    }
    let older = part(&moved(5, "0201")).replace("T15", "T16");
    assert_refused(&import(&mut session, &older), "not newer");
}

#[test]
fn an_occurrence_that_the_series_lacks_is_not_added() {
    let mut session = session();
    import(&mut session, &course(0, 9, "EXDATE:20270105T090000Z"));
    for slot in ["05T09", "06T11"] {
        assert_refused(
            &import(&mut session, &moved_lesson(1, slot)),
            "does not have",
        );
    }
    assert_eq!(starts(&mut session), "04T09 06T09");
}

#[test]
fn occurrences_that_come_one_by_one_and_before_their_series_are_all_kept() {
    let mut session = session();
    import(&mut session, &moved_lesson(1, "05T09"));
    import(&mut session, &moved_lesson(1, "06T09"));
    import(&mut session, &course(0, 9, "LOCATION:A"));
    assert_eq!(starts(&mut session), "04T09 05T15 06T15");
}

#[test]
fn an_occurrence_keeps_the_meaning_of_its_zone_or_is_refused() {
    let zone = |name: &str, offset: &str| {
        format!(
            "BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:16010101T000000\n\
             TZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nEND:STANDARD\nEND:VTIMEZONE\n"
        )
    };
    let mut session = session();
    let series = event("UID:c\nDTSTART;TZID=Own:20270104T100000\nRRULE:FREQ=DAILY;COUNT=2");
    import(&mut session, &(zone("Own", "+0100") + &series));
    let moved = |name| {
        let slot = "UID:c\nSEQUENCE:1\nRECURRENCE-ID:20270105T090000Z";
        zone(name, "+0300") + &event(&format!("{slot}\nDTSTART;TZID={name}:20270105T150000"))
    };
    assert_refused(
        &import(&mut session, &moved("Own")),
        "time zone differently",
    );
    import(&mut session, &moved("Other"));
    assert_eq!(starts(&mut session), "04T09 05T12");
}

#[test]
fn a_newer_master_keeps_a_moved_occurrence_or_says_that_it_goes() {
    let mut session = session();
    import(
        &mut session,
        &(course(0, 9, "LOCATION:A") + &moved_lesson(1, "05T09")),
    );
    let renewed = course(2, 9, "LOCATION:B");
    assert_eq!(counts(&import(&mut session, &renewed)), [0, 1, 0, 0]);
    assert_eq!(starts(&mut session), "04T09 05T15 06T09");
    assert_eq!(counts(&import(&mut session, &renewed)), [0, 0, 1, 0]);

    let stale = course(3, 11, "LAST-MODIFIED:20250101T000000Z");
    assert_refused(&import(&mut session, &stale), "would erase an occurrence");
    import(&mut session, &course(3, 11, "LOCATION:B"));
    assert_mentions(
        session.questions.last().unwrap(),
        &["moved or changed are erased"],
    );
    assert_eq!(starts(&mut session), "04T11 05T11 06T11");
}

#[test]
fn what_an_undo_took_back_can_be_imported_again_and_so_can_a_later_version() {
    for stamp in [
        "SEQUENCE:#",
        "LAST-MODIFIED:2026010#T000000Z",
        "DTSTAMP:2026010#T000000Z",
    ] {
        let version = |number: &str| {
            event(&format!("UID:a\n{MONDAY}\nLOCATION:#\n{stamp}").replace('#', number))
        };
        let mut session = session();
        import(&mut session, &version("1"));
        let first = last_written(&session);
        for number in ["2", "2", "3"] {
            assert_eq!(
                counts(&import(&mut session, &version(number))),
                [0, 1, 0, 0],
                "{stamp}"
            );
            undo(&mut session).unwrap();
            assert_eq!(last_written(&session), first);
        }
    }
}

#[test]
fn legs_with_one_uid_are_found_again_when_they_change_or_come_alone() {
    let (out, back) = (leg("Out", "04T09", 0), leg("Back", "08T09", 0));
    let mut session = session();
    assert_eq!(
        counts(&import(&mut session, &(out.clone() + &back))),
        [2, 0, 0, 0]
    );
    assert_eq!(counts(&import(&mut session, &back)), [0, 0, 1, 0]);
    let later = leg("Out", "04T09", 1) + &leg("Back, later", "08T12", 1);
    assert_eq!(counts(&import(&mut session, &later)), [0, 1, 1, 0]);
    assert_mentions(
        session.questions.last().unwrap(),
        &["replaces the event (Fri 2027-01-08 09:00)"],
    );
    assert_eq!(counts(&import(&mut session, &later)), [0, 0, 2, 0]);
    assert_eq!(
        counts(&import(&mut session, &leg("Out", "05T07", 2))),
        [0, 1, 0, 0]
    );
    assert_refused(
        &import(&mut session, &leg("Onward", "20T09", 3)),
        "share its UID",
    );
    assert_eq!(counts(&import(&mut session, &(out + &back))), [0, 0, 0, 2]);
    assert_eq!(starts(&mut session), "05T07 08T12");
}

#[test]
fn a_leg_does_not_replace_another_and_one_that_came_alone_is_not_doubled() {
    let mut session = session();
    let (out, back) = (leg("Out", "04T09", 0), leg("Back", "08T09", 0));
    import(&mut session, &out);
    let sent_later = back.replace("DTSTAMP:2026", "DTSTAMP:2027");
    assert_refused(
        &import(&mut session, &sent_later),
        "another title and another time",
    );
    assert_eq!(counts(&import(&mut session, &(out + &back))), [1, 0, 1, 0]);
    assert_eq!(counts(&import(&mut session, &sent_later)), [0, 0, 1, 0]);
    assert_eq!(starts(&mut session), "04T09 08T09");
}

#[test]
fn a_title_that_several_legs_have_identifies_none() {
    let mut session = session();
    import(
        &mut session,
        &(leg("Flight", "04T09", 0) + &leg("Flight", "08T09", 0)),
    );
    let unclear = leg("Flight", "08T09", 1) + &leg("Flight", "12T09", 1);
    assert_refused(&import(&mut session, &unclear), "share its UID");
    assert_eq!(starts(&mut session), "04T09 08T09");
}

#[test]
fn the_question_quotes_a_replaced_title_and_the_calendars_name_where_that_is_allowed() {
    let variables = [
        ("CALDAV_EXTRA_TOOLS", "true"),
        ("CALDAV_SHOW_TITLES", "true"),
    ];
    let mut session = super::try_session(&variables).unwrap();
    import(&mut session, &leg("Out", "04T09", 0));
    import(&mut session, &leg("Away", "05T09", 1));
    assert_mentions(
        &session.questions[1],
        &[
            "into calendar \"Work\"?",
            "the event \"Out\" (Mon 2027-01-04 10:00)",
        ],
    );
}

#[test]
fn a_file_that_is_there_twice_counts_once() {
    let mut session = session();
    let once = file(&(event(MONDAY) + &course(0, 9, "LOCATION:A") + &moved_lesson(1, "05T09")));
    let arguments = json!({"ics": once.repeat(2), "calendar_id": "work"});
    let result = session.call("import_entries", arguments).unwrap();
    assert_eq!((counts(&result), stored(&session)), ([2, 0, 0, 0], 2));
}

#[test]
fn a_refusal_of_occurrences_without_their_series_is_explained() {
    let mut session = session();
    session.intercept(|dav, request| match request.method {
        Method::Put => Ok(Response::new(400)),
        _ => Ok(dav.respond(request)),
    });
    let content = moved_lesson(1, "05T09") + &moved_lesson(1, "06T09");
    assert_refused(&import(&mut session, &content), "without their series");
}

#[test]
fn no_line_that_a_server_could_take_for_a_person_is_sent() {
    let mut session = session();
    let disguises = [
        PEOPLE,
        "attendee:mailto:x@example.test",
        "group.ATTENDEE:mailto:x@example.test",
        "ATTENDEE :mailto:x@example.test",
        "ATTEN\u{1}DEE:mailto:x@example.test",
        "ATTEN\n DEE:mailto:x@example.test",
        "COMMENT:Hello\nAttendee: mailto:x@example.test",
        "COMMENT:Hello\rATTENDEE:mailto:x@example.test",
        "COMMENT:Hello\u{2028}ATTENDEE:mailto:x@example.test",
        "COMMENT;ENCODING=QUOTED-PRINTABLE:Hello=\nATTENDEE:mailto:x@example.test",
        "BEGIN:X-INNER\nATTENDEE:mailto:x@example.test\nEND:X-INNER",
        "BEGIN:VALARM\nACTION:EMAIL\nTRIGGER:PT0S\nATTENDEE:mailto:x@example.test\nEND:VALARM",
    ];
    for (number, disguise) in disguises.iter().enumerate() {
        let result = import(
            &mut session,
            &event(&format!("UID:{number}\n{MONDAY}\nCLASS:PUBLIC\n{disguise}")),
        );
        assert_eq!(counts(&result), [1, 0, 0, 0], "{disguise}");
        let written = last_written(&session).to_ascii_uppercase();
        assert!(
            written.contains("@EXAMPLE.TEST") && !written.contains("ACTION:EMAIL"),
            "{written}"
        );
        for line in written.split(['\r', '\n', '\u{2028}']) {
            let name = line.split([':', ';']).next().unwrap().trim();
            let name = name.rsplit('.').next().unwrap();
            assert!(!["ATTENDEE", "ORGANIZER"].contains(&name), "{written}");
        }
    }
    assert_mentions(
        &session.questions[0],
        &["in 1 entry the organiser and attendees are kept as X-"],
    );
}

#[test]
fn a_server_that_does_not_schedule_gets_the_people_as_they_are() {
    let mut session = session_on(Profile::radicale());
    let result = import(&mut session, &event(&format!("{MONDAY}\n{PEOPLE}")));
    assert_mentions(
        &last_written(&session),
        &["\nORGANIZER:", "\nATTENDEE;CN=Bob:"],
    );
    assert!(result.get("notes").is_none(), "{result}");
    assert_eq!(undo(&mut session).unwrap()["undone"], true);
}

#[test]
fn a_meeting_that_the_user_has_declined_stays_free_time() {
    let mut session = session();
    let declined =
        "ORGANIZER:mailto:bob@example.test\nATTENDEE;PARTSTAT=DECLINED:mailto:alice@example.test";
    import(
        &mut session,
        &event(&format!("{MONDAY}\nDURATION:PT1H\n{declined}")),
    );
    let busy = session.call(
        "get_free_busy",
        json!({"from": "2027-01-04", "to": "2027-01-04"}),
    );
    assert_eq!((stored(&session), &busy.unwrap()["busy"]), (1, &json!([])));
}

#[test]
fn a_meeting_in_the_calendar_is_recognised_and_never_replaced() {
    let mut session = session();
    put_event(&mut session, "a", &format!("{MONDAY}\n{PEOPLE}"));
    let same = format!("UID:a\n{MONDAY}\n{PEOPLE}");
    assert_eq!(counts(&import(&mut session, &event(&same))), [0, 0, 1, 0]);
    let newer = import(
        &mut session,
        &event(&format!("{same}\nSEQUENCE:1\nLOCATION:Hut")),
    );
    assert_mentions(&newer["refusals"].to_string(), &["could notify"]);
    assert!(session.writes().is_empty());
}

#[test]
fn what_cannot_be_stored_is_named_and_the_rest_is_imported() {
    let mut session = session();
    session
        .dav
        .add_calendar("work", CalendarProperties::named("Work").only(&["VEVENT"]));
    session.intercept(|dav, request| match sent(request) {
        body if body.contains("UID:n0") => Ok(Response::new(415)),
        body if body.contains("UID:n2") => Ok(Response::new(500)),
        _ => Ok(dav.respond(request)),
    });
    let result = import(
        &mut session,
        &(numbered(4) + "BEGIN:VTODO\nSUMMARY:Pack\nEND:VTODO\n"),
    );
    assert_eq!(counts(&result), [2, 0, 0, 3]);
    let titles = result["refusals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| &one["title"]);
    assert!(
        titles.eq(&[json!("\"n0\""), json!("\"n2\""), json!("\"Pack\"")]),
        "{result}"
    );
    assert_eq!(undo(&mut session).unwrap()["undone"], true);
    assert_eq!(stored(&session), 0);
}

#[test]
fn what_is_no_calendar_or_no_entry_writes_nothing() {
    let mut session = session();
    let cancellation = import(&mut session, &format!("METHOD:CANCEL\n{}", event(MONDAY)));
    assert_mentions(
        &cancellation["refusals"].to_string(),
        &["cancellation", "Train"],
    );
    for (ics, cause) in [
        ("<html>".to_owned(), "web page"),
        (
            file(&format!("VERSION:1.0\n{}", event(MONDAY))),
            "vCalendar 1.0",
        ),
        ("x".repeat(200_001), "caldav-mcp import"),
    ] {
        let error = session
            .call("import_entries", json!({"ics": ics}))
            .unwrap_err();
        assert_mentions(&error, &[cause, "Nothing was changed"]);
    }
    let within = json!([{"tool": "import_entries", "arguments": {"ics": file(&event(MONDAY))}}]);
    assert!(
        session
            .call("apply_changes", json!({"changes": within}))
            .is_err()
    );
    assert!(session.writes().is_empty());
}

#[test]
fn an_import_and_its_undo_take_requests_in_proportion_to_the_entries() {
    let requests_for = |count| {
        let mut session = session();
        import(&mut session, &numbered(count));
        assert_eq!(stored(&session), count);
        assert_eq!(undo(&mut session).unwrap()["undone"], true);
        assert_eq!(stored(&session), 0);
        session.requests.len()
    };
    assert_eq!(requests_for(250) - requests_for(50), 200 * 6);
}

#[test]
fn an_import_or_an_undo_that_runs_out_of_time_goes_on_when_it_is_repeated() {
    let mut session = session();
    session.round_trip = 1_000;
    let content = numbered(150);
    let first = import(&mut session, &content);
    let done = first["new"].as_u64().unwrap();
    assert_eq!(
        (stored(&session) as u64, &first["remaining"]),
        (done, &json!(150 - done))
    );
    assert_mentions(&notes(&first), &["time for one call was up", "Repeat it"]);
    session.round_trip = 1;
    assert_eq!(
        counts(&import(&mut session, &content)),
        [150 - done, 0, done, 0]
    );

    session.round_trip = 1_000;
    let mut calls = 1;
    while undo(&mut session).unwrap()["undone"] == false {
        calls += 1;
    }
    assert!(calls > 2 && stored(&session) as u64 == done, "{calls}");
}

#[test]
fn a_write_whose_reply_is_lost_is_counted_and_undone() {
    let mut session = session();
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        Ok(if request.method == Method::Put {
            Response::new(502)
        } else {
            response
        })
    });
    assert_eq!(counts(&import(&mut session, &numbered(3))), [3, 0, 0, 0]);
    undo(&mut session).unwrap();
    assert_eq!(stored(&session), 0);
}

#[test]
fn a_full_disk_stops_an_import_before_a_write_that_could_not_be_undone() {
    let mut session = session();
    session.disk.most_files = Some(2);
    let result = import(&mut session, &numbered(5));
    assert_eq!((stored(&session), &result["remaining"]), (2, &json!(3)));
    session.disk.most_files = None;
    undo(&mut session).unwrap();
    assert_eq!(stored(&session), 0);
}

#[test]
fn an_undo_leaves_what_has_changed_since_and_can_be_undone_itself() {
    let mut session = session();
    import(&mut session, &numbered(3));
    let edited = session.dav.list("work").remove(0);
    let text = session
        .dav
        .text("work", &edited)
        .unwrap()
        .replace("SUMMARY:", "SUMMARY:My ");
    session.dav.put("work", &edited, text);

    let undone = undo(&mut session).unwrap();
    assert_mentions(
        &session.questions[1],
        &["deletes 2 entries", "changed since: 1 entry"],
    );
    assert_eq!(session.dav.list("work"), [edited]);
    session
        .call("undo_change", json!({"change_id": undone["change_id"]}))
        .unwrap();
    assert_eq!(stored(&session), 3);
}

#[test]
fn an_undo_counts_the_entries_that_have_left_the_calendar_since() {
    let mut session = session();
    import(&mut session, &numbered(3));
    let name = session.dav.list("work").remove(0);
    let moved = session.dav.remove("work", &name).unwrap();
    session.dav.put("home", &name, moved);
    let undone = undo(&mut session).unwrap();
    for text in [&session.questions[1], &notes(&undone)] {
        assert_mentions(text, &["deleted or moved since: 1 entry"]);
    }

    import(&mut session, &numbered(1));
    let name = session.dav.list("work").remove(0);
    session.dav.remove("work", &name);
    assert_mentions(
        &undo(&mut session).unwrap_err(),
        &["deleted or moved since"],
    );
}

#[test]
fn on_nextcloud_an_undone_import_can_be_made_again_and_the_trash_bin_loses_nothing() {
    let mut session = session_on(Profile::nextcloud());
    import(&mut session, &numbered(2));
    undo(&mut session).unwrap();
    let result = import(
        &mut session,
        &numbered(2).replace("SUMMARY:n1", "SUMMARY:Other"),
    );
    assert_eq!((counts(&result), stored(&session)), ([1, 0, 0, 1], 1));
    assert_mentions(
        &result["refusals"].to_string(),
        &["trash bin holds another version"],
    );
    assert_eq!(session.dav.list_trash("work").len(), 1);
}
