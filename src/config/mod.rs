//! Checks the user's settings, and turns them into the [`Config`] that the engine works with.

mod account;
mod error;
mod feed;
mod feed_list;
mod naming;
mod not_busy;
mod policy;
mod values;
mod working_hours;

pub(crate) use account::{
    ACCOUNT_NAME_RULE, AccountConfig, Login, is_account_name, mail_addresses, server_url,
};
pub use error::ConfigError;
pub(crate) use feed::{OF_A_CALDAV_ACCOUNT, feed_link};
pub(crate) use feed_list::listed_feeds;
pub(crate) use naming::Channel;
pub(crate) use policy::{Caller, Reader, Transfer, UndoScope};
pub(crate) use values::{Origin, Value, Values};
pub(crate) use working_hours::WorkingHours;

use crate::calendar::zone::Zone;
use crate::dav::origin::may_receive_credentials;
use crate::message::Message;
use crate::setting::{AccountId, Scope, Setting, SettingName};
use account::refuse_credentials_in;
use naming::Naming;
use policy::is_default;
use serde::{Deserialize, Serialize};
use url::Url;

const MAX_ACCOUNTS: usize = 16;
const DEFAULT_PAGE_SIZE: usize = 100;

/// The engine's settings. It holds no secret, so a trace can carry it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The account of `CALDAV_URL`. It has no URL if the user has only named accounts.
    #[serde(flatten)]
    pub(crate) unnamed: AccountConfig,
    /// The accounts that the settings file has under `[accounts.NAME]`.
    #[serde(rename = "accounts", skip_serializing_if = "Vec::is_empty")]
    pub(crate) named: Vec<AccountConfig>,
    /// The zone in which the user reads and gives times, as the IANA database spells it.
    pub(crate) timezone: String,
    /// Whether the zone is UTC only because neither a setting nor the machine names one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) is_timezone_a_fallback: bool,
    /// The number of rows on a page, for a call that gives no `limit`.
    pub(crate) max_events: usize,
    /// The most JSON in one result. Without it, the limit depends on the host.
    pub(crate) max_result_chars: Option<usize>,
    /// Whether listings are short rows, for a call that gives no `view`.
    pub(crate) prefers_agenda: bool,
    /// The calendar that takes a new entry, for a call that gives no `calendar_id`.
    pub(crate) default_calendar: Option<String>,
    /// The calendars and accounts that are shown but are not the user's own time, each named as in
    /// a tool's `calendars` argument. They count as busy time only for a call that names them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) not_busy: Vec<String>,
    /// The hours to which free slots keep, for a call that gives no hours or weekdays of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) working_hours: Option<WorkingHours>,
    /// Whether a question to the user may quote calendar text.
    pub(crate) shows_titles: bool,
    /// Whether the tools beyond the usual 22 exist.
    pub(crate) extra_tools: bool,
    /// Whether only the tools that read exist.
    pub(crate) read_only: bool,
    /// The names and prefixes of the only tools that exist, or none for all tools.
    /// `Server::new` checks them against the catalog, and those of `deny_tools` too.
    pub(crate) allow_tools: Vec<String>,
    pub(crate) deny_tools: Vec<String>,
    /// Whether the user is asked in the host's dialog, and not through a confirmation token.
    pub(crate) elicitation: bool,
    /// Whether the driver has a directory in which to keep what each write replaces.
    pub(crate) history: bool,
    /// Whether the driver has a directory in which to keep the cache between runs.
    pub(crate) caches_on_disk: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) caller: Caller,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reader: Reader,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) undo_scope: UndoScope,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) transfer: Option<Transfer>,
    /// Whether results may name other people's calendars that an allow-list leaves out. The owner
    /// needs them to write the list, and a model must not learn of them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reveals_unlisted_calendars: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) naming: Naming,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            unnamed: AccountConfig::default(),
            named: Vec::new(),
            timezone: "UTC".to_owned(),
            is_timezone_a_fallback: false,
            max_events: DEFAULT_PAGE_SIZE,
            max_result_chars: None,
            prefers_agenda: false,
            default_calendar: None,
            not_busy: Vec::new(),
            working_hours: None,
            shows_titles: false,
            extra_tools: false,
            read_only: false,
            allow_tools: Vec::new(),
            deny_tools: Vec::new(),
            elicitation: true,
            history: false,
            caches_on_disk: false,
            caller: Caller::Host,
            reader: Reader::Model,
            undo_scope: UndoScope::Session,
            transfer: None,
            reveals_unlisted_calendars: false,
            naming: Naming::default(),
        }
    }
}

