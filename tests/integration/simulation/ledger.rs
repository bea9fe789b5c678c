//! What really happened on the server, which the engine's words are held against.

use super::account::value;
use super::intent::Deed;
use super::network::Fault;
use caldav_mcp::sim::Dav;
use caldav_mcp::{Method, RequestId};
use std::collections::BTreeMap;

/// A calendar and a name in it.
pub type Spot = (String, String);

/// A state that a spot was in.
pub struct Version {
    pub since: u64,
    pub etag: Option<String>,
    pub text: Option<String>,
}

/// A write request that left the engine.
pub struct Write {
    pub id: RequestId,
    /// The index of the call that made it.
    pub author: usize,
    pub deed: Deed,
    pub method: Method,
    pub spot: Spot,
    pub destination: Option<Spot>,
    /// The version that its `If-Match` names.
    pub base: Option<String>,
    pub body: Option<String>,
    pub fault: Option<Fault>,
    pub is_applied: bool,
}

#[derive(Default)]
pub struct Ledger {
    pub writes: Vec<Write>,
    pub versions: BTreeMap<Spot, Vec<Version>>,
    /// The tick of the rival's latest change to each spot.
    pub rival_at: BTreeMap<Spot, u64>,
}

impl Ledger {
    pub fn of(dav: &Dav) -> Self {
        let mut ledger = Self::default();
        dav.entries().for_each(|(calendar, name, _)| ledger.record(dav, (calendar.into(), name.into()), 0));
        ledger
    }

    pub fn record(&mut self, dav: &Dav, spot: Spot, since: u64) {
        let (etag, text) = (dav.etag(&spot.0, &spot.1), dav.text(&spot.0, &spot.1).map(str::to_owned));
        self.versions.entry(spot).or_default().push(Version { since, etag, text });
    }

    pub fn version_with(&self, spot: &Spot, etag: &str) -> Option<&str> {
        self.versions.get(spot)?.iter().rfind(|version| version.etag.as_deref() == Some(etag))?.text.as_deref()
    }

    /// Every state of the spot from that tick on. `None` is an empty spot.
    pub fn states_since(&self, spot: &Spot, tick: u64) -> Vec<Option<&str>> {
        let versions = self.versions.get(spot).map_or(&[][..], Vec::as_slice);
        let (earlier, later) = versions.split_at(versions.partition_point(|version| version.since <= tick));
        let at_first = earlier.last().and_then(|version| version.text.as_deref());
        [at_first].into_iter().chain(later.iter().map(|version| version.text.as_deref())).collect()
    }

    pub fn has_rival_changed(&self, spot: &Spot, since: u64) -> bool {
        self.rival_at.get(spot).is_some_and(|&tick| tick > since)
    }

    pub fn writes_of(&self, author: usize) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(move |write| write.author == author)
    }
}

impl Write {
    pub fn uid(&self) -> Option<&str> {
        value(self.body.as_ref().or(self.base.as_ref())?, "UID")
    }
}
