//! What 0.2.0 stored still opens: its settings file, its history, its refs and its cache.
//!
//! It was logged in to two Nextcloud servers, each with the calendars `work` and `home`.
//! `accounts.json` holds the entries that it left there, the time at which it did, and the ids of
//! its changes.

use super::{
    Difference, assert_same_result, disk_with, fixture, list, put_entries, rows, undo, values,
};
use crate::loopback::{Mock, respond};
use crate::program::Home;
use crate::support::{KnownServers, Session};
use base64::{Engine, prelude::BASE64_STANDARD};
use caldav_mcp::io::parse_settings;
use caldav_mcp::sim::{self, Address, Dav, Profile};
use caldav_mcp::{Method, Request, Response, Timestamp};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// These are the names and the URLs of the accounts. No test connects to them.
const ACCOUNTS: [(&str, &str); 2] = [
    ("office", "http://127.0.0.1:8230/remote.php/dav/"),
    ("family", "http://127.0.0.1:8231/remote.php/dav/"),
];

/// The paths in the settings file start with this home directory.
const RECORDED_HOME: &str = "/tmp/alice";

/// These fields of a result may differ, since the ETags were the real servers' and wording may
/// change.
const FREE: [&str; 4] = ["etag", "now", "notes", "follow_up"];

/// Reads `accounts.json`.
fn recorded() -> Value {
    values("released/0.2.0/accounts.json").remove(0)
}

fn settings() -> String {
    fs::read_to_string(fixture("released/0.2.0/config.toml")).unwrap()
}

/// Gives the server of each account, as 0.2.0 left it.
fn servers() -> BTreeMap<&'static str, Dav> {
    let server = |(account, url)| {
        let mut dav = Dav::new(Profile::nextcloud());
        dav.profile.url = url;
        put_entries(&mut dav, &recorded()["entries"][account]);
        (account, dav)
    };
    ACCOUNTS.map(server).into()
}

/// Starts a new process with the settings and the history of 0.2.0, at the time when that stopped.
/// The cache is empty.
fn upgraded(mut servers: BTreeMap<&'static str, Dav>) -> Session {
    let now = Timestamp(recorded()["at"].as_i64().unwrap());
    let mut session = Session::new(&[], Dav::new(Profile::nextcloud()), now).unwrap();
    session
        .restart_as(parse_settings(&settings()).unwrap().with_cache_on_disk())
        .unwrap();
    session.disk = disk_with("released/0.2.0/history");
    session.intercept(move |_, request| {
        Ok(respond_without_trash_bin(
            servers.get_mut(request.account.name().unwrap()).unwrap(),
            request,
        ))
    });
    session
}

/// The profile's trash bin refuses to take a deleted entry back, but the servers that 0.2.0 used
/// did take it.
fn respond_without_trash_bin(dav: &mut Dav, request: &Request) -> Response {
    match (request.method, dav.locate(&request.url)) {
        (Method::Delete, Address::Entry(calendar, name)) => {
            assert_eq!(
                request.header("if-match"),
                dav.etag(&calendar, &name).as_deref()
            );
            dav.remove(&calendar, &name).unwrap();
            Response::new(204)
        }
        _ => dav.respond(request),
    }
}

/// Makes a home directory with the settings and the history of 0.2.0. Its accounts lead to mocks on
/// loopback.
fn upgraded_home() -> Home {
    let home = Home::new();
    // In TOML a backslash would start an escape, and Windows takes either slash.
    let mut settings = settings().replace(
        RECORDED_HOME,
        &home.0.path().to_str().unwrap().replace('\\', "/"),
    );
    for dav in servers().into_values() {
        let recorded_url = dav.profile.url;
        let mock = behind_the_recorded_password(dav);
        settings = settings.replace(recorded_url, &format!("{}remote.php/dav/", mock.url));
    }
    home.write(".config/caldav-mcp/config.toml", settings);
    for (name, content) in disk_with("released/0.2.0/history").files {
        home.write(&format!(".local/share/caldav-mcp/history/{name}"), content);
    }
    home
}

/// Serves an account on loopback, for the login in the settings file of 0.2.0 only.
fn behind_the_recorded_password(mut dav: Dav) -> Mock {
    let login = format!("Basic {}", BASE64_STANDARD.encode("alice:secret-pass-1"));
    // `respond` passes each request on under this origin.
    dav.profile.url = sim::URL;
    Mock::new(move |request| {
        if request.header("authorization") == Some(&login) {
            respond(&mut dav, request)
        } else {
            Response::new(401)
        }
    })
}

