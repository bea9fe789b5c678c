//! What a person typed to say where their calendar is.

use super::providers::{self, Provider};
use crate::config::server_url;
use crate::dav::origin::{has_userinfo, may_receive_credentials};
use crate::dav::quirks::WELL_KNOWN;
use crate::io::Fatal;
use url::Url;

pub struct Clue {
    /// A provider's is its CalDAV address. Any other is where to start looking.
    pub url: Url,
    pub provider: Option<&'static Provider>,
    pub mail_address: Option<String>,
}

impl Clue {
    /// No message repeats `text`, which may hold a password.
    pub fn parse(text: &str, allows_plaintext: bool) -> Result<Self, Fatal> {
        let text = text.trim();
        let mail_domain = text
            .rsplit_once('@')
            .map(|(_, domain)| domain)
            .filter(|_| !text.contains([':', '/']));
        let typed = match mail_domain {
            Some(domain) => format!("https://{domain}{WELL_KNOWN}"),
            None if text.contains("://") => text.to_owned(),
            None => format!("https://{text}"),
        };
        let url = Url::parse(&typed)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url =
            url.ok_or_else(|| Fatal(format!("That is not an address. {}", what_to_type())))?;
        if has_userinfo(&url) {
            return Err(Fatal(
                "The address holds a user name or password. Leave out all up to the @.".into(),
            ));
        }
        // A provider's name is a word alone. In a URL the same word is a host.
        let host = url
            .host_str()
            .filter(|host| host.contains('.') || host.eq_ignore_ascii_case(text));
        let provider = host
            .map_or(Ok(None), providers::known_as)
            .map_err(|reason| Fatal(reason.into()))?;
        if let Some(usual) = provider.and_then(|provider| Url::parse(provider.url).ok())
            && (!may_receive_credentials(&usual, &url) || url.path() == "/")
        {
            url = usual;
        }
        url.set_query(None);
        url.set_fragment(None);
        let url = server_url(url.as_str(), allows_plaintext)?;
        Ok(Self {
            url,
            provider,
            mail_address: mail_domain.map(|_| text.to_owned()),
        })
    }

    /// For an account that gets none.
    pub fn name(&self) -> String {
        let host = self.url.domain().unwrap_or_default();
        let label = host
            .rsplit('.')
            .skip(1)
            .find(|label| label.len() > 3)
            .unwrap_or("calendar");
        let name = self.provider.map_or(label, |provider| provider.name);
        name.chars()
            .map(|letter| {
                if letter.is_ascii_alphanumeric() {
                    letter
                } else {
                    '-'
                }
            })
            .take(24)
            .collect()
    }
}

pub fn what_to_type() -> String {
    let names: Vec<_> = providers::PROVIDERS
        .iter()
        .map(|provider| provider.name)
        .collect();
    format!(
        "Give your mail address, the web address of any page of your calendar's server, or a provider:\n{}.",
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
            ("https://mailbox/", "https://mailbox/", "calendar"),
            (
                "http://127.0.0.1:5232/ada@example.test/",
                "http://127.0.0.1:5232/ada@example.test/",
                "calendar",
            ),
        ] {
            let clue = Clue::parse(typed, false).unwrap();
            assert_eq!(
                (clue.url.as_str(), clue.name().as_str()),
                (url, name),
                "{typed}"
            );
        }
    }

    #[test]
    fn every_provider_is_found_by_its_name_and_by_its_own_url() {
        for provider in providers::PROVIDERS {
            for typed in [provider.name, provider.url] {
                let clue = Clue::parse(typed, false).unwrap();
                assert_eq!(
                    (clue.url.as_str(), clue.name().as_str()),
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
            let message = Clue::parse(typed, false).err().unwrap().to_string();
            assert!(
                message.contains(reason) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }
}
