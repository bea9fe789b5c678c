//! Applies the settings that decide which tools exist: `read_only`, `allow_tools` and `deny_tools`.

use super::{Flag, Tool};
use crate::config::{Config, ConfigError};
use crate::message::{Message, SetTo, message};
use crate::setting::Setting;

/// The tools that the settings leave. It fails for an entry that cannot do what the user meant.
pub fn apply(mut tools: Vec<Tool>, config: &Config) -> Result<Vec<Tool>, ConfigError> {
    let exists = |tool: &Tool| missing_setting(tool, config).is_none();
    let names: Vec<_> = tools
        .iter()
        .filter(|tool| exists(tool))
        .map(Tool::name)
        .collect();
    let refuse = |setting: Setting, fault: Message| {
        let choices = format!(" The tools are: {}.", names.join(", "));
        ConfigError::new(setting, fault.then(choices))
    };
    let (allow, deny) = (Setting::AllowTools, Setting::DenyTools);
    for (list, entries) in [(allow, &config.allow_tools), (deny, &config.deny_tools)] {
        for (entry, number) in entries.iter().zip(1..) {
            // An entry is named by its number, since its text could be a misplaced secret.
            if let Some(fault) = fault_in(list, entry, &tools) {
                return Err(refuse(
                    list,
                    message!(format!("Entry {number} of "), list, fault),
                ));
            }
            if list == allow
                && let Some(fault) = broken_promise(entry, &tools, config)
            {
                return Err(refuse(list, message!(list, fault)));
            }
        }
    }

    tools.retain(|tool| {
        let is_in =
            |list, entries: &[String]| entries.iter().any(|entry| matches(list, entry, tool));
        exists(tool)
            && !(config.read_only && tool.writes())
            && (config.allow_tools.is_empty() || is_in(allow, &config.allow_tools))
            && !is_in(deny, &config.deny_tools)
    });
    if tools.is_empty() {
        let culprit = if config.deny_tools.is_empty() {
            allow
        } else {
            deny
        };
        let fix = " together leave no tool: allow at least one.";
        let fault = message!(allow, ", ", deny, " and ", Setting::ReadOnly, fix);
        return Err(refuse(culprit, fault));
    }
    Ok(tools)
}

/// Whether an entry of `list` stands for that tool.
fn matches(list: Setting, entry: &str, tool: &Tool) -> bool {
    match entry.strip_suffix('*') {
        Some(prefix) => tool.name().starts_with(&prefix.to_ascii_lowercase()),
        None if list == Setting::AllowTools && entry.eq_ignore_ascii_case("essential") => {
            tool.is(Flag::Essential)
        }
        None => tool.name().eq_ignore_ascii_case(entry),
    }
}

/// The setting without which a tool does not exist, if the user has not set it.
fn missing_setting(tool: &Tool, config: &Config) -> Option<Setting> {
    if tool.is(Flag::NeedsHistory) && !config.history {
        Some(Setting::HistoryDir)
    } else if tool.is(Flag::Extra) && !config.extra_tools {
        Some(Setting::ExtraTools)
    } else {
        None
    }
}

/// Says what is wrong with an entry that stands for no tool at all.
fn fault_in(list: Setting, entry: &str, tools: &[Tool]) -> Option<&'static str> {
    if entry.strip_suffix('*').unwrap_or(entry).contains('*') {
        Some(" has a misplaced `*`: put one at the end only, as in list_*.")
    } else if !tools.iter().any(|tool| matches(list, entry, tool)) {
        Some(" matches no tool: use names, prefixes such as list_* or, to allow, `essential`.")
    } else {
        None
    }
}

/// Says why the tool that an entry allows by name will not be there. Denying such a tool is
/// harmless, and so is not checked.
fn broken_promise(entry: &str, tools: &[Tool], config: &Config) -> Option<Message> {
    let tool = tools
        .iter()
        .find(|tool| tool.name().eq_ignore_ascii_case(entry))?;
    let reason = if config.read_only && tool.writes() {
        message!(
            "writes, while ",
            Setting::ReadOnly,
            " is on: remove one of the two."
        )
    } else {
        match missing_setting(tool, config)? {
            Setting::ExtraTools => {
                message!(
                    "is an extra tool: ",
                    SetTo(Setting::ExtraTools, true),
                    " too."
                )
            }
            setting => message!("needs ", setting, ": set that too."),
        }
    };
    Some(message!(format!(" names {}, which ", tool.name()), reason))
}
