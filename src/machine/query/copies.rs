//! Finding other copies of an entry: those in the account's calendars, and those in its trash bin.

use super::Call;
use crate::calendar::details::Uid;
use crate::calendar::{Entry, Kind};
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Criterion, Members};
use crate::machine::account::TrashAction;
use crate::machine::error::Result;
use crate::machine::runtime::{LockKey, join_all};
use std::rc::Rc;

impl Call {
    /// The other entries with the same UID in the account of `place`. A calendar that cannot be read is passed over.
    pub async fn other_copies(&self, entry: &Entry, place: &Place) -> Vec<Place> {
        let (kind, allowed) = (
            entry.schedule.kind,
            &self.discovery(&place.calendar).allowed.calendars,
        );
        let Some(uid) = entry.main_details().uid() else {
            return Vec::new();
        };
        let calendars = allowed
            .iter()
            .filter(|calendar| calendar.facts.holds(kind) && !calendar.facts.is_read_only);
        let found = join_all(calendars.map(async |calendar| {
            let names = self
                .names_with(&uid, kind, calendar)
                .await
                .unwrap_or_default();
            names
                .into_iter()
                .filter_map(|name| Place::new(calendar, name))
        }));
        found
            .await
            .into_iter()
            .flatten()
            .filter(|copy| LockKey::of(copy) != LockKey::of(place))
            .collect()
    }

    /// The names of a calendar's entries with that UID. A server with an index is asked; any other's calendar is cached
    /// whole.
    async fn names_with(
        &self,
        uid: &Uid,
        kind: Kind,
        calendar: &Rc<Calendar>,
    ) -> Result<Vec<Name>, DavError> {
        let has_uid = |bytes: &[u8]| {
            uid.may_be_in(bytes)
                && Entry::parse(bytes, self.viewer())
                    .is_ok_and(|entry| entry.main_details().uid().as_ref() == Some(uid))
        };
        if self.discovery(calendar).quirks.has_index {
            let query = report::query(
                calendar,
                &Criterion::WithUid(kind, uid.as_query().to_owned()),
            );
            let members = Members::read(calendar, &self.fetcher.read_in(calendar, query).await?)?
                .present
                .into_iter();
            let matching = members.filter(|member| {
                member
                    .data
                    .as_ref()
                    .is_some_and(|data| has_uid(data.as_bytes()))
            });
            return Ok(matching.map(|member| member.name).collect());
        }
        let snapshot = self.snapshot(calendar, kind, None).await?;
        Ok(snapshot
            .entries
            .near(None)
            .filter(|cached| has_uid(cached.bytes()))
            .map(|cached| cached.name.clone())
            .collect())
    }

    /// Whether the trash bin holds an entry that was deleted from that very place.
    pub async fn is_in_the_trash(&self, place: &Place) -> Result<bool> {
        Ok(self.fetcher.trashed_from(place).await?.is_some())
    }

    /// What must be done in the trash bin to put an entry at `place`. It is restored if one of `versions` is in there.
    pub async fn trash_action(&self, place: &Place, versions: &[&[u8]]) -> Result<TrashAction> {
        let calendar = &place.calendar;
        // The steps of one plan share one look into the trash bin.
        let lock = self
            .fetcher
            .port
            .lock(&[LockKey::Trash(calendar.id().to_owned())])
            .await?;
        let known = self.trash.borrow().get(calendar.id()).cloned();
        let trash = match known {
            Some(trash) => trash,
            None => self.fetcher.trash_of(calendar).await?.into(),
        };
        self.trash
            .borrow_mut()
            .insert(calendar.id().to_owned(), Rc::clone(&trash));
        drop(lock);
        Ok(self.fetcher.trash_action(&trash, place, versions).await?)
    }
}
