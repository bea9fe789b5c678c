//! JSON Schemas in the subset that real hosts accept: inline, one `type` a node, no combinators or defaults.

use super::fillers::{NEUTRAL, lists};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub fn input<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    if schema.get("properties").is_none() {
        schema["properties"] = json!({});
    }
    fit_for_strict_mode(&mut schema, true);
    schema
}

/// Gives a model that must fill in every argument a way to say nothing, and room for what it has to say.
fn fit_for_strict_mode(schema: &mut Value, is_required: bool) {
    let required = schema["required"].clone();
    if let Some(Value::Array(values)) = schema.get_mut("enum").filter(|_| !is_required) {
        values.insert(0, NEUTRAL.into());
    } else if let Some(items) = schema.get_mut("items") {
        fit_for_strict_mode(items, is_required);
    } else if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties
            .iter_mut()
            .for_each(|(name, property)| fit_for_strict_mode(property, lists(&required, name)));
    } else if schema["type"] == "object" {
        // Strict mode closes an object that does not say that it is open, and then only `{}` fits.
        schema["additionalProperties"] = true.into();
    }
}

/// Codex sends it to the model, so below the top it has only the names and types of the fields.
pub fn output<T: JsonSchema>() -> Value {
    fn strip(schema: &mut Value) {
        let Some(node) = schema.as_object_mut() else {
            return;
        };
        node.retain(|keyword, _| {
            ["type", "enum", "properties", "items"].contains(&keyword.as_str())
        });
        node.get_mut("items").into_iter().for_each(strip);
        strip_fields(schema);
    }
    fn strip_fields(schema: &mut Value) {
        schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flat_map(Map::values_mut)
            .for_each(strip);
    }
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize());
    strip_fields(&mut schema);
    schema
}

/// What the engine adds to a tool's own result.
pub fn with_common_fields(mut schema: Value, is_untrusted: bool, writes: bool) -> Value {
    let properties = &mut schema["properties"];
    properties["notes"] = json!({"type": "array", "items": {"type": "string"}});
    if writes {
        properties["change_id"] = json!({"type": "string"});
    }
    if is_untrusted {
        properties["untrusted"] = json!({"type": "boolean", "enum": [true]});
        properties["source"] = json!({"type": "string", "enum": ["caldav"]});
        if let Some(required) = schema["required"].as_array_mut() {
            required.extend(["untrusted".into(), "source".into()]);
        }
    }
    schema
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    if let Some(root) = schema.as_object_mut() {
        root.shift_remove("description");
    }
    simplify(&mut schema);
    schema
}

fn simplify(schema: &mut Value) {
    let Some(node) = schema.as_object_mut() else {
        return;
    };
    node.retain(|keyword, _| {
        !["title", "format", "default", "additionalProperties"].contains(&keyword.as_str())
    });
    for (keyword, value) in node {
        match (keyword.as_str(), value) {
            // An optional field is absent, never null.
            ("type", value @ Value::Array(_)) => *value = value[0].take(),
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(simplify),
            ("items", items) => simplify(items),
            _ => {}
        }
    }
}
