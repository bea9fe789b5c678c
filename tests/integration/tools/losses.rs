//! A write keeps what the user did not name, or is refused with the way out.

use super::quirks::rewritten;
use super::{events, put, put_event, sent, session_on, undo};
use crate::support::Session;
use caldav_mcp::sim::Profile;
use caldav_mcp::{Method, Response};
use serde_json::{Value, json};

const THREE_MONDAYS: &str = "DTSTART:20270104T090000Z\nRRULE:FREQ=WEEKLY;COUNT=3";
const FILE: &str =
    "ATTACH;MANAGED-ID=f00d;FILENAME=plan.pdf:https://calendar.example.test/files/f00d";

#[test]
fn an_occurrence_has_its_own_status_and_privacy_again_after_its_series_had_another() {
    // The field, the occurrence's own value, the one that the series imposes, and the one that
    // lifts it.
    for (field, own, imposed, lifted) in [
        (
            "status",
            json!("CANCELLED"),
            json!("CANCELLED"),
            json!("CONFIRMED"),
        ),
        (
            "status",
            json!("TENTATIVE"),
            json!("CANCELLED"),
            json!("CONFIRMED"),
        ),
        ("private", json!(true), json!(true), json!(false)),
    ] {
        let mut session = session_on(Profile::default());
        let series = put_event(&mut session, "a", THREE_MONDAYS);
        let ids: Vec<_> = events(&mut session)
            .iter()
            .map(|event| event["id"].clone())
            .collect();
        session
            .call("update_event", json!({"id": ids[1], field: own}))
            .unwrap();
        session
            .call("update_event", json!({"id": ids[2], "location": "Roof"}))
            .unwrap();
        let mut values_after = |value: &Value| -> Vec<Value> {
            session
                .call("update_event", json!({"id": series, field: value}))
                .unwrap();
            events(&mut session)
                .iter()
                .map(|event| event.get(field).cloned().unwrap_or(json!(false)))
                .collect()
        };
        for _ in 0..2 {
            assert_eq!(
                values_after(&imposed),
                [imposed.clone(), imposed.clone(), imposed.clone()]
            );
            assert_eq!(
                values_after(&lifted),
                [lifted.clone(), own.clone(), lifted.clone()]
            );
        }
        assert!(
            !session
                .dav
                .text("work", "a")
                .unwrap()
                .contains("X-CALDAV-MCP")
        );
    }
}

#[test]
fn a_text_that_is_there_only_as_html_is_shown_and_survives_an_addition() {
    let mut session = session_on(Profile::default());
    let id = put_event(
        &mut session,
        "a",
        "DTSTART:20270104T090000Z\nX-ALT-DESC;FMTTYPE=text/html:<p>Door code 4711</p>",
    );
    assert_eq!(events(&mut session)[0]["description"], "Door code 4711");
    for paragraph in ["Bring <cake>", "And tea"] {
        session
            .call(
                "update_event",
                json!({"id": id, "append_description": paragraph}),
            )
            .unwrap();
    }
    assert_eq!(
        events(&mut session)[0]["description"],
        "Door code 4711\n\nBring <cake>\n\nAnd tea"
    );
    let html = ":<p>Door code 4711</p><p>Bring &lt\\;cake&gt\\;</p><p>And tea</p>\r\n";
    assert!(
        sent(session.writes()[1]).contains(html),
        "{}",
        sent(session.writes()[1])
    );
}

#[test]
fn a_meeting_link_is_found_in_a_text_that_is_there_only_as_html() {
    let mut session = session_on(Profile::default());
    let html = r#"X-ALT-DESC;FMTTYPE=text/html:<a href="https://zoom.us/j/5550001">Join</a>"#;
    put_event(
        &mut session,
        "a.ics",
        &format!("DTSTART:20270105T090000Z\n{html}"),
    );
    assert_eq!(
        events(&mut session)[0]["join_url"],
        "https://zoom.us/j/5550001"
    );
}

/// A server that refuses an entry with a managed attachment unless some stored entry has that file,
/// as Cyrus does.
fn with_managed_attachments() -> Session {
    let mut session = session_on(Profile::default());
    session.intercept(|dav, request| {
        let is_managed = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("MANAGED-ID");
        let has_file = dav.entries().any(|(.., bytes)| is_managed(bytes));
        if has_file || !is_managed(&request.body) {
            return Ok(dav.respond(request));
        }
        Ok(Response::new(403).with_body(
            "<error xmlns='DAV:'><valid-managed-id xmlns='urn:ietf:params:xml:ns:caldav'/></error>",
        ))
    });
    session
}

