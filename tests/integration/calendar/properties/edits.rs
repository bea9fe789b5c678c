//! An edit changes what it names, and nothing else.

use super::check;
use super::pattern::Frequency;
use super::series::{End, Form, Series, SlotState, series, time_of_day, wall};
use crate::calendar::entries::{BERLIN, expand, instant, lines_except, read, text_of, zone};
use crate::calendar::one_entry::NOW;
use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::clock::{Instant, Wall, When};
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::edit::{self, Changes, Context, FieldEdit, Patch, Refusal, Target};
use caldav_mcp::calendar::fingerprint::same_content;
use caldav_mcp::calendar::{Entry, Occurrence, Window};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::cell::Cell;
use std::collections::BTreeMap;

/// Runs an edit for a viewer in Berlin, on a server without quirks.
pub fn editing<T>(edit: impl FnOnce(Context) -> T) -> T {
    edit(Context {
        viewer: &zone(BERLIN),
        now: instant(NOW),
        own: &OwnAddresses::default(),
        storage: Default::default(),
    })
}

fn update(entry: &Entry, target: Target, changes: &Changes) -> Result<Entry, Refusal> {
    editing(|context| edit::update(entry, target, changes, context)).map(|(entry, _)| entry)
}

fn component() -> impl Strategy<Value = &'static str> {
    select(vec!["VEVENT", "VTODO", "VJOURNAL"])
}

/// Each occurrence that starts before `horizon` with its summary, by slot.
fn by_slot(entry: &Entry, horizon: Wall) -> BTreeMap<When, (Occurrence, String)> {
    let window = Window {
        from: Instant(0),
        to: Instant(horizon.0),
        zone: zone(BERLIN),
    };
    let occurrences = expand(entry, &window);
    let summary = |one| entry.part_of(one).line("SUMMARY").unwrap().text();
    let found: BTreeMap<_, _> = occurrences
        .iter()
        .map(|one| {
            (
                one.slot.unwrap(),
                (Occurrence { part: 0, ..*one }, summary(one)),
            )
        })
        .collect();
    assert_eq!(found.len(), occurrences.len());
    found
}

/// Generates a series, and the number of one of its slots that is not deleted.
fn with_a_living_slot() -> impl Strategy<Value = (Series, usize)> {
    (series(), any::<Index>()).prop_map(|(mut series, index)| {
        let number = index.index(series.states.len());
        if series.states[number] == SlotState::Deleted {
            series.states[number] = SlotState::Plain;
        }
        (series, number)
    })
}

#[test]
fn lines_that_an_edit_does_not_name_keep_their_bytes() {
    let fields = vec!["SUMMARY", "LOCATION", "CATEGORIES", "STATUS", "DTSTART"];
    check(
        200,
        (series(), component(), select(fields), any::<bool>()),
        |(series, component, name, bare_line_feeds)| {
            let ics = series
                .ics(component)
                .replace("\r\n", if bare_line_feeds { "\n" } else { "\r\n" });
            let field = |field| Changes {
                fields: vec![field],
                ..Changes::default()
            };
            let (changes, mut edited) = match name {
                "SUMMARY" => (field(FieldEdit::Summary("New".into())), vec![]),
                "LOCATION" => (field(FieldEdit::Location(Some("Hall".into()))), vec![]),
                "CATEGORIES" => (field(FieldEdit::Categories(vec!["a,b".into()])), vec![]),
                "STATUS" => (field(FieldEdit::Status("CANCELLED")), vec!["SEQUENCE"]),
                // An Outlook zone needs no new definition.
                _ => {
                    return moving_keeps_other_lines(Series {
                        form: Form::Outlook,
                        ..series
                    });
                }
            };
            edited.extend([name, "DTSTAMP", "LAST-MODIFIED"]);
            let stored = text_of(&update(&read(&ics), Target::Whole, &changes).unwrap());
            assert_ne!(stored, ics);
            assert_eq!(lines_except(&stored, &edited), lines_except(&ics, &edited));
        },
    );
}

fn moving_keeps_other_lines(series: Series) {
    let (ics, changes) = (
        series.ics("VEVENT"),
        series.form.start_at(series.first.plus(300)),
    );
    let stored = text_of(&update(&read(&ics), Target::Whole, &changes).unwrap());
    let edited = [
        "DTSTART",
        "RRULE",
        "RDATE",
        "EXDATE",
        "RECURRENCE-ID",
        "SEQUENCE",
        "DTSTAMP",
        "LAST-MODIFIED",
    ];
    assert_eq!(lines_except(&stored, &edited), lines_except(&ics, &edited));
}

