//! A feed's entries in the tools, and the ways in which publishers write them.

use super::*;
use crate::program::assert_mentions;

#[test]
fn a_feed_takes_part_in_every_read_and_changes_no_other_id() {
    let task = "BEGIN:VTODO\nUID:t\nSUMMARY:Homework\nDUE:20270105T120000Z\nEND:VTODO\n";
    let mut user = Subscriber::new(published(&(lesson("Maths", 10) + task)));
    let mut before = Session::new(&[], user.session.dav.clone(), NOW).unwrap();
    let before = before.call("list_events", that_day()).unwrap();
    let listing = user.list();
    assert_eq!(listing["events"][0]["id"], before["events"][0]["id"]);
    assert_eq!(listing["events"][1]["calendar"], FEED);

    let free = ["2027-01-05T09:00:00Z", "2027-01-05T11:00:00Z"];
    assert_eq!(column(&user.free_busy()["free"], "start"), free);
    assert_eq!(
        titles(&user.call("search_events", json!({"query": "math"}))),
        ["Maths"]
    );
    assert_eq!(
        column(&user.call("list_tasks", json!({}))["tasks"], "summary"),
        ["Homework"]
    );
    for name in ["school", FEED, "feed://school/feed/"] {
        let only = user.call("list_events", json!({"calendars": [name]}));
        assert_eq!(titles(&only), ["Maths"]);
    }
    let calendars = user.call("list_calendars", json!({}));
    let feed = calendars["calendars"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [
            &feed["id"],
            &feed["short_name"],
            &feed["feed"],
            &feed["read_only"]
        ],
        [&json!(FEED), &json!("school"), &json!(true), &json!(true)]
    );
    let info = user.call("get_server_info", json!({}));
    assert!(
        info["principal"].is_string() && info["accounts"][1]["feed_entries"] == 2,
        "{info}"
    );

    let clash = json!({"calendar_id": "work", "summary": "Call", "start": "2027-01-05T10:30Z"});
    assert_eq!(
        user.call("create_event", clash)["conflicts"][0]["calendar"],
        FEED
    );
    assert_eq!(user.fetches().len(), 1);
}

#[test]
fn an_id_and_a_ref_lead_to_their_entry_in_a_process_without_a_copy() {
    let mut user = Subscriber::new(published(&lesson("Maths", 10)));
    let agenda = user.call(
        "list_events",
        json!({"view": "agenda", "calendars": ["school"]}),
    );
    for id in [
        &agenda["days"][0]["events"][0]["ref"],
        &user.list()["events"][1]["id"],
    ] {
        let mut other = Subscriber::new(published(&lesson("Maths", 11)));
        let found = other.call("get_event", json!({"id": id}));
        assert_eq!(found["event"]["summary"], "Maths");
    }
}

#[test]
fn every_write_is_refused_with_the_reason_and_asks_nothing() {
    let mut user = Subscriber::new(published(&lesson("Maths", 10)));
    let listing = user.list();
    let (own, id) = (&listing["events"][0]["id"], &listing["events"][1]["id"]);
    let delete = json!({"tool": "delete_event", "arguments": {"id": id}});
    for (tool, arguments) in [
        (
            "create_event",
            json!({"calendar_id": "school", "summary": "A", "start": "2027-01-06"}),
        ),
        ("create_task", json!({"calendar_id": FEED, "summary": "A"})),
        ("update_event", json!({"id": id, "summary": "A"})),
        ("delete_event", json!({"id": id})),
        (
            "respond_to_event",
            json!({"id": id, "response": "ACCEPTED"}),
        ),
        (
            "move_event",
            json!({"id": id, "destination_calendar_id": "work"}),
        ),
        (
            "move_event",
            json!({"id": own, "destination_calendar_id": "school"}),
        ),
        ("apply_changes", json!({"changes": [delete]})),
    ] {
        let error = user.session.call(tool, arguments).unwrap_err();
        assert_mentions(&error, &[FEED, "is a feed", "Nothing was changed"]);
    }
    assert!(user.session.writes().is_empty() && user.session.questions.is_empty());
}

#[test]
fn a_feed_that_is_down_stops_no_write_elsewhere() {
    let mut user = Subscriber::new(Response::new(500));
    let new = json!({"calendar_id": "work", "summary": "Call", "start": "2027-01-05T10:30Z"});
    let created = user.call("create_event", new);
    assert_eq!(user.session.writes().len(), 1);
    // The search for clashes has missed a calendar, and says so.
    assert_ne!(notes(&created), "");
}

