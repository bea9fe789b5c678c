//! The wording of a whole question, and of one about several changes.

use super::consequences::Notification;
use super::facts::{
    Action, Deed, EntryQuestion, GroupQuestion, Heading, Question, Reversal, Tally,
};
use super::phrases::Phrases;
use super::style::{Position, Style};
use super::subject::{CalendarName, Times};
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::machine::present::counted;
use crate::text::listed;
use std::collections::{BTreeMap, BTreeSet};

/// A heading names at most so many calendars.
const MAX_CALENDARS: usize = 3;
/// A heading quotes at most so many titles.
const MAX_TITLES: usize = 3;

impl Question {
    /// Words the question.
    pub fn render(&self, style: Style) -> String {
        match self {
            Self::Entry(question) => question.render_alone(style),
            Self::Group(group) => group.render_alone(style),
            Self::Bulk(question) => question.render(style),
        }
    }
}

impl GroupQuestion {
    /// Words it as a heading, and a line for each change. Claude Code shows only three lines, so
    /// the heading has no more, and holds all that the answer depends on.
    fn render_alone(&self, style: Style) -> String {
        let phrases = Phrases::alone(style);
        let entries = self.entries();
        let mut lines = self.what_is_done(&entries, phrases).to_vec();
        let mut closing = vec![self.closing(&entries, phrases)];
        closing.extend(cautions_of(&entries));
        closing.push(format!("Times are in {}.", style.viewer.name()));
        lines.push(closing.join(" "));
        let calendars: BTreeSet<_> = entries
            .iter()
            .map(|one| &one.subject.calendar.short)
            .collect();
        let position = match calendars.len() {
            1 => Position::InListOfOneCalendar,
            _ => Position::InList,
        };
        lines.extend(self.member_lines(Phrases { style, position }));
        lines.join("\n")
    }

    /// Two lines: what is done in which calendars, and to which entries.
    fn what_is_done(&self, entries: &[&EntryQuestion], phrases: Phrases) -> [String; 2] {
        let destinations: Vec<_> = entries.iter().filter_map(|one| one.destination()).collect();
        let moves = (!destinations.is_empty()).then(|| {
            format!(
                " What is moved goes to {}.",
                calendars(destinations, phrases)
            )
        });
        let moves = moves.unwrap_or_default();
        if let (Some(task), Heading::WithSubtasks { to_subtasks }) =
            (self.parent_task(), &self.heading)
        {
            let (verb, subtasks) = (to_subtasks.verb().to_lowercase(), self.subtasks());
            let rest = format!("This will also {verb} {subtasks}.{moves}");
            return [task.first_line(phrases), rest];
        }
        let sources = calendars(entries.iter().map(|one| &one.subject.calendar), phrases);
        let mut subjects = vec![format!("This concerns {}.", sum_up(entries, phrases))];
        let mut deleted = entries.to_vec();
        deleted.retain(|one| one.deletes());
        if !deleted.is_empty() && deleted.len() < entries.len() {
            subjects.push(format!("It deletes {}.", sum_up(&deleted, phrases)));
        }
        subjects.extend(new_times_of(entries, phrases));
        let mut question = format!("{} in {sources}?{moves}", self.opening(phrases));
        if let Heading::Undo { made_at } = self.heading {
            question += &format!(" {}", phrases.time_of_change(made_at));
        }
        [question, subjects.join(" ")]
    }

    /// Counts the members other than their parent task, as in "2 subtasks".
    fn subtasks(&self) -> String {
        counted(self.members.len().saturating_sub(1), "subtask")
    }

    /// The question about the task whose subtasks follow it, if the group has one that changes.
    fn parent_task(&self) -> Option<&EntryQuestion> {
        match (&self.heading, self.members.last()?) {
            (Heading::WithSubtasks { .. }, Some(Question::Entry(task))) => Some(task),
            _ => None,
        }
    }

