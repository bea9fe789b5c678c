//! The commands of the command line. Each gives the exit code, or the error that ended it.

mod agenda;
mod call;
mod check;
mod export;
mod grants;
mod history;
mod import;
mod login;
mod logout;
mod results;
mod tools;

pub use agenda::{AgendaOptions, agenda};
pub use call::{Arguments, Consent, call, parse_arguments};
pub use check::check;
pub use export::{ExportOptions, export};
pub use grants::{GrantsAction, PairOptions, grants, pair};
pub use history::{HistoryOptions, history, undo};
pub use import::{ImportOptions, import};
pub use login::{LoginOptions, login};
pub use logout::logout;
pub use tools::tools;

use super::{Fatal, Settings, http_server, stdio, terminal};
use crate::trace;
use std::path::Path;
use std::process::ExitCode;

/// Serves MCP over HTTP if there is an address to listen on, and otherwise on stdin and stdout.
pub fn serve(settings: Settings, address: Option<&str>) -> Result<ExitCode, Fatal> {
    match address {
        Some(address) => http_server::serve(settings, address)?,
        None => stdio::serve(settings)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs a recorded trace again, and fails if the engine's outputs differ from the recorded ones.
pub fn replay(path: &Path, shows_timeline: bool) -> Result<ExitCode, Fatal> {
    let text = std::fs::read(path).map_err(|error| {
        Fatal(format!(
            "Cannot read {}: {error}. Name one of the files in the trace directory.",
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