#[derive(Clone, Debug)]
enum Action {
    Rename,
    Delete,
    Move(Form, Wall),
}

#[test]
fn an_edit_to_one_occurrence_leaves_the_others_as_they_were() {
    let moved =
        (select(Form::SETTABLE.to_vec()), wall()).prop_map(|(form, wall)| Action::Move(form, wall));
    let action = prop_oneof![Just(Action::Rename), Just(Action::Delete), moved];
    check(
        300,
        (with_a_living_slot(), component(), action),
        |((series, number), component, action)| {
            let (entry, slots) = (read(series.ics(component)), series.slots());
            let (slot, mut horizon) = (
                series.form.when(slots[number]),
                slots[slots.len() - 1].plus_days(10),
            );
            let edited = match action {
                Action::Rename => {
                    let rename = Changes {
                        fields: vec![FieldEdit::Summary("New".into())],
                        ..Changes::default()
                    };
                    Some(update(&entry, Target::Occurrence(slot), &rename).unwrap())
                }
                Action::Delete => {
                    editing(|context| edit::delete_occurrence(&entry, slot, context)).unwrap()
                }
                Action::Move(form, wall) => {
                    horizon = horizon.max(wall.plus_days(2));
                    let end = if component == "VTODO" {
                        Patch::Clear
                    } else {
                        Patch::Keep
                    };
                    Some(
                        update(
                            &entry,
                            Target::Occurrence(slot),
                            &Changes {
                                end,
                                ..form.start_at(wall)
                            },
                        )
                        .unwrap(),
                    )
                }
            };
            let (mut before, mut after) = (
                by_slot(&entry, horizon),
                edited.map(|new| by_slot(&new, horizon)).unwrap_or_default(),
            );
            let (old, new) = (before.remove(&slot).unwrap(), after.remove(&slot));
            assert_eq!(after, before);
            match action {
                Action::Rename => assert_eq!(new, Some((old.0, "New".to_owned()))),
                Action::Delete => assert_eq!(new, None),
                Action::Move(form, wall) => {
                    assert_eq!(
                        new.map(|new| (new.0.start, new.1)),
                        Some((Some(form.when(wall)), old.1))
                    )
                }
            }
        },
    );
}

/// The start and summary at each slot of `new`, which is `old` after a move by the `named`
/// occurrence.
fn expected_after_move(
    old: &Series,
    new: &Series,
    named: Option<usize>,
) -> BTreeMap<When, (When, String)> {
    let mut expected = BTreeMap::new();
    expected.extend(new.extra.map(|extra| {
        (
            new.form.when(extra),
            (new.form.when(extra), "series".to_owned()),
        )
    }));
    for (number, ((was, is), state)) in old
        .slots()
        .into_iter()
        .zip(new.slots())
        .zip(&old.states)
        .enumerate()
    {
        let slot = new.form.when(is);
        match state {
            SlotState::Plain => expected.insert(slot, (slot, "series".to_owned())),
            SlotState::Renamed => expected.insert(slot, (slot, number.to_string())),
            SlotState::Moved if named == Some(number) => {
                expected.insert(slot, (slot, number.to_string()))
            }
            SlotState::Moved => expected.insert(
                slot,
                (old.form.when(Series::moved(was)), number.to_string()),
            ),
            SlotState::Deleted => expected.remove(&slot),
        };
    }
    expected
}

