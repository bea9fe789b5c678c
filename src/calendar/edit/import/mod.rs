//! Makes an entry from a file fit to be stored, and compares it with the version that a calendar
//! has.

mod destination;
mod people;
mod plain;
mod preparation;
mod revisions;
mod standing;
mod unfit;

pub use destination::Destination;
pub use preparation::{Imported, prepare};
pub use standing::{Standing, standing};
