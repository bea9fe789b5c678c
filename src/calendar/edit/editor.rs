//! What every edit shares: the working copy, the time stamps, and the zone definitions.

use super::{Context, Refusal, SideEffect, derived, midnights, refuse, storage};
use crate::calendar::clock::{Instant, When};
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use crate::calendar::moment::Form;
use crate::calendar::outlook::{ALL_DAY_FLAGS, Midnight};
use crate::calendar::part::Part;
use crate::calendar::schedule::REPEATS_FROM;
use crate::calendar::zone::Zone;
use crate::calendar::zone_resolver::ZoneResolver;
use crate::calendar::{Entry, Flaw, Kind, Schedule, vtimezone};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Whether a change counts as a new revision of a part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Significance {
    /// The change only renews the time stamps.
    Minor,
    /// The change is a new time, rule or status, which also raises SEQUENCE (RFC 5546 §2.1.4).
    Significant,
}

/// Marks the parts that one edit changes, all with the same time and revision.
#[derive(Clone, Copy)]
pub struct Stamper {
    now: Instant,
    /// The SEQUENCE of a significant change. It is `None` in an attendee's copy, since only the
    /// organiser counts revisions.
    next_sequence: Option<u32>,
}

impl Stamper {
    /// Makes significant changes get a SEQUENCE of at least this number, even in an attendee's
    /// copy.
    #[must_use]
    pub fn at_least(self, sequence: u32) -> Self {
        Self {
            next_sequence: self.next_sequence.max(Some(sequence)),
            ..self
        }
    }

    /// Marks a part as changed.
    pub fn touch(self, part: &mut Component, significance: Significance) {
        part.set(Line::new("DTSTAMP", &self.now.compact()));
        part.set(Line::new("LAST-MODIFIED", &self.now.compact()));
        if let (Some(sequence), Significance::Significant) = (self.next_sequence, significance) {
            part.set(Line::new("SEQUENCE", &sequence.to_string()));
        }
    }
}

/// An edit in progress.
pub struct Editor<'a> {
    /// The working copy. Its schedule is as of the last [`Editor::refresh`].
    pub entry: Entry,
    pub context: Context<'a>,
    pub stamper: Stamper,
    /// The slots of the overrides that were hidden as outdated before the edit, and must stay
    /// hidden.
    pub hidden: BTreeSet<When>,
    /// What has changed beyond what was asked for.
    pub side_effects: BTreeSet<SideEffect>,
    /// How the series wrote its midnights, if it is all-day and has times in place of dates.
    midnight: Option<Midnight>,
}

impl<'a> Editor<'a> {
    /// Begins an edit on a copy of the entry.
    pub fn open(entry: &Entry, context: Context<'a>) -> Result<Self, Refusal> {
        let schedule = &entry.schedule;
        if schedule.flaws.contains(&Flaw::SeveralEntries) {
            return refuse(
                "This resource holds several entries with different UIDs, so it cannot be \
                 edited safely. Use a calendar app.",
            );
        }
        let counts_revisions = Audience::of(entry, context.holder()) != Audience::Organizer;
        let next_sequence = counts_revisions.then(|| schedule.highest_sequence().saturating_add(1));
        let hidden = schedule.outdated.keys().copied().collect();
        let mut editor = Self {
            entry: entry.clone(),
            context,
            stamper: Stamper {
                now: context.now,
                next_sequence,
            },
            hidden,
            side_effects: BTreeSet::new(),
            midnight: schedule
                .master_part()
                .filter(|_| schedule.recurs())
                .and_then(|master| master.midnight.clone()),
        };
        if let Some(master) = schedule
            .master
            .filter(|&master| schedule.parts[master].lead_time.is_some())
        {
            // The task must go on repeating from its due time throughout the edit.
            editor.part_mut(master)?.set(Line::new(REPEATS_FROM, "DUE"));
        }
        Ok(editor)
    }

    /// Removes the [`REPEATS_FROM`] line that [`Editor::open`] added, unless the edited task would
    /// be read differently without it.
    fn drop_needless_marker(&mut self) {
        let is_marker = |line: &Line| line.is(REPEATS_FROM) && line.is_new();
        if !self.parts_mut().any(|part| part.lines().any(is_marker)) {
            return;
        }
        let mut plain = self.entry.document.clone();
        for part in plain.calendar.children_mut(self.kind().component()) {
            part.remove_lines(is_marker);
        }
        let has_lead_time = |schedule: &Schedule| {
            schedule
                .master_part()
                .is_some_and(|master| master.lead_time.is_some())
        };
        if Schedule::read(&plain, self.context.viewer)
            .is_ok_and(|read| has_lead_time(&read) == has_lead_time(&self.schedule()))
        {
            self.entry.document = plain;
        }
    }

    pub fn kind(&self) -> Kind {
        self.entry.schedule.kind
    }

