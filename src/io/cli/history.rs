//! `history` lists the recorded changes, and `undo` reverses one of them.

use super::call::{Consent, run_tool};
use crate::config::{Config, UndoScope};
use crate::io::files::Directory;
use crate::io::{Fatal, Settings, terminal};
use crate::machine::describe_history;
use crate::message::message;
use crate::setting::Setting;
use serde_json::json;
use std::process::ExitCode;

/// Lists the changes in the history directory. It fails if one of the files cannot be read.
pub fn history(settings: Settings) -> Result<ExitCode, Fatal> {
    let (directory, config) = (history_directory(&settings)?, &settings.config);
    let setting = config.name_of(Setting::HistoryDir, None);
    let names = directory.list().map_err(|error| {
        Fatal(format!(
            "{setting} cannot be read: {error}. Name a directory that belongs to you."
        ))
    })?;
    let (mut files, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for name in names {
        match directory.load(&name) {
            Ok(Some(content)) => files.push((name, content)),
            // Another process has removed an expired file since the listing.
            Ok(None) => {}
            Err(error) => {
                terminal::warn(&format!("{name} in {setting} cannot be read: {error}."));
                status = ExitCode::FAILURE;
            }
        }
    }
    let lines = describe_history(&files, config);
    if lines.is_empty() {
        terminal::warn("No changes are recorded.");
    }
    terminal::print_lines(&lines)?;
    Ok(status)
}

/// Reverses the change with that id, or else the latest change of any client.
pub fn undo(
    mut settings: Settings,
    change_id: Option<&str>,
    consent: Consent,
) -> Result<ExitCode, Fatal> {
    history_directory(&settings)?;
    settings.config.undo_scope = UndoScope::AllClients;
    let result = run_tool(
        settings,
        "undo_change",
        json!({"change_id": change_id}),
        consent,
    )?;
    terminal::print(&format!("{result:#}"))?;
    Ok(ExitCode::SUCCESS)
}

fn history_directory(settings: &Settings) -> Result<Directory, Fatal> {
    let directory = settings.history_directory.clone().map(Directory);
    directory.ok_or_else(|| history_is_off(&settings.config))
}

fn history_is_off(config: &Config) -> Fatal {
    Fatal(config.render(&message!(
        Setting::HistoryDir,
        " is not set, so no changes are kept. Set it to a directory."
    )))
}
