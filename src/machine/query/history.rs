//! Looking changes up in the history: which one a call means, and what has become of it since.

use super::Call;
use crate::calendar::fingerprint::same_uid;
use crate::config::UndoScope;
use crate::dav::href::Name;
use crate::dav::registry::{self, Place};
use crate::machine::error::{Result, fail};
use crate::machine::history::{
    self, Action, Change, ChangeStep, Direction, Recent, RecentChange, Record, UndoStack,
};
use crate::message::message;

/// The recorded changes, as one call may see them. It reads the records and never writes one.
#[derive(Clone, Copy)]
pub struct HistoryReader<'a> {
    call: &'a Call,
}

impl Call {
    /// Looks changes up in the history.
    pub fn history(&self) -> HistoryReader<'_> {
        HistoryReader { call: self }
    }
}

/// Finding the change that an undo means.
impl HistoryReader<'_> {
    /// Reads the change with that id, or without an id this client's latest one that is not undone.
    pub async fn recall(self, change_id: Option<&str>) -> Result<Change> {
        if let Some(id) = change_id {
            return self.recall_by_id(id.trim().to_owned()).await;
        }
        if self.undo_stack().is_shared() {
            return fail(
                "Give the `change_id` from the write's result: this protocol revision has no \
                 sessions, so the latest change may be another client's. list_changes lists them.",
            );
        }
        if let Some(id) = self.undo_stack().latest() {
            return self.recall_by_id(id).await;
        }
        if self.call.config().undo_scope == UndoScope::Session {
            return fail(
                "There is no change to undo since this server started. Give the `change_id` of an \
                 earlier write; list_changes and `caldav-mcp history` list them.",
            );
        }
        self.latest_on_disk().await
    }

    /// Takes a change with nothing left to undo off this client's undo stack. Returns whether it
    /// was the one that an undo without an id means.
    pub fn settle(self, change: &Change) -> bool {
        let was_latest = self.undo_stack().latest().as_ref() == Some(&change.id);
        self.undo_stack().forget(&change.id);
        was_latest
    }

    /// Begins to read the recorded changes, newest first.
    pub async fn recent_changes(self) -> Result<Recent> {
        let history = self.call.resources.history.as_deref();
        Recent::open(&self.call.fetcher.port, history).await
    }

    async fn recall_by_id(self, id: String) -> Result<Change> {
        let change = history::recall(&self.call.fetcher.port, id).await?;
        if self.is_in_known_accounts(&change) {
            return Ok(change);
        }
        let advice = match self.call.gaps().first() {
            Some(gap) => gap.note.clone(),
            None => "Log in to that account again, or make the reverse change by hand.".into(),
        };
        let id = change.id;
        let refusal = format!("Change {id} cannot be undone: it was made in another account. ");
        fail(message![refusal, advice])
    }

    /// Finds the latest change that a command may undo. A command has no session to remember it.
    async fn latest_on_disk(self) -> Result<Change> {
        if !self.call.accounts().all_answered()
            && let Some(gap) = self.call.gaps().first()
        {
            return fail(message![
                "The latest change may be in an account that is not available: give a \
                 `change_id`. ",
                gap.note.clone()
            ]);
        }
        let takes_any_client = self.call.config().undo_scope == UndoScope::AllClients;
        let mut recent = self.recent_changes().await?;
        while let Some(RecentChange { change, is_undone }) = recent.next().await {
            if recent.damaged > 0 {
                return fail(
                    "The latest change may be one whose record cannot be read. Give a \
                     `change_id`; `caldav-mcp history` lists them.",
                );
            }
            let is_by_command = change.steps.iter().all(|step| step.record.by_command);
            // An undo is passed over, so that repeated undos go further and further back. One that
            // has brought a change back counts as that change.
            let link = change.undoes.as_ref();
            let is_a_plain_undo = link.is_some_and(|link| link.revives.is_none());
            if self.is_in_known_accounts(&change)
                && (takes_any_client || is_by_command)
                && !is_undone
                && !is_a_plain_undo
            {
                return Ok(change);
            }
        }
        fail(if takes_any_client {
            "There is no change to undo. `caldav-mcp history` lists those that are kept."
        } else {
            "No change from the command line is left to undo. For another client's, give the \
             `change_id` that `caldav-mcp history` lists."
        })
    }

    /// Whether every step of the change was made in an account that this call has reached.
    fn is_in_known_accounts(self, change: &Change) -> bool {
        change.steps.iter().all(|step| {
            let mut accounts = self.call.accounts().each();
            accounts.any(|(_, discovery)| discovery.identity() == step.record.account)
        })
    }

    fn undo_stack(&self) -> &UndoStack {
        &self.call.resources.undo_stack
    }
}

