//! The tool apply_changes.
//!
//! It runs the other tools against a draft, in which each sees what the earlier ones will write. So
//! no rule exists twice.

use super::arguments::Confirmable;
use super::combined_plan::{CombinedPlan, MemberNotes, Verdicts};
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::present::{AnyResult, Note, Shortener, ToolResult, non_empty};
use crate::machine::query::Call;
use crate::machine::query::conflicts::ConflictTitle;
use crate::machine::query::selection::locate;
use crate::machine::runtime::join_all;
use crate::machine::tools::define::{Flag, Tool};
use crate::machine::write::question::{Heading, Tally};
use crate::machine::write::{Approval, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const OUTDATED: &str = "An earlier change in this call moves or splits that occurrence's series, \
    or removes the occurrence, so its id no longer holds. Put this change before that one, or make \
    it in a later call.";

/// The arguments of apply_changes.
#[derive(Deserialize, JsonSchema)]
pub struct ApplyChanges {
    /// 1 to 50, in order
    #[schemars(length(max = 50))]
    changes: Vec<Requested>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

// One change, as the call gives it.
#[derive(Deserialize, JsonSchema)]
struct Requested {
    /// A tool that writes, such as delete_event
    tool: String,
    /// As for that tool
    arguments: Map<String, Value>,
}

/// The result of apply_changes.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct BatchResult {
    applied: bool,
    count: usize,
    results: Vec<ChangeResult>,
    failed: Option<FailedChange>,
}

/// A change that was made.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangeResult {
    index: usize,
    tool: &'static str,
    id: String,
    when: Option<String>,
    when_in_own_zone: Option<String>,
    conflicts: Option<Vec<ConflictTitle>>,
}

/// The change at which the batch has stopped.
#[derive(Clone, Serialize, JsonSchema)]
struct FailedChange {
    index: usize,
    reason: String,
}

/// A change whose tool exists, and whose arguments fit that tool's schema.
struct Checked<'a> {
    tool: &'a Tool,
    arguments: Value,
}

/// The occurrence that a change's id names.
struct NamedOccurrence {
    place: Place,
    kind: Kind,
    slot: When,
    /// Whether the series has it before any change of the batch.
    is_stored: bool,
}

/// Plans all the changes as one. `tools` are all that exist.
pub async fn apply(
    call: &Call,
    arguments: ApplyChanges,
    tools: &[Tool],
) -> Result<Plan<BatchResult>> {
    if arguments.changes.is_empty() {
        return fail("`changes` is empty. Give 1 to 50.");
    }
    let mut changes = Vec::new();
    for (index, change) in arguments.changes.into_iter().enumerate() {
        changes.push(check(change, tools).map_err(at(index))?);
    }
    let drafting = &call.drafting();
    let draft = drafting.draft().ok_or_else(ToolError::bug)?;
    let occurrences = read_ahead(drafting, &changes).await?;

    let mut combined = CombinedPlan::default();
    let mut notes = MemberNotes::default();
    let (mut summaries, mut results, mut placements) = (Vec::new(), Vec::new(), Vec::new());
    for (index, change) in changes.into_iter().enumerate() {
        let (tool, quiet) = (change.tool.name(), drafting.clone().quiet());
        let plan = plan_one(&quiet, change, occurrences.get(&index)).await;
        let mut plan = plan.map_err(at(index))?;
        let summary = plan.summary.take().ok_or_else(ToolError::bug)?;
        combined.add(drafting, plan).map_err(at(index))?;
        notes.add(index, quiet.take_notes());
        for placement in draft.placements.take() {
            placements.push((index, placement));
        }
        results.push(ChangeResult {
            index,
            tool,
            id: summary.id.clone(),
            when: summary.when.clone(),
            when_in_own_zone: summary.when_in_own_zone.clone(),
            conflicts: None,
        });
        summaries.push(summary);
    }

    // Clashes are looked for only now, since a later change may clear a time or take it.
    let checks = placements.iter().map(async |(index, placement)| {
        let quiet = call.clone().quiet();
        let conflicts = placement.conflicts(&quiet, draft).await.unwrap_or_default();
        (*index, conflicts, quiet.take_notes())
    });
    for (index, conflicts, other_notes) in join_all(checks).await {
        results[index].conflicts = non_empty(conflicts.titles());
        notes.add(index, conflicts.warnings().into_iter().map(Note::fact));
        notes.add(index, other_notes);
    }
    notes.pass_on(call, "Change", |index| (index + 1).to_string());

    let heading = Heading::Batch(tallies(&summaries));
    let finish = move |verdicts| BatchResult::new(results, verdicts);
    Ok(combined.into_plan(Approval::Needed, heading, finish))
}

/// Makes an error say which change it is about.
fn at(index: usize) -> impl Fn(ToolError) -> ToolError {
    move |error| error.about(format!("Change {} (index {index})", index + 1))
}

