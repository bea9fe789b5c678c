//! A fixture that runs the tools on one stored entry, on Friday 2026-12-25 at noon UTC.

use super::entries::{BERLIN, instant, read, spans, starts};
use crate::support::Session;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::Timestamp;
use caldav_mcp::calendar::Kind;
use caldav_mcp::sim::Dav;
use serde_json::{Value, json};

pub const NOW: &str = "2026-12-25T12:00";
/// [`NOW`] as an edit writes it into DTSTAMP.
pub const STAMP: &str = "20261225T120000Z";

pub fn session(viewer: &str) -> Session {
    Session::new(
        &[("CALDAV_TIMEZONE", viewer)],
        Dav::default(),
        Timestamp(instant(NOW).0 * 1000),
    )
    .unwrap()
}

/// Gives one field of each item in a list.
pub fn column<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).and_then(Value::as_str).unwrap_or(""))
        .collect()
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    assert!(
        text.to_string().contains(words),
        "no {words:?} in {}",
        text.to_string()
    );
}

/// Pass this in place of a slot to name the entry as a whole.
pub const SERIES: &str = "";

/// An account whose calendar `work` holds exactly one entry.
pub struct OneEntry {
    pub session: Session,
}

impl OneEntry {
    /// Stores an entry, for a viewer in Berlin.
    pub fn with(ics: &str) -> Self {
        Self::seen_from(BERLIN, ics)
    }

    /// Stores an entry, for a viewer in that zone.
    pub fn seen_from(viewer: &str, ics: &str) -> Self {
        let mut session = session(viewer);
        session.dav.put("work", "one.ics", ics);
        Self { session }
    }

    /// Creates an event, task or journal through its tool. If that is refused, it checks that
    /// nothing was written and gives the refusal.
    pub fn create(noun: &str, mut arguments: Value) -> Result<Self, String> {
        let mut session = session(BERLIN);
        (arguments["calendar_id"], arguments["summary"]) = (json!("work"), json!("New"));
        let outcome = session.call(&format!("create_{noun}"), arguments);
        assert_eq!(session.writes().len(), usize::from(outcome.is_ok()));
        outcome.map(|_| Self { session })
    }

    fn name(&self) -> String {
        self.session.dav.list("work").remove(0)
    }

    /// The entry's text as it now is on the server.
    pub fn stored(&self) -> String {
        self.session
            .dav
            .text("work", &self.name())
            .unwrap()
            .to_owned()
    }

    /// The id of the occurrence at a slot, such as `20270104T080000Z` or `VALUE=DATE:20270104`.
    pub fn id(&self, slot: &str) -> String {
        let tag = match read(self.stored()).schedule.kind {
            Kind::Event => "e1",
            Kind::Task => "t1",
            Kind::Journal => "j1",
        };
        let series = self.session.dav.id(tag, "work", &self.name());
        if slot == SERIES {
            series
        } else {
            format!("{series}.{}", BASE64_URL_SAFE_NO_PAD.encode(slot))
        }
    }

    fn attempt(&mut self, tool: &str, slot: &str, mut arguments: Value) -> Result<Value, String> {
        arguments["id"] = json!(self.id(slot));
        self.session.call(tool, arguments)
    }

    /// Calls a tool on the occurrence at a slot, and expects it to succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, slot: &str, arguments: Value) -> Value {
        self.attempt(tool, slot, arguments).unwrap()
    }

    /// Makes a call that must succeed without a write.
    #[track_caller]
    pub fn changes_nothing(&mut self, tool: &str, slot: &str, arguments: Value) -> Value {
        let writes = self.session.writes().len();
        let result = self.call(tool, slot, arguments);
        assert_eq!(self.session.writes().len(), writes, "{}", self.stored());
        result
    }

    /// Makes a call that must fail without a write, and gives its error.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, slot: &str, arguments: Value) -> String {
        let writes = self.session.writes().len();
        let refusal = self.attempt(tool, slot, arguments).unwrap_err();
        assert_eq!(self.session.writes().len(), writes);
        refusal
    }

    #[track_caller]
    pub fn list(&mut self, noun: &str, from: &str, to: &str) -> Value {
        self.session
            .call(&format!("list_{noun}"), json!({"from": from, "to": to}))
            .unwrap()
    }

    pub fn starts(&self) -> String {
        starts(self.stored())
    }

    pub fn spans(&self) -> String {
        spans(self.stored())
    }

    /// Gives what follows the name in each line of that name, in the master and the overrides.
    pub fn values(&self, name: &str) -> Vec<String> {
        let text = self.stored().replace("\r\n ", "");
        let mut in_zone = false;
        let lines = text.lines().filter(|line| {
            in_zone ^= line.ends_with(":VTIMEZONE");
            !in_zone
        });
        lines
            .filter_map(|line| line.strip_prefix(name)?.strip_prefix([':', ';']))
            .map(str::to_owned)
            .collect()
    }

    /// The last question that the user was asked.
    pub fn question(&self) -> &str {
        self.session.questions.last().unwrap()
    }
}
