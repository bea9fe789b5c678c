//! Validates messages against the official schemas, which are not ours to distribute.

use jsonschema::Validator;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

/// The validators that have been compiled, by revision and type.
static VALIDATORS: Mutex<BTreeMap<(String, String), Validator>> = Mutex::new(BTreeMap::new());

/// Lists the ways in which `value` is not of the type `name`. Returns `None` if the schemas are
/// absent.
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

/// Validates a message against its specific type, since the general types admit nearly anything.
/// `method` is that of the request which the message answers.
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

/// This shows that the schemas are really in use while the other protocol tests run.
#[test]
#[ignore = "needs CALDAV_MCP_SCHEMAS"]
fn the_schemas_accept_a_result_with_content_and_reject_one_without() {
    for revision in super::host::REVISIONS {
        let faults_of = |result| {
            faults(revision, "CallToolResult", &result)
                .expect("CALDAV_MCP_SCHEMAS names the folder")
        };
        assert_eq!(
            faults_of(json!({"resultType": "complete", "content": []})),
            [""; 0]
        );
        assert_ne!(faults_of(json!({"resultType": "complete"})), [""; 0]);
    }
}
