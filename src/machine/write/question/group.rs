//! The wording of a whole question, and of one about several changes.

use super::consequences::Notification;
use super::facts::{Action, GroupQuestion, Heading, Question, Tally};
use super::phrases::Phrases;
use super::style::{Position, Style};
use crate::calendar::clock::When;
use crate::dav::registry::Calendar;
use crate::machine::present::counted;

impl Question {
    /// Words the question.
    pub fn render(&self, style: Style) -> String {
        match self {
            Self::Entry(question) => question.render_alone(style),
            Self::Group(group) => group.render_alone(style),
        }
    }
}

impl GroupQuestion {
    /// Words it as a heading, which says what holds for all, and a line for each change.
    fn render_alone(&self, style: Style) -> String {
        let phrases = Phrases {
            style,
            position: Position::Alone,
        };
        let only_calendar = self.only_calendar();
        let place = only_calendar.map(|calendar| format!(", all in calendar {}", calendar.id()));
        let mut lines = vec![format!(
            "{}? {} Times are in {}{}.",
            self.opening(phrases),
            self.closing(phrases),
            style.viewer.name(),
            place.unwrap_or_default()
        )];
        lines.extend(self.member_lines(style, only_calendar));
        lines.join("\n")
    }

    /// The calendar of all its entries, if they share one.
    fn only_calendar(&self) -> Option<&Calendar> {
        let entries = self.entries();
        let first = &*entries.first()?.subject.calendar;
        let is_shared = entries
            .iter()
            .all(|one| one.subject.calendar.id() == first.id());
        is_shared.then_some(first)
    }

    /// Says what the changes come to, without a final mark.
    fn opening(&self, phrases: Phrases) -> String {
        let count = self.members.len();
        match &self.heading {
            Heading::Batch(tallies) => {
                let tallies: Vec<_> = tallies.iter().map(Tally::words).collect();
                format!(
                    "Apply {} ({})",
                    counted(count, "change"),
                    tallies.join(", ")
                )
            }
            Heading::WithSubtasks {
                to_the_task,
                to_the_subtasks,
            } => {
                let mut subtasks = counted(count.saturating_sub(1), "subtask");
                if to_the_subtasks != to_the_task {
                    subtasks = format!("{} {subtasks}", to_the_subtasks.verb().to_lowercase());
                }
                format!(
                    "{} a task, the last below, and {subtasks}",
                    to_the_task.verb()
                )
            }
            Heading::Undo { made_at } => {
                let made_at = phrases.moment(When::At(*made_at));
                format!(
                    "Undo the change of {made_at}, in {}",
                    counted(count, "step")
                )
            }
        }
    }

    /// Says whether anybody hears of the changes, and whether they can be undone.
    fn closing(&self, phrases: Phrases) -> String {
        let members = self.members.iter().flatten();
        let notifying = members.filter(|member| member.may_notify()).count();
        let who = match notifying {
            0 => Notification::Nobody.sentence(),
            count => format!("{} may notify other people.", counted(count, "change")),
        };
        let entries = self.entries();
        let has_losses = entries
            .iter()
            .any(|one| !one.consequences.losses.is_empty());
        let undo = if has_losses && phrases.style.has_history {
            "Some of it cannot be undone, as said below."
        } else {
            phrases.undoability(notifying > 0)
        };
        format!("{who} {undo}")
    }

    /// A numbered line for each change. The changes of a group within this one are indented.
    fn member_lines(&self, style: Style, only_calendar: Option<&Calendar>) -> Vec<String> {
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
                    let line = question.render_in_list(style, only_calendar);
                    lines.push(format!("{number}. {mark}{line}"));
                }
                Question::Group(group) => {
                    let position = Position::InList { only_calendar };
                    let opening = group.opening(Phrases { style, position });
                    lines.push(format!("{number}. {mark}{opening}."));
                    for line in group.member_lines(style, only_calendar) {
                        lines.push(format!("    {line}"));
                    }
                }
            }
        }
        lines
    }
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
