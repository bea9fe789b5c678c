//! The text block ahead of a getter's JSON, and the note on reading further.

use crate::machine::write::Fence;
use crate::text::{self, CUT_MARKER};
use serde_json::Value;

pub fn how_to_go_on(fence: Fence, entry: &Value) -> Option<String> {
    let shown = entry["description"].as_str()?;
    let shown = if fence.skipped > 0 {
        shown.strip_prefix(CUT_MARKER)?
    } else {
        shown
    };
    let reached = fence.skipped + shown.strip_suffix(CUT_MARKER)?.chars().count();
    Some(format!(
        "The description is cut after {reached} characters. For more, repeat the call with description_from={reached}."
    ))
}

/// What people wrote, inside the fence.
pub fn fenced(fence: Fence, entry: &Value) -> String {
    let items = |name: &str| match &entry[name] {
        Value::Array(items) => items.as_slice(),
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    let words = |name| {
        items(name)
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
    };
    let texts = [
        ("Summary", "summary"),
        ("Location", "location"),
        ("URL", "url"),
        ("Join", "join_url"),
        ("Comment", "comment"),
        ("Description", "description"),
        ("Categories", "categories"),
    ];
    let objects = [
        ("Organizer", "organizer", ["name", "email"]),
        ("Attendee", "attendees", ["name", "email"]),
        ("Alarm", "alarms", ["trigger", "description"]),
        ("Attachment", "attachments", ["filename", "url"]),
    ];
    let texts = texts
        .into_iter()
        .filter(|(_, name)| !items(name).is_empty())
        .map(|(label, name)| (label, words(name).join(", ")));
    let objects = objects.into_iter().flat_map(|(label, name, fields)| {
        let joined = move |item: &Value| {
            fields
                .iter()
                .filter_map(|field| item[field].as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        items(name).iter().map(move |item| (label, joined(item)))
    });
    let lines: Vec<_> = texts
        .chain(objects)
        .map(|(label, text)| format!("{label}: {text}"))
        .collect();
    text::fence(fence.uuid, &words("warnings"), &lines.join("\n"))
}
