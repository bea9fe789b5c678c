//! The settings file on disk: where it is, and changing one account while the other lines stay.

use super::file::{SettingsFile, VERSION};
use super::machine_zone::viewer_zone;
use super::variables::Variables;
use crate::io::Fatal;
use crate::io::files::{self, Directory};
use etcetera::BaseStrategy;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

const MAX_BYTES: u64 = 256 << 10;
const LOCK_FILE: &str = ".caldav-mcp.lock";
const FOLDER: &str = "caldav-mcp";

pub struct SettingsStore {
    pub path: PathBuf,
    /// `None` while there is no file.
    text: Option<String>,
}

impl SettingsStore {
    /// `None` for a user without a home.
    pub fn find(variables: &Variables) -> Option<PathBuf> {
        let usual = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .config_dir()
                    .join(FOLDER)
                    .join("config.toml"),
            )
        };
        std::path::absolute(variables.path("CALDAV_CONFIG").or_else(usual)?).ok()
    }

    pub fn open(variables: &Variables) -> Result<Self, Fatal> {
        variables.refuse_other_encodings()?;
        Self::at(Self::find(variables).ok_or_else(no_home)?)
    }

    /// Reads the file, lets `change` edit it and saves it, while no other `login` or `logout` can do the same.
    pub fn update<T>(
        variables: &Variables,
        change: impl FnOnce(&mut Self) -> Result<T, Fatal>,
    ) -> Result<(Self, T), Fatal> {
        let path = Self::find(variables).ok_or_else(no_home)?;
        let unsaved = |error: io::Error| {
            let fix = "Make its directory writable, or name another file in CALDAV_CONFIG.";
            Fatal(format!(
                "The settings file {} cannot be saved: {error}. {fix}",
                path.display()
            ))
        };
        let target = target_of(&path);
        let directory = Directory(target.with_file_name(""));
        let _lock = directory.lock(LOCK_FILE).map_err(unsaved)?;
        let mut store = Self::open(variables)?;
        let outcome = change(&mut store)?;
        // What a killed `login` has left holds a password.
        directory.remove_drafts(Duration::ZERO).map_err(unsaved)?;
        files::replace(
            &target,
            store.text.as_deref().unwrap_or_default().as_bytes(),
        )
        .map_err(unsaved)?;
        Ok((store, outcome))
    }

    pub(super) fn at(path: PathBuf) -> Result<Self, Fatal> {
        let unusable = |cause: &str| Fatal(format!("The settings file {} {cause}", path.display()));
        let mut bytes = Vec::new();
        let found = files::if_found(
            File::open(&path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)),
        )
        .map_err(|error| {
            unusable(&format!(
                "cannot be read: {error}. Mend that, or set CALDAV_CONFIG."
            ))
        })?;
        // It goes by a byte order mark, also that of UTF-16.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if bytes.len() as u64 > MAX_BYTES {
            return Err(unusable(
                "is over 256 KiB. Check that CALDAV_CONFIG names the right file.",
            ));
        } else if is_malformed {
            return Err(unusable(
                "is not valid UTF-8. Save it again in that encoding.",
            ));
        }
        Ok(Self {
            text: found.map(|_| text.into_owned()),
            path,
        })
    }

    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    pub fn parse(&self) -> Result<SettingsFile, Fatal> {
        SettingsFile::parse(self.text.as_deref().unwrap_or_default(), &self.path)
    }

    /// Gives a new or empty file the settings that suit a person. It saves nothing.
    pub fn start_if_new(&mut self, variables: &Variables) -> Result<(), Fatal> {
        if self
            .text
            .as_deref()
            .is_none_or(|text| text.trim().is_empty())
        {
            let [history, cache] = usual_directories()?;
            self.text = Some(first_text(viewer_zone(variables)?, &history, &cache));
        }
        Ok(())
    }

    /// Adds the account if it is new. A key without a value is removed.
    pub fn set_account(
        &mut self,
        name: &str,
        values: &[(&str, Option<Value>)],
    ) -> Result<(), Fatal> {
        self.edit(|accounts| {
            let account = table_in(accounts, name)?;
            for (key, value) in values {
                match (
                    value.clone(),
                    account.get_mut(key).and_then(Item::as_value_mut),
                ) {
                    (Some(mut new), Some(old)) => {
                        *new.decor_mut() = old.decor().clone();
                        *old = new;
                    }
                    (Some(new), None) => _ = account.insert(key, Item::Value(new)),
                    (None, _) => _ = account.remove(key),
                }
            }
            Some(())
        })
    }

    pub fn remove_account(&mut self, name: &str) -> Result<(), Fatal> {
        self.edit(|accounts| accounts.remove(name).map(drop))
    }

    fn edit(&mut self, change: impl FnOnce(&mut dyn TableLike) -> Option<()>) -> Result<(), Fatal> {
        self.parse()?;
        let old = self.text.as_deref().unwrap_or_default();
        let edited = old.parse::<DocumentMut>().ok().and_then(|mut document| {
            change(table_in(document.as_table_mut(), "accounts")?)?;
            Some(document.to_string())
        });
        let new = edited.ok_or_else(|| {
            Fatal(format!(
                "Cannot edit {}. Change it by hand.",
                self.path.display()
            ))
        })?;
        // toml_edit ends every line with LF.
        self.text = Some(if old.contains("\r\n") {
            new.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            new
        });
        Ok(())
    }
}

/// The file that a path leads to, also if that is not there yet, so that a link stays a link.
fn target_of(path: &Path) -> PathBuf {
    /// Linux gives up on a path after this many links.
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.with_file_name("").join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next)
        .take(MAX_LINKS + 1)
        .last()
        .unwrap_or_default()
}

/// Where a new file has the history and the cache kept.
fn usual_directories() -> Result<[PathBuf; 2], Fatal> {
    let folders = etcetera::choose_base_strategy().map_err(|_| no_home())?;
    // A packaged host on Windows has its children's writes to %APPDATA% redirected to a folder of its own.
    Ok(match cfg!(windows) {
        true => ["history", "cache"].map(|name| folders.home_dir().join(".caldav-mcp").join(name)),
        false => [
            folders.data_dir().join(FOLDER).join("history"),
            folders.cache_dir().join(FOLDER),
        ],
    })
}

fn no_home() -> Fatal {
    Fatal("There is no home directory to keep the settings in. Set HOME.".into())
}

fn table_in<'a>(parent: &'a mut dyn TableLike, name: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    parent.get_mut(name)?.as_table_like_mut()
}

fn first_text(zone: Option<&str>, history: &Path, cache: &Path) -> String {
    let timezone = zone.map_or(r#"# timezone = "Europe/Berlin""#.to_owned(), |zone| {
        format!(r#"timezone = "{zone}""#)
    });
    let [history, cache] = [history, cache].map(|path| Value::from(path.display().to_string()));
    format!(
        r#"# Settings of caldav-mcp. `caldav-mcp check` tests them.
version = {VERSION}

# Times are read and shown in this zone. Without it, they are in the machine's.
{timezone}

# What each change replaces is kept here for 30 days, so that it can be undone.
history_dir = {history}

# A copy of the calendars, for a quick first answer. It may be deleted at any time.
cache_dir = {cache}

# Several changes at once, splitting a series, moving tasks, and the week view.
extra_tools = true

# A question to you quotes the title of the entry that it is about.
show_titles = true

# Listings are short rows. "full" gives every field.
view = "agenda"
"#
    )
}
