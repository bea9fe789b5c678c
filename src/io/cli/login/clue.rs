//! What a person typed to say where their calendar is.

use super::providers::{self, Provider};
use crate::config::{Values, server_url};
use crate::dav::origin::{has_userinfo, may_receive_credentials};
use crate::dav::quirks::WELL_KNOWN;
use crate::io::Fatal;
use url::Url;

/// A place at which to look for the user's calendar.
pub struct Clue {
    /// The CalDAV address of a known provider, and otherwise where to start looking.
    pub url: Url,
    pub provider: Option<&'static Provider>,
    /// The mail address, if that is what was typed. It is the likely user name.
    pub mail_address: Option<String>,
}

impl Clue {
    /// Reads a mail address, a web address or a provider's name. `values` say whether plain HTTP
    /// is allowed. No error repeats `text`, which may hold a password.
    pub fn parse(text: &str, values: &Values) -> Result<Self, Fatal> {
        let text = text.trim();
        let mail_domain = mail_domain(text);
        let address = match mail_domain {
            Some(domain) => format!("https://{domain}{WELL_KNOWN}"),
            None if text.contains("://") => text.to_owned(),
            None => format!("https://{text}"),
        };
        let mut url = match Url::parse(&address) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return Err(Fatal(format!("That is not an address. {}", what_to_type()))),
        };
        if has_userinfo(&url) {
            return Err(Fatal::new(
                "The address holds a user name or password. Leave out all up to the @.",
            ));
        }
        let provider = match url.host_str() {
            // A provider's name is a word alone. In a URL the same word is a host.
            Some(host) if host.contains('.') || host.eq_ignore_ascii_case(text) => {
                providers::known_as(host).map_err(Fatal::new)?
            }
            _ => None,
        };
        // A path on the provider's own CalDAV server is kept, since it may be one calendar's.
        if let Some(usual) = provider.and_then(|provider| Url::parse(provider.url).ok())
            && (!may_receive_credentials(&usual, &url) || url.path() == "/")
        {
            url = usual;
        }
        url.set_query(None);
        url.set_fragment(None);
        let url = server_url(url.as_str(), values)
            .map_err(|error| Fatal(format!("That cannot be used: {}", values.explain(&error))))?;
        Ok(Self {
            url,
            provider,
            mail_address: mail_domain.map(|_| text.to_owned()),
        })
    }

    /// The provider's name, or else the main word of the domain. An IP address or a host such as
    /// `localhost` gives no name.
    pub fn name(&self) -> Option<&str> {
        self.provider
            .map(|provider| provider.name)
            .or(main_word(&self.url))
    }
}

/// The main word of a URL's domain, such as `example` in `dav.example.co.uk`.
pub fn main_word(url: &Url) -> Option<&str> {
    // This passes over the end of the domain, also one such as `co.uk`.
    url.domain()?
        .rsplit('.')
        .skip(1)
        .find(|label| label.len() > 3)
}

/// The domain of `text`, if that is a mail address and not a URL with an `@` in it.
fn mail_domain(text: &str) -> Option<&str> {
    let (_, domain) = text.rsplit_once('@')?;
    (!text.contains([':', '/'])).then_some(domain)
}

/// The sentence that tells the user what [`Clue::parse`] takes.
pub fn what_to_type() -> String {
    let names: Vec<_> = providers::PROVIDERS
        .iter()
        .map(|provider| provider.name)
        .collect();
    format!(
        "Give your mail address, the web address of any page of your calendar's server, the link \
         of an .ics feed, or a provider:\n{}.",
        names.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_naming_a_server_gives_a_place_to_start_and_a_name() {
        for (typed, url, name) in [
            (" Ada@ME.com ", "https://caldav.icloud.com/", "icloud"),
            ("iCloud", "https://caldav.icloud.com/", "icloud"),
            (
                "https://www.icloud.com/calendar/#x",
                "https://caldav.icloud.com/",
                "icloud",
            ),
            (
                "p42-caldav.icloud.com:443/1/calendars/a/",
                "https://p42-caldav.icloud.com/1/calendars/a/",
                "icloud",
            ),
            (
                "caldav.fastmail.com",
                "https://caldav.fastmail.com/dav/",
                "fastmail",
            ),
            (
                "https://calendar.zoho.eu/caldav/1/events/",
                "https://calendar.zoho.eu/caldav/1/events/",
                "zoho-eu",
            ),
            (
                "ada@home.com",
                "https://home.com/.well-known/caldav",
                "home",
            ),
            (
                "icloud.com.example.test",
                "https://icloud.com.example.test/",
                "example",
            ),
            (
                "cloud.example.co.uk/apps/calendar?a=1#b",
                "https://cloud.example.co.uk/apps/calendar",
                "example",
            ),
            ("https://mailbox/", "https://mailbox/", "no name"),
            (
                "http://127.0.0.1:5232/ada@example.test/",
                "http://127.0.0.1:5232/ada@example.test/",
                "no name",
            ),
        ] {
            let clue = Clue::parse(typed, &Values::default()).unwrap();
            assert_eq!(
                (clue.url.as_str(), clue.name().unwrap_or("no name")),
                (url, name),
                "{typed}"
            );
        }
    }

    #[test]
    fn every_provider_is_found_by_its_name_and_by_its_own_url() {
        for provider in providers::PROVIDERS {
            for typed in [provider.name, provider.url] {
                let clue = Clue::parse(typed, &Values::default()).unwrap();
                assert_eq!(
                    (clue.url.as_str(), clue.name().unwrap_or("no name")),
                    (provider.url, provider.name)
                );
            }
        }
    }

    #[test]
    fn a_refusal_gives_the_reason_and_not_what_was_typed() {
        for (typed, reason) in [
            ("hunter2@gmail.com", "OAuth"),
            (
                "https://outlook.office.com/hunter2",
                "does not offer CalDAV",
            ),
            ("https://ada:hunter2@example.test/", "password"),
            ("ada:hunter2@example.test", "password"),
            ("http://example.test/hunter2", "unencrypted"),
            ("ftp://example.test/hunter2", "not an address"),
            ("my hunter2", "not an address"),
            ("", "not an address"),
        ] {
            let message = Clue::parse(typed, &Values::default())
                .err()
                .unwrap()
                .to_string();
            assert!(
                message.contains(reason) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }
}
