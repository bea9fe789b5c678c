//! The wording of a question about one entry.

use super::consequences::Notification;
use super::facts::{Answer, Deed, EntryQuestion, Reversal};
use super::phrases::{Phrases, field_names, occurrences};
use super::style::Style;
use crate::calendar::clock::When;
use crate::calendar::edit::Field;

impl EntryQuestion {
    /// Words it as a question of its own. Claude Code shows only three lines, so there are no more:
    /// what is done, what changes, and who hears of it.
    pub(super) fn render_alone(&self, style: Style) -> String {
        let phrases = Phrases::alone(style);
        let mut lines = vec![format!("{}?{}", self.opening(phrases), self.title(phrases))];
        for sentences in [self.particulars(phrases), self.closing(phrases)] {
            if !sentences.is_empty() {
                lines.push(sentences.join(" "));
            }
        }
        lines.join("\n")
    }

    /// Words it as one line of a list, without what the heading says for all.
    pub(super) fn render_in_list(&self, phrases: Phrases) -> String {
        let mut sentences = vec![format!("{}.", self.opening(phrases))];
        sentences.extend(self.particulars(phrases));
        sentences.extend(self.closing(phrases));
        sentences.join(" ") + &self.title(phrases)
    }

    /// The entry's title with a label, if it may be quoted. It ends its line, so that nothing of
    /// ours seems to be part of it.
    pub(super) fn title(&self, phrases: Phrases) -> String {
        let (Some(title), true) = (&self.subject.title, phrases.style.quotes_text) else {
            return String::new();
        };
        match (title.quoted(), &self.deed) {
            (Some(quoted), Deed::Create) => format!(" Title: {quoted}"),
            (Some(quoted), _) => format!(" Title (text from the calendar): {quoted}"),
            (None, _) => " Its title is withheld, because it may be meant to mislead.".to_owned(),
        }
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
            Deed::Split { at, changed, .. } => {
                let subject = phrases.subject(&self.subject, "the");
                let mut words = format!("Split {subject} at {}", phrases.times(at));
                if let Some(names) = edited_fields(changed) {
                    words += &format!(", and change the {names} from there on");
                }
                words
            }
            Deed::Delete => format!("Delete {subject}"),
            Deed::Complete => format!("Complete {subject}"),
            Deed::Reopen => format!("Reopen {subject}"),
            Deed::Move { to } => format!("Move {subject} to calendar {}", phrases.calendar(to)),
            Deed::Answer(Answer::Accept) => format!("Accept {subject}"),
            Deed::Answer(Answer::Decline) => format!("Decline {subject}"),
            Deed::Answer(Answer::Tentative) => format!("Tentatively accept {subject}"),
            Deed::Undo { made_at, reversal } => {
                let (verb, rest) = reversal.words(&subject, phrases);
                if !phrases.is_alone() {
                    return format!("{verb} {rest}");
                }
                let made_at = phrases.moment(When::At(*made_at));
                format!(
                    "Undo the change of {made_at}: {} {rest}",
                    verb.to_lowercase()
                )
            }
        }
    }

    /// The sentences on what changes in the entry.
    fn particulars(&self, phrases: Phrases) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Deed::Split { kept, .. } = self.deed {
            let kept = occurrences(kept);
            sentences.push(format!(
                "The old series keeps {kept}, and a new one takes the rest."
            ));
        }
        sentences.extend(
            self.details
                .iter()
                .filter_map(|detail| detail.words(phrases)),
        );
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
            Self::MoveBack { to } => (
                "Move",
                format!("{subject} back to calendar {}", phrases.calendar(to)),
            ),
        }
    }
}
