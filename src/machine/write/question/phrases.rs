//! The words for times, calendars and entries, of which the sentences of a question are made.

use super::style::{Position, Style};
use super::subject::{CalendarName, Extent, Subject, Times};
use crate::calendar::Kind;
use crate::calendar::clock::{Instant, Wall, When};
use crate::calendar::edit::Field;
use crate::calendar::zone::Zone;
use crate::machine::present::counted;
use crate::text::{Title, listed};

/// A list of dates or the like is cut short after so many items.
pub const MAX_LISTED: usize = 6;

/// Words things in one style, for one position.
#[derive(Clone, Copy)]
pub struct Phrases<'a> {
    pub style: Style<'a>,
    pub position: Position,
}

impl<'a> Phrases<'a> {
    /// The phrases for words that stand under no heading.
    pub fn alone(style: Style<'a>) -> Self {
        Self {
            style,
            position: Position::Alone,
        }
    }

    pub fn is_alone(self) -> bool {
        matches!(self.position, Position::Alone)
    }

    /// A date, or a time on the user's clock, without the zone.
    pub fn moment(self, when: When) -> String {
        self.style.viewer.readable(when)
    }

    /// The sentence that says when the change was made which an undo reverses.
    pub fn time_of_change(self, made_at: Instant) -> String {
        format!("The change was made on {}.", self.moment(When::At(made_at)))
    }

    /// Words the times of an event or a journal entry, as in "Mon 2027-01-04 09:00-10:00
    /// Europe/Berlin". Where the entry's own clock shows other times, those follow in brackets.
    pub fn span(self, times: &Times) -> String {
        let Some(start) = times.start.or(times.end) else {
            return "no date".to_owned();
        };
        let viewer = self.style.viewer;
        let mut words = span_in(viewer, start, times.end) + &self.zone_after(start);
        let start_zone = times.start_zone.as_ref().unwrap_or(viewer);
        let end_zone = times.end_zone.as_ref().unwrap_or(start_zone);
        let end = times.end.unwrap_or(start);
        if self.shows_the_same(start_zone, start) && self.shows_the_same(end_zone, end) {
            return words;
        }
        if start_zone.name() == end_zone.name() {
            words += &format!(
                " [{} {}]",
                span_in(start_zone, start, times.end),
                start_zone.name()
            );
        } else {
            let (start, end) = (
                start_zone.readable_with_zone(start),
                end_zone.readable_with_zone(end),
            );
            words += &format!(" [{start} to {end}]");
        }
        words
    }

    /// Words a task's start or due time, which the entry states in `own_zone`.
    fn point(self, when: When, own_zone: Option<&Zone>) -> String {
        let mut words = self.moment(when) + &self.zone_after(when);
        if let Some(zone) = own_zone
            && !self.shows_the_same(zone, when)
        {
            words += &format!(" [{}]", zone.readable_with_zone(when));
        }
        words
    }

    /// The user's zone, to follow a time, unless a heading has named it.
    fn zone_after(self, when: When) -> String {
        match when {
            When::At(_) if self.is_alone() => format!(" {}", self.style.viewer.name()),
            _ => String::new(),
        }
    }

    /// Whether the clocks of that zone show the same as the user's at that time.
    fn shows_the_same(self, zone: &Zone, when: When) -> bool {
        zone.wall_of(when) == self.style.viewer.wall_of(when)
    }

    /// Words the times of any kind of entry.
    pub fn times(self, times: &Times) -> String {
        let (Kind::Task, Some(due)) = (times.kind, times.end) else {
            return self.span(times);
        };
        let due_words = self.point(due, times.end_zone.as_ref());
        match times.start {
            Some(start) if start != due => format!("from {}, due {due_words}", self.moment(start)),
            _ => format!("due {due_words}"),
        }
    }

    /// Words new times, to follow "It will". Of a task, it names only what differs from the `old`.
    pub fn new_times(self, old: &Times, new: &Times) -> String {
        if new.kind != Kind::Task {
            let viewer = self.style.viewer;
            let verb = match new.start.zip(new.end) {
                Some((start, end)) if last_day(viewer, start, end).is_some() => "run from",
                _ => "be on",
            };
            return format!("{verb} {}", self.span(new));
        }
        // A start that is the due time is only how some apps store a task without one.
        let own_start = |times: &Times| times.start.filter(|_| times.start != times.end);
        let mut changes = Vec::new();
        if own_start(new) != own_start(old) {
            changes.push(match new.start {
                Some(start) => format!("start on {}", self.point(start, new.start_zone.as_ref())),
                None => "have no start".to_owned(),
            });
        }
        if new.end != old.end || changes.is_empty() {
            changes.push(match new.end {
                Some(due) => format!("be due {}", self.point(due, new.end_zone.as_ref())),
                None => "have no due date".to_owned(),
            });
        }
        changes.join(" and ")
    }

