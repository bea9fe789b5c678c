//! The readings in docs/calendars.md. Times are in UTC, for a viewer in Berlin: one hour ahead, two
//! from 28 March 2027.

use super::entries::{BERLIN, OUTLOOK_ZONE, event, expand, read, spans, starts, window, zone};
use caldav_mcp::calendar::{Entry, Flaw};

const WEEKLY: &str =
    "DTSTART;TZID=Europe/Berlin:20270104T090000 | DURATION:PT1H | RRULE:FREQ=WEEKLY;COUNT=3";
const WEEKLY_ALL_DAY: &str = "DTSTART;VALUE=DATE:20270104 | RRULE:FREQ=WEEKLY;COUNT=3";

fn flaws(ics: &str) -> Vec<Flaw> {
    read(ics).schedule.flaws.iter().copied().collect()
}

fn starts_of(lines: &str) -> String {
    starts(event(&[lines]))
}

fn spans_of(lines: &str) -> String {
    spans(event(&[lines]))
}

fn fixed_zone(tzid: &str) -> String {
    format!(
        "BEGIN:VTIMEZONE | TZID:{tzid} | BEGIN:STANDARD | DTSTART:19700101T000000 | \
         TZOFFSETFROM:+0500 | TZOFFSETTO:+0500 | END:STANDARD | END:VTIMEZONE"
    )
}

#[test]
fn the_order_of_components_means_nothing() {
    let moved = "RECURRENCE-ID;TZID=Office:20270712T090000 | DTSTART;TZID=Office:20270713T100000";
    let master = "RRULE:FREQ=WEEKLY;COUNT=2 | DTSTART;TZID=Office:20270705T090000";
    assert_eq!(
        starts(event(&[moved, master, OUTLOOK_ZONE])),
        "07-05T07:00 07-13T08:00"
    );
}

#[test]
fn an_iana_name_outranks_the_entrys_definition() {
    let start = "DTSTART;TZID=America/New_York:20270705T090000";
    assert_eq!(starts(event(&[start])), "07-05T13:00");
    assert_eq!(
        starts(event(&[&fixed_zone("America/New_York"), start])),
        "07-05T13:00"
    );
}

#[test]
fn any_other_zone_is_its_definition_then_a_windows_name_then_its_last_segments() {
    let windows = "DTSTART;TZID=Eastern Standard Time:20270705T090000";
    assert_eq!(
        starts(event(&[&fixed_zone("Eastern Standard Time"), windows])),
        "07-05T04:00"
    );
    assert_eq!(starts(event(&[windows])), "07-05T13:00");
    assert_eq!(
        starts_of("DTSTART;TZID=/mozilla.org/20050126_1/America/New_York:20270705T090000"),
        "07-05T13:00"
    );
    assert_eq!(
        starts_of("DTSTART;TZID=/x/America/Argentina/Salta:20270705T090000"),
        "07-05T12:00"
    );
}

#[test]
fn an_undefined_zone_is_the_viewers_even_if_another_entry_defines_it() {
    let start = "DTSTART;TZID=Mine:20270705T090000";
    assert_eq!(starts(event(&[&fixed_zone("Mine"), start])), "07-05T04:00");
    assert_eq!(starts(event(&[start])), "07-05T07:00");
    assert_eq!(flaws(&event(&[start])), [Flaw::UnknownZone]);
}

#[test]
fn a_floating_time_is_in_the_calendars_zone_or_else_the_viewers() {
    for (zone, start, expected) in [
        ("Asia/Tokyo", "T090000", "01-04T00:00"),
        ("Asia/Tokyo", "T090000Z", "01-04T09:00"),
        ("Asia/Tokyo", "", "01-04"),
        ("Nowhere", "T090000", "01-04T08:00"),
    ] {
        let ics = event(&[&format!("DTSTART:20270104{start}")]);
        assert_eq!(
            starts(ics.replacen("\r\n", &format!("\r\nX-WR-TIMEZONE:{zone}\r\n"), 1)),
            expected
        );
    }
    assert_eq!(starts_of("DTSTART:20270104T090000"), "01-04T08:00");
}

#[test]
fn ends_in_other_zones_and_dates_in_other_forms() {
    let flight =
        "DTSTART;TZID=Europe/Berlin:20270104T100000 | DTEND;TZID=America/New_York:20270104T130000";
    assert_eq!(spans_of(flight), "01-04T09:00/01-04T18:00");
    assert_eq!(
        spans_of("DTSTART;VALUE=DATE;TZID=Asia/Tokyo:20270104"),
        "01-04/01-05"
    );
    assert_eq!(spans_of("DTSTART:20270104 | DTEND:20270106"), "01-04/01-06");
}

