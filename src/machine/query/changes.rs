//! Which recorded change a call means, and where its entries are now.

use super::Call;
use crate::dav::href::Name;
use crate::dav::registry::{self, Place};
use crate::machine::error::{Result, fail};
use crate::machine::history::{self, Change, Recent, Record};

impl Call {
    /// For a change that has turned out never to have happened.
    pub fn forget(&self, change: &Change) {
        self.resources.undo_stack.forget(&change.id);
    }

    /// Without an id, this session's latest change that is not yet undone. A command has no session, and looks on disk.
    pub async fn recall(&self, change_id: Option<&str>) -> Result<Change> {
        if let Some(id) = change_id.map(|id| id.trim().to_owned()).or_else(|| self.resources.undo_stack.latest()) {
            let change = history::recall(&self.fetcher.port, id).await?;
            return if self.owns(&change) {
                Ok(change)
            } else {
                fail(format!(
                    "Change {} cannot be undone: it was made in another account. {}",
                    change.id,
                    self.gaps().first().map_or("Make the reverse change by hand.", |gap| &gap.note)
                ))
            };
        } else if !self.config().is_command {
            return fail(
                "There is no change to undo since this server started. Give the `change_id` of an earlier write; list_changes and `caldav-mcp history` list them.",
            );
        }
        if let Some(gap) = self.gaps().first().filter(|_| !self.accounts().missing().is_empty()) {
            return fail(format!(
                "The latest change may be in an account that is not available: give a `change_id`. {}",
                gap.note
            ));
        }
        let mut recent = self.recent_changes().await?;
        while let Some((change, is_undone)) = recent.next().await {
            if recent.damaged > 0 {
                return fail(
                    "The latest change may be one whose record cannot be read. Give a `change_id`; `caldav-mcp history` lists them.",
                );
            } else if self.owns(&change)
                && !is_undone
                && change.undoes.as_ref().is_none_or(|link| link.revives.is_some())
            {
                return Ok(change);
            }
        }
        fail("There is no change to undo. `caldav-mcp history` lists those that are kept.")
    }

    pub async fn recent_changes(&self) -> Result<Recent> {
        Recent::open(&self.fetcher.port).await
    }

    fn owns(&self, change: &Change) -> bool {
        let is_known = |identity: &str| self.accounts().each().any(|(_, discovery)| discovery.identity() == identity);
        change.steps.iter().all(|step| is_known(&step.record.account))
    }

    /// Where a recorded step's entry is in the calendar with that id, if that is one of those that may be used.
    pub fn recorded_place(&self, record: &Record, id: &str) -> Option<Place> {
        let identity = record.destination_account.as_ref().filter(|_| id != record.calendar).unwrap_or(&record.account);
        let (account, path) = registry::split_id(id);
        let mut calendars: Vec<_> =
            self.registry().all().iter().filter(|calendar| registry::is_at(calendar, path)).collect();
        calendars.retain(|calendar| self.discovery(calendar).identity() == *identity);
        // What was recorded without a name may belong to an account that has got one since.
        let calendar = match calendars[..] {
            [only] if account.is_none() && !self.registry().knows(None) && self.accounts().missing().is_empty() => only,
            _ => calendars.into_iter().find(|calendar| calendar.account() == account)?,
        };
        Place::new(calendar, Name::new(&record.name))
    }
}
