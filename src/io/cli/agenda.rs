//! `agenda` prints events and due tasks by day, as aligned text.

use super::results::{Calendar, CalendarList, Event, Page, Task};
use crate::calendar::clock::{Wall, digits};
use crate::calendar::iana::Iana;
use crate::config::Reader;
use crate::io::blocking::{LocalClient, StartedCall, with_reader};
use crate::io::system_clock::Clock;
use crate::io::terminal::{self, Columns, Row, Styled};
use crate::io::{Fatal, Settings};
use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::process::ExitCode;

const MAX_DAYS: i64 = 365;

/// Prints the days from `from` to `to`, which is included. Without `to` it prints a week.
pub fn agenda(settings: Settings, from: &str, to: Option<&str>) -> Result<ExitCode, Fatal> {
    let mut settings = settings.for_a_person();
    settings.config.reader = Reader::Terminal;
    let zone = settings.config.timezone.clone();
    let today = today_in(&zone);
    let first = day_of(from, today)?;
    let last = to.map_or(Ok(first.plus_days(6)), |to| day_of(to, today))?;
    if !(0..MAX_DAYS).contains(&(last.day_number() - first.day_number())) {
        return Err(Fatal(format!(
            "TO must not be before FROM, and the two may span {MAX_DAYS} days at most."
        )));
    }

    let mut agenda = Agenda {
        days: first..=last,
        today,
        names_accounts: settings.config.has_several_accounts(),
        sections: BTreeMap::new(),
        notes: BTreeSet::new(),
    };
    with_reader(settings, |client| agenda.read(client))?;
    agenda.print(&zone)?;
    Ok(ExitCode::SUCCESS)
}

fn today_in(zone: &str) -> Wall {
    let now = Clock::new().now().instant();
    let offset = Iana::named(zone).map_or(0, |zone| zone.offset_at(now));
    now.utc().plus(offset).start_of_day()
}

fn day_of(text: &str, today: Wall) -> Result<Wall, Fatal> {
    let day = match text.to_lowercase().as_str() {
        "yesterday" => Some(today.plus_days(-1)),
        "today" => Some(today),
        "tomorrow" => Some(today.plus_days(1)),
        _ => parse_date(text),
    };
    day.ok_or_else(|| {
        Fatal(format!(
            "{text} is not a day. Write it like 2027-01-04, today, tomorrow or yesterday."
        ))
    })
}

/// Parses a date such as `2027-01-04`, whose year must have four digits.
fn parse_date(text: &str) -> Option<Wall> {
    match text.split('-').collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 => {
            Wall::from_parts([digits(year)?, digits(month)?, digits(day)?], [0; 3])
        }
        _ => None,
    }
}

/// A part of the agenda with a heading of its own. They are printed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    /// The open tasks that were due before the first day.
    Overdue,
    Day(Wall),
}

/// The rows and warnings for some days, which are all collected before any is printed.
struct Agenda {
    days: RangeInclusive<Wall>,
    today: Wall,
    /// Whether a calendar's label begins with its account's name.
    names_accounts: bool,
    sections: BTreeMap<Section, Vec<Row>>,
    notes: BTreeSet<String>,
}

impl Agenda {
    fn read(&mut self, client: &mut LocalClient) -> Result<(), Fatal> {
        let from = self.days.start().iso_date();
        let to = self.days.end().plus_days(1).iso_date();
        let in_window = json!({"from": from, "to": to, "view": "agenda", "limit": 500});
        let late = json!({"overdue": true, "view": "agenda", "limit": 500});
        // All calls start at once. One after the other, each would wait for a silent account anew.
        let calendars = client.start("list_calendars", json!({}));
        let events = client.start("list_events", in_window.clone());
        let due = client.start("list_tasks", in_window.clone());
        let shows_overdue = self.days.contains(&self.today);
        let overdue = shows_overdue.then(|| client.start("list_tasks", late.clone()));

        let events = self.all_pages(client, events, in_window.clone())?.days;
        let calendars: CalendarList = client.result_of(&calendars)?;
        let labels = Labels::new(&calendars.calendars, self.names_accounts);
        for day in events {
            let Some(date) = parse_date(&day.date) else {
                continue;
            };
            for event in &day.events {
                self.add(Section::Day(date), event_row(event, &labels));
            }
        }
        for task in self.all_pages(client, due, in_window)?.rows {
            if let Some((day, time)) = due_of(&task)
                && self.days.contains(&day)
            {
                let when = Styled::new(
                    format!("due {time}").trim_end(),
                    AnsiColor::Yellow.on_default(),
                );
                self.add(Section::Day(day), task_row(when, &task, &labels));
            }
        }
        let Some(overdue) = overdue else {
            return Ok(());
        };
        for task in self.all_pages(client, overdue, late)?.rows {
            if let Some((day, _)) = due_of(&task)
                && day < *self.days.start()
            {
                let when = Styled::new(&day.iso_date(), AnsiColor::Red.on_default());
                self.add(Section::Overdue, task_row(when, &task, &labels));
            }
        }
        Ok(())
    }

