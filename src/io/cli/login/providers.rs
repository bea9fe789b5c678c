//! Hosted services, from their own documentation and other clients' presets. None of them has been run.

use crate::text::is_within;

pub struct Provider {
    /// What a person types, and the account's default name.
    pub name: &'static str,
    /// Of mail addresses and web pages.
    domains: &'static [&'static str],
    pub url: &'static str,
    /// What the user name is, if not a mail address.
    pub other_username: Option<&'static str>,
    pub password_advice: &'static str,
}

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
        other_username: None,
        password_advice,
    }
}

pub const WITH_TWO_FACTORS: &str = "If your login has a second step, you probably need an app password: look in the account's security settings.";

pub const PROVIDERS: &[Provider] = &[
    provider(
        "icloud",
        &["icloud.com", "me.com", "mac.com"],
        "https://caldav.icloud.com/",
        "iCloud needs an app-specific password. Make one at https://account.apple.com, under Sign-In and Security.",
    ),
    provider(
        "fastmail",
        &["fastmail.com", "fastmail.fm"],
        "https://caldav.fastmail.com/dav/",
        "Fastmail needs your login address, not an alias, and an app password with access to calendars. \
         Make one in Settings, under Privacy & Security.",
    ),
    provider(
        "mailbox",
        &["mailbox.org"],
        "https://dav.mailbox.org/",
        WITH_TWO_FACTORS,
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
        WITH_TWO_FACTORS,
    ),
    provider(
        "gmx-com",
        &["gmx.com", "gmx.us", "gmx.co.uk", "gmx.fr", "gmx.es"],
        "https://caldav.gmx.com/",
        WITH_TWO_FACTORS,
    ),
    provider(
        "web-de",
        &["web.de"],
        "https://caldav.web.de/",
        WITH_TWO_FACTORS,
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
        WITH_TWO_FACTORS,
    ),
    provider(
        "zoho-eu",
        &["zoho.eu", "zohomail.eu"],
        "https://calendar.zoho.eu/",
        WITH_TWO_FACTORS,
    ),
    provider(
        "zoho-in",
        &["zoho.in", "zohomail.in"],
        "https://calendar.zoho.in/",
        WITH_TWO_FACTORS,
    ),
    provider(
        "zoho-au",
        &["zoho.com.au", "zohomail.com.au"],
        "https://calendar.zoho.com.au/",
        WITH_TWO_FACTORS,
    ),
    provider(
        "yandex",
        &["yandex.ru", "yandex.com", "yandex.by", "yandex.kz", "ya.ru"],
        "https://caldav.yandex.ru/",
        "Yandex needs an app password of the type Calendar, from the account's security settings. \
         A new one may take three hours to work.",
    ),
    Provider {
        other_username: Some(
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

const OUT_OF_REACH: [(&[&str], &str); 2] = [
    (
        &[
            "google",
            "gmail",
            "gmail.com",
            "googlemail.com",
            "google.com",
            "googleusercontent.com",
        ],
        "Google Calendar is not supported: it lets programs in only through OAuth.",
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
        "Outlook is not supported: it does not offer CalDAV, the protocol that this program speaks.",
    ),
];

/// By its name, or by a host in one of its domains. The error is why the service cannot be used.
pub fn known_as(word: &str) -> Result<Option<&'static Provider>, &'static str> {
    let word = word.to_lowercase();
    let covers =
        |domain: &&str| word == *domain || (domain.contains('.') && is_within(&word, domain));
    match OUT_OF_REACH
        .iter()
        .find(|(domains, _)| domains.iter().any(covers))
    {
        Some((_, reason)) => Err(reason),
        None => Ok(PROVIDERS
            .iter()
            .find(|provider| provider.name == word || provider.domains.iter().any(covers))),
    }
}
