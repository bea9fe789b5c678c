//! MCP Apps, the extension by which a host shows a server's web page in a conversation. We offer
//! one page, as a resource.

use super::Object;
use serde_json::{Value, json};

/// The page's URI. It holds the version, because a host may cache the page.
pub const PAGE_URI: &str = concat!("ui://caldav-mcp/calendar-", env!("CARGO_PKG_VERSION"));
/// The start of the page's URI in every version.
const ANY_VERSION: &str = "ui://caldav-mcp/calendar-";
const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// The capabilities that the server declares. Resources are among them only if there is a page.
pub fn capabilities(page: Option<&str>) -> Value {
    match page {
        Some(_) => {
            json!({"tools": {}, "resources": {}, "extensions": {"io.modelcontextprotocol/ui": {}}})
        }
        None => json!({"tools": {}}),
    }
}

/// Answers a method under `resources/`. Returns `None` if it asks for an unknown resource.
pub fn resources(method: &str, params: &Value, page: &str) -> Option<Object> {
    let (name, items) = match method {
        "resources/list" => (
            "resources",
            json!([{"uri": PAGE_URI, "name": "calendar", "mimeType": MIME_TYPE}]),
        ),
        "resources/templates/list" => ("resourceTemplates", json!([])),
        _ => {
            // A host keeps the URI with a conversation, and still asks for it after an upgrade.
            let uri = params["uri"]
                .as_str()
                .filter(|uri| uri.starts_with(ANY_VERSION))?;
            let meta = json!({"ui": {"prefersBorder": true}});
            (
                "contents",
                json!([{"uri": uri, "mimeType": MIME_TYPE, "text": page, "_meta": meta}]),
            )
        }
    };
    Some(Object::empty().with(name, items))
}
