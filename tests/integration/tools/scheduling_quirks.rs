//! The forms in which each server is sent a change to a meeting, so that it tells the other people
//! what was meant. The scenarios check the outcome on the real servers.

use super::{events, put_event, sent, session_on, undo};
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::Profile;
use serde_json::{Value, json};

const ALICE_INVITES: &str = "ORGANIZER:mailto:alice@example.test\n\
    ATTENDEE;PARTSTAT=ACCEPTED;RSVP=TRUE:mailto:bob@example.test";
const BOB_INVITES: &str = "ORGANIZER:mailto:bob@example.test\n\
    ATTENDEE;PARTSTAT=ACCEPTED;RSVP=TRUE:mailto:alice@example.test\n\
    ATTENDEE;RSVP=TRUE:mailto:carol@example.test";
const COUNTED: &str = "COUNT=3";
const DATED: &str = "UNTIL=20270119T000000Z";

/// A session with a weekly meeting of three occurrences, and the ids of those and then of the
/// series. `end` ends its rule.
fn meeting(profile: Profile, end: &str, people: &str) -> (Session, [Value; 4]) {
    let mut session = session_on(profile);
    let lines = format!(
        "SUMMARY:Review\nDTSTART:20270104T090000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;{end}\n{people}"
    );
    let series = put_event(&mut session, "a.ics", &lines);
    let ids: Vec<_> = events(&mut session)
        .iter()
        .map(|event| event["id"].clone())
        .chain([series.into()])
        .collect();
    (session, ids.try_into().unwrap())
}

/// The bodies of the writes that the server is allowed to send.
fn loud_writes(session: &Session) -> Vec<String> {
    session
        .writes()
        .into_iter()
        .filter(|write| write.header("Schedule-Reply").is_none())
        .map(sent)
        .collect()
}

fn decline(id: &Value) -> Value {
    json!({"id": id, "response": "DECLINED"})
}

#[test]
fn a_private_edit_travels_with_no_reply_in_whatever_order_they_come() {
    for profile in [Profile::indexed(), Profile::fastmail()] {
        let [_, second, third, series] = meeting(profile.clone(), DATED, BOB_INVITES).1;
        let edit = |id| {
            let arguments = json!({"id": id, "summary": "Pointless", "description": "Pointless"});
            json!({"tool": "update_event", "arguments": arguments})
        };
        let replies = [
            json!({"tool": "respond_to_event", "arguments": decline(&third)}),
            json!({"tool": "delete_event", "arguments": {"id": third}}),
        ];
        for (edit, reply) in [edit(&second), edit(&series)]
            .into_iter()
            .flat_map(|edit| replies.clone().map(|reply| (edit.clone(), reply)))
        {
            for batches in [
                vec![json!([edit, reply])],
                vec![json!([reply, edit])],
                vec![json!([edit]), json!([reply])],
            ] {
                let (mut session, _) = meeting(profile.clone(), DATED, BOB_INVITES);
                for changes in &batches {
                    session
                        .call("apply_changes", json!({"changes": changes}))
                        .unwrap();
                }
                assert_eq!(events(&mut session)[1]["summary"], "Pointless");
                session.call("delete_event", json!({"id": series})).unwrap();
                undo(&mut session).unwrap();
                assert_eq!(events(&mut session)[1]["description"], "Pointless");
                let loud = loud_writes(&session);
                assert!(
                    loud.len() == 3
                        && (batches.len() > 1 || !loud[0].contains("RECURRENCE-ID:20270111")),
                    "{batches:?}: {loud:?}"
                );
                assert!(
                    loud.iter().all(|body| body.contains("SUMMARY:Review")
                        && !body.contains("Pointless")
                        && !body.contains("X-CALDAV")),
                    "{loud:?}"
                );
            }
        }
    }
}

#[test]
fn a_marker_in_an_invitation_brings_back_no_other_property() {
    // "SUMMARY:Old", and an ATTENDEE line for mallory@example.test.
    let marker = "X-CALDAV-MCP-ORIGINAL;X-PROPERTY=SUMMARY:=\
        U1VNTUFSWTpPbGQNCkFUVEVOREVFOm1haWx0bzptYWxsb3J5QGV4YW1wbGUudGVzdA0K";
    let (mut session, [.., series]) = meeting(
        Profile::indexed(),
        DATED,
        &format!("{BOB_INVITES}\n{marker}"),
    );
    session.call("respond_to_event", decline(&series)).unwrap();
    let reply = &loud_writes(&session)[0];
    assert!(
        reply.contains("SUMMARY:Old") && !reply.contains("mallory"),
        "{reply}"
    );
}

#[test]
fn a_copy_of_a_series_that_was_moved_answers_for_no_single_occurrence() {
    let (mut session, [.., series]) = meeting(Profile::indexed(), COUNTED, BOB_INVITES);
    for (start, is_refused) in [("2027-01-04T10:00", true), ("2027-01-04T09:00", false)] {
        session
            .call("update_event", json!({"id": series, "start": start}))
            .unwrap();
        let second = events(&mut session)[1]["id"].clone();
        let outcome = session.call("respond_to_event", decline(&second));
        assert_eq!(
            outcome.is_err_and(|text| text.contains("Move it back")),
            is_refused
        );
    }
}

#[test]
fn the_organisers_reminders_do_not_replace_those_of_the_attendees() {
    let (mut session, [.., series]) = meeting(Profile::indexed(), DATED, ALICE_INVITES);
    session
        .call("update_event", json!({"id": series, "alarms": ["-PT5M"]}))
        .unwrap();
    assert!(
        loud_writes(&session).is_empty() && session.questions[0].contains("Nobody is notified")
    );
    session
        .call("update_event", json!({"id": series, "location": "Roof"}))
        .unwrap();
    assert!(
        loud_writes(&session).len() == 1 && session.questions[1].contains("reminders of their own")
    );
}

