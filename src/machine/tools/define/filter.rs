//! CALDAV_READ_ONLY, CALDAV_ALLOW_TOOLS and CALDAV_DENY_TOOLS.

use super::{Flag, Tool};
use crate::config::{Config, ConfigError};

const ALLOW: &str = "CALDAV_ALLOW_TOOLS";
const DENY: &str = "CALDAV_DENY_TOOLS";

fn matches(variable: &str, entry: &str, tool: &Tool) -> bool {
    match entry.strip_suffix('*') {
        Some(prefix) => tool.name().starts_with(&prefix.to_ascii_lowercase()),
        None if variable == ALLOW && entry.eq_ignore_ascii_case("essential") => {
            tool.is(Flag::Essential)
        }
        None => tool.name().eq_ignore_ascii_case(entry),
    }
}

pub fn apply(mut tools: Vec<Tool>, config: &Config) -> Result<Vec<Tool>, ConfigError> {
    // Denying undo_change is harmless while history is off; allowing it promises a tool that will not be there.
    let lacks = |tool: &Tool| match () {
        () if tool.is(Flag::NeedsHistory) && !config.history => Some("CALDAV_HISTORY_DIR"),
        () if tool.is(Flag::Extra) && !config.extra_tools => Some("CALDAV_EXTRA_TOOLS=true"),
        () => None,
    };
    let exists = |tool: &Tool| lacks(tool).is_none();
    let names: Vec<_> = tools
        .iter()
        .filter(|tool| exists(tool))
        .map(Tool::name)
        .collect();
    let fatal = |problem: String| {
        Err(ConfigError(format!(
            "{problem} The tools are: {}.",
            names.join(", ")
        )))
    };

    for (variable, entries) in [(ALLOW, &config.allow_tools), (DENY, &config.deny_tools)] {
        // An entry is named by its number, since its text could be a misplaced secret.
        for (entry, number) in entries.iter().zip(1..) {
            let matching: Vec<_> = tools
                .iter()
                .filter(|tool| matches(variable, entry, tool))
                .collect();
            if entry.strip_suffix('*').unwrap_or(entry).contains('*') {
                return fatal(format!(
                    "Entry {number} of {variable} has a misplaced `*`: put one at the end only, as in list_*."
                ));
            } else if matching.is_empty() {
                return fatal(format!(
                    "Entry {number} of {variable} matches no tool: use names, prefixes such as list_* or, to allow, `essential`."
                ));
            }
            let named = matching
                .iter()
                .find(|tool| variable == ALLOW && tool.name().eq_ignore_ascii_case(entry));
            match named {
                Some(tool) if config.read_only && tool.writes() => {
                    return fatal(format!(
                        "{ALLOW} names {}, which writes, while CALDAV_READ_ONLY is on: remove one of the two.",
                        tool.name()
                    ));
                }
                Some(tool) if let Some(setting) = lacks(tool) => {
                    return fatal(format!(
                        "{ALLOW} names {}, which needs {setting}: set that too.",
                        tool.name()
                    ));
                }
                _ => {}
            }
        }
    }

    tools.retain(|tool| {
        exists(tool)
            && !(config.read_only && tool.writes())
            && (config.allow_tools.is_empty()
                || config
                    .allow_tools
                    .iter()
                    .any(|entry| matches(ALLOW, entry, tool)))
            && !config
                .deny_tools
                .iter()
                .any(|entry| matches(DENY, entry, tool))
    });
    if tools.is_empty() {
        return fatal(format!(
            "{ALLOW}, {DENY} and CALDAV_READ_ONLY together leave no tool: allow at least one."
        ));
    }
    Ok(tools)
}
