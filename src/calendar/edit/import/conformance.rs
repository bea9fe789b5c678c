//! Respells those times of an entry that break RFC 5545 and that servers would refuse or misread.
//! They mean the same to us afterwards.

use crate::calendar::budget::Budget;
use crate::calendar::clock::{DAY, When};
use crate::calendar::document::Document;
use crate::calendar::line::Line;
use crate::calendar::moment::{Form, Moment};
use crate::calendar::outlook::Midnight;
use crate::calendar::schedule::{ListedDate, items, read_item};
use crate::calendar::used_zones::first_value;
use crate::calendar::value::Length;
use crate::calendar::zone::Zone;
use crate::calendar::zone_resolver::ZoneResolver;
use crate::calendar::{Kind, Schedule};
use std::collections::BTreeMap;

/// The properties that list the deleted and the extra dates of a series.
const LISTS: [&str; 2] = ["EXDATE", "RDATE"];
/// The most steps that one entry may spend on finding the occurrences of its deleted days.
const STEPS_FOR_DELETED_DAYS: i64 = 20_000;

/// Respells the times of the parts of that kind.
pub fn respell_times(document: &mut Document, kind: Kind, viewer: &Zone) {
    let mut has_listed_dates = false;
    for part in document.calendar.children_mut(kind.component()) {
        // Radicale refuses a part that has both an end and a DURATION. We read the end and ignore
        // the DURATION, so dropping it changes no time.
        if kind != Kind::Journal
            && part
                .line(kind.end_property())
                .and_then(first_value)
                .is_some()
        {
            part.remove("DURATION");
        }
        has_listed_dates |= LISTS.iter().any(|list| part.line(list).is_some());
    }
    if has_listed_dates {
        respell_listed_dates(document, viewer);
    }
}

/// Rewrites each EXDATE and RDATE in the form of the series' start, if only one of the two is a
/// date or only one is floating. Radicale would convert such a value itself, but by copying its
/// digits, which can give another day or time.
fn respell_listed_dates(document: &mut Document, viewer: &Zone) -> Option<()> {
    let schedule = Schedule::read(document, viewer).ok()?;
    let master = schedule.master?;
    let name = schedule.kind.component();
    let mut respeller = Respeller {
        schedule: &schedule,
        anchor: schedule.anchor()?,
        midnight: schedule.parts[master].midnight.as_ref(),
        zones: ZoneResolver::new(document, viewer),
        budget: Budget::new(STEPS_FOR_DELETED_DAYS),
    };
    let part = document.calendar.children(name).nth(master)?;
    let respelled = LISTS.map(|list| {
        let lines = part.all(list).map(|line| respeller.respell(line));
        (list, lines.collect::<Vec<_>>())
    });

    let part = document.calendar.children_mut(name).nth(master)?;
    for (list, of_each_line) in respelled {
        let mut goes = of_each_line.iter().map(Option::is_some);
        part.remove_lines(|line| line.is(list) && goes.next() == Some(true));
        part.add_all(as_lines(list, of_each_line.into_iter().flatten().flatten()));
    }
    Some(())
}

/// One value of an EXDATE or RDATE.
struct Value {
    start: Moment,
    /// Its own length, if it is a period.
    length: Option<Length>,
}

/// Writes values on as few lines with that name as their forms allow.
fn as_lines(name: &str, values: impl Iterator<Item = Value>) -> Vec<Line> {
    let mut by_form = BTreeMap::new();
    for Value { start, length } in values {
        let form = (start.frame.form == Form::Utc, length.is_some());
        let line = start.line_with_length(name, length);
        let text = line.value().to_string();
        let (_, texts) = by_form.entry(form).or_insert((line, Vec::new()));
        texts.push(text);
    }
    let join = |(line, texts): (Line, Vec<String>)| line.with_value(&texts.join(","));
    by_form.into_values().map(join).collect()
}

/// Respells the EXDATEs and RDATEs of one series.
struct Respeller<'a> {
    schedule: &'a Schedule,
    anchor: &'a Moment,
    /// Outlook may store an all-day series with times at midnight in place of dates. In such a
    /// series, this turns a date into that form.
    midnight: Option<&'a Midnight>,
    zones: ZoneResolver<'a>,
    budget: Budget,
}

impl Respeller<'_> {
    /// Converts the values of an EXDATE or RDATE line to the form of the series' start. Returns
    /// `None` if the line should stay: it has that form already, cannot be read, or costs too much.
    fn respell(&mut self, line: &Line) -> Option<Vec<Value>> {
        let (list, anchor) = (line.value(), self.anchor);
        let read = |item| read_item(line, item, anchor, &mut self.zones);
        let dates: Vec<_> = items(&list).map(read).collect::<Option<_>>()?;
        let sort_of =
            |moment: &Moment| (moment.frame.is_date(), moment.frame.form == Form::Floating);
        let right_sort = sort_of(&self.as_written(anchor.clone()));
        if dates
            .iter()
            .all(|date| sort_of(&date.written) == right_sort)
        {
            return None;
        }
        let is_deleted = line.is("EXDATE");
        let mut values = Vec::new();
        for date in dates {
            let slots = self.slots_of(&date, is_deleted)?;
            values.extend(slots.into_iter().map(|slot| Value {
                start: self.as_written(slot),
                length: date.slot.length.filter(|_| !is_deleted),
            }));
        }
        Some(values)
    }

    /// A slot in the form in which the series' start is written.
    fn as_written(&self, slot: Moment) -> Moment {
        match self.midnight {
            Some(midnight) => midnight.of(slot.wall),
            None => slot,
        }
    }

    /// The slots that a value names, in the frame of the series. A date that is deleted from a
    /// series with times names all the slots of its day.
    fn slots_of(&self, date: &ListedDate, is_deleted: bool) -> Option<Vec<Moment>> {
        let frame = &self.anchor.frame;
        let named = frame.at(date.slot.wall);
        if named.when() != date.slot.when {
            return Some(vec![frame.moment_at(date.slot.when)]);
        }
        if !is_deleted || !date.written.frame.is_date() || frame.is_date() {
            return Some(vec![named]);
        }
        let day = date.written.wall;
        let of_the_rules = self.schedule.slots(day..=day.plus(DAY - 1), &self.budget);
        let mut slots: Vec<_> = of_the_rules.map(|slot| frame.at(slot.wall)).collect();
        let [start, end] = [day, day.plus_days(1)].map(|wall| When::At(frame.zone.instant(wall)));
        for (&overridden, _) in self.schedule.overrides.range(start..end) {
            if self.schedule.slot(overridden, &self.budget).is_none() {
                slots.push(frame.moment_at(overridden));
            }
        }
        if slots.is_empty() {
            slots.push(named);
        }
        self.budget.spend(slots.len());
        (!self.budget.ran_out()).then_some(slots)
    }
}
