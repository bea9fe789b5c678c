//! Settings by the names of their variables, whether the environment or the file gave them.

use super::file::Assignment;
use crate::config::keys::{OF_ALL_ACCOUNTS, key_of, variable_of, words};
use crate::config::{AccountConfig, Login};
use crate::io::Fatal;
use crate::io::http_client::{Credentials, Endpoint, proxy_for};
use crate::sim;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use ureq::{Proxy, ProxyProtocol};
use url::Url;

/// What the process wipes from its environment. A proxy's URL may hold a password.
pub const SECRET_VARIABLES: [&str; 5] = [
    "CALDAV_PASSWORD",
    "CALDAV_TOKEN",
    "CALDAV_HTTP_TOKEN",
    "HTTPS_PROXY",
    "https_proxy",
];

/// Only exactly `true` turns these on.
const SWITCHES: [&str; 4] = [
    "CALDAV_EXTRA_TOOLS",
    "CALDAV_SHOW_TITLES",
    "CALDAV_INSECURE_TLS",
    "CALDAV_ALLOW_PLAINTEXT",
];

const MAX_SECRET_FILE: u64 = 64 << 10;

#[derive(Clone, Default)]
pub struct Variables {
    values: BTreeMap<OsString, OsString>,
    /// Of those that came from the file.
    places: BTreeMap<String, String>,
}

impl Variables {
    /// A copy of the environment, to be taken before the secrets are wiped from it.
    pub fn capture() -> Self {
        Self {
            values: std::env::vars_os().collect(),
            places: BTreeMap::new(),
        }
    }