#[test]
fn an_end_that_is_missing_doubled_or_empty() {
    assert_eq!(spans_of("DTSTART;VALUE=DATE:20270104"), "01-04/01-05");
    assert_eq!(
        spans_of("DTSTART:20270104T090000Z"),
        "01-04T09:00/01-04T09:00"
    );
    assert_eq!(
        spans_of("DTSTART:20270104T090000Z | DURATION:PT5H | DTEND:20270104T100000Z"),
        "01-04T09:00/01-04T10:00"
    );
    assert_eq!(
        spans_of("DTSTART;VALUE=DATE:20270104 | DTEND;VALUE=DATE:20270104"),
        "01-04/01-05"
    );
}

#[test]
fn days_of_a_duration_are_on_the_wall_clock_and_hours_are_exact() {
    let lasting = |duration| {
        spans_of(&format!(
            "DTSTART;TZID=Europe/Berlin:20270327T120000 | DURATION:{duration}"
        ))
    };
    assert_eq!(lasting("P1D"), "03-27T11:00/03-28T10:00");
    assert_eq!(lasting("P1W"), "03-27T11:00/04-03T10:00");
    assert_eq!(lasting("PT24H"), "03-27T11:00/03-28T11:00");
}

#[test]
fn an_all_day_entry_fills_its_date_in_the_viewers_zone_however_long_that_is() {
    for (viewer, before, day, after) in [
        (BERLIN, "2027-03-27", "2027-03-28", "2027-03-29"),
        (BERLIN, "2027-10-30", "2027-10-31", "2027-11-01"),
        ("America/Santiago", "2027-09-04", "2027-09-05", "2027-09-06"),
        (
            "Pacific/Kiritimati",
            "2027-01-03",
            "2027-01-04",
            "2027-01-05",
        ),
    ] {
        let ics = event(&[&format!("DTSTART;VALUE=DATE:{}", day.replace('-', ""))]);
        let entry = Entry::parse(ics.as_bytes(), &zone(viewer)).unwrap();
        let count = |from: &str, to: &str| expand(&entry, &window(from, to, viewer)).len();
        let counts = [
            count(before, day),
            count(&format!("{day}T23:59"), after),
            count(after, &format!("{after}T12:00")),
        ];
        assert_eq!(counts, [0, 1, 0], "{viewer} {day}");
    }
}

#[test]
fn a_series_keeps_its_wall_time_through_skipped_and_repeated_hours() {
    for tzid in [";TZID=Europe/Berlin", ";TZID=Office", ""] {
        let daily = |start| {
            starts(event(&[
                OUTLOOK_ZONE,
                &format!("DTSTART{tzid}:{start} | RRULE:FREQ=DAILY;COUNT=3"),
            ]))
        };
        assert_eq!(
            daily("20270327T023000"),
            "03-27T01:30 03-28T01:30 03-29T00:30",
            "{tzid}"
        );
        assert_eq!(
            daily("20270328T023000"),
            "03-28T01:30 03-29T00:30 03-30T00:30",
            "{tzid}"
        );
        assert_eq!(
            daily("20271030T023000"),
            "10-30T00:30 10-31T00:30 11-01T01:30",
            "{tzid}"
        );
        assert_eq!(
            daily("20271031T023000"),
            "10-31T00:30 11-01T01:30 11-02T01:30",
            "{tzid}"
        );
    }
}

#[test]
fn an_exception_names_a_slot_in_a_skipped_hour_by_either_spelling() {
    for exdate in [
        ";TZID=Europe/Berlin:20270328T023000",
        ";TZID=Europe/Berlin:20270328T033000",
        ":20270328T013000Z",
    ] {
        let series = format!(
            "DTSTART;TZID=Europe/Berlin:20270327T023000 | RRULE:FREQ=DAILY;COUNT=3 | EXDATE{exdate}"
        );
        assert_eq!(starts_of(&series), "03-27T01:30 03-29T00:30", "{exdate}");
    }
}

#[test]
fn an_hourly_series_has_no_instant_twice_when_the_clocks_skip() {
    let hourly =
        "DTSTART;TZID=Europe/Berlin:20270328T010000 | RRULE:FREQ=HOURLY;UNTIL=20270328T020000Z";
    assert_eq!(starts_of(hourly), "03-28T00:00 03-28T01:00 03-28T02:00");
}

#[test]
fn an_occurrence_across_a_clock_change_lasts_as_long_as_the_first() {
    let night = "DTSTART;TZID=Europe/Berlin:20270326T220000 | DTEND;TZID=Europe/Berlin:20270327T060000 | \
        RRULE:FREQ=DAILY;COUNT=3";
    assert_eq!(
        spans_of(night),
        "03-26T21:00/03-27T05:00 03-27T21:00/03-28T05:00 03-28T20:00/03-29T04:00"
    );
    assert_eq!(
        expand(
            &read(event(&[night])),
            &window("2027-03-28T06:59", "2027-03-28T08:00", BERLIN)
        )
        .len(),
        1
    );
}