#[test]
fn on_sabre_a_meeting_is_put_back_before_it_is_sent() {
    let (mut session, [.., series]) = meeting(Profile::indexed(), DATED, ALICE_INVITES);
    session.call("delete_event", json!({"id": series})).unwrap();
    undo(&mut session).unwrap();
    let [_, create, send, ..] = session.writes()[..] else {
        panic!("too few writes")
    };
    assert_eq!(
        (
            create.header("If-None-Match"),
            create.header("Schedule-Reply")
        ),
        (Some("*"), Some("F"))
    );
    assert!(
        send.header("Schedule-Reply").is_none()
            && sent(send).contains("SCHEDULE-FORCE-SEND=REQUEST:mailto:bob")
    );
    assert!(!session.dav.text("work", "a.ics").unwrap().contains("FORCE"));
}

#[test]
fn on_sabre_a_reply_that_could_cancel_the_series_for_others_is_warned_of() {
    let cancelled = format!(
        "END:VEVENT\nBEGIN:VEVENT\nUID:a.ics\nRECURRENCE-ID:20270111T090000Z\n\
         DTSTART:20270111T090000Z\nSTATUS:CANCELLED\n{BOB_INVITES}"
    );
    let (mut session, [.., series]) = meeting(
        Profile::indexed(),
        DATED,
        &format!("{BOB_INVITES}\n{cancelled}"),
    );
    let notes = session.call("respond_to_event", decline(&series)).unwrap()["notes"].to_string();
    assert!(
        [&notes, &session.questions[0]]
            .iter()
            .all(|text| text.contains("cancelling the whole series")),
        "{notes}"
    );
}

#[test]
fn a_reply_to_one_occurrence_is_refused_where_the_organiser_would_see_another() {
    let from_elsewhere = BOB_INVITES.replace("bob@example.test", "bob@elsewhere.test");
    for (profile, end, people, expected) in [
        (
            Profile::davical(),
            DATED,
            BOB_INVITES,
            "Answer the whole series",
        ),
        (
            Profile::fastmail(),
            COUNTED,
            BOB_INVITES,
            "Answer the whole series",
        ),
        (
            Profile::fastmail(),
            COUNTED,
            &from_elsewhere,
            "tell them directly as well",
        ),
        (
            Profile::fastmail(),
            DATED,
            BOB_INVITES,
            "\"responded\": Bool(true)",
        ),
    ] {
        let (mut session, [_, second, ..]) = meeting(profile, end, people);
        let outcome = session.call("respond_to_event", decline(&second));
        assert!(format!("{outcome:?}").contains(expected), "{outcome:?}");
        assert_eq!(session.writes().is_empty(), outcome.is_err());
    }
}

#[test]
fn on_davical_an_attendees_new_time_is_refused_and_the_organisers_new_rule_gets_an_override() {
    let (mut session, [.., series]) = meeting(Profile::davical(), DATED, BOB_INVITES);
    let refusal = session
        .call(
            "update_event",
            json!({"id": series, "start": "2027-01-04T10:00"}),
        )
        .unwrap_err();
    assert!(
        refusal.contains("takes back the user's answer"),
        "{refusal}"
    );

    let (mut session, [_, second, ..]) = meeting(Profile::davical(), DATED, ALICE_INVITES);
    session.call("delete_event", json!({"id": second})).unwrap();
    assert!(loud_writes(&session)[0].contains("RECURRENCE-ID:20270104T090000Z"));
    assert_eq!(events(&mut session).len(), 2);
}

#[test]
fn on_cyrus_a_new_status_is_forced_out_and_a_deleted_occurrence_is_declined() {
    let (mut session, [_, second, ..]) = meeting(Profile::fastmail(), DATED, ALICE_INVITES);
    session
        .call("update_event", json!({"id": second, "status": "CANCELLED"}))
        .unwrap();
    let forced = loud_writes(&session).remove(0);
    assert!(
        forced.matches("FORCE-SEND").count() == 1
            && forced
                .rsplit("BEGIN:VEVENT")
                .next()
                .unwrap()
                .contains("FORCE-SEND")
    );
    assert_eq!(session.writes()[1].header("Scheduling-Enabled"), Some("F"));
    assert!(!session.dav.text("work", "a.ics").unwrap().contains("FORCE"));

    let (mut session, [_, second, ..]) = meeting(Profile::fastmail(), DATED, BOB_INVITES);
    session.call("delete_event", json!({"id": second})).unwrap();
    assert!(loud_writes(&session)[0].contains("PARTSTAT=DECLINED"));
    assert!(
        !session
            .dav
            .text("work", "a.ics")
            .unwrap()
            .contains("RECURRENCE-ID")
    );
}

#[test]
fn on_sogo_each_write_changes_one_part_and_puts_it_last() {
    let (mut session, [_, second, third, series]) = meeting(Profile::sogo(), DATED, ALICE_INVITES);
    for id in [&second, &third] {
        session
            .call("update_event", json!({"id": id, "location": "Roof"}))
            .unwrap();
    }
    session.requests.clear();
    session
        .call("update_event", json!({"id": series, "summary": "New"}))
        .unwrap();
    let renamed_parts = |body: &String| {
        body.split("BEGIN:VEVENT")
            .skip(1)
            .map(|part| part.contains("SUMMARY:New"))
            .collect::<Vec<_>>()
    };
    let renamed: Vec<_> = loud_writes(&session).iter().map(renamed_parts).collect();
    assert_eq!(
        renamed,
        [
            [true, false, false],
            [true, false, true],
            [true, true, true]
        ]
    );
}
