//! Each kind of plan, with each fault at each of its requests.

use crate::support::{Answer, Call, KnownServers, Question, Route, Session, outcome};
use caldav_mcp::calendar::fingerprint::same_content;
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Failure, Input, Response, Timestamp};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Refused,
    ServerError,
    ReplyLost,
    /// That request is carried out, and no later one arrives.
    Outage,
    /// Another client edits the entry that the request is for.
    Rival,
    CrashBeforeItArrives,
    CrashBeforeTheReply,
    DiskFull,
}

/// The text of every entry, by calendar and name.
type State = BTreeMap<(&'static str, String), String>;

fn state(dav: &Dav) -> State {
    let of = |calendar| {
        dav.list(calendar).into_iter().map(move |name| {
            (
                (calendar, name.clone()),
                dav.text(calendar, &name).unwrap().to_owned(),
            )
        })
    };
    of("work").chain(of("home")).collect()
}

/// Returns the names of the entries that differ.
fn differences(one: &State, other: &State) -> BTreeSet<String> {
    let is_same = |key| {
        one.get(key)
            .zip(other.get(key))
            .is_some_and(|(one, other)| same_content(one.as_bytes(), other.as_bytes()))
    };
    one.keys()
        .chain(other.keys())
        .filter(|&key| !is_same(key))
        .map(|(_, name)| name.clone())
        .collect()
}

/// Makes an account in which each UID is also the entry's name, as SOGo would have it after a move.
fn account(profile: Profile) -> Dav {
    let mut dav = Dav::new(profile);
    for (kind, uid, lines) in [
        ("VEVENT", "a", "DTSTART:20270104T090000Z"),
        ("VEVENT", "b", "DTSTART:20270105T090000Z"),
        ("VEVENT", "c", "DTSTART:20270106T090000Z"),
        (
            "VEVENT",
            "series",
            "DTSTART:20270107T090000Z\nRRULE:FREQ=WEEKLY;COUNT=4",
        ),
        ("VTODO", "parent", "SUMMARY:Parent"),
        ("VTODO", "child", "RELATED-TO:parent"),
        ("VTODO", "grandchild", "RELATED-TO:child"),
    ] {
        let text = format!(
            "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:{kind}\nUID:{uid}\n{lines}\nEND:{kind}\nEND:VCALENDAR\n"
        );
        dav.put("work", &format!("{uid}.ics"), text.replace('\n', "\r\n"));
    }
    dav
}

/// Returns one call for each kind of change that takes several writes.
fn plans(dav: &Dav) -> [Call; 5] {
    let (event, parent) = (
        |name| dav.id("e1", "work", name),
        dav.id("t1", "work", "parent.ics"),
    );
    // The suffix is the slot 20270121T090000Z.
    let third = event("series.ics") + ".MjAyNzAxMjFUMDkwMDAwWg";
    let batch = json!([
        {"tool": "update_event", "arguments": {"id": event("a.ics"), "summary": "Edited"}},
        {"tool": "delete_event", "arguments": {"id": event("b.ics")}},
        {"tool": "move_event", "arguments": {"id": event("c.ics"), "destination_calendar_id": "home"}},
        {"tool": "create_task", "arguments": {"calendar_id": "home", "summary": "New"}},
    ]);
    [
        Call::new("apply_changes", json!({"changes": batch})),
        Call::new("split_series", json!({"id": third, "summary": "Later"})),
        Call::new("delete_task", json!({"id": parent, "with_subtasks": true})),
        Call::new(
            "move_task",
            json!({"id": parent, "destination_calendar_id": "home"}),
        ),
        Call::new(
            "apply_changes",
            json!({"changes": [{"tool": "split_series", "arguments": {"id": third}}, batch[1]]}),
        ),
    ]
}

/// What a call that suffered a fault has left behind.
struct Run {
    session: Session,
    /// The call's outcome. There is none after a crash.
    reply: Option<Result<Value, String>>,
    /// What the rival has left.
    rivals: State,
}

/// Makes the call, with the fault at the request of that number after the yes. Returns `None` if
/// there is no such request.
fn run(profile: &Profile, call: &Call, fault: Fault, number: usize) -> Option<Run> {
    let settings = [
        ("CALDAV_EXTRA_TOOLS", "true"),
        ("CALDAV_HISTORY_DIR", "history"),
    ];
    let mut session = Session::new(
        &settings,
        account(profile.clone()),
        Timestamp(1_798_801_200_000),
    )
    .unwrap();
    (session.route, session.answer, session.round_trip) = (Route::Token, Answer::Never, 10);
    let question =
        Question::asked_by(&session.reply_to(&call.tool, call.arguments.clone())).unwrap();
    let (seen, rivals) = (Rc::new(Cell::new(0)), Rc::new(RefCell::new(State::new())));
    let (count, edits) = (Rc::clone(&seen), Rc::clone(&rivals));
    session.intercept(move |dav, request| {
        let is_now = count.replace(count.get() + 1) == number;
        match fault {
            Fault::Refused if is_now => Ok(Response::new(403)),
            Fault::ServerError if is_now => Ok(Response::new(500)),
            Fault::ReplyLost | Fault::Outage | Fault::CrashBeforeTheReply if is_now => {
                dav.respond(request);
                Err(Failure::Interrupted)
            }
            Fault::Outage | Fault::CrashBeforeTheReply | Fault::CrashBeforeItArrives
                if count.get() > number =>
            {
                Err(Failure::Unreachable)
            }
            Fault::Rival if is_now && !request.method.is_write() => {
                let target = state(dav).into_iter().find(|((calendar, name), _)| {
                    request.url.ends_with(&format!("/{calendar}/{name}"))
                });
                if let Some((key, text)) = target {
                    let text = text.replace("\r\nUID:", "\r\nCOMMENT:Rival\r\nUID:");
                    dav.put(key.0, &key.1, text.clone());
                    edits.borrow_mut().insert(key, text);
                }
                Ok(dav.respond(request))
            }
            _ => Ok(dav.respond(request)),
        }
    });
    session.feed(Input::Line(
        question
            .answer(true, call, 99)
            .unwrap()
            .to_string()
            .into_bytes(),
    ));
    let reply = loop {
        let files = session.disk.files.clone();
        session.disk.full = fault == Fault::DiskFull && seen.get() >= number;
        let lines = session.advance(10);
        if matches!(
            fault,
            Fault::CrashBeforeItArrives | Fault::CrashBeforeTheReply
        ) && seen.get() > number
        {
            session.disk.files = files;
            break None;
        } else if let Some(line) = lines.first() {
            break Some(outcome(&serde_json::from_str(line).unwrap()));
        }
    };
    session.restart().unwrap();
    session.intercept(|dav, request| Ok(dav.respond(request)));
    (session.answer, session.disk.full) = (Answer::Yes, false);
    (seen.get() > number).then(|| Run {
        session,
        reply,
        rivals: rivals.take(),
    })
}

/// Checks that nothing is lost, that the reply is true, and that an undo brings back what was
/// there.
fn check(
    profile: &Profile,
    call: &Call,
    Run {
        mut session,
        reply,
        rivals,
    }: Run,
) {
    let (before, after) = (state(&account(profile.clone())), state(&session.dav));
    let mut untouched = before.clone();
    untouched.extend(rivals.clone());
    let written = differences(&untouched, &after);

    let has = |name: &str| after.keys().any(|(_, other)| other == name);
    let may_go = |name: &str| name == "b.ics" || call.tool == "delete_task";
    assert!(
        before.keys().all(|(_, name)| has(name) || may_go(name)),
        "an entry is in neither place"
    );
    for (task, subtask) in [("parent.ics", "child.ics"), ("child.ics", "grandchild.ics")] {
        assert!(has(task) || !has(subtask), "a subtask has lost its parent");
    }
    let late = session
        .call(
            "list_events",
            json!({"from": "2027-01-28", "to": "2027-01-28"}),
        )
        .unwrap()["count"]
        .take();
    assert_ne!(late, 0, "the series has lost its end");

    let said = reply
        .as_ref()
        .map_or("unknown".to_owned(), |reply| format!("{reply:?}"));
    let is_certain = !said.contains("unknown") && !said.contains("late write");
    match &reply {
        Some(Err(text)) if text.contains("Only a part") => assert_eq!(written.len(), 1, "{said}"),
        Some(Err(_)) if is_certain => assert_eq!(written, BTreeSet::new(), "{said}"),
        Some(Ok(result)) if is_certain && rivals.is_empty() => {
            let count = said
                .split_once("Only ")
                .map(|(_, rest)| rest[..1].parse().unwrap());
            assert!(
                count.is_none_or(|count: usize| count == written.len()) && !written.is_empty(),
                "{said} {written:?}"
            );
            if call.arguments["changes"]
                .as_array()
                .is_some_and(|changes| changes.len() == 4)
            {
                let expected = ["a.ics", "b.ics", "c.ics"]
                    .map(|name| written.contains(name))
                    .into_iter()
                    .filter(|&is| is)
                    .count();
                assert_eq!(result["count"], written.len(), "{said}");
                assert!(
                    (0..expected).all(|index| result["results"][index]["index"] == index),
                    "{said}"
                );
                assert_eq!(
                    result["failed"]["index"].as_u64(),
                    (written.len() < 4).then_some(written.len() as u64),
                    "{said}"
                );
            }
        }
        _ => {}
    }

    let changes = session.call("list_changes", json!({})).unwrap()["changes"].take();
    let undone = changes
        .get(0)
        .map(|change| session.call("undo_change", json!({"change_id": change["change_id"]})));
    let left = state(&session.dav);
    if rivals.is_empty() {
        assert_eq!(
            differences(&before, &left),
            BTreeSet::new(),
            "{said} {undone:?}"
        );
    } else {
        assert!(
            rivals.keys().all(
                |key| after.get(key).is_some_and(|text| text.contains("Rival"))
                    && left.get(key) == after.get(key)
            ),
            "{said}"
        );
    }
}

#[test]
fn a_plan_says_what_it_applied_loses_nothing_and_is_undone_exactly() {
    use Fault::*;
    let mut runs = 0;
    for profile in [Profile::default(), Profile::sogo(), Profile::without_move()] {
        for call in plans(&account(profile.clone())) {
            for fault in [
                Refused,
                ServerError,
                ReplyLost,
                Outage,
                Rival,
                CrashBeforeItArrives,
                CrashBeforeTheReply,
                DiskFull,
            ] {
                for (number, run) in
                    (0..).map_while(|number| Some((number, run(&profile, &call, fault, number)?)))
                {
                    println!(
                        "{} {} {fault:?} at request {number}",
                        profile.name, call.tool
                    );
                    check(&profile, &call, run);
                    runs += 1;
                }
            }
        }
    }
    assert!(runs > 1_000, "{runs}");
}