#[test]
fn one_of_two_feeds_can_be_somebody_elses() {
    let list = format!("{LIST} partner=https://feeds.example.test/partner.ics");
    let variables = [
        ("CALDAV_FEEDS", &*list),
        ("CALDAV_NOT_BUSY", "partner:/feed/"),
    ];
    let config = Dav::default().config(&variables).unwrap();
    let mut user = Subscriber::start(Dav::default(), config, published(&lesson("Maths", 9)));
    assert_eq!(titles(&user.list()), ["Maths", "Maths"]);
    assert_eq!(column(&user.free_busy()["busy"], "calendar"), [FEED]);
}

#[test]
fn an_old_id_never_names_another_event() {
    let at =
        |uid: &str, title: &str| event(&format!("{uid}SUMMARY:{title}\nDTSTART:20270105T090000Z"));
    for (old, new) in [("UID:1\n", "UID:2\n"), ("", "")] {
        let mut user = Subscriber::without_caldav(published(&at(old, "Maths")));
        let id = user.list()["events"][0]["id"].clone();
        user.serve(Ok(published(&at(new, "Art"))));
        user.session.advance(15 * MINUTE);
        let error = user
            .session
            .call("get_event", json!({"id": id}))
            .unwrap_err();
        assert_mentions(&error, &["not found", "feed"]);
        assert_eq!(titles(&user.list()), ["Art"]);
    }
}

#[test]
fn events_without_a_uid_of_their_own_or_a_master_are_all_busy() {
    for lines in [
        "",
        "UID:same\n",
        "UID:same\nRECURRENCE-ID:20270105THH0000Z\n",
    ] {
        let at = |hour| {
            event(
                &format!("{lines}SUMMARY:Busy\nDTSTART:20270105THH0000Z\nDURATION:PT1H")
                    .replace("HH", hour),
            )
        };
        let mut user = Subscriber::without_caldav(published(&(at("08") + &at("11"))));
        let free = user.free_busy()["free"].clone();
        assert_eq!(
            (free[0]["minutes"].as_i64(), free.get(1)),
            (Some(120), None),
            "{lines}"
        );
    }
}

#[test]
fn outlooks_own_status_says_whether_a_cancelled_meeting_takes_time() {
    let meeting = |hour: &str, status: &str| {
        event(&format!(
            "UID:{hour}\nSUMMARY:Canceled: X\nSTATUS:CONFIRMED\nTRANSP:OPAQUE\n\
             DTSTART:20270105T{hour}0000Z\nDURATION:PT1H\nX-MICROSOFT-CDO-BUSYSTATUS:{status}"
        ))
    };
    let mut user =
        Subscriber::without_caldav(published(&(meeting("09", "FREE") + &meeting("11", "OOF"))));
    assert_eq!(titles(&user.list()), ["Canceled: X"; 2]);
    assert_eq!(
        column(&user.free_busy()["busy"], "start"),
        ["2027-01-05T11:00:00Z"]
    );
}

#[test]
fn a_feed_of_busy_time_says_nothing_outside_its_span() {
    let mut user = Subscriber::without_caldav(published(
        "BEGIN:VFREEBUSY\nDTSTART:20270105T000000Z\nDTEND:20270105T100000Z\n\
         FREEBUSY:20270105T090000Z/PT1H\nEND:VFREEBUSY\n\
         BEGIN:VFREEBUSY\nDTSTART:20270105T100000Z\nDTEND:20270106T000000Z\n\
         FREEBUSY;FBTYPE=FREE:20270105T100000Z/PT1H\nEND:VFREEBUSY\n",
    ));
    let free = ["2027-01-05T08:00:00Z", "2027-01-05T10:00:00Z"];
    assert_eq!(column(&user.free_busy()["free"], "start"), free);
    let later = json!({"from": "2027-01-05", "to": "2027-01-07", "min_minutes": 60});
    let result = user.call("get_free_busy", later);
    assert_eq!(
        (&result["free"], &result["incomplete"]),
        (&json!(null), &json!([FEED]))
    );
    assert_mentions(
        &notes(&result),
        &["only from 2027-01-05T00:00", "to 2027-01-06T00:00"],
    );
}

