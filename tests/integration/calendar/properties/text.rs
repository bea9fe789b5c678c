//! What we write reads back as it was asked, by our reader and by the `ical` crate's.

use super::check;
use super::edits::editing;
use super::series::{Form, wall};
use crate::calendar::entries::{read, text_of};
use caldav_mcp::calendar::Kind;
use caldav_mcp::calendar::clock::HOUR;
use caldav_mcp::calendar::clock::Instant;
use caldav_mcp::calendar::edit::{self, Changes, FieldEdit, NewAlarm, Patch};
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::value::text_list;
use caldav_mcp::calendar::zone::Zone;
use ical::parser::ical::component::IcalEvent;
use proptest::prelude::*;
use proptest::sample::select;

fn create(changes: &Changes) -> String {
    text_of(
        &editing(|context| edit::create(Kind::Event, uuid::Uuid::nil(), changes, context)).unwrap(),
    )
}

/// Reads the one event in a file with the `ical` crate's parser.
fn by_ical(ics: &str) -> IcalEvent {
    let mut calendar = ical::IcalParser::new(ics.as_bytes())
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(calendar.events.len(), 1);
    calendar.events.remove(0)
}

/// Gives all that follows a property's name, as the `ical` crate reads it.
fn spelled_by_ical(ics: &str, name: &str) -> String {
    let property = by_ical(ics)
        .properties
        .into_iter()
        .find(|property| property.name == name)
        .unwrap();
    let parameters = property
        .params
        .into_iter()
        .flatten()
        .map(|(key, values)| format!(";{key}={}", values.join(",")));
    parameters.collect::<String>() + ":" + &property.value.unwrap()
}

/// Creates an event that has this text in every field that takes text.
fn with_text(text: &str) -> String {
    let fields = vec![
        FieldEdit::Summary(text.to_owned()),
        FieldEdit::Description(Some(text.to_owned())),
        FieldEdit::Location(Some(text.to_owned())),
        FieldEdit::Categories(vec![format!("<{text}>"), "other".to_owned()]),
        FieldEdit::Alarms(vec![
            NewAlarm::new("-PT5M", Some(text.to_owned()), Instant(0), &Zone::Utc).unwrap(),
        ]),
    ];
    create(&Changes {
        fields,
        start: Patch::Set(TimeArgument::parse("2027-01-04").unwrap()),
        ..Changes::default()
    })
}

/// Generates text from `odd` pieces, and pieces that match the regular expression `plain`.
fn pieces(odd: &'static [&'static str], plain: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec(
        prop_oneof![select(odd).prop_map(str::to_owned), plain],
        1..30,
    )
    .prop_map(|pieces| pieces.concat())
}

#[test]
fn any_text_adds_no_property_and_no_long_line() {
    let names = |ics: &str| {
        let (entry, event) = (read(ics), by_ical(ics));
        let ours = entry
            .parts()
            .into_iter()
            .flat_map(|part| part.components().chain([part]))
            .flat_map(|part| part.lines());
        let theirs = event
            .alarms
            .iter()
            .flat_map(|alarm| &alarm.properties)
            .chain(&event.properties);
        ours.map(|line| line.name())
            .chain(theirs.map(|property| property.name.clone()))
            .collect::<Vec<_>>()
    };
    let expected = names(&with_text("plain"));
    let odd = &[
        "\r",
        "\n",
        "\r\n",
        "\u{85}",
        "\u{2028}",
        "\0",
        "\\",
        " ",
        "END:VEVENT",
        "ATTENDEE:mailto:a@example.test",
    ];
    check(300, pieces(odd, "(?s).{0,9}"), |text| {
        let ics = with_text(&format!("a{text}"));
        assert_eq!(names(&ics), expected);
        let is_sound =
            |line: &str| line.len() <= 75 && !line.contains(|c: char| c.is_control() && c != '\t');
        assert!(ics.split("\r\n").all(is_sound), "{ics}");
    });
}

#[test]
fn any_printable_text_comes_back() {
    let odd = &[
        "\n",
        "\\",
        "\\n",
        ";",
        ",",
        ":",
        "\"",
        "^n",
        " ",
        "\t",
        "é",
        "会",
        "👩‍👩‍👧",
    ];
    check(300, pieces(odd, r"[^\pC\p{Zl}\p{Zp}]{1,9}"), |text| {
        let entry = read(with_text(&text));
        let (event, alarm) = (
            entry.parts()[0],
            entry.parts()[0].components().next().unwrap(),
        );
        for (part, name) in [
            (event, "SUMMARY"),
            (event, "DESCRIPTION"),
            (event, "LOCATION"),
            (alarm, "DESCRIPTION"),
        ] {
            assert_eq!(part.line(name).unwrap().text(), text);
        }
        assert_eq!(
            text_list(&event.line("CATEGORIES").unwrap().value()).collect::<Vec<_>>(),
            [&format!("<{text}>"), "other"]
        );

        // `ical` loses white space at a fold and a leading colon, and leaves the escapes in.
        let text = format!("a{text}").replace(|c: char| c.is_whitespace() && c != '\n', "_");
        let escaped = text
            .replace('\\', r"\\")
            .replace(';', r"\;")
            .replace(',', r"\,")
            .replace('\n', r"\n");
        assert_eq!(
            spelled_by_ical(&with_text(&text), "SUMMARY"),
            format!(":{escaped}")
        );
    });
}

#[test]
fn times_and_rules_come_back() {
    let rule = prop::option::of(select(vec!["FREQ=DAILY;COUNT=3", "FREQ=YEARLY"]));
    check(
        60,
        (select(Form::SETTABLE.to_vec()), wall(), 1..40i64, rule),
        |(form, start, days, rule)| {
            let end = start.plus_days(days).start_of_day().plus(12 * HOUR);
            let recurrence = rule.map_or(Patch::Keep, |rule| Patch::Set(rule.to_owned()));
            let ics = create(&Changes {
                end: form.start_at(end).start,
                recurrence,
                ..form.start_at(start)
            });
            let whole = read(&ics).schedule.whole();
            assert_eq!(
                (whole.start, whole.end),
                (Some(form.when(start)), Some(form.when(end)))
            );
            assert_eq!(spelled_by_ical(&ics, "DTEND"), form.format(end));
            if let Some(rule) = rule {
                assert_eq!(
                    ["DTSTART", "RRULE"].map(|name| spelled_by_ical(&ics, name)),
                    [form.format(start), format!(":{rule}")]
                );
            }
            // A reader without a zone database has only the VTIMEZONE that we wrote.
            let by_definition = read(ics.replace("Europe/", "Own ").replace("America/", "Own "));
            assert!(by_definition.schedule.flaws.is_empty());
            assert_eq!(by_definition.schedule.whole(), whole);
        },
    );
}
