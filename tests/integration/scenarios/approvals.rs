//! Each tool that asks first acts only on a fresh yes to exactly that call, by whichever route the
//! client can ask.

use super::world::*;
use serde_json::{Value, json};
use std::time::Duration;

const ROUTES: [Route; 3] = [Route::Dialog, Route::Retry, Route::Token];
const FIVE_MINUTES: Duration = Duration::from_secs(300);
const SECOND: Duration = Duration::from_secs(1);

fn assert_does_not_act(reply: Reply) {
    match reply {
        Reply::Done(result) => panic!("it acted: {result}"),
        // A conflict would mean that the approval was taken, and only the ETag stood in the way.
        Reply::Failed(failure) => assert!(!is_conflict(&failure), "{failure}"),
        Reply::Asks(_) => {}
    }
}

/// Checks on every route that `tool` acts only on a fresh yes. `prepare` stores an entry of the
/// given name in `work`, and returns arguments that make `tool` ask about it.
fn check_guard(tool: &str, prepare: impl Fn(&World, &mut Assistant, &str) -> Value) {
    for route in ROUTES {
        let world = World::new();
        let mut assistant = world.assistant_with(route, &[]);
        let [arguments, others] =
            ["one.ics", "other.ics"].map(|name| prepare(&world, &mut assistant, name));
        let before = world.work.stored();

        let declined = assistant.attempt(tool, arguments.clone()).question();
        assert!(!declined.text.contains("Secret"), "{}", declined.text);
        let refusal = assistant.answer(&declined, false).failure();
        assert!(
            refusal.contains("Nothing was changed"),
            "{route:?}: {refusal}"
        );
        if route != Route::Token {
            assert_does_not_act(assistant.answer_again(&declined));
        }
        let question = assistant.attempt(tool, arguments).question();
        assert_does_not_act(assistant.redeem(&question, others));
        assert_eq!(world.work.stored(), before, "{route:?}");

        assistant.answer(&question, true).result();
        let after = world.work.stored();
        assert_ne!(after.get("one.ics"), before.get("one.ics"), "{route:?}");
        assert_eq!(after["other.ics"], before["other.ics"], "{route:?}");

        // Put back as it was, the entry would take the same write again.
        for name in world.home.stored().keys() {
            world.home.remove(name);
        }
        world.work.restore("one.ics", &before["one.ics"]);
        assert_does_not_act(world.unchanged_by(|| assistant.answer_again(&question)));
    }
    check_expiry(tool, prepare);
}

/// Checks that a yes expires. It runs on the in-memory server's clock, whichever server the other
/// scenarios use.
fn check_expiry(tool: &str, prepare: impl Fn(&World, &mut Assistant, &str) -> Value) {
    for route in ROUTES {
        let world = World::in_memory();
        let mut assistant = world.assistant_with(route, &[]);
        let arguments = prepare(&world, &mut assistant, "one.ics");
        let forgotten = assistant.attempt(tool, arguments.clone()).question();
        assert_does_not_act(
            world.unchanged_by(|| assistant.answer_after(FIVE_MINUTES + SECOND, &forgotten)),
        );
        let question = assistant.attempt(tool, arguments).question();
        assistant
            .answer_after(FIVE_MINUTES - SECOND, &question)
            .result();
    }
}

fn lunch() -> String {
    meeting("Secret", "20360325T1200", "")
}

#[test]
fn update_event() {
    check_guard(
        "update_event",
        |world, _, name| json!({"id": world.work.put(name, &weekly("Secret", "")).id, "location": "Room 2"}),
    );
}

#[test]
fn delete_event() {
    check_guard(
        "delete_event",
        |world, _, name| json!({"id": world.work.put(name, &lunch()).id}),
    );
}

#[test]
fn move_event() {
    check_guard(
        "move_event",
        |world, _, name| json!({"id": world.work.put(name, &lunch()).id, "destination_calendar_id": world.home.id}),
    );
}

#[test]
fn respond_to_event() {
    let invited = meeting("Secret", "20360325T1200", &invitation("NEEDS-ACTION"));
    check_guard(
        "respond_to_event",
        |world, _, name| json!({"id": world.work.put(name, &invited).id, "response": "ACCEPTED"}),
    );
}

#[test]
fn update_task() {
    let chore =
        task("SUMMARY:Secret\nDTSTART:20360324T070000Z\nRRULE:FREQ=DAILY\nEXDATE:20360325T070000Z");
    check_guard(
        "update_task",
        |world, _, name| json!({"id": world.work.put(name, &chore).id, "recurrence": "FREQ=WEEKLY"}),
    );
}

#[test]
fn delete_task() {
    check_guard(
        "delete_task",
        |world, _, name| json!({"id": world.work.put(name, &task("SUMMARY:Secret")).id}),
    );
}

#[test]
fn delete_journal_needs_journals() {
    let page = journal("SUMMARY:Secret\nDTSTART;VALUE=DATE:20360325");
    check_guard(
        "delete_journal",
        |world, _, name| json!({"id": world.work.put(name, &page).id}),
    );
}

#[test]
fn undo_change() {
    check_guard("undo_change", |world, assistant, name| {
        let edit = json!({"id": world.work.put(name, &lunch()).id, "location": "Secret garden"});
        json!({"change_id": assistant.call("update_event", edit)["change_id"]})
    });
}
