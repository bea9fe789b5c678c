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
        Self { account: Rc::clone(account), segment: segment.to_owned(), id: account.path_of(segment) }
    }

    pub fn put(&self, name: &str, components: &str) -> Entry {
        let kinds = [("BEGIN:VEVENT", "e1"), ("BEGIN:VTODO", "t1"), ("BEGIN:VJOURNAL", "j1")];
        let (_, tag) = kinds.into_iter().find(|(begin, _)| components.starts_with(begin)).unwrap();
        let id = format!("{tag}.{}.{}", base64(&self.id), base64(name));
        let entry = Entry { calendar: self.clone(), name: name.to_owned(), id };
        entry.replace(components);
        entry
    }

    pub fn stored(&self) -> BTreeMap<String, String> {
        let with_text = |name: String| self.account.get(&self.segment, &name).map(|text| (name, text));
        self.account.names(&self.segment).into_iter().map(|name| with_text(name).unwrap()).collect()
    }

    /// What every entry says, whatever its name, the order of its lines and its stamps.
    pub fn content(&self) -> Vec<Vec<String>> {
        let mut entries: Vec<_> = self.stored().values().map(|text| content(text)).collect();
        entries.sort();
        entries
    }
}

impl Entry {
    pub fn replace(&self, components: &str) {
        let Calendar { account, segment, .. } = &self.calendar;
        // Cyrus refuses a UID that another calendar has.
        let uid = format!("{segment}-{}", base64(&self.name));
        account.put(segment, &self.name, &entries::file(components, &uid));
    }

    pub fn delete(&self) {
        self.calendar.account.delete(&self.calendar.segment, &self.name);
    }

    pub fn text(&self) -> Option<String> {
        self.calendar.account.get(&self.calendar.segment, &self.name)
    }

    /// Its lines, unfolded and sorted, without the stamps. Four of the servers reorder what they store.
    pub fn content(&self) -> Vec<String> {
        content(&self.text().expect("the entry is gone"))
    }

    /// The lines that have gone since `before` was its content, and those that have come.
    pub fn changes_since(&self, before: &[String]) -> [Vec<String>; 2] {
        let now = self.content();
        [without(before, &now), without(&now, before)]
    }

    /// The id of the occurrence whose slot is a Berlin time such as `20360324T0900`.
    pub fn occurrence(&self, slot: &str) -> String {
        format!("{}.{}", self.id, base64(&format!("TZID=Europe/Berlin:{slot}00")))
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

fn content(text: &str) -> Vec<String> {
    let is_stamp = |line: &str| ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"].iter().any(|name| line.starts_with(name));
    let unfolded = text.replace("\r\n", "\n").replace("\n ", "");
    let mut lines: Vec<_> = unfolded.lines().filter(|line| !is_stamp(line)).map(String::from).collect();
    lines.sort();
    lines
}
