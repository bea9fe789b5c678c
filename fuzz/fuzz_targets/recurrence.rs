//! Any entry's rules and zones: the different ways of finding its occurrences agree.
#![no_main]

use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::clock::{DAY, Wall};
use caldav_mcp::calendar::{Entry, Extent, Occurrence, Schedule, Window};
use caldav_mcp_fuzz::{first_days, viewer};
use std::collections::BTreeSet;

const STEPS: i64 = 20_000;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let viewer = viewer(input);
    let Ok(entry) = Entry::parse(input, &viewer) else {
        return;
    };
    for days in [3, 400] {
        _ = compare(&entry, &first_days(&entry, days, &viewer));
    }
});

/// `None` if the expansion is known to be incomplete.
fn complete(
    schedule: &Schedule,
    find: impl FnOnce(&Budget) -> Vec<Occurrence>,
) -> Option<Vec<Occurrence>> {
    let budget = Budget::new(STEPS);
    Some(find(&budget)).filter(|_| !budget.ran_out() && !schedule.zone_ran_out())
}

fn compare(Entry { document, schedule }: &Entry, window: &Window) -> Option<()> {
    let list = |window: &Window| complete(schedule, |budget| schedule.occurrences(window, budget));
    let listed = list(window)?;
    let slots: BTreeSet<_> = listed.iter().map(|occurrence| occurrence.slot).collect();
    assert_eq!(slots.len(), listed.len(), "a slot is listed twice");

    let samples = || listed.iter().step_by(listed.len() / 6 + 1);
    for occurrence in samples() {
        let start = window
            .zone
            .start_of(occurrence.anchor().unwrap())
            .max(window.from);
        for (from, to) in [(start, start.plus(1)), (start, start.plus(DAY))] {
            let narrow = Window {
                from,
                to: to.min(window.to),
                ..window.clone()
            };
            assert!(
                Extent::of(document, Some(schedule)).touches(&narrow)
                    || !occurrence.overlaps(schedule.kind, &narrow),
                "outside the extent"
            );
            let expected = listed
                .iter()
                .filter(|other| other.overlaps(schedule.kind, &narrow));
            assert_eq!(
                list(&narrow)?
                    .iter()
                    .map(|other| other.slot)
                    .collect::<BTreeSet<_>>(),
                expected.map(|other| other.slot).collect(),
                "a narrower window gives other occurrences"
            );
        }
        if let Some(slot) = occurrence.slot {
            let found = complete(schedule, |budget| {
                schedule.occurrence_at(slot, budget).into_iter().collect()
            })?;
            assert_eq!(
                found,
                [*occurrence],
                "a listed occurrence is not found by its slot"
            );
        }
    }

    if schedule.recurs() {
        for walked in complete(schedule, |budget| {
            schedule.in_slot_order(Wall::MIN, budget).take(50).collect()
        })? {
            assert!(
                slots.contains(&walked.slot) || !walked.overlaps(schedule.kind, window),
                "{walked:?} is missed"
            );
        }
    }
    Some(())
}
