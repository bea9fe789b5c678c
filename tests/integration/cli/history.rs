//! The sentences of `history` and `undo`.

use crate::loopback::Mock;
use crate::program::{Home, account_section, assert_mentions};
use crate::support::KnownServers;
use caldav_mcp::sim::{CalendarProperties, Dav, Profile};
use serde_json::{Value, json};

/// A user in Berlin with one account, `a`, and with history.
struct User {
    home: Home,
    _server: Mock,
}

impl User {
    fn new() -> Self {
        Self::on(Dav::default())
    }

    fn on(dav: Dav) -> Self {
        let server = Mock::caldav(dav);
        let account = account_section("a", &server.url);
        let settings = format!(
            "timezone = 'Europe/Berlin'\nhistory_dir = 'history'\nextra_tools = true\n{account}"
        );
        Self {
            home: Home::with_settings(settings),
            _server: server,
        }
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        let arguments = arguments.to_string();
        self.home
            .program()
            .run(&["call", tool, &arguments, "--yes"])
            .json()
    }

    /// The lines of `history`, without their ids and times.
    fn sentences(&self) -> Vec<String> {
        let listing = self.home.program().run(&["history"]).success();
        let sentence = |line: &str| line.splitn(3, "  ").last().unwrap().to_owned();
        listing.lines().map(sentence).collect()
    }
}

#[test]
fn history_says_what_each_change_did() {
    let user = User::new();
    let lunch = json!({
        "calendar_id": "work",
        "summary": "Lunch",
        "start": "2036-03-04T12:00",
        "end": "2036-03-04T13:00",
    });
    let id = user.call("create_event", lunch)["id"].take();
    user.call(
        "update_event",
        json!({"id": id, "summary": "Brunch", "location": "Café", "description": "Bring cake"}),
    );
    user.call(
        "update_event",
        json!({"id": id, "start": "2036-03-05T11:00", "end": "2036-03-05T12:00"}),
    );
    user.call("update_event", json!({"id": id, "end": "2036-03-05T14:00"}));
    user.call("delete_event", json!({"id": id}));
    let task = json!({"calendar_id": "home", "summary": "Pack", "due": "2036-03-07"});
    let id = user.call("create_task", task)["id"].take();
    user.call("update_task", json!({"id": id, "due": "2036-03-08"}));
    assert_eq!(
        user.sentences(),
        [
            r#"Created the event "Lunch" (Tue 2036-03-04 12:00) in a:work."#,
            "Changed the event \"Lunch\" (Tue 2036-03-04 12:00) in a:work: the title from \
             \"Lunch\" to \"Brunch\", the location to \"Café\", the description.",
            "Changed the event \"Brunch\" (Tue 2036-03-04 12:00) in a:work: the start from \
             Tue 2036-03-04 12:00 to Wed 2036-03-05 11:00.",
            "Changed the event \"Brunch\" (Wed 2036-03-05 11:00) in a:work: the end from \
             Wed 2036-03-05 12:00 to Wed 2036-03-05 14:00.",
            r#"Deleted the event "Brunch" (Wed 2036-03-05 11:00) from a:work."#,
            r#"Created the task "Pack" (Fri 2036-03-07) in a:home."#,
            "Changed the task \"Pack\" (Fri 2036-03-07) in a:home: the due date from \
             Fri 2036-03-07 to Sat 2036-03-08.",
        ]
    );
}

#[test]
fn history_gives_the_name_of_a_calendar_whose_path_says_nothing() {
    let mut dav = Dav::new(Profile::without_move());
    dav.add_calendar("3f2a", CalendarProperties::named("Family"));
    dav.add_calendar("9c41", CalendarProperties::named("Club\nnights"));
    let user = User::on(dav);
    let lunch = json!({"calendar_id": "Family", "summary": "Lunch", "start": "2036-03-04T12:00"});
    let id = user.call("create_event", lunch)["id"].take();
    user.call(
        "move_event",
        json!({"id": id, "destination_calendar_id": "9c41"}),
    );
    assert_eq!(
        user.sentences(),
        [
            r#"Created the event "Lunch" (Tue 2036-03-04 12:00) in "Family" (a:3f2a)."#,
            "Moved the event \"Lunch\" (Tue 2036-03-04 12:00) from \"Family\" (a:3f2a) to \
             \"Club nights\" (a:9c41).",
        ]
    );
}

