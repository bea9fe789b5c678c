//! What models ask for although no schema offers it, and what to tell them instead.

use crate::machine::error::{ErrorKind, ToolError};
use crate::text::Untrusted;

/// How many characters of an unknown argument's name are repeated in the refusal.
const MAX_NAME_LENGTH: usize = 40;

/// The words by which a model names the people that it wants to invite.
const GUEST_WORDS: [&str; 5] = ["attendee", "invit", "guest", "participant", "recipient"];
/// The words by which a model says that it wants to change a calendar itself.
const MANAGING_WORDS: [&str; 13] = [
    "create", "add", "new", "make", "delete", "remove", "rename", "update", "edit", "set", "share",
    "subscri", "colo",
];
const CANNOT_INVITE: &str = " This server cannot invite people or change who attends. Make the \
    event without them, and tell the user to add the guests to it in their calendar app.";
const CANNOT_MANAGE: &str = " This server cannot create, rename, share or delete calendars. Tell \
    the user to do that in their calendar app or on their provider's website, and then call \
    list_calendars again.";

/// Why a call's arguments cannot be brought to what the tool's schema says.
pub enum Misuse {
    NotAnObject,
    /// The call gives an argument with that name, and the tool has only the `valid` ones.
    UnknownArgument {
        name: String,
        valid: Vec<String>,
    },
    /// The argument with that name holds a text that a result has cut short.
    CutText(String),
    /// `scope` asks for an occurrence and all that follow it.
    FutureScope,
}

impl Misuse {
    /// Says what is wrong and what to do instead. `tools` are the names of all tools that exist.
    pub fn explain(self, tools: &[&str]) -> ToolError {
        ErrorKind::Arguments.error(match self {
            Self::NotAnObject => "The arguments must be a JSON object.".to_owned(),
            Self::UnknownArgument { name, valid } => explain_unknown_argument(&name, &valid),
            Self::CutText(name) => format!(
                "`{name}` holds the marker of a text that was cut short, and would lose the rest. \
                 Leave `{name}` out, or get the entry for its whole text; what is too long to \
                 write here needs a calendar app."
            ),
            Self::FutureScope => explain_future_scope(tools),
        })
    }
}

/// Whether that argument is one of the many spellings of a scope "this and all following".
pub fn is_future_scope(name: &str, value: &str) -> bool {
    name == "scope" && mentions(value, &["future", "follow"])
}

/// Refuses the name of a tool that does not exist. If the name shows what the model is after, the
/// refusal says what the person can do instead.
pub fn explain_unknown_tool(name: &str) -> String {
    let is_an_answer = mentions(
        name,
        &["respond", "reply", "accept", "decline", "list", "get"],
    );
    let advice = if mentions(name, &GUEST_WORDS) && !is_an_answer {
        CANNOT_INVITE
    } else if is_about_managing_calendars(name) {
        CANNOT_MANAGE
    } else {
        ""
    };
    format!("Unknown tool. Use a name from tools/list.{advice}")
}

/// Whether a name such as `create_calendar` is about changing a calendar rather than its entries.
fn is_about_managing_calendars(name: &str) -> bool {
    mentions(name, &["calendar"])
        && mentions(name, &MANAGING_WORDS)
        && !mentions(name, &["event", "task", "journal", "_id"])
}

/// Whether the name holds any of these words, in any letter case.
fn mentions(name: &str, words: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    words.iter().any(|word| name.contains(word))
}

fn explain_unknown_argument(name: &str, valid: &[String]) -> String {
    let has = |argument: &str| valid.iter().any(|one| one == argument);
    let advice = match name {
        "ref" | "series_id" if has("id") => " Give it as `id`.",
        _ if mentions(name, &GUEST_WORDS) && has("person") => {
            " To look for somebody, use `person`."
        }
        _ if mentions(name, &GUEST_WORDS) => CANNOT_INVITE,
        _ if is_about_managing_calendars(name) => CANNOT_MANAGE,
        "calendar_id" if has("scope") => " To move an event to another calendar, use move_event.",
        "status" | "completed" if has("percent_complete") => {
            " To tick a task off, use complete_task."
        }
        _ => "",
    };
    let choice = if valid.is_empty() {
        "This tool takes none".to_owned()
    } else {
        format!("The valid ones: {}", valid.join(", "))
    };
    let shown = Untrusted::new(name).shown(MAX_NAME_LENGTH).text;
    let name = shown.replace('\n', " ");
    format!("Unknown argument `{name}`. {choice}.{advice}")
}

fn explain_future_scope(tools: &[&str]) -> String {
    const REFUSAL: &str =
        "The scope this_and_future is not supported, because no single write makes it exact.";
    const END_IT: &str = "end the series with update_event (series_id, and `recurrence` with \
        UNTIL before that occurrence)";
    if tools.contains(&"split_series") {
        format!(
            "{REFUSAL} To change it from that occurrence on, use split_series. To delete from \
             there on, {END_IT}."
        )
    } else {
        format!(
            "{REFUSAL} Take two steps: {END_IT}, then create_event for a new series from there."
        )
    }
}
