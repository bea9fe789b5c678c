//! Finding the other copies of an entry in its account.

use super::reader::CalendarReader;
use crate::calendar::details::Uid;
use crate::calendar::{Entry, Kind};
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::machine::runtime::join_all;
use std::rc::Rc;

impl CalendarReader {
    /// The other entries with the same UID in the writable calendars of the account of `place`.
    /// A calendar that cannot be read is passed over.
    pub async fn other_copies(&self, entry: &Entry, place: &Place) -> Vec<Place> {
        let Some(uid) = entry.main_details().uid() else {
            return Vec::new();
        };
        let kind = entry.schedule.kind;
        let (_, discovery) = self.accounts().of(&place.calendar);
        let calendars = discovery.allowed.calendars.iter();
        let searches = calendars
            .filter(|calendar| calendar.facts.holds(kind) && !calendar.facts.is_read_only)
            .map(async |calendar| {
                let names = self.names_with(&uid, kind, calendar).await;
                let names = names.unwrap_or_default().into_iter();
                names.filter_map(|name| Place::new(calendar, name))
            });
        let found = join_all(searches).await.into_iter().flatten();
        found.filter(|copy| copy != place).collect()
    }

    /// The names of a calendar's entries with that UID. A server with an index is asked for them.
    /// On any other it is cheaper to look through the whole calendar in the cache.
    pub async fn names_with(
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
        if self.accounts().of(calendar).1.quirks.sync.has_index() {
            let found = self.caldav().search_uid(calendar, kind, uid).await?;
            let matching = found.into_iter().filter(|member| {
                let data = member.data.as_ref();
                data.is_some_and(|data| has_uid(data.as_bytes()))
            });
            return Ok(matching.map(|member| member.name).collect());
        }
        let snapshot = self.snapshot(calendar, kind, None).await?;
        let entries = snapshot.entries.near(None);
        let matching = entries.filter(|cached| has_uid(cached.bytes()));
        Ok(matching.map(|cached| cached.name.clone()).collect())
    }
}
