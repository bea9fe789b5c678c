//! Splitting a whole file into entries, as a feed and an import do.

use super::entries::{BERLIN, OUTLOOK_ZONE, instant, read, spans, starts, zone};
use caldav_mcp::calendar::join::Joiner;
use caldav_mcp::calendar::split::{
    MAX_ENTRIES, MAX_FILE_BYTES, Piece, Reason, Split, Unsplittable, looks_like_calendar,
};
use caldav_mcp::calendar::{Entry, Kind, Unreadable};

/// One VCALENDAR of these items, whose lines are separated by ` | `.
fn calendar(items: &[&str]) -> String {
    let body = items.join(" | ");
    format!("BEGIN:VCALENDAR | {body} | END:VCALENDAR | ").replace(" | ", "\r\n")
}

fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT | {lines} | END:VEVENT")
}

/// A file with an event for each of these sets of lines.
fn events(each: &[&str]) -> String {
    let events: Vec<_> = each.iter().map(|lines| event(lines)).collect();
    calendar(&[&events.join(" | ")])
}

fn pieces(file: impl AsRef<[u8]>) -> Vec<Piece> {
    Split::of(file.as_ref()).unwrap().pieces().collect()
}

fn starts_of_each(file: impl AsRef<[u8]>) -> Vec<String> {
    let pieces = pieces(file);
    pieces.iter().map(|piece| starts(&piece.bytes)).collect()
}

fn keys(file: impl AsRef<[u8]>) -> Vec<String> {
    pieces(file).into_iter().map(|piece| piece.key).collect()
}

fn left_out(file: &str) -> Vec<(usize, Reason)> {
    let all = Split::of(file.as_bytes()).unwrap().left_out;
    all.iter().map(|one| (one.line, one.reason)).collect()
}

fn refusal(file: impl AsRef<[u8]>) -> Unsplittable {
    Split::of(file.as_ref()).err().unwrap()
}

/// A zone that is always at one offset.
fn fixed_zone(tzid: &str, offset: &str) -> String {
    format!(
        "BEGIN:VTIMEZONE | TZID:{tzid} | BEGIN:STANDARD | DTSTART:16010101T000000 | \
         TZOFFSETFROM:{offset} | TZOFFSETTO:{offset} | END:STANDARD | END:VTIMEZONE"
    )
}

#[test]
fn a_series_gets_its_overrides_wherever_they_are_and_only_its_own_zones() {
    let master = event("UID:a | DTSTART;TZID=Office:20270104T090000 | RRULE:FREQ=DAILY;COUNT=2");
    let moved = event(
        "UID:a | RECURRENCE-ID;TZID=Office:20270105T090000 | DTSTART:20270105T150000Z | \
         BEGIN:VALARM | UID:b | END:VALARM",
    );
    let other = event("UID:b | DTSTART:20270301T100000Z");
    let unused = fixed_zone("Unused", "+0900");
    let file = calendar(&[
        "METHOD:REQUEST",
        &moved,
        &other,
        &master,
        &unused,
        OUTLOOK_ZONE,
    ]);

    assert_eq!(
        starts_of_each(&file),
        ["03-01T10:00", "01-04T08:00 01-05T15:00"]
    );
    let head = "VERSION:2.0 | PRODID:-//caldav-mcp//EN";
    assert_eq!(
        String::from_utf8_lossy(&pieces(&file)[1].bytes),
        calendar(&[head, OUTLOOK_ZONE, &master, &moved])
    );
    assert_eq!(pieces(&file)[0].line, 11);
}

