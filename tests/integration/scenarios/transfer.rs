//! Importing and exporting .ics files.

use super::world::*;
use serde_json::{Value, json};

const ALICE_INVITES_BOB: &str = "ORGANIZER;CN=Alice:mailto:alice@example.test
    ATTENDEE;CN=Bob;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:bob@example.test";

fn importer(world: &World) -> Assistant {
    world.assistant_with(Route::Dialog, &[("CALDAV_EXTRA_TOOLS", "true")])
}

fn into_work(world: &World, ics: &str) -> Value {
    json!({"ics": ics, "calendar_id": world.work.id})
}

/// How many entries were new, newer, unchanged and refused.
fn counts(result: &Value) -> [u64; 4] {
    ["new", "newer", "unchanged", "refused"].map(|name| result[name].as_u64().unwrap())
}

/// A series with a deleted and a moved occurrence, and an alarm.
fn standup() -> String {
    let series = weekly(
        "Standup",
        "EXDATE;TZID=Europe/Berlin:20360324T090000
        BEGIN:VALARM
        ACTION:DISPLAY
        DESCRIPTION:Soon
        TRIGGER:-PT10M
        END:VALARM",
    );
    let slot = "RECURRENCE-ID;TZID=Europe/Berlin:20360331T090000";
    series + &meeting("Late standup", "20360401T1400", slot)
}

#[test]
fn a_file_is_imported_once_updated_by_a_newer_one_and_taken_back() {
    let world = World::new();
    let mut assistant = importer(&world);
    let train = |start, sequence| {
        let event = meeting("Train", start, &format!("SEQUENCE:{sequence}"));
        file(&event, &world.uid("train"))
    };
    let series = file(&standup(), &world.uid("standup"));
    let first = into_work(&world, &(train("20360326T0800", 0) + &series));
    let second = into_work(&world, &(train("20360326T1100", 1) + &series));
    let listed = |train: &str| {
        [
            "Mon 2036-03-17 09:00 Standup",
            &format!("Wed 2036-03-26 {train} Train"),
            "Tue 2036-04-01 14:00 Late standup",
            "Mon 2036-04-07 09:00 Standup",
        ]
        .map(str::to_owned)
    };

    assert_eq!(
        counts(&assistant.approve("import_entries", first.clone())),
        [2, 0, 0, 0]
    );
    assert_eq!(rows(&assistant.spring("events")), listed("08:00"));
    let again = world.unchanged_by(|| assistant.call("import_entries", first.clone()));
    assert_eq!(counts(&again), [0, 0, 2, 0]);

    assert_eq!(
        counts(&assistant.approve("import_entries", second)),
        [0, 1, 1, 0]
    );
    let older = world.unchanged_by(|| assistant.call("import_entries", first));
    assert_eq!(counts(&older), [0, 0, 1, 1]);
    assert_eq!(rows(&assistant.spring("events")), listed("11:00"));

    assistant.approve("undo_change", json!({}));
    assert_eq!(rows(&assistant.spring("events")), listed("08:00"));
    assistant.approve("undo_change", json!({}));
    assert!(world.work.stored().is_empty());
}

