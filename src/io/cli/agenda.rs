//! `agenda` prints events and due tasks by day, as aligned text.

use super::results::{Calendar, CalendarList, Event, Page, Task};
use crate::calendar::clock::{Wall, digits};
use crate::calendar::iana::Iana;
use crate::calendar::zone::Zone;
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

/// The exit code for a command line that cannot be used, as clap has it too.
const USAGE_ERROR: u8 = 2;

/// What `agenda` is told on the command line.
#[derive(clap::Args)]
pub struct AgendaOptions {
    /// The first day: a date such as 2027-01-04, today, tomorrow or yesterday
    #[arg(default_value = "today", value_parser = GivenDay::parse)]
    from: GivenDay,
    /// The last day [default: six days after FROM]
    #[arg(value_parser = GivenDay::parse)]
    to: Option<GivenDay>,
    /// Show only this calendar or account, such as Work or family:personal. May be repeated
    #[arg(long = "calendar", value_name = "CALENDAR")]
    calendars: Vec<String>,
    /// Show times in this zone, such as America/New_York [default: yours]
    #[arg(long, value_name = "ZONE", value_parser = parse_zone)]
    timezone: Option<&'static str>,
}

/// A day as the command line gives it, before it is known in which zone today is meant.
#[derive(Clone, Copy)]
enum GivenDay {
    Date(Wall),
    DaysFromToday(i64),
}

impl GivenDay {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text.to_lowercase().as_str() {
            "yesterday" => Ok(Self::DaysFromToday(-1)),
            "today" => Ok(Self::DaysFromToday(0)),
            "tomorrow" => Ok(Self::DaysFromToday(1)),
            _ => parse_date(text).map(Self::Date).ok_or(
                "That is not a day. Write it like 2027-01-04, today, tomorrow or yesterday.",
            ),
        }
    }

    fn resolve(self, today: Wall) -> Wall {
        match self {
            Self::Date(date) => date,
            Self::DaysFromToday(days) => today.plus_days(days),
        }
    }
}

fn parse_zone(name: &str) -> Result<&'static str, &'static str> {
    Zone::named(name.trim())
        .map(|zone| zone.name())
        .ok_or("That is not a known time zone. Use a name such as Europe/Berlin.")
}

/// Prints the days that the options name. It fails if something may be missing from them.
pub fn agenda(settings: Settings, options: &AgendaOptions) -> Result<ExitCode, Fatal> {
    let mut settings = settings.for_a_person();
    settings.config.reader = Reader::Terminal;
    if let Some(zone) = options.timezone {
        settings.config.timezone = zone.to_owned();
        settings.config.is_timezone_a_fallback = false;
    }
    let zone = settings.config.timezone.clone();
    let today = today_in(&zone);
    let first = options.from.resolve(today);
    let last = options
        .to
        .map_or(first.plus_days(6), |to| to.resolve(today));
    if !(0..MAX_DAYS).contains(&(last.day_number() - first.day_number())) {
        terminal::warn(&format!(
            "TO must not be before FROM, and the two may span {MAX_DAYS} days at most."
        ));
        return Ok(ExitCode::from(USAGE_ERROR));
    }

    let mut agenda = Agenda {
        days: first..=last,
        today,
        names_accounts: settings.config.has_several_accounts(),
        sections: BTreeMap::new(),
        notes: BTreeSet::new(),
        is_incomplete: false,
    };
    with_reader(settings, |client| agenda.read(client, &options.calendars))?;
    agenda.print(&zone)?;
    if agenda.is_incomplete {
        return Err(Fatal::new("This agenda is incomplete."));
    }
    Ok(ExitCode::SUCCESS)
}

fn today_in(zone: &str) -> Wall {
    let now = Clock::new().now().instant();
    let offset = Iana::named(zone).map_or(0, |zone| zone.offset_at(now));
    now.utc().plus(offset).start_of_day()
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
    /// Whether entries may be missing, for a reason that the notes give.
    is_incomplete: bool,
}

impl Agenda {
    /// Reads the calendars with these names, or the usual ones if there are no names.
    fn read(&mut self, client: &mut LocalClient, names: &[String]) -> Result<(), Fatal> {
        let from = self.days.start().iso_date();
        let to = self.days.end().plus_days(1).iso_date();
        let listing = |mut arguments: Value| {
            arguments["calendars"] = names.into();
            arguments["view"] = "agenda".into();
            arguments["limit"] = 500.into();
            arguments
        };
        let in_window = listing(json!({"from": from, "to": to}));
        let late = listing(json!({"overdue": true}));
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
            self.is_incomplete |= page.incomplete.is_some();
            let Some(cursor) = page.truncated.next_cursor else {
                if let Some(reason) = page.truncated.follow_up {
                    self.notes.insert(reason);
                    self.is_incomplete = true;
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
        if self.sections.is_empty() && !self.is_incomplete {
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

/// The cell that names each calendar, in a colour of its own, by the calendar's short name.
struct Labels(BTreeMap<String, Styled>);

impl Labels {
    fn new(calendars: &[Calendar], names_accounts: bool) -> Self {
        let colours = [AnsiColor::Magenta, AnsiColor::Green, AnsiColor::Blue];
        let mut labels = BTreeMap::new();
        for (calendar, colour) in calendars.iter().zip(colours.into_iter().cycle()) {
            let label = match &calendar.account {
                // A feed's calendar is called what its account is.
                Some(account) if names_accounts && account != calendar.label() => {
                    format!("{account}: {}", calendar.label())
                }
                _ => calendar.label().to_owned(),
            };
            labels.insert(
                calendar.short_name.clone(),
                Styled::new(&label, colour.on_default()),
            );
        }
        Self(labels)
    }

    /// The cell for a row's `calendar`. It is empty for a row that names none.
    fn cell(&self, calendar: Option<&str>) -> Styled {
        let calendar = calendar.unwrap_or_default();
        let label = self.0.get(calendar).cloned();
        label.unwrap_or_else(|| Styled::new(calendar, AnsiColor::Magenta.on_default()))
    }
}

/// What the title of an event is followed by: its state, and any start or end on another day.
fn remarks(event: &Event) -> String {
    let state = match event.status.as_deref().or(event.reply.as_deref()) {
        Some("NEEDS-ACTION") => Some("not answered".to_owned()),
        state => state.map(str::to_lowercase),
    };
    let since = event
        .starts
        .as_deref()
        .map(|time| format!("since {}", readable(time)));
    let until = event
        .ends
        .as_deref()
        .map(|time| format!("until {}", readable(time)));
    let remarks: Vec<_> = [state, since, until].into_iter().flatten().collect();
    if remarks.is_empty() {
        String::new()
    } else {
        format!(" ({})", remarks.join(", "))
    }
}

/// Writes a row's date, or its date and time, like `Tue 2027-01-05 01:00`.
fn readable(time: &str) -> String {
    let (day, time_of_day) = time.split_once('T').unwrap_or((time, ""));
    match parse_date(day) {
        Some(day) => format!("{} {time_of_day}", day.readable_date())
            .trim_end()
            .to_owned(),
        None => time.to_owned(),
    }
}

fn event_row(event: &Event, labels: &Labels) -> Row {
    let location = event.location.as_deref().unwrap_or_default();
    vec![
        Styled::new(&event.time, AnsiColor::Cyan.on_default()),
        Styled::plain(&format!("{}{}", title(&event.summary), remarks(event))),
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
