//! Ids, refs, cursors, calendar names and the history, which all carry the account.

use super::{
    NAMES, Pair, SETTINGS, assert_says, calendar_id, config, each, entry, event_id, lookup, monday,
    with_account,
};
use caldav_mcp::Config;
use caldav_mcp::sim::Dav;
use serde_json::json;
use std::rc::Rc;

/// Gives the id of the event `a` as 0.1.0 wrote it, without the name of an account.
fn released_id() -> String {
    Dav::default().id("e1", "work", "a")
}

#[test]
fn a_ref_names_the_entry_of_its_own_account_also_after_a_restart() {
    let mut pair = Pair::new();
    let refs = each(
        &pair.call("list_events", monday(json!({"view": "agenda"})))["days"][0]["events"],
        "ref",
    );
    pair.session.restart().unwrap();
    for (short, name) in refs.iter().zip(NAMES) {
        assert_eq!(
            pair.call("get_event", json!({"id": short}))["event"]["summary"],
            name
        );
    }
    pair.server("one").remove("work", "a");
    assert_says(
        pair.refusal("delete_event", json!({"id": refs[0]})),
        "deleted or moved",
    );
}

#[test]
fn pages_tell_apart_entries_that_differ_only_in_their_account() {
    let mut pair = Pair::new();
    NAMES.iter().for_each(|name| {
        pair.server(name).put(
            "work",
            "a",
            entry("VEVENT", name, "DTSTART:20270104T090000Z"),
        )
    });
    let first = pair.call("list_events", monday(json!({"limit": 1})));
    let after = &first["truncated"]["next_cursor"];
    let second = pair.call("list_events", json!({"after": after}));
    let ids = [first.clone(), second].map(|page| each(&page["events"], "id"));
    assert_eq!(ids, NAMES.map(|name| [event_id(name, "work", "a")]));
    assert_says(
        pair.refusal(
            "list_events",
            json!({"after": after, "calendars": ["two:work"]}),
        ),
        "another question",
    );
}

#[test]
fn a_calendar_needs_its_accounts_name_only_if_both_have_it() {
    let mut pair = Pair::new();
    pair.server("two").put(
        "club",
        "c",
        entry("VEVENT", "c", "SUMMARY:club\nDTSTART:20270104T090000Z"),
    );
    let asking = |calendar: &str| monday(json!({"calendars": [calendar]}));
    for (calendar, title) in [
        ("one:work", "one"),
        ("two:Work", "two"),
        (&calendar_id("two", "work"), "two"),
        ("club", "club"),
    ] {
        assert_eq!(
            each(
                &pair.call("list_events", asking(calendar))["events"],
                "summary"
            ),
            [title]
        );
    }
    assert_says(
        pair.refusal("list_events", asking("work")),
        "several calendars",
    );
    for calendar in ["one:club", "three:work"] {
        assert_says(
            pair.refusal("list_events", asking(calendar)),
            "No such calendar",
        );
    }
    assert_says(
        pair.refusal("create_task", json!({"summary": "A"})),
        &calendar_id("two", "club"),
    );
}

#[test]
fn a_released_id_and_its_history_work_where_exactly_one_account_has_the_path() {
    let mut pair = Pair::new();
    pair.session.restart_with(&SETTINGS).unwrap();
    let change_id = pair.call(
        "update_event",
        json!({"id": released_id(), "summary": "new"}),
    )["change_id"]
        .take();
    let (getting, undoing) = (
        json!({"id": released_id()}),
        json!({"change_id": change_id}),
    );

    pair.session.restart_as(config([&[], &[]])).unwrap();
    assert_says(
        pair.refusal("get_event", getting.clone()),
        "several calendars",
    );
    assert_says(
        pair.refusal("undo_change", undoing.clone()),
        "Nothing was changed",
    );

    pair.session.restart().unwrap();
    pair.cut_off("one");
    assert_says(
        pair.refusal("get_event", getting.clone()),
        "The account one could not be read",
    );
    assert_says(
        pair.refusal("undo_change", undoing.clone()),
        "The account one could not be read",
    );

    pair.route(|dav, request| Ok(dav.respond(request)));
    pair.server("two").remove_calendar("work");
    pair.session.restart().unwrap();
    assert_eq!(
        pair.call("get_event", getting.clone())["event"]["id"],
        event_id("one", "work", "a")
    );
    assert_eq!(
        each(
            &pair.call("list_changes", json!({}))["changes"],
            "change_id"
        ),
        [change_id.as_str().unwrap()]
    );
    pair.call("undo_change", undoing);
    assert_eq!(pair.call("get_event", getting)["event"]["summary"], "one");
}

#[test]
fn what_the_account_without_a_name_has_lost_is_not_looked_for_in_another() {
    let mut pair = Pair::new();
    pair.session
        .restart_as(with_account(
            Dav::default().config(&SETTINGS).unwrap(),
            "two",
            &[],
        ))
        .unwrap();
    let change_id = pair.call("delete_event", json!({"id": released_id()}))["change_id"].take();
    assert_eq!(
        NAMES.map(|name| pair.server(name).get("work", "a").is_some()),
        [false, true]
    );

    pair.server("one").remove_calendar("work");
    pair.session.restart().unwrap();
    assert_says(
        pair.refusal("delete_event", json!({"id": released_id()})),
        "the calendar is gone",
    );
    pair.server("two").remove("work", "a");
    assert_says(
        pair.refusal("undo_change", json!({"change_id": change_id})),
        "calendar that is gone",
    );
}

#[test]
fn a_change_in_a_missing_account_is_said_to_be_left_out_and_is_not_undone_in_the_other() {
    let mut pair = Pair::new();
    let change_id =
        pair.call("delete_event", json!({"id": event_id("one", "work", "a")}))["change_id"].take();
    pair.server("two").remove("work", "a");
    pair.cut_off("one");
    pair.session.restart().unwrap();
    assert_says(
        &pair.call("list_changes", json!({}))["notes"],
        "The account one could not be read",
    );
    assert_says(
        pair.refusal("undo_change", json!({"change_id": change_id})),
        "The account one could not be read",
    );
    assert_eq!(pair.session.writes().len(), 1);
}

#[test]
fn a_change_can_be_undone_after_its_account_has_got_another_name() {
    let mut pair = Pair::new();
    let before = pair.contents("one");
    let deleted = pair.call("delete_event", json!({"id": event_id("one", "work", "a")}));
    let common = Config::from_variables(lookup(&SETTINGS)).unwrap();
    pair.session
        .restart_as(with_account(common, "office", &[]))
        .unwrap();
    let servers = Rc::clone(&pair.servers);
    pair.session.intercept(move |_, request| {
        Ok(servers
            .borrow_mut()
            .get_mut("one")
            .unwrap()
            .respond(request))
    });
    pair.call("undo_change", json!({"change_id": deleted["change_id"]}));
    assert_eq!(pair.contents("one"), before);
}
