//! Any bytes as a 207 reply: one that is cut short is refused, and none leads out of the allowed calendars.
#![no_main]

use caldav_mcp::dav::multistatus;
use caldav_mcp::{Method, Response};
use caldav_mcp_fuzz::{call, check_requests, session};
use serde_json::json;

/// So that a reply that always says "there is more" meets the limit on a call.
const ROUND_TRIP_MILLIS: i64 = 3_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let is_read =
        |body: &[u8]| multistatus::read(&Response::new(207).with_body(body), drop).is_ok();
    if !is_read(input) {
        return;
    }
    let root = b"multistatus";
    let last_mention = input
        .windows(root.len())
        .rposition(|window| window == root)
        .unwrap();
    let first_end = input
        .windows(2)
        .position(|window| window == b"</" || window == b"/>")
        .unwrap();
    assert!(!is_read(&input[..first_end.min(last_mention)]));

    for answered in [Method::Report, Method::Propfind] {
        let (mut session, reply) = (session(), Response::new(207).with_body(input));
        session.round_trip = ROUND_TRIP_MILLIS;
        session.intercept(move |dav, request| {
            Ok(if request.method == answered {
                reply.clone()
            } else {
                dav.respond(request)
            })
        });
        call(
            &mut session,
            if answered == Method::Report {
                "list_events"
            } else {
                "list_calendars"
            },
            json!({}),
        );
        call(&mut session, "list_events", json!({"limit": 2}));
        check_requests(&session);
    }
});
