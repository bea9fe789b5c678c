//! Writes to a meeting and their undoing, as the other people see them.

use super::account::START;
use super::post::{ATTENDEES, Meeting, ORGANIZER, Post};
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

const WEEKLY: &str = "BEGIN:VEVENT\r\nUID:m\r\nSUMMARY:Review\r\nDTSTART:20270111T090000Z\r\nDURATION:PT1H\r\n\
    RRULE:FREQ=WEEKLY;COUNT=4\r\nORGANIZER:mailto:olive@example.test\r\n\
    ATTENDEE;PARTSTAT=ACCEPTED:mailto:adam@example.test\r\nATTENDEE;PARTSTAT=TENTATIVE:mailto:bea@example.test\r\nEND:VEVENT";
const DAYS: [&str; 3] = ["11", "18", "25"];

/// Who the user is, whose calendar they write to, and in whose name the server schedules.
#[derive(Clone, Copy, Debug)]
struct Seat {
    user: &'static str,
    holder: &'static str,
    sender: &'static str,
}

const SEATS: [Seat; 4] = [
    Seat {
        user: ORGANIZER,
        holder: ORGANIZER,
        sender: ORGANIZER,
    },
    Seat {
        user: "adam",
        holder: "adam",
        sender: "adam",
    },
    // As a delegate, and in a share.
    Seat {
        user: "adam",
        holder: ORGANIZER,
        sender: ORGANIZER,
    },
    Seat {
        user: "adam",
        holder: ORGANIZER,
        sender: "adam",
    },
];

