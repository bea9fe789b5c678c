//! The official schemas, which are not ours to distribute.

use jsonschema::Validator;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

static VALIDATORS: Mutex<BTreeMap<(String, String), Validator>> = Mutex::new(BTreeMap::new());

fn faults(revision: &str, name: &str, value: &Value) -> Option<Vec<String>> {
    let folder = std::env::var_os("CALDAV_MCP_SCHEMAS")?;
    let mut validators = VALIDATORS.lock().unwrap();
    let validator = validators
        .entry((revision.to_owned(), name.to_owned()))
        .or_insert_with(|| {
            let file = std::fs::read(Path::new(&folder).join(format!("{revision}.json"))).unwrap();
            let mut schema: Value = serde_json::from_slice(&file).unwrap();
            let section = if revision < "2025-11-25" {
                "definitions"
            } else {
                "$defs"
            };
            schema["$ref"] = format!("#/{section}/{name}").into();
            jsonschema::validator_for(&schema).unwrap()
        });
    Some(
        validator
            .iter_errors(value)
            .map(|fault| fault.to_string())
            .collect(),
    )
}

/// By its specific type, since the general ones admit nearly anything. `method` is that of the request it answers.
pub fn validate(revision: &str, message: &Value, method: Option<&str>) {
    let check = |revision, name, value| {
        let faults = faults(revision, name, value).unwrap_or_default();
        assert!(faults.is_empty(), "not a {name} of {revision}: {faults:?}");
    };
    if message.get("error").is_some() && message.get("id").is_none() {
        // Earlier revisions have no valid way to answer a message whose id cannot be read.
        return check(revision.max("2025-11-25"), "JSONRPCErrorResponse", message);
    }
    check(revision, "JSONRPCMessage", message);
    let result = &message["result"];
    let (name, value) = match (message["method"].as_str(), method) {
        (Some("elicitation/create"), _) => ("ElicitRequest", message),
        (Some("notifications/progress"), _) => ("ProgressNotification", message),
        (Some("notifications/cancelled"), _) => ("CancelledNotification", message),
        _ if message["error"]["code"] == -32022 => ("UnsupportedProtocolVersionError", message),
        _ if result.is_null() && revision < "2025-11-25" => ("JSONRPCError", message),
        _ if result.is_null() => ("JSONRPCErrorResponse", message),
        _ if result["resultType"] == "input_required" => ("InputRequiredResult", result),
        (_, Some("initialize")) => ("InitializeResult", result),
        (_, Some("server/discover")) => ("DiscoverResult", result),
        (_, Some("ping")) => ("EmptyResult", result),
        (_, Some("tools/list")) => ("ListToolsResult", result),
        (_, Some("tools/call")) => ("CallToolResult", result),
        _ => panic!("unexpected message: {message}"),
    };
    check(revision, name, value);
}

#[test]
fn given_schemas_reject_a_result_without_content() {
    for revision in super::host::REVISIONS {
        let faults = faults(
            revision,
            "CallToolResult",
            &json!({"resultType": "complete"}),
        );
        assert_eq!(
            faults.is_some_and(|faults| !faults.is_empty()),
            std::env::var_os("CALDAV_MCP_SCHEMAS").is_some()
        );
    }
}
