//! The settings and accounts that a user can name, and how they write those names.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Tells one account from the others.
///
/// The accounts of the settings file have names. The account of `CALDAV_URL` has none, and is the
/// default value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AccountId(Option<String>);

impl AccountId {
    /// The account of `CALDAV_URL`.
    pub const UNNAMED: Self = Self(None);

    /// The account that the settings file has under `[accounts.NAME]`.
    pub fn named(name: &str) -> Self {
        Self(Some(name.into()))
    }

    /// Its name in the settings file, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// Whether it is the account of `CALDAV_URL`.
    pub fn is_unnamed(&self) -> bool {
        self.0.is_none()
    }
}

impl From<Option<&str>> for AccountId {
    fn from(name: Option<&str>) -> Self {
        name.map_or(Self::UNNAMED, Self::named)
    }
}

/// One thing that a user can set, as a variable or as a key of the settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Url,
    Username,
    Password,
    PasswordFile,
    Token,
    TokenFile,
    Calendars,
    UserEmail,
    InsecureTls,
    AllowPlaintext,
    ReadOnly,
    Timezone,
    ExtraTools,
    AllowTools,
    DenyTools,
    Elicitation,
    ShowTitles,
    DefaultCalendar,
    View,
    MaxResultChars,
    MaxEvents,
    HistoryDir,
    CacheDir,
    Trace,
    HttpToken,
    HttpTokenFile,
    HttpHosts,
    HttpsProxy,
    NoProxy,
}

impl Setting {
    /// Its key in the settings file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Url => "url",
            Self::Username => "username",
            Self::Password => "password",
            Self::PasswordFile => "password_file",
            Self::Token => "token",
            Self::TokenFile => "token_file",
            Self::Calendars => "calendars",
            Self::UserEmail => "user_email",
            Self::InsecureTls => "insecure_tls",
            Self::AllowPlaintext => "allow_plaintext",
            Self::ReadOnly => "read_only",
            Self::Timezone => "timezone",
            Self::ExtraTools => "extra_tools",
            Self::AllowTools => "allow_tools",
            Self::DenyTools => "deny_tools",
            Self::Elicitation => "elicitation",
            Self::ShowTitles => "show_titles",
            Self::DefaultCalendar => "default_calendar",
            Self::View => "view",
            Self::MaxResultChars => "max_result_chars",
            Self::MaxEvents => "max_events",
            Self::HistoryDir => "history_dir",
            Self::CacheDir => "cache_dir",
            Self::Trace => "trace",
            Self::HttpToken => "http_token",
            Self::HttpTokenFile => "http_token_file",
            Self::HttpHosts => "http_hosts",
            Self::HttpsProxy => "https_proxy",
            Self::NoProxy => "no_proxy",
        }
    }

    /// The name of its environment variable.
    pub fn variable(self) -> String {
        let prefix = match self {
            Self::Elicitation | Self::HttpsProxy | Self::NoProxy => "",
            _ => "CALDAV_",
        };
        format!("{prefix}{}", self.key().to_uppercase())
    }

    /// Whether each account has its own value, and there is none for all of them.
    pub fn belongs_to_an_account(self) -> bool {
        matches!(
            self,
            Self::Url
                | Self::Username
                | Self::Password
                | Self::PasswordFile
                | Self::Token
                | Self::TokenFile
                | Self::Calendars
                | Self::UserEmail
                | Self::InsecureTls
                | Self::AllowPlaintext
        )
    }
}

/// A setting as one user writes it, for a message that tells them what to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingName {
    /// An environment variable, such as `CALDAV_URL`.
    Variable(Setting),
    /// A key at the top of the settings file, such as `timezone`.
    Key(Setting),
    /// A key of the account with that name, such as `accounts.work.url`.
    AccountKey(String, Setting),
}

impl SettingName {
    /// The name of one of that account's own settings.
    pub fn in_account(account: &AccountId, setting: Setting) -> Self {
        match account.name() {
            Some(name) => Self::AccountKey(name.to_owned(), setting),
            None => Self::Variable(setting),
        }
    }
}

impl fmt::Display for SettingName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(setting) => out.write_str(&setting.variable()),
            Self::Key(setting) => write!(out, "`{}`", setting.key()),
            Self::AccountKey(account, setting) => {
                write!(out, "accounts.{account}.{}", setting.key())
            }
        }
    }
}