#[test]
fn a_window_beyond_the_entries_gets_a_note() {
    let birthday = event("UID:b\nDTSTART;VALUE=DATE:20261001\nRRULE:FREQ=YEARLY");
    let course = event("UID:c\nDTSTART:20261102T090000Z\nRRULE:FREQ=WEEKLY;COUNT=35");
    let mut user = Subscriber::without_caldav(published(&(birthday + &course)));
    let mut notes_on =
        |from, to| notes(&user.call("get_free_busy", json!({"from": from, "to": to})));
    assert_eq!(notes_on("2026-10-20", "2027-07-10"), "");
    for (from, to) in [("2027-07-05", "2027-07-06"), ("2027-06-01", "2027-10-01")] {
        assert_mentions(
            &notes_on(from, to),
            &[FEED, "seems to end on 2027-06-28", "may not be free"],
        );
    }
    assert_mentions(
        &notes_on("2026-09-01", "2026-09-08"),
        &["seems to begin on 2026-11-02"],
    );

    let mut user = Subscriber::without_caldav(published(""));
    assert_mentions(&notes(&user.list()), &["is empty"]);
}

#[test]
fn the_stamp_of_a_feed_does_not_make_its_entries_new() {
    let stamped = |title: &str, more: &str| {
        event(&format!(
            "UID:{title}\nSUMMARY:{title}\nDTSTAMP:20270104T000000Z\nDTSTART:20270105T090000Z{more}"
        ))
    };
    let lines = stamped("Unknown", "")
        + &stamped("Old", "\nLAST-MODIFIED:20260101T000000Z")
        + &stamped("New", "\nLAST-MODIFIED:20270103T000000Z");
    let mut user = Subscriber::without_caldav(published(&lines));
    let found = user.call("search_events", json!({"changed_since": "2027-01-01"}));
    assert_eq!(titles(&found), ["New"]);
    assert_mentions(&notes(&found), &[FEED, "do not say when they were changed"]);
}

#[test]
fn a_charset_is_obeyed_unless_the_body_is_utf_8() {
    let text = calendar(&lesson("Prüfung", 9));
    let latin_1: Vec<_> = text.chars().map(|letter| letter as u8).collect();
    for body in [latin_1, text.into_bytes()] {
        let reply =
            Response::new(200).with_header("content-type", "text/calendar; charset=ISO-8859-1");
        let mut user = Subscriber::without_caldav(reply.with_body(body));
        assert_eq!(titles(&user.list()), ["Prüfung"]);
    }
}

#[test]
fn a_zone_that_is_spelled_and_defined_unlike_ianas_is_read_by_its_definition() {
    let zone = |name: &str| {
        format!(
            "BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:19700101T000000\n\
             TZOFFSETFROM:+0200\nTZOFFSETTO:+0200\nEND:STANDARD\nEND:VTIMEZONE\n"
        )
    };
    let at_eleven = |name: &str| {
        event(&format!(
            "UID:{name}\nDTSTART;TZID={name}:20270105T110000\nDURATION:PT1H"
        ))
    };
    let lines = zone("Europe/lisbon")
        + &zone("Europe/Lisbon")
        + &["Europe/lisbon", "europe/berlin", "Europe/Lisbon"]
            .map(at_eleven)
            .concat();
    let mut user = Subscriber::without_caldav(published(&lines));
    assert_eq!(
        column(&user.free_busy()["busy"], "start"),
        [
            "2027-01-05T09:00:00Z",
            "2027-01-05T10:00:00Z",
            "2027-01-05T11:00:00Z"
        ]
    );
}

#[test]
fn one_long_series_does_not_extend_the_reach_of_a_feed() {
    let long = event("UID:l\nDTSTART:20200107T090000Z\nRRULE:FREQ=WEEKLY;UNTIL=20301231T000000Z");
    let course = event("UID:c\nDTSTART:20261229T090000Z\nRRULE:FREQ=WEEKLY;COUNT=2");
    for other in [lesson("Maths", 10), course] {
        let mut user = Subscriber::without_caldav(published(&(other + &long)));
        let mut notes_on =
            |day| notes(&user.call("get_free_busy", json!({"from": day, "to": day})));
        assert_eq!(notes_on("2027-01-05"), "");
        assert_mentions(&notes_on("2027-12-01"), &["seems to end on 2027-01-05"]);
        assert_mentions(&notes_on("2026-03-01"), &["seems to begin on"]);
    }
}

#[test]
fn no_event_that_shares_a_uid_is_left_out_silently() {
    let at = |title: &str, hour: u32, sequence: u32| {
        event(&format!(
            "UID:same\nSUMMARY:{title}\nDTSTART:20270105T{hour}0000Z\nDURATION:PT1H\n\
             SEQUENCE:{sequence}"
        ))
    };
    for (second, hours, is_noted) in [
        (at("Art", 11, 2), vec![10, 11], false),
        (at("Art", 10, 1), vec![10], true),
        (at("Art", 10, 2), vec![10], true),
        (at("Maths", 11, 1), vec![10, 11], false),
        (at("Maths", 11, 2), vec![11], true),
    ] {
        let mut user = Subscriber::without_caldav(published(&(at("Maths", 10, 1) + &second)));
        assert_eq!(titles(&user.list()).len(), hours.len(), "{second}");
        let result = user.free_busy();
        let starts = hours.iter().map(|hour| format!("2027-01-05T{hour}:00:00Z"));
        assert_eq!(column(&result["busy"], "start"), Vec::from_iter(starts));
        assert_eq!(
            notes(&result).contains("leaves out 1 other, first at line 4"),
            is_noted,
            "{result}"
        );
    }
}

