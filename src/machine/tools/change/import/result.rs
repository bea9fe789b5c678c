//! The result of an import, which counts the entries and names those that are left out.

use crate::calendar::line::Line;
use crate::calendar::split::{LeftOut, Piece};
use crate::dav::registry::Calendar;
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::write::{Operation, Progress, Write};
use crate::text::{Title, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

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
    Replaces,
}

impl Label {
    pub fn of(piece: &Piece) -> Self {
        let summary = Line::split(&piece.bytes).find(|line| line.is("SUMMARY"));
        let title = summary.and_then(|line| Title::new(&Untrusted::new(line.text())));
        Self {
            line: piece.line,
            title: title.and_then(|title| title.quoted()),
        }
    }
}

impl ImportResult {
    /// A result that so far counts only what is part of no entry.
    pub fn new(calendar: &Calendar, left_out: &[LeftOut]) -> Self {
        let refusal = |one: &LeftOut| Refusal {
            label: Label {
                line: one.line,
                title: None,
            },
            reason: format!("It is left out, because {}.", one.reason),
        };
        Self {
            calendar: calendar.id().to_owned(),
            new: 0,
            newer: 0,
            unchanged: 0,
            refused: left_out.len(),
            remaining: None,
            refusals: left_out.iter().map(refusal).collect(),
        }
    }

    pub fn refuse(&mut self, label: Label, reason: String) {
        self.refused += 1;
        self.refusals.push(Refusal { label, reason });
    }

    /// Counts a step that is planned.
    pub fn count(&mut self, step: &Write) -> Effect {
        let effect = match step.operation {
            Operation::Create { .. } => Effect::Adds,
            _ => Effect::Replaces,
        };
        *self.counter(effect) += 1;
        effect
    }

    fn counter(&mut self, effect: Effect) -> &mut usize {
        match effect {
            Effect::Adds => &mut self.new,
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
