//! Checking tidied arguments against a tool's schema, and saying plainly what does not fit.

use crate::machine::error::{Result, fail};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// How many faults one refusal names.
const MAX_FAULTS: usize = 5;

/// Fails unless the arguments fit the schema, from which `validator` was made.
pub fn validate(arguments: &Value, validator: &Validator, schema: &Value) -> Result<()> {
    let errors = validator.iter_errors(arguments).take(MAX_FAULTS);
    let faults: Vec<_> = errors.map(|error| describe(&error, schema)).collect();
    if faults.is_empty() {
        return Ok(());
    }
    fail(format!(
        "Invalid arguments: {}. Correct that and call again.",
        faults.join("; ")
    ))
}

/// Describes one fault by the name of its argument, without repeating the value.
fn describe(error: &ValidationError, schema: &Value) -> String {
    // A path such as `/alarms/0/trigger` becomes `alarms.trigger`.
    let path = error.instance_path().to_string();
    let is_a_name = |part: &&str| part.starts_with(char::is_alphabetic);
    let names: Vec<_> = path.split('/').filter(is_a_name).collect();
    let subject = if names.is_empty() {
        "the call".to_owned()
    } else {
        format!("`{}`", names.join("."))
    };
    match error.kind() {
        ValidationErrorKind::Enum { options } => format!("{subject} must be one of {options}"),
        ValidationErrorKind::Required { property } => format!("{subject} needs {property}"),
        _ => {
            let argument = names.first().copied().unwrap_or_default();
            let fault = error.masked_with(subject);
            match schema["properties"][argument]["description"].as_str() {
                Some(description) => format!("{fault} ({description})"),
                None => fault.to_string(),
            }
        }
    }
}
