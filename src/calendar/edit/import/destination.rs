//! The calendar that an entry is imported into.

use crate::calendar::clock::Instant;
use crate::calendar::details::OwnAddresses;
use crate::calendar::edit::Storage;
use crate::calendar::zone::Zone;

/// What is known of the calendar that an entry is imported into.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub viewer: &'a Zone,
    pub now: Instant,
    pub own: &'a OwnAddresses,
    pub storage: Storage<'a>,
    /// Whether its server would give a floating time a zone of its own choosing.
    pub zones_floating_times: bool,
}
