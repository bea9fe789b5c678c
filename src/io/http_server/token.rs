//! The static token, which a client may show in place of signing in.

use crate::config::{ConfigError, Values};
use crate::io::settings::{secret_of, source_of};
use crate::message::message;
use crate::setting::Setting;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MIN_LENGTH: usize = 32;

/// The token's digest. Comparing digests takes a time that does not even tell the token's length.
pub struct BearerToken([u8; 32]);

impl BearerToken {
    /// Reads the token from the settings. It fails for one that is easy to guess, and if there is
    /// neither a token nor OAuth.
    pub fn from_values(values: &Values) -> Result<Option<Self>, ConfigError> {
        let token = secret_of(Setting::HttpToken, values)?;
        let fault = match token.as_deref().map(str::trim) {
            None if values.is_set(Setting::HttpUrl) => return Ok(None),
            None => {
                let advice = message!(
                    "is not set, and HTTP is never served to just anybody. Set it to the output \
                     of `openssl rand -hex 32`, or for OAuth set ",
                    Setting::HttpUrl,
                    " to this server's public address."
                );
                return Err(ConfigError::about(Setting::HttpToken, advice));
            }
            Some(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                "is not one word of ASCII".to_owned()
            }
            Some(token) if token.len() < MIN_LENGTH => {
                format!("has fewer than {MIN_LENGTH} characters")
            }
            Some(token) => return Ok(Some(Self(Sha256::digest(token).into()))),
        };
        Err(match source_of(Setting::HttpToken, values) {
            Setting::HttpToken => ConfigError::about(
                Setting::HttpToken,
                format!("{fault}. Set it to the output of `openssl rand -hex 32`."),
            ),
            file => ConfigError::about(
                file,
                format!("holds a token that {fault}. Make one with `openssl rand -hex 32`."),
            ),
        })
    }

    pub fn is(&self, token: &str) -> bool {
        let digest: [u8; 32] = Sha256::digest(token).into();
        digest.ct_eq(&self.0).into()
    }
}

/// The bearer token in the value of an `Authorization` header.
pub fn bearer_in(authorization: &str) -> Option<String> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| token.trim_start().to_owned())
}