#[test]
fn a_start_off_the_rule_is_the_first_of_the_count() {
    assert_eq!(
        starts_of("DTSTART:20270103 | RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=3"),
        "01-03 01-05 01-12"
    );
}

#[test]
fn until_as_a_date_floating_or_before_the_start() {
    let until = |end| {
        event(&[&format!(
            "DTSTART;TZID=America/New_York:20270104T220000 | RRULE:FREQ=DAILY;UNTIL={end}"
        )])
    };
    assert_eq!(starts(until("20270105")), "01-05T03:00 01-06T03:00");
    assert_eq!(starts(until("20270105T220000")), "01-05T03:00 01-06T03:00");
    assert_eq!(starts(until("20270105T215959")), "01-05T03:00");
    assert_eq!(starts(until("20270103")), "");
    assert_eq!(flaws(&until("20270103")), [Flaw::EndsBeforeStart]);
}

#[test]
fn until_with_a_time_on_an_all_day_series() {
    let until = |time| {
        starts_of(&format!(
            "DTSTART;VALUE=DATE:20270104 | RRULE:FREQ=DAILY;UNTIL=20270105T{time}"
        ))
    };
    for eastern_midnight in ["230000Z", "183000Z", "110000Z"] {
        assert_eq!(
            until(eastern_midnight),
            "01-04 01-05 01-06",
            "{eastern_midnight}"
        );
    }
    for other in ["235959Z", "104500Z", "000000Z", "230000"] {
        assert_eq!(until(other), "01-04 01-05", "{other}");
    }
}

#[test]
fn rules_and_extra_dates_are_one_set() {
    let two_rules = format!("{WEEKLY_ALL_DAY} | RRULE:FREQ=DAILY;INTERVAL=14;COUNT=3");
    assert_eq!(starts_of(&two_rules), "01-04 01-11 01-18 02-01");
    let extra = format!("{WEEKLY_ALL_DAY} | RDATE;VALUE=DATE:20270102,20270111,20270102 | RDATE:");
    assert_eq!(starts_of(&extra), "01-02 01-04 01-11 01-18");
    assert_eq!(flaws(&event(&[&extra])), []);
    let periods = "DTSTART:20270104T090000Z | DURATION:PT1H | \
        RDATE;VALUE=PERIOD:20270105T090000Z/PT3H,20270106T090000Z/20270106T093000Z";
    assert_eq!(
        spans_of(periods),
        "01-04T09:00/01-04T10:00 01-05T09:00/01-05T12:00 01-06T09:00/01-06T09:30"
    );
}

#[test]
fn exdate_in_another_zone_as_a_date_or_on_an_override() {
    let moved = "RECURRENCE-ID:20270111T080000Z | DTSTART:20270112T080000Z";
    for exdate in [
        ";TZID=Asia/Tokyo:20270111T170000",
        ":20270111T080000Z",
        ";VALUE=DATE:20270111",
    ] {
        let master = format!("{WEEKLY} | EXDATE{exdate}");
        assert_eq!(
            starts(event(&[&master])),
            "01-04T08:00 01-18T08:00",
            "{exdate}"
        );
        assert_eq!(
            starts(event(&[&master, moved])),
            "01-04T08:00 01-18T08:00",
            "{exdate}"
        );
    }
}

#[test]
fn overrides_need_no_master_and_count_where_they_now_are() {
    let (moved_out, moved_in) = (
        "RECURRENCE-ID:20270104 | DTSTART:20261230",
        "RECURRENCE-ID:20261228 | DTSTART:20270106",
    );
    assert_eq!(
        starts(event(&[
            moved_in,
            "RECURRENCE-ID:20270201 | DTSTART:20270202"
        ])),
        "01-06 02-02"
    );
    assert_eq!(
        starts(event(&[
            "DTSTART:20261228 | RRULE:FREQ=WEEKLY;COUNT=3",
            moved_out,
            moved_in
        ])),
        "01-06 01-11"
    );
}

#[test]
fn recurrence_id_in_another_zone_or_as_midnight() {
    let in_tokyo = "RECURRENCE-ID;TZID=Asia/Tokyo:20270111T170000 | DTSTART:20270112T080000Z";
    assert_eq!(
        starts(event(&[WEEKLY, in_tokyo])),
        "01-04T08:00 01-12T08:00 01-18T08:00"
    );
    for midnight in [
        ":20270111T000000",
        ":20270111T000000Z",
        ";TZID=Asia/Tokyo:20270111T000000",
    ] {
        let moved = format!("RECURRENCE-ID{midnight} | DTSTART;VALUE=DATE:20270112");
        assert_eq!(
            starts(event(&[WEEKLY_ALL_DAY, &moved])),
            "01-04 01-12 01-18",
            "{midnight}"
        );
    }
}