    /// Says what the changes come to, without a final mark.
    fn opening(&self, phrases: Phrases) -> String {
        let count = self.members.len();
        match &self.heading {
            Heading::Batch(tallies) => {
                let tallied: usize = tallies.iter().map(|tally| tally.count).sum();
                let basis = if tallied > count {
                    "counting subtasks: "
                } else {
                    ""
                };
                let tallies: Vec<_> = tallies.iter().map(Tally::words).collect();
                format!(
                    "Apply {} ({basis}{})",
                    counted(count, "change"),
                    tallies.join(", ")
                )
            }
            Heading::WithSubtasks { to_subtasks } => {
                let (verb, subtasks) = (to_subtasks.verb(), self.subtasks());
                match self.parent_task() {
                    Some(task) => {
                        let verb = verb.to_lowercase();
                        format!("{}, and {verb} {subtasks} under it", task.opening(phrases))
                    }
                    None => format!("{verb} {subtasks} of a task"),
                }
            }
            Heading::Undo { .. } => format!("Undo {}", self.undone_steps()),
        }
    }

    /// Counts the steps that an undo reverses, by what they had done.
    fn undone_steps(&self) -> String {
        let mut counts = BTreeMap::new();
        for one in self.entries() {
            let Deed::Undo { reversal, .. } = &one.deed else {
                continue;
            };
            let undone = match reversal {
                Reversal::Delete => Action::Create,
                Reversal::Revert => Action::Edit,
                Reversal::Restore | Reversal::Announce => Action::Delete,
                Reversal::DeleteCopy { .. } | Reversal::MoveBack { .. } => Action::Move,
            };
            *counts.entry(undone).or_insert(0) += 1;
        }
        let words = counts
            .into_iter()
            .map(|(action, count)| counted(count, action.noun()));
        listed(words, usize::MAX)
    }

    /// Says whether anybody hears of the changes, and whether they can be undone.
    fn closing(&self, entries: &[&EntryQuestion], phrases: Phrases) -> String {
        let members = self.members.iter().flatten();
        let notifying = members.filter(|member| member.may_notify()).count();
        let who = match notifying {
            0 => Notification::Nobody.sentence(),
            count => format!("{} may notify other people.", counted(count, "change")),
        };
        let has_losses = entries
            .iter()
            .any(|one| !one.consequences.losses.is_empty());
        let undo = if has_losses && phrases.style.has_history {
            "Some of it cannot be undone."
        } else {
            phrases.undoability(notifying > 0)
        };
        format!("{who} {undo}")
    }

    /// A numbered line for each change. The changes of a group within this one are indented.
    fn member_lines(&self, phrases: Phrases) -> Vec<String> {
        let mut lines = Vec::new();
        for (member, number) in self.members.iter().zip(1..) {
            let Some(member) = member else {
                lines.push(format!("{number}. It is so already: nothing is written."));
                continue;
            };
            let mark = if member.may_notify() {
                "[notifies] "
            } else {
                ""
            };
            match member {
                Question::Entry(question) => {
                    lines.push(format!(
                        "{number}. {mark}{}",
                        question.render_in_list(phrases)
                    ));
                }
                Question::Bulk(question) => {
                    lines.push(format!("{number}. {}", question.render(phrases.style)));
                }
                Question::Group(group) => {
                    lines.push(format!("{number}. {mark}{}.", group.opening(phrases)));
                    for line in group.member_lines(phrases) {
                        lines.push(format!("    {line}"));
                    }
                }
            }
        }
        lines
    }
}

/// Names calendars, each once, as in "calendars home and work".
fn calendars<'a>(names: impl IntoIterator<Item = &'a CalendarName>, phrases: Phrases) -> String {
    let distinct: BTreeMap<_, _> = names.into_iter().map(|name| (&name.short, name)).collect();
    let noun = if distinct.len() == 1 {
        "calendar"
    } else {
        "calendars"
    };
    let names = distinct.into_values().map(|name| phrases.calendar(name));
    format!("{noun} {}", listed(names, MAX_CALENDARS))
}

/// Sums entries up by their kinds, titles and dates.
fn sum_up(entries: &[&EntryQuestion], phrases: Phrases) -> String {
    let mut words = kinds_of(entries);
    if let Some(titles) = titles_of(entries, phrases) {
        words += &format!(" ({titles})");
    }
    // A series counts with its first day, and a split with the day on which it is made.
    let starts = entries.iter().filter_map(|one| {
        let times = match &one.deed {
            Deed::Split { at, .. } => at,
            _ => &one.subject.times,
        };
        times.start.or(times.end)
    });
    if let Some(dates) = range_of_days(starts, has_a_series(entries), phrases) {
        words += &format!(", dated {dates}");
    }
    words
}

