//! What spans the accounts, and the settings that must not.

use super::{NAMES, Pair, assert_says, calendar_id, each, entry, event_id, monday};
use caldav_mcp::sim::{Profile, Quirk};
use caldav_mcp::{Failure, Method};
use serde_json::{Value, json};

/// An invitation to an address that only some tests give to the user.
const MEETING: &str = "DTSTART:20270104T150000Z\nDURATION:PT1H\nORGANIZER:mailto:bob@example.test\n\
    ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@two.test";

#[test]
fn there_is_one_agenda_and_a_slot_is_free_only_if_it_is_in_both() {
    let mut pair = Pair::new();
    let agenda = pair.call("list_events", monday(json!({"view": "agenda"})));
    assert_eq!(each(&agenda["days"][0]["events"], "summary"), NAMES);
    let slots = pair.call(
        "get_free_busy",
        monday(json!({"min_minutes": 60, "day_start": "09:00", "day_end": "12:00"})),
    );
    assert_eq!(each(&slots["free"], "when"), ["Mon 2027-01-04 10:00"]);
    assert_eq!(
        each(&slots["busy"], "calendar"),
        NAMES.map(|name| calendar_id(name, "work"))
    );
}

#[test]
fn a_short_row_names_its_calendar_also_on_a_page_from_one_account() {
    let mut pair = Pair::new();
    for (tool, rows) in [
        ("list_events", "/days/0/events"),
        ("list_tasks", "/rows"),
        ("list_journals", "/rows"),
    ] {
        let page = pair.call(tool, monday(json!({"view": "agenda", "limit": 1})));
        assert_eq!(
            each(page.pointer(rows).unwrap(), "calendar"),
            ["one:Work"],
            "{tool}"
        );
    }
}

#[test]
fn errors_and_notes_name_an_accounts_keys_since_it_has_no_variables() {
    let mut pair = Pair::with([&[("CALDAV_CALENDARS", "work,home")], &[]]);
    assert_says(
        pair.refusal("list_events", json!({"calendars": ["one:none"]})),
        "accounts.one.calendars",
    );
    pair.route(|dav, request| {
        match request.method == Method::Report && request.account.name() == Some("two") {
            true => Err(Failure::Unreachable),
            false => Ok(dav.respond(request)),
        }
    });
    assert_says(
        &pair.call("list_events", monday(json!({})))["notes"],
        "port in accounts.two.url",
    );
}

#[test]
fn a_new_time_clashes_with_the_entry_of_the_same_name_in_the_other_account() {
    let mut pair = Pair::new();
    let moved = pair.call(
        "update_event",
        json!({"id": event_id("one", "work", "a"), "start": "2027-01-04T11:30"}),
    );
    assert_eq!(
        each(&moved["conflicts"], "id"),
        [event_id("two", "work", "a")]
    );
}

#[test]
fn a_batch_over_both_is_one_question_one_listed_change_and_one_undo() {
    let mut pair = Pair::new();
    let (before, ids) = (
        NAMES.map(|name| pair.contents(name)),
        NAMES.map(|name| event_id(name, "work", "a")),
    );
    let changes = ids
        .clone()
        .map(|id| json!({"tool": "delete_event", "arguments": {"id": id}}));
    assert_eq!(
        pair.call("apply_changes", json!({"changes": changes}))["count"],
        2
    );
    assert_eq!(
        NAMES.map(|name| pair.server(name).list("work")),
        [["j", "t"]; 2]
    );
    assert_eq!(pair.session.questions.len(), 1);
    NAMES
        .iter()
        .for_each(|name| assert_says(&pair.session.questions[0], &format!("{name}:work")));

    let listed = pair.call("list_changes", json!({}))["changes"].take();
    assert_eq!(each(&listed, "tool"), ["apply_changes"]);
    assert_eq!(each(&listed[0]["entries"], "id"), ids);
    pair.call("undo_change", json!({}));
    assert_eq!(NAMES.map(|name| pair.contents(name)), before);
}

#[test]
fn a_delete_is_not_undone_once_the_entry_has_been_imported_and_moved_to_the_other_account() {
    let mut pair = Pair::new();
    let backup = pair.server("one").text("work", "a").unwrap().to_owned();
    let deleted = pair.call("delete_event", json!({"id": event_id("one", "work", "a")}));
    pair.call(
        "import_entries",
        json!({"ics": backup, "calendar_id": "one:home"}),
    );
    let name = pair.server("one").list("home").remove(0);
    let id = event_id("one", "home", &name);
    pair.call(
        "move_event",
        json!({"id": id, "destination_calendar_id": "two:home"}),
    );
    assert_says(
        pair.refusal("undo_change", json!({"change_id": deleted["change_id"]})),
        "has moved the entry",
    );
}

