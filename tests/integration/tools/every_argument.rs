//! Every argument in the catalog does something when it is meant, and nothing when it is only
//! filled in.

use super::{put, rows, tools, try_session};
use crate::support::{Route, Session};
use caldav_mcp::sim::USER_EMAIL;
use serde_json::{Map, Value, json};

const ALL_TOOLS: [(&str, &str); 3] = [
    ("CALDAV_HISTORY_DIR", "history"),
    ("CALDAV_EXTRA_TOOLS", "true"),
    ("CALDAV_DEFAULT_CALENDAR", "work"),
];

/// Starts a session whose entries have every field set to something that a filler would undo.
fn filled_session() -> Session {
    let mut session = try_session(&ALL_TOOLS).unwrap();
    session.route = Route::Token;
    let texts = "DESCRIPTION:Notes\nCATEGORIES:a";
    let alarm = "BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER:-PT5M\nEND:VALARM";
    let event = format!(
        "LOCATION:Room 4\nCLASS:PRIVATE\nTRANSP:TRANSPARENT\nSTATUS:TENTATIVE\n{texts}\n{alarm}"
    );
    let task = format!("PRIORITY:3\nPERCENT-COMPLETE:40\n{texts}\n{alarm}");
    let guests = format!(
        "ORGANIZER:mailto:bob@example.test\nATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:{USER_EMAIL}"
    );
    let weekly = "DURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=5";
    for (kind, name, lines) in [
        (
            "VEVENT",
            "event",
            format!("DTSTART:20270105T090000Z\nDURATION:PT1H\n{event}"),
        ),
        (
            "VEVENT",
            "series",
            format!("DTSTART:20270104T090000Z\n{weekly}\nEXDATE:20270125T090000Z\n{event}"),
        ),
        (
            "VEVENT",
            "invitation",
            format!("DTSTART:20270106T090000Z\n{weekly}\n{guests}"),
        ),
        (
            "VEVENT",
            "holiday",
            "DTSTART;VALUE=DATE:20270107\nLAST-MODIFIED:20261231T000000Z".to_owned(),
        ),
        ("VTODO", "task", format!("DUE:20270106T090000Z\n{task}")),
        (
            "VTODO",
            "subtask",
            "DUE:20270105T090000Z\nRELATED-TO:task".to_owned(),
        ),
        (
            "VTODO",
            "chore",
            "DTSTART:20270108T080000Z\nDUE:20270108T090000Z\nRRULE:FREQ=WEEKLY".to_owned(),
        ),
        ("VTODO", "late", "DUE:20261201T090000Z".to_owned()),
        ("VTODO", "someday", "PRIORITY:9".to_owned()),
        (
            "VTODO",
            "finished",
            "DUE:20270104T090000Z\nSTATUS:COMPLETED".to_owned(),
        ),
        (
            "VJOURNAL",
            "journal",
            format!("DTSTART:20270104T090000Z\n{texts}"),
        ),
        ("VJOURNAL", "minutes", "DTSTART:20270106T090000Z".to_owned()),
        ("VJOURNAL", "idea", "DESCRIPTION:Undated".to_owned()),
    ] {
        put(
            &mut session,
            kind,
            name,
            &format!("SUMMARY:Plan {name}\n{lines}"),
        );
    }
    session
}

/// Gives what a placeholder such as `$event` stands for: an entry's id, a cursor or a change's id.
/// A placeholder such as `$series@list_events` stands for the id of the series' second occurrence.
fn look_up(session: &mut Session, tool: &str, name: &str) -> Value {
    let id = |tag| session.dav.id(tag, "work", name).into();
    match name {
        "event" | "series" | "invitation" => id("e1"),
        "task" | "chore" | "late" => id("t1"),
        "journal" | "minutes" => id("j1"),
        "cursor" => {
            let first = merged(&bare(tool), &json!({"limit": 1}));
            session.call(tool, first).unwrap()["truncated"]["next_cursor"].take()
        }
        "first_change" => {
            session.call("list_changes", json!({})).unwrap()["changes"][1]["change_id"].take()
        }
        _ => {
            let (name, listing) = name.split_once('@').unwrap();
            let all = rows(&session.call(listing, json!({})).unwrap());
            all.iter()
                .filter(|row| row["summary"] == format!("Plan {name}"))
                .nth(1)
                .unwrap()["id"]
                .clone()
        }
    }
}