    /// The text in quotation marks, if text may be quoted and this one is not withheld.
    pub fn quoted(self, text: Option<&Title>) -> Option<String> {
        if self.style.quotes_text {
            text?.quoted()
        } else {
            None
        }
    }

    /// Names a calendar, as in `work`, or `"Family" (home)` if text may be quoted.
    pub fn calendar(self, name: &CalendarName) -> String {
        match self.quoted(name.shown.as_ref()) {
            Some(shown) if shown.trim_matches('"').eq_ignore_ascii_case(&name.short) => shown,
            Some(shown) => format!("{shown} ({})", name.short),
            None => name.short.clone(),
        }
    }

    /// Words a subject, as in `the event "Dentist" (Mon 2027-01-04 09:00-10:00) in calendar work`.
    /// What tells most comes first, since Claude Code cuts each line to the terminal's width.
    /// `series_article` begins the words for a series.
    pub fn subject(self, subject: &Subject, series_article: &str) -> String {
        let times = &subject.times;
        let noun = match times.kind {
            Kind::Journal => "journal entry",
            kind => kind.noun(),
        };
        let time = match subject.created {
            Some(created) if times.start.or(times.end).is_none() => {
                format!("no date, created {}", self.moment(When::At(created)))
            }
            _ => self.times(times),
        };
        let title = self.quoted(subject.title.as_ref());
        let mut words = match &subject.extent {
            Extent::Single => match title {
                Some(title) => format!("the {noun} {title} ({time})"),
                None => format!("the {noun} ({time})"),
            },
            Extent::Occurrence => match title {
                Some(title) => format!("one occurrence of {title} ({time})"),
                None => format!("one occurrence ({time}) of a repeating {noun}"),
            },
            Extent::Series { rule, size } => {
                let rule = rule
                    .as_ref()
                    .map(|rule| format!("{rule}; "))
                    .unwrap_or_default();
                let is_due = times.kind == Kind::Task && times.end.is_some();
                let first = if is_due { "first" } else { "first on" };
                let size = occurrences(*size);
                let series = match title {
                    Some(title) => format!("series {title}"),
                    None => format!("{noun} series"),
                };
                format!("{series_article} {series} ({rule}{size}, {first} {time})")
            }
        };
        if subject.attendees > 0 {
            words += &format!(" with {}", counted(subject.attendees, "attendee"));
        }
        if !matches!(self.position, Position::InListOfOneCalendar) {
            words += &format!(" in calendar {}", self.calendar(&subject.calendar));
        }
        words
    }

    /// Says whether a change that loses nothing can be undone.
    pub fn undoability(self, may_notify: bool) -> &'static str {
        if !self.style.has_history {
            "This cannot be undone."
        } else if may_notify {
            "It can be undone for 30 days, but notices cannot be recalled."
        } else {
            "It can be undone for 30 days."
        }
    }
}

/// Words a start and any end on the clocks of one zone, without its name.
fn span_in(zone: &Zone, start: When, end: Option<When>) -> String {
    let first = zone.readable(start);
    let Some(end) = end else {
        return first;
    };
    match (last_day(zone, start, end), end) {
        (Some(last), When::Day(_)) => format!("{first} to {}", last.readable_date()),
        (Some(last), When::At(_)) => format!("{first} to {}", last.readable()),
        (None, When::At(instant)) if end > start => {
            format!("{first}-{}", zone.wall(instant).hour_and_minute())
        }
        (None, _) => first,
    }
}

/// Where a span ends, if that is on a later day than its start. An end that is a date is exclusive.
fn last_day(zone: &Zone, start: When, end: When) -> Option<Wall> {
    let last = match end {
        When::Day(date) => Wall::midnight(date).plus_days(-1),
        When::At(instant) => zone.wall(instant),
    };
    (last.day_number() > zone.wall_of(start).day_number()).then_some(last)
}

/// Joins the lines of a question, and leaves out those that are empty.
pub fn join_lines(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<_> = lines.into_iter().filter(|line| !line.is_empty()).collect();
    lines.join("\n")
}

/// Words the size of a series.
pub fn occurrences(size: Option<usize>) -> String {
    match size {
        Some(count) => counted(count, "occurrence"),
        None => "no known end".to_owned(),
    }
}

/// What a person calls a field.
pub fn field_name(field: Field) -> &'static str {
    match field {
        Field::Summary => "title",
        Field::Url => "link",
        Field::Private => "privacy",
        Field::Transparent => "busy status",
        Field::PercentComplete => "progress",
        Field::Parent => "parent task",
        Field::Alarms => "reminders",
        Field::Due => "due date",
        Field::Timezone => "time zone",
        Field::Recurrence => "repetition",
        Field::Restore => "deleted occurrences",
        _ => field.name(),
    }
}

/// Lists fields in a person's words, as in "title, start and end".
pub fn field_names(fields: &[Field]) -> String {
    let names = fields.iter().map(|&field| field_name(field).to_owned());
    listed(names, fields.len())
}
