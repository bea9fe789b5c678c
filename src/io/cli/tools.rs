//! `tools`: the declarations that a host gets, for a person to read.

use crate::io::blocking::{no_such_tool, with_reader};
use crate::io::terminal::{self, Columns, Styled};
use crate::io::{Fatal, Settings};
use anstyle::AnsiColor;
use serde_json::Value;
use std::process::ExitCode;

pub fn tools(settings: Settings, name: Option<&str>) -> Result<ExitCode, Fatal> {
    let tools = with_reader(settings, |client| Ok(client.tools()))?;
    let rows = match name {
        None => tools.iter().map(summary).collect(),
        Some(name) => {
            let tool = tools
                .iter()
                .find(|tool| tool["name"] == name)
                .ok_or_else(|| Fatal(no_such_tool(name, &tools)))?;
            terminal::print_heading(name)?;
            terminal::print(&format!("{}\n", text(&tool["description"])))?;
            arguments(&tool["inputSchema"], "")
        }
    };
    if rows.is_empty() {
        terminal::print("It takes no arguments.")?;
    }
    let columns = Columns::fitting(&rows);
    rows.iter().try_for_each(|row| columns.print(0, row))?;
    Ok(ExitCode::SUCCESS)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn name_cell(name: &str) -> Styled {
    Styled::new(name, AnsiColor::Cyan.on_default())
}

fn summary(tool: &Value) -> Vec<Styled> {
    let effect = if tool["annotations"]["readOnlyHint"] == true {
        "reads"
    } else {
        "writes"
    };
    vec![
        name_cell(text(&tool["name"])),
        Styled::plain(effect),
        Styled::plain(text(&tool["title"])),
    ]
}

/// A row for each, followed by those of the objects that it holds.
fn arguments(object: &Value, indent: &str) -> Vec<Vec<Styled>> {
    let mut rows = Vec::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let is_required = object["required"]
            .as_array()
            .is_some_and(|all| all.iter().any(|one| one == name));
        let (accepted, description) = (accepted(schema), text(&schema["description"]));
        rows.push(vec![
            name_cell(&format!("{indent}{name}")),
            Styled::plain(if is_required { "required" } else { "" }),
            Styled::plain(&accepted),
            Styled::plain(if description == accepted {
                ""
            } else {
                description
            }),
        ]);
        rows.extend(arguments(
            schema.get("items").unwrap_or(schema),
            &format!("{indent}  "),
        ));
    }
    rows
}

fn accepted(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return choices
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("|");
    }
    let kind = schema["type"]
        .as_array()
        .and_then(|kinds| kinds.first())
        .unwrap_or(&schema["type"]);
    match (text(kind), schema.get("minimum").zip(schema.get("maximum"))) {
        (_, Some((least, most))) => format!("{least} to {most}"),
        ("array", _) => format!("list of {}", accepted(&schema["items"])),
        ("string", _) => "text".to_owned(),
        ("boolean", _) => "true|false".to_owned(),
        (other, _) => other.to_owned(),
    }
}
