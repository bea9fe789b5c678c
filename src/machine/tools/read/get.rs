//! get_event, get_task and get_journal.

use crate::calendar::budget::Budget;
use crate::calendar::{Entry, Kind};
use crate::machine::error::Result;
use crate::machine::present::Fence;
use crate::machine::present::{Depth, EntryView, non_empty};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show, shown_etag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct GetEntry {
    id: String,
    /// To go on with a description that was cut
    #[schemars(range(min = 0, max = 10_000_000))]
    description_from: Option<usize>,
}

/// More are rare, and a series can have thousands.
const MAX_DELETED_LISTED: usize = 500;

#[derive(Clone, Serialize, JsonSchema)]
pub struct OneEventInFull {
    event: WithDeleted,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct WithDeleted {
    #[serde(flatten)]
    view: EntryView,
    deleted_occurrences: Option<Vec<String>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct OneEvent {
    pub event: EntryView,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct OneTask {
    pub task: EntryView,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct OneJournal {
    pub journal: EntryView,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Got<E> {
    #[serde(flatten)]
    entry: E,
    etag: Option<String>,
    #[serde(skip)]
    fence: Fence,
}

async fn get<E: 'static>(
    call: &Call,
    kind: Kind,
    GetEntry {
        id,
        description_from,
    }: GetEntry,
    name: impl FnOnce(EntryView, &Entry) -> E,
) -> Result<Got<E>> {
    let (place, slot) = call.resolve(&id, kind).await?;
    let ((entry, etag), skipped) = (
        call.read(&place, kind).await?,
        description_from.unwrap_or(0),
    );
    let view = show(
        call,
        &place,
        &entry,
        &locate(&entry, slot)?,
        Depth {
            skipped,
            ..Depth::FULL
        },
    )
    .await;
    entry
        .schedule
        .flaws
        .iter()
        .for_each(|flaw| call.note(format!("About this {}: {flaw}.", kind.noun())));
    Ok(Got {
        entry: name(view, &entry),
        etag: shown_etag(etag.as_ref()),
        fence: Fence {
            uuid: call.uuid(),
            skipped,
        },
    })
}

pub async fn event(call: &Call, arguments: GetEntry) -> Result<Got<OneEventInFull>> {
    let with_deleted = |view, entry: &Entry| {
        let deleted = entry.schedule.deleted_slots(&Budget::for_one_series());
        let mut dates: Vec<_> = deleted
            .into_iter()
            .map(|slot| call.viewer().wall_of(slot).iso_date())
            .collect();
        dates.dedup();
        if dates.len() > MAX_DELETED_LISTED {
            call.note(format!(
                "`deleted_occurrences` has only the last {MAX_DELETED_LISTED} of {}.",
                dates.len()
            ));
            dates.drain(..dates.len() - MAX_DELETED_LISTED);
        }
        OneEventInFull {
            event: WithDeleted {
                view,
                deleted_occurrences: non_empty(dates),
            },
        }
    };
    get(call, Kind::Event, arguments, with_deleted).await
}

pub async fn task(call: &Call, arguments: GetEntry) -> Result<Got<OneTask>> {
    get(call, Kind::Task, arguments, |task, _| OneTask { task }).await
}

pub async fn journal(call: &Call, arguments: GetEntry) -> Result<Got<OneJournal>> {
    get(call, Kind::Journal, arguments, |journal, _| OneJournal {
        journal,
    })
    .await
}

impl ToolResult for OneEventInFull {
    fn shorten(&mut self, shortener: &mut Shortener) {
        let WithDeleted {
            view,
            deleted_occurrences,
        } = &mut self.event;
        view.shorten(shortener.depth());
        shortener.list("deleted_occurrences", deleted_occurrences);
    }
}

impl ToolResult for OneEvent {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.event.shorten(shortener.depth());
    }
}

impl ToolResult for OneTask {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.task.shorten(shortener.depth());
    }
}

impl ToolResult for OneJournal {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.journal.shorten(shortener.depth());
    }
}

/// The part of a getter's result that holds its entry.
pub trait HoldsEntry: ToolResult {
    fn entry(&self) -> &EntryView;
}

impl HoldsEntry for OneEventInFull {
    fn entry(&self) -> &EntryView {
        &self.event.view
    }
}

impl HoldsEntry for OneTask {
    fn entry(&self) -> &EntryView {
        &self.task
    }
}

impl HoldsEntry for OneJournal {
    fn entry(&self) -> &EntryView {
        &self.journal
    }
}

impl<E: HoldsEntry> ToolResult for Got<E> {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.entry.shorten(shortener);
    }

    fn fenced_entry(&self) -> Option<(&EntryView, Fence)> {
        Some((self.entry.entry(), self.fence))
    }
}