#[test]
fn events_without_a_uid_are_named_by_what_they_say() {
    let file = |stamp: &str| {
        let on = |day| format!("SUMMARY:Swim | DTSTAMP:{stamp} | DTSTART:2027010{day}T100000Z");
        events(&[&on(4), &on(5), &on(5)])
    };
    let first = keys(file("20270101T000000Z"));
    assert!(first.len() == 2 && first[0] != first[1]);
    let in_zone = |zone| calendar(&[zone, &event("DTSTART:20270104T100000")]);
    let in_two_zones = in_zone("X-WR-TIMEZONE:UTC") + &in_zone("X-WR-TIMEZONE:Asia/Tokyo");
    assert_eq!(
        starts_of_each(in_two_zones.repeat(2)),
        ["01-04T10:00", "01-04T01:00"]
    );
    assert_eq!(first, keys(file("20270202T000000Z")));
}

#[test]
fn one_uid_on_different_events_gives_them_all_unless_sequence_marks_a_revision() {
    let (monday, tuesday) = ("DTSTART:20270104T100000Z", "DTSTART:20270105T100000Z");
    let (one, two) = (format!("UID:x | {monday}"), format!("UID:x | {tuesday}"));
    let shared = events(&[&one, &two]);
    assert_eq!(starts_of_each(&shared), ["01-04T10:00", "01-05T10:00"]);
    assert!(keys(&shared).iter().rev().eq(&keys(events(&[&two, &one]))));

    let revised = events(&[&format!("{one} | SEQUENCE:1"), &two]);
    assert_eq!(starts_of_each(&revised), ["01-04T10:00"]);
    assert_eq!(left_out(&revised), [(7, Reason::OtherVersion)]);
    assert_eq!(pieces(&revised)[0].uid, "x");

    let third = "UID:x | SEQUENCE:3 | DTSTART:20270106T100000Z";
    assert_eq!(pieces(events(&[&one, &two, third])).len(), 3);

    let with_a_task = calendar(&[&event(&one), "BEGIN:VTODO | UID:x | END:VTODO"]);
    let [event, task] = &pieces(with_a_task)[..] else {
        panic!()
    };
    assert_eq!((event.kind, task.kind), (Kind::Event, Kind::Task));
    assert!(event.uid == "x" && task.uid != "x" && event.key != task.key);
}

#[test]
fn a_file_that_is_there_twice_gives_its_entries_once() {
    let once = events(&[
        "UID:a | DTSTART:20270104T100000Z | RRULE:FREQ=DAILY;COUNT=2",
        "UID:a | RECURRENCE-ID:20270105T100000Z | DTSTART:20270105T120000Z",
    ]);
    let [piece] = &pieces(once.repeat(2))[..] else {
        panic!()
    };
    assert_eq!(piece.bytes, pieces(&once)[0].bytes);
}

#[test]
fn overrides_without_a_master_are_one_entry_with_each_occurrence() {
    let on =
        |day| format!("UID:a | RECURRENCE-ID:2027010{day}T100000Z | DTSTART:2027010{day}T100000Z");
    assert_eq!(
        starts_of_each(events(&[&on(4), &on(5)])),
        ["01-04T10:00 01-05T10:00"]
    );
}

#[test]
fn each_calendar_of_a_file_has_its_own_zones() {
    let in_zone = |uid: &str, offset| {
        let at_ten = event(&format!(
            "UID:{uid} | DTSTART;TZID=\"Customized Time Zone\":20270104T100000"
        ));
        calendar(&[&fixed_zone("Customized Time Zone", offset), &at_ten])
    };
    let floating = event("UID:c | DTSTART:20270104T100000");
    let file = in_zone("a", "+0300")
        + &in_zone("b", "-0200")
        + &calendar(&[&floating, "X-WR-TIMEZONE:America/New_York"])
        + &calendar(&[&floating.replace("UID:c", "UID:d")]);
    assert_eq!(
        starts_of_each(file),
        ["01-04T07:00", "01-04T12:00", "01-04T15:00", "01-04T09:00"]
    );
}

