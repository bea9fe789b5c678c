//! From an id or a ref to the entry that it names.

use super::Call;
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::reference::Ref;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result};
use crate::message::message;
use std::rc::Rc;

impl Call {
    /// Gives the place, and the slot if it names one occurrence.
    pub async fn resolve(&self, id: &str, kind: Kind) -> Result<(Place, Option<When>)> {
        let registry = self.registry();
        let Some(short) = Ref::parse(id).filter(|short| short.kind == kind) else {
            return Ok(id::decode(id, kind, registry)?);
        };
        let calendars: Vec<_> = registry
            .all()
            .iter()
            .filter(|calendar| short.may_be_in(calendar))
            .collect();
        let among = |calendar: &Rc<Calendar>, names: Vec<Name>| -> Vec<Place> {
            let named = names.into_iter().filter(|name| short.names(calendar, name));
            named
                .filter_map(|name| Place::new(calendar, name))
                .collect()
        };
        let mut places: Vec<_> = calendars
            .iter()
            .flat_map(|calendar| among(calendar, known_names(self, calendar)))
            .collect();
        let mut failure = None;
        if places.is_empty() {
            for calendar in calendars {
                match self.reader().names(calendar).await {
                    Ok(names) => places.extend(among(calendar, names.to_vec())),
                    Err(error) => failure = Some(error.message().in_account(calendar.account())),
                }
            }
        }
        if places.is_empty() && failure.is_none() {
            // The digest of a calendar is short, so it may also fit one that has not been found yet.
            self.require_accounts(|account| account.last_discovery().is_none())?;
        }
        let advice = format!(
            "Call list_{}s for a fresh one, and pass it unchanged.",
            kind.noun()
        );
        Err(match (&places[..], failure) {
            ([only], _) => return Ok((only.clone(), short.slot)),
            ([], Some(error)) => ErrorKind::Dav.error(message!["That ref could not be looked up. ", error, " ", advice]),
            ([], None) if let Some(gap) = self.gaps().first() => {
                ErrorKind::Dav.error(message!["That ref matches no entry in the calendars that were found. ", gap.note.clone()])
            }
            ([], None) => ErrorKind::NotFound.error(format!(
                "That ref matches no entry in the available calendars: it is mistyped, or the entry was deleted or moved. {advice}"
            )),
            _ => ErrorKind::Arguments
                .error(format!("That ref matches several entries. Use the `id` from list_{}s with view full.", kind.noun())),
        })
    }
}

/// The names of the calendar's entries in the cache, which may be few and out of date.
fn known_names(call: &Call, calendar: &Calendar) -> Vec<Name> {
    let snapshot = call.reader().cached(calendar);
    let entries = snapshot
        .iter()
        .flat_map(|snapshot| snapshot.entries.near(None));
    entries.map(|cached| cached.name.clone()).collect()
}