#[test]
fn a_move_between_accounts_copies_verifies_and_deletes_and_so_does_its_undo() {
    let mut pair = Pair::new();
    let before = NAMES.map(|name| pair.contents(name));
    let to =
        |calendar| json!({"id": event_id("one", "work", "a"), "destination_calendar_id": calendar});
    assert_says(
        pair.refusal("move_event", to("two:work")),
        "already has an entry under the same name",
    );
    assert_eq!(
        pair.call("move_event", to("two:home"))["id"],
        event_id("two", "home", "a")
    );
    assert_says(pair.server("two").text("home", "a").unwrap(), "SUMMARY:one");
    let listed = pair.call("list_changes", json!({}));
    assert_eq!(
        each(&listed["changes"][0]["entries"], "id"),
        [event_id("two", "home", "a")]
    );
    pair.call("undo_change", json!({}));
    assert_eq!(NAMES.map(|name| pair.contents(name)), before);
    let writes: Vec<_> = pair
        .session
        .writes()
        .iter()
        .map(|one| (one.method, one.account.name().unwrap()))
        .collect();
    assert_eq!(
        writes,
        [
            (Method::Put, "two"),
            (Method::Delete, "one"),
            (Method::Put, "one"),
            (Method::Delete, "two")
        ]
    );
}

#[test]
fn a_meeting_stays_in_its_account_and_so_does_an_entry_whose_copy_fails() {
    let mut pair = Pair::new();
    pair.server("one")
        .put("work", "m", entry("VEVENT", "m", MEETING));
    pair.call("list_calendars", json!({}));
    let before = NAMES.map(|name| pair.contents(name));
    let moving =
        |name| json!({"id": event_id("one", "work", name), "destination_calendar_id": "two:home"});
    assert_says(pair.refusal("move_event", moving("m")), "attendees");
    let outcome = pair
        .session
        .call_while_asked("move_event", moving("a"), |session| {
            session.intercept(|_, _| Err(caldav_mcp::Failure::Unreachable));
        });
    assert_says(outcome.unwrap_err(), "Nothing was changed");
    assert_eq!(NAMES.map(|name| pair.contents(name)), before);
}

#[test]
fn read_only_holds_for_its_own_account_on_every_way_in() {
    let mut pair = Pair::with([&[("CALDAV_READ_ONLY", "true")], &[]]);
    let [locked, open] = NAMES.map(|name| event_id(name, "work", "a"));
    for (tool, arguments) in [
        ("delete_event", json!({"id": locked})),
        (
            "create_task",
            json!({"calendar_id": "one:home", "summary": "A"}),
        ),
        (
            "move_event",
            json!({"id": open, "destination_calendar_id": "one:home"}),
        ),
        (
            "move_event",
            json!({"id": locked, "destination_calendar_id": "two:home"}),
        ),
        (
            "apply_changes",
            json!({"changes": [{"tool": "delete_event", "arguments": {"id": locked}}]}),
        ),
    ] {
        assert_says(pair.refusal(tool, arguments), "read-only");
    }
    assert!(pair.session.writes().is_empty());
    assert_eq!(
        pair.call("delete_event", json!({"id": open}))["deleted"],
        true
    );
}

#[test]
fn an_allow_list_holds_for_its_own_account() {
    let mut pair = Pair::with([&[("CALDAV_CALENDARS", "home")], &[]]);
    let listed = pair.call("list_calendars", json!({}));
    let ids = [("one", "home"), ("two", "home"), ("two", "work")]
        .map(|(name, segment)| calendar_id(name, segment));
    assert_eq!(
        (each(&listed["calendars"], "id"), &listed["withheld"]),
        (ids.into(), &json!(1))
    );
    assert_eq!(each(&listed["calendars"], "account"), ["one", "two", "two"]);
    assert_says(
        pair.refusal("get_event", json!({"id": event_id("one", "work", "a")})),
        "does not allow",
    );
    assert_says(
        pair.refusal("list_events", json!({"calendars": ["one:work"]})),
        "No such calendar",
    );
    assert_eq!(
        each(
            &pair.call("list_events", monday(json!({})))["events"],
            "summary"
        ),
        ["two"]
    );
}

#[test]
fn an_address_is_the_users_in_its_own_account() {
    let mut pair = Pair::with([&[], &[("CALDAV_USER_EMAIL", "me@two.test")]]);
    NAMES.iter().for_each(|name| {
        pair.server(name)
            .put("work", "m", entry("VEVENT", name, MEETING))
    });
    let open = pair.call("search_events", json!({"my_reply": "NEEDS-ACTION"}));
    assert_eq!(each(&open["events"], "id"), [event_id("two", "work", "m")]);
    let accept = |name| json!({"id": event_id(name, "work", "m"), "response": "ACCEPTED"});
    assert_eq!(
        NAMES.map(|name| pair.session.call("respond_to_event", accept(name)).is_ok()),
        [false, true]
    );

    let accounts = pair.call("get_server_info", json!({}))["accounts"].take();
    assert_eq!(each(&accounts, "name"), NAMES);
    let has_it = |info: &Value| info["self_addresses"].to_string().contains("me@two.test");
    assert_eq!([&accounts[0], &accounts[1]].map(has_it), [false, true]);
    assert_eq!(each(&accounts[1]["calendars"], "account"), ["two", "two"]);
}

