//! `export` writes calendars, or one entry, as .ics files.

use crate::config::Transfer;
use crate::io::blocking::with_reader;
use crate::io::files::{self, if_found};
use crate::io::{Fatal, Settings, terminal};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf, is_separator};
use std::process::ExitCode;

/// The most characters of a calendar's name that go into the name of its file.
const MAX_STEM_LENGTH: usize = 60;

/// What `export` is told on the command line.
#[derive(clap::Args)]
pub struct ExportOptions {
    /// A calendar or an account to export. Repeat it for several [default: all]
    #[arg(long = "calendar", value_name = "CALENDAR")]
    calendars: Vec<String>,
    /// Export only the entry with this id or ref, with all its occurrences
    #[arg(long, conflicts_with = "calendars")]
    id: Option<String>,
    /// A file that ends in .ics, or a directory [default: standard output]
    #[arg(long, value_name = "PATH")]
    to: Option<PathBuf>,
    /// Overwrite files without being asked
    #[arg(long)]
    yes: bool,
}

/// What the engine has read.
#[derive(Deserialize)]
struct Exported {
    files: Vec<ExportedFile>,
    #[serde(default)]
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct ExportedFile {
    name: String,
    entries: usize,
    #[serde(with = "crate::dav::bytes")]
    content: Vec<u8>,
}

/// Where an export goes.
#[derive(Clone, Copy)]
enum Target<'a> {
    StandardOutput,
    File(&'a Path),
    Directory(&'a Path),
}

impl<'a> Target<'a> {
    /// Tells by the path alone, so that adding a calendar never changes what a script writes.
    fn of(path: Option<&'a Path>) -> Self {
        match path {
            None => Self::StandardOutput,
            Some(path) if path == "-" => Self::StandardOutput,
            Some(path) if path.is_dir() || path.to_string_lossy().ends_with(is_separator) => {
                Self::Directory(path)
            }
            Some(path) => {
                let is_ics = path
                    .extension()
                    .is_some_and(|end| end.eq_ignore_ascii_case("ics"));
                if is_ics || path.exists() {
                    Self::File(path)
                } else {
                    Self::Directory(path)
                }
            }
        }
    }
}

/// Reads everything first, so that nothing is written unless all could be read.
pub fn export(mut settings: Settings, options: &ExportOptions) -> Result<ExitCode, Fatal> {
    settings.config.transfer = Some(Transfer::Export);
    settings.config.max_result_chars = None;
    let target = Target::of(options.to.as_deref());
    let mut names = options.calendars.iter().chain(&options.id);
    if names.any(|name| name.trim().is_empty()) {
        return Err(Fatal::new(
            "--calendar and --id cannot be empty. Give a name or an id.",
        ));
    }
    let arguments = json!({
        "calendars": options.calendars,
        "id": options.id,
        "only_one": !matches!(target, Target::Directory(_)),
    });
    let exported: Exported = with_reader(settings, |client| client.read("export", arguments))?;
    match target {
        Target::StandardOutput => {
            for file in &exported.files {
                terminal::print_file(&file.content)?;
            }
        }
        Target::File(path) => save(&[path.to_owned()], &exported.files, options.yes)?,
        Target::Directory(path) => save(
            &paths_in(path, &exported.files),
            &exported.files,
            options.yes,
        )?,
    }
    for note in &exported.notes {
        terminal::warn(&format!("Note: {note}"));
    }
    Ok(ExitCode::SUCCESS)
}

/// A path in the directory for each file. No two differ only in letter case.
fn paths_in(directory: &Path, files: &[ExportedFile]) -> Vec<PathBuf> {
    let mut taken = BTreeSet::new();
    let path_of = |file: &ExportedFile| {
        let name = percent_encoding::percent_decode_str(&file.name).decode_utf8_lossy();
        let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut stem: String = words.join("-").chars().take(MAX_STEM_LENGTH).collect();
        if stem.is_empty() {
            stem = "calendar".to_owned();
        }
        let (mut unique, mut number) = (stem.clone(), 1);
        while !taken.insert(unique.to_lowercase()) {
            number += 1;
            unique = format!("{stem}-{number}");
        }
        directory.join(unique + ".ics")
    };
    files.iter().map(path_of).collect()
}

/// Writes each file to its path, once the user has agreed to all that would be overwritten.
fn save(paths: &[PathBuf], files: &[ExportedFile], may_overwrite: bool) -> Result<(), Fatal> {
    let cannot_write = |path: &Path, reason: &dyn std::fmt::Display| {
        Fatal(format!(
            "Cannot write {}: {reason}. Name another place with --to.",
            path.display()
        ))
    };
    let mut existing = Vec::new();
    for path in paths {
        match if_found(fs::symlink_metadata(path)).map_err(|error| cannot_write(path, &error))? {
            Some(facts) if facts.is_file() => existing.push(path),
            Some(_) => return Err(cannot_write(path, &"it is no ordinary file")),
            None => {}
        }
    }
    if !existing.is_empty() && !may_overwrite {
        require_consent_to_overwrite(&existing)?;
    }
    for (path, file) in paths.iter().zip(files) {
        let write = if existing.contains(&path) {
            files::replace
        } else {
            files::create
        };
        std::path::absolute(path)
            .and_then(|path| write(&path, &file.content))
            .map_err(|error| cannot_write(path, &error))?;
        let noun = if file.entries == 1 {
            "entry"
        } else {
            "entries"
        };
        terminal::print_lines(&[format!(
            "Wrote {} {noun} to {}.",
            file.entries,
            path.display()
        )])?;
    }
    Ok(())
}

fn require_consent_to_overwrite(paths: &[&PathBuf]) -> Result<(), Fatal> {
    let names: Vec<_> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    let statement = format!("This would overwrite {}.", names.join(", "));
    if !terminal::has_person() {
        Err(Fatal(format!(
            "{statement} Nothing was written. Name another place with --to, or add --yes."
        )))
    } else if terminal::confirm(&statement) {
        Ok(())
    } else {
        Err(Fatal::new("Not confirmed. Nothing was written."))
    }
}
