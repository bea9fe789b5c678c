//! Alice invites Bob, on a server that delivers invitations.

use super::world::*;
use serde_json::{Value, json};

const PEOPLE: &str = "ORGANIZER;CN=Alice:mailto:alice@example.test
    ATTENDEE;CN=Bob;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:bob@example.test";

fn copies(attendee: &mut Assistant, meeting: &Entry, summary: &str) -> Value {
    let found = attendee.call(
        "search_events",
        json!({"query": summary, "from": "2036-03-01"}),
    );
    found["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["uid"] == meeting.uid())
        .cloned()
        .collect()
}

/// A meeting to which Alice has invited Bob, with the assistants of both.
struct Invited {
    alice: Assistant,
    bob: Assistant,
    entry: Entry,
    summary: &'static str,
    alices: World,
    bobs: World,
}

impl Invited {
    /// Has Alice invite Bob. The server chooses which of Bob's calendars gets the invitation, so
    /// scenarios share it.
    fn to(summary: &'static str, rule: &str) -> Self {
        let alices = World::new();
        let bobs = World::of("bob");
        // SOGo delivers it under the same name, replacing whatever has that name.
        let name = format!("{summary}.ics");
        let entry = alices.work.put(
            &name,
            &meeting(summary, "20360324T0900", &format!("{PEOPLE}\n{rule}")),
        );
        for world in [&alices, &bobs] {
            world.expect_copies_of(&entry);
        }
        let bob = bobs.assistant_with(Route::Dialog, &[("CALDAV_CALENDARS", "")]);
        Self {
            alice: alices.assistant(),
            bob,
            entry,
            summary,
            alices,
            bobs,
        }
    }

    fn bob_sees(&mut self) -> Value {
        copies(&mut self.bob, &self.entry, self.summary)
    }

    /// Returns the times of the occurrences that Bob has to attend.
    fn bob_attends(&mut self) -> Vec<String> {
        let events = self.bob_sees();
        let live = events
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["status"] != "CANCELLED");
        column(&live.cloned().collect(), "/when")
    }

    fn answers_that_alice_sees(&mut self) -> Vec<String> {
        answers(&self.alice.spring("events"), "bob")
    }

    fn bob_accepts(&mut self) {
        let id = self.bob_sees()[0]["series_id"].clone();
        let answer = self.bob.approve(
            "respond_to_event",
            json!({"id": id, "response": "ACCEPTED"}),
        );
        assert_eq!(answer["scheduling"], true);
    }
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_invitation_arrives_and_the_answer_reaches_the_organiser_needs_two_users() {
    let mut invited = Invited::to("Kick-off", "");
    let copy = only(&invited.bob_sees());
    assert_eq!(copy["organizer"]["email"], "alice@example.test");
    assert_eq!(only(&copy["attendees"])["is_self"], true);
    assert_eq!(invited.answers_that_alice_sees(), ["NEEDS-ACTION"]);
    invited.bob_accepts();
    assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_new_time_is_asked_about_and_reaches_the_attendee_needs_two_users() {
    let mut invited = Invited::to("Budget", "");
    assert_eq!(rows(&invited.bob_sees()), ["Mon 2036-03-24 09:00 Budget"]);
    invited.alice.approve(
        "update_event",
        json!({"id": invited.entry.id, "start": "2036-04-01T15:00"}),
    );
    assert_eq!(rows(&invited.bob_sees()), ["Tue 2036-04-01 15:00 Budget"]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_move_to_another_calendar_notifies_nobody_needs_two_users() {
    let mut invited = Invited::to("Offsite", "");
    invited.bob_accepts();
    let bobs_copy = only(&invited.bob_sees());

    let home = &invited.alices.home.id;
    invited.alice.approve(
        "move_event",
        json!({"id": invited.entry.id, "destination_calendar_id": home}),
    );
    assert_eq!(only(&invited.bob_sees()), bobs_copy);

    let alices_copy = invited.alices.home.stored();
    // Baikal may have delivered it to either of these.
    let elsewhere = [&invited.bobs.home.id, &invited.bobs.work.id]
        .into_iter()
        .find(|id| bobs_copy["calendar"] != **id);
    invited.bob.approve(
        "move_event",
        json!({"id": bobs_copy["id"], "destination_calendar_id": elsewhere}),
    );
    assert_eq!(invited.alices.home.stored(), alices_copy);
    assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_reply_to_one_occurrence_arrives_or_is_refused_needs_two_users() {
    let mut invited = Invited::to("Retro", "RRULE:FREQ=WEEKLY;COUNT=3");
    invited.bob_accepts();
    let second = invited.bob_sees()[1]["id"].clone();
    let reply = json!({"id": second, "response": "DECLINED"});
    let meant = if World::mishandles_a_reply_to_one_occurrence() {
        assert!(
            invited
                .bob
                .attempt("respond_to_event", reply)
                .failure()
                .contains("Answer the whole series")
        );
        ["ACCEPTED"; 3]
    } else {
        invited.bob.approve("respond_to_event", reply);
        ["ACCEPTED", "DECLINED", "ACCEPTED"]
    };
    assert_eq!(answers(&invited.bob_sees(), "bob"), meant);
    assert_eq!(invited.answers_that_alice_sees(), meant);
}

const FOUR_MONDAYS: &str = "RRULE:FREQ=WEEKLY;UNTIL=20360415T000000Z";

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn cancelling_one_of_four_leaves_the_attendee_three_needs_two_users() {
    let mut invited = Invited::to("Planning", FOUR_MONDAYS);
    let [second, third] =
        ["20360331T0900", "20360407T0900"].map(|slot| invited.entry.occurrence(slot));
    let three = [
        "Mon 2036-03-24 09:00",
        "Mon 2036-04-07 09:00",
        "Mon 2036-04-14 09:00",
    ];
    invited
        .alice
        .approve("update_event", json!({"id": second, "status": "CANCELLED"}));
    assert_eq!(invited.bob_attends(), three);
    invited
        .alice
        .approve("update_event", json!({"id": third, "location": "Room 2"}));
    assert_eq!(invited.bob_attends(), three);
    invited.alice.approve("undo_change", json!({}));
    invited.alice.approve("undo_change", json!({}));
    assert_eq!(invited.bob_attends().len(), 4);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn undoing_an_answer_to_one_occurrence_reaches_the_organiser_needs_two_users_needs_single_replies()
{
    let writes = [
        ("respond_to_event", 1, json!({"response": "DECLINED"})),
        ("delete_event", 2, json!({})),
    ];
    for (tool, index, mut arguments) in writes {
        let mut invited = Invited::to(tool, FOUR_MONDAYS);
        invited.bob_accepts();
        arguments["id"] = invited.bob_sees()[index]["id"].clone();
        invited.bob.approve(tool, arguments);
        let mut meant = ["ACCEPTED"; 4];
        meant[index] = "DECLINED";
        assert_eq!(invited.answers_that_alice_sees(), meant, "{tool}");
        if tool == "delete_event" && World::declines_a_series_on_undelete() {
            assert!(
                invited
                    .bob
                    .attempt("undo_change", json!({}))
                    .failure()
                    .contains("declines the whole series")
            );
        } else {
            invited.bob.approve("undo_change", json!({}));
            assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"; 4], "{tool}");
            assert_eq!(
                answers(&invited.bob_sees(), "bob"),
                ["ACCEPTED"; 4],
                "{tool}"
            );
        }
    }
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_meeting_that_is_brought_back_is_newer_than_its_cancellation_needs_two_users() {
    let mut invited = Invited::to("Launch", "");
    invited
        .alice
        .approve("delete_event", json!({"id": invited.entry.id}));
    assert!(invited.bob_attends().is_empty());
    invited.alice.approve("undo_change", json!({}));
    assert_eq!(invited.bob_attends(), ["Mon 2036-03-24 09:00"]);
    assert!(only(&invited.bob_sees())["sequence"].as_u64() >= Some(2));
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_attendees_own_title_reaches_nobody_needs_two_users_needs_three_users() {
    let erins = World::of("erin");
    let people =
        format!("{FOUR_MONDAYS}\nATTENDEE;CN=Erin;PARTSTAT=NEEDS-ACTION:mailto:erin@example.test");
    let mut invited = Invited::to("Sync", &people);
    erins.expect_copies_of(&invited.entry);
    let mut erin = erins.assistant_with(Route::Dialog, &[("CALDAV_CALENDARS", "")]);
    invited.bob_accepts();
    let mut others = |invited: &Invited| {
        (
            invited.entry.text(),
            copies(&mut erin, &invited.entry, "Sync"),
        )
    };
    let before = others(&invited);
    let second = invited.bob_sees()[1]["id"].clone();
    invited.bob.call(
        "update_event",
        json!({"id": second, "summary": "Pointless Sync"}),
    );
    assert_eq!(others(&invited), before);
    invited.bob.approve("undo_change", json!({}));
    assert_eq!(others(&invited), before);
    assert_eq!(column(&invited.bob_sees(), "/summary"), ["Sync"; 4]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn two_answers_are_undone_and_the_series_then_deleted_needs_two_users_needs_single_replies() {
    let mut invited = Invited::to("Forum", FOUR_MONDAYS);
    invited.bob_accepts();
    let copies = invited.bob_sees();
    for index in [1, 2] {
        invited.bob.approve(
            "respond_to_event",
            json!({"id": copies[index]["id"], "response": "DECLINED"}),
        );
    }
    invited.bob.approve("undo_change", json!({}));
    invited.bob.approve("undo_change", json!({}));
    assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"; 4]);
    invited
        .bob
        .approve("delete_event", json!({"id": copies[0]["series_id"]}));
    let kept = if World::keeps_single_answers_on_delete() {
        "ACCEPTED"
    } else {
        "DECLINED"
    };
    assert_eq!(
        invited.answers_that_alice_sees(),
        ["DECLINED", kept, kept, "DECLINED"]
    );
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_occurrence_that_the_organiser_deletes_goes_for_the_attendee_needs_two_users() {
    let mut invited = Invited::to("Demo", FOUR_MONDAYS);
    invited.alice.approve(
        "delete_event",
        json!({"id": invited.entry.occurrence("20360331T0900")}),
    );
    assert_eq!(
        invited.bob_attends(),
        [
            "Mon 2036-03-24 09:00",
            "Mon 2036-04-07 09:00",
            "Mon 2036-04-14 09:00"
        ]
    );
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn each_side_deletes_and_restores_a_meeting_three_times_needs_two_users() {
    let mut invited = Invited::to("Summit", "");
    for _ in 0..3 {
        invited
            .alice
            .approve("delete_event", json!({"id": invited.entry.id}));
        assert!(invited.bob_attends().is_empty());
        invited.alice.approve("undo_change", json!({}));
        assert_eq!(invited.bob_attends(), ["Mon 2036-03-24 09:00"]);
    }
    invited.bob_accepts();
    for _ in 0..3 {
        let id = only(&invited.bob_sees())["id"].clone();
        invited.bob.approve("delete_event", json!({"id": id}));
        assert_eq!(invited.answers_that_alice_sees(), ["DECLINED"]);
        invited.bob.approve("undo_change", json!({}));
        assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"]);
    }
    assert_eq!(invited.bob_attends(), ["Mon 2036-03-24 09:00"]);
}