    fn add(&mut self, section: Section, row: Row) {
        self.sections.entry(section).or_default().push(row);
    }

    /// The rows of all pages of a listing, which `call` began with these `arguments`.
    fn all_pages(
        &mut self,
        client: &mut LocalClient,
        mut call: StartedCall,
        mut arguments: Value,
    ) -> Result<Page, Fatal> {
        let mut all = Page::default();
        loop {
            let page: Page = client.result_of(&call)?;
            all.days.extend(page.days);
            all.rows.extend(page.rows);
            self.notes.extend(page.notes);
            let Some(cursor) = page.truncated.next_cursor else {
                if let Some(reason) = page.truncated.follow_up {
                    self.notes.insert(reason);
                }
                return Ok(all);
            };
            arguments["after"] = cursor.into();
            call = client.start(call.tool, arguments.clone());
        }
    }

    fn print(&self, zone: &str) -> Result<(), Fatal> {
        let mut span = self.days.start().readable_date();
        if self.days.start() != self.days.end() {
            span += &format!(" to {}", self.days.end().readable_date());
        }
        terminal::print(&format!("{span}, {zone}"))?;
        if self.sections.is_empty() {
            terminal::print("\nNo events or due tasks were found.")?;
        }
        let columns = Columns::fitting(self.sections.values().flatten());
        for (&section, rows) in &self.sections {
            terminal::print("")?;
            terminal::print_heading(&match section {
                Section::Overdue => "Overdue".to_owned(),
                Section::Day(day) if day == self.today => format!("{}, today", day.readable_date()),
                Section::Day(day) => day.readable_date(),
            })?;
            columns.print(2, rows)?;
        }
        for note in &self.notes {
            terminal::warn(&format!("Warning: {note}"));
        }
        Ok(())
    }
}

/// The cell that names each calendar, in a colour of its own, by the calendar's id.
struct Labels(BTreeMap<String, Styled>);

impl Labels {
    fn new(calendars: &[Calendar], names_accounts: bool) -> Self {
        let colours = [AnsiColor::Magenta, AnsiColor::Green, AnsiColor::Blue];
        let mut labels = BTreeMap::new();
        for (calendar, colour) in calendars.iter().zip(colours.into_iter().cycle()) {
            let label = match &calendar.account {
                Some(account) if names_accounts => format!("{account}: {}", calendar.label()),
                _ => calendar.label().to_owned(),
            };
            labels.insert(
                calendar.id.clone(),
                Styled::new(&label, colour.on_default()),
            );
        }
        Self(labels)
    }

    /// The cell for a row's `calendar`. It is empty for a row that names none.
    fn cell(&self, calendar: Option<&str>) -> Styled {
        let label = calendar.and_then(|id| self.0.get(id));
        label.cloned().unwrap_or_default()
    }
}

fn event_row(event: &Event, labels: &Labels) -> Row {
    let state = match event.status.as_deref().or(event.reply.as_deref()) {
        Some("NEEDS-ACTION") => " (not answered)".to_owned(),
        Some(state) => format!(" ({})", state.to_lowercase()),
        None => String::new(),
    };
    let location = event.location.as_deref().unwrap_or_default();
    vec![
        Styled::new(&event.time, AnsiColor::Cyan.on_default()),
        Styled::plain(&format!("{}{state}", title(&event.summary))),
        labels.cell(event.calendar.as_deref()),
        Styled::new(location, Style::new().dimmed()),
    ]
}

fn task_row(when: Styled, task: &Task, labels: &Labels) -> Row {
    vec![
        when,
        Styled::plain(title(&task.summary)),
        labels.cell(task.calendar.as_deref()),
    ]
}

/// The day on which a task is due, and the time of day, which is empty if it has none.
fn due_of(task: &Task) -> Option<(Wall, &str)> {
    let due = task.due.as_deref()?;
    let (day, time) = due.split_once('T').unwrap_or((due, ""));
    Some((parse_date(day)?, time))
}

fn title(summary: &str) -> &str {
    if summary.is_empty() {
        "(no title)"
    } else {
        summary
    }
}
