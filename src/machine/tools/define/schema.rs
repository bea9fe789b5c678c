//! The JSON Schemas of the tools, in the subset that real hosts accept.
//!
//! Such a schema is inline, has one `type` for each node, and has no combinators or defaults.

use super::fillers::{NEUTRAL, lists};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// Makes the schema of a tool's arguments. The doc comments on their fields become descriptions.
pub fn input<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    if schema.get("properties").is_none() {
        schema["properties"] = json!({});
    }
    fit_for_strict_mode(&mut schema, Presence::Required);
    schema
}

/// Makes the schema of a tool's result. Codex sends it to the model, so below the top level it has
/// only the names and types of the fields.
pub fn output<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize());
    for field in fields_of(&mut schema) {
        keep_only_shape(field);
    }
    schema
}

/// Adds the field in which any result may have notes.
pub fn add_notes(result: &mut Value) {
    result["properties"]["notes"] = json!({"type": "array", "items": {"type": "string"}});
}

/// Adds the field in which the result of a write names its change.
pub fn add_change_id(result: &mut Value) {
    result["properties"]["change_id"] = json!({"type": "string"});
}

/// Adds the fields that mark a result as holding text that somebody else may have written.
pub fn add_untrusted_marks(result: &mut Value) {
    result["properties"]["untrusted"] = json!({"type": "boolean", "enum": [true]});
    result["properties"]["source"] = json!({"type": "string", "enum": ["caldav"]});
    if let Some(required) = result["required"].as_array_mut() {
        required.extend(["untrusted".into(), "source".into()]);
    }
}

/// Whether a call must give an argument.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    Optional,
}

/// Fits a schema to OpenAI's strict mode, in which a model must fill in every argument.
///
/// An optional enum gets a value that says nothing. An object without declared fields is marked as
/// open, because strict mode would close it, and then only `{}` would fit.
fn fit_for_strict_mode(schema: &mut Value, presence: Presence) {
    let required = schema["required"].clone();
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        if presence == Presence::Optional {
            values.insert(0, NEUTRAL.into());
        }
    } else if let Some(items) = schema.get_mut("items") {
        fit_for_strict_mode(items, presence);
    } else if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, property) in properties {
            if lists(&required, name) {
                fit_for_strict_mode(property, Presence::Required);
            } else {
                fit_for_strict_mode(property, Presence::Optional);
            }
        }
    } else if schema["type"] == "object" {
        schema["additionalProperties"] = true.into();
    }
}

/// Removes all but the names and types from a schema and from those within it.
fn keep_only_shape(schema: &mut Value) {
    const KEPT: [&str; 4] = ["type", "enum", "properties", "items"];
    if let Some(node) = schema.as_object_mut() {
        node.retain(|keyword, _| KEPT.contains(&keyword.as_str()));
    }
    if let Some(items) = schema.get_mut("items") {
        keep_only_shape(items);
    }
    for field in fields_of(schema) {
        keep_only_shape(field);
    }
}

/// The schemas of an object's fields.
fn fields_of(schema: &mut Value) -> impl Iterator<Item = &mut Value> {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(|all| all.values_mut())
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let generator = settings.into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    // The doc comment on the type itself is for programmers.
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
    }
    simplify(&mut schema);
    schema
}

/// Removes what some hosts refuse from a generated schema and from those within it.
fn simplify(schema: &mut Value) {
    const DROPPED: [&str; 4] = ["title", "format", "default", "additionalProperties"];
    let Some(node) = schema.as_object_mut() else {
        return;
    };
    node.retain(|keyword, _| !DROPPED.contains(&keyword.as_str()));
    for (keyword, value) in node {
        match (keyword.as_str(), value) {
            // An optional field is absent and never null, so it keeps only its first type.
            ("type", value @ Value::Array(_)) => *value = value[0].take(),
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut() {
                    simplify(property);
                }
            }
            ("items", items) => simplify(items),
            _ => {}
        }
    }
}