impl Config {
    /// Reads the settings through `lookup`, which gives the value of a variable such as
    /// `CALDAV_URL`.
    ///
    /// Of a password, a token or a link it keeps only that there is one. Without a URL or credentials it
    /// succeeds, and each tool call then answers with set-up help. It does not look at the machine,
    /// so without `CALDAV_TIMEZONE` the zone is UTC.
    ///
    /// # Errors
    ///
    /// It fails with the first setting that cannot be used.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let values = Values::from_variables(lookup);
        Self::from_values(&values)?.with_listed_feeds(&values)
    }

    /// Adds an account with a name, like an `[accounts.NAME]` section of the settings file.
    ///
    /// `lookup` gives that account's own variables, such as `CALDAV_URL`, `CALDAV_USERNAME`,
    /// `CALDAV_PASSWORD` and `CALDAV_CALENDARS`. The ids of its calendars begin with `NAME:`, and
    /// each [`Request`](crate::Request) says which account's credentials the driver must add.
    ///
    /// ```
    /// use caldav_mcp::{AccountId, Config};
    ///
    /// let config = Config::from_variables(|_| None)?.with_account("work", |name| match name {
    ///     "CALDAV_URL" => Some("https://dav.example.com/".to_owned()),
    ///     "CALDAV_TOKEN" => Some("a token".to_owned()),
    ///     _ => None,
    /// })?;
    /// let work = AccountId::named("work");
    /// assert!(config.may_send_credentials_of(&work, "https://dav.example.com/calendars/"));
    /// assert!(!config.may_send_credentials_of(&work, "https://example.org/"));
    /// # Ok::<(), caldav_mcp::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails if the name is taken or is not 1 to 32 of `a-z`, `0-9` and `-`, if there are 16
    /// accounts already, or with the first of the account's settings that cannot be used.
    pub fn with_account(
        self,
        name: &str,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        self.with_account_values(name, &Values::from_variables(lookup))
    }

    /// Has the engine keep its cache through [`Output::Cache`](crate::Output::Cache).
    #[must_use]
    pub fn with_cache_on_disk(self) -> Self {
        Self {
            caches_on_disk: true,
            ..self
        }
    }

    /// Whether a driver may add the credentials of `CALDAV_URL` to a request for this URL.
    /// It should ask before each request.
    pub fn may_send_credentials_to(&self, url: &str) -> bool {
        self.may_send_credentials_of(&AccountId::UNNAMED, url)
    }

    /// Whether a driver may add that account's credentials to a request for this URL.
    /// It should ask before each request.
    pub fn may_send_credentials_of(&self, account: &AccountId, url: &str) -> bool {
        let account = self.accounts().find(|known| known.id == *account);
        match (
            account.and_then(|known| known.url.as_ref()),
            Url::parse(url),
        ) {
            (Some(own), Ok(url)) => may_receive_credentials(own, &url),
            _ => false,
        }
    }

    /// Checks the values of the top level, which include those of the account without a name.
    pub(crate) fn from_values(values: &Values) -> Result<Self, ConfigError> {
        let max_events = values.number(
            Setting::MaxEvents,
            1..=500,
            "must be a whole number from 1 to 500. Unset it for the default, 100.",
        );
        let max_result_chars = values.number(
            Setting::MaxResultChars,
            4_000..,
            "must be a whole number, 4000 or more. Unset it to go by the host.",
        );
        Ok(Self {
            unnamed: AccountConfig::from_values(AccountId::UNNAMED, values)?,
            timezone: timezone(values)?.unwrap_or("UTC").to_owned(),
            max_events: max_events?.unwrap_or(DEFAULT_PAGE_SIZE),
            max_result_chars: max_result_chars?,
            prefers_agenda: prefers_agenda(values)?,
            default_calendar: default_calendar(values)?,
            not_busy: not_busy::entries(values)?,
            working_hours: working_hours(values)?,
            extra_tools: values.has_opted_into(Setting::ExtraTools),
            shows_titles: values.has_opted_into(Setting::ShowTitles),
            read_only: values.switch(Setting::ReadOnly)?.unwrap_or(false),
            allow_tools: tool_filter(Setting::AllowTools, values)?,
            deny_tools: tool_filter(Setting::DenyTools, values)?,
            elicitation: values.switch(Setting::Elicitation)?.unwrap_or(true),
            history: values.is_set(Setting::HistoryDir),
            naming: values.naming(),
            ..Self::default()
        })
    }

    /// Checks the values of one named account, and adds it.
    pub(crate) fn with_account_values(
        mut self,
        name: &str,
        values: &Values,
    ) -> Result<Self, ConfigError> {
        let id = AccountId::named(name);
        if !is_account_name(name) {
            let fault = format!("{ACCOUNT_NAME_RULE} Write it like [accounts.work].");
            return Err(ConfigError::general(fault));
        }
        if self.named.iter().any(|other| other.id == id) {
            let fault = format!("There are two accounts named {name}. Rename one.");
            return Err(ConfigError::general(fault));
        }
        self.named.push(AccountConfig::from_values(id, values)?);
        if self.accounts().count() > MAX_ACCOUNTS {
            let fault =
                format!("There are more than the limit of {MAX_ACCOUNTS} accounts. Remove some.");
            return Err(ConfigError::general(fault));
        }
        Ok(self)
    }

    /// Adds an account for each feed in the list of the top level.
    pub(crate) fn with_listed_feeds(mut self, top_level: &Values) -> Result<Self, ConfigError> {
        for (name, values) in listed_feeds(top_level)? {
            feed_list::refuse_half_an_account(top_level)?;
            self = self.with_account_values(&name, &values)?;
            if let Some(added) = self.named.last_mut() {
                added.feed = Some(Setting::Feeds);
            }
        }
        Ok(self)
    }

    /// Checks what can be known only once all accounts have been added.
    pub(crate) fn check_references_to_accounts(&self) -> Result<(), ConfigError> {
        let names: Vec<_> = self.named.iter().filter_map(|one| one.id.name()).collect();
        not_busy::check_prefixes(&self.not_busy, &names)
    }

    /// The accounts that the engine uses. There is always at least one: if none is set up, it is
    /// the account without a name, which answers each call with set-up help.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = &AccountConfig> {
        let uses_unnamed = self.unnamed.url.is_some() || self.named.is_empty();
        let unnamed = uses_unnamed.then_some(&self.unnamed);
        unnamed.into_iter().chain(&self.named)
    }

    pub(crate) fn has_several_accounts(&self) -> bool {
        self.accounts().count() > 1
    }

    /// How this user writes a setting. `account` is the one that a message is about, if known.
    pub(crate) fn name_of(&self, setting: Setting, account: Option<&AccountId>) -> SettingName {
        let owner = match setting.scope() {
            Scope::Account if account.is_none() && !self.has_several_accounts() => {
                self.accounts().next().map(|only| &only.id)
            }
            Scope::Account => account,
            // Once it is on for all accounts, the account's own value does not matter.
            Scope::Both if !self.read_only => account,
            Scope::Both | Scope::Global => None,
        };
        if self.naming.channel == Channel::Login {
            return self.naming.name_of(setting);
        }
        let known = self.accounts().find(|known| Some(&known.id) == owner);
        let secret_file = known.and_then(|known| known.secret_file);
        let setting = secret_file
            .filter(|file| file.alternative() == Some(setting))
            .unwrap_or(setting);
        let link_source = known.and_then(|known| known.feed);
        let setting = link_source
            .filter(|_| setting == Setting::Feed)
            .unwrap_or(setting);
        let is_shared =
            setting == Setting::Feeds || feed_list::SHARED_WITH_THE_LIST.contains(&setting);
        if link_source == Some(Setting::Feeds) && is_shared {
            return self.naming.name_of(setting);
        }
        match owner.and_then(AccountId::name) {
            Some(name) => SettingName::AccountKey(name.to_owned(), setting),
            None => self.naming.name_of(setting),
        }
    }

    /// The finished text of a message, with each setting named as this user writes it.
    pub(crate) fn render(&self, message: &Message) -> String {
        message.render(|setting, account| self.name_of(setting, account))
    }
}

