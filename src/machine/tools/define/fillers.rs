//! Telling what a caller means from what it only fills in.
//!
//! A model in OpenAI's strict mode must give every argument, and some hosts add those that a model leaves out. A blank,
//! such as `""` or `[]`, is never a value. `false` and 0 are values, except in a call that a blank shows to be filled in.

use serde_json::{Map, Value};

/// The first value of every optional enum, for a model that has to choose one. It means that none is given.
pub const NEUTRAL: &str = "unspecified";

/// The argument under which a tool gets the names of those whose `false` or 0 was taken for a filler. No schema has it.
pub const IGNORED: &str = "ignored";

const CLEARED_BY_NULL: [&str; 5] = ["description", "location", "categories", "due", "start"];
const CLEARED_BY_EMPTY_LIST: [&str; 2] = ["categories", "alarms"];

/// In these arguments the word `null` can be meant.
const TITLE_AND_QUERY: [&str; 2] = ["summary", "query"];

/// The names of a call's blank arguments, by what they stand for.
#[derive(Default)]
pub struct Blanks {
    /// They stand for nothing.
    pub fillers: Vec<String>,
    /// They ask for a field to be removed.
    pub clearing: Vec<String>,
}

impl Blanks {
    /// `null` and `[]` clear a field, unless the call looks filled in: it has another kind of blank, or several of
    /// them beside a `false` or 0.
    pub fn of(arguments: &Map<String, Value>, schema: &Value) -> Self {
        let fills_with_the_word = arguments.values().filter(|value| *value == "null").count() > 1;
        let is_the_word = |name: &str, value: &Value| {
            value == "null"
                && TITLE_AND_QUERY.contains(&name)
                && (!fills_with_the_word || lists(&schema["required"], name))
        };
        let clears = |name: &str, value: &Value| {
            lists(&schema["properties"]["clear"]["items"]["enum"], name)
                && match value {
                    Value::Null => CLEARED_BY_NULL.contains(&name),
                    Value::Array(items) => {
                        items.is_empty() && CLEARED_BY_EMPTY_LIST.contains(&name)
                    }
                    _ => false,
                }
        };
        let blanks: Vec<_> = arguments
            .iter()
            .filter(|(name, value)| {
                is_blank(value, &schema["properties"][name]) && !is_the_word(name, value)
            })
            .collect();
        let names = blanks.iter().map(|(name, _)| (*name).clone()).collect();
        let has_a_default = arguments
            .iter()
            .any(|(name, value)| may_be_a_filler(value, &schema["properties"][name]));
        if blanks.iter().all(|(name, value)| clears(name, value))
            && !(blanks.len() > 1 && has_a_default)
        {
            Self {
                clearing: names,
                ..Self::default()
            }
        } else {
            Self {
                fillers: names,
                ..Self::default()
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.fillers
            .iter()
            .chain(&self.clearing)
            .any(|blank| blank == name)
    }
}

/// Whether a JSON array holds that text.
pub fn lists(array: &Value, text: &str) -> bool {
    array
        .as_array()
        .is_some_and(|items| items.iter().any(|item| item == text))
}

/// Whether an argument with that schema says nothing, whatever the rest of the call is.
pub fn is_blank(value: &Value, schema: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) if schema["type"] == "array" => match serde_json::from_str(text) {
            Ok(list @ (Value::Array(_) | Value::Object(_))) => is_blank(&list, schema),
            _ => is_blank_item(value, schema),
        },
        Value::String(text) => {
            // Only free text has a greatest length, and only there can white space be meant.
            let text = if schema.get("maxLength").is_some() {
                text
            } else {
                text.trim()
            };
            text.is_empty()
                || text == "null"
                || (text.eq_ignore_ascii_case(NEUTRAL) && lists(&schema["enum"], NEUTRAL))
        }
        Value::Array(items) => items.iter().all(|item| is_blank_item(item, schema)),
        // An open object holds the arguments of another tool, which judges them by its own schema.
        Value::Object(_) if schema["additionalProperties"] == true => false,
        Value::Object(fields) => fields.values().all(|field| is_blank(field, &Value::Null)),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// As [`is_blank`], for an item of a list with that schema.
pub fn is_blank_item(item: &Value, list: &Value) -> bool {
    is_white_space(item) || is_blank(item, &list["items"])
}

/// Whether a value of the right type says nothing if the call is filled in.
pub fn may_be_a_filler(value: &Value, schema: &Value) -> bool {
    match schema["type"].as_str() {
        Some("boolean") => *value == false,
        Some("integer") => *value == 0,
        _ => is_white_space(value),
    }
}

fn is_white_space(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}
