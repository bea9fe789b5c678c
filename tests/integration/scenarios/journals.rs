//! Journal entries.

use super::world::*;
use serde_json::json;

#[test]
fn an_occurrence_id_touches_only_that_occurrence_needs_journals() {
    let world = World::new();
    world.home.put(
        "log.ics",
        &journal("SUMMARY:Log\nDTSTART;VALUE=DATE:20360324\nRRULE:FREQ=WEEKLY;COUNT=3"),
    );
    let mut assistant = world.assistant();
    let ids = column(&assistant.spring("journals"), "/id");
    assistant.call(
        "update_journal",
        json!({"id": ids[1], "summary": "Quarter's end"}),
    );
    assistant.approve("delete_journal", json!({"id": ids[2]}));
    assert_eq!(
        rows(&assistant.spring("journals")),
        ["Mon 2036-03-24 Log", "Mon 2036-03-31 Quarter's end"]
    );
}

#[test]
fn a_journal_dated_by_day_is_found_at_midday_needs_journals() {
    let world = World::new();
    world.home.put(
        "day.ics",
        &journal("SUMMARY:Notes\nDTSTART;VALUE=DATE:20360325"),
    );
    let found = world
        .assistant()
        .list("journals", "2036-03-25T12:00", "2036-03-25T13:00");
    assert_eq!(rows(&found), ["Tue 2036-03-25 Notes"]);
}
