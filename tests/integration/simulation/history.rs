//! History under a crash at every step, a full disk and an unwritable directory.

use super::account::{CHORE, MEETING, PLAIN, SERIES, START, account};
use super::checks::outcomes::NOTHING_CHANGED;
use super::entry::content;
use crate::support::{Call, Disk, KnownServers, Question, Route, Session};
use caldav_mcp::Input;
use caldav_mcp::sim::{Dav, Profile};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Returns the ids of the changes that have a file, finished or not.
pub fn change_ids(disk: &Disk) -> Vec<String> {
    let ids: BTreeSet<_> = disk
        .files
        .keys()
        .filter_map(|name| name.split('.').next())
        .collect();
    ids.into_iter().map(String::from).collect()
}

fn session(profile: Profile) -> Session {
    let variables = [
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_TIMEZONE", "Europe/Berlin"),
    ];
    Session::new(&variables, account(profile), START).unwrap()
}

fn one_write_of_each_kind(dav: &Dav) -> [Call; 6] {
    [
        Call::new(
            "create_event",
            json!({"calendar_id": "home", "summary": "New", "start": "2027-01-09T10:00"}),
        ),
        Call::new(
            "update_event",
            json!({"id": PLAIN.id(dav), "summary": "Renamed"}),
        ),
        Call::new(
            "update_event",
            json!({"id": SERIES.id(dav), "start": "2027-01-05T11:00"}),
        ),
        Call::new("complete_task", json!({"id": CHORE.id(dav)})),
        Call::new(
            "move_event",
            json!({"id": PLAIN.id(dav), "destination_calendar_id": "home"}),
        ),
        Call::new("delete_event", json!({"id": MEETING.id(dav)})),
    ]
}

/// Returns the path and the content of every entry, without the stamps.
fn contents(dav: &Dav) -> Vec<(String, String)> {
    let entries = dav
        .entries()
        .map(|(calendar, name, bytes)| (calendar, name, str::from_utf8(bytes).unwrap()));
    // SOGo names an entry after its UID when it is moved, and again when it is moved back.
    let kept = |name| {
        if dav.profile.name == Profile::sogo().name {
            ""
        } else {
            name
        }
    };
    entries
        .map(|(calendar, name, text)| {
            (format!("{calendar}/{}", kept(name)), content(text).concat())
        })
        .collect()
}

/// Returns the account and the directory as a crash would leave them, just before and just after
/// each request of the call.
fn states_after_a_crash(profile: &Profile, call: &Call) -> Vec<(Dav, Disk)> {
    let mut session = session(profile.clone());
    session.round_trip = 1;
    let mut states = Vec::new();
    let mut next = Some(call.request(Route::Retry, 1));
    while let Some(message) = next.take() {
        session.feed(Input::Line(message.to_string().into_bytes()));
        let reply = loop {
            let disk = session.disk.clone();
            states.push((session.dav.clone(), disk.clone()));
            let lines = session.advance(1);
            states.push((session.dav.clone(), disk));
            if let Some(line) = lines.first() {
                break serde_json::from_str::<Value>(line).unwrap();
            }
        };
        next = Question::asked_by(&reply).and_then(|question| question.answer(true, call, 2));
    }
    states.push((session.dav, session.disk));
    states
}

#[test]
fn nothing_is_written_unless_it_could_be_saved_first() {
    for disk in [
        Disk {
            full: true,
            ..Disk::default()
        },
        Disk {
            unwritable: true,
            ..Disk::default()
        },
    ] {
        let mut session = session(Profile::default());
        session.disk = disk;
        for Call { tool, arguments } in one_write_of_each_kind(&session.dav) {
            let refusal = session.call(&tool, arguments).unwrap_err();
            assert!(
                refusal.contains(NOTHING_CHANGED) && refusal.contains("CALDAV_HISTORY_DIR"),
                "{tool}: {refusal}"
            );
        }
        assert!(session.writes().is_empty());
    }
}

#[test]
fn after_a_crash_at_any_step_undo_brings_back_what_was_there() {
    for profile in [Profile::default(), Profile::sogo(), Profile::without_move()] {
        let original = contents(&account(profile.clone()));
        for call in one_write_of_each_kind(&account(profile.clone())) {
            let mut undone = 0;
            for (step, (dav, disk)) in states_after_a_crash(&profile, &call)
                .into_iter()
                .enumerate()
            {
                let (after_crash, ids) = (contents(&dav), change_ids(&disk));
                let mut session = session(profile.clone());
                (session.dav, session.disk) = (dav, disk);
                let undos: Vec<_> = ids
                    .iter()
                    .map(|id| session.call("undo_change", json!({"change_id": id})))
                    .collect();
                let context = format!("{} on {}, step {step}: {undos:?}", call.tool, profile.name);
                if undos.iter().any(Result::is_ok) {
                    assert_eq!(contents(&session.dav), original, "{context}");
                    undone += 1;
                } else {
                    assert_eq!(contents(&session.dav), after_crash, "{context}");
                    // A move by copy that stopped half-way leaves the entry twice.
                    let is_intact = original.iter().all(|entry| after_crash.contains(entry));
                    assert!(
                        after_crash == original || is_intact && call.tool == "move_event",
                        "{context}"
                    );
                }
            }
            assert!(
                undone >= 2,
                "{} on {} was not undone both with and without its reply",
                call.tool,
                profile.name
            );
        }
    }
}
