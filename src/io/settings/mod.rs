//! The environment and the settings file: the engine's [`Config`], and beside it what only a driver may know.

mod file;
mod logins;
mod machine_zone;
mod store;
mod variables;

pub(super) use file::SettingsFile;
pub(super) use logins::{SavedLogins, login_of};
pub(super) use machine_zone::viewer_zone;
pub(super) use store::SettingsStore;
pub(super) use variables::read_secret;
pub use variables::{SECRET_VARIABLES, Variables};

use super::http_client::Endpoint;
use super::{Fatal, files, terminal};
use crate::config::{AccountConfig, Config, keys};
use crate::machine::Server;
use crate::setting::AccountId;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Who answers the engine's HTTP requests.
pub(super) enum Remote {
    /// By the account's name. One that is not set up has none.
    Endpoints(BTreeMap<AccountId, Endpoint>),
    Demo,
}

pub struct Settings {
    pub(super) config: Config,
    pub(super) remote: Remote,
    pub(super) trace_directory: Option<PathBuf>,
    pub(super) history_directory: Option<PathBuf>,
    pub(super) cache_directory: Option<PathBuf>,
    /// An error counts only when HTTP is served.
    pub(super) http_token: Result<Option<String>, Fatal>,
    pub(super) http_hosts: Option<String>,
    /// The settings file, if one was read.
    pub(super) file: Option<PathBuf>,
    pub(super) logins: Option<SavedLogins>,
    /// About settings that work, but hardly as meant.
    pub(super) warnings: BTreeSet<String>,
}

/// The text of a settings file, checked as at start-up. Neither the environment nor any file is read.
pub fn parse_settings(text: &str) -> Result<Config, Fatal> {
    config_of(
        &Variables::default(),
        &SettingsFile::parse(text, Path::new("config.toml"))?,
    )
}

impl Settings {
    pub fn read(mut environment: Variables, demo: bool) -> Result<Self, Fatal> {
        if demo {
            environment.use_demo_account();
        }
        environment.refuse_other_encodings()?;
        let store = stored(&environment)?;
        let file = store
            .as_ref()
            .map(SettingsStore::parse)
            .transpose()?
            .unwrap_or_default();
        let mut settings = Self::of(&environment, &file)?;
        if demo {
            settings.remote = Remote::Demo;
        }
        settings.file = store.map(|store| store.path);
        settings.logins = settings
            .file
            .as_deref()
            .map(|path| SavedLogins::new(path, &file));
        settings.warnings.extend(
            settings
                .file
                .as_deref()
                .filter(|_| file.holds_a_secret())
                .and_then(exposure),
        );
        settings
            .warnings
            .iter()
            .for_each(|warning| terminal::warn(&format!("Warning: {warning}")));
        Ok(settings)
    }

    pub(super) fn of(environment: &Variables, file: &SettingsFile) -> Result<Self, Fatal> {
        let (mut config, variables) = (
            config_of(environment, file)?,
            environment.over(&file.top_level),
        );
        let zone = viewer_zone(&variables)?;
        (config.timezone, config.is_timezone_a_fallback) =
            (zone.unwrap_or("UTC").to_owned(), zone.is_none());
        let named = file
            .accounts
            .iter()
            .map(|(_, assignments)| variables.shared().over(assignments));
        let (mut endpoints, mut warnings) = (BTreeMap::new(), BTreeSet::new());
        for (account, own) in [(&config.unnamed, variables.clone())]
            .into_iter()
            .chain(config.named.iter().zip(named))
        {
            let endpoint = own.endpoint(account).map_err(|error| own.locate(error))?;
            endpoints.extend(endpoint.map(|endpoint| (account.id.clone(), endpoint)));
            warnings.extend(
                own.secret_files()
                    .filter_map(|path| exposure(&path))
                    .chain(own.unclear_switches()),
            );
        }
        let cache_directory = variables.path("CALDAV_CACHE_DIR");
        Ok(Self {
            config: if cache_directory.is_some() {
                config.with_cache_on_disk()
            } else {
                config
            },
            cache_directory,
            http_token: variables
                .secret("CALDAV_HTTP_TOKEN")
                .map_err(|error| variables.locate(error)),
            http_hosts: variables.filled("CALDAV_HTTP_HOSTS").map(String::from),
            remote: Remote::Endpoints(endpoints),
            trace_directory: variables.path("CALDAV_TRACE"),
            history_directory: variables.path("CALDAV_HISTORY_DIR"),
            file: None,
            logins: None,
            warnings,
        })
    }

