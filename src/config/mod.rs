//! Variables in, [`Config`] out.
//!
//! No message repeats a value: it could be a secret that was pasted into the wrong variable.

pub(crate) mod keys;
mod policy;

pub(crate) use policy::{Caller, Reader, UndoScope};

use crate::calendar::zone::Zone;
use crate::dav::origin::{has_userinfo, is_loopback, may_receive_credentials};
use crate::message::Message;
use crate::setting::{AccountId, Setting, SettingName};
use policy::is_default;
use serde::{Deserialize, Serialize};
use url::Url;

const MAX_ACCOUNTS: usize = 16;
pub(crate) const ACCOUNT_NAME_RULE: &str = "An account's name takes 1 to 32 of a-z, 0-9 and -.";

/// The engine's settings. It holds no secret, so a trace can carry it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// The one of `CALDAV_URL`.
    #[serde(flatten)]
    pub(crate) unnamed: AccountConfig,
    #[serde(rename = "accounts", skip_serializing_if = "Vec::is_empty")]
    pub(crate) named: Vec<AccountConfig>,
    /// The viewer's zone, as the IANA database spells it.
    pub(crate) timezone: String,
    /// The zone is UTC only because neither a setting nor the machine names one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_timezone_a_fallback: bool,
    pub(crate) max_events: usize,
    pub(crate) max_result_chars: Option<usize>,
    pub(crate) prefers_agenda: bool,
    pub(crate) default_calendar: Option<String>,
    pub(crate) shows_titles: bool,
    pub(crate) extra_tools: bool,
    pub(crate) read_only: bool,
    /// Entries as typed, trimmed. `Server::new` checks them against the catalog.
    pub(crate) allow_tools: Vec<String>,
    pub(crate) deny_tools: Vec<String>,
    pub(crate) elicitation: bool,
    pub(crate) history: bool,
    pub(crate) caches_on_disk: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) caller: Caller,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reader: Reader,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) undo_scope: UndoScope,
    /// Whether results may name other people's calendars that an allow-list leaves out. The owner
    /// needs them to write the list, and a model must not learn of them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reveals_unlisted_calendars: bool,
}

/// What differs from one account to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AccountConfig {
    #[serde(rename = "name", skip_serializing_if = "AccountId::is_unnamed")]
    pub id: AccountId,
    pub url: Option<Url>,
    pub login: Login,
    /// A checksum of the user name, which keeps two users' cache files apart.
    pub user: u32,
    /// The allow-list's entries, trimmed. Empty allows every calendar.
    pub calendars: Vec<String>,
    /// The user's addresses with commas between them, in lower case and without `mailto:`.
    pub user_email: Option<String>,
    pub is_read_only: bool,
}

impl AccountConfig {
    pub fn user_emails(&self) -> impl Iterator<Item = &str> {
        self.user_email.iter().flat_map(|list| list.split(','))
    }

    fn read(
        name: Option<&str>,
        lookup: &impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        let setting = |name| filled(lookup(name));
        let allows_plaintext = lookup("CALDAV_ALLOW_PLAINTEXT").as_deref() == Some("true");
        Ok(Self {
            id: name.into(),
            url: setting("CALDAV_URL")
                .map(|text| server_url(&text, allows_plaintext))
                .transpose()?,
            login: login(|name| lookup(name).is_some_and(|value| !value.is_empty()))?,
            user: crc32fast::hash(lookup("CALDAV_USERNAME").unwrap_or_default().as_bytes()),
            calendars: lookup("CALDAV_CALENDARS")
                .map_or(Ok(Vec::new()), |list| allow_list(&list))?,
            user_email: setting("CALDAV_USER_EMAIL")
                .map(|text| user_email(&text))
                .transpose()?,
            // Without a name the setting takes the tools away instead.
            is_read_only: setting("CALDAV_READ_ONLY")
                .filter(|_| name.is_some())
                .map_or(Ok(false), |text| read_only(&text))?,
        })
    }
}

