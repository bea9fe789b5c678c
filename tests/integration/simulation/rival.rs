//! Another client of the same account. Each of its changes leaves a category that only it writes.

use super::account::{ALLOWED, FIXTURES, Fixture, JOURNAL, PLAIN, value};
use super::tally::Seen;
use super::world::World;
use caldav_mcp::sim::{Dav, Quirk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rivalry {
    Edit,
    Delete,
    /// On some servers this brings an old ETag back.
    DeleteAndRecreate,
    /// Stores another entry under the same name in the other calendar, where a move would land.
    Occupy,
    ResetSync,
}

impl Rivalry {
    pub const ALL: [Self; 5] = [Self::Edit, Self::Delete, Self::DeleteAndRecreate, Self::Occupy, Self::ResetSync];

    /// Gives the calendar and name that it changed, if any.
    pub fn perform(self, dav: &mut Dav, fixture: Fixture, serial: u64) -> Option<(String, String)> {
        let (mut calendar, name) = fixture.place(dav);
        let signed = |text: &str| text.replacen("\r\nx-odd", &format!("\r\nCATEGORIES:rival{serial}\r\nx-odd"), 1);
        let current = dav.text(&calendar, &name).filter(|text| value(text, "UID") == Some(fixture.uid));
        match self {
            _ if fixture == JOURNAL && dav.profile.has(Quirk::NoJournals) => return None,
            Self::Edit => {
                let edited = signed(current?);
                dav.put(&calendar, &name, edited);
            }
            Self::Delete => drop(dav.remove(&calendar, &name)?),
            Self::DeleteAndRecreate => {
                dav.remove(&calendar, &name);
                dav.put(&calendar, &name, signed(&fixture.text()));
            }
            Self::Occupy => {
                calendar =
                    ALLOWED.into_iter().find(|other| *other != calendar && dav.get(other, &name).is_none())?.into();
                dav.put(&calendar, &name, signed(&PLAIN.text()).replace("UID:plain", &format!("UID:occupant{serial}")));
            }
            Self::ResetSync => {
                dav.forget_sync_tokens();
                return None;
            }
        }
        Some((calendar, name))
    }
}

impl World<'_> {
    pub fn rival_acts(&mut self, on: Option<Fixture>) {
        // Where preconditions are ignored, nothing can close the gap between the last read and the write.
        if self.dav.profile.has(Quirk::IgnoresPreconditions) && self.is_engine_waiting_for_io() {
            return;
        }
        let anything = if self.rng.bool() { self.contested } else { self.rng.choice(FIXTURES).unwrap() };
        let fixture = on.filter(|fixture| FIXTURES.contains(fixture)).unwrap_or(anything);
        let rivalry = if self.rng.bool() { Rivalry::Edit } else { self.rng.choice(Rivalry::ALL).unwrap() };
        let tick = self.tick();
        let changed = rivalry.perform(&mut self.dav, fixture, tick);
        self.tally.count_if(changed.is_some() || rivalry == Rivalry::ResetSync, Seen::Rival(rivalry));
        if let Some(place) = changed {
            self.ledger.rival_at.insert(place.clone(), tick);
            self.ledger.record(&self.dav, place, tick);
        }
    }
}
