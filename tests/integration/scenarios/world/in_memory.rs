//! The engine and the in-memory server, on a virtual clock.

use super::{Account, Connection, Variables};
use crate::support::{Disk, Session};
use caldav_mcp::sim::{CalendarProperties, Dav};
use caldav_mcp::{Input, Timestamp};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::swap;
use std::rc::Rc;
use std::time::Duration;

const FIRST_OF_JANUARY_2030: Timestamp = Timestamp(1_893_456_000_000);

/// What outlives a process, and is shared by those that run at once.
#[derive(Default)]
struct Shared {
    dav: Dav,
    disk: Disk,
    launches: u8,
}

#[derive(Default)]
pub struct InMemoryAccount(Rc<RefCell<Shared>>);

impl Account for InMemoryAccount {
    fn add_calendar(&self, name: &str) -> String {
        self.0
            .borrow_mut()
            .dav
            .add_calendar(name, CalendarProperties::named(name));
        name.to_owned()
    }

    fn path_of(&self, calendar: &str) -> String {
        self.0.borrow().dav.calendar_path(calendar)
    }

    fn put(&self, calendar: &str, name: &str, text: &str) {
        self.0.borrow_mut().dav.put(calendar, name, text);
    }

    fn get(&self, calendar: &str, name: &str) -> Option<String> {
        self.0.borrow().dav.text(calendar, name).map(String::from)
    }

    fn delete(&self, calendar: &str, name: &str) {
        self.0.borrow_mut().dav.remove(calendar, name).unwrap();
    }

    fn names(&self, calendar: &str) -> Vec<String> {
        self.0.borrow().dav.list(calendar)
    }

    fn variables(&self) -> Variables {
        let variables = [
            ("CALDAV_URL", self.0.borrow().dav.profile.url),
            ("CALDAV_HISTORY_DIR", "history"),
        ];
        variables
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into()
    }

    fn launch(&self, variables: &Variables) -> Box<dyn Connection> {
        let variables: Vec<_> = variables
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .collect();
        let mut shared = self.0.borrow_mut();
        let now = shared.dav.now.max(FIRST_OF_JANUARY_2030);
        let mut session = Session::new(&variables, shared.dav.clone(), now).unwrap();
        // Each restart gives another seed, so that no two processes draw the same ids.
        for _ in 0..shared.launches {
            session.restart().unwrap();
        }
        shared.launches += 1;
        Box::new(Process {
            session,
            shared: Rc::clone(&self.0),
            lines: VecDeque::new(),
        })
    }
}

struct Process {
    session: Session,
    shared: Rc<RefCell<Shared>>,
    lines: VecDeque<String>,
}

impl Process {
    /// Lends the account and the history directory to this process.
    fn run<T>(&mut self, step: impl FnOnce(&mut Session) -> T) -> T {
        let mut shared = self.shared.borrow_mut();
        let mut exchange = |session: &mut Session| {
            swap(&mut session.dav, &mut shared.dav);
            swap(&mut session.disk, &mut shared.disk);
        };
        exchange(&mut self.session);
        let outcome = step(&mut self.session);
        exchange(&mut self.session);
        outcome
    }
}

impl Connection for Process {
    fn send(&mut self, message: &Value) {
        self.run(|session| session.feed(Input::Line(message.to_string().into_bytes())));
    }

    fn receive(&mut self) -> Value {
        self.wait(Duration::from_millis(1));
        serde_json::from_str(&self.lines.pop_front().expect("the engine did not answer")).unwrap()
    }

    fn wait(&mut self, time: Duration) {
        let lines = self.run(|session| session.advance(time.as_millis().try_into().unwrap()));
        self.lines.extend(lines);
    }
}
