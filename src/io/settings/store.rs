//! The settings file on disk: where it is, and how to change a few keys while all other lines stay.

use super::environment::Environment;
use super::file::{SettingsFile, VERSION};
use super::machine_zone::viewer_zone;
use crate::dav::registry::split_id;
use crate::io::Fatal;
use crate::io::files::{self, Directory};
use crate::setting::Setting;
use etcetera::BaseStrategy;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

const MAX_BYTES: u64 = 256 << 10;
const LOCK_FILE: &str = ".caldav-mcp.lock";
/// Our folder within each of the platform's directories.
const FOLDER: &str = "caldav-mcp";

/// A setting with its new value, or with `None` if it is to be removed.
pub type Edit = (Setting, Option<Value>);

/// The edit that makes a setting the list of these items, or removes it if there are none.
pub fn list_edit(setting: Setting, items: &[impl AsRef<str>]) -> Edit {
    let items = items
        .iter()
        .map(AsRef::as_ref)
        .filter(|item| !item.is_empty());
    let list = Array::from_iter(items);
    (setting, (!list.is_empty()).then(|| list.into()))
}

/// Whether a setting's name for a calendar stands for that account, or for one of its calendars.
pub fn belongs_to(account: &str, calendar: &str) -> bool {
    calendar == account || split_id(calendar).0 == Some(account)
}

/// The text of the settings file. Edits stay in memory, unless [`Self::update`] makes them.
pub struct SettingsStore {
    pub path: PathBuf,
    /// The file's text, or `None` while there is no file.
    text: Option<String>,
}

impl SettingsStore {
    /// Reads the user's settings file, which need not exist yet.
    pub fn open(environment: &Environment) -> Result<Self, Fatal> {
        environment.refuse_other_encodings()?;
        Self::at(locate(environment).ok_or_else(no_home)?)
    }

    /// Reads the user's settings file if they have one. One that `CALDAV_CONFIG` names must exist.
    pub(super) fn open_existing(environment: &Environment) -> Result<Option<Self>, Fatal> {
        let Some(path) = locate(environment) else {
            return Ok(None);
        };
        let store = Self::at(path)?;
        if store.text.is_some() {
            Ok(Some(store))
        } else if environment.settings_path().is_some() {
            Err(Fatal::new(
                "CALDAV_CONFIG names no file. Correct it, or run `caldav-mcp login` to make one.",
            ))
        } else {
            Ok(None)
        }
    }

    /// Reads the file, lets `change` edit it and saves it, while no other `login` or `logout` can
    /// do the same. It gives the saved store, and what `change` returned.
    pub fn update<T>(
        environment: &Environment,
        change: impl FnOnce(&mut Self) -> Result<T, Fatal>,
    ) -> Result<(Self, T), Fatal> {
        let path = locate(environment).ok_or_else(no_home)?;
        let cannot_save = |error: io::Error| {
            Fatal(format!(
                "The settings file {} cannot be saved: {error}. Make its directory writable, or \
                 name another file in CALDAV_CONFIG.",
                path.display()
            ))
        };
        let target = follow_links(&path);
        let directory = Directory(target.with_file_name(""));
        let _lock = directory.lock(LOCK_FILE).map_err(cannot_save)?;
        let mut store = Self::open(environment)?;
        let outcome = change(&mut store)?;
        // A draft that a killed `login` has left holds a password.
        directory
            .remove_drafts(Duration::ZERO)
            .map_err(cannot_save)?;
        files::replace(&target, store.text().as_bytes()).map_err(cannot_save)?;
        Ok((store, outcome))
    }