/// The IANA name of the zone that the settings name, if they name one.
pub(crate) fn timezone(values: &Values) -> Result<Option<&'static str>, ConfigError> {
    match values.text(Setting::Timezone).map(Zone::named) {
        None => Ok(None),
        Some(Some(zone)) => Ok(Some(zone.name())),
        Some(None) => Err(unknown_timezone()),
    }
}

/// The error for a `timezone` that is not in the database.
pub(crate) fn unknown_timezone() -> ConfigError {
    ConfigError::about(
        Setting::Timezone,
        "is not a known time zone. Use a name such as Europe/Berlin or America/Chicago.",
    )
}

fn tool_filter(setting: Setting, values: &Values) -> Result<Vec<String>, ConfigError> {
    if values.is_set(setting) {
        values.names(setting)
    } else {
        Ok(Vec::new())
    }
}

fn prefers_agenda(values: &Values) -> Result<bool, ConfigError> {
    let view = values.text(Setting::View).map(str::to_ascii_lowercase);
    match view.as_deref() {
        Some("agenda") => Ok(true),
        Some("full") | None => Ok(false),
        Some(_) => Err(ConfigError::about(Setting::View, "must be full or agenda.")),
    }
}

fn default_calendar(values: &Values) -> Result<Option<String>, ConfigError> {
    let Some(calendar) = values.text(Setting::DefaultCalendar) else {
        return Ok(None);
    };
    refuse_credentials_in(Setting::DefaultCalendar, calendar)?;
    Ok(Some(calendar.to_owned()))
}

