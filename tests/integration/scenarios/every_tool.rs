//! One assistant uses the whole catalog.

use super::world::*;
use serde_json::{Value, json};

#[test]
fn every_tool_of_the_catalog_has_its_turn() {
    let world = World::new();
    let mut assistant = world.assistant_with(Route::Dialog, &[("CALDAV_EXTRA_TOOLS", "true")]);
    looks_around(&world, &mut assistant);
    rearranges(&world, &mut assistant);
    plans_a_lunch(&world, &mut assistant);
    answers_an_invitation(&world, &mut assistant);
    runs_an_errand(&world, &mut assistant);
    imports_a_booking(&world, &mut assistant);
    let mut expected: Vec<String> = assistant.tools().into_iter().cloned().collect();
    if stores_journals() {
        keeps_a_diary(&world, &mut assistant);
    } else {
        expected.retain(|tool| !tool.contains("journal"));
    }
    assert_eq!(
        Vec::from_iter(assistant.tools_that_succeeded().into_iter().cloned()),
        expected
    );
}

fn looks_around(world: &World, assistant: &mut Assistant) {
    let sorted_ids = |result: &Value| {
        let mut ids = column(&result["calendars"], "/id");
        ids.sort();
        ids
    };
    let calendars = assistant.call("list_calendars", json!({}));
    assert_eq!(sorted_ids(&calendars), [&*world.home.id, &world.work.id]);
    assert_eq!(calendars["calendars"][0]["read_only"], false);
    let info = assistant.call("get_server_info", json!({}));
    assert_eq!(sorted_ids(&info), sorted_ids(&calendars));
    assert!(
        column(&info["dav"], "").contains(&"calendar-access".to_owned()),
        "{info}"
    );
    assert_eq!(info["self_addresses"], json!(["alice@example.test"]));
}

fn rearranges(world: &World, assistant: &mut Assistant) {
    let choir = json!({"calendar_id": world.work.id, "summary": "Choir", "start": "2035-01-01T18:00", "recurrence": "FREQ=WEEKLY;COUNT=3"});
    let music =
        json!({"calendar_id": world.work.id, "summary": "Copy the music", "due": "2035-01-01"});
    let changes = json!([{"tool": "create_event", "arguments": choir}, {"tool": "create_task", "arguments": music}]);
    let made = assistant.approve("apply_changes", json!({"changes": changes}))["results"].take();
    let second = assistant.list("events", "2035-01-08", "2035-01-09")[0]["id"].take();
    assistant.approve("split_series", json!({"id": second, "location": "Chapel"}));
    let moved = assistant.approve(
        "move_task",
        json!({"id": made[1]["id"], "destination_calendar_id": world.home.id}),
    );
    assistant.approve("delete_task", json!({"id": moved["id"]}));
    let tools = column(
        &assistant.call("list_changes", json!({}))["changes"],
        "/tool",
    );
    assert_eq!(
        tools,
        ["delete_task", "move_task", "split_series", "apply_changes"]
    );
    assert_eq!(
        assistant.call("show_calendar", json!({"from": "2036-03-24"}))["last_day"],
        "2036-03-30"
    );
}

fn plans_a_lunch(world: &World, assistant: &mut Assistant) {
    let lunch =
        json!({"calendar_id": world.work.id, "summary": "Lunch", "start": "2036-03-25T12:00"});
    let id = assistant.call("create_event", lunch)["id"].clone();
    let updated = assistant.call(
        "update_event",
        json!({"id": id, "start": "2036-03-25T12:30", "location": "Canteen"}),
    );
    assert_eq!(
        updated["event"]["end"]["value"],
        "2036-03-25T13:30:00+01:00"
    );
    assert_eq!(
        assistant.call("get_event", json!({"id": id}))["event"]["location"],
        "Canteen"
    );

    let found = assistant.call(
        "search_events",
        json!({"query": "canteen", "from": "2036-01-01"}),
    );
    assert_eq!(only(&found["events"])["id"], id);
    let busy = assistant.call(
        "get_free_busy",
        json!({"from": "2036-03-25", "to": "2036-03-25"}),
    );
    assert_eq!(
        column(&busy["busy"], "/start"),
        ["2036-03-25T12:30:00+01:00"]
    );

    let moved = assistant.approve(
        "move_event",
        json!({"id": id, "destination_calendar_id": world.home.id}),
    );
    assert_eq!(only(&assistant.spring("events"))["calendar"], world.home.id);
    assistant.approve("delete_event", json!({"id": moved["id"]}));
    assert_eq!(assistant.spring("events"), json!([]));
    assistant.approve("undo_change", json!({}));
    assert_eq!(
        rows(&assistant.spring("events")),
        ["Tue 2036-03-25 12:30 Lunch"]
    );
}

fn answers_an_invitation(world: &World, assistant: &mut Assistant) {
    let review = world.work.put(
        "review.ics",
        &meeting("Review", "20360326T1000", &invitation("NEEDS-ACTION")),
    );
    let answer = assistant.approve(
        "respond_to_event",
        json!({"id": review.id, "response": "ACCEPTED"}),
    );
    assert_eq!(answer["response"], "ACCEPTED");
}

fn runs_an_errand(world: &World, assistant: &mut Assistant) {
    let errand = json!({"calendar_id": world.home.id, "summary": "Buy milk", "due": "2036-03-26"});
    let id = assistant.call("create_task", errand)["id"].clone();
    assistant.call("update_task", json!({"id": id, "priority": 1}));
    assert_eq!(only(&assistant.spring("tasks"))["priority"], 1);
    assistant.call("complete_task", json!({"id": id}));
    assert_eq!(
        assistant.call("get_task", json!({"id": id}))["task"]["status"],
        "COMPLETED"
    );
    assistant.approve("delete_task", json!({"id": id}));
    assistant.attempt("get_task", json!({"id": id})).failure();
}

fn keeps_a_diary(world: &World, assistant: &mut Assistant) {
    let page = json!({"calendar_id": world.home.id, "summary": "Diary", "date": "2036-03-27"});
    let id = assistant.call("create_journal", page)["id"].clone();
    let text = "Rain; then sun, at last.\nA good day.";
    assistant.call("update_journal", json!({"id": id, "description": text}));
    assert_eq!(
        assistant.call("get_journal", json!({"id": id}))["journal"]["description"],
        text
    );
    assert_eq!(
        rows(&assistant.spring("journals")),
        ["Thu 2036-03-27 Diary"]
    );
    assistant.approve("delete_journal", json!({"id": id}));
    assert_eq!(assistant.spring("journals"), json!([]));
}

fn imports_a_booking(world: &World, assistant: &mut Assistant) {
    let ics = file(&meeting("Train", "20360602T0800", ""), &world.uid("train"));
    let arguments = json!({"ics": ics, "calendar_id": world.home.id});
    assert_eq!(assistant.approve("import_entries", arguments)["new"], 1);
    let listed = assistant.list("events", "2036-06-01", "2036-06-03");
    assert_eq!(rows(&listed), ["Mon 2036-06-02 08:00 Train"]);
}
