//! Any text as an id, a cursor or a calendar: nothing outside the allow-list is read or written.
#![no_main]

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use caldav_mcp_fuzz::{call, check_requests, session};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut session = session();
    // The input is the decoded form, which a mutation leaves meaningful. An id has one part on each line.
    if input.starts_with('{') {
        let after = BASE64.encode(input);
        call(
            &mut session,
            "list_events",
            json!({"after": after, "limit": 2}),
        );
        call(
            &mut session,
            "list_tasks",
            json!({"after": after, "limit": 2}),
        );
    } else if input.contains('\n') {
        let parts: Vec<_> = input.lines().map(|part| BASE64.encode(part)).collect();
        let id = format!("e1.{}", parts.join("."));
        call(&mut session, "get_event", json!({"id": id}));
        call(&mut session, "delete_event", json!({"id": id}));
    } else {
        call(&mut session, "get_event", json!({"id": input}));
        call(
            &mut session,
            "list_events",
            json!({"calendars": [input], "limit": 2}),
        );
    }
    check_requests(&session);
    assert_eq!(session.dav.list("private"), ["meeting.ics"]);
});
