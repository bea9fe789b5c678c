//! apply_changes.

use super::question::Confirmable;
use super::several::Several;
use crate::dav::id;
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::query::Call;
use crate::machine::runtime::join_all;
use crate::machine::tool::{Flag, Tool};
use crate::machine::view::counted;
use crate::machine::write::{Asking, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};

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
#[derive(Serialize, JsonSchema)]
pub struct BatchResult {
    applied: bool,
    count: usize,
    results: Vec<ChangeResult>,
    failed: Option<FailedChange>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct ChangeResult {
    index: usize,
    tool: &'static str,
    id: String,
    when: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct FailedChange {
    index: usize,
    reason: String,
}

fn at(index: usize) -> impl Fn(ToolError) -> ToolError {
    move |error| error.about(&format!("Change {} (index {index})", index + 1))
}

/// `tools` are those that exist.
pub async fn apply(call: &Call, arguments: ApplyChanges, tools: &[Tool]) -> Result<Plan<BatchResult>> {
    if arguments.changes.is_empty() {
        return fail("`changes` is empty. Give 1 to 50.");
    }
    let checked =
        arguments.changes.into_iter().enumerate().map(|(index, change)| check(change, tools).map_err(at(index)));
    let (changes, call) = (checked.collect::<Result<Vec<_>>>()?, &call.drafting());
    read_ahead(call, &changes).await?;

    let (mut several, mut results, mut notes) = (Several::default(), Vec::new(), Vec::new());
    for (index, (tool, arguments)) in changes.into_iter().enumerate() {
        let own = call.clone().quiet();
        let plan = tool.plan(own.clone(), arguments).await.map_err(at(index))?;
        let result = several.add(call, plan).flatten().map_err(at(index))?;
        notes.extend(own.take_notes().into_iter().map(|note| (note, index)));
        results.push((tool.name(), serde_json::from_str::<Value>(result.as_str()).map_err(|_| ToolError::bug())?));
    }
    notes.extend(clashes(&results));
    note_once_each(call, notes);

    let mut counts = BTreeMap::new();
    results.iter().for_each(|(tool, _)| *counts.entry(noun_for(tool)).or_insert(0) += 1);
    let counts: Vec<_> = counts.into_iter().map(|(noun, count)| counted(count, noun)).collect();
    let heading = format!("Apply {} ({})?", counted(results.len(), "change"), counts.join(", "));
    Ok(several.into_plan(call, Asking::Always, &heading, move |verdicts| {
        let describe = |(index, (tool, result)): (usize, &(&'static str, Value))| {
            let holders = [result, &result["event"], &result["task"], &result["journal"]];
            let when = holders.into_iter().find_map(|holder| holder["when"].as_str()).map(str::to_owned);
            ChangeResult { index, tool, id: result["id"].as_str().unwrap_or_default().to_owned(), when }
        };
        let results: Vec<_> =
            results.iter().enumerate().filter(|&(index, _)| verdicts.is_applied[index]).map(describe).collect();
        let failed = verdicts.failure.map(|(index, reason)| FailedChange { index, reason });
        BatchResult { applied: failed.is_none(), count: results.len(), results, failed }
    }))
}

fn check(Requested { tool, arguments }: Requested, tools: &[Tool]) -> Result<(&Tool, Value)> {
    let usable =
        || tools.iter().filter(|one| one.writes() && !one.is(Flag::NeedsHistory) && one.name() != "apply_changes");
    // A host puts the server's name before each tool's.
    let is_meant =
        |name: &&Tool| tool.trim().strip_suffix(name.name()).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    match usable().find(is_meant) {
        Some(tool) => Ok((tool, tool.check(arguments.into(), tools)?.arguments)),
        None => fail(format!("`tool` must be one of: {}.", usable().map(Tool::name).collect::<Vec<_>>().join(", "))),
    }
}

/// Reads the entries side by side, since the changes are planned one after the other.
async fn read_ahead(call: &Call, changes: &[(&Tool, Value)]) -> Result<()> {
    let mut entries = BTreeMap::new();
    for (index, (_, arguments)) in changes.iter().enumerate() {
        if let Some((id, kind)) = arguments["id"].as_str().and_then(|id| Some((id, id::kind_of(id)?))) {
            let (place, _) = call.resolve(id, kind).await.map_err(at(index))?;
            entries.entry(place.url()).or_insert((place, kind));
        }
    }
    // What fails here fails again in its turn, with its position.
    join_all(entries.values().map(|(place, kind)| call.read_for_write(place, *kind))).await;
    Ok(())
}

fn noun_for(tool: &str) -> &'static str {
    match tool.split('_').next() {
        Some("create") => "creation",
        Some("delete") => "deletion",
        Some("complete") => "completion",
        Some("move") => "move",
        Some("respond") => "answer",
        Some("split") => "split",
        _ => "edit",
    }
}

/// They were looked for in the calendar as it is, so one with an entry that changes too may be gone.
fn clashes(results: &[(&str, Value)]) -> Vec<(String, usize)> {
    let changed: BTreeSet<_> = results.iter().filter_map(|(_, result)| result["id"].as_str()).collect();
    let stays =
        |id: &&str| !changed.contains(id) && !id.rsplit_once('.').is_some_and(|(series, _)| changed.contains(series));
    let mut notes = Vec::new();
    for (index, (_, result)) in results.iter().enumerate() {
        let others = result["conflicts"].as_array().into_iter().flatten().filter_map(|other| other["id"].as_str());
        notes.extend(others.filter(stays).take(3).map(|id| (format!("It clashes with {id}."), index)));
        notes.extend(result["duplicate_of"].as_str().filter(stays).map(|id| (format!("It duplicates {id}."), index)));
    }
    notes
}

fn note_once_each(call: &Call, notes: Vec<(String, usize)>) {
    let mut by_text: BTreeMap<_, Vec<_>> = BTreeMap::new();
    notes.into_iter().for_each(|(note, index)| by_text.entry(note).or_default().push(index + 1));
    let mut notes: Vec<_> = by_text.into_iter().map(|(note, numbers)| (numbers, note)).collect();
    notes.sort();
    for (numbers, note) in notes {
        call.note(format!("Change {}: {note}", numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")));
    }
}
