//! The wording of a question about one entry.

use super::consequences::Notification;
use super::facts::{Answer, Deed, Detail, EntryQuestion, Reversal, Revert};
use super::phrases::{Phrases, occurrences};
use super::style::{Position, Style};
use crate::calendar::clock::When;
use crate::calendar::edit::Field;
use crate::dav::registry::Calendar;
use crate::machine::present::counted;

impl EntryQuestion {
    /// Words it as a question of its own.
    pub(super) fn render_alone(&self, style: Style) -> String {
        let phrases = Phrases {
            style,
            position: Position::Alone,
        };
        let mut sentences = vec![format!("{}?", self.opening(phrases))];
        sentences.extend(self.particulars(phrases));
        sentences.extend(self.closing(phrases));
        sentences.extend(self.title(style));
        sentences.join(" ")
    }

    /// Words it as a line of a list, without what the heading says for all.
    pub(super) fn render_in_list(&self, style: Style, only_calendar: Option<&Calendar>) -> String {
        let phrases = Phrases {
            style,
            position: Position::InList { only_calendar },
        };
        let mut sentences = vec![format!("{}.", self.opening(phrases))];
        sentences.extend(self.particulars(phrases));
        sentences.extend(self.closing(phrases));
        sentences.extend(self.title(style));
        sentences.join(" ")
    }

    fn title(&self, style: Style) -> Option<String> {
        let title = self.subject.title.as_ref()?;
        style.quotes_text.then(|| title.quoted())
    }

