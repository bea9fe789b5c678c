//! The tables in which a call looks refs up.

use crate::calendar::Kind;
use crate::dav::reference::{Ref, RefIndex};
use crate::dav::registry::{Calendar, Place};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The indexes that one call has made, so that a batch hashes the names of a calendar only once.
#[derive(Default)]
pub struct RefIndexes(RefCell<BTreeMap<(String, Kind, Names), RefIndex>>);

/// Which names of a calendar an index holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Names {
    /// Those in the cache, which may be few and out of date.
    Cached,
    /// All that the server has listed.
    Listed,
}

impl RefIndexes {
    /// Looks a ref up in one index of a calendar. `build` makes that index if it is not there yet.
    pub fn find(
        &self,
        short: &Ref,
        calendar: &Rc<Calendar>,
        names: Names,
        build: impl FnOnce() -> RefIndex,
    ) -> Vec<Place> {
        let mut indexes = self.0.borrow_mut();
        let key = (calendar.id().to_owned(), short.kind, names);
        places_in(indexes.entry(key).or_insert_with(build), short, calendar)
    }
}

/// The places of those names in the index that the ref stands for.
pub fn places_in(index: &RefIndex, short: &Ref, calendar: &Rc<Calendar>) -> Vec<Place> {
    let names = index.find(short).into_iter();
    let places = names.filter_map(|name| Place::new(calendar, name.clone()));
    places.collect()
}
