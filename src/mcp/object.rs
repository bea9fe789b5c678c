//! A JSON object that is kept as text. Building a page of results as a tree of values would take
//! several times as long.

use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// The text of a JSON object.
pub struct Object(String);

impl Object {
    /// Serialises a value. Returns `None` if that does not give an object.
    pub fn of(fields: &impl Serialize) -> Option<Self> {
        serde_json::to_string(fields)
            .ok()
            .filter(|text| text.starts_with('{'))
            .map(Self)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn empty() -> Self {
        Self("{}".to_owned())
    }

    /// Adds a field that the object does not have yet. `name` must need no escaping.
    #[must_use]
    pub fn with(self, name: &'static str, value: impl Into<Value>) -> Self {
        self.with_text(name, &value.into().to_string())
    }

    #[must_use]
    pub fn with_object(self, name: &'static str, object: &Self) -> Self {
        self.with_text(name, &object.0)
    }

    fn with_text(mut self, name: &'static str, json: &str) -> Self {
        self.0.pop();
        let comma = if self.0 == "{" { "" } else { "," };
        self.0.reserve(name.len() + json.len() + r#","":}"#.len());
        self.0.extend([comma, "\"", name, "\":", json, "}"]);
        self
    }
}

impl fmt::Display for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