#[test]
fn zones_with_similar_names_stay_apart() {
    let names = [
        "Eastern Standard Time",
        "Eastern Standard Time 1",
        "eastern standard time",
    ];
    let mut items = Vec::new();
    for (name, offset) in names.iter().zip(["-0500", "+1000", "+0200"]) {
        items.push(fixed_zone(name, offset));
        items.push(event(&format!(
            "UID:{name} | DTSTART;TZID={name}:20270104T120000"
        )));
    }
    assert_eq!(
        starts_of_each(calendar(&[&items.join(" | ")])),
        ["01-04T17:00", "01-04T02:00", "01-04T10:00"]
    );
}

#[test]
fn busy_periods_become_events() {
    let file = calendar(&[
        "BEGIN:VFREEBUSY | DTSTART:20270301T000000Z | DTEND:20270401T000000Z",
        "FREEBUSY:20270316T090000Z/PT1H,20270316T090000Z/20270316T100000Z",
        "FREEBUSY;FBTYPE=FREE:20270317T090000Z/PT1H",
        "FREEBUSY;FBTYPE=BUSY-TENTATIVE:20270318T090000Z/PT2H,soon | END:VFREEBUSY",
    ]);
    let [firm, tentative, unreadable] = &pieces(&file)[..] else {
        panic!()
    };
    assert_eq!(spans(&firm.bytes), "03-16T09:00/03-16T10:00");
    assert_eq!(spans(&tentative.bytes), "03-18T09:00/03-18T11:00");
    assert!(read(&tentative.bytes).parts()[0].says("STATUS", "TENTATIVE"));
    assert_eq!(
        Entry::parse(&unreadable.bytes, &zone(BERLIN)).err(),
        Some(Unreadable::NoStart(Kind::Event))
    );
    let covered = instant("2027-03-01T00:00:00")..instant("2027-04-01T00:00:00");
    assert_eq!(
        Split::of(file.as_bytes()).unwrap().free_busy_spans,
        [covered]
    );
}

#[test]
fn a_cancellation_or_a_reply_never_becomes_an_entry() {
    let meeting = event("UID:a | DTSTART:20270104T100000Z");
    let with = |method: &str| calendar(&[&meeting, &format!("METHOD:{method}")]);
    assert_eq!(left_out(&with("CANCEL")), [(2, Reason::Cancellation)]);
    assert_eq!(left_out(&with("reply")), [(2, Reason::Message)]);
    assert!(pieces(with("CANCEL") + &with("REPLY")).is_empty());
    assert!(pieces(with("REQUEST") + &with("CANCEL")).is_empty());
    assert_eq!(pieces(with("REQUEST") + &with("REPLY")).len(), 1);
}

#[test]
fn a_damaged_event_is_unreadable_and_harms_no_other() {
    let good = event("UID:good | DTSTART:20270104T100000Z");
    let lines = "UID:bad | DTSTART:20270105T100000Z";
    for damaged in [
        format!("BEGIN:VEVENT | {lines}"),
        format!("{lines} | END:VEVENT"),
        event(&format!("{lines} | BEGIN:VALARM")),
        event(&format!("{lines} | END:VALARM")),
    ] {
        for (items, bad) in [([&*damaged, &*good], 0), ([&*good, &*damaged], 1)] {
            let pieces = pieces(calendar(&items));
            assert_eq!(pieces.len(), 2, "{damaged}");
            assert_eq!(starts(&pieces[1 - bad].bytes), "01-04T10:00");
            let outcome = Entry::parse(&pieces[bad].bytes, &zone(BERLIN));
            assert_eq!(outcome.err(), Some(Unreadable::Unbalanced), "{damaged}");
        }
    }
}

