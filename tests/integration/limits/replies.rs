//! The size and shape of what a server sends.

use super::*;
use caldav_mcp::sim::CalendarProperties;
use caldav_mcp::{Failure, Response};

/// Lists the week while every request to the calendar `home` gets that reply, then checks that all
/// is well again.
fn while_home_answers(reply: Result<Response, Failure>) -> Value {
    let mut session = ordinary();
    session.intercept(move |dav, request| {
        if request.url.ends_with("/home/") {
            reply.clone()
        } else {
            Ok(dav.respond(request))
        }
    });
    let listed = list_week(&mut session);
    session.intercept(|dav, request| Ok(dav.respond(request)));
    assert_whole(&list_week(&mut session), 2);
    listed
}

fn multistatus(prolog: &str, content: &str) -> Result<Response, Failure> {
    let body = format!(
        "{prolog}<multistatus xmlns='DAV:'>{content}<sync-token>1</sync-token></multistatus>"
    );
    Ok(Response::new(207).with_body(body))
}

/// Checks that a reply with `content(limit)` is read, and that one with `content(limit + 1)` is
/// noted as over the limit.
fn assert_limit(limit: usize, content: impl Fn(usize) -> String) {
    assert_whole(&while_home_answers(multistatus("", &content(limit))), 2);
    assert_noted(
        &while_home_answers(multistatus("", &content(limit + 1))),
        "/home/",
        &format!("limit of {limit}"),
    );
}

#[test]
fn xml_nests_64_deep() {
    assert_limit(64, |depth| {
        "<a>".repeat(depth - 1) + &"</a>".repeat(depth - 1)
    });
}

#[test]
fn a_row_has_at_most_100_000_elements_and_attributes() {
    let row = |count: usize| {
        format!(
            "<b/><a>{}{}</a>",
            "<a b=''/>".repeat(49_999),
            "<a/>".repeat(count - 99_999)
        )
    };
    assert_limit(100_000, row);
}

#[test]
fn a_reply_has_at_most_3_million_elements_and_attributes() {
    let attributes = |count| {
        (0..count)
            .map(|number| format!(" a{number}=''"))
            .collect::<String>()
    };
    // The root, its namespace and the token are three.
    let content = |count: usize| {
        format!("<a{}/>", attributes(49)).repeat(59_999) + &"<a/>".repeat(count - 2_999_953)
    };
    assert_limit(3_000_000, content);
}

#[test]
fn a_calendar_has_at_most_100_000_entries() {
    assert_limit(100_000, |rows| {
        "<response><href>a</href><status>- 404</status></response>".repeat(rows)
    });
}

#[test]
fn a_doctype_is_refused() {
    let reply = multistatus(
        "<!DOCTYPE a [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;&a;'>]>",
        "&b;",
    );
    assert_noted(&while_home_answers(reply), "/home/", "DOCTYPE");
}

#[test]
fn a_reply_that_the_driver_finds_too_large_fails_only_its_calendar() {
    assert_noted(
        &while_home_answers(Err(Failure::TooLarge)),
        "/home/",
        "128 MiB",
    );
}

#[test]
fn a_list_of_calendars_with_too_many_elements_is_refused() {
    let row = format!(
        "<response><href>a</href><propstat><prop>{}</prop></propstat></response>",
        "<a/>".repeat(90_000)
    );
    let mut session = ordinary();
    session.intercept(move |dav, request| {
        if request.url.ends_with("/calendars/alice/") {
            multistatus("", &row.repeat(3))
        } else {
            Ok(dav.respond(request))
        }
    });
    assert!(
        session
            .call("list_calendars", json!({}))
            .unwrap_err()
            .contains("limit of 250000")
    );
}

#[test]
fn at_most_256_calendars_are_used_and_6_requests_are_in_flight() {
    let mut session = ordinary();
    (2..256).for_each(|number| {
        session
            .dav
            .add_calendar(&format!("c{number}"), CalendarProperties::default())
    });
    session.round_trip = 10;
    assert_whole(&list_week(&mut session), 2);
    assert_eq!(session.most_in_flight, 6);

    session
        .dav
        .add_calendar("one-more", CalendarProperties::default());
    let refusal = session.call("list_calendars", json!({})).unwrap_err();
    assert!(refusal.contains("limit of 256") && refusal.contains("CALDAV_CALENDARS"));
    session
        .restart_with(&[("CALDAV_CALENDARS", "work")])
        .unwrap();
    assert_whole(&list_week(&mut session), 2);
}
