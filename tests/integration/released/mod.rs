//! What each release offered still works, and what it stored still opens.
//!
//! The fixtures came from the binary of that release, so they are never recorded again.

mod v0_1_0;
mod v0_2_0;

use crate::program::files_in;
use crate::support::{Disk, Session};
use caldav_mcp::sim::Dav;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(path)
}

/// Reads the JSON values that follow each other in a fixture.
fn values(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(fixture(path)).unwrap();
    serde_json::Deserializer::from_str(&text)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

/// Copies a directory of fixtures into memory.
fn disk_with(directory: &str) -> Disk {
    let read = |file: PathBuf| {
        (
            file.file_name().unwrap().to_str().unwrap().to_owned(),
            fs::read(&file).unwrap(),
        )
    };
    Disk {
        files: files_in(&fixture(directory))
            .into_iter()
            .map(read)
            .collect(),
        ..Disk::default()
    }
}

/// Stores `entries`, which maps each `CALENDAR/NAME` to the entry's text.
fn put_entries(dav: &mut Dav, entries: &Value) {
    for (path, text) in entries.as_object().unwrap() {
        let (calendar, name) = path.split_once('/').unwrap();
        dav.put(calendar, name, text.as_str().unwrap());
    }
}

/// The items of an array, or none for any other value.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Checks that `current` has every field of `released` with the same value, except for the fields
/// named in `free`.
fn assert_keeps(released: &Value, current: &Value, free: &[&str], path: &str) {
    match released {
        Value::Object(fields) => {
            for (name, value) in fields {
                if !free.contains(&name.as_str()) {
                    assert_keeps(value, &current[name], free, &format!("{path}/{name}"));
                }
            }
        }
        Value::Array(items) => {
            assert_eq!(
                current.as_array().map(Vec::len),
                Some(items.len()),
                "{path}"
            );
            for (index, item) in items.iter().enumerate() {
                assert_keeps(item, &current[index], free, path);
            }
        }
        _ => assert_eq!(released, current, "{path}"),
    }
}

/// For each cursor that a release gave, the one that today's program has given in its place.
type Cursors = std::collections::BTreeMap<String, Value>;

/// Makes a recorded call again. Its result must keep every recorded field that is not named in
/// `free`. An old cursor must be refused with advice, and today's must then lead to the same page.
fn assert_same_result(session: &mut Session, call: &Value, free: &[&str], cursors: &mut Cursors) {
    let (tool, mut arguments) = (call["tool"].as_str().unwrap(), call["arguments"].clone());
    let label = format!("{tool} {arguments}");
    if let Some(old) = call["arguments"]["after"].as_str() {
        let refusal = session.call(tool, arguments.clone()).unwrap_err();
        assert!(refusal.contains("list again"), "{refusal}");
        arguments["after"] = cursors[old].clone();
    }
    let mut result = session.call(tool, arguments).expect(&label);
    let calendars = session.call("list_calendars", json!({})).unwrap();
    replace_short_names(&mut result, list(&calendars["calendars"]));
    if let Some(old) = call["result"]["truncated"]["next_cursor"].as_str() {
        cursors.insert(old.to_owned(), result["truncated"]["next_cursor"].clone());
    }
    let free = [free, &["next_cursor"]].concat();
    assert_keeps(&call["result"], &result, &free, &label);
}

/// Puts a calendar's id wherever a row has its short name, since the releases gave the id there.
fn replace_short_names(value: &mut Value, calendars: &[Value]) {
    if let Some(name) = value.get_mut("calendar")
        && let Some(calendar) = calendars.iter().find(|one| one["short_name"] == *name)
    {
        *name = calendar["id"].clone();
    }
    let inner: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    for value in inner {
        replace_short_names(value, calendars);
    }
}

/// Describes each event, task and journal entry of March and April 2019, where all the fixtures
/// lie, in one line.
fn rows(session: &mut Session) -> Vec<String> {
    let home_set = session.dav.calendar_path("work").replace("work/", "");
    let row = |entry: &Value| {
        let texts =
            ["when", "summary", "description", "calendar"].map(|field| entry[field].as_str());
        texts
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(&home_set, "")
    };
    let mut rows = Vec::new();
    for kind in ["events", "tasks", "journals"] {
        let arguments = json!({"from": "2019-03-01", "to": "2019-05-01", "view": "full"});
        rows.extend(
            list(&session.call(&format!("list_{kind}"), arguments).unwrap()[kind])
                .iter()
                .map(row),
        );
    }
    rows
}

/// The [`rows`] that went and those that came between two listings.
#[derive(Debug)]
struct Difference {
    gone: Vec<String>,
    new: Vec<String>,
}

impl Difference {
    fn between(before: &[String], after: &[String]) -> Self {
        let only_in = |one: &[String], other: &[String]| {
            one.iter()
                .filter(|row| !other.contains(row))
                .cloned()
                .collect()
        };
        Self {
            gone: only_in(before, after),
            new: only_in(after, before),
        }
    }
}

/// Undoes a change, and gives what that did to the [`rows`].
fn undo(session: &mut Session, change_id: &Value) -> Difference {
    let before = rows(session);
    session
        .call("undo_change", json!({"change_id": change_id}))
        .unwrap();
    Difference::between(&before, &rows(session))
}
