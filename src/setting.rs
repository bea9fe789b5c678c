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

/// Says where a setting may stand in the settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each account has its own value, which never reaches another account.
    Account,
    /// One value at the top of the file holds for all accounts.
    Global,
    /// It may be given for one account, or at the top for all of them.
    Both,
}

/// The kind of value that a setting takes. Text is accepted for every kind, as in a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Text,
    /// Text that is used exactly as given, with any spaces around it.
    Verbatim,
    /// Like [`Self::Verbatim`], but other users must not be able to read a file that holds it.
    Secret,
    Path,
    Number,
    /// A switch that gives the assistant more, or weakens the connection. Only exactly `true`
    /// turns it on, so that a slip of the hand grants nothing.
    OptIn,
    /// A switch that protects the user. It takes the usual words for yes and no, and any other
    /// word stops the start, so that a slip of the hand removes no protection.
    Safeguard,
    /// A list of words, in which an empty list means the same as none.
    List,
    /// A list of names. In an array of the settings file, a name may hold a comma.
    Names,
    /// A list of what is allowed. An empty one is refused, so that it cannot pass for "no limit".
    AllowList,
}

/// Defines [`Setting`] from one table, so that no list of settings can miss one.
macro_rules! settings {
    ($($setting:ident: $key:literal, $scope:ident, $kind:ident;)+) => {
        /// One thing that a user can set, as a variable or as a key of the settings file.
        /// docs/configuration.md says what each means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Setting {
            $(#[serde(rename = $key)] $setting,)+
        }

        impl Setting {
            /// Every setting, with those of an account first.
            pub const ALL: &[Self] = &[$(Self::$setting,)+];

            /// Its key in the settings file.
            pub fn key(self) -> &'static str {
                match self { $(Self::$setting => $key,)+ }
            }

            /// Where it may stand in the settings file.
            pub fn scope(self) -> Scope {
                match self { $(Self::$setting => Scope::$scope,)+ }
            }

            /// The kind of value that it takes.
            pub fn kind(self) -> ValueKind {
                match self { $(Self::$setting => ValueKind::$kind,)+ }
            }
        }
    };
}

settings! {
    Url: "url", Account, Text;
    Username: "username", Account, Verbatim;
    Password: "password", Account, Secret;
    PasswordFile: "password_file", Account, Path;
    Token: "token", Account, Secret;
    TokenFile: "token_file", Account, Path;
    Feed: "feed", Account, Secret;
    FeedFile: "feed_file", Account, Path;
    Calendars: "calendars", Account, AllowList;
    UserEmail: "user_email", Account, List;
    InsecureTls: "insecure_tls", Account, OptIn;
    AllowPlaintext: "allow_plaintext", Account, OptIn;
    ReadOnly: "read_only", Both, Safeguard;
    Feeds: "feeds", Global, Secret;
    Timezone: "timezone", Global, Text;
    ExtraTools: "extra_tools", Global, OptIn;
    AllowTools: "allow_tools", Global, AllowList;
    DenyTools: "deny_tools", Global, List;
    Elicitation: "elicitation", Global, Safeguard;
    ShowTitles: "show_titles", Global, OptIn;
    DefaultCalendar: "default_calendar", Global, Text;
    NotBusy: "not_busy", Global, Names;
    WorkingHours: "working_hours", Global, List;
    View: "view", Global, Text;
    MaxResultChars: "max_result_chars", Global, Number;
    MaxEvents: "max_events", Global, Number;
    HistoryDir: "history_dir", Global, Path;
    CacheDir: "cache_dir", Global, Path;
    Trace: "trace", Global, Path;
    HttpToken: "http_token", Global, Secret;
    HttpTokenFile: "http_token_file", Global, Path;
    HttpHosts: "http_hosts", Global, List;
    HttpUrl: "http_url", Global, Text;
    HttpRedirects: "http_redirects", Global, List;
    GrantsDir: "grants_dir", Global, Path;
    HttpsProxy: "https_proxy", Global, Secret;
    NoProxy: "no_proxy", Global, List;
}

impl Setting {
    /// The secrets that may also be kept in a file, each with the setting that names that file.
    pub const SECRETS_WITH_FILES: [(Self, Self); 4] = [
        (Self::Password, Self::PasswordFile),
        (Self::Token, Self::TokenFile),
        (Self::Feed, Self::FeedFile),
        (Self::HttpToken, Self::HttpTokenFile),
    ];

    /// The setting that has this key in the settings file.
    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.key() == key)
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
        self.scope() == Scope::Account
    }

    /// The other way of giving the same secret: its file for a secret, and the secret for its file.
    pub fn alternative(self) -> Option<Self> {
        Self::SECRETS_WITH_FILES
            .into_iter()
            .find_map(|(secret, file)| {
                if self == secret {
                    Some(file)
                } else {
                    (self == file).then_some(secret)
                }
            })
    }
}

/// A setting as one user writes it, for a message that tells them what to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SettingName {
    /// An environment variable, such as `CALDAV_URL`.
    Variable(Setting),
    /// A key at the top of the settings file, such as "`timezone` in the settings file".
    Key(Setting),
    /// A key alone, in a message that begins with the file and the line.
    BareKey(Setting),
    /// A key of the account with that name, such as `accounts.work.url`.
    AccountKey(String, Setting),
    /// An option of `login`, such as `--insecure-tls`.
    LoginOption(Setting),
    /// Something that `login` asks for, in plain words such as "the address".
    LoginAnswer(&'static str),
}

impl SettingName {
    /// The name of one of that account's own settings.
    pub fn in_account(account: &AccountId, setting: Setting) -> Self {
        match account.name() {
            Some(name) => Self::AccountKey(name.to_owned(), setting),
            None => Self::Variable(setting),
        }
    }

    /// The advice to give a switch that value, such as "set CALDAV_READ_ONLY=true".
    pub fn advice_to_set(&self, value: bool) -> String {
        match self {
            Self::Variable(_) => format!("set {self}={value}"),
            Self::Key(setting) => {
                format!("set `{} = {value}` in the settings file", setting.key())
            }
            Self::BareKey(_) => format!("set {self} = {value}"),
            Self::LoginOption(_) if value => format!("add {self}"),
            Self::LoginOption(_) => format!("leave out {self}"),
            Self::AccountKey(..) | Self::LoginAnswer(_) => format!("set {self} to {value}"),
        }
    }
}

impl fmt::Display for SettingName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(setting) => out.write_str(&setting.variable()),
            Self::Key(setting) => write!(out, "`{}` in the settings file", setting.key()),
            Self::BareKey(setting) => out.write_str(setting.key()),
            Self::AccountKey(account, setting) => {
                write!(out, "accounts.{account}.{}", setting.key())
            }
            Self::LoginOption(setting) => write!(out, "--{}", setting.key().replace('_', "-")),
            Self::LoginAnswer(words) => out.write_str(words),
        }
    }
}
