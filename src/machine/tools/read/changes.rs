//! list_changes.

use crate::calendar::Entry;
use crate::calendar::details::TextField;
use crate::dav::id;
use crate::machine::error::Result;
use crate::machine::history::ChangeStep;
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::present::{counted, non_empty};
use crate::machine::query::Call;
use crate::message::message;
use crate::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const DEFAULT_LIMIT: usize = 20;
const MAX_TITLE_LENGTH: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct ListChanges {
    /// 1 to 500; 0 for the default, 20
    #[schemars(range(min = 0, max = 500))]
    limit: Option<usize>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ChangeList {
    changes: Vec<ChangeView>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangeView {
    change_id: String,
    at: String,
    tool: String,
    entries: Vec<ChangedEntry>,
    undone: Option<bool>,
    unconfirmed: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangedEntry {
    id: String,
    summary: Option<String>,
    when: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

pub async fn list(call: &Call, ListChanges { limit }: ListChanges) -> Result<ChangeList> {
    let (mut recent, mut changes) = (call.history().recent_changes().await?, Vec::new());
    let limit = limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_LIMIT);
    while changes.len() < limit
        && let Some((change, is_undone)) = recent.next().await
    {
        let Some(entries) = non_empty(
            change
                .steps
                .iter()
                .filter_map(|step| describe(call, step))
                .collect(),
        ) else {
            continue;
        };
        changes.push(ChangeView {
            at: call.viewer().iso(change.at),
            tool: text::Untrusted::new(change.tool).shown(40).text,
            entries,
            undone: is_undone.then_some(true),
            unconfirmed: change
                .steps
                .iter()
                .any(|step| !step.record.confirmed)
                .then_some(true),
            change_id: change.id,
        });
    }
    call.gaps().iter().for_each(|gap| {
        call.note(message![
            "Some changes may not be listed. ",
            gap.note.clone()
        ])
    });
    if recent.damaged > 0 {
        call.note(format!(
            "Not listed: {} whose files cannot be read.",
            counted(recent.damaged, "change")
        ));
    }
    Ok(ChangeList { changes })
}

/// `None` outside the allow-list.
fn describe(
    call: &Call,
    ChangeStep {
        kind,
        record,
        before,
    }: &ChangeStep,
) -> Option<ChangedEntry> {
    call.history().recorded_place(record, &record.calendar)?;
    let place = call.history().recorded_place(
        record,
        record.destination.as_ref().unwrap_or(&record.calendar),
    )?;
    let [new, old] = [&record.after, before].map(|bytes| Entry::parse(bytes, call.viewer()).ok());
    // Of a series, the occurrence that moved or went.
    let differing = [(&new, &old), (&old, &new)]
        .into_iter()
        .find_map(|(one, other)| {
            Some((
                one.as_ref()?,
                one.as_ref()?
                    .schedule
                    .first_difference(&other.as_ref()?.schedule)?,
            ))
        });
    let subject = differing.or_else(|| {
        new.as_ref()
            .or(old.as_ref())
            .map(|entry| (entry, entry.schedule.whole()))
    });
    let title =
        subject.and_then(|(entry, occurrence)| entry.details(&occurrence).text(TextField::Summary));
    Some(ChangedEntry {
        id: id::series(*kind, &place.calendar, place.name()),
        summary: title
            .as_ref()
            .map(|title| title.shown(MAX_TITLE_LENGTH).text),
        when: subject
            .and_then(|(_, occurrence)| occurrence.anchor())
            .map(|anchor| call.viewer().readable(anchor)),
        warnings: non_empty(text::inspect(&title).warnings),
    })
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
