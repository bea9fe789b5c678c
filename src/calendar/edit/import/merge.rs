//! Joins the version of an entry in a file with the one in a calendar.
//!
//! The master and each override are judged by themselves, and the newer of each counts. So a file
//! may hold only one occurrence or only the master, and news about one part never erase another.

use super::conflict::Conflict;
use super::preparation::Imported;
use super::revision::Revision;
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::edit::editor::{remove_parts, reread};
use crate::calendar::line::Line;
use crate::calendar::part::Part;
use crate::calendar::zone::Zone;
use crate::calendar::zone_resolver::ZoneResolver;
use crate::calendar::{Entry, Occurrence, Schedule};
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

/// The calendar's version of an entry with the news of a file.
pub struct Merged {
    pub entry: Entry,
    /// What is replaced in the calendar's version: one occurrence, or else the whole.
    pub replaced: Occurrence,
    /// Whether changed occurrences stay as they are under a new master.
    pub keeps_overrides: bool,
    /// Whether changed occurrences go, since the new master does not have their slots.
    pub drops_overrides: bool,
    /// Whether the file has parts that are not taken, since the calendar's are newer.
    pub passes_over_parts: bool,
}

/// The two versions, with the revisions of their parts.
struct Versions<'a> {
    file: &'a Entry,
    stored: &'a Entry,
    new: &'a [Revision],
    old: Vec<Revision>,
    /// How the file's master stands to the calendar's. One that is missing is the older.
    master_order: Ordering,
    budget: Budget,
}

/// What is taken of the file's overrides.
#[derive(Default)]
struct Choice {
    /// The index of each in the file, by its slot.
    taken: BTreeMap<When, usize>,
    has_news: bool,
    has_older: bool,
    /// Whether one is for an occurrence that the calendar's series lacks.
    has_stray: bool,
}

/// Gives the `stored` entry with each part of the file that is newer.
pub fn merge(imported: &Imported, stored: &Entry, viewer: &Zone) -> Result<Merged, Conflict> {
    let (file, new, old) = (
        &imported.entry,
        &imported.revisions,
        Revision::of_each(stored),
    );
    let master_order = match (file.schedule.master, stored.schedule.master) {
        (Some(own), Some(other)) => new[own].compare(old[other]),
        (Some(_), None) => Ordering::Greater,
        (None, _) => Ordering::Less,
    };
    let versions = Versions {
        file,
        stored,
        new,
        old,
        master_order,
        budget: Budget::for_one_series(),
    };
    match file.schedule.master {
        Some(master) if master_order.is_gt() => versions.under_new_master(master, viewer),
        _ => versions.under_old_master(viewer),
    }
}

