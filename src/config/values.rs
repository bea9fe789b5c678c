//! Settings as the user wrote them, each with the place where it was written.
//!
//! The environment and the settings file are both read into [`Values`]. Everything else works from
//! that, and need not know which of the two a value came from.

use super::ConfigError;
use super::naming::{Channel, Naming};
use crate::setting::{Scope, Setting, SettingName, ValueKind};
use std::collections::BTreeMap;

/// One setting's value. A variable always gives text, and the settings file may give any of these.
#[derive(Clone)]
pub(crate) enum Value {
    Text(String),
    Number(i64),
    Switch(bool),
    List(Vec<String>),
}

/// Where a value was written.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    Variable,
    /// In the settings file, at a place such as "/home/ada/config.toml, line 3".
    File(String),
    /// On the command line.
    Argument,
}

/// The values of the top level, or of one account. It has no `Debug`, since it may hold secrets.
#[derive(Clone, Default)]
pub(crate) struct Values {
    /// Where this user would give a setting that has no value yet.
    pub channel: Channel,
    entries: BTreeMap<Setting, (Value, Origin)>,
}

impl Values {
    /// Holds no value yet, for a user who gives their settings through `channel`.
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            entries: BTreeMap::new(),
        }
    }

    /// Reads every setting through `lookup`, which gives the value of a variable by its name.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let mut values = Self::new(Channel::Variables);
        for &setting in Setting::ALL {
            let name = setting.variable();
            let mut text = lookup(&name);
            let may_be_lower_case = matches!(setting, Setting::HttpsProxy | Setting::NoProxy);
            if may_be_lower_case && text.as_deref().is_none_or(str::is_empty) {
                text = lookup(&name.to_lowercase());
            }
            if let Some(text) = text {
                values.set(setting, Value::Text(text), Origin::Variable);
            }
        }
        values
    }

    pub fn set(&mut self, setting: Setting, value: Value, origin: Origin) {
        self.entries.insert(setting, (value, origin));
    }

    pub fn remove(&mut self, setting: Setting) {
        self.entries.remove(&setting);
    }

    /// These values, and those of `fallback` for the settings that are not set here.
    /// A secret and its file count as one setting.
    pub fn or(&self, fallback: &Self) -> Self {
        let mut merged = self.clone();
        if self.channel == Channel::Variables {
            merged.channel = fallback.channel;
        }
        for (&setting, entry) in &fallback.entries {
            let is_set = |setting| self.is_set(setting);
            if !is_set(setting) && !setting.alternative().is_some_and(is_set) {
                merged.entries.insert(setting, entry.clone());
            }
        }
        merged
    }

    /// The values that every account inherits, which leaves out any login, allow-list or switch of
    /// another account.
    pub fn global(&self) -> Self {
        let mut global = self.clone();
        global
            .entries
            .retain(|setting, _| setting.scope() == Scope::Global);
        global
    }

    /// The values of only these settings.
    pub fn only(&self, settings: &[Setting]) -> Self {
        let mut kept = self.clone();
        kept.entries.retain(|setting, _| settings.contains(setting));
        kept
    }

    /// The settings that have a value.
    pub fn settings(&self) -> impl Iterator<Item = Setting> {
        let written = self.entries.keys().copied();
        written.filter(|&setting| self.is_set(setting))
    }

    /// Whether the setting was written at all, even with an empty value.
    pub fn is_written(&self, setting: Setting) -> bool {
        self.entries.contains_key(&setting)
    }

    /// Whether the setting has a value. Empty text counts as none, since hosts pass on the fields
    /// of a form that were left empty.
    pub fn is_set(&self, setting: Setting) -> bool {
        self.get(setting).is_some()
    }

    fn get(&self, setting: Setting) -> Option<&Value> {
        match self.entries.get(&setting)? {
            (Value::Text(text), _) if significant_part(setting, text).is_empty() => None,
            (Value::List(items), _)
                if items.is_empty() && setting.kind() != ValueKind::AllowList =>
            {
                None
            }
            (value, _) => Some(value),
        }
    }

    /// The setting's text. It is trimmed, unless it is a secret or a user name.
    pub fn text(&self, setting: Setting) -> Option<&str> {
        match self.get(setting)? {
            Value::Text(text) => Some(significant_part(setting, text)),
            _ => None,
        }
    }

    /// The items of a list, trimmed and including any empty ones. Text is split at its commas.
    pub fn items(&self, setting: Setting) -> Vec<&str> {
        match self.get(setting) {
            Some(Value::Text(text)) => text.split(',').map(str::trim).collect(),
            Some(Value::List(items)) => items.iter().map(|item| item.trim()).collect(),
            _ => Vec::new(),
        }
    }

    /// The names in a list. One that names nothing is refused, because reading it as "no limit"
    /// would grant the most.
    pub fn names(&self, setting: Setting) -> Result<Vec<String>, ConfigError> {
        let mut names = self.items(setting);
        names.retain(|name| !name.is_empty());
        if names.is_empty() {
            return Err(ConfigError::about(
                setting,
                "is set but names nothing. List names with commas between them, or unset it.",
            ));
        }
        Ok(names.into_iter().map(String::from).collect())
    }

    /// The setting's whole number, if it is set. It fails with `rule` unless that is in `range`.
    pub fn number(
        &self,
        setting: Setting,
        range: impl std::ops::RangeBounds<usize>,
        rule: &str,
    ) -> Result<Option<usize>, ConfigError> {
        let number = match self.get(setting) {
            None => return Ok(None),
            Some(Value::Text(text)) => text.trim().parse().ok(),
            Some(Value::Number(number)) => usize::try_from(*number).ok(),
            Some(_) => None,
        };
        match number {
            Some(number) if range.contains(&number) => Ok(Some(number)),
            _ => Err(ConfigError::about(setting, rule)),
        }
    }

    /// Whether a switch is on, or `None` if it is not set.
    ///
    /// It fails for a value that the switch's [`ValueKind`] does not take.
    pub fn switch(&self, setting: Setting) -> Result<Option<bool>, ConfigError> {
        let word = match self.get(setting) {
            None => return Ok(None),
            Some(Value::Switch(is_on)) => return Ok(Some(*is_on)),
            Some(Value::Text(text)) => text.clone(),
            Some(Value::Number(number)) => number.to_string(),
            Some(Value::List(_)) => String::new(),
        };
        if let Ok(is_on) = word.parse() {
            return Ok(Some(is_on));
        }
        if setting.kind() == ValueKind::OptIn {
            let fault = "is off, because it is not exactly true. Set it to true or false.";
            return Err(ConfigError::about(setting, fault));
        }
        match word.trim().to_ascii_lowercase().as_str() {
            "true" | "1" | "yes" | "on" => Ok(Some(true)),
            "false" | "0" | "no" | "off" => Ok(Some(false)),
            _ => Err(ConfigError::about(
                setting,
                "must be true or false (or 1 or 0, yes or no, on or off).",
            )),
        }
    }

    /// Whether the user has turned on a [`ValueKind::OptIn`] switch. An unclear value leaves it
    /// off, and [`Self::unclear_opt_ins`] has a warning about it.
    pub fn has_opted_into(&self, setting: Setting) -> bool {
        self.switch(setting) == Ok(Some(true))
    }

    /// A warning for each opt-in switch whose value, such as `yes`, may be meant to turn it on.
    pub fn unclear_opt_ins(&self) -> impl Iterator<Item = ConfigError> {
        self.settings()
            .filter(|setting| setting.kind() == ValueKind::OptIn)
            .filter_map(|setting| self.switch(setting).err())
    }

    fn origin(&self, setting: Setting) -> Option<&Origin> {
        self.entries.get(&setting).map(|(_, origin)| origin)
    }

    /// How the user who wrote these values names settings.
    pub fn naming(&self) -> Naming {
        let is_exception = |&setting: &Setting| {
            self.channel != Channel::Variables && self.origin(setting) == Some(&Origin::Variable)
        };
        Naming {
            channel: self.channel,
            variables: self.settings().filter(is_exception).collect(),
        }
    }

    /// The text of an error about these values. If the setting at fault is in the settings file,
    /// the text begins with its line.
    pub fn explain(&self, error: &ConfigError) -> String {
        let naming = self.naming();
        let place = error.setting.and_then(|setting| self.origin(setting));
        let text = error
            .message
            .render(|setting, _| match (place, naming.name_of(setting)) {
                (Some(Origin::File(_)), SettingName::Key(_)) => SettingName::BareKey(setting),
                // A fault in a variable is mended with other variables.
                (Some(Origin::Variable), _) if !self.is_set(setting) => {
                    SettingName::Variable(setting)
                }
                (_, name) => name,
            });
        match place {
            Some(Origin::File(place)) => format!("{place}: {text}"),
            _ => text,
        }
    }
}

/// The text without the spaces around it, unless the setting is used exactly as given.
fn significant_part(setting: Setting, text: &str) -> &str {
    match setting.kind() {
        ValueKind::Verbatim | ValueKind::Secret => text,
        _ => text.trim(),
    }
}
