//! The result of an import, which counts the entries and names those that are left out.

use super::verdict::Step;
use crate::calendar::line::Line;
use crate::calendar::split::{LeftOut, Piece, Reason, Split};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::write::Progress;
use crate::text::{Title, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

/// A version that a file supersedes looks the same as a leg of a journey with a lower SEQUENCE.
const IF_DIFFERENT: &str = "If it is a different entry that the calendar lacks, give it a UID of its \
    own in the file.";
/// Radicale gives no reason when it refuses such an entry.
const LACKS_ITS_SERIES: &str = "It has only single occurrences (RECURRENCE-ID) without their series, \
    which some servers, such as Radicale, do not store. Import a file that has the series too.";

/// The result of import_entries.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct ImportResult {
    calendar: String,
    // How many entries were added.
    pub new: usize,
    // How many have replaced an older version.
    pub newer: usize,
    pub unchanged: usize,
    pub refused: usize,
    // How many were not tried, because the import stopped.
    remaining: Option<usize>,
    refusals: Vec<Refusal>,
}

// An entry that is left out.
#[derive(Clone, Serialize, JsonSchema)]
struct Refusal {
    #[serde(flatten)]
    label: Label,
    reason: String,
}

// What a person finds an entry of the file by.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Label {
    line: usize,
    // The title in quotation marks, unless it may be meant to mislead.
    title: Option<String>,
}

/// What a step does to the calendar.
#[derive(Clone, Copy)]
pub enum Effect {
    Adds,
    /// It adds overrides that have no master.
    AddsOccurrences,
    Replaces,
}

impl Label {
    pub fn of(piece: &Piece) -> Self {
        Self::new(piece.line, &piece.bytes)
    }

    fn new(line: usize, bytes: &[u8]) -> Self {
        // An alarm may have a SUMMARY of its own.
        let mut is_in_alarm = false;
        let summary = Line::split(bytes).find(|line| {
            if (line.is("BEGIN") || line.is("END")) && line.value_is("VALARM") {
                is_in_alarm = line.is("BEGIN");
            }
            line.is("SUMMARY") && !is_in_alarm
        });
        let title = summary.and_then(|line| Title::new(&Untrusted::new(line.text())));
        Self {
            line,
            title: title.and_then(|title| title.quoted()),
        }
    }
}

impl ImportResult {
    /// A result that so far counts only what is part of no entry.
    pub fn new(calendar: String, split: &Split) -> Self {
        let refusal = |one: &LeftOut| Refusal {
            label: Label::new(one.line, split.bytes_of(one)),
            reason: match one.reason {
                Reason::OtherVersion => {
                    format!("It is left out, because {}. {IF_DIFFERENT}", one.reason)
                }
                reason => format!("It is left out, because {reason}."),
            },
        };
        let left_out = split
            .left_out
            .iter()
            .filter(|one| one.reason != Reason::Repeat);
        let refusals: Vec<_> = left_out.map(refusal).collect();
        Self {
            calendar,
            new: 0,
            newer: 0,
            unchanged: 0,
            refused: refusals.len(),
            remaining: None,
            refusals,
        }
    }

    pub fn refuse(&mut self, label: Label, reason: String) {
        self.refused += 1;
        self.refusals.push(Refusal { label, reason });
    }

    /// Counts a step that is planned.
    pub fn count(&mut self, step: &Step) -> Effect {
        let parts = step.imported.entry.parts();
        let effect = if step.replacement.is_some() {
            Effect::Replaces
        } else if parts
            .iter()
            .all(|part| part.line("RECURRENCE-ID").is_some())
        {
            Effect::AddsOccurrences
        } else {
            Effect::Adds
        };
        *self.counter(effect) += 1;
        effect
    }

    fn counter(&mut self, effect: Effect) -> &mut usize {
        match effect {
            Effect::Adds | Effect::AddsOccurrences => &mut self.new,
            Effect::Replaces => &mut self.newer,
        }
    }

    /// Puts the refusals in the order of the file.
    pub fn sort(&mut self) {
        self.refusals.sort_by_key(|refusal| refusal.label.line);
    }

    /// The result once the commit has got so far with the `steps`.
    pub fn after(mut self, progress: &Progress, steps: Vec<(Label, Effect)>) -> Self {
        for (number, (label, effect)) in steps.into_iter().enumerate() {
            if progress.done.contains_key(&number) {
                continue;
            }
            *self.counter(effect) -= 1;
            match progress.refused.get(&number) {
                Some(reason) if matches!(effect, Effect::AddsOccurrences) => {
                    self.refuse(label, format!("{reason} {LACKS_ITS_SERIES}"));
                }
                Some(reason) => self.refuse(label, reason.clone()),
                None => *self.remaining.get_or_insert(0) += 1,
            }
        }
        self.sort();
        self
    }
}

impl ToolResult for ImportResult {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.list("refusals", &mut self.refusals);
    }
}