    /// Reads the settings file at `path`, which need not exist.
    pub(super) fn at(path: PathBuf) -> Result<Self, Fatal> {
        let unusable = |cause: &str| Fatal(format!("The settings file {} {cause}", path.display()));
        let mut bytes = Vec::new();
        let reading =
            File::open(&path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        let length = files::if_found(reading).map_err(|error| {
            unusable(&format!(
                "cannot be read: {error}. Mend that, or set CALDAV_CONFIG."
            ))
        })?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(unusable(
                "is over 256 KiB. Check that CALDAV_CONFIG names the right file.",
            ));
        }
        // The decoder obeys a byte order mark, also that of UTF-16.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(unusable(
                "is not valid UTF-8. Save it again in that encoding.",
            ));
        }
        Ok(Self {
            text: length.map(|_| text.into_owned()),
            path,
        })
    }

    pub(super) fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    pub fn parse(&self) -> Result<SettingsFile, Fatal> {
        SettingsFile::parse(self.text(), &self.path)
    }

    /// Gives a new or empty file the settings that suit a person.
    pub fn start_if_new(&mut self, environment: &Environment) -> Result<(), Fatal> {
        if self.text().trim().is_empty() {
            let zone = viewer_zone(environment, &environment.values()?)?;
            self.text = Some(first_text(zone, &UsualDirectories::find()?));
        }
        Ok(())
    }

    /// Changes the keys of an account, and adds the account if it is new.
    pub fn edit_account(&mut self, name: &str, edits: &[Edit]) -> Result<(), Fatal> {
        self.edit(|top_level| {
            apply(edits, table_in(table_in(top_level, "accounts")?, name)?);
            Some(())
        })
    }

    /// Changes the keys above the first heading.
    pub fn edit_top_level(&mut self, edits: &[Edit]) -> Result<(), Fatal> {
        self.edit(|top_level| {
            let is_new = |(setting, _): &&Edit| !top_level.contains_key(setting.key());
            let new: Vec<_> = edits.iter().filter(is_new).collect();
            apply(edits, top_level);
            // A blank line keeps a new key from seeming to fall under the comment of the last one.
            for (setting, _) in new {
                if let Some(mut key) = top_level.key_mut(setting.key()) {
                    key.leaf_decor_mut().set_prefix("\n");
                }
            }
            Some(())
        })
    }

    /// Takes an account's calendars out of `default_calendar` and `not_busy`.
    pub fn forget_calendars_of(&mut self, account: &str) -> Result<(), Fatal> {
        let top_level = self.parse()?.top_level;
        let is_its_own = |calendar: &str| belongs_to(account, calendar);
        let mut edits = Vec::new();
        let default_calendar = top_level.text(Setting::DefaultCalendar);
        // This setting cannot name a whole account, so a bare name is that of some calendar.
        if default_calendar.is_some_and(|calendar| calendar != account && is_its_own(calendar)) {
            edits.push((Setting::DefaultCalendar, None));
        }
        let mut not_busy = top_level.items(Setting::NotBusy);
        if not_busy.iter().any(|calendar| is_its_own(calendar)) {
            not_busy.retain(|calendar| !is_its_own(calendar));
            edits.push(list_edit(Setting::NotBusy, &not_busy));
        }
        self.edit_top_level(&edits)
    }

    /// Removes an account, and what other settings say about its calendars. Those would otherwise
    /// stop the next start.
    pub fn remove_account(&mut self, name: &str) -> Result<(), Fatal> {
        self.forget_calendars_of(name)?;
        self.edit(|top_level| table_in(top_level, "accounts")?.remove(name).map(drop))
    }

    /// Lets `change` edit the file's top-level table. It gives `None` if the shape is unexpected.
    fn edit(&mut self, change: impl FnOnce(&mut dyn TableLike) -> Option<()>) -> Result<(), Fatal> {
        self.parse()?;
        let cannot_edit = || {
            let path = self.path.display();
            Fatal(format!("Cannot edit {path}. Change it by hand."))
        };
        let mut document: DocumentMut = self.text().parse().map_err(|_| cannot_edit())?;
        change(document.as_table_mut()).ok_or_else(cannot_edit)?;
        let mut edited = document.to_string();
        // toml_edit ends every line with LF.
        if self.text().contains("\r\n") {
            edited = edited.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        self.text = Some(edited);
        Ok(())
    }
}

/// The path of the settings file. A user without a home has none, unless they name one.
fn locate(environment: &Environment) -> Option<PathBuf> {
    let path = match environment.settings_path() {
        Some(path) => path,
        None => {
            let folders = etcetera::choose_base_strategy().ok()?;
            folders.config_dir().join(FOLDER).join("config.toml")
        }
    };
    std::path::absolute(path).ok()
}

/// The file that a path leads to, also if that is not there yet, so that a link stays a link.
fn follow_links(path: &Path) -> PathBuf {
    /// Linux gives up on a path after this many links.
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => break,
        }
    }
    path
}

fn no_home() -> Fatal {
    Fatal::new("There is no home directory to keep the settings in. Set HOME.")
}

/// The table of that name, which is added if it is missing. It gives `None` for another value.
fn table_in<'a>(parent: &'a mut dyn TableLike, name: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    parent.get_mut(name)?.as_table_like_mut()
}

/// Makes the edits in `table`. A value that is replaced keeps the spaces and comment around it.
fn apply(edits: &[Edit], table: &mut dyn TableLike) {
    for (setting, value) in edits {
        let key = setting.key();
        let Some(mut new) = value.clone() else {
            table.remove(key);
            continue;
        };
        if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        } else {
            table.insert(key, Item::Value(new));
        }
    }
}

/// Where this platform keeps each kind of file. A new settings file names the first two.
pub struct UsualDirectories {
    history: PathBuf,
    cache: PathBuf,
    pub grants: PathBuf,
}

impl UsualDirectories {
    pub fn find() -> Result<Self, Fatal> {
        let folders = etcetera::choose_base_strategy().map_err(|_| no_home())?;
        if cfg!(windows) {
            // A packaged host has its children's writes to %APPDATA% sent to a folder of its own.
            let ours = folders.home_dir().join(".caldav-mcp");
            return Ok(Self {
                history: ours.join("history"),
                cache: ours.join("cache"),
                grants: ours.join("grants"),
            });
        }
        Ok(Self {
            history: folders.data_dir().join(FOLDER).join("history"),
            cache: folders.cache_dir().join(FOLDER),
            grants: folders.data_dir().join(FOLDER).join("grants"),
        })
    }
}

/// The text with which a new settings file begins.
fn first_text(zone: Option<&str>, directories: &UsualDirectories) -> String {
    let timezone = match zone {
        Some(zone) => format!(r#"timezone = "{zone}""#),
        None => r#"# timezone = "Europe/Berlin""#.to_owned(),
    };
    let history = Value::from(directories.history.display().to_string());
    let cache = Value::from(directories.cache.display().to_string());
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
