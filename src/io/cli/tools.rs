//! `tools` prints the declarations that a host gets, for a person to read.

use crate::io::blocking::{ToolDeclaration, no_such_tool, with_reader};
use crate::io::terminal::{self, Columns, Row, Styled};
use crate::io::{Fatal, Settings};
use anstyle::AnsiColor;
use serde_json::Value;
use std::process::ExitCode;

/// Lists the tools, or the arguments of the one with that name.
pub fn tools(settings: Settings, name: Option<&str>) -> Result<ExitCode, Fatal> {
    let tools = with_reader(settings, |client| client.tools())?;
    let rows = match name {
        None => tools.iter().map(tool_row).collect(),
        Some(name) => {
            let tool = tools.iter().find(|tool| tool.name == name);
            let tool = tool.ok_or_else(|| no_such_tool(name, &tools))?;
            terminal::print_heading(name)?;
            terminal::print(&format!("{}\n", tool.description))?;
            argument_rows(&tool.input_schema, "")
        }
    };
    if rows.is_empty() {
        terminal::print("It takes no arguments.")?;
    }
    Columns::fitting(&rows).print(0, &rows)?;
    Ok(ExitCode::SUCCESS)
}

fn name_cell(name: &str) -> Styled {
    Styled::new(name, AnsiColor::Cyan.on_default())
}

fn tool_row(tool: &ToolDeclaration) -> Row {
    let effect = if tool.annotations.read_only_hint {
        "reads"
    } else {
        "writes"
    };
    vec![
        name_cell(&tool.name),
        Styled::plain(effect),
        Styled::plain(&tool.title),
    ]
}

/// A row for each property of an object's schema, followed by the rows of the objects within it.
fn argument_rows(object: &Value, indent: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let is_required = object["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|one| one == name));
        let accepted = accepted_values(schema);
        let description = schema["description"].as_str();
        let description = description.filter(|&text| text != accepted);
        rows.push(vec![
            name_cell(&format!("{indent}{name}")),
            Styled::plain(if is_required { "required" } else { "" }),
            Styled::plain(&accepted),
            Styled::plain(description.unwrap_or_default()),
        ]);
        let inner = schema.get("items").unwrap_or(schema);
        rows.extend(argument_rows(inner, &format!("{indent}  ")));
    }
    rows
}

/// Says in a few words which values a schema accepts, such as `1 to 500` or `list of text`.
fn accepted_values(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        let choices: Vec<_> = choices.iter().filter_map(Value::as_str).collect();
        return choices.join("|");
    }
    if let (Some(least), Some(most)) = (schema.get("minimum"), schema.get("maximum")) {
        return format!("{least} to {most}");
    }
    // Of a list of types, such as `["string", "null"]`, the first is the one that matters.
    let kind = schema["type"].get(0).unwrap_or(&schema["type"]);
    match kind.as_str().unwrap_or_default() {
        "array" => format!("list of {}", accepted_values(&schema["items"])),
        "string" => "text".to_owned(),
        "boolean" => "true|false".to_owned(),
        other => other.to_owned(),
    }
}
