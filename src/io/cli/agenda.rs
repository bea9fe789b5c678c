//! `agenda`: events and due tasks by day, as aligned text.

use crate::calendar::clock::{Wall, digits};
use crate::calendar::iana::Iana;
use crate::config::Reader;
use crate::io::blocking::{LocalClient, StartedCall, with_reader};
use crate::io::system_clock::Clock;
use crate::io::terminal::{self, Columns, Styled};
use crate::io::{Fatal, Settings};
use anstyle::{AnsiColor, Style};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::process::ExitCode;

const MAX_DAYS: i64 = 365;
/// These tell a model about arguments and pages. Every other note says that something is missing or was guessed.
const NOTES_FOR_A_MODEL: [&str; 3] = [
    "Not listed: ",
    "The days from ",
    "No available calendar holds tasks",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedPage {
    calendars: Vec<ListedCalendar>,
    days: Vec<ListedDay>,
    rows: Vec<ListedTask>,
    notes: Vec<String>,
    truncated: Value,
}

#[derive(Deserialize)]
struct ListedCalendar {
    id: String,
    account: Option<String>,
    name: Option<String>,
}

#[derive(Deserialize)]
struct ListedDay {
    date: String,
    events: Vec<EventOfADay>,
}

#[derive(Deserialize)]
struct EventOfADay {
    time: String,
    summary: String,
    location: Option<String>,
    status: Option<String>,
    reply: Option<String>,
    calendar: Option<String>,
}

#[derive(Deserialize)]
struct ListedTask {
    summary: String,
    due: Option<String>,
    calendar: Option<String>,
}

pub fn agenda(settings: Settings, from: &str, to: Option<&str>) -> Result<ExitCode, Fatal> {
    let mut settings = settings.for_a_person();
    settings.config.reader = Reader::Terminal;
    let (zone, now) = (
        settings.config.timezone.clone(),
        Clock::new().now().instant(),
    );
    let today = now
        .utc()
        .plus(Iana::named(&zone).map_or(0, |zone| zone.offset_at(now)))
        .start_of_day();
    let first = day_of(from, today)?;
    let last = to.map_or(Ok(first.plus_days(6)), |to| day_of(to, today))?;
    if !(0..MAX_DAYS).contains(&(last.day_number() - first.day_number())) {
        return Err(Fatal(format!(
            "TO must not be before FROM, and the two may span {MAX_DAYS} days at most."
        )));
    }

    let mut agenda = DaysInRows {
        names_accounts: settings.config.has_several_accounts(),
        ..DaysInRows::default()
    };
    with_reader(settings, |client| {
        agenda.read(client, first..=last, today).map_err(Fatal)
    })?;
    let until = if first == last {
        String::new()
    } else {
        format!(" to {}", last.readable_date())
    };
    terminal::print(&format!("{}{until}, {zone}", first.readable_date()))?;
    agenda.print(today)?;
    agenda
        .notes
        .iter()
        .for_each(|note| terminal::warn(&format!("Warning: {note}")));
    Ok(ExitCode::SUCCESS)
}

fn day_of(text: &str, today: Wall) -> Result<Wall, Fatal> {
    let day = match text.to_lowercase().as_str() {
        "yesterday" => Some(today.plus_days(-1)),
        "today" => Some(today),
        "tomorrow" => Some(today.plus_days(1)),
        _ => date(text),
    };
    day.ok_or_else(|| {
        Fatal(format!(
            "{text} is not a day. Write it like 2027-01-04, today, tomorrow or yesterday."
        ))
    })
}

fn date(text: &str) -> Option<Wall> {
    let parts: Vec<_> = text.split('-').map(digits).collect::<Option<_>>()?;
    Wall::from_parts(
        parts
            .try_into()
            .ok()
            .filter(|_| text.find('-') == Some(4))?,
        [0; 3],
    )
}

#[derive(Default)]
struct DaysInRows {
    /// Under `None`, the tasks that were due before the first day.
    days: BTreeMap<Option<Wall>, Vec<Vec<Styled>>>,
    notes: BTreeSet<String>,
    names_accounts: bool,
}

impl DaysInRows {
    fn read(
        &mut self,
        client: &mut LocalClient,
        days: RangeInclusive<Wall>,
        today: Wall,
    ) -> Result<(), String> {
        let (from, to) = (days.start().iso_date(), days.end().plus_days(1).iso_date());
        let window = json!({"from": from, "to": to, "view": "agenda", "limit": 500});
        let late = json!({"overdue": true, "view": "agenda", "limit": 500});
        // One after the other, each would wait for a silent account anew.
        let calendars = client.start("list_calendars", json!({}));
        let (events, due) = (
            client.start("list_events", window.clone()),
            client.start("list_tasks", window.clone()),
        );
        let overdue = days
            .contains(&today)
            .then(|| client.start("list_tasks", late.clone()));

        let events = self.all_pages(client, events, window.clone())?.days;
        let labels = labels(
            client.result_of::<ListedPage>(calendars)?.calendars,
            self.names_accounts,
        );
        for day in events {
            let rows = day.events.iter().map(|event| event_row(event, &labels));
            self.days.entry(date(&day.date)).or_default().extend(rows);
        }
        for task in self.all_pages(client, due, window)?.rows {
            if let Some((day, time)) = task.due().filter(|(day, _)| days.contains(day)) {
                let row = task.row(&format!("due {time}"), AnsiColor::Yellow, &labels);
                self.days.entry(Some(day)).or_default().push(row);
            }
        }
        if let Some(overdue) = overdue {
            for task in self.all_pages(client, overdue, late)?.rows {
                if let Some((day, _)) = task.due().filter(|(day, _)| day < days.start()) {
                    self.days.entry(None).or_default().push(task.row(
                        &day.iso_date(),
                        AnsiColor::Red,
                        &labels,
                    ));
                }
            }
        }
        Ok(())
    }

    fn all_pages(
        &mut self,
        client: &mut LocalClient,
        mut call: StartedCall,
        mut arguments: Value,
    ) -> Result<ListedPage, String> {
        let (tool, mut all) = (call.tool, ListedPage::default());
        loop {
            let page: ListedPage = client.result_of(call)?;
            all.days.extend(page.days);
            all.rows.extend(page.rows);
            let is_for_a_person = |note: &String| {
                !NOTES_FOR_A_MODEL
                    .iter()
                    .any(|start| note.starts_with(start))
            };
            self.notes
                .extend(page.notes.into_iter().filter(is_for_a_person));
            let Some(cursor) = page.truncated["next_cursor"].as_str() else {
                self.notes
                    .extend(page.truncated["follow_up"].as_str().map(String::from));
                return Ok(all);
            };
            arguments["after"] = cursor.into();
            call = client.start(tool, arguments.clone());
        }
    }

    fn print(&self, today: Wall) -> Result<(), Fatal> {
        if self.days.is_empty() {
            return terminal::print("\nNo events or due tasks were found.");
        }
        let columns = Columns::fitting(self.days.values().flatten());
        for (day, rows) in &self.days {
            terminal::print("")?;
            terminal::print_heading(&match day {
                None => "Overdue".to_owned(),
                Some(day) if *day == today => format!("{}, today", day.readable_date()),
                Some(day) => day.readable_date(),
            })?;
            rows.iter().try_for_each(|row| columns.print(2, row))?;
        }
        Ok(())
    }
}

/// By id: the calendar's name, after its account's if there are several, in a colour of its own.
type Labels = BTreeMap<String, (String, Style)>;

fn labels(calendars: Vec<ListedCalendar>, names_accounts: bool) -> Labels {
    let colours = [AnsiColor::Magenta, AnsiColor::Green, AnsiColor::Blue]
        .into_iter()
        .cycle();
    let label = |(calendar, colour): (ListedCalendar, AnsiColor)| {
        let segment = calendar
            .id
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let account = calendar
            .account
            .filter(|_| names_accounts)
            .map(|name| name + ": ")
            .unwrap_or_default();
        let label = account + calendar.name.as_deref().unwrap_or(segment);
        (calendar.id, (label, colour.on_default()))
    };
    calendars.into_iter().zip(colours).map(label).collect()
}

fn label_cell(labels: &Labels, calendar: Option<&str>) -> Styled {
    calendar
        .and_then(|id| labels.get(id))
        .map(|(label, style)| Styled::new(label, *style))
        .unwrap_or_default()
}

fn event_row(event: &EventOfADay, labels: &Labels) -> Vec<Styled> {
    let state = match event.status.as_deref().or(event.reply.as_deref()) {
        Some("NEEDS-ACTION") => " (not answered)".to_owned(),
        state => state
            .map(|state| format!(" ({})", state.to_lowercase()))
            .unwrap_or_default(),
    };
    vec![
        Styled::new(&event.time, AnsiColor::Cyan.on_default()),
        Styled::plain(&format!("{}{state}", titled(&event.summary))),
        label_cell(labels, event.calendar.as_deref()),
        Styled::new(
            event.location.as_deref().unwrap_or_default(),
            Style::new().dimmed(),
        ),
    ]
}

impl ListedTask {
    /// The day, and the time if it has one.
    fn due(&self) -> Option<(Wall, &str)> {
        let due = self.due.as_deref()?;
        let (day, time) = due.split_once('T').unwrap_or((due, ""));
        Some((date(day)?, time))
    }

    fn row(&self, when: &str, colour: AnsiColor, labels: &Labels) -> Vec<Styled> {
        let label = label_cell(labels, self.calendar.as_deref());
        vec![
            Styled::new(when.trim_end(), colour.on_default()),
            Styled::plain(titled(&self.summary)),
            label,
        ]
    }
}

fn titled(summary: &str) -> &str {
    if summary.is_empty() {
        "(no title)"
    } else {
        summary
    }
}