/// Replaces every placeholder within the value.
fn replace_placeholders(session: &mut Session, tool: &str, value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with('$') => *value = look_up(session, tool, &text[1..]),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| replace_placeholders(session, tool, item)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| replace_placeholders(session, tool, field)),
        _ => {}
    }
}

/// All that a call does, but for its notes.
#[derive(Debug, PartialEq)]
struct Outcome {
    result: Result<Value, String>,
    writes: Vec<String>,
}

/// Makes one call in a new session.
fn run(tool: &str, mut arguments: Value) -> Outcome {
    let mut session = filled_session();
    if ["list_changes", "undo_change"].contains(&tool) {
        for summary in ["First", "Second"] {
            session
                .call("create_task", json!({"summary": summary}))
                .unwrap();
            session.advance(1_000);
        }
        session.requests.clear();
    }
    replace_placeholders(&mut session, tool, &mut arguments);
    let mut result = session.call(tool, arguments);
    result
        .iter_mut()
        .for_each(|result| _ = result.as_object_mut().unwrap().remove("notes"));
    let writes = session
        .writes()
        .into_iter()
        .map(|write| format!("{} {}", write.url, super::sent(write)));
    Outcome {
        result,
        writes: writes.collect(),
    }
}

/// Joins the fields of two objects. Those of `more` win.
fn merged(base: &Value, more: &Value) -> Value {
    Map::from_iter(
        [base, more]
            .into_iter()
            .flat_map(|object| object.as_object().unwrap().clone()),
    )
    .into()
}

/// Gives the fewest arguments with which a tool does its job.
fn bare(tool: &str) -> Value {
    match tool {
        "search_events" => json!({"query": "plan"}),
        "get_event" => json!({"id": "$event"}),
        "get_task" | "complete_task" | "delete_task" => json!({"id": "$task"}),
        "get_journal" | "delete_journal" => json!({"id": "$journal"}),
        "create_event" => json!({"summary": "New", "start": "2027-01-12T15:00"}),
        "create_task" => json!({"summary": "New"}),
        "create_journal" => json!({"summary": "New", "date": "2027-01-12T15:00"}),
        "update_event" | "split_series" => {
            json!({"id": "$series@list_events", "summary": "Renamed"})
        }
        "update_task" => json!({"id": "$task", "summary": "Renamed"}),
        "update_journal" => json!({"id": "$journal", "summary": "Renamed"}),
        "delete_event" => json!({"id": "$series@list_events"}),
        "move_event" => json!({"id": "$series", "destination_calendar_id": "home"}),
        "move_task" => json!({"id": "$chore", "destination_calendar_id": "home"}),
        "respond_to_event" => json!({"id": "$invitation@list_events", "response": "DECLINED"}),
        "apply_changes" => {
            json!({"changes": [{"tool": "delete_task", "arguments": {"id": "$task"}}]})
        }
        "import_entries" => json!({"ics": file_with("Booking")}),
        "show_calendar" => json!({"from": "2027-01-04"}),
        _ => json!({}),
    }
}

fn file_with(title: &str) -> String {
    format!("BEGIN:VCALENDAR\nBEGIN:VTODO\nSUMMARY:{title}\nEND:VTODO\nEND:VCALENDAR\n")
}

/// Two calls that show one argument to matter, because only the second has it.
struct Case {
    /// The arguments that both calls have on top of the bare ones.
    beside: Value,
    /// The arguments that only the second call has.
    with: Value,
    /// A part of the error, if the second is refused.
    refusal: Option<&'static str>,
}

