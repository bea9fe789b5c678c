//! "Undo that."

use super::world::*;
use serde_json::{Value, json};

/// Undoes a write in the process that made it, then undoes the undo, then undoes it again after a
/// restart.
fn check_undo(world: &World, write: impl FnOnce(&mut Assistant) -> Value) {
    let content = || [world.work.content(), world.home.content()];
    let before = content();
    let mut assistant = world.assistant();
    assert!(write(&mut assistant)["change_id"].is_string());
    let after = content();
    assert_ne!(after, before);

    let undone = assistant.approve("undo_change", json!({}));
    assert_eq!(content(), before);
    let redone = assistant.approve("undo_change", json!({"change_id": undone["change_id"]}));
    assert_eq!(content(), after);

    drop(assistant);
    world
        .assistant()
        .approve("undo_change", json!({"change_id": redone["change_id"]}));
    assert_eq!(content(), before);
}

fn with_standup() -> (World, Entry) {
    let world = World::new();
    let series = world.work.put(
        "standup.ics",
        &weekly("Standup", "EXDATE;TZID=Europe/Berlin:20360324T090000"),
    );
    (world, series)
}

#[test]
fn a_create() {
    let world = World::new();
    let lunch =
        json!({"calendar_id": world.home.id, "summary": "Lunch", "start": "2036-03-25T12:00"});
    check_undo(&world, |assistant| assistant.call("create_event", lunch));
}

#[test]
fn an_edit_of_an_occurrence() {
    let (world, series) = with_standup();
    let edit = json!({"id": series.occurrence("20360331T0900"), "start": "2036-04-01T14:00"});
    check_undo(&world, |assistant| assistant.call("update_event", edit));
}

#[test]
fn an_edit_of_a_series() {
    let (world, series) = with_standup();
    let edit = json!({"id": series.id, "start": "2036-03-18T10:00"});
    check_undo(&world, |assistant| assistant.approve("update_event", edit));
}

#[test]
fn a_completion() {
    let world = World::new();
    let chore = world.home.put(
        "bins.ics",
        &task("SUMMARY:Bins\nDTSTART;VALUE=DATE:20360324\nRRULE:FREQ=WEEKLY"),
    );
    check_undo(&world, |assistant| {
        assistant.call("complete_task", json!({"id": chore.id}))
    });
}

#[test]
fn a_move() {
    let (world, series) = with_standup();
    let arguments = json!({"id": series.id, "destination_calendar_id": world.home.id});
    check_undo(&world, |assistant| {
        assistant.approve("move_event", arguments)
    });
}

#[test]
fn a_delete() {
    let (world, series) = with_standup();
    check_undo(&world, |assistant| {
        assistant.approve("delete_event", json!({"id": series.id}))
    });
}

#[test]
fn a_delete_of_an_event_and_a_task_three_times_each() {
    let (world, series) = with_standup();
    let chore = world
        .home
        .put("bins.ics", &task("SUMMARY:Bins\nDUE;VALUE=DATE:20360324"));
    let mut assistant = world.assistant();
    for (tool, entry) in [("delete_event", &series), ("delete_task", &chore)].repeat(3) {
        let before = entry.content();
        assistant.approve(tool, json!({"id": entry.id}));
        assert_eq!(entry.text(), None);
        assistant.approve("undo_change", json!({}));
        assert_eq!(entry.content(), before);
    }
}

#[test]
fn two_edits_in_turn() {
    let world = World::new();
    let lunch = world
        .work
        .put("lunch.ics", &meeting("Lunch", "20360325T1200", ""));
    let mut assistant = world.assistant();
    for summary in ["Brunch", "Picnic"] {
        assistant.call("update_event", json!({"id": lunch.id, "summary": summary}));
    }
    for summary in ["Brunch", "Lunch"] {
        assistant.approve("undo_change", json!({}));
        assert_eq!(only(&assistant.spring("events"))["summary"], summary);
    }
}

#[test]
fn is_refused_once_somebody_has_changed_the_entry() {
    let world = World::new();
    let lunch = world
        .work
        .put("lunch.ics", &meeting("Lunch", "20360325T1200", ""));
    let mut assistant = world.assistant();
    assistant.call("update_event", json!({"id": lunch.id, "summary": "Brunch"}));
    lunch.replace(&meeting("Brunch", "20360325T1100", ""));
    world.refuses(|| assistant.attempt("undo_change", json!({})));

    assistant.approve("delete_event", json!({"id": lunch.id}));
    lunch.replace(&meeting("Interview", "20360325T1200", ""));
    world.refuses(|| assistant.attempt("undo_change", json!({})));
}
