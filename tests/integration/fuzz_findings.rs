//! What the fuzzers found.

use crate::calendar::entries::{event, instant, resource, zone};
use crate::support::Session;
use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::busy::read_free_busy;
use caldav_mcp::calendar::clock::When;
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::edit::{
    Changes, Context, Patch, Refusal, Target, delete_occurrence, update,
};
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::{Entry, Extent};
use caldav_mcp::sim::Dav;
use caldav_mcp::{Response, Timestamp};
use serde_json::json;

const APIA: &str = "Pacific/Apia";

fn in_apia(ics: &str) -> Entry {
    Entry::parse(ics.as_bytes(), &zone(APIA)).unwrap()
}

fn updated_in_apia(entry: &Entry, changes: &Changes) -> Result<Entry, Refusal> {
    let context = Context {
        viewer: &zone(APIA),
        now: instant("2027-01-04"),
        own: &OwnAddresses::default(),
        storage: Default::default(),
    };
    Ok(update(entry, Target::Whole, changes, context)?.0)
}

#[test]
fn a_time_written_over_unreadable_parameters_can_be_read() {
    let entry = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:one\nDTSTART;TZID=Europe/Berlin:20270105T090000\n\
        DTEND;=x:20270105T100000\nDURATION:PT45M\nRRULE:FREQ=DAILY;COUNT=2\nEND:VEVENT\nEND:VCALENDAR\n";
    let mut dav = Dav::default();
    dav.put("work", "one.ics", entry);
    let mut session = Session::new(&[], dav, Timestamp(1_799_049_600_000)).unwrap();
    // The strict in-memory server would refuse the series itself, which has both DTEND and DURATION.
    session.intercept(|dav, request| {
        Ok(if request.method.is_write() {
            Response::new(204).with_header("etag", "\"2\"")
        } else {
            dav.respond(request)
        })
    });
    let id = session.call("list_events", json!({})).unwrap()["events"][1]["id"].take();
    let renamed = session
        .call("update_event", json!({"id": id, "summary": "New"}))
        .unwrap();
    assert_eq!(
        renamed["event"]["end"]["value"],
        "2027-01-06T09:45:00+01:00"
    );
}

#[test]
fn an_edit_that_would_join_a_stray_line_to_the_title_is_refused() {
    let entry =
        event(&["DTSTART:20270105T090000Z | SUMMARY:Choir | RRULE:FREQ=DAILY | stray words"]);
    let changes = Changes {
        recurrence: Patch::Clear,
        ..Changes::default()
    };
    let refusal = updated_in_apia(&in_apia(&entry), &changes).err().unwrap();
    assert!(refusal.to_string().contains("damaged line"));
}

#[test]
fn a_journal_entry_takes_no_length_from_a_period() {
    let lines = "DTSTART:20270104T090000Z | RDATE;VALUE=PERIOD:20270105T090000Z/P9D";
    let mut dav = Dav::default();
    dav.put(
        "work",
        "one.ics",
        event(&[lines]).replace("VEVENT", "VJOURNAL"),
    );
    let mut session = Session::new(&[], dav, Timestamp(1_799_049_600_000)).unwrap();
    let counts = ["2027-01-05", "2027-01-07"].map(|from| {
        session
            .call("list_journals", json!({"from": from}))
            .unwrap()["count"]
            .take()
    });
    assert_eq!(counts, [1, 0]);
}

#[test]
fn a_zone_name_that_its_escapes_make_longer_than_the_limit_is_still_read() {
    let start = format!("DTSTART;TZID={}:20270105T090000", "^a".repeat(120));
    let entry = in_apia(&event(&[&format!("{start} | RRULE:FREQ=DAILY;COUNT=2")]));
    let context = Context {
        viewer: &zone(APIA),
        now: instant("2027-01-04"),
        own: &OwnAddresses::default(),
        storage: Default::default(),
    };
    let first = entry.schedule.whole().start.unwrap();
    let edited = delete_occurrence(&entry, first, context).unwrap().unwrap();
    let budget = Budget::for_one_series();
    assert_eq!(edited.schedule.deleted_slots(&budget), [first]);
}

#[test]
fn a_parameter_without_a_value_does_not_hide_the_zone_after_it() {
    for parameters in [";ODD;TZID=Europe/Berlin", ";;TZID=Europe/Berlin"] {
        let entry = event(&[&format!("DTSTART{parameters}:20270105T090000")]);
        assert_eq!(
            in_apia(&entry).schedule.whole().start,
            Some(When::At(instant("2027-01-05T08:00")))
        );
    }
}