#[test]
fn a_delete_says_that_an_attached_file_goes_for_good_and_its_undo_brings_back_the_rest() {
    let override_with_file = format!(
        "END:VEVENT\nBEGIN:VEVENT\nUID:a\nRECURRENCE-ID:20270111T090000Z\n\
         DTSTART:20270111T100000Z\n{FILE}"
    );
    for (lines, target) in [(FILE.to_owned(), "series_id"), (override_with_file, "id")] {
        let mut session = with_managed_attachments();
        put_event(&mut session, "a", &format!("{THREE_MONDAYS}\n{lines}"));
        let id = events(&mut session)[1][target].clone();
        session
            .call(
                "apply_changes",
                json!({"changes": [{"tool": "delete_event", "arguments": {"id": id}}]}),
            )
            .unwrap();
        let question = &session.questions[0];
        assert!(
            question.contains("attached files too, and that cannot be undone"),
            "{question}"
        );
        assert!(!question.contains("It can be undone"), "{question}");
        assert!(
            undo(&mut session).unwrap()["notes"]
                .to_string()
                .contains("back without them")
        );
        assert_eq!(events(&mut session).len(), 3);
    }
}

#[test]
fn a_new_rule_does_not_drop_the_only_occurrence_with_an_attached_file() {
    let mut session = with_managed_attachments();
    let last = format!(
        "END:VEVENT\nBEGIN:VEVENT\nUID:a\nRECURRENCE-ID:20270118T090000Z\n\
         DTSTART:20270118T090000Z\n{FILE}"
    );
    let id = put_event(&mut session, "a", &format!("{THREE_MONDAYS}\n{last}"));
    let refusal = session
        .call(
            "update_event",
            json!({"id": id, "recurrence": "FREQ=WEEKLY;COUNT=2"}),
        )
        .unwrap_err();
    assert!(
        refusal.contains("attached file") && session.writes().is_empty(),
        "{refusal}"
    );
}

fn calls_that_take_subtasks(parent: &str) -> [(&'static str, Value); 2] {
    [
        (
            "move_task",
            json!({"id": parent, "destination_calendar_id": "home"}),
        ),
        ("delete_task", json!({"id": parent, "with_subtasks": true})),
    ]
}

#[test]
fn a_subtask_that_is_added_during_the_question_is_not_left_behind() {
    for (index, has_one_already) in [(0, true), (1, true), (0, false), (1, false)] {
        let mut session = session_on(Profile::default());
        let parent = put(&mut session, "VTODO", "parent", "SUMMARY:Parent");
        if has_one_already {
            put(&mut session, "VTODO", "first", "RELATED-TO:parent");
        }
        let (tool, arguments) = calls_that_take_subtasks(&parent)[index].clone();
        let add = |session: &mut Session| drop(put(session, "VTODO", "late", "RELATED-TO:parent"));
        let refusal = session
            .call_while_asked(tool, arguments.clone(), add)
            .unwrap_err();
        assert!(
            refusal.contains(&session.dav.id("t1", "work", "late")) && session.writes().is_empty(),
            "{refusal}"
        );
        session.call(tool, arguments).unwrap();
        assert!(session.dav.list("work").is_empty());
    }
}

#[test]
fn a_subtask_that_the_server_withholds_is_not_left_behind() {
    let mut session = session_on(Profile::default());
    let parent = put(&mut session, "VTODO", "parent", "SUMMARY:Parent");
    put(&mut session, "VTODO", "child", "RELATED-TO:parent");
    session.intercept(|dav, request| {
        if request.method == Method::Get && request.url.ends_with("/child") {
            return Ok(Response::new(500));
        }
        let without_child = |row: &str| match row.contains("/child<") {
            true => row.replace("c:calendar-data>", "x:other>"),
            false => row.to_owned(),
        };
        Ok(rewritten(dav.respond(request), |xml| {
            xml.split_inclusive("</d:response>")
                .map(without_child)
                .collect()
        }))
    });
    for (tool, arguments) in calls_that_take_subtasks(&parent) {
        let refusal = session.call(tool, arguments).unwrap_err();
        assert!(
            refusal.contains("subtask could be left out") && session.writes().is_empty(),
            "{refusal}"
        );
    }
}
