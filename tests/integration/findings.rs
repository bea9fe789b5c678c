//! What the fuzzers found.

use caldav_mcp::sim::{Dav, Session};
use caldav_mcp::{Response, Timestamp};
use serde_json::json;

#[test]
fn a_time_written_over_unreadable_parameters_can_be_read() {
    let entry = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:one\nDTSTART;TZID=Europe/Berlin:20270105T090000\n\
        DTEND;=x:20270105T100000\nDURATION:PT45M\nRRULE:FREQ=DAILY;COUNT=2\nEND:VEVENT\nEND:VCALENDAR\n";
    let mut dav = Dav::default();
    dav.put("work", "one.ics", entry);
    let mut session = Session::new(&[], dav, Timestamp(1_799_049_600_000)).unwrap();
    // The strict in-memory server would refuse the series itself, which has both DTEND and DURATION.
    session.intercept(|dav, request| {
        Ok(if request.method.is_write() {
            Response::new(204).with_header("etag", "\"2\"")
        } else {
            dav.respond(request)
        })
    });
    let id = session.call("list_events", json!({})).unwrap()["events"][1]["id"].take();
    let renamed = session.call("update_event", json!({"id": id, "summary": "New"})).unwrap();
    assert_eq!(renamed["event"]["end"]["value"], "2027-01-06T09:45:00+01:00");
}
