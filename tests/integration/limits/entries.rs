//! The size and shape of one entry.

use super::*;

/// Checks that `entry(limit)` is read, and that `entry(limit + 1)` is neither read nor written,
/// with a message that holds `named`.
fn assert_limit(limit: usize, named: &str, entry: impl Fn(usize) -> String) {
    assert_whole(&list_week(&mut beside_a_good_event(&entry(limit))), 2);

    let mut session = beside_a_good_event(&entry(limit + 1));
    let id = id_under_test(&session);
    assert_noted(&list_week(&mut session), &id, named);
    assert_not_free(&mut session, &id);
    assert!(
        session
            .call("update_event", json!({"id": id, "summary": "New"}))
            .unwrap_err()
            .contains(named)
    );
    assert!(session.writes().is_empty());
}

fn padded_to(bytes: usize) -> String {
    let entry = |padding: usize| event(&format!("{TUESDAY}X-PADDING:x{}", "x".repeat(padding)));
    entry(bytes - component("VCALENDAR", &entry(0)).len())
}

#[test]
fn an_entry_has_at_most_8_mib() {
    assert_limit(8 << 20, "8 MiB", padded_to);
}

#[test]
fn an_entry_has_at_most_400_000_lines() {
    assert_limit(400_000, "400000 lines", |lines| {
        event(&(TUESDAY.to_owned() + &"X:\n".repeat(lines - 7)))
    });
}

fn nested(depth: usize) -> String {
    event(
        &[
            TUESDAY,
            &"BEGIN:X\n".repeat(depth - 2),
            &"END:X\n".repeat(depth - 2),
        ]
        .concat(),
    )
}

#[test]
fn components_nest_32_deep() {
    assert_limit(32, "limit of 32", nested);
}

#[test]
fn a_line_with_250_000_parameters_or_values_is_kept_but_not_interpreted() {
    for parameters in [
        ";A=b".repeat(250_000),
        format!(";A=b{}", ",b".repeat(250_000)),
    ] {
        let line = format!("ATTENDEE;CN=Jo{parameters}:mailto:jo@example.test\n");
        let mut session = beside_a_good_event(&event(&format!("{TUESDAY}{line}")));
        assert_eq!(
            list_week(&mut session)["events"][1]["attendees"],
            json!([{"email": "jo@example.test"}])
        );
        session
            .call(
                "update_event",
                json!({"id": id_under_test(&session), "summary": "New"}),
            )
            .unwrap();
        assert!(
            session
                .dav
                .text("work", UNDER_TEST)
                .unwrap()
                .contains(&line)
        );
    }
}

#[test]
fn long_text_and_long_lists_are_cut_and_named() {
    let attendees = "ATTENDEE:mailto:jo@example.test\n".repeat(2_001);
    let lines = format!(
        "{TUESDAY}DESCRIPTION:{}\nCATEGORIES:{}\n{attendees}",
        "x".repeat(100_001),
        "a,".repeat(20_000)
    );
    let mut session = beside_a_good_event(&event(&lines));
    let listed = list_week(&mut session)["events"][1].take();
    let got = session
        .call("get_event", json!({"id": id_under_test(&session)}))
        .unwrap()["event"]
        .take();
    for (shown, characters, items) in [(listed, 2_000, 100), (got, 100_000, 2_000)] {
        assert_eq!(
            shown["truncated_fields"],
            json!(["description", "categories", "attendees"])
        );
        assert_eq!(
            shown["description"].as_str().unwrap().matches('x').count(),
            characters
        );
        assert_eq!(
            ["attendees", "categories"].map(|list| shown[list].as_array().unwrap().len()),
            [items; 2]
        );
    }
}

#[test]
fn an_entry_names_at_most_64_zones_of_255_bytes() {
    let excluding = |zones: Vec<String>| {
        let lines: String = zones
            .iter()
            .map(|zone| format!("EXDATE;TZID={zone}:20270106T090000\n"))
            .collect();
        let mut session = beside_a_good_event(&event(&format!(
            "{TUESDAY}RRULE:FREQ=DAILY;COUNT=2\n{lines}"
        )));
        list_week(&mut session)["notes"]
            .to_string()
            .contains("dates or durations cannot be read")
    };
    assert_eq!(
        [64, 65].map(|count| excluding((0..count).map(|zone| format!("z{zone}")).collect())),
        [false, true]
    );
    assert_eq!(
        [255, 256].map(|bytes| excluding(vec!["z".repeat(bytes)])),
        [false, true]
    );
}

#[test]
fn the_first_and_last_years_are_ordinary() {
    let lines = "DTSTART;TZID=Pacific/Kiritimati:00010101T000000\nDURATION:P1D\nRRULE:FREQ=DAILY";
    let mut session = beside_a_good_event(&event(lines));
    for (from, to, count) in [
        ("0001-01-01", "0001-01-03", 2),
        ("9999-12-29", "9999-12-31T23:59:59", 3),
    ] {
        assert_whole(
            &session
                .call("list_events", json!({"from": from, "to": to}))
                .unwrap(),
            count,
        );
    }
    let endless = event("DTSTART:00010101T000000Z\nDTEND:99991231T235959Z");
    assert_whole(&list_week(&mut beside_a_good_event(&endless)), 2);
}