/// Which kind of credentials the driver holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Login {
    #[default]
    Missing,
    Password,
    Token,
}

/// A setting that prevents start-up. The message is one line that names the variable and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl Default for Config {
    fn default() -> Self {
        Self {
            unnamed: AccountConfig::default(),
            named: Vec::new(),
            timezone: "UTC".to_owned(),
            is_timezone_a_fallback: false,
            max_events: 100,
            max_result_chars: None,
            prefers_agenda: false,
            default_calendar: None,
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
            reveals_unlisted_calendars: false,
        }
    }
}

impl Config {
    /// Whether a driver may add the credentials of `CALDAV_URL` to a request for this URL. It should ask before each one.
    pub fn may_send_credentials_to(&self, url: &str) -> bool {
        let own = self.unnamed.url.as_ref();
        own.zip(Url::parse(url).ok())
            .is_some_and(|(own, url)| may_receive_credentials(own, &url))
    }

    /// Adds a named account. `lookup` gives its own `CALDAV_URL`, login, allow-list and switches.
    #[doc(hidden)]
    pub fn with_account(
        mut self,
        name: &str,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        if !is_account_name(name) {
            return fatal(format!(
                "{ACCOUNT_NAME_RULE} Write it like [accounts.work]."
            ));
        } else if self.named.iter().any(|other| other.id.name() == Some(name)) {
            return fatal(format!("There are two accounts named {name}. Rename one."));
        }
        self.named.push(AccountConfig::read(Some(name), &lookup)?);
        if self.accounts().count() > MAX_ACCOUNTS {
            return fatal(format!(
                "There are more than the limit of {MAX_ACCOUNTS} accounts. Remove some."
            ));
        }
        Ok(self)
    }

    /// Has the engine keep its cache through [`Output::Cache`](crate::Output::Cache).
    #[doc(hidden)]
    #[must_use]
    pub fn with_cache_on_disk(self) -> Self {
        Self {
            caches_on_disk: true,
            ..self
        }
    }

    /// Never none: one that is not set up says so when it is used.
    pub(crate) fn accounts(&self) -> impl Iterator<Item = &AccountConfig> {
        let unnamed =
            Some(&self.unnamed).filter(|unnamed| unnamed.url.is_some() || self.named.is_empty());
        unnamed.into_iter().chain(&self.named)
    }

    pub(crate) fn has_several_accounts(&self) -> bool {
        self.accounts().count() > 1
    }

    /// How this user writes a setting. `account` is the one that a message is about, if known.
    pub(crate) fn name_of(&self, setting: Setting, account: Option<&AccountId>) -> SettingName {
        let only = self
            .accounts()
            .next()
            .filter(|_| !self.has_several_accounts());
        match account.or(only.map(|only| &only.id)) {
            Some(account) if setting.belongs_to_an_account() => {
                SettingName::in_account(account, setting)
            }
            None if setting.belongs_to_an_account() => SettingName::Key(setting),
            _ => SettingName::Variable(setting),
        }
    }

    /// The text of a message, with its settings named as this user writes them.
    pub(crate) fn render(&self, message: &Message) -> String {
        message.render(|setting, account| self.name_of(setting, account))
    }

