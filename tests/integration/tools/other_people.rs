//! Meetings, and calendars that are somebody else's: what is asked, and what is said of who hears.

use super::quirks::{asks, rewritten};
use super::{NOW, put_event, session, try_session};
use crate::support::{KnownServers, Route, Session};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Method, Request, Response};
use serde_json::{Value, json};

const TUESDAY: &str = "DTSTART:20270105T090000Z\nDURATION:PT1H";
const ALICE_INVITES: &str = "ORGANIZER:mailto:alice@example.test\n\
    ATTENDEE;PARTSTAT=ACCEPTED:mailto:alice@example.test\n\
    ATTENDEE;PARTSTAT=ACCEPTED:mailto:bob@example.test";
const BOB_INVITES: &str =
    "ORGANIZER:mailto:bob@example.test\nATTENDEE;PARTSTAT=DECLINED:mailto:alice@example.test";

/// A reply to a PROPFIND that gives these properties for one URL.
fn multistatus(href: &str, properties: &str) -> Response {
    Response::new(207).with_body(format!(
        "<multistatus xmlns='DAV:' xmlns:c='urn:ietf:params:xml:ns:caldav' \
         xmlns:s='http://calendarserver.org/ns/'><response><href>{href}</href>\
         <propstat><prop>{properties}</prop></propstat></response></multistatus>"
    ))
}

/// A session in which the calendar `work` has these properties, and Bob has a principal.
fn with_owner(properties: &'static str) -> Session {
    let mut session = session();
    session.intercept(move |dav, request| {
        Ok(
            if request.url.ends_with("/bob") || request.url.ends_with("/bob/") {
                multistatus(
                    "/principals/bob/",
                    "<c:calendar-user-address-set><href>mailto:bob@example.test</href>\
                 </c:calendar-user-address-set>",
                )
            } else if asks(request, "<d:owner/>") {
                multistatus("/calendars/alice/work/", properties)
            } else {
                dav.respond(request)
            },
        )
    });
    session
}

fn last_write(session: &Session) -> String {
    String::from_utf8_lossy(&session.writes().last().unwrap().body).into_owned()
}

fn accept(id: &str) -> Value {
    json!({"id": id, "response": "ACCEPTED"})
}

#[test]
fn a_new_time_voids_the_others_replies_in_what_was_rescheduled_and_a_new_title_does_not() {
    let mut session = session();
    let id = put_event(
        &mut session,
        "a",
        &format!("{TUESDAY}\nRRULE:FREQ=WEEKLY;COUNT=3\n{ALICE_INVITES}"),
    );
    let mut replies_after = |arguments: Value| {
        session.call("update_event", arguments).unwrap();
        let events = session.call("list_events", json!({})).unwrap()["events"].take();
        let initial = |person: &Value| person["status"].as_str().unwrap()[..1].to_owned();
        let replies = events
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|event| event["attendees"].as_array().unwrap())
            .map(initial);
        (replies.collect::<String>(), events[1]["id"].clone())
    };
    assert_eq!(
        replies_after(json!({"id": id, "summary": "New"})).0,
        "AAAAAA"
    );
    let (replies, second) = replies_after(json!({"id": id, "recurrence": "FREQ=WEEKLY;COUNT=2"}));
    assert_eq!(replies, "AAAA");
    assert_eq!(
        replies_after(json!({"id": second, "start": "2027-01-13T10:00"})).0,
        "AAAN"
    );
    assert_eq!(
        replies_after(json!({"id": id, "start": "2027-01-05T11:00"})).0,
        "ANAN"
    );
}

#[test]
fn an_edit_that_reaches_attendees_is_asked_about_on_every_route() {
    for route in Route::ALL {
        for edit in [
            json!({"summary": "New"}),
            json!({"location": "Roof"}),
            json!({"categories": ["A"]}),
            json!({"alarms": ["-PT5M"]}),
        ] {
            let (mut session, mut arguments) = (session(), edit);
            (session.route, arguments["id"]) = (
                route,
                put_event(&mut session, "a", &format!("{TUESDAY}\n{ALICE_INVITES}")).into(),
            );
            assert!(
                session.call("update_event", arguments).unwrap()["notes"]
                    .to_string()
                    .contains("attendees may be notified")
            );
            assert_eq!(session.questions.len(), 1);
            assert!(
                session
                    .questions
                    .iter()
                    .all(|text| text.contains("10:00-11:00") && text.contains("2 attendees"))
            );
        }
    }
}

