//! The secret that a client must show.

use crate::io::Fatal;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const SHORTEST: usize = 32;

/// As a digest, so that the time of a comparison does not tell the length either.
pub struct BearerToken([u8; 32]);

impl BearerToken {
    pub fn new(setting: Option<String>) -> Result<Self, Fatal> {
        let fault = match setting.as_deref().map(str::trim) {
            None => "is not set, and HTTP is never served without it".to_owned(),
            Some(token) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                "is not one word of ASCII".to_owned()
            }
            Some(token) if token.len() < SHORTEST => {
                format!("has fewer than {SHORTEST} characters")
            }
            Some(token) => return Ok(Self(Sha256::digest(token).into())),
        };
        Err(Fatal(format!(
            "CALDAV_HTTP_TOKEN {fault}. Set it to the output of `openssl rand -hex 32`."
        )))
    }

    pub fn is_in(&self, authorization: &str) -> bool {
        authorization
            .split_once(' ')
            .is_some_and(|(scheme, token)| {
                let digest: [u8; 32] = Sha256::digest(token.trim_start()).into();
                scheme.eq_ignore_ascii_case("bearer") && bool::from(digest.ct_eq(&self.0))
            })
    }
}
