//! The question about an import or its undo. It may have thousands of entries, so it counts them.

use super::phrases::Phrases;
use super::style::{Position, Style};
use super::subject::CalendarName;
use crate::calendar::clock::{Instant, When};
use crate::machine::present::entries_counted;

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
        /// How many replace an older version in the calendar.
        newer: usize,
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
        let phrases = Phrases {
            style,
            position: Position::Alone,
        };
        let calendar = phrases.calendar(&self.calendar);
        let mut lines = vec![match self.deed {
            BulkDeed::Import {
                new,
                newer,
                unchanged,
                refused,
            } => format!(
                "Import {} into calendar {calendar}? New: {new}. Newer, replacing the calendar's \
                 version: {newer}. Unchanged: {unchanged}. Refused: {refused}.",
                entries_counted(new + newer)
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
