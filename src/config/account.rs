//! The settings that differ from one account to the next.

use super::feed::{check_feed, needs_a_name};
use super::{ConfigError, Values};
use crate::dav::origin::{has_userinfo, is_loopback};
use crate::message::{SetTo, message};
use crate::setting::{AccountId, Setting};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

/// The sentence that says which names [`is_account_name`] accepts.
pub(crate) const ACCOUNT_NAME_RULE: &str = "An account's name takes 1 to 32 of a-z, 0-9 and -.";

/// What the engine knows about one account. Its password, token or link stays with the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AccountConfig {
    #[serde(rename = "name", skip_serializing_if = "AccountId::is_unnamed")]
    pub id: AccountId,
    /// Where the search for its calendars starts. An account without a URL is a feed, or is not
    /// set up.
    pub url: Option<Url>,
    /// The setting that gives its link, if it is a feed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feed: Option<Setting>,
    pub login: Login,
    /// The setting that names the file with its password or token, if that is in a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_file: Option<Setting>,
    /// A checksum of the user name or of a feed's link, which keeps two users' cache files apart.
    #[serde(rename = "user")]
    pub checksum: u32,
    /// The entries of the allow-list, trimmed. An empty list allows every calendar.
    pub calendars: Vec<String>,
    /// The user's addresses with commas between them, in lower case and without `mailto:`.
    pub user_email: Option<String>,
    /// Whether writes to this account are refused while other accounts may still take them.
    pub is_read_only: bool,
}

/// Which kind of credentials the driver holds for an account.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Login {
    #[default]
    Missing,
    Password,
    Token,
}

impl AccountConfig {
    /// Checks the account's own values.
    pub(super) fn from_values(id: AccountId, values: &Values) -> Result<Self, ConfigError> {
        let url = values.text(Setting::Url);
        let username = values.text(Setting::Username).unwrap_or_default();
        let feed = source_of(Setting::Feed, values)?;
        match feed {
            Some(source) if id.is_unnamed() => return Err(needs_a_name(source)),
            Some(source) => check_feed(source, values)?,
            None => {}
        }
        let mut account = Self {
            url: url.map(|text| server_url(text, values)).transpose()?,
            feed,
            login: login(values)?,
            secret_file: [Setting::PasswordFile, Setting::TokenFile]
                .into_iter()
                .find(|&file| values.is_set(file)),
            checksum: crc32fast::hash(username.as_bytes()),
            calendars: allow_list(values)?,
            user_email: user_email(values)?,
            // At the top level the setting takes the writing tools away instead.
            is_read_only: !id.is_unnamed() && values.switch(Setting::ReadOnly)? == Some(true),
            id,
        };
        if let Some(link) = feed.and_then(|source| values.text(source)) {
            account.note_link(link);
        }
        Ok(account)
    }

    pub fn is_feed(&self) -> bool {
        self.feed.is_some()
    }

    /// Keeps enough of a feed's link to notice when it is replaced, and too little to find it by.
    pub fn note_link(&mut self, link: &str) {
        self.checksum = crc32fast::hash(&Sha256::digest(link));
    }

    /// The user's addresses, as far as the settings give them.
    pub fn user_emails(&self) -> impl Iterator<Item = &str> {
        self.user_email.iter().flat_map(|list| list.split(','))
    }
}

/// Whether `name` keeps to [`ACCOUNT_NAME_RULE`], which makes it safe in ids and file names.
pub(crate) fn is_account_name(name: &str) -> bool {
    (1..=32).contains(&name.len())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Parses the address of a server to which an account with these values may send its password.
pub(crate) fn server_url(text: &str, values: &Values) -> Result<Url, ConfigError> {
    let fault = match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            let is_exposed = url.scheme() == "http" && !is_loopback(&url);
            if has_userinfo(&url) {
                message!(
                    "holds a user name or password. Move them to ",
                    Setting::Username,
                    " and ",
                    Setting::Password,
                    "."
                )
            } else if url.query().is_some() || url.fragment().is_some() {
                message!(
                    "has a query or a fragment. Remove the ? or # and all that follows it. If it \
                     is the link of a feed, add it with `caldav-mcp login`, or in ",
                    Setting::Feeds.variable(),
                    "."
                )
            } else if is_exposed && !values.has_opted_into(Setting::AllowPlaintext) {
                message!(
                    "uses http://, which would send the password unencrypted. Use https://, or ",
                    SetTo(Setting::AllowPlaintext, true),
                    " on a network that you trust."
                )
            } else {
                return Ok(url);
            }
        }
        Ok(url) if url.scheme().starts_with("webcal") => message!(
            "is the link of a feed, not a CalDAV address. Add it with `caldav-mcp login`, or in ",
            Setting::Feeds.variable(),
            "."
        ),
        _ => message!("is not an http(s) URL. Write it like https://dav.example.com/."),
    };
    Err(ConfigError::about(Setting::Url, fault))
}

