//! Accounts that are feeds: in the engine on a virtual clock, and through the binary.

mod contents;
mod copies;
mod corpus;
mod fetching;
mod login;
mod settings;

use crate::support::Session;
use caldav_mcp::sim::Dav;
use caldav_mcp::{Config, Failure, Input, Request, Response, Timestamp};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

/// Monday 2027-01-04, 00:00 UTC.
const NOW: Timestamp = Timestamp(1_799_020_800_000);
const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
/// The id of the calendar of the feed that the tests call `school`.
const FEED: &str = "school:/feed/";
/// The secret part of the links.
const KEY: &str = "k3y5e7c9a1b2d4f6";
const LIST: &str = "school=https://feeds.example.test/k3y5e7c9a1b2d4f6.ics";

/// A whole file with these lines in it.
fn calendar(lines: &str) -> String {
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{lines}END:VCALENDAR\n")
        .replace('\n', "\r\n")
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\n{lines}\nEND:VEVENT\n")
}

/// An event of one hour on 2027-01-05, whose UID is its title.
fn lesson(title: &str, hour: u32) -> String {
    event(&format!(
        "UID:{title}\nSUMMARY:{title}\nDTSTART:20270105T{hour:02}0000Z\nDURATION:PT1H"
    ))
}

/// A reply with a whole file of these lines.
fn published(lines: &str) -> Response {
    Response::new(200).with_body(calendar(lines))
}

/// The arguments for the day of the lessons.
fn that_day() -> Value {
    json!({"from": "2027-01-05", "to": "2027-01-05"})
}

/// The arguments for free hours from 8 to 12 on that day.
fn that_morning() -> Value {
    json!({"from": "2027-01-05T08:00Z", "to": "2027-01-05T12:00Z", "min_minutes": 60})
}

/// One field of each item in a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item[field].as_str().unwrap()).collect()
}

fn titles(listing: &Value) -> Vec<&str> {
    column(&listing["events"], "summary")
}

fn notes(result: &Value) -> String {
    let notes = result["notes"].as_array().into_iter().flatten();
    notes
        .map(|note| note.as_str().unwrap().to_owned() + "\n")
        .collect()
}

fn is_for_a_feed(request: &Request) -> bool {
    request.url.starts_with("feed://")
}

/// The engine with a cache on disk and the feed `school`, whose server gives the `reply`.
struct Subscriber {
    session: Session,
    reply: Rc<RefCell<Result<Response, Failure>>>,
}

impl Subscriber {
    /// It also has a CalDAV account, with an event from 8 to 9 on the day of the lessons.
    fn new(reply: Response) -> Self {
        let mut dav = Dav::default();
        dav.put("work", "own.ics", calendar(&lesson("Own", 8)));
        let config = dav.config(&[("CALDAV_FEEDS", LIST), ("CALDAV_EXTRA_TOOLS", "true")]);
        Self::start(dav, config.unwrap(), reply)
    }

    fn without_caldav(reply: Response) -> Self {
        let config = Config::from_variables(|name| (name == "CALDAV_FEEDS").then(|| LIST.into()));
        Self::start(Dav::default(), config.unwrap(), reply)
    }

    fn start(dav: Dav, config: Config, reply: Response) -> Self {
        let mut session = Session::new(&[], dav, NOW).unwrap();
        session.restart_as(config.with_cache_on_disk()).unwrap();
        let reply = Rc::new(RefCell::new(Ok(reply)));
        let of_feed = Rc::clone(&reply);
        session.intercept(move |dav, request| {
            if is_for_a_feed(request) {
                of_feed.borrow().clone()
            } else {
                Ok(dav.respond(request))
            }
        });
        Self { session, reply }
    }

    fn serve(&self, reply: Result<Response, Failure>) {
        *self.reply.borrow_mut() = reply;
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.session.call(tool, arguments).unwrap()
    }

    #[track_caller]
    fn list(&mut self) -> Value {
        self.call("list_events", that_day())
    }

    #[track_caller]
    fn free_busy(&mut self) -> Value {
        self.call("get_free_busy", that_morning())
    }

    fn fetches(&self) -> Vec<&Request> {
        let requests = self.session.requests.iter();
        requests.filter(|request| is_for_a_feed(request)).collect()
    }

    /// Ends the process in order, so that it saves its cache, and starts another.
    fn restart(&mut self) {
        self.session.feed(Input::Closed);
        self.session.restart().unwrap();
    }
}