fn working_hours(values: &Values) -> Result<Option<WorkingHours>, ConfigError> {
    if !values.is_set(Setting::WorkingHours) {
        return Ok(None);
    }
    match WorkingHours::parse(&values.items(Setting::WorkingHours).join(", ")) {
        Some(hours) => Ok(Some(hours)),
        None => Err(ConfigError::about(
            Setting::WorkingHours,
            "cannot be understood. Write it like Mon-Fri 09:00-17:00, or like \
             Mon-Thu 09:00-17:00, Fri 09:00-13:00.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Config, ConfigError> {
        Config::from_variables(|name| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| (*value).into())
        })
    }

    #[test]
    fn unset_and_blank_variables_give_the_defaults() {
        assert_eq!(read(&[]), Ok(Config::default()));
        let blank = Config::from_variables(|name| (name != "CALDAV_CALENDARS").then(String::new));
        assert_eq!(blank, Ok(Config::default()));
    }

    #[test]
    fn values_are_normalised() {
        let config = read(&[
            ("CALDAV_URL", " https://DAV.example.test/dav/ \n"),
            ("CALDAV_TOKEN_FILE", "token.txt"),
            ("CALDAV_CALENDARS", " work, /cal/home/ ,"),
            ("CALDAV_TIMEZONE", "europe/berlin"),
            ("CALDAV_USER_EMAIL", "MAILTO:Ada@Example.test"),
            ("CALDAV_MAX_EVENTS", "500"),
            ("CALDAV_READ_ONLY", "Yes"),
            ("CALDAV_ALLOW_TOOLS", "essential, list_*"),
            ("CALDAV_DENY_TOOLS", "get_event"),
            ("ELICITATION", "false"),
            ("CALDAV_HISTORY_DIR", "history"),
        ]);
        let expected = Config {
            unnamed: AccountConfig {
                url: Some("https://dav.example.test/dav/".parse().unwrap()),
                login: Login::Token,
                secret_file: Some(Setting::TokenFile),
                calendars: vec!["work".into(), "/cal/home/".into()],
                user_email: Some("ada@example.test".into()),
                ..AccountConfig::default()
            },
            timezone: "Europe/Berlin".into(),
            max_events: 500,
            read_only: true,
            allow_tools: vec!["essential".into(), "list_*".into()],
            deny_tools: vec!["get_event".into()],
            elicitation: false,
            history: true,
            ..Config::default()
        };
        assert_eq!(config, Ok(expected));
    }

    #[test]
    fn several_addresses_are_taken_as_people_type_them() {
        for list in [
            "ada@example.test,o'reed@example.test",
            "Ada@example.test; mailto:o'reed@example.test;",
            "ada@example.test o'reed@example.test",
            "ada@example.test,\n o'reed@example.test",
            r#"Ada <ada@example.test>, "Reed, Ada" <o'reed@example.test>"#,
            r#"["ada@example.test", "o'reed@example.test"]"#,
        ] {
            let account = read(&[("CALDAV_USER_EMAIL", list)]).unwrap().unnamed;
            assert_eq!(
                account.user_emails().collect::<Vec<_>>(),
                ["ada@example.test", "o'reed@example.test"],
                "{list}"
            );
        }
    }

    #[test]
    fn a_password_login_needs_both_halves() {
        let login = |name, password| {
            read(&[("CALDAV_USERNAME", name), ("CALDAV_PASSWORD", password)])
                .unwrap()
                .unnamed
                .login
        };
        assert_eq!(
            [login("ada", " "), login("ada", ""), login("", "x")],
            [Login::Password, Login::Missing, Login::Missing]
        );
    }

    #[test]
    fn plaintext_needs_loopback_or_exactly_true() {
        let accepts =
            |url, allow| read(&[("CALDAV_URL", url), ("CALDAV_ALLOW_PLAINTEXT", allow)]).is_ok();
        assert!(accepts("http://localhost:5232", "") && accepts("http://[::1]/", ""));
        assert!(accepts("http://nas.example.test/", "true"));
        assert!(
            !accepts("http://nas.example.test/", "TRUE")
                && !accepts("http://localhost.example.test/", "1")
        );
    }

    #[test]
    fn safeguards_take_the_usual_words_for_yes_and_no() {
        for (words, is_on) in [
            (["TRUE", "1", " yes", "On"], true),
            (["False", "0", "no", "off"], false),
        ] {
            for word in words {
                let config = read(&[("CALDAV_READ_ONLY", word), ("ELICITATION", word)]).unwrap();
                assert_eq!(
                    (config.read_only, config.elicitation),
                    (is_on, is_on),
                    "{word}"
                );
            }
        }
    }

    #[test]
    fn advice_names_a_setting_as_the_user_writes_it() {
        let work = AccountId::named("work");
        let environment =
            Values::from_variables(|name| (name == "CALDAV_VIEW").then(|| "full".into()));
        let of_file = Config::from_values(&environment.or(&Values::new(Channel::File)))
            .and_then(|config| config.with_account("work", |_| None))
            .unwrap();
        let of_variables = Config::from_values(&environment).unwrap();
        for (config, setting, account, name) in [
            (&of_variables, Setting::Url, None, "CALDAV_URL"),
            (&of_variables, Setting::Timezone, None, "CALDAV_TIMEZONE"),
            (&of_file, Setting::View, Some(&work), "CALDAV_VIEW"),
            (
                &of_file,
                Setting::Timezone,
                Some(&work),
                "`timezone` in the settings file",
            ),
            (&of_file, Setting::Url, Some(&work), "accounts.work.url"),
            (
                &of_file,
                Setting::UserEmail,
                None,
                "accounts.work.user_email",
            ),
            (
                &of_file,
                Setting::ReadOnly,
                Some(&work),
                "accounts.work.read_only",
            ),
            (
                &of_file,
                Setting::ReadOnly,
                None,
                "`read_only` in the settings file",
            ),
        ] {
            assert_eq!(config.name_of(setting, account).to_string(), name);
        }
    }

    #[test]
    fn a_fatal_setting_is_one_line_that_names_its_variables_and_never_the_value() {
        let cases: &[&[(&str, &str)]] = &[
            &[("CALDAV_URL", "hunter2")],
            &[("CALDAV_URL", "ftp://example.test/hunter2")],
            &[("CALDAV_URL", "https://ada:hunter2@example.test/")],
            &[("CALDAV_URL", "https://example.test/?hunter2")],
            &[("CALDAV_URL", "https://example.test/#hunter2")],
            &[("CALDAV_URL", "http://example.test/hunter2")],
            &[("CALDAV_TOKEN", "hunter2"), ("CALDAV_USERNAME", "ada")],
            &[("CALDAV_TOKEN_FILE", "a"), ("CALDAV_PASSWORD", "hunter2")],
            &[("CALDAV_TOKEN", "hunter2"), ("CALDAV_TOKEN_FILE", "a")],
            &[
                ("CALDAV_PASSWORD", "hunter2"),
                ("CALDAV_PASSWORD_FILE", "a"),
            ],
            &[("CALDAV_CALENDARS", "")],
            &[("CALDAV_CALENDARS", " , ")],
            &[("CALDAV_CALENDARS", "https://ada:hunter2@example.test/work/")],
            &[("CALDAV_TIMEZONE", "hunter2")],
            &[("CALDAV_USER_EMAIL", "hunter2")],
            &[("CALDAV_USER_EMAIL", "ada@example.test, hunter2")],
            &[("CALDAV_USER_EMAIL", "ada@example.test/hunter2@example.test")],
            &[("CALDAV_USER_EMAIL", "Ada <ada@example.test>, Ada <hunter2>")],
            &[("CALDAV_USER_EMAIL", ",")],
            &[("CALDAV_MAX_EVENTS", "0")],
            &[("CALDAV_MAX_EVENTS", "501")],
            &[("CALDAV_MAX_EVENTS", "1.5")],
            &[("CALDAV_MAX_RESULT_CHARS", "3999")],
            &[("CALDAV_VIEW", "hunter2")],
            &[(
                "CALDAV_DEFAULT_CALENDAR",
                "https://ada:hunter2@example.test/work/",
            )],
            &[("CALDAV_WORKING_HOURS", "hunter2")],
            &[("CALDAV_NOT_BUSY", ",")],
            &[("CALDAV_NOT_BUSY", "hunter2,,home")],
            &[("CALDAV_NOT_BUSY", "hunter2:")],
            &[("CALDAV_NOT_BUSY", "https://ada:hunter2@example.test/work/")],
            &[("CALDAV_READ_ONLY", "hunter2")],
            &[("CALDAV_ALLOW_TOOLS", ",")],
            &[("ELICITATION", "hunter2")],
        ];
        for variables in cases {
            let message = read(variables).unwrap_err().to_string();
            assert!(
                variables.iter().all(|(name, _)| message.contains(name)),
                "{message}"
            );
            assert!(
                !message.contains("hunter2") && !message.contains('\n'),
                "{message}"
            );
        }
    }

    #[test]
    fn credentials_may_go_only_to_the_configured_origin() {
        let config = read(&[
            ("CALDAV_URL", "https://dav.example.test/dav/"),
            ("CALDAV_TOKEN", "a"),
        ])
        .unwrap();
        assert!(config.may_send_credentials_to("https://DAV.example.test:443/other"));
        for url in [
            "http://dav.example.test/",
            "https://dav.example.test:8443/",
            "https://example.test/",
            "/dav/",
        ] {
            assert!(!config.may_send_credentials_to(url), "{url}");
        }
    }
}