#[test]
fn an_attendees_edit_is_kept_private_and_only_a_new_time_is_asked_about() {
    let mut session = session();
    session.dav = Dav::new(Profile::indexed());
    let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{BOB_INVITES}"));
    for (arguments, questions) in [
        (json!({"id": id, "summary": "Pointless"}), 0),
        (json!({"id": id, "start": "2027-01-05T14:00"}), 1),
    ] {
        session.call("update_event", arguments).unwrap();
        assert_eq!(
            (
                session.writes().last().unwrap().header("Schedule-Reply"),
                session.questions.len()
            ),
            (Some("F"), questions)
        );
    }
    assert!(
        session.questions[0].contains("only your own copy")
            && session.questions[0].contains("Nobody is notified")
    );
    session.call("respond_to_event", accept(&id)).unwrap();
    let [.., reply, private] = session.writes()[..] else {
        panic!("the reply takes two writes")
    };
    let has_own_edits = |write: &Request| ["Pointless", "T130000Z"].map(|edit| asks(write, edit));
    assert_eq!(
        (reply.header("Schedule-Reply"), has_own_edits(reply)),
        (None, [false; 2])
    );
    assert_eq!(
        (private.header("Schedule-Reply"), has_own_edits(private)),
        (Some("F"), [true; 2])
    );
}

#[test]
fn an_organiser_who_declines_is_told_that_the_meeting_goes_on_and_how_to_cancel_it() {
    let without_alice = "ORGANIZER:mailto:alice@example.test\nATTENDEE:mailto:bob@example.test";
    for (people, response, is_told) in [
        (ALICE_INVITES, "DECLINED", true),
        (without_alice, "DECLINED", true),
        (ALICE_INVITES, "TENTATIVE", false),
        (
            &BOB_INVITES.replace("DECLINED", "ACCEPTED"),
            "DECLINED",
            false,
        ),
    ] {
        let mut session = session();
        let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{people}"));
        let outcome = session.call("respond_to_event", json!({"id": id, "response": response}));
        let said = format!("{outcome:?}");
        let says_both = said.contains("goes on for") && said.contains("status CANCELLED");
        assert_eq!(says_both, is_told, "{said}");
    }
}

#[test]
fn an_invitation_to_any_of_several_addresses_is_the_users() {
    let mut session =
        try_session(&[("CALDAV_USER_EMAIL", "ada@example.test, a.reed@example.test")]).unwrap();
    for (name, user) in [("a", "ada@"), ("b", "a.reed@"), ("c", "other@")] {
        put_event(
            &mut session,
            name,
            &format!("{TUESDAY}\n{}", BOB_INVITES.replace("alice@", user)),
        );
    }
    let declined = session
        .call("search_events", json!({"my_reply": "DECLINED"}))
        .unwrap();
    assert_eq!(declined["count"], 2, "{declined}");
}

