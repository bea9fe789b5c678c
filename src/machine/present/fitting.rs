//! The last step of every result: its fence, and shortening it to the host's room.
//!
//! Pages and busy time have ended in time by themselves. What is left is one long entry, or a list without a cursor.

use super::Depth;
use super::fence::{fenced, how_to_go_on};
use crate::machine::write::Reply;
use crate::mcp::{Object, ResultLimit};
use crate::text::Untrusted;
use serde_json::{Map, Value};

/// Texts that are of no use unless whole.
const WHOLE: [&str; 15] = [
    "id",
    "old_id",
    "bounded_series",
    "series_id",
    "parent_id",
    "duplicate_of",
    "ref",
    "calendar",
    "etag",
    "next_cursor",
    "change_id",
    "notes",
    "follow_up",
    "value",
    "now",
];
/// Lists of which a cursor, a count or a window vouches for every item.
const COMPLETE: [&str; 11] = [
    "events",
    "tasks",
    "journals",
    "rows",
    "days",
    "busy",
    "free",
    "results",
    "changed",
    "warnings",
    "truncated_fields",
];
const SHORTEST_TEXT: usize = 40;
/// Lists lose items only when no text is longer than this.
const SHORT_TEXT: usize = 300;

/// The text block that goes ahead, and the JSON.
pub fn finish(
    Reply { fence, structured }: Reply,
    room: Option<ResultLimit>,
) -> (Option<String>, Object) {
    if fence.is_none() && room.is_none_or(|room| room.holds("", structured.as_str())) {
        return (None, structured);
    }
    let Ok(Value::Object(whole)) = serde_json::from_str(structured.as_str()) else {
        return (None, structured);
    };
    let shortened = |depth: Option<Depth>| {
        let (mut result, mut notes) = (whole.clone(), Vec::new());
        for name in depth
            .map(|depth| cut_fields(&mut result, depth))
            .unwrap_or_default()
        {
            let count = |fields: &Map<_, Value>| fields[&name].as_array().map(Vec::len);
            notes.push(match (count(&result), count(&whole)) {
                (Some(kept), Some(all)) if kept < all => {
                    format!("For lack of room, `{name}` has only {kept} of {all}.")
                }
                _ => format!("For lack of room, something in `{name}` was cut."),
            });
        }
        let entry = fence.zip(
            result
                .values()
                .find(|value| value.get("series_id").is_some()),
        );
        let preface = entry.map(|(fence, entry)| fenced(fence, entry));
        notes.extend(entry.and_then(|(fence, entry)| how_to_go_on(fence, entry)));
        if !notes.is_empty() {
            append(&mut result, "notes", notes);
        }
        (preface, Object::of(&result).unwrap_or_else(Object::empty))
    };
    let fits = |(preface, json): &(Option<String>, Object)| {
        room.is_none_or(|room| room.holds(preface.as_deref().unwrap_or_default(), json.as_str()))
    };
    let (uncut, most) = (shortened(None), room.map_or(0, ResultLimit::size));
    if fits(&uncut) {
        return uncut;
    }
    // From the least that is ever shown up: longer texts, then longer lists, then the texts again.
    let depth = |step: usize| Depth {
        characters: (SHORTEST_TEXT + step).min(SHORT_TEXT) + step.saturating_sub(SHORT_TEXT + most),
        items: 1 + step.saturating_sub(SHORT_TEXT),
        skipped: 0,
    };
    shortened(Some(depth(largest_fitting(
        0,
        SHORT_TEXT + 2 * most,
        |step| fits(&shortened(Some(depth(step)))),
    ))))
}

/// The greatest number from `low` to `high` that `fits`, or `low`. All below one that fits must fit.
pub fn largest_fitting(mut low: usize, mut high: usize, fits: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = high - (high - low) / 2;
        if fits(middle) {
            low = middle
        } else {
            high = middle - 1
        }
    }
    low
}

/// Gives the names of the fields in which something was cut, unless it is an entry and says so itself.
fn cut_fields(fields: &mut Map<String, Value>, depth: Depth) -> Vec<String> {
    let cut: Vec<_> = fields
        .iter_mut()
        .filter_map(|(name, value)| cut(name, value, depth).then(|| name.clone()))
        .collect();
    if fields.contains_key("series_id") && !cut.is_empty() {
        append(fields, "truncated_fields", cut);
        return Vec::new();
    }
    cut
}

fn cut(name: &str, value: &mut Value, depth: Depth) -> bool {
    match value {
        Value::String(text) if text.len() > depth.characters && !WHOLE.contains(&name) => {
            let shown = Untrusted::new(std::mem::take(text)).shown(depth.characters);
            *text = shown.text;
            shown.was_cut
        }
        Value::Array(items) => {
            let is_long = items.len() > depth.items && !COMPLETE.contains(&name);
            items.truncate(if is_long { depth.items } else { items.len() });
            items
                .iter_mut()
                .fold(is_long, |any, item| cut(name, item, depth) | any)
        }
        Value::Object(fields) => !cut_fields(fields, depth).is_empty(),
        _ => false,
    }
}

fn append(fields: &mut Map<String, Value>, name: &str, texts: Vec<String>) {
    if let Value::Array(list) = fields
        .entry(name)
        .or_insert_with(|| Value::Array(Vec::new()))
    {
        let new: Vec<Value> = texts
            .into_iter()
            .map(Value::from)
            .filter(|text| !list.contains(text))
            .collect();
        list.extend(new);
    }
}
