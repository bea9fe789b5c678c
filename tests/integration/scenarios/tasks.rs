//! Tasks: chores that repeat, what is overdue, and subtasks.

use super::world::*;
use serde_json::json;

const CHORE: &str = "SUMMARY:Bins
    DTSTART;TZID=Europe/Berlin:20360324T070000
    DUE;TZID=Europe/Berlin:20360324T080000
    RRULE:FREQ=WEEKLY;COUNT=3";

#[test]
fn an_occurrence_id_touches_only_that_occurrence() {
    let world = World::new();
    let chore = world.home.put("bins.ics", &task(CHORE));
    let mut assistant = world.assistant();
    assistant.call(
        "update_task",
        json!({"id": chore.occurrence("20360331T0700"), "summary": "Bins and glass"}),
    );
    assistant.approve(
        "delete_task",
        json!({"id": chore.occurrence("20360407T0700")}),
    );
    assert_eq!(
        rows(&assistant.spring("tasks")),
        [
            "Mon 2036-03-24 07:00 Bins",
            "Mon 2036-03-31 07:00 Bins and glass"
        ]
    );
}

#[test]
fn ticking_off_a_chore_brings_up_next_weeks_and_can_be_reversed() {
    let world = World::new();
    world.home.put("bins.ics", &task(CHORE));
    let mut assistant = world.assistant();
    let before = assistant.spring("tasks");
    let first = &before[0]["id"];

    let done = assistant.call("complete_task", json!({"id": first}));
    assert_eq!(done["next"]["due"]["value"], "2036-03-31T08:00:00+02:00");
    assert_eq!(rows(&assistant.spring("tasks")), rows(&before)[1..]);
    world.unchanged_by(|| assistant.call("complete_task", json!({"id": first})));

    assert_eq!(
        assistant.call("complete_task", json!({"id": first, "done": false}))["status"],
        "NEEDS-ACTION"
    );
    assert_eq!(rows(&assistant.spring("tasks")), rows(&before));
}

#[test]
fn a_chore_done_out_of_order_ends_after_its_last_occurrence() {
    let world = World::new();
    let chore = world.home.put("bins.ics", &task(CHORE));
    let mut assistant = world.assistant();
    assistant.call(
        "complete_task",
        json!({"id": chore.occurrence("20360331T0700")}),
    );
    assert_eq!(
        rows(&assistant.spring("tasks")),
        ["Mon 2036-03-24 07:00 Bins", "Mon 2036-04-07 07:00 Bins"]
    );
    assert_eq!(
        assistant.call("complete_task", json!({"id": chore.id}))["next"]["when"],
        "Mon 2036-04-07 07:00"
    );
    assert_eq!(
        assistant
            .call("complete_task", json!({"id": chore.id}))
            .get("next"),
        None
    );
    assert_eq!(assistant.spring("tasks"), json!([]));
}

#[test]
fn a_chore_made_with_only_a_due_date_repeats() {
    let world = World::new();
    let mut assistant = world.assistant();
    let rent = json!({"calendar_id": world.home.id, "summary": "Rent", "due": "2036-03-03", "recurrence": "FREQ=MONTHLY"});
    let id = assistant.call("create_task", rent)["id"].clone();
    assert_eq!(
        rows(&assistant.spring("tasks")),
        ["Mon 2036-03-03 Rent", "Thu 2036-04-03 Rent"]
    );
    assert_eq!(
        assistant.call("complete_task", json!({"id": id}))["next"]["due"]["value"],
        "2036-04-03"
    );
}

#[test]
fn what_is_overdue_and_add_a_subtask_to_that() {
    let world = World::new();
    let taxes = world
        .home
        .put("taxes.ics", &task("SUMMARY:Taxes\nDUE;VALUE=DATE:20200531"));
    let plants =
        "SUMMARY:Plants\nDTSTART;VALUE=DATE:20210104\nDUE;VALUE=DATE:20210105\nRRULE:FREQ=WEEKLY";
    let plants = world.work.put("plants.ics", &task(plants));
    world.home.put(
        "done.ics",
        &task("SUMMARY:Done\nDUE;VALUE=DATE:20200601\nSTATUS:COMPLETED"),
    );
    world.home.put(
        "dropped.ics",
        &task("SUMMARY:Dropped\nDUE;VALUE=DATE:20200602\nSTATUS:CANCELLED"),
    );
    world
        .home
        .put("later.ics", &task("SUMMARY:Later\nDUE;VALUE=DATE:20360601"));
    let mut assistant = world.assistant();
    let overdue = assistant.call("list_tasks", json!({"overdue": true}));
    assert_eq!(
        rows(&overdue["tasks"]),
        ["Sun 2020-05-31 Taxes", "Mon 2021-01-04 Plants"]
    );

    assistant.call("complete_task", json!({"id": plants.id}));
    let left = only(&assistant.call("list_tasks", json!({"overdue": true}))["tasks"]);
    assert_eq!(
        (&left["id"], &left["overdue"]),
        (&json!(taxes.id), &json!(true))
    );

    assistant.call(
        "create_task",
        json!({"calendar_id": world.home.id, "summary": "Receipts", "parent_id": left["id"]}),
    );
    let subtask = only(&assistant.call("list_tasks", json!({"undated": true}))["tasks"]);
    assert_eq!(
        (&subtask["summary"], &subtask["parent_id"]),
        (&json!("Receipts"), &left["id"])
    );
}
