//! Reads the environment and the settings file into [`Settings`]: the engine's [`Config`], and
//! beside it the secrets and paths that only a driver may know.

mod environment;
mod file;
mod logins;
mod machine_zone;
mod secrets;
mod store;

pub(super) use environment::path_of;
pub use environment::{Environment, SECRET_VARIABLES};
pub(super) use file::SettingsFile;
pub(super) use logins::{Identity, SavedLogins};
pub(super) use machine_zone::viewer_zone;
pub(super) use secrets::{read_secret, secret_files, secret_of, source_of, warning_if_exposed};
pub(super) use store::{Edit, SettingsStore, UsualDirectories, belongs_to, list_edit};

use super::http_client::{Certificates, Endpoint, FeedClient, proxy_for};
use super::{Fatal, terminal};
use crate::config::{AccountConfig, Channel, Config, ConfigError, Values, listed_feeds};
use crate::machine::Server;
use crate::setting::{AccountId, Setting};
use secrets::{credentials, link_of};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Who answers the engine's HTTP requests.
#[derive(Clone)]
pub(super) enum Remote {
    /// Each account's server does. An account that is not set up has no endpoint.
    Endpoints(BTreeMap<AccountId, Endpoint>),
    /// The simulated server of `--demo` does, in memory.
    Demo,
}

/// All that a command needs to start the engine and to do its requests.
#[derive(Clone)]
pub struct Settings {
    pub(super) config: Config,
    pub(super) remote: Remote,
    /// What fetches each account that is a feed.
    pub(super) feeds: BTreeMap<AccountId, FeedClient>,
    pub(super) trace_directory: Option<PathBuf>,
    pub(super) history_directory: Option<PathBuf>,
    pub(super) cache_directory: Option<PathBuf>,
    /// The values that hold for all accounts. `serve --http` reads its own settings from them, so
    /// that a fault in those stops no other command.
    pub(super) global: Values,
    /// The settings file, if one was read.
    pub(super) file: Option<PathBuf>,
    /// The accounts of that file.
    pub(super) logins: Option<SavedLogins>,
    /// Warnings about settings that work, but probably not as the user meant.
    pub(super) warnings: BTreeSet<String>,
}

/// Checks the text of a settings file as at start-up. Neither the environment nor a file is read.
pub fn parse_settings(text: &str) -> Result<Config, Fatal> {
    let file = SettingsFile::parse(text, Path::new("config.toml"))?;
    config_of(&file.top_level, &file.accounts)
}

impl Settings {
    /// Reads the user's settings, and prints any warnings about them.
    /// Those in `ignored` count as not set.
    pub fn read(environment: &Environment, ignored: &[Setting]) -> Result<Self, Fatal> {
        let variables = environment.values()?;
        let settings = match store_in_use(environment, &variables)? {
            Some(store) => Self::with_file(environment, &variables, store, ignored)?,
            None => Self::from_values(environment, &without(variables, ignored), &[])?,
        };
        settings.print_warnings();
        Ok(settings)
    }

    /// Reads the variables that do not describe an account, and uses the demo's accounts.
    pub fn for_the_demo(environment: &Environment, ignored: &[Setting]) -> Result<Self, Fatal> {
        let (values, named) = (
            without(environment.values_for_the_demo()?, ignored),
            [environment::second_account_of_the_demo()],
        );
        let mut settings = Self::from_values(environment, &values, &named)?;
        settings.remote = Remote::Demo;
        settings.print_warnings();
        Ok(settings)
    }

    /// Reads only what `grants` needs, so that no fault in an account keeps the owner from taking
    /// an assistant's access away.
    pub(super) fn for_grants(environment: &Environment, is_demo: bool) -> Result<Self, Fatal> {
        const NEEDED: [Setting; 5] = [
            Setting::GrantsDir,
            Setting::HistoryDir,
            Setting::HttpUrl,
            Setting::ReadOnly,
            Setting::Timezone,
        ];
        if is_demo {
            return Self::for_the_demo(&environment.only(&NEEDED), &[]);
        }
        let mut values = environment.only(&NEEDED).values()?;
        let url = environment.only(&[Setting::Url]).values()?;
        if let Some(store) = store_in_use(environment, &url)? {
            values = values.or(&SettingsFile::parse_only(
                &NEEDED,
                store.text(),
                &store.path,
            )?);
        }
        Self::from_values(environment, &values, &[])
    }