#[test]
fn its_settings_file_logs_in_to_both_accounts_and_sets_the_zone_and_the_view() {
    let two_days = r#"{"from": "2019-03-04", "to": "2019-03-06"}"#;
    let finished = upgraded_home()
        .program()
        .run(&["call", "list_events", two_days]);
    assert_eq!(finished.stderr, "");
    let agenda = finished.json();
    let events = list(&agenda["days"])
        .iter()
        .flat_map(|day| list(&day["events"]));
    let rows: Vec<_> = events
        .map(|event| ["time", "summary", "calendar"].map(|field| event[field].as_str().unwrap()))
        .collect();
    let expected = [
        ["11:00-12:00", "Edited", "family:Home"],
        ["09:00-10:00", "Created in the batch", "office:Work"],
    ];
    assert_eq!(rows, expected);
}

#[test]
fn every_step_of_its_history_is_listed() {
    let listing = upgraded_home().program().run(&["history"]).success();
    let steps: Vec<_> = listing
        .lines()
        .map(|line| line.rsplit("  ").next().unwrap())
        .collect();
    let expected = [
        "Changed the event \"Before the edit\" (Mon 2019-03-04 09:00) in family:home: the start \
         from Mon 2019-03-04 09:00 to Mon 2019-03-04 11:00, the title from \"Before the edit\" \
         to \"Edited\".",
        "Created the event \"Created in the batch\" (Tue 2019-03-05 09:00) in office:work.",
        "Changed the event \"Before the batch\" (Wed 2019-03-06 09:00) in office:work: the \
         title from \"Before the batch\" to \"Edited in the batch\".",
        "Deleted the event \"Deleted in the batch\" (Thu 2019-03-07 09:00) from family:home.",
        "Moved the event \"Moved in the batch\" (Fri 2019-03-08 09:00) from office:work to \
         office:home.",
        "Created the event \"Late choir\" (repeating from Mon 2019-03-25 20:00) in family:home.",
        "Changed the event \"Choir\" (repeating from Mon 2019-03-11 18:00) in family:home: how \
         it repeats.",
        "Moved the event \"Moved between accounts\" (Tue 2019-03-12 09:00) from office:work to \
         family:work.",
        "Deleted the task \"Buy boxes\" (Mon 2019-03-18) from family:home.",
        "Deleted the task \"Pack\" (Tue 2019-03-19) from family:home.",
        "Deleted the task \"Move house\" (Wed 2019-03-20) from family:home.",
        "Changed the event \"Before the undone batch\" (Wed 2019-03-13 09:00) in office:work: \
         the title from \"Before the undone batch\" to \"Redone\".",
        "Deleted the event \"Deleted and restored\" (Thu 2019-03-14 09:00) from family:work.",
        "Created the event \"Deleted and restored\" (Thu 2019-03-14 09:00) in family:work. That \
         undid 20261230T071008Z-087815901643.",
        "Changed the event \"Redone\" (Wed 2019-03-13 09:00) in office:work: the title from \
         \"Redone\" to \"Before the undone batch\". That undid 20261230T071008Z-087815901643.",
    ];
    assert_eq!(steps, expected);
}

/// A change by its name in `accounts.json`, with the rows that its undo takes away and those that
/// it brings.
struct Undoing {
    change: &'static str,
    gone: &'static [&'static str],
    new: &'static [&'static str],
}

const UNDOINGS: [Undoing; 7] = [
    Undoing {
        change: "edit",
        gone: &["Mon 2019-03-04 11:00 Edited family:home/"],
        new: &["Mon 2019-03-04 09:00 Before the edit family:home/"],
    },
    Undoing {
        change: "batch",
        gone: &[
            "Tue 2019-03-05 09:00 Created in the batch office:work/",
            "Wed 2019-03-06 09:00 Edited in the batch office:work/",
            "Fri 2019-03-08 09:00 Moved in the batch office:home/",
        ],
        new: &[
            "Wed 2019-03-06 09:00 Before the batch office:work/",
            "Thu 2019-03-07 09:00 Deleted in the batch family:home/",
            "Fri 2019-03-08 09:00 Moved in the batch office:work/",
        ],
    },
    Undoing {
        change: "split",
        gone: &[
            "Mon 2019-03-25 20:00 Late choir family:home/",
            "Mon 2019-04-01 20:00 Late choir family:home/",
        ],
        new: &[
            "Mon 2019-03-25 18:00 Choir family:home/",
            "Mon 2019-04-01 18:00 Choir family:home/",
        ],
    },
    Undoing {
        change: "move_between_accounts",
        gone: &["Tue 2019-03-12 09:00 Moved between accounts family:work/"],
        new: &["Tue 2019-03-12 09:00 Moved between accounts office:work/"],
    },
    Undoing {
        change: "delete_with_subtasks",
        gone: &[],
        new: &[
            "Mon 2019-03-18 Buy boxes family:home/",
            "Tue 2019-03-19 Pack family:home/",
            "Wed 2019-03-20 Move house family:home/",
        ],
    },
    // Reversing the undo makes its batch stand again, so that the batch can be undone next.
    Undoing {
        change: "undo",
        gone: &[
            "Wed 2019-03-13 09:00 Before the undone batch office:work/",
            "Thu 2019-03-14 09:00 Deleted and restored family:work/",
        ],
        new: &["Wed 2019-03-13 09:00 Redone office:work/"],
    },
    Undoing {
        change: "undone_batch",
        gone: &["Wed 2019-03-13 09:00 Redone office:work/"],
        new: &[
            "Wed 2019-03-13 09:00 Before the undone batch office:work/",
            "Thu 2019-03-14 09:00 Deleted and restored family:work/",
        ],
    },
];