#[test]
fn a_change_to_one_occurrence_is_told_as_such_and_so_is_its_undo() {
    let user = User::new();
    let series = json!({
        "calendar_id": "work",
        "summary": "Yoga",
        "start": "2036-03-04T18:00",
        "recurrence": "FREQ=WEEKLY",
    });
    user.call("create_event", series);
    let events = user.call(
        "list_events",
        json!({"from": "2036-03-10", "to": "2036-03-20"}),
    )["events"]
        .take();
    user.call(
        "update_event",
        json!({"id": events[0]["id"], "location": "Park"}),
    );
    user.call("delete_event", json!({"id": events[1]["id"]}));
    let changed = r#"Changed the event "Yoga" (repeating from Tue 2036-03-04 18:00) in a:work:"#;
    assert_eq!(
        user.sentences()[1..],
        [
            format!(
                r#"{changed} in the occurrence of Tue 2036-03-11 18:00, the location to "Park"."#
            ),
            format!("{changed} the occurrence of Tue 2036-03-18 18:00 was deleted."),
        ]
    );

    let said = user.home.program().run(&["undo", "--yes"]).success();
    let (sentences, own_id) = said
        .split_once("To take this back, run: caldav-mcp undo ")
        .unwrap();
    assert_eq!(
        sentences,
        format!(
            "The change is undone.\n  {changed} the occurrence of Tue 2036-03-18 18:00 \
             was brought back.\n"
        )
    );
    let redone = user
        .home
        .program()
        .run(&["undo", own_id.trim(), "--yes"])
        .success();
    assert_mentions(&redone, &["2036-03-18 18:00 was deleted"]);
    assert_mentions(
        &user.sentences()[4],
        &[&format!("That undid {}.", own_id.trim())],
    );
}

#[test]
fn history_lists_the_latest_twenty_changes_unless_asked_for_all() {
    let user = User::new();
    let mut host = user.home.program().serve();
    for number in 1..=22 {
        let task = json!({"calendar_id": "home", "summary": format!("Task {number}")});
        host.call("create_task", task).unwrap();
    }
    host.close();
    let latest = user.home.program().run(&["history"]);
    assert_mentions(&latest.stderr, &["the 2 before them", "--all"]);
    assert_mentions(latest.stdout.lines().next().unwrap(), &[r#""Task 3""#]);
    assert_eq!(latest.stdout.lines().count(), 20);
    let all = user.home.program().run(&["history", "--all"]);
    assert_eq!((all.stdout.lines().count(), all.stderr.as_str()), (22, ""));
}

#[test]
fn a_batch_is_told_with_each_of_its_occurrences() {
    let user = User::new();
    let series = json!({"calendar_id": "work", "summary": "Yoga", "start": "2036-03-04T18:00",
        "recurrence": "FREQ=WEEKLY"});
    user.call("create_event", series);
    let fortnight = json!({"from": "2036-03-10", "to": "2036-03-20"});
    let events = user.call("list_events", fortnight)["events"].take();
    let deletes: Vec<_> = [0, 1]
        .map(|index| json!({"tool": "delete_event", "arguments": {"id": events[index]["id"]}}))
        .into();
    user.call("apply_changes", json!({"changes": deletes}));
    let changed = r#"Changed the event "Yoga" (repeating from Tue 2036-03-04 18:00) in a:work:"#;
    assert_eq!(
        user.sentences()[1],
        format!(
            "{changed} the occurrence of Tue 2036-03-11 18:00 was deleted and the occurrence of \
             Tue 2036-03-18 18:00 was deleted."
        )
    );
    let latest = user.call("list_changes", json!({"limit": 1}));
    assert_eq!(latest["changes"][0]["entries"][0]["occurrences"], 2);
}

#[test]
fn history_and_undo_work_whatever_tools_the_assistant_has() {
    let user = User::new();
    for (variable, list) in [
        ("CALDAV_ALLOW_TOOLS", "essential,delete_event"),
        ("CALDAV_DENY_TOOLS", "undo_change,list_changes"),
        ("CALDAV_DENY_TOOLS", "*"),
    ] {
        let lunch = json!({"calendar_id": "work", "summary": "Lunch", "start": "2036-03-04T12:00", "end": "2036-03-04T13:00"});
        user.call("create_event", lunch);
        let program = || user.home.program().with(variable, list);
        assert_mentions(&program().run(&["history"]).success(), &["Lunch"]);
        program().run(&["call", "undo_change", "--yes"]).error();
        let read_only = program().with("CALDAV_READ_ONLY", "true");
        read_only.run(&["undo", "--yes"]).error();
        assert_mentions(&program().run(&["undo", "--yes"]).success(), &["is undone"]);
        let day = json!({"from": "2036-03-04", "to": "2036-03-05"});
        assert_eq!(user.call("list_events", day)["count"], 0);
    }
}
