//! Notices that an account has logged out while the program runs.

use super::file::SettingsFile;
use super::secrets::link_of;
use super::store::SettingsStore;
use crate::config::Values;
use crate::setting::Setting;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use url::Url;

/// Who an account logs in as, and where. A feed has only its link, as the `url`.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub url: Option<Url>,
    pub username: Option<String>,
}

impl Identity {
    /// Reads it from an account's values.
    pub fn of(account: &Values) -> Self {
        let server = account.text(Setting::Url).and_then(|url| url.parse().ok());
        Self {
            url: server.or_else(|| link_of(account).ok().flatten()),
            username: account.text(Setting::Username).map(str::to_owned),
        }
    }
}

/// The accounts that a settings file had when it was read.
#[derive(Clone)]
pub struct SavedLogins {
    path: PathBuf,
    by_name: BTreeMap<String, Identity>,
}

impl SavedLogins {
    pub fn new(path: &Path, file: &SettingsFile) -> Self {
        let identities = file
            .accounts
            .iter()
            .map(|(name, values)| (name.clone(), Identity::of(values)));
        Self {
            path: path.to_owned(),
            by_name: identities.collect(),
        }
    }

    /// Whether the file had that account, and now has it no longer, has another login under its
    /// name, or cannot be read.
    pub fn has_lost(&self, name: &str) -> bool {
        match self.by_name.get(name) {
            Some(earlier) => self.current_identity(name).as_ref() != Some(earlier),
            None => false,
        }
    }

    fn current_identity(&self, name: &str) -> Option<Identity> {
        let file = SettingsStore::at(self.path.clone()).ok()?.parse().ok()?;
        file.account(name).map(Identity::of)
    }
}
