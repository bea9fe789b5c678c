//! The process's environment variables.

use crate::config::{Origin, Value, Values};
use crate::io::Fatal;
use crate::setting::Setting;
use crate::sim;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// The variables that the process wipes from its environment. A proxy's URL may hold a password.
pub const SECRET_VARIABLES: [&str; 7] = [
    "CALDAV_PASSWORD",
    "CALDAV_TOKEN",
    "CALDAV_FEED",
    "CALDAV_FEEDS",
    "CALDAV_HTTP_TOKEN",
    "HTTPS_PROXY",
    "https_proxy",
];

/// A copy of the environment, which still has the secrets after they are wiped from the real one.
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// Copies the environment. This must happen before the secrets are wiped from it.
    pub fn capture() -> Self {
        Self(std::env::vars_os().collect())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str()
    }

    /// A copy without the variables of any other settings than these.
    pub(super) fn only(&self, settings: &[Setting]) -> Self {
        let mut variables = self.0.clone();
        for other in Setting::ALL.iter().filter(|one| !settings.contains(one)) {
            variables.remove(OsStr::new(&other.variable()));
        }
        Self(variables)
    }

    /// The settings that the variables give.
    pub(in crate::io) fn values(&self) -> Result<Values, Fatal> {
        self.refuse_other_encodings()?;
        Ok(Values::from_variables(|name| {
            self.get(name).map(String::from)
        }))
    }

    /// The settings that the variables give, with the demo's first account in place of the user's.
    pub(super) fn values_for_the_demo(&self) -> Result<Values, Fatal> {
        let mut values = self.values()?;
        for setting in [
            Setting::Username,
            Setting::Password,
            Setting::PasswordFile,
            Setting::TokenFile,
            Setting::Feed,
            Setting::FeedFile,
            Setting::Feeds,
            Setting::Calendars,
            Setting::CacheDir,
        ] {
            values.remove(setting);
        }
        for (setting, text) in [
            (Setting::Url, sim::URL),
            (Setting::Token, "demo"),
            (Setting::UserEmail, sim::USER_EMAIL),
            (Setting::NotBusy, sim::PARTNERS_CALENDAR),
        ] {
            values.set(setting, Value::Text(text.to_owned()), Origin::Argument);
        }
        if !values.is_set(Setting::DefaultCalendar) {
            let calendar = Value::Text(sim::DEFAULT_CALENDAR.to_owned());
            values.set(Setting::DefaultCalendar, calendar, Origin::Argument);
        }
        Ok(values)
    }

    /// The settings file that `CALDAV_CONFIG` names, if it is set.
    pub(super) fn settings_path(&self) -> Option<PathBuf> {
        let path = self.get("CALDAV_CONFIG")?.trim();
        (!path.is_empty()).then(|| expand_home(path))
    }

    /// The value of `TZ`. One that is not UTF-8 is still given, so that it does not pass for unset.
    pub(super) fn tz(&self) -> Option<String> {
        let value = self.0.get(OsStr::new("TZ"))?;
        Some(value.to_string_lossy().into_owned())
    }

    /// Fails if one of our variables is not UTF-8. Reading it as unset could lift a restriction.
    pub(super) fn refuse_other_encodings(&self) -> Result<(), Fatal> {
        for (name, value) in &self.0 {
            let name = name.to_string_lossy();
            let is_ours = name.starts_with("CALDAV_") || name == Setting::Elicitation.variable();
            if is_ours && value.to_str().is_none() {
                return Err(Fatal(format!(
                    "{name} is not valid UTF-8. Set it again in that encoding."
                )));
            }
        }
        Ok(())
    }
}

/// The name and the settings of the demo's second account.
pub(super) fn second_account_of_the_demo() -> (String, Values) {
    let mut values = Values::default();
    for (setting, text) in [
        (Setting::Url, sim::FAMILY_URL),
        (Setting::Token, "demo"),
        (Setting::UserEmail, sim::USER_EMAIL),
    ] {
        values.set(setting, Value::Text(text.to_owned()), Origin::Argument);
    }
    (sim::FAMILY.to_owned(), values)
}

/// The path that a setting names, if it is set.
pub fn path_of(setting: Setting, values: &Values) -> Option<PathBuf> {
    values.text(setting).map(expand_home)
}

/// Replaces a leading `~`, since neither a host nor the settings file has a shell to do that.
fn expand_home(path: &str) -> PathBuf {
    let path = PathBuf::from(path);
    match (path.strip_prefix("~"), etcetera::home_dir()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => path,
    }
}
