//! Random calls and faults over two accounts whose entries have equal names. `CALDAV_MCP_SEEDS`
//! widens the search.

use super::{NAMES, Pair, calendar_id, entry, event_id};
use caldav_mcp::{Failure, Method, Response};
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const DEFAULT_SEEDS: u64 = 60;
/// How many calls are made for each seed.
const CALLS: usize = 30;

/// An id or a ref that a listing gave, with the place of the entry that it must lead to.
#[derive(Clone)]
struct Handle {
    text: String,
    account: &'static str,
    calendar: String,
    name: String,
}

/// Two accounts behind a faulty network, and what the calls so far have learnt.
struct Simulation {
    pair: Pair,
    rng: Rng,
    seed: u64,
    handles: Vec<Handle>,
    /// The accounts that each change was meant for, by its `change_id`.
    changes: BTreeMap<String, Vec<&'static str>>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (mut pair, mut rng) = (Pair::new(), Rng::with_seed(seed));
        for account in NAMES {
            for (calendar, name) in [
                ("work", "b"),
                ("home", "c"),
                (&format!("only-{account}"), "d"),
            ] {
                let lines = format!(
                    "SUMMARY:{account}-{name}\nDTSTART:20270105T090000Z\nRRULE:FREQ=DAILY;COUNT=2"
                );
                pair.server(account)
                    .put(calendar, name, entry("VEVENT", name, &lines));
            }
        }
        let (mut faults, rarity) = (rng.fork(), rng.u32(20..200));
        pair.route(move |dav, request| match faults.u32(..rarity) {
            0 => Err(Failure::Unreachable),
            1 => Ok(Response::new(401)),
            2 => Ok(Response::new(503)),
            3 => Err((dav.respond(request), Failure::Interrupted).1),
            _ => Ok(dav.respond(request)),
        });
        Self {
            pair,
            rng,
            seed,
            handles: Vec::new(),
            changes: BTreeMap::new(),
        }
    }

    /// Makes a call, and checks that only the accounts that are `meant` are asked for single
    /// entries or written to.
    fn call(&mut self, tool: &str, arguments: Value, meant: &[&'static str]) -> Option<Value> {
        let (seed, before) = (self.seed, self.pair.session.requests.len());
        let result = self.pair.session.call(tool, arguments.clone()).ok();
        for request in &self.pair.session.requests[before..] {
            let account = request.account.name().unwrap();
            let is_of_an_entry = request.method.is_write() || request.method == Method::Get;
            let is_stray = request.url.contains("/only-")
                && !request.url.contains(&format!("/only-{account}/"));
            assert!(
                !is_stray && (!is_of_an_entry || meant.contains(&account)),
                "seed {seed}: {arguments} {request:?}"
            );
            assert!(
                request.method != Method::Move || meant.iter().all(|&one| one == account),
                "seed {seed}: {request:?}"
            );
        }
        let change_id = result
            .as_ref()
            .and_then(|result| result["change_id"].as_str());
        self.changes
            .extend(change_id.map(|id| (id.to_owned(), meant.to_vec())));
        result
    }

    /// Checks that the entry at the handle's place has the event's title.
    fn assert_is_stored(&self, handle: &Handle, event: &Value) {
        let (server, title) = (
            self.pair.server(handle.account),
            event["summary"].as_str().unwrap(),
        );
        let stored = server
            .text(&handle.calendar, &handle.name)
            .unwrap_or_default();
        assert!(
            stored.contains(&format!("SUMMARY:{title}\r\n")),
            "seed {}: {event} is not {stored}",
            self.seed
        );
    }

    /// Lists the events in full and as an agenda, and keeps a handle for each id and each ref.
    fn list(&mut self) -> Option<Value> {
        let (full, agenda) = (
            self.call("list_events", json!({}), &NAMES)?,
            self.call("list_events", json!({"view": "agenda"}), &NAMES)?,
        );
        let rows: Vec<_> = agenda["days"]
            .as_array()?
            .iter()
            .flat_map(|day| day["events"].as_array().unwrap())
            .collect();
        let are_whole = full.get("notes").is_none() && agenda.get("notes").is_none();
        for (index, event) in full["events"].as_array()?.iter().enumerate() {
            let id = event["id"].as_str().unwrap();
            let places = NAMES.into_iter().flat_map(|account| {
                let server = self.pair.server(account);
                let places = server
                    .entries()
                    .map(|(calendar, name, _)| (account, calendar.to_owned(), name.to_owned()));
                places.collect::<Vec<_>>()
            });
            let mut places = places.filter(|(account, calendar, name)| {
                format!("{id}.").starts_with(&(event_id(account, calendar, name) + "."))
            });
            let (account, calendar, name) = places
                .next()
                .unwrap_or_else(|| panic!("seed {}: {event}", self.seed));
            let handle = Handle {
                text: id.to_owned(),
                account,
                calendar,
                name,
            };
            self.assert_is_stored(&handle, event);
            let short = are_whole.then(|| rows[index]["ref"].as_str().unwrap().to_owned());
            self.handles.extend(
                short
                    .map(|text| Handle {
                        text,
                        ..handle.clone()
                    })
                    .into_iter()
                    .chain([handle]),
            );
        }
        Some(full)
    }

    /// Makes one random call, and gives the name of its tool if it succeeded.
    fn step(&mut self, number: usize) -> Option<&'static str> {
        let Some((one, other)) = self
            .rng
            .choice(&self.handles)
            .cloned()
            .zip(self.rng.choice(&self.handles).cloned())
        else {
            return self.list().map(|_| "list_events");
        };
        let (title, elsewhere) = (
            format!("title-{number}"),
            calendar_id(other.account, &other.calendar),
        );
        let (own, both) = (vec![one.account], vec![one.account, other.account]);
        let (tool, arguments, meant) = match self.rng.u8(..10) {
            0 => return self.list().map(|_| "list_events"),
            1 => return self.pair.session.restart().ok().and(None),
            2 => ("get_event", json!({"id": one.text}), own),
            3 => (
                "update_event",
                json!({"id": one.text, "summary": title}),
                own,
            ),
            4 => ("delete_event", json!({"id": one.text}), own),
            5 => (
                "split_series",
                json!({"id": one.text, "summary": title}),
                own,
            ),
            6 => {
                let calendar = format!("{}:{}", one.account, one.calendar);
                (
                    "create_event",
                    json!({"calendar_id": calendar, "summary": title, "start": "2027-01-05T09:00"}),
                    own,
                )
            }
            7 => {
                let arguments = json!({"id": one.text, "scope": "entire_series", "destination_calendar_id": elsewhere});
                ("move_event", arguments, both)
            }
            8 => {
                let change =
                    |id| json!({"tool": "update_event", "arguments": {"id": id, "summary": title}});
                (
                    "apply_changes",
                    json!({"changes": [change(&one.text), change(&other.text)]}),
                    both,
                )
            }
            _ => {
                let (id, meant) = self.rng.choice(&self.changes)?;
                ("undo_change", json!({"change_id": id}), meant.clone())
            }
        };
        let result = self.call(tool, arguments, &meant)?;
        if matches!(tool, "get_event" | "update_event") {
            self.assert_is_stored(&one, &result["event"]);
        }
        Some(tool)
    }
}

#[test]
fn no_request_and_no_id_reaches_the_other_account() {
    let seeds =
        std::env::var("CALDAV_MCP_SEEDS").map_or(DEFAULT_SEEDS, |count| count.parse().unwrap());
    let mut succeeded = BTreeSet::new();
    for seed in 0..seeds {
        let mut simulation = Simulation::new(seed);
        for number in 0..CALLS {
            succeeded.extend(simulation.step(number));
            // Sometimes past a rejected login, or the time that calendars are kept for.
            simulation.pair.session.advance(
                simulation
                    .rng
                    .choice([0, 11_000, 400_000, 1_000_000])
                    .unwrap(),
            );
        }
    }
    assert!(
        seeds < DEFAULT_SEEDS / 2 || succeeded.len() == 9,
        "only these ever succeeded: {succeeded:?}"
    );
}