#[derive(Clone, Copy, Debug)]
enum Deed {
    Rename,
    Remind,
    Postpone,
    Cancel,
    Delete,
    Answer(&'static str),
    Undo,
}

fn open(seat: Seat, route: Route) -> (Session, Rc<RefCell<Post>>) {
    let (mut dav, meeting) = (Dav::new(Profile::indexed()), Meeting::parse(WEEKLY));
    dav.put("work", "m.ics", meeting.text());
    let mut post = Post::default();
    post.copies = ATTENDEES
        .into_iter()
        .chain([ORGANIZER])
        .map(|person| (person, meeting.clone()))
        .collect();
    let (post, mut session) = (
        Rc::new(RefCell::new(post)),
        Session::new(&[("CALDAV_HISTORY_DIR", "h")], dav, START).unwrap(),
    );
    session.route = route;
    let office = Rc::clone(&post);
    session.intercept(move |dav, request| {
        let href = |person| if person == seat.user { "/principals/alice/".to_owned() } else { format!("mailto:{person}@example.test") };
        if String::from_utf8_lossy(&request.body).contains("<d:owner/>") {
            let (owner, sharer) = (href(seat.sender), href(seat.holder));
            return Ok(Response::new(207).with_body(format!(
                "<multistatus xmlns='DAV:'><response><href>/calendars/alice/work/</href><propstat><prop><owner><href>{owner}</href></owner>\
                 <invite><sharee><href>{sharer}</href><share-access><shared-owner/></share-access></sharee></invite>\
                 </prop></propstat></response></multistatus>"
            )));
        }
        let mut response = dav.respond(request);
        if request.method.is_write() && response.status < 300 {
            let sender = Some(seat.sender).filter(|_| request.header("Schedule-Reply") != Some("F"));
            let mut post = office.borrow_mut();
            post.write(seat.holder, sender, dav.text("work", "m.ics").map(Meeting::parse));
        } else if request.method == Method::Propfind {
            response.body = String::from_utf8_lossy(&response.body).replace("mailto:alice@", &format!("mailto:{}@", seat.user)).into();
        }
        Ok(response)
    });
    (session, post)
}

/// The start of each occurrence that takes place, by its slot, and the answer of `person` to it.
fn view(
    post: &Post,
    of: &str,
    person: &str,
) -> BTreeMap<Option<When>, (Option<When>, Option<&'static str>)> {
    let Some(entry) = post.copies.get(of).map(|copy| read(copy.text())) else {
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

fn call_for(deed: Deed, id: String, day: &str, step: usize) -> (&'static str, Value) {
    match deed {
        Deed::Rename => (
            "update_event",
            json!({"id": id, "summary": format!("Title {step}")}),
        ),
        Deed::Remind => (
            "update_event",
            json!({"id": id, "alarms": [format!("-PT{}M", step + 1)]}),
        ),
        Deed::Postpone => (
            "update_event",
            json!({"id": id, "start": format!("2027-01-{day}T1{step}:00Z")}),
        ),
        Deed::Cancel => ("update_event", json!({"id": id, "status": "CANCELLED"})),
        Deed::Delete => ("delete_event", json!({"id": id})),
        Deed::Answer(response) => ("respond_to_event", json!({"id": id, "response": response})),
        Deed::Undo => ("undo_change", json!({})),
    }
}

#[test]
fn everybody_ends_up_as_the_question_said_and_nothing_is_sent_unsaid() {
    let deeds = [
        Deed::Rename,
        Deed::Remind,
        Deed::Postpone,
        Deed::Cancel,
        Deed::Delete,
        Deed::Undo,
        Deed::Undo,
        Deed::Undo,
    ];
    let deed = prop_oneof![4 => select(deeds.to_vec()), 1 => select(vec!["ACCEPTED", "DECLINED"]).prop_map(Deed::Answer)];
    let steps = prop::collection::vec(
        (deed, prop::option::weighted(0.7, select(DAYS.to_vec()))),
        1..6,
    );
    check(
        400,
        (
            select(SEATS.to_vec()),
            select(vec![Route::Dialog, Route::Token]),
            steps,
        ),
        |(seat, route, steps)| {
            let (mut session, post) = open(seat, route);
            for (step, (deed, day)) in steps.into_iter().enumerate() {
                let slot =
                    day.map(|day| BASE64_URL_SAFE_NO_PAD.encode(format!("202701{day}T090000Z")));
                let id = [session.dav.id("e1", "work", "m.ics")]
                    .into_iter()
                    .chain(slot)
                    .collect::<Vec<_>>()
                    .join(".");
                let (tool, arguments) = call_for(deed, id, day.unwrap_or(DAYS[0]), step);
                let before = post.borrow().clone();
                let outcome = session.call(tool, arguments);
                let (question, after) = (session.questions.pop(), post.borrow().clone());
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
                if seat.holder != ORGANIZER {
                    assert!(
                        after
                            .titles_in_replies
                            .iter()
                            .all(|title| title == "Review"),
                        "{after:?}"
                    );
                }
                let is_significant = matches!(deed, Deed::Postpone | Deed::Cancel | Deed::Delete);
                if seat.holder != seat.user && is_significant && after.copies != before.copies {
                    assert!(
                        question
                            .as_ref()
                            .is_some_and(|text| text.contains("olive@example.test")),
                        "{said}"
                    );
                }
                assert_agreement(seat, &said, &before, &after);
                // A reply comes back to the calendar that it was sent from, in a share.
                if let Some(copy) = after.copies.get(seat.holder).filter(|copy| {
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

fn assert_agreement(seat: Seat, said: &str, before: &Post, after: &Post) {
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
        .filter(|&person| person != seat.holder);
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
            view(after, seat.holder, seat.user),
            view(before, seat.holder, seat.user),
        );
        let answer = |copy: &BTreeMap<_, (_, Option<&'static str>)>, slot| {
            copy.get(&slot)
                .map_or(Some("DECLINED"), |&(_, answer)| answer)
        };
        // What the user has cancelled or moved in their own copy is no longer the organiser's meeting.
        let theirs = view(after, ORGANIZER, seat.user);
        let is_whole = after
            .copies
            .get(seat.holder)
            .or(before.copies.get(seat.holder))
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