/// An event of one hour on the day of the lessons, whose DTSTART goes on with `start`.
fn starting(uid: &str, start: &str) -> String {
    event(&format!(
        "UID:{uid}\nSUMMARY:{uid}\nDTSTART{start}\nDURATION:PT1H"
    ))
}

/// The starts of the busy periods on the day of the lessons, and the notes on them.
fn busy_that_day(lines: &str) -> (Vec<String>, String) {
    let result = Subscriber::without_caldav(published(lines)).call("get_free_busy", that_day());
    let starts = column(&result["busy"], "start");
    (
        starts
            .iter()
            .map(|start| start[11..16].to_owned())
            .collect(),
        notes(&result),
    )
}

#[test]
fn only_floating_times_are_in_the_zone_that_the_feed_names() {
    let lines = "X-WR-TIMEZONE:America/New_York\n".to_owned()
        + &starting("floating", ":20270105T100000")
        + &starting("utc", ":20270105T100000Z")
        + &starting("zoned", ";TZID=Europe/Berlin:20270105T090000");
    let (starts, notes) = busy_that_day(&lines);
    assert_eq!(starts, ["08:00", "10:00", "15:00"]);
    assert_eq!(notes, "");
}

#[test]
fn each_of_outlooks_zones_is_read_by_its_own_definition() {
    let mut lines = String::new();
    for (name, offset) in [
        ("Customized Time Zone", "+0530"),
        ("Eastern Standard Time 1", "-0300"),
        ("Eastern Standard Time", "-0500"),
    ] {
        lines += &starting(name, &format!(";TZID=\"{name}\":20270105T100000"));
        let definition = format!(
            "BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:16010101T000000\n\
             TZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nEND:STANDARD\nEND:VTIMEZONE\n"
        );
        lines += &definition;
    }
    let (starts, notes) = busy_that_day(&lines);
    assert_eq!(starts, ["04:30", "13:00", "15:00"]);
    assert_eq!(notes, "");
}

#[test]
fn an_unknown_zone_is_a_guess_that_nobody_is_told_to_update() {
    let unknown = "X-WR-TIMEZONE:Mars/Olympus\n".to_owned();
    for lines in [
        starting("a", ";TZID=Customized Time Zone:20270105T200000"),
        unknown.clone() + &starting("a", ":20270105T200000"),
    ] {
        let mut user = Subscriber::without_caldav(published(&lines));
        assert_mentions(&notes(&user.list()), &["time zone is not defined"]);
        let result = user.free_busy();
        assert_eq!(result["free"], json!([]));
        assert_mentions(&notes(&result), &["is not defined", "counts as busy"]);
        assert!(!notes(&result).contains("update_event"), "{result}");
    }
    for lines in [
        unknown + &starting("a", ":20270105T100000Z"),
        "X-WR-TIMEZONE:\n".to_owned() + &starting("a", ":20270105T100000"),
    ] {
        assert_eq!(
            busy_that_day(&lines),
            (vec!["10:00".to_owned()], String::new())
        );
    }
}

#[test]
fn a_feed_whose_zones_would_pass_the_memory_limit_is_refused_by_that_limit() {
    let zone = format!(
        "BEGIN:VTIMEZONE\nTZID:Own\nX-A:{}\nEND:VTIMEZONE\n",
        "a".repeat(100_000)
    );
    let events = (0..3_000).map(|uid| starting(&uid.to_string(), ";TZID=Own:20270105T100000"));
    let mut user = Subscriber::new(published(&(zone + &events.collect::<String>())));
    assert_mentions(&user.list()["notes"].to_string(), &["limit of 256 MiB"]);
}

#[test]
fn a_location_that_icloud_has_folded_wrongly_harms_no_event() {
    let misfolded = event(
        "X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-ADDRESS=\"1 Main Street\n\
         Springfield\";X-TITLE=Hall:geo:1,2\nUID:a\nDTSTART:20270105T090000Z\nDURATION:PT1H",
    );
    let (starts, notes) = busy_that_day(&(misfolded + &lesson("Maths", 11)));
    assert_eq!(starts, ["09:00", "11:00"]);
    assert_eq!(notes, "");
}
