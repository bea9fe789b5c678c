//! Keeps one login from being added twice, which would give each of its calendars two names.

use crate::io::blocking::{LocalClient, with_reader};
use crate::io::cli::check::{Discovered, discover};
use crate::io::settings::{Identity, SettingsFile};
use crate::io::{Environment, Fatal, Settings};
use serde::Deserialize;
use serde_json::{Value, json};

/// The name of the account that has this address and user name.
pub fn account_of<'a>(identity: &Identity, file: &'a SettingsFile) -> Option<&'a str> {
    let mut accounts = file.accounts.iter();
    let (name, _) = accounts.find(|(_, values)| Identity::of(values) == *identity)?;
    Some(name)
}

/// The error for a login that the account `existing` has already.
pub fn refusal(existing: &str) -> Fatal {
    Fatal(format!(
        "The account {existing} has this login already, and with a second one each calendar would \
         be listed twice. To renew its password, run: caldav-mcp login --name {existing}\n\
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

/// Fails if another account of `file` has the login of the new account `name`, though at another
/// address or under another spelling of the user name. `found` is what the new one has reached.
///
/// One host may run several servers, and one server may have several host names. So each account on
/// that host or with that user name is asked what it has. If one with both does not answer, this
/// gives a warning.
pub fn refuse_other_addresses(
    environment: &Environment,
    file: &SettingsFile,
    name: &str,
    identity: &Identity,
    found: &Discovered,
) -> Result<Vec<String>, Fatal> {
    let origin = |identity: &Identity| identity.url.as_ref().map(url::Url::origin);
    let events_of = |name| ask(environment, file, name, coming_events).unwrap_or_default();
    let mut warnings = Vec::new();
    for (other, values) in file.accounts.iter().filter(|(other, _)| *other != name) {
        let theirs = Identity::of(values);
        let has_same_username = theirs.username == identity.username;
        if origin(&theirs) == origin(identity) {
            match ask(environment, file, other, discover) {
                Ok(saved) => {
                    let principal = &saved.info.principal;
                    let has_same_principal =
                        principal.is_some() && *principal == found.info.principal;
                    if (has_same_username || has_same_principal) && share_a_calendar(&saved, found)
                    {
                        return Err(refusal(other));
                    }
                }
                Err(_) if has_same_username => warnings.push(format!(
                    "Warning: the account {other} has the same server and user name. If it has the \
                     same calendars, remove it with: caldav-mcp logout {other}"
                )),
                Err(_) => {}
            }
        } else if has_same_username {
            // The calendars alone would not tell, since many servers give each user the same ones.
            let events = events_of(other);
            if !events.is_empty() && events == events_of(name) {
                return Err(refusal(other));
            }
        }
    }
    Ok(warnings)
}

/// Asks the server of the account `name`, with that account's own credentials.
fn ask<T>(
    environment: &Environment,
    file: &SettingsFile,
    name: &str,
    question: fn(&mut LocalClient) -> Result<T, Fatal>,
) -> Result<T, Fatal> {
    let settings = Settings::of_one_account(environment, file, name)?;
    with_reader(settings.without_cache(), question)
}

fn share_a_calendar(one: &Discovered, other: &Discovered) -> bool {
    let (ours, theirs) = (&one.listing.calendars, &other.listing.calendars);
    ours.iter()
        .any(|calendar| theirs.iter().any(|same| same.id == calendar.id))
}

/// What tells one stored event from another, and does not depend on its account's settings.
#[derive(Deserialize, PartialEq)]
struct StoredEvent {
    /// The id encodes the event's path on the server.
    id: String,
    uid: Option<String>,
    summary: Option<String>,
    start: Option<Value>,
    last_modified: Option<String>,
}

/// The first events of the coming year.
fn coming_events(client: &mut LocalClient) -> Result<Vec<StoredEvent>, Fatal> {
    #[derive(Deserialize)]
    struct Found {
        events: Vec<StoredEvent>,
    }
    let search = json!({"from": "today", "one_per_series": true, "view": "full", "limit": 10});
    Ok(client.read::<Found>("search_events", search)?.events)
}