#[test]
fn after_a_series_moves_the_nth_occurrence_is_still_the_nth() {
    let (tried, refused) = (Cell::new(0), Cell::new(0));
    let form = prop::option::weighted(0.3, select(Form::SETTABLE.to_vec()));
    let days = prop_oneof![Just(0), -3..4i64, -40..40i64];
    let strategy = (
        with_a_living_slot(),
        any::<bool>(),
        form,
        days,
        time_of_day(),
    );
    check(
        600,
        strategy,
        |((old, number), by_series_id, form, mut days, time)| {
            let (number, old_slots) = (if by_series_id { 0 } else { number }, old.slots());
            let mut new = Series {
                form: form.unwrap_or(old.form),
                ..old.clone()
            };
            let names_days = !old.pattern.weekdays.is_empty();
            if names_days && (old.pattern.frequency == Frequency::Monthly || old.end == End::Until)
            {
                days = 0;
            }
            let to = old_slots[number]
                .start_of_day()
                .plus_days(days)
                .plus(if new.form == Form::Date { 0 } else { time });
            let mut changes = new.form.start_at(to);
            if names_days && days != 0 {
                new.pattern
                    .weekdays
                    .iter_mut()
                    .for_each(|(_, day)| *day = day.nth_next(days.rem_euclid(7) as u8));
                changes.recurrence = Patch::Set(new.rule());
            }
            let target = if by_series_id {
                Target::Whole
            } else {
                Target::SeriesAt(old.form.when(old_slots[number]))
            };
            tried.set(tried.get() + 1);
            let Ok(moved) = update(&read(old.ics("VEVENT")), target, &changes) else {
                return refused.set(refused.get() + 1);
            };

            new.first = moved.schedule.anchor().unwrap().wall;
            new.extra = old
                .extra
                .map(|extra| extra.plus(to.0 - old_slots[number].0));
            let new_slots = new.slots();
            assert_eq!(new.form.when(new_slots[number]), new.form.when(to));
            let last = new_slots[new_slots.len() - 1];
            let horizon = last
                .max(old_slots[old_slots.len() - 1])
                .plus_days(if old.end == End::Never { 50 } else { 3000 });
            let is_modelled = |slot: &When| old.end != End::Never || *slot <= new.form.when(last);
            let actual = by_slot(&moved, horizon)
                .into_iter()
                .map(|(slot, (one, summary))| (slot, (one.start.unwrap(), summary)));
            assert_eq!(
                actual
                    .filter(|(slot, _)| is_modelled(slot))
                    .collect::<Vec<_>>(),
                expected_after_move(&old, &new, Some(number).filter(|_| !by_series_id))
                    .into_iter()
                    .filter(|(slot, _)| is_modelled(slot))
                    .collect::<Vec<_>>(),
                "{}",
                text_of(&moved)
            );
        },
    );
    assert!(
        refused.get() * 50 <= tried.get(),
        "{refused:?} of {tried:?} were refused"
    );
}

#[test]
fn a_split_leaves_the_same_occurrences_with_the_same_lines() {
    let splits = Cell::new(0);
    check(
        400,
        (with_a_living_slot(), any::<bool>(), any::<bool>()),
        |((series, number), by_position, at_extra)| {
            let mut ics = series.ics("VEVENT").replace("ATTENDEE;", "CONTACT;");
            if by_position
                && series.pattern.frequency == Frequency::Monthly
                && series.pattern.weekdays.is_empty()
            {
                ics = ics.replace(
                    "FREQ=MONTHLY",
                    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=2,-1",
                );
            }
            let (entry, horizon) = (read(&ics), series.first.plus_days(4_000));
            let described = |entry: &Entry| {
                let all = by_slot(entry, horizon).into_iter().map(|(slot, (one, _))| {
                    let located = entry
                        .schedule
                        .occurrence_at(slot, &Budget::for_one_series())
                        .unwrap();
                    let times = [
                        "UID",
                        "DTSTART",
                        "RRULE",
                        "RDATE",
                        "EXDATE",
                        "RELATED-TO",
                        "DTSTAMP",
                        "LAST-MODIFIED",
                        "SEQUENCE",
                    ];
                    let part = entry.part_of(&located);
                    let lines = part
                        .lines()
                        .chain(part.components().flat_map(|alarm| alarm.lines()));
                    (
                        one,
                        lines
                            .filter(|line| !times.contains(&&*line.name()))
                            .map(|line| line.name() + &line.text())
                            .collect::<Vec<_>>(),
                    )
                });
                all.collect::<Vec<_>>()
            };
            let (whole, wall) = (
                described(&entry),
                series
                    .extra
                    .filter(|_| at_extra)
                    .unwrap_or(series.slots()[number]),
            );
            let Some(cut) = whole
                .iter()
                .filter_map(|(one, _)| one.slot)
                .find(|&slot| slot >= series.form.when(wall))
            else {
                return;
            };
            match editing(|context| edit::split(&entry, cut, uuid::Uuid::max(), context)) {
                Ok(None) => assert_eq!(whole[0].0.slot, Some(cut)),
                Ok(Some((head, tail))) => {
                    assert_eq!(described(&tail)[0].0.slot, Some(cut));
                    assert_eq!([described(&head), described(&tail)].concat(), whole);
                    let restored =
                        editing(|context| edit::restore(&entry, &head, context)).unwrap();
                    assert!(same_content(&restored.document.to_bytes(), ics.as_bytes()));
                    splits.set(splits.get() + 1);
                }
                // The rule with BYSETPOS leaves the overrides without a slot.
                Err(refusal) => {
                    assert!(
                        ics.contains("BYSETPOS") && refusal.to_string().contains("not on its rule"),
                        "{refusal}"
                    )
                }
            }
        },
    );
    assert!(splits.get() > 150, "{splits:?}");
}
