//! Parses the text of the settings file.
//!
//! No message repeats a value, or a whole line as those of toml_edit do, since it may be a secret.

use crate::config::{ACCOUNT_NAME_RULE, Channel, Origin, Value, Values, is_account_name};
use crate::io::Fatal;
use crate::setting::{Scope, Setting, ValueKind};
use std::ops::Range;
use std::path::Path;
use toml_edit::{Document, Item, Key, TableLike, Value as Toml};

/// The version of the file's format that this program reads and writes.
pub const VERSION: i64 = 1;

/// What a settings file says. The default value stands for a user who has no such file.
#[derive(Default)]
pub struct SettingsFile {
    /// The values above the first heading.
    pub top_level: Values,
    /// The name and the values of each `[accounts.NAME]` section, in the file's order.
    pub accounts: Vec<(String, Values)>,
}

impl SettingsFile {
    /// Parses `text`. Messages name `path` and relative paths start beside it, but it is not
    /// opened.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Fatal> {
        let source = Source { text, path };
        let document = source.document()?;
        let mut file = Self {
            top_level: Values::new(Channel::File),
            accounts: Vec::new(),
        };
        for (key, item) in entries(document.as_table()) {
            match key.get() {
                "version" => {}
                "accounts" => file.accounts = source.accounts(key, item)?,
                _ => source.read_into(&mut file.top_level, Section::TopLevel, key, item)?,
            }
        }
        Ok(file)
    }

    /// Parses only these settings of the top level. No other key is checked, and nothing from the
    /// first heading on need even be TOML.
    pub fn parse_only(settings: &[Setting], text: &str, path: &Path) -> Result<Values, Fatal> {
        let lines = text.split_inclusive('\n');
        let top: String = lines
            .take_while(|line| !line.trim_start().starts_with('['))
            .collect();
        let source = Source { text: &top, path };
        let document = source.document()?;
        let mut values = Values::new(Channel::File);
        for (key, item) in entries(document.as_table()) {
            if settings.iter().any(|setting| setting.key() == key.get()) {
                source.read_into(&mut values, Section::TopLevel, key, item)?;
            }
        }
        Ok(values)
    }

    /// The values of the account with that name.
    pub fn account(&self, name: &str) -> Option<&Values> {
        let (_, values) = self.accounts.iter().find(|(known, _)| known == name)?;
        Some(values)
    }

    pub fn account_names(&self) -> impl Iterator<Item = &str> {
        self.accounts.iter().map(|(name, _)| name.as_str())
    }

    pub fn holds_a_secret(&self) -> bool {
        let of_accounts = self.accounts.iter().map(|(_, values)| values);
        of_accounts
            .chain([&self.top_level])
            .flat_map(Values::settings)
            .any(|setting| setting.kind() == ValueKind::Secret)
    }
}

/// The part of the file in which a key stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    TopLevel,
    Account,
}

impl Section {
    /// Whether this is the usual place for a setting. The top level accepts an account's settings
    /// too, for the account without a name.
    fn is_meant_for(self, setting: Setting) -> bool {
        match self {
            Self::TopLevel => setting.scope() != Scope::Account,
            Self::Account => setting.scope() != Scope::Global,
        }
    }
}

/// The items of a table with their keys, which know their place in the text.
fn entries(table: &dyn TableLike) -> impl Iterator<Item = (&Key, &Item)> {
    table
        .iter()
        .filter_map(|(name, _)| table.get_key_value(name))
}

/// The file that is being parsed.
struct Source<'a> {
    text: &'a str,
    path: &'a Path,
}

