//! `check`: for each account its configuration, connection, login and discovery, one after the other.

use crate::config::keys::as_keys;
use crate::config::{AccountConfig, Config, Login};
use crate::dav::Failure;
use crate::io::blocking::{LocalClient, with_reader};
use crate::io::files::Directory;
use crate::io::{Fatal, Settings, terminal};
use serde::Deserialize;
use serde::de::IgnoredAny;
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
    self_addresses: Vec<String>,
    #[serde(default)]
    delegated: Vec<String>,
}

pub fn check(settings: Settings) -> Result<ExitCode, Fatal> {
    let settings = settings.for_a_person();
    let mut wording: Wording = str::to_owned;
    if let Some(path) = &settings.file {
        passed("Settings", &path.display().to_string())?;
        wording = as_keys;
    }
    let mut report = Report {
        has_warned: !settings.warnings.is_empty(),
        ..Report::new(wording)
    };
    for account in settings.config.accounts() {
        account
            .id
            .name()
            .iter()
            .try_for_each(|name| terminal::print(&format!("\nAccount {name}")))?;
        let own = check_account(&settings, account, wording)?;
        report.has_failed |= own.has_failed;
        report.has_warned |= own.has_warned;
    }
    if !settings.config.named.is_empty() {
        terminal::print("")?;
    }
    if settings.config.is_timezone_a_fallback {
        let advice = "Times are in UTC, because this machine has no local time zone. Set CALDAV_TIMEZONE to yours, such as America/Chicago, or to UTC.";
        row("WARN", "Time zone", &wording(advice))?;
        report.has_warned = true;
    }
    if let Some(name) = settings
        .config
        .default_calendar
        .as_ref()
        .filter(|_| !report.has_failed)
    {
        with_reader(settings.without_cache(), |client| {
            report.default_calendar(client, name)
        })?;
    }
    if let Some(history) = settings.history_directory.map(Directory) {
        report.history(&history)?;
    }
    if let Some(cache) = settings.cache_directory.map(Directory) {
        report.cache(&cache)?;
    }
    if report.has_failed {
        return Ok(ExitCode::FAILURE);
    }
    terminal::print(if report.has_warned {
        "It works, but read the warnings."
    } else {
        "All is well."
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Alone, so that it gets its full time and its own diagnosis.
pub fn check_account(
    settings: &Settings,
    account: &AccountConfig,
    wording: Wording,
) -> Result<Report, Fatal> {
    let mut report = Report::new(wording);
    with_reader(settings.only(account), |client| {
        report.account(client, &settings.config, account)
    })?;
    Ok(report)
}

/// Fits a message about variables to the way in which its reader gave the settings.
type Wording = fn(&str) -> String;

pub struct Report {
    pub has_failed: bool,
    /// It failed for another reason than the login, which may be the address.
    pub found_nothing: bool,
    has_warned: bool,
    wording: Wording,
}

impl Report {
    fn new(wording: Wording) -> Self {
        Self {
            has_failed: false,
            found_nothing: false,
            has_warned: false,
            wording,
        }
    }

    fn account(
        &mut self,
        client: &mut LocalClient,
        config: &Config,
        account: &AccountConfig,
    ) -> Result<(), Fatal> {
        let url = account
            .url
            .as_ref()
            .filter(|_| account.login != Login::Missing);
        let only_reads = config.read_only || account.is_read_only;
        if let Some(url) = url {
            let mode = if only_reads { ", read-only" } else { "" };
            passed(
                "Configuration",
                &format!("{url}, times in {}{mode}", config.timezone),
            )?;
        }
        let answers = client
            .read::<CalendarsReply>("list_calendars", json!({}))
            .and_then(|listing| {
                Ok((
                    listing,
                    client.read::<InfoReply>("get_server_info", json!({}))?,
                ))
            });
        let (listing, info) = match answers {
            Ok(answers) => answers,
            Err(cause) if url.is_none() => {
                // It tells the variables from the file itself.
                self.wording = str::to_owned;
                return self.failed("Configuration", &cause);
            }
            Err(cause) => return self.stopped(client.last_exchange, &cause),
        };
        passed("Connection", "the server answers")?;
        passed(
            "Login",
            &info.principal.map_or("accepted".to_owned(), |principal| {
                format!("accepted as {principal}")
            }),
        )?;
        let scheduling = if info.scheduling {
            "sends"
        } else {
            "does not send"
        };
        let (shown, withheld) = (listing.calendars.len(), listing.withheld);
        let hidden = if withheld > 0 {
            format!(", {withheld} more not listed in CALDAV_CALENDARS")
        } else {
            String::new()
        };
        let noun = if shown == 1 { "calendar" } else { "calendars" };
        let hidden = (self.wording)(&hidden);
        passed(
            "Discovery",
            &format!("{shown} {noun}{hidden}; the server {scheduling} invitations"),
        )?;
        self.calendars(&listing, only_reads)?;
        if info.self_addresses.is_empty() {
            let advice = "The server does not tell yours. To tell your invitations and replies from other people's, set CALDAV_USER_EMAIL.";
            row("note", "Mail address", &(self.wording)(advice))?;
        }
        let advice = "is somebody else's, and you are their delegate. To use it, list it beside your own in CALDAV_CALENDARS.";
        info.delegated.iter().try_for_each(|path| {
            row(
                "note",
                "Delegated",
                &format!("{path} {}", (self.wording)(advice)),
            )
        })
    }

    /// The engine's text names cause and fix. The last reply tells how far it got.
    fn stopped(
        &mut self,
        last_exchange: Option<Result<u16, Failure>>,
        cause: &str,
    ) -> Result<(), Fatal> {
        self.found_nothing = last_exchange != Some(Ok(401));
        let Some(Ok(status)) = last_exchange else {
            return self.failed("Connection", cause);
        };
        passed("Connection", "the server answers")?;
        self.failed(if status == 401 { "Login" } else { "Discovery" }, cause)
    }

    fn calendars(&mut self, listing: &CalendarsReply, only_reads: bool) -> Result<(), Fatal> {
        terminal::print_lines(
            &listing
                .calendars
                .iter()
                .flat_map(|calendar| describe(calendar, only_reads))
                .collect::<Vec<_>>(),
        )?;
        self.has_warned |= !listing.notes.is_empty();
        listing
            .notes
            .iter()
            .try_for_each(|note| row("WARN", "Calendars", &(self.wording)(note)))?;
        for number in &listing.unmatched {
            self.failed(
                "Allow-list",
                &format!("CALDAV_CALENDARS: correct or remove entry {number}."),
            )?;
        }
        if listing.calendars.is_empty() && !self.has_failed {
            self.failed(
                "Calendars",
                "The account has no calendar. Create one in your calendar app.",
            )
        } else if !only_reads
            && !self.has_failed
            && listing.calendars.iter().all(|calendar| calendar.read_only)
        {
            let cause = "No calendar can be written. Get write access to one, or set CALDAV_READ_ONLY=true to only read.";
            self.failed("Calendars", cause)
        } else {
            Ok(())
        }
    }

    /// Reads it, so that the name is resolved by the engine's rules.
    fn default_calendar(&mut self, client: &mut LocalClient, name: &str) -> Result<(), Fatal> {
        let today = json!({"calendars": [name], "from": "today", "to": "today", "limit": 1});
        let Err(cause) = client.read::<IgnoredAny>("list_events", today) else {
            return passed(
                "Default calendar",
                &(self.wording)("CALDAV_DEFAULT_CALENDAR is found"),
            );
        };
        self.has_warned = true;
        row(
            "WARN",
            "Default calendar",
            &(self.wording)(&format!(
                "Correct or remove CALDAV_DEFAULT_CALENDAR. {cause}"
            )),
        )
    }

    fn history(&mut self, history: &Directory) -> Result<(), Fatal> {
        match try_writing(history) {
            Ok(()) => passed(
                "History",
                &(self.wording)("CALDAV_HISTORY_DIR can be written"),
            ),
            Err(error) => {
                let fix = "Every change would be refused. Name a writable directory, or unset it.";
                self.failed(
                    "History",
                    &format!("CALDAV_HISTORY_DIR cannot be written: {error}. {fix}"),
                )
            }
        }
    }

    /// Only the start is slower without it.
    fn cache(&mut self, cache: &Directory) -> Result<(), Fatal> {
        let Err(error) = try_writing(cache) else {
            return passed("Cache", &(self.wording)("CALDAV_CACHE_DIR can be written"));
        };
        self.has_warned = true;
        let fix = "Each start reads all calendars anew. Name a writable directory, or unset it.";
        row(
            "WARN",
            "Cache",
            &(self.wording)(&format!(
                "CALDAV_CACHE_DIR cannot be written: {error}. {fix}"
            )),
        )
    }

    fn failed(&mut self, stage: &str, cause: &str) -> Result<(), Fatal> {
        self.has_failed = true;
        row("FAILED", stage, &(self.wording)(cause))
    }
}

fn try_writing(directory: &Directory) -> std::io::Result<()> {
    // An empty file fits on a full disk.
    const PROBE: &str = "write-test";
    directory
        .save(PROBE, &[0; 64 << 10])
        .and_then(|()| directory.remove(PROBE))
}

fn passed(stage: &str, detail: &str) -> Result<(), Fatal> {
    row("ok", stage, detail)
}

fn row(verdict: &str, stage: &str, detail: &str) -> Result<(), Fatal> {
    terminal::print(&format!("{verdict:<7}{stage}: {detail}"))
}

fn describe(calendar: &CalendarRow, only_reads: bool) -> impl Iterator<Item = String> {
    let name = calendar.name.as_deref().unwrap_or("(no name)");
    let kinds = [
        ("VEVENT", "events"),
        ("VTODO", "tasks"),
        ("VJOURNAL", "journal entries"),
    ]
    .into_iter();
    let is_held = |kind| {
        calendar.components.is_empty() || calendar.components.iter().any(|held| held == kind)
    };
    let holds: Vec<_> = kinds
        .filter_map(|(kind, noun)| is_held(kind).then_some(noun))
        .collect();
    let holds = if holds.is_empty() {
        calendar.components.join(", ")
    } else {
        holds.join(", ")
    };
    let cause = if calendar.subscribed {
        "it is a subscription. Change its entries where it is published."
    } else {
        "the server lets this login only read it. To change it, ask its owner for write access."
    };
    let limit =
        (calendar.read_only && !only_reads).then(|| format!("           Read-only: {cause}"));
    let owner = calendar
        .owner
        .as_ref()
        .map(|owner| format!(", of {owner}"))
        .unwrap_or_default();
    std::iter::once(format!("         {}  {name} ({holds}){owner}", calendar.id)).chain(limit)
}