    fn with_file(
        environment: &Environment,
        variables: &Values,
        store: SettingsStore,
        ignored: &[Setting],
    ) -> Result<Self, Fatal> {
        let file = store.parse()?;
        let top_level = without(variables.or(&file.top_level), ignored);
        let mut settings = Self::from_values(environment, &top_level, &file.accounts)?;
        if file.holds_a_secret()
            && let Some(warning) = warning_if_exposed(&store.path)
        {
            settings.warnings.insert(warning);
        }
        settings.logins = Some(SavedLogins::new(&store.path, &file));
        settings.file = Some(store.path);
        Ok(settings)
    }

    /// The settings with which `login` tests one account of a file.
    ///
    /// The engine gets it as an account without a name, so that no advice points to a heading that
    /// may not be saved yet.
    pub(super) fn of_one_account(
        environment: &Environment,
        file: &SettingsFile,
        name: &str,
    ) -> Result<Self, Fatal> {
        let is_all_read_only = config_of(&file.top_level, &file.accounts)?.read_only;
        let account = file.account(name).cloned().unwrap_or_default();
        let mut values = values_for_a_login(environment, file)?.or(&account);
        // The filters may name tools that write, which a read-only account lacks when it is alone.
        values.remove(Setting::AllowTools);
        values.remove(Setting::DenyTools);
        // This list may name the other accounts.
        values.remove(Setting::NotBusy);
        values.remove(Setting::Feeds);
        let mut settings = Self::from_values(environment, &values, &[])?.for_a_person();
        settings.config.read_only |= is_all_read_only;
        Ok(settings)
    }

    /// The settings with which `login` tests one feed of a file.
    pub(super) fn of_one_feed(
        environment: &Environment,
        file: &SettingsFile,
        name: &str,
    ) -> Result<Self, Fatal> {
        config_of(&file.top_level, &file.accounts)?;
        let mut values = values_for_a_login(environment, file)?;
        values.remove(Setting::NotBusy);
        values.remove(Setting::Feeds);
        let account = (
            name.to_owned(),
            file.account(name).cloned().unwrap_or_default(),
        );
        Ok(Self::from_values(environment, &values, &[account])?.for_a_person())
    }

    /// Checks the values of the top level and of the named accounts, and reads their secret files.
    fn from_values(
        environment: &Environment,
        top_level: &Values,
        accounts: &[(String, Values)],
    ) -> Result<Self, Fatal> {
        let mut config = config_of(top_level, accounts)?;
        let zone = viewer_zone(environment, top_level)?;
        config.timezone = zone.unwrap_or("UTC").to_owned();
        config.is_timezone_a_fallback = zone.is_none();
        config.caches_on_disk = top_level.is_set(Setting::CacheDir);

        let global = top_level.global();
        let listed = listed_feeds(top_level).map_err(Fatal::within(top_level))?;
        let mut each_account = vec![(&mut config.unnamed, top_level.clone())];
        for (account, (_, own)) in config.named.iter_mut().zip(accounts.iter().chain(&listed)) {
            each_account.push((account, global.or(own)));
        }
        let (mut endpoints, mut warnings) = (BTreeMap::new(), BTreeSet::new());
        let mut feeds = BTreeMap::new();
        for (account, values) in each_account {
            if let Some(link) = link_of(&values).map_err(Fatal::within(&values))? {
                account.note_link(link.as_str());
                let client = FeedClient::new(link, &values).map_err(Fatal::within(&values))?;
                feeds.insert(account.id.clone(), client);
            }
            if let Some(endpoint) = endpoint(account, &values).map_err(Fatal::within(&values))? {
                endpoints.insert(account.id.clone(), endpoint);
            }
            warnings.extend(secret_files(&values).filter_map(|path| warning_if_exposed(&path)));
            warnings.extend(values.unclear_opt_ins().map(|fault| values.explain(&fault)));
        }
        Ok(Self {
            config,
            remote: Remote::Endpoints(endpoints),
            feeds,
            trace_directory: path_of(Setting::Trace, top_level),
            history_directory: path_of(Setting::HistoryDir, top_level),
            cache_directory: path_of(Setting::CacheDir, top_level),
            global,
            file: None,
            logins: None,
            warnings,
        })
    }

    fn print_warnings(&self) {
        for warning in &self.warnings {
            terminal::warn(&format!("Warning: {warning}"));
        }
    }

