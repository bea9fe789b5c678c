//! What the wording of a question depends on, beside its facts.

use crate::calendar::zone::Zone;
use crate::dav::registry::Calendar;

/// The settings under which a question is worded.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// The user's own time zone.
    pub viewer: &'a Zone,
    /// Whether changes are kept, so that they can be undone.
    pub has_history: bool,
    /// Whether text from the calendar may be quoted.
    pub quotes_text: bool,
}

/// Where the words about one entry stand, which decides what they can leave out.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    /// They are the whole question.
    Alone,
    /// They are a line under a heading, which names the zone, and the calendar if all share one.
    InList { only_calendar: Option<&'a Calendar> },
}
