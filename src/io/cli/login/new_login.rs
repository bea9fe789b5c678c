//! A login on its way into the settings file, whether it is to a server or to a feed.

use super::duplicates::{self, account_of};
use super::names;
use crate::config::Values;
use crate::io::settings::{Edit, Identity, SettingsFile, SettingsStore};
use crate::io::{Environment, Fatal};
use crate::setting::Setting;

/// An account that has been saved.
pub struct SavedAccount {
    pub name: String,
    /// What the user would call its secret, such as "password".
    pub secret: &'static str,
    /// The values that the file had under that name before, if it had any.
    pub replaced: Option<Values>,
    pub store: SettingsStore,
    /// Warnings about other accounts that may be the same.
    pub warnings: Vec<String>,
}

/// A login that is to be saved.
pub struct NewLogin<'a> {
    pub identity: Identity,
    pub edits: Vec<Edit>,
    /// The name in `--name`, which may be that of an account to replace.
    pub given_name: Option<&'a str>,
    /// The name that it gets if none is given and the file does not have this login yet.
    pub new_name: String,
}

impl NewLogin<'_> {
    /// The name under which it goes into `file`. It fails if that would save the login twice.
    fn name_in(&self, file: &SettingsFile) -> Result<String, Fatal> {
        match (self.given_name, account_of(&self.identity, file)) {
            (Some(given), Some(existing)) if !self.renews(given, file) => {
                Err(match self.identity.username {
                    Some(_) => duplicates::refusal(existing),
                    None => duplicates::refusal_of_a_feed(existing),
                })
            }
            (Some(name), _) | (None, Some(name)) => Ok(name.to_owned()),
            (None, None) => Ok(names::unused(&self.new_name, file)),
        }
    }

    /// Whether the account with that name has this address and user name already.
    pub fn renews(&self, name: &str, file: &SettingsFile) -> bool {
        file.account(name).map(Identity::of).as_ref() == Some(&self.identity)
    }

    /// Adds it to `store`, and gives its name there.
    pub fn add_to(
        &self,
        store: &mut SettingsStore,
        environment: &Environment,
    ) -> Result<String, Fatal> {
        store.start_if_new(environment)?;
        let name = self.name_in(&store.parse()?)?;
        store.edit_account(&name, &self.edits)?;
        Ok(name)
    }
}

/// The edits of the switches that weaken the connection, which are never inherited from another
/// address.
pub fn connection_edits(values: &Values) -> [Edit; 2] {
    [Setting::InsecureTls, Setting::AllowPlaintext]
        .map(|switch| (switch, values.has_opted_into(switch).then(|| true.into())))
}