#[test]
fn an_accounts_name_stands_for_its_calendars() {
    let listing = Pair::new().call("list_events", monday(json!({"calendars": ["two"]})));
    assert_eq!(
        each(&listing["events"], "calendar"),
        [calendar_id("two", "work")]
    );
}

#[test]
fn a_move_to_a_server_that_respells_leaves_one_event_and_its_undo_the_original_bytes() {
    let lines = "DTSTART:20270104T090000Z\nDURATION:PT60M\nBEGIN:VALARM\nACTION:AUDIO\nTRIGGER:-P0DT0H30M0S\nEND:VALARM";
    let mut pair = Pair::new();
    pair.server("two").profile = Profile::default().with(&[Quirk::Respells]);
    pair.server("one")
        .put("work", "b", entry("VEVENT", "b", lines));
    let before = [pair.contents("one"), pair.contents("two")];
    pair.call(
        "move_event",
        json!({"id": event_id("one", "work", "b"), "destination_calendar_id": "two:home"}),
    );
    assert_says(
        pair.server("two").text("home", "b").unwrap(),
        "TRIGGER:-PT30M",
    );
    assert_eq!(pair.server("one").get("work", "b"), None);
    pair.call("undo_change", json!({}));
    assert_eq!([pair.contents("one"), pair.contents("two")], before);
}

#[test]
fn a_move_that_would_lose_something_leaves_the_original_alone() {
    for (line, words) in [
        (
            "ATTACH;MANAGED-ID=f00d:https://calendar.example.test/f00d",
            "attached files",
        ),
        ("LOCATION:Dropped", "did not keep the entry's text"),
    ] {
        let mut pair = Pair::new();
        pair.route(|dav, request| {
            let kept = String::from_utf8_lossy(&request.body).replace("LOCATION:Dropped\r\n", "");
            Ok(dav.respond(&request.clone().with_body(kept)))
        });
        pair.server("one").put(
            "work",
            "b",
            entry("VEVENT", "b", &format!("DTSTART:20270104T090000Z\n{line}")),
        );
        let before = [pair.contents("one"), pair.contents("two")];
        let arguments =
            json!({"id": event_id("one", "work", "b"), "destination_calendar_id": "two:home"});
        assert_says(pair.refusal("move_event", arguments), words);
        assert_eq!([pair.contents("one"), pair.contents("two")], before);
    }
}

#[test]
fn a_floating_time_keeps_its_hour_on_a_server_that_would_give_it_another_zone() {
    let mut pair = Pair::new();
    pair.route(|dav, request| Ok(dav.respond(request).with_header("Server", "SOGo")));
    pair.server("one").put(
        "work",
        "b",
        entry(
            "VEVENT",
            "b",
            "DTSTART:20270104T090000\nDTEND:20270104T100000",
        ),
    );
    pair.call(
        "move_event",
        json!({"id": event_id("one", "work", "b"), "destination_calendar_id": "two:home"}),
    );
    assert_says(
        pair.server("two").text("home", "b").unwrap(),
        "DTSTART:20270104T090000Z\r\nDTEND:20270104T100000Z",
    );
    pair.call("undo_change", json!({}));
    assert_says(
        pair.server("one").text("work", "b").unwrap(),
        "DTSTART:20270104T090000\r\n",
    );
}

#[test]
fn a_create_goes_to_the_first_default_calendar_that_a_server_names_while_all_answer() {
    let lunch = json!({"summary": "Lunch", "start": "2027-01-05T12:00"});
    // The accounts whose server names a default, whether `one` is down, and where the event goes.
    for (naming, is_down, expected) in [
        (&["two"][..], false, Some("two")),
        (&["one", "two"], false, Some("one")),
        (&["one", "two"], true, None),
        (&[], false, None),
    ] {
        let mut pair = Pair::new();
        pair.route(move |dav, request| {
            let account = request.account.name().unwrap();
            if is_down && account == "one" {
                return Err(caldav_mcp::Failure::Unreachable);
            }
            let property = "schedule-default-calendar-URL";
            let is_asked = String::from_utf8_lossy(&request.body).contains(property);
            if !is_asked || !naming.contains(&account) {
                return Ok(dav.respond(request));
            }
            Ok(caldav_mcp::Response::new(207).with_body(format!(
                "<multistatus xmlns='DAV:' xmlns:c='urn:ietf:params:xml:ns:caldav'><response>\
                 <href>{}</href><propstat><prop><c:{property}><href>{}</href></c:{property}>\
                 </prop><status>HTTP/1.1 200 OK</status></propstat></response></multistatus>",
                request.url,
                dav.calendar_path("home")
            )))
        });
        let Some(account) = expected else {
            assert_says(
                pair.refusal("create_event", lunch.clone()),
                "no default calendar",
            );
            continue;
        };
        let created = pair.call("create_event", lunch.clone());
        assert_eq!(created["calendar"], calendar_id(account, "home"));
        assert_says(&created["notes"], &format!("goes to {account}:home"));
    }
}
