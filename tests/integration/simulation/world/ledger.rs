//! What really happened on the servers, which the engine's words are held against. Moments are
//! ticks.

use super::network::Fault;
use super::servers::{Servers, Spot};
use crate::simulation::entry::{Occurrence, family, lines, name, occurrences};
use caldav_mcp::{RequestId, Timestamp};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What a spot holds. `None` is an empty spot.
pub type State = Option<Rc<str>>;

/// A spot's step from one state to the next.
#[derive(Clone)]
pub struct Transition {
    pub spot: Spot,
    pub before: State,
    pub after: State,
}

impl Transition {
    pub fn family(&self) -> &str {
        family(
            self.before
                .as_deref()
                .or(self.after.as_deref())
                .unwrap_or_default(),
        )
    }

    /// Returns the occurrences that were in the spot before, and are not afterwards.
    pub fn removed(&self) -> Vec<Occurrence> {
        difference(&self.before, &self.after)
    }

    /// Whether it changes DTSTAMP and no other line, as an undo does to fend off a write that is
    /// still on its way.
    pub fn only_restamps(&self) -> bool {
        let unstamped = |text| {
            lines(text)
                .into_iter()
                .filter(|line| name(line) != "DTSTAMP")
        };
        self.before
            .as_deref()
            .zip(self.after.as_deref())
            .is_some_and(|(old, new)| unstamped(old).eq(unstamped(new)))
    }

    pub fn added(&self) -> Vec<Occurrence> {
        difference(&self.after, &self.before)
    }
}

fn difference(one: &State, other: &State) -> Vec<Occurrence> {
    let [mut one, other] =
        [one, other].map(|state| state.as_deref().map(occurrences).unwrap_or_default());
    one.retain(|occurrence| !other.contains(occurrence));
    one
}

/// Who has made a transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The state in which the run began.
    Nobody,
    Rival,
    /// The call with that index.
    Call(usize),
}

/// A transition that took place.
pub struct Record {
    pub at: u64,
    pub actor: Actor,
    pub transition: Transition,
    etag: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Put,
    Delete,
    Move,
    RestoreFromTrash,
    RemoveFromTrash,
}

/// A write request that left the engine.
pub struct Write {
    pub id: RequestId,
    pub sent_at: u64,
    /// The index of the call that made it.
    pub author: usize,
    /// The index of the change within that call.
    pub change: usize,
    pub operation: Operation,
    /// What it would do if its conditions held. A move has two transitions, and emptying the trash
    /// has none.
    pub intended: Vec<Transition>,
    pub fault: Option<Fault>,
    /// The status with which the server answered it. Of a repeated write, a success counts.
    pub status: Option<u16>,
}

impl Write {
    pub fn is_applied(&self) -> bool {
        self.status.is_some_and(|status| status < 300)
    }
}

/// A GET that a server has answered.
pub struct Read {
    pub at: u64,
    pub process: usize,
    pub spot: Spot,
}

/// A fault that a request suffered.
pub struct Incident {
    pub at: u64,
    pub process: usize,
    /// The call whose write it hit. `None` for a read.
    pub author: Option<usize>,
    /// It hit a request by which the engine learns what kind of server this is.
    pub is_in_discovery: bool,
}

/// A change to one account's data that no sync reports.
pub struct HiddenChange {
    pub at: u64,
    pub account: usize,
    /// A call that begins at this time or later must show the change.
    pub shows_from: Timestamp,
    /// How many processes had been started by then. Any later one must show the change at once.
    pub processes_before: usize,
}

/// A step of a change that a process has saved to the history.
pub struct SavedStep {
    pub at: u64,
    pub process: usize,
    pub change_id: String,
    pub record: serde_json::Value,
}

/// Everything that happened in a run, each kind in the order of its ticks.
#[derive(Default)]
pub struct Ledger {
    pub records: Vec<Record>,
    pub writes: Vec<Write>,
    pub reads: Vec<Read>,
    pub incidents: Vec<Incident>,
    pub saved_steps: Vec<SavedStep>,
    pub hidden_change: Option<HiddenChange>,
    /// What each spot held when the servers were last observed.
    present: BTreeMap<Spot, Rc<str>>,
}

