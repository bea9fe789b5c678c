//! Which tools exist, and whether hosts can take their schemas.

use super::{tools, try_session};
use serde_json::{Value, json};

/// Lists the names of the tools that exist under these settings.
fn names(variables: &[(&str, &str)]) -> Vec<String> {
    tools(variables)
        .iter()
        .map(|tool| tool["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_configuration_decides_which_tools_exist() {
    assert_eq!(names(&[]).len(), 22);
    assert_eq!(names(&[("CALDAV_HISTORY_DIR", "history")]).len(), 24);
    assert_eq!(
        names(&[("CALDAV_EXTRA_TOOLS", "true")])[22..],
        [
            "apply_changes",
            "split_series",
            "move_task",
            "import_entries",
            "show_calendar"
        ]
    );
    assert_eq!(names(&[("CALDAV_EXTRA_TOOLS", "TRUE")]).len(), 22);
    assert_eq!(
        names(&[
            ("CALDAV_READ_ONLY", "on"),
            ("CALDAV_HISTORY_DIR", "history")
        ])
        .len(),
        11
    );
    assert_eq!(
        names(&[
            ("CALDAV_ALLOW_TOOLS", "essential, delete_*"),
            ("CALDAV_DENY_TOOLS", "get_*,delete_journal")
        ]),
        [
            "list_calendars",
            "list_events",
            "search_events",
            "create_event",
            "update_event",
            "delete_event",
            "delete_task"
        ]
    );
    let mut read_only = try_session(&[("CALDAV_READ_ONLY", "1")]).unwrap();
    assert_eq!(
        read_only.reply_to("delete_event", json!({"id": "x"}))["error"]["code"],
        -32602
    );
}

#[test]
fn a_filter_that_cannot_be_meant_is_fatal_and_lists_the_tools() {
    let cases: [(&[(&str, &str)], &str); 6] = [
        (
            &[("CALDAV_ALLOW_TOOLS", "list_events,hunter2")],
            "Entry 2 of CALDAV_ALLOW_TOOLS matches no tool",
        ),
        (&[("CALDAV_DENY_TOOLS", "essential")], "matches no tool"),
        (&[("CALDAV_DENY_TOOLS", "*_event")], "misplaced `*`"),
        (&[("CALDAV_DENY_TOOLS", "*")], "leave no tool"),
        (
            &[
                ("CALDAV_ALLOW_TOOLS", "create_event"),
                ("CALDAV_READ_ONLY", "true"),
            ],
            "CALDAV_READ_ONLY is on",
        ),
        (
            &[("CALDAV_ALLOW_TOOLS", "undo_change")],
            "needs CALDAV_HISTORY_DIR",
        ),
    ];
    for (variables, cause) in cases {
        let error = try_session(variables).err().unwrap().to_string();
        assert!(
            error.contains(cause)
                && error.contains("respond_to_event")
                && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn what_a_host_sends_with_every_request_stays_small() {
    let bytes = |variables| -> usize {
        let sent = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
        tools(variables)
            .iter()
            .map(|tool| sent(tool).to_string().len())
            .sum()
    };
    let (all, essential) = (bytes(&[]), bytes(&[("CALDAV_ALLOW_TOOLS", "essential")]));
    assert!(all < 23_000 && essential < 12_000, "{all}, {essential}");
}

#[test]
fn schemas_keep_to_what_every_host_accepts() {
    fn check(node: &Value, path: &str) {
        let allowed = "additionalProperties type description properties required items enum minimum maximum maxLength maxItems";
        for keyword in node.as_object().unwrap().keys() {
            assert!(
                allowed.split(' ').any(|known| known == keyword),
                "{path} has {keyword}"
            );
        }
        // Gemini refuses an enum that holds null or an empty text.
        assert!(
            node["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .all(|value| !value.is_null() && value != ""),
            "{path}"
        );
        let is_open = node["type"] == "object" && node.get("properties").is_none();
        // Strict mode would empty an open argument that does not say so. It leaves results alone.
        let is_of_a_result = path.ends_with(".replaced");
        assert_eq!(
            node.get("additionalProperties"),
            (is_open && !is_of_a_result).then_some(&json!(true)),
            "{path}"
        );
        match node["type"].as_str() {
            Some("array") => check(&node["items"], path),
            Some("object") if is_open => {
                assert!(is_of_a_result || path == "apply_changes.changes.arguments")
            }
            Some("object") => node["properties"]
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(name, child)| check(child, &format!("{path}.{name}"))),
            other => assert!(
                matches!(other, Some("string" | "integer" | "boolean")),
                "{path}"
            ),
        }
    }
    for tool in tools(&[
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_EXTRA_TOOLS", "true"),
    ]) {
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            assert_eq!(schema["type"], "object");
            check(schema, tool["name"].as_str().unwrap());
        }
    }
}

#[test]
fn hints_tell_what_a_tool_does() {
    let expected = |name: &str| match name {
        _ if name.starts_with("list_") || name.starts_with("get_") || name == "search_events" => {
            [true, false, true]
        }
        _ if name.starts_with("update_") || name.starts_with("delete_") => [false, true, true],
        "move_event" => [false, true, false],
        "respond_to_event" => [false, false, true],
        _ => [false, false, false],
    };
    for tool in tools(&[]) {
        let [read_only, destructive, idempotent] = expected(tool["name"].as_str().unwrap());
        let hints = json!({"readOnlyHint": read_only, "destructiveHint": destructive, "idempotentHint": idempotent, "openWorldHint": false});
        assert_eq!(tool["annotations"], hints, "{}", tool["name"]);
    }
}
