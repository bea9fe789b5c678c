//! Makes an entry from a file fit to be stored, and compares it with the version that a calendar
//! has.

mod conflict;
mod conformance;
mod likeness;
mod merge;
mod people;
mod plain;
mod preparation;
mod revision;
mod standing;
mod unfit;

pub use conflict::Conflict;
pub use likeness::{Likeness, Pairing, pair};
pub use merge::Merged;
pub use preparation::{Imported, prepare, shared_uid_of};
pub use standing::{Standing, standing};

use super::Context;
