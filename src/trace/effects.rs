//! Reduces a message for the client to its effects, which is all but its wording. Another version
//! of the program must agree with a trace in that much.

use serde_json::{Value, json};

/// The fields of a result that hold sentences, which may be reworded.
const PROSE: [&str; 2] = ["notes", "follow_up"];

/// Gives the effects of `line`, as far as the `recorded` line has them too.
pub fn of_line(line: &str, recorded: &str) -> String {
    match (serde_json::from_str(line), serde_json::from_str(recorded)) {
        (Ok(message), Ok(recorded)) => of_message(&message, &recorded).to_string(),
        _ => line.to_owned(),
    }
}

fn of_message(message: &Value, recorded: &Value) -> Value {
    if let Value::Array(batch) = message {
        return batch
            .iter()
            .enumerate()
            .map(|(index, message)| of_message(message, &recorded[index]))
            .collect();
    }
    let [content, recorded_content] =
        [message, recorded].map(|message| &message["result"]["structuredContent"]);
    json!({
        "id": message["id"],
        "method": message["method"],
        "code": message["error"]["code"],
        "isError": message["result"]["isError"],
        "structuredContent": as_recorded(content, recorded_content),
    })
}

/// Keeps only the fields of `value` that were recorded, since a later version may add others.
fn as_recorded(value: &Value, recorded: &Value) -> Value {
    match (value, recorded) {
        (Value::Object(_), Value::Object(fields)) => {
            let data = fields
                .iter()
                .filter(|(name, _)| !PROSE.contains(&name.as_str()));
            data.map(|(name, recorded)| (name.clone(), as_recorded(&value[name], recorded)))
                .collect()
        }
        (Value::Array(items), _) => items
            .iter()
            .enumerate()
            .map(|(index, item)| as_recorded(item, &recorded[index]))
            .collect(),
        _ => value.clone(),
    }
}
