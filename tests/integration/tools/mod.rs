//! The tools through the engine alone, on a virtual clock.

mod arguments;
mod catalog;
mod faults;
mod last_change;
mod listings;
mod lost_replies;
mod other_people;
mod quirks;
mod reference;
mod surprises;

use crate::support::Session;
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{ConfigError, Timestamp};
use serde_json::{Value, json};

/// Friday 2027-01-01 12:00 in Berlin.
const NOW: Timestamp = Timestamp(1_798_801_200_000);

fn try_session(variables: &[(&str, &str)]) -> Result<Session, ConfigError> {
    Session::new(&[variables, &[("CALDAV_TIMEZONE", "Europe/Berlin")]].concat(), Dav::new(Profile::default()), NOW)
}

fn session() -> Session {
    try_session(&[]).unwrap()
}

fn tools(variables: &[(&str, &str)]) -> Vec<Value> {
    try_session(variables).unwrap().request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
}

/// Stores an event in `work`, and returns its id.
fn put_event(session: &mut Session, name: &str, lines: &str) -> String {
    let entry = format!("BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nUID:{name}\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n");
    session.dav.put("work", name, entry.replace('\n', "\r\n"));
    session.dav.id("e1", "work", name)
}
