//! Keeps one login from being added twice, which would show each of its entries twice.

use crate::io::blocking::with_reader;
use crate::io::cli::check::{Discovered, discover};
use crate::io::settings::{Identity, SettingsFile};
use crate::io::{Environment, Fatal, Settings};

/// The name of the account that has this address and user name.
pub fn account_of<'a>(identity: &Identity, file: &'a SettingsFile) -> Option<&'a str> {
    let mut accounts = file.accounts.iter();
    let (name, _) = accounts.find(|(_, values)| Identity::of(values) == *identity)?;
    Some(name)
}

/// The error for a login that the account `existing` has already.
pub fn refusal(existing: &str) -> Fatal {
    Fatal(format!(
        "The account {existing} has this login already, and with a second one each entry would \
         show twice. To renew its password, run: caldav-mcp login --name {existing}\n\
         To replace it, first run: caldav-mcp logout {existing}"
    ))
}

/// The error for a link that the feed `existing` has already.
pub fn refusal_of_a_feed(existing: &str) -> Fatal {
    Fatal(format!(
        "The account {existing} has this link already, and with a second one each entry would show \
         twice. To replace it, first run: caldav-mcp logout {existing}"
    ))
}

/// Fails if an account other than `name` reaches one of the calendars that were `found` as the same
/// user, though at another address or under another spelling of the user name.
///
/// One host may run several servers, so the accounts on that host are asked what they have. For one
/// that does not answer but has the same user name, it gives a warning.
pub fn refuse_other_addresses(
    environment: &Environment,
    file: &SettingsFile,
    name: &str,
    identity: &Identity,
    found: &Discovered,
) -> Result<Vec<String>, Fatal> {
    let origin = |identity: &Identity| identity.url.as_ref().map(url::Url::origin);
    let mut warnings = Vec::new();
    for (other, values) in &file.accounts {
        let theirs = Identity::of(values);
        if other == name || origin(&theirs) != origin(identity) {
            continue;
        }
        let has_same_username = theirs.username == identity.username;
        match discover_saved(environment, file, other) {
            Ok(saved) => {
                let principal = &saved.info.principal;
                let has_same_principal = principal.is_some() && *principal == found.info.principal;
                if (has_same_username || has_same_principal) && share_a_calendar(&saved, found) {
                    return Err(refusal(other));
                }
            }
            Err(_) if has_same_username => warnings.push(format!(
                "Warning: the account {other} has the same server and user name. If it has the \
                 same calendars, each entry now shows twice. To remove it, run: caldav-mcp logout \
                 {other}"
            )),
            Err(_) => {}
        }
    }
    Ok(warnings)
}

/// Asks the server of a saved account for its calendars, with that account's own credentials.
fn discover_saved(
    environment: &Environment,
    file: &SettingsFile,
    name: &str,
) -> Result<Discovered, Fatal> {
    let settings = Settings::of_one_account(environment, file, name)?;
    with_reader(settings.without_cache(), discover)
}

fn share_a_calendar(one: &Discovered, other: &Discovered) -> bool {
    let (ours, theirs) = (&one.listing.calendars, &other.listing.calendars);
    ours.iter()
        .any(|calendar| theirs.iter().any(|same| same.id == calendar.id))
}
