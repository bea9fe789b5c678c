//! How one user writes their settings, so that advice can name them in the same way.

use crate::setting::{Setting, SettingName};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Where a user gives their settings, apart from any that they override with a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Channel {
    #[default]
    Variables,
    File,
    /// The user is running `login`, which is going to write the settings file.
    Login,
}

/// Gives the names of the settings that stand outside any `[accounts.NAME]` section.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Naming {
    pub channel: Channel,
    /// The settings that are given as variables although that is not the user's usual way.
    pub variables: BTreeSet<Setting>,
}

impl Naming {
    /// The name under which this user has set `setting`, or would set it.
    pub fn name_of(&self, setting: Setting) -> SettingName {
        let is_variable = |setting| self.variables.contains(&setting);
        if is_variable(setting) || setting.alternative().is_some_and(is_variable) {
            return SettingName::Variable(setting);
        }
        match self.channel {
            Channel::Variables => SettingName::Variable(setting),
            Channel::File => SettingName::Key(setting),
            Channel::Login => name_during_login(setting),
        }
    }
}

fn name_during_login(setting: Setting) -> SettingName {
    match setting {
        Setting::Url => SettingName::LoginAnswer("the address"),
        Setting::Feed => SettingName::LoginAnswer("what you typed"),
        Setting::Username => SettingName::LoginAnswer("the user name"),
        Setting::Password => SettingName::LoginAnswer("the password"),
        Setting::Token => SettingName::LoginAnswer("the token"),
        Setting::InsecureTls | Setting::AllowPlaintext | Setting::ReadOnly => {
            SettingName::LoginOption(setting)
        }
        _ => SettingName::Key(setting),
    }
}