    pub(in crate::io) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(OsStr::new(name))?.to_str()
    }

    /// Unlike [`Self::get`], this does not take a value in another encoding for unset.
    pub(super) fn lossy(&self, name: &str) -> Option<String> {
        Some(
            self.values
                .get(OsStr::new(name))?
                .to_string_lossy()
                .into_owned(),
        )
    }

    pub(in crate::io) fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub(in crate::io) fn set(&mut self, name: &str, value: &str) {
        self.values.insert(name.into(), value.into());
    }

    pub(in crate::io) fn has_url(&self) -> bool {
        self.get("CALDAV_URL")
            .is_some_and(|url| !url.trim().is_empty())
    }

    /// Neither a host nor the settings file has a shell to expand `~`.
    pub(in crate::io) fn path(&self, name: &str) -> Option<PathBuf> {
        let path = PathBuf::from(
            self.get(name)
                .map(str::trim)
                .filter(|path| !path.is_empty())?,
        );
        let in_home = path
            .strip_prefix("~")
            .ok()
            .and_then(|rest| Some(etcetera::home_dir().ok()?.join(rest)));
        Some(in_home.unwrap_or(path))
    }

    /// Adds what the file says about settings that are not set yet in any of their spellings.
    pub(in crate::io) fn over(&self, assignments: &[Assignment]) -> Self {
        let mut merged = self.clone();
        for Assignment {
            variable,
            value,
            place,
            ..
        } in assignments
        {
            let plain = variable.trim_end_matches("_FILE");
            if [plain, &format!("{plain}_FILE")]
                .iter()
                .all(|name| self.setting(name).is_none())
            {
                merged.set(variable, value);
                merged.places.insert(variable.clone(), place.clone());
            }
        }
        merged
    }

    /// What every account inherits: no secret, allow-list or switch of another.
    pub(in crate::io) fn shared(&self) -> Self {
        let mut shared = Self::default();
        self.lossy("TZ").inspect(|zone| shared.set("TZ", zone));
        for name in OF_ALL_ACCOUNTS
            .iter()
            .filter(|(key, _)| *key != "read_only")
            .map(|(key, _)| variable_of(key))
        {
            self.setting(&name)
                .inspect(|value| shared.set(&name, value));
            shared.places.extend(
                self.places
                    .get(&name)
                    .map(|place| (name.clone(), place.clone())),
            );
        }
        shared
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.filled(name).or_else(|| {
            self.filled(&name.to_lowercase())
                .filter(|_| name.ends_with("_PROXY"))
        })
    }

    /// Has a message about a setting from the file name its line and its key.
    pub(super) fn locate(&self, error: impl Into<Fatal>) -> Fatal {
        let Fatal(message) = error.into();
        let Some(place) = words(&message).find_map(|word| self.places.get(word)) else {
            return Fatal(message);
        };
        let is_in_environment =
            |name: &str| self.filled(name).is_some() && !self.places.contains_key(name);
        let spelled = words(&message).map(|word| {
            key_of(word)
                .filter(|_| !is_in_environment(word))
                .unwrap_or(word)
        });
        Fatal(format!("{place}: {}", spelled.collect::<String>()))
    }

    /// Reading such a value as unset could lift a restriction.
    pub(super) fn refuse_other_encodings(&self) -> Result<(), Fatal> {
        let mut unreadable = self
            .values
            .iter()
            .filter(|(_, value)| value.to_str().is_none());
        let is_ours = |name: &&str| name.starts_with("CALDAV_") || *name == "ELICITATION";
        match unreadable.find_map(|(name, _)| name.to_str().filter(is_ours)) {
            Some(name) => Err(Fatal(format!(
                "{name} is not valid UTF-8. Set it again in that encoding."
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn use_demo_account(&mut self) {
        for name in [
            "USERNAME",
            "PASSWORD",
            "PASSWORD_FILE",
            "TOKEN_FILE",
            "CALENDARS",
            "CACHE_DIR",
        ] {
            self.values.remove(OsStr::new(&format!("CALDAV_{name}")));
        }
        let account = [
            ("CALDAV_URL", sim::URL),
            ("CALDAV_TOKEN", "demo"),
            ("CALDAV_USER_EMAIL", sim::USER_EMAIL),
        ];
        account
            .into_iter()
            .for_each(|(name, value)| self.set(name, value));
    }

    pub(in crate::io) fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        ["PASSWORD", "TOKEN", "HTTP_TOKEN"]
            .into_iter()
            .filter_map(|name| self.path(&format!("CALDAV_{name}_FILE")))
    }

    /// The value of `name`, or the content of the file that `name_FILE` points to.
    pub(super) fn secret(&self, name: &str) -> Result<Option<String>, Fatal> {
        let Some(path) = self.path(&format!("{name}_FILE")) else {
            return Ok(self.filled(name).map(String::from));
        };
        let secret = File::open(path)
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(read_secret);
        secret.map(Some).map_err(|cause| {
            Fatal(format!(
                "{name}_FILE {cause}. Point it to a file with only the secret."
            ))
        })
    }

    fn credentials(&self, login: Login) -> Result<Option<Credentials>, Fatal> {
        let (password, token) = (
            self.secret("CALDAV_PASSWORD")?,
            self.secret("CALDAV_TOKEN")?,
        );
        match (login, self.filled("CALDAV_USERNAME").zip(password), token.as_deref().map(str::trim)) {
            (Login::Password, Some((username, password)), _) => {
                Ok(Some(Credentials::Password { username: username.to_owned(), password }))
            }
            (Login::Token, _, Some(token)) if !token.is_empty() && token.bytes().all(|b| b.is_ascii_graphic()) => {
                Ok(Some(Credentials::Token(token.to_owned())))
            }
            (Login::Token, ..) => Err(Fatal(
                "CALDAV_TOKEN or CALDAV_TOKEN_FILE must hold one word of ASCII. Give the token alone, without \"Bearer\"."
                    .into(),
            )),
            _ => Ok(None),
        }
    }

    pub(in crate::io) fn is_on(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    /// A warning for each switch whose value, such as `yes`, may be meant to turn it on.
    pub(super) fn unclear_switches(&self) -> impl Iterator<Item = String> {
        let is_unclear = |name: &&str| {
            self.filled(name)
                .is_some_and(|value| !["true", "false"].contains(&value))
        };
        let warning = |name| {
            Fatal(format!(
                "{name} is off, because it is not exactly true. Set it to true or false."
            ))
        };
        SWITCHES
            .into_iter()
            .filter(is_unclear)
            .map(move |name| self.locate(warning(name)).0)
    }

    pub(in crate::io) fn proxy(&self, url: &Url) -> Result<Option<Proxy>, Fatal> {
        let proxy = proxy_for(url, self.setting("HTTPS_PROXY"), self.setting("NO_PROXY"))?;
        // ureq applies one TLS setting to both hops.
        if self.is_on("CALDAV_INSECURE_TLS")
            && proxy
                .as_ref()
                .is_some_and(|via| via.protocol() == ProxyProtocol::Https)
        {
            return Err(Fatal(
                "CALDAV_INSECURE_TLS would also accept any certificate from the https:// proxy in HTTPS_PROXY. \
                 Trust the server's certificate instead, or name the server in NO_PROXY."
                    .into(),
            ));
        }
        Ok(proxy)
    }

    /// `None` for an account that is not set up.
    pub(super) fn endpoint(&self, account: &AccountConfig) -> Result<Option<Endpoint>, Fatal> {
        let Some((url, credentials)) = account.url.clone().zip(self.credentials(account.login)?)
        else {
            return Ok(None);
        };
        let (accepts_any_certificate, proxy) =
            (self.is_on("CALDAV_INSECURE_TLS"), self.proxy(&url)?);
        Ok(Some(Endpoint {
            url,
            credentials,
            accepts_any_certificate,
            proxy,
        }))
    }
}

/// All of `source` but for a byte order mark and the final line break. The error goes after the source's name.
pub fn read_secret(source: impl Read) -> Result<String, String> {
    let mut content = String::new();
    source
        .take(MAX_SECRET_FILE + 1)
        .read_to_string(&mut content)
        .map_err(|error| format!("cannot be read: {error}"))?;
    let text = content.strip_prefix('\u{feff}').unwrap_or(&content);
    let secret = text
        .strip_suffix("\r\n")
        .or_else(|| text.strip_suffix('\n'))
        .unwrap_or(text);
    if secret.is_empty() || content.len() as u64 > MAX_SECRET_FILE {
        return Err("is empty or over 64 KiB".to_owned());
    }
    Ok(secret.to_owned())
}
