//! `logout`: takes an account out of the settings file, and its calendars out of the cache.

use crate::io::files::Directory;
use crate::io::settings::SettingsStore;
use crate::io::{Fatal, Variables, terminal};
use crate::machine::CACHE_SUFFIX;
use std::io;
use std::process::ExitCode;
use std::time::Duration;

pub fn logout(environment: &Variables, name: &str) -> Result<ExitCode, Fatal> {
    let store = SettingsStore::open(environment)?;
    let (file, path) = (store.parse()?, store.path.display().to_string());
    let Some(account) = file.account(name) else {
        let names: Vec<_> = file
            .accounts
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        let known = if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        };
        return Err(Fatal(format!(
            "There is no account of that name in {path}. It has: {known}."
        )));
    };
    SettingsStore::update(environment, |store| store.remove_account(name))?;
    terminal::print(&format!(
        "Removed the account {name} from {path}. Restart your assistant for it to notice."
    ))?;

    let (saved, own) = (
        Variables::default().over(&file.top_level),
        Variables::default().over(account),
    );
    for directory in [environment, &saved]
        .into_iter()
        .filter_map(|variables| variables.path("CALDAV_CACHE_DIR"))
    {
        clear_cache(&Directory(directory.clone()), name).map_err(|error| {
            Fatal(format!(
                "Its cache cannot be removed: {error}. Delete {name}.* in {}.",
                directory.display()
            ))
        })?;
    }
    // A name that is no file's may be the secret itself.
    for secret in own.secret_files().filter(|path| path.is_file()) {
        terminal::print(&format!(
            "{} is your own file, and still holds the secret.",
            secret.display()
        ))?;
    }
    if saved
        .get("CALDAV_DEFAULT_CALENDAR")
        .is_some_and(|calendar| calendar.starts_with(&format!("{name}:")))
    {
        terminal::print(
            "default_calendar still names one of its calendars. Change or remove that line.",
        )?;
    }
    if let Some(history) = environment
        .over(&file.top_level)
        .path("CALDAV_HISTORY_DIR")
        .filter(|path| path.is_dir())
    {
        terminal::print(&format!(
            "Copies of the entries that were changed are still in {}.",
            history.display()
        ))?;
    }
    if let Some(traces) = environment
        .over(&file.top_level)
        .path("CALDAV_TRACE")
        .filter(|path| path.is_dir())
    {
        terminal::print(&format!(
            "Traces of earlier runs, with calendar text, are still in {}.",
            traces.display()
        ))?;
    }
    terminal::print("An app password stays valid until you revoke it on the server's own pages.")?;
    Ok(ExitCode::SUCCESS)
}

fn clear_cache(cache: &Directory, account: &str) -> io::Result<()> {
    let is_own =
        |file: &&String| file.starts_with(&format!("{account}.")) && file.ends_with(CACHE_SUFFIX);
    // A draft does not say whose it is, and losing another account's costs only time.
    cache.remove_drafts(Duration::ZERO)?;
    cache
        .list()?
        .iter()
        .filter(is_own)
        .try_for_each(|file| cache.remove(file))
}
