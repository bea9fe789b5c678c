//! Arguments as models and hosts really send them, brought to what a tool's schema says.

use super::fillers::{Blanks, is_blank_item, lists, may_be_a_filler};
use super::misuse;
use crate::machine::error::{Result, fail};
use crate::mcp::ADDED_BY_HOSTS;
use crate::text::{CUT_MARKER, Untrusted};
use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::{Map, Value};

/// A call's arguments, without its fillers.
pub struct Tidied {
    pub arguments: Value,
    /// The arguments that were taken for fillers only because others are blank.
    pub ignored: Vec<String>,
}

pub fn tidy(arguments: Value, schema: &Value) -> Result<Tidied> {
    let mut arguments = match arguments {
        Value::Null => Map::new(),
        Value::Object(arguments) => arguments,
        _ => return fail("The arguments must be a JSON object."),
    };
    arguments.retain(|name, _| !ADDED_BY_HOSTS.contains(&name.as_str()));
    let blanks = Blanks::of(&arguments, schema);
    let mut tidied = tidy_object(arguments, schema, &blanks)?;
    let mut ignored = Vec::new();
    if !blanks.fillers.is_empty() {
        let doubtful = tidied
            .iter()
            .filter(|(name, value)| may_be_a_filler(value, &schema["properties"][name]));
        ignored.extend(doubtful.map(|(name, _)| name.clone()));
        tidied.retain(|name, _| !ignored.contains(name));
    }
    let mut cleared = blanks.clearing;
    // An empty list replaces the plain alarms, while `clear` removes all.
    if cleared.extract_if(.., |name| name == "alarms").count() > 0
        && !tidied
            .get("clear")
            .is_some_and(|names| lists(names, "alarms"))
    {
        tidied.insert("alarms".to_owned(), Value::Array(Vec::new()));
    }
    if !cleared.is_empty()
        && let Value::Array(names) = tidied
            .entry("clear")
            .or_insert_with(|| Value::Array(Vec::new()))
    {
        names.extend(cleared.into_iter().map(Value::from));
    }
    Ok(Tidied {
        arguments: tidied.into(),
        ignored,
    })
}

fn tidy_object(
    object: Map<String, Value>,
    schema: &Value,
    blanks: &Blanks,
) -> Result<Map<String, Value>> {
    let mut tidied = Map::new();
    for (name, value) in object {
        let Some(property) = schema["properties"].get(&name) else {
            let valid: Vec<_> = schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str)
                .collect();
            let advice = if valid.is_empty() {
                "This tool takes none".to_owned()
            } else {
                format!("The valid ones: {}", valid.join(", "))
            };
            let pointer = misuse::of_name(&name, &valid);
            return fail(format!(
                "Unknown argument `{}`. {advice}.{pointer}",
                Untrusted::new(name).shown(40).text.replace('\n', " ")
            ));
        };
        if !blanks.has(&name) {
            let value = coerce(&name, value, property)?;
            tidied.insert(name, value);
        }
    }
    Ok(tidied)
}

/// What cannot be coerced is left for the validator to name.
fn coerce(name: &str, value: Value, schema: &Value) -> Result<Value> {
    let decoded =
        |text: &str, fits: fn(&Value) -> bool| serde_json::from_str(text).ok().filter(fits);
    let value = match (schema["type"].as_str(), value) {
        (Some("array"), Value::String(text)) => {
            decoded(&text, |value| value.is_array() || value.is_object()).unwrap_or(text.into())
        }
        (Some("object"), Value::String(text)) => {
            decoded(&text, Value::is_object).unwrap_or(text.into())
        }
        (Some("integer"), Value::String(text)) => {
            decoded(&text, Value::is_number).unwrap_or(text.into())
        }
        (Some("boolean"), Value::String(text)) => {
            decoded(&text.to_lowercase(), Value::is_boolean).unwrap_or(text.into())
        }
        (_, value) => value,
    };
    Ok(match (schema["type"].as_str(), value) {
        (Some("array"), value) => {
            let items = if let Value::Array(items) = value {
                items
            } else {
                vec![value]
            };
            let items = items
                .into_iter()
                .filter(|item| !is_blank_item(item, schema));
            items
                .map(|item| coerce(name, item, &schema["items"]))
                .collect::<Result<_>>()?
        }
        (Some("object"), Value::Object(object)) if schema.get("properties").is_some() => {
            let blanks = Blanks::of(&object, schema);
            tidy_object(object, schema, &blanks)?.into()
        }
        // One value where an object is wanted stands for its one required field: an alarm is its trigger.
        (Some("object"), Value::String(text)) => match schema["required"][0].as_str() {
            Some(field) => Map::from_iter([(field.to_owned(), text.into())]).into(),
            None => text.into(),
        },
        (Some("integer"), Value::Number(number)) => {
            match number
                .as_f64()
                .filter(|real| real.fract() == 0.0 && real.abs() < 1e15)
            {
                Some(whole) => (whole as i64).into(),
                None => number.into(),
            }
        }
        (Some("string"), Value::Number(number)) => number.to_string().into(),
        (Some("string"), Value::String(text)) if text.contains(CUT_MARKER) => {
            return fail(format!(
                "`{name}` holds the marker of a text that was cut short, and would lose the rest. Leave `{name}` out, or get the entry for its whole text; what is too long to write here needs a calendar app."
            ));
        }
        (Some("string"), Value::String(text))
            if let Some(advice) = misuse::of_value(name, &text) =>
        {
            return fail(advice);
        }
        (Some("string"), Value::String(text)) => {
            let mut known = schema["enum"].as_array().into_iter().flatten();
            known
                .find(|known| {
                    known
                        .as_str()
                        .is_some_and(|known| known.eq_ignore_ascii_case(text.trim()))
                })
                .cloned()
                .unwrap_or(text.into())
        }
        (_, value) => value,
    })
}

pub fn validate(arguments: &Value, validator: &Validator, schema: &Value) -> Result<()> {
    let describe = |error: jsonschema::ValidationError| {
        let path = error.instance_path().to_string();
        let subject = if path.is_empty() {
            "the call".to_owned()
        } else {
            format!(
                "`{}`",
                path.split('/')
                    .filter(|part| part.starts_with(char::is_alphabetic))
                    .collect::<Vec<_>>()
                    .join(".")
            )
        };
        let hint = schema["properties"][path.split('/').nth(1).unwrap_or_default()]["description"]
            .as_str();
        match error.kind() {
            ValidationErrorKind::Enum { options } => format!("{subject} must be one of {options}"),
            ValidationErrorKind::Required { property } => format!("{subject} needs {property}"),
            _ => format!(
                "{}{}",
                error.masked_with(subject),
                hint.map(|hint| format!(" ({hint})")).unwrap_or_default()
            ),
        }
    };
    let problems: Vec<_> = validator
        .iter_errors(arguments)
        .take(5)
        .map(describe)
        .collect();
    if problems.is_empty() {
        Ok(())
    } else {
        fail(format!(
            "Invalid arguments: {}. Correct that and call again.",
            problems.join("; ")
        ))
    }
}