/// What the later changes that still stand have done to a change, and to some of its entries.
#[derive(Default)]
pub struct Aftermath {
    /// One of them has undone the change.
    pub is_undone: bool,
    /// One of them has moved one of the entries.
    pub is_moved: bool,
    /// One of them has given the occurrences of one of the entries to the other half of its series.
    pub is_taken_over: bool,
}

/// What has happened since a change.
impl HistoryReader<'_> {
    /// Finds out what has become of that change, and of the entries of those of its steps.
    pub async fn aftermath(self, change: &Change, steps: &[&ChangeStep]) -> Result<Aftermath> {
        let mut aftermath = Aftermath::default();
        let mut recent = self.recent_changes().await?;
        while let Some(other) = recent.next().await {
            if other.change.id <= change.id {
                aftermath.is_undone = other.change.id == change.id && other.is_undone;
                break;
            }
            if other.is_undone {
                continue;
            }
            for later in other.change.steps.iter().map(|step| &step.record) {
                aftermath.is_moved |= steps.iter().any(|step| moves(later, step));
                aftermath.is_taken_over |= steps.iter().any(|step| takes_over(later, &step.record));
            }
        }
        Ok(aftermath)
    }

    /// Whether the latest undo of that change stopped part-way, at the entry with that encoded
    /// name.
    pub async fn was_left_half_undone(self, change: &Change, name: &str) -> Result<bool> {
        let mut recent = self.recent_changes().await?;
        while let Some(RecentChange { change: later, .. }) = recent.next().await
            && later.id > change.id
        {
            if let Some(step) = step_of_undo(&later, change, name) {
                return Ok(!step.confirmed);
            }
        }
        Ok(false)
    }

    /// Whether an undo of that change has written the entry at `place`, and still stands.
    pub async fn was_undone_at(self, change: &Change, place: &Place) -> Result<bool> {
        let name = place.name().encoded();
        let mut recent = self.recent_changes().await?;
        while let Some(later) = recent.next().await
            && later.change.id > change.id
        {
            if !later.is_undone && step_of_undo(&later.change, change, name).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the place of a recorded step's entry in the calendar with that id, which is the step's
    /// own calendar or its destination. There is none if that calendar may not be used.
    pub fn recorded_place(self, record: &Record, id: &str) -> Option<Place> {
        let identity = match &record.destination_account {
            Some(destination) if id != record.calendar => destination,
            _ => &record.account,
        };
        let (call, (account, path)) = (self.call, registry::split_id(id));
        let mut candidates = call.registry().all().to_vec();
        candidates.retain(|calendar| {
            registry::is_at(calendar, path) && call.discovery(calendar).identity() == *identity
        });
        // If no account has the recorded name any more, it may have been renamed since the change.
        let may_have_been_renamed =
            !call.registry().knows(account) && call.accounts().all_answered();
        if !(may_have_been_renamed && candidates.len() == 1) {
            candidates.retain(|calendar| calendar.account().name() == account);
        }
        Place::new(candidates.first()?, Name::new(&record.name))
    }
}

/// Whether the step `later` has moved the entry of an earlier step.
fn moves(later: &Record, earlier: &ChangeStep) -> bool {
    let step = &earlier.record;
    let is_from_its_place = is_in_same_calendar(later, step) && later.name == step.name;
    // The name is not compared here, because a server may rename what it moves.
    let is_from_its_destination = || {
        step.destination.as_ref() == Some(&later.calendar) && same_uid(&step.after, &later.after)
    };
    // A deleted entry may have been imported again under another file name, and then moved to
    // another account. Only its UID shows that it is the same entry.
    let is_out_of_its_account = || {
        let account_of = |id| registry::split_id(id).0;
        let destination = later.destination.as_deref().unwrap_or_default();
        later.account == step.account
            && account_of(destination) != account_of(&later.calendar)
            && step.duplicates == 0
            && same_uid(&earlier.before, &later.after)
    };
    later.action == Action::Move
        && (is_from_its_place || is_from_its_destination() || is_out_of_its_account())
}

/// Whether the step `later` has given the occurrences of an earlier step's entry to the other half
/// of its series. An earlier step that names that half is left out, since it is undone together
/// with it.
fn takes_over(later: &Record, step: &Record) -> bool {
    let takes_from_it = later
        .other_half
        .as_ref()
        .is_some_and(|half| half.direction == Direction::Takes && half.name == step.name);
    takes_from_it
        && later.confirmed
        && is_in_same_calendar(later, step)
        && step.other_half.is_none()
}

fn is_in_same_calendar(one: &Record, other: &Record) -> bool {
    one.account == other.account && one.calendar == other.calendar
}

/// Finds the step of `later` that wrote the entry with that encoded name, if `later` is an undo of
/// `change`.
fn step_of_undo<'a>(later: &'a Change, change: &Change, name: &str) -> Option<&'a Record> {
    if later.undoes.as_ref()?.id != change.id {
        return None;
    }
    let mut records = later.steps.iter().map(|step| &step.record);
    records.find(|record| record.name == name)
}
