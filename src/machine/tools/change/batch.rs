//! apply_changes.

use super::combined_plan::{CombinedPlan, note_once_each};
use super::question::Confirmable;
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::present::{CommonFields, Note, counted};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::runtime::join_all;
use crate::machine::tools::define::{Flag, Tool};
use crate::machine::write::{Asking, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

const OUTDATED: &str = "An earlier change in this call moves or splits that occurrence's series, or removes the \
    occurrence, so its id no longer holds. Put this change before that one, or make it in a later call.";

#[derive(Deserialize, JsonSchema)]
pub struct ApplyChanges {
    /// 1 to 50, in order
    #[schemars(length(max = 50))]
    changes: Vec<Requested>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
struct Requested {
    /// A tool that writes, such as delete_event
    tool: String,
    /// As for that tool
    arguments: Map<String, Value>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct BatchResult {
    applied: bool,
    count: usize,
    results: Vec<ChangeResult>,
    failed: Option<FailedChange>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ChangeResult {
    index: usize,
    tool: &'static str,
    id: String,
    when: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct FailedChange {
    index: usize,
    reason: String,
}

fn at(index: usize) -> impl Fn(ToolError) -> ToolError {
    move |error| error.about(format!("Change {} (index {index})", index + 1))
}

/// `tools` are those that exist.
pub async fn apply(
    call: &Call,
    arguments: ApplyChanges,
    tools: &[Tool],
) -> Result<Plan<BatchResult>> {
    if arguments.changes.is_empty() {
        return fail("`changes` is empty. Give 1 to 50.");
    }
    let checked = arguments
        .changes
        .into_iter()
        .enumerate()
        .map(|(index, change)| check(change, tools).map_err(at(index)));
    let (changes, drafting) = (checked.collect::<Result<Vec<_>>>()?, &call.drafting());
    let (draft, occurrences) = (
        drafting.draft().ok_or_else(ToolError::bug)?,
        read_ahead(drafting, &changes).await?,
    );

    let (mut several, mut results, mut notes) = (CombinedPlan::default(), Vec::new(), Vec::new());
    let (mut counts, mut placements) = (BTreeMap::new(), Vec::new());
    for (index, (tool, arguments)) in changes.into_iter().enumerate() {
        let (own, occurrence) = (drafting.clone().quiet(), occurrences.get(&index));
        let plan = match occurrence {
            Some(named) if draft.is_outdated(&named.place, named.slot) => fail(OUTDATED),
            _ => match tool.plan(own.clone(), arguments).await {
                Err(error)
                    if error.kind == ErrorKind::NotFound
                        && was_removed(drafting, occurrence).await =>
                {
                    fail(OUTDATED)
                }
                planned => planned,
            },
        };
        let plan = plan.map_err(at(index))?;
        let along = plan.question.as_ref().and_then(|question| question.along);
        let is_of_a_series = plan
            .question
            .as_ref()
            .is_some_and(|question| question.is_of_a_whole_series);
        let result = several.add(drafting, plan).map_err(at(index))?;
        let result: Value =
            serde_json::from_str(result.render(&CommonFields::default(), None)?.json.as_str())
                .map_err(|_| ToolError::bug())?;
        *counts
            .entry((!is_of_a_series, noun_for(tool.name(), &result)))
            .or_insert(0) += 1;
        along
            .into_iter()
            .for_each(|(count, noun)| *counts.entry((true, noun)).or_insert(0) += count);
        notes.extend(own.take_notes().into_iter().map(|note| (note, index)));
        placements.extend(
            draft
                .placements
                .take()
                .into_iter()
                .map(|placement| (placement, index)),
        );
        results.push((tool.name(), result));
    }
    let checks = placements.iter().map(async |(placement, index)| {
        let own = call.clone().quiet();
        let warnings = placement.warnings(&own, draft).await.unwrap_or_default();
        warnings
            .into_iter()
            .map(Note::fact)
            .chain(own.take_notes())
            .map(|note| (note, *index))
    });
    notes.extend(join_all(checks).await.into_iter().flatten());
    note_once_each(call, notes, |indices| {
        format!(
            "Change {}",
            indices
                .iter()
                .map(|index| (index + 1).to_string())
                .collect::<Vec<_>>()
                .join(", ")
        )
    });

    // Claude Code shows only the first lines of a question, so the gravest changes lead.
    let format = |((is_single, noun), count)| {
        counted(
            count,
            &format!("{}{noun}", if is_single { "" } else { "whole-series " }),
        )
    };
    let counts: Vec<_> = counts.into_iter().map(format).collect();
    let heading = format!(
        "Apply {} ({})?",
        counted(results.len(), "change"),
        counts.join(", ")
    );
    Ok(
        several.into_plan(call, Asking::Always, &heading, move |verdicts| {
            let describe = |(index, (tool, result)): (usize, &(&'static str, Value))| {
                let holders = [
                    result,
                    &result["event"],
                    &result["task"],
                    &result["journal"],
                ];
                let when = holders
                    .into_iter()
                    .find_map(|holder| holder["when"].as_str())
                    .map(str::to_owned);
                ChangeResult {
                    index,
                    tool,
                    id: result["id"].as_str().unwrap_or_default().to_owned(),
                    when,
                }
            };
            let results: Vec<_> = results
                .iter()
                .enumerate()
                .filter(|&(index, _)| verdicts.is_applied[index])
                .map(describe)
                .collect();
            let failed = verdicts
                .failure
                .map(|(index, reason)| FailedChange { index, reason });
            BatchResult {
                applied: failed.is_none(),
                count: results.len(),
                results,
                failed,
            }
        }),
    )
}

fn check(Requested { tool, arguments }: Requested, tools: &[Tool]) -> Result<(&Tool, Value)> {
    let usable = || {
        tools.iter().filter(|one| {
            one.writes() && !one.is(Flag::NeedsHistory) && one.name() != "apply_changes"
        })
    };
    // A host puts the server's name before each tool's.
    let is_meant = |name: &&Tool| {
        tool.trim()
            .strip_suffix(name.name())
            .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
    };
    match usable().find(is_meant) {
        Some(_) if arguments.is_empty() => fail(
            "`arguments` is empty. Give that tool's arguments as an object, or as JSON in a string. If you can do neither, call the tools one by one.",
        ),
        Some(tool) => Ok((tool, tool.check(arguments.into(), tools)?.arguments)),
        None => fail(format!(
            "`tool` must be one of: {}.",
            usable().map(Tool::name).collect::<Vec<_>>().join(", ")
        )),
    }
}

/// The occurrence that a change's id names.
struct Named {
    place: Place,
    kind: Kind,
    slot: When,
    is_stored: bool,
}

/// Reads the entries side by side, since the changes are planned one after the other.
async fn read_ahead(call: &Call, changes: &[(&Tool, Value)]) -> Result<BTreeMap<usize, Named>> {
    let (mut entries, mut occurrences) = (BTreeMap::new(), BTreeMap::new());
    for (index, (_, arguments)) in changes.iter().enumerate() {
        if let Some((id, kind)) = arguments["id"]
            .as_str()
            .and_then(|id| Some((id, id::kind_of(id)?)))
        {
            let (place, slot) = call.resolve(id, kind).await.map_err(at(index))?;
            occurrences.extend(slot.map(|slot| {
                (
                    index,
                    Named {
                        place: place.clone(),
                        kind,
                        slot,
                        is_stored: false,
                    },
                )
            }));
            entries.entry(place.clone()).or_insert((place, kind));
        }
    }
    // What fails here fails again in its turn, with its position.
    let read = join_all(
        entries
            .values()
            .map(|(place, kind)| call.read_for_write(place, *kind)),
    )
    .await;
    let read: BTreeMap<_, _> = entries
        .keys()
        .zip(read)
        .filter_map(|(key, read)| Some((key, read.ok()?.0)))
        .collect();
    for named in occurrences.values_mut() {
        let entry = read.get(&named.place);
        named.is_stored = entry.is_some_and(|entry| locate(entry, Some(named.slot)).is_ok());
    }
    Ok(occurrences)
}

/// By an earlier change. Listing again would then give the same id.
async fn was_removed(call: &Call, occurrence: Option<&Named>) -> bool {
    let Some(named) = occurrence.filter(|named| named.is_stored) else {
        return false;
    };
    call.read(&named.place, named.kind)
        .await
        .is_ok_and(|(entry, _)| locate(&entry, Some(named.slot)).is_err())
}

fn noun_for(tool: &str, result: &Value) -> &'static str {
    match tool.split('_').next() {
        Some("create") => "creation",
        Some("delete") => "deletion",
        Some("complete") if result["status"] == "COMPLETED" => "completion",
        Some("complete") => "reopening",
        Some("move") => "move",
        Some("respond") => "answer",
        Some("split") => "split",
        _ => "edit",
    }
}

impl ToolResult for BatchResult {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.texts(
            "failed",
            self.failed.as_mut().map(|failed| &mut failed.reason),
        );
    }
}
