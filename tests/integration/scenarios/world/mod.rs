//! What a scenario runs in: an account with two calendars of its own, assistants that use it, and
//! another client.

mod assistant;
mod calendar;
mod entries;
mod features;
mod in_memory;
mod login;
mod real;

pub use assistant::{Assistant, Reply, Route, answers, column, is_conflict, only, rows};
pub use calendar::{Calendar, Entry};
pub use entries::{event, file, invitation, journal, meeting, task, weekly};
pub use features::stores_journals;

use crate::program::Program;
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

type Variables = BTreeMap<String, String>;

/// An account as another client sees it. Calendars and entries go by their last path segment, not
/// encoded.
trait Account {
    /// Makes an empty calendar and returns its segment.
    fn add_calendar(&self, name: &str) -> String;
    fn path_of(&self, calendar: &str) -> String;
    fn put(&self, calendar: &str, name: &str, text: &str);
    fn get(&self, calendar: &str, name: &str) -> Option<String>;
    fn delete(&self, calendar: &str, name: &str);
    fn names(&self, calendar: &str) -> Vec<String>;
    /// Notes the UID of a meeting whose copies must be removed, if the account outlives the
    /// scenario.
    fn expect_copies_of(&self, _uid: String) {}
    /// Returns the settings for the address, the login and the history directory.
    fn variables(&self) -> Variables;
    fn launch(&self, variables: &Variables) -> Box<dyn Connection>;
    /// Returns the text of every entry and notice in March and April 2036, in any collection of an
    /// account on a real server.
    fn everything_in_spring(&self) -> Vec<String> {
        unreachable!("the in-memory server delivers nothing")
    }
}

/// The standard input and output of a running caldav-mcp.
trait Connection {
    fn send(&mut self, message: &Value);
    fn receive(&mut self) -> Value;
    fn wait(&mut self, time: Duration);
}

/// One user's account, on the real server under test or else in memory.
pub struct World {
    account: Rc<dyn Account>,
    email: String,
    pub work: Calendar,
    pub home: Calendar,
}

impl World {
    pub fn new() -> Self {
        Self::of("alice")
    }

    pub fn of(user: &str) -> Self {
        match features::real_server() {
            Some(_) => Self::on(Rc::new(real::RealAccount::of(user)), user),
            None => Self::in_memory(),
        }
    }

    pub fn in_memory() -> Self {
        Self::on(Rc::new(in_memory::InMemoryAccount::default()), "alice")
    }

    fn on(account: Rc<dyn Account>, user: &str) -> Self {
        let [work, home] =
            ["work", "home"].map(|name| Calendar::new(&account, &account.add_calendar(name)));
        Self {
            account,
            email: format!("{user}@example.test"),
            work,
            home,
        }
    }

    /// Returns a calendar that the server made itself.
    pub fn calendar(&self, segment: &str) -> Calendar {
        Calendar::new(&self.account, segment)
    }

    /// Notes that the server may deliver this meeting, or notices about it, outside the world's own
    /// calendars.
    pub fn expect_copies_of(&self, meeting: &Entry) {
        self.account.expect_copies_of(meeting.uid());
    }

    /// Returns a UID that no other scenario has.
    pub fn uid(&self, name: &str) -> String {
        let mut segments = self
            .work
            .id
            .rsplit('/')
            .filter(|segment| !segment.is_empty());
        format!("{}-{name}", segments.next().unwrap())
    }

    /// Counts the copies of a meeting, and the notices about it, in all of a real account. They are
    /// removed when the scenario ends.
    pub fn traces_of(&self, uid: &str) -> usize {
        self.account.expect_copies_of(uid.to_owned());
        let texts = self.account.everything_in_spring();
        texts.iter().filter(|text| text.contains(uid)).count()
    }

    /// Returns the program with the settings of a real account, to run a command.
    pub fn program(&self) -> Program {
        let variables = self.account.variables();
        let program = Program::new().with("CALDAV_TIMEZONE", "Europe/Berlin");
        variables
            .iter()
            .fold(program, |program, (name, value)| program.with(name, value))
    }

    pub fn assistant(&self) -> Assistant {
        self.assistant_with(Route::Dialog, &[])
    }

    /// Starts a new process, which sees this world's calendars alone. An empty value unsets a
    /// variable.
    pub fn assistant_with(&self, route: Route, settings: &[(&str, &str)]) -> Assistant {
        let calendars = format!("{},{}", self.work.id, self.home.id);
        let usual = [
            ("CALDAV_TIMEZONE", "Europe/Berlin"),
            ("CALDAV_USER_EMAIL", &self.email),
            ("CALDAV_CALENDARS", &calendars),
        ];
        let mut variables = self.account.variables();
        variables.extend(
            usual
                .iter()
                .chain(settings)
                .map(|&(name, value)| (name.to_owned(), value.to_owned())),
        );
        variables.retain(|_, value| !value.is_empty());
        Assistant::connect(self.account.launch(&variables), route)
    }

    pub fn variable(&self, name: &str) -> String {
        self.account.variables()[name].clone()
    }

    /// Returns the stored text of all entries, by calendar and name.
    pub fn stored(&self) -> [BTreeMap<String, String>; 2] {
        [self.work.stored(), self.home.stored()]
    }

    /// Runs `attempt`, and checks that it left every entry as it was.
    #[track_caller]
    pub fn unchanged_by<T>(&self, attempt: impl FnOnce() -> T) -> T {
        let before = self.stored();
        let outcome = attempt();
        assert_eq!(self.stored(), before, "something was written");
        outcome
    }

    /// Checks that a write is refused, writes nothing and says so. Returns the refusal.
    #[track_caller]
    pub fn refuses(&self, attempt: impl FnOnce() -> Reply) -> String {
        let text = self.unchanged_by(attempt).failure();
        assert!(text.contains("Nothing was changed"), "{text}");
        text
    }
}