    /// The schedule as of the last [`Editor::refresh`]. It can be kept while the editor is changed.
    pub fn schedule(&self) -> Rc<Schedule> {
        Rc::clone(&self.entry.schedule)
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Component> {
        let name = self.kind().component();
        self.entry.document.calendar.children_mut(name)
    }

    pub fn part_mut(&mut self, index: usize) -> Result<&mut Component, Refusal> {
        match self.parts_mut().nth(index) {
            Some(part) => Ok(part),
            None => refuse("That part of the entry is gone. List it again."),
        }
    }

    /// Marks the part at `index` as changed.
    pub fn touch(&mut self, index: usize, significance: Significance) -> Result<(), Refusal> {
        let stamper = self.stamper;
        stamper.touch(self.part_mut(index)?, significance);
        Ok(())
    }

    /// Removes the parts whose indices are `unwanted`.
    pub fn remove_parts(&mut self, unwanted: impl Fn(usize) -> bool) {
        let kind = self.kind();
        remove_parts(&mut self.entry.document, kind, unwanted);
    }

    /// Gives the part at `index` new times, and updates all that depends on them.
    pub fn write_times(&mut self, index: usize, times: &Part) -> Result<(), Refusal> {
        let (kind, schedule, context) = (self.kind(), self.schedule(), self.context);
        let leaves_all_day = self.midnight.is_some()
            && times
                .anchor
                .as_ref()
                .is_some_and(|new| !new.frame.is_date());
        let part = self.part_mut(index)?;
        super::times::write(part, kind, times);
        let side_effects = derived::follow_times(part, &schedule.parts[index], times, context);
        if leaves_all_day && schedule.master != Some(index) {
            // An override without a flag would take that of its series.
            part.set(Line::new(ALL_DAY_FLAGS[0], "FALSE"));
        }
        self.side_effects.extend(side_effects);
        define_zones(&mut self.entry.document, times, self.context.viewer);
        if !self.reads_back_as(index, times) {
            return refuse(
                "The new time cannot be written in this entry's time zone, whose name is \
                 malformed. Give `timezone` too.",
            );
        }
        self.touch(index, Significance::Significant)
    }

    /// Whether the part at `index`, as it is now written, begins when `times` says.
    fn reads_back_as(&self, index: usize, times: &Part) -> bool {
        let Some(meant) = times.start().or(times.end()) else {
            return true;
        };
        let Some(&part) = self.entry.parts().get(index) else {
            return false;
        };
        let mut zones = ZoneResolver::new(&self.entry.document, self.context.viewer);
        let read = Part::read(part, self.kind(), &mut zones, &mut BTreeSet::new());
        read.anchor
            .is_some_and(|written| written.when() == meant.when())
    }

    /// Reads the schedule again from the working copy.
    ///
    /// An override whose slot the series lacks is hidden once its SEQUENCE falls behind the
    /// master's. The edit must not hide one that was visible, so such an override gets the master's
    /// SEQUENCE.
    pub fn refresh(&mut self) -> Result<(), Refusal> {
        let read =
            |document: &Document| Schedule::read(document, self.context.viewer).map_err(unwritable);
        let mut schedule = read(&self.entry.document)?;
        if let Some(master) = schedule.master_part()
            && !schedule.outdated.is_empty()
        {
            let sequence = Line::new("SEQUENCE", &master.sequence.to_string());
            let mut newly_hidden = BTreeSet::new();
            for (slot, &index) in &schedule.outdated {
                if !self.hidden.contains(slot) {
                    newly_hidden.insert(index);
                }
            }
            let parts = self
                .entry
                .document
                .calendar
                .children_mut(schedule.kind.component());
            for (index, part) in parts.enumerate() {
                if newly_hidden.contains(&index) {
                    part.set(sequence.clone());
                }
            }
            schedule = read(&self.entry.document)?;
        }
        self.entry.schedule = Rc::new(schedule);
        Ok(())
    }

    /// Ends the edit. It adapts the entry to its server, and returns it as it will be read back.
    pub fn finish(mut self) -> Result<Entry, Refusal> {
        self.refresh()?;
        self.drop_needless_marker();
        storage::adapt(&mut self.entry, self.context.storage);
        if let Some(midnight) = &self.midnight {
            midnights::respell(&mut self.entry, midnight);
        }
        // The old schedule is freed first, since an entry can be large.
        let Entry { document, schedule } = self.entry;
        drop(schedule);
        reread(document, self.context.viewer)
    }
}

/// Makes an entry from the very bytes that will be sent, so that we never store what we could not
/// read.
pub fn reread(document: Document, viewer: &Zone) -> Result<Entry, Refusal> {
    let (bytes, lines) = (document.to_bytes(), document.calendar.line_count());
    drop(document);
    let entry = Entry::parse(&bytes, viewer).map_err(unwritable)?;
    // A stray line that comes to stand after a title, for example, is read as more of that title.
    if entry.document.calendar.line_count() != lines {
        return Err(Refusal(
            "The entry has a damaged line, which this change would join to another. Repair the entry \
             in a calendar app."
                .into(),
        ));
    }
    Ok(entry)
}

fn unwritable(reason: crate::calendar::Unreadable) -> Refusal {
    Refusal(
        format!("The entry could not be read after this change: {reason}. Make a smaller change.")
            .into(),
    )
}

/// Adds the VTIMEZONEs that these times need and the document lacks.
pub fn define_zones(document: &mut Document, times: &Part, viewer: &Zone) {
    let Some(anchor) = &times.anchor else { return };
    for frame in [Some(&anchor.frame), times.end_frame.as_ref()]
        .into_iter()
        .flatten()
    {
        if let (Form::Tzid(tzid), Some(zone)) = (&frame.form, frame.iana())
            && **tzid == *zone.name()
            && !ZoneResolver::new(document, viewer).defines(tzid)
        {
            document
                .calendar
                .prepend_child(vtimezone::describe(zone, anchor.wall));
        }
    }
}

/// The parts by their slots, with `None` for the master.
pub(super) fn parts_by_slot(entry: &Entry) -> BTreeMap<Option<When>, &Component> {
    entry
        .parts()
        .into_iter()
        .enumerate()
        .map(|(index, part)| (entry.schedule.slot_of_part(index), part))
        .collect()
}

/// Removes the parts whose indices are `unwanted` from a document.
pub(super) fn remove_parts(document: &mut Document, kind: Kind, unwanted: impl Fn(usize) -> bool) {
    let mut parts_seen = 0;
    document.calendar.remove_children(|child| {
        if !child.is(kind.component()) {
            return false;
        }
        parts_seen += 1;
        unwanted(parts_seen - 1)
    });
}