impl Ledger {
    /// Records whatever has changed on the servers as that actor's work, and gives those
    /// transitions.
    pub fn observe(&mut self, servers: &Servers, actor: Actor, at: u64) -> Vec<Transition> {
        let gone = self
            .present
            .keys()
            .filter(|spot| servers.text(spot).is_none())
            .map(|spot| (spot.clone(), None));
        let written = servers.entries().map(|(spot, text)| (spot, Some(text)));
        let mut transitions = Vec::new();
        for (spot, text) in gone.chain(written).collect::<Vec<_>>() {
            let (before, etag) = (
                self.present.get(&spot).cloned(),
                servers[spot.account].etag(&spot.calendar, &spot.name),
            );
            let last = self
                .records
                .iter()
                .rfind(|record| record.transition.spot == spot);
            if before.as_deref() == text && last.is_some_and(|last| last.etag == etag) {
                continue;
            }
            let after: State = text.map(Rc::from);
            match &after {
                Some(text) => self.present.insert(spot.clone(), Rc::clone(text)),
                None => self.present.remove(&spot),
            };
            let transition = Transition {
                spot,
                before,
                after,
            };
            self.records.push(Record {
                at,
                actor,
                transition: transition.clone(),
                etag,
            });
            transitions.push(transition);
        }
        transitions
    }

    /// Returns every spot that has ever held an entry.
    pub fn spots(&self) -> Vec<&Spot> {
        let mut spots: Vec<_> = self
            .records
            .iter()
            .map(|record| &record.transition.spot)
            .collect();
        spots.sort_unstable();
        spots.dedup();
        spots
    }

    /// Returns the transitions that left an entry with that ETag, the latest first.
    pub fn versions_with<'a>(&'a self, etag: &'a str) -> impl Iterator<Item = &'a Transition> {
        self.records
            .iter()
            .rev()
            .filter(move |record| record.etag.as_deref() == Some(etag))
            .map(|record| &record.transition)
    }

    pub fn records_of<'a>(&'a self, spot: &'a Spot) -> impl DoubleEndedIterator<Item = &'a Record> {
        self.records
            .iter()
            .filter(move |record| record.transition.spot == *spot)
    }

    pub fn records_by(&self, call: usize) -> impl DoubleEndedIterator<Item = &Record> {
        self.records
            .iter()
            .filter(move |record| record.actor == Actor::Call(call))
    }

    pub fn state_at<'a>(&'a self, spot: &'a Spot, tick: u64) -> Option<&'a str> {
        self.records_of(spot)
            .rfind(|record| record.at <= tick)?
            .transition
            .after
            .as_deref()
    }

    /// Returns every state of the spot from that tick on.
    pub fn states_since<'a>(&'a self, spot: &'a Spot, tick: u64) -> Vec<Option<&'a str>> {
        let later = self
            .records_of(spot)
            .filter(|record| record.at > tick)
            .map(|record| record.transition.after.as_deref());
        [self.state_at(spot, tick)]
            .into_iter()
            .chain(later)
            .collect()
    }

    /// Returns the spots that held the occurrence at that tick.
    pub fn holders(&self, occurrence: &Occurrence, tick: u64) -> Vec<&Spot> {
        let mut spots = self.spots();
        spots.retain(|spot| {
            self.state_at(spot, tick)
                .is_some_and(|text| occurrences(text).contains(occurrence))
        });
        spots
    }

    pub fn writes_of(&self, call: usize) -> impl DoubleEndedIterator<Item = &Write> {
        self.writes.iter().filter(move |write| write.author == call)
    }

    /// Returns what the call's writes did to each spot, taken together.
    pub fn net_effect(&self, call: usize) -> Vec<Transition> {
        joined(self.records_by(call).map(|record| &record.transition))
    }

    /// Whether anybody else has changed an entry of a family that the call writes, since that tick.
    pub fn has_interference(&self, call: usize, since: u64) -> bool {
        let is_used = |other: &Transition| {
            self.writes_of(call)
                .flat_map(|write| &write.intended)
                .any(|own| own.family() == other.family())
        };
        self.records.iter().any(|record| {
            record.at > since && record.actor != Actor::Call(call) && is_used(&record.transition)
        })
    }
}

/// Returns one transition for each spot, from the state that the first found to the state that the
/// last left.
pub fn joined<'a>(transitions: impl Iterator<Item = &'a Transition>) -> Vec<Transition> {
    let mut joined: Vec<Transition> = Vec::new();
    for transition in transitions {
        match joined
            .iter_mut()
            .find(|earlier| earlier.spot == transition.spot)
        {
            Some(earlier) => earlier.after.clone_from(&transition.after),
            None => joined.push(transition.clone()),
        }
    }
    joined
}
