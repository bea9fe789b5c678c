//! Changes to a server's data that no sync reports, so that only the ETags show them.

use super::account::{ALLOWED, FIXTURES};
use super::rival::{RivalAction, signed};
use caldav_mcp::sim::Dav;
use fastrand::Rng;

/// The engine compares ETags again after this time, so no mishap may stay hidden for longer.
pub const MAX_MILLIS_HIDDEN: i64 = 30_000;

/// One way in which a server's data and its log of changes come apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    /// The server goes back to a backup, and other apps then write a little.
    Restored,
    /// Other apps write, and the server forgets those changes before anybody has asked for them.
    ChangesForgotten,
    /// Somebody replaces an entry in the server's storage.
    FileOverwritten,
}

impl Mishap {
    pub const ALL: [Self; 3] = [
        Self::Restored,
        Self::ChangesForgotten,
        Self::FileOverwritten,
    ];

    /// Lets it happen. `backup` is an earlier clone of the server, and `serial` makes the texts
    /// unique.
    pub fn strike(self, dav: &mut Dav, backup: &Dav, rng: &mut Rng, serial: u64) {
        match self {
            Self::Restored => {
                dav.restore_from(backup);
                let count = rng.u64(..4);
                other_apps_write(dav, count, rng, serial);
            }
            Self::ChangesForgotten => {
                other_apps_write(dav, 3, rng, serial);
                dav.forget_changes();
                // A later change that is reported makes the sync look sound.
                let count = rng.u64(..2);
                other_apps_write(dav, count, rng, serial + 3);
            }
            Self::FileOverwritten => {
                let calendar = rng.choice(ALLOWED).unwrap();
                if let Some(name) = rng.choice(dav.list(calendar)) {
                    let text = signed(dav.text(calendar, &name).unwrap(), serial);
                    dav.overwrite_file(calendar, &name, text);
                }
            }
        }
    }
}

/// Makes up to so many changes through the server, with the serial numbers from `serial` on.
pub fn other_apps_write(dav: &mut Dav, count: u64, rng: &mut Rng, serial: u64) {
    let actions = [
        RivalAction::Edit,
        RivalAction::Delete,
        RivalAction::DeleteAndRecreate,
    ];
    for index in 0..count {
        let (action, fixture) = (rng.choice(actions).unwrap(), rng.choice(FIXTURES).unwrap());
        action.perform(dav, fixture, serial + index);
    }
}
