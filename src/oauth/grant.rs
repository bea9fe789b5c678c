//! One sign-in that the owner has approved, and the secrets that are derived from it.
//!
//! A secret is `GRANT.NUMBER.MAC`. The MAC is made with the grant's own key, and also covers the
//! kind of secret and the server's address. So no secret is stored, the current ones can be given
//! again, and all of them die with the grant.

use super::{Access, PublicUrl};
use crate::machine::Timestamp;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::hmac;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::time::Duration;
use subtle::ConstantTimeEq;
use url::Url;

const CODE_LIFETIME: Duration = Duration::from_mins(1);
/// It can be long because each request is checked against its grant. Some hosts do not refresh in
/// time.
const ACCESS_LIFETIME: Duration = Duration::from_hours(7 * 24);
/// How long a refresh token still works after it was replaced. Clients refresh several times at
/// once with one token, and one is known to repeat a token after minutes.
const GRACE: Duration = Duration::from_hours(1);
/// How many replaced refresh tokens are within their grace at most.
const MAX_IN_GRACE: usize = 64;
/// How long a grant lasts without being used.
const IDLE_LIFETIME: Duration = Duration::from_hours(90 * 24);
/// How exactly the last use is known. Noting each one would write to the disk for each request.
const USE_PRECISION: Duration = Duration::from_mins(1);

/// The kinds of secret. Each gives its own meaning to the number in it.
#[derive(Clone, Copy)]
pub enum Secret {
    /// An authorization code. Its number is 0.
    Code,
    /// An access token. Its number is the time at which it expires.
    AccessToken,
    /// A refresh token. Its number is its generation.
    RefreshToken,
}

/// The access that the owner has given to one client. It has no `Debug`, since it holds a key.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    /// The name by which the owner revokes it. It is no secret.
    pub id: String,
    pub access: Access,
    /// The address of the MCP endpoint for which it was made. Its secrets are good at no other.
    pub resource: String,
    /// Where its authorization code was sent.
    pub redirect: Url,
    pub approved: Timestamp,
    pub last_used: Timestamp,
    key: [u8; 32],
    /// The client's PKCE challenge.
    challenge: String,
    /// The number of the current refresh token, or 0 until the code has been redeemed.
    generation: i64,
    /// When the latest generations began, newest first.
    renewals: Vec<Timestamp>,
}

impl Grant {
    pub(super) fn new(
        url: &PublicUrl,
        access: Access,
        redirect: Url,
        challenge: &str,
        now: Timestamp,
        key: [u8; 32],
    ) -> Self {
        Self {
            id: format!("{:.10x}", Sha256::digest(key)),
            access,
            resource: url.resource().to_owned(),
            redirect,
            approved: now,
            last_used: now,
            key,
            challenge: challenge.to_owned(),
            generation: 0,
            renewals: Vec::new(),
        }
    }

    /// Whether its code can still be redeemed or, after that, whether it was used recently enough.
    pub(super) fn is_live(&self, now: Timestamp) -> bool {
        if self.is_redeemed() {
            now < self.last_used + IDLE_LIFETIME
        } else {
            now < self.approved + CODE_LIFETIME
        }
    }

    /// Whether the client has traded its authorization code for tokens.
    pub fn is_redeemed(&self) -> bool {
        self.generation > 0
    }

    /// Whether `verifier` is the secret behind the PKCE challenge (RFC 7636).
    pub(super) fn is_proved_by(&self, verifier: &str) -> bool {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier));
        (43..=128).contains(&verifier.len()) && is_same(&challenge, &self.challenge)
    }

    pub(super) fn note_use(&mut self, now: Timestamp) {
        if now.since(self.last_used) >= USE_PRECISION {
            self.last_used = now;
        }
    }

    /// Begins the next generation of tokens.
    pub(super) fn renew(&mut self, now: Timestamp) {
        self.generation = self.generation.saturating_add(1);
        self.last_used = now;
        self.renewals.insert(0, now);
        self.renewals.truncate(MAX_IN_GRACE);
    }

    pub(super) fn generation(&self) -> i64 {
        self.generation
    }

    /// Whether the refresh token of an earlier generation was replaced only a short time ago.
    pub(super) fn is_in_grace(&self, generation: i64, now: Timestamp) -> bool {
        let mut replaced = (1..self.generation).rev().zip(&self.renewals);
        replaced.any(|(other, &at)| other == generation && now < at + GRACE)
    }

    /// When the current access token expires.
    pub(super) fn access_expires(&self) -> Timestamp {
        *self.renewals.first().unwrap_or(&self.approved) + ACCESS_LIFETIME
    }

    /// Derives the secret of that kind and number, for the server at `url`.
    pub(super) fn secret(&self, url: &PublicUrl, kind: Secret, number: i64) -> String {
        let kind = match kind {
            Secret::Code => "code",
            Secret::AccessToken => "access",
            Secret::RefreshToken => "refresh",
        };
        let key = hmac::Key::new(hmac::HMAC_SHA256, &self.key);
        let message = format!("{} {kind} {number}", url.resource());
        let mac = BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&key, message.as_bytes()));
        format!("{}.{number}.{mac}", self.id)
    }

    /// The number in `text`, if that is one of this grant's secrets of that kind.
    pub(super) fn verify(&self, url: &PublicUrl, kind: Secret, text: &str) -> Option<i64> {
        let number = text.strip_prefix(&self.id)?.split('.').nth(1)?;
        let number = number.parse().ok()?;
        is_same(text, &self.secret(url, kind, number)).then_some(number)
    }
}

/// Compares in a time that does not tell where two texts differ.
fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}
