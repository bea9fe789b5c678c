//! Several writes, with one decision and one undo.

use super::world::*;
use serde_json::{Value, json};

fn assistant(world: &World) -> Assistant {
    world.assistant_with(Route::Dialog, &[("CALDAV_EXTRA_TOOLS", "true")])
}

#[test]
fn i_am_ill_clear_my_day() {
    let world = World::new();
    let mut ids: Vec<_> = ["10", "11", "12", "13"]
        .map(|hour| {
            world
                .work
                .put(
                    &format!("{hour}.ics"),
                    &meeting(hour, &format!("20360324T{hour}00"), ""),
                )
                .id
        })
        .into();
    ids.push(
        world
            .home
            .put("weekly.ics", &weekly("Standup", ""))
            .occurrence("20360324T0900"),
    );
    let (before, mut assistant) = (
        [world.work.content(), world.home.content()],
        assistant(&world),
    );
    let changes: Value = ids
        .iter()
        .map(|id| json!({"tool": "delete_event", "arguments": {"id": id}}))
        .collect();
    assert_eq!(
        assistant.approve("apply_changes", json!({"changes": changes}))["count"],
        5
    );
    assert_eq!(
        assistant.list("events", "2036-03-24", "2036-03-25"),
        json!([])
    );
    assistant.approve("undo_change", json!({}));
    assert_eq!([world.work.content(), world.home.content()], before);
}

#[test]
fn from_april_on_choir_is_at_six() {
    let world = World::new();
    let choir = world.work.put(
        "choir.ics",
        &meeting("Choir", "20360317T1900", "RRULE:FREQ=WEEKLY;COUNT=7"),
    );
    let mut assistant = assistant(&world);
    assistant.approve(
        "delete_event",
        json!({"id": choir.occurrence("20360414T1900")}),
    );
    assistant.call(
        "update_event",
        json!({"id": choir.occurrence("20360421T1900"), "start": "2036-04-22T20:00"}),
    );
    let before = world.work.content();
    let split = assistant.approve(
        "split_series",
        json!({"id": choir.occurrence("20360407T1900"), "start": "2036-04-07T18:00"}),
    );
    let events = assistant.spring("events");
    let meant = [
        "03-17 19:00",
        "03-24 19:00",
        "03-31 19:00",
        "04-07 18:00",
        "04-22 20:00",
        "04-28 18:00",
    ];
    assert_eq!(
        column(&events, "/when")
            .iter()
            .map(|when| &when[9..])
            .collect::<Vec<_>>(),
        meant
    );
    assert_eq!(
        [&events[2]["series_id"], &events[3]["series_id"]],
        [&split["old_id"], &split["id"]]
    );
    assistant.approve("undo_change", json!({}));
    assert_eq!(world.work.content(), before);
}

#[test]
fn a_task_takes_its_subtasks_along() {
    let world = World::new();
    let mut assistant = assistant(&world);
    let mut parent = Value::Null;
    for summary in ["Move house", "Pack", "Buy boxes"] {
        let task = json!({"calendar_id": world.work.id, "summary": summary, "parent_id": parent});
        parent = assistant.call("create_task", task)["id"].take();
    }
    let open = |assistant: &mut Assistant| {
        assistant.call("list_tasks", json!({"all_open": true}))["tasks"].take()
    };
    let root = |tasks: Value| {
        tasks
            .as_array()
            .unwrap()
            .iter()
            .find(|task| task.get("parent_id").is_none())
            .unwrap()["id"]
            .clone()
    };
    let id = root(open(&mut assistant));
    let id = assistant.approve(
        "move_task",
        json!({"id": id, "destination_calendar_id": world.home.id}),
    )["id"]
        .take();
    assert_eq!(
        (world.work.stored().len(), root(open(&mut assistant))),
        (0, id.clone())
    );
    assistant.call("complete_task", json!({"id": id, "with_subtasks": true}));
    assert_eq!(open(&mut assistant), json!([]));
    assistant.approve("delete_task", json!({"id": id, "with_subtasks": true}));
    assert_eq!(world.home.stored().len(), 0);
    for _ in 0..2 {
        assistant.approve("undo_change", json!({}));
    }
    assert_eq!(column(&open(&mut assistant), "/id").len(), 3);
}