/// Gives the case for an argument, which is a name or a path such as `alarms.trigger`.
fn case(tool: &str, argument: &str) -> Option<Case> {
    let given_beside = |beside, value| Case {
        beside,
        with: json!({argument: value}),
        refusal: None,
    };
    let given = |value| given_beside(json!({}), value);
    let refused = |value, error| Case {
        refusal: Some(error),
        ..given(value)
    };
    let changing = |beside, with| Case {
        beside,
        with,
        refusal: None,
    };
    let alarm = |alarm: Value| match tool {
        "create_task" => json!({"due": "2027-01-13T10:00", "alarms": [alarm]}),
        _ => json!({"alarms": [alarm]}),
    };
    let change = |tool, id| json!({"changes": [{"tool": tool, "arguments": {"id": id}}]});
    let noun = tool.rsplit('_').next().unwrap();
    let is_of_events = ["create_event", "update_event", "split_series"].contains(&tool);
    let is_of_tasks = ["create_task", "update_task"].contains(&tool);
    let is_of_entries =
        is_of_events || is_of_tasks || ["create_journal", "update_journal"].contains(&tool);
    let is_listing = [
        "list_events",
        "search_events",
        "list_tasks",
        "list_journals",
    ]
    .contains(&tool);
    let has_window = is_listing || ["get_free_busy", "show_calendar"].contains(&tool);
    let slots = || json!({"min_minutes": 30});
    Some(match (tool, argument) {
        (_, "confirm_token") => refused(json!("made-up"), "token"),
        (_, "expected_etag") => refused(json!("older"), "Conflict"),

        (_, "from") if has_window => given(json!("2027-01-06")),
        (_, "to") if has_window => given(json!("2027-01-06")),
        (_, "timezone") if has_window => {
            given_beside(json!({"from": "2027-01-04"}), json!("Asia/Tokyo"))
        }
        (_, "calendars") if has_window => given(json!(["home"])),
        (_, "display_timezone") if has_window => given(json!("Asia/Tokyo")),
        (_, "view") if is_listing => given(json!("agenda")),
        (_, "limit") if has_window || tool == "list_changes" => given(json!(1)),
        (_, "after") if has_window => given(json!("$cursor")),
        ("search_events", "query") => given(json!("holiday")),
        ("search_events", "match") => {
            given_beside(json!({"query": "holiday plan"}), json!("words"))
        }
        ("search_events", "fields") => given(json!(["LOCATION"])),
        ("search_events", "person") => given(json!("bob")),
        ("search_events", "category") => given(json!("a")),
        ("search_events", "my_reply") => given(json!("NEEDS-ACTION")),
        ("search_events", "changed_since") => given(json!("2026-12-30")),
        ("search_events", "one_per_series" | "latest_first" | "totals") => given(json!(true)),
        ("search_events", "clashing" | "duplicates") => given(json!(true)),
        ("search_events", "totals_by") => given(json!("week")),
        ("list_tasks", "completed_from" | "completed_to") => given(json!("2027-01-01")),
        ("list_tasks", "all_open" | "include_completed" | "undated" | "overdue") => {
            given(json!(true))
        }
        ("list_tasks", "query") => given(json!("chore")),
        ("list_tasks", "parent_id") => given(json!("$task")),
        ("list_journals", "query") => given_beside(json!({"from": "2027-01-01"}), json!("minutes")),
        ("list_journals", "undated") => given(json!(true)),
        ("get_free_busy", "min_minutes") => given(json!(1)),
        ("get_free_busy", "day_start" | "day_end") => given_beside(slots(), json!("12:00")),
        ("get_free_busy", "view") => given_beside(slots(), json!("agenda")),
        ("get_free_busy", "weekdays") => given_beside(slots(), json!(["MO"])),
        ("get_free_busy", "buffer_minutes") => given_beside(slots(), json!(10)),
        ("get_free_busy", "ignore_all_day") => given_beside(slots(), json!(true)),
        ("get_event" | "get_task" | "get_journal", "description_from") => given(json!(2)),

        ("respond_to_event", "id") => given(json!("$invitation")),
        ("split_series", "id") => refused(json!("$series"), "one occurrence"),
        ("get_event", "id") => given(json!("$series")),
        (_, "id") if noun == "event" => given(json!("$event")),
        (_, "id") if noun == "task" => given(json!("$late")),
        (_, "id") if noun == "journal" => given(json!("$minutes")),
        ("update_event" | "delete_event" | "respond_to_event", "scope") => {
            given(json!("entire_series"))
        }
        ("move_event", "scope") => {
            given_beside(json!({"id": "$series@list_events"}), json!("entire_series"))
        }
        ("move_task", "scope") => {
            given_beside(json!({"id": "$chore@list_tasks"}), json!("entire_series"))
        }
        ("move_event" | "move_task", "destination_calendar_id") => {
            refused(json!("work"), "already")
        }
        ("respond_to_event", "response") => given(json!("ACCEPTED")),
        ("complete_task", "done") => given(json!(false)),
        ("complete_task", "reopen") | ("complete_task" | "delete_task", "with_subtasks") => {
            given(json!(true))
        }
        ("import_entries", "ics") => given(json!(file_with("Other"))),
        ("import_entries", "calendar_id") => given(json!("home")),
        ("undo_change", "change_id") => given(json!("$first_change")),
        ("apply_changes", "changes" | "changes.tool") => {
            changing(json!({}), change("complete_task", "$task"))
        }
        ("apply_changes", "changes.arguments") => {
            changing(json!({}), change("delete_task", "$late"))
        }

        _ if !is_of_entries => return None,
        (_, "calendar_id") => given(json!("home")),
        (_, "summary" | "description" | "append_description" | "location") => given(json!("Other")),
        (_, "categories") => given(json!(["b"])),
        (_, "clear") => given(json!(["description"])),
        (_, "date" | "due") => given(json!("2027-01-13T10:00")),
        (_, "start") if is_of_tasks => given(json!("2027-01-02T10:00")),
        (_, "start") => given(json!("2027-01-11T11:00")),
        (_, "end") => given(json!("2027-01-12T20:00")),
        (_, "timezone") if noun == "journal" => {
            given_beside(json!({"date": "2027-01-13T10:00"}), json!("Asia/Tokyo"))
        }
        (_, "timezone") if is_of_tasks => {
            given_beside(json!({"due": "2027-01-13T10:00"}), json!("Asia/Tokyo"))
        }
        (_, "timezone") => given_beside(json!({"start": "2027-01-11T11:00"}), json!("Asia/Tokyo")),
        (_, "end_timezone") => {
            given_beside(json!({"end": "2027-01-12T20:00"}), json!("America/Chicago"))
        }
        (_, "url") => given(json!("https://example.com/")),
        (_, "private" | "transparent") => given(json!(tool == "create_event")),
        (_, "status") => given(json!("CONFIRMED")),
        (_, "priority" | "percent_complete") => given(json!(1)),
        (_, "parent_id") => given(json!("$late")),
        ("update_event", "recurrence") => {
            given_beside(json!({"id": "$event"}), json!("FREQ=DAILY;COUNT=2"))
        }
        ("create_task", "recurrence") => {
            given_beside(json!({"due": "2027-01-13"}), json!("FREQ=DAILY;COUNT=2"))
        }
        (_, "recurrence") => given(json!("FREQ=WEEKLY;COUNT=9")),
        ("update_event", "restore") => {
            given_beside(json!({"id": "$series"}), json!(["2027-01-25"]))
        }
        (_, "skip") => given_beside(
            json!({"recurrence": "FREQ=DAILY;COUNT=3"}),
            json!(["2027-01-13"]),
        ),
        (_, "add_alarms" | "add_alarms.trigger") => {
            changing(json!({}), json!({"add_alarms": [{"trigger": "-PT2H"}]}))
        }
        (_, "add_alarms.description") => changing(
            json!({"add_alarms": [{"trigger": "-PT2H"}]}),
            json!({"add_alarms": [{"trigger": "-PT2H", "description": "Go"}]}),
        ),
        (_, "restore") => given(json!(["2027-01-25"])),
        (_, "alarms" | "alarms.trigger") => changing(
            alarm(json!({"trigger": "-PT1H"})),
            alarm(json!({"trigger": "-PT2H"})),
        ),
        (_, "alarms.description") => changing(
            alarm(json!({"trigger": "-PT1H"})),
            alarm(json!({"trigger": "-PT1H", "description": "Go"})),
        ),
        _ => return None,
    })
}

