//! Text for a person or a model, in which settings are values until it is shown.
//!
//! The code that finds a fault seldom knows whether the user keeps their settings in variables or
//! in the settings file, or which account it is working for. So a [`Message`] only says which
//! setting it means, and whoever shows it supplies the name.

use crate::setting::{AccountId, Setting, SettingName};

/// One or more sentences. Build one from a string, or with [`message!`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    /// A setting, with the account that the message is about once that is known.
    Setting(Setting, Option<AccountId>),
    /// The advice to give a switch a value, with the account as for a setting.
    SetTo(SetTo, Option<AccountId>),
    ByCaller(ByCaller),
}

/// Advice that differs between a model, which calls tools, and a person, who runs commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByCaller {
    pub to_a_model: &'static str,
    pub to_a_person: &'static str,
}

/// The beginning of a sentence that tells how to see the calendars.
pub const LOOK_AT_THE_CALENDARS: ByCaller = ByCaller {
    to_a_model: "Call list_calendars",
    to_a_person: "Run `caldav-mcp check`",
};

/// The advice to give a switch that value. It begins with a verb in lower case, and reads like
/// "set CALDAV_INSECURE_TLS=true" or, during a login, "add --insecure-tls".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetTo(pub Setting, pub bool);

/// Joins strings, settings and other messages into one [`Message`].
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        $crate::message::Message::default()$(.then($part))+
    };
}
pub(crate) use message;

impl Message {
    /// This message with `more` appended.
    #[must_use]
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// Says which account the message is about, unless that has been said before.
    #[must_use]
    pub fn in_account(mut self, account: &AccountId) -> Self {
        for part in &mut self.0 {
            if let Part::Setting(_, unknown @ None) | Part::SetTo(_, unknown @ None) = part {
                *unknown = Some(account.clone());
            }
        }
        self
    }

    /// This message with the advice for a person who has run a command. Otherwise it is rendered
    /// with that for a model.
    #[must_use]
    pub fn for_a_person(mut self) -> Self {
        for part in &mut self.0 {
            if let Part::ByCaller(advice) = part {
                *part = Part::Text(advice.to_a_person.to_owned());
            }
        }
        self
    }

    /// The finished text. `name_of` gives the name of a setting, such as `Config::name_of`.
    pub fn render(&self, name_of: impl Fn(Setting, Option<&AccountId>) -> SettingName) -> String {
        let mut rendered = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => rendered.push_str(text),
                Part::ByCaller(advice) => rendered.push_str(advice.to_a_model),
                Part::Setting(setting, account) => {
                    rendered += &name_of(*setting, account.as_ref()).to_string();
                }
                Part::SetTo(SetTo(setting, value), account) => {
                    rendered += &name_of(*setting, account.as_ref()).advice_to_set(*value);
                }
            }
        }
        rendered
    }

    /// The finished text where no settings are at hand. It names variables, except for the own
    /// settings of a named account.
    pub fn with_variables(&self) -> String {
        self.render(|setting, account| match account {
            Some(account) if setting.belongs_to_an_account() => {
                SettingName::in_account(account, setting)
            }
            _ => SettingName::Variable(setting),
        })
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Self(vec![Part::Setting(setting, None)])
    }
}

impl From<SetTo> for Message {
    fn from(advice: SetTo) -> Self {
        Self(vec![Part::SetTo(advice, None)])
    }
}

impl From<ByCaller> for Message {
    fn from(advice: ByCaller) -> Self {
        Self(vec![Part::ByCaller(advice)])
    }
}
