//! Arguments as models type them, and as hosts fill them in.

use super::{put_event, session};
use serde_json::{Value, json};

/// An event with every field that a blank could erase.
const FULL: &str = "DTSTART:20270105T090000Z\nSUMMARY:Review\nLOCATION:Room 4\nDESCRIPTION:Notes\nCATEGORIES:a,b\n\
    BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER:-PT5M\nEND:VALARM";

#[test]
fn loose_types_mean_the_same_as_strict_ones() {
    let stored = |fields: Value| {
        let mut session = session();
        let mut arguments = json!({"calendar_id": "work", "start": "2027-01-05T09:00"});
        arguments
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        session.call("create_event", arguments).unwrap();
        session.writes()[0].body.clone()
    };
    let strict = stored(
        json!({"summary": "42", "status": "TENTATIVE", "transparent": true, "categories": ["a"], "alarms": [{"trigger": "-PT5M"}]}),
    );
    for loose in [
        json!({"summary": 42, "status": " tentative", "transparent": "True", "categories": "a", "alarms": "-pt5m", "calendar_id": "WORK"}),
        json!({"summary": "42", "status": "Tentative", "transparent": true, "categories": "[\"a\"]", "alarms": "[{\"trigger\": \"-PT5M\"}]", "end": ""}),
        json!({"summary": "42", "status": "TENTATIVE", "transparent": true, "categories": ["a", ""], "alarms": {"trigger": "-PT5M", "description": null}}),
    ] {
        assert_eq!(
            String::from_utf8(stored(loose)),
            String::from_utf8(strict.clone())
        );
    }
    for limit in [json!("5"), json!(5.0)] {
        assert_eq!(
            session()
                .call("list_events", json!({"limit": limit}))
                .unwrap()["count"],
            0
        );
    }
}

#[test]
fn blanks_erase_only_when_they_can_be_meant() {
    let changed = |mut arguments: Value| {
        let mut session = session();
        (arguments["id"], arguments["summary"]) = (
            put_event(&mut session, "a.ics", FULL).into(),
            "Renamed".into(),
        );
        session.call("update_event", arguments).unwrap()["changed"].clone()
    };
    assert_eq!(
        changed(json!({"location": null, "categories": [], "alarms": []})),
        json!(["summary", "location", "categories", "alarms"])
    );
    assert_eq!(
        changed(json!({"clear": "Description", "location": null, "end": null})),
        json!(["summary", "description"])
    );
    for filled_in in [
        json!({"location": "", "description": "null", "categories": "[]"}),
        json!({"location": null, "categories": [], "alarms": [], "start": null}),
        json!({"location": null, "confirm_token": ""}),
        json!({"categories": [], "clear": []}),
        json!({"alarms": null, "recurrence": null}),
        json!({"description": "", "categories": [], "alarms": []}),
        json!({"categories": [" "], "alarms": "[null]"}),
    ] {
        assert_eq!(
            changed(filled_in.clone()),
            json!(["summary"]),
            "{filled_in}"
        );
    }
}

#[test]
fn a_bad_argument_is_named_with_its_fix_and_nothing_is_written() {
    let mut session = session();
    let id = put_event(&mut session, "a.ics", FULL);
    for (tool, arguments, advice) in [
        (
            "list_events",
            json!({"start": "2027-01-01"}),
            "Unknown argument `start`. The valid ones: from, to",
        ),
        ("list_events", json!({"from": "03/04/2027"}), "2027-03-04"),
        (
            "list_events",
            json!({"from": "2027-01-01", "to": "2028-01-03"}),
            "366 days",
        ),
        ("list_events", json!({"limit": 501}), "500"),
        (
            "list_events",
            json!({"timezone": "Berlin"}),
            "Europe/Berlin",
        ),
        ("list_events", json!({"calendars": ["club"]}), "/work/"),
        ("list_events", json!({"after": "page-2"}), "next_cursor"),
        ("get_task", json!({"id": id}), "get_event"),
        (
            "get_free_busy",
            json!({"day_start": "09:00"}),
            "min_minutes",
        ),
        (
            "create_event",
            json!({"calendar_id": "work", "summary": "A"}),
            "\"start\"",
        ),
        (
            "update_event",
            json!({"id": id, "status": "busy"}),
            "TENTATIVE",
        ),
        (
            "update_event",
            json!({"id": id, "timezone": "UTC"}),
            "names no field",
        ),
        (
            "update_event",
            json!({"id": id, "location": "A", "clear": ["location"]}),
            "both given and in `clear`",
        ),
        (
            "update_event",
            json!({"id": id, "description": format!("Notes{}", caldav_mcp::text::CUT_MARKER)}),
            "cut short",
        ),
        (
            "update_event",
            json!({"id": id, "summary": "A", "expected_etag": "older"}),
            "Conflict",
        ),
        (
            "delete_event",
            json!({"id": id, "scope": "this_and_future"}),
            "UNTIL",
        ),
    ] {
        let error = session.call(tool, arguments).unwrap_err();
        assert!(error.contains(advice), "{tool}: {error}");
    }
    assert!(session.writes().is_empty());
}
