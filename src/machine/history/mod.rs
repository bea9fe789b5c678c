//! What each write replaced, on disk before the write leaves.
//!
//! A change is `ID.json`, and `ID.ics` with the entry's bytes from before if it had any. The id begins with the
//! time and ends in random digits, so several processes can share the directory. The `.ics` is saved first.

mod listing;

pub use listing::describe_history;

use super::discovery::Account;
use super::error::{Result, ToolError, fail};
use super::fetch::Fetcher;
use super::plan::{Intent, Write};
use super::{FileRequest, FileResult};
use crate::calendar::Kind;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::value::Stamp;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const KEPT_SECONDS: i64 = 30 * DAY;
const MILLIS_TO_TIDY: i64 = 2_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Edit,
    Delete,
    Move,
}

/// The change that an undo reverses.
#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub id: String,
    /// The change which that one had reversed, and which now stands again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revives: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    account: String,
    pub action: Action,
    /// `event`, `task` or `journal`.
    kind: String,
    /// The encoded path and name from before the change.
    pub calendar: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before_crc32: Option<u32>,
    /// What the change left; empty after a delete.
    #[serde(with = "crate::dav::bytes")]
    pub after: Vec<u8>,
    /// False until the server has said so, and for good after a crash or a lost reply.
    confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Link>,
}

impl Record {
    fn parse(bytes: &[u8]) -> Result<(Self, Kind), &'static str> {
        let damaged = "its file is damaged";
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(|_| damaged)?;
        if value["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err("it was written by a newer caldav-mcp");
        }
        let record = Self::deserialize(value).map_err(|_| damaged)?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.noun() == record.kind).ok_or(damaged)?;
        Ok((record, kind))
    }

    fn check_before(&self, before: Option<&[u8]>) -> Result<(), &'static str> {
        let is_needed = self.action != Action::Create;
        if is_needed && (before.is_none() || before.map(crc32fast::hash) != self.before_crc32) {
            return Err("its saved .ics is missing or damaged");
        }
        Ok(())
    }
}

pub struct Change {
    pub id: String,
    pub at: Instant,
    pub kind: Kind,
    pub record: Record,
    /// Empty for a create.
    pub before: Vec<u8>,
}

/// What this process remembers.
#[derive(Default)]
pub struct Session {
    /// Its changes that stand, oldest first. An undo is not among them, so that undoing twice goes two steps back.
    standing: Vec<String>,
    tidied_at: Option<Instant>,
}

fn time_of(id: &str) -> Option<Instant> {
    let (time, random) = id.split_once('-')?;
    let is_ours = time.len() == 16 && random.len() == 12 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    Stamp::parse(time).filter(|_| is_ours).map(|stamp| Instant(stamp.wall().0))
}

pub struct Recording {
    id: String,
    record: Record,
}

