//! The tools through the engine alone, on a virtual clock.

mod ambiguous_calls;
mod arguments;
mod batches;
mod catalog;
mod every_argument;
mod everyday_writes;
mod faults;
mod fillers;
mod finding;
mod fitting;
mod freshness;
mod importing;
mod last_change;
mod listings;
mod logins;
mod losses;
mod lost_replies;
mod nextcloud;
mod other_people;
mod questions;
mod quirks;
mod reference;
mod refs;
mod repeated_writes;
mod scheduling_quirks;
mod short_rows;
mod totals;
mod undoing;
mod write_options;

use crate::support::Session;
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{ConfigError, Request, Timestamp};
use serde_json::{Value, json};

/// The time of every test is Friday 2027-01-01 12:00 in Berlin.
const NOW: Timestamp = Timestamp(1_798_801_200_000);

/// Starts a session with these settings on an empty account, for a user in Berlin.
fn try_session(variables: &[(&str, &str)]) -> Result<Session, ConfigError> {
    Session::new(
        &[variables, &[("CALDAV_TIMEZONE", "Europe/Berlin")]].concat(),
        Dav::new(Profile::default()),
        NOW,
    )
}

fn session() -> Session {
    try_session(&[]).unwrap()
}

/// Starts a session on that kind of server, in UTC, with the history and the extra tools.
fn session_on(profile: Profile) -> Session {
    let variables = [
        ("CALDAV_TIMEZONE", "UTC"),
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_EXTRA_TOOLS", "true"),
    ];
    Session::new(&variables, Dav::new(profile), NOW).unwrap()
}

/// Lists the events of January and February 2027.
fn events(session: &mut Session) -> Vec<Value> {
    rows(
        &session
            .call(
                "list_events",
                json!({"from": "2027-01-01", "to": "2027-03-01"}),
            )
            .unwrap(),
    )
}

/// Undoes the session's latest change.
fn undo(session: &mut Session) -> Result<Value, String> {
    session.call("undo_change", json!({}))
}

/// Gives the body of a request, with its folded lines joined.
fn sent(request: &Request) -> String {
    String::from_utf8_lossy(&request.body).replace("\r\n ", "")
}

/// Lists the tools that exist under these settings.
fn tools(variables: &[(&str, &str)]) -> Vec<Value> {
    try_session(variables)
        .unwrap()
        .request("tools/list", json!({}))["result"]["tools"]
        .as_array()
        .unwrap()
        .clone()
}

/// Stores an event in `work`, and returns its id.
fn put_event(session: &mut Session, name: &str, lines: &str) -> String {
    put(session, "VEVENT", name, lines)
}

/// Stores an entry of a kind such as `VTODO` in `work`, and returns its id. `name` is also its UID.
fn put(session: &mut Session, kind: &str, name: &str, lines: &str) -> String {
    let entry = format!(
        "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:{kind}\nUID:{name}\n{lines}\nEND:{kind}\nEND:VCALENDAR\n"
    );
    session.dav.put("work", name, entry.replace('\n', "\r\n"));
    session
        .dav
        .id(&format!("{}1", kind[1..2].to_lowercase()), "work", name)
}

/// Gives the rows of an agenda, or the entries of a full listing, of any kind.
fn rows(page: &Value) -> Vec<Value> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let by_day = list(&page["days"])
        .into_iter()
        .flat_map(|day| list(&day["events"]));
    by_day
        .chain(
            ["rows", "events", "tasks", "journals"]
                .into_iter()
                .flat_map(|name| list(&page[name])),
        )
        .collect()
}

fn summaries(page: &Value) -> Vec<String> {
    rows(page)
        .iter()
        .map(|row| row["summary"].as_str().unwrap().to_owned())
        .collect()
}

/// Gives a result's notes as one text.
fn notes(result: &Value) -> String {
    result["notes"].to_string()
}

/// Reads every page of a listing. The later calls give only the cursor and the limit.
fn pages(session: &mut Session, tool: &str, arguments: Value) -> Vec<Value> {
    let limit = arguments["limit"].clone();
    let mut pages = vec![session.call(tool, arguments).unwrap()];
    while let Some(cursor) = pages[pages.len() - 1]["truncated"]
        .get("next_cursor")
        .cloned()
    {
        pages.push(
            session
                .call(tool, json!({"after": cursor, "limit": limit}))
                .unwrap(),
        );
    }
    pages
}