/// Finds a change's tool among those that a batch may use, and checks its arguments.
fn check(change: Requested, tools: &[Tool]) -> Result<Checked<'_>> {
    let is_usable = |tool: &&Tool| {
        let has_many_writes = ["apply_changes", "import_entries"].contains(&tool.name());
        tool.writes() && !tool.is(Flag::NeedsHistory) && !has_many_writes
    };
    // A host puts the server's name before each tool's.
    let is_meant = |tool: &&Tool| {
        let prefix = change.tool.trim().strip_suffix(tool.name());
        prefix.is_some_and(|prefix| !prefix.ends_with(char::is_alphanumeric))
    };
    let Some(tool) = tools.iter().filter(is_usable).find(is_meant) else {
        let names: Vec<_> = tools.iter().filter(is_usable).map(Tool::name).collect();
        return fail(format!("`tool` must be one of: {}.", names.join(", ")));
    };
    if change.arguments.is_empty() {
        return fail(
            "`arguments` is empty. Give that tool's arguments as an object, or as JSON in a \
             string. If you can do neither, call the tools one by one.",
        );
    }
    let arguments = tool.check(change.arguments.into(), tools)?.arguments;
    Ok(Checked { tool, arguments })
}

/// Reads the entries into the draft side by side, since the changes are then planned one after the
/// other. Returns the occurrence that each change names, by the change's index.
async fn read_ahead(
    call: &Call,
    changes: &[Checked<'_>],
) -> Result<BTreeMap<usize, NamedOccurrence>> {
    let (mut kinds, mut occurrences) = (BTreeMap::new(), BTreeMap::new());
    for (index, change) in changes.iter().enumerate() {
        let id = change.arguments["id"].as_str().unwrap_or_default();
        let Some(kind) = id::kind_of(id) else {
            continue;
        };
        let (place, slot) = call.resolve(id, kind).await.map_err(at(index))?;
        kinds.entry(place.clone()).or_insert(kind);
        if let Some(slot) = slot {
            occurrences.insert(
                index,
                NamedOccurrence {
                    place,
                    kind,
                    slot,
                    is_stored: false,
                },
            );
        }
    }
    let reads = kinds
        .iter()
        .map(|(place, &kind)| call.read_for_write(place, kind));
    let entries: BTreeMap<_, _> = kinds.keys().zip(join_all(reads).await).collect();
    for named in occurrences.values_mut() {
        // A read that has failed fails again in its change's turn, and is reported then.
        if let Some(Ok((entry, _))) = entries.get(&named.place) {
            named.is_stored = locate(entry, Some(named.slot)).is_ok();
        }
    }
    Ok(occurrences)
}

/// Plans one change, unless an earlier one has made the id of its `occurrence` wrong.
async fn plan_one(
    call: &Call,
    change: Checked<'_>,
    occurrence: Option<&NamedOccurrence>,
) -> Result<Plan<Box<dyn AnyResult>>> {
    if let Some((named, draft)) = occurrence.zip(call.draft())
        && draft.is_outdated(&named.place, named.slot)
    {
        return fail(OUTDATED);
    }
    let plan = change.tool.plan(call.clone(), change.arguments).await;
    // The tool's own advice is to list again, which would give the same id.
    if let (Err(error), Some(named)) = (&plan, occurrence)
        && error.kind == ErrorKind::NotFound
        && is_removed_by_draft(call, named).await
    {
        return fail(OUTDATED);
    }
    plan
}

/// Whether the occurrence is stored, and an earlier change of the batch removes it.
async fn is_removed_by_draft(call: &Call, named: &NamedOccurrence) -> bool {
    if !named.is_stored {
        return false;
    }
    let drafted = call.read(&named.place, named.kind).await;
    drafted.is_ok_and(|(entry, _)| locate(&entry, Some(named.slot)).is_err())
}

/// Counts the changes by their kind. Those to whole series come first, because they are the
/// gravest.
fn tallies(summaries: &[Summary]) -> Vec<Tally> {
    let mut counts = BTreeMap::new();
    for summary in summaries {
        let own = Tally {
            action: summary.action,
            is_of_whole_series: summary.is_of_a_whole_series,
            count: 1,
        };
        for tally in [Some(own), summary.subtasks].into_iter().flatten() {
            let kind = (Reverse(tally.is_of_whole_series), tally.action);
            counts
                .entry(kind)
                .or_insert(Tally { count: 0, ..tally })
                .count += tally.count;
        }
    }
    counts.into_values().collect()
}

impl BatchResult {
    /// The result that lists those of the planned changes which were made.
    fn new(mut results: Vec<ChangeResult>, verdicts: Verdicts) -> Self {
        results.retain(|result| verdicts.is_applied[result.index]);
        let failed = verdicts.failure.map(|failure| FailedChange {
            index: failure.change,
            reason: failure.reason,
        });
        Self {
            applied: failed.is_none(),
            count: results.len(),
            results,
            failed,
        }
    }
}

impl ToolResult for BatchResult {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for result in &mut self.results {
            for conflict in shortener.list("conflicts", &mut result.conflicts) {
                shortener.texts("conflicts", &mut conflict.summary);
            }
        }
        shortener.texts(
            "failed",
            self.failed.as_mut().map(|failed| &mut failed.reason),
        );
    }
}
