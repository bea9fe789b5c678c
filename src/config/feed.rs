//! The settings of an account that is a feed.

use super::{ConfigError, Values};
use crate::dav::feed::parse_link;
use crate::dav::origin::is_loopback;
use crate::message::{Message, SetTo, message};
use crate::setting::Setting;
use url::Url;

/// The settings that only an account on a CalDAV server has.
pub(crate) const OF_A_CALDAV_ACCOUNT: [Setting; 7] = [
    Setting::Url,
    Setting::Username,
    Setting::Password,
    Setting::PasswordFile,
    Setting::Token,
    Setting::TokenFile,
    Setting::Calendars,
];

/// Parses the link of a feed whose account has these values. The error follows a setting's name.
pub(crate) fn feed_link(text: &str, values: &Values) -> Result<Url, Message> {
    let Some(link) = parse_link(text) else {
        return Err("is not one link that begins with https:// or webcal://.".into());
    };
    let is_exposed = link.scheme() == "http" && !is_loopback(&link);
    if is_exposed && !values.has_opted_into(Setting::AllowPlaintext) {
        return Err(message![
            "uses http://, so anybody on the path could read the link and change the calendar. Use \
             https://, or ",
            SetTo(Setting::AllowPlaintext, true),
            ".",
        ]);
    }
    Ok(link)
}

/// Checks the values of a named account whose link is given by `source`.
pub(super) fn check_feed(source: Setting, values: &Values) -> Result<(), ConfigError> {
    if let Some(other) = OF_A_CALDAV_ACCOUNT
        .into_iter()
        .find(|&one| values.is_set(one))
    {
        let fault = message![
            "and ",
            other,
            " are both set, but a feed has only its link. Give the CalDAV account a heading of its \
             own."
        ];
        return Err(ConfigError::about(source, fault));
    }
    if let Some(text) = values.text(Setting::Feed) {
        feed_link(text, values).map_err(|fault| ConfigError::about(source, fault))?;
    }
    Ok(())
}

/// The error for a feed at the top level, where it would have no name.
pub(super) fn needs_a_name(source: Setting) -> ConfigError {
    let fault = format!(
        "needs a name. Put it under a heading such as [accounts.work] in the settings file, or \
         write {}=work=LINK.",
        Setting::Feeds.variable()
    );
    ConfigError::about(source, fault)
}