    /// Says what is done to what, without a final mark.
    fn opening(&self, phrases: Phrases) -> String {
        let subject = phrases.subject(&self.subject, "the whole");
        match &self.deed {
            Deed::Create => format!("Create {subject}"),
            Deed::Edit(changed) => match field_names(changed) {
                Some(names) => format!("Change {names} of {subject}"),
                None => format!("Bring back deleted occurrences of {subject}"),
            },
            Deed::Split { at, changed, .. } => {
                let subject = phrases.subject(&self.subject, "the");
                let change =
                    field_names(changed).map(|names| format!(", and change {names} from there on"));
                format!(
                    "Split {subject} at {}{}",
                    phrases.times(*at),
                    change.unwrap_or_default()
                )
            }
            Deed::Delete => format!("Delete {subject}"),
            Deed::Complete => format!("Complete {subject}"),
            Deed::Reopen => format!("Reopen {subject}"),
            Deed::Move { to } => format!("Move {subject} to calendar {}", to.id()),
            Deed::Answer(Answer::Accept) => format!("Accept {subject}"),
            Deed::Answer(Answer::Decline) => format!("Decline {subject}"),
            Deed::Answer(Answer::Tentative) => format!("Tentatively accept {subject}"),
            Deed::Undo { made_at, reversal } => {
                let how = reversal.words(&subject, phrases);
                match phrases.position {
                    Position::Alone => {
                        format!(
                            "Undo the change of {}, by {how}",
                            phrases.moment(When::At(*made_at))
                        )
                    }
                    Position::InList { .. } => format!("By {how}"),
                }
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
        sentences.extend(self.details.iter().map(|detail| detail.words(phrases)));
        sentences
    }

    /// The sentences on who hears of it, and on what cannot be undone.
    fn closing(&self, phrases: Phrases) -> Vec<String> {
        let consequences = &self.consequences;
        let is_alone = matches!(phrases.position, Position::Alone);
        let mut sentences = Vec::new();
        if let Some(owner) = &consequences.owner {
            sentences.push(owner.sentence());
        }
        if is_alone || consequences.notification != Notification::Nobody {
            sentences.push(consequences.notification.sentence());
        }
        sentences.extend(consequences.cautions().map(str::to_owned));
        if matches!(
            self.deed,
            Deed::Create | Deed::Move { .. } | Deed::Answer(_) | Deed::Undo { .. }
        ) {
            return sentences;
        }
        if consequences.losses.is_empty() || !phrases.style.has_history {
            if is_alone {
                let may_notify = consequences.notification.may_reach_others();
                sentences.push(phrases.undoability(may_notify).to_owned());
            }
        } else if !consequences.losses.iter().any(|loss| loss.is_total()) {
            sentences.push("The rest can be put back for 30 days.".to_owned());
        }
        sentences
    }
}

/// Lists the fields in a person's words, unless the only change is that occurrences come back.
fn field_names(fields: &[Field]) -> Option<String> {
    let names = fields.iter().filter_map(|field| match field {
        Field::Restore => None,
        Field::Private => Some("privacy"),
        Field::Transparent => Some("transparency"),
        _ => Some(field.name()),
    });
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then(|| names.join(", "))
}

impl Reversal {
    fn words(&self, subject: &str, phrases: Phrases) -> String {
        match self {
            Self::Delete => format!("deleting {subject}"),
            Self::Revert(revert) => {
                let effect = match revert {
                    None => String::new(),
                    Some(Revert::RepeatsAgain(size)) => {
                        format!(", so that it repeats again ({})", occurrences(*size))
                    }
                    Some(Revert::BringsBackTime(times)) => {
                        format!(", which brings back the time {}", phrases.times(*times))
                    }
                    Some(Revert::BringsBackOccurrence(times)) => format!(
                        ", which brings back the occurrence on {}",
                        phrases.times(*times)
                    ),
                    Some(Revert::RemovesOccurrence(times)) => format!(
                        ", which removes the occurrence on {}",
                        phrases.times(*times)
                    ),
                };
                format!("reversing its edits to {subject}{effect}")
            }
            Self::Restore => format!("restoring {subject}"),
            Self::Announce => format!("telling the other people that {subject} is back"),
            Self::DeleteCopy { original_in } => {
                format!(
                    "deleting a copy, {subject}, since the original is in {}",
                    original_in.id()
                )
            }
            Self::MoveBack { to } => format!("moving {subject} back to calendar {}", to.id()),
        }
    }
}

impl Detail {
    /// Words it for a note to the model, which is told some details too.
    pub fn sentence(&self, style: Style) -> String {
        self.words(Phrases {
            style,
            position: Position::Alone,
        })
    }

    fn words(&self, phrases: Phrases) -> String {
        const MAX_DATES: usize = 10;
        match *self {
            Self::NewStatus(status) => format!("It will be {}.", status.to_lowercase()),
            Self::Removed(field) => format!("Its {} is removed.", field.name()),
            Self::BringsBack(ref slots) => {
                let dates = slots
                    .iter()
                    .take(MAX_DATES)
                    .map(|&slot| phrases.moment(slot));
                let dates = dates.collect::<Vec<_>>().join(", ");
                format!(
                    "It brings back {}: {dates}.",
                    counted(slots.len(), "deleted occurrence")
                )
            }
            Self::Moves { from, to } => {
                format!(
                    "It moves from {} to {}.",
                    phrases.times(from),
                    phrases.times(to)
                )
            }
            Self::OccurrenceMoves { from, to } => {
                format!(
                    "The occurrence on {} will be on {}.",
                    phrases.times(from),
                    phrases.times(to)
                )
            }
            Self::SeriesMoves { from, to } => format!(
                "Its first start moves from {} to {}; all the others follow, past and deleted \
                 ones too.",
                phrases.times(from),
                phrases.times(to)
            ),
            Self::LaterOnesFollow => "The later ones follow.".to_owned(),
            Self::KeepTheirTimes(1) => {
                "1 occurrence that was moved on its own keeps its time.".to_owned()
            }
            Self::KeepTheirTimes(count) => {
                format!("{count} occurrences that were moved on their own keep their times.")
            }
            Self::StopsRepeating => {
                "It will no longer repeat: all other occurrences go.".to_owned()
            }
            Self::NewRule { size, last } => {
                let last = last.map(|last| format!(", the last on {}", phrases.moment(last)));
                format!(
                    "It will then have {}{}.",
                    occurrences(size),
                    last.unwrap_or_default()
                )
            }
            Self::DropsExceptions(count) => format!(
                "That drops {} (a changed or deleted occurrence whose original date is not on \
                 the new rule).",
                counted(count, "exception")
            ),
            Self::OnlyOwnCopy => {
                "This is somebody else's meeting, so only your own copy changes.".to_owned()
            }
            Self::RepliesReset => "The attendees will have to reply again.".to_owned(),
            Self::IsTheLast => "It is the last one, so the series goes too.".to_owned(),
            Self::Orphans { all, open } => {
                let open = open
                    .map(|open| format!(" ({open} open)"))
                    .unwrap_or_default();
                format!(
                    "It leaves {}{open} without a parent.",
                    counted(all, "subtask")
                )
            }
            Self::ReplacesSingleAnswers => {
                "This also replaces any answer given for a single occurrence.".to_owned()
            }
        }
    }
}