/// Of an override with that DTSTART, after it is moved to 09:00 UTC on 11 January.
fn moved_start(start: &str) -> Result<Option<When>, Refusal> {
    let entry = in_apia(&event(&[&format!(
        "RECURRENCE-ID;TZID=Europe/Berlin:20270111T090000 | DTSTART{start}"
    )]));
    let changes = Changes {
        start: Patch::Set(TimeArgument::parse("2027-01-11T09:00Z").unwrap()),
        ..Changes::default()
    };
    Ok(updated_in_apia(&entry, &changes)?.schedule.whole().start)
}

#[test]
fn a_time_written_beside_malformed_parameters_is_the_one_asked_for() {
    let long_once_escaped = format!(";TZID={}/Asia/Tokyo:20270104T090000", "^x".repeat(100));
    for start in [
        &long_once_escaped,
        ";ODD:20270104T090000",
        ";TZID=America/\rNew_York:20270104T090000",
    ] {
        assert_eq!(
            moved_start(start),
            Ok(Some(When::At(instant("2027-01-11T09:00")))),
            "{start}"
        );
    }
}

#[test]
fn a_busy_period_that_ends_before_it_starts_makes_the_reply_unreadable() {
    for (end, is_read) in [
        ("20270105T090000Z", true),
        ("20270105T070000Z", false),
        ("-PT1H", false),
    ] {
        let reply = resource("VFREEBUSY", &[format!("FREEBUSY:20270105T080000Z/{end}")]);
        assert_eq!(read_free_busy(reply.as_bytes()).is_ok(), is_read, "{end}");
    }
}

#[test]
fn a_flawed_entry_is_found_where_it_is_shown() {
    for (kind, tool, lines) in [
        (
            "VEVENT",
            "list_events",
            "RECURRENCE-ID:20270122T090000Z\nDTSTART:soon\nDTEND:20270112T120000Z",
        ),
        (
            "VEVENT",
            "list_events",
            "RECURRENCE-ID:20270122T090000Z\nDTSTART;=x:20270312T120000",
        ),
        (
            "VTODO",
            "list_tasks",
            "DUE:20270122T090000Z\nDTSTART;=x:20270312T120000",
        ),
        (
            "VTODO",
            "list_tasks",
            "DUE;TZID=Nowhere:20270122T090000\nDTEND:20260104T100000Z",
        ),
    ] {
        let ics =
            format!("BEGIN:VCALENDAR\nBEGIN:{kind}\nUID:one\n{lines}\nEND:{kind}\nEND:VCALENDAR\n");
        let Entry { document, schedule } = in_apia(&ics);
        let shown = zone(APIA).start_of(schedule.whole().anchor().unwrap());
        assert!(
            Extent::of(&document, Some(&schedule)).overlaps(&(shown..shown.plus(1))),
            "{lines}"
        );

        let mut dav = Dav::default();
        dav.put("work", "one.ics", ics);
        let mut session = Session::new(&[], dav, Timestamp(1_799_049_600_000)).unwrap();
        let day = session
            .call(tool, json!({"from": "2027-01-22", "to": "2027-01-23"}))
            .unwrap();
        assert_eq!(day["count"], 1, "{lines}: {day}");
    }
}

#[test]
fn deleting_the_last_readable_occurrence_never_brings_a_deleted_one_back() {
    for (of_the_master, overridden) in [
        ("EXRULE:FREQ=MONTHLY", "20270106T090000Z"),
        ("EXDATE:20270105T090000Z", "20270106T090000Z"),
        ("SUMMARY:Overridden", "20270105T090000Z"),
    ] {
        let entry = in_apia(&format!(
            "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:one\nDTSTART:20270105T090000Z\nRDATE:soon\n\
             {of_the_master}\nEND:VEVENT\nBEGIN:VEVENT\nUID:one\nRECURRENCE-ID:{overridden}\n\
             DTSTART:20270112T110000Z\nEND:VEVENT\nEND:VCALENDAR\n"
        ));
        let context = Context {
            viewer: &zone(APIA),
            now: instant("2027-01-04"),
            own: &OwnAddresses::default(),
            storage: Default::default(),
        };
        let slot = entry.schedule.overridden().next().unwrap().slot.unwrap();
        let refusal = delete_occurrence(&entry, slot, context).err().unwrap();
        assert!(
            refusal.to_string().contains("the only occurrence"),
            "{of_the_master}: {refusal}"
        );
    }
}
