//! `history` says what the recorded changes were, and `undo` reverses one of them.

use super::call::{Consent, require_writes, run_tool};
use super::results::Undone;
use crate::config::{Config, UndoScope};
use crate::io::files::Directory;
use crate::io::{Fatal, Settings, terminal};
use crate::machine::{describe_history, files_by_change, shorten_change};
use crate::setting::{Setting, SettingName};
use serde_json::json;
use std::collections::BTreeMap;
use std::process::ExitCode;

/// How many changes `history` lists unless it is asked for all.
const USUAL_COUNT: usize = 20;

/// What `history` is told on the command line.
#[derive(clap::Args)]
pub struct HistoryOptions {
    /// List every change, and not only the latest 20, and every entry of a large import
    #[arg(long)]
    all: bool,
}

/// Lists the latest changes, oldest first. It fails if one of their files cannot be read.
pub fn history(settings: Settings, options: &HistoryOptions) -> Result<ExitCode, Fatal> {
    let mut history = History::open(&settings)?;
    let names = history.names()?;
    let changes = files_by_change(&names);
    let left_out = if options.all {
        0
    } else {
        changes.len().saturating_sub(USUAL_COUNT)
    };
    let mut changes: Vec<_> = changes.into_iter().skip(left_out).collect();
    let mut shortened = Vec::new();
    for (id, files) in changes.iter_mut().filter(|_| !options.all) {
        shortened.extend(shorten_change(files).map(|count| (*id, count)));
    }
    let files = history.load(changes.into_iter().flat_map(|(_, files)| files));
    let mut lines = Vec::new();
    for step in describe_history(&files, &settings.config) {
        let id = step.change_id;
        lines.push(match step.description {
            Ok(step) => {
                let undoes = step.undoes.map(|other| format!(" That undid {other}."));
                let undoes = undoes.unwrap_or_default();
                format!("{id}  {}  {}{undoes}", step.made_at, step.sentences)
            }
            Err(reason) => format!("{id}  This change is skipped, because {reason}."),
        });
    }
    terminal::print_lines(&lines)?;
    for (id, count) in shortened {
        terminal::warn(&format!(
            "Change {id} has {count} more entries. To see them, add --all."
        ));
    }
    if left_out > 0 {
        terminal::warn(&format!(
            "These are the latest {USUAL_COUNT} changes. To see the {left_out} before them too, \
             add --all."
        ));
    } else if lines.is_empty() {
        terminal::warn("No changes are recorded.");
    }
    Ok(if history.has_unreadable_files {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

/// Reverses the change with that id, or else the latest change of any client, and says what that
/// did. It fails if only a part of the change was reversed.
pub fn undo(
    mut settings: Settings,
    change_id: Option<&str>,
    consent: Consent,
) -> Result<ExitCode, Fatal> {
    let mut history = History::open(&settings)?;
    require_writes(&settings.config, "undone")?;
    settings.config.undo_scope = UndoScope::AllClients;
    let config = settings.config.clone();
    let arguments = json!({"change_id": change_id});
    let result: Undone = run_tool(settings, "undo_change", arguments, consent)?;

    terminal::print(if result.undone {
        "The change is undone."
    } else {
        "Only a part of the change is undone."
    })?;
    if let Some(id) = &result.change_id {
        terminal::print_lines(&history.sentences_about(id, &config))?;
        terminal::print(&format!("To take this back, run: caldav-mcp undo {id}"))?;
    }
    for note in &result.notes {
        terminal::warn(&format!("Note: {note}"));
    }
    Ok(if result.undone {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Reads the history directory, and warns of each file that it cannot read.
struct History {
    directory: Directory,
    /// The setting that names the directory.
    setting: SettingName,
    has_unreadable_files: bool,
}

impl History {
    fn open(settings: &Settings) -> Result<Self, Fatal> {
        let setting = settings.config.name_of(Setting::HistoryDir, None);
        match &settings.history_directory {
            Some(path) => Ok(Self {
                directory: Directory(path.clone()),
                setting,
                has_unreadable_files: false,
            }),
            None => Err(Fatal(format!(
                "{setting} is not set, so no changes are kept. Set it to a directory. A first \
                 `caldav-mcp login` does that for you."
            ))),
        }
    }

    fn names(&self) -> Result<Vec<String>, Fatal> {
        self.directory.list().map_err(|error| {
            Fatal(format!(
                "{} cannot be read: {error}. Name a directory that belongs to you.",
                self.setting
            ))
        })
    }

    /// The content of these files, by name.
    fn load<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, Vec<u8>> {
        let mut files = BTreeMap::new();
        for name in names {
            match self.directory.load(name) {
                Ok(Some(content)) => _ = files.insert(name, content),
                // Another process has removed an expired file since the listing.
                Ok(None) => {}
                Err(error) => {
                    let setting = &self.setting;
                    terminal::warn(&format!("{name} in {setting} cannot be read: {error}."));
                    self.has_unreadable_files = true;
                }
            }
        }
        files
    }

    /// An indented line for each write of one change, as far as its files can be read.
    fn sentences_about(&mut self, change_id: &str, config: &Config) -> Vec<String> {
        let names = self.names().unwrap_or_default();
        let mut of_change = files_by_change(&names)
            .remove(change_id)
            .unwrap_or_default();
        let more = shorten_change(&mut of_change);
        let files = self.load(of_change.into_iter());
        describe_history(&files, config)
            .into_iter()
            .filter_map(|step| Some(format!("  {}", step.description.ok()?.sentences)))
            .chain(more.map(|count| format!("  And {count} more.")))
            .collect()
    }
}
