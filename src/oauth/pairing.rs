//! The pairing code, by which the owner proves to the consent page who they are.

use super::{Access, PublicUrl};
use crate::machine::Timestamp;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::time::Duration;
use subtle::ConstantTimeEq;

const LIFETIME: Duration = Duration::from_mins(10);
/// Crockford's base 32, which leaves out the letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// A pairing code that has not been used. Only its digest is kept.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    digest: String,
    pub access: Access,
    expires: Timestamp,
}

impl Pairing {
    /// Makes a pairing for the server at `url`, and its code of 80 bits, such as
    /// `7K2M-X9QD-04TB-HW5C`.
    pub fn new(
        url: &PublicUrl,
        access: Access,
        now: Timestamp,
        random: [u8; 16],
    ) -> (Self, String) {
        let symbols = random.map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]));
        let groups: Vec<_> = symbols.chunks(4).map(String::from_iter).collect();
        let code = groups.join("-");
        let pairing = Self {
            digest: digest_of(url, &code),
            access,
            expires: now + LIFETIME,
        };
        (pairing, code)
    }

    /// Whether `typed` is its code for the server at `url`, and has not expired.
    pub fn accepts(&self, url: &PublicUrl, typed: &str, now: Timestamp) -> bool {
        let digest = digest_of(url, typed);
        now < self.expires && self.digest.as_bytes().ct_eq(digest.as_bytes()).into()
    }
}

/// The digest of a code as a person has typed it: in any letter case, with any dashes and spaces,
/// and perhaps with a letter for the digit that looks like it.
fn digest_of(url: &PublicUrl, typed: &str) -> String {
    let symbols = typed.chars().filter(char::is_ascii_alphanumeric);
    let code: String = symbols
        .map(|symbol| match symbol.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => other,
        })
        .collect();
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{} {code}", url.resource())))
}
