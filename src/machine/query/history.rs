//! Looking changes up in the history: which one a call means, and what has become of it since.

use super::Call;
use crate::calendar::fingerprint::same_uid;
use crate::config::UndoScope;
use crate::dav::href::Name;
use crate::dav::registry::{self, Place};
use crate::machine::error::{Result, fail};
use crate::machine::history::{
    self, Action, Change, Direction, Recent, RecentChange, Record, UndoStack,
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
            None => "Make the reverse change by hand.".into(),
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

/// What has happened since a change.
impl HistoryReader<'_> {
    /// Whether the history has an undo of that change which still stands.
    pub async fn was_undone(self, change: &Change) -> Result<bool> {
        let mut recent = self.recent_changes().await?;
        while let Some(RecentChange {
            change: other,
            is_undone,
        }) = recent.next().await
        {
            if other.id <= change.id {
                return Ok(other.id == change.id && is_undone);
            }
        }
        Ok(false)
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
        let undoes_it = |later: &Change| step_of_undo(later, change, name).is_some();
        self.any_standing_after(change, undoes_it).await
    }

    /// Whether a later change, which still stands, has moved the entry of that step of `change`.
    pub async fn was_moved_since(self, change: &Change, step: &Record) -> Result<bool> {
        let moves_it = |later: &Record| {
            let is_from_its_place = (&later.account, &later.calendar, &later.name)
                == (&step.account, &step.calendar, &step.name);
            // The name is not compared here, because a server may rename what it moves.
            let is_from_its_destination = step.destination.as_ref() == Some(&later.calendar)
                && same_uid(&step.after, &later.after);
            later.action == Action::Move && (is_from_its_place || is_from_its_destination)
        };
        let has_such_a_step = |later: &Change| later.steps.iter().any(|one| moves_it(&one.record));
        self.any_standing_after(change, has_such_a_step).await
    }

    /// Whether a later change, which still stands, has given the occurrences of that step's entry
    /// to the other half of its series.
    pub async fn was_taken_over_since(self, change: &Change, step: &Record) -> Result<bool> {
        let takes_over = |later: &Record| {
            let takes_from_it = later
                .other_half
                .as_ref()
                .is_some_and(|half| half.direction == Direction::Takes && half.name == step.name);
            later.confirmed
                && takes_from_it
                && (&later.account, &later.calendar) == (&step.account, &step.calendar)
        };
        let has_such_a_step =
            |later: &Change| later.steps.iter().any(|one| takes_over(&one.record));
        self.any_standing_after(change, has_such_a_step).await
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
        // What was recorded without a name may belong to an account that has got one since.
        let may_have_been_named =
            account.is_none() && !call.registry().knows(None) && call.accounts().all_answered();
        if !(may_have_been_named && candidates.len() == 1) {
            candidates.retain(|calendar| calendar.account().name() == account);
        }
        Place::new(candidates.first()?, Name::new(&record.name))
    }

    /// Whether a change after that one, which has not been undone, passes the test.
    async fn any_standing_after(
        self,
        change: &Change,
        test: impl Fn(&Change) -> bool,
    ) -> Result<bool> {
        let mut recent = self.recent_changes().await?;
        while let Some(RecentChange {
            change: later,
            is_undone,
        }) = recent.next().await
            && later.id > change.id
        {
            if !is_undone && test(&later) {
                return Ok(true);
            }
        }
        Ok(false)
    }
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
