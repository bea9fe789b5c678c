//! A calendar's deleted entries by their UIDs, for a plan that puts many entries into it.

use super::CalDav;
use crate::calendar::fingerprint::uid_of;
use crate::dav::registry::{Calendar, Place};
use crate::dav::trash::Trashed;
use crate::machine::account::TrashAction;
use crate::machine::error::Result;
use std::collections::BTreeMap;

/// What a server's trash bin holds of one calendar.
#[derive(Default)]
pub struct TrashByUid(BTreeMap<String, Vec<Trashed>>);

impl CalDav<'_> {
    /// Reads the trash bin. It is empty on a server that has none.
    pub async fn trash_by_uid(self, calendar: &Calendar) -> Result<TrashByUid> {
        let mut by_uid: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for trashed in self.fetcher.trash_of(calendar).await? {
            if let Some(uid) = uid_of(&trashed.bytes) {
                by_uid.entry(uid).or_default().push(trashed);
            }
        }
        Ok(TrashByUid(by_uid))
    }
}

impl TrashByUid {
    /// What must be done in the trash bin to store `bytes` at `place`. Returns `None` if that would
    /// erase a deleted version which says something else.
    pub async fn action_for(
        &self,
        server: CalDav<'_>,
        place: &Place,
        bytes: &[u8],
    ) -> Result<Option<TrashAction>> {
        if self.0.is_empty() {
            return Ok(Some(TrashAction::None));
        }
        let deleted = uid_of(bytes).and_then(|uid| self.0.get(&uid));
        let deleted = deleted.map(Vec::as_slice).unwrap_or_default();
        let action = server
            .fetcher
            .trash_action(deleted, place, &[bytes])
            .await?;
        Ok((!action.discards_other_than(&[bytes])).then_some(action))
    }
}
