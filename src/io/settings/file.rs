//! The text of the settings file, read as the variables that its keys stand for.
//!
//! No message repeats a value, or a line as toml_edit's own would.

use crate::config::keys::{self, Keys, OF_ALL_ACCOUNTS, OF_AN_ACCOUNT, Takes, variable_of};
use crate::config::{ACCOUNT_NAME_RULE, is_account_name};
use crate::io::Fatal;
use std::ops::Range;
use std::path::Path;
use toml_edit::{Document, Item, Key, TableLike, Value};

pub const VERSION: i64 = 1;

#[derive(Default)]
pub struct SettingsFile {
    pub top_level: Vec<Assignment>,
    pub accounts: Vec<(String, Vec<Assignment>)>,
}

pub struct Assignment {
    pub variable: String,
    pub value: String,
    pub is_secret: bool,
    /// The file and the line.
    pub place: String,
}

impl SettingsFile {
    /// `path` is for messages, and relative paths start beside it. It is not opened.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Fatal> {
        let source = SettingsText { text, path };
        let document = Document::parse(text).map_err(|error| {
            let fix = if error.message().contains("duplicate") {
                "Keep one of the two, or give one account another name."
            } else {
                "Write it like key = 'text', with quotes around any text."
            };
            source.fault(
                error.span(),
                &format!("This is not valid TOML ({}). {fix}", error.message()),
            )
        })?;
        // First, because a later version may have keys that this one does not know.
        document
            .get("version")
            .map_or(Ok(()), |version| source.check_version(version))?;
        let mut file = Self::default();
        for (key, item) in entries(document.as_table()) {
            match key.get() {
                "version" => {}
                "accounts" => file.accounts = source.accounts(key, item)?,
                _ => file.top_level.push(source.assignment(
                    key,
                    item,
                    &[OF_ALL_ACCOUNTS, OF_AN_ACCOUNT],
                )?),
            }
        }
        Ok(file)
    }

    pub fn account(&self, name: &str) -> Option<&[Assignment]> {
        self.accounts
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, assignments)| assignments.as_slice())
    }

    pub fn holds_a_secret(&self) -> bool {
        let mut all = self.top_level.iter().chain(
            self.accounts
                .iter()
                .flat_map(|(_, assignments)| assignments),
        );
        all.any(|assignment| assignment.is_secret)
    }
}

fn entries(table: &dyn TableLike) -> impl Iterator<Item = (&Key, &Item)> {
    table
        .iter()
        .filter_map(|(name, _)| table.get_key_value(name))
}

struct SettingsText<'a> {
    text: &'a str,
    path: &'a Path,
}

