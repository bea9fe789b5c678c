//! Passwords, tokens and links, which a setting gives itself or through a file.

use super::environment::path_of;
use crate::config::{ConfigError, Login, Values, feed_link};
use crate::io::http_client::Credentials;
use crate::io::{files, terminal};
use crate::message::message;
use crate::setting::Setting;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use url::Url;

const MAX_SECRET_BYTES: u64 = 64 << 10;

/// Why a file or stdin gave no secret. Its text is written to follow the name of that source.
#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is empty or over 64 KiB")]
    WrongSize,
}

/// Reads all of `source`, and drops a byte order mark and the final line break.
pub fn read_secret(source: impl Read) -> Result<String, SecretError> {
    let mut content = String::new();
    source
        .take(MAX_SECRET_BYTES + 1)
        .read_to_string(&mut content)?;
    let text = content.strip_prefix('\u{feff}').unwrap_or(&content);
    let secret = text
        .strip_suffix("\r\n")
        .or_else(|| text.strip_suffix('\n'))
        .unwrap_or(text);
    if secret.is_empty() || content.len() as u64 > MAX_SECRET_BYTES {
        return Err(SecretError::WrongSize);
    }
    Ok(secret.to_owned())
}

/// The setting that gives a secret: the one that names its file if that is set, else `secret`.
pub fn source_of(secret: Setting, values: &Values) -> Setting {
    let file = secret.alternative().filter(|&file| values.is_set(file));
    file.unwrap_or(secret)
}

/// The value of a secret setting, or the content of the file that is named in its place.
pub fn secret_of(secret: Setting, values: &Values) -> Result<Option<String>, ConfigError> {
    let source = source_of(secret, values);
    let file = path_of(source, values).filter(|_| source != secret);
    let Some(path) = file else {
        return Ok(values.text(secret).map(String::from));
    };
    let read = || read_secret(File::open(path)?);
    read().map(Some).map_err(|error| {
        let fault = format!("{error}. Point it to a file with only the secret.");
        ConfigError::about(source, fault)
    })
}

/// The credentials in an account's values, or `None` if they are incomplete.
pub fn credentials(login: Login, values: &Values) -> Result<Option<Credentials>, ConfigError> {
    // A file that cannot be read is reported even while the rest of the login is missing.
    let password = secret_of(Setting::Password, values)?.unwrap_or_default();
    let token = secret_of(Setting::Token, values)?.unwrap_or_default();
    let token = token.trim();
    match login {
        Login::Missing => Ok(None),
        Login::Password => Ok(Some(Credentials::Password {
            username: values.text(Setting::Username).unwrap_or_default().into(),
            password,
        })),
        Login::Token if !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Ok(Some(Credentials::Token(token.to_owned())))
        }
        Login::Token => Err(ConfigError::about(
            source_of(Setting::Token, values),
            "must hold one word of ASCII. Give the token alone, without \"Bearer\".",
        )),
    }
}

/// The link in an account's values, if the account is a feed.
pub fn link_of(values: &Values) -> Result<Option<Url>, ConfigError> {
    let Some(text) = secret_of(Setting::Feed, values)? else {
        return Ok(None);
    };
    feed_link(&text, values).map(Some).map_err(|fault| {
        let source = source_of(Setting::Feed, values);
        ConfigError::new(source, message!["The text in ", source, " ", fault])
    })
}

/// The files that these values name as holding a secret.
pub fn secret_files(values: &Values) -> impl Iterator<Item = PathBuf> {
    Setting::SECRETS_WITH_FILES
        .into_iter()
        .filter_map(|(_, file)| path_of(file, values))
}

/// A warning with the command that mends it, if other users can read this file with a secret.
pub fn warning_if_exposed(path: &Path) -> Option<String> {
    if !files::is_exposed(path) {
        return None;
    }
    let path = terminal::shell_word(path);
    Some(format!(
        "other users can read a secret in {path}. Run: chmod 600 {path}"
    ))
}
