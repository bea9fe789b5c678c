//! All that OAuth keeps between requests: the grants, and the pairing code that is out.

use super::grant::{Grant, Secret};
use super::pairing::Pairing;
use super::{Access, PublicUrl};
use crate::machine::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The version of the stored form.
const FORMAT: u64 = 1;

/// Why stored grants cannot be read. It never quotes them, since they hold keys.
#[derive(Debug, PartialEq, Eq)]
pub enum FormatError {
    /// A later version of the program has written them.
    Newer,
    Damaged,
}

/// The grants and the unused pairing code. Only the owner can add to either.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    pairing: Option<Pairing>,
    grants: Vec<Grant>,
}

impl Grants {
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let stored: Value = serde_json::from_slice(bytes).map_err(|_| FormatError::Damaged)?;
        match stored["format"].as_u64() {
            Some(FORMAT) => serde_json::from_value(stored).map_err(|_| FormatError::Damaged),
            Some(format) if format > FORMAT => Err(FormatError::Newer),
            _ => Err(FormatError::Damaged),
        }
    }

    pub fn encode(&self) -> String {
        json!({"format": FORMAT, "pairing": self.pairing, "grants": self.grants}).to_string()
    }

    /// Makes a pairing code for the server at `url` in place of any earlier one, and forgets the
    /// grants that have lapsed.
    pub fn pair(
        &mut self,
        url: &PublicUrl,
        access: Access,
        now: Timestamp,
        random: [u8; 16],
    ) -> String {
        self.grants.retain(|grant| grant.is_live(now));
        let (pairing, code) = Pairing::new(url, access, now, random);
        self.pairing = Some(pairing);
        code
    }

    /// The grants that have not lapsed, oldest first.
    pub fn live(&self, now: Timestamp) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(move |grant| grant.is_live(now))
    }

    /// Removes a grant with its key, and gives it if there was one with that id.
    pub fn revoke(&mut self, id: &str) -> Option<Grant> {
        let position = self.grants.iter().position(|grant| grant.id == id)?;
        Some(self.grants.remove(position))
    }

    /// Uses up a pairing code, and gives the access that it was made for.
    pub(super) fn take_pairing(
        &mut self,
        url: &PublicUrl,
        typed: &str,
        now: Timestamp,
    ) -> Option<Access> {
        let is_meant = |pairing: &mut Pairing| pairing.accepts(url, typed, now);
        Some(self.pairing.take_if(is_meant)?.access)
    }

    pub(super) fn add(&mut self, grant: Grant) {
        self.grants.push(grant);
    }

    /// The live grant from which `text` was derived as a secret of that kind, and the number in it.
    pub(super) fn find(
        &mut self,
        url: &PublicUrl,
        kind: Secret,
        text: &str,
        now: Timestamp,
    ) -> Option<(&mut Grant, i64)> {
        let mut live = self.grants.iter_mut().filter(|grant| grant.is_live(now));
        live.find_map(|grant| grant.verify(url, kind, text).map(|number| (grant, number)))
    }
}
