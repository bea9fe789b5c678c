//! `check`: configuration, connection, login and discovery, one after the other.

use crate::config::{Config, Login};
use crate::dav::Failure;
use crate::io::blocking::{LocalClient, with_client};
use crate::io::files::Directory;
use crate::io::{Fatal, Settings, terminal};
use crate::machine::Server;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::process::ExitCode;

#[derive(Deserialize)]
struct CalendarsReply {
    calendars: Vec<CalendarRow>,
    withheld: usize,
    #[serde(default)]
    unmatched: Vec<usize>,
    #[serde(default)]
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct CalendarRow {
    id: String,
    name: Option<String>,
    components: Vec<String>,
    read_only: bool,
    #[serde(default)]
    subscribed: bool,
    owner: Option<String>,
}

#[derive(Deserialize)]
struct InfoReply {
    principal: Option<String>,
    scheduling: bool,
    #[serde(default)]
    delegated: Vec<String>,
}

pub fn check(mut settings: Settings) -> Result<ExitCode, Fatal> {
    // The tool filter must be valid, but it must not hide the two tools that are used here.
    Server::new(settings.config.clone(), [0; 32])?;
    settings.config.allow_tools.clear();
    settings.config.deny_tools.clear();
    let (config, history) = (settings.config.clone(), settings.history_directory.clone().map(Directory));

    let mut report = Report::default();
    with_client(settings, |client| report.account(client, &config))?;
    if let Some(history) = history {
        report.history(&history)?;
    }
    if report.has_failed {
        return Ok(ExitCode::FAILURE);
    }
    terminal::print(if report.has_warned { "It works, but read the warnings." } else { "All is well." })?;
    Ok(ExitCode::SUCCESS)
}

fn ask<T: DeserializeOwned>(client: &mut LocalClient, tool: &str) -> Result<T, String> {
    serde_json::from_value(client.call(tool, json!({}), |_| false)?).map_err(|error| format!("{tool}: {error}"))
}

#[derive(Default)]
struct Report {
    has_failed: bool,
    has_warned: bool,
}

impl Report {
    fn account(&mut self, client: &mut LocalClient, config: &Config) -> Result<(), Fatal> {
        let url = config.unnamed.url.as_ref().filter(|_| config.unnamed.login != Login::Missing);
        if let Some(url) = url {
            let mode = if config.read_only { ", read-only" } else { "" };
            passed("Configuration", &format!("{url}, times in {}{mode}", config.timezone))?;
        }
        let answers = ask::<CalendarsReply>(client, "list_calendars")
            .and_then(|listing| Ok((listing, ask::<InfoReply>(client, "get_server_info")?)));
        let (listing, info) = match answers {
            Ok(answers) => answers,
            Err(cause) if url.is_none() => return self.failed("Configuration", &cause),
            Err(cause) => return self.stopped(client.last_exchange, &cause),
        };
        passed("Connection", "the server answers")?;
        passed("Login", &info.principal.map_or("accepted".to_owned(), |principal| format!("accepted as {principal}")))?;
        let scheduling = if info.scheduling { "sends" } else { "does not send" };
        let (shown, withheld) = (listing.calendars.len(), listing.withheld);
        let hidden = if withheld > 0 { format!(", {withheld} more outside CALDAV_CALENDARS") } else { String::new() };
        let noun = if shown == 1 { "calendar" } else { "calendars" };
        passed("Discovery", &format!("{shown} {noun}{hidden}; the server {scheduling} invitations"))?;
        self.calendars(&listing, config)?;
        let advice =
            "is somebody else's, and you are their delegate. To use it, list it beside your own in CALDAV_CALENDARS.";
        info.delegated.iter().try_for_each(|path| row("note", "Delegated", &format!("{path} {advice}")))
    }

    /// The engine's text names cause and fix. The last reply tells how far it got.
    fn stopped(&mut self, last_exchange: Option<Result<u16, Failure>>, cause: &str) -> Result<(), Fatal> {
        let Some(Ok(status)) = last_exchange else { return self.failed("Connection", cause) };
        passed("Connection", "the server answers")?;
        self.failed(if status == 401 { "Login" } else { "Discovery" }, cause)
    }

    fn calendars(&mut self, listing: &CalendarsReply, config: &Config) -> Result<(), Fatal> {
        terminal::print_lines(&listing.calendars.iter().flat_map(describe).collect::<Vec<_>>())?;
        self.has_warned |= !listing.notes.is_empty();
        listing.notes.iter().try_for_each(|note| row("WARN", "Calendars", note))?;
        for number in &listing.unmatched {
            self.failed("Allow-list", &format!("CALDAV_CALENDARS: correct or remove entry {number}."))?;
        }
        if listing.calendars.is_empty() && !self.has_failed {
            self.failed("Calendars", "The account has no calendar. Create one in your calendar app.")
        } else if !config.read_only && !self.has_failed && listing.calendars.iter().all(|calendar| calendar.read_only) {
            let cause =
                "No calendar can be written. Get write access to one, or set CALDAV_READ_ONLY=true to only read.";
            self.failed("Calendars", cause)
        } else {
            Ok(())
        }
    }

    fn history(&mut self, history: &Directory) -> Result<(), Fatal> {
        // An empty file fits on a full disk.
        const PROBE: &str = "write-test";
        match history.save(PROBE, &[0; 64 << 10]).and_then(|()| history.remove(PROBE)) {
            Ok(()) => passed("History", "CALDAV_HISTORY_DIR can be written"),
            Err(error) => {
                let fix = "Every change would be refused. Name a writable directory, or unset it.";
                self.failed("History", &format!("CALDAV_HISTORY_DIR cannot be written: {error}. {fix}"))
            }
        }
    }

    fn failed(&mut self, stage: &str, cause: &str) -> Result<(), Fatal> {
        self.has_failed = true;
        row("FAILED", stage, cause)
    }
}

fn passed(stage: &str, detail: &str) -> Result<(), Fatal> {
    row("ok", stage, detail)
}

fn row(verdict: &str, stage: &str, detail: &str) -> Result<(), Fatal> {
    terminal::print(&format!("{verdict:<7}{stage}: {detail}"))
}

fn describe(calendar: &CalendarRow) -> impl Iterator<Item = String> {
    let name = calendar.name.as_deref().unwrap_or("(no name)");
    let holds = if calendar.components.is_empty() { "anything".to_owned() } else { calendar.components.join(", ") };
    let cause = if calendar.subscribed {
        "it is a subscription. Change its entries where it is published."
    } else {
        "the server lets this login only read it. To change it, ask its owner for write access."
    };
    let limit = calendar.read_only.then(|| format!("           Read-only: {cause}"));
    let owner = calendar.owner.as_ref().map(|owner| format!(", of {owner}")).unwrap_or_default();
    std::iter::once(format!("         {}  {name} ({holds}){owner}", calendar.id)).chain(limit)
}
