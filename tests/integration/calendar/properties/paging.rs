//! Pages, joined, are the whole listing.

use super::check;
use super::series::Form;
use crate::calendar::entries::{BERLIN, OUTLOOK_ZONE, event, instant};
use crate::calendar::one_entry::{column, session};
use caldav_mcp::calendar::clock::HOUR;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

/// What happens to the entry at the cursor between two pages.
#[derive(Clone, Copy, Debug)]
enum Meanwhile {
    Nothing,
    Deleted,
    MovedTo(u8),
}

#[test]
fn paging_loses_and_repeats_nothing_though_the_entry_at_the_cursor_changes() {
    // Few distinct starts, so that many entries tie.
    let entry = (select(vec!["work", "home"]), Form::any(), 0..5i64, 1..4u32);
    let meanwhile = prop_oneof![
        Just(Meanwhile::Nothing),
        Just(Meanwhile::Deleted),
        (1..9u8).prop_map(Meanwhile::MovedTo)
    ];
    let strategy = (
        prop::collection::vec(entry, 1..7),
        1..4usize,
        prop::collection::vec(meanwhile, 18),
    );
    check(30, strategy, |(entries, limit, meanwhile)| {
        let mut session = session(BERLIN);
        for (number, (calendar, form, half_days, count)) in entries.into_iter().enumerate() {
            let start = form.format(instant("2027-01-03").utc().plus(half_days * 12 * HOUR));
            let rule = if count > 1 {
                format!("RRULE:FREQ=DAILY;COUNT={count}")
            } else {
                "SUMMARY:Once".to_owned()
            };
            let ics = event(&[OUTLOOK_ZONE, &format!("DTSTART{start} | {rule}")]);
            session.dav.put(
                calendar,
                &format!("{number}.ics"),
                ics.replace("UID:one", &format!("UID:{number}")),
            );
        }
        let whole = session
            .call("list_events", json!({"from": "2027-01-01"}))
            .unwrap();

        let (mut joined, mut arguments) =
            (Vec::new(), json!({"from": "2027-01-01", "limit": limit}));
        for change in meanwhile {
            let page = session.call("list_events", arguments).unwrap();
            joined.extend(
                column(&page["events"], "/id")
                    .into_iter()
                    .map(str::to_owned),
            );
            let Some(cursor) = page["truncated"].get("next_cursor") else {
                break;
            };
            arguments = json!({"after": cursor, "limit": limit});
            let id = joined.last();
            match change {
                Meanwhile::Nothing => continue,
                Meanwhile::Deleted => session.call("delete_event", json!({"id": id})),
                Meanwhile::MovedTo(day) => session.call(
                    "update_event",
                    json!({"id": id, "start": format!("2027-01-0{day}")}),
                ),
            }
            .unwrap();
        }
        assert_eq!(joined, column(&whole["events"], "/id"));
    });
}
