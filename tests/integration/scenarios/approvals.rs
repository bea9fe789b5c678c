//! Each tool that asks first acts only on a fresh yes to exactly that call, by whichever route the client can ask.

use super::world::*;
use serde_json::{Value, json};
use std::time::Duration;

const ROUTES: [Route; 3] = [Route::Dialog, Route::Retry, Route::Token];
const FIVE_MINUTES: Duration = Duration::from_secs(300);

/// `prepare` stores an entry of the given name, and returns arguments that make `tool` ask about it.
fn check_guard(tool: &str, prepare: impl Fn(&World, &mut Assistant, &str) -> Value) {
    let has_virtual_clock = Feature::VirtualClock.is_there();
    for route in ROUTES {
        let world = World::new();
        let mut assistant = world.assistant_with(route, &[]);
        let [arguments, others] = ["one.ics", "other.ics"].map(|name| prepare(&world, &mut assistant, name));
        let does_not_act = |reply: Reply| match reply {
            Reply::Done(result) => panic!("{route:?} acted: {result}"),
            // A conflict would mean that the approval was taken, and only the ETag stood in the way.
            Reply::Failed(failure) => assert!(!is_conflict(&failure), "{route:?}: {failure}"),
            Reply::Asks(_) => {}
        };
        let before = world.stored();

        let declined = assistant.attempt(tool, arguments.clone()).question();
        assert!(!declined.text.contains("Secret"), "{}", declined.text);
        let refusal = assistant.answer(&declined, false).failure();
        assert!(refusal.contains("Nothing was changed"), "{route:?}: {refusal}");
        if route != Route::Token {
            does_not_act(assistant.answer_again(&declined));
        }
        if has_virtual_clock {
            let forgotten = assistant.attempt(tool, others.clone()).question();
            does_not_act(assistant.answer_after(FIVE_MINUTES + Duration::from_secs(1), &forgotten));
        }

        let question = assistant.attempt(tool, arguments).question();
        does_not_act(assistant.redeem(&question, others));
        assert_eq!(world.stored(), before, "{route:?}");

        let pause = if has_virtual_clock { FIVE_MINUTES - Duration::from_secs(1) } else { Duration::ZERO };
        assistant.answer_after(pause, &question).result();
        let [work, _] = world.stored();
        assert_ne!(work.get("one.ics"), before[0].get("one.ics"), "{route:?}");
        assert_eq!(work["other.ics"], before[0]["other.ics"], "{route:?}");

        does_not_act(world.unchanged_by(|| assistant.answer_again(&question)));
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
    check_guard("delete_event", |world, _, name| json!({"id": world.work.put(name, &lunch()).id}));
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
    let chore = task("SUMMARY:Secret\nDTSTART:20360324T070000Z\nRRULE:FREQ=DAILY\nEXDATE:20360325T070000Z");
    check_guard(
        "update_task",
        |world, _, name| json!({"id": world.work.put(name, &chore).id, "recurrence": "FREQ=WEEKLY"}),
    );
}

#[test]
fn delete_task() {
    check_guard("delete_task", |world, _, name| json!({"id": world.work.put(name, &task("SUMMARY:Secret")).id}));
}

#[test]
fn delete_journal() {
    if Feature::Journals.is_there() {
        let page = journal("SUMMARY:Secret\nDTSTART;VALUE=DATE:20360325");
        check_guard("delete_journal", |world, _, name| json!({"id": world.work.put(name, &page).id}));
    }
}

#[test]
fn undo_change() {
    check_guard("undo_change", |world, assistant, name| {
        let edit = json!({"id": world.work.put(name, &lunch()).id, "location": "Secret garden"});
        json!({"change_id": assistant.call("update_event", edit)["change_id"]})
    });
}