impl Recording {
    /// `None` if history is off.
    pub async fn begin(fetcher: &Fetcher, account: &Account, intent: &Intent) -> Result<Option<Self>> {
        if !fetcher.shared.config.history {
            return Ok(None);
        }
        let now = fetcher.port.now().0;
        // The milliseconds keep one second's changes in order.
        let id = format!(
            "{}-{:03}{:09x}",
            fetcher.port.now().instant().compact(),
            now.rem_euclid(1_000),
            u128::from_le_bytes(fetcher.shared.random()) >> 92
        );
        let write = &intent.write;
        let before = write.current().map(|current| current.bytes());
        let (action, destination) = match write {
            Write::Create { .. } => (Action::Create, None),
            Write::Replace { .. } => (Action::Edit, None),
            Write::Delete { .. } => (Action::Delete, None),
            Write::Move { to, .. } => (Action::Move, Some(to.calendar.id().to_owned())),
        };
        let record = Record {
            format: FORMAT,
            account: account.identity(),
            action,
            kind: intent.kind.noun().to_owned(),
            calendar: write.place().calendar.id().to_owned(),
            name: write.place().name().encoded().to_owned(),
            destination,
            before_crc32: before.map(crc32fast::hash),
            after: write.result().map(|(_, bytes)| bytes.to_vec()).unwrap_or_default(),
            confirmed: false,
            undoes: intent.undoes.clone(),
        };
        let recording = Self { id, record };
        let saved = async {
            if let Some(before) = before {
                recording.save(fetcher, "ics", before.to_vec()).await?;
            }
            recording.save_record(fetcher).await
        };
        if let Err(reason) = saved.await {
            recording.discard(fetcher).await;
            return fail(format!(
                "The history could not be saved ({reason}), so the write was not made. Make CALDAV_HISTORY_DIR writable and free some space there."
            ));
        }
        Ok(Some(recording))
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    async fn save(&self, fetcher: &Fetcher, extension: &str, content: Vec<u8>) -> Result<(), String> {
        match fetcher.port.file(FileRequest::Save { name: format!("{}.{extension}", self.id), content }).await {
            FileResult::Done => Ok(()),
            FileResult::Failed(reason) => Err(reason),
            _ => Err("the driver gave an unexpected answer".to_owned()),
        }
    }

    async fn save_record(&self, fetcher: &Fetcher) -> Result<(), String> {
        self.save(fetcher, "json", serde_json::to_vec_pretty(&self.record).map_err(|error| error.to_string())?).await
    }

    /// After a write that certainly did not happen. Files that stay behind read as unconfirmed, and do no harm.
    pub async fn discard(self, fetcher: &Fetcher) {
        for extension in ["json", "ics"] {
            fetcher.port.file(FileRequest::Remove { name: format!("{}.{extension}", self.id) }).await;
        }
    }

    /// `stored` is the server's own spelling of what was written. Returns the change's id.
    pub async fn confirm(mut self, fetcher: &Fetcher, stored: Option<Vec<u8>>, notes: &mut Vec<String>) -> String {
        {
            let standing = &mut fetcher.shared.history.borrow_mut().standing;
            match &self.record.undoes {
                Some(Link { id, revives }) => {
                    standing.retain(|other| other != id);
                    standing.extend(revives.as_ref().map(|_| self.id.clone()));
                }
                None => standing.push(self.id.clone()),
            }
        }
        self.record.confirmed = true;
        self.record.after = stored.unwrap_or(self.record.after);
        if let Err(reason) = self.save_record(fetcher).await {
            notes.push(format!(
                "The change was made and can be undone, but the history could not mark it as confirmed ({reason})."
            ));
        }
        tidy(&fetcher.on(fetcher.port.for_at_most(MILLIS_TO_TIDY))).await;
        self.id
    }
}

/// Removes old changes, once a day. What is left over is removed another time.
async fn tidy(fetcher: &Fetcher) {
    let now = fetcher.port.now().instant();
    if fetcher.shared.history.borrow().tidied_at.is_some_and(|then| now < then.plus(DAY)) {
        return;
    }
    fetcher.shared.history.borrow_mut().tidied_at = Some(now);
    let FileResult::Names(names) = fetcher.port.file(FileRequest::List).await else { return };
    let made_at = |name: &str| time_of(name.strip_suffix(".json").or(name.strip_suffix(".ics"))?);
    for name in names.into_iter().filter(|name| made_at(name).is_some_and(|at| at.plus(KEPT_SECONDS) < now)) {
        fetcher.port.file(FileRequest::Remove { name }).await;
    }
}

pub async fn recall(fetcher: &Fetcher, account: &Account, id: Option<&str>) -> Result<Change> {
    let latest = fetcher.shared.history.borrow().standing.last().cloned();
    let Some(id) = id.map(|id| id.trim().to_owned()).or(latest) else {
        return fail(
            "There is no change to undo since this server started. Give the `change_id` of an earlier write; `caldav-mcp history` lists them.",
        );
    };
    let unknown = || {
        ToolError(
            "There is no such change: they are kept 30 days. Give a `change_id` exactly as a write returned it."
                .to_owned(),
        )
    };
    let unusable =
        |reason: &str| ToolError(format!("Change {id} cannot be undone: {reason}. Make the reverse change by hand."));
    let at = time_of(&id).ok_or_else(unknown)?;
    let load = async |extension| match fetcher.port.file(FileRequest::Load { name: format!("{id}.{extension}") }).await
    {
        FileResult::Content(bytes) => Ok(Some(bytes)),
        FileResult::Failed(reason) => Err(unusable(&format!("its file cannot be read ({reason})"))),
        _ => Ok(None),
    };
    let (record, kind) = Record::parse(&load("json").await?.ok_or_else(unknown)?).map_err(unusable)?;
    if record.account != account.identity() {
        return Err(unusable("it was made in another account"));
    }
    let before = if record.action == Action::Create { None } else { load("ics").await? };
    record.check_before(before.as_deref()).map_err(unusable)?;
    Ok(Change { id, at, kind, record, before: before.unwrap_or_default() })
}
