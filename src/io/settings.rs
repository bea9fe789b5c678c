//! The environment: the engine's [`Config`], and beside it what only a driver may know.

use super::Fatal;
use super::http::{Credentials, Endpoint, proxy_for};
use crate::config::{Config, Login};
use crate::sim;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use ureq::ProxyProtocol;
use url::Url;

/// What the process wipes from its environment. A proxy's URL may hold a password.
pub const SECRET_VARIABLES: [&str; 5] =
    ["CALDAV_PASSWORD", "CALDAV_TOKEN", "CALDAV_HTTP_TOKEN", "HTTPS_PROXY", "https_proxy"];

const MAX_SECRET_FILE: u64 = 64 << 10;

/// A copy of the environment, taken before the secrets are wiped from it.
pub struct Variables(BTreeMap<OsString, OsString>);

impl Variables {
    pub fn capture() -> Self {
        Self(std::env::vars_os().collect())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str()
    }

    fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    fn directory(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(str::trim).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// Reading such a value as unset could lift a restriction.
    fn refuse_other_encodings(&self) -> Result<(), Fatal> {
        let mut unreadable = self.0.iter().filter(|(_, value)| value.to_str().is_none());
        let is_ours = |name: &&str| name.starts_with("CALDAV_") || *name == "ELICITATION";
        match unreadable.find_map(|(name, _)| name.to_str().filter(is_ours)) {
            Some(name) => Err(Fatal(format!("{name} is not valid UTF-8. Set it again in that encoding."))),
            None => Ok(()),
        }
    }

    fn use_demo_account(&mut self) {
        for name in ["USERNAME", "PASSWORD", "PASSWORD_FILE", "TOKEN_FILE", "CALENDARS"] {
            self.0.remove(OsStr::new(&format!("CALDAV_{name}")));
        }
        let account = [("CALDAV_URL", sim::URL), ("CALDAV_TOKEN", "demo"), ("CALDAV_USER_EMAIL", sim::USER_EMAIL)];
        self.0.extend(account.map(|(name, value)| (name.into(), value.into())));
    }

    /// The value of `name`, or the content of the file that `name_FILE` points to.
    fn secret(&self, name: &str) -> Result<Option<String>, Fatal> {
        let Some(path) = self.filled(&format!("{name}_FILE")) else {
            return Ok(self.filled(name).map(String::from));
        };
        let unusable = |reason: &str| Fatal(format!("{name}_FILE {reason}. Point it to a file with only the secret."));
        let mut content = String::new();
        File::open(path)
            .and_then(|file| file.take(MAX_SECRET_FILE + 1).read_to_string(&mut content))
            .map_err(|error| unusable(&format!("cannot be read: {error}")))?;
        let secret = content.strip_suffix("\r\n").or_else(|| content.strip_suffix('\n')).unwrap_or(&content);
        if secret.is_empty() || content.len() as u64 > MAX_SECRET_FILE {
            return Err(unusable("names a file that is empty or over 64 KiB"));
        }
        Ok(Some(secret.to_owned()))
    }

    fn credentials(&self, login: Login) -> Result<Option<Credentials>, Fatal> {
        let (password, token) = (self.secret("CALDAV_PASSWORD")?, self.secret("CALDAV_TOKEN")?);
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

    fn endpoint(&self, url: Url, credentials: Credentials) -> Result<Endpoint, Fatal> {
        let either_case = |name: &str| self.filled(name).or_else(|| self.filled(&name.to_lowercase()));
        let proxy = proxy_for(&url, either_case("HTTPS_PROXY"), either_case("NO_PROXY"))?;
        let accepts_any_certificate = self.get("CALDAV_INSECURE_TLS") == Some("true");
        // ureq applies one TLS setting to both hops.
        if accepts_any_certificate && proxy.as_ref().is_some_and(|proxy| proxy.protocol() == ProxyProtocol::Https) {
            return Err(Fatal(
                "CALDAV_INSECURE_TLS would also accept any certificate from the https:// proxy in HTTPS_PROXY. \
                 Trust the server's certificate instead, or name the server in NO_PROXY."
                    .into(),
            ));
        }
        Ok(Endpoint { url, credentials, accepts_any_certificate, proxy })
    }
}

/// Who answers the engine's HTTP requests.
pub(super) enum Remote {
    /// By the account's name. One that is not set up has none.
    Endpoints(BTreeMap<Option<String>, Endpoint>),
    Demo,
}

pub struct Settings {
    pub(super) config: Config,
    pub(super) remote: Remote,
    pub(super) trace_directory: Option<PathBuf>,
    pub(super) history_directory: Option<PathBuf>,
    pub(super) cache_directory: Option<PathBuf>,
    /// An error counts only when HTTP is served.
    pub(super) http_token: Result<Option<String>, Fatal>,
    pub(super) http_hosts: Option<String>,
}

impl Settings {
    pub fn read(mut variables: Variables, demo: bool) -> Result<Self, Fatal> {
        if demo {
            variables.use_demo_account();
        }
        variables.refuse_other_encodings()?;
        let config = Config::from_variables(|name| variables.get(name).map(String::from))?;
        let remote = match config.unnamed.url.clone().zip(variables.credentials(config.unnamed.login)?) {
            _ if demo => Remote::Demo,
            Some((url, credentials)) => Remote::Endpoints([(None, variables.endpoint(url, credentials)?)].into()),
            None => Remote::Endpoints(BTreeMap::new()),
        };
        // The demo's changes end with the process.
        let cache_directory = variables.directory("CALDAV_CACHE_DIR").filter(|_| !demo);
        Ok(Self {
            config: if cache_directory.is_some() { config.with_cache_on_disk() } else { config },
            cache_directory,
            http_token: variables.secret("CALDAV_HTTP_TOKEN"),
            http_hosts: variables.filled("CALDAV_HTTP_HOSTS").map(String::from),
            remote,
            trace_directory: variables.directory("CALDAV_TRACE"),
            history_directory: variables.directory("CALDAV_HISTORY_DIR"),
        })
    }
}
