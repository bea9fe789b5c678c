//! The commands of the command line.

mod agenda;
mod check;
mod login;
mod logout;
mod tools;

pub use agenda::agenda;
pub use check::check;
pub use login::{LoginOptions, login};
pub use logout::logout;
pub use tools::tools;

use super::blocking::with_client;
use super::files::Directory;
use super::{Fatal, Settings, http_server, stdio, terminal};
use crate::config::UndoScope;
use crate::{describe_history, trace};
use serde_json::{Map, Value};
use std::path::Path;
use std::process::ExitCode;

pub fn serve(settings: Settings, address: Option<&str>) -> Result<ExitCode, Fatal> {
    match address {
        Some(address) => http_server::serve(settings, address)?,
        None => stdio::serve(settings)?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn call(
    mut settings: Settings,
    tool: &str,
    arguments: &str,
    yes: bool,
) -> Result<ExitCode, Fatal> {
    let arguments: Map<String, Value> = serde_json::from_str(arguments).map_err(|error| {
        Fatal(format!(
            "The arguments are not a JSON object: {error}. Write them like '{{\"limit\": 5}}'."
        ))
    })?;
    // A confirm_token would die with this process.
    settings.config.elicitation = true;
    // Without a terminal the question becomes an error, which a model may be reading.
    settings.config.shows_titles &= terminal::has_person();
    with_client(settings, |client| {
        let mut refusal = None;
        let result = client.call(tool, arguments.into(), |question| {
            if !yes && !terminal::has_person() {
                refusal = Some(format!(
                    "{question}\nNothing was changed, because there is no terminal to ask on. To confirm, add --yes."
                ));
            } else if !yes && !terminal::confirm(question) {
                refusal = Some("Not confirmed. Nothing was changed.".to_owned());
            }
            refusal.is_none()
        });
        let content = result.map_err(|text| Fatal(refusal.unwrap_or(text)))?;
        terminal::print(&format!("{content:#}"))?;
        Ok(ExitCode::SUCCESS)
    })
}

const NO_HISTORY: &str = "CALDAV_HISTORY_DIR is not set, so no changes are kept. Set it, or history_dir in the settings file, to a directory.";

pub fn undo(
    mut settings: Settings,
    change_id: Option<String>,
    yes: bool,
) -> Result<ExitCode, Fatal> {
    if settings.history_directory.is_none() {
        return Err(Fatal(NO_HISTORY.into()));
    }
    settings.config.undo_scope = UndoScope::AllClients;
    call(
        settings,
        "undo_change",
        &serde_json::json!({"change_id": change_id}).to_string(),
        yes,
    )
}

pub fn history(settings: Settings) -> Result<ExitCode, Fatal> {
    let Some(history) = settings.history_directory.map(Directory) else {
        return Err(Fatal(NO_HISTORY.into()));
    };
    let names = history.list().map_err(|error| {
        Fatal(format!(
            "CALDAV_HISTORY_DIR cannot be read: {error}. Name a directory that belongs to you."
        ))
    })?;
    let (mut files, mut status) = (Vec::new(), ExitCode::SUCCESS);
    for name in names {
        match history.load(&name) {
            // Another process may have removed an expired file since the listing.
            Ok(content) => files.extend(content.map(|content| (name, content))),
            Err(error) => {
                terminal::warn(&format!(
                    "{name} in CALDAV_HISTORY_DIR cannot be read: {error}."
                ));
                status = ExitCode::FAILURE;
            }
        }
    }
    let lines = describe_history(&files, &settings.config);
    if lines.is_empty() {
        terminal::warn("No changes are recorded.");
    }
    terminal::print_lines(&lines)?;
    Ok(status)
}

pub fn replay(path: &Path, shows_timeline: bool) -> Result<ExitCode, Fatal> {
    let text = std::fs::read(path).map_err(|error| {
        Fatal(format!(
            "Cannot read {}: {error}. Name one of the files in CALDAV_TRACE.",
            path.display()
        ))
    })?;
    if shows_timeline {
        terminal::print_lines(&trace::timeline(&text)?)?;
    }
    let replay = trace::replay(&text)?;
    terminal::print(&replay.to_string())?;
    Ok(if replay.is_success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
