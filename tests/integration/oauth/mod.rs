//! OAuth: the issuer alone, what belongs to a grant in the engine, and the built binary.

mod consent;
mod discovery;
mod engine;
mod program;
mod property;
mod tokens;

use std::time::Duration;

const MOMENT: Duration = Duration::from_millis(1);
const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);
