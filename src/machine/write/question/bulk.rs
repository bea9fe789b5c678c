//! The question about an import or its undo. It may have thousands of entries, so it counts them,
//! and names only the first few that are replaced.

use super::phrases::{MAX_LISTED, Phrases};
use super::style::{Position, Style};
use super::subject::{CalendarName, Subject};
use crate::calendar::clock::{Instant, When};
use crate::machine::present::entries_counted;
use crate::text::listed;

/// The facts about many writes to one calendar, of which none notifies anybody.
pub struct BulkQuestion {
    pub deed: BulkDeed,
    pub calendar: CalendarName,
    /// Whole sentences on what the user may not expect.
    pub cautions: Vec<String>,
}

/// What is done to how many entries.
pub enum BulkDeed {
    Import {
        new: usize,
        /// What the calendar has in place of each entry that is newer.
        replaced: Vec<Subject>,
        unchanged: usize,
        refused: usize,
    },
    /// The change that was made at that time is reversed.
    Undo {
        made_at: Instant,
        deleted: usize,
        reverted: usize,
        restored: usize,
    },
}

impl BulkQuestion {
    /// Words it in at most three lines, which is all that Claude Code shows.
    pub(super) fn render(&self, style: Style) -> String {
        let phrases = Phrases::alone(style);
        let calendar = phrases.calendar(&self.calendar);
        let mut lines = vec![match self.deed {
            BulkDeed::Import {
                new,
                ref replaced,
                unchanged,
                refused,
            } => format!(
                "Import {} into calendar {calendar}? New: {new}. Newer, replacing the calendar's \
                 version: {}. Unchanged: {unchanged}. Refused: {refused}.{}",
                entries_counted(new + replaced.len()),
                replaced.len(),
                name_replaced(replaced, style)
            ),
            BulkDeed::Undo {
                made_at,
                deleted,
                reverted,
                restored,
            } => {
                let effects = [
                    (deleted, "deletes", ""),
                    (reverted, "gives", " the earlier version again"),
                    (restored, "puts back", ""),
                ];
                let effects: Vec<_> = effects
                    .into_iter()
                    .filter(|&(count, ..)| count > 0)
                    .map(|(count, verb, rest)| format!("{verb} {}{rest}", entries_counted(count)))
                    .collect();
                format!(
                    "Undo the change of {} in calendar {calendar}? That {}.",
                    phrases.moment(When::At(made_at)),
                    effects.join(" and ")
                )
            }
        }];
        lines.push(format!(
            "Nobody is notified. {}",
            phrases.undoability(false)
        ));
        if !self.cautions.is_empty() {
            lines.push(self.cautions.join(" "));
        }
        lines.join("\n")
    }
}

/// A sentence that names what an import replaces, with a space before it, if there is any such.
fn name_replaced(replaced: &[Subject], style: Style) -> String {
    if replaced.is_empty() {
        return String::new();
    }
    let phrases = Phrases {
        style,
        position: Position::InListOfOneCalendar,
    };
    let name = |subject: &Subject| {
        let words = phrases.subject(subject, "the");
        match phrases.quoted(subject.title.as_ref()) {
            Some(title) => format!("{words} {title}"),
            None => words,
        }
    };
    let names = listed(replaced.iter().map(name), MAX_LISTED);
    format!(
        " It replaces {names}. Times are in {}.",
        style.viewer.name()
    )
}
