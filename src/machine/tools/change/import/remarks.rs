//! What a person should know about the entries of an import.

use super::verdict::Step;
use crate::calendar::Flaw;
use crate::calendar::split::Piece;
use crate::machine::present::entries_counted;
use crate::text::listed;
use std::collections::BTreeMap;

/// A remark names the lines of at most so many entries.
const MAX_LINES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remark {
    DroppedOverrides,
    KeptOverrides,
    PartsPassedOver,
    InertPeople,
    MutedAlarms,
    Flawed(Flaw),
    SameRevision,
}

/// For each remark, the lines at which the entries begin that it is about.
#[derive(Default)]
pub struct Remarks(BTreeMap<Remark, Vec<usize>>);

impl Remarks {
    pub fn add(&mut self, piece: &Piece, step: &Step) {
        let imported = &step.imported;
        let merged = step.replacement.as_ref().map(|(merged, _)| merged);
        let changes = [
            merged.and_then(|it| it.drops_overrides.then_some(Remark::DroppedOverrides)),
            merged.and_then(|it| it.keeps_overrides.then_some(Remark::KeptOverrides)),
            merged.and_then(|it| it.passes_over_parts.then_some(Remark::PartsPassedOver)),
            imported.has_inert_people.then_some(Remark::InertPeople),
            imported.has_muted_alarms.then_some(Remark::MutedAlarms),
        ];
        let flaws = imported
            .entry
            .schedule
            .flaws
            .iter()
            .copied()
            .map(Remark::Flawed);
        for remark in changes.into_iter().flatten().chain(flaws) {
            self.0.entry(remark).or_default().push(piece.line);
        }
    }

    /// Notes an entry that is not written, although the calendar has it in other words.
    pub fn add_same_revision(&mut self, piece: &Piece) {
        self.0
            .entry(Remark::SameRevision)
            .or_default()
            .push(piece.line);
    }

    pub fn sentences(&self) -> Vec<String> {
        let sentence = |(remark, lines): (&Remark, &Vec<usize>)| {
            let entries = entries_counted(lines.len());
            let lines = listed(lines.iter().map(usize::to_string), MAX_LINES);
            match remark {
                Remark::DroppedOverrides => format!(
                    "In {entries}, at line {lines}, occurrences that were moved or changed are \
                     erased, since the file's series no longer has their original times."
                ),
                Remark::KeptOverrides => format!(
                    "In {entries}, at line {lines}, occurrences that were moved or changed stay as \
                     the calendar has them."
                ),
                Remark::PartsPassedOver => format!(
                    "Of {entries}, at line {lines}, only the parts are taken that are newer than \
                     the calendar's and fit its series."
                ),
                Remark::InertPeople => format!(
                    "This server may send invitations, so in {entries} the organiser and attendees \
                     are kept as X-CALDAV-MCP-ORGANIZER and X-CALDAV-MCP-ATTENDEE, which apps do \
                     not show."
                ),
                Remark::MutedAlarms => format!(
                    "In {entries}, a reminder that would mail somebody else or run a program only \
                     shows a message."
                ),
                Remark::Flawed(flaw) => format!("About {entries}, at line {lines}: {flaw}."),
                Remark::SameRevision => format!(
                    "The calendar has {entries}, at line {lines}, with the same stamps and times \
                     but other details, perhaps rewritten by the server. That counts as unchanged. \
                     To replace one, raise its SEQUENCE in the file."
                ),
            }
        };
        self.0.iter().map(sentence).collect()
    }
}
