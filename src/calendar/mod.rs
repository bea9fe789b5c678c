//! iCalendar (RFC 5545): read leniently, written back untouched.

pub mod clock;
pub mod iana;
