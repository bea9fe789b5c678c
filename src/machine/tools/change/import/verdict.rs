//! Deciding what becomes of each entry of a file.

use super::shared_uids::SharedUids;
use crate::calendar::edit::import::{self, Imported, Merged, Standing};
use crate::calendar::edit::{Context, Storage, managed_attachments};
use crate::calendar::fingerprint::uid_of;
use crate::calendar::split::{Piece, Split};
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, ToolError};
use crate::machine::query::Call;
use crate::machine::source::{TrashByUid, WholeCalendar};
use crate::machine::tools::change::describe;
use crate::machine::tools::change::target::{WriteTarget, is_hidden_in_shares};
use crate::machine::write::question::Subject;
use crate::machine::write::{Notice, Operation, Origin, Write};
use std::collections::BTreeMap;
use std::rc::Rc;

const IS_A_MEETING: &str = "The calendar has an older version as a meeting, and replacing that \
    could notify its people. Change it in a calendar app.";
const LOSES_ATTACHMENTS: &str = "The calendar has an older version with attached files, which the \
    server would delete for good. Change it in a calendar app.";
const OTHER_HAS_UID: &str = "The calendar has its UID on an entry of another kind, or on one that \
    cannot be read. Look at that entry in a calendar app. If it is a different one, give this one \
    another UID in the file.";
const IN_THE_TRASH: &str = "The server's trash bin holds another version of it, which keeps it \
    out. Restore that version, and import the file again.";
const WOULD_VANISH: &str = "It is private, and in somebody else's calendar this server (Nextcloud) \
    would hide it from the user. Choose one of the user's own calendars.";

/// What becomes of one entry of a file.
pub enum Verdict {
    Unchanged,
    /// It counts as unchanged, although the calendar has it in other words.
    SameRevision,
    /// It is left out. The sentences say why, and what can be done.
    Refused(String),
    Write(Box<Step>),
}

/// The write for one entry of a file.
pub struct Step {
    pub write: Write,
    pub imported: Imported,
    /// If the calendar has a version already, this is what becomes of it, and what is replaced.
    pub replacement: Option<(Merged, Subject)>,
}

fn refused(reason: impl Into<String>) -> Result<Verdict> {
    Ok(Verdict::Refused(reason.into()))
}

/// Compares the entries of a file with one calendar.
pub struct Judge<'a> {
    call: &'a Call,
    calendar: &'a Rc<Calendar>,
    context: Context<'a>,
    stored: WholeCalendar,
    /// The name of the stored entry with each UID.
    names: BTreeMap<String, Name>,
    shared_uids: SharedUids,
    trash: TrashByUid,
    /// Whether the calendar would hide a private entry from the user.
    hides_private_entries: bool,
}

impl<'a> Judge<'a> {
    /// Reads the whole calendar and its trash bin, and finds the versions of the file's entries.
    pub async fn new(
        call: &'a Call,
        calendar: &'a Rc<Calendar>,
        split: &Split<'_>,
    ) -> Result<Self> {
        let in_account = |error| ToolError::from(error).in_account(calendar.account());
        let stored = call.reader().whole(calendar).await.map_err(in_account)?;
        let by_uid = |(name, bytes): (&Name, &Vec<u8>)| Some((uid_of(bytes)?, name.clone()));
        let discovery = call.discovery(calendar);
        let quirks = discovery.quirks;
        let context = Context {
            viewer: call.viewer(),
            now: call.now,
            own: &discovery.own,
            storage: Storage {
                sends_notices: discovery.schedules() != Some(false),
                drops_early_overrides: quirks.drops_early_overrides,
                zones_floating_times: quirks.zones_floating_times,
                ..Storage::default()
            },
        };
        let names = stored.entries.iter().filter_map(by_uid).collect();
        Ok(Self {
            call,
            calendar,
            context,
            shared_uids: SharedUids::of(split, &stored, &names, context),
            names,
            stored,
            trash: call.caldav().trash_by_uid(calendar).await?,
            hides_private_entries: quirks.has_trash_bin
                && call.caldav().ownership(calendar).await?.is_nextcloud_share,
        })
    }

