//! Another client of the same account. Each of its changes leaves a category that only it writes.

use super::account::{ALLOWED, Fixture, PLAIN};
use super::entry::{OCCUPANT, value};
use caldav_mcp::sim::{Dav, Quirk};

/// Something that the rival does to an entry or to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RivalAction {
    Edit,
    Delete,
    /// Deletes an entry and stores it anew. On some servers this brings an old ETag back.
    DeleteAndRecreate,
    /// Stores another entry under the same name in the other calendar, where a move would land.
    Occupy,
    /// Makes the server's sync tokens invalid.
    ResetSync,
}

impl RivalAction {
    pub const ALL: [Self; 5] = [
        Self::Edit,
        Self::Delete,
        Self::DeleteAndRecreate,
        Self::Occupy,
        Self::ResetSync,
    ];

    /// Acts on a fixture, wherever it is now. `serial` makes the category unique. Returns `None` if
    /// that cannot be done.
    pub fn perform(self, dav: &mut Dav, fixture: Fixture, serial: u64) -> Option<()> {
        let (calendar, name) = fixture.place(dav);
        self.perform_at(dav, (&calendar, &name), Some(fixture), serial)
    }

    /// Acts on the entry under that name. Only one that stems from a fixture can be recreated, or
    /// have its name taken.
    pub fn perform_at(
        self,
        dav: &mut Dav,
        (calendar, name): (&str, &str),
        fixture: Option<Fixture>,
        serial: u64,
    ) -> Option<()> {
        match self {
            Self::Edit => {
                let edited = signed(dav.text(calendar, name)?, serial);
                dav.put(calendar, name, edited);
            }
            Self::Delete => dav.delete(calendar, name).then_some(())?,
            Self::DeleteAndRecreate => {
                let fixture =
                    fixture.filter(|fixture| would_accept(dav, (calendar, name), *fixture))?;
                dav.remove(calendar, name);
                dav.put(calendar, name, signed(&fixture.text(), serial));
            }
            Self::Occupy => {
                let mut occupant = PLAIN;
                occupant.family = fixture?.family;
                let other = ALLOWED
                    .into_iter()
                    .find(|other| *other != calendar && dav.get(other, name).is_none())?;
                dav.put(
                    other,
                    name,
                    signed(&occupant.text(), serial)
                        .replace("UID:plain", &format!("UID:{OCCUPANT}{serial}")),
                );
            }
            Self::ResetSync => dav.forget_sync_tokens(),
        }
        Some(())
    }
}

/// Adds the category by which the rival's change with that number is known.
pub fn signed(text: &str, serial: u64) -> String {
    text.replacen(
        "\r\nUID:",
        &format!("\r\nCATEGORIES:rival{serial}\r\nUID:"),
        1,
    )
}

/// Whether the server would let a client store the fixture there. The rival's writes bypass its
/// checks.
fn would_accept(dav: &Dav, (calendar, name): (&str, &str), fixture: Fixture) -> bool {
    let has_its_uid = |other: &String| {
        dav.text(calendar, other)
            .and_then(|text| value(text, "UID"))
            == Some(fixture.uid)
    };
    let is_uid_taken = dav
        .list(calendar)
        .iter()
        .any(|other| other != name && has_its_uid(other));
    let is_uid_in_trash = dav
        .list_trash(calendar)
        .iter()
        .any(|other| other.starts_with(fixture.uid));
    fixture.is_accepted_by(&dav.profile)
        && !(is_uid_taken || is_uid_in_trash && dav.profile.has(Quirk::TrashKeepsUids))
}
