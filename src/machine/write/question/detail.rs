//! What a write does to its entry, and the sentence for each such fact.

use super::phrases::{MAX_LISTED, Phrases, field_name, field_names, occurrences};
use super::style::Style;
use super::subject::Times;
use crate::calendar::clock::{DAY, HOUR, Instant, MINUTE, When};
use crate::calendar::edit::Field;
use crate::machine::present::counted;
use crate::text::{Title, listed};

/// Something that a deed does to its entry, and that a person should know before they agree.
pub enum Detail {
    /// A field gets this text, which is said only where text may be quoted.
    NewText(Field, Title),
    /// This paragraph is added to the description.
    Paragraph(Option<Title>),
    Removed(Field),
    /// The entry gets this STATUS.
    NewStatus(&'static str),
    Private(bool),
    /// Whether the event leaves its time free.
    Transparent(bool),
    Priority(u32),
    PercentComplete(u32),
    /// Whether the task has a parent.
    IsSubtask(bool),
    Alarms {
        added: Vec<AlarmTime>,
        removed: Vec<AlarmTime>,
    },
    /// An undo gives the user this PARTSTAT again, or takes their answer back.
    EarlierAnswer(Option<&'static str>),
    /// An undo gives these fields their earlier values. Those that are texts come with them.
    FieldsGoBack(Vec<(Field, Option<Title>)>),
    /// An undo changes the occurrences with these slots, and not their series.
    OccurrencesGoBack(Vec<When>),
    /// The deleted occurrences with these slots come back.
    BringsBack(Vec<When>),
    /// A single entry, or one occurrence alone, gets other times.
    Moves {
        from: Times,
        to: Times,
    },
    /// The occurrence by which a series is given its new time gets other times.
    OccurrenceMoves {
        from: Times,
        to: Times,
    },
    /// The first start of a series gets other times, and all occurrences follow.
    SeriesMoves {
        from: Times,
        to: Times,
    },
    /// The occurrences after the first of a split get other times too.
    LaterOnesFollow,
    /// So many occurrences were moved on their own, and do not follow their series.
    KeepTheirTimes(usize),
    /// The entry will follow the clock changes of the zone with this name.
    NewZone(&'static str),
    StopsRepeating,
    /// The series has a new rule. If that has a known end, it gives `size` occurrences up to
    /// `last`.
    NewRule {
        words: Option<String>,
        size: Option<usize>,
        last: Option<When>,
    },
    /// So many changed or deleted occurrences have no place under the new rule.
    DropsExceptions(usize),
    /// The user is only an attendee of the meeting.
    OnlyOwnCopy,
    /// The user declines a meeting that they organise.
    GoesOnForOthers,
    /// The attendees' answers are reset.
    RepliesReset,
    /// The occurrence that is deleted is the only one left of its series.
    IsTheLast,
    /// So many subtasks lose their parent. An undo does not say how many of them are `open`.
    Orphans {
        all: usize,
        open: Option<usize>,
    },
    /// An answer to a whole series takes the place of those to its occurrences.
    ReplacesSingleAnswers,
}

/// When an alarm rings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlarmTime {
    /// It rings so many seconds after the entry's time, or before it if they are negative.
    Relative {
        seconds: i64,
    },
    /// It rings so many seconds after the end of an entry that also has a start.
    FromEnd {
        seconds: i64,
    },
    Fixed(Instant),
    Unreadable,
}

impl Detail {
    /// Words it for a note to the model, which is told some details too.
    pub fn sentence(&self, style: Style) -> Option<String> {
        self.words(Phrases::alone(style))
    }

    /// The sentence for it, unless that would need text which may not be quoted.
    pub(super) fn words(&self, phrases: Phrases) -> Option<String> {
        let dates =
            |slots: &[When]| listed(slots.iter().map(|&slot| phrases.moment(slot)), MAX_LISTED);
        Some(match self {
            Self::NewText(field, text) => return text_sentence(*field, text, phrases),
            Self::Paragraph(text) => match phrases.quoted(text.as_ref()) {
                Some(quoted) => format!("Its description gets the paragraph {quoted}."),
                None => "Its description gets another paragraph.".to_owned(),
            },
            Self::Removed(field) => format!("It loses its {}.", field_name(*field)),
            Self::NewStatus("NEEDS-ACTION") => "It will be open.".to_owned(),
            Self::NewStatus("IN-PROCESS") => "It will be in progress.".to_owned(),
            Self::NewStatus(status) => format!("It will be {}.", status.to_lowercase()),
            Self::Private(true) => "It will be private.".to_owned(),
            Self::Private(false) => "It will no longer be private.".to_owned(),
            Self::Transparent(true) => "It will count as free time.".to_owned(),
            Self::Transparent(false) => "It will count as busy time.".to_owned(),
            Self::Priority(0) => "It will have no priority.".to_owned(),
            Self::Priority(priority) => {
                format!("Its priority will be {priority}, where 1 is the highest.")
            }
            Self::PercentComplete(percent) => format!("It will be {percent} percent done."),
            Self::IsSubtask(true) => "It will be a subtask of another task.".to_owned(),
            Self::IsSubtask(false) => "It will no longer be a subtask.".to_owned(),
            Self::Alarms { added, removed } => return alarm_sentence(added, removed, phrases),
            Self::EarlierAnswer(None) => "Your answer is taken back.".to_owned(),
            Self::EarlierAnswer(Some(answer)) => {
                format!("Your answer goes back to {}.", answer.to_lowercase())
            }
            Self::FieldsGoBack(fields) => earlier_value_sentences(fields, phrases),
            Self::OccurrencesGoBack(slots) => {
                format!(
                    "{} occurrences go back to what they were: {}.",
                    slots.len(),
                    dates(slots)
                )
            }
            Self::BringsBack(slots) => {
                let count = counted(slots.len(), "deleted occurrence");
                format!("It brings back {count}: {}.", dates(slots))
            }
            Self::Moves { from, to } => format!("It will {}.", phrases.new_times(from, to)),
            Self::OccurrenceMoves { from, to } => {
                let old = from
                    .start
                    .map(|start| phrases.moment(start))
                    .unwrap_or_default();
                format!(
                    "The occurrence on {old} will {}.",
                    phrases.new_times(from, to)
                )
            }
            Self::SeriesMoves { from, to } => format!(
                "The first occurrence will {}, and all the others follow, past and deleted ones \
                 too.",
                phrases.new_times(from, to)
            ),
            Self::LaterOnesFollow => "The later ones follow.".to_owned(),
            Self::KeepTheirTimes(1) => {
                "1 occurrence that was moved on its own keeps its time.".to_owned()
            }
            Self::KeepTheirTimes(count) => {
                format!("{count} occurrences that were moved on their own keep their times.")
            }
            Self::NewZone(zone) => format!("It will follow the clocks of {zone}."),
            Self::StopsRepeating => {
                "It will no longer repeat: all other occurrences go.".to_owned()
            }
            Self::NewRule { words, size, last } => {
                let rule = words
                    .as_ref()
                    .map(|words| format!(" {words}"))
                    .unwrap_or_default();
                let last = last.map(|last| format!(", the last on {}", phrases.moment(last)));
                format!(
                    "It will repeat{rule}, with {}{}.",
                    occurrences(*size),
                    last.unwrap_or_default()
                )
            }
            Self::DropsExceptions(count) => format!(
                "That drops {} (a changed or deleted occurrence whose original date is not on \
                 the new rule).",
                counted(*count, "exception")
            ),
            Self::OnlyOwnCopy => {
                "This is somebody else's meeting, so only your own copy changes.".to_owned()
            }
            Self::GoesOnForOthers => String::from(
                "You organise this meeting, and it goes on for the others without you. To call \
                 it off for everybody, cancel or delete it instead.",
            ),
            Self::RepliesReset => "The attendees will have to reply again.".to_owned(),
            Self::IsTheLast => "It is the last one, so the series goes too.".to_owned(),
            Self::Orphans { all, open } => {
                let open = open
                    .map(|open| format!(" ({open} open)"))
                    .unwrap_or_default();
                format!(
                    "It leaves {}{open} without a parent.",
                    counted(*all, "subtask")
                )
            }
            Self::ReplacesSingleAnswers => {
                "This also replaces any answer given for a single occurrence.".to_owned()
            }
        })
    }
}

/// Says which text a field gets, if text may be quoted.
fn text_sentence(field: Field, text: &Title, phrases: Phrases) -> Option<String> {
    let name = field_name(field);
    phrases.style.quotes_text.then(|| match text.quoted() {
        Some(quoted) => format!("Its {name} will be {quoted}."),
        None => format!("The text for its {name} is withheld, because it may be meant to mislead."),
    })
}

/// Quotes the texts that come back, and names the fields whose values cannot be quoted.
fn earlier_value_sentences(fields: &[(Field, Option<Title>)], phrases: Phrases) -> String {
    let (mut unquoted, mut sentences) = (Vec::new(), Vec::new());
    for (field, text) in fields {
        if phrases.quoted(text.as_ref()).is_none() {
            unquoted.push(*field);
        }
        if let Some(text) = text {
            sentences.extend(text_sentence(*field, text, phrases));
        }
    }
    if !unquoted.is_empty() {
        let names = field_names(&unquoted);
        sentences.insert(0, format!("It gets its earlier {names} again."));
    }
    sentences.join(" ")
}

/// Says which reminders come and which go, if any do.
fn alarm_sentence(added: &[AlarmTime], removed: &[AlarmTime], phrases: Phrases) -> Option<String> {
    let mut changes = Vec::new();
    for (alarms, one, several) in [
        (added, "gets a reminder", "gets reminders"),
        (removed, "loses the reminder", "loses the reminders"),
    ] {
        let times = listed(alarms.iter().map(|alarm| alarm.words(phrases)), MAX_LISTED);
        match alarms.len() {
            0 => {}
            1 => changes.push(format!("{one} {times}")),
            _ => changes.push(format!("{several} {times}")),
        }
    }
    (!changes.is_empty()).then(|| format!("It {}.", changes.join(", and ")))
}

impl AlarmTime {
    /// Words it as in "15 minutes before".
    fn words(self, phrases: Phrases) -> String {
        let (seconds, of_what) = match self {
            Self::Relative { seconds: 0 } => return "at its time".to_owned(),
            Self::FromEnd { seconds: 0 } => return "at its end".to_owned(),
            Self::Relative { seconds } => (seconds, ""),
            Self::FromEnd { seconds } => (seconds, " its end"),
            Self::Fixed(instant) => return format!("on {}", phrases.moment(When::At(instant))),
            Self::Unreadable => return "at an unknown time".to_owned(),
        };
        let units = [
            (7 * DAY, "week"),
            (DAY, "day"),
            (HOUR, "hour"),
            (MINUTE, "minute"),
        ];
        let largest_whole_unit = units.into_iter().find(|(unit, _)| seconds % unit == 0);
        let (unit, noun) = largest_whole_unit.unwrap_or((1, "second"));
        let count = usize::try_from((seconds / unit).unsigned_abs()).unwrap_or(usize::MAX);
        let side = if seconds < 0 { "before" } else { "after" };
        format!("{} {side}{of_what}", counted(count, noun))
    }
}
