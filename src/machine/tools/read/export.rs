//! The tool behind the command `export`. Its result is calendar text as it is stored, so it is in
//! no catalog that a model sees.

use crate::calendar::join::Joiner;
use crate::dav::id;
use crate::dav::registry::Calendar;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::present::{ToolResult, entries_counted};
use crate::machine::query::Call;
use crate::machine::source::Staleness;
use crate::message::{Message, message};
use crate::text::{Untrusted, listed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A message names at most so many calendars or entries.
const MAX_NAMED: usize = 12;

/// What to export. Without an id or any calendars, that is all the usual calendars.
#[derive(Deserialize, JsonSchema)]
pub struct Export {
    calendars: Option<Vec<String>>,
    id: Option<String>,
    /// Whether there is room for only one file.
    only_one: Option<bool>,
}

/// The result of an export.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Exported {
    files: Vec<ExportedFile>,
}

/// One calendar or entry as an .ics file.
#[derive(Clone, Serialize, JsonSchema)]
struct ExportedFile {
    /// The short name of the calendar, or the kind of the entry.
    name: String,
    entries: usize,
    #[serde(with = "crate::dav::bytes")]
    #[schemars(with = "String")]
    content: Vec<u8>,
}

impl ToolResult for Exported {}

/// Reads all that is to be exported, and fails if any of it cannot be read.
pub async fn files(call: &Call, arguments: Export) -> Result<Exported> {
    let call = &call.unhurried();
    if let Some(id) = &arguments.id {
        return Ok(Exported {
            files: vec![of_entry(call, id).await?],
        });
    }
    let calendars = select(call, &arguments.calendars.unwrap_or_default())?;
    if arguments.only_one == Some(true) && calendars.len() > 1 {
        let names = calendars
            .iter()
            .map(|calendar| call.known_calendars().name_in_rows(calendar));
        return fail(format!(
            "Each calendar needs a file of its own. Name a directory with --to, or with \
             --calendar one of {}.",
            listed(names, MAX_NAMED)
        ));
    }
    let mut files = Vec::new();
    for calendar in &calendars {
        let name = call.known_calendars().name_in_rows(calendar);
        call.report(format!(
            "Reading {name} ({} of {})",
            files.len() + 1,
            calendars.len()
        ));
        let file = of_calendar(call, calendar).await.map_err(|error| {
            let error = error.in_account(calendar.account());
            error.about(match calendar.account().name() {
                Some(feed) if calendar.facts.is_feed => {
                    format!("The feed {feed} cannot be exported")
                }
                _ => format!("The calendar {name} cannot be exported"),
            })
        })?;
        files.push(file);
    }
    Ok(Exported { files })
}

/// Finds the calendars. It fails if one that is meant may not have been found.
fn select(call: &Call, wanted: &[String]) -> Result<Vec<Rc<Calendar>>> {
    let calendars = call.registry().select(wanted)?;
    let names_each =
        !wanted.is_empty() && wanted.iter().all(|name| call.registry().find(name).is_ok());
    match call.gaps().first() {
        Some(gap) if !names_each => Err(ErrorKind::Dav.error(message![
            "Not all calendars were found. ",
            gap.note.clone(),
            " To export the others, name them with --calendar."
        ])),
        _ if calendars.is_empty() => fail("There is no calendar to export. Run: caldav-mcp check"),
        _ => Ok(calendars),
    }
}

async fn of_entry(call: &Call, id: &str) -> Result<ExportedFile> {
    let Some(kind) = id::kind_of(id) else {
        return fail("That is no id or ref of an entry. Give one as a listing shows it.");
    };
    let (place, _) = call.resolve(id, kind).await?;
    require_alarms(call, &place.calendar).await?;
    let (entry, _) = call.read(&place, kind).await?;
    if let Some(copy) = call.reader().last_copy(&place.calendar) {
        require_fresh(call.reader().staleness(&place.calendar, &copy))?;
    }
    let mut joiner = Joiner::default();
    joiner
        .add(&entry.document.to_bytes())
        .map_err(|_| ToolError::bug())?;
    Ok(ExportedFile {
        name: kind.noun().to_owned(),
        entries: 1,
        content: joiner.finish(None),
    })
}

async fn of_calendar(call: &Call, calendar: &Rc<Calendar>) -> Result<ExportedFile> {
    require_alarms(call, calendar).await?;
    let whole = call.reader().whole(calendar).await?;
    require_fresh(whole.staleness)?;
    if whole.may_lack_entries {
        return incomplete("the server sends only a part of it. Use the server's own export.");
    }
    let (name, entries) = (
        call.known_calendars().name_in_rows(calendar),
        whole.entries.len(),
    );
    let mut unread = whole.withheld;
    let mut joiner = Joiner::default();
    for (name, bytes) in whole.entries {
        if joiner.add(&bytes).is_err() {
            unread.push(name);
        }
    }
    if calendar.facts.is_feed && !unread.is_empty() {
        return incomplete(format!(
            "{} in it could not be read, which only its publisher can repair. To keep the file as \
             it is, download it from its link.",
            entries_counted(unread.len())
        ));
    }
    if !unread.is_empty() {
        let names = unread
            .iter()
            .map(|name| Untrusted::new(name.encoded()).shown(100).text);
        return incomplete(format!(
            "{} in it could not be read ({}). Repair or delete that in a calendar app.",
            entries_counted(unread.len()),
            listed(names, MAX_NAMED)
        ));
    }
    if let Some((back, ahead)) = call.discovery(calendar).quirks.sliding_window {
        call.note(format!(
            "The server of {name} serves only the entries from {back} days back to {ahead} days \
             ahead, so the file has no others."
        ));
    }
    if joiner.has_several_calendars() {
        call.note(format!(
            "Entries of {name} define one time zone in different ways, so its file has several \
             VCALENDAR parts. Some apps read only the first; `caldav-mcp import` reads all."
        ));
    }
    let shown_name = calendar.facts.name.as_ref().map(Untrusted::scrubbed);
    Ok(ExportedFile {
        name,
        entries,
        content: joiner.finish(shown_name.as_deref()),
    })
}

/// Fails for the old copy of a feed that could not be fetched.
fn require_fresh(staleness: Option<Staleness>) -> Result<()> {
    staleness.map_or(Ok(()), |staleness| incomplete(staleness.cause.message()))
}

/// Fails for a calendar that is served without its alarms.
async fn require_alarms(call: &Call, calendar: &Calendar) -> Result<()> {
    if call.caldav().hides_alarms(calendar).await? {
        return incomplete(
            "SOGo is set to hide the calendar's alarms from apps. Turn on \"Show alarms\" in its \
             properties there.",
        );
    }
    Ok(())
}

fn incomplete<T>(reason: impl Into<Message>) -> Result<T> {
    Err(ErrorKind::Dav.error(reason))
}
