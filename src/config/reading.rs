//! Checks the values of the settings, and makes a [`Config`] of them.

use super::account::{ACCOUNT_NAME_RULE, AccountConfig, is_account_name, refuse_credentials_in};
use super::feed_list::{listed_feeds, refuse_half_an_account};
use super::zone::timezone;
use super::{Config, ConfigError, DEFAULT_PAGE_SIZE, Values, WorkingHours, not_busy};
use crate::setting::{AccountId, Setting};

const MAX_ACCOUNTS: usize = 16;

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
            refuse_half_an_account(top_level)?;
            self = self.with_account_values(&name, &values)?;
            if let Some(added) = self.named.last_mut() {
                added.feed = Some(Setting::Feeds);
            }
        }
        Ok(self)
    }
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
    use crate::config::Login;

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
}
