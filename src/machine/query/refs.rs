//! Finding the entry that an id or a ref names.
//!
//! An id spells out its calendar and its name. A ref holds only digests of them, so it is resolved
//! by trying the names in the calendars that fit.

use super::Call;
use super::ref_indexes::{Names, places_in};
use crate::calendar::clock::When;
use crate::calendar::{Kind, Window};
use crate::dav::id;
use crate::dav::reference::{Ref, RefIndex};
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, ToolError};
use crate::message::{Message, message};
use std::rc::Rc;

impl Call {
    /// Gives the place that an id or a ref names, and the slot if it names one occurrence.
    pub async fn resolve(&self, id: &str, kind: Kind) -> Result<(Place, Option<When>)> {
        match Ref::parse(id) {
            Some(short) if short.kind == kind => Ok((self.place_of(&short).await?, short.slot)),
            _ => Ok(id::decode(id, kind, self.registry())?),
        }
    }

    /// Looks among the cached names first, and asks the server for all names only if that fails.
    async fn place_of(&self, short: &Ref) -> Result<Place> {
        let mut calendars = self.registry().all().to_vec();
        calendars.retain(|calendar| short.may_be_in(calendar));
        let mut places = Vec::new();
        for calendar in &calendars {
            places.extend(self.among_cached(short, calendar));
        }
        let mut failure = None;
        if places.is_empty() {
            for calendar in &calendars {
                match self.reader().names(calendar).await {
                    Ok(names) => {
                        let build = || RefIndex::new(short.kind, calendar, names.iter());
                        places.extend(self.ref_indexes.find(short, calendar, Names::Listed, build));
                    }
                    Err(error) => failure = Some(error.message().in_account(calendar.account())),
                }
            }
        }
        if places.is_empty() && failure.is_none() {
            // The digest of a calendar is short, so it may also fit one that is not yet found.
            self.require_accounts(|account| account.last_discovery().is_none())?;
        }
        match places.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(self.no_match(short.kind, failure)),
            _ => Err(ErrorKind::Arguments.error(format!(
                "That ref matches several entries. Use the `id` from list_{}s with view full.",
                short.kind.noun()
            ))),
        }
    }

    /// Tries the names of the calendar's entries in the cache.
    fn among_cached(&self, short: &Ref, calendar: &Rc<Calendar>) -> Vec<Place> {
        let Some(snapshot) = self.reader().cached(calendar) else {
            return Vec::new();
        };
        let index_of = |window: Option<&Window>| {
            let names = snapshot.entries.near(window).map(|cached| &cached.name);
            RefIndex::new(short.kind, calendar, names)
        };
        // An occurrence takes a step of hashing for each name, so the few entries that last over
        // its slot are tried first.
        if let Some(slot) = short.slot {
            let zone = self.viewer().clone();
            let from = zone.start_of(slot);
            let to = from.plus(1);
            let places = places_in(&index_of(Some(&Window { from, to, zone })), short, calendar);
            if !places.is_empty() {
                return places;
            }
        }
        self.ref_indexes
            .find(short, calendar, Names::Cached, || index_of(None))
    }

    /// The error for a ref that was not found. `failure` says why a calendar could not be listed.
    fn no_match(&self, kind: Kind, failure: Option<Message>) -> ToolError {
        let noun = kind.noun();
        let advice = format!("Call list_{noun}s for a fresh one, and pass it unchanged.");
        if let Some(cause) = failure {
            let text = message!["That ref could not be looked up. ", cause, " ", advice];
            return ErrorKind::Dav.error(text);
        }
        if let Some(gap) = self.gaps().first() {
            return ErrorKind::Dav.error(message![
                "That ref matches no entry in the calendars that were found. ",
                gap.note.clone()
            ]);
        }
        ErrorKind::NotFound.error(format!(
            "That ref matches no entry in the available calendars: it is mistyped, or the entry \
             was deleted or moved. {advice}"
        ))
    }
}
