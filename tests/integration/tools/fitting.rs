//! No result is longer than its host passes on, and each says where it ends.

use super::{notes, put, put_event, rows, session, try_session};
use crate::support::{Route, Session};
use caldav_mcp::sim::CalendarProperties;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Starts a session for each of three hosts, and one with a limit in its settings.
fn limited() -> Vec<Session> {
    let host = |(name, route)| {
        let mut session = session();
        (session.host, session.route) = (name, route);
        session
    };
    let hosts = [
        ("claude-code", Route::Retry),
        ("codex-mcp-client", Route::Dialog),
        ("gemini-cli-mcp-client", Route::Token),
    ];
    hosts
        .map(host)
        .into_iter()
        .chain([try_session(&[("CALDAV_MAX_RESULT_CHARS", "4000")]).unwrap()])
        .collect()
}

/// Calls a tool, checks that the result is within the host's limit, and gives the result.
#[track_caller]
fn fitted(session: &mut Session, tool: &str, arguments: Value) -> Value {
    let mut result = session.reply_to(tool, arguments)["result"].take();
    let texts: String = result["content"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|block| block["text"].as_str())
        .collect();
    let (size, limit) = match session.host {
        "claude-code" => (result["structuredContent"].to_string().len(), 50_000),
        "claude-ai" => (texts.len(), 150_000),
        "codex-mcp-client" => (result.to_string().len(), 40_000),
        "gemini-cli-mcp-client" => (texts.len(), 39_959),
        _ => (result["structuredContent"].to_string().len(), 4_000),
    };
    assert!(
        size <= limit && result["isError"] != true,
        "{} {tool}: {size} {texts:.300}",
        session.host
    );
    result["structuredContent"].take()
}

/// Writes the lines of 300 attendees.
fn crowd() -> String {
    (0..300)
        .map(|number| format!("ATTENDEE;CN=Guest {number}:mailto:guest{number}@example.test\n"))
        .collect()
}

#[test]
fn every_event_comes_once_whatever_the_limit() {
    for session in &mut limited() {
        for number in 0..300 {
            let long = if number % 100 == 7 {
                format!("{}DESCRIPTION:{}", crowd(), "\"é\\\\".repeat(900))
            } else {
                String::new()
            };
            let start = format!("202701{:02}T{:02}0000Z", 2 + number / 11, number % 11);
            put_event(
                session,
                &format!("{number}.ics"),
                &format!("DTSTART:{start}\nSUMMARY:\"{number}\"\n{long}"),
            );
        }
        for view in ["full", "agenda"] {
            let (mut seen, mut after) = (Vec::new(), Value::Null);
            while seen.is_empty() || !after.is_null() {
                let page = fitted(
                    session,
                    "list_events",
                    json!({"view": view, "limit": 500, "after": after}),
                );
                assert_eq!(page["count"], rows(&page).len());
                seen.extend(rows(&page).iter().map(|row| row["summary"].to_string()));
                after = page["truncated"]["next_cursor"].clone();
            }
            assert_eq!((seen.len(), BTreeSet::from_iter(seen).len()), (300, 300));
        }
    }
}

#[test]
fn claude_gets_pages_that_it_does_not_put_in_a_file() {
    let session = &mut session();
    session.host = "claude-ai";
    put_event(
        session,
        "a.ics",
        "DTSTART:20270102T090000Z\nRRULE:FREQ=HOURLY;COUNT=500\nSUMMARY:Round",
    );
    let page = fitted(session, "list_events", json!({"limit": 500}));
    assert!(page.to_string().len() > 140_000 && page["truncated"]["next_cursor"].is_string());
}

#[test]
fn a_long_journal_is_read_in_parts_and_no_part_can_replace_it() {
    let text: String = (0..10_000)
        .map(|number| format!("\"{number:06}é\n\n"))
        .collect();
    for session in &mut limited() {
        let id = put(
            session,
            "VJOURNAL",
            "a.ics",
            &format!(
                "DTSTART:20270102T090000Z\nDESCRIPTION:{}",
                text.replace('\n', "\\n")
            ),
        );
        let (mut read, mut is_cut) = (String::new(), true);
        while is_cut {
            let got = fitted(
                session,
                "get_journal",
                json!({"id": id, "description_from": read.chars().count()}),
            );
            let part = got["journal"]["description"].as_str().unwrap();
            assert_eq!(got["journal"]["truncated_fields"], json!(["description"]));
            assert!(
                session
                    .call("update_journal", json!({"id": id, "description": part}))
                    .is_err()
            );
            read += &part.replace("…⟦cut⟧", "");
            is_cut = notes(&got).contains(&format!("description_from={}", read.chars().count()));
        }
        assert!(
            read == text,
            "{}: {} of {}",
            session.host,
            read.len(),
            text.len()
        );
    }
}

#[test]
fn a_year_of_busy_time_ends_where_it_says() {
    for session in &mut limited() {
        put_event(
            session,
            "a.ics",
            "DTSTART:20270101T080000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY;BYHOUR=8,12",
        );
        let (mut from, mut count) = (json!("2027-01-01"), 0);
        while from != "2027-12-31T23:00:00.000Z" {
            let answer = fitted(
                session,
                "get_free_busy",
                json!({"from": from, "to": "2028-01-01", "min_minutes": 30}),
            );
            count += answer["busy"].as_array().unwrap().len();
            from = answer["window"]["to"].clone();
            assert_eq!(
                notes(&answer).contains("window ends at"),
                count < 730,
                "{answer}"
            );
        }
        assert_eq!(count, 730);
    }
}

#[test]
fn writes_calendars_and_an_event_of_a_year_fit_too() {
    for session in &mut limited() {
        let long = format!(
            "DTSTART;VALUE=DATE:20270101\nDURATION:P360D\nSUMMARY:{0}\nLOCATION:{0}\n{1}",
            "ab ".repeat(900),
            crowd()
        );
        let id = put_event(session, "a.ics", &long);
        let updated = fitted(
            session,
            "update_event",
            json!({"id": id, "categories": ["A"]}),
        );
        assert_eq!(
            (
                &updated["id"],
                updated["event"].get("truncated_fields").is_some()
            ),
            (&json!(id), true)
        );
        assert!(
            notes(&fitted(
                session,
                "list_events",
                json!({"view": "agenda", "to": "2027-12-31"})
            ))
            .contains("of its 360 days")
        );
        for number in 0..250 {
            session.dav.add_calendar(
                &format!("calendar-{number}"),
                CalendarProperties::named(&"long name ".repeat(20)),
            );
        }
        assert!(notes(&fitted(session, "list_calendars", json!({}))).contains(" of 252"));
        for tool in ["get_server_info", "get_free_busy"] {
            fitted(session, tool, json!({"wait_for_previous": true}));
        }
    }
}
