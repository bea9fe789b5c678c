//! Calendars and entries, as another client reads and writes them.

use super::{Account, entries};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Calendar {
    account: Rc<dyn Account>,
    segment: String,
    /// Its path, by which the tools know it.
    pub id: String,
}

pub struct Entry {
    calendar: Calendar,
    name: String,
    /// The id by which the tools know it.
    pub id: String,
}

fn base64(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(text)
}

impl Calendar {
    pub(super) fn new(account: &Rc<dyn Account>, segment: &str) -> Self {
        Self {
            account: Rc::clone(account),
            segment: segment.to_owned(),
            id: account.path_of(segment),
        }
    }

    /// Stores those components as one entry.
    pub fn put(&self, name: &str, components: &str) -> Entry {
        let kinds = [
            ("BEGIN:VEVENT", "e1"),
            ("BEGIN:VTODO", "t1"),
            ("BEGIN:VJOURNAL", "j1"),
        ];
        let (_, tag) = kinds
            .into_iter()
            .find(|(begin, _)| components.starts_with(begin))
            .unwrap();
        let id = format!("{tag}.{}.{}", base64(&self.id), base64(name));
        let entry = Entry {
            calendar: self.clone(),
            name: name.to_owned(),
            id,
        };
        entry.replace(components);
        entry
    }

    /// Stores a whole file, as [`Self::stored`] gave it.
    pub fn restore(&self, name: &str, text: &str) {
        self.account.put(&self.segment, name, text);
    }

    pub fn remove(&self, name: &str) {
        self.account.delete(&self.segment, name);
    }

    pub fn stored(&self) -> BTreeMap<String, String> {
        let with_text = |name: String| {
            self.account
                .get(&self.segment, &name)
                .map(|text| (name, text))
        };
        self.account
            .names(&self.segment)
            .into_iter()
            .map(|name| with_text(name).unwrap())
            .collect()
    }

    /// Returns what every entry says, whatever its name, the order of its lines and its stamps.
    pub fn content(&self) -> Vec<Vec<String>> {
        let mut entries: Vec<_> = self.stored().values().map(|text| content(text)).collect();
        entries.sort();
        entries
    }
}

impl Entry {
    /// Returns a UID that includes the calendar, since Cyrus refuses one that another calendar has.
    pub fn uid(&self) -> String {
        format!("{}-{}", self.calendar.segment, base64(&self.name))
    }

    pub fn replace(&self, components: &str) {
        self.calendar
            .restore(&self.name, &entries::file(components, &self.uid()));
    }

    pub fn delete(&self) {
        self.calendar.remove(&self.name);
    }

    pub fn text(&self) -> Option<String> {
        self.calendar
            .account
            .get(&self.calendar.segment, &self.name)
    }

    /// Returns its lines, unfolded and sorted, without the stamps. Four of the servers reorder what
    /// they store.
    pub fn content(&self) -> Vec<String> {
        content(&self.text().expect("the entry is gone"))
    }

    /// Returns the lines that have gone since `before` was its content, and those that have come.
    /// The lines in which an attendee's copy keeps the organiser's values do not count.
    pub fn changes_since(&self, before: &[String]) -> [Vec<String>; 2] {
        let mut now = self.content();
        now.retain(|line| !line.starts_with("X-CALDAV-MCP-ORIGINAL"));
        [without(before, &now), without(&now, before)]
    }

    /// Returns the id of the occurrence whose slot is a Berlin time such as `20360324T0900`.
    pub fn occurrence(&self, slot: &str) -> String {
        format!(
            "{}.{}",
            self.id,
            base64(&format!("TZID=Europe/Berlin:{slot}00"))
        )
    }
}

fn without(lines: &[String], others: &[String]) -> Vec<String> {
    let mut rest = lines.to_vec();
    for other in others {
        if let Some(index) = rest.iter().position(|line| line == other) {
            rest.remove(index);
        }
    }
    rest
}

/// Sorts a line's parameters and drops RSVP, because SOGo reorders them, and sets and removes RSVP
/// by itself.
fn respelled(line: &str) -> String {
    let (head, value) = line.split_once(':').unwrap();
    let mut parts: Vec<_> = head
        .split(';')
        .filter(|part| *part != "RSVP=TRUE")
        .collect();
    parts[1..].sort_unstable();
    format!("{}:{value}", parts.join(";"))
}

fn content(text: &str) -> Vec<String> {
    let is_stamp = |line: &str| {
        ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    let unfolded = text.replace("\r\n", "\n").replace("\n ", "");
    let mut lines: Vec<_> = unfolded
        .lines()
        .filter(|line| !line.is_empty() && !is_stamp(line))
        .map(respelled)
        .collect();
    lines.sort();
    lines
}
