//! Checks the list of calendars that are shown but are not the user's own time.
//!
//! Only the server knows which calendars there are, so these checks refuse just what no server
//! could make sense of.

use super::account::refuse_credentials_in;
use super::{ConfigError, Values, is_account_name};
use crate::dav::registry::split_id;
use crate::message::message;
use crate::setting::Setting;

/// The entries of the list, trimmed.
pub(super) fn entries(values: &Values) -> Result<Vec<String>, ConfigError> {
    let mut entries = values.items(Setting::NotBusy);
    // The list may end with a comma.
    if let [_, .., ""] = entries[..] {
        entries.pop();
    }
    for (entry, number) in entries.iter().zip(1..) {
        if split_id(entry).1.trim().is_empty() {
            return Err(fault_in_entry(
                number,
                "names no calendar. List calendars or accounts, as in Holidays, partner, \
                 work:team.",
            ));
        }
        refuse_credentials_in(Setting::NotBusy, entry)?;
    }
    Ok(entries.into_iter().map(String::from).collect())
}

/// Fails if an entry begins with `NAME:`, and that is none of the accounts' `names`.
pub(super) fn check_prefixes(entries: &[String], names: &[&str]) -> Result<(), ConfigError> {
    for (entry, number) in entries.iter().zip(1..) {
        let (Some(prefix), rest) = split_id(entry) else {
            continue;
        };
        // In a name such as `Holidays: Bavaria`, the colon is a part of the name.
        let is_meant_as_an_account =
            is_account_name(&prefix.to_lowercase()) && !rest.starts_with(' ');
        if is_meant_as_an_account && !names.contains(&prefix) {
            let fix = match names.first() {
                Some(first) => format!(
                    "Write it like {first}:team. The accounts are: {}.",
                    names.join(", ")
                ),
                None => "Give only the calendar's name or path, as in Holidays.".to_owned(),
            };
            let fault = format!("has no account's name before its colon. {fix}");
            return Err(fault_in_entry(number, &fault));
        }
    }
    Ok(())
}

/// An entry is named by its number, since its text could be a misplaced secret.
fn fault_in_entry(number: usize, fault: &str) -> ConfigError {
    let entry = format!("Entry {number} of ");
    ConfigError::new(
        Setting::NotBusy,
        message!(entry, Setting::NotBusy, " ", fault),
    )
}
