//! Bringing arguments, as models and hosts really send them, to what a tool's schema says.

use super::fillers::{Blanks, is_blank_item, lists, may_be_a_filler};
use super::misuse::{Misuse, is_future_scope};
use crate::mcp::ADDED_BY_HOSTS;
use crate::text::CUT_MARKER;
use serde_json::{Map, Number, Value};

/// A call's arguments, without its fillers.
pub struct Tidied {
    pub arguments: Value,
    /// The names of the arguments that were taken for fillers only because others are blank.
    pub ignored: Vec<String>,
}

/// Drops a call's fillers, and gives each other argument the type that the schema wants.
///
/// A blank that asks for a field to be removed becomes an item of the argument `clear`.
pub fn tidy(arguments: Value, schema: &Value) -> Result<Tidied, Misuse> {
    let mut arguments = match arguments {
        Value::Null => Map::new(),
        Value::Object(arguments) => arguments,
        _ => return Err(Misuse::NotAnObject),
    };
    arguments.retain(|name, _| !ADDED_BY_HOSTS.contains(&name.as_str()));
    let blanks = Blanks::of(&arguments, schema);
    let mut tidied = tidy_object(arguments, schema, &blanks)?;
    let mut ignored = Vec::new();
    if !blanks.fillers.is_empty() {
        for (name, value) in &tidied {
            if may_be_a_filler(value, &schema["properties"][name]) {
                ignored.push(name.clone());
            }
        }
        tidied.retain(|name, _| !ignored.contains(name));
    }
    for name in blanks.clearing {
        ask_to_clear(&mut tidied, name);
    }
    Ok(Tidied {
        arguments: tidied.into(),
        ignored,
    })
}

/// Makes the arguments ask for the field with that name to be emptied.
fn ask_to_clear(arguments: &mut Map<String, Value>, name: String) {
    let empty_list = || Value::Array(Vec::new());
    if name == "alarms" {
        // An empty list removes only the plain alarms, while `clear` would remove all of them.
        let clear = arguments.get("clear");
        if !clear.is_some_and(|names| lists(names, &name)) {
            arguments.insert(name, empty_list());
        }
    } else if let Value::Array(names) = arguments.entry("clear").or_insert_with(empty_list) {
        names.push(name.into());
    }
}

/// Coerces each field of an object that is not among the `blanks`, and refuses an unknown one.
fn tidy_object(
    object: Map<String, Value>,
    schema: &Value,
    blanks: &Blanks,
) -> Result<Map<String, Value>, Misuse> {
    let properties = &schema["properties"];
    let mut tidied = Map::new();
    for (name, value) in object {
        let Some(property) = properties.get(&name) else {
            let known = properties.as_object().into_iter().flat_map(Map::keys);
            let valid = known.cloned().collect();
            return Err(Misuse::UnknownArgument { name, valid });
        };
        if !blanks.has(&name) {
            let value = coerce(&name, value, property)?;
            tidied.insert(name, value);
        }
    }
    Ok(tidied)
}

/// Gives a value the type of its schema. What cannot be coerced is left for the validator to name.
fn coerce(name: &str, value: Value, schema: &Value) -> Result<Value, Misuse> {
    let wanted = schema["type"].as_str().unwrap_or_default();
    Ok(match (wanted, decode_json_text(value, wanted)) {
        ("array", Value::Array(items)) => coerce_items(name, items, schema)?,
        ("array", single) => coerce_items(name, vec![single], schema)?,
        ("object", Value::Object(object)) if schema.get("properties").is_some() => {
            let blanks = Blanks::of(&object, schema);
            tidy_object(object, schema, &blanks)?.into()
        }
        // A text stands for the object's first required field, as an alarm's trigger does for it.
        ("object", Value::String(text)) if let Some(field) = schema["required"][0].as_str() => {
            Map::from_iter([(field.to_owned(), text.into())]).into()
        }
        ("integer", Value::Number(number)) => without_zero_fraction(number),
        ("string", Value::Number(number)) => number.to_string().into(),
        ("string", Value::String(text)) => coerce_text(name, text, schema)?,
        (_, value) => value,
    })
}

/// Decodes a value of the `wanted` type that has arrived as JSON within a string.
fn decode_json_text(value: Value, wanted: &str) -> Value {
    let Value::String(text) = &value else {
        return value;
    };
    let decoded = match wanted {
        "boolean" => serde_json::from_str(&text.to_lowercase()),
        "array" | "object" | "integer" => serde_json::from_str(text),
        _ => return value,
    };
    match (wanted, decoded) {
        ("array", Ok(decoded @ (Value::Array(_) | Value::Object(_))))
        | ("object", Ok(decoded @ Value::Object(_)))
        | ("integer", Ok(decoded @ Value::Number(_)))
        | ("boolean", Ok(decoded @ Value::Bool(_))) => decoded,
        _ => value,
    }
}

fn coerce_items(name: &str, mut items: Vec<Value>, list: &Value) -> Result<Value, Misuse> {
    items.retain(|item| !is_blank_item(item, list));
    let coerce_item = |item| coerce(name, item, &list["items"]);
    items.into_iter().map(coerce_item).collect()
}

/// Refuses a text that cannot be meant, and gives a value of an enum its proper spelling.
fn coerce_text(name: &str, text: String, schema: &Value) -> Result<Value, Misuse> {
    if text.contains(CUT_MARKER) {
        return Err(Misuse::CutText(name.to_owned()));
    }
    if is_future_scope(name, &text) {
        return Err(Misuse::FutureScope);
    }
    let known = schema["enum"].as_array().into_iter().flatten();
    let mut spellings = known.filter_map(Value::as_str);
    match spellings.find(|spelling| spelling.eq_ignore_ascii_case(text.trim())) {
        Some(spelling) => Ok(spelling.into()),
        None => Ok(text.into()),
    }
}

/// Turns a number such as 5.0 into 5.
fn without_zero_fraction(number: Number) -> Value {
    /// Every whole number below this one is exact as a float.
    const EXACT_BELOW: f64 = 1e15;
    match number.as_f64() {
        Some(real) if real.fract() == 0.0 && real.abs() < EXACT_BELOW => (real as i64).into(),
        _ => number.into(),
    }
}