impl SettingsText<'_> {
    fn place(&self, span: Option<Range<usize>>) -> String {
        let line = |span: Range<usize>| {
            self.text
                .bytes()
                .take(span.start)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1
        };
        format!(
            "{}{}",
            self.path.display(),
            span.map(|span| format!(", line {}", line(span)))
                .unwrap_or_default()
        )
    }

    fn fault(&self, span: Option<Range<usize>>, message: &str) -> Fatal {
        Fatal(format!("{}: {message}", self.place(span)))
    }

    fn check_version(&self, version: &Item) -> Result<(), Fatal> {
        let message = match version.as_integer() {
            Some(VERSION) => return Ok(()),
            Some(newer) if newer > VERSION => {
                format!(
                    "The file has format version {newer}, and this program reads {VERSION}. Upgrade caldav-mcp."
                )
            }
            _ => format!("version is not a format version. Write version = {VERSION}."),
        };
        Err(self.fault(version.span(), &message))
    }

    fn accounts(&self, key: &Key, item: &Item) -> Result<Vec<(String, Vec<Assignment>)>, Fatal> {
        let misshapen = |key: &Key| {
            self.fault(
                key.span(),
                "Each account needs a heading like [accounts.work].",
            )
        };
        let account = |(name, item): (&Key, &Item)| {
            let table = item.as_table_like().ok_or_else(|| misshapen(name))?;
            if !is_account_name(name) {
                return Err(self.fault(
                    name.span(),
                    &format!("{ACCOUNT_NAME_RULE} Write it like [accounts.work]."),
                ));
            }
            let assignments =
                entries(table).map(|(key, item)| self.assignment(key, item, &[OF_AN_ACCOUNT]));
            Ok((
                name.get().to_owned(),
                assignments.collect::<Result<_, _>>()?,
            ))
        };
        entries(item.as_table_like().ok_or_else(|| misshapen(key))?)
            .map(account)
            .collect()
    }

    fn assignment(&self, key: &Key, item: &Item, known: &[Keys]) -> Result<Assignment, Fatal> {
        let name = key.get();
        let takes = known.iter().find_map(|keys| keys::find(keys, name));
        let takes = takes.ok_or_else(|| self.fault(key.span(), &unknown_key(name, known[0])))?;
        let value = item
            .as_value()
            .and_then(|value| self.as_variable(value, takes))
            .ok_or_else(|| {
                let wanted = match takes {
                    Takes::Text | Takes::Secret | Takes::Path => "text in quotes",
                    Takes::Literal => "one whole number, or true or false",
                    Takes::List | Takes::AllowList => r#"a list like ["one", "two"]"#,
                };
                self.fault(key.span(), &format!("{name} takes {wanted}."))
            })?;
        // In double quotes, C:\temp has a tab.
        if takes == Takes::Path
            && item
                .as_str()
                .is_some_and(|path| path.contains(char::is_control))
        {
            let message = format!(
                "{name} holds a control character. Put a path with backslashes in single quotes."
            );
            return Err(self.fault(key.span(), &message));
        }
        // Split at that comma, it would allow two other calendars.
        let mut items = item
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        if takes == Takes::AllowList && items.any(|item| item.contains(',')) {
            let message = format!(
                "An item of {name} holds a comma. Quote each calendar apart, or write a comma as %2C."
            );
            return Err(self.fault(key.span(), &message));
        }
        let (is_secret, place) = (takes == Takes::Secret, self.place(key.span()));
        Ok(Assignment {
            variable: variable_of(name),
            value,
            is_secret,
            place,
        })
    }

    fn as_variable(&self, value: &Value, takes: Takes) -> Option<String> {
        match (value, takes) {
            // A host starts the server in a directory of its own choosing.
            (Value::String(path), Takes::Path)
                if !path.value().is_empty() && !Path::new(path.value()).starts_with("~") =>
            {
                Some(
                    self.path
                        .with_file_name("")
                        .join(path.value())
                        .display()
                        .to_string(),
                )
            }
            (Value::String(text), _) => Some(text.value().clone()),
            (Value::Integer(number), Takes::Literal) => Some(number.value().to_string()),
            (Value::Boolean(switch), Takes::Literal) => Some(switch.value().to_string()),
            (Value::Array(list), Takes::AllowList) if list.is_empty() => Some(",".to_owned()),
            (Value::Array(list), Takes::List | Takes::AllowList) => Some(
                list.iter()
                    .map(Value::as_str)
                    .collect::<Option<Vec<_>>>()?
                    .join(","),
            ),
            _ => None,
        }
    }
}

fn unknown_key(name: &str, expected: Keys) -> String {
    if keys::find(OF_ALL_ACCOUNTS, name).is_some() {
        return format!(
            "{name} is for all accounts. Move it above the first [accounts.NAME] heading."
        );
    }
    let usual = name.to_lowercase().replace('-', "_");
    let usual = usual.trim_start_matches("caldav_");
    if [OF_ALL_ACCOUNTS, OF_AN_ACCOUNT]
        .iter()
        .any(|known| keys::find(known, usual).is_some())
    {
        return format!("{name} is not a known key. Write it as {usual}.");
    }
    // Anything else may be the front of a secret that was pasted on a line of its own.
    let is_word = name.len() <= 32
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
    let expected: Vec<_> = expected.iter().map(|(key, _)| *key).collect();
    format!(
        "{} is not a known key. Here it can be: {}.",
        if is_word { name } else { "This" },
        expected.join(", ")
    )
}