#[test]
fn times_that_break_the_standard_keep_their_meaning_in_an_import() {
    let world = World::new();
    let mut assistant = importer(&world);
    let events = [
        // The deleted day is given as Berlin's midnight in UTC.
        "SUMMARY:Course\nDTSTART;VALUE=DATE:20360317\nRRULE:FREQ=DAILY;COUNT=3
        EXDATE:20360317T230000Z",
        "SUMMARY:Pills\nDTSTART;TZID=Europe/Berlin:20360320T120000\nDURATION:PT5M
        RRULE:FREQ=DAILY;COUNT=4;BYHOUR=12,15\nEXDATE;VALUE=DATE:20360321",
        "SUMMARY:Call\nDTSTART;TZID=Europe/Berlin:20360324T100000\nDURATION:PT1H
        RRULE:FREQ=DAILY;COUNT=2\nEXDATE:20360325T100000",
        "SUMMARY:Both\nDTSTART:20360326T100000Z\nDTEND:20360326T110000Z\nDURATION:PT2H",
        "SUMMARY:Fair\nDTSTART:20360326T230000Z\nDTEND:20360327T230000Z
        X-MICROSOFT-CDO-ALLDAYEVENT:TRUE\nRRULE:FREQ=DAILY;COUNT=1\nRDATE;VALUE=DATE:20360329",
    ];
    let as_file = |(lines, name): (&str, &str)| file(&event(lines), &world.uid(name));
    let ics: String = events
        .into_iter()
        .zip(["a", "b", "c", "d", "e"])
        .map(as_file)
        .collect();
    let result = assistant.approve("import_entries", into_work(&world, &ics));
    assert_eq!(counts(&result), [5, 0, 0, 0]);
    assert_eq!(
        rows(&assistant.spring("events")),
        [
            "Mon 2036-03-17 Course",
            "Wed 2036-03-19 Course",
            "Thu 2036-03-20 12:00 Pills",
            "Thu 2036-03-20 15:00 Pills",
            "Mon 2036-03-24 10:00 Call",
            "Wed 2036-03-26 11:00 Both",
            "Thu 2036-03-27 Fair",
            "Sat 2036-03-29 Fair",
        ]
    );
    let again = world.unchanged_by(|| assistant.call("import_entries", into_work(&world, &ics)));
    assert_eq!(counts(&again), [0, 0, 5, 0]);
}