    /// How an account's server is reached, unless the account is not set up or is the demo's.
    pub(super) fn endpoint_of(&self, account: &AccountId) -> Option<&Endpoint> {
        match &self.remote {
            Remote::Endpoints(endpoints) => endpoints.get(account),
            Remote::Demo => None,
        }
    }

    /// Lifts the limits that are meant for the assistant. A command for a person needs its few
    /// tools whatever is kept from the assistant, and has no host that limits a result.
    pub(super) fn for_a_person(mut self) -> Self {
        self.config.max_result_chars = None;
        self.config.allow_tools.clear();
        self.config.deny_tools.clear();
        self
    }

    /// A copy that reads one account without the others, and without the cache on disk.
    pub(super) fn only(&self, account: &AccountConfig) -> Self {
        let mut settings = self.without_cache();
        settings.config.named.retain(|other| other == account);
        // The list may name the other accounts.
        settings.config.not_busy.clear();
        if !account.id.is_unnamed() {
            settings.config.unnamed = AccountConfig::default();
        }
        settings
    }

    /// A copy that neither reads nor writes the cache on disk.
    pub(super) fn without_cache(&self) -> Self {
        let mut settings = self.clone();
        settings.config.caches_on_disk = false;
        settings.cache_directory = None;
        settings
    }
}

/// The user's settings file, if they have one. With `CALDAV_URL` it is not read, so that a saved
/// password never goes to that server.
fn store_in_use(
    environment: &Environment,
    variables: &Values,
) -> Result<Option<SettingsStore>, Fatal> {
    if variables.is_set(Setting::Url) {
        Ok(None)
    } else {
        SettingsStore::open_existing(environment)
    }
}

fn without(mut values: Values, ignored: &[Setting]) -> Values {
    for &setting in ignored {
        values.remove(setting);
    }
    values
}

/// The settings for all accounts, with advice about them put in the terms of `login`.
pub(super) fn values_for_a_login(
    environment: &Environment,
    file: &SettingsFile,
) -> Result<Values, Fatal> {
    let mut values = environment.values()?.or(&file.top_level).global();
    values.channel = Channel::Login;
    Ok(values)
}

/// Checks the values of the top level and of the named accounts, without reading any file.
pub(super) fn config_of(
    top_level: &Values,
    accounts: &[(String, Values)],
) -> Result<Config, Fatal> {
    let mut config = Config::from_values(top_level).map_err(Fatal::within(top_level))?;
    if let Some((first, _)) = accounts.first() {
        refuse_settings_of_no_account(top_level, first).map_err(Fatal::within(top_level))?;
    }
    for (name, values) in accounts {
        config = config
            .with_account_values(name, values)
            .map_err(Fatal::within(values))?;
    }
    let config = config
        .with_listed_feeds(top_level)
        .map_err(Fatal::within(top_level))?;
    config
        .check_references_to_accounts()
        .map_err(Fatal::within(top_level))?;
    if !config.allow_tools.is_empty() || !config.deny_tools.is_empty() {
        // Only the engine knows the tools, and only here is the line of a fault known.
        Server::new(config.clone(), [0; 32]).map_err(Fatal::within(top_level))?;
    }
    Ok(config)
}

/// Fails if the top level has an account's setting but no URL. Ignoring an allow-list there would
/// show what it was meant to hide. `example` is the name of one of the file's accounts.
fn refuse_settings_of_no_account(top_level: &Values, example: &str) -> Result<(), ConfigError> {
    let stray = top_level
        .settings()
        .find(|setting| setting.belongs_to_an_account());
    match stray {
        Some(setting) if !top_level.is_set(Setting::Url) => Err(ConfigError::about(
            setting,
            format!(
                "belongs to no account. Remove it, and put {} under its account's heading in the \
                 settings file, such as [accounts.{example}].",
                setting.key()
            ),
        )),
        _ => Ok(()),
    }
}

/// How an account's server is reached, or `None` for an account that is not set up.
fn endpoint(account: &AccountConfig, values: &Values) -> Result<Option<Endpoint>, ConfigError> {
    let (Some(credentials), Some(url)) = (credentials(account.login, values)?, &account.url) else {
        return Ok(None);
    };
    Ok(Some(Endpoint {
        url: url.clone(),
        credentials,
        certificates: Certificates::of(values),
        proxy: proxy_for(url, values)?,
    }))
}