#[test]
fn an_acceptance_under_one_address_counts_whatever_the_other_says() {
    let [yes, no] = ["ACCEPTED:mailto:ada", "DECLINED:mailto:a.reed"]
        .map(|end| format!("ATTENDEE;PARTSTAT={end}@example.test"));
    for people in [format!("{yes}\n{no}"), format!("{no}\n{yes}")] {
        let mut session =
            try_session(&[("CALDAV_USER_EMAIL", "ada@example.test, a.reed@example.test")]).unwrap();
        put_event(
            &mut session,
            "a",
            &format!("DTSTART:20270105T090000Z\nDURATION:PT1H\n{people}"),
        );
        assert_eq!(
            session.call("get_free_busy", json!({})).unwrap()["busy"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        assert_eq!(
            session
                .call("search_events", json!({"my_reply": "ACCEPTED"}))
                .unwrap()["count"],
            1
        );
    }
}

#[test]
fn no_notice_is_claimed_that_will_not_go_out() {
    for people in [
        BOB_INVITES.replace("ORGANIZER", "ORGANIZER;SCHEDULE-AGENT=CLIENT"),
        BOB_INVITES.replace("ORGANIZER", "ORGANIZER;SCHEDULE-AGENT=NONE"),
        BOB_INVITES.replace("alice@", "alias@"),
    ] {
        let mut session = try_session(&[("CALDAV_USER_EMAIL", "alias@example.test")]).unwrap();
        session.dav = Dav::new(Profile::indexed());
        let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{people}"));
        let result = session.call("respond_to_event", accept(&id)).unwrap();
        assert!(
            result["scheduling"] == false
                && result["notes"]
                    .to_string()
                    .contains("organiser will not be told"),
            "{result}"
        );
        assert!(!session.questions[0].contains("may be notified"));
    }
}

#[test]
fn nobody_is_said_to_hear_nothing_unless_the_server_is_known_to_keep_quiet() {
    let left_to_an_app = ALICE_INVITES.replace("ATTENDEE", "ATTENDEE;SCHEDULE-AGENT=CLIENT");
    let not_a_party = BOB_INVITES.replace("alice@", "carol@");
    // The questions for an edit left to an app, of other people's meeting, and of the user's own
    // copy.
    for (profile, questions) in [
        (Profile::default(), [1, 1, 1]),
        (Profile::davical(), [1, 1, 1]),
        (Profile::sogo(), [1, 1, 0]),
        (Profile::indexed(), [0, 0, 0]),
        (Profile::fastmail(), [0, 0, 0]),
        (Profile::radicale(), [0, 0, 0]),
    ] {
        for (people, questions) in [left_to_an_app.as_str(), &not_a_party, BOB_INVITES]
            .into_iter()
            .zip(questions)
        {
            let mut session = Session::new(&[], Dav::new(profile.clone()), NOW).unwrap();
            session.route = Route::Token;
            let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{people}"));
            let notes = session
                .call("update_event", json!({"id": id, "summary": "New"}))
                .unwrap()["notes"]
                .to_string();
            let said = (session.questions.len(), notes.contains("may be notified"));
            assert_eq!(
                said,
                (questions, questions == 1),
                "{} {people}: {notes}",
                profile.name
            );
        }
    }
}

#[test]
fn where_a_proxy_answers_options_scheduling_is_read_elsewhere_or_unknown() {
    for (classes, doubt) in [
        ("1, calendar-access, calendar-auto-schedule", false),
        ("", true),
    ] {
        let mut session = session();
        let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{BOB_INVITES}"));
        session.intercept(move |dav, request| {
            Ok(if request.method == Method::Options {
                Response::new(204)
            } else {
                dav.respond(request).with_header("DAV", classes)
            })
        });
        assert_eq!(
            session.call("respond_to_event", accept(&id)).unwrap()["scheduling"],
            !doubt
        );
        assert_eq!(session.questions[0].contains("does not say whether"), doubt);
    }
}

#[test]
fn a_reply_that_reached_nobody_is_noted_and_an_event_that_stays_free_too() {
    let mut session = session();
    let id = put_event(
        &mut session,
        "a",
        &format!("{TUESDAY}\nTRANSP:TRANSPARENT\n{BOB_INVITES}"),
    );
    session.intercept(|dav, request| {
        let undelivered = String::from_utf8_lossy(&request.body)
            .replace("ORGANIZER:", "ORGANIZER;SCHEDULE-STATUS=3.7:");
        Ok(dav.respond(&request.clone().with_body(undelivered)))
    });
    let notes = session.call("respond_to_event", accept(&id)).unwrap()["notes"].to_string();
    assert!(
        notes.contains("did not reach") && notes.contains("marked as free"),
        "{notes}"
    );
    assert_eq!(
        session.call("get_event", json!({"id": id})).unwrap()["event"]["organizer"]["delivery"],
        "failed"
    );
}

#[test]
fn in_the_organisers_calendar_an_invited_user_edits_as_the_organiser_and_is_always_asked() {
    for (properties, is_sent) in [
        ("<owner><href>/principals/bob/</href></owner>", true),
        (
            "<owner><href>/principals/alice/</href></owner>\
             <s:invite><s:organizer><href>/principals/bob</href></s:organizer></s:invite>",
            false,
        ),
    ] {
        let mut session = with_owner(properties);
        session.route = Route::Token;
        let calendars = session.call("list_calendars", json!({})).unwrap()["calendars"].take();
        assert_eq!(
            (calendars[0].get("owner"), &calendars[1]["owner"]),
            (None, &json!("bob@example.test"))
        );
        let id = put_event(&mut session, "a", &format!("{TUESDAY}\n{BOB_INVITES}"));
        let result = session
            .call(
                "update_event",
                json!({"id": id, "start": "2027-01-05T14:00"}),
            )
            .unwrap();
        assert!(
            last_write(&session).contains("SEQUENCE:1")
                && !result.to_string().contains("only an attendee")
        );
        assert!(session.questions[0].contains("belongs to bob@example.test"));
        assert_eq!(
            session.questions[0].contains("attendees may be notified."),
            is_sent
        );
    }
}

#[test]
fn a_mask_of_somebody_elses_confidential_entry_is_never_written_back() {
    for (owner, is_refused) in [
        (
            "<owner-principal xmlns='http://owncloud.org/ns'>principals/bob</owner-principal>",
            true,
        ),
        (
            "<owner-principal xmlns='http://owncloud.org/ns'>principals/alice</owner-principal>",
            false,
        ),
    ] {
        let mut session = with_owner(owner);
        let id = put_event(
            &mut session,
            "a",
            &format!("{TUESDAY}\nSUMMARY:Busy\nCLASS:CONFIDENTIAL"),
        );
        let outcome = session.call("update_event", json!({"id": id, "location": "Roof"}));
        assert_eq!(outcome.is_err_and(|text| text.contains("mask")), is_refused);
        // An entry that is served whole has the DTSTAMP that a mask lacks.
        let id = put_event(
            &mut session,
            "whole",
            &format!("{TUESDAY}\nDTSTAMP:20261201T000000Z\nCLASS:CONFIDENTIAL"),
        );
        session
            .call("update_event", json!({"id": id, "location": "Roof"}))
            .unwrap();
        let id = put_event(&mut session, "b", TUESDAY);
        session
            .call("update_event", json!({"id": id, "private": true}))
            .unwrap();
        assert_eq!(
            session
                .questions
                .iter()
                .any(|text| text.contains("hides a private entry")),
            is_refused
        );
    }
}

#[test]
fn a_delegated_calendar_exists_only_when_named_and_is_not_the_users_busy_time() {
    for (allowed, count) in [("work", 1), ("work,/bob/team/", 2), ("work,team", 2)] {
        let mut session = try_session(&[("CALDAV_CALENDARS", allowed)]).unwrap();
        session.intercept(|dav, request| {
            if asks(request, "proxy-write-for") {
                let delegates = "<s:calendar-proxy-write-for><href>/p/bob/</href>\
                    </s:calendar-proxy-write-for>";
                return Ok(multistatus("/principals/alice/", delegates));
            }
            let path = request.url.strip_prefix("https://calendar.example.test");
            Ok(match path.unwrap() {
                "/p/bob/" => multistatus(
                    "/p/bob/",
                    "<c:calendar-home-set><href>/bob/</href></c:calendar-home-set>",
                ),
                "/bob/" => {
                    let team =
                        multistatus("/bob/team/", "<resourcetype><c:calendar/></resourcetype>");
                    rewritten(team, |xml| {
                        let work = xml[xml.find("<response>").unwrap()..].replace("team", "work");
                        xml.replace("</multistatus>", &work)
                    })
                }
                _ => dav.respond(request),
            })
        });
        let listing = session.call("list_calendars", json!({})).unwrap();
        assert_eq!(
            (
                &listing["count"],
                &listing["withheld"],
                listing.get("notes")
            ),
            (&json!(count), &json!(1), None)
        );
        assert_eq!(listing["calendars"][0].get("owner").is_some(), count == 2);
        assert_eq!(
            session.call("get_free_busy", json!({})).unwrap()["calendars"],
            json!(["/calendars/alice/work/"])
        );
        assert_eq!(
            session
                .call("get_server_info", json!({}))
                .unwrap()
                .get("delegated"),
            None
        );
        session.restart_with(&[]).unwrap();
        assert_eq!(
            session.call("get_server_info", json!({})).unwrap()["delegated"],
            json!(["/bob/team/", "/bob/work/"])
        );
    }
}
