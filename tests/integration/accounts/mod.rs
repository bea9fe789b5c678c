//! Several accounts in one engine. Their servers have the same origin and the same paths.

mod naming;
mod outages;
mod separate;
mod shared;
mod simulation;
mod together;

use crate::support::Session;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::sim::Dav;
use caldav_mcp::{Config, Failure, Request, Response, Timestamp};
use serde_json::{Value, json};
use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The time of every test is Friday 2027-01-01 11:00 UTC.
const NOW: Timestamp = Timestamp(1_798_801_200_000);
/// The names of the two accounts.
const NAMES: [&str; 2] = ["one", "two"];
/// The settings that both accounts share.
const SETTINGS: [(&str, &str); 2] = [
    ("CALDAV_EXTRA_TOOLS", "true"),
    ("CALDAV_HISTORY_DIR", "history"),
];

type Variables<'a> = &'a [(&'a str, &'a str)];
/// What comes of one request.
type Outcome = Result<Response, Failure>;

/// Turns a list of variables into the function that `Config` reads them with.
fn lookup(variables: Variables) -> impl Fn(&str) -> Option<String> {
    |name| {
        variables
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| (*value).to_owned())
    }
}

/// Adds an account with that name and with its `own` settings.
fn with_account(config: Config, name: &str, own: Variables) -> Config {
    let login = [
        ("CALDAV_URL", Dav::default().profile.url),
        ("CALDAV_USERNAME", "alice"),
        ("CALDAV_PASSWORD", "x"),
    ];
    config
        .with_account(name, lookup(&[own, &login].concat()))
        .unwrap()
}

/// Makes the settings of both accounts, where `own` are those of `one` and of `two`.
fn config(own: [Variables; 2]) -> Config {
    let common = Config::from_variables(lookup(&SETTINGS)).unwrap();
    NAMES
        .into_iter()
        .zip(own)
        .fold(common, |config, (name, own)| {
            with_account(config, name, own)
        })
}

/// Writes the iCalendar text of an entry of a kind such as `VEVENT`.
fn entry(kind: &str, uid: &str, lines: &str) -> String {
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:{kind}\nUID:{uid}\n{lines}\nEND:{kind}\nEND:VCALENDAR\n")
        .replace('\n', "\r\n")
}

/// Makes an account's server. On Monday its calendar `work` has the event `a` (at 9 in `one`, at 11
/// in `two`), the task `t` and the journal entry `j`. Each has the account's name for a title.
fn server_of(account: &str) -> Dav {
    let (mut dav, hour) = (Dav::default(), if account == "one" { "09" } else { "11" });
    for (kind, name, lines) in [
        (
            "VEVENT",
            "a",
            format!("DTSTART:20270104T{hour}0000Z\nDURATION:PT1H"),
        ),
        ("VTODO", "t", "DUE;VALUE=DATE:20270104".to_owned()),
        ("VJOURNAL", "j", "DTSTART;VALUE=DATE:20270104".to_owned()),
    ] {
        dav.put(
            "work",
            name,
            entry(kind, name, &format!("SUMMARY:{account}\n{lines}")),
        );
    }
    dav
}

fn calendar_id(account: &str, calendar: &str) -> String {
    format!("{account}:{}", Dav::default().calendar_path(calendar))
}

fn event_id(account: &str, calendar: &str, name: &str) -> String {
    let [calendar, name] =
        [&calendar_id(account, calendar), name].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    format!("e1.{calendar}.{name}")
}

/// Adds a window of Monday 2027-01-04 to the arguments.
fn monday(mut arguments: Value) -> Value {
    (arguments["from"], arguments["to"]) = (json!("2027-01-04"), json!("2027-01-05"));
    arguments
}

/// Gives the text in that field of each item of a list.
fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_says(text: impl ToString, words: &str) {
    assert!(
        text.to_string().contains(words),
        "{words:?} is not in {}",
        text.to_string()
    );
}

/// A session with two accounts, and the server of each.
struct Pair {
    session: Session,
    servers: Rc<RefCell<BTreeMap<&'static str, Dav>>>,
}

impl Pair {
    fn new() -> Self {
        Self::with([&[], &[]])
    }

    fn with(own: [Variables; 2]) -> Self {
        let servers = Rc::new(RefCell::new(
            NAMES
                .into_iter()
                .map(|name| (name, server_of(name)))
                .collect(),
        ));
        let mut pair = Self {
            session: Session::new(&SETTINGS, Dav::default(), NOW).unwrap(),
            servers,
        };
        pair.session.restart_as(config(own)).unwrap();
        pair.route(|dav, request| Ok(dav.respond(request)));
        pair
    }

    /// Has `network` answer every request. It is given the server of the request's account, which
    /// for the account without a name is that of `one`.
    fn route(&mut self, mut network: impl FnMut(&mut Dav, &Request) -> Outcome + 'static) {
        let servers = Rc::clone(&self.servers);
        self.session.intercept(move |_, request| {
            network(
                servers
                    .borrow_mut()
                    .get_mut(request.account.name().unwrap_or("one"))
                    .unwrap(),
                request,
            )
        });
    }

    /// Makes that account's server unreachable.
    fn cut_off(&mut self, account: &'static str) {
        self.route(
            move |dav, request| match request.account.name() == Some(account) {
                true => Err(Failure::Unreachable),
                false => Ok(dav.respond(request)),
            },
        );
    }

    fn server(&self, account: &str) -> RefMut<'_, Dav> {
        RefMut::map(self.servers.borrow_mut(), |servers| {
            servers.get_mut(account).unwrap()
        })
    }

    /// Gives the place and the text of each of an account's entries.
    fn contents(&self, account: &str) -> Vec<String> {
        let describe = |(calendar, name, bytes)| {
            format!("{calendar}/{name} {}", String::from_utf8_lossy(bytes))
        };
        self.server(account).entries().map(describe).collect()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.session.call(tool, arguments).unwrap()
    }

    /// Makes a call that must fail, and gives its error.
    #[track_caller]
    fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        self.session.call(tool, arguments).unwrap_err()
    }
}