/// Says how many of the entries get other times and on which days those lie, if any do.
fn new_times_of(entries: &[&EntryQuestion], phrases: Phrases) -> Option<String> {
    let mut moved = entries.to_vec();
    moved.retain(|one| one.new_times().is_some());
    let main_time = |times: &Times| match times.kind {
        Kind::Task => times.end.or(times.start),
        _ => times.start,
    };
    let times = moved.iter().filter_map(|one| main_time(one.new_times()?));
    let dates = range_of_days(times, has_a_series(&moved), phrases)?;
    Some(match moved.len() {
        1 => format!("1 gets another time, dated {dates}."),
        count => format!("{count} get other times, dated {dates}."),
    })
}

/// Whether any of the changes reaches the later occurrences of a series too.
fn has_a_series(entries: &[&EntryQuestion]) -> bool {
    entries
        .iter()
        .any(|one| one.subject.is_a_whole_series() || matches!(one.deed, Deed::Split { .. }))
}

/// Counts the entries and occurrences by their kind, as in "2 events and 1 task".
fn kinds_of(entries: &[&EntryQuestion]) -> String {
    let counts = [Kind::Event, Kind::Task, Kind::Journal].map(|kind| {
        let of_the_kind = entries.iter().filter(|one| one.subject.times.kind == kind);
        (of_the_kind.count(), kind)
    });
    let present = counts.into_iter().filter(|&(count, _)| count > 0);
    let words = present.map(|(count, kind)| match (count, kind) {
        (1, Kind::Journal) => "1 journal entry".to_owned(),
        (_, Kind::Journal) => format!("{count} journal entries"),
        _ => counted(count, kind.noun()),
    });
    listed(words, counts.len())
}

/// The first few of the entries' titles, each once, if they may be quoted.
fn titles_of(entries: &[&EntryQuestion], phrases: Phrases) -> Option<String> {
    let mut seen = BTreeSet::new();
    let titles = entries
        .iter()
        .filter_map(|one| phrases.quoted(one.subject.title.as_ref()))
        .filter(|title| seen.insert(title.clone()));
    Some(listed(titles, MAX_TITLES)).filter(|text| !text.is_empty())
}

/// Words the days that some times span, as "A to B". If `is_open_ended`, as for a series, it is
/// "from A on". Returns `None` if there are no times.
fn range_of_days(
    times: impl Iterator<Item = When>,
    is_open_ended: bool,
    phrases: Phrases,
) -> Option<String> {
    let day_of = |when| phrases.style.viewer.wall_of(when).start_of_day();
    let days: BTreeSet<_> = times.map(day_of).collect();
    let (first, last) = (days.first()?, days.last()?);
    if is_open_ended {
        return Some(format!("from {} on", first.readable_date()));
    } else if first == last {
        return Some(first.readable_date());
    }
    Some(format!(
        "{} to {}",
        first.readable_date(),
        last.readable_date()
    ))
}

/// Says each warning and loss of the entries once, if there are any.
fn cautions_of(entries: &[&EntryQuestion]) -> Option<String> {
    let mut sentences = Vec::new();
    for one in entries {
        let owner = one.consequences.owner.iter().map(|owner| owner.sentence());
        for sentence in owner.chain(one.consequences.cautions().map(str::to_owned)) {
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
    }
    (!sentences.is_empty()).then(|| format!("For one or more of them: {}", sentences.join(" ")))
}

impl Action {
    fn verb(self) -> &'static str {
        match self {
            Self::Answer => "Answer",
            Self::Complete => "Complete",
            Self::Create => "Create",
            Self::Delete => "Delete",
            Self::Edit => "Edit",
            Self::Move => "Move",
            Self::Reopen => "Reopen",
            Self::Split => "Split",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Complete => "completion",
            Self::Create => "creation",
            Self::Delete => "deletion",
            Self::Edit => "edit",
            Self::Move => "move",
            Self::Reopen => "reopening",
            Self::Split => "split",
        }
    }
}

impl Tally {
    /// Words it as in "2 whole-series deletions".
    fn words(&self) -> String {
        let extent = if self.is_of_whole_series {
            "whole-series "
        } else {
            ""
        };
        counted(self.count, &format!("{extent}{}", self.action.noun()))
    }
}