#[test]
fn every_change_in_its_history_is_undone() {
    let (mut session, ids) = (upgraded(servers()), recorded()["changes"].take());
    let on_disk: BTreeSet<_> = session
        .disk
        .files
        .keys()
        .map(|name| name.split('.').next().unwrap())
        .collect();
    assert_eq!(
        on_disk,
        UNDOINGS
            .map(|undoing| ids[undoing.change].as_str().unwrap())
            .into()
    );
    for Undoing { change, gone, new } in UNDOINGS {
        let difference = undo(&mut session, &ids[change]);
        assert_eq!(difference.gone, gone, "{change}");
        assert_eq!(difference.new, new, "{change}");
    }
}

#[test]
fn the_subtasks_that_it_deleted_come_back_under_their_parents() {
    let mut session = upgraded(servers());
    undo(&mut session, &recorded()["changes"]["delete_with_subtasks"]);
    let arguments = json!({"all_open": true, "calendars": ["family"], "view": "full"});
    let tasks = session.call("list_tasks", arguments).unwrap()["tasks"].take();
    let task = |summary: &str| {
        list(&tasks)
            .iter()
            .find(|task| task["summary"] == summary)
            .unwrap()
    };
    assert_eq!(task("Buy boxes")["parent_id"], task("Pack")["id"]);
    assert_eq!(task("Pack")["parent_id"], task("Move house")["id"]);
}

#[test]
fn its_refs_ids_and_cursors_lead_to_the_same_entries() {
    let mut cursors = super::Cursors::new();
    for call in values("released/0.2.0/calls.jsonl") {
        // Each call gets a new process, so that a ref cannot lean on the listing that gave it.
        assert_same_result(&mut upgraded(servers()), &call, &FREE, &mut cursors);
    }
}

#[test]
fn its_cache_files_change_no_result() {
    let mut cursors = super::Cursors::new();
    for call in values("released/0.2.0/calls.jsonl") {
        let mut session = upgraded(servers());
        session.cache = disk_with("released/0.2.0/cache");
        assert_same_result(&mut session, &call, &FREE, &mut cursors);
    }
}

#[test]
fn its_cache_files_hide_nothing_that_has_changed_on_the_server() {
    let mut changed = servers();
    let office = changed.get_mut("office").unwrap();
    for name in office.list("home") {
        let text = String::from_utf8(office.remove("home", &name).unwrap()).unwrap();
        if text.contains("SUMMARY:Fair") {
            office.put(
                "home",
                &name,
                text.replace("SUMMARY:Fair", "SUMMARY:Market"),
            );
        } else {
            office.put("work", &name, text);
        }
    }
    let mut session = upgraded(changed);
    session.cache = disk_with("released/0.2.0/cache");

    let difference = Difference::between(&rows(&mut upgraded(servers())), &rows(&mut session));
    let gone = [
        "Fri 2019-03-08 09:00 Moved in the batch office:home/",
        "Sat 2019-03-16 Fair office:home/",
        "Sun 2019-03-17 Fair office:home/",
    ];
    let new = [
        "Fri 2019-03-08 09:00 Moved in the batch office:work/",
        "Sat 2019-03-16 Market office:home/",
        "Sun 2019-03-17 Market office:home/",
    ];
    assert_eq!(difference.gone, gone);
    assert_eq!(difference.new, new);
    session.advance(60_000);
    assert!(
        session.cache.saves > 0,
        "the cache directory was not in use"
    );
}
