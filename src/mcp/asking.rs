//! The three ways of asking a person.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Before 2026-07-28: the call stays open while we send a request of our own.
    Elicitation,
    /// From 2026-07-28: the call ends with `input_required`, and the client repeats it with the answer.
    InputRequired,
    /// No form can be shown: the call fails with a token, and is repeated with it.
    Token,
}

/// The key of our one input request.
pub const KEY: &str = "confirm";

/// An empty `elicitation` object means forms; one that names only `url` does not.
pub fn can_show_form(capabilities: &Value) -> bool {
    capabilities["elicitation"]
        .as_object()
        .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

/// Codex cancels a form whose schema has any other key at its root, and without the default it preselects yes.
pub fn form(question: &str) -> Value {
    json!({
        "method": "elicitation/create",
        "params": {
            "message": question,
            "requestedSchema": {
                "type": "object",
                "properties": {"confirm": {"type": "boolean", "title": "Yes, do this", "default": false}},
                "required": ["confirm"],
            },
        },
    })
}

/// Some hosts accept a form by themselves, with no content, so accepting is not enough.
pub fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"]["confirm"] == true
}
