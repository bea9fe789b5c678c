//! How the server under test differs from others.
//!
//! A scenario that needs a feature ends its name in `_needs_FEATURE`. `tests/servers/run` leaves it out where the server
//! lacks that, and it is `#[ignore]`d if the in-memory server does. No scenario returns early.

/// The name that `tests/servers/run` was given.
pub fn real_server() -> Option<String> {
    std::env::var_os("SCENARIO_SERVER").map(|name| name.into_string().unwrap())
}

pub fn stores_journals() -> bool {
    !std::env::var("SCENARIO_LACKS").is_ok_and(|lacks| lacks.split(' ').any(|feature| feature == "journals"))
}

impl super::World {
    pub fn declines_a_series_on_undelete() -> bool {
        real_server().as_deref() == Some("sogo")
    }

    /// Cyrus leaves the organiser's copy as it was, and DAViCal applies the reply to the whole series.
    pub fn mishandles_a_reply_to_one_occurrence() -> bool {
        matches!(real_server().as_deref(), Some("cyrus" | "davical"))
    }
}
