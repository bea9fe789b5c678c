//! `check` tests each account's settings, connection, login and calendars, and then the settings
//! that hold for all accounts. It prints a row for each step.

mod account;
mod report;
mod shared;

pub use account::{Discovered, advise_on_address, check_account, discover};
pub use report::Verdict;

use crate::io::{Fatal, Settings, terminal};
use report::Report;
use std::process::ExitCode;

/// Runs all tests, and fails if any of them does.
pub fn check(settings: Settings) -> Result<ExitCode, Fatal> {
    let settings = settings.for_a_person();
    let config = &settings.config;
    let mut report = Report::new(config, None);
    if let Some(path) = &settings.file {
        report.row(Verdict::Passed, "Settings", path.display().to_string())?;
    }
    if !settings.warnings.is_empty() {
        report.include(Verdict::Warning);
    }
    for account in config.accounts() {
        if let Some(name) = account.id.name() {
            terminal::print(&format!("\nAccount {name}"))?;
        }
        let check = check_account(&settings, account)?;
        report.include(check.verdict);
        if let Some(found) = &check.found {
            advise_on_address(config, &account.id, found)?;
        }
    }
    if !config.named.is_empty() {
        terminal::print("")?;
    }
    report.shared_settings(&settings)?;
    match report.worst {
        Verdict::Failed => return Ok(ExitCode::FAILURE),
        Verdict::Warning => terminal::print("It works, but read the warnings.")?,
        Verdict::Passed | Verdict::Note => terminal::print("All is well.")?,
    }
    Ok(ExitCode::SUCCESS)
}
