//! `import` puts the entries of an .ics file into a calendar.

use super::call::{Consent, asking_on_the_terminal, call_with_consent, require_consent};
use crate::calendar::split::MAX_FILE_BYTES;
use crate::config::Transfer;
use crate::io::blocking::with_client;
use crate::io::{Fatal, Settings, terminal};
use crate::setting::Setting;
use serde::Deserialize;
use serde_json::json;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What `import` is told on the command line.
#[derive(clap::Args)]
pub struct ImportOptions {
    /// An .ics file, or - for standard input
    file: PathBuf,
    /// The calendar's name or id [default: your default calendar]
    #[arg(long, value_name = "CALENDAR")]
    calendar: Option<String>,
    /// Only say what would be imported
    #[arg(long)]
    dry_run: bool,
    /// Confirm without being asked
    #[arg(long)]
    yes: bool,
}

/// What the engine says of an import.
#[derive(Deserialize)]
struct Outcome {
    calendar: String,
    new: usize,
    newer: usize,
    unchanged: usize,
    refused: usize,
    #[serde(default)]
    remaining: usize,
    refusals: Vec<Refusal>,
    change_id: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
}

/// An entry of the file that is left out.
#[derive(Deserialize)]
struct Refusal {
    line: usize,
    title: Option<String>,
    reason: String,
}

/// Imports the file, and says what became of its entries. It fails if any is refused or was not
/// tried.
pub fn import(mut settings: Settings, options: &ImportOptions) -> Result<ExitCode, Fatal> {
    let config = &mut settings.config;
    if config.read_only {
        let setting = config.name_of(Setting::ReadOnly, None);
        return Err(Fatal(format!(
            "Nothing is imported while {setting} is on. Turn it off."
        )));
    }
    if options
        .calendar
        .as_ref()
        .is_some_and(|name| name.trim().is_empty())
    {
        return Err(Fatal::new(
            "--calendar cannot be empty. Give a name or an id.",
        ));
    }
    let file = read(&options.file)?;
    config.transfer = Some(Transfer::Import);
    config.max_result_chars = None;

    let consent = if options.yes {
        Consent::Given
    } else {
        Consent::Ask
    };
    let mut question = String::new();
    let outcome: Outcome = with_client(asking_on_the_terminal(settings), |client| {
        client.upload(file);
        let arguments = json!({"calendar_id": options.calendar, "dry_run": options.dry_run});
        call_with_consent(client, "import", arguments, |text| {
            text.clone_into(&mut question);
            if options.yes {
                terminal::warn(text);
            }
            require_consent(consent, text)
        })
    })?;

    outcome.print(options.dry_run)?;
    for note in outcome
        .notes
        .iter()
        .filter(|note| !question.contains(*note))
    {
        terminal::warn(&format!("Note: {note}"));
    }
    Ok(if outcome.refused + outcome.remaining == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Reads the file, or just enough of it to show that it is too large.
fn read(path: &Path) -> Result<Vec<u8>, Fatal> {
    let mut content = Vec::new();
    let mut take = |source: &mut dyn Read| {
        source
            .take(MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut content)
    };
    let outcome = if path == "-" {
        take(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| take(&mut file))
    };
    match outcome {
        Ok(_) => Ok(content),
        // A link may be a secret, so it is not repeated.
        Err(_) if path.to_string_lossy().contains("://") => Err(Fatal::new(
            "`import` takes a file, not a link. Download the file first or, to keep reading it as \
             a feed, give the link to `caldav-mcp login`.",
        )),
        Err(error) => Err(Fatal(format!(
            "Cannot read {}: {error}. Name an .ics file.",
            path.display()
        ))),
    }
}

impl Outcome {
    fn print(&self, is_dry_run: bool) -> Result<(), Fatal> {
        let opening = if is_dry_run {
            "Nothing was changed. An import into"
        } else {
            "The import into"
        };
        let mut lines = vec![format!(
            "{opening} {} {} {} new, {} newer, {} unchanged, {} refused{}.",
            self.calendar,
            if is_dry_run { "would have" } else { "had" },
            self.new,
            self.newer,
            self.unchanged,
            self.refused,
            match self.remaining {
                0 => String::new(),
                count => format!(", {count} still to do"),
            }
        )];
        for Refusal {
            line,
            title,
            reason,
        } in &self.refusals
        {
            lines.push(match title {
                Some(title) => format!("  Line {line}, {title}: {reason}"),
                None => format!("  Line {line}: {reason}"),
            });
        }
        if let Some(id) = &self.change_id {
            lines.push(format!("To take this back, run: caldav-mcp undo {id}"));
        }
        terminal::print_lines(&lines)
    }
}
