//! The secret that a client must show.

use crate::config::{ConfigError, Values};
use crate::io::settings::{secret_of, source_of};
use crate::setting::Setting;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MIN_LENGTH: usize = 32;

/// The token's digest. Comparing digests takes a time that does not even tell the token's length.
pub struct BearerToken([u8; 32]);

impl BearerToken {
    /// Reads the token from the settings, and fails if there is none that is hard to guess.
    pub fn from_values(values: &Values) -> Result<Self, ConfigError> {
        let token = secret_of(Setting::HttpToken, values)?;
        let fault = match token.as_deref().map(str::trim) {
            None => "is not set, and HTTP is never served without it".to_owned(),
            Some(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                "is not one word of ASCII".to_owned()
            }
            Some(token) if token.len() < MIN_LENGTH => {
                format!("has fewer than {MIN_LENGTH} characters")
            }
            Some(token) => return Ok(Self(Sha256::digest(token).into())),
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

    /// Whether the value of an `Authorization` header shows this token.
    pub fn is_in(&self, authorization: &str) -> bool {
        let Some((scheme, token)) = authorization.split_once(' ') else {
            return false;
        };
        let digest: [u8; 32] = Sha256::digest(token.trim_start()).into();
        scheme.eq_ignore_ascii_case("bearer") && bool::from(digest.ct_eq(&self.0))
    }
}
