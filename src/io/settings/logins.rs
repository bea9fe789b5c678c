//! Noticing that an account has logged out while the program runs.

use super::file::SettingsFile;
use super::store::SettingsStore;
use super::variables::Variables;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use url::Url;

/// A server's address and a user name.
type Login = (Option<Url>, Option<String>);

/// The accounts that a settings file had when it was read.
pub struct SavedLogins {
    path: PathBuf,
    by_name: BTreeMap<String, Login>,
}

/// The server's address and the user name that the file has for that account.
pub fn login_of(file: &SettingsFile, name: &str) -> Option<Login> {
    let saved = Variables::default().over(file.account(name)?);
    Some((
        saved.get("CALDAV_URL").and_then(|url| url.parse().ok()),
        saved.get("CALDAV_USERNAME").map(str::to_owned),
    ))
}

impl SavedLogins {
    pub fn new(path: &Path, file: &SettingsFile) -> Self {
        let logins = file
            .accounts
            .iter()
            .filter_map(|(name, _)| Some((name.clone(), login_of(file, name)?)));
        Self {
            path: path.to_owned(),
            by_name: logins.collect(),
        }
    }

    /// Whether the file had that account, and cannot be seen to have it now.
    pub fn has_lost(&self, name: &str) -> bool {
        let now = || {
            login_of(
                &SettingsStore::at(self.path.clone()).ok()?.parse().ok()?,
                name,
            )
        };
        self.by_name
            .get(name)
            .is_some_and(|then| now().as_ref() != Some(then))
    }
}
