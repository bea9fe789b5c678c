//! Recurrence rules (RFC 5545 §3.3.10), and the wall times that they give.

mod days;
mod grammar;
mod parts;
mod walls;

pub use grammar::{BadRule, weekday_code, with_end, with_part};
pub use parts::{Rule, format_until};

use parts::Frequency;
