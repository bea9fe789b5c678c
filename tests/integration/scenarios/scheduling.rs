//! Alice invites Bob, on a server that delivers invitations.

use super::world::*;
use serde_json::{Value, json};

const PEOPLE: &str = "ORGANIZER;CN=Alice:mailto:alice@example.test
    ATTENDEE;CN=Bob;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:bob@example.test";

struct Invited {
    alice: Assistant,
    bob: Assistant,
    entry: Entry,
    summary: &'static str,
    alices: World,
    bobs: World,
}

impl Invited {
    /// The server chooses which of Bob's calendars gets the invitation, so scenarios share it and differ by summary.
    fn to(summary: &'static str, rule: &str) -> Self {
        let alices = World::new();
        let bobs = World::of("bob");
        // SOGo delivers it under the same name, replacing whatever has that name.
        let name = format!("{summary}.ics");
        let entry = alices.work.put(&name, &meeting(summary, "20360324T0900", &format!("{PEOPLE}\n{rule}")));
        let bob = bobs.assistant_with(Route::Dialog, &[("CALDAV_CALENDARS", "")]);
        Self { alice: alices.assistant(), bob, entry, summary, alices, bobs }
    }

    fn bob_sees(&mut self) -> Value {
        self.bob.call("search_events", json!({"query": self.summary, "from": "2036-03-01"}))["events"].clone()
    }

    fn answers_that_alice_sees(&mut self) -> Vec<String> {
        answers(&self.alice.spring("events"), "bob")
    }

    fn bob_accepts(&mut self) {
        let id = self.bob_sees()[0]["series_id"].clone();
        let answer = self.bob.approve("respond_to_event", json!({"id": id, "response": "ACCEPTED"}));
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
    invited.alice.approve("update_event", json!({"id": invited.entry.id, "start": "2036-04-01T15:00"}));
    assert_eq!(rows(&invited.bob_sees()), ["Tue 2036-04-01 15:00 Budget"]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_move_to_another_calendar_notifies_nobody_needs_two_users() {
    let mut invited = Invited::to("Offsite", "");
    invited.bob_accepts();
    let bobs_copy = only(&invited.bob_sees());

    let home = &invited.alices.home.id;
    invited.alice.approve("move_event", json!({"id": invited.entry.id, "destination_calendar_id": home}));
    assert_eq!(only(&invited.bob_sees()), bobs_copy);

    let alices_copy = invited.alices.home.stored();
    invited.bob.approve("move_event", json!({"id": bobs_copy["id"], "destination_calendar_id": invited.bobs.home.id}));
    assert_eq!(invited.alices.home.stored(), alices_copy);
    assert_eq!(invited.answers_that_alice_sees(), ["ACCEPTED"]);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_reply_to_one_occurrence_arrives_or_the_question_warns_needs_two_users() {
    let mut invited = Invited::to("Retro", "RRULE:FREQ=WEEKLY;COUNT=3");
    invited.bob_accepts();
    let second = invited.bob_sees()[1]["id"].clone();
    let question = invited.bob.attempt("respond_to_event", json!({"id": second, "response": "DECLINED"})).question();
    let mishandled = World::mishandles_a_reply_to_one_occurrence();
    assert_eq!(question.text.contains("Warning"), mishandled, "{}", question.text);

    invited.bob.answer(&question, true).result();
    let meant = ["ACCEPTED", "DECLINED", "ACCEPTED"];
    assert_eq!(answers(&invited.bob_sees(), "bob"), meant);
    assert_eq!(invited.answers_that_alice_sees() != meant, mishandled);
}
