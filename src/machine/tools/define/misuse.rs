//! What models ask for although no schema offers it, and what to tell them instead.

use crate::machine::error::ToolError;

/// `valid` are the arguments that the tool has.
pub fn of_name(name: &str, valid: &[&str]) -> &'static str {
    match name {
        "ref" | "series_id" if valid.contains(&"id") => " Give it as `id`.",
        "attendees" => " This server cannot invite people.",
        "calendar_id" if valid.contains(&"scope") => {
            " To move an event to another calendar, use move_event."
        }
        "status" | "completed" if valid.contains(&"percent_complete") => {
            " To tick a task off, use complete_task."
        }
        _ => "",
    }
}

const NO_SUCH_SCOPE: &str =
    "The scope this_and_future is not supported, because no single write makes it exact.";

pub fn of_value(name: &str, value: &str) -> Option<&'static str> {
    let means_future = ["future", "follow"]
        .iter()
        .any(|word| value.to_ascii_lowercase().contains(word));
    (name == "scope" && means_future).then_some(NO_SUCH_SCOPE)
}

/// Adds the way round a refusal that depends on which tools there are.
pub fn with_way_out(error: ToolError, tools: &[&str]) -> ToolError {
    if error.to_string() != NO_SUCH_SCOPE {
        return error;
    }
    let to_end = "end the series with update_event (series_id, and `recurrence` with UNTIL before that occurrence)";
    error.kind.error(match tools.contains(&"split_series") {
        true => format!(
            "{error} To change it from that occurrence on, use split_series. To delete from there on, {to_end}."
        ),
        false => format!("{error} Take two steps: {to_end}, then create_event for a new series from there."),
    })
}