impl Versions<'_> {
    /// Puts the file's newer overrides into the calendar's version.
    fn under_old_master(&self, viewer: &Zone) -> Result<Merged, Conflict> {
        let series = &self.stored.schedule;
        let choice = self.choose_overrides(series);
        if !choice.has_news {
            return Err(if choice.has_stray {
                Conflict::NoSuchOccurrence
            } else {
                Conflict::NotNewer
            });
        }
        let stays = |index| {
            series
                .slot_of_part(index)
                .is_none_or(|slot| !choice.taken.contains_key(&slot))
        };
        let added = choice.taken.values().copied().collect();
        let only_slot = choice
            .taken
            .keys()
            .next()
            .filter(|_| choice.taken.len() == 1);
        let occurrence = only_slot.and_then(|&slot| series.occurrence_at(slot, &self.budget));
        let has_older_master = self.file.schedule.master.is_some() && self.master_order.is_lt();
        Ok(Merged {
            entry: join(self.stored, stays, self.file, &added, viewer)?,
            replaced: occurrence.unwrap_or_else(|| series.whole()),
            keeps_overrides: false,
            drops_overrides: false,
            passes_over_parts: choice.has_older || choice.has_stray || has_older_master,
        })
    }

    /// Puts the calendar's overrides that are not replaced into the file's version.
    fn under_new_master(&self, master: usize, viewer: &Zone) -> Result<Merged, Conflict> {
        let series = &self.file.schedule;
        let choice = self.choose_overrides(series);
        let (mut kept, mut drops_overrides) = (BTreeSet::new(), false);
        for (slot, index) in overrides_by_slot(self.stored, series) {
            if choice.taken.contains_key(&slot) {
                continue;
            }
            // An override without its slot would be shown beside the occurrence that now stands
            // for it.
            if self.has_slot(series, slot) {
                kept.insert(index);
            } else if self.new[master].outdates(self.old[index]) {
                drops_overrides = true;
            } else {
                return Err(Conflict::ErasesLaterChange);
            }
        }
        let stays = |index| {
            series
                .slot_of_part(index)
                .is_none_or(|slot| choice.taken.contains_key(&slot))
        };
        Ok(Merged {
            entry: join(self.file, stays, self.stored, &kept, viewer)?,
            replaced: self.stored.schedule.whole(),
            keeps_overrides: !kept.is_empty(),
            drops_overrides,
            passes_over_parts: choice.has_older,
        })
    }

    /// Judges each override of the file. `series` is the version whose master counts.
    fn choose_overrides(&self, series: &Schedule) -> Choice {
        let in_calendar = overrides_by_slot(self.stored, series);
        let mut choice = Choice::default();
        for (index, part) in self.file.schedule.parts.iter().enumerate() {
            let Some(slot) = series.slot_of(part) else {
                continue;
            };
            let against = |old: usize| self.new[index].compare(self.old[old]);
            let comes_with_its_master = self.master_order.is_ge();
            let (is_news, is_taken) = match (in_calendar.get(&slot), self.stored.schedule.master) {
                (Some(&old), _) => {
                    let order = against(old);
                    choice.has_older |= order.is_lt();
                    (
                        order.is_gt(),
                        order.is_gt() || (order.is_eq() && self.master_order.is_gt()),
                    )
                }
                (None, None) => (true, true),
                (None, Some(_)) if !comes_with_its_master && !self.has_slot(series, slot) => {
                    choice.has_stray = true;
                    (false, false)
                }
                // It replaces a plain occurrence, which is as old as the calendar's master.
                (None, Some(master)) => {
                    let is_news = against(master).is_ge();
                    choice.has_older |= !is_news && !comes_with_its_master;
                    (is_news, is_news || comes_with_its_master)
                }
            };
            choice.has_news |= is_news;
            if is_taken {
                choice.taken.insert(slot, index);
            }
        }
        choice
    }

    /// Whether the series has an occurrence at that slot, or may have one.
    fn has_slot(&self, series: &Schedule, slot: When) -> bool {
        !series.is_excluded(slot)
            && (series.slot(slot, &self.budget).is_some()
                || self.budget.ran_out()
                || series.may_hide_time())
    }
}

/// The index of each override of an entry that is shown, by the slot that it names in `series`.
fn overrides_by_slot(entry: &Entry, series: &Schedule) -> BTreeMap<When, usize> {
    let own = &entry.schedule;
    let shown = own
        .overrides
        .iter()
        .filter(|(slot, _)| !own.is_excluded(**slot));
    shown
        .filter_map(|(_, &index)| Some((series.slot_of(&own.parts[index])?, index)))
        .collect()
}

/// Makes an entry of the parts of `base` that stay, and the `added` parts of `other`.
fn join(
    base: &Entry,
    stays: impl Fn(usize) -> bool,
    other: &Entry,
    added: &BTreeSet<usize>,
    viewer: &Zone,
) -> Result<Entry, Conflict> {
    let mut document = base.document.clone();
    remove_parts(&mut document, base.schedule.kind, |index| !stays(index));
    let defined = ZoneResolver::new(&base.document, viewer);
    for zone in other.document.calendar.children("VTIMEZONE") {
        let tzid = zone.line("TZID").map(Line::text);
        if !added.is_empty() && tzid.is_some_and(|tzid| !defined.defines(&tzid)) {
            document.calendar.prepend_child(zone.clone());
        }
    }
    let parts = other.parts();
    for &index in added {
        document.calendar.push_child(parts[index].clone());
    }
    let joined = reread(document, viewer).map_err(|_| Conflict::CannotBeJoined)?;

    let own = base.schedule.parts.iter().enumerate();
    let own = own.filter_map(|(index, part)| stays(index).then_some(part));
    let meant = own.chain(added.iter().map(|&index| &other.schedule.parts[index]));
    if meant
        .map(times_of)
        .eq(joined.schedule.parts.iter().map(times_of))
    {
        Ok(joined)
    } else {
        Err(Conflict::CannotBeJoined)
    }
}

/// The start and the end of a part.
fn times_of(part: &Part) -> Option<(Option<When>, Option<When>)> {
    let anchor = part.anchor.as_ref()?;
    let start = part.start_from(anchor).map(|start| start.when());
    Some((start, part.end_from(anchor)))
}
