//! The wording of a question about one entry.

use super::consequences::Notification;
use super::facts::{Answer, Deed, EntryQuestion, Reversal};
use super::phrases::{Phrases, field_names, join_lines, occurrences};
use super::style::Style;
use super::subject::CalendarName;
use crate::calendar::edit::Field;

impl EntryQuestion {
    /// Words it as a question of its own. Claude Code shows only three lines, so there are no more:
    /// what is done, what changes, and who hears of it.
    pub(super) fn render_alone(&self, style: Style) -> String {
        let phrases = Phrases::alone(style);
        let lines = [
            self.first_line(phrases),
            self.particulars(phrases).join(" "),
            self.closing(phrases).join(" "),
        ];
        join_lines(lines)
    }

    /// Words it as one line of a list, without what the heading says for all.
    pub(super) fn render_in_list(&self, phrases: Phrases) -> String {
        let mut sentences = vec![format!("{}.", self.opening(phrases))];
        sentences.extend(self.particulars(phrases));
        sentences.extend(self.closing(phrases));
        sentences.extend(self.remark_on_title(phrases));
        sentences.join(" ")
    }

    /// The question itself, and after it what matters least.
    pub(super) fn first_line(&self, phrases: Phrases) -> String {
        let mut sentences = vec![format!("{}?", self.opening(phrases))];
        sentences.extend(self.remark_on_title(phrases));
        if let Deed::Undo { made_at, .. } = self.deed {
            sentences.push(phrases.time_of_change(made_at));
        }
        sentences.join(" ")
    }

    /// Says why the title is not quoted, if the user expects it to be.
    fn remark_on_title(&self, phrases: Phrases) -> Option<String> {
        let is_withheld = self.subject.title.as_ref()?.quoted().is_none();
        (is_withheld && phrases.style.quotes_text)
            .then(|| "Its title is withheld, because it may be meant to mislead.".to_owned())
    }

    /// Says what is done to what, without a final mark.
    pub(super) fn opening(&self, phrases: Phrases) -> String {
        let subject = phrases.subject(&self.subject, "the whole");
        match &self.deed {
            Deed::Create => format!("Create {}", phrases.subject(&self.subject, "the")),
            Deed::Edit(changed) => match edited_fields(changed) {
                Some(names) => format!("Change the {names} of {subject}"),
                None => format!("Bring back deleted occurrences of {subject}"),
            },
            Deed::Split { .. } => format!("Split {}", phrases.subject(&self.subject, "the")),
            Deed::Delete => format!("Delete {subject}"),
            Deed::Complete => format!("Complete {subject}"),
            Deed::Reopen => format!("Reopen {subject}"),
            Deed::Move { .. } => format!("Move {subject}"),
            Deed::Answer(Answer::Accept) => format!("Accept {subject}"),
            Deed::Answer(Answer::Decline) => format!("Decline {subject}"),
            Deed::Answer(Answer::Tentative) => format!("Tentatively accept {subject}"),
            Deed::Undo { reversal, .. } => {
                let (verb, rest) = reversal.words(&subject, phrases);
                if phrases.is_alone() {
                    format!("Undo: {} {rest}", verb.to_lowercase())
                } else {
                    format!("{verb} {rest}")
                }
            }
        }
    }

    /// The calendar that the entry is moved to, if it is moved.
    pub(super) fn destination(&self) -> Option<&CalendarName> {
        match &self.deed {
            Deed::Move { to }
            | Deed::Undo {
                reversal: Reversal::MoveBack { to },
                ..
            } => Some(to),
            _ => None,
        }
    }

    /// The sentences on what changes in the entry.
    fn particulars(&self, phrases: Phrases) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(calendar) = self.destination() {
            sentences.push(format!(
                "It goes to calendar {}.",
                phrases.calendar(calendar)
            ));
        }
        if let Deed::Split { at, changed, .. } = &self.deed {
            let difference =
                edited_fields(changed).map(|names| format!(", with a change to its {names}"));
            let (at, difference) = (phrases.times(at), difference.unwrap_or_default());
            sentences.push(format!("A new series takes over at {at}{difference}."));
        }
        sentences.extend(
            self.details
                .iter()
                .filter_map(|detail| detail.words(phrases)),
        );
        if let Deed::Split { kept, .. } = self.deed {
            sentences.push(format!("The old series keeps {}.", occurrences(kept)));
        }
        sentences
    }

    /// The sentences on who hears of it, and on what cannot be undone.
    fn closing(&self, phrases: Phrases) -> Vec<String> {
        let consequences = &self.consequences;
        let mut sentences = Vec::new();
        if let Some(owner) = &consequences.owner {
            sentences.push(owner.sentence());
        }
        if phrases.is_alone() || consequences.notification != Notification::Nobody {
            sentences.push(consequences.notification.sentence());
        }
        sentences.extend(consequences.cautions().map(str::to_owned));
        if let Some(undoability) = self.undoability(phrases) {
            sentences.push(undoability.to_owned());
        }
        sentences
    }

    /// Says how far the deed can be undone, where that is not obvious or said already.
    fn undoability(&self, phrases: Phrases) -> Option<&'static str> {
        // Another call reverses these, with or without a history.
        if let Deed::Create | Deed::Move { .. } | Deed::Answer(_) | Deed::Undo { .. } = self.deed {
            return None;
        }
        let consequences = &self.consequences;
        if consequences.losses.is_empty() || !phrases.style.has_history {
            let may_notify = consequences.notification.may_reach_others();
            return phrases.is_alone().then(|| phrases.undoability(may_notify));
        }
        let is_all_lost = consequences.losses.iter().any(|loss| loss.is_total());
        (!is_all_lost).then_some("The rest can be put back for 30 days.")
    }
}

/// Lists the fields, unless the only change is that deleted occurrences come back.
fn edited_fields(changed: &[Field]) -> Option<String> {
    let mut fields = changed.to_vec();
    fields.retain(|&field| field != Field::Restore);
    (!fields.is_empty()).then(|| field_names(&fields))
}

impl Reversal {
    /// Says what is done to the subject, as a verb with a capital and the words after it.
    fn words(&self, subject: &str, phrases: Phrases) -> (&'static str, String) {
        match self {
            Self::Delete => ("Delete", subject.to_owned()),
            Self::Revert => ("Reverse", format!("the edit of {subject}")),
            Self::Restore => ("Bring back", subject.to_owned()),
            Self::Announce => ("Tell", format!("the other people that {subject} is back")),
            Self::DeleteCopy { original_in } => {
                let calendar = phrases.calendar(original_in);
                (
                    "Delete",
                    format!("{subject}, which is a copy of one in calendar {calendar}"),
                )
            }
            Self::MoveBack { .. } => ("Move back", subject.to_owned()),
        }
    }
}
