//! docs/tools.md is made from the catalog.

use super::tools;
use serde_json::Value;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md");
/// The line of the page below which everything is generated.
const MARK: &str = "<!-- Generated below this line. To update: CALDAV_MCP_UPDATE_DOCS=1 cargo test reference -->\n";

/// Gives the name and the schema of each of an object's fields, and whether it is required.
fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
    let is_required = |name: &String| {
        schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|other| other == name))
    };
    schema["properties"]
        .as_object()
        .unwrap()
        .iter()
        .map(move |(name, property)| (name, property, is_required(name)))
}

/// Describes the values that an argument takes.
fn type_of(schema: &Value) -> String {
    let most = |keyword: &str, unit| {
        schema
            .get(keyword)
            .map(|most| format!(", up to {most}{unit}"))
            .unwrap_or_default()
    };
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap()) {
        (Some(values), _) => values
            .iter()
            .map(|value| format!("`{}`", value.as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(" "),
        (_, "array") => format!(
            "list{}: {}",
            most("maxItems", " items"),
            type_of(&schema["items"])
        ),
        (_, "object") if schema.get("properties").is_none() => "object".to_owned(),
        (_, "object") => format!("{{{}}}", fields(schema)),
        (_, "integer") => format!("{} to {}", schema["minimum"], schema["maximum"]),
        (_, "string") => format!("text{}", most("maxLength", " characters")),
        (_, other) => other.to_owned(),
    }
}

/// Lists an object's fields, without those that every result may have.
fn fields(schema: &Value) -> String {
    let own = properties(schema).filter(|(name, ..)| {
        !["notes", "untrusted", "source", "change_id"].contains(&name.as_str())
    });
    let field = |(name, property, is_required): (&String, &Value, bool)| {
        let object = if property["type"] == "array" {
            &property["items"]
        } else {
            property
        };
        let inner = match object.get("properties") {
            Some(inner) if inner.get("series_id").is_some() => {
                let more = ["occurrences", "deleted_occurrences"]
                    .into_iter()
                    .find(|name| inner.get(name).is_some());
                format!(
                    " Entry{}",
                    more.map(|name| format!(" with `{name}`"))
                        .unwrap_or_default()
                )
            }
            Some(inner) if inner.get("all_day").is_some() => " Time".to_owned(),
            Some(_) => format!(" {{{}}}", fields(object)),
            None => String::new(),
        };
        format!(
            "`{name}{}{}`{inner}",
            if property["type"] == "array" {
                "[]"
            } else {
                ""
            },
            if is_required || schema.get("required").is_none() {
                ""
            } else {
                "?"
            }
        )
    };
    own.map(field).collect::<Vec<_>>().join(", ")
}

/// Writes one tool's section of the page.
fn section(tool: &Value) -> String {
    let row = |(name, property, is_required): (&String, &Value, bool)| {
        let name = if is_required {
            format!("**`{name}`**")
        } else {
            format!("`{name}`")
        };
        format!(
            "| {name} | {} | {} |\n",
            type_of(property),
            property["description"].as_str().unwrap_or_default()
        )
    };
    let rows: String = properties(&tool["inputSchema"]).map(row).collect();
    let table = if rows.is_empty() {
        rows
    } else {
        format!("| Argument | Value | Meaning |\n|---|---|---|\n{rows}\n")
    };
    let (name, description) = (
        tool["name"].as_str().unwrap(),
        tool["description"].as_str().unwrap(),
    );
    format!(
        "\n### {name}\n\n{description}\n\n{table}Result: {}.\n",
        fields(&tool["outputSchema"])
    )
}

#[test]
fn the_tool_reference_is_current() {
    let tools = tools(&[
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_EXTRA_TOOLS", "true"),
    ]);
    let event = &tools
        .iter()
        .find(|tool| tool["name"] == "get_task")
        .unwrap()["outputSchema"]["properties"]["task"];
    let generated = format!(
        "\n## Objects\n\nEntry: {}.\n\nTime: {}.\n\n## Reference\n{}",
        fields(event),
        fields(&event["properties"]["start"]),
        tools.iter().map(section).collect::<String>()
    );
    let page = std::fs::read_to_string(PATH).unwrap().replace("\r\n", "\n");
    let (written, current) = page.split_once(MARK).unwrap();
    if std::env::var_os("CALDAV_MCP_UPDATE_DOCS").is_some() {
        std::fs::write(PATH, [written, MARK, &generated].concat()).unwrap();
    } else {
        assert!(current == generated, "docs/tools.md is out of date. {MARK}");
    }
}