#[test]
fn an_imported_period_without_a_zone_is_in_that_of_its_series_needs_periods() {
    let world = World::new();
    let mut assistant = importer(&world);
    let lines = "SUMMARY:Talk\nDTSTART;TZID=America/New_York:20360401T090000\nDURATION:PT1H
        RRULE:FREQ=DAILY;COUNT=1\nRDATE;VALUE=PERIOD:20360402T100000/PT3H";
    let ics = file(&event(lines), &world.uid("a"));
    assistant.approve("import_entries", into_work(&world, &ics));
    let listed = assistant.spring("events");
    assert_eq!(
        rows(&listed),
        ["Tue 2036-04-01 15:00 Talk", "Wed 2036-04-02 16:00 Talk"]
    );
    assert_eq!(listed[1]["end"]["value"], "2036-04-02T13:00:00-04:00");
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_imported_invitation_reaches_nobody_needs_two_users() {
    let (alices, bobs) = (World::new(), World::of("bob"));
    let mut alice = importer(&alices);
    let invitation = |more: &str| {
        meeting(
            "Retreat",
            "20360324T0900",
            &format!("{ALICE_INVITES_BOB}\n{more}"),
        )
    };
    // The same meeting, stored by another client, shows that Bob would get it.
    let control = alices.home.put("control.ics", &invitation(""));
    alices.expect_copies_of(&control);
    assert!(bobs.traces_of(&control.uid()) > 0);

    let uid = alices.uid("retreat");
    for (more, expected) in [
        ("", [1, 0, 0, 0]),
        ("SEQUENCE:1\nLOCATION:Hut", [0, 1, 0, 0]),
    ] {
        let result = alice.approve(
            "import_entries",
            into_work(&alices, &file(&invitation(more), &uid)),
        );
        assert_eq!(counts(&result), expected);
        assert_eq!(bobs.traces_of(&uid), 0);
    }
    let stored = alices.work.content().concat();
    let has_bob = |line: &String| {
        line.starts_with("X-CALDAV-MCP-ATTENDEE;") && line.ends_with("bob@example.test")
    };
    assert!(stored.iter().any(has_bob), "{stored:?}");

    for _ in ["the update", "the import"] {
        alice.approve("undo_change", json!({}));
        assert_eq!(bobs.traces_of(&uid), 0);
    }
    assert!(alices.work.stored().is_empty());
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_imported_answer_does_not_reach_the_organiser_needs_two_users() {
    let (alices, bobs) = (World::new(), World::of("bob"));
    let entry = alices.work.put(
        "offsite.ics",
        &meeting("Offsite", "20360324T0900", ALICE_INVITES_BOB),
    );
    let uid = entry.uid();
    let before = (entry.text(), alices.traces_of(&uid));
    assert!(bobs.traces_of(&uid) > 0);

    let accepted = meeting(
        "Offsite",
        "20360324T0900",
        &ALICE_INVITES_BOB.replace("NEEDS-ACTION", "ACCEPTED"),
    );
    let mut bob = importer(&bobs);
    let result = bob.approve("import_entries", into_work(&bobs, &file(&accepted, &uid)));
    // Cyrus keeps the entry out, since the invitation is in another of Bob's calendars.
    assert_eq!(counts(&result)[0] + counts(&result)[3], 1);
    assert_eq!((entry.text(), alices.traces_of(&uid)), before);
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn a_file_never_replaces_a_meeting_that_others_have_needs_two_users() {
    let (alices, bobs) = (World::new(), World::of("bob"));
    let entry = alices.work.put(
        "summit.ics",
        &meeting("Summit", "20360324T0900", ALICE_INVITES_BOB),
    );
    alices.expect_copies_of(&entry);
    let before = bobs.traces_of(&entry.uid());
    let moved = meeting(
        "Summit",
        "20360325T0900",
        &format!("{ALICE_INVITES_BOB}\nSEQUENCE:9"),
    );
    let arguments = into_work(&alices, &file(&moved, &entry.uid()));
    let result = alices.unchanged_by(|| importer(&alices).call("import_entries", arguments));
    assert!(
        only(&result["refusals"])["reason"]
            .as_str()
            .unwrap()
            .contains("could notify")
    );
    assert_eq!(bobs.traces_of(&entry.uid()), before);
}

/// The unfolded lines of the entries in a file, sorted, without the calendar's own.
fn lines_of_entries(ics: &str) -> Vec<String> {
    let unfolded = ics.replace("\r\n ", "");
    let of_entries = unfolded
        .lines()
        .filter(|line| !line.starts_with("X-WR-CALNAME"));
    let mut lines: Vec<_> = of_entries.map(str::to_owned).collect();
    lines.sort();
    lines
}

#[test]
#[ignore = "needs a real server: tests/servers/run"]
fn an_export_that_is_imported_elsewhere_and_exported_again_says_the_same() {
    let world = World::new();
    let texts = "LOCATION:Café Olé\\, upstairs
        DESCRIPTION:First line\\nSecond line
        CATEGORIES:Friends
        X-OTHER-APP:kept";
    let outlook =
        "SUMMARY:Call\nDTSTART;TZID=W. Europe Standard Time:20360402T100000\nDURATION:PT30M";
    let holiday = "SUMMARY:Trip\nDTSTART;VALUE=DATE:20360410\nDTEND;VALUE=DATE:20360413";
    let originals = [
        world.work.put("standup.ics", &standup()),
        world
            .work
            .put("dinner.ics", &meeting("Dinner", "20360329T1900", texts)),
        world.work.put("call.ics", &event(outlook)),
        world.work.put("trip.ics", &event(holiday)),
        world.work.put(
            "tax.ics",
            &task("SUMMARY:Tax\nDUE;VALUE=DATE:20360415\nPRIORITY:1"),
        ),
    ];
    let mut assistant = world.assistant();
    let mut listed = || {
        [
            rows(&assistant.spring("events")),
            rows(&assistant.spring("tasks")),
        ]
    };
    let before = listed();
    assert_eq!((before[0].len(), before[1].len()), (6, 1));
    let export = |calendar: &Calendar| {
        world
            .program()
            .run(&["export", "--calendar", &calendar.id])
            .success()
    };
    let import = |ics: &str, calendar: &Calendar| {
        let arguments = ["import", "-", "--calendar", &calendar.id, "--yes"];
        world.program().fed(ics, &arguments).success()
    };

    let backup = export(&world.work);
    assert!(import(&backup, &world.work).contains("0 new, 0 newer, 5 unchanged"));
    // Cyrus takes no UID that another calendar of the account has.
    originals.iter().for_each(Entry::delete);
    assert!(import(&backup, &world.home).contains("5 new"));
    assert_eq!(listed(), before);
    assert_eq!(
        lines_of_entries(&export(&world.home)),
        lines_of_entries(&backup)
    );
}
