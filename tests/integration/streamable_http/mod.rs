//! `serve --http`: its rules in the engine alone, and its guards in the built binary.

mod connections;
mod guards;
mod lifetimes;
mod rules;
mod sessions;
pub mod socket;

use crate::loopback::account_with;
use crate::support::{Call, HttpReply, RemoteClient, Session};
use caldav_mcp::Timestamp;
use serde_json::{Value, json};

/// Makes an engine with history, and the call that deletes its one event.
pub fn engine() -> (Session, Call) {
    let (dav, id) = account_with("Lunch");
    let session = Session::new(
        &[("CALDAV_HISTORY_DIR", "history")],
        dav,
        Timestamp(1_798_801_200_000),
    )
    .unwrap();
    (session, Call::new("delete_event", json!({"id": id})))
}

/// Posts a message, and gives as much of the response as has come after a second.
fn exchange(session: &mut Session, client: &RemoteClient, message: &Value) -> HttpReply {
    let stream = session.post(client, message);
    session.advance(1_000);
    session.streams[stream].clone()
}

/// Starts a call, and runs until its write is on the way.
fn begin_write(session: &mut Session, client: &RemoteClient, id: u64) -> usize {
    session.round_trip = 100;
    let stream = session.post(client, &creation().request(client.route, id));
    while session.writes().is_empty() {
        session.advance(100);
    }
    stream
}

pub fn ping() -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": "ping"})
}

fn cancellation(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

pub fn listing() -> Call {
    Call::new(
        "list_events",
        json!({"from": "2027-01-04", "to": "2027-01-05"}),
    )
}

pub fn creation() -> Call {
    Call::new(
        "create_event",
        json!({"calendar_id": "work", "summary": "Tea", "start": "2027-01-04T16:00"}),
    )
}
