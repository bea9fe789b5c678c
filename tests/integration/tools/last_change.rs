//! On Radicale, the time of a calendar's last change stands in for a sync.

use super::{put_event, session};
use caldav_mcp::{Method, Response};
use serde_json::json;
use std::cell::Cell;
use std::rc::Rc;

fn row(property: &str) -> String {
    format!("<response xmlns='DAV:'><href>/</href><propstat><prop>{property}</prop></propstat></response>")
}

#[test]
fn only_a_time_that_is_safely_past_is_believed() {
    let mut session = session();
    let seconds = Rc::new(Cell::new((0, 0)));
    let clock = Rc::clone(&seconds);
    session.intercept(move |dav, request| {
        let date = |second| format!("Fri, 01 Jan 2027 11:00:{second:02} GMT");
        let (changed, now) = clock.get();
        if String::from_utf8_lossy(&request.body).contains("getlastmodified") {
            let row = row(&format!("<getlastmodified>{}</getlastmodified>", date(changed)));
            return Ok(Response::new(207)
                .with_header("Date", date(now))
                .with_body(format!("<multistatus xmlns='DAV:'>{row}</multistatus>")));
        }
        let response = dav.respond(request);
        let mut body = String::from_utf8(response.body.clone()).unwrap();
        if request.method == Method::Propfind && request.header("depth") == Some("1") {
            body.insert_str(body.rfind("</").unwrap(), &row("<version xmlns='http://radicale.org/ns/'>3.9</version>"));
        }
        Ok(response.with_body(body))
    });

    let mut events = 0;
    // Whether an event is added, the second of the last change, the server's clock, and whether a report is needed.
    for (adds, changed, now, reports) in [
        (true, 0, 10, true),
        (false, 0, 11, false),
        (true, 12, 12, true),
        (true, 12, 13, true),
        (false, 12, 20, true),
        (false, 12, 21, false),
        (true, 59, 22, true),
        (true, 59, 30, true),
    ] {
        if adds {
            events += 1;
            put_event(&mut session, &format!("{events}.ics"), "DTSTART:20270105T090000Z");
        }
        seconds.set((changed, now));
        session.requests.clear();
        assert_eq!(session.call("list_events", json!({"calendars": "work"})).unwrap()["count"], events, "at {now}");
        assert_eq!(session.requests.iter().any(|request| request.method == Method::Report), reports, "at {now}");
    }
}
