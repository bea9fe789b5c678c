//! The hosted services that `login` knows by name.
//!
//! The facts come from their own documentation and other clients' presets. None has been tested.

use crate::text::is_within;

/// A hosted service that offers CalDAV.
pub struct Provider {
    /// What a person types, and the account's default name.
    pub name: &'static str,
    /// The domains of its mail addresses and web pages.
    domains: &'static [&'static str],
    /// Its CalDAV address.
    pub url: &'static str,
    /// Says what the user name is, if that is not the mail address.
    pub username_advice: Option<&'static str>,
    /// Says which password it wants, and where to get one.
    pub password_advice: &'static str,
}

/// A provider whose user names are mail addresses.
const fn provider(
    name: &'static str,
    domains: &'static [&'static str],
    url: &'static str,
    password_advice: &'static str,
) -> Provider {
    Provider {
        name,
        domains,
        url,
        username_advice: None,
        password_advice,
    }
}

/// The advice for a server of which nothing more is known.
pub const USUAL_PASSWORD_ADVICE: &str = "If your login has a second step, you probably need an app \
    password: look in the account's security settings.";

pub const PROVIDERS: &[Provider] = &[
    provider(
        "icloud",
        &["icloud.com", "me.com", "mac.com"],
        "https://caldav.icloud.com/",
        "iCloud needs an app-specific password. Make one at https://account.apple.com, under \
         Sign-In and Security.",
    ),
    provider(
        "fastmail",
        &["fastmail.com", "fastmail.fm"],
        "https://caldav.fastmail.com/dav/",
        "Fastmail needs your login address, not an alias, and an app password with access to \
         calendars. Make one in Settings, under Privacy & Security.",
    ),
    provider(
        "mailbox",
        &["mailbox.org"],
        "https://dav.mailbox.org/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "posteo",
        &[
            "posteo.de",
            "posteo.net",
            "posteo.at",
            "posteo.ch",
            "posteo.eu",
            "posteo.org",
        ],
        "https://posteo.de:8443/",
        "Posteo probably needs an app password: look in the account's security settings.",
    ),
    provider(
        "gmx",
        &["gmx.net", "gmx.de", "gmx.at", "gmx.ch"],
        "https://caldav.gmx.net/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "gmx-com",
        &["gmx.com", "gmx.us", "gmx.co.uk", "gmx.fr", "gmx.es"],
        "https://caldav.gmx.com/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "web-de",
        &["web.de"],
        "https://caldav.web.de/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "yahoo",
        &[
            "yahoo.com",
            "yahoo.de",
            "yahoo.fr",
            "yahoo.co.uk",
            "ymail.com",
            "rocketmail.com",
        ],
        "https://caldav.calendar.yahoo.com/",
        "Yahoo probably needs an app password: look in the account's security settings.",
    ),
    provider(
        "zoho",
        &["zoho.com", "zohomail.com"],
        "https://calendar.zoho.com/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "zoho-eu",
        &["zoho.eu", "zohomail.eu"],
        "https://calendar.zoho.eu/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "zoho-in",
        &["zoho.in", "zohomail.in"],
        "https://calendar.zoho.in/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "zoho-au",
        &["zoho.com.au", "zohomail.com.au"],
        "https://calendar.zoho.com.au/",
        USUAL_PASSWORD_ADVICE,
    ),
    provider(
        "yandex",
        &["yandex.ru", "yandex.com", "yandex.by", "yandex.kz", "ya.ru"],
        "https://caldav.yandex.ru/",
        "Yandex needs an app password of the type Calendar, from the account's security \
         settings. A new one may take three hours to work.",
    ),
    Provider {
        username_advice: Some(
            "Your user name is an id like AB12345. It is shown at https://config.infomaniak.com.",
        ),
        ..provider(
            "infomaniak",
            &["ik.me", "ikmail.com", "etik.com", "infomaniak.com"],
            "https://sync.infomaniak.com/",
            "Infomaniak needs an app password: look in the account's security settings.",
        )
    },
];

/// The services without usable CalDAV: their names and domains, and the reason.
const UNSUPPORTED: [(&[&str], &str); 2] = [
    (
        &[
            "google",
            "gmail",
            "gmail.com",
            "googlemail.com",
            "google.com",
            "googleusercontent.com",
        ],
        "Google Calendar cannot be changed from here: it lets programs in only through OAuth. To \
         read it as a feed, copy the calendar's \"Secret address in iCal format\" from its \
         settings, and log in with that link.",
    ),
    (
        &[
            "outlook",
            "outlook.com",
            "hotmail.com",
            "live.com",
            "office.com",
            "office365.com",
        ],
        "Outlook cannot be changed from here: it does not offer CalDAV. To read it as a feed, \
         publish the calendar in Outlook's settings, under Shared calendars, and log in with its \
         ICS link.",
    ),
];

/// Finds a provider by its name, or by a host in one of its domains. For a service that is known
/// not to work, the error says why.
pub fn known_as(word: &str) -> Result<Option<&'static Provider>, &'static str> {
    let word = word.to_lowercase();
    let covers =
        |domain: &&str| word == *domain || (domain.contains('.') && is_within(&word, domain));
    for (domains, reason) in UNSUPPORTED {
        if domains.iter().any(covers) {
            return Err(reason);
        }
    }
    Ok(PROVIDERS
        .iter()
        .find(|provider| provider.name == word || provider.domains.iter().any(covers)))
}