#[test]
fn a_location_that_is_folded_wrongly_is_still_read() {
    let file = events(&[
        "X-APPLE-STRUCTURED-LOCATION;VALUE=URI;X-ADDRESS=\"1 Main Street | \
         Springfield\";X-TITLE=Hall:geo:1,2 | UID:a | DTSTART:20270104T100000Z",
    ]);
    assert_eq!(starts_of_each(file), ["01-04T10:00"]);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_entries() {
    let first = calendar(&[
        "X-WR-CALNAME:Füße",
        OUTLOOK_ZONE,
        &event("SUMMARY:Grüße aus |  Köln | DTSTART;TZID=Office:20270104T100000"),
    ]);
    let second = events(&["UID:b | DTSTART:20270105T100000Z"]);
    let clean = format!("{first}{second}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let variants = [
        format!("\u{feff}{first}\u{feff}{second}").into_bytes(),
        format!("{}\u{feff}{}", first.trim_end(), second.trim_end()).into_bytes(),
        format!("\r\n\r\n{clean}\r\n\u{1a}").into_bytes(),
        clean.replace("\r\n", "\n").into_bytes(),
        clean.replace("\r\n", "\r").into_bytes(),
        clean.replace("\r\n", "\r\r\n").into_bytes(),
        clean.replace("\r\n", "\r\n\r\n").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (number, variant) in variants.iter().enumerate() {
        assert!(looks_like_calendar(variant), "{number}");
        assert_eq!(
            starts_of_each(variant),
            ["01-04T09:00", "01-05T10:00"],
            "{number}"
        );
        assert_eq!(keys(variant), keys(&clean), "{number}");
        assert_eq!(Split::of(variant).unwrap().name.unwrap().scrubbed(), "Füße");
    }
}

#[test]
fn what_is_no_whole_calendar_is_refused_by_its_cause() {
    let whole = events(&["UID:a | DTSTART:20270104T100000Z"]);
    let page = format!("\u{feff}\n<!DOCTYPE HTML><pre>\n{whole}</pre>");
    assert_eq!(refusal(&page), Unsplittable::WebPage);
    assert!(!looks_like_calendar(page.as_bytes()));
    for text in ["", "Subject,Start Date\n", "BEGIN:VCARD\nEND:VCARD\n"] {
        assert_eq!(refusal(text), Unsplittable::NoCalendar);
    }
    for end in "BEGIN:VCALENDAR".len()..whole.trim_end().len() {
        assert_eq!(refusal(&whole[..end]), Unsplittable::CutShort, "{end}");
    }
    assert_eq!(
        refusal(whole.replace("END:VCALENDAR", "") + &whole),
        Unsplittable::CutShort
    );
    assert_eq!(
        refusal(format!("{whole}BEGIN:VEVENT\r\nEND:VEVENT\r\n")),
        Unsplittable::OutsideCalendar { line: 7 }
    );
    let old = calendar(&["VERSION:1.0", &event("DTSTART:20270104T100000 | RRULE:YM1")]);
    assert_eq!(refusal(old), Unsplittable::VCalendar);
    assert!(pieces(calendar(&["VERSION:2.0"])).is_empty());
}

#[test]
fn a_file_past_a_limit_is_refused() {
    assert_eq!(
        refusal(vec![b'\n'; MAX_FILE_BYTES + 1]),
        Unsplittable::TooLarge
    );
    let tasks = |count: usize, lines: &str| -> String {
        let task = |uid| format!("BEGIN:VTODO\nUID:{uid}\n{lines}END:VTODO\n");
        (0..count).map(task).collect()
    };
    let at_the_limit = calendar(&[&tasks(MAX_ENTRIES, "")]);
    assert_eq!(
        Split::of(at_the_limit.as_bytes()).unwrap().len(),
        MAX_ENTRIES
    );
    assert_eq!(
        refusal(calendar(&[&tasks(MAX_ENTRIES + 1, "")])),
        Unsplittable::TooManyEntries
    );

    let huge = fixed_zone(&format!("Big | COMMENT:{}", "x".repeat(1 << 20)), "+0100");
    let users = tasks(513, "DUE;TZID=Big:20270104T100000\n");
    assert_eq!(
        refusal(calendar(&[&huge, &users])),
        Unsplittable::TooManyZoneCopies
    );
}

/// Reading the large version again for each small one would take many minutes.
#[test]
fn a_large_event_is_told_from_thousands_of_its_small_versions() {
    const VERSIONS: usize = 10_000;
    let large = format!("UID:a | SEQUENCE:1{}", " | COMMENT:x".repeat(50_000));
    let mut versions = vec![large.as_str()];
    versions.extend(["UID:a"; VERSIONS]);
    versions.push(&large);

    let left_out = left_out(&events(&versions));
    let reasons: Vec<_> = left_out.into_iter().map(|(_, reason)| reason).collect();
    // The first of the two large ones gives way to the last.
    assert_eq!(reasons[0], Reason::Repeat);
    assert_eq!(reasons[1..], [Reason::OtherVersion; VERSIONS]);
}

/// Reading the large definition again for each entry would take minutes.
#[test]
fn a_large_zone_is_joined_with_those_of_thousands_of_entries() {
    const ENTRIES: usize = 5_000;
    let observance = "BEGIN:STANDARD | DTSTART:16010101T000000 | END:STANDARD | ";
    let large = format!(
        "BEGIN:VTIMEZONE | TZID:Asia/Tokyo | {}END:VTIMEZONE",
        observance.repeat(10_000)
    );
    let meeting = event("UID:a | DTSTART;TZID=Asia/Tokyo:20270104T090000");
    let usual = calendar(&[&fixed_zone("Asia/Tokyo", "+0900"), &meeting]);

    let mut joiner = Joiner::default();
    joiner
        .add(calendar(&[&large, &meeting]).as_bytes())
        .unwrap();
    for _ in 1..ENTRIES {
        joiner.add(usual.as_bytes()).unwrap();
    }
    let file = String::from_utf8(joiner.finish(None)).unwrap();
    let count = |name: &str| file.matches(&format!("BEGIN:{name}")).count();
    assert_eq!(
        ["VCALENDAR", "STANDARD", "VEVENT"].map(count),
        [1, 10_000, ENTRIES]
    );
}

#[test]
fn no_jumble_of_lines_loses_an_event_or_gives_two_entries_one_name() {
    let lines = [
        "END:VEVENT | BEGIN:VEVENT",
        "END:VEVENT | BEGIN:VEVENT | UID:a | DTSTART:20270104T100000Z",
        "END:VEVENT | END:VCALENDAR | BEGIN:VCALENDAR | METHOD:CANCEL | BEGIN:VEVENT",
        "END:VEVENT | END:VCALENDAR | BEGIN:VCALENDAR | BEGIN:VEVENT",
        "BEGIN:VEVENT",
        "BEGIN:VALARM",
        "END:VALARM",
        "UID:a",
        "UID:b",
        "SEQUENCE:1",
        "DTSTART;TZID=Office:20270105T100000",
        "RECURRENCE-ID:20270104T100000Z",
        "RRULE:FREQ=DAILY",
        "SUMMARY:Text",
        " folded",
    ];
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..2_000 {
        let chosen: Vec<_> = (0..random.usize(..30))
            .map(|_| lines[random.usize(..lines.len())])
            .collect();
        let file = events(&[&format!(
            "CLASS:PUBLIC | {}",
            chosen.join(" | CLASS:PUBLIC | ")
        )]);
        let split = Split::of(file.as_bytes()).unwrap();
        let pieces: Vec<_> = split.pieces().collect();
        let count = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .matches("BEGIN:VEVENT")
                .count()
        };
        let kept: usize = pieces.iter().map(|piece| count(&piece.bytes)).sum();
        assert_eq!(
            kept + split.left_out.len(),
            count(file.as_bytes()),
            "{file}"
        );
        let keys = std::collections::BTreeSet::from_iter(pieces.iter().map(|piece| &piece.key));
        assert_eq!(keys.len(), pieces.len(), "{file}");
    }
}