/// Lists the paths of all arguments, also of those within lists of objects.
fn paths(schema: &Value) -> Vec<String> {
    let fields = schema.get("items").unwrap_or(schema)["properties"]
        .as_object()
        .into_iter()
        .flatten();
    let with_inner = |(name, field): (&String, &Value)| {
        [name.clone()]
            .into_iter()
            .chain(paths(field).iter().map(|inner| format!("{name}.{inner}")))
            .collect::<Vec<_>>()
    };
    fields.flat_map(with_inner).collect()
}

/// Gives each tool's name and input schema.
fn catalog() -> Vec<(String, Value)> {
    tools(&ALL_TOOLS)
        .iter()
        .map(|tool| {
            (
                tool["name"].as_str().unwrap().to_owned(),
                tool["inputSchema"].clone(),
            )
        })
        .collect()
}

#[test]
fn every_argument_has_an_effect_or_is_refused() {
    let mut faults = Vec::new();
    for (tool, schema) in catalog() {
        for argument in paths(&schema) {
            let Some(Case {
                beside,
                with,
                refusal,
            }) = case(&tool, &argument)
            else {
                faults.push(format!("{tool} {argument} has no case"));
                continue;
            };
            let without = merged(&bare(&tool), &beside);
            let (with, without) = (run(&tool, merged(&without, &with)), run(&tool, without));
            let matters = match (refusal, &with.result) {
                (Some(part), Err(error)) => {
                    error.contains(part) && with.writes.is_empty() && without.result.is_ok()
                }
                (None, Ok(_)) => with != without,
                _ => false,
            };
            faults.extend(
                (!matters).then(|| format!("{tool} {argument}: {:.300}", format!("{with:?}"))),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The ways in which models and hosts fill in what they have nothing to say about.
#[derive(Clone, Copy, Debug)]
enum Filling {
    /// The least value of each type, with empty lists.
    Least,
    /// The same, with one such value in each list.
    LeastInLists,
    /// The same as `Least`, with a space for a text and 0 for a number.
    Spaces,
    Null,
    TheWordNull,
    EmptyText,
}

impl Filling {
    const ALL: [Self; 6] = [
        Self::Least,
        Self::LeastInLists,
        Self::Spaces,
        Self::Null,
        Self::TheWordNull,
        Self::EmptyText,
    ];

    /// Gives the value with which an argument of that schema is filled in.
    fn filler(self, schema: &Value) -> Value {
        match (self, schema["type"].as_str().unwrap()) {
            (Self::Null, _) => Value::Null,
            (Self::TheWordNull, _) => json!("null"),
            (Self::EmptyText, _) => json!(""),
            _ if schema.get("enum").is_some() => schema["enum"][0].clone(),
            (Self::Spaces, "string") => json!(" "),
            (Self::Spaces, "integer") => json!(0),
            (Self::LeastInLists, "array") => json!([self.filler(&schema["items"])]),
            (_, "array") => json!([]),
            (_, "object") => self.fill(json!({}), schema),
            (_, "integer") => schema["minimum"].clone(),
            (_, "boolean") => json!(false),
            _ => json!(""),
        }
    }

    /// Fills in every argument that is missing, also within lists of objects.
    fn fill(self, mut arguments: Value, schema: &Value) -> Value {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            match arguments
                .as_object_mut()
                .unwrap()
                .entry(name)
                .or_insert_with(|| self.filler(property))
            {
                Value::Array(items) if property["items"]["type"] == "object" => {
                    items
                        .iter_mut()
                        .for_each(|item| *item = self.fill(item.take(), &property["items"]));
                }
                _ => {}
            }
        }
        arguments
    }
}

#[test]
fn no_filler_changes_what_a_bare_call_does() {
    for (tool, schema) in catalog() {
        let expected = run(&tool, bare(&tool));
        assert!(expected.result.is_ok(), "{tool}: {expected:?}");
        for filling in Filling::ALL {
            assert_eq!(
                run(&tool, filling.fill(bare(&tool), &schema)),
                expected,
                "{tool} {filling:?}"
            );
        }
    }
}

#[test]
fn no_filler_changes_what_a_call_within_apply_changes_does() {
    let catalog = catalog();
    let batch = &catalog
        .iter()
        .find(|(tool, _)| tool == "apply_changes")
        .unwrap()
        .1;
    let others = [
        "list_", "get_", "search_", "show_", "apply_", "undo_", "import_",
    ];
    for (tool, schema) in catalog
        .iter()
        .filter(|(tool, _)| !others.iter().any(|verb| tool.starts_with(verb)))
    {
        let within =
            |arguments: Value| json!({"changes": [{"tool": tool, "arguments": arguments}]});
        let expected = run("apply_changes", within(bare(tool)));
        assert!(
            expected.result.is_ok() && !expected.writes.is_empty(),
            "{tool}: {expected:?}"
        );
        for filling in Filling::ALL {
            let filled = filling.fill(within(filling.fill(bare(tool), schema)), batch);
            assert_eq!(run("apply_changes", filled), expected, "{tool} {filling:?}");
        }
    }
}

#[test]
fn what_is_meant_still_counts_among_fillers() {
    // Among fillers these are said in another way, which the tests in `fillers` show.
    let said_otherwise = |with: &Value| {
        with.as_object()
            .unwrap()
            .values()
            .any(|value| *value == false)
    };
    for (tool, schema) in catalog() {
        let cases = paths(&schema)
            .into_iter()
            .filter_map(|argument| case(&tool, &argument));
        for Case { beside, with, .. } in cases.filter(|case| !said_otherwise(&case.with)) {
            let meant = merged(&merged(&bare(&tool), &beside), &with);
            assert_eq!(
                run(&tool, Filling::Least.fill(meant.clone(), &schema)),
                run(&tool, meant),
                "{tool} {with}"
            );
        }
    }
}