    /// A command for a person uses its few tools whatever is kept from the assistant, and has no host's limit.
    pub(super) fn for_a_person(mut self) -> Self {
        self.config.max_result_chars = None;
        self.config.allow_tools.clear();
        self.config.deny_tools.clear();
        self
    }

    /// For reading one account without the others, and without the cache on disk.
    pub(super) fn only(&self, account: &AccountConfig) -> Self {
        let mut settings = self.without_cache();
        settings.config.named.retain(|other| other == account);
        if !account.id.is_unnamed() {
            settings.config.unnamed = AccountConfig::default();
        }
        settings
    }

    /// For reading without the cache on disk.
    pub(super) fn without_cache(&self) -> Self {
        let remote = match &self.remote {
            Remote::Endpoints(all) => Remote::Endpoints(all.clone()),
            Remote::Demo => Remote::Demo,
        };
        Self {
            config: Config {
                caches_on_disk: false,
                ..self.config.clone()
            },
            remote,
            trace_directory: self.trace_directory.clone(),
            history_directory: self.history_directory.clone(),
            cache_directory: None,
            http_token: Ok(None),
            http_hosts: None,
            file: None,
            logins: None,
            warnings: BTreeSet::new(),
        }
    }
}

fn exposure(secret_file: &Path) -> Option<String> {
    let path = files::is_exposed(secret_file).then(|| terminal::shell_word(secret_file))?;
    Some(format!(
        "other users can read a secret in {path}. Run: chmod 600 {path}"
    ))
}

/// With `CALDAV_URL` there is none, so that a saved password never goes to that server.
fn stored(environment: &Variables) -> Result<Option<SettingsStore>, Fatal> {
    if environment.has_url() || SettingsStore::find(environment).is_none() {
        return Ok(None);
    }
    let store = SettingsStore::open(environment)?;
    if !store.exists() && environment.path("CALDAV_CONFIG").is_some() {
        return Err(Fatal(
            "CALDAV_CONFIG names no file. Correct it, or run `caldav-mcp login` to make one."
                .into(),
        ));
    }
    Ok(Some(store).filter(SettingsStore::exists))
}

pub(super) fn config_of(environment: &Variables, file: &SettingsFile) -> Result<Config, Fatal> {
    let variables = environment.over(&file.top_level);
    let mut config = Config::from_variables(|name| variables.get(name).map(String::from))
        .map_err(|error| variables.locate(error))?;
    if !file.accounts.is_empty() && !variables.has_url() {
        refuse_settings_of_no_account(&variables)?;
    }
    for (name, assignments) in &file.accounts {
        let own = Variables::default().over(assignments);
        config = config
            .with_account(name, |name| own.get(name).map(String::from))
            .map_err(|error| own.locate(error))?;
    }
    if !(config.allow_tools.is_empty() && config.deny_tools.is_empty()) {
        // Only the engine knows the tools, and only here is the line known.
        Server::new(config.clone(), [0; 32]).map_err(|error| variables.locate(error))?;
    }
    Ok(config)
}

/// Ignoring an allow-list would show what it was meant to hide.
fn refuse_settings_of_no_account(variables: &Variables) -> Result<(), Fatal> {
    match keys::own_keys().map(|key| (key, keys::variable_of(key))).find(|(_, name)| variables.filled(name).is_some()) {
        Some((key, name)) => Err(variables.locate(Fatal(format!(
            "{name} belongs to no account. Remove it, and put {key} under an [accounts.NAME] heading in the settings file."
        )))),
        None => Ok(()),
    }
}
