//! What some servers lack. Nothing else may skip a scenario.

#[derive(Clone, Copy)]
pub enum Feature {
    Journals,
    TwoUsers,
    OverridesWithoutSeries,
    ZeroLengthEvents,
    FloatingTimes,
    SemicolonsInNames,
    CalendarThatIsAnOutbox,
    Passwords,
    Digest,
    Tls,
}

/// The name that `tests/servers/run` was given.
pub fn real_server() -> Option<String> {
    std::env::var_os("SCENARIO_SERVER").map(|name| name.into_string().unwrap())
}

fn server() -> String {
    real_server().unwrap_or_else(|| "in-memory".to_owned())
}

impl Feature {
    /// Prints the running scenario's name and the reason, if it is not.
    pub fn is_there(self) -> bool {
        let server = server();
        let among = |names: &[&str]| names.contains(&server.as_str());
        let (is_there, lack) = match self {
            Self::Journals => (!among(&["sogo"]), "stores no journals"),
            Self::TwoUsers => (among(&["cyrus", "davical", "sogo"]), "has no second user to deliver invitations to"),
            Self::OverridesWithoutSeries => (!among(&["radicale"]), "refuses two overrides without their series"),
            Self::ZeroLengthEvents => (!among(&["cyrus"]), "refuses an event of no length"),
            Self::FloatingTimes => (!among(&["sogo"]), "gives a floating time a zone when it stores it"),
            Self::SemicolonsInNames => (!among(&["radicale"]), "refuses a name with a colon and a semicolon"),
            Self::CalendarThatIsAnOutbox => (among(&["sogo"]), "has no calendar that is also an outbox"),
            Self::Passwords => (!among(&["in-memory"]), "never sees a password"),
            Self::Digest => (among(&["sabre-digest"]), "does not ask for Digest"),
            Self::Tls => (among(&["xandikos"]), "does not speak TLS"),
        };
        if !is_there {
            println!("skipped {}: {server} {lack}", std::thread::current().name().unwrap());
        }
        is_there
    }
}

impl super::World {
    /// Cyrus leaves the organiser's copy as it was, and DAViCal applies the reply to the whole series.
    pub fn mishandles_a_reply_to_one_occurrence() -> bool {
        ["cyrus", "davical"].contains(&server().as_str())
    }
}
