//! What the wording of a question depends on, beside its facts.

use crate::calendar::zone::Zone;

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
pub enum Position {
    /// They are the whole question.
    Alone,
    /// They are a line under a heading, which names the user's zone.
    InList,
    /// They are a line under a heading that names the entry's calendar too.
    InListOfOneCalendar,
}