    /// Reads the settings through `lookup`, which gives the value of a variable such as `CALDAV_URL`.
    ///
    /// Of a password or a token it keeps only that there is one. Without a URL or credentials it succeeds,
    /// and each tool call then answers with set-up help. It does not look at the machine, so without
    /// `CALDAV_TIMEZONE` the zone is UTC.
    ///
    /// # Errors
    ///
    /// The first setting that cannot be used.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Result<Self, ConfigError> {
        let setting = |name| filled(lookup(name));
        let is_on = |name| lookup(name).as_deref() == Some("true");
        let tools = |name| setting(name).map_or(Ok(Vec::new()), |list| entries(name, &list));
        let default = Self::default();
        Ok(Self {
            unnamed: AccountConfig::read(None, &lookup)?,
            named: Vec::new(),
            timezone: setting("CALDAV_TIMEZONE").map_or(Ok(default.timezone), |name| {
                timezone(&name).map(String::from)
            })?,
            is_timezone_a_fallback: false,
            max_events: setting("CALDAV_MAX_EVENTS")
                .map_or(Ok(default.max_events), |text| max_events(&text))?,
            max_result_chars: setting("CALDAV_MAX_RESULT_CHARS")
                .map(|text| max_result_chars(&text))
                .transpose()?,
            prefers_agenda: setting("CALDAV_VIEW")
                .map_or(Ok(false), |text| prefers_agenda(&text))?,
            default_calendar: setting("CALDAV_DEFAULT_CALENDAR")
                .map(default_calendar)
                .transpose()?,
            extra_tools: is_on("CALDAV_EXTRA_TOOLS"),
            shows_titles: is_on("CALDAV_SHOW_TITLES"),
            read_only: setting("CALDAV_READ_ONLY")
                .map_or(Ok(default.read_only), |text| read_only(&text))?,
            allow_tools: tools("CALDAV_ALLOW_TOOLS")?,
            deny_tools: tools("CALDAV_DENY_TOOLS")?,
            elicitation: setting("ELICITATION")
                .map_or(Ok(default.elicitation), |text| elicitation(&text))?,
            history: setting("CALDAV_HISTORY_DIR").is_some(),
            caches_on_disk: false,
            caller: Caller::Host,
            reader: Reader::Model,
            undo_scope: UndoScope::Session,
            reveals_unlisted_calendars: false,
        })
    }
}

pub(crate) fn is_account_name(name: &str) -> bool {
    (1..=32).contains(&name.len())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn filled(value: Option<String>) -> Option<String> {
    value
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

fn fatal<T>(message: impl Into<String>) -> Result<T, ConfigError> {
    Err(ConfigError(message.into()))
}

pub(crate) fn server_url(text: &str, allows_plaintext: bool) -> Result<Url, ConfigError> {
    let url = match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        _ => {
            return fatal(
                "CALDAV_URL is not an http(s) URL. Write it like https://dav.example.com/.",
            );
        }
    };
    if has_userinfo(&url) {
        fatal(
            "CALDAV_URL holds a user name or password. Move them to CALDAV_USERNAME and CALDAV_PASSWORD.",
        )
    } else if url.query().is_some() || url.fragment().is_some() {
        fatal("CALDAV_URL has a query or a fragment. Remove the ? or # and all that follows it.")
    } else if url.scheme() == "http" && !is_loopback(&url) && !allows_plaintext {
        fatal(
            "CALDAV_URL uses http://, which would send the password unencrypted. \
             Use https://, or set CALDAV_ALLOW_PLAINTEXT=true on a network that you trust.",
        )
    } else {
        Ok(url)
    }
}

fn login(is_set: impl Fn(&str) -> bool) -> Result<Login, ConfigError> {
    let source = |plain: &'static str, file: &'static str| match (is_set(plain), is_set(file)) {
        (true, true) => fatal(format!(
            "{plain} and {file} are both set. Keep one of them."
        )),
        (true, false) => Ok(Some(plain)),
        (false, in_file) => Ok(in_file.then_some(file)),
    };
    let username = is_set("CALDAV_USERNAME").then_some("CALDAV_USERNAME");
    let password = source("CALDAV_PASSWORD", "CALDAV_PASSWORD_FILE")?;
    match (
        source("CALDAV_TOKEN", "CALDAV_TOKEN_FILE")?,
        password.or(username),
    ) {
        (Some(token), Some(other)) => fatal(format!(
            "{token} and {other} are both set. Keep either the token, or the user name and password."
        )),
        (Some(_), None) => Ok(Login::Token),
        (None, _) if username.is_some() && password.is_some() => Ok(Login::Password),
        (None, _) => Ok(Login::Missing),
    }
}

/// A list that names nothing is refused, because reading it as "no limit" would grant the most.
fn entries(variable: &str, list: &str) -> Result<Vec<String>, ConfigError> {
    let entries: Vec<_> = list
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
        .map(String::from)
        .collect();
    if entries.is_empty() {
        return fatal(format!(
            "{variable} is set but names nothing. List names with commas between them, or unset it."
        ));
    }
    Ok(entries)
}

fn allow_list(list: &str) -> Result<Vec<String>, ConfigError> {
    let entries = entries("CALDAV_CALENDARS", list)?;
    if entries
        .iter()
        .any(|entry| Url::parse(entry).is_ok_and(|url| has_userinfo(&url)))
    {
        return fatal(
            "CALDAV_CALENDARS holds a URL with a user name or password. Give only the calendar's path.",
        );
    }
    Ok(entries)
}

pub(crate) fn timezone(name: &str) -> Result<&'static str, ConfigError> {
    match Zone::named(name) {
        Some(zone) => Ok(zone.name()),
        None => fatal(
            "CALDAV_TIMEZONE is not a known time zone. Use a name such as Europe/Berlin or America/Chicago.",
        ),
    }
}

