//! get_event, get_task and get_journal, which each give one entry in full.

use crate::calendar::budget::Budget;
use crate::calendar::{Entry, Kind};
use crate::machine::error::Result;
use crate::machine::present::{Depth, EntryView, Fence, Shortener, ToolResult, non_empty};
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show, shown_etag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// How many deleted occurrences are listed. More are rare, but a series can have thousands.
const MAX_DELETED_LISTED: usize = 500;

/// The arguments of each of the three tools.
#[derive(Deserialize, JsonSchema)]
pub struct GetEntry {
    id: String,
    /// To go on with a description that was cut
    #[schemars(range(min = 0, max = 10_000_000))]
    description_from: Option<usize>,
}

/// The result of a getter. `E` holds the entry under the name of its kind.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Got<E> {
    #[serde(flatten)]
    entry: E,
    etag: Option<String>,
    #[serde(skip)]
    fence: Fence,
}

/// An event as get_event gives it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct OneEventInFull {
    event: WithDeleted,
}

// An event, with the dates of the occurrences that were deleted from its series.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct WithDeleted {
    #[serde(flatten)]
    view: EntryView,
    deleted_occurrences: Option<Vec<String>>,
}

/// An event as the result of an update gives it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct OneEvent {
    pub event: EntryView,
}

/// A task as get_task and the result of an update give it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct OneTask {
    pub task: EntryView,
}

/// A journal entry as get_journal and the result of an update give it.
#[derive(Clone, Serialize, JsonSchema)]
pub struct OneJournal {
    pub journal: EntryView,
}

pub async fn event(call: &Call, arguments: GetEntry) -> Result<Got<OneEventInFull>> {
    let wrap = |view, entry: &Entry| OneEventInFull {
        event: WithDeleted {
            view,
            deleted_occurrences: non_empty(deleted_dates(call, entry)),
        },
    };
    get(call, Kind::Event, arguments, wrap).await
}

pub async fn task(call: &Call, arguments: GetEntry) -> Result<Got<OneTask>> {
    get(call, Kind::Task, arguments, |task, _| OneTask { task }).await
}

pub async fn journal(call: &Call, arguments: GetEntry) -> Result<Got<OneJournal>> {
    let wrap = |journal, _: &Entry| OneJournal { journal };
    get(call, Kind::Journal, arguments, wrap).await
}

/// Reads one entry from the server. `wrap` puts its view under the name of its kind.
async fn get<E: 'static>(
    call: &Call,
    kind: Kind,
    arguments: GetEntry,
    wrap: impl FnOnce(EntryView, &Entry) -> E,
) -> Result<Got<E>> {
    let (place, slot) = call.resolve(&arguments.id, kind).await?;
    let (entry, etag) = call.read(&place, kind).await?;
    let skipped = arguments.description_from.unwrap_or(0);
    let depth = Depth {
        skipped,
        ..Depth::FULL
    };
    let view = show(call, &place, &entry, &locate(&entry, slot)?, depth).await;
    for flaw in &entry.schedule.flaws {
        call.note(format!("About this {}: {flaw}.", kind.noun()));
    }
    Ok(Got {
        entry: wrap(view, &entry),
        etag: shown_etag(etag.as_ref()),
        fence: Fence {
            uuid: call.uuid(),
            skipped,
        },
    })
}

/// Lists the dates on which occurrences were deleted, or the last of them if there are too many.
fn deleted_dates(call: &Call, event: &Entry) -> Vec<String> {
    let slots = event.schedule.deleted_slots(&Budget::for_one_series());
    let date_of = |slot| call.viewer().wall_of(slot).iso_date();
    let mut dates: Vec<_> = slots.into_iter().map(date_of).collect();
    dates.dedup();
    let count = dates.len();
    if count > MAX_DELETED_LISTED {
        call.note(format!(
            "`deleted_occurrences` has only the last {MAX_DELETED_LISTED} of {count}."
        ));
        dates.drain(..count - MAX_DELETED_LISTED);
    }
    dates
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
