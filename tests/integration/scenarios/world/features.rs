//! How the server under test differs from others.
//!
//! A scenario that needs a feature ends its name in `_needs_FEATURE`. `tests/servers/run` leaves it
//! out where the server lacks that, and it is `#[ignore]`d if the in-memory server does. No
//! scenario returns early.

/// Returns the name that `tests/servers/run` was given.
pub fn real_server() -> Option<String> {
    std::env::var_os("SCENARIO_SERVER").map(|name| name.into_string().unwrap())
}

fn lacks(feature: &str) -> bool {
    std::env::var("SCENARIO_LACKS")
        .is_ok_and(|lacks| lacks.split(' ').any(|lacking| lacking == feature))
}

pub fn stores_journals() -> bool {
    !lacks("journals")
}

impl super::World {
    pub fn declines_a_series_on_undelete() -> bool {
        real_server().as_deref() == Some("sogo")
    }

    pub fn keeps_single_answers_on_delete() -> bool {
        real_server().as_deref() == Some("sogo")
    }

    /// Cyrus leaves the organiser's copy of a series with COUNT as it was, and DAViCal applies the
    /// reply to the whole series.
    pub fn mishandles_a_reply_to_one_occurrence() -> bool {
        matches!(real_server().as_deref(), Some("cyrus" | "davical"))
    }

    /// DAViCal replies on every write, and the in-memory server and Xandikos schedule in ways that
    /// are not known.
    pub fn may_tell_of_private_edits() -> bool {
        matches!(
            real_server().as_deref(),
            None | Some("davical" | "xandikos")
        ) || lacks("quiet_edits")
    }
}
