//! list_changes, which lists the changes in the history.

use crate::calendar::clock::When;
use crate::calendar::details::TextField;
use crate::calendar::{Entry, Occurrence, edit};
use crate::dav::id;
use crate::machine::error::Result;
use crate::machine::history::{ChangeStep, RecentChange};
use crate::machine::present::{Shortener, ToolResult, counted, non_empty};
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::write::MAX_STEPS;
use crate::message::message;
use crate::text::{self, Untrusted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const DEFAULT_LIMIT: usize = 20;
const MAX_TITLE_LENGTH: usize = 200;
/// A tool's name comes from a file, so it is cut like any text from outside.
const MAX_TOOL_NAME_LENGTH: usize = 40;

/// The arguments of list_changes.
#[derive(Deserialize, JsonSchema)]
pub struct ListChanges {
    /// 1 to 500; 0 for the default, 20
    #[schemars(range(min = 0, max = 500))]
    limit: Option<usize>,
}

/// The result of list_changes, with the newest change first.
#[derive(Clone, Serialize, JsonSchema)]
pub struct ChangeList {
    changes: Vec<ChangeView>,
}

// What one call of a tool has written.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangeView {
    change_id: String,
    at: String,
    tool: String,
    entries: Vec<ChangedEntry>,
    undone: Option<bool>,
    // It is set if the server never confirmed one of the writes.
    unconfirmed: Option<bool>,
}

// An entry that a change has written.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangedEntry {
    id: String,
    summary: Option<String>,
    when: Option<String>,
    // How many occurrences of a series were changed, if several. `when` is the first of them.
    occurrences: Option<usize>,
    warnings: Option<Vec<&'static str>>,
}

pub async fn list(call: &Call, ListChanges { limit }: ListChanges) -> Result<ChangeList> {
    let limit = limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LIMIT);
    let mut recent = call.history().recent_changes().await?;
    let mut changes = Vec::new();
    while changes.len() < limit
        && let Some(RecentChange { change, is_undone }) = recent.next().await
    {
        let steps = change.steps.iter().take(MAX_STEPS);
        let entries: Vec<_> = steps.filter_map(|step| describe(call, step)).collect();
        if entries.is_empty() {
            continue;
        }
        if change.steps.len() > MAX_STEPS {
            let (id, count) = (&change.id, change.steps.len());
            call.note(format!(
                "Change {id} has {count} entries. The first {MAX_STEPS} are listed."
            ));
        }
        let is_confirmed = change.steps.iter().all(|step| step.record.confirmed);
        changes.push(ChangeView {
            change_id: change.id,
            at: call.viewer().iso(change.at),
            tool: Untrusted::new(change.tool).shown(MAX_TOOL_NAME_LENGTH).text,
            entries,
            undone: is_undone.then_some(true),
            unconfirmed: (!is_confirmed).then_some(true),
        });
    }
    for gap in call.gaps() {
        call.note(message![
            "Some changes may not be listed. ",
            gap.note.clone()
        ]);
    }
    if recent.damaged > 0 {
        let count = counted(recent.damaged, "change");
        call.note(format!("Not listed: {count} whose files cannot be read."));
    }
    Ok(ChangeList { changes })
}

/// Describes the entry of one step. Returns `None` if its calendar, or the one that it was moved
/// to, may not be used.
fn describe(call: &Call, step: &ChangeStep) -> Option<ChangedEntry> {
    let (history, record) = (call.history(), &step.record);
    let mut place = history.recorded_place(record, &record.calendar)?;
    if let Some(destination) = &record.destination {
        place = history.recorded_place(record, destination)?;
    }
    let parse = |bytes: &[u8]| Entry::parse(bytes, call.viewer()).ok();
    let (old, new) = (parse(&step.before), parse(&record.after));
    let own = &call.discovery(&place.calendar).own;
    let both = old.as_ref().zip(new.as_ref());
    let slots = both.and_then(|(old, new)| edit::changed_slots(old, new, own));
    let slots = slots.unwrap_or_default();
    let (mut title, mut when) = (None, None);
    if let Some((entry, occurrence)) = subject(old.as_ref(), new.as_ref(), &slots) {
        title = entry.details(&occurrence).text(TextField::Summary);
        when = occurrence.anchor();
    }
    Some(ChangedEntry {
        occurrences: (slots.len() > 1).then_some(slots.len()),
        id: id::series(step.kind, &place.calendar, place.name()),
        summary: title.as_ref().map(|text| text.shown(MAX_TITLE_LENGTH).text),
        when: when.map(|when| call.viewer().readable(when)),
        warnings: non_empty(text::inspect(&title).warnings),
    })
}

/// Finds what a step was about: the occurrence of a series that came, changed or went, or else the
/// entry as a whole. It also gives the version of the entry which has that occurrence.
fn subject<'a>(
    old: Option<&'a Entry>,
    new: Option<&'a Entry>,
    changed_slots: &[When],
) -> Option<(&'a Entry, Occurrence)> {
    if let (Some(old), Some(new)) = (old, new) {
        if let Some(&slot) = changed_slots.first() {
            let find = |entry| Some((entry, locate(entry, Some(slot)).ok()?));
            return find(new).or_else(|| find(old));
        }
        for (one, other) in [(new, old), (old, new)] {
            if let Some(occurrence) = one.schedule.first_difference(&other.schedule) {
                return Some((one, occurrence));
            }
        }
    }
    let entry = new.or(old)?;
    Some((entry, entry.schedule.whole()))
}

impl ToolResult for ChangeList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for change in shortener.list("changes", &mut self.changes) {
            shortener.within("changes", |inner| {
                for entry in inner.list("entries", &mut change.entries) {
                    inner.texts("summary", &mut entry.summary);
                }
            });
        }
    }
}