#[test]
fn an_override_is_listed_once_though_it_is_doubled_or_carries_the_rule() {
    let moved = "RECURRENCE-ID:20270111 | DTSTART:20270112 | RRULE:FREQ=WEEKLY;COUNT=3";
    assert_eq!(
        starts(event(&[WEEKLY_ALL_DAY, moved, moved])),
        "01-04 01-12 01-18"
    );
}

#[test]
fn an_override_without_a_slot_is_listed_unless_it_is_older_than_the_master() {
    let master = format!("{WEEKLY_ALL_DAY} | SEQUENCE:2");
    let stray = |sequence| {
        event(&[
            &master,
            &format!("RECURRENCE-ID:20270113 | DTSTART:20270114 | SEQUENCE:{sequence}"),
        ])
    };
    assert_eq!(starts(stray(2)), "01-04 01-11 01-14 01-18");
    assert_eq!(starts(stray(1)), "01-04 01-11 01-18");
    assert_eq!(flaws(&stray(1)), [Flaw::OutdatedOverride]);
}

#[test]
fn of_two_masters_the_higher_sequence_counts() {
    let (older, newer) = (
        "DTSTART:20270104 | SEQUENCE:9",
        "DTSTART:20270105 | SEQUENCE:10",
    );
    assert_eq!(
        [
            starts(event(&[older, newer])),
            starts(event(&[newer, older]))
        ],
        ["01-05", "01-05"]
    );
}

#[test]
fn this_and_future_moves_later_slots_up_to_the_next_such_override() {
    let ics = event(&[
        "DTSTART;TZID=Europe/Berlin:20270308T090000 | DURATION:PT1H | RRULE:FREQ=WEEKLY;COUNT=8 \
         | EXDATE:20270322T080000Z",
        "RECURRENCE-ID;RANGE=THISANDFUTURE:20270315T080000Z | DTSTART:20270319T130000Z | \
         DURATION:PT2H",
        "RECURRENCE-ID:20270405T070000Z | DTSTART:20270405T050000Z",
        "RECURRENCE-ID;RANGE=THISANDFUTURE:20270419T070000Z | DTSTART:20270418T070000Z | \
         DURATION:PT30M",
    ]);
    assert_eq!(
        spans(&ics),
        "03-08T08:00/03-08T09:00 03-19T13:00/03-19T15:00 04-02T12:00/04-02T14:00 \
         04-05T05:00/04-05T05:00 04-16T12:00/04-16T14:00 04-18T07:00/04-18T07:30 \
         04-25T07:00/04-25T07:30"
    );
    let parts_on = |from, to| {
        expand(&read(&ics), &window(from, to, BERLIN))
            .iter()
            .map(|one| one.part)
            .collect::<Vec<_>>()
    };
    assert_eq!(parts_on("2027-04-16", "2027-04-17"), [1]);
    assert_eq!(parts_on("2027-04-25", "2027-04-26"), [3]);
}

#[test]
fn a_rule_that_cannot_be_read_leaves_the_start_and_the_overrides() {
    for rule in [
        "RSCALE=HEBREW;FREQ=YEARLY",
        "FREQ=WEEKLY;BYDAY=会",
        "FREQ=WEEKLY;INTERVAL=0",
        "weekly",
    ] {
        let ics = event(&[
            &format!("DTSTART:20270104 | RRULE:{rule}"),
            "RECURRENCE-ID:20270111 | DTSTART:20270112",
        ]);
        assert_eq!(
            (starts(&ics).as_str(), flaws(&ics)),
            ("01-04 01-12", vec![Flaw::UnreadableRule]),
            "{rule}"
        );
    }
    assert_eq!(
        starts_of("DTSTART:20270104 | RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;COUNT=2"),
        "01-04 02-04"
    );
}

#[test]
fn a_numbered_week_belongs_whole_to_the_year_that_has_four_of_its_days() {
    assert_eq!(
        starts_of("DTSTART:20261228 | RRULE:FREQ=YEARLY;BYWEEKNO=53;BYDAY=MO,SU"),
        "01-03"
    );
    assert_eq!(
        starts_of("DTSTART:20260107 | RRULE:FREQ=YEARLY;BYWEEKNO=2,-1"),
        "01-13 12-29"
    );
    // 1 January 2027 is in week 53 of 2026, but off these rules.
    assert_eq!(
        starts_of("DTSTART:20270101 | RRULE:FREQ=YEARLY;BYWEEKNO=53;BYDAY=SU"),
        "01-01 01-03"
    );
    assert_eq!(
        starts_of("DTSTART:20270101 | RRULE:FREQ=YEARLY;INTERVAL=2;BYWEEKNO=2;BYDAY=MO"),
        "01-01 01-11"
    );
}
