//! Writes to a meeting and their undoing, as the other people see them.

use super::account::START;
use super::scheduler::{ATTENDEES, Meeting, ORGANIZER, Scheduler};
use crate::calendar::entries::{expand, read, window};
use crate::calendar::properties::check;
use crate::support::{KnownServers, Route, Session};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::calendar::clock::When;
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Method, Response};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

const WEEKLY: &str = "BEGIN:VEVENT\r\nUID:m\r\nSUMMARY:Review\r\n\
    DTSTART:20270111T090000Z\r\nDURATION:PT1H\r\n\
    RRULE:FREQ=WEEKLY;COUNT=4\r\nORGANIZER:mailto:olive@example.test\r\n\
    ATTENDEE;PARTSTAT=ACCEPTED:mailto:adam@example.test\r\n\
    ATTENDEE;PARTSTAT=TENTATIVE:mailto:bea@example.test\r\nEND:VEVENT";
const DAYS: [&str; 3] = ["11", "18", "25"];

/// Who the user is, whose calendar they write to, and in whose name the server schedules.
#[derive(Clone, Copy, Debug)]
struct Roles {
    user: &'static str,
    holder: &'static str,
    sender: &'static str,
}

const ROLES: [Roles; 4] = [
    Roles {
        user: ORGANIZER,
        holder: ORGANIZER,
        sender: ORGANIZER,
    },
    Roles {
        user: "adam",
        holder: "adam",
        sender: "adam",
    },
    // The user writes to the organiser's calendar, first as a delegate and then in a share.
    Roles {
        user: "adam",
        holder: ORGANIZER,
        sender: ORGANIZER,
    },
    Roles {
        user: "adam",
        holder: ORGANIZER,
        sender: "adam",
    },
];

