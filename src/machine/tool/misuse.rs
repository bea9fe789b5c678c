//! What models ask for although no schema offers it, and what to tell them instead.

/// `valid` are the arguments that the tool has.
pub fn of_name(name: &str, valid: &[&str]) -> &'static str {
    match name {
        "ref" | "series_id" if valid.contains(&"id") => " Give it as `id`.",
        "attendees" => " This server cannot invite people.",
        "calendar_id" if valid.contains(&"scope") => " To move an event to another calendar, use move_event.",
        "status" | "completed" if valid.contains(&"percent_complete") => " To tick a task off, use complete_task.",
        _ => "",
    }
}

pub fn of_value(name: &str, value: &str) -> Option<&'static str> {
    (name == "scope" && ["future", "follow"].iter().any(|word| value.to_ascii_lowercase().contains(word))).then_some(
        "The scope this_and_future is not supported, because no single write makes it exact. Take two steps: end the series \
         with update_event (series_id, and `recurrence` with UNTIL before that occurrence), then create_event for a new series from there.",
    )
}
