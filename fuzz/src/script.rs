//! What the scripts for the whole engine share, on stdio and over HTTP.

use crate::support::Session;
use crate::{check_output, check_requests};
use caldav_mcp::{Failure, Input, Response};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

pub fn steps(script: &[u8]) -> impl Iterator<Item = &[u8]> {
    const MAX_STEPS: usize = 24;
    script.split(|&byte| byte == b'\n').take(MAX_STEPS)
}

/// What the next requests to the CalDAV server get, after it has acted on them.
pub struct Faults(Rc<RefCell<VecDeque<Result<Response, Failure>>>>);

impl Faults {
    pub fn of(session: &mut Session) -> Self {
        let faults = Self(Rc::default());
        let queued = Rc::clone(&faults.0);
        session.round_trip = 100;
        session.intercept(move |dav, request| {
            let honest = dav.respond(request);
            queued.borrow_mut().pop_front().unwrap_or(Ok(honest))
        });
        faults
    }

    /// Whether the step is `!status CODE`, `!body TEXT` or `!lost`.
    pub fn take(&self, word: &str, rest: &str) -> bool {
        let fault = match word {
            "!status" => Ok(Response::new(rest.parse().unwrap_or(500))),
            "!body" => Ok(Response::new(207).with_body(rest)),
            "!lost" => Err(Failure::Interrupted),
            _ => return false,
        };
        self.0.borrow_mut().push_back(fault);
        true
    }
}

/// With an id for each `$event`, `$task` and `$journal`.
pub fn with_ids(session: &Session, text: &str) -> String {
    let id = |tag, name| session.dav.id(tag, "work", name);
    (text.replace("$event", &id("e1", "meeting.ics")))
        .replace("$task", &id("t1", "task.ics"))
        .replace("$journal", &id("j1", "journal.ics"))
}

/// What a client sent, or `null`.
pub fn parsed(bytes: &[u8]) -> Value {
    serde_json::from_slice(
        bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(bytes)
            .trim_ascii(),
    )
    .unwrap_or_default()
}

/// Those of a batch, or the one.
pub fn messages(sent: &Value) -> &[Value] {
    sent.as_array()
        .map_or(std::slice::from_ref(sent), Vec::as_slice)
}

pub fn check_message(message: &Value) {
    check_output(&message.to_string());
    let kinds = ["method", "result", "error"]
        .into_iter()
        .filter(|&key| message.get(key).is_some());
    assert!(
        message["jsonrpc"] == "2.0" && kinds.count() == 1,
        "{message}"
    );
}

/// Stops the engine, and gives its last lines.
pub fn stop(session: &mut Session) -> Vec<String> {
    session.feed(Input::Closed);
    let lines = session.advance(60_000);
    assert!(session.has_exited);
    assert!(session.most_in_flight <= 6);
    check_requests(session);
    lines
}
