//! The list of feeds in `CALDAV_FEEDS`.

use super::feed::{OF_A_CALDAV_ACCOUNT, feed_link};
use super::{ACCOUNT_NAME_RULE, ConfigError, Origin, Value, Values, is_account_name};
use crate::dav::feed::parse_link;
use crate::message::{Message, message};
use crate::setting::Setting;

/// The settings of the top level that also hold for the feeds in the list, which have no section
/// in which to give their own.
pub(super) const SHARED_WITH_THE_LIST: [Setting; 2] = [Setting::UserEmail, Setting::AllowPlaintext];

const HOW_TO_WRITE_THE_LIST: &str =
    "Write it like work=https://example.com/a.ics, with a space before the next.";

/// The name and the values of each feed in the list of the top level, as if each had a section.
pub(crate) fn listed_feeds(top_level: &Values) -> Result<Vec<(String, Values)>, ConfigError> {
    let list = top_level.text(Setting::Feeds).unwrap_or_default();
    let items = list
        .split_whitespace()
        .map(|item| item.trim_matches([',', ';', '"', '\'']))
        .filter(|item| !item.is_empty());
    let mut feeds = Vec::new();
    for (item, number) in items.zip(1..) {
        // An item is named by its number, since its text is a secret.
        let at_item = |fault: Message| {
            let subject = message![format!("Entry {number} of "), Setting::Feeds, " "];
            ConfigError::new(Setting::Feeds, subject.then(fault))
        };
        let (name, link) = split_item(item).map_err(at_item)?;
        let mut values = top_level.only(&SHARED_WITH_THE_LIST);
        feed_link(link, &values).map_err(at_item)?;
        values.set(Setting::Feed, Value::Text(link.into()), Origin::Argument);
        feeds.push((name.to_owned(), values));
    }
    Ok(feeds)
}

/// Splits `NAME=LINK`.
fn split_item(item: &str) -> Result<(&str, &str), Message> {
    let is_pair = |(name, link): &(&str, &str)| !name.contains(':') && !link.is_empty();
    let Some((name, link)) = item.split_once('=').filter(is_pair) else {
        return Err(message!["is not NAME=LINK. ", HOW_TO_WRITE_THE_LIST]);
    };
    if !is_account_name(name) {
        return Err(message![
            "has a name that cannot be used. ",
            ACCOUNT_NAME_RULE
        ]);
    }
    // A link may have commas, so one that seems to have another item after a comma is ambiguous.
    let is_an_item = |piece: &str| {
        let pair = piece.split_once('=');
        pair.is_some_and(|(name, link)| is_account_name(name) && parse_link(link).is_some())
    };
    if link.split([',', ';']).skip(1).any(is_an_item) {
        return Err(message!["holds two feeds. ", HOW_TO_WRITE_THE_LIST]);
    }
    Ok((name, link))
}

/// Fails if the top level has feeds and a part of a CalDAV account, but not its URL. Going on
/// without that account would offer its busy time as free.
pub(super) fn refuse_half_an_account(top_level: &Values) -> Result<(), ConfigError> {
    let mut settings = OF_A_CALDAV_ACCOUNT.into_iter();
    match settings.find(|&setting| top_level.is_set(setting)) {
        Some(setting) if !top_level.is_set(Setting::Url) => {
            let fault = message![
                "is set, but ",
                Setting::Url,
                " is missing. Set both or, to use only feeds, neither."
            ];
            Err(ConfigError::about(setting, fault))
        }
        _ => Ok(()),
    }
}