    /// Decides about one entry. It fails only for a fault that is not that entry's.
    pub async fn verdict_on(&self, piece: &mut Piece) -> Result<Verdict> {
        if let Err(conflict) = self.shared_uids.identify(piece) {
            return refused(conflict.to_string());
        }
        let imported = match import::prepare(piece, self.context) {
            Ok(imported) => imported,
            Err(unfit) => return refused(unfit.to_string()),
        };
        if !self.calendar.facts.holds(piece.kind) {
            return refused(format!(
                "The calendar holds no {}s. Import the file into one that does.",
                piece.kind.noun()
            ));
        }
        if self.hides_private_entries && is_hidden_in_shares(&imported.entry) {
            return refused(WOULD_VANISH);
        }
        let uid = uid_of(&imported.entry.document.to_bytes()).unwrap_or_default();
        let Some(name) = self.names.get(&uid) else {
            return self.creation(piece, imported).await;
        };
        let stored = Entry::parse(&self.stored.entries[name], self.call.viewer()).ok();
        let stored = stored.filter(|stored| stored.schedule.kind == piece.kind);
        let (Some(stored), Some(place)) = (stored, Place::new(self.calendar, name.clone())) else {
            return refused(OTHER_HAS_UID);
        };
        match self.merged(&imported, &stored) {
            Ok(_) => self.replacement(&place, piece.kind, imported).await,
            Err(verdict) => Ok(verdict),
        }
    }

    /// What is to replace the `stored` version, or else the verdict by which that stays.
    fn merged(&self, imported: &Imported, stored: &Entry) -> Result<Merged, Verdict> {
        let merged = match import::standing(imported, stored, self.context) {
            Standing::Unchanged => return Err(Verdict::Unchanged),
            Standing::SameRevision => return Err(Verdict::SameRevision),
            Standing::Refused(conflict) => return Err(Verdict::Refused(conflict.to_string())),
            Standing::Newer(merged) => *merged,
        };
        if self.context.storage.sends_notices && stored.has_attendees() {
            Err(Verdict::Refused(IS_A_MEETING.to_owned()))
        } else if managed_attachments(stored).is_subset(&managed_attachments(&merged.entry)) {
            Ok(merged)
        } else {
            Err(Verdict::Refused(LOSES_ATTACHMENTS.to_owned()))
        }
    }

    /// Plans a new entry. Its name follows from its UID, so that two imports which overlap in time
    /// cannot both add it.
    async fn creation(&self, piece: &Piece, imported: Imported) -> Result<Verdict> {
        let name = Name::new(&format!("{}.ics", piece.key));
        let place = Place::new(self.calendar, name)
            .filter(|place| !self.stored.entries.contains_key(place.name()))
            .unwrap_or_else(|| Place::fresh(self.calendar, self.call.uuid()));
        let bytes = imported.entry.document.to_bytes();
        let Some(trash) = self
            .trash
            .action_for(self.call.caldav(), &place, &bytes)
            .await?
        else {
            return refused(IN_THE_TRASH);
        };
        let operation = Operation::Create {
            place,
            bytes,
            origin: Origin::File(trash),
        };
        let write = Write::new(piece.kind, operation, Notice::None);
        Ok(Verdict::Write(Box::new(Step {
            write,
            imported,
            replacement: None,
        })))
    }

    /// Plans the replacement of the entry at `place`, which is read and judged once more for it.
    async fn replacement(&self, place: &Place, kind: Kind, imported: Imported) -> Result<Verdict> {
        let read = WriteTarget::read(self.call, place, kind).await;
        let (target, current) = match read.and_then(|read| read.0.require_whole().map(|()| read)) {
            Ok(read) => read,
            Err(error) if error.kind == ErrorKind::Dav => return Err(error),
            Err(error) => return refused(self.call.render(error.message())),
        };
        let merged = match self.merged(&imported, &target.entry) {
            Ok(merged) => merged,
            Err(verdict) => return Ok(verdict),
        };
        let replaced = describe::subject(self.call, place, &target.entry, &merged.replaced);
        let bytes = merged.entry.document.to_bytes();
        Ok(Verdict::Write(Box::new(Step {
            write: Write::new(kind, Operation::Replace { current, bytes }, Notice::None),
            imported,
            replacement: Some((merged, replaced)),
        })))
    }
}