/// Refuses a calendar that is given as a URL with credentials, which would reach traces.
pub(super) fn refuse_credentials_in(setting: Setting, calendar: &str) -> Result<(), ConfigError> {
    if Url::parse(calendar).is_ok_and(|url| has_userinfo(&url)) {
        return Err(ConfigError::about(
            setting,
            "holds a URL with a user name or password. Give only the calendar's path.",
        ));
    }
    Ok(())
}

fn login(values: &Values) -> Result<Login, ConfigError> {
    let has_username = values.is_set(Setting::Username);
    let password = source_of(Setting::Password, values)?;
    let token = source_of(Setting::Token, values)?;
    let part_of_a_password_login = password.or(has_username.then_some(Setting::Username));
    match (token, part_of_a_password_login) {
        (Some(token), Some(other)) => Err(both_are_set(
            token,
            other,
            "Keep either the token, or the user name and password.",
        )),
        (Some(_), None) => Ok(Login::Token),
        (None, _) if has_username && password.is_some() => Ok(Login::Password),
        (None, _) => Ok(Login::Missing),
    }
}

/// The setting that gives a secret, which is `secret` itself or the one that names its file.
fn source_of(secret: Setting, values: &Values) -> Result<Option<Setting>, ConfigError> {
    let file = secret.alternative().filter(|&file| values.is_set(file));
    match file {
        Some(file) if values.is_set(secret) => Err(both_are_set(secret, file, "Keep one of them.")),
        Some(file) => Ok(Some(file)),
        None => Ok(values.is_set(secret).then_some(secret)),
    }
}

fn both_are_set(one: Setting, other: Setting, fix: &str) -> ConfigError {
    ConfigError::about(one, message!("and ", other, " are both set. ", fix))
}

fn allow_list(values: &Values) -> Result<Vec<String>, ConfigError> {
    // Unlike other settings, an empty one does not count as unset, which would allow everything.
    if !values.is_written(Setting::Calendars) {
        return Ok(Vec::new());
    }
    let calendars = values.names(Setting::Calendars)?;
    for calendar in &calendars {
        refuse_credentials_in(Setting::Calendars, calendar)?;
    }
    Ok(calendars)
}

fn user_email(values: &Values) -> Result<Option<String>, ConfigError> {
    if !values.is_set(Setting::UserEmail) {
        return Ok(None);
    }
    match mail_addresses(&values.items(Setting::UserEmail).join(",")) {
        Some(addresses) => Ok(Some(addresses.join(","))),
        None => Err(ConfigError::about(
            Setting::UserEmail,
            "holds something that is not an e-mail address. Write it like ada@example.com, with \
             commas between several, or unset it.",
        )),
    }
}

/// The addresses in a list, in lower case. It gives `None` unless the list holds only addresses.
///
/// The list may have commas, semicolons or spaces, and may be copied from a mail program, as in
/// `Ada <ada@example.com>`.
pub(crate) fn mail_addresses(list: &str) -> Option<Vec<String>> {
    let list = list.to_lowercase().replace('<', " <");
    let has_display_names = list.contains('<');
    let is_separator = |letter: char| letter.is_whitespace() || matches!(letter, ',' | ';');
    let mut addresses = Vec::new();
    for word in list.split(is_separator) {
        let is_part_of_a_name = has_display_names && !word.contains(['@', '<']);
        let address = word
            .trim_matches(['<', '>', '[', ']', '"', '\''])
            .trim_start_matches("mailto:");
        if is_part_of_a_name || address.is_empty() {
            continue;
        }
        let (user, host) = address.split_once('@')?;
        if user.is_empty() || host.is_empty() || host.contains('@') {
            return None;
        }
        addresses.push(address.to_owned());
    }
    (!addresses.is_empty()).then_some(addresses)
}