#[derive(Clone, Copy, Debug)]
enum Action {
    Rename,
    Remind,
    Postpone,
    Cancel,
    Delete,
    Answer(&'static str),
    Undo,
}

/// Returns the server's answer when it is asked whose calendar this is.
fn owner_and_sharer(roles: Roles) -> Response {
    let href = |person| {
        if person == roles.user {
            "/principals/alice/".to_owned()
        } else {
            format!("mailto:{person}@example.test")
        }
    };
    let (owner, sharer) = (href(roles.sender), href(roles.holder));
    Response::new(207).with_body(format!(
        "<multistatus xmlns='DAV:'><response><href>/calendars/alice/work/</href><propstat><prop>\
         <owner><href>{owner}</href></owner><invite><sharee><href>{sharer}</href>\
         <share-access><shared-owner/></share-access></sharee></invite>\
         </prop></propstat></response></multistatus>"
    ))
}

/// Starts a session on an account with one meeting, whose writes the scheduler passes on.
fn open(roles: Roles, route: Route) -> (Session, Rc<RefCell<Scheduler>>) {
    let (mut dav, meeting) = (Dav::new(Profile::indexed()), Meeting::parse(WEEKLY));
    dav.put("work", "m.ics", meeting.text());
    let mut scheduler = Scheduler::default();
    scheduler.copies = ATTENDEES
        .into_iter()
        .chain([ORGANIZER])
        .map(|person| (person, meeting.clone()))
        .collect();
    let (scheduler, mut session) = (
        Rc::new(RefCell::new(scheduler)),
        Session::new(&[("CALDAV_HISTORY_DIR", "h")], dav, START).unwrap(),
    );
    session.route = route;
    let shared = Rc::clone(&scheduler);
    session.intercept(move |dav, request| {
        if String::from_utf8_lossy(&request.body).contains("<d:owner/>") {
            return Ok(owner_and_sharer(roles));
        }
        let mut response = dav.respond(request);
        if request.method.is_write() && response.status < 300 {
            let is_silent = request.header("Schedule-Reply") == Some("F");
            let sender = (!is_silent).then_some(roles.sender);
            let meeting = dav.text("work", "m.ics").map(Meeting::parse);
            shared.borrow_mut().write(roles.holder, sender, meeting);
        } else if request.method == Method::Propfind {
            let address = format!("mailto:{}@", roles.user);
            response.body = String::from_utf8_lossy(&response.body)
                .replace("mailto:alice@", &address)
                .into();
        }
        Ok(response)
    });
    (session, scheduler)
}

/// Returns the start of each occurrence that takes place in the copy of `of`, by its slot, and the
/// answer of `person` to it.
fn view(
    scheduler: &Scheduler,
    of: &str,
    person: &str,
) -> BTreeMap<Option<When>, (Option<When>, Option<&'static str>)> {
    let Some(entry) = scheduler.copies.get(of).map(|copy| read(copy.text())) else {
        return BTreeMap::new();
    };
    let own = OwnAddresses::new([format!("{person}@example.test").as_str()]);
    let live = expand(&entry, &window("2027-01-01", "2027-03-01", "UTC"))
        .into_iter()
        .filter(|one| !entry.details(one).is_cancelled());
    let answer = |one| {
        ["ACCEPTED", "TENTATIVE", "DECLINED", "NEEDS-ACTION"]
            .into_iter()
            .find(|reply| entry.details(&one).has_replied(&own, reply))
    };
    live.map(|one| (one.slot, (one.start, answer(one))))
        .collect()
}

fn call_for(action: Action, id: String, day: &str, step: usize) -> (&'static str, Value) {
    match action {
        Action::Rename => (
            "update_event",
            json!({"id": id, "summary": format!("Title {step}")}),
        ),
        Action::Remind => (
            "update_event",
            json!({"id": id, "alarms": [format!("-PT{}M", step + 1)]}),
        ),
        Action::Postpone => (
            "update_event",
            json!({"id": id, "start": format!("2027-01-{day}T1{step}:00Z")}),
        ),
        Action::Cancel => ("update_event", json!({"id": id, "status": "CANCELLED"})),
        Action::Delete => ("delete_event", json!({"id": id})),
        Action::Answer(response) => ("respond_to_event", json!({"id": id, "response": response})),
        Action::Undo => ("undo_change", json!({})),
    }
}

#[test]
fn everybody_ends_up_as_the_question_said_and_nothing_is_sent_unsaid() {
    let actions = [
        Action::Rename,
        Action::Remind,
        Action::Postpone,
        Action::Cancel,
        Action::Delete,
        Action::Undo,
        Action::Undo,
        Action::Undo,
    ];
    let action = prop_oneof![4 => select(actions.to_vec()), 1 => select(vec!["ACCEPTED", "DECLINED"]).prop_map(Action::Answer)];
    let steps = prop::collection::vec(
        (action, prop::option::weighted(0.7, select(DAYS.to_vec()))),
        1..6,
    );
    check(
        400,
        (
            select(ROLES.to_vec()),
            select(vec![Route::Dialog, Route::Token]),
            steps,
        ),
        |(roles, route, steps)| {
            let (mut session, scheduler) = open(roles, route);
            for (step, (action, day)) in steps.into_iter().enumerate() {
                let mut id = session.dav.id("e1", "work", "m.ics");
                if let Some(day) = day {
                    let slot = BASE64_URL_SAFE_NO_PAD.encode(format!("202701{day}T090000Z"));
                    id = format!("{id}.{slot}");
                }
                let (tool, arguments) = call_for(action, id, day.unwrap_or(DAYS[0]), step);
                let before = scheduler.borrow().clone();
                let outcome = session.call(tool, arguments);
                let (question, after) = (session.questions.pop(), scheduler.borrow().clone());
                let Ok(result) = outcome else {
                    assert_eq!((after.copies, after.sent), (before.copies, before.sent));
                    continue;
                };
                let said = format!("{} {}", question.as_deref().unwrap_or(""), result["notes"]);
                if after.sent > before.sent {
                    assert!(
                        question
                            .as_ref()
                            .is_some_and(|text| text.contains("may be notified")),
                        "{said}"
                    );
                }
                if roles.holder != ORGANIZER {
                    assert!(
                        after
                            .titles_in_replies
                            .iter()
                            .all(|title| title == "Review"),
                        "{after:?}"
                    );
                }
                let is_significant =
                    matches!(action, Action::Postpone | Action::Cancel | Action::Delete);
                if roles.holder != roles.user && is_significant && after.copies != before.copies {
                    assert!(
                        question
                            .as_ref()
                            .is_some_and(|text| text.contains("olive@example.test")),
                        "{said}"
                    );
                }
                assert_agreement(roles, &said, &before, &after);
                // A reply comes back to the calendar that it was sent from, in a share.
                if let Some(copy) = after.copies.get(roles.holder).filter(|copy| {
                    session
                        .dav
                        .text("work", "m.ics")
                        .map(Meeting::parse)
                        .as_ref()
                        != Some(copy)
                }) {
                    session.dav.put("work", "m.ics", copy.text());
                }
            }
        },
    );
}

/// Checks that the other people's copies have changed as the question and the notes have `said`.
fn assert_agreement(roles: Roles, said: &str, before: &Scheduler, after: &Scheduler) {
    assert!(
        !after.has_sent_an_outdated_one
            && !after
                .copies
                .values()
                .any(Meeting::has_two_parts_for_one_slot),
        "{after:?}"
    );
    let mut others = ATTENDEES
        .into_iter()
        .chain([ORGANIZER])
        .filter(|&person| person != roles.holder);
    if said.contains("Its attendees may be notified") {
        let meant = view(after, ORGANIZER, "bea");
        assert!(
            others.all(|person| view(after, person, "bea") == meant),
            "{said}\n{after:?}"
        );
    } else if said.contains("Its organiser may be notified")
        || said.contains("Accept ")
        || said.contains("Decline ")
    {
        let (own, own_before) = (
            view(after, roles.holder, roles.user),
            view(before, roles.holder, roles.user),
        );
        let answer = |copy: &BTreeMap<_, (_, Option<&'static str>)>, slot| {
            copy.get(&slot)
                .map_or(Some("DECLINED"), |&(_, answer)| answer)
        };
        // What the user has cancelled or moved in their own copy is no longer the organiser's
        // meeting.
        let theirs = view(after, ORGANIZER, roles.user);
        let is_whole = after
            .copies
            .get(roles.holder)
            .or(before.copies.get(roles.holder))
            .is_some_and(|copy| !copy.text().contains("CANCELLED"));
        let is_in_step = is_whole
            && own
                .keys()
                .chain(own_before.keys())
                .all(|slot| theirs.contains_key(slot));
        for slot in theirs
            .keys()
            .filter(|slot| is_in_step && answer(&own, **slot) != answer(&own_before, **slot))
        {
            assert_eq!(
                answer(&theirs, *slot),
                answer(&own, *slot),
                "{said}\n{after:?}"
            );
        }
    } else {
        assert!(
            others.all(|person| after.copies.get(person) == before.copies.get(person)),
            "{said}\n{after:?}"
        );
    }
}
