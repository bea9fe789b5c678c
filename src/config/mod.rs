//! The user's settings, and the [`Config`] that the engine works with once they are checked.

mod account;
mod error;
mod feed;
mod feed_list;
mod naming;
mod not_busy;
mod policy;
mod reading;
mod values;
mod working_hours;
mod zone;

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
pub(crate) use zone::{timezone, unknown_timezone};

use crate::calendar::zone::Zone;
use crate::dav::origin::may_receive_credentials;
use crate::message::Message;
use crate::setting::{AccountId, Scope, Setting, SettingName};
use naming::Naming;
use policy::is_default;
use serde::{Deserialize, Serialize};
use url::Url;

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

    /// The user's own time zone. `Server::new` refuses a name that is not in the database.
    pub(crate) fn viewer(&self) -> Zone {
        Zone::named(&self.timezone).unwrap_or(Zone::Utc)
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

#[cfg(test)]
mod tests {
    use super::*;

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
    fn credentials_may_go_only_to_the_configured_origin() {
        let config = Config::from_variables(|name| match name {
            "CALDAV_URL" => Some("https://dav.example.test/dav/".into()),
            "CALDAV_TOKEN" => Some("a".into()),
            _ => None,
        })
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
