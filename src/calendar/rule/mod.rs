//! Recurrence rules (RFC 5545 §3.3.10), and the wall times that they give.
//!
//! A rule such as `FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR;COUNT=6` divides time into **periods** of its
//! frequency, and uses every INTERVALth one from the start. Its **BY parts** pick the times within
//! each period: here, the last Friday. What they leave open, such as the time of day, comes from
//! the start. COUNT or UNTIL ends the rule. A rule **fires** at the times that it picks.
//!
//! A rule may name a day that a month lacks, such as the 31st. That month is left out, unless SKIP
//! asks for a **stand-in** day before or after the gap (RFC 7529).
//!
//! In this module, a "part" is always a `NAME=VALUE` of a rule, and never a master or an override.

mod annual;
mod days;
mod grammar;
mod parts;
mod walls;
mod words;

pub use annual::Annual;
pub use grammar::{BadRule, weekday_code, with_end, with_part};
pub use parts::{Rule, format_until};

use parts::{Frequency, Skip};
