//! Looking into Nextcloud's trash bin, for what stands in the way of putting an entry into a
//! calendar.

use super::Fetcher;
use crate::calendar::fingerprint::{same_content, same_uid};
use crate::dav::DavError;
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place};
use crate::dav::status;
use crate::dav::trash::{self, Trashed};
use crate::machine::error::ToolError;
use crate::machine::runtime::join_all;
use std::collections::BTreeMap;

/// What is done about the deleted versions of an entry when it is put into their calendar.
#[derive(Clone, Default)]
pub enum TrashAction {
    #[default]
    None,
    /// The entry comes back from the trash bin.
    Restore(Trashed),
    /// The deleted versions are removed for good, since they cannot be restored to that place and
    /// would keep the entry out.
    Discard(Vec<Trashed>),
}

impl Fetcher {
    /// Fails if the calendar itself has been put into the trash bin since it was found. Nextcloud
    /// would go on serving it and taking writes, which nobody would see.
    pub async fn require_not_in_trash_bin(&self, calendar: &Calendar) -> Result<(), DavError> {
        let (account, discovery) = self.accounts.of(calendar);
        if !discovery.quirks.has_trash_bin {
            return Ok(());
        }
        let response = self.read_in(calendar, status::ask_type(calendar)).await?;
        match status::read_type(&response) {
            Err(error @ (DavError::CalendarGone | DavError::Status(404))) => {
                account.expire_discovery();
                Err(error)
            }
            outcome => outcome,
        }
    }

    /// Fails if any of the places is in a calendar that has been put into the trash bin.
    pub async fn require_live_calendars<'a>(
        &self,
        places: impl Iterator<Item = &'a Place>,
    ) -> Result<(), ToolError> {
        let calendars: BTreeMap<_, _> = places
            .map(|place| (place.calendar.id(), &place.calendar))
            .collect();
        let checks = calendars.values().map(async |calendar| {
            let outcome = self.require_not_in_trash_bin(calendar).await;
            outcome.map_err(|error| ToolError::from(error).in_account(calendar.account()))
        });
        join_all(checks).await.into_iter().collect()
    }

    /// The entries in the trash bin that were deleted from that calendar. What is deleted from a
    /// shared calendar goes to its owner's bin, and is not found.
    pub async fn trash_of(&self, calendar: &Calendar) -> Result<Vec<Trashed>, DavError> {
        if !self.accounts.of(calendar).1.quirks.has_trash_bin {
            return Ok(Vec::new());
        }
        let ask =
            async |request| Ok::<_, DavError>(self.to(calendar).read(request, |_| false).await?.1);
        let names = trash::read_list(calendar, &ask(trash::list(calendar)).await?)?;
        if names.is_empty() {
            return Ok(Vec::new());
        }
        trash::read_entries(
            calendar,
            &names,
            &ask(trash::fetch(calendar, &names)).await?,
        )
    }

    /// The ETag of the entry in the trash bin that was deleted from that very place, if there is
    /// one.
    pub async fn trashed_from(&self, place: &Place) -> Result<Option<Etag>, DavError> {
        let has_trash_bin = self.accounts.of(&place.calendar).1.quirks.has_trash_bin;
        let Some(deleted) = trash::place_when_deleted(place).filter(|_| has_trash_bin) else {
            return Ok(None);
        };
        Ok(self
            .get_directly(&deleted)
            .await?
            .and_then(|response| Etag::of(&response)))
    }

    /// How to put an entry at `place`, given the calendar's `trash`. It is restored if one of
    /// `versions` is in there.
    pub async fn trash_action(
        &self,
        trash: &[Trashed],
        place: &Place,
        versions: &[&[u8]],
    ) -> Result<TrashAction, DavError> {
        let is_of_the_entry = |trashed: &&Trashed| {
            versions
                .iter()
                .any(|version| same_uid(version, &trashed.bytes))
        };
        let deleted: Vec<_> = trash.iter().filter(is_of_the_entry).cloned().collect();
        if deleted.is_empty() {
            return Ok(TrashAction::None);
        }
        let from_there = self
            .trashed_from(place)
            .await?
            .filter(|_| trash::can_restore_to(place));
        // Entries with equal bytes have equal ETags, and the latest to be deleted is listed last.
        let restorable = deleted.iter().rfind(|trashed| {
            from_there.as_ref() == Some(&trashed.etag)
                && versions.iter().any(|one| same_content(one, &trashed.bytes))
        });
        Ok(restorable
            .cloned()
            .map_or(TrashAction::Discard(deleted), TrashAction::Restore))
    }
}

impl TrashAction {
    /// Whether it removes a deleted version for good whose content differs from all of these.
    pub fn discards_other_than(&self, versions: &[&[u8]]) -> bool {
        let is_known = |trashed: &Trashed| {
            versions
                .iter()
                .any(|version| same_content(version, &trashed.bytes))
        };
        matches!(self, Self::Discard(deleted) if !deleted.iter().all(is_known))
    }
}