impl Source<'_> {
    /// Parses the text as TOML, and checks its version.
    fn document(&self) -> Result<Document<&str>, Fatal> {
        let document = Document::parse(self.text).map_err(|error| {
            let fault = format!(
                "This is not valid TOML ({}). Write it like key = 'text', with quotes around any \
                 text, and give each key and each account only once.",
                error.message()
            );
            self.fault(error.span(), &fault)
        })?;
        // The version comes first, because a later one may have keys that this one does not know.
        if let Some(version) = document.get("version") {
            self.check_version(version)?;
        }
        Ok(document)
    }

    /// Names the file, and the line in which `span` begins.
    fn place(&self, span: Option<Range<usize>>) -> String {
        let path = self.path.display();
        let Some(span) = span else {
            return path.to_string();
        };
        let before = self.text.as_bytes().get(..span.start).unwrap_or_default();
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        format!("{path}, line {line}")
    }

    fn fault(&self, span: Option<Range<usize>>, message: &str) -> Fatal {
        Fatal(format!("{}: {message}", self.place(span)))
    }

    fn check_version(&self, version: &Item) -> Result<(), Fatal> {
        let message = match version.as_integer() {
            Some(VERSION) => return Ok(()),
            Some(newer) if newer > VERSION => format!(
                "The file has format version {newer}, and this program reads {VERSION}. \
                 Upgrade caldav-mcp."
            ),
            _ => format!("version is not a format version. Write version = {VERSION}."),
        };
        Err(self.fault(version.span(), &message))
    }

    fn accounts(&self, key: &Key, item: &Item) -> Result<Vec<(String, Values)>, Fatal> {
        let needs_heading = |key: &Key| {
            let fault = "Each account needs a heading like [accounts.work].";
            self.fault(key.span(), fault)
        };
        let mut accounts = Vec::new();
        for (name, item) in entries(item.as_table_like().ok_or_else(|| needs_heading(key))?) {
            let table = item.as_table_like().ok_or_else(|| needs_heading(name))?;
            if !is_account_name(name) {
                let fault = format!("{ACCOUNT_NAME_RULE} Write it like [accounts.work].");
                return Err(self.fault(name.span(), &fault));
            }
            let mut values = Values::new(Channel::File);
            for (key, item) in entries(table) {
                self.read_into(&mut values, Section::Account, key, item)?;
            }
            accounts.push((name.get().to_owned(), values));
        }
        Ok(accounts)
    }

    /// Adds one `key = value` line to the values of its section.
    fn read_into(
        &self,
        values: &mut Values,
        section: Section,
        key: &Key,
        item: &Item,
    ) -> Result<(), Fatal> {
        let at_key = |fault: String| self.fault(key.span(), &fault);
        let setting = setting_of(key.get(), section).map_err(at_key)?;
        let value = self.value_of(setting, item).map_err(at_key)?;
        values.set(setting, value, Origin::File(self.place(key.span())));
        Ok(())
    }

    /// Checks that `item` is of the setting's kind. The error says what the setting takes.
    fn value_of(&self, setting: Setting, item: &Item) -> Result<Value, String> {
        use ValueKind::{AllowList, List, Names, Number, OptIn, Safeguard};
        let key = setting.key();
        match (item.as_value(), setting.kind()) {
            (Some(Toml::String(path)), ValueKind::Path) => self.path_in(key, path.value()),
            (Some(Toml::String(text)), _) => Ok(Value::Text(text.value().clone())),
            (Some(Toml::Integer(number)), Number | OptIn | Safeguard) => {
                Ok(Value::Number(*number.value()))
            }
            (Some(Toml::Boolean(is_on)), OptIn | Safeguard) => Ok(Value::Switch(*is_on.value())),
            (Some(Toml::Array(list)), List | Names | AllowList)
                if list.iter().all(Toml::is_str) =>
            {
                list_of(setting, list.iter().filter_map(Toml::as_str))
            }
            (_, Number) => Err(format!("{key} takes one whole number.")),
            (_, OptIn | Safeguard) => Err(format!("{key} takes true or false.")),
            (_, List | Names | AllowList) => {
                Err(format!(r#"{key} takes a list like ["one", "two"]."#))
            }
            _ => Err(format!("{key} takes text in quotes.")),
        }
    }

    /// Makes a relative path start beside the file, since a host starts the server in a directory
    /// of its own choosing.
    fn path_in(&self, key: &str, path: &str) -> Result<Value, String> {
        // In double quotes, C:\temp has a tab.
        if path.contains(char::is_control) {
            return Err(format!(
                "{key} holds a control character. Put a path with backslashes in single quotes."
            ));
        }
        if path.is_empty() || Path::new(path).starts_with("~") {
            return Ok(Value::Text(path.to_owned()));
        }
        let beside = self.path.with_file_name("").join(path);
        Ok(Value::Text(beside.display().to_string()))
    }
}

/// Makes a list of the strings of an array. A string with commas stands for several items, except
/// in a list of names.
fn list_of<'a>(setting: Setting, strings: impl Iterator<Item = &'a str>) -> Result<Value, String> {
    let mut items = Vec::new();
    for string in strings {
        // If it is one calendar's path, splitting it would allow two other calendars.
        if setting.kind() == ValueKind::AllowList && string.contains(',') {
            return Err(format!(
                "An item of {} holds a comma. Quote each calendar apart, or write a comma as %2C.",
                setting.key()
            ));
        } else if setting.kind() == ValueKind::Names {
            items.push(string.to_owned());
        } else if !string.trim().is_empty() {
            items.extend(string.split(',').map(String::from));
        }
    }
    Ok(Value::List(items))
}

/// The setting that a key stands for. The error says what the user may have meant.
fn setting_of(key: &str, section: Section) -> Result<Setting, String> {
    match Setting::with_key(key) {
        Some(setting) if section == Section::TopLevel || section.is_meant_for(setting) => {
            Ok(setting)
        }
        Some(_) => Err(format!(
            "{key} is for all accounts. Move it above the first account's heading."
        )),
        None => Err(describe_unknown_key(key, section)),
    }
}

fn describe_unknown_key(key: &str, section: Section) -> String {
    let respelled = key.to_lowercase().replace('-', "_");
    if let Some(meant) = Setting::with_key(respelled.trim_start_matches("caldav_")) {
        return format!("{key} is not a known key. Write it as {}.", meant.key());
    }
    // Anything but a word may be the front of a secret that was pasted on a line of its own.
    let is_word = key.len() <= 32
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    let expected: Vec<_> = Setting::ALL
        .iter()
        .filter(|&&setting| section.is_meant_for(setting))
        .map(|setting| setting.key())
        .collect();
    format!(
        "{} is not a known key. Here it can be: {}.",
        if is_word { key } else { "This" },
        expected.join(", ")
    )
}