/// Takes a list with commas, semicolons or spaces, also one copied from a mail program: `Ada <ada@example.com>`.
fn user_email(text: &str) -> Result<String, ConfigError> {
    let lower = text.to_lowercase().replace('<', " <");
    let words = lower.split(|letter: char| letter.is_whitespace() || matches!(letter, ',' | ';'));
    let is_part_of_a_name = |word: &str| lower.contains('<') && !word.contains(['@', '<']);
    let addresses: Vec<_> = words
        .filter(|word| !is_part_of_a_name(word))
        .map(|word| {
            word.trim_matches(['<', '>', '[', ']', '"', '\''])
                .trim_start_matches("mailto:")
        })
        .filter(|word| !word.is_empty())
        .collect();
    let is_address = |word: &&str| {
        word.split_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty() && !host.contains('@'))
    };
    if addresses.is_empty() || !addresses.iter().all(is_address) {
        return fatal(
            "CALDAV_USER_EMAIL holds something that is not an e-mail address. \
             Write it like ada@example.com, with commas between several, or unset it.",
        );
    }
    Ok(addresses.join(","))
}

fn max_events(text: &str) -> Result<usize, ConfigError> {
    match text.parse() {
        Ok(count @ 1..=500) => Ok(count),
        _ => fatal(
            "CALDAV_MAX_EVENTS must be a whole number from 1 to 500. Unset it for the default, 100.",
        ),
    }
}

fn max_result_chars(text: &str) -> Result<usize, ConfigError> {
    match text.parse() {
        Ok(count @ 4_000..) => Ok(count),
        _ => fatal(
            "CALDAV_MAX_RESULT_CHARS must be a whole number, 4000 or more. Unset it to go by the host.",
        ),
    }
}

fn prefers_agenda(text: &str) -> Result<bool, ConfigError> {
    match text.to_ascii_lowercase().as_str() {
        "agenda" => Ok(true),
        "full" => Ok(false),
        _ => fatal("CALDAV_VIEW must be full or agenda."),
    }
}

fn default_calendar(text: String) -> Result<String, ConfigError> {
    if Url::parse(&text).is_ok_and(|url| has_userinfo(&url)) {
        return fatal(
            "CALDAV_DEFAULT_CALENDAR holds a URL with a user name or password. Give only the calendar's path.",
        );
    }
    Ok(text)
}

fn read_only(text: &str) -> Result<bool, ConfigError> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => fatal("CALDAV_READ_ONLY must be true or false (or 1 or 0, yes or no, on or off)."),
    }
}

fn elicitation(text: &str) -> Result<bool, ConfigError> {
    text.to_ascii_lowercase()
        .parse()
        .or_else(|_| fatal("ELICITATION must be true or false."))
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
            &[("CALDAV_READ_ONLY", "hunter2")],
            &[("CALDAV_ALLOW_TOOLS", ",")],
            &[("ELICITATION", "0")],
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
