//! Telling what a caller means from what it only fills in.
//!
//! A model in OpenAI's strict mode must give every argument, and some hosts add those that a model
//! leaves out. A blank, such as `""` or `[]`, is never a value. `false` and 0 are values, except in
//! a call that a blank shows to be filled in.

use serde_json::{Map, Value};

/// The first value of every optional enum, for a model that has to choose one. It means that no
/// value is given.
pub const NEUTRAL: &str = "unspecified";

/// The argument under which a tool gets the names of those arguments whose `false` or 0 was taken
/// for a filler. No schema has it.
pub const IGNORED: &str = "ignored";

/// The fields that `null` can remove.
const CLEARED_BY_NULL: [&str; 5] = ["description", "location", "categories", "due", "start"];
/// The fields that `[]` can remove.
const CLEARED_BY_EMPTY_LIST: [&str; 2] = ["categories", "alarms"];

/// In these arguments the word `null` can be meant.
const TITLE_AND_QUERY: [&str; 2] = ["summary", "query"];

/// The names of a call's blank arguments, by what they stand for.
#[derive(Default)]
pub struct Blanks {
    /// The arguments that stand for nothing.
    pub fillers: Vec<String>,
    /// The arguments that ask for their field to be removed.
    pub clearing: Vec<String>,
}

impl Blanks {
    /// Finds the blank arguments of a call.
    ///
    /// `null` and `[]` clear a field, unless the call looks filled in. It does if it has another
    /// kind of blank, or several of these beside a `false` or 0.
    pub fn of(arguments: &Map<String, Value>, schema: &Value) -> Self {
        let (mut names, mut all_clear, mut has_false_or_zero) = (Vec::new(), true, false);
        for (name, value) in arguments {
            let property = &schema["properties"][name];
            has_false_or_zero |= may_be_a_filler(value, property);
            if is_blank(value, property) && !means_the_word_null(name, arguments, schema) {
                all_clear &= can_clear(name, value, schema);
                names.push(name.clone());
            }
        }
        let mut blanks = Self::default();
        if !all_clear || (names.len() > 1 && has_false_or_zero) {
            blanks.fillers = names;
        } else {
            blanks.clearing = names;
        }
        blanks
    }

    /// Whether the argument with that name is blank.
    pub fn has(&self, name: &str) -> bool {
        let mut names = self.fillers.iter().chain(&self.clearing);
        names.any(|blank| blank == name)
    }
}

/// Whether the argument with that name is the text `null`, and is meant as that word. An optional
/// one is not if another argument is `"null"` too, since the host then fills with that text.
fn means_the_word_null(name: &str, arguments: &Map<String, Value>, schema: &Value) -> bool {
    let is_null = |value: &&Value| *value == "null";
    TITLE_AND_QUERY.contains(&name)
        && arguments.get(name).as_ref().is_some_and(is_null)
        && (lists(&schema["required"], name) || arguments.values().filter(is_null).count() == 1)
}

/// Whether that blank value can ask the tool with that schema to remove the field.
fn can_clear(name: &str, value: &Value, schema: &Value) -> bool {
    let is_its_blank = match value {
        Value::Null => CLEARED_BY_NULL.contains(&name),
        Value::Array(items) => items.is_empty() && CLEARED_BY_EMPTY_LIST.contains(&name),
        _ => false,
    };
    is_its_blank && lists(&schema["properties"]["clear"]["items"]["enum"], name)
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
        // An open object holds the arguments of another tool, whose own schema decides.
        Value::Object(_) if schema["additionalProperties"] == true => false,
        Value::Object(fields) => fields.values().all(|field| is_blank(field, &Value::Null)),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether an item says nothing, in a list with that schema.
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
