//! Which recorded change a call means, and where its entries are now.

use super::Call;
use crate::calendar::fingerprint::same_uid;
use crate::config::UndoScope;
use crate::dav::href::Name;
use crate::dav::registry::{self, Place};
use crate::machine::error::{Result, fail};
use crate::machine::history::{self, Action, Change, Recent, Record};
use crate::message::message;

impl Call {
    /// Notes that a change has nothing left to undo. Returns whether it was the one that an undo without an id means.
    pub fn settle(&self, change: &Change) -> bool {
        let was_latest = self
            .resources
            .undo_stack
            .latest()
            .is_some_and(|latest| latest == change.id);
        self.resources.undo_stack.forget(&change.id);
        was_latest
    }

    /// Without an id, this client's latest change that is not yet undone. A command has no session, and looks on disk.
    pub async fn recall(&self, change_id: Option<&str>) -> Result<Change> {
        if change_id.is_none() && self.resources.undo_stack.is_shared() {
            return fail(
                "Give the `change_id` from the write's result: this protocol revision has no sessions, so the latest \
                 change may be another client's. list_changes lists them.",
            );
        }
        if let Some(id) = change_id
            .map(|id| id.trim().to_owned())
            .or_else(|| self.resources.undo_stack.latest())
        {
            let change = history::recall(&self.fetcher.port, id).await?;
            return if self.owns(&change) {
                Ok(change)
            } else {
                let advice = match self.gaps().first() {
                    Some(gap) => gap.note.clone(),
                    None => "Make the reverse change by hand.".into(),
                };
                fail(message![
                    format!(
                        "Change {} cannot be undone: it was made in another account. ",
                        change.id
                    ),
                    advice
                ])
            };
        } else if self.config().undo_scope == UndoScope::Session {
            return fail(
                "There is no change to undo since this server started. Give the `change_id` of an earlier write; list_changes and `caldav-mcp history` list them.",
            );
        }
        if let Some(gap) = self
            .gaps()
            .first()
            .filter(|_| !self.accounts().all_answered())
        {
            return fail(message![
                "The latest change may be in an account that is not available: give a `change_id`. ",
                gap.note.clone()
            ]);
        }
        let mut recent = self.recent_changes().await?;
        while let Some((change, is_undone)) = recent.next().await {
            if recent.damaged > 0 {
                return fail(
                    "The latest change may be one whose record cannot be read. Give a `change_id`; `caldav-mcp history` lists them.",
                );
            } else if self.owns(&change)
                && (self.config().undo_scope == UndoScope::AllClients
                    || change.steps.iter().all(|step| step.record.by_command))
                && !is_undone
                && change
                    .undoes
                    .as_ref()
                    .is_none_or(|link| link.revives.is_some())
            {
                return Ok(change);
            }
        }
        fail(match self.config().undo_scope == UndoScope::AllClients {
            true => "There is no change to undo. `caldav-mcp history` lists those that are kept.",
            false => {
                "No change from the command line is left to undo. For another client's, give the `change_id` that `caldav-mcp history` lists."
            }
        })
    }

    /// Whether the history has an undo of that change which still stands.
    pub async fn was_undone(&self, change: &Change) -> Result<bool> {
        let mut recent = self.recent_changes().await?;
        while let Some((other, is_undone)) = recent.next().await {
            if other.id <= change.id {
                return Ok(other.id == change.id && is_undone);
            }
        }
        Ok(false)
    }

    /// Goes through the changes after that one, newest first, until `pick` gives something. It is told of each change
    /// whether it has been undone.
    async fn find_after<T>(
        &self,
        change: &Change,
        pick: impl Fn(&Change, bool) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut recent = self.recent_changes().await?;
        while let Some((later, is_undone)) = recent
            .next()
            .await
            .filter(|(later, _)| later.id > change.id)
        {
            if let Some(found) = pick(&later, is_undone) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Whether the latest undo of that change stopped part-way, at the entry with that encoded name.
    pub async fn was_left_half_undone(&self, change: &Change, name: &str) -> Result<bool> {
        let is_confirmed = self.find_after(change, |later, _| {
            Some(step_of_undo(later, change, name)?.confirmed)
        });
        Ok(is_confirmed.await? == Some(false))
    }

    /// Whether an undo of that change has written the entry at `place`, and still stands.
    pub async fn was_undone_at(&self, change: &Change, place: &Place) -> Result<bool> {
        let name = place.name().encoded();
        let found = self.find_after(change, |later, is_undone| {
            (!is_undone && step_of_undo(later, change, name).is_some()).then_some(())
        });
        Ok(found.await?.is_some())
    }

    /// Whether a later change, which still stands, has moved the entry of that step of `change` elsewhere.
    pub async fn was_moved_since(&self, change: &Change, step: &Record) -> Result<bool> {
        let moves_it = |later: &Record| {
            let is_from_its_place = (&later.account, &later.calendar, &later.name)
                == (&step.account, &step.calendar, &step.name);
            // The name is not compared here, because a server may rename what it moves.
            let is_from_its_destination = step.destination.as_ref() == Some(&later.calendar)
                && same_uid(&step.after, &later.after);
            later.action == Action::Move && (is_from_its_place || is_from_its_destination)
        };
        let found = self.find_after(change, |later, is_undone| {
            (!is_undone && later.steps.iter().any(|step| moves_it(&step.record))).then_some(())
        });
        Ok(found.await?.is_some())
    }

    pub async fn recent_changes(&self) -> Result<Recent> {
        Recent::open(&self.fetcher.port, self.resources.history.as_deref()).await
    }

    fn owns(&self, change: &Change) -> bool {
        let is_known = |identity: &str| {
            self.accounts()
                .each()
                .any(|(_, discovery)| discovery.identity() == identity)
        };
        change
            .steps
            .iter()
            .all(|step| is_known(&step.record.account))
    }

    /// Where a recorded step's entry is in the calendar with that id, if that is one of those that may be used.
    pub fn recorded_place(&self, record: &Record, id: &str) -> Option<Place> {
        let identity = record
            .destination_account
            .as_ref()
            .filter(|_| id != record.calendar)
            .unwrap_or(&record.account);
        let (account, path) = registry::split_id(id);
        let mut calendars: Vec<_> = self
            .registry()
            .all()
            .iter()
            .filter(|calendar| registry::is_at(calendar, path))
            .collect();
        calendars.retain(|calendar| self.discovery(calendar).identity() == *identity);
        // What was recorded without a name may belong to an account that has got one since.
        let calendar = match calendars[..] {
            [only]
                if account.is_none()
                    && !self.registry().knows(None)
                    && self.accounts().all_answered() =>
            {
                only
            }
            _ => calendars
                .into_iter()
                .find(|calendar| calendar.account().name() == account)?,
        };
        Place::new(calendar, Name::new(&record.name))
    }
}

/// The step of `later` that wrote the entry with that encoded name, if `later` is an undo of `change`.
fn step_of_undo<'a>(later: &'a Change, change: &Change, name: &str) -> Option<&'a Record> {
    let is_its_undo = later
        .undoes
        .as_ref()
        .is_some_and(|link| link.id == change.id);
    later
        .steps
        .iter()
        .map(|step| &step.record)
        .find(|record| is_its_undo && record.name == name)
}
