//! The calendars that may be used.
//!
//! Only this module makes a [`Calendar`], and only after applying the allow-list. So code that
//! holds one cannot be reaching past that list.

mod allowed;
mod calendar;
mod error;
mod lookup;

pub use allowed::{Allowed, MAX_CALENDARS};
pub use calendar::{Calendar, Place, id_in, ids, is_at, split_id};
pub use error::RegistryError;
pub use lookup::Registry;
