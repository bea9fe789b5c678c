//! `logout` takes an account out of the settings file, and its calendars out of the cache.

use crate::config::{Values, listed_feeds};
use crate::io::files::Directory;
use crate::io::settings::{SettingsFile, SettingsStore, belongs_to, path_of, secret_files};
use crate::io::{Environment, Fatal, terminal};
use crate::machine::CACHE_SUFFIX;
use crate::setting::Setting;
use std::io;
use std::process::ExitCode;
use std::time::Duration;

/// Removes the account with that name, and says what stays behind.
pub fn logout(environment: &Environment, name: &str) -> Result<ExitCode, Fatal> {
    let store = SettingsStore::open(environment)?;
    let file = store.parse()?;
    let path = store.path.display();
    let Some(account) = file.account(name) else {
        let top_level = environment.values()?.or(&file.top_level);
        let listed = listed_feeds(&top_level).unwrap_or_default();
        if listed.iter().any(|(feed, _)| feed == name) {
            let setting = top_level.naming().name_of(Setting::Feeds);
            return Err(Fatal(format!(
                "That feed is listed in {setting}. Take it out there."
            )));
        }
        return Err(Fatal(format!(
            "There is no account of that name in {path}. It has: {}.",
            list_accounts(&file)
        )));
    };
    let (saved, ()) = SettingsStore::update(environment, |store| store.remove_account(name))?;
    terminal::print(&format!(
        "Removed the account {name} from {path}. Restart your assistant for it to notice."
    ))?;

    // A host may not have this shell's variables, so both directories may hold a cache.
    let variables = environment.values()?;
    for values in [&variables, &file.top_level] {
        if let Some(cache) = path_of(Setting::CacheDir, values).map(Directory) {
            clear_cache(&cache, name).map_err(|error| {
                Fatal(format!(
                    "Its cache cannot be removed: {error}. Delete {name}.* in {}.",
                    cache.0.display()
                ))
            })?;
        }
    }
    let top_level = variables.or(&saved.parse()?.top_level);
    terminal::print_lines(&leftovers(name, account, &top_level))?;
    Ok(ExitCode::SUCCESS)
}

fn list_accounts(file: &SettingsFile) -> String {
    if file.accounts.is_empty() {
        return "none".to_owned();
    }
    file.account_names().collect::<Vec<_>>().join(", ")
}

fn clear_cache(cache: &Directory, account: &str) -> io::Result<()> {
    // A draft does not say whose it is, and losing another account's costs only time.
    cache.remove_drafts(Duration::ZERO)?;
    for file in cache.list()? {
        if file.starts_with(&format!("{account}.")) && file.ends_with(CACHE_SUFFIX) {
            cache.remove(&file)?;
        }
    }
    Ok(())
}

/// A sentence for each trace of the account that logging out does not remove.
fn leftovers(name: &str, account: &Values, top_level: &Values) -> Vec<String> {
    let mut sentences = Vec::new();
    // A path at which there is no file may be the secret itself, and so is not shown.
    for file in secret_files(account).filter(|path| path.is_file()) {
        let file = file.display();
        sentences.push(format!(
            "{file} is your own file, and still holds the secret."
        ));
    }
    for setting in [Setting::DefaultCalendar, Setting::NotBusy] {
        let calendars = top_level.items(setting);
        if calendars.iter().any(|calendar| belongs_to(name, calendar)) {
            let setting = top_level.naming().name_of(setting);
            sentences.push(format!("{setting} still names it. Change or remove that."));
        }
    }
    for (setting, contents) in [
        (
            Setting::HistoryDir,
            "Copies of the entries that were changed",
        ),
        (
            Setting::Trace,
            "Traces of earlier runs, with calendar text,",
        ),
    ] {
        if let Some(directory) = path_of(setting, top_level).filter(|path| path.is_dir()) {
            sentences.push(format!("{contents} are still in {}.", directory.display()));
        }
    }
    let is_feed = account.is_set(Setting::Feed) || account.is_set(Setting::FeedFile);
    sentences.push(String::from(if is_feed {
        "The link stays valid until you withdraw it where the calendar is published."
    } else {
        "An app password stays valid until you revoke it on the server's own pages."
    }));
    sentences
}
