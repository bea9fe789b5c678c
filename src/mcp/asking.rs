//! The three ways of asking a person to confirm a change.

use serde_json::{Value, json};

/// The way in which a question gets to the user of a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The call stays open while we send a request of our own, for which the client shows a form.
    /// Legacy revisions do this.
    Elicitation,
    /// The call ends with `input_required`, and the client shows a form and repeats the call with
    /// the answer. The modern revision does this.
    InputRequired,
    /// The client cannot show a form. The call fails with a token, and the model repeats it with
    /// that token once the user agrees.
    Token,
}

/// The key under which our one question stands in `inputRequests`, and its answer in
/// `inputResponses`.
pub const KEY: &str = "confirm";

/// Whether a client's capabilities include forms. An empty `elicitation` object means that they do,
/// and one that names only `url` that they do not.
pub fn can_show_form(capabilities: &Value) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

/// Builds the request for a form with one checkbox.
///
/// Codex cancels a form whose schema has any other key at its root, and it preselects yes if there
/// is no default.
pub fn form(question: &str) -> Value {
    let checkbox = json!({"type": "boolean", "title": "Yes, do this", "default": false});
    json!({
        "method": "elicitation/create",
        "params": {
            "message": question,
            "requestedSchema": {
                "type": "object",
                "properties": {"confirm": checkbox},
                "required": ["confirm"],
            },
        },
    })
}

/// Whether the user has ticked the checkbox and accepted the form. Accepting alone is not enough,
/// since some hosts accept a form by themselves, with no content.
pub fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"]["confirm"] == true
}
